//! All that changes how the core runs a case, and the text that a finding records it as.

use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use tierdiff_masm::{CallingConvention, CpuFeatures, Fault, Instruments, Mutant};
use tierdiff_optimizer::{Options, Pass};

/// How the core runs a case. No setting but `fault` and the mutants may change what the case gives.
///
/// The text form lists what differs from the default, as in `features=sse4.1+bmi2 registers=4
/// off=licm`, or is `default`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The instruction set extensions that may be used, if the host has them.
    pub features: CpuFeatures,
    /// A deliberate bug to switch on.
    pub fault: Option<Fault>,
    /// Mutants, and a trace of what runs, which has no text form.
    pub instruments: Instruments,
    /// How the host and compiled code call each other.
    pub convention: Convention,
    /// When tier `tiered` moves a function up.
    pub thresholds: Thresholds,
    /// For JavaScript: the collector runs at every allocation whose number is a multiple of this.
    pub collect: Option<NonZeroU32>,
    /// For JavaScript: every guard fails whose number, as they are run, is a multiple of this.
    pub exit: Option<NonZeroU32>,
    /// The registers, passes, fuel and verification of the optimiser.
    pub optimizer: Options,
}

/// A calling convention of the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// That of Linux.
    #[default]
    SystemV,
    /// That of Windows.
    Microsoft,
}

impl Convention {
    const ALL: &[Self] = &[Self::SystemV, Self::Microsoft];

    const fn name(self) -> &'static str {
        ["system-v", "microsoft"][self as usize]
    }

    /// Where it puts arguments and results, and which registers it keeps.
    pub const fn description(self) -> &'static CallingConvention {
        [
            &CallingConvention::SYSTEM_V,
            &CallingConvention::MICROSOFT_X64,
        ][self as usize]
    }
}

/// How many calls and loop iterations of a function a tier runs before the next takes over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thresholds {
    /// Those in the interpreter, before the baseline compiler.
    pub baseline: u32,
    /// Those in baseline code, before the optimiser.
    pub optimizing: u32,
}

/// A generated case calls its functions eight times, so those with a loop reach every tier.
impl Default for Thresholds {
    fn default() -> Self {
        Self {
            baseline: 2,
            optimizing: 6,
        }
    }
}

impl Settings {
    /// The settings that a seed picks. For a third of all seeds, those are the default.
    pub fn varied(seed: u64, fault: Option<Fault>) -> Self {
        let mut random = SplitMix64::seed_from_u64(seed);
        let mut below = |limit: u32| random.next_u32() % limit;
        let mut settings = Self {
            fault,
            ..Self::default()
        };
        if below(3) == 0 {
            return settings;
        }
        if below(2) == 0 {
            let in_four = below(4);
            let names = CpuFeatures::ALL.names().filter(|_| below(4) < in_four);
            settings.features = features(names)
                .expect("those are their own names")
                .on_host();
        }
        if below(3) == 0 {
            settings.optimizer.registers = Some(Options::FEWEST_REGISTERS + below(5) as u8);
        }
        if below(3) == 0 {
            settings.optimizer.off = Pass::ALL
                .iter()
                .copied()
                .filter(|_| below(4) == 0)
                .collect();
        }
        settings.convention = Convention::ALL[below(2) as usize];
        settings.thresholds = Thresholds {
            baseline: 1 + below(5),
            optimizing: 1 + below(12),
        };
        // A collection costs as much as a thousand allocations, so the shortest periods are left out.
        let mut period = |least: u32| {
            let scale = least << below(8);
            NonZeroU32::new(scale + below(scale)).filter(|_| below(3) == 0)
        };
        (settings.collect, settings.exit) = (period(8), period(4));
        settings
    }

    /// The part that the MacroAssembler reads.
    pub fn for_masm(&self) -> tierdiff_masm::Settings {
        tierdiff_masm::Settings {
            features: self.features,
            fault: self.fault,
            instruments: self.instruments.clone(),
        }
    }

    /// The value of each of [`KEYS`].
    fn values(&self) -> [String; KEYS.len()] {
        let list = |names: Vec<&str>| {
            if names.is_empty() {
                NONE.into()
            } else {
                names.join("+")
            }
        };
        let limit = |limit: Option<u64>| limit.map_or(UNLIMITED.into(), |limit| limit.to_string());
        let period = |every: Option<NonZeroU32>| every.map_or(0, u32::from).to_string();
        let Options {
            registers,
            off,
            fuel,
            verify,
        } = self.optimizer;
        let mutants = Vec::from_iter(self.instruments.mutants.iter().map(Mutant::to_string));
        [
            list(self.features.names().collect()),
            limit(registers.map(u64::from)),
            list(off.iter().map(Pass::name).collect()),
            self.convention.name().into(),
            format!(
                "{}+{}",
                self.thresholds.baseline, self.thresholds.optimizing
            ),
            period(self.collect),
            period(self.exit),
            limit(fuel),
            SWITCH[usize::from(verify)].into(),
            self.fault.map_or(NONE, Fault::name).into(),
            list(mutants.iter().map(String::as_str).collect()),
        ]
    }

    fn set(&mut self, key: &str, value: &str) -> Option<()> {
        fn limit<T: FromStr>(value: &str) -> Option<Option<T>> {
            if value == UNLIMITED {
                Some(None)
            } else {
                value.parse().ok().map(Some)
            }
        }
        let list = || value.split('+').filter(|_| value != NONE);
        let pass = |name| Pass::ALL.iter().copied().find(|pass| pass.name() == name);
        match key {
            "features" => self.features = features(list())?,
            "registers" => self.optimizer.registers = limit(value)?,
            "off" => self.optimizer.off = list().map(pass).collect::<Option<_>>()?,
            "convention" => {
                self.convention = *Convention::ALL.iter().find(|known| known.name() == value)?
            }
            "thresholds" => {
                let (baseline, optimizing) = value.split_once('+')?;
                self.thresholds = Thresholds {
                    baseline: baseline.parse().ok()?,
                    optimizing: optimizing.parse().ok()?,
                };
            }
            "collect" => self.collect = NonZeroU32::new(value.parse().ok()?),
            "exit" => self.exit = NonZeroU32::new(value.parse().ok()?),
            "fuel" => self.optimizer.fuel = limit(value)?,
            "verify" => self.optimizer.verify = SWITCH.iter().position(|&word| word == value)? == 1,
            "fault" if value == NONE => self.fault = None,
            "fault" => self.fault = Some(value.parse().ok()?),
            "mutants" => {
                let mutants = list().map(str::parse).collect::<Result<BTreeSet<_>, _>>();
                self.instruments.mutants = mutants.ok()?.into_iter().collect();
            }
            _ => return None,
        }
        Some(())
    }
}

const KEYS: [&str; 11] = [
    "features",
    "registers",
    "off",
    "convention",
    "thresholds",
    "collect",
    "exit",
    "fuel",
    "verify",
    "fault",
    "mutants",
];
const DEFAULT: &str = "default";
const NONE: &str = "none";
const UNLIMITED: &str = "unlimited";
const SWITCH: [&str; 2] = ["off", "on"];

fn features<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<CpuFeatures> {
    names.try_fold(CpuFeatures::NONE, CpuFeatures::with)
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = self.values().into_iter().zip(Self::default().values());
        let changed = KEYS
            .iter()
            .zip(values)
            .filter(|(_, (value, default))| value != default);
        let words: Vec<_> = changed
            .map(|(key, (value, _))| format!("{key}={value}"))
            .collect();
        f.pad(&if words.is_empty() {
            DEFAULT.into()
        } else {
            words.join(" ")
        })
    }
}

impl FromStr for Settings {
    type Err = BadSetting;

    fn from_str(text: &str) -> Result<Self, BadSetting> {
        let mut settings = Self::default();
        for word in text.split_whitespace().filter(|&word| word != DEFAULT) {
            let outcome = word
                .split_once('=')
                .and_then(|(key, value)| settings.set(key, value));
            outcome.ok_or_else(|| BadSetting(word.to_owned()))?;
        }
        Ok(settings)
    }
}

/// A word that is no setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadSetting(String);

impl fmt::Display for BadSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let example = Settings {
            features: CpuFeatures::ALL,
            optimizer: Options {
                registers: Some(4),
                off: Pass::ALL.iter().copied().collect(),
                fuel: Some(100),
                verify: true,
            },
            convention: Convention::Microsoft,
            ..Settings::default()
        };
        let words: Vec<_> = KEYS
            .iter()
            .zip(example.values())
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        write!(
            f,
            "`{}` is no setting of the core; they look like {}",
            self.0,
            words.join(" ")
        )
    }
}

impl std::error::Error for BadSetting {}

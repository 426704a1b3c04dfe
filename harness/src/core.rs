//! Our own JIT as an engine: the part that is the same for every language.

use crate::hosted::{Hosted, Runtime};
use crate::process::os;
use crate::{Ending, EngineSpec, Language, Reach, Rewrite, Setup, TierId, Tuning};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use tierdiff_jit_common::Settings;
use tierdiff_masm::{CpuFeatures, Mutant, Trace};
use tierdiff_reports::{EngineRecord, FunctionCounts, TierRecord};

/// Put before a request's settings, this asks for a [`Reach`].
pub const TRACE: &str = "trace ";

type Program<T> = <<T as Tiers>::Language as Language>::Program;
type Case<T> = <<T as Tiers>::Language as Language>::Case;

/// The core's tiers for one language.
pub trait Tiers: Sized + 'static {
    /// [`Runtime::NAME`].
    const NAME: &str;
    type Language: Language;

    fn names() -> impl Iterator<Item = &'static str>;

    fn start() -> Result<Self>;

    fn run(&mut self, program: &Program<Self>, tier: TierId, settings: &Settings)
    -> Result<Ending>;

    /// [`Tuning::without_calls`].
    fn without_calls(program: &Program<Self>) -> Program<Self>;

    /// [`Runtime::add_warm_up`].
    fn add_warm_up(_case: &Case<Self>) -> Option<Case<Self>> {
        None
    }

    /// What the optimiser did in the last run.
    fn rewrites(&self) -> &[tierdiff_jit_common::Rewrite] {
        &[]
    }

    /// [`Runtime::function_counts`].
    fn function_counts(&self) -> FunctionCounts {
        FunctionCounts::default()
    }
}

/// What a worker of the core holds.
pub struct Core<T> {
    tiers: T,
    fault: Option<String>,
    settings: Settings,
    /// Made on first use, and kept so that its points keep their numbers.
    trace: Option<Trace>,
}

impl<T: Tiers> Runtime for Core<T> {
    const NAME: &str = T::NAME;
    type Language = T::Language;
    /// The name of a fault.
    type Config = Option<String>;
    const TUNING: Option<&dyn Tuning<T::Language>> =
        Some(&CoreTuning::<T::Language>(T::without_calls));

    fn start(fault: Option<String>) -> Result<Self> {
        let (tiers, settings) = (T::start()?, settings(None, fault.as_deref())?);
        Ok(Core {
            tiers,
            fault,
            settings,
            trace: None,
        })
    }

    fn configure(&mut self, text: Option<&str>) -> Result<()> {
        let traced = text.and_then(|text| text.strip_prefix(TRACE));
        self.settings = settings(traced.or(text), self.fault.as_deref())?;
        if traced.is_some() {
            self.trace = Some(self.trace.take().map_or_else(Trace::new, Ok)?);
            self.settings.instruments.trace.clone_from(&self.trace);
        }
        if !self.settings.instruments.mutants.is_empty() {
            os::confine_worker()?;
        }
        Ok(())
    }

    fn run(&mut self, program: &Program<T>, tier: TierId) -> Result<Ending> {
        self.tiers.run(program, tier, &self.settings)
    }

    fn add_warm_up(case: &Case<T>) -> Option<Case<T>> {
        T::add_warm_up(case)
    }

    /// The rewrite that used up the fuel.
    fn take_last_rewrite(&mut self) -> Option<Rewrite> {
        let rewrites = self.tiers.rewrites();
        let is_spent = self.settings.optimizer.fuel == Some(rewrites.len() as u64);
        rewrites.last().filter(|_| is_spent).map(|last| Rewrite {
            name: last.to_string(),
            description: last.description().into(),
        })
    }

    fn function_counts(&self) -> FunctionCounts {
        self.tiers.function_counts()
    }

    fn take_reach(&mut self) -> Option<Reach> {
        let reach = self.settings.instruments.trace.as_ref()?.take();
        let names = |mutants: &Vec<Mutant>| mutants.iter().map(Mutant::to_string).collect();
        Some(Reach {
            new_points: reach.new_points.iter().map(names).collect(),
            executed: reach.executed,
        })
    }
}

/// Checks the text of `--settings`, and gives it in its usual form.
pub fn parse_settings(text: &str) -> Result<String> {
    let settings: Settings = text.parse()?;
    ensure!(settings.fault.is_none(), "a fault is named with --fault");
    Ok(settings.to_string())
}

/// The settings that a text and a fault's name stand for.
fn settings(text: Option<&str>, fault: Option<&str>) -> Result<Settings> {
    let fault = fault.map(str::parse).transpose()?;
    let settings = text.map(str::parse).transpose()?.unwrap_or_default();
    Ok(Settings { fault, ..settings })
}

/// The settings that the user asked for.
pub fn settings_of(setup: &Setup) -> Result<Settings> {
    settings(setup.settings.as_deref(), setup.fault.as_deref())
}

/// Varies the settings, given a language's [`Tuning::without_calls`].
struct CoreTuning<L: Language>(fn(&L::Program) -> L::Program);

impl<L: Language> Tuning<L> for CoreTuning<L> {
    fn varied(&self, seed: u64) -> String {
        Settings::varied(seed, None).to_string()
    }

    fn plainer(&self, text: &str) -> Vec<String> {
        let Ok(settings) = text.parse::<Settings>() else {
            return Vec::new();
        };
        let without = |word: &str| {
            let others = text.split_whitespace().filter(|&other| other != word);
            Vec::from_iter(others).join(" ").parse().ok()
        };
        let mut plainer = vec![Settings::default()];
        plainer.extend(text.split_whitespace().filter_map(without));
        let off = settings.optimizer.off;
        for pass in off.iter() {
            let others = off.iter().filter(|&other| other != pass);
            plainer.push_mut(settings.clone()).optimizer.off = others.collect();
        }
        let more_features = CpuFeatures::host().names();
        for features in more_features.filter_map(|name| settings.features.with(name)) {
            plainer.push_mut(settings.clone()).features = features;
        }
        plainer.retain(|other| *other != settings);
        plainer.dedup();
        plainer.iter().map(Settings::to_string).collect()
    }

    fn with_fuel(&self, settings: &str, fuel: u64) -> String {
        format!("{settings} fuel={fuel}")
    }

    fn without_calls(&self, program: &L::Program) -> L::Program {
        self.0(program)
    }
}

/// The core as an engine. Its workers are told the name of the fault.
pub fn engine<T: Tiers>(spec: &EngineSpec, setup: &Setup) -> Result<Hosted<Core<T>>> {
    ensure!(spec.path.is_none(), "the core is built in, and has no path");
    let features = settings_of(setup)?.features;
    let mut shown = BTreeMap::from([("cpu_features".to_owned(), features.to_string())]);
    let mut arguments = Vec::new();
    if let Some(fault) = &setup.fault {
        shown.insert("fault".into(), fault.clone());
        arguments.extend(["--fault".into(), fault.clone()]);
    }
    let tier = |name: &str| TierRecord {
        name: name.into(),
        proof: Some("the runtime's record of what each function ran in".into()),
        settings: shown.clone(),
        ..TierRecord::default()
    };
    let record = EngineRecord {
        name: EngineSpec::CORE.into(),
        family: EngineSpec::CORE.into(),
        language: T::Language::NAME.into(),
        version: env!("CARGO_PKG_VERSION").into(),
        path: None,
        arguments,
        tiers: T::names().map(tier).collect(),
    };
    let config = setup.fault.clone();
    Ok(Hosted { record, config })
}

/// The tier that a user named.
pub fn tier_named<T: Copy>(name: &str, tiers: &[T], name_of: fn(T) -> &'static str) -> Result<T> {
    let named = tiers.iter().copied().find(|&tier| name_of(tier) == name);
    named.with_context(|| {
        let names: Vec<_> = tiers.iter().copied().map(name_of).collect();
        format!(
            "core has no tier `{name}`; its tiers are {}",
            names.join(", ")
        )
    })
}

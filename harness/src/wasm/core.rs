//! Our own JIT as an engine.

use super::{Wasm, warm_up};
use crate::core::{self, CoreTuning};
use crate::hosted::{self, Hosted};
use crate::{Ending, EngineSpec, Rewrite, Setup, TierId, Tuning};
use anyhow::Result;
use tierdiff_jit_wasm::{Runtime, Settings, Tier};
use tierdiff_languages::wasm::{Case, ModuleError, Script, Step};

pub struct Core {
    fault: Option<String>,
    settings: Settings,
    last_rewrite: Option<Rewrite>,
    /// By tier. Each is made on first use, so that a failure to make it falls on that tier.
    runtimes: Vec<Option<Runtime>>,
}

pub fn engine(spec: &EngineSpec, setup: &Setup) -> Result<Hosted<Core>> {
    core::engine(Tier::ALL.iter().map(|tier| tier.name()), spec, setup)
}

fn without_calls(script: &Script) -> Script {
    let mut script = script.clone();
    script.steps.retain(|step| !matches!(step, Step::Call(_)));
    script
}

impl hosted::Runtime for Core {
    const NAME: &str = "core-wasm";
    type Language = Wasm;
    /// The name of a fault.
    type Config = Option<String>;
    const TUNING: Option<&dyn Tuning<Wasm>> = Some(&CoreTuning::<Wasm>(without_calls));

    /// Without it, a minimal program would have to keep a loop just to make `tiered` climb.
    fn add_warm_up(case: &Case) -> Option<Case> {
        warm_up::is_trivial(case).then(|| {
            let (mut case, thresholds) = (case.clone(), Settings::default().thresholds);
            warm_up::add(
                &mut case,
                (thresholds.baseline + thresholds.optimizing + 1) as usize,
            );
            case
        })
    }

    fn start(fault: Option<String>) -> Result<Core> {
        Ok(Core {
            fault,
            settings: Settings::default(),
            last_rewrite: None,
            runtimes: Tier::ALL.iter().map(|_| None).collect(),
        })
    }

    fn configure(&mut self, text: Option<&str>) -> Result<()> {
        self.settings = core::settings(text, self.fault.as_deref())?;
        Ok(())
    }

    fn take_last_rewrite(&mut self) -> Option<Rewrite> {
        self.last_rewrite.take()
    }

    fn run(&mut self, script: &Script, TierId(tier): TierId) -> Result<Ending> {
        let runtime = match &mut self.runtimes[tier] {
            Some(runtime) => runtime,
            none => none.insert(Runtime::new(Tier::ALL[tier], self.settings.clone())?),
        };
        runtime.configure(&self.settings)?;
        let ran = script.run(runtime);
        self.last_rewrite = core::last_rewrite(&self.settings, runtime.rewrites());
        let proven = Some(runtime.ran_in_tier());
        runtime.reset();
        match ran {
            Ok(observation) => Ok(Ending::Finished {
                observation,
                proven,
            }),
            Err(ModuleError::Unsupported(why)) => Ok(Ending::Unsupported(why)),
            Err(invalid) => Err(invalid.into()),
        }
    }
}

pub fn disassemble(case: &Case, tier: &str, setup: &Setup) -> Result<String> {
    let tier = core::tier_named(tier, Tier::ALL, Tier::name)?;
    let settings = core::settings_of(setup)?;
    let binaries: Vec<_> = match &case.lone_module {
        Some(binary) => vec![binary],
        None => case.script.binaries().collect(),
    };
    let mut listing = String::new();
    for (position, binary) in binaries.iter().enumerate() {
        if binaries.len() > 1 {
            listing += &format!(";; module {position}\n");
        }
        listing += &tierdiff_jit_wasm::disassemble(binary.module()?, tier, &settings);
    }
    Ok(listing)
}

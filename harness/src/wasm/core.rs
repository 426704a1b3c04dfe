//! Our own JIT as an engine.

use super::{Wasm, warm_up};
use crate::core::{self, Tiers};
use crate::{Ending, Setup, TierId};
use anyhow::{Result, ensure};
use tierdiff_jit_common::Rewrite;
use tierdiff_jit_wasm::{Runtime, Settings, Tier};
use tierdiff_languages::wasm::{Case, ModuleError, Script, Step};

pub struct WasmTiers {
    rewrites: Vec<Rewrite>,
    /// By tier. Each is made on first use, so that a failure to make it falls on that tier.
    runtimes: Vec<Option<Runtime>>,
}

impl Tiers for WasmTiers {
    const NAME: &str = "core-wasm";
    type Language = Wasm;

    fn names() -> impl Iterator<Item = &'static str> {
        Tier::ALL.iter().map(|tier| tier.name())
    }

    fn without_calls(script: &Script) -> Script {
        let mut script = script.clone();
        script.steps.retain(|step| !matches!(step, Step::Call(_)));
        script
    }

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

    fn start() -> Result<WasmTiers> {
        Ok(WasmTiers {
            rewrites: Vec::new(),
            runtimes: Tier::ALL.iter().map(|_| None).collect(),
        })
    }

    fn rewrites(&self) -> &[Rewrite] {
        &self.rewrites
    }

    fn run(
        &mut self,
        script: &Script,
        TierId(tier): TierId,
        settings: &Settings,
    ) -> Result<Ending> {
        let runtime = match &mut self.runtimes[tier] {
            Some(runtime) => runtime,
            none => none.insert(Runtime::new(Tier::ALL[tier], settings.clone())?),
        };
        runtime.configure(settings)?;
        let ran = script.run(runtime);
        runtime.rewrites().clone_into(&mut self.rewrites);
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
        let module = binary.module()?;
        ensure!(module.is_scalar(), "{}", tierdiff_jit_wasm::NOT_SCALAR);
        listing += &tierdiff_jit_wasm::disassemble(module, tier, &settings);
    }
    Ok(listing)
}

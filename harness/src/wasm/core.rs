//! Our own JIT as an engine.

use super::Wasm;
use crate::hosted::{self, Hosted};
use crate::{Ending, EngineSpec, Language, Setup, TierId};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use tierdiff_jit_wasm::{Runtime, Settings, Tier};
use tierdiff_languages::wasm::{Case, ModuleError, Script};
use tierdiff_reports::{EngineRecord, TierRecord};

pub struct Core {
    settings: Settings,
    /// By tier. Each is made on first use, so that a failure to make it falls on that tier.
    runtimes: Vec<Option<Runtime>>,
}

fn settings(fault: Option<&str>) -> Result<Settings> {
    Ok(Settings {
        fault: fault.map(str::parse).transpose()?,
        ..Settings::default()
    })
}

pub fn engine(spec: &EngineSpec, setup: &Setup) -> Result<Hosted<Core>> {
    ensure!(spec.path.is_none(), "the core is built in, and has no path");
    let features = settings(setup.fault.as_deref())?.features;
    let mut shown = BTreeMap::from([("cpu_features".to_owned(), features.to_string())]);
    let mut arguments = Vec::new();
    if let Some(fault) = &setup.fault {
        shown.insert("fault".into(), fault.clone());
        arguments.extend(["--fault".into(), fault.clone()]);
    }
    let tier = |tier: &Tier| TierRecord {
        name: tier.name().into(),
        proof: Some("the runtime's record of what each function ran in".into()),
        settings: shown.clone(),
        ..TierRecord::default()
    };
    let record = EngineRecord {
        name: EngineSpec::CORE.into(),
        family: EngineSpec::CORE.into(),
        language: Wasm::NAME.into(),
        version: env!("CARGO_PKG_VERSION").into(),
        path: None,
        arguments,
        tiers: Tier::ALL.iter().map(tier).collect(),
    };
    let config = setup.fault.clone();
    Ok(Hosted { record, config })
}

impl hosted::Runtime for Core {
    const NAME: &str = "core-wasm";
    type Language = Wasm;
    /// The name of a fault.
    type Config = Option<String>;

    fn start(fault: Option<String>) -> Result<Core> {
        Ok(Core {
            settings: settings(fault.as_deref())?,
            runtimes: Tier::ALL.iter().map(|_| None).collect(),
        })
    }

    fn run(&mut self, script: &Script, TierId(tier): TierId) -> Result<Ending> {
        let runtime = match &mut self.runtimes[tier] {
            Some(runtime) => runtime,
            none => none.insert(Runtime::new(Tier::ALL[tier], self.settings.clone())?),
        };
        let ran = script.run(runtime);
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
    let named = Tier::ALL.iter().find(|known| known.name() == tier);
    let &tier = named.with_context(|| {
        let names: Vec<_> = Tier::ALL.iter().map(|tier| tier.name()).collect();
        format!(
            "core has no tier `{tier}`; its tiers are {}",
            names.join(", ")
        )
    })?;
    let settings = settings(setup.fault.as_deref())?;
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

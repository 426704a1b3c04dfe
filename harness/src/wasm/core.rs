//! Our own JIT as an engine.

use super::{Wasm, warm_up};
use crate::hosted::{self, Hosted};
use crate::{Ending, EngineSpec, Language, Rewrite, Setup, TierId, Tuning};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use tierdiff_jit_wasm::{CpuFeatures, Fault, Runtime, Settings, Tier};
use tierdiff_languages::wasm::{Case, ModuleError, Script, Step};
use tierdiff_reports::{EngineRecord, TierRecord};

pub struct Core {
    fault: Option<Fault>,
    settings: Settings,
    last_rewrite: Option<Rewrite>,
    /// By tier. Each is made on first use, so that a failure to make it falls on that tier.
    runtimes: Vec<Option<Runtime>>,
}

pub fn parse_settings(text: &str) -> Result<String> {
    let settings: Settings = text.parse()?;
    ensure!(settings.fault.is_none(), "a fault is named with --fault");
    Ok(settings.to_string())
}

fn settings(text: Option<&str>, fault: Option<Fault>) -> Result<Settings> {
    let settings = text.map(str::parse).transpose()?.unwrap_or_default();
    Ok(Settings { fault, ..settings })
}

fn fault(name: Option<&str>) -> Result<Option<Fault>> {
    Ok(name.map(str::parse).transpose()?)
}

struct CoreTuning;

impl Tuning<Wasm> for CoreTuning {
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

    fn without_calls(&self, script: &Script) -> Script {
        let mut script = script.clone();
        script.steps.retain(|step| !matches!(step, Step::Call(_)));
        script
    }
}

pub fn engine(spec: &EngineSpec, setup: &Setup) -> Result<Hosted<Core>> {
    ensure!(spec.path.is_none(), "the core is built in, and has no path");
    let fault = fault(setup.fault.as_deref())?;
    let features = settings(setup.settings.as_deref(), fault)?.features;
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
    const TUNING: Option<&dyn Tuning<Wasm>> = Some(&CoreTuning);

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

    fn start(name: Option<String>) -> Result<Core> {
        Ok(Core {
            fault: fault(name.as_deref())?,
            settings: Settings::default(),
            last_rewrite: None,
            runtimes: Tier::ALL.iter().map(|_| None).collect(),
        })
    }

    fn configure(&mut self, text: Option<&str>) -> Result<()> {
        self.settings = settings(text, self.fault)?;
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
        let rewrites = runtime.rewrites();
        let is_spent = self.settings.optimizer.fuel == Some(rewrites.len() as u64);
        self.last_rewrite = rewrites.last().filter(|_| is_spent).map(|last| Rewrite {
            name: last.to_string(),
            description: last.description().into(),
        });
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
    let settings = settings(setup.settings.as_deref(), fault(setup.fault.as_deref())?)?;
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

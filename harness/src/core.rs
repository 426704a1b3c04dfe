//! Our own JIT as an engine: the part that is the same for every language.

use crate::hosted::{Hosted, Runtime};
use crate::{EngineSpec, Language, Rewrite, Setup, Tuning};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use tierdiff_jit_common::Settings;
use tierdiff_masm::CpuFeatures;
use tierdiff_reports::{EngineRecord, TierRecord};

/// Checks the text of `--settings`, and gives it in its usual form.
pub fn parse_settings(text: &str) -> Result<String> {
    let settings: Settings = text.parse()?;
    ensure!(settings.fault.is_none(), "a fault is named with --fault");
    Ok(settings.to_string())
}

/// The settings that a text and a fault's name stand for.
pub fn settings(text: Option<&str>, fault: Option<&str>) -> Result<Settings> {
    let fault = fault.map(str::parse).transpose()?;
    let settings = text.map(str::parse).transpose()?.unwrap_or_default();
    Ok(Settings { fault, ..settings })
}

/// The settings that the user asked for.
pub fn settings_of(setup: &Setup) -> Result<Settings> {
    settings(setup.settings.as_deref(), setup.fault.as_deref())
}

/// Varies the settings, given a language's [`Tuning::without_calls`].
pub struct CoreTuning<L: Language>(pub fn(&L::Program) -> L::Program);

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

/// The core as an engine with these tiers. Its workers are told the name of the fault.
pub fn engine<R: Runtime<Config = Option<String>>>(
    tiers: impl IntoIterator<Item = &'static str>,
    spec: &EngineSpec,
    setup: &Setup,
) -> Result<Hosted<R>> {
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
        language: R::Language::NAME.into(),
        version: env!("CARGO_PKG_VERSION").into(),
        path: None,
        arguments,
        tiers: tiers.into_iter().map(tier).collect(),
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

/// The rewrite that used up the fuel, among those that a run made.
pub fn last_rewrite(
    settings: &Settings,
    rewrites: &[tierdiff_jit_common::Rewrite],
) -> Option<Rewrite> {
    let is_spent = settings.optimizer.fuel == Some(rewrites.len() as u64);
    rewrites.last().filter(|_| is_spent).map(|last| Rewrite {
        name: last.to_string(),
        description: last.description().into(),
    })
}

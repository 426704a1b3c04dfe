//! The options that choose engines.

use super::notify;
use crate::{EngineSpec, Host, Language, Lineup, Model, Setup, Tester};
use anyhow::{Result, ensure};

#[cfg(feature = "core")]
use crate::core::parse_settings;

#[cfg(not(feature = "core"))]
fn parse_settings(_: &str) -> Result<String> {
    Err(crate::engine::no_core())
}

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct FaultArgument {
    /// Switch on a deliberate bug in the core or the oracle; `tierdiff faults` lists them
    #[arg(long, value_name = "NAME", value_parser = super::faults::parse)]
    fault: Option<String>,
    /// The core's settings, as in 'features=none registers=4 off=licm'; without this, fuzz varies them
    #[arg(long, value_name = "TEXT", value_parser = parse_settings)]
    settings: Option<String>,
}

impl FaultArgument {
    pub fn setup(self, host: Host) -> Setup {
        let mut setup = Setup::new(host);
        setup.settings = self.settings;
        match self.fault.as_deref().and_then(Model::with_fault) {
            Some(model) => setup.model = model,
            None => setup.fault = self.fault,
        }
        setup
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct EngineArguments {
    /// NAME[:TIER,...][=PATH] or a profile file, as in jsc:bbq,omg or bun=./bun; may be repeated
    #[arg(long = "engine", value_name = "E", default_value = EngineSpec::CORE)]
    engines: Vec<EngineSpec>,
    #[command(flatten)]
    fault: FaultArgument,
}

impl EngineArguments {
    pub fn select(self, host: Host) -> Result<Selection> {
        let setup = self.fault.setup(host);
        let has_core = self.engines.iter().any(|e| e.name == EngineSpec::CORE);
        for (option, value) in [("--fault", &setup.fault), ("--settings", &setup.settings)] {
            ensure!(
                value.is_none() || has_core,
                "{option} changes only the core, which is not among the engines"
            );
        }
        let specs = self.engines;
        Ok(Selection { specs, setup })
    }
}

pub(super) struct Selection {
    pub specs: Vec<EngineSpec>,
    pub setup: Setup,
}

impl Selection {
    /// Opens those of the engines that have the language, and tells what they lack.
    pub fn open<L: Language>(&self) -> Result<Lineup<L>> {
        let mut testers = Vec::new();
        for spec in &self.specs {
            if let Some(engine) = L::engine(spec, &self.setup)? {
                let tester = Tester::new(engine, &spec.tiers, &self.setup.host)?;
                testers.push_mut(tester).follow(&self.setup);
            }
        }
        let lineup = Lineup::new(testers);
        for tester in &lineup.testers {
            for tried in tester.survey() {
                let tier = format!("{}:{}", tester.name(), tester.tier(tried.tier).name);
                match &tried.lacks {
                    Ok(none) if none.is_empty() => {}
                    Ok(lacks) => notify(format_args!("note: {tier} lacks {}", lacks.join(", "))),
                    Err(why) => notify(format_args!("note: {tier} is left out: {why}")),
                }
            }
        }
        Ok(lineup)
    }
}

//! The options that choose engines.

use super::notify;
use crate::{EngineSpec, Host, Language, Lineup, Setup, Tester};
use anyhow::{Result, ensure};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct FaultArgument {
    /// Switch on a deliberate bug in the core; `tierdiff faults` lists them
    #[arg(long, value_name = "NAME", value_parser = super::faults::parse)]
    fault: Option<String>,
}

impl FaultArgument {
    pub fn setup(self, host: Host) -> Setup {
        let fault = self.fault;
        Setup { host, fault }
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
        ensure!(
            setup.fault.is_none() || self.engines.iter().any(|e| e.name == EngineSpec::CORE),
            "--fault changes only the core, which is not among the engines"
        );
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
                testers.push(Tester::new(engine, &spec.tiers, &self.setup.host)?);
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

//! The options that choose engines.

use super::{frontend, notify};
use crate::{Engine, EngineSpec, Host, Language, Lineup, Model, Setup, Tester};
use anyhow::{Result, bail, ensure};
use std::path::Path;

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
    /// NAME[:TIER,...][=PATH] or a profile file, as in jsc:bbq,omg or bun=./bun; may be repeated [default: core]
    #[arg(long = "engine", value_name = "E")]
    engines: Vec<EngineSpec>,
    #[command(flatten)]
    fault: FaultArgument,
}

impl EngineArguments {
    /// The arguments that stand for it.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let FaultArgument { fault, settings } = &self.fault;
        let engines = self.engines.iter().map(|it| format!("--engine={it}"));
        let fault = fault.iter().map(|it| format!("--fault={it}"));
        engines
            .chain(fault)
            .chain(settings.iter().map(|it| format!("--settings={it}")))
    }

    pub fn select(mut self, host: Host) -> Result<Selection> {
        if self.engines.is_empty() {
            self.engines.push(EngineSpec::named(EngineSpec::CORE));
        }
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

/// How the engines have fared with the languages that were tried.
#[derive(Default)]
pub(super) struct Openings {
    /// The positions of the engines that work with some language.
    working: Vec<usize>,
    /// An engine's position, a language in which none of its tiers works, and why.
    failures: Vec<(usize, &'static str, anyhow::Error)>,
}

impl Openings {
    /// An engine that fails in some languages is only left out of those. Failing in all is an error.
    pub fn settle(self) -> Result<()> {
        let (partial, total): (Vec<_>, Vec<_>) = self
            .failures
            .into_iter()
            .partition(|(engine, ..)| self.working.contains(engine));
        if let Some((.., error)) = total.into_iter().next() {
            return Err(error);
        }
        for (_, language, error) in partial {
            notify(format_args!("note: {language} is left out: {error:#}"));
        }
        Ok(())
    }
}

/// An engine, with the names of the tiers that were asked of it.
type Chosen<L> = (Box<dyn Engine<L>>, Vec<String>);

/// The engine for one language; `None` if it lacks that, or only other languages' tiers are named.
pub(super) fn choose<L: Language>(spec: &EngineSpec, setup: &Setup) -> Result<Option<Chosen<L>>> {
    let Some(engine) = L::engine(spec, setup)? else {
        return Ok(None);
    };
    let is_own = |name: &String| engine.record().tiers.iter().any(|tier| tier.name == *name);
    let (own, foreign): (Vec<_>, Vec<_>) = spec.tiers.iter().cloned().partition(is_own);
    if !foreign.is_empty() {
        let mut known = Vec::new();
        for language in frontend::LANGUAGES {
            for name in language.tier_names(spec, setup)? {
                if !known.contains(&name) {
                    known.push(name);
                }
            }
        }
        if let Some(unknown) = foreign.iter().find(|name| !known.contains(name)) {
            let (name, known) = (&engine.record().name, known.join(", "));
            bail!("{name} has no tier `{unknown}`; its tiers are {known}");
        }
    }
    Ok((foreign.is_empty() || !own.is_empty()).then_some((engine, own)))
}

impl Selection {
    pub fn read<L: Language>(&self, file: &Path) -> Result<L::Case> {
        L::read_for(file, &self.specs, &self.setup.host)
    }

    /// Opens those of the engines that have the language, which must all work with it.
    pub fn open<L: Language>(&self) -> Result<Lineup<L>> {
        let mut openings = Openings::default();
        let lineup = self.open_those_that_work(&mut openings)?;
        openings.settle().map(|()| lineup)
    }

    /// The same, for a command that has nothing to do without an engine.
    pub fn testers<L: Language>(&self) -> Result<Vec<Tester<L>>> {
        let testers = self.open()?.testers;
        ensure!(!testers.is_empty(), "{}", none_runs(L::NAME));
        Ok(testers)
    }

    /// Opens the engines that work with the language, and tells what they lack.
    pub fn open_those_that_work<L: Language>(&self, openings: &mut Openings) -> Result<Lineup<L>> {
        let mut testers = Vec::new();
        for (position, spec) in self.specs.iter().enumerate() {
            let Some((engine, tiers)) = choose::<L>(spec, &self.setup)? else {
                continue;
            };
            match Tester::new(engine, &tiers, &self.setup.host) {
                Ok(tester) => {
                    testers.push_mut(tester).follow(&self.setup);
                    openings.working.push(position);
                }
                Err(error) if tiers.is_empty() => {
                    openings.failures.push((position, L::NAME, error))
                }
                Err(error) => return Err(error),
            }
        }
        let lineup = Lineup {
            specs: self.specs.clone(),
            ..Lineup::new(testers)
        };
        for tester in &lineup.testers {
            for tried in tester.survey() {
                let tier = format!("{}:{}", tester.name(), tester.tier(tried.tier).name);
                match &tried.lacks {
                    Ok(none) if none.is_empty() => {}
                    // That is no news, and would be told at every start.
                    Ok(_) if tester.record().family == EngineSpec::CORE => {}
                    Ok(lacks) => notify(format_args!("note: {tier} lacks {}", lacks.join(", "))),
                    Err(why) => notify(format_args!("note: {tier} is left out: {why}")),
                }
            }
        }
        Ok(lineup)
    }
}

pub(super) fn none_runs(language: &str) -> String {
    format!("none of the engines runs {language} in the tiers that were chosen")
}

//! JavaScript engines, for any language whose programs are scripts that print their results.

mod command;
mod driven;
pub mod standalone;

use super::profile::{Driver, Installed, Profile};
use super::shell::DriverFile;
use crate::{Ending, Engine, EngineSpec, Failure, Host, Language, Request, Run, Setup};
use crate::{Standalone, TierId, Worker};
use anyhow::{Result, bail};
use command::Commanded;
use driven::Driven;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;
use tierdiff_languages::observation::{Observation, Outcome};
use tierdiff_reports::EngineRecord;

/// A program for a JavaScript engine. `print` and `console.log` write its lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script {
    /// Its text.
    pub source: String,
    /// Where its directives end, and other code can be put first.
    pub body_start: usize,
    /// The name of each thing that it probes. Number `n` does so by
    /// `$tierdiff.ran[2 * n + ($tierdiff.inTier(thing) === true)] = 1`.
    pub labels: Vec<String>,
    /// A copy that runs too, and makes each message that it catches a key of the global object
    /// `$tierdiffCaught`. No result counts if one tells of an exhausted stack.
    pub watched: Option<String>,
    /// The extension of its file, if it needs the engine's own loader and so a process to itself.
    pub as_file: Option<String>,
}

impl Script {
    fn extension(&self) -> &str {
        self.as_file.as_deref().unwrap_or("js")
    }
}

/// A language that JavaScript engines run.
pub trait Scripted: Language {
    /// What an engine is given.
    fn script(program: &Self::Program) -> Cow<'_, Script>;

    /// What a run shows, given an event for each line and one for the script's end.
    fn observe(_program: &Self::Program, printed: Observation) -> Observation {
        printed
    }

    /// What the engine lacks, if that is what a script has printed.
    fn refusal(_program: &Self::Program, _printed: &Observation) -> Option<String> {
        None
    }

    /// [`Engine::add_probes`], for an engine that has a driver.
    fn add_probes(_case: &Self::Case) -> Result<Option<Self::Case>> {
        Ok(None)
    }

    /// [`Engine::add_warm_up`].
    fn add_warm_up(_case: &Self::Case) -> Option<Self::Case> {
        None
    }

    /// Scripts that may show a failure, best first. A wrong result makes one print
    /// [`standalone::COMPLAINT`].
    fn reproducers(failure: &Failure<'_, Self>) -> Vec<String> {
        vec![standalone::checked(failure)]
    }
}

/// The real engine that a user named, or `None` if it has no tiers for this language.
pub fn engine<L: Scripted>(spec: &EngineSpec, setup: &Setup) -> Result<Option<Box<dyn Engine<L>>>> {
    let profile = Profile::load(spec)?;
    if !profile.has(L::NAME) {
        return Ok(None);
    }
    let driver = match profile.driver {
        Some(Driver::Shell) => Some(DriverFile::new(include_str!("../../../js/script.js"))?),
        Some(Driver::Command) => None,
        _ => bail!(
            "{}: only the drivers `shell` and `command` run {}",
            spec.name,
            L::NAME
        ),
    };
    Ok(Some(Box::new(ScriptEngine {
        installed: profile.locate(spec, L::NAME, &setup.host)?.into(),
        driver: driver.map(Arc::new),
    })))
}

struct ScriptEngine {
    installed: Arc<Installed>,
    driver: Option<Arc<DriverFile>>,
}

impl<L: Scripted> Engine<L> for ScriptEngine {
    fn record(&self) -> &EngineRecord {
        &self.installed.record
    }

    fn start(&self, host: &Host, TierId(tier): TierId) -> Result<Box<dyn Worker<L>>> {
        let driven = |driver| Driven::new(driver, host, &self.installed, tier);
        Ok(Box::new(ScriptWorker {
            driven: self.driver.clone().map(driven),
            commanded: Commanded {
                host: host.clone(),
                engine: self.installed.clone(),
                tier,
            },
        }))
    }

    fn add_probes(&self, case: &L::Case) -> Result<Option<L::Case>> {
        match self.driver {
            Some(_) => L::add_probes(case),
            None => Ok(None),
        }
    }

    fn add_warm_up(&self, case: &L::Case) -> Option<L::Case> {
        L::add_warm_up(case)
    }

    fn standalone(&self, failure: &Failure<'_, L>) -> Result<Option<Standalone>> {
        standalone::of(failure, &self.installed)
    }
}

struct ScriptWorker {
    driven: Option<Driven>,
    commanded: Commanded,
}

impl ScriptWorker {
    fn run_text(&mut self, script: &Script, text: &str, limit: std::time::Duration) -> Result<Run> {
        match &mut self.driven {
            Some(driven) if script.as_file.is_none() => driven.run(text, &script.labels, limit),
            _ => self.commanded.run(text, script, limit),
        }
    }
}

impl<L: Scripted> Worker<L> for ScriptWorker {
    fn run(&mut self, request: &Request<'_, L>, runs: &mut Vec<Run>) -> Result<()> {
        let script = L::script(request.program);
        let mut run = self.run_text(&script, &script.source, request.limit)?;
        if let Ending::Finished { observation, .. } = &mut run.ending {
            if let Some(watched) = &script.watched {
                let watch = self.run_text(&script, watched, request.limit)?;
                run.cpu += watch.cpu;
                match watch.ending.observation().map(|seen| seen.events.last()) {
                    Some(Some(end)) if matches!(end.outcome, Outcome::Inconclusive(_)) => {
                        observation.events = vec![end.clone()];
                    }
                    Some(_) => {}
                    None => {
                        runs.push(Run::new(watch.ending, run.cpu));
                        return Ok(());
                    }
                }
            }
            match L::refusal(request.program, observation) {
                Some(why) => run.ending = Ending::Unsupported(why),
                None => *observation = L::observe(request.program, std::mem::take(observation)),
            }
        }
        runs.push(run);
        Ok(())
    }

    fn resident_bytes(&self) -> u64 {
        self.driven.as_ref().map_or(0, Driven::resident_bytes)
    }
}

fn finished(lines: impl Iterator<Item = String>, end: Outcome, proven: Option<bool>) -> Ending {
    let events = lines.map(Outcome::Line).chain([end]).map(Into::into);
    let events = events.collect();
    Ending::Finished {
        observation: Observation { events },
        proven,
    }
}

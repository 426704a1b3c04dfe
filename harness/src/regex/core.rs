//! Our own regex tiers as an engine.

use super::Regex;
use super::expect::Transcript;
use crate::core::{self, CoreTuning};
use crate::hosted::{self, Hosted};
use crate::{Ending, EngineSpec, Setup, TierId, Tuning};
use anyhow::{Context, Result};
use tierdiff_jit_regex::{Error, Machine, Settings, Subject, Tier};
use tierdiff_languages::observation::{Doubt, Outcome};
use tierdiff_languages::regex::{self, Case};

pub struct Core {
    fault: Option<String>,
    settings: Settings,
    machine: Machine,
}

pub fn engine(spec: &EngineSpec, setup: &Setup) -> Result<Hosted<Core>> {
    core::engine(Tier::ALL.iter().map(|tier| tier.name()), spec, setup)
}

fn without_searches(case: &Case) -> Case {
    let mut case = case.clone();
    case.kernels
        .iter_mut()
        .for_each(|kernel| kernel.searches.clear());
    case
}

impl hosted::Runtime for Core {
    const NAME: &str = "core-regex";
    type Language = Regex;
    /// The name of a fault.
    type Config = Option<String>;
    const TUNING: Option<&dyn Tuning<Regex>> = Some(&CoreTuning::<Regex>(without_searches));

    fn start(fault: Option<String>) -> Result<Core> {
        let settings = Settings::default();
        Ok(Core {
            fault,
            machine: Machine::new(&settings)?,
            settings,
        })
    }

    fn configure(&mut self, text: Option<&str>) -> Result<()> {
        self.settings = core::settings(text, self.fault.as_deref())?;
        Ok(())
    }

    fn run(&mut self, case: &Case, TierId(tier): TierId) -> Result<Ending> {
        self.machine.reset(&self.settings);
        let (mut transcript, mut bytes) = (Transcript::default(), Vec::new());
        // Neither tier can hand a pattern to the other.
        let finished = |observation| {
            Ok(Ending::Finished {
                observation,
                proven: Some(true),
            })
        };
        for kernel in &case.kernels {
            let regex = match kernel.regex() {
                Ok(regex) => regex,
                Err(regex::Error::Syntax(_)) => {
                    transcript.add_refusals(&kernel.searches);
                    continue;
                }
                Err(outside) => return Ok(Ending::Unsupported(outside.to_string())),
            };
            let pattern = self.machine.compile(&regex, Tier::ALL[tier]);
            for search in &kernel.searches {
                let subject = Subject::narrowest(&search.subject, &mut bytes);
                match self
                    .machine
                    .find(pattern, subject, search.start(kernel.flags))
                {
                    Ok(found) => {
                        transcript.add(|line| search.write_result(line, &regex, found.as_ref()))
                    }
                    // The oracle needed far fewer, so this is a loop that does not end.
                    Err(Error::OutOfSteps) => return Ok(Ending::TimedOut),
                    Err(Error::StackFull) => {
                        return finished(
                            transcript.end(Outcome::Inconclusive(Doubt::StackExhausted)),
                        );
                    }
                    Err(error @ Error::Io(_)) => return Err(error.into()),
                }
            }
        }
        finished(transcript.finish())
    }
}

pub fn disassemble(case: &Case, tier: &str, setup: &Setup) -> Result<String> {
    let tier = core::tier_named(tier, Tier::ALL, Tier::name)?;
    let settings = core::settings_of(setup)?;
    let listings = case.kernels.iter().map(|kernel| {
        let regex = kernel.regex().with_context(|| kernel.expression())?;
        Ok(tierdiff_jit_regex::disassemble(&regex, tier, &settings))
    });
    listings.collect()
}

//! Our own regex tiers as an engine.

use super::Regex;
use super::expect::Transcript;
use crate::core::{self, Tiers};
use crate::{Ending, Setup, TierId};
use anyhow::{Context, Result};
use tierdiff_jit_regex::{Error, Machine, Settings, Subject, Tier};
use tierdiff_languages::observation::{Doubt, Outcome};
use tierdiff_languages::regex::{self, Case};

pub struct RegexTiers {
    machine: Machine,
}

impl Tiers for RegexTiers {
    const NAME: &str = "core-regex";
    type Language = Regex;

    fn names() -> impl Iterator<Item = &'static str> {
        Tier::ALL.iter().map(|tier| tier.name())
    }

    fn without_calls(case: &Case) -> Case {
        let mut case = case.clone();
        case.kernels
            .iter_mut()
            .for_each(|kernel| kernel.searches.clear());
        case
    }

    fn start() -> Result<RegexTiers> {
        let settings = Settings::default();
        Ok(RegexTiers {
            machine: Machine::new(&settings)?,
        })
    }

    fn run(&mut self, case: &Case, TierId(tier): TierId, settings: &Settings) -> Result<Ending> {
        self.machine.reset(settings);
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

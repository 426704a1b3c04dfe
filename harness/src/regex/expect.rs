//! The lines of a case, and what the oracle says that they are.

use super::Regex;
use crate::{Reference, Trial};
use std::fmt::Write;
use tierdiff_languages::observation::{Doubt, Observation, Outcome};
use tierdiff_languages::regex::{self, Captures, Case, Error, Flags, REFUSED, Search, splits_pair};
use tierdiff_oracles::regex::find;

/// For one search. JavaScriptCore answers "no match" after a million of its own steps, each of which
/// is several of the oracle's.
const USUAL_STEPS: u64 = 1_000_000;

/// What a script would print, line by line.
#[derive(Default)]
pub struct Transcript(Observation);

impl Transcript {
    pub fn add(&mut self, result: impl FnOnce(&mut String)) {
        let mut line = String::with_capacity(48);
        _ = write!(line, "{}: ", self.0.events.len() + 1);
        result(&mut line);
        self.0.events.push(Outcome::Line(line).into());
    }

    pub fn add_refusals(&mut self, searches: &[Search]) {
        searches
            .iter()
            .for_each(|_| self.add(|line| *line += REFUSED));
    }

    pub fn end(mut self, outcome: Outcome) -> Observation {
        self.0.events.push(outcome.into());
        self.0
    }

    pub fn finish(self) -> Observation {
        self.end(Outcome::Values(Vec::new()))
    }
}

/// The result of each search that a run got to.
pub fn results(observation: &Observation) -> impl Iterator<Item = &str> {
    observation
        .events
        .iter()
        .map_while(|event| match &event.outcome {
            Outcome::Line(line) => Some(line.split_once(": ")?.1),
            _ => None,
        })
}

/// What one search must find. It takes its steps from `steps`.
pub fn settle(
    regex: &regex::Regex,
    search: &Search,
    steps: &mut u64,
) -> Result<Option<Captures>, Doubt> {
    let start = search.start(regex.flags());
    if regex.flags().has(Flags::UNICODE) && splits_pair(&search.subject, start) {
        return Err(Doubt::Undefined);
    }
    find(regex, &search.subject, start, steps).map_err(|_| Doubt::StepLimit)
}

/// The program ends before the first search that the oracle does not settle in `allowance` steps.
pub fn trial(case: Case, allowance: Option<u64>) -> Trial<Regex> {
    let allowance = allowance.unwrap_or(USUAL_STEPS);
    let (mut program, mut transcript) = (case.clone(), Transcript::default());
    let (mut steps, mut cut_short, mut notes, mut outside) = (0, None, Vec::new(), None);
    'kernels: for (place, kernel) in case.kernels.iter().enumerate() {
        let regex = match kernel.regex() {
            Ok(regex) => regex,
            Err(Error::Syntax(_)) => {
                transcript.add_refusals(&kernel.searches);
                continue;
            }
            Err(unsupported) => {
                (outside, steps) = (Some(unsupported.to_string()), steps + USUAL_STEPS);
                continue;
            }
        };
        for (index, search) in kernel.searches.iter().enumerate() {
            let mut left = allowance;
            match settle(&regex, search, &mut left) {
                Ok(found) => {
                    transcript.add(|line| search.write_result(line, &regex, found.as_ref()))
                }
                Err(doubt) => {
                    program.kernels.truncate(place + 1);
                    program.kernels[place].searches.truncate(index);
                    notes.push(format!(
                        "the case stops before {}: {doubt}",
                        kernel.describe(search)
                    ));
                    cut_short = Some(doubt);
                    break 'kernels;
                }
            }
            steps += allowance - left;
        }
    }
    let patterns = program.kernels.iter().map(|kernel| kernel.source.len());
    Trial {
        bytes: patterns
            .chain(program.searches().map(|(_, search)| search.subject.len()))
            .sum(),
        reference: outside.map_or_else(
            || Reference::Oracle(transcript.finish()),
            Reference::Missing,
        ),
        exhausting_steps: Vec::new(),
        case,
        program,
        cut_short,
        steps,
        notes,
    }
}

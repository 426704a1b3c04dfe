//! Comparing two observations, so that only a certain difference counts as one.

use super::{Doubt, Event, HostCall, Observation, Outcome};
use crate::wasm::Value;
use std::fmt;

/// The most differences that one comparison lists.
const MAX_DIFFERENCES: usize = 4096;

/// How two runs of one case compare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// They can be the same.
    Same,
    /// They certainly differ, in these places, in the order of the steps.
    Differs(Vec<Difference>),
    /// They agree up to a step that proves nothing.
    Inconclusive(Doubt),
}

/// One place where two runs differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The position of the step.
    pub step: usize,
    /// Where in that step's event.
    pub place: Place,
    /// What the first run shows there.
    pub expected: String,
    /// What the second shows.
    pub actual: String,
}

/// A part of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// The way that it ended, such as by a trap and not a return.
    Outcome,
    /// The result at this position.
    Result(usize),
    /// The host call at this position.
    HostCall(usize),
    /// The eight bytes of memory at this address.
    Word(u64),
}

impl Observation {
    /// Compares this run, as the one that is expected, with another of the same steps.
    pub fn compare(&self, actual: &Observation) -> Comparison {
        let mut found = Found::default();
        let mut doubt = None;
        for step in 0..self.events.len().max(actual.events.len()) {
            found.step = step;
            let events = [self.events.get(step), actual.events.get(step)];
            doubt = events.iter().flatten().find_map(|e| match e.outcome {
                Outcome::Inconclusive(doubt) => Some(doubt),
                _ => None,
            });
            match events {
                _ if doubt.is_some() => break,
                [Some(expected), Some(actual)] if expected == actual => {}
                [Some(expected), Some(actual)] => found.in_events(expected, actual),
                _ => {
                    let [expected, actual] = events.map(|e| or_nothing(e.map(|e| &e.outcome)));
                    found.push(Place::Outcome, expected, actual);
                    break;
                }
            }
        }
        match doubt {
            _ if !found.differences.is_empty() => Comparison::Differs(found.differences),
            Some(doubt) => Comparison::Inconclusive(doubt),
            None => Comparison::Same,
        }
    }
}

fn or_nothing(shown: Option<impl ToString>) -> String {
    shown.map_or_else(|| "nothing".into(), |shown| shown.to_string())
}

fn may_equal(left: &[Value], right: &[Value]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(l, &r)| l.may_equal(r))
}

#[derive(Default)]
struct Found {
    step: usize,
    differences: Vec<Difference>,
}

impl Found {
    fn push(&mut self, place: Place, expected: impl ToString, actual: impl ToString) {
        if self.differences.len() < MAX_DIFFERENCES {
            self.differences.push(Difference {
                step: self.step,
                place,
                expected: expected.to_string(),
                actual: actual.to_string(),
            });
        }
    }

    fn in_events(&mut self, expected: &Event, actual: &Event) {
        if expected.outcome != Outcome::Unseen && actual.outcome != Outcome::Unseen {
            self.in_host_calls(&expected.host_calls, &actual.host_calls);
            self.in_outcomes(&expected.outcome, &actual.outcome);
        }
    }

    /// Only the first counts, as one missing call would shift all the others.
    fn in_host_calls(&mut self, expected: &[HostCall], actual: &[HostCall]) {
        let pairs = expected.iter().zip(actual);
        let same = pairs
            .take_while(|(e, a)| e.name == a.name && may_equal(&e.args, &a.args))
            .count();
        if same < expected.len().max(actual.len()) {
            let [expected, actual] = [expected, actual].map(|calls| or_nothing(calls.get(same)));
            self.push(Place::HostCall(same), expected, actual);
        }
    }

    fn in_outcomes(&mut self, expected: &Outcome, actual: &Outcome) {
        match (expected, actual) {
            (Outcome::Values(left), Outcome::Values(right)) if left.len() == right.len() => {
                for (position, (&left, &right)) in left.iter().zip(right).enumerate() {
                    if !left.may_equal(right) {
                        self.push(Place::Result(position), left, right);
                    }
                }
            }
            (Outcome::Memory(left), Outcome::Memory(right)) if left.size() == right.size() => {
                for at in left.differing_words(right).take(MAX_DIFFERENCES) {
                    let [left, right] = [left, right].map(|m| format!("{:#018x}", m.word(at)));
                    self.push(Place::Word(at), left, right);
                }
            }
            _ if expected.permits(actual) => {}
            (Outcome::Line(_), Outcome::Line(_)) => self.push(Place::Result(0), expected, actual),
            _ => self.push(Place::Outcome, expected, actual),
        }
    }
}

/// What to add to a step's description; empty when the step says it all.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outcome | Self::Result(0) => Ok(()),
            Self::Result(position) => write!(f, ", result {position}"),
            Self::HostCall(position) => write!(f, ", host call {position}"),
            Self::Word(address) => write!(f, " at {address}"),
        }
    }
}

//! The JavaScript oracle: it walks the tree, and its functions bear the names of the
//! specification's abstract operations.
//!
//! It never guesses. What the specification leaves open ends a run as inconclusive, and what the
//! subset lacks ends it as outside. Nothing is collected, so steps and memory are both counted.

mod builtins;
mod conversions;
mod environment;
mod expression;
mod function;
mod machine;
mod numerals;
mod object;
mod operators;
mod properties;
mod realm;
mod statement;
mod value;

pub use machine::{Abrupt, Completion, Machine};
pub use value::{ObjectId, Value};

use tierdiff_languages::js::scope::resolve;
use tierdiff_languages::js::{Script, with_stack};
use tierdiff_languages::observation::{Doubt, Observation, Outcome};

/// A limit on steps that takes about a second to reach.
pub const USUAL_STEPS: u64 = 100_000_000;

/// How a script ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// It ran to its end.
    Normal,
    /// It threw an error of this built-in type, or `value` for anything else.
    Thrown(String),
    /// What it does from here on is not known.
    Inconclusive(Doubt),
    /// It left the subset, by this.
    Outside(String),
}

/// What a script did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The lines that it printed.
    pub lines: Vec<String>,
    /// How it ended.
    pub end: End,
    /// About how many nodes were evaluated.
    pub steps: u64,
}

impl Run {
    /// What an engine must show. Nothing is known past the point where a script leaves the subset.
    pub fn observation(&self) -> Observation {
        let end = match &self.end {
            End::Normal => Outcome::Values(Vec::new()),
            End::Thrown(kind) => Outcome::Thrown(kind.clone()),
            End::Inconclusive(doubt) => Outcome::Inconclusive(*doubt),
            End::Outside(_) => Outcome::Inconclusive(Doubt::Undefined),
        };
        let lines = self.lines.iter().cloned().map(Outcome::Line);
        Observation {
            events: lines.chain([end]).map(Into::into).collect(),
        }
    }
}

/// Runs a script for at most this many steps.
pub fn run(script: &Script, steps: u64) -> Run {
    let evaluate = || Machine::of(resolve(script.clone()), steps).run();
    with_stack(machine::STACK_BYTES, evaluate).unwrap_or(Run {
        lines: Vec::new(),
        end: End::Inconclusive(Doubt::OutOfMemory),
        steps: 0,
    })
}

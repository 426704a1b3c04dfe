//! Settings that an engine can change from one case to the next, in the same worker.

use crate::Language;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The text of the settings that change nothing.
pub const DEFAULT_SETTINGS: &str = "default";

/// What the harness needs in order to vary an engine's settings, and to ask which of them matter.
/// Settings are text, as `--settings` takes them.
pub trait Tuning<L: Language>: Sync {
    /// The settings that a seed picks.
    fn varied(&self, seed: u64) -> String;

    /// Each way to bring settings one step nearer to the default, the longest steps first.
    fn plainer(&self, settings: &str) -> Vec<String>;

    /// The settings with the optimiser stopping after this many rewrites.
    fn with_fuel(&self, settings: &str, fuel: u64) -> String;

    /// A program that compiles the same code and runs none, so that wrong code cannot end it.
    fn without_calls(&self, program: &L::Program) -> L::Program;
}

/// A kind of change that an optimiser makes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrite {
    /// As `pass/rewrite`.
    pub name: String,
    /// What it is meant to do.
    pub description: String,
}

/// The rewrite with which a tier starts to fail.
#[derive(Clone, Debug)]
pub struct Culprit {
    /// Its kind.
    pub rewrite: Rewrite,
    /// Its number among all that are made, from 1.
    pub fuel: u64,
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Culprit { rewrite, fuel } = self;
        writeln!(f, "{}: {}", rewrite.name, rewrite.description)?;
        write!(
            f,
            "it fails with fuel={fuel}, and not with fuel={}",
            fuel - 1
        )
    }
}

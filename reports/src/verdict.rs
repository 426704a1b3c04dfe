//! What one tier made of one case.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// What one tier made of one case. A fault of the harness is an error, never one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It showed what was expected.
    Agree,
    /// It showed something that is certainly not allowed.
    Wrong,
    /// Its process died.
    Crash,
    /// It did not finish.
    Timeout,
    /// It lacks a feature that the case needs.
    Unsupported,
    /// The run proves nothing, as when a resource ran out.
    Inconclusive,
}

impl Verdict {
    /// Every verdict, in the order of the summary's columns.
    pub const ALL: [Verdict; 6] = [
        Self::Agree,
        Self::Wrong,
        Self::Crash,
        Self::Timeout,
        Self::Unsupported,
        Self::Inconclusive,
    ];

    /// Whether it proves anything.
    pub fn is_judged(self) -> bool {
        self == Self::Agree || self.is_bad()
    }

    /// Whether it points at a bug.
    pub fn is_bad(self) -> bool {
        matches!(self, Self::Wrong | Self::Crash | Self::Timeout)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Agree => "agree",
            Self::Wrong => "wrong",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Unsupported => "unsupported",
            Self::Inconclusive => "inconclusive",
        })
    }
}

/// How many cases got each verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts(BTreeMap<Verdict, u64>);

impl Counts {
    /// Counts `cases` more with this verdict.
    pub fn add(&mut self, verdict: Verdict, cases: u64) {
        *self.0.entry(verdict).or_default() += cases;
    }

    /// How many got this verdict.
    pub fn of(&self, verdict: Verdict) -> u64 {
        self.0.get(&verdict).copied().unwrap_or(0)
    }

    /// How many there were in all.
    pub fn cases(&self) -> u64 {
        self.0.values().sum()
    }

    pub(crate) fn merge(&mut self, other: &Counts) {
        for (&verdict, &cases) in &other.0 {
            self.add(verdict, cases);
        }
    }
}

//! The journal: a line of JSON for each [`Entry`], only ever appended to.
//!
//! A case counts once a [`Batch`] lists it, and its verdicts and hits are in that same line. So
//! wherever a kill cuts the journal, the whole lines before the cut add up.

use crate::{CaseSet, Counts, Verdict};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// A line of the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    /// A finding whose files are on disk. It replaces an earlier one with the same id.
    Finding(Finding),
    /// Cases that have finished since the last batch.
    Batch(Batch),
}

/// A bug, as tierdiff sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The name of its folder.
    pub id: String,
    /// The language of its case.
    pub language: String,
    /// The engine.
    pub engine: String,
    /// The tiers that fail.
    pub tiers: Vec<String>,
    /// How they fail.
    pub verdict: Verdict,
    /// Whether it is news.
    pub status: Status,
    /// What all its hits have in common.
    pub signature: String,
    /// The version of the method that made the signature.
    pub signature_version: u32,
    /// The number of the case that found it.
    pub first_case: u64,
    /// The CPU time that all the campaign's processes had used by then.
    pub first_cpu_seconds: f64,
    /// The file that shows it, relative to the campaign's folder.
    pub reproducer: String,
    /// Whether the oracle's second model, or engines of two families, side against the oracle.
    pub oracle_suspected: bool,
    /// The engine's settings that the reproducer needs, as `--settings` takes them; often none.
    #[serde(default)]
    pub settings: String,
    /// The optimiser's rewrite with which it starts to fail, as `pass/rewrite`, if there is one.
    #[serde(default)]
    pub rewrite: String,
}

/// Whether a finding is news.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It repeats in a fresh process.
    New,
    /// An earlier campaign reported it.
    Known,
    /// It was seen, but does not repeat.
    Flaky,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::New => "new",
            Self::Known => "known",
            Self::Flaky => "flaky",
        })
    }
}

/// Finished cases, with all that they showed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// Their numbers, by language.
    pub cases: BTreeMap<String, CaseSet>,
    /// The CPU time of all processes.
    pub cpu_seconds: f64,
    /// What each tier made of them.
    pub tiers: Vec<TierTotals>,
    /// How many of them hit each finding, by its id.
    pub hits: BTreeMap<String, u64>,
}

/// What one tier made of some cases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TierTotals {
    /// The language.
    pub language: String,
    /// The engine.
    pub engine: String,
    /// The tier.
    pub tier: String,
    /// The verdicts.
    pub verdicts: Counts,
    /// How many cases were proven to have run in the tier; `None` if it offers no proof.
    pub proven: Option<u64>,
    /// The CPU time of the engine's processes.
    pub cpu_seconds: f64,
    /// What became of the hot functions of those cases.
    #[serde(default)]
    pub functions: FunctionCounts,
}

/// Proof of tier by function, for a tier that speculates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionCounts {
    /// The functions that were meant to reach the tier.
    pub ran: u64,
    /// Those that ran in it before any change that the case planned.
    pub proven: u64,
    /// Those of them that later left it, as a speculation failed.
    pub exited: u64,
}

impl std::ops::AddAssign for FunctionCounts {
    fn add_assign(&mut self, other: Self) {
        self.ran += other.ran;
        self.proven += other.proven;
        self.exited += other.exited;
    }
}

impl TierTotals {
    fn key(&self) -> [&str; 3] {
        [&self.language, &self.engine, &self.tier]
    }
}

impl Batch {
    /// How many cases it has, over all languages.
    pub fn case_count(&self) -> u64 {
        self.cases.values().map(CaseSet::count).sum()
    }

    fn merge(&mut self, other: &Batch) {
        for (language, cases) in &other.cases {
            let sum = self.cases.entry(language.clone()).or_default();
            cases.ranges().for_each(|range| sum.insert(range));
        }
        self.cpu_seconds += other.cpu_seconds;
        for row in &other.tiers {
            match self.tiers.iter_mut().find(|sum| sum.key() == row.key()) {
                Some(sum) => {
                    sum.verdicts.merge(&row.verdicts);
                    sum.proven = sum.proven.zip(row.proven).map(|(a, b)| a + b);
                    sum.cpu_seconds += row.cpu_seconds;
                    sum.functions += row.functions;
                }
                None => self.tiers.push(row.clone()),
            }
        }
        for (id, hits) in &other.hits {
            *self.hits.entry(id.clone()).or_default() += hits;
        }
    }
}

/// The sum of a journal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    /// All its batches as one.
    pub finished: Batch,
    /// Its findings, in the order in which they were found.
    pub findings: Vec<Finding>,
}

impl Totals {
    /// Adds the journal's next line.
    pub fn apply(&mut self, entry: &Entry) {
        match entry {
            Entry::Batch(batch) => self.finished.merge(batch),
            Entry::Finding(new) => match self.findings.iter_mut().find(|old| old.id == new.id) {
                Some(old) => old.clone_from(new),
                None => self.findings.push(new.clone()),
            },
        }
    }

    /// How many cases hit a finding. The case that found it counts even before it is in a batch.
    pub fn hits(&self, finding: &Finding) -> u64 {
        self.finished.hits.get(&finding.id).copied().unwrap_or(1)
    }
}

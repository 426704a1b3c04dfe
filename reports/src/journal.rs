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
    /// What came of a known bug's reproducer.
    Replay(Replay),
    /// The id of a provisional finding whose case has since been run to its end.
    Withdrawn(String),
}

/// What came of a known bug's reproducer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replay {
    /// The bug's signature, as it was given.
    pub signature: String,
    /// Whether it is still there.
    pub fate: Fate,
}

/// Whether a known bug is still there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// Its reproducer fails as it did.
    Reproduces,
    /// It does not.
    Gone,
    /// There is no telling, for this reason.
    Unchecked(String),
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
    /// The number of the case that found it, unless a known bug's reproducer did.
    pub first_case: Option<u64>,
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
    /// What each tier made of the reproducer.
    #[serde(default)]
    pub account: String,
    /// A command that shows it, in its folder: without tierdiff, if there is a way.
    #[serde(default)]
    pub command: String,
    /// Whether an interruption cut its examination short. Resuming takes its case up again.
    #[serde(default)]
    pub provisional: bool,
}

impl Finding {
    /// How it came to light, as a sentence.
    pub(crate) fn discovery(&self) -> String {
        match self.first_case {
            Some(case) => format!(
                "Found by case {case}, after {:.2} CPU-seconds",
                self.first_cpu_seconds
            ),
            None => "Shown by the reproducer of a known bug".into(),
        }
    }
}

/// Whether a finding is news.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It repeats in a fresh process.
    New,
    /// It was seen, but does not repeat.
    Flaky,
    /// An earlier campaign reported it.
    Known,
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
    /// Their positions among [the shard's cases](crate::Shard::case), by language.
    pub cases: BTreeMap<String, CaseSet>,
    /// The CPU time of all processes.
    pub cpu_seconds: f64,
    /// The time by the clock.
    #[serde(default)]
    pub seconds: f64,
    /// What each tier made of them.
    pub tiers: Vec<TierTotals>,
    /// How many of them hit each finding, by its id.
    pub hits: BTreeMap<String, u64>,
    /// What was in some of them, by language.
    #[serde(default)]
    pub samples: BTreeMap<String, Sample>,
}

/// The operators in some cases.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// How many cases were looked at.
    pub cases: u64,
    /// How many of them have each operator.
    pub operators: BTreeMap<String, u64>,
}

impl Sample {
    /// Adds other cases.
    pub fn merge(&mut self, other: &Sample) {
        self.cases += other.cases;
        add_counts(&mut self.operators, &other.operators);
    }
}

fn add_counts(sums: &mut BTreeMap<String, u64>, counts: &BTreeMap<String, u64>) {
    for (key, count) in counts {
        *sums.entry(key.clone()).or_default() += count;
    }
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
    /// The share of functions, or else of the cases that it took, that was proven to have run in the tier.
    pub fn proven_share(&self) -> Option<f64> {
        let (proven, all) = match self.functions.ran {
            0 => (
                self.proven?,
                self.verdicts.cases() - self.verdicts.of(Verdict::Unsupported),
            ),
            ran => (self.functions.proven, ran),
        };
        Some(proven as f64 / all.max(1) as f64)
    }

    /// The same as text, never rounded up.
    pub fn proof(&self) -> String {
        let percent = |share: f64| format!("{}%", (share * 100.0).floor());
        self.proven_share().map_or("no probe".into(), percent)
    }

    fn key(&self) -> [&str; 3] {
        [&self.language, &self.engine, &self.tier]
    }
}

impl Batch {
    /// How many cases it has, over all languages.
    pub fn case_count(&self) -> u64 {
        self.cases.values().map(CaseSet::count).sum()
    }

    pub(crate) fn merge(&mut self, other: &Batch) {
        for (language, cases) in &other.cases {
            let sum = self.cases.entry(language.clone()).or_default();
            cases.ranges().for_each(|range| sum.insert(range));
        }
        self.cpu_seconds += other.cpu_seconds;
        self.seconds += other.seconds;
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
        add_counts(&mut self.hits, &other.hits);
        for (language, sample) in &other.samples {
            self.samples
                .entry(language.clone())
                .or_default()
                .merge(sample);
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
    /// What came of the known bugs, by signature.
    pub replays: BTreeMap<String, Fate>,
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
            Entry::Replay(Replay { signature, fate }) => {
                self.replays.insert(signature.clone(), fate.clone());
            }
            Entry::Withdrawn(id) => self.findings.retain(|finding| finding.id != *id),
        }
    }

    /// How many cases hit a finding. The case that found it counts even before it is in a batch.
    pub fn hits(&self, finding: &Finding) -> u64 {
        let counted = self.finished.hits.get(&finding.id).copied();
        counted.unwrap_or(finding.first_case.is_some().into())
    }

    /// Whether any finding is not a known one.
    pub fn has_news(&self) -> bool {
        self.findings.iter().any(|it| it.status != Status::Known)
    }

    /// The findings, with the news first.
    pub fn by_urgency(&self) -> Vec<&Finding> {
        let mut findings = Vec::from_iter(&self.findings);
        findings.sort_by_key(|finding| finding.status);
        findings
    }

    /// The signatures of the known bugs that no longer reproduce.
    pub fn gone(&self) -> impl Iterator<Item = &str> {
        let gone = self.replays.iter().filter(|(_, fate)| **fate == Fate::Gone);
        gone.map(|(signature, _)| signature.as_str())
    }

    /// What came of it all, in a few words.
    pub fn headline(&self) -> String {
        let having = |status| {
            self.findings
                .iter()
                .filter(|it| it.status == status)
                .count()
        };
        let mut parts = vec![match having(Status::New) {
            0 => "No new finding".into(),
            1 => "1 new finding".into(),
            new => format!("{new} new findings"),
        }];
        let others = [
            (having(Status::Flaky), "flaky"),
            (having(Status::Known), "known"),
            (self.gone().count(), "gone"),
        ];
        let others = others.iter().filter(|(count, _)| *count > 0);
        parts.extend(others.map(|(count, what)| format!("{count} {what}")));
        parts.join(", ")
    }
}

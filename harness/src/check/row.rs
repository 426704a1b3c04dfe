//! What a check finds, and the table and summary that people read.

use crate::Verdict;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use tierdiff_reports::{Counts, csv_table, csv_text};

const COLUMNS: &str =
    "engine,tier,operation,width,sign,coverage,forms,runs,tier_proven,verdict,blame,details";
/// The most failures of one tier that a summary spells out.
const LISTED_FAILURES: usize = 5;

/// One operation on one tier.
#[derive(Clone, Debug)]
pub struct Row {
    /// An engine's name, or `oracle`.
    pub engine: String,
    /// A tier's name, or the part of the core or the oracle that was checked.
    pub tier: String,
    /// What was checked.
    pub subject: Subject,
    /// What came of it.
    pub outcome: Outcome,
}

/// An operation at one width.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Its name.
    pub operation: String,
    /// The bits that it works on, if it has one width.
    pub width: Option<u32>,
    /// Whether it reads its operands as signed, if that matters to it.
    pub signed: Option<bool>,
    /// Which operands it gets.
    pub coverage: Coverage,
}

/// Which operands an operation gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// All that there are.
    Exhaustive,
    /// Boundary values crossed with each other, and random ones.
    Boundary,
    /// Random ones.
    Random,
}

/// Who is in the wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Blame {
    /// The code under test.
    Jit,
    /// The reference, as its own second model sides with the code.
    Oracle,
}

/// What came of checking an operation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    /// How many operand forms were tried.
    pub forms: u64,
    /// How many results were compared.
    pub runs: u64,
    /// Whether the code ran in the tier, if there is a way to tell.
    pub proven: Option<bool>,
    /// The verdict.
    pub verdict: Verdict,
    /// Set if the verdict is bad.
    pub blame: Option<Blame>,
    /// The first failure, or why there is no telling.
    pub details: String,
}

impl Default for Outcome {
    fn default() -> Self {
        Outcome {
            forms: 0,
            runs: 0,
            proven: None,
            verdict: Verdict::Agree,
            blame: None,
            details: String::new(),
        }
    }
}

impl Outcome {
    /// Notes a wrong result. The first counts, but the oracle's never hides one of the JIT.
    pub(super) fn wrong(&mut self, blame: Blame, details: impl FnOnce() -> String) {
        if self.blame.is_none() || (self.blame, blame) == (Some(Blame::Oracle), Blame::Jit) {
            (self.verdict, self.blame, self.details) = (Verdict::Wrong, Some(blame), details());
        }
    }
}

/// The rows as CSV.
pub fn csv(rows: &[Row]) -> Result<Vec<u8>> {
    let either = |flag: Option<bool>, [no, yes]: [&str; 2]| {
        flag.map_or("", |flag| if flag { yes } else { no }).into()
    };
    let cells = |row: &Row| {
        let (subject, outcome) = (&row.subject, &row.outcome);
        vec![
            csv_text(&row.engine),
            csv_text(&row.tier),
            csv_text(&subject.operation),
            subject.width.map_or(String::new(), |bits| bits.to_string()),
            either(subject.signed, ["unsigned", "signed"]),
            ["exhaustive", "boundary", "random"][subject.coverage as usize].into(),
            outcome.forms.to_string(),
            outcome.runs.to_string(),
            either(outcome.proven, ["no", "yes"]),
            outcome.verdict.to_string(),
            either(outcome.blame.map(|b| b == Blame::Jit), ["oracle", "jit"]),
            csv_text(&outcome.details),
        ]
    };
    Ok(csv_table(COLUMNS, rows.iter().map(cells))?)
}

/// A line for each tier, with its first failures under it, and a last line that says who is wrong.
pub fn summary(rows: &[Row]) -> String {
    let mut text = String::new();
    for rows in rows.chunk_by(|a, b| (&a.engine, &a.tier) == (&b.engine, &b.tier)) {
        summarise_tier(rows, &mut text);
    }
    let blamed = |blame| rows.iter().any(|row| row.outcome.blame == Some(blame));
    let all_agree = rows.iter().all(|row| row.outcome.verdict == Verdict::Agree);
    text + match (blamed(Blame::Jit), blamed(Blame::Oracle)) {
        (false, false) if all_agree => "Nothing is wrong.",
        (false, false) => "Nothing is wrong in what could be checked.",
        (true, false) => "The JIT is at fault.",
        (false, true) => "The oracle is at fault, and the JIT is not.",
        (true, true) => "Both the JIT and the oracle are at fault.",
    }
}

fn summarise_tier(rows: &[Row], text: &mut String) {
    let mut counts = Counts::default();
    rows.iter()
        .for_each(|row| counts.add(row.outcome.verdict, 1));
    let seen = Verdict::ALL.into_iter().filter(|&it| counts.of(it) > 0);
    let mut counts = Vec::from_iter(seen.map(|it| format!("{} {it}", counts.of(it))));
    let unproven = rows.iter().filter(|row| row.outcome.proven == Some(false));
    if let unproven @ 1.. = unproven.count() {
        counts.push(format!("{unproven} not proven to run in the tier"));
    }
    let runs: u64 = rows.iter().map(|row| row.outcome.runs).sum();
    let tier = format!("{}:{}", rows[0].engine, rows[0].tier);
    _ = writeln!(text, "{tier:<24} {runs:>9} results: {}", counts.join(", "));

    let failures = Vec::from_iter(rows.iter().filter(|row| row.outcome.verdict.is_bad()));
    for Row {
        subject, outcome, ..
    } in failures.iter().take(LISTED_FAILURES)
    {
        let verdict = match outcome.blame {
            Some(Blame::Oracle) => "the oracle is wrong".into(),
            _ => outcome.verdict.to_string(),
        };
        _ = writeln!(text, "  {}: {verdict}", subject.operation);
        for line in outcome.details.lines() {
            _ = writeln!(text, "      {line}");
        }
    }
    if failures.len() > LISTED_FAILURES {
        _ = writeln!(text, "  and {} more", failures.len() - LISTED_FAILURES);
    }
}

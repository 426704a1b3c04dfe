//! What the jobs of a campaign share: its folder, and the counts that are not yet in the journal.

use super::casebook::Casebook;
use super::{Progress, Summary};
use crate::{Host, lock};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tierdiff_reports::{
    Batch, EngineRecord, Entry, Finding, Folder, FunctionCounts, TierTotals, Verdict,
};

/// The most work that a kill can cost. Findings do not wait for it.
const BATCH_TIME: Duration = Duration::from_secs(5);

/// What one tier made of one case.
#[derive(Debug)]
pub struct TierResult {
    pub(super) verdict: Verdict,
    pub(super) proven: bool,
    pub(super) cpu: Duration,
    pub(super) functions: FunctionCounts,
    pub(super) reason: Option<String>,
    /// The ids of the findings that the case hit on this engine, in the row of its first tier.
    pub(super) hits: Vec<String>,
}

pub struct Ledger<'a> {
    host: &'a Host,
    cpu_clock: &'a (dyn Fn() -> Duration + Sync),
    cpu_at_start: Duration,
    /// A row for each tier, and no cases.
    empty_batch: Batch,
    books: Mutex<Books<'a>>,
    casebook: Mutex<Casebook>,
    pub(super) minimizes: bool,
}

struct Books<'a> {
    folder: Folder,
    batch: Batch,
    batch_due: Instant,
    cases: u64,
    wasted: BTreeMap<String, String>,
    observer: &'a mut (dyn FnMut(Progress<'_>) + Send),
}

impl Books<'_> {
    fn knows(&self, id: &str) -> bool {
        self.folder.totals().findings.iter().any(|f| f.id == id)
    }
}

impl<'a> Ledger<'a> {
    pub(super) fn new(
        folder: Folder,
        engines: &[EngineRecord],
        host: &'a Host,
        cpu_clock: &'a (dyn Fn() -> Duration + Sync),
        observer: &'a mut (dyn FnMut(Progress<'_>) + Send),
    ) -> Self {
        let rows = engines.iter().flat_map(|engine| {
            engine.tiers.iter().map(|tier| TierTotals {
                language: engine.language.clone(),
                engine: engine.name.clone(),
                tier: tier.name.clone(),
                proven: tier.proof.as_ref().map(|_| 0),
                ..TierTotals::default()
            })
        });
        let empty_batch = Batch {
            tiers: rows.collect(),
            ..Batch::default()
        };
        let books = Books {
            folder,
            batch: empty_batch.clone(),
            batch_due: Instant::now(),
            cases: 0,
            wasted: BTreeMap::new(),
            observer,
        };
        Ledger {
            host,
            cpu_clock,
            cpu_at_start: cpu_clock(),
            empty_batch,
            books: Mutex::new(books),
            casebook: Mutex::default(),
            minimizes: true,
        }
    }

    /// The CPU time of all the campaign's processes so far.
    pub(super) fn cpu_time(&self) -> Duration {
        (self.cpu_clock)().saturating_sub(self.cpu_at_start)
    }

    pub(super) fn casebook(&self) -> MutexGuard<'_, Casebook> {
        lock(&self.casebook)
    }

    /// Whether a tier has been confirmed to hang on some case.
    pub(super) fn knows_timeout(&self, language: &str, engine: &str, tier: &String) -> bool {
        let books = lock(&self.books);
        let mut findings = books.folder.totals().findings.iter();
        findings.any(|f| {
            f.verdict == Verdict::Timeout
                && (&*f.language, &*f.engine) == (language, engine)
                && f.tiers.contains(tier)
        })
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.host.is_interrupted()
    }

    pub(super) fn knows(&self, id: &str) -> bool {
        lock(&self.books).knows(id)
    }

    /// Puts a finding on disk, unless another job was quicker.
    pub(super) fn add_finding(&self, finding: Finding, files: &[(String, Vec<u8>)]) -> Result<()> {
        let mut books = lock(&self.books);
        if !books.knows(&finding.id) {
            books.folder.add_finding(finding.clone(), files)?;
            books.batch_due = Instant::now();
            (books.observer)(Progress::Found(&finding));
        }
        Ok(())
    }

    /// Counts a case, unless an interruption may have cut its runs short.
    pub(super) fn finish_case(
        &self,
        language: &str,
        number: u64,
        results: Vec<TierResult>,
    ) -> Result<()> {
        if self.host.is_interrupted() {
            return Ok(());
        }
        let books = &mut *lock(&self.books);
        let mut hits = BTreeSet::new();
        let rows = books.batch.tiers.iter_mut();
        for (row, result) in rows.filter(|row| row.language == language).zip(results) {
            row.verdicts.add(result.verdict, 1);
            row.proven = row.proven.map(|proven| proven + u64::from(result.proven));
            row.cpu_seconds += result.cpu.as_secs_f64();
            row.functions += result.functions;
            hits.extend(result.hits);
            if let Some(reason) = result.reason.filter(|_| !result.verdict.is_bad()) {
                let (engine, tier, verdict) = (&row.engine, &row.tier, result.verdict);
                let example = books.wasted.entry(format!("{language} {engine}:{tier}"));
                example.or_insert_with(|| format!("case {number} is {verdict}: {reason}"));
            }
        }
        for id in hits {
            *books.batch.hits.entry(id).or_default() += 1;
        }
        let finished = books.batch.cases.entry(language.into()).or_default();
        finished.insert(number..number + 1);
        books.cases += 1;
        (books.observer)(Progress::Cases(books.cases));
        if Instant::now() >= books.batch_due {
            self.write_batch(books)?;
        }
        Ok(())
    }

    fn write_batch(&self, books: &mut Books<'_>) -> Result<()> {
        let mut batch = std::mem::replace(&mut books.batch, self.empty_batch.clone());
        let written = books.folder.totals().finished.cpu_seconds;
        batch.cpu_seconds = self.cpu_time().as_secs_f64() - written;
        books.batch_due = Instant::now() + BATCH_TIME;
        Ok(books.folder.append(&Entry::Batch(batch))?)
    }

    pub(super) fn close(self, elapsed: Duration) -> Result<Summary> {
        let books = &mut *lock(&self.books);
        self.write_batch(books)?;
        books.folder.sync()?;
        Ok(Summary {
            folder: books.folder.path().into(),
            totals: books.folder.totals().clone(),
            elapsed,
            wasted: std::mem::take(&mut books.wasted),
        })
    }
}

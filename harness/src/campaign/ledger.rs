//! What the jobs of a campaign share: its folder, and the counts that are not yet in the journal.

use super::casebook::Casebook;
use super::{Progress, Summary};
use crate::{Host, lock};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tierdiff_reports::{
    Batch, Entry, Finding, Folder, FunctionCounts, Replay, Sample, TierTotals, Totals, Verdict,
};

/// The most work that a kill can cost is a hundredth of what is done, within these bounds, so that
/// the journal of a long campaign stays small. Findings do not wait for it.
const BATCH_TIME: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(300)];

/// What came of one case.
#[derive(Debug)]
pub struct CaseResult {
    /// One for each tier of each engine of its language, in order.
    pub(super) tiers: Vec<TierResult>,
    pub(super) sample: Option<Sample>,
}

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
    pub(super) host: &'a Host,
    cpu_clock: &'a (dyn Fn() -> Duration + Sync),
    cpu_at_start: Duration,
    started: Instant,
    /// The CPU time and the time by the clock from before the campaign was resumed.
    earlier: [Duration; 2],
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
    /// How many cases have finished since the start.
    cases: u64,
    wasted: BTreeMap<String, String>,
    observer: &'a mut (dyn FnMut(Progress<'_>) + Send),
}

impl Books<'_> {
    fn finding(&self, id: &str) -> Option<&Finding> {
        self.folder.totals().findings.iter().find(|it| it.id == id)
    }

    /// From 0 to 1.
    fn share_done(&self, elapsed: Duration) -> f64 {
        let manifest = self.folder.manifest();
        let cases = self.folder.totals().finished.case_count() + self.batch.case_count();
        let languages = manifest.generators.len() as f64;
        let by_cases = manifest
            .cases
            .map(|all| cases as f64 / manifest.shard.share_of(all) as f64 / languages);
        let by_time = manifest.seconds.map(|all| elapsed.as_secs_f64() / all);
        by_cases.into_iter().chain(by_time).fold(0.0, f64::max)
    }
}

impl<'a> Ledger<'a> {
    pub(super) fn new(
        folder: Folder,
        host: &'a Host,
        cpu_clock: &'a (dyn Fn() -> Duration + Sync),
        observer: &'a mut (dyn FnMut(Progress<'_>) + Send),
    ) -> Self {
        let rows = folder.manifest().engines.iter().flat_map(|engine| {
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
        let done = &folder.totals().finished;
        let earlier = [done.cpu_seconds, done.seconds]
            .map(|it| Duration::try_from_secs_f64(it).unwrap_or_default());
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
            started: Instant::now(),
            earlier,
            empty_batch,
            books: Mutex::new(books),
            casebook: Mutex::default(),
            minimizes: true,
        }
    }

    /// The CPU time of all the campaign's processes so far.
    pub(super) fn cpu_time(&self) -> Duration {
        self.earlier[0] + self.cpu_time_since_start()
    }

    /// The same, without what came before it was resumed.
    pub(super) fn cpu_time_since_start(&self) -> Duration {
        (self.cpu_clock)().saturating_sub(self.cpu_at_start)
    }

    /// How long the campaign has run so far.
    pub(super) fn elapsed(&self) -> Duration {
        self.earlier[1] + self.started.elapsed()
    }

    /// What the journal holds.
    pub(super) fn totals(&self) -> Totals {
        lock(&self.books).folder.totals().clone()
    }

    pub(super) fn add_replay(&self, replay: Replay) -> Result<()> {
        Ok(lock(&self.books).folder.append(&[Entry::Replay(replay)])?)
    }

    pub(super) fn casebook(&self) -> MutexGuard<'_, Casebook> {
        lock(&self.casebook)
    }

    /// Whether a tier has been confirmed to hang on some case.
    pub(super) fn knows_timeout(&self, language: &str, engine: &str, tier: &String) -> bool {
        let books = lock(&self.books);
        let mut findings = books.folder.totals().findings.iter();
        findings.any(|f| {
            !f.provisional
                && f.verdict == Verdict::Timeout
                && (&*f.language, &*f.engine) == (language, engine)
                && f.tiers.contains(tier)
        })
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.host.is_interrupted()
    }

    pub(super) fn knows(&self, id: &str) -> bool {
        self.is_filed(&lock(&self.books), id)
    }

    fn is_filed(&self, books: &Books<'_>, id: &str) -> bool {
        books
            .finding(id)
            .is_some_and(|it| !it.provisional || self.is_interrupted())
    }

    /// Puts a finding on disk, unless another job was quicker.
    pub(super) fn add_finding(&self, finding: Finding, files: &[(String, Vec<u8>)]) -> Result<()> {
        let mut books = lock(&self.books);
        if !self.is_filed(&books, &finding.id) {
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
        position: u64,
        case: CaseResult,
    ) -> Result<()> {
        if self.host.is_interrupted() {
            return Ok(());
        }
        let books = &mut *lock(&self.books);
        let number = books.folder.manifest().shard.case(position);
        let mut hits = BTreeSet::new();
        let rows = books.batch.tiers.iter_mut();
        for (row, result) in rows.filter(|row| row.language == language).zip(case.tiers) {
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
        finished.insert(position..position + 1);
        if let Some(sample) = &case.sample {
            books
                .batch
                .samples
                .entry(language.into())
                .or_default()
                .merge(sample);
        }
        let findings = books.folder.totals().findings.iter();
        let superseded = findings.filter(|it| {
            it.provisional && it.language == language && it.first_case == Some(number)
        });
        for id in Vec::from_iter(superseded.map(|it| it.id.clone())) {
            books.folder.withdraw(&id)?;
        }
        books.cases += 1;
        let (count, share_done) = (books.cases, books.share_done(self.elapsed()));
        (books.observer)(Progress::Cases { count, share_done });
        if Instant::now() >= books.batch_due {
            self.write_batch(books)?;
        }
        Ok(())
    }

    fn write_batch(&self, books: &mut Books<'_>) -> Result<()> {
        let mut batch = std::mem::replace(&mut books.batch, self.empty_batch.clone());
        let written = &books.folder.totals().finished;
        batch.cpu_seconds = self.cpu_time().as_secs_f64() - written.cpu_seconds;
        batch.seconds = self.elapsed().as_secs_f64() - written.seconds;
        books.batch_due =
            Instant::now() + (self.started.elapsed() / 100).clamp(BATCH_TIME[0], BATCH_TIME[1]);
        Ok(books.folder.append(&[Entry::Batch(batch)])?)
    }

    pub(super) fn close(self) -> Result<Summary> {
        let books = &mut *lock(&self.books);
        self.write_batch(books)?;
        Ok(Summary {
            folder: books.folder.path().into(),
            totals: books.folder.totals().clone(),
            wasted: std::mem::take(&mut books.wasted),
        })
    }
}

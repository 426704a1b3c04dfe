//! Making sure of a bad verdict.

use super::{Judgement, Tester};
use crate::{Failure, Language, Standalone, TierId, Trial};
use anyhow::Result;
use std::sync::Arc;
use tierdiff_reports::Verdict;

/// A timeout counts only if it repeats with this many times the limit.
const TIMEOUT_FACTOR: u32 = 10;

/// Whether a failure happens again in a fresh process.
pub enum Recurrence<L: Language> {
    /// It does.
    Alone,
    /// It does if these run first.
    After(Vec<Arc<Trial<L>>>),
    /// It does not: it is flaky.
    Never,
}

impl<L: Language> Tester<L> {
    /// Runs a tier that failed again, in a fresh process. Returns `None` if it has not failed after
    /// all: a timeout's judgement gives way to that of a run with ten times the limit.
    pub fn confirm(
        &self,
        trial: &Trial<L>,
        judgement: &mut Judgement<L>,
    ) -> Result<Option<Recurrence<L>>> {
        let tier = judgement.tier;
        if judgement.verdict == Verdict::Timeout {
            let patient = self.test_afresh(&[], trial, tier)?;
            if patient.ending.observation().is_some() {
                self.allow_for(patient.cpu);
            }
            let cpu = judgement.cpu + patient.cpu;
            *judgement = Judgement { cpu, ..patient };
            if judgement.verdict == Verdict::Timeout {
                return Ok(Some(Recurrence::Alone));
            }
        }
        if !judgement.verdict.is_bad() {
            return Ok(None);
        }
        let fails_after = |history: &[_]| {
            let again = self.test_afresh(history, trial, tier);
            again.map(|again| again.verdict.is_bad())
        };
        if fails_after(&[])? {
            return Ok(Some(Recurrence::Alone));
        }
        // Whatever made the worker give that answer may spoil its next one too.
        self.pool.retire(tier);
        let history = &judgement.history;
        Ok(Some(match !history.is_empty() && fails_after(history)? {
            true => Recurrence::After(history.clone()),
            false => Recurrence::Never,
        }))
    }

    /// Files and a command that show, without tierdiff, how a tier fails a trial. `None` if it does
    /// not fail, if the engine has no command, or if the failure does not show that way.
    pub fn standalone(&self, trial: &Trial<L>, tier: TierId) -> Result<Option<Standalone>> {
        let limit = self.limit(trial);
        let judgement = Judgement::new(trial, tier, self.run(&trial.program, tier, limit)?);
        if !judgement.verdict.is_bad() {
            return Ok(None);
        }
        let failure = Failure {
            host: &self.pool.host,
            trial,
            judgement,
            limit,
            cpu: Default::default(),
        };
        let standalone = self.pool.engine.standalone(&failure);
        self.pool.add_cpu_time(failure.cpu.get());
        standalone
    }

    fn test_afresh(
        &self,
        history: &[Arc<Trial<L>>],
        trial: &Trial<L>,
        tier: TierId,
    ) -> Result<Judgement<L>> {
        let mut loan = self.pool.borrow(tier);
        let seasoned = loan.pooled.take();
        for earlier in history {
            self.run_on(&mut loan, &earlier.program, tier, self.limit(earlier))?;
        }
        let limit = self.limit(trial) * TIMEOUT_FACTOR;
        let run = self.run_on(&mut loan, &trial.program, tier, limit)?;
        loan.pooled = seasoned;
        Ok(Judgement::new(trial, tier, run))
    }
}

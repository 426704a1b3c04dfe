//! Running under other settings, and finding which setting and which rewrite a failure needs.

use super::Tester;
use crate::engine::DEFAULT_SETTINGS;
use crate::{Culprit, Language, TierId, Trial, Verdict};
use anyhow::Result;
use std::hash::Hasher;
use std::sync::Arc;

/// A program that fails only with more rewrites than this is not bisected.
const MOST_FUEL: u64 = 1 << 24;

pub(crate) fn seed_of(bytes: &[u8]) -> u64 {
    let mut hash = fnv::FnvHasher::default();
    hash.write(bytes);
    hash.finish()
}

/// The choices that pick a generated case's settings. They depend on the campaign's seed and the
/// case's number alone.
pub(crate) fn deciding(choices: &[u8]) -> &[u8] {
    &choices[..choices.len().min(32)]
}

impl<L: Language> Tester<L> {
    /// The settings that it runs under, if it has been given any.
    pub fn settings(&self) -> Option<&str> {
        self.settings.as_deref()
    }

    /// Runs everything under these settings, if the engine has any. A campaign will not vary them.
    pub(super) fn fix_settings(&mut self, settings: &str) {
        self.settings = self.pool.engine.tuning().map(|_| settings.into());
    }

    /// The same engine and workers, under the settings that a seed picks. `None` if its settings
    /// are fixed, or it has none.
    pub fn varied(&self, seed: u64) -> Option<Self> {
        let tuning = self
            .pool
            .engine
            .tuning()
            .filter(|_| self.settings.is_none());
        Some(self.under(tuning?.varied(seed)))
    }

    /// The same, with a seed that some bytes stand for.
    pub fn varied_by(&self, bytes: &[u8]) -> Option<Self> {
        self.varied(seed_of(bytes))
    }

    /// The same engine and workers, under the settings that a finding has recorded.
    pub fn with_settings(&self, settings: &str) -> Self {
        match self.pool.engine.tuning() {
            Some(_) if !settings.is_empty() => self.under(settings.into()),
            _ => self.under(DEFAULT_SETTINGS.into()),
        }
    }

    /// The same engine and workers, with no setting that a tier's failure can do without.
    pub fn plainest(&self, trial: &Arc<Trial<L>>, tier: TierId) -> Result<Self> {
        let mut best = self.under(self.settings_text().into());
        let Some(tuning) = self.pool.engine.tuning() else {
            return Ok(best);
        };
        let failure = self.failure(trial, tier)?;
        'shrinking: while failure.0.is_bad() {
            for settings in tuning.plainer(best.settings_text()) {
                let plainer = self.under(settings);
                if plainer.failure(trial, tier)? == failure {
                    best = plainer;
                    continue 'shrinking;
                }
            }
            break;
        }
        Ok(best)
    }

    /// Bisects on the optimiser's fuel for the rewrite with which a tier starts to fail. `None` if
    /// it fails without any, or the engine cannot tell.
    pub fn culprit(&self, trial: &Arc<Trial<L>>, tier: TierId) -> Result<Option<Culprit>> {
        let Some(tuning) = self.pool.engine.tuning() else {
            return Ok(None);
        };
        let with_fuel = |fuel| self.under(tuning.with_fuel(self.settings_text(), fuel));
        let fails = |fuel| anyhow::Ok(with_fuel(fuel).failure(trial, tier)?.0.is_bad());
        if fails(0)? {
            return Ok(None);
        }
        let (mut right, mut wrong) = (0, 1);
        while !fails(wrong)? {
            (right, wrong) = (wrong, 4 * wrong);
            if wrong > MOST_FUEL {
                return Ok(None);
            }
        }
        while right + 1 < wrong {
            let middle = right.midpoint(wrong);
            *if fails(middle)? {
                &mut wrong
            } else {
                &mut right
            } = middle;
        }

        let (tester, limit) = (with_fuel(wrong), self.limit(trial));
        let mut run = tester.run(&trial.program, tier, limit)?;
        if run.ending.is_fatal() {
            run = tester.run(&tuning.without_calls(&trial.program), tier, limit)?;
        }
        let fuel = wrong;
        Ok(run.last_rewrite.map(|rewrite| Culprit { rewrite, fuel }))
    }

    /// A tier's verdict, and the step at which it first goes wrong.
    fn failure(&self, trial: &Arc<Trial<L>>, tier: TierId) -> Result<(Verdict, Option<usize>)> {
        let judgement = self.test(trial, &[tier])?.swap_remove(0);
        let step = judgement.differences.first().map(|first| first.step);
        Ok((judgement.verdict, step))
    }

    fn settings_text(&self) -> &str {
        self.settings().unwrap_or(DEFAULT_SETTINGS)
    }

    fn under(&self, settings: String) -> Self {
        Tester {
            pool: self.pool.clone(),
            record: self.record.clone(),
            tiers: self.tiers.clone(),
            survey: self.survey.clone(),
            options: self.options.clone(),
            base_limit: self.base_limit.clone(),
            model: self.model,
            settings: (settings != DEFAULT_SETTINGS).then_some(settings),
        }
    }
}

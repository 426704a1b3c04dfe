//! The built-in check: the same tiers of an engine still fail.

use super::driver::allowance;
use super::{Check, Clue};
use crate::{Language, Reference, Tester, TierId, Trial};
use anyhow::Result;
use std::sync::Arc;

/// Accepts a case on which some tiers fail together, and others do not fail.
pub struct TierCheck<'a, L: Language> {
    /// The engine.
    pub tester: &'a Tester<L>,
    /// The tiers that must fail in one and the same place. There is at least one.
    pub failing: Vec<TierId>,
    /// The tiers that must not fail in the same step.
    pub passing: Vec<TierId>,
}

impl<L: Language> TierCheck<'_, L> {
    fn clues(&self, trial: &Arc<Trial<L>>, tier: TierId) -> Result<Vec<Clue>> {
        let judgements = self.tester.test(trial, &[tier])?;
        Ok(Clue::all_in(trial, &judgements[0]))
    }
}

impl<L: Language> Check<L> for TierCheck<'_, L> {
    fn admit(&self, case: L::Case, best: &Trial<L>) -> Result<Option<Arc<Trial<L>>>> {
        let trial = self.tester.trial_within(case, allowance(best))?;
        // A tier can crash with nothing to compare it to; but what the oracle covers stays covered.
        let is_judged = match (&trial.reference, &best.reference) {
            (Reference::Oracle(_), _) => {
                trial.cut_short.is_none() || trial.cut_short == best.cut_short
            }
            (_, Reference::Oracle(_)) => false,
            _ => true,
        };
        Ok(is_judged.then_some(trial))
    }

    fn test(&self, trial: &Arc<Trial<L>>) -> Result<Option<Vec<Clue>>> {
        // Most candidates fail on no tier, and cost one run.
        let mut clues = self.clues(trial, self.failing[0])?;
        for &tier in &self.failing[1..] {
            if !clues.is_empty() {
                let others = self.clues(trial, tier)?;
                clues.retain(|clue| others.iter().any(|other| clue.coincides_with(other)));
            }
        }
        for &tier in &self.passing {
            if !clues.is_empty() {
                // An experiment has many independent steps, and another bug may spoil a few.
                let others = self.clues(trial, tier)?;
                let spoils = |other: &Clue, clue: &Clue| {
                    other.step == clue.step || other.symptom.is_fatal() || clue.symptom.is_fatal()
                };
                clues.retain(|clue| !others.iter().any(|other| spoils(other, clue)));
            }
        }
        Ok((!clues.is_empty()).then_some(clues))
    }
}

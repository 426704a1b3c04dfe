//! Asking the oracle's second model whether the first is the one in the wrong.

use super::{Judgement, Tester, judge};
use crate::{Language, Model, Reference, Trial, Verdict};
use anyhow::Result;
use std::sync::Arc;
use tierdiff_languages::observation::{Comparison, Difference};

/// A trial on which the oracle's two models disagree.
pub struct SecondOpinion<L: Language> {
    /// The same trial under the bit-by-bit model.
    pub trial: Arc<Trial<L>>,
    /// The first disagreement, with that model's answer as the expected one.
    pub difference: Difference,
}

impl<L: Language> Tester<L> {
    /// The model that its trials are made under.
    pub fn model(&self) -> Model {
        self.model
    }

    /// Makes its trials under another model. A faulty one is named in the engine's arguments.
    pub(super) fn set_model(&mut self, model: Model) {
        self.model = model;
        if let Some(fault) = model.fault() {
            let arguments = ["--fault", fault].map(String::from);
            self.record.arguments.extend(arguments);
        }
    }

    /// Whether a wrong verdict is the oracle's fault: its bit-by-bit model disagrees with it, and
    /// agrees with the tier. That model is slow, so this is for confirmed verdicts.
    pub fn oracle_is_at_fault(&self, trial: &Trial<L>, judgement: &Judgement<L>) -> Result<bool> {
        if judgement.verdict != Verdict::Wrong {
            return Ok(false);
        }
        let Some(second) = Self::second_opinion(trial)? else {
            return Ok(false);
        };
        Ok(self.test(&second.trial, &[judgement.tier])?[0].verdict == Verdict::Agree)
    }

    /// What the bit-by-bit model makes of a trial, if that is not what the oracle made of it.
    pub fn second_opinion(trial: &Trial<L>) -> Result<Option<SecondOpinion<L>>> {
        let Reference::Oracle(first) = &trial.reference else {
            return Ok(None);
        };
        let trial = L::expect_under(trial.case.clone(), Model::BitByBit)?;
        let second = trial.reference.observation();
        Ok(match second.map(|it| judge::compare(&trial, it, first)) {
            Some(Comparison::Differs(mut differences)) => Some(SecondOpinion {
                trial: Arc::new(trial),
                difference: differences.swap_remove(0),
            }),
            _ => None,
        })
    }
}

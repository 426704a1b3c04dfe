//! From a bad verdict to a finding.
//!
//! One case can hit several bugs, so its differences are first sorted into leads. A lead whose
//! operators include those of a known finding counts as a hit of it; while there is time to spare,
//! a test or two makes sure of that. Any other lead is confirmed in a fresh process and minimised,
//! and the result gives its signature.

use super::casebook::Heading;
use super::filing::Exhibit;
use super::ledger::Ledger;
use crate::minimize::{
    Clue, Lead, Minimizer, Reducer, Shape, Signature, Specimen, Symptom, TierCheck,
};
use crate::{Judgement, Language, Recurrence, Tester, TierId, Trial, Verdict};
use anyhow::Result;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long the leads of one case may take to minimise. What has been reached by then is reported.
const TIME_PER_CASE: Duration = Duration::from_secs(10);

/// What one engine made of one case.
pub(super) struct Suspect<'a, L: Language> {
    pub tester: &'a Tester<L>,
    pub trial: Arc<Trial<L>>,
    pub judgements: Vec<Judgement<L>>,
    pub origin: Origin<'a>,
}

/// Where a case came from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// It is the generator's case with this number.
    Generated(u64),
    /// It is the reproducer of this bug.
    Known(&'a Signature),
}

/// A [`Suspect`] under examination.
struct Inquiry<'a, 'b, 'c, L: Language> {
    suspect: &'a mut Suspect<'b, L>,
    ledger: &'a Ledger<'c>,
    oracle_suspected: bool,
    /// For each tier that has been run again in a fresh process, what came of that.
    recurrences: Vec<Option<Arc<Recurrence<L>>>>,
    deadline: Instant,
}

impl<L: Language> Suspect<'_, L> {
    /// Returns the ids of the findings that the case hit. New ones go to the ledger.
    pub fn triage(&mut self, oracle_suspected: bool, ledger: &Ledger<'_>) -> Result<Vec<String>> {
        if !self.judgements.iter().any(|j| j.verdict.is_bad()) {
            return Ok(Vec::new());
        }
        let mut inquiry = Inquiry {
            recurrences: vec![None; self.judgements.len()],
            suspect: self,
            ledger,
            oracle_suspected,
            deadline: Instant::now() + TIME_PER_CASE,
        };
        inquiry.hits()
    }
}

impl<L: Language> Inquiry<'_, '_, '_, L> {
    fn hits(&mut self) -> Result<Vec<String>> {
        // With more time a timeout may become any other verdict, so that comes first. It takes
        // long, and so is not done again for a tier that is known to hang, nor for those above one.
        for tier in 0..self.recurrences.len() {
            let (tester, judgement) = (self.suspect.tester, &self.suspect.judgements[tier]);
            let name = &tester.tier(judgement.tier).name;
            if judgement.verdict == Verdict::Timeout
                && !self.ledger.knows_timeout(L::NAME, tester.name(), name)
                && self.recurrence(tier)?.is_some()
                && self.suspect.judgements[tier].verdict == Verdict::Timeout
            {
                break;
            }
        }
        let Suspect {
            trial, judgements, ..
        } = &*self.suspect;
        let clues: Vec<_> = judgements.iter().map(|j| Clue::all_in(trial, j)).collect();
        let mut hits = Vec::new();
        if !self.ledger.minimizes {
            let mut left: Vec<_> = (0..clues.len())
                .filter(|&tier| !clues[tier].is_empty())
                .collect();
            while let Some(symptom) = left.first().map(|&tier| &clues[tier][0].symptom) {
                let alike: Vec<_> = left
                    .extract_if(.., |tier| clues[*tier][0].symptom == *symptom)
                    .collect();
                hits.extend(self.as_it_is(&alike, symptom)?);
            }
            return Ok(hits);
        }
        for lead in L::Reducer::leads(trial, &clues.concat()) {
            let shows_it = |&tier: &usize| {
                clues[tier]
                    .iter()
                    .any(|clue| clue.coincides_with(&lead.clue))
            };
            let tiers: Vec<_> = (0..clues.len()).filter(shows_it).collect();
            if Instant::now() < self.deadline || hits.is_empty() {
                hits.extend(self.follow(&lead, &tiers)?);
            }
        }
        Ok(hits)
    }

    /// `None` if the tier has not failed after all, or if an interruption leaves that open.
    fn recurrence(&mut self, tier: usize) -> Result<Option<Arc<Recurrence<L>>>> {
        let Suspect {
            tester,
            trial,
            judgements,
            ..
        } = &mut *self.suspect;
        if self.recurrences[tier].is_none() {
            let recurrence = tester.confirm(trial, &mut judgements[tier])?;
            self.recurrences[tier] = recurrence
                .filter(|_| !self.ledger.is_interrupted())
                .map(Arc::new);
        }
        Ok(self.recurrences[tier].clone())
    }

    /// The finding that a lead belongs to. `tiers` are positions among the judgements.
    fn follow(&mut self, lead: &Lead, tiers: &[usize]) -> Result<Option<String>> {
        let (tester, ledger) = (self.suspect.tester, self.ledger);
        let heading = Heading {
            language: L::NAME,
            engine: tester.name().into(),
            tier: self.suspect.judgements[tiers[0]].tier,
            symptom: lead.clue.symptom.clone(),
        };
        let resembled = ledger.casebook().resembling(&heading, &lead.instructions);
        if resembled.is_some() {
            let campaign_time = ledger.cpu_time_since_start();
            if !ledger.casebook().can_audit(campaign_time) {
                return Ok(resembled);
            }
        } else if !matches!(
            self.recurrence(tiers[0])?.as_deref(),
            Some(Recurrence::Alone)
        ) {
            return self.as_it_is(tiers, &heading.symptom);
        }

        let (started, is_audit) = (Instant::now(), resembled.is_some());
        let id = self.investigate(lead, tiers, &heading, resembled);
        if is_audit {
            ledger.casebook().charge_audit(started.elapsed());
        }
        id
    }

    /// Reduces a lead until it is seen to be a known finding, or is minimal.
    fn investigate(
        &mut self,
        lead: &Lead,
        tiers: &[usize],
        heading: &Heading,
        resembled: Option<String>,
    ) -> Result<Option<String>> {
        let (tester, ledger) = (self.suspect.tester, self.ledger);
        let mut check = TierCheck {
            tester,
            failing: vec![heading.tier],
            passing: Vec::new(),
        };
        let specimen = Specimen {
            case: L::Reducer::plain(&self.suspect.trial.case)?,
            trial: self.suspect.trial.clone(),
            clue: Some(lead.clue.clone()),
        };
        let mut minimizer = Minimizer::new(&check, specimen);
        let first_shape = minimizer
            .first_pass()?
            .then(|| L::Reducer::shape(&minimizer.best().case));
        let known = match &first_shape {
            Some(shape) => ledger.casebook().identify(heading, shape),
            None => resembled,
        };
        if known.is_some() {
            return Ok(known);
        }

        // The other tiers that fail on so small a program should stay in the report. On a large one
        // they might hold on to code that only they need.
        let best = Specimen::clone(minimizer.best());
        let tiers_of_lead =
            Vec::from_iter(tiers.iter().map(|&at| self.suspect.judgements[at].tier));
        let others = if first_shape.is_some() {
            &tiers_of_lead[1..]
        } else {
            &[]
        };
        let mut judgements = tester.test(&best.trial, others)?;
        judgements.retain(|judgement| {
            let clues = Clue::all_in(&best.trial, judgement);
            best.clue
                .iter()
                .any(|clue| clues.iter().any(|other| other.coincides_with(clue)))
        });
        check
            .failing
            .extend(judgements.iter().map(|judgement| judgement.tier));
        let Some((id, shapes)) = self.minimize(Minimizer::new(&check, best), heading.tier)? else {
            return self.as_it_is(tiers, &heading.symptom);
        };
        for shape in first_shape.into_iter().chain(shapes) {
            ledger.casebook().learn(heading, shape, &id);
        }
        Ok(Some(id))
    }

    /// The finding that a reduction ends in, and the shapes that it took on the way.
    fn minimize(
        &self,
        mut minimizer: Minimizer<'_, L>,
        tier: TierId,
    ) -> Result<Option<(String, [Shape; 2])>> {
        let in_time = &mut |_: Option<&Specimen<L>>| {
            let goes_on = Instant::now() < self.deadline && !self.ledger.is_interrupted();
            Ok(if goes_on {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        };
        minimizer.run(in_time)?;
        let minimal = L::Reducer::shape(&minimizer.best().case);
        minimizer.seek_cause(in_time)?;
        let cause = L::Reducer::shape(&minimizer.best().case);
        Ok(self
            .as_minimised(minimizer.best(), tier)?
            .map(|id| (id, [minimal, cause])))
    }

    /// The finding of a minimal case; `None` unless that fails by itself in a fresh process.
    fn as_minimised(&self, minimal: &Specimen<L>, tier: TierId) -> Result<Option<String>> {
        let trial = &minimal.trial;
        let tester = &self.suspect.tester.plainest(trial, tier)?;
        let mut judgements = tester.test(trial, tester.tiers())?;
        let Some(mut signature) = Signature::of(tester, trial, &judgements, tier) else {
            return Ok(None);
        };
        // No rewrite is to blame for what a tier without rewrites gets wrong too.
        let is_lowest = |j: &Judgement<L>| tester.tier(j.tier).name == signature.tiers[0];
        let lowest = judgements.iter().position(is_lowest).unwrap_or(0);
        let culprit = tester.culprit(trial, judgements[lowest].tier)?;
        signature.blame(culprit.as_ref());
        if let Some(id) = self.ledger.casebook().same_bug(&signature) {
            return Ok(Some(id));
        }
        let hasty_verdict = judgements[lowest].verdict;
        if !matches!(
            tester.confirm(trial, &mut judgements[lowest])?,
            Some(Recurrence::Alone)
        ) {
            return Ok(None);
        }
        // A hang can shrink to what is merely slow, and then shows its real fault, if it has one.
        match judgements[lowest].verdict {
            verdict if verdict == hasty_verdict => {}
            // Unless the limit has grown to fit it, that would only time out again.
            Verdict::Wrong if tester.limit(trial) > judgements[lowest].cpu => {
                return self.as_minimised(minimal, tier);
            }
            _ => return Ok(None),
        }
        // The original was confirmed before the interruption, and is filed in its place.
        if self.ledger.is_interrupted() {
            return Ok(None);
        }
        if let Some(id) = self.ledger.casebook().claim(&signature) {
            return Ok(Some(id));
        }
        let exhibit = Exhibit {
            minimal: Some((trial, &judgements)),
            tester,
            culprit,
            ..self.exhibit(signature)
        };
        exhibit.file(self.ledger).map(Some)
    }

    /// The finding of a case that is not minimised, which has only its tiers and symptom to go by.
    fn as_it_is(&mut self, tiers: &[usize], symptom: &Symptom) -> Result<Option<String>> {
        let Suspect {
            tester, judgements, ..
        } = &*self.suspect;
        let name = |&tier: &usize| tester.tier(judgements[tier].tier).name.clone();
        let names = tiers.iter().map(name).collect();
        let mut signature = Signature::coarse::<L>(tester.name(), names, symptom.clone());
        if self.ledger.knows(&signature.id()) {
            return Ok(Some(signature.id()));
        }
        let Some(recurrence) = self.recurrence(tiers[0])? else {
            return Ok(None);
        };
        signature.is_flaky = matches!(*recurrence, Recurrence::Never);
        let history = match &*recurrence {
            Recurrence::After(history) => &history[..],
            _ => &[],
        };
        let exhibit = Exhibit {
            history,
            ..self.exhibit(signature)
        };
        exhibit.file(self.ledger).map(Some)
    }

    fn exhibit(&self, signature: Signature) -> Exhibit<'_, L> {
        Exhibit {
            suspect: self.suspect,
            signature,
            minimal: None,
            tester: self.suspect.tester,
            culprit: None,
            history: &[],
            oracle_suspected: self.oracle_suspected,
        }
    }
}

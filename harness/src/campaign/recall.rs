//! What a campaign knows before its first case: its own findings from before it was resumed, and
//! the bugs of earlier campaigns.

use super::Lineup;
use super::filing::stem_in_history;
use super::ledger::Ledger;
use super::triage::{Origin, Suspect};
use crate::Language;
use crate::minimize::{Clue, Signature};
use anyhow::Result;
use tierdiff_reports::{Fate, KnownBug, Replay};

impl<L: Language> Lineup<L> {
    pub(super) fn recall(&self, known: &[KnownBug], ledger: &Ledger<'_>) -> Result<()> {
        let totals = ledger.totals();
        for finding in totals.findings.iter().filter(|it| !it.provisional) {
            if let Some(signature) = Signature::parse::<L>(&finding.signature) {
                ledger.casebook().recall(signature, &finding.id);
            }
        }
        for bug in known {
            let Some(signature) = Signature::parse::<L>(&bug.signature) else {
                continue;
            };
            let fate = match totals.replays.get(&bug.signature) {
                Some(fate) => fate.clone(),
                None => {
                    let fate = self.replay(bug, &signature, ledger)?;
                    if ledger.is_interrupted() {
                        break;
                    }
                    ledger.add_replay(Replay {
                        signature: bug.signature.clone(),
                        fate: fate.clone(),
                    })?;
                    fate
                }
            };
            // Whatever resembles a bug that is gone is another one.
            if fate != Fate::Gone {
                ledger.casebook().add_known(signature);
            }
        }
        Ok(())
    }

    /// Runs a known bug's reproducer, and makes a finding of whatever it shows.
    fn replay(&self, bug: &KnownBug, signature: &Signature, ledger: &Ledger<'_>) -> Result<Fate> {
        let unchecked = |why: &str| Ok(Fate::Unchecked(why.into()));
        let Some(tester) = self.testers.iter().find(|it| it.name() == signature.engine) else {
            return unchecked("its engine is not in this campaign");
        };
        let Some(path) = bug.reproducer.as_ref().filter(|path| path.is_file()) else {
            return unchecked("its reproducer is not at hand");
        };
        let history = path
            .with_file_name(stem_in_history(0))
            .with_extension(path.extension().unwrap_or_default());
        if signature.is_flaky || history.exists() {
            return unchecked("its reproducer never failed by itself");
        }
        let tester = &tester.with_settings(&bug.settings);
        let run = || {
            let trial = tester.trial(L::read_for(path, &self.specs, ledger.host)?)?;
            anyhow::Ok((tester.test(&trial, tester.tiers())?, trial))
        };
        let (judgements, trial) = match run() {
            Ok(ran) => ran,
            Err(error) => return unchecked(&format!("{error:#}")),
        };
        let origin = Origin::Known(signature);
        let mut suspect = Suspect {
            tester,
            trial,
            judgements,
            origin,
        };
        suspect.triage(false, ledger)?;

        let judgement_of = |name: &String| {
            suspect
                .judgements
                .iter()
                .find(|it| tester.tier(it.tier).name == *name)
        };
        let named = Vec::from_iter(signature.tiers.iter().map(judgement_of));
        let mut clues = named
            .iter()
            .flatten()
            .flat_map(|it| Clue::all_in(&suspect.trial, it));
        if clues.any(|clue| clue.symptom == signature.symptom) {
            Ok(Fate::Reproduces)
        } else if named
            .iter()
            .all(|it| it.is_some_and(|it| it.verdict.is_judged()))
        {
            Ok(Fate::Gone)
        } else {
            unchecked("not all of its tiers ran it")
        }
    }
}

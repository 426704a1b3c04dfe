//! A finding's folder: its cases, its report, and what shows it without tierdiff.

use super::ledger::Ledger;
use super::triage::{Origin, Suspect};
use crate::minimize::{Reducer, SIGNATURE_VERSION, Signature, Symptom};
use crate::{Culprit, Judgement, Language, Tester, Trial, Verdict};
use anyhow::Result;
use std::sync::Arc;
use tierdiff_reports::{Finding, Folder, Group, Report, Status, quotable};

/// All that goes into a finding.
pub(super) struct Exhibit<'a, L: Language> {
    pub suspect: &'a Suspect<'a, L>,
    pub signature: Signature,
    /// The minimal case, with what each tier made of it.
    pub minimal: Option<(&'a Trial<L>, &'a [Judgement<L>])>,
    /// The engine, under the settings that show it.
    pub tester: &'a Tester<L>,
    /// The rewrite with which it starts to fail.
    pub culprit: Option<Culprit>,
    /// The cases that have to run before it.
    pub history: &'a [Arc<Trial<L>>],
    /// Whether two families of engines agree against the oracle.
    pub oracle_suspected: bool,
}

impl<L: Language> Exhibit<'_, L> {
    /// Puts it in the ledger unless it is there already, and returns its id.
    pub fn file(self, ledger: &Ledger<'_>) -> Result<String> {
        let id = self.signature.id();
        if ledger.knows(&id) {
            return Ok(id);
        }
        let first_cpu_seconds = ledger.cpu_time().as_secs_f64();
        let (tester, status) = (self.tester, self.status(ledger));
        let (trial, judgements) = self
            .minimal
            .unwrap_or((&self.suspect.trial, &self.suspect.judgements));
        let is_named = |j: &&Judgement<L>| self.signature.tiers.contains(&tester.tier(j.tier).name);
        let lowest = judgements.iter().find(is_named).unwrap_or(&judgements[0]);

        let mut files = Vec::new();
        let earlier = self.history.iter().enumerate();
        let earlier = earlier.map(|(position, trial)| (stem_in_history(position), trial));
        for (stem, trial) in earlier.chain([("case".into(), &self.suspect.trial)]) {
            let (extension, contents) = L::write(&trial.case)?;
            files.push((format!("{stem}.{extension}"), contents));
        }
        let mut to_run: Vec<_> = files.iter().map(|(name, _)| name.clone()).collect();
        let mut sections = Vec::new();
        sections.extend(
            self.culprit
                .map(|it| ("The rewrite to blame", it.to_string())),
        );
        if self.minimal.is_some() {
            let extension = L::Reducer::text_extension(&trial.case);
            let text = L::Reducer::print(trial, extension)?;
            let listing = L::listing(&trial.case).map(String::into_bytes);
            sections.extend(quote(
                "The minimal program",
                listing.as_ref().unwrap_or(&text),
            ));
            to_run = vec![format!("minimal.{extension}")];
            files.push((to_run[0].clone(), text));
        }
        let mut own_command = None;
        if self.history.is_empty()
            && !self.signature.is_flaky
            && !ledger.is_interrupted()
            && let Some(standalone) = tester.standalone(trial, lowest.tier)?
        {
            let command = shlex::try_join(standalone.command.iter().map(String::as_str))?;
            own_command = Some(command.clone());
            sections.push(("To see it without tierdiff, in this folder", command));
            let script = standalone.files.first().map(|(_, contents)| contents);
            let script = script.filter(|&script| files.iter().all(|(_, other)| other != script));
            sections.extend(script.and_then(|script| quote("The file that this runs", script)));
            files.extend(standalone.files);
        }
        let engine = tester.record();
        let words = to_run.iter().chain(&engine.arguments).map(String::as_str);
        let command = shlex::try_join(["tierdiff", "run"].into_iter().chain(words))?;
        sections.push(("To see it with tierdiff, in this folder", command.clone()));
        let found_under = self.suspect.tester.settings();
        if let Some(settings) = found_under.filter(|_| found_under != tester.settings()) {
            sections.push(("The settings of the original case", settings.into()));
        }

        let finding = Finding {
            settings: tester.settings().unwrap_or_default().into(),
            rewrite: self.signature.rewrite.clone().unwrap_or_default(),
            id: id.clone(),
            language: L::NAME.into(),
            engine: tester.name().into(),
            signature: self.signature.to_string(),
            tiers: self.signature.tiers,
            verdict: match self.signature.symptom {
                Symptom::Crash(_) => Verdict::Crash,
                Symptom::Timeout => Verdict::Timeout,
                _ => Verdict::Wrong,
            },
            status,
            signature_version: SIGNATURE_VERSION,
            first_case: match self.suspect.origin {
                Origin::Generated(number) => Some(number),
                Origin::Known(_) => None,
            },
            first_cpu_seconds,
            reproducer: Folder::finding_file(&id, &to_run[to_run.len() - 1]),
            oracle_suspected: self.oracle_suspected || tester.oracle_is_at_fault(trial, lowest)?,
            account: tester
                .groups(trial, judgements)
                .iter()
                .map(Group::to_string)
                .collect(),
            command: own_command.unwrap_or(command),
            provisional: ledger.is_interrupted(),
        };
        let report = Report {
            finding: &finding,
            engine: &engine,
            sections,
        };
        files.push(("report.md".into(), report.to_string().into()));
        ledger.add_finding(finding, &files)?;
        Ok(id)
    }

    fn status(&self, ledger: &Ledger<'_>) -> Status {
        let Exhibit {
            signature, suspect, ..
        } = self;
        // A reproducer may reduce further than it once did, and so get another signature.
        let is_replayed =
            matches!(suspect.origin, Origin::Known(it) if it.symptom == signature.symptom);
        if is_replayed || ledger.casebook().is_known(signature) {
            Status::Known
        } else if signature.is_flaky {
            Status::Flaky
        } else {
            Status::New
        }
    }
}

/// The name of a case that has to run before a reproducer, and lies beside it.
pub(super) fn stem_in_history(position: usize) -> String {
    format!("before-{position}")
}

fn quote(heading: &'static str, contents: &[u8]) -> Option<(&'static str, String)> {
    Some((heading, quotable(contents)?.into()))
}

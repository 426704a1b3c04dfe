//! From a bad verdict to a finding.

use super::ledger::Ledger;
use crate::{Judgement, Language, Recurrence, Tester, Trial};
use anyhow::Result;
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::sync::Arc;
use tierdiff_reports::{Finding, Folder, Report, Status, Verdict};

/// Changes whenever the same bug would get another signature.
const SIGNATURE_VERSION: u32 = 1;

/// What one engine made of one case.
pub(super) struct Suspect<'a, L: Language> {
    pub tester: &'a Tester<L>,
    pub trial: Arc<Trial<L>>,
    pub judgements: Vec<Judgement<L>>,
    pub number: u64,
}

/// Tiers that fail alike, as positions among the judgements, by verdict and by being flaky.
type Failures = BTreeMap<(Verdict, bool), Vec<usize>>;

impl<L: Language> Suspect<'_, L> {
    /// Returns, for each tier, the id of the finding that it hit. New findings go to the ledger.
    pub fn triage(
        &mut self,
        oracle_suspected: bool,
        ledger: &Ledger<'_>,
    ) -> Result<Vec<Option<String>>> {
        let mut flaky = vec![false; self.judgements.len()];
        let mut history = Vec::new();
        for ((verdict, _), tiers) in self.failures(&flaky) {
            // Only a signature that is not yet known to repeat is worth a fresh process.
            if ledger.knows(&self.finding(verdict, false, &tiers, oracle_suspected).id) {
                continue;
            }
            for tier in tiers {
                match self
                    .tester
                    .confirm(&self.trial, &mut self.judgements[tier])?
                {
                    Some(Recurrence::After(earlier)) => history = earlier,
                    Some(Recurrence::Never) => flaky[tier] = true,
                    Some(Recurrence::Alone) | None => {}
                }
            }
        }

        let mut hits = vec![None; self.judgements.len()];
        for ((verdict, flaky), tiers) in self.failures(&flaky) {
            let finding = self.finding(verdict, flaky, &tiers, oracle_suspected);
            for tier in tiers {
                hits[tier] = Some(finding.id.clone());
            }
            if !ledger.knows(&finding.id) {
                self.file(finding, &history, ledger)?;
            }
        }
        Ok(hits)
    }

    fn failures(&self, flaky: &[bool]) -> Failures {
        let mut failures = Failures::new();
        for (position, judgement) in self.judgements.iter().enumerate() {
            if judgement.verdict.is_bad() {
                let alike = failures.entry((judgement.verdict, flaky[position]));
                alike.or_default().push(position);
            }
        }
        failures
    }

    fn finding(&self, verdict: Verdict, flaky: bool, tiers: &[usize], suspected: bool) -> Finding {
        let name = |&at: &usize| self.tester.tier(self.judgements[at].tier).name.clone();
        let tiers: Vec<_> = tiers.iter().map(name).collect();
        let engine = self.tester.name();
        let mut signature = format!("{}/{engine}/{}/{verdict}", L::NAME, tiers.join("+"));
        for (applies, mark) in [(flaky, "/flaky"), (suspected, "/oracle-suspected")] {
            signature.extend(applies.then_some(mark));
        }
        let mut hash = fnv::FnvHasher::default();
        hash.write(signature.as_bytes());
        Finding {
            id: format!("{}-{:012x}", L::NAME, hash.finish() >> 16),
            language: L::NAME.into(),
            engine: engine.into(),
            tiers,
            verdict,
            status: if flaky { Status::Flaky } else { Status::New },
            signature,
            signature_version: SIGNATURE_VERSION,
            first_case: self.number,
            first_cpu_seconds: 0.0,
            reproducer: String::new(),
            oracle_suspected: suspected,
        }
    }

    /// Writes the case, any that must run before it, and the report.
    fn file(&self, finding: Finding, history: &[Arc<Trial<L>>], ledger: &Ledger<'_>) -> Result<()> {
        let earlier = history.iter().enumerate();
        let earlier = earlier.map(|(position, trial)| (format!("before-{position}"), trial));
        let mut files = Vec::new();
        let mut reproducer = String::new();
        for (stem, trial) in earlier.chain([("case".into(), &self.trial)]) {
            let (extension, contents) = L::write(&trial.case)?;
            let name = format!("{stem}.{extension}");
            reproducer = Folder::finding_file(&finding.id, &name);
            files.push((name, contents));
        }
        let finding = Finding {
            reproducer,
            first_cpu_seconds: ledger.cpu_time().as_secs_f64(),
            ..finding
        };

        let engine = self.tester.record();
        let mut command = vec!["tierdiff", "run"];
        command.extend(files.iter().map(|(name, _)| name.as_str()));
        command.extend(engine.arguments.iter().map(String::as_str));
        let report = Report {
            finding: &finding,
            engine: &engine,
            groups: self.tester.groups(&self.trial, &self.judgements),
            sections: vec![("To reproduce, in this folder", shlex::try_join(command)?)],
        };
        files.push(("report.md".into(), report.to_string().into()));
        ledger.add_finding(finding, &files)
    }
}

//! The way of one case through the engines of one language.

use super::ledger::{CaseResult, Ledger, TierResult};
use super::triage::{Origin, Suspect};
use crate::minimize::Reducer;
use crate::tester::tuning::deciding;
use crate::{EngineSpec, Judgement, Language, Model, Reference, Tester, Trial};
use anyhow::{Context, Result, bail};
use std::sync::Arc;
use std::time::Duration;
use tierdiff_reports::{EngineRecord, KnownBug, Sample, Verdict};

/// The operators of one case in this many are counted.
const SAMPLING: u64 = 17;

/// A language with its engines. Each case goes to all of them.
pub struct Lineup<L: Language> {
    /// The engines.
    pub testers: Vec<Tester<L>>,
    /// The generator's options.
    pub options: L::Options,
    /// How the user named the engines, for [`Language::read_for`].
    pub specs: Vec<EngineSpec>,
}

impl<L: Language> Lineup<L> {
    /// With the options that all the engines accept.
    pub fn new(mut testers: Vec<Tester<L>>) -> Self {
        Tester::team_up(&mut testers);
        let narrow = |options, tester: &Tester<L>| L::intersect(&options, tester.options());
        let options = testers.iter().fold(L::Options::default(), narrow);
        Lineup {
            testers,
            options,
            specs: Vec::new(),
        }
    }
}

/// A [`Lineup`] of any language.
pub trait Lane: Sync {
    /// The language's name.
    fn language(&self) -> &'static str;

    /// Its generator's options.
    fn options(&self) -> Result<toml::Value>;

    /// Its engines.
    fn engines(&self) -> Vec<EngineRecord>;

    /// The CPU time that their workers have used.
    fn cpu_time(&self) -> Duration;

    /// Leaves each of its engines one of this many equal parts of the memory.
    fn share_memory(&self, parts: usize);

    /// Takes note of earlier findings, and replays the known bugs.
    #[doc(hidden)]
    fn prepare(&self, known: &[KnownBug], ledger: &Ledger<'_>) -> Result<()>;

    /// Runs a generated case on every tier.
    #[doc(hidden)]
    fn run_case(&self, number: u64, choices: &[u8], ledger: &Ledger<'_>) -> Result<CaseResult>;
}

impl<L: Language> Lane for Lineup<L> {
    fn language(&self) -> &'static str {
        L::NAME
    }

    fn options(&self) -> Result<toml::Value> {
        Ok(toml::Value::try_from(&self.options)?)
    }

    fn engines(&self) -> Vec<EngineRecord> {
        self.testers.iter().map(Tester::record).collect()
    }

    fn cpu_time(&self) -> Duration {
        self.testers.iter().map(Tester::cpu_time).sum()
    }

    fn share_memory(&self, parts: usize) {
        self.testers.iter().for_each(|it| it.share_memory(parts));
    }

    fn prepare(&self, known: &[KnownBug], ledger: &Ledger<'_>) -> Result<()> {
        self.recall(known, ledger)
    }

    fn run_case(&self, number: u64, choices: &[u8], ledger: &Ledger<'_>) -> Result<CaseResult> {
        let case = L::generate(choices, &self.options)?;
        let varied = Vec::from_iter(
            self.testers
                .iter()
                .map(|it| it.varied_by(deciding(choices))),
        );
        // Engines that take the case as it is share one run of the oracle.
        let mut plain = None;
        let mut suspects = Vec::with_capacity(self.testers.len());
        for (tester, varied) in self.testers.iter().zip(&varied) {
            let tester = varied.as_ref().unwrap_or(tester);
            let probed = tester.add_probes(&case)?;
            let warmed = tester.add_warm_up(probed.as_ref().unwrap_or(&case));
            let trial = match (warmed.or(probed), &plain) {
                (Some(changed), _) => settle(changed, tester.model())?,
                (None, Some(trial)) => Arc::clone(trial),
                (None, None) => plain.insert(settle(case.clone(), tester.model())?).clone(),
            };
            let judgements = tester.test(&trial, tester.tiers())?;
            if judgements.iter().any(|j| j.verdict != Verdict::Agree) {
                L::validate(&trial.case).context("the generator made a bad case")?;
            }
            suspects.push(Suspect {
                tester,
                trial,
                judgements,
                origin: Origin::Generated(number),
            });
        }

        let oracle_suspected = two_families_agree(&suspects);
        let mut results = Vec::new();
        for mut suspect in suspects {
            let hits = suspect.triage(oracle_suspected, ledger)?;
            let hits = std::iter::once(hits).chain(std::iter::repeat_with(Vec::new));
            results.extend(suspect.judgements.into_iter().zip(hits).map(result));
        }
        let is_sampled = number.is_multiple_of(SAMPLING)
            && results.iter().all(|it: &TierResult| it.verdict.is_judged());
        let operators = is_sampled.then(|| L::Reducer::operators(&case));
        let sample = operators.map(|operators| Sample {
            cases: 1,
            operators: operators.into_iter().map(|it| (it, 1)).collect(),
        });
        Ok(CaseResult {
            tiers: results,
            sample,
        })
    }
}

/// A generated case has exactly one meaning, so it is our fault if the oracle finds none.
fn settle<L: Language>(case: L::Case, model: Model) -> Result<Arc<Trial<L>>> {
    let trial = L::expect_under(case, model)?;
    match (&trial.reference, trial.notes.first()) {
        (Reference::Missing(why), _) | (_, Some(why)) => {
            bail!("the oracle cannot settle a generated case: {why}")
        }
        _ => Ok(Arc::new(trial)),
    }
}

fn result<L: Language>((judgement, hits): (Judgement<L>, Vec<String>)) -> TierResult {
    TierResult {
        verdict: judgement.verdict,
        proven: judgement.proven() == Some(true),
        cpu: judgement.cpu,
        functions: judgement.functions,
        reason: judgement.reason,
        hits,
    }
}

/// Whether every tier of two unrelated engines gives one and the same wrong answer.
fn two_families_agree<L: Language>(suspects: &[Suspect<'_, L>]) -> bool {
    let unanimous = suspects.iter().filter_map(|suspect| {
        let mut answers = suspect.judgements.iter().map(|judgement| {
            let first = judgement.differences.first()?;
            Some((first.place, &first.expected, &first.actual))
        });
        let answer = answers.next()??;
        let unanimous = answers.all(|other| other == Some(answer));
        unanimous.then(|| (suspect.tester.record().family, answer))
    });
    let unanimous: Vec<_> = unanimous.collect();
    let mut pairs = unanimous
        .iter()
        .flat_map(|a| unanimous.iter().map(move |b| (a, b)));
    pairs.any(|(a, b)| a.0 != b.0 && a.1 == b.1)
}

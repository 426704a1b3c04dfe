//! Cases that state their own results: writing one, and holding an engine to it.

use crate::{Language, Reference, Tester, Trial, Verdict};
use anyhow::{Result, bail, ensure};
use std::time::Duration;
use tierdiff_reports::{CheckOutcome, Group};

/// A case that states its own result, and runs without tierdiff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Files {
    /// The extension of the case's file.
    pub extension: &'static str,
    /// Its contents.
    pub case: Vec<u8>,
    /// The lines that it prints, if its own file has no room for them.
    pub output: Option<Vec<u8>>,
}

impl Files {
    /// A case that is all in one text.
    pub fn text(extension: &'static str, text: String) -> Files {
        Files {
            extension,
            case: text.into(),
            output: None,
        }
    }
}

/// The case with the result that the oracle gives it.
pub fn publish<L: Language>(case: L::Case) -> Result<Files> {
    let trial = L::expect(case)?;
    let expected = match (&trial.reference, trial.cut_short) {
        (Reference::Oracle(expected), None) => expected,
        (Reference::Missing(why), _) => {
            bail!("the oracle does not cover it, so its result is not known: {why}")
        }
        (_, doubt) => bail!(
            "it has no one result{}",
            doubt.map(|it| format!(": {it}")).unwrap_or_default()
        ),
    };
    let broken = L::broken_assertions(&trial.case, expected).unwrap_or_default();
    ensure!(
        broken.is_empty(),
        "the oracle contradicts it: {}",
        broken.join("; ")
    );
    L::publish(&trial, expected)
}

/// Why the oracle does not bear out what a published case says of itself, if it does not.
fn contradiction<L: Language>(trial: &Trial<L>) -> Option<String> {
    let Reference::Oracle(expected) = &trial.reference else {
        return None;
    };
    let broken = L::broken_assertions(&trial.case, expected)?
        .into_iter()
        .next()?;
    Some(format!("the oracle contradicts it: {broken}"))
}

/// Runs a published case on every tier of one engine, under each of some settings. Also gives the
/// CPU time of that.
pub fn replay<L: Language>(
    testers: &[&Tester<L>],
    case: L::Case,
) -> Result<(CheckOutcome, Duration)> {
    let trial = testers[0].trial(case)?;
    if let Some(why) = contradiction(&trial) {
        return Ok((CheckOutcome::Broken(why), Duration::ZERO));
    }
    let (mut cpu, mut outcome) = (Duration::ZERO, CheckOutcome::Skipped(String::new()));
    for tester in testers {
        let mut judgements = tester.test(&trial, tester.tiers())?;
        cpu += judgements.iter().map(|it| it.cpu).sum();
        for judgement in judgements
            .iter_mut()
            .filter(|it| it.verdict == Verdict::Timeout)
        {
            tester.confirm(&trial, judgement)?;
        }
        let mut groups = tester.groups(&trial, &judgements);
        let is_judged = groups.iter().any(|it| it.verdict.is_judged());
        groups.retain(|it| it.verdict.is_bad() || !is_judged);
        let mut account: String = groups.iter().map(Group::to_string).collect();
        if is_judged && !groups.is_empty() {
            account.extend(
                tester
                    .settings()
                    .map(|it| format!("under the settings {it}\n")),
            );
            return Ok((CheckOutcome::Failed(account), cpu));
        }
        if outcome != CheckOutcome::Passed {
            outcome = if is_judged {
                CheckOutcome::Passed
            } else {
                CheckOutcome::Skipped(account)
            };
        }
    }
    Ok((outcome, cpu))
}

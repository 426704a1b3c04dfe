//! From a run to a verdict.

use crate::{Ending, Language, Reference, Run, TierId, Trial};
use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;
use tierdiff_languages::observation::{Comparison, Difference, Doubt, Observation, Outcome};
use tierdiff_reports::{FunctionCounts, Verdict};

/// What one tier made of one trial.
pub struct Judgement<L: Language> {
    /// The tier.
    pub tier: TierId,
    /// The verdict.
    pub verdict: Verdict,
    /// How the run ended, with its observation.
    pub ending: Ending,
    /// Where it differs from the reference, if it is wrong.
    pub differences: Vec<Difference>,
    /// Why it has a verdict other than agree or wrong.
    pub reason: Option<String>,
    /// The CPU time that the engine took.
    pub cpu: Duration,
    /// Proof of tier by function, where the engine counts that.
    pub functions: FunctionCounts,
    /// If the verdict is bad: what the same worker had run just before, oldest first.
    pub(super) history: Vec<Arc<Trial<L>>>,
}

impl<L: Language> Judgement<L> {
    pub(crate) fn new(trial: &Trial<L>, tier: TierId, run: Run) -> Self {
        let ending = run.ending;
        let because = |verdict| (verdict, Vec::new(), Some(ending.to_string()));
        let (verdict, differences, reason) = match &ending {
            Ending::Finished { observation, .. } => match check(trial, observation) {
                Ok(none) if none.is_empty() => (Verdict::Agree, none, None),
                Ok(differences) => (Verdict::Wrong, differences, None),
                Err(doubt) => (Verdict::Inconclusive, Vec::new(), Some(doubt)),
            },
            Ending::Unsupported(_) => because(Verdict::Unsupported),
            Ending::Crashed(_) => because(Verdict::Crash),
            Ending::TimedOut if is_known_to_end(trial) => because(Verdict::Timeout),
            Ending::TimedOut | Ending::Abandoned(_) => because(Verdict::Inconclusive),
        };
        Judgement {
            tier,
            verdict,
            ending,
            differences,
            reason,
            cpu: run.cpu,
            functions: run.functions,
            history: Vec::new(),
        }
    }

    /// Whether the code ran in the tier, if the engine can tell.
    pub fn proven(&self) -> Option<bool> {
        match self.ending {
            Ending::Finished { proven, .. } => proven,
            _ => None,
        }
    }
}

/// A run that went on after its stack or memory ran out is no evidence that another will end.
fn is_known_to_end<L: Language>(trial: &Trial<L>) -> bool {
    let settled = |observation| {
        let observation = without_exhaustion(trial, observation);
        observation.compare(&observation) == Comparison::Same
    };
    trial.reference.observation().is_some_and(settled)
}

/// The certain differences from the reference, or why there is no telling.
fn check<L: Language>(trial: &Trial<L>, actual: &Observation) -> Result<Vec<Difference>, String> {
    let expected = match &trial.reference {
        Reference::Oracle(expected) | Reference::Tier(_, expected) => expected,
        Reference::Missing(why) => return Err(why.clone()),
    };
    match compare(trial, expected, actual) {
        Comparison::Same => trial
            .cut_short
            .map_or(Ok(Vec::new()), |d| Err(d.to_string())),
        Comparison::Inconclusive(doubt) => Err(doubt.to_string()),
        Comparison::Differs(mut differences) => {
            if let Reference::Tier(..) = trial.reference {
                differences.retain(|found| !L::may_differ(&trial.case, [expected, actual], found));
            }
            match differences.is_empty() {
                true => Err("the tiers differ, but the specification may allow that".into()),
                false => Ok(differences),
            }
        }
    }
}

pub(super) fn compare<L: Language>(
    trial: &Trial<L>,
    expected: &Observation,
    actual: &Observation,
) -> Comparison {
    without_exhaustion(trial, expected).compare(&without_exhaustion(trial, actual))
}

/// Hides each exhaustion that the case asserts, so that the comparison goes on past it.
fn without_exhaustion<'a, L: Language>(
    trial: &Trial<L>,
    observation: &'a Observation,
) -> Cow<'a, Observation> {
    let mut observation = Cow::Borrowed(observation);
    for &step in &trial.exhausting_steps {
        if let Some(event) = observation.to_mut().events.get_mut(step)
            && event.outcome == Outcome::Inconclusive(Doubt::StackExhausted)
        {
            *event = Outcome::Unseen.into();
        }
    }
    observation
}

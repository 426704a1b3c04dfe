//! Telling a disagreement as groups of tiers that agree.

use super::{Judgement, Tester, judge};
use crate::{Language, Reference, Trial};
use std::collections::HashSet;
use tierdiff_languages::observation::{Comparison, Difference};
use tierdiff_reports::{Group, Verdict};

impl<L: Language> Tester<L> {
    /// Sorts tiers by what they did. Those that agree with the reference come first.
    pub fn groups(&self, trial: &Trial<L>, judgements: &[Judgement<L>]) -> Vec<Group> {
        let mut classes: Vec<Vec<&Judgement<L>>> = Vec::new();
        for judgement in judgements {
            match classes.iter_mut().find(|c| alike(trial, c[0], judgement)) {
                Some(class) => class.push(judgement),
                None => classes.push(vec![judgement]),
            }
        }
        classes.sort_by_key(|class| class[0].verdict);
        let group = |class: Vec<&Judgement<L>>| Group {
            tiers: Vec::from_iter(class.iter().map(|j| self.tier(j.tier).name.clone())),
            verdict: class[0].verdict,
            details: details(trial, class[0]),
        };
        let mut groups: Vec<_> = classes.into_iter().map(group).collect();
        if let Reference::Oracle(_) = trial.reference
            && let Some(first) = groups.first_mut().filter(|g| g.verdict == Verdict::Agree)
        {
            first.tiers.insert(0, "oracle".into());
        }
        groups
    }
}

fn alike<L: Language>(trial: &Trial<L>, left: &Judgement<L>, right: &Judgement<L>) -> bool {
    // A tier that climbs gets a repeated call wrong only from some round on.
    let wrongs = |judgement: &Judgement<L>| -> HashSet<_> {
        let name = |it: &Difference| {
            (
                L::describe_step(trial, it.step),
                it.place,
                it.actual.clone(),
            )
        };
        judgement.differences.iter().map(name).collect()
    };
    let same_results = || match (left.ending.observation(), right.ending.observation()) {
        (Some(left), Some(right)) => {
            !matches!(judge::compare(trial, left, right), Comparison::Differs(_))
        }
        _ => false,
    };
    (left.verdict, &left.reason) == (right.verdict, &right.reason)
        && (left.verdict != Verdict::Wrong || same_results() || wrongs(left) == wrongs(right))
}

fn details<L: Language>(trial: &Trial<L>, judgement: &Judgement<L>) -> Vec<String> {
    let Some((first, others)) = judgement.differences.split_first() else {
        return Vec::from_iter(judgement.reason.clone());
    };
    let Difference {
        step,
        place,
        expected,
        actual,
    } = first;
    let step = L::describe_step(trial, *step);
    let mut lines = vec![
        format!("first difference: {step}{place}"),
        format!("expected {expected}"),
        format!("     got {actual}"),
    ];
    // Warm-up repeats calls, and so their differences.
    let name = |it: &Difference| (L::describe_step(trial, it.step), it.place);
    let mut others: HashSet<_> = others.iter().map(name).collect();
    others.remove(&name(first));
    if !others.is_empty() {
        lines.push(format!("and {} more", others.len()));
    }
    lines
}

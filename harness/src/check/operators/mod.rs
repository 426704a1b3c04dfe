//! Every wasm operator, in every operand form, on the tiers of any engine.

mod form;
mod kernel;
mod module;
mod operator;
mod plan;

pub use operator::Operator;

use super::{Blame, Check, Outcome, Row};
use crate::wasm::Wasm;
use crate::{Judgement, Language, Recurrence, Tester, TierId, Trial, Verdict};
use anyhow::{Context, Result};
use plan::Plan;
use rayon::prelude::*;
use std::sync::Arc;
use tierdiff_languages::observation::{Difference, Place};
use tierdiff_languages::wasm::{Binary, Case};

pub fn sweep(check: &Check, testers: &[Tester<Wasm>]) -> Result<Vec<Row>> {
    let operators = Vec::from_iter(Operator::selected(check));
    let mut rows = Vec::new();
    // One engine at a time, so that all threads share its workers.
    for tester in testers {
        let test = |&operator: &Operator| {
            let plan = Plan::new(operator, check.seed);
            test(&plan, tester).with_context(|| operator.subject().operation)
        };
        let by_operator = operators.par_iter().with_max_len(1).map(test);
        let by_operator: Vec<_> = by_operator.collect::<Result<_>>()?;
        for tier in 0..tester.tiers().len() {
            rows.extend(by_operator.iter().map(|tiers| tiers[tier].clone()));
        }
    }
    Ok(rows)
}

fn trial(plan: &Plan, tester: &Tester<Wasm>) -> Result<Arc<Trial<Wasm>>> {
    let case = Case::of_module(Binary::from_module(module::build(plan)))?;
    Wasm::validate(&case)?;
    tester.trial(tester.add_probes(&case)?.unwrap_or(case))
}

fn test(plan: &Plan, tester: &Tester<Wasm>) -> Result<Vec<Row>> {
    let trial = trial(plan, tester)?;
    let row = |mut judgement: Judgement<Wasm>| {
        let details = match tester.confirm(&trial, &mut judgement)? {
            None => judgement.reason.clone().unwrap_or_default(),
            Some(Recurrence::Alone) => details(plan, tester, &trial, &judgement)?,
            Some(_) => {
                let how = how_it_fails(&judgement, judgement.differences.first());
                format!("flaky: it does not fail in a fresh process\n{how}")
            }
        };
        let blame = match tester.oracle_is_at_fault(&trial, &judgement)? {
            true => Some(Blame::Oracle),
            false => judgement.verdict.is_bad().then_some(Blame::Jit),
        };
        Ok(Row {
            engine: tester.name().into(),
            tier: tester.tier(judgement.tier).name.clone(),
            subject: plan.operator.subject(),
            outcome: Outcome {
                forms: plan.forms.len() as u64,
                runs: judgement.ending.observation().map_or(0, |_| plan.results()),
                proven: judgement.proven(),
                verdict: judgement.verdict,
                blame,
                details,
            },
        })
    };
    let judgements = tester.test(&trial, tester.tiers())?;
    judgements.into_iter().map(row).collect()
}

/// The operands and the form that fail, and how.
fn details(
    plan: &Plan,
    tester: &Tester<Wasm>,
    trial: &Trial<Wasm>,
    judgement: &Judgement<Wasm>,
) -> Result<String> {
    let differences = &judgement.differences;
    let stopped = differences.iter().find(|it| it.place == Place::Outcome);
    // A trap leaves results missing, so a wrong word tells its operands only if there was none.
    let stored = differences.iter().find_map(|found| match found.place {
        Place::Word(address) if stopped.is_none() => Some((plan.describe(address)?, found)),
        _ => None,
    });
    if let Some((call, found)) = stored {
        return Ok(format!("{call}\n{}", how_it_fails(judgement, Some(found))));
    }
    if judgement.verdict != Verdict::Timeout
        && let Some(details) = by_bisection(plan, tester, judgement.tier)?
    {
        return Ok(details);
    }
    let first = stopped.or(differences.first());
    let step = first.map(|it| Wasm::describe_step(trial, it.step) + "\n");
    Ok(step.unwrap_or_default() + &how_it_fails(judgement, first))
}

/// The details of a failure that one application of the operator is enough for.
fn by_bisection(plan: &Plan, tester: &Tester<Wasm>, tier: TierId) -> Result<Option<String>> {
    let failure = |plan: Plan| -> Result<_> {
        let judgement = tester.test(&trial(&plan, tester)?, &[tier])?.swap_remove(0);
        Ok(judgement.verdict.is_bad().then_some((plan, judgement)))
    };
    if failure(plan.with_batches(&[]))?.is_some() {
        return Ok(None);
    }
    let mut halves = plan.halves();
    while let Some([first, second]) = halves {
        let Some((half, judgement)) =
            failure(first)?.map_or_else(|| failure(second), |it| Ok(Some(it)))?
        else {
            break;
        };
        halves = half.halves();
        if halves.is_none() {
            let how = how_it_fails(&judgement, judgement.differences.first());
            let call = half.describe(half.batches[0].results_at.into());
            return Ok(call.map(|call| format!("{call}\n{how}")));
        }
    }
    Ok(None)
}

fn how_it_fails(judgement: &Judgement<Wasm>, difference: Option<&Difference>) -> String {
    match difference {
        // What a form's export returns is a checksum, and no result of the operator.
        Some(it) if it.place == Place::Outcome && !it.expected.starts_with("trap") => {
            format!("expected a result\n     got {}", it.actual)
        }
        Some(it) => format!("expected {}\n     got {}", it.expected, it.actual),
        None => judgement.ending.to_string(),
    }
}

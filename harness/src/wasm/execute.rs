//! Running a case as a plain runtime would, and telling what a run leaves unsettled.

use super::Wasm;
use crate::{Language, Tester, TierId};
use anyhow::Result;
use std::collections::HashSet;
use std::io::Write;
use tierdiff_languages::observation::{Observation, Outcome};
use tierdiff_languages::wasm::{Assertion, Case, Claim, Script, Step};
use tierdiff_oracles::wasm::{Expectation, Machine, expect};
use wasmparser::{Export, ExternalKind, Parser, Payload};

/// Prints a line for each step and host call. The exit code is 1 if the module could not be
/// instantiated, an assertion failed or the tier crashed; a trap is a result like any other.
pub fn plainly(
    case: &Case,
    tier: Option<(&Tester<Wasm>, TierId)>,
    output: &mut dyn Write,
) -> Result<u8> {
    let script = script_that_ends(case)?;
    let observation = match tier {
        None => script.run(&mut Machine::new(u64::MAX))?,
        Some((tester, tier)) => match tester.observe(&script, tier, output)? {
            Some(observation) => observation,
            None => return Ok(1),
        },
    };
    let mut failed = false;
    for (step, event) in script.steps.iter().zip(&observation.events) {
        for call in &event.host_calls {
            writeln!(output, "host call {call}")?;
        }
        let instantiates = matches!(step, Step::Instantiate { .. });
        if instantiates && matches!(event.outcome, Outcome::Values(_)) {
            continue;
        }
        failed |= instantiates && case.lone_module.is_some();
        writeln!(output, "{step} => {}", event.outcome)?;
    }
    for failure in Wasm::broken_assertions(case, &observation).unwrap_or_default() {
        failed = true;
        writeln!(output, "assertion failed, {failure}")?;
    }
    Ok(failed.into())
}

/// The file's own calls may take as long as they like, but not those with arguments of our making.
fn script_that_ends(case: &Case) -> Result<Script> {
    let has_arguments = |step: &Step| matches!(step, Step::Call(call) if !call.args.is_empty());
    let mut script = case.script.clone();
    if case.lone_module.is_some() && script.steps.iter().any(has_arguments) {
        let expectation = expect(case)?;
        let reached = expectation.script.steps.len() + expectation.left_out.len();
        script.steps.splice(..reached, expectation.script.steps);
        let tail = script.steps.split_off(reached - expectation.left_out.len());
        script
            .steps
            .extend(tail.into_iter().filter(|s| !has_arguments(s)));
    }
    Ok(script)
}

/// What the oracle has dropped from a case, in words.
pub fn omissions(case: &Case, expectation: &Expectation) -> Vec<String> {
    let Expectation {
        script, left_out, ..
    } = expectation;
    let calls = left_out.first().map(|(call, doubt)| {
        let (count, call) = (left_out.len(), Step::Call(call.clone()));
        format!("calls with invented arguments left out: {count}, such as {call} ({doubt})")
    });
    let next = case.script.steps.get(script.steps.len() + left_out.len());
    let rest = expectation.stopped.zip(next);
    let rest = rest.map(|(doubt, step)| format!("the run stops before {step} ({doubt})"));
    calls.into_iter().chain(rest).collect()
}

/// Tells of the exported functions of a lone module that have types which no script can pass.
pub fn uncalled(case: &Case) -> Option<String> {
    let called = case.script.steps.iter().filter_map(|step| match step {
        Step::Call(call) => Some(call.export.as_str()),
        _ => None,
    });
    let called: HashSet<_> = called.collect();
    let payloads = Parser::new(0).parse_all(case.lone_module.as_ref()?.bytes());
    let exports = payloads.flatten().find_map(|payload| match payload {
        Payload::ExportSection(section) => Some(section),
        _ => None,
    })?;
    let is_uncalled = |e: &Export<'_>| e.kind == ExternalKind::Func && !called.contains(e.name);
    let names: Vec<_> = exports
        .into_iter()
        .flatten()
        .filter(is_uncalled)
        .map(|e| e.name)
        .collect();
    let (count, first) = (names.len(), names.first()?.escape_debug());
    Some(format!(
        "exports not called, as they take or return vectors or typed references: {count}, such as {first}"
    ))
}

/// Whether a run got far enough, and saw enough, to say if an assertion holds.
pub fn settles(observation: &Observation, assertion: &Assertion) -> bool {
    let Claim::Outcome(step, claimed) = &assertion.claim else {
        return true;
    };
    match observation.events.get(*step).map(|event| &event.outcome) {
        None | Some(Outcome::Unseen | Outcome::Skipped | Outcome::Inconclusive(_)) => false,
        // Whoever could not see all the bits can refute a claim, but not confirm it.
        Some(outcome @ Outcome::Values(values)) if !claimed.permits(outcome) => match claimed {
            Outcome::Values(wanted) if wanted.len() == values.len() => {
                !wanted.iter().zip(values).all(|(w, &v)| w.may_equal(v))
            }
            _ => true,
        },
        Some(_) => true,
    }
}

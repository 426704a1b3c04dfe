//! What the tiers should show on a case, and which of its steps are worth their running.

use super::{Machine, Tracer};
use tierdiff_languages::observation::{Doubt, Observation, Outcome};
use tierdiff_languages::wasm::{Call, Case, Claim, Linker, ModuleError, Script, Step};

/// How many steps the oracle takes before it gives up.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For a whole case.
    pub per_case: u64,
    /// For one call whose arguments are of our choosing. Boundary values make many loops endless.
    pub per_invented_call: u64,
}

impl Default for Patience {
    fn default() -> Self {
        Patience {
            per_case: 2_000_000_000,
            per_invented_call: 2_000_000,
        }
    }
}

impl Patience {
    /// Enough for a case that takes `steps`, not counting any calls that have to be left out.
    pub fn of(case: &Case, steps: u64) -> Patience {
        let usual = Patience::default();
        let per_invented_call = steps.min(usual.per_invented_call);
        let invented = case
            .script
            .steps
            .iter()
            .filter_map(|step| invented_call(case, step));
        let per_case = steps.saturating_add(per_invented_call * invented.count() as u64);
        Patience {
            per_case: per_case.min(usual.per_case),
            per_invented_call,
        }
    }
}

fn invented_call<'a>(case: &Case, step: &'a Step) -> Option<&'a Call> {
    match step {
        Step::Call(call) if case.lone_module.is_some() && !call.args.is_empty() => Some(call),
        _ => None,
    }
}

/// The oracle's view of a case.
#[derive(Clone, Debug, Default)]
pub struct Expectation {
    /// The steps that the tiers should run: those of the case that the oracle could settle.
    pub script: Script,
    /// What those steps show.
    pub observation: Observation,
    /// How many steps of its own the oracle took for them.
    pub steps: u64,
    /// The calls with invented arguments that it could not settle. They have left no trace.
    pub left_out: Vec<(Call, Doubt)>,
    /// Why the script ends early, if it does.
    pub stopped: Option<Doubt>,
}

/// Runs a case on the oracle. It fails if a module is invalid, or beyond what the oracle covers.
pub fn expect(case: &Case) -> Result<Expectation, ModuleError> {
    let patience = Patience::default();
    expect_with(case, patience, &mut Machine::new(0))
}

/// The same with chosen limits, on an empty machine that the caller can then look into.
pub fn expect_with<T: Tracer + Clone>(
    case: &Case,
    patience: Patience,
    machine: &mut Machine<T>,
) -> Result<Expectation, ModuleError> {
    for binary in case.script.binaries() {
        binary.module()?;
    }
    let mut expectation = Expectation::default();
    let mut linker = Linker::default();
    let mut fuel = patience.per_case;
    // A machine from before the first invented call or after the last that was left out, and how
    // many steps it has run. Going back replays each step at most once, and copies no memory for
    // the calls that go well.
    let mut checkpoint = None;
    for (position, step) in case.script.steps.iter().enumerate() {
        let invented = invented_call(case, step);
        let mut allowance = fuel;
        if invented.is_some() {
            allowance = fuel.min(patience.per_invented_call);
            checkpoint.get_or_insert_with(|| (machine.clone(), expectation.script.steps.len()));
        }
        machine.fuel = allowance;
        let writes = machine.writes;
        let event = linker.run(step, machine)?;
        let taken = allowance - machine.fuel;
        fuel -= taken;
        if let Outcome::Inconclusive(doubt) = event.outcome
            && !is_asserted(case, position, &event.outcome)
        {
            let Some((call, (saved, done))) = invented.zip(checkpoint.take()) else {
                expectation.stopped = Some(doubt);
                break;
            };
            expectation.left_out.push((call.clone(), doubt));
            *machine = saved;
            machine.fuel = u64::MAX;
            for step in &expectation.script.steps[done..] {
                linker.run(step, machine)?;
            }
            continue;
        }
        expectation.steps += taken;
        expectation.script.steps.push(step.clone());
        // What an exhausted call leaves behind depends on how deep it got.
        if let Outcome::Inconclusive(doubt) = event.outcome
            && machine.writes != writes
            && position + 1 < case.script.steps.len()
        {
            expectation.stopped = Some(doubt);
        }
        expectation.observation.events.push(event);
        if expectation.stopped.is_some() {
            break;
        }
    }
    let is_call = |step: &Step| matches!(step, Step::Call(_));
    if !expectation.script.steps.iter().any(is_call) {
        let first_doubt = expectation.left_out.first().map(|&(_, doubt)| doubt);
        expectation.stopped = expectation.stopped.or(first_doubt);
    }
    Ok(expectation)
}

fn is_asserted(case: &Case, position: usize, outcome: &Outcome) -> bool {
    case.assertions.iter().any(|assertion| {
        matches!(&assertion.claim, Claim::Outcome(step, claimed) if *step == position && claimed == outcome)
    })
}

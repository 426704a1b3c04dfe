//! Extra calls, for tiers that a function enters only after it has run.

use std::collections::HashMap;
use tierdiff_languages::observation::{Observation, Outcome};
use tierdiff_languages::wasm::{Call, Case, Claim, Instr, Script, Step};

/// Has each function called `rounds` more times, before the calls that the case itself makes.
///
/// A `.wast` file gets that only if it has no state, as its assertions must still hold.
pub fn add(case: &mut Case, rounds: usize) {
    if case.lone_module.is_some() {
        let steps = &mut case.script.steps;
        let is_call = |step: &&Step| matches!(step, Step::Call(_));
        let calls: Vec<_> = steps.iter().filter(is_call).cloned().collect();
        let first = steps.iter().position(|step| is_call(&step)).unwrap_or(0);
        let repeated = calls.iter().cycle().take(calls.len() * rounds);
        steps.splice(first..first, repeated.cloned());
    } else if is_stateless(&case.script) {
        repeat_first_calls(case, rounds);
    }
}

/// A script and its observation without repeated calls, if [`add`] would bring those back.
pub fn remove(script: &Script, observation: &Observation) -> (Script, Observation) {
    let repeats = steps(script, if is_stateless(script) { usize::MAX } else { 0 });
    let pairs = script
        .steps
        .iter()
        .cloned()
        .zip(observation.events.iter().cloned());
    let (steps, events) = pairs
        .zip(repeats)
        .filter(|(_, repeats)| !repeats)
        .map(|(pair, _)| pair)
        .unzip();
    (Script { steps }, Observation { events })
}

/// Whether a case has no state, no loop and no recursion, and is so small that repeating its calls
/// costs next to nothing.
#[cfg(feature = "core")]
pub fn is_trivial(case: &Case) -> bool {
    const MAX_BYTES: usize = 16 << 10;
    const MAX_STEPS: usize = 1_000;
    let is_straight = |binary: &tierdiff_languages::wasm::Binary| {
        let Some(module) = binary
            .module()
            .ok()
            .filter(|_| binary.bytes().len() <= MAX_BYTES)
        else {
            return false;
        };
        let is_leaf = |function: &tierdiff_languages::wasm::Function| {
            !function.body.iter().any(|i| matches!(i, Instr::Call(_)))
        };
        let mut code = module.functions.iter().flat_map(|function| &function.body);
        module.imports.is_empty()
            && code.all(|instr| match instr {
                Instr::Loop(_) | Instr::CallIndirect(..) => false,
                Instr::Call(callee) => is_leaf(&module.functions[callee.index()]),
                _ => !instr.is_tail_call(),
            })
    };
    let script = &case.script;
    script.steps.len() <= MAX_STEPS && script.binaries().all(is_straight) && is_stateless(script)
}

fn is_stateless(script: &Script) -> bool {
    let writes = |instr: &Instr| {
        use Instr::*;
        matches!(
            instr,
            GlobalSet(_)
                | Store(..)
                | MemoryGrow
                | MemoryFill
                | MemoryCopy
                | MemoryInit(_)
                | DataDrop(_)
                | TableSet(_)
                | TableGrow(_)
                | TableFill(_)
                | TableCopy { .. }
                | TableInit(..)
                | ElemDrop(_)
        ) || matches!(instr, VectorAccess(op, ..) if op.is_store())
    };
    script.binaries().all(|binary| {
        let module = binary.module();
        module.is_ok_and(|module| !module.functions.iter().any(|f| f.body.iter().any(writes)))
    })
}

fn repeat_first_calls(case: &mut Case, rounds: usize) {
    let mut repeatable = vec![true; case.script.steps.len()];
    for assertion in &case.assertions {
        if let Claim::Outcome(step, Outcome::Inconclusive(_)) = assertion.claim {
            repeatable[step] = false;
        }
    }
    let mut counts = CallCounts::default();
    let mut positions = Vec::new();
    for (step, repeatable) in std::mem::take(&mut case.script.steps)
        .into_iter()
        .zip(repeatable)
    {
        if repeatable && matches!(&step, Step::Call(call) if counts.before(call) == 0) {
            let copies = std::iter::repeat_n(step.clone(), rounds);
            case.script.steps.extend(copies);
        }
        positions.push(case.script.steps.len());
        case.script.steps.push(step);
    }
    for assertion in &mut case.assertions {
        if let Claim::Outcome(step, _) = &mut assertion.claim {
            *step = positions[*step];
        }
    }
}

#[derive(Default)]
struct CallCounts(HashMap<(u32, u32), usize>);

impl CallCounts {
    /// Counts a call, and returns how many of its function came before.
    fn before(&mut self, call: &Call) -> usize {
        let count = self.0.entry((call.instance.0, call.func.0)).or_default();
        *count += 1;
        *count - 1
    }
}

/// For each step, whether it only warms up a tier that needs `rounds` of that: it is among the
/// first calls of its function, and is made again later. A lower tier gives its result.
pub fn steps(script: &Script, rounds: usize) -> Vec<bool> {
    let key = |call: &Call| (call.instance, call.func, call.args.clone());
    let mut last = HashMap::new();
    for (position, step) in script.steps.iter().enumerate() {
        if let (Step::Call(call), 1..) = (step, rounds) {
            last.insert(key(call), position);
        }
    }
    let mut counts = CallCounts::default();
    let warms_up = |(position, step): (usize, &Step)| match step {
        Step::Call(call) => counts.before(call) < rounds && last[&key(call)] > position,
        _ => false,
    };
    script.steps.iter().enumerate().map(warms_up).collect()
}

//! The smallest script with which a shell shows a failure.

use super::javascript;
use crate::engine::profile::Installed;
use crate::engine::script::standalone::COMPLAINT;
use crate::wasm::latitude::is_nan;
use crate::wasm::{Wasm, warm_up};
use crate::{Failure, Standalone};
use anyhow::Result;
use tierdiff_languages::observation::{Event, Observation, Outcome, Place};
use tierdiff_languages::wasm::{Binary, Call, Export, FuncIdx, FuncType, Function, Import};
use tierdiff_languages::wasm::{ImportType, InstanceIdx, Instr, Item, Link, LocalIdx, Module};
use tierdiff_languages::wasm::{NumOp, Script, Step, TypeIdx, ValType, Value};
use tierdiff_oracles::wasm::Machine;

/// Steps, each with what it must show.
type Steps = Vec<(Step, Event)>;

pub fn of(failure: &Failure<'_, Wasm>, engine: &Installed) -> Result<Option<Standalone>> {
    let trial = failure.trial;
    let events = trial.reference.observation().map(|o| o.events.clone());
    let unseen = std::iter::repeat(Event::from(Outcome::Unseen));
    let events = events.into_iter().flatten().chain(unseen);
    let mut steps: Steps = trial.program.steps.iter().cloned().zip(events).collect();
    // Only the first difference is checked, so that the script shows this failure and no other.
    let difference = failure.judgement.differences.first();
    steps.truncate(difference.map_or(usize::MAX, |difference| difference.step + 1));
    let place = difference.map(|difference| difference.place);

    let tier = &engine.record.tiers[failure.judgement.tier.0];
    let record = &engine.record;
    let title = format!("{} {}, tier {}", record.name, record.version, tier.name);
    let forms = [without_warm_up(&steps, trial.steps), Some(steps)];
    let forms = || forms.iter().flatten().cloned();
    let exact = forms().filter_map(|steps| match (steps.last()?.clone(), place?) {
        ((Step::Call(last), _), Place::Result(_)) => through_integers(steps, &last),
        _ => None,
    });
    for steps in forms().chain(exact).filter_map(without_nan_arguments) {
        let file = ("bug.js", javascript::write(&title, &steps, place)?);
        if let Some(found) = failure.shortest_command(tier, &engine.offline, file, COMPLAINT)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// Without the calls that are made again later, if the oracle shows that nothing else changes.
fn without_warm_up(steps: &Steps, fuel: u64) -> Option<Steps> {
    let (steps_alone, _): (_, Vec<_>) = steps.iter().cloned().unzip();
    let repeated = warm_up::steps(&Script { steps: steps_alone }, usize::MAX);
    let kept = steps.iter().zip(repeated).filter(|(_, repeated)| !repeated);
    let kept: Steps = kept.map(|(step, _)| step.clone()).collect();
    let (shorter, events) = kept.iter().cloned().unzip();
    let mut seen = Script { steps: shorter }
        .run(&mut Machine::new(fuel))
        .ok()?;
    crate::wasm::probe::erase_from(&mut seen);
    (kept.len() < steps.len() && seen == Observation { events }).then_some(kept)
}

/// JavaScript would change a NaN's bits, and then even a correct engine might seem wrong.
fn without_nan_arguments(mut steps: Steps) -> Option<Steps> {
    let passes_nan = |(step, _): &(Step, _)| match step {
        Step::Call(call) if call.args.iter().copied().any(is_nan) => Some(call.clone()),
        _ => None,
    };
    while let Some(call) = steps.iter().find_map(passes_nan) {
        steps = through_integers(steps, &call)?;
    }
    Some(steps)
}

/// With each call of one function going through another that has integers for its floats, as
/// JavaScript cannot tell one NaN from the next. `None` if a module is instantiated after this call.
fn through_integers(mut steps: Steps, call: &Call) -> Option<Steps> {
    let params = call.args.iter().map(|argument| argument.ty).collect();
    let results = call.results.clone();
    let wrapper = Step::Instantiate {
        binary: Binary::from_module(integer_wrapper(FuncType { params, results })),
        imports: vec![Link::Export {
            instance: call.instance,
            name: call.export.clone(),
        }],
    };
    let instantiates = |(step, _): &(Step, _)| matches!(step, Step::Instantiate { .. });
    let instance = InstanceIdx(steps.iter().filter(|step| instantiates(step)).count() as u32);
    let after = steps.iter().rposition(instantiates)? + 1;
    let is_the_call = |(step, _): &(Step, _)| matches!(step, Step::Call(other) if other == call);
    if steps[..after].iter().any(is_the_call) {
        return None;
    }
    let retype = |value: &mut Value| value.ty = integer(value.ty);
    for (step, event) in &mut steps[after..] {
        if let Step::Call(Call {
            instance: of,
            export,
            args,
            ..
        }) = step
            && (*of, &*export) == (call.instance, &call.export)
        {
            (*of, *export) = (instance, WRAPPER.into());
            args.iter_mut().for_each(retype);
            if let Outcome::Values(values) = &mut event.outcome {
                values.iter_mut().for_each(retype);
            }
        }
    }
    steps.insert(after, (wrapper, Outcome::Values(Vec::new()).into()));
    Some(steps)
}

const WRAPPER: &str = "bits";

fn integer(ty: ValType) -> ValType {
    match ty {
        ValType::F32 => ValType::I32,
        ValType::F64 => ValType::I64,
        other => other,
    }
}

fn integer_wrapper(inner: FuncType) -> Module {
    // Each local from `first` on, with one of these two operators after it if it is a float.
    let push = |types: &[ValType], first: usize, [narrow, wide]: [NumOp; 2]| {
        let each = types.iter().zip(first as u32..).flat_map(|(ty, local)| {
            let convert = ty
                .is_float()
                .then(|| if ty.bits() == 32 { narrow } else { wide });
            std::iter::once(Instr::LocalGet(LocalIdx(local))).chain(convert.map(Instr::Num))
        });
        each.collect::<Vec<_>>()
    };
    let FuncType { params, results } = &inner;
    let mut body = push(
        params,
        0,
        [NumOp::F32ReinterpretI32, NumOp::F64ReinterpretI64],
    );
    body.push(Instr::Call(FuncIdx(0)));
    let locals = (params.len()..params.len() + results.len()).rev();
    body.extend(locals.map(|local| Instr::LocalSet(LocalIdx(local as u32))));
    body.extend(push(
        results,
        params.len(),
        [NumOp::I32ReinterpretF32, NumOp::I64ReinterpretF64],
    ));
    body.push(Instr::End);
    let integers = |types: &[ValType]| types.iter().copied().map(integer).collect();
    let outer = FuncType {
        params: integers(params),
        results: integers(results),
    };
    Module {
        imports: vec![Import {
            module: "inner".into(),
            name: "f".into(),
            ty: ImportType::Func(TypeIdx(0)),
        }],
        functions: vec![Function {
            ty: TypeIdx(1),
            locals: results.clone(),
            body,
        }],
        exports: vec![Export {
            name: WRAPPER.into(),
            item: Item::Func(FuncIdx(1)),
        }],
        types: vec![inner, outer],
        ..Module::default()
    }
}

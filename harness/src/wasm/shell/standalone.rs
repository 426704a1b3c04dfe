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
use tierdiff_languages::wasm::{NumOp, Script, Step, TypeIdx, ValType, Value, VectorOp};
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

    let places = places_among_integers(steps.last(), place);

    let tier = &engine.record.tiers[failure.judgement.tier.0];
    let record = &engine.record;
    let title = format!("{} {}, tier {}", record.name, record.version, tier.name);
    let forms = [without_warm_up(&steps, trial.steps), Some(steps)];
    let forms = || forms.iter().flatten().cloned();
    let exact = forms().filter_map(|steps| match (steps.last()?.clone(), place?) {
        ((Step::Call(last), _), Place::Result(_)) => through_integers(steps, &last),
        _ => None,
    });
    for steps in forms().chain(exact).filter_map(within_javascript) {
        for &place in &places {
            let file = ("bug.js", javascript::write(&title, &steps, place)?);
            if let Some(found) = failure.shortest_command(tier, &engine.offline, file, COMPLAINT)? {
                return Ok(Some(found));
            }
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

/// Where a result is once each vector has become two integers. Either of those may be wrong.
fn places_among_integers(last: Option<&(Step, Event)>, place: Option<Place>) -> Vec<Option<Place>> {
    let (Some((Step::Call(call), _)), Some(Place::Result(position))) = (last, place) else {
        return vec![place];
    };
    let count = |end: usize| integer_types(&call.results[..end]).len();
    (count(position)..count(position + 1))
        .map(|it| Some(Place::Result(it)))
        .collect()
}

/// JavaScript has no vectors. It would also change a NaN's bits, and then even a correct engine
/// might seem wrong.
fn within_javascript(mut steps: Steps) -> Option<Steps> {
    let is_beyond = |call: &Call| {
        call.args
            .iter()
            .any(|&it| is_nan(it) || it.ty == ValType::V128)
            || call.results.contains(&ValType::V128)
    };
    let needs_wrapper = |(step, _): &(Step, _)| match step {
        Step::Call(call) if is_beyond(call) => Some(call.clone()),
        _ => None,
    };
    while let Some(call) = steps.iter().find_map(needs_wrapper) {
        steps = through_integers(steps, &call)?;
    }
    Some(steps)
}

/// With each call of one function going through another that has integers for its floats and
/// vectors. `None` if a module is instantiated after this call.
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
    for (step, event) in &mut steps[after..] {
        if let Step::Call(Call {
            instance: of,
            export,
            args,
            results,
            ..
        }) = step
            && (*of, &*export) == (call.instance, &call.export)
        {
            (*of, *export) = (instance, WRAPPER.into());
            (*args, *results) = (integers(args), integer_types(results));
            if let Outcome::Values(values) = &mut event.outcome {
                *values = integers(values);
            }
        }
    }
    steps.insert(after, (wrapper, Outcome::Values(Vec::new()).into()));
    Some(steps)
}

const WRAPPER: &str = "bits";

/// The same bits, as JavaScript can have them.
fn integers(values: &[Value]) -> Vec<Value> {
    let each = values.iter().map(|&value| {
        let Value {
            ty,
            bits,
            open,
            high,
        } = value;
        match ty {
            ValType::F32 => vec![Value::with_open(ValType::I32, bits, open)],
            ValType::F64 => vec![Value::with_open(ValType::I64, bits, open)],
            ValType::V128 => vec![
                Value::with_open(ValType::I64, bits, open),
                Value::with_open(ValType::I64, high.bits, high.open),
            ],
            _ => vec![value],
        }
    });
    each.flatten().collect()
}

fn integer_types(types: &[ValType]) -> Vec<ValType> {
    let zeros = Vec::from_iter(types.iter().map(|&ty| Value::zero(ty)));
    integers(&zeros).iter().map(|value| value.ty).collect()
}

fn integer_wrapper(inner: FuncType) -> Module {
    use {Instr::*, NumOp::*, VectorOp::*};
    let FuncType { params, results } = &inner;
    let outer = FuncType {
        params: integer_types(params),
        results: integer_types(results),
    };
    let (mut body, mut locals) = (Vec::new(), (0..).map(LocalIdx));
    for ty in params {
        body.extend(locals.next().map(LocalGet));
        match ty {
            ValType::F32 => body.push(Num(F32ReinterpretI32)),
            ValType::F64 => body.push(Num(F64ReinterpretI64)),
            ValType::V128 => {
                body.push(Vector(I64x2Splat, 0));
                body.extend(locals.next().map(LocalGet));
                body.push(Vector(I64x2ReplaceLane, 1));
            }
            _ => {}
        }
    }
    body.push(Call(FuncIdx(0)));
    let held = Vec::from_iter(results.iter().zip(locals));
    body.extend(held.iter().rev().map(|&(_, local)| LocalSet(local)));
    for (ty, local) in held {
        body.push(LocalGet(local));
        match ty {
            ValType::F32 => body.push(Num(I32ReinterpretF32)),
            ValType::F64 => body.push(Num(I64ReinterpretF64)),
            ValType::V128 => body.extend([
                Vector(I64x2ExtractLane, 0),
                LocalGet(local),
                Vector(I64x2ExtractLane, 1),
            ]),
            _ => {}
        }
    }
    body.push(End);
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

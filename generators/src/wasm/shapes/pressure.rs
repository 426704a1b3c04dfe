//! Kernels with more live values than there are registers.

use crate::wasm::builder::Builder;
use crate::wasm::lanes::*;
use tierdiff_languages::wasm::{Feature, Instr, LocalIdx, ValType};

/// Types that are mostly one, so that one register file runs out.
pub fn crowd(b: &mut Builder, count: usize) -> Vec<ValType> {
    let (main, mixed) = (b.any_type(), b.choices.pick(&[0, 20, 100]));
    let draw = |_| {
        if b.choices.percent(mixed) {
            b.any_type()
        } else {
            main
        }
    };
    (0..count).map(draw).collect()
}

/// The types of some parameters, and of results that are among them.
pub fn signature(
    b: &mut Builder,
    params: usize,
    most_results: usize,
) -> (Vec<ValType>, Vec<ValType>) {
    let params = crowd(b, params);
    let count = if b.has(Feature::MultiValue) {
        b.choices.few(1, most_results)
    } else {
        1
    };
    let results = (0..count).map(|_| b.choices.pick(&params)).collect();
    (params, results)
}

/// A value that an optimiser can neither recompute cheaply nor share with another.
fn live_value(b: &mut Builder, ty: ValType) -> Draw {
    if b.choices.percent(65) {
        return b.any_operation(ty, 1);
    }
    let value = Lanes::from_fn(ty, |_| b.choices.value(ty));
    b.supply(&value)
}

/// Expressions, and perhaps a call, to be compiled while the crowd is live.
fn amid(b: &mut Builder, types: &[ValType]) -> Draw {
    for _ in 0..b.choices.between(2, 5) {
        let (ty, size) = (b.choices.pick(types), b.choices.few(1, 5));
        let calls = b.choices.percent(10);
        b.observe(|b| {
            if calls {
                b.inner_call(ty, size)
            } else {
                b.expression(ty, size)
            }
        })?;
    }
    (0..4).try_for_each(|_| super::sweep::lone(b))
}

pub fn in_locals(b: &mut Builder) -> Draw {
    let count = b.choices.between(8, 24);
    let types = crowd(b, count);
    let mut locals = Vec::new();
    for &ty in &types {
        live_value(b, ty)?;
        locals.push(b.put_aside()?);
    }
    // Used once now, they cannot sink to their last use.
    b.observe_locals(&locals)?;
    b.frame.readable.extend(&locals);
    b.frame.variables.extend(&locals);
    amid(b, &types)?;
    b.choices.shuffle(&mut locals);
    b.observe_locals(&locals)
}

pub fn on_the_stack(b: &mut Builder) -> Draw {
    let count = b.choices.between(6, 22);
    let types = crowd(b, count);
    types.iter().try_for_each(|&ty| live_value(b, ty))?;
    amid(b, &types)?;
    // The deepest values have been spilled by now, and become operands straight from there.
    let mut left = count;
    let mut results = Vec::new();
    while left > 0 {
        left -= 1;
        for _ in 0..2 {
            if left > 0 && types[left - 1] == b.top().ty {
                b.combine_two()?;
                left -= 1;
            }
        }
        results.push(b.put_aside()?);
    }
    b.observe_locals(&results)
}

/// A call with many mixed arguments and results, some of which travel on the machine's stack.
pub fn wide_call(b: &mut Builder) -> Draw {
    let count = b.choices.between(3, 22);
    let (params, results) = signature(b, count, 12);
    for &ty in &params {
        let size = b.choices.below(2);
        b.expression(ty, size)?;
    }
    b.call(params.len(), &results, |b, params| {
        let mut unused: Vec<LocalIdx> = params.into();
        b.choices.shuffle(&mut unused);
        for &ty in &results {
            match unused
                .iter()
                .position(|&local| b.frame.value(local).ty == ty)
            {
                Some(position) => b.emit(Instr::LocalGet(unused.swap_remove(position)))?,
                None => b.expression(ty, 1)?,
            }
            if b.choices.percent(40) {
                b.combine(1)?;
            }
        }
        b.observe_locals(&unused)
    })?;
    b.observe_stack(results.len())
}

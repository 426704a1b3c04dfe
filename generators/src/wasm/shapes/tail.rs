//! Kernels with tail calls, whose arguments have to take the place of the caller's own.

use super::pressure::{crowd, signature};
use crate::wasm::builder::Builder;
use crate::wasm::lanes::*;
use tierdiff_languages::wasm::{BlockType, Instr, LocalIdx, NumOp, ValType};

/// A call of a function that passes on more or fewer arguments than it got, in another order.
pub fn relay(b: &mut Builder) -> Draw {
    let count = b.choices.between(1, 16);
    let (params, results) = signature(b, count, 10);
    params.iter().try_for_each(|&ty| b.expression(ty, 0))?;
    b.call(params.len(), &results, |b, params| {
        let count = b.choices.between(1, 20);
        for _ in 0..count {
            let param = b.choices.pick(params);
            b.emit(Instr::LocalGet(param))?;
            if b.choices.percent(25) {
                b.combine(1)?;
            }
        }
        b.call(count, &results, |b, params| {
            b.observe_locals(params)?;
            results.iter().try_for_each(|&ty| b.expression(ty, 1))
        })?;
        let last = b.frame.code.last_mut().ok_or(Reject)?;
        *last = match *last {
            Instr::Call(func) => Instr::ReturnCall(func),
            Instr::CallIndirect(table, ty) => Instr::ReturnCallIndirect(table, ty),
            _ => return Err(Reject),
        };
        Ok(())
    })?;
    b.observe_stack(results.len())
}

/// A function that calls itself a few times, with its parameters permuted.
pub fn carousel(b: &mut Builder) -> Draw {
    use Instr::*;
    let count = b.choices.between(2, 14);
    let mut params = crowd(b, count);
    let (shown, counter) = (b.choices.below(count), LocalIdx(count as u32));
    let result = params[shown];
    let mut body = vec![LocalGet(counter), If(BlockType::Empty)];
    let mut sources: Vec<_> = (0..count).collect();
    b.choices.shuffle(&mut sources);
    for &ty in &params {
        let source = sources
            .iter()
            .position(|&it| params[it] == ty)
            .ok_or(Reject)?;
        body.push(LocalGet(LocalIdx(sources.remove(source) as u32)));
    }
    body.extend([
        LocalGet(counter),
        Instr::i32_const(1),
        Num(NumOp::I32Sub),
        ReturnCall(b.program.func_idx(b.program.module.functions.len())),
        End,
        LocalGet(LocalIdx(shown as u32)),
        End,
    ]);
    params.push(ValType::I32);
    let ty = b.signature(&params, &[result]);
    let func = b.add_fixed_function(ty, Vec::new(), body);
    b.observe(|b| {
        params[..count]
            .iter()
            .try_for_each(|&ty| b.expression(ty, 0))?;
        b.supply(&Lanes::from_fn(ValType::I32, |lane| lane as u64))?;
        b.emit(Call(func))
    })
}

//! What a comparison teaches a compiler about a value, put to the test at its very bound.

use crate::wasm::builder::Builder;
use crate::wasm::lanes::{Draw, Lanes, Reject};
use tierdiff_languages::wasm::Instr::{Const, Else, End, If, LocalGet, Num};
use tierdiff_languages::wasm::ValType::{I32, I64};
use tierdiff_languages::wasm::{BlockType, Class, NumOp, ValType};
use tierdiff_oracles::wasm::numeric;

fn any_binary(b: &mut Builder, ty: ValType, is_comparison: bool) -> Draw<NumOp> {
    let suits = |op: NumOp| {
        op.params() == [ty, ty]
            && (op.class() == Class::Comparison) == is_comparison
            && op.class() != Class::Division
    };
    b.choices.any_that(NumOp::ALL, suits).ok_or(Reject)
}

/// Each arm of a comparison with a literal makes more comparisons, which a range that is one too
/// narrow, or that survives an overflow, would decide.
pub fn bounded(b: &mut Builder) -> Draw {
    let ty = b.choices.pick(&[I32, I32, I64]);
    let bound = b.choices.value(ty);
    let beside = |bits: u64, step: i64| bits.wrapping_add_signed(step) & ty.mask();
    let values = Lanes::from_fn(ty, |lane| match lane {
        0..3 => beside(bound, lane as i64 - 1),
        _ => b.choices.value(ty),
    });
    b.supply(&values)?;
    let (local, test) = (b.put_aside()?, any_binary(b, ty, true)?);
    b.emit_all([
        LocalGet(local),
        Const(ty, bound),
        Num(test),
        If(BlockType::Empty),
    ])?;
    for end in [Else, End] {
        for _ in 0..2 {
            let mut edge = beside(bound, b.choices.pick(&[-1, 0, 0, 1]));
            let mut code = vec![LocalGet(local)];
            if b.choices.percent(60) {
                let sum = if ty == I32 {
                    NumOp::I32Add
                } else {
                    NumOp::I64Add
                };
                let op = if b.choices.percent(40) {
                    sum
                } else {
                    any_binary(b, ty, false)?
                };
                let literal = b.choices.value(ty);
                code.extend([Const(ty, literal), Num(op)]);
                let image = numeric::evaluate(op, edge, literal).or(Err(Reject))?;
                edge = b.choices.pick(&[image, image, 0]);
            }
            code.extend([Const(ty, edge), Num(any_binary(b, ty, true)?)]);
            b.observe(|b| b.emit_all(code))?;
        }
        b.emit(end)?;
    }
    Ok(())
}

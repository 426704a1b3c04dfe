//! One operator on many boundary values. It need not be one of the case's own, so that every case
//! has some chance with a bug that takes only the right operator and the right operand.

use crate::wasm::builder::Builder;
use crate::wasm::lanes::{Draw, LANES, Lanes, Reject};
use crate::wasm::swarm::is_available;
use tierdiff_languages::wasm::Instr::{Const, LocalGet, Num};
use tierdiff_languages::wasm::{Class, NumOp, boundary};
use tierdiff_oracles::wasm::numeric;

const LITERALS: usize = 6;
/// Where an immediate of 8, 16 or 32 bits ends, signed or not.
const IMMEDIATE_BITS: [u32; 7] = [7, 7, 8, 15, 16, 31, 31];

fn any_operator(b: &mut Builder) -> Draw<NumOp> {
    // Comparisons are many, and the other kernels are full of them.
    let wants_comparison = b.choices.percent(10);
    let features = b.swarm.features;
    let suits = |op: NumOp| {
        is_available(op, features) && wants_comparison == (op.class() == Class::Comparison)
    };
    b.choices.any_that(NumOp::ALL, suits).ok_or(Reject)
}

/// Operands from boundary values on which the operator does not trap.
fn operands(b: &mut Builder, op: NumOp) -> Vec<Lanes> {
    let ty = op.params()[0];
    let pairs: [[u64; 2]; LANES] = std::array::from_fn(|_| {
        let is_extreme = op.params().len() == 2 && b.choices.percent(60);
        let pair = [(); 2].map(|()| match is_extreme {
            true => b.choices.extreme(ty),
            false => b.choices.pick(boundary::values(ty)),
        });
        numeric::evaluate(op, pair[0], pair[1]).map_or([1, 1], |_| pair)
    });
    let side = |side| Lanes::from_fn(ty, |lane| pairs[lane][side]);
    (0..op.params().len()).map(side).collect()
}

fn on_variables(b: &mut Builder, op: NumOp) -> Draw {
    let operands = operands(b, op);
    b.observe(|b| {
        operands.iter().try_for_each(|operand| b.supply(operand))?;
        b.emit(Num(op))
    })
}

/// Any operator, once.
pub fn lone(b: &mut Builder) -> Draw {
    let op = any_operator(b)?;
    on_variables(b, op)
}

pub fn sweep(b: &mut Builder) -> Draw {
    let op = any_operator(b)?;
    on_variables(b, op)?;
    let &[ty, _] = op.params() else {
        return on_variables(b, op);
    };
    let values = operands(b, op).swap_remove(0);
    b.supply(&values)?;
    let local = b.put_aside()?;
    for _ in 0..LITERALS {
        let literal = match b.choices.below(3) {
            0 if ty.is_int() => {
                let edge = 1i64 << b.choices.pick(&IMMEDIATE_BITS);
                b.choices
                    .pick(&[edge, -edge, edge, -edge, edge - 1, -edge - 1]) as u64
                    & ty.mask()
            }
            0 | 1 => b.choices.pick(&boundary::values(ty)[..boundary::COMMON]),
            _ => b.choices.pick(boundary::values(ty)),
        };
        let is_left = op.class() != Class::Division && b.choices.percent(20);
        if values
            .bits
            .iter()
            .all(|&bits| numeric::evaluate(op, bits, literal).is_ok())
        {
            let mut code = [LocalGet(local), Const(ty, literal), Num(op)];
            code.swap(0, is_left.into());
            b.observe(|b| b.emit_all(code))?;
        }
    }
    Ok(())
}

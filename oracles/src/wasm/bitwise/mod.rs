//! A second model of the operators that depend on a width or a sign.
//!
//! A reference can be wrong just as a JIT can, by a cast or a literal of the wrong type. So here a
//! number is a row of booleans, and each operator is the circuit or the pencil method for it. No
//! line is shared with [`numeric`](super::numeric), and no float type appears.

mod float;
mod row;

use float::{Float, Format};
use row::Row;
use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::{LoadOp, NumOp};

/// As [`numeric::evaluate`](super::numeric::evaluate). It is `None` for the operators from floats
/// to floats of the same type and for the float comparisons, which have no second model.
pub fn evaluate(op: NumOp, a: u64, b: u64) -> Option<Result<u64, Trap>> {
    use NumOp::*;
    let (from, to) = (op.params()[0].bits() as usize, op.result().bits() as usize);
    let (a, b) = (Row::new(from, a), Row::new(from, b));
    let count = |number: usize| Row::new(to, number as u64);
    let truth = |holds: bool| Row::from_fn(to, |at| at == 0 && holds);
    let by = b.modulo_width();
    let float = || Float::unpack(a);
    let signed = op.name().ends_with("_s");

    let result = match op {
        I32Add | I64Add => a.add(b),
        I32Sub | I64Sub => a.add(b.negated()),
        I32Mul | I64Mul => a.multiply(b),
        I32DivS | I64DivS | I32DivU | I64DivU => return bits(quotient(a, b, signed)),
        I32RemS | I64RemS | I32RemU | I64RemU => return bits(remainder(a, b, signed)),
        I32And | I64And => Row::from_fn(to, |at| a[at] && b[at]),
        I32Or | I64Or => Row::from_fn(to, |at| a[at] || b[at]),
        I32Xor | I64Xor => Row::from_fn(to, |at| a[at] != b[at]),
        I32Shl | I64Shl => a.raised(by),
        I32ShrS | I64ShrS | I32ShrU | I64ShrU => {
            Row::from_fn(to, |at| a.extended_bit(at + by, signed))
        }
        I32Rotl | I64Rotl => Row::from_fn(to, |at| a[(at + to - by) % to]),
        I32Rotr | I64Rotr => Row::from_fn(to, |at| a[(at + by) % to]),
        I32Clz | I64Clz => count((0..to).rev().take_while(|&at| !a[at]).count()),
        I32Ctz | I64Ctz => count((0..to).take_while(|&at| !a[at]).count()),
        I32Popcnt | I64Popcnt => count((0..to).filter(|&at| a[at]).count()),

        I32Eqz | I64Eqz => truth(a.is_zero()),
        I32Eq | I64Eq => truth(a == b),
        I32Ne | I64Ne => truth(a != b),
        I32LtS | I64LtS | I32LtU | I64LtU => truth(a.is_less(b, signed)),
        I32GtS | I64GtS | I32GtU | I64GtU => truth(b.is_less(a, signed)),
        I32LeS | I64LeS | I32LeU | I64LeU => truth(!b.is_less(a, signed)),
        I32GeS | I64GeS | I32GeU | I64GeU => truth(!a.is_less(b, signed)),

        I32Extend8S | I64Extend8S => a.resized(8, false).resized(to, true),
        I32Extend16S | I64Extend16S => a.resized(16, false).resized(to, true),
        I64Extend32S => a.resized(32, false).resized(to, true),
        I32WrapI64 | I64ExtendI32S | I64ExtendI32U => a.resized(to, signed),
        I32ReinterpretF32 | I64ReinterpretF64 | F32ReinterpretI32 | F64ReinterpretI64 => a,

        I32TruncF32S | I32TruncF32U | I32TruncF64S | I32TruncF64U | I64TruncF32S | I64TruncF32U
        | I64TruncF64S | I64TruncF64U => return bits(float().whole_part(to, signed)),
        I32TruncSatF32S | I32TruncSatF32U | I32TruncSatF64S | I32TruncSatF64U | I64TruncSatF32S
        | I64TruncSatF32U | I64TruncSatF64S | I64TruncSatF64U => float().saturated(to, signed),
        F32ConvertI32S | F32ConvertI32U | F32ConvertI64S | F32ConvertI64U | F64ConvertI32S
        | F64ConvertI32U | F64ConvertI64S | F64ConvertI64U => {
            Float::of_integer(a, signed).pack(Format::of_width(to))
        }
        F32DemoteF64 | F64PromoteF32 => float().pack(Format::of_width(to)),
        _ => return None,
    };
    bits(Ok(result))
}

/// As [`numeric::extend`](super::numeric::extend).
pub fn extend(op: LoadOp, bits: u64) -> u64 {
    let loaded = Row::new(8 * op.bytes() as usize, bits);
    let signed = op.name().ends_with("_s");
    loaded.resized(op.ty().bits() as usize, signed).bits()
}

fn bits(result: Result<Row, Trap>) -> Option<Result<u64, Trap>> {
    Some(result.map(Row::bits))
}

fn quotient(a: Row, b: Row, signed: bool) -> Result<Row, Trap> {
    let (quotient, _) = divide_magnitudes(a, b, signed)?;
    let negative = a.is_negative(signed) != b.is_negative(signed);
    let quotient = quotient.with_sign(negative, signed);
    quotient.ok_or(Trap::IntegerOverflow)
}

fn remainder(a: Row, b: Row, signed: bool) -> Result<Row, Trap> {
    let (_, remainder) = divide_magnitudes(a, b, signed)?;
    Ok(remainder.negated_if(a.is_negative(signed)))
}

fn divide_magnitudes(a: Row, b: Row, signed: bool) -> Result<(Row, Row), Trap> {
    match b.is_zero() {
        true => Err(Trap::DivideByZero),
        false => Ok(a.magnitude(signed).divide(b.magnitude(signed))),
    }
}

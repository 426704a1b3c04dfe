//! What the operators give for plain numbers. Each function panics on an opcode of another class.

use tierdiff_languages::pawn::{Native, Op, RunError};

/// The new PRI after an opcode of class `Binary` or `Compare`.
#[inline]
pub fn binary(op: Op, pri: i32, alt: i32) -> i32 {
    match op {
        Op::Idxaddr => alt.wrapping_add(pri.wrapping_mul(4)),
        Op::Shl => pri << (alt & 31),
        Op::Shr => (pri as u32 >> (alt & 31)) as i32,
        Op::Sshr => pri >> (alt & 31),
        Op::Smul => pri.wrapping_mul(alt),
        Op::Add => pri.wrapping_add(alt),
        Op::Sub => pri.wrapping_sub(alt),
        Op::SubAlt => alt.wrapping_sub(pri),
        Op::And => pri & alt,
        Op::Or => pri | alt,
        Op::Xor => pri ^ alt,
        _ => branches(op, pri, alt).into(),
    }
}

/// Whether an opcode of class `Branch` jumps, or one of class `Compare` gives 1.
#[inline]
pub fn branches(op: Op, pri: i32, alt: i32) -> bool {
    match op {
        Op::Jzer => pri == 0,
        Op::Jnz => pri != 0,
        Op::Jeq | Op::Eq => pri == alt,
        Op::Jneq | Op::Neq => pri != alt,
        Op::Jsless | Op::Sless => pri < alt,
        Op::Jsleq | Op::Sleq => pri <= alt,
        Op::Jsgrtr | Op::Sgrtr => pri > alt,
        Op::Jsgeq | Op::Sgeq => pri >= alt,
        _ => panic!("{op:?} compares nothing"),
    }
}

/// What an opcode of class `Unary` makes of the register that it reads.
#[inline]
pub fn unary(op: Op, value: i32, operand: i32) -> i32 {
    match op {
        Op::ShlCPri | Op::ShlCAlt => binary(Op::Shl, value, operand),
        Op::Not => (value == 0).into(),
        Op::Neg => value.wrapping_neg(),
        Op::Invert => !value,
        Op::AddC => value.wrapping_add(operand),
        Op::SmulC => value.wrapping_mul(operand),
        Op::EqCPri | Op::EqCAlt => (value == operand).into(),
        Op::IncPri | Op::IncAlt => value.wrapping_add(1),
        Op::DecPri | Op::DecAlt => value.wrapping_sub(1),
        Op::StradjustPri => value.wrapping_add(4) >> 2,
        _ => panic!("{op:?} is not unary"),
    }
}

/// The quotient and the remainder.
#[inline]
pub fn divide(dividend: i32, divisor: i32) -> Result<(i32, i32), RunError> {
    match (dividend, divisor) {
        (_, 0) => Err(RunError::DivideByZero),
        (i32::MIN, -1) => Err(RunError::IntegerOverflow),
        _ => Ok((dividend / divisor, dividend % divisor)),
    }
}

/// The result of a float native, which ignores `y` if it takes one argument. `None` is a NaN whose
/// bits are not dependable.
pub fn float(native: Native, x: i32, y: i32) -> Option<i32> {
    const QUIET: i32 = 0x0040_0000;
    const INVALID: i32 = 0xffc0_0000_u32 as i32;
    let [a, b] = [x, y].map(|bits| f32::from_bits(bits as u32));
    let bits = |value: f32| value.to_bits() as i32;
    // Rust does not promise which NaN an operation gives, so this spells out what x86 does.
    let arithmetic = |result: f32| match (a.is_nan(), b.is_nan()) {
        (true, true) => None,
        (true, false) => Some(x | QUIET),
        (false, true) => Some(y | QUIET),
        (false, false) => Some(if result.is_nan() {
            INVALID
        } else {
            bits(result)
        }),
    };
    let whole = |rounded: f32| {
        let fits = (-2147483648.0..2147483648.0).contains(&rounded);
        if fits { rounded as i32 } else { i32::MIN }
    };
    Some(match native {
        Native::Float => bits(x as f32),
        Native::FloatAdd => arithmetic(a + b)?,
        Native::FloatSub => arithmetic(a - b)?,
        Native::FloatMul => arithmetic(a * b)?,
        Native::FloatDiv => arithmetic(a / b)?,
        Native::FloatMod => bits(Some(a % b).filter(|rest| !rest.is_nan())?),
        Native::FloatAbs => x & i32::MAX,
        Native::FloatGt => (a > b).into(),
        Native::FloatGe => (a >= b).into(),
        Native::FloatLt => (a < b).into(),
        Native::FloatLe => (a <= b).into(),
        Native::FloatEq => (a == b).into(),
        Native::FloatNe => (a != b).into(),
        Native::FloatNot => (a == 0.0 || a.is_nan()).into(),
        Native::FloatCompare => i32::from(a > b) - i32::from(a < b),
        Native::RoundToNearest => whole(a.round_ties_even()),
        Native::RoundToFloor => whole(a.floor()),
        Native::RoundToCeil => whole(a.ceil()),
        Native::RoundToZero => whole(a.trunc()),
        _ => panic!("{native:?} is no float native"),
    })
}

//! The JIT's own constant folder. It shares nothing with the oracles.

use tierdiff_masm::{AluOp, Condition, Division, FloatBinary, FloatCondition, FloatUnary};
use tierdiff_masm::{Shift, Sign, UnaryOp};

use crate::mir::{Op, Type};

/// The bits of an operation's result, from the zero-extended bits of its operands, of which the
/// first has type `from`. An operation with one operand ignores the second.
///
/// Gives nothing where the operation would trap, or where the CPU chooses the bits of a NaN.
#[inline]
pub fn evaluate(op: Op, from: Type, to: Type, lhs: u64, rhs: u64) -> Option<u64> {
    let bits = match op {
        Op::Alu(op) => alu(op, lhs, rhs),
        Op::Shift(op) => shift(op, from, lhs, rhs % from.bits()),
        Op::Divide(op, _) => divide(op, from, lhs, rhs)?,
        Op::Unary(op) => unary(op, from, lhs),
        Op::Extend(size, Sign::Signed) => size.sign_extend(lhs as i64) as u64,
        Op::Extend(size, Sign::Unsigned) => lhs & u64::MAX >> (64 - size.bits()),
        Op::Compare(condition) => compare(condition, from, lhs, rhs).into(),
        Op::Fit(fit) => (fits(fit.op(), from, lhs, rhs) != fit.is_overflow()).into(),
        Op::TruncateWrapping => (f64::from_bits(lhs) % (1u64 << 32) as f64) as i64 as u64,
        Op::Bitcast => lhs,
        Op::FloatBinary(FloatBinary::CopySign) => lhs & !sign_bit(from) | rhs & sign_bit(from),
        Op::FloatUnary(FloatUnary::Abs) => lhs & !sign_bit(from),
        Op::FloatUnary(FloatUnary::Neg) => lhs ^ sign_bit(from),
        Op::FloatBinary(op) => rounded(
            to,
            float_binary(op, widened(from, lhs), widened(from, rhs))?,
        )?,
        Op::FloatUnary(op) => rounded(to, float_unary(op, widened(from, lhs)))?,
        Op::FloatCompare(condition) => {
            float_compare(condition, widened(from, lhs), widened(from, rhs)).into()
        }
        Op::ChangePrecision => rounded(to, widened(from, lhs))?,
        Op::Truncate(sign, traps) => truncate(sign, to, widened(from, lhs), traps.is_none())?,
        Op::ToFloat(sign) => {
            let number = if sign == Sign::Signed {
                i128::from(from.signed(lhs))
            } else {
                lhs.into()
            };
            match to {
                Type::F32 => (number as f32).to_bits().into(),
                _ => (number as f64).to_bits(),
            }
        }
        _ => return None,
    };
    Some(bits & to.mask())
}

pub fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

pub fn alu(op: AluOp, lhs: u64, rhs: u64) -> u64 {
    match op {
        AluOp::Add => lhs.wrapping_add(rhs),
        AluOp::Sub => lhs.wrapping_sub(rhs),
        AluOp::Mul => lhs.wrapping_mul(rhs),
        AluOp::And => lhs & rhs,
        AluOp::Or => lhs | rhs,
        AluOp::Xor => lhs ^ rhs,
    }
}

fn fits(op: AluOp, ty: Type, lhs: u64, rhs: u64) -> bool {
    let (a, b) = (ty.signed(lhs), ty.signed(rhs));
    let exact = match op {
        AluOp::Add => a.checked_add(b),
        AluOp::Sub => a.checked_sub(b),
        _ => a.checked_mul(b),
    };
    exact == Some(ty.signed(alu(op, lhs, rhs)))
}

fn shift(op: Shift, ty: Type, value: u64, count: u64) -> u64 {
    let rest = (ty.bits() - count) % ty.bits();
    match op {
        Shift::Left => value << count,
        Shift::RightSigned => (ty.signed(value) >> count) as u64,
        Shift::RightUnsigned => value >> count,
        Shift::RotateLeft => value << count | value >> rest,
        Shift::RotateRight => value >> count | value << rest,
    }
}

fn divide(op: Division, ty: Type, lhs: u64, rhs: u64) -> Option<u64> {
    let (dividend, divisor) = (ty.signed(lhs), ty.signed(rhs));
    match op {
        _ if rhs == 0 => None,
        Division::SignedQuotient if lhs == sign_bit(ty) && divisor == -1 => None,
        Division::SignedQuotient => Some((dividend / divisor) as u64),
        Division::SignedRemainder => Some(dividend.wrapping_rem(divisor) as u64),
        Division::UnsignedQuotient => Some(lhs / rhs),
        Division::UnsignedRemainder => Some(lhs % rhs),
    }
}

fn unary(op: UnaryOp, ty: Type, value: u64) -> u64 {
    match op {
        UnaryOp::Neg => value.wrapping_neg(),
        UnaryOp::Not => !value,
        UnaryOp::LeadingZeros => u64::from(value.leading_zeros()) + ty.bits() - 64,
        UnaryOp::TrailingZeros => u64::from(value.trailing_zeros()).min(ty.bits()),
        UnaryOp::Population => value.count_ones().into(),
    }
}

fn compare(condition: Condition, ty: Type, lhs: u64, rhs: u64) -> bool {
    let (signed, unsigned) = (ty.signed(lhs).cmp(&ty.signed(rhs)), lhs.cmp(&rhs));
    match condition {
        Condition::Equal => signed.is_eq(),
        Condition::NotEqual => signed.is_ne(),
        Condition::Less => signed.is_lt(),
        Condition::GreaterOrEqual => signed.is_ge(),
        Condition::Greater => signed.is_gt(),
        Condition::LessOrEqual => signed.is_le(),
        Condition::Below => unsigned.is_lt(),
        Condition::AboveOrEqual => unsigned.is_ge(),
        Condition::Above => unsigned.is_gt(),
        Condition::BelowOrEqual => unsigned.is_le(),
    }
}

/// A double has more than twice the digits of a single, so one operation rounds alike in both.
pub fn widened(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn rounded(ty: Type, value: f64) -> Option<u64> {
    (!value.is_nan()).then(|| ty.precision().bits_of(value))
}

fn float_binary(op: FloatBinary, lhs: f64, rhs: f64) -> Option<f64> {
    Some(match op {
        _ if lhs.is_nan() || rhs.is_nan() => return None,
        FloatBinary::Add => lhs + rhs,
        FloatBinary::Sub => lhs - rhs,
        FloatBinary::Mul => lhs * rhs,
        FloatBinary::Div => lhs / rhs,
        FloatBinary::Min => std::cmp::min_by(lhs, rhs, f64::total_cmp),
        FloatBinary::Max => std::cmp::max_by(lhs, rhs, f64::total_cmp),
        FloatBinary::CopySign => lhs.copysign(rhs),
    })
}

fn float_unary(op: FloatUnary, value: f64) -> f64 {
    match op {
        FloatUnary::Abs => value.abs(),
        FloatUnary::Neg => -value,
        FloatUnary::Sqrt => value.sqrt(),
        FloatUnary::Nearest => value.round_ties_even(),
        FloatUnary::Floor => value.floor(),
        FloatUnary::Ceil => value.ceil(),
        FloatUnary::Trunc => value.trunc(),
    }
}

fn float_compare(condition: FloatCondition, lhs: f64, rhs: f64) -> bool {
    use FloatCondition::*;
    let holds = match condition {
        Equal | NotEqual => lhs == rhs,
        Less | NotLess => lhs < rhs,
        LessOrEqual | NotLessOrEqual => lhs <= rhs,
        Greater | NotGreater => lhs > rhs,
        GreaterOrEqual | NotGreaterOrEqual => lhs >= rhs,
        Unordered | Ordered => lhs.is_nan() || rhs.is_nan(),
    };
    holds
        != matches!(
            condition,
            NotEqual | NotLess | NotLessOrEqual | NotGreater | NotGreaterOrEqual | Ordered
        )
}

fn truncate(sign: Sign, to: Type, value: f64, saturates: bool) -> Option<u64> {
    let (whole, half) = (value as i128, i128::from(sign_bit(to)));
    let clamped = match sign {
        Sign::Signed => whole.clamp(-half, half - 1),
        Sign::Unsigned => whole.clamp(0, 2 * half - 1),
    };
    (saturates || clamped == whole && !value.is_nan()).then_some(clamped as u64)
}

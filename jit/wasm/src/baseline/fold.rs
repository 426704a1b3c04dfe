//! The constant folder. It shares nothing with the oracle, or the two could be wrong together.

use tierdiff_masm::{AluOp, Condition, FloatBinary, FloatCondition, FloatUnary, Precision, Shift};
use tierdiff_masm::{Sign, Size, UnaryOp, Width};

use crate::lower::operator::Operator;

/// The result's bits, perhaps with more above its width. An operator with one operand gets it as
/// `lhs`. Traps and NaN results are not folded, but left to the code that would run.
pub fn fold(operator: Operator, lhs: u64, rhs: u64) -> Option<u64> {
    Some(match operator {
        Operator::Alu(op, _) => alu(op, lhs, rhs),
        Operator::Divide(op, width) => {
            let sign = if op.is_signed() {
                Sign::Signed
            } else {
                Sign::Unsigned
            };
            let (dividend, divisor) = (number(width, sign, lhs), number(width, sign, rhs));
            if op.is_remainder() {
                dividend.checked_rem(divisor)? as u64
            } else {
                fitting(dividend.checked_div(divisor)?, (sign, width))?
            }
        }
        Operator::Shift(op, width) => shift(op, width, lhs, rhs as u32 % u32::from(width.bits())),
        Operator::Unary(op, width) => unary(op, width, lhs),
        Operator::IsZero(_) => (lhs == 0).into(),
        Operator::Compare(condition, width) => compare(condition, width, lhs, rhs).into(),
        Operator::Extend(from, sign, _) => number(from, sign, lhs) as u64,
        Operator::FloatBinary(FloatBinary::CopySign, precision) => {
            lhs & !sign_bit(precision) | rhs & sign_bit(precision)
        }
        Operator::FloatBinary(op, precision) => bits(
            precision,
            float_binary(op, float(precision, lhs), float(precision, rhs))?,
        )?,
        Operator::FloatUnary(op, precision) => float_unary(op, precision, lhs)?,
        Operator::FloatCompare(condition, precision) => {
            float_compare(condition, float(precision, lhs), float(precision, rhs))?.into()
        }
        Operator::Truncate(from, to) | Operator::Saturate(from, to) => {
            let value = Some(float(from, lhs)).filter(|value| !value.is_nan())?;
            fitting(value as i128, to)?
        }
        Operator::ToFloat((sign, width), Precision::Single) => {
            (number(width, sign, lhs) as f32).to_bits().into()
        }
        Operator::ToFloat((sign, width), Precision::Double) => {
            (number(width, sign, lhs) as f64).to_bits()
        }
        Operator::ChangePrecision(from @ Precision::Single) => {
            bits(Precision::Double, float(from, lhs))?
        }
        Operator::ChangePrecision(from @ Precision::Double) => {
            bits(Precision::Single, float(from, lhs))?
        }
        Operator::ToBits(_) | Operator::FromBits(_) => lhs,
    })
}

/// The number that some low bits stand for.
fn number(size: impl Into<Size>, sign: Sign, bits: u64) -> i128 {
    let size = size.into();
    match sign {
        Sign::Signed => size.sign_extend(bits as i64).into(),
        Sign::Unsigned => i128::from(bits) & ((1 << size.bits()) - 1),
    }
}

fn fitting(value: i128, (sign, width): (Sign, Width)) -> Option<u64> {
    (number(width, sign, value as u64) == value).then_some(value as u64)
}

fn alu(op: AluOp, lhs: u64, rhs: u64) -> u64 {
    match op {
        AluOp::Add => lhs.wrapping_add(rhs),
        AluOp::Sub => lhs.wrapping_sub(rhs),
        AluOp::Mul => lhs.wrapping_mul(rhs),
        AluOp::And => lhs & rhs,
        AluOp::Or => lhs | rhs,
        AluOp::Xor => lhs ^ rhs,
    }
}

fn shift(op: Shift, width: Width, value: u64, count: u32) -> u64 {
    let rest = u32::from(width.bits()) - count;
    match op {
        Shift::Left => value << count,
        Shift::RightSigned => (number(width, Sign::Signed, value) >> count) as u64,
        Shift::RightUnsigned => value >> count,
        Shift::RotateLeft => value << count | value.unbounded_shr(rest),
        Shift::RotateRight => value >> count | value.unbounded_shl(rest),
    }
}

fn unary(op: UnaryOp, width: Width, value: u64) -> u64 {
    let bits = u32::from(width.bits());
    match op {
        UnaryOp::Neg => value.wrapping_neg(),
        UnaryOp::Not => !value,
        UnaryOp::LeadingZeros => (value.leading_zeros() - (64 - bits)).into(),
        UnaryOp::TrailingZeros => value.trailing_zeros().min(bits).into(),
        UnaryOp::Population => value.count_ones().into(),
    }
}

fn compare(condition: Condition, width: Width, lhs: u64, rhs: u64) -> bool {
    let signed = number(width, Sign::Signed, lhs).cmp(&number(width, Sign::Signed, rhs));
    match condition {
        Condition::Equal => lhs == rhs,
        Condition::NotEqual => lhs != rhs,
        Condition::Less => signed.is_lt(),
        Condition::LessOrEqual => signed.is_le(),
        Condition::Greater => signed.is_gt(),
        Condition::GreaterOrEqual => signed.is_ge(),
        Condition::Below => lhs < rhs,
        Condition::BelowOrEqual => lhs <= rhs,
        Condition::Above => lhs > rhs,
        Condition::AboveOrEqual => lhs >= rhs,
    }
}

fn sign_bit(precision: Precision) -> u64 {
    precision.bits_of(-0.0)
}

/// Singles are computed as doubles. With more than twice the digits, rounding twice does no harm.
fn float(precision: Precision, bits: u64) -> f64 {
    match precision {
        Precision::Single => f32::from_bits(bits as u32).into(),
        Precision::Double => f64::from_bits(bits),
    }
}

fn bits(precision: Precision, value: f64) -> Option<u64> {
    (!value.is_nan()).then(|| precision.bits_of(value))
}

fn float_binary(op: FloatBinary, lhs: f64, rhs: f64) -> Option<f64> {
    let lhs_is_less = lhs.partial_cmp(&rhs)?.then(lhs.total_cmp(&rhs)).is_lt();
    Some(match op {
        FloatBinary::Add => lhs + rhs,
        FloatBinary::Sub => lhs - rhs,
        FloatBinary::Mul => lhs * rhs,
        FloatBinary::Div => lhs / rhs,
        FloatBinary::Min | FloatBinary::Max if lhs_is_less == (op == FloatBinary::Min) => lhs,
        FloatBinary::Min | FloatBinary::Max => rhs,
        FloatBinary::CopySign => lhs.copysign(rhs),
    })
}

fn float_unary(op: FloatUnary, precision: Precision, operand: u64) -> Option<u64> {
    let value = float(precision, operand);
    let result = match op {
        FloatUnary::Abs => return Some(operand & !sign_bit(precision)),
        FloatUnary::Neg => return Some(operand ^ sign_bit(precision)),
        FloatUnary::Sqrt => value.sqrt(),
        FloatUnary::Nearest => value.round_ties_even(),
        FloatUnary::Floor => value.floor(),
        FloatUnary::Ceil => value.ceil(),
        FloatUnary::Trunc => value.trunc(),
    };
    bits(precision, result)
}

fn float_compare(condition: FloatCondition, lhs: f64, rhs: f64) -> Option<bool> {
    match condition {
        FloatCondition::Equal => Some(lhs == rhs),
        FloatCondition::NotEqual => Some(lhs != rhs),
        FloatCondition::Less => Some(lhs < rhs),
        FloatCondition::LessOrEqual => Some(lhs <= rhs),
        FloatCondition::Greater => Some(lhs > rhs),
        FloatCondition::GreaterOrEqual => Some(lhs >= rhs),
        _ => None,
    }
}

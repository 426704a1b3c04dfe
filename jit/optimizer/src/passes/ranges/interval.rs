//! Intervals of signed integers, and what each operation does to them.

use tierdiff_masm::Condition::{self, *};
use tierdiff_masm::{AluOp, Division, Shift, Sign, Size, UnaryOp};

use crate::mir::{Op, Type, negated};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const BOOLEAN: Self = Self { low: 0, high: 1 };

    pub const fn exactly(value: i64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    /// All that `size` bits widen to.
    #[inline]
    pub fn of_size(size: Size, sign: Sign) -> Self {
        let high = i64::MAX >> (64 - size.bits());
        match sign {
            Sign::Unsigned if size != Size::S64 => Self {
                low: 0,
                high: 2 * high + 1,
            },
            _ => Self { low: !high, high },
        }
    }

    #[inline]
    pub fn full(ty: Type) -> Self {
        Self::of_size(ty.size(), Sign::Signed)
    }

    /// The interval between two exact results, unless one of them wraps.
    #[inline]
    pub fn fitting(ty: Type, low: i128, high: i128) -> Option<Self> {
        let exact = Self {
            low: low.try_into().ok()?,
            high: high.try_into().ok()?,
        };
        Self::full(ty).contains(exact).then_some(exact)
    }

    #[inline]
    pub fn ends(self) -> (i128, i128) {
        (self.low.into(), self.high.into())
    }

    /// The least and the greatest member, read without a sign.
    #[inline]
    pub fn unsigned(self, ty: Type) -> (u64, u64) {
        if self.has(0) && self.has(-1) {
            (0, ty.mask())
        } else {
            (self.low as u64 & ty.mask(), self.high as u64 & ty.mask())
        }
    }

    #[inline]
    pub fn only(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    #[inline]
    pub fn has(self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    /// The members that stand in this relation to some member of `other`, if there are any.
    pub fn narrowed(self, ty: Type, condition: Condition, other: Self) -> Option<Self> {
        let within = |low: i128, high: i128| {
            let (low, high) = (low.max(self.low.into()), high.min(self.high.into()));
            (low <= high).then_some(Self {
                low: low as i64,
                high: high as i64,
            })
        };
        // Unsigned numbers from the sign bit up are the negative ones.
        let modulus = i128::from(ty.mask()) + 1;
        let unsigned = |low: i128, high: i128| {
            let halves = [within(low, high), within(low - modulus, high - modulus)];
            halves.into_iter().flatten().reduce(Self::union)
        };
        let ((low, high), (least, greatest)) = (other.ends(), other.unsigned(ty));
        match condition {
            Equal => within(low, high),
            NotEqual if other.only() == Some(self.low) => within(low + 1, i128::MAX),
            NotEqual if other.only() == Some(self.high) => within(i128::MIN, high - 1),
            NotEqual => Some(self),
            Less => within(i128::MIN, high - 1),
            LessOrEqual => within(i128::MIN, high),
            Greater => within(low + 1, i128::MAX),
            GreaterOrEqual => within(low, i128::MAX),
            Below => unsigned(0, i128::from(greatest) - 1),
            BelowOrEqual => unsigned(0, greatest.into()),
            Above => unsigned(i128::from(least) + 1, modulus - 1),
            AboveOrEqual => unsigned(least.into(), modulus - 1),
        }
    }
}

/// The results of an operation whose first operand has type `from`, if they are not all of `to`.
#[inline]
pub fn transfer(op: Op, from: Type, to: Type, lhs: Interval, rhs: Interval) -> Option<Interval> {
    let (low, high) = lhs.ends();
    let up_to = |high: i128| Interval::fitting(to, 0, high);
    match op {
        Op::Alu(op) => alu(op, to, lhs, rhs),
        Op::Shift(op) => shift(
            op,
            to,
            lhs,
            rhs.only().map(|count| count as u64 % to.bits()),
        ),
        Op::Divide(op, _) => divide(op, to, lhs, rhs),
        Op::Unary(UnaryOp::Neg) => Interval::fitting(to, -high, -low),
        Op::Unary(UnaryOp::Not) => Interval::fitting(to, !high, !low),
        Op::Unary(_) => up_to(to.bits().into()),
        Op::Extend(size, sign) => {
            let widened = Interval::of_size(
                size,
                if size == to.size() {
                    Sign::Signed
                } else {
                    sign
                },
            );
            Some(if widened.contains(lhs) { lhs } else { widened })
        }
        Op::Fit(fit) => Some(match alu(fit.op(), from, lhs, rhs) {
            Some(_) => Interval::exactly((!fit.is_overflow()).into()),
            None => Interval::BOOLEAN,
        }),
        Op::Compare(condition) => {
            let can_be = |condition| i64::from(lhs.narrowed(from, condition, rhs).is_some());
            let (can_fail, can_hold) = (can_be(negated(condition)), can_be(condition));
            Some(Interval {
                low: (1 - can_fail).min(can_hold),
                high: can_hold,
            })
        }
        _ => None,
    }
}

fn alu(op: AluOp, ty: Type, lhs: Interval, rhs: Interval) -> Option<Interval> {
    let ((a, b), (c, d)) = (lhs.ends(), rhs.ends());
    match op {
        AluOp::Add => Interval::fitting(ty, a + c, b + d),
        AluOp::Sub => Interval::fitting(ty, a - d, b - c),
        AluOp::Mul => {
            let corners = [a * c, a * d, b * c, b * d].into_iter();
            Interval::fitting(ty, corners.clone().min()?, corners.max()?)
        }
        AluOp::And => {
            let high = [lhs, rhs]
                .iter()
                .filter(|side| side.low >= 0)
                .map(|side| side.high)
                .min()?;
            Some(Interval { low: 0, high })
        }
        AluOp::Or | AluOp::Xor if a >= 0 && c >= 0 => {
            let low = if op == AluOp::Or { a.max(c) } else { 0 };
            Interval::fitting(
                ty,
                low,
                (b.max(d) as u128 + 1).next_power_of_two() as i128 - 1,
            )
        }
        AluOp::Or | AluOp::Xor => None,
    }
}

fn shift(op: Shift, ty: Type, value: Interval, count: Option<u64>) -> Option<Interval> {
    let ((low, high), (least, greatest)) = (value.ends(), value.unsigned(ty));
    match (op, count) {
        (Shift::Left, Some(count)) => Interval::fitting(ty, low << count, high << count),
        (Shift::RightSigned, Some(count)) => Interval::fitting(ty, low >> count, high >> count),
        (Shift::RightSigned, None) => Interval::fitting(ty, low.min(0), high.max(-1)),
        (Shift::RightUnsigned, Some(count)) => {
            Interval::fitting(ty, (least >> count).into(), (greatest >> count).into())
        }
        (Shift::RightUnsigned, None) => Interval::fitting(ty, 0, greatest.into()),
        _ => None,
    }
}

fn divide(op: Division, ty: Type, dividend: Interval, divisor: Interval) -> Option<Interval> {
    let ((low, high), (first, last)) = (dividend.ends(), divisor.ends());
    let (greatest, (least_divisor, greatest_divisor)) =
        (dividend.unsigned(ty).1, divisor.unsigned(ty));
    match op {
        Division::UnsignedQuotient => {
            Interval::fitting(ty, 0, (greatest / least_divisor.max(1)).into())
        }
        Division::UnsignedRemainder => Interval::fitting(
            ty,
            0,
            greatest.min(greatest_divisor.saturating_sub(1)).into(),
        ),
        Division::SignedQuotient if first > 0 => {
            Interval::fitting(ty, low.min(0) / first, high.max(0) / first)
        }
        Division::SignedQuotient => None,
        Division::SignedRemainder => {
            let most = (first.abs().max(last.abs()) - 1).max(0);
            Interval::fitting(ty, low.clamp(-most, 0), high.clamp(0, most))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::mir::Hazards;
    use crate::passes::evaluate;

    fn operations() -> Vec<Op> {
        let extensions = [Size::S8, Size::S16, Size::S32]
            .map(|size| [Sign::Signed, Sign::Unsigned].map(|sign| Op::Extend(size, sign)));
        (AluOp::ALL.iter().map(|&op| Op::Alu(op)))
            .chain(Shift::ALL.iter().map(|&op| Op::Shift(op)))
            .chain(
                Division::ALL
                    .iter()
                    .map(|&op| Op::Divide(op, Hazards::default())),
            )
            .chain(UnaryOp::ALL.iter().map(|&op| Op::Unary(op)))
            .chain(
                Condition::ALL
                    .iter()
                    .map(|&condition| Op::Compare(condition)),
            )
            .chain(extensions.into_iter().flatten())
            .collect()
    }

    /// A number beside a power of two, or its negation.
    fn edge() -> impl Strategy<Value = u64> {
        (
            select(&[0, 1, 2, 5, 7, 8, 15, 16, 30, 31, 32, 62, 63]),
            -2..=2i64,
            any::<bool>(),
        )
            .prop_map(|(exponent, step, is_negated)| {
                let value = (1u64 << exponent).wrapping_add_signed(step);
                if is_negated {
                    value.wrapping_neg()
                } else {
                    value
                }
            })
    }

    proptest! {
        #![proptest_config(Config { cases: 30_000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_result_is_left_out(
            op in select(operations()),
            [from, other] in [select(&[Type::I32, Type::I64]), select(&[Type::I32, Type::I64])],
            lhs in proptest::collection::vec(edge(), 1..4),
            rhs in proptest::collection::vec(edge(), 1..4),
        ) {
            let to = match op {
                Op::Compare(_) => Type::I32,
                Op::Extend(..) => other,
                _ => from,
            };
            let hull = |members: &[u64]| members.iter().map(|&bits| Interval::exactly(from.signed(bits))).reduce(Interval::union).unwrap();
            let claimed = transfer(op, from, to, hull(&lhs), hull(&rhs)).unwrap_or(Interval::full(to));
            for (x, y) in lhs.iter().flat_map(|x| rhs.iter().map(move |y| (x & from.mask(), y & from.mask()))) {
                let result = evaluate(op, from, to, x, y);
                prop_assert!(result.is_none_or(|bits| claimed.has(to.signed(bits))));
                if let (Op::Compare(condition), Some(1)) = (op, result) {
                    prop_assert!(hull(&lhs).narrowed(from, condition, hull(&rhs)).is_some_and(|rest| rest.has(from.signed(x))));
                }
            }
        }
    }
}

//! Comparisons as values. Branches, selects and booleans all take one, so no compiler ever holds
//! the CPU's flags between two operations.

use crate::operands::{FloatOperand, Operand, Precision, Size, Width};
use crate::operations::{AluOp, family};

// In each family, a condition and its negation are neighbours.
family! {
    /// A relation between two integers.
    Condition {
        /// `lhs == rhs`.
        Equal "equal",
        /// `lhs != rhs`.
        NotEqual "not_equal",
        /// Signed `lhs < rhs`.
        Less "less",
        /// Signed `lhs >= rhs`.
        GreaterOrEqual "greater_or_equal",
        /// Signed `lhs > rhs`.
        Greater "greater",
        /// Signed `lhs <= rhs`.
        LessOrEqual "less_or_equal",
        /// Unsigned `lhs < rhs`.
        Below "below",
        /// Unsigned `lhs >= rhs`.
        AboveOrEqual "above_or_equal",
        /// Unsigned `lhs > rhs`.
        Above "above",
        /// Unsigned `lhs <= rhs`.
        BelowOrEqual "below_or_equal",
    }
}

impl Condition {
    /// The condition that gives the same answer with the operands exchanged.
    pub const fn mirrored(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Less => Self::Greater,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Greater => Self::Less,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Below => Self::Above,
            Self::AboveOrEqual => Self::BelowOrEqual,
            Self::Above => Self::Below,
            Self::BelowOrEqual => Self::AboveOrEqual,
        }
    }
}

family! {
    /// What is asked of the bits that a mask selects.
    TestCondition {
        /// None is set.
        Zero "zero",
        /// Some are set.
        NonZero "non_zero",
    }
}

family! {
    /// A relation between two floats. With a NaN, only `Unordered` and those named `Not` hold.
    FloatCondition {
        /// `lhs == rhs`.
        Equal "equal",
        /// `lhs != rhs`.
        NotEqual "not_equal",
        /// `lhs < rhs`.
        Less "less",
        /// `!(lhs < rhs)`.
        NotLess "not_less",
        /// `lhs <= rhs`.
        LessOrEqual "less_or_equal",
        /// `!(lhs <= rhs)`.
        NotLessOrEqual "not_less_or_equal",
        /// `lhs > rhs`.
        Greater "greater",
        /// `!(lhs > rhs)`.
        NotGreater "not_greater",
        /// `lhs >= rhs`.
        GreaterOrEqual "greater_or_equal",
        /// `!(lhs >= rhs)`.
        NotGreaterOrEqual "not_greater_or_equal",
        /// Either is a NaN.
        Unordered "unordered",
        /// Neither is a NaN.
        Ordered "ordered",
    }
}

family! {
    /// Whether the exact result of signed arithmetic fits its width.
    Fit {
        /// `lhs + rhs` fits.
        Sum "sum_fits",
        /// `lhs + rhs` overflows.
        NotSum "sum_overflows",
        /// `lhs - rhs` fits.
        Difference "difference_fits",
        /// `lhs - rhs` overflows.
        NotDifference "difference_overflows",
        /// `lhs * rhs` fits.
        Product "product_fits",
        /// `lhs * rhs` overflows.
        NotProduct "product_overflows",
    }
}

impl Fit {
    /// The arithmetic that is asked about.
    #[inline]
    pub const fn op(self) -> AluOp {
        [AluOp::Add, AluOp::Sub, AluOp::Mul][self as usize / 2]
    }

    /// Whether it holds on overflow.
    #[inline]
    pub const fn is_overflow(self) -> bool {
        self as usize % 2 == 1
    }

    /// The question with the opposite answer.
    #[inline]
    pub const fn negated(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }
}

/// A question about two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    /// Compares two integers.
    Compare(Size, Condition, Operand, Operand),
    /// Looks at the bits that two integers have in common.
    Test(Size, TestCondition, Operand, Operand),
    /// Compares two floats.
    Float(Precision, FloatCondition, FloatOperand, FloatOperand),
    /// Tries arithmetic on two integers, and keeps no result. So an overflow leaves nothing to undo.
    Fit(Width, Fit, Operand, Operand),
}

impl Predicate {
    /// Holds when `value` is not zero.
    #[inline]
    pub fn non_zero(size: impl Into<Size>, value: impl Into<Operand>) -> Self {
        Self::Compare(
            size.into(),
            Condition::NotEqual,
            value.into(),
            Operand::Imm(0),
        )
    }

    /// Holds exactly when this one does not.
    #[inline]
    pub const fn negated(mut self) -> Self {
        match &mut self {
            Self::Compare(_, holds, ..) => *holds = Condition::ALL[*holds as usize ^ 1],
            Self::Test(_, holds, ..) => *holds = TestCondition::ALL[*holds as usize ^ 1],
            Self::Float(_, holds, ..) => *holds = FloatCondition::ALL[*holds as usize ^ 1],
            Self::Fit(_, holds, ..) => *holds = holds.negated(),
        }
        self
    }
}

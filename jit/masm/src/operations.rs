//! The families of operations, as values, so that compilers can be driven by tables.

use crate::layout::Label;

macro_rules! family {
    ($(#[$doc:meta])* $family:ident { $($(#[$about:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $family {
            $($(#[$about])* $variant,)*
        }

        impl $family {
            /// Every member of the family.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in listings.
            #[inline]
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}
pub(crate) use family;

family! {
    /// Wrapping arithmetic and logic on two integers.
    AluOp {
        /// `lhs + rhs`.
        Add "add",
        /// `lhs - rhs`.
        Sub "sub",
        /// `lhs & rhs`.
        And "and",
        /// `lhs | rhs`.
        Or "or",
        /// `lhs ^ rhs`.
        Xor "xor",
        /// `lhs * rhs`.
        Mul "mul",
    }
}

family! {
    /// Shifts and rotations. The count is taken modulo the width.
    Shift {
        /// Shifts zeros in at the bottom.
        Left "lshift",
        /// Shifts copies of the sign in at the top.
        RightSigned "rshift",
        /// Shifts zeros in at the top.
        RightUnsigned "urshift",
        /// Rotates towards the top.
        RotateLeft "rotate_left",
        /// Rotates towards the bottom.
        RotateRight "rotate_right",
    }
}

family! {
    /// Division that rounds towards zero.
    Division {
        /// The quotient of signed numbers.
        SignedQuotient "div",
        /// The quotient of unsigned numbers.
        UnsignedQuotient "udiv",
        /// The remainder of signed numbers, which has the dividend's sign.
        SignedRemainder "rem",
        /// The remainder of unsigned numbers.
        UnsignedRemainder "urem",
    }
}

impl Division {
    /// Whether the operands are signed.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::SignedQuotient | Self::SignedRemainder)
    }

    /// Whether the result is the remainder.
    #[inline]
    pub const fn is_remainder(self) -> bool {
        matches!(self, Self::SignedRemainder | Self::UnsignedRemainder)
    }
}

family! {
    /// Operations on one integer.
    UnaryOp {
        /// Wrapping negation.
        Neg "neg",
        /// Flips every bit.
        Not "not",
        /// The zeros above the highest one: the width, for 0.
        LeadingZeros "count_leading_zeros",
        /// The zeros below the lowest one: the width, for 0.
        TrailingZeros "count_trailing_zeros",
        /// The number of ones.
        Population "count_population",
    }
}

family! {
    /// Operations on two floats.
    FloatBinary {
        /// `lhs + rhs`.
        Add "add",
        /// `lhs - rhs`.
        Sub "sub",
        /// `lhs * rhs`.
        Mul "mul",
        /// `lhs / rhs`.
        Div "div",
        /// The lesser, where -0 is less than +0; a quiet NaN if either is a NaN.
        Min "min",
        /// The greater, where +0 is greater than -0; a quiet NaN if either is a NaN.
        Max "max",
        /// The bits of `lhs` with the sign of `rhs`.
        CopySign "copy_sign",
    }
}

family! {
    /// Operations on one float. Rounding keeps the sign of a zero and quiets a NaN.
    FloatUnary {
        /// Clears the sign bit.
        Abs "abs",
        /// Flips the sign bit.
        Neg "negate",
        /// The square root.
        Sqrt "sqrt",
        /// Rounds to the nearest whole number, and ties to the even one.
        Nearest "round_to_even",
        /// Rounds down.
        Floor "floor",
        /// Rounds up.
        Ceil "ceil",
        /// Rounds towards zero.
        Trunc "round_toward_zero",
    }
}

/// What becomes of a float whose whole part does not fit the integer that it is truncated to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutOfRange {
    /// It gives the nearest integer that fits, and a NaN gives 0.
    Saturate,
    /// Control leaves, with the destination untouched.
    Branch {
        /// Where to go for a NaN.
        nan: Label,
        /// Where to go for any other value.
        overflow: Label,
    },
}

//! The operations under names that carry their width, for code that is not driven by a table.

use crate::layout::Label;
use crate::macro_assembler::MacroAssembler;
use crate::operands::Precision::{Double, Single};
use crate::operands::Sign::{Signed, Unsigned};
use crate::operands::Size::{S8, S16, S32, S64};
use crate::operands::Width::{W32, W64};
use crate::operands::{Address, FloatOperand, Operand};
use crate::operations::{AluOp, Division, FloatBinary, FloatUnary, Shift, UnaryOp};
use crate::predicate::{Condition, FloatCondition, Predicate, TestCondition};
use crate::registers::{Fpr, Gpr};

/// Each row names a general operation with its leading arguments filled in.
macro_rules! named {
    ($general:ident $parameters:tt: $($name:ident $fixed:tt)*) => {
        impl MacroAssembler {
            $(named!(@one $general $name $fixed $parameters);)*
        }
    };
    (@one $general:ident $name:ident ($($fixed:expr),*) ($($parameter:ident: $type:ty),*)) => {
        #[doc = concat!("[`Self::", stringify!($general), "`] with `", stringify!($($fixed),*), "`.")]
        #[track_caller]
        #[inline]
        pub fn $name(&mut self, $($parameter: $type),*) {
            self.$general($($fixed,)* $($parameter),*);
        }
    };
}

named! { mov(dst: Gpr, src: impl Into<Operand>): move32(W32) move64(W64) move_ptr(W64) }
named! { mov(dst: Gpr, src: Address): load32(W32) load64(W64) load_ptr(W64) }
named! { lea(dst: Gpr, src: Address): lea32(W32) lea64(W64) lea_ptr(W64) }

named! { store(dst: Address, src: impl Into<Operand>):
    store8(S8) store16(S16) store32(S32) store64(S64) store_ptr(S64)
}

named! { extend(dst: Gpr, src: impl Into<Operand>):
    zero_extend8(S8, Unsigned, W32) zero_extend16(S16, Unsigned, W32) zero_extend32(S32, Unsigned, W64)
    sign_extend8_to32(S8, Signed, W32) sign_extend16_to32(S16, Signed, W32)
    sign_extend8_to64(S8, Signed, W64) sign_extend16_to64(S16, Signed, W64)
    sign_extend32_to64(S32, Signed, W64)
}

named! { alu(dst: Gpr, lhs: impl Into<Operand>, rhs: impl Into<Operand>):
    add32(AluOp::Add, W32) add64(AluOp::Add, W64) add_ptr(AluOp::Add, W64)
    sub32(AluOp::Sub, W32) sub64(AluOp::Sub, W64) sub_ptr(AluOp::Sub, W64)
    mul32(AluOp::Mul, W32) mul64(AluOp::Mul, W64)
    and32(AluOp::And, W32) and64(AluOp::And, W64)
    or32(AluOp::Or, W32) or64(AluOp::Or, W64)
    xor32(AluOp::Xor, W32) xor64(AluOp::Xor, W64)
}

named! { shift(dst: Gpr, value: impl Into<Operand>, count: impl Into<Operand>):
    lshift32(Shift::Left, W32) lshift64(Shift::Left, W64)
    rshift32(Shift::RightSigned, W32) rshift64(Shift::RightSigned, W64)
    urshift32(Shift::RightUnsigned, W32) urshift64(Shift::RightUnsigned, W64)
    rotate_left32(Shift::RotateLeft, W32) rotate_left64(Shift::RotateLeft, W64)
    rotate_right32(Shift::RotateRight, W32) rotate_right64(Shift::RotateRight, W64)
}

named! { divide(dst: Gpr, lhs: impl Into<Operand>, rhs: impl Into<Operand>):
    div32(Division::SignedQuotient, W32) div64(Division::SignedQuotient, W64)
    udiv32(Division::UnsignedQuotient, W32) udiv64(Division::UnsignedQuotient, W64)
    rem32(Division::SignedRemainder, W32) rem64(Division::SignedRemainder, W64)
    urem32(Division::UnsignedRemainder, W32) urem64(Division::UnsignedRemainder, W64)
}

named! { unary(dst: Gpr, src: impl Into<Operand>):
    neg32(UnaryOp::Neg, W32) neg64(UnaryOp::Neg, W64)
    not32(UnaryOp::Not, W32) not64(UnaryOp::Not, W64)
    count_leading_zeros32(UnaryOp::LeadingZeros, W32) count_leading_zeros64(UnaryOp::LeadingZeros, W64)
    count_trailing_zeros32(UnaryOp::TrailingZeros, W32) count_trailing_zeros64(UnaryOp::TrailingZeros, W64)
    count_population32(UnaryOp::Population, W32) count_population64(UnaryOp::Population, W64)
}

named! { move_fp(dst: Fpr, src: impl Into<FloatOperand>): move_float(Single) move_double(Double) }
named! { store_fp(dst: Address, src: impl Into<FloatOperand>): store_float(Single) store_double(Double) }

named! { fp_binary(dst: Fpr, lhs: impl Into<FloatOperand>, rhs: impl Into<FloatOperand>):
    add_float(FloatBinary::Add, Single) add_double(FloatBinary::Add, Double)
    sub_float(FloatBinary::Sub, Single) sub_double(FloatBinary::Sub, Double)
    mul_float(FloatBinary::Mul, Single) mul_double(FloatBinary::Mul, Double)
    div_float(FloatBinary::Div, Single) div_double(FloatBinary::Div, Double)
}

named! { fp_unary(dst: Fpr, src: impl Into<FloatOperand>):
    abs_float(FloatUnary::Abs, Single) abs_double(FloatUnary::Abs, Double)
    negate_float(FloatUnary::Neg, Single) negate_double(FloatUnary::Neg, Double)
    sqrt_float(FloatUnary::Sqrt, Single) sqrt_double(FloatUnary::Sqrt, Double)
}

/// Each row names the branch and the boolean of one kind of [`Predicate`] at one width.
macro_rules! named_predicates {
    ($kind:ident($condition:ty, $operand:ty): $($branch:ident $set:ident($width:expr))*) => {
        impl MacroAssembler {$(
            #[doc = concat!("[`Self::branch`] on a [`Predicate::", stringify!($kind), "`].")]
            #[track_caller]
            #[inline]
            pub fn $branch(
                &mut self,
                condition: $condition,
                lhs: impl Into<$operand>,
                rhs: impl Into<$operand>,
                target: Label,
            ) {
                self.branch(Predicate::$kind($width, condition, lhs.into(), rhs.into()), target);
            }

            #[doc = concat!("[`Self::set`] from a [`Predicate::", stringify!($kind), "`].")]
            #[track_caller]
            #[inline]
            pub fn $set(
                &mut self,
                condition: $condition,
                dst: Gpr,
                lhs: impl Into<$operand>,
                rhs: impl Into<$operand>,
            ) {
                self.set(dst, Predicate::$kind($width, condition, lhs.into(), rhs.into()));
            }
        )*}
    };
}

named_predicates! { Compare(Condition, Operand):
    branch8 compare8(S8) branch16 compare16(S16) branch32 compare32(S32) branch64 compare64(S64)
    branch_ptr compare_ptr(S64)
}

named_predicates! { Test(TestCondition, Operand):
    branch_test8 test8(S8) branch_test16 test16(S16) branch_test32 test32(S32) branch_test64 test64(S64)
}

named_predicates! { Float(FloatCondition, FloatOperand):
    branch_float compare_float(Single) branch_double compare_double(Double)
}

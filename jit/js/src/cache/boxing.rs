//! The steps that know how values are boxed, in terms of plainer ones. Stubs and MIR both come from here.

use tierdiff_masm::Condition::{self, *};
use tierdiff_masm::{AluOp, Fit, FloatCondition, Sign, Size};
use tierdiff_optimizer::{Access, Op, Type};

use super::{Guard, Rep, heaps};
use crate::memory::Value;

const LOW_HALF: Op = Op::Extend(Size::S32, Sign::Unsigned);

pub trait Backend {
    type Value: Copy;

    fn constant(&mut self, ty: Type, bits: u64) -> Self::Value;
    fn compute(&mut self, op: Op, ty: Type, operands: &[Self::Value]) -> Self::Value;
    fn guard(&mut self, guard: Guard, condition: Self::Value);

    /// Whether a value is known to be an int32 above zero.
    fn is_positive(&self, _: Self::Value) -> bool {
        false
    }

    fn int(&mut self, int: i32) -> Self::Value {
        self.constant(Type::I32, (int as u32).into())
    }

    fn double(&mut self, number: f64) -> Self::Value {
        self.constant(Type::F64, number.to_bits())
    }

    fn with_bits(&mut self, op: AluOp, ty: Type, value: Self::Value, bits: u64) -> Self::Value {
        let constant = self.constant(ty, bits);
        self.compute(Op::Alu(op), ty, &[value, constant])
    }

    fn compare(&mut self, lhs: Self::Value, relation: Condition, rhs: Self::Value) -> Self::Value {
        self.compute(Op::Compare(relation), Type::I32, &[lhs, rhs])
    }

    fn require(&mut self, guard: Guard, lhs: Self::Value, relation: Condition, rhs: Self::Value) {
        let holds = self.compare(lhs, relation, rhs);
        self.guard(guard, holds);
    }

    fn require_sign(&mut self, guard: Guard, int: Self::Value, relation: Condition) {
        let zero = self.int(0);
        self.require(guard, int, relation, zero);
    }

    fn bits(&mut self, value: Self::Value) -> Self::Value {
        self.compute(Op::Bitcast, Type::I64, &[value])
    }

    /// Whether a tagged value's bits under a mask stand in this relation to a pattern.
    fn masked(
        &mut self,
        value: Self::Value,
        mask: u64,
        relation: Condition,
        pattern: u64,
    ) -> Self::Value {
        let bits = self.bits(value);
        let (kept, pattern) = (
            self.with_bits(AluOp::And, Type::I64, bits, mask),
            self.constant(Type::I64, pattern),
        );
        self.compare(kept, relation, pattern)
    }

    fn guard_cell(&mut self, value: Self::Value) {
        let is_cell = self.masked(value, Value::NOT_CELL, Equal, 0);
        self.guard(Guard::Type, is_cell);
    }

    fn guard_shape(&mut self, cell: Self::Value, shape: Self::Value) {
        let actual = self.compute(
            Op::Load(Access::new(heaps::SHAPE, Size::S32, 0)),
            Type::I32,
            &[cell],
        );
        self.require(Guard::Shape, actual, Equal, shape);
    }

    fn widen(&mut self, int: Self::Value) -> Self::Value {
        self.compute(Op::ToFloat(Sign::Signed), Type::F64, &[int])
    }

    /// Guards that an integer has the very same value as a double.
    fn guard_exact(&mut self, int: Self::Value, double: Self::Value) {
        let back = self.widen(int);
        let (before, after) = (self.bits(double), self.bits(back));
        self.require(Guard::Whole, before, Equal, after);
    }

    fn narrow(&mut self, double: Self::Value) -> Self::Value {
        let int = self.compute(Op::TruncateWrapping, Type::I32, &[double]);
        self.guard_exact(int, double);
        int
    }

    /// Makes any NaN the one that can be boxed.
    fn purify(&mut self, double: Self::Value) -> Self::Value {
        let is_number = self.compute(
            Op::FloatCompare(FloatCondition::Ordered),
            Type::I32,
            &[double, double],
        );
        let nan = self.double(f64::NAN);
        self.compute(Op::Select, Type::F64, &[is_number, double, nan])
    }

    fn unbox(&mut self, rep: Rep, value: Self::Value) -> Self::Value {
        let (bits, tag) = (self.bits(value), self.constant(Type::I64, Value::INT32_TAG));
        match rep {
            Rep::Int32 => {
                self.require(Guard::Type, bits, AboveOrEqual, tag);
                self.compute(LOW_HALF, Type::I32, &[bits])
            }
            Rep::Double => {
                let least = self.constant(Type::I64, Value::DOUBLE_OFFSET);
                self.require(Guard::Type, bits, AboveOrEqual, least);
                let int = self.compute(LOW_HALF, Type::I32, &[bits]);
                let widened = self.widen(int);
                let shifted = self.with_bits(
                    AluOp::Add,
                    Type::I64,
                    bits,
                    Value::DOUBLE_OFFSET.wrapping_neg(),
                );
                let (double, is_double) = (
                    self.compute(Op::Bitcast, Type::F64, &[shifted]),
                    self.compare(bits, Below, tag),
                );
                self.compute(Op::Select, Type::F64, &[is_double, double, widened])
            }
            Rep::Boolean => {
                let holds = self.masked(value, !1, Equal, Value::FALSE.0);
                self.guard(Guard::Type, holds);
                let low = self.compute(LOW_HALF, Type::I32, &[bits]);
                self.with_bits(AluOp::And, Type::I32, low, 1)
            }
            Rep::Tagged => value,
        }
    }

    fn boxed(&mut self, rep: Rep, value: Self::Value) -> Self::Value {
        let (conversion, tag) = match rep {
            Rep::Int32 => (LOW_HALF, Value::INT32_TAG),
            Rep::Boolean => (LOW_HALF, Value::FALSE.0),
            Rep::Double => (Op::Bitcast, Value::DOUBLE_OFFSET),
            Rep::Tagged => return value,
        };
        let bits = self.compute(conversion, Type::I64, &[value]);
        let bits = self.with_bits(AluOp::Add, Type::I64, bits, tag);
        self.compute(Op::Bitcast, Type::Tagged, &[bits])
    }

    fn checked(&mut self, fit: Fit, lhs: Self::Value, rhs: Self::Value) -> Self::Value {
        let fits = self.compute(Op::Fit(fit), Type::I32, &[lhs, rhs]);
        self.guard(Guard::Overflow, fits);
        let result = self.compute(Op::Alu(fit.op()), Type::I32, &[lhs, rhs]);
        if fit == Fit::Product && !self.is_positive(lhs) && !self.is_positive(rhs) {
            let signs = self.compute(Op::Alu(AluOp::Or), Type::I32, &[lhs, rhs]);
            self.guard_zero(result, signs);
        }
        result
    }

    /// Guards that an integer result is not zero while `signs` is negative.
    fn guard_zero(&mut self, result: Self::Value, signs: Self::Value) {
        let zero = self.int(0);
        let is_zero = self.compare(result, Equal, zero);
        let signs = self.compute(Op::Select, Type::I32, &[is_zero, signs, zero]);
        self.require_sign(Guard::MinusZero, signs, GreaterOrEqual);
    }
}

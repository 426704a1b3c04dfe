//! Stubs for operators.
//!
//! A site starts with int32s. Once an input or the result has been another number it stays a double,
//! and the stub for that takes the place of the earlier ones.

use tierdiff_languages::js::BinaryOp::{self, *};
use tierdiff_languages::js::UpdateOp;
use tierdiff_masm::{
    AluOp, Condition, Division, Fault, Fit, FloatBinary, FloatCondition, FloatUnary, Shift, Sign,
};
use tierdiff_optimizer::{Hazards, Op, Type};

use super::attach::Recipe;
use super::{Backend, Guard, Id, Rep, Step, heaps};
use crate::bytecode::Operation;
use crate::memory::Value;
use crate::memory::cell::{ATOM, LENGTH};
use crate::runtime::arithmetic;

/// The result's place among the inputs, in a site's record of doubles.
pub const RESULT: usize = 7;

/// The number that a primitive other than a string stands for.
pub fn numeric(value: Value) -> Option<f64> {
    match value {
        Value::UNDEFINED => Some(f64::NAN),
        Value::NULL | Value::FALSE => Some(0.0),
        Value::TRUE => Some(1.0),
        _ => value.as_number(),
    }
}

impl Recipe<'_> {
    /// Whether an input or the result is a double, now that it has been this.
    pub fn is_double(&mut self, index: usize, seen: Value) -> bool {
        let (doubles, bit) = (&self.site.history.doubles, 1 << index);
        if seen.is_number() && seen.as_int32().is_none() && doubles.get() & bit == 0 {
            doubles.set(doubles.get() | bit);
            self.supersedes = true;
        }
        doubles.get() & bit != 0
    }

    /// Whether a numeric input is to be read as an int32.
    pub fn is_int(&mut self, index: usize) -> bool {
        match self.seen(index) {
            Value::UNDEFINED => false,
            seen => !seen.is_number() || !self.is_double(index, seen),
        }
    }

    /// Whether all of these inputs are. Each is noted, whatever the others are.
    pub fn are_ints(&mut self, inputs: std::ops::Range<usize>) -> bool {
        inputs.filter(|&index| !self.is_int(index)).count() == 0
    }

    /// An input that is an int32, a boolean or null this time.
    pub fn int32(&mut self, index: usize) -> Id {
        let (input, seen) = (self.input(index), self.seen(index));
        match seen {
            Value::TRUE | Value::FALSE => self.unboxed(Rep::Boolean, input),
            Value::NULL => {
                self.require_type(input, seen);
                self.int(0)
            }
            _ => self.unboxed(Rep::Int32, input),
        }
    }

    /// A numeric input as a double.
    pub fn float(&mut self, index: usize) -> Id {
        if self.is_int(index) {
            let int = self.int32(index);
            return self.widen(int);
        }
        if self.seen(index) == Value::UNDEFINED {
            self.typed_input(index);
            return self.double(f64::NAN);
        }
        let input = self.input(index);
        self.unboxed(Rep::Double, input)
    }

    /// A numeric input modulo 2^32.
    pub fn wrapped(&mut self, index: usize) -> Id {
        if self.is_int(index) {
            return self.int32(index);
        }
        let double = self.float(index);
        self.compute(Op::TruncateWrapping, Type::I32, &[double])
    }

    /// Gives a double, as an int32 if the result has always been one.
    pub fn give_number(&mut self, double: Id, seen: f64) {
        if self.is_double(RESULT, seen.into()) {
            return self.give(Rep::Double, double);
        }
        let int = self.narrow(double);
        self.give(Rep::Int32, int);
    }

    pub fn give_unsigned(&mut self, int: Id, seen: Value) {
        if self.is_double(RESULT, seen) {
            return self.give_computed(Rep::Double, Op::ToFloat(Sign::Unsigned), &[int]);
        }
        self.require_sign(Guard::Overflow, int, Condition::GreaterOrEqual);
        self.give(Rep::Int32, int);
    }

    pub fn give_computed(&mut self, rep: Rep, op: Op, operands: &[Id]) {
        let result = self.compute(op, rep.ty(), operands);
        self.give(rep, result);
    }

    fn give_checked(&mut self, fit: Fit, lhs: Id, rhs: Id) {
        let result = self.add(Step::Checked(fit, lhs, rhs));
        self.give(Rep::Int32, result);
    }

    /// Whether the first inputs and the result are all int32s.
    fn is_all_int(&mut self, inputs: usize, result: f64) -> bool {
        self.are_ints(0..inputs) && !self.is_double(RESULT, result.into())
    }

    pub fn unary(&mut self, operation: Operation) -> Option<()> {
        let seen = numeric(self.seen(0))?;
        let (fit, other, result) = match operation {
            Operation::Update(UpdateOp::Increment) => (Fit::Sum, 1, seen + 1.0),
            Operation::Update(UpdateOp::Decrement) => (Fit::Sum, -1, seen - 1.0),
            Operation::Negate => (Fit::Product, -1, -seen),
            _ => (Fit::Sum, 0, seen),
        };
        let is_int = self.is_all_int(1, result);
        let value = if is_int { self.int32(0) } else { self.float(0) };
        match (operation, is_int) {
            (Operation::ToNumber, true) => self.give(Rep::Int32, value),
            (Operation::ToNumber, false) => self.give(Rep::Double, value),
            (Operation::Negate, false) => {
                self.give_computed(Rep::Double, Op::FloatUnary(FloatUnary::Neg), &[value])
            }
            (_, true) => {
                let other = self.int(other);
                self.give_checked(fit, value, other);
            }
            (_, false) => {
                let other = self.double(other.into());
                self.give_computed(
                    Rep::Double,
                    Op::FloatBinary(FloatBinary::Add),
                    &[value, other],
                );
            }
        }
        Some(())
    }

    pub fn binary(&mut self, op: BinaryOp) -> Option<()> {
        if matches!(op, Equal | NotEqual | StrictEqual | StrictNotEqual) {
            return self.equality(op);
        }
        let (left, right) = (numeric(self.seen(0))?, numeric(self.seen(1))?);
        let result = || arithmetic(op, left, right);
        match op {
            Add => self.basic(Some(Fit::Sum), FloatBinary::Add, result()),
            Subtract => self.basic(Some(Fit::Difference), FloatBinary::Sub, result()),
            Multiply => self.basic(Some(Fit::Product), FloatBinary::Mul, result()),
            Divide => self.basic(None, FloatBinary::Div, result()),
            Remainder => self.remainder(left, right)?,
            Less | LessEqual | Greater | GreaterEqual => self.comparison(op),
            _ => self.bitwise(op, result()),
        }
        Some(())
    }

    fn basic(&mut self, fit: Option<Fit>, op: FloatBinary, result: f64) {
        match (self.is_all_int(2, result), fit) {
            (true, Some(fit)) => {
                let (lhs, rhs) = (self.int32(0), self.int32(1));
                self.give_checked(fit, lhs, rhs);
            }
            (is_int, _) => {
                let operands = [self.float(0), self.float(1)];
                let double = self.compute(Op::FloatBinary(op), Type::F64, &operands);
                if is_int {
                    self.give_number(double, result)
                } else {
                    self.give(Rep::Double, double)
                }
            }
        }
    }

    fn bitwise(&mut self, op: BinaryOp, result: f64) {
        let operands = [self.wrapped(0), self.wrapped(1)];
        let machine = match op {
            BitAnd => Op::Alu(AluOp::And),
            BitOr => Op::Alu(AluOp::Or),
            BitXor => Op::Alu(AluOp::Xor),
            ShiftLeft => Op::Shift(Shift::Left),
            ShiftRight => Op::Shift(Shift::RightSigned),
            _ => Op::Shift(Shift::RightUnsigned),
        };
        let int = self.compute(machine, Type::I32, &operands);
        if op == ShiftRightUnsigned {
            self.give_unsigned(int, result.into())
        } else {
            self.give(Rep::Int32, int)
        }
    }

    fn remainder(&mut self, left: f64, right: f64) -> Option<()> {
        let rest = |op| Op::Divide(op, Hazards::default());
        if self.is_all_int(2, left % right) && right > 0.0 {
            let (lhs, rhs) = (self.int32(0), self.int32(1));
            self.require_sign(Guard::Sign, rhs, Condition::Greater);
            if left >= 0.0 {
                self.require_sign(Guard::Sign, lhs, Condition::GreaterOrEqual);
                self.give_computed(Rep::Int32, rest(Division::UnsignedRemainder), &[lhs, rhs]);
            } else {
                let int = self.compute(rest(Division::SignedRemainder), Type::I32, &[lhs, rhs]);
                if !self.vm.has_fault(Fault::JsRemainderZero) {
                    self.guard_zero(int, lhs);
                }
                self.give(Rep::Int32, int);
            }
            return Some(());
        }
        if self.are_ints(0..2) && right > 0.0 {
            let (lhs, rhs) = (self.int32(0), self.int32(1));
            self.require_sign(Guard::Sign, rhs, Condition::Greater);
            let int = self.compute(rest(Division::SignedRemainder), Type::I32, &[lhs, rhs]);
            let operands = [self.widen(int), self.widen(lhs)];
            self.give_computed(
                Rep::Double,
                Op::FloatBinary(FloatBinary::CopySign),
                &operands,
            );
            return Some(());
        }
        // Whole numbers below 2^63 are still divided as integers.
        let is_whole = |number: f64| {
            number.is_sign_positive() && number.fract() == 0.0 && number < i64::MAX as f64
        };
        (is_whole(left) && is_whole(right) && right != 0.0).then_some(())?;
        let [lhs, rhs] = [0, 1].map(|index| {
            let (double, most) = (self.float(index), self.constant(Type::I64, i64::MAX as u64));
            let whole = self.compute(Op::Truncate(Sign::Signed, None), Type::I64, &[double]);
            self.guard_exact(whole, double);
            self.require(Guard::Sign, whole, Condition::Below, most);
            whole
        });
        let zero = self.constant(Type::I64, 0);
        self.require(Guard::Sign, rhs, Condition::NotEqual, zero);
        let whole = self.compute(rest(Division::UnsignedRemainder), Type::I64, &[lhs, rhs]);
        let double = self.widen(whole);
        self.give_number(double, left % right);
        Some(())
    }

    fn comparison(&mut self, op: BinaryOp) {
        let (int, float) = match op {
            Less => (Condition::Less, FloatCondition::Less),
            LessEqual => (Condition::LessOrEqual, FloatCondition::LessOrEqual),
            Greater => (Condition::Greater, FloatCondition::Greater),
            GreaterEqual => (Condition::GreaterOrEqual, FloatCondition::GreaterOrEqual),
            Equal | StrictEqual => (Condition::Equal, FloatCondition::Equal),
            _ => (Condition::NotEqual, FloatCondition::NotEqual),
        };
        let (op, operands) = match self.are_ints(0..2) {
            true => (Op::Compare(int), [self.int32(0), self.int32(1)]),
            false => (Op::FloatCompare(float), [self.float(0), self.float(1)]),
        };
        self.give_computed(Rep::Boolean, op, &operands);
    }

    fn equality(&mut self, op: BinaryOp) -> Option<()> {
        let (seen, is_strict) = (
            [self.seen(0), self.seen(1)],
            matches!(op, StrictEqual | StrictNotEqual),
        );
        let relation = if matches!(op, Equal | StrictEqual) {
            Condition::Equal
        } else {
            Condition::NotEqual
        };
        let side = |test: fn(Value) -> bool| seen.into_iter().rposition(test);
        let both = |test: fn(Value) -> bool| seen.into_iter().all(test);
        let result = if let Some(index) =
            side(|it| !it.is_number() && it.as_string().is_none()).filter(|_| is_strict)
        {
            // Such a value is equal to nothing but its own bits.
            let (own, other) = (self.typed_input(index), self.input(1 - index));
            self.compare(other, relation, own)
        } else if let Some(index) = side(Value::is_nullish) {
            self.typed_input(index);
            let other = self.input(1 - index);
            self.masked(other, !Value::UNDEFINED_BIT, relation, Value::NULL.0)
        } else if both(|it| it.as_object().is_some()) {
            let (lhs, rhs) = (self.typed_input(0), self.typed_input(1));
            self.compare(lhs, relation, rhs)
        } else if both(|it| it.as_string().is_some_and(|string| string.word(ATOM) != 0)) {
            let [lhs, rhs] = [0, 1].map(|index| {
                let string = self.typed_input(index);
                let atom = self.word(Type::I32, heaps::RUNTIME, string, ATOM);
                self.require_sign(Guard::Type, atom, Condition::NotEqual);
                atom
            });
            self.compare(lhs, relation, rhs)
        } else {
            return both(|it| numeric(it).is_some()).then(|| self.comparison(op));
        };
        self.give(Rep::Boolean, result);
        Some(())
    }

    pub fn truth(&mut self, truth: bool) {
        let seen = self.seen(0);
        if seen.is_number() && !self.is_int(0) {
            let (double, zero) = (self.float(0), self.double(0.0));
            let size = self.compute(Op::FloatUnary(FloatUnary::Abs), Type::F64, &[double]);
            let relation = match (truth, self.vm.has_fault(Fault::JsTruthyNan)) {
                (true, false) => FloatCondition::Greater,
                (false, false) => FloatCondition::NotGreater,
                (true, true) => FloatCondition::NotEqual,
                (false, true) => FloatCondition::Equal,
            };
            return self.give_computed(Rep::Boolean, Op::FloatCompare(relation), &[size, zero]);
        }
        let int = if seen.as_string().is_some() {
            let string = self.typed_input(0);
            self.word(Type::I32, heaps::FIXED, string, LENGTH)
        } else if seen.is_number() || seen.as_boolean().is_some() {
            self.int32(0)
        } else {
            self.typed_input(0);
            self.int(seen.is_truthy().into())
        };
        let (zero, relation) = (
            self.int(0),
            if truth {
                Condition::NotEqual
            } else {
                Condition::Equal
            },
        );
        self.give_computed(Rep::Boolean, Op::Compare(relation), &[int, zero]);
    }
}

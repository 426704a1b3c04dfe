//! Strength reduction: multiplication and division by constants.
//!
//! Division multiplies by a rounded-up reciprocal, after Granlund and Montgomery's "Division by
//! invariant integers using multiplication".

use tierdiff_masm::AluOp::{self, Add, And, Mul, Sub};
use tierdiff_masm::Shift::{self, Left, RightSigned, RightUnsigned};
use tierdiff_masm::{Division, Fault, FloatBinary, Sign, Size, UnaryOp};

use super::evaluate::widened;
use crate::analysis::Cfg;
use crate::mir::{Graph, Op, Type, Value};
use crate::rewrite::{Fuel, Rewrite};

pub fn run(graph: &mut Graph, cfg: &Cfg, fuel: &mut Fuel) {
    for &block in &cfg.order {
        graph.edit_block(block, |graph, value| {
            let (op, ty) = (graph[value].op, graph[value].ty);
            if matches!(
                op,
                Op::Alu(Mul) | Op::Divide(..) | Op::FloatBinary(FloatBinary::Div)
            ) && let Some((lhs, constant)) = graph.matching_constant(value, op)
                && let Some(cheaper) = (Reducer { graph, fuel, ty }).reduce(op, lhs, constant)
            {
                graph.replace(value, cheaper);
            }
        });
    }
}

struct Reducer<'a> {
    graph: &'a mut Graph,
    fuel: &'a mut Fuel,
    ty: Type,
}

impl Reducer<'_> {
    fn reduce(&mut self, op: Op, lhs: Value, constant: u64) -> Option<Value> {
        match op {
            Op::Divide(op, _) => self.divide(op, lhs, constant),
            Op::Alu(_) => self.multiply(lhs, constant),
            _ => self.divide_float(lhs, constant),
        }
    }

    fn alu(&mut self, op: AluOp, lhs: Value, rhs: Value) -> Value {
        self.graph.add(Op::Alu(op), self.ty, &[lhs, rhs])
    }

    fn shift(&mut self, op: Shift, value: Value, count: impl Into<u64>) -> Value {
        match count.into() {
            0 => value,
            count => self.graph.add_with_constant(Op::Shift(op), value, count),
        }
    }

    fn multiply(&mut self, value: Value, factor: u64) -> Option<Value> {
        // Instruction selection makes one `lea` of the sum.
        let is_sum = matches!(factor, 3 | 5 | 9);
        ((is_sum || factor.is_power_of_two()) && self.fuel.spend(Rewrite::MultiplyByShift)).then(
            || {
                let shifted = self.shift(Left, value, factor.ilog2());
                if is_sum {
                    self.alu(Add, value, shifted)
                } else {
                    shifted
                }
            },
        )
    }

    fn divide_float(&mut self, dividend: Value, bits: u64) -> Option<Value> {
        let divisor = widened(self.ty, bits);
        let reciprocal = self.ty.precision().bits_of(divisor.recip());
        let is_power_of_two = |value: f64| {
            value.is_normal() && value.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1
        };
        (is_power_of_two(divisor)
            && is_power_of_two(widened(self.ty, reciprocal))
            && self.fuel.spend(Rewrite::FloatReciprocal))
        .then(|| {
            self.graph
                .add_with_constant(Op::FloatBinary(FloatBinary::Mul), dividend, reciprocal)
        })
    }

    fn divide(&mut self, op: Division, dividend: Value, divisor: u64) -> Option<Value> {
        let signed = self.ty.signed(divisor);
        let magnitude = if op.is_signed() {
            signed.unsigned_abs()
        } else {
            divisor
        };
        let rewrite = if magnitude.is_power_of_two() {
            Rewrite::DivideByShift
        } else {
            Rewrite::DivideByMultiply
        };
        // These two may trap.
        if divisor == 0
            || op == Division::SignedQuotient && signed == -1
            || !self.fuel.spend(rewrite)
        {
            return None;
        }
        let quotient = match (op, rewrite) {
            (Division::UnsignedRemainder, Rewrite::DivideByShift) => {
                return Some(
                    self.graph
                        .add_with_constant(Op::Alu(And), dividend, divisor - 1),
                );
            }
            (Division::UnsignedQuotient, Rewrite::DivideByShift) => {
                self.shift(RightUnsigned, dividend, divisor.ilog2())
            }
            (_, Rewrite::DivideByShift) => self.signed_by_shift(dividend, magnitude.ilog2().into()),
            _ if op.is_signed() => self.signed_by_multiply(dividend, magnitude),
            _ => self.unsigned_by_multiply(dividend, magnitude),
        };
        Some(if op.is_remainder() {
            let product = match rewrite {
                Rewrite::DivideByShift => self.shift(Left, quotient, magnitude.ilog2()),
                _ => self
                    .graph
                    .add_with_constant(Op::Alu(Mul), quotient, magnitude),
            };
            self.alu(Sub, dividend, product)
        } else if op.is_signed() && signed < 0 {
            self.graph
                .add(Op::Unary(UnaryOp::Neg), self.ty, &[quotient])
        } else {
            quotient
        })
    }

    /// A shift rounds down, so a negative dividend first gets the divisor less one added.
    fn signed_by_shift(&mut self, dividend: Value, exponent: u64) -> Value {
        if exponent == 0 {
            return dividend;
        }
        let sign = self.shift(RightSigned, dividend, exponent - 1);
        let bias = self.shift(RightUnsigned, sign, self.ty.bits() - exponent);
        let biased = self.alu(Add, dividend, bias);
        self.shift(RightSigned, biased, exponent)
    }

    /// `(value * factor) >> (bits + extra)`, with a product of twice the width. The factor is unsigned.
    fn high_product(&mut self, sign: Sign, value: Value, factor: u64, extra: u32) -> Value {
        let right = if sign == Sign::Signed {
            RightSigned
        } else {
            RightUnsigned
        };
        if self.ty == Type::I32 {
            let wide = self
                .graph
                .add(Op::Extend(Size::S32, sign), Type::I64, &[value]);
            let product = self.graph.add_with_constant(Op::Alu(Mul), wide, factor);
            let high = self.shift(right, product, 32 + extra);
            return self
                .graph
                .add(Op::Extend(Size::S32, Sign::Unsigned), Type::I32, &[high]);
        }
        let mut high = self
            .graph
            .add_with_constant(Op::MultiplyHigh(sign), value, factor);
        if sign == Sign::Signed && factor.cast_signed() < 0 {
            high = self.alu(Add, high, value);
        }
        self.shift(right, high, extra)
    }

    /// The least whole number above `2^(bits + extra) / divisor`, which is no power of two.
    fn reciprocal(&self, divisor: u64, extra: u32) -> u128 {
        (u128::MAX >> (128 - self.ty.bits() - u64::from(extra))) / u128::from(divisor) + 1
    }

    fn signed_by_multiply(&mut self, dividend: Value, divisor: u64) -> Value {
        let factor = self.reciprocal(divisor, divisor.ilog2());
        let rounded_down =
            self.high_product(Sign::Signed, dividend, factor as u64, divisor.ilog2());
        let is_negative = self.shift(RightUnsigned, dividend, self.ty.bits() - 1);
        self.alu(Add, rounded_down, is_negative)
    }

    fn unsigned_by_multiply(&mut self, dividend: Value, divisor: u64) -> Value {
        let log = divisor.ilog2();
        let factor = self.reciprocal(divisor, log);
        let error = factor * u128::from(divisor) - (1 << (self.ty.bits() + u64::from(log)));
        if error <= 1 << log || self.fuel.has_fault(Fault::MagicCorrection) {
            return self.high_product(Sign::Unsigned, dividend, factor as u64, log);
        }
        // The factor needs one bit more than the type has. That bit adds the dividend itself, which
        // is done by halves so that it cannot overflow.
        let factor = self.reciprocal(divisor, log + 1) as u64 & self.ty.mask();
        let high = self.high_product(Sign::Unsigned, dividend, factor, 0);
        let difference = self.alu(Sub, dividend, high);
        let half = self.shift(RightUnsigned, difference, 1u32);
        let sum = self.alu(Add, half, high);
        self.shift(RightUnsigned, sum, log)
    }
}

//! Integers and floats. Every cell is an integer, and the optimiser cancels casts that meet.

use tierdiff_languages::pawn::RunError;
use tierdiff_masm::Condition::{Equal, Less, NotEqual};
use tierdiff_masm::{AluOp, Division, Fault, FloatUnary, Shift, Sign};
use tierdiff_optimizer::Type::{F32, I32};
use tierdiff_optimizer::{Hazards, Op, Value};

use super::{Activation, Translator};
use crate::steps::{Operator, Reg};

impl Translator<'_> {
    pub(super) fn compute(&mut self, operator: Operator, lhs: Value, rhs: Value) -> Value {
        let builder = &mut self.builder;
        match operator {
            Operator::Alu(op) => self.alu(op, lhs, rhs),
            Operator::Shift(op) => builder.add(Op::Shift(op), I32, &[lhs, rhs]),
            Operator::Compare(condition) => self.compare(condition, lhs, rhs),
            Operator::Index => {
                let two = builder.constant(I32, 2);
                let bytes = builder.add(Op::Shift(Shift::Left), I32, &[rhs, two]);
                self.alu(AluOp::Add, bytes, lhs)
            }
            Operator::Float(op) => {
                let operands = [lhs, rhs].map(|cell| builder.add(Op::Bitcast, F32, &[cell]));
                let result = builder.add(Op::FloatBinary(op), F32, &operands);
                builder.add(Op::Bitcast, I32, &[result])
            }
            Operator::FloatCompare(condition) => {
                let operands = [lhs, rhs].map(|cell| builder.add(Op::Bitcast, F32, &[cell]));
                builder.add(Op::FloatCompare(condition), I32, &operands)
            }
            Operator::ToFloat => {
                let result = builder.add(Op::ToFloat(Sign::Signed), F32, &[lhs]);
                builder.add(Op::Bitcast, I32, &[result])
            }
            Operator::Round(direction) => {
                let mut value = builder.add(Op::Bitcast, F32, &[lhs]);
                if direction != FloatUnary::Trunc {
                    value = builder.add(Op::FloatUnary(direction), F32, &[value]);
                }
                builder.add(Op::Truncate(Sign::Signed, None), I32, &[value])
            }
        }
    }

    /// The checks stand apart from the two results, so that the one that is not used is dropped.
    pub(super) fn divide(&mut self, this: &mut Activation, dividend: Value, divisor: Value) {
        let [zero, minus_one, least] = [0, -1, i32::MIN].map(|constant| self.constant(constant));
        self.fail_if(Equal, divisor, zero, RunError::DivideByZero);
        let (negates, is_least) = (
            self.compare(Equal, divisor, minus_one),
            self.compare(Equal, dividend, least),
        );
        let overflows = self.alu(AluOp::And, negates, is_least);
        self.fail_unless_zero(overflows, RunError::IntegerOverflow);

        let [mut quotient, remainder] =
            [Division::SignedQuotient, Division::SignedRemainder].map(|op| {
                self.builder.add(
                    Op::Divide(op, Hazards::default()),
                    I32,
                    &[dividend, divisor],
                )
            });
        if self.builder.has_fault(Fault::PawnFlooredDivide) {
            let signs = self.alu(AluOp::Xor, dividend, divisor);
            let (is_negative, is_inexact) = (
                self.compare(Less, signs, zero),
                self.compare(NotEqual, remainder, zero),
            );
            let rounds_down = self.alu(AluOp::And, is_negative, is_inexact);
            quotient = self.alu(AluOp::Sub, quotient, rounds_down);
        }
        self.set(this, Reg::Pri, quotient);
        self.set(this, Reg::Alt, remainder);
    }
}

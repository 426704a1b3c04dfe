//! Integers and floats.

use tierdiff_languages::pawn::RunError;
use tierdiff_masm::Condition::{Equal, NotEqual};
use tierdiff_masm::Fpr::{Xmm0, Xmm1};
use tierdiff_masm::Precision::Single;
use tierdiff_masm::Width::W32;
use tierdiff_masm::{
    Address, AluOp, FloatOperand, FloatUnary, Fpr, Operand, OutOfRange, Scale, Sign,
};

use super::{ALT, Compiler, PRI, operand};
use crate::blocks::{FROM, TO};
use crate::steps::{Input, Operator, Place};

const INT32: (Sign, tierdiff_masm::Width) = (Sign::Signed, W32);

impl Compiler<'_> {
    pub(super) fn compute(&mut self, operator: Operator, to: Place, inputs: [Input; 2]) {
        let (result, [lhs, rhs]) = (Self::destination(to), inputs.map(operand));
        match operator {
            Operator::Alu(op)
                if let Operand::Mem(cell) = lhs
                    && op != AluOp::Mul
                    && inputs[0] == to.into() =>
            {
                return self.masm.alu_in_memory(op, W32, cell, rhs);
            }
            Operator::Alu(AluOp::Sub) if inputs[0] == 0.into() => self.masm.neg32(result, rhs),
            Operator::Alu(AluOp::Xor) if inputs[1] == (-1).into() => self.masm.not32(result, lhs),
            Operator::Alu(op) => self.masm.alu(op, W32, result, lhs, rhs),
            Operator::Shift(op) => self.masm.shift(op, W32, result, lhs, rhs),
            Operator::Compare(condition) => self.masm.compare32(condition, result, lhs, rhs),
            Operator::Index => {
                let (base, index) = (
                    self.in_register(inputs[0], TO),
                    self.in_register(inputs[1], FROM),
                );
                self.masm
                    .lea32(result, Address::indexed(base, index, Scale::Four, 0));
            }
            Operator::Float(op) => {
                let (lhs, rhs) = (self.float(lhs, Xmm0), self.float(rhs, Xmm1));
                self.masm.fp_binary(op, Single, Xmm0, lhs, rhs);
                self.masm.fp_to_bits(Single, result, Xmm0);
            }
            Operator::FloatCompare(condition) => {
                let (lhs, rhs) = (self.float(lhs, Xmm0), self.float(rhs, Xmm1));
                self.masm.compare_float(condition, result, lhs, rhs);
            }
            Operator::ToFloat => {
                self.masm.int_to_fp(INT32, Single, Xmm0, lhs);
                self.masm.fp_to_bits(Single, result, Xmm0);
            }
            Operator::Round(direction) => {
                let mut value = self.float(lhs, Xmm0);
                if direction != FloatUnary::Trunc {
                    self.masm.fp_unary(direction, Single, Xmm0, value);
                    value = Xmm0.into();
                }
                self.masm
                    .truncate(Single, INT32, result, value, OutOfRange::Saturate);
            }
        }
        self.set(to, result.into());
    }

    /// The float with the bits of a cell.
    fn float(&mut self, cell: Operand, spare: Fpr) -> FloatOperand {
        match cell {
            Operand::Mem(address) => address.into(),
            Operand::Imm(bits) => FloatOperand::Imm((bits as u32).into()),
            Operand::Reg(register) => {
                self.masm.bits_to_fp(Single, spare, register);
                spare.into()
            }
        }
    }

    pub(super) fn divide(&mut self, [dividend, divisor]: [Input; 2]) {
        self.masm.move32(TO, operand(dividend));
        self.masm.move32(FROM, operand(divisor));
        if !matches!(divisor, Input::Constant(..-1 | 1..)) {
            let fits = self.masm.label();
            self.fail_if(Equal, FROM, 0, RunError::DivideByZero);
            self.masm.branch32(NotEqual, FROM, -1, fits);
            self.fail_if(Equal, TO, i32::MIN, RunError::IntegerOverflow);
            self.masm.bind(fits);
        }
        self.masm.div32(PRI, TO, FROM);
        self.masm.mul32(FROM, FROM, PRI);
        self.masm.sub32(ALT, TO, FROM);
    }
}

//! The numeric operators.

use tierdiff_languages::observation::Trap;
use tierdiff_masm::Condition::{Equal, NotEqual};
use tierdiff_masm::{AluOp, Division, Fault, Gpr, MacroAssembler, Operand, OutOfRange, Predicate};
use tierdiff_masm::{Shift, Size, Width};

use super::Machine;
use super::operator::Operator;
use crate::abi::TEMP;

#[inline]
pub fn numeric(machine: &mut impl Machine, operator: Operator) {
    match operator {
        Operator::Alu(op, width) => {
            let (rhs, lhs, dst) = (
                machine.pop_integer(),
                machine.pop_integer(),
                machine.push_integer(),
            );
            machine.masm().alu(op, width, dst, lhs, rhs);
        }
        Operator::Divide(op, width) => divide(machine, op, width),
        Operator::Shift(op, width) => {
            let (count, value, dst) = (
                machine.pop_integer(),
                machine.pop_integer(),
                machine.push_integer(),
            );
            machine.masm().shift(op, width, dst, value, count);
        }
        Operator::Unary(op, width) => {
            let (src, dst) = (machine.pop_integer(), machine.push_integer());
            machine.masm().unary(op, width, dst, src);
        }
        Operator::IsZero(width) => {
            let value = machine.pop_integer();
            machine.push_predicate(Predicate::non_zero(width, value).negated());
        }
        Operator::Compare(condition, width) => {
            let (rhs, lhs) = (machine.pop_integer(), machine.pop_integer());
            machine.push_predicate(Predicate::Compare(width.into(), condition, lhs, rhs));
        }
        Operator::Extend(from, sign, to) => {
            let (src, dst) = (machine.pop_integer(), machine.push_integer());
            machine.masm().extend(from, sign, to, dst, src);
        }
        Operator::FloatBinary(op, precision) => {
            let (rhs, lhs, dst) = (
                machine.pop_float(),
                machine.pop_float(),
                machine.push_float(),
            );
            machine.masm().fp_binary(op, precision, dst, lhs, rhs);
        }
        Operator::FloatUnary(op, precision) => {
            let (src, dst) = (machine.pop_float(), machine.push_float());
            machine.masm().fp_unary(op, precision, dst, src);
        }
        Operator::FloatCompare(condition, precision) => {
            let (rhs, lhs) = (machine.pop_float(), machine.pop_float());
            machine.push_predicate(Predicate::Float(precision, condition, lhs, rhs));
        }
        Operator::Truncate(from, to) => {
            let (src, dst) = (machine.pop_float(), machine.push_integer());
            let nan = machine.exit(Trap::InvalidConversion);
            let overflow = machine.exit(Trap::IntegerOverflow);
            machine
                .masm()
                .truncate(from, to, dst, src, OutOfRange::Branch { nan, overflow });
        }
        Operator::Saturate(from, to) => {
            let (src, dst) = (machine.pop_float(), machine.push_integer());
            machine
                .masm()
                .truncate(from, to, dst, src, OutOfRange::Saturate);
        }
        Operator::ToFloat(from, to) => {
            let (src, dst) = (machine.pop_integer(), machine.push_float());
            machine.masm().int_to_fp(from, to, dst, src);
        }
        Operator::ChangePrecision(from) => {
            let (src, dst) = (machine.pop_float(), machine.push_float());
            machine.masm().change_precision(from, dst, src);
        }
        Operator::ToBits(precision) => {
            let (src, dst) = (machine.pop_float(), machine.push_integer());
            machine.masm().fp_to_bits(precision, dst, src);
        }
        Operator::FromBits(precision) => {
            let (src, dst) = (machine.pop_integer(), machine.push_float());
            machine.masm().bits_to_fp(precision, dst, src);
        }
    }
}

fn divide(machine: &mut impl Machine, op: Division, width: Width) {
    let (rhs, lhs, dst) = (
        machine.pop_integer(),
        machine.pop_integer(),
        machine.push_integer(),
    );
    let size = Size::from(width);
    let divisor = match rhs {
        Operand::Imm(value) => Some(size.sign_extend(value)),
        _ => None,
    };
    if let Some(divisor @ 2..) = divisor
        && divisor.count_ones() == 1
    {
        return divide_by_power_of_two(machine.masm(), op, width, dst, lhs, divisor);
    }

    if matches!(divisor, None | Some(0)) {
        let by_zero = machine.exit(Trap::DivideByZero);
        machine
            .masm()
            .branch(Predicate::non_zero(width, rhs).negated(), by_zero);
    }
    let done = machine.masm().label();
    if op.is_signed() && matches!(divisor, None | Some(-1)) {
        // The CPU faults on the least number and -1, even when only the remainder is wanted.
        let ordinary = machine.masm().label();
        machine.masm().branch(
            Predicate::Compare(size, NotEqual, rhs, Operand::Imm(-1)),
            ordinary,
        );
        if op.is_remainder() && !machine.masm().has_fault(Fault::RemainderOverflow) {
            machine.masm().move32(dst, 0);
            machine.masm().jump(done);
        } else {
            let least = Operand::Imm(-1 << (width.bits() - 1));
            let overflow = machine.exit(Trap::IntegerOverflow);
            machine
                .masm()
                .branch(Predicate::Compare(size, Equal, lhs, least), overflow);
        }
        machine.masm().bind(ordinary);
    }
    machine.masm().divide(op, width, dst, lhs, rhs);
    machine.masm().bind(done);
}

fn divide_by_power_of_two(
    masm: &mut MacroAssembler,
    op: Division,
    width: Width,
    dst: Gpr,
    dividend: Operand,
    divisor: i64,
) {
    let (exponent, bits) = (divisor.trailing_zeros(), u32::from(width.bits()));
    match op {
        Division::UnsignedQuotient => {
            masm.shift(Shift::RightUnsigned, width, dst, dividend, exponent)
        }
        Division::UnsignedRemainder => masm.alu(AluOp::And, width, dst, dividend, divisor - 1),
        Division::SignedQuotient if masm.has_fault(Fault::DivShift) => {
            masm.shift(Shift::RightSigned, width, dst, dividend, exponent);
        }
        Division::SignedQuotient | Division::SignedRemainder => {
            // A shift rounds down, so a negative dividend first gets `divisor - 1` added.
            masm.shift(Shift::RightSigned, width, TEMP, dividend, bits - 1);
            masm.shift(Shift::RightUnsigned, width, TEMP, TEMP, bits - exponent);
            masm.alu(AluOp::Add, width, TEMP, TEMP, dividend);
            if op.is_remainder() {
                masm.alu(AluOp::And, width, TEMP, TEMP, -divisor);
                masm.alu(AluOp::Sub, width, dst, dividend, TEMP);
            } else {
                masm.shift(Shift::RightSigned, width, dst, TEMP, exponent);
            }
        }
    }
}

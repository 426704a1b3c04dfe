//! Integer operations, in every operand form.

use proptest::sample::select;
use tierdiff_masm::Precision::Double;
use tierdiff_masm::*;

use crate::machine::*;

pub fn widened(size: impl Into<Size>, sign: Sign, value: u64) -> i128 {
    let size = size.into();
    match sign {
        Sign::Signed => size.sign_extend(value as i64).into(),
        Sign::Unsigned => (value & mask(size)).into(),
    }
}

fn alu(op: AluOp, lhs: u64, rhs: u64) -> u64 {
    match op {
        AluOp::Add => lhs.wrapping_add(rhs),
        AluOp::Sub => lhs.wrapping_sub(rhs),
        AluOp::And => lhs & rhs,
        AluOp::Or => lhs | rhs,
        AluOp::Xor => lhs ^ rhs,
        AluOp::Mul => lhs.wrapping_mul(rhs),
    }
}

#[test]
fn arithmetic() {
    let operands = (select(AluOp::ALL), width(), gpr(), input(), input());
    check(Double, operands, |machine, (op, width, dst, lhs, rhs)| {
        let operands = (machine.operand(lhs), machine.operand(rhs));
        machine.masm.alu(op, width, dst, operands.0, operands.1);
        Some(Effect::Gpr(
            dst,
            alu(op, machine.value(lhs), machine.value(rhs)) & mask(width),
        ))
    });
}

#[test]
fn arithmetic_in_memory() {
    check(
        Double,
        (select(AluOp::ALL), width(), cell(), input()),
        |machine, (op, width, dst, src)| {
            let (address, operand) = (machine.address(dst), machine.operand(src));
            machine.masm.alu_in_memory(op, width, address, operand);
            let old = machine.state.memory[dst.number];
            Some(Effect::Cell(
                dst,
                old & !mask(width) | alu(op, old, machine.value(src)) & mask(width),
            ))
        },
    );
}

#[test]
fn shifts() {
    let operands = (select(Shift::ALL), width(), gpr(), input(), input());
    check(
        Double,
        operands,
        |machine, (op, width, dst, value, count)| {
            let operands = (machine.operand(value), machine.operand(count));
            machine.masm.shift(op, width, dst, operands.0, operands.1);
            let bits = u64::from(width.bits());
            let (value, count) = (machine.value(value), machine.value(count) % bits);
            let unsigned = widened(width, Sign::Unsigned, value);
            let result = match op {
                Shift::Left => unsigned << count,
                Shift::RightSigned => widened(width, Sign::Signed, value) >> count,
                Shift::RightUnsigned => unsigned >> count,
                Shift::RotateLeft => unsigned << count | unsigned >> (bits - count),
                Shift::RotateRight => unsigned >> count | unsigned << (bits - count),
            };
            Some(Effect::Gpr(dst, result as u64 & mask(width)))
        },
    );
}

#[test]
fn division() {
    let operands = (select(Division::ALL), width(), gpr(), input(), input());
    check(Double, operands, |machine, (op, width, dst, lhs, rhs)| {
        let operands = (machine.operand(lhs), machine.operand(rhs));
        machine.masm.divide(op, width, dst, operands.0, operands.1);
        let sign = if op.is_signed() {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        let [lhs, rhs] = [lhs, rhs].map(|input| widened(width, sign, machine.value(input)));
        let quotient = lhs
            .checked_div(rhs)
            .filter(|&q| widened(width, sign, q as u64) == q)?;
        let result = if op.is_remainder() {
            lhs % rhs
        } else {
            quotient
        };
        Some(Effect::Gpr(dst, result as u64 & mask(width)))
    });
}

#[test]
fn negation_and_bit_counts() {
    check(
        Double,
        (select(UnaryOp::ALL), width(), gpr(), input()),
        |machine, (op, width, dst, src)| {
            let operand = machine.operand(src);
            machine.masm.unary(op, width, dst, operand);
            let (value, bits) = (machine.value(src) & mask(width), u32::from(width.bits()));
            let result = match op {
                UnaryOp::Neg => value.wrapping_neg(),
                UnaryOp::Not => !value,
                UnaryOp::LeadingZeros => (value.leading_zeros() + bits - 64).into(),
                UnaryOp::TrailingZeros => value.trailing_zeros().min(bits).into(),
                UnaryOp::Population => value.count_ones().into(),
            };
            Some(Effect::Gpr(dst, result & mask(width)))
        },
    );
}

#[test]
fn moves_and_extensions() {
    check(
        Double,
        (size(), sign(), width(), gpr(), input()),
        |machine, (from, sign, to, dst, src)| {
            let operand = machine.operand(src);
            machine.masm.extend(from, sign, to, dst, operand);
            Some(Effect::Gpr(
                dst,
                widened(from, sign, machine.value(src)) as u64 & mask(to),
            ))
        },
    );
}

#[test]
fn stores() {
    check(
        Double,
        (size(), cell(), input()),
        |machine, (size, dst, src)| {
            let (address, operand) = (machine.address(dst), machine.operand(src));
            machine.masm.store(size, address, operand);
            let kept = machine.state.memory[dst.number] & !mask(size);
            Some(Effect::Cell(dst, kept | machine.value(src) & mask(size)))
        },
    );
}

#[test]
fn shuffles() {
    let registers: Vec<Reg> = [Gpr::Rax, Gpr::Rcx, Gpr::Rdx, Gpr::Rsi]
        .map(Reg::from)
        .into();
    let registers = [registers, vec![Fpr::Xmm0.into(), Fpr::Xmm1.into()]].concat();
    let sources = proptest::array::uniform6(select(registers.clone()));
    check(Double, sources, |machine, sources| {
        // The shuffled values are folded into one, and the other registers get their own back.
        let (mut digest, original) = (0u64, machine.state.clone());
        let mut moves: Vec<_> = registers.iter().copied().zip(sources).collect();
        machine.masm.shuffle(&mut moves);
        machine.masm.move64(Gpr::Rbx, 0);
        for (&register, source) in registers.iter().zip(sources) {
            digest = digest
                .wrapping_mul(31)
                .wrapping_add(machine.value(Input::Reg(source)));
            machine.masm.mul64(Gpr::Rbx, Gpr::Rbx, 31);
            machine.masm.shuffle(&mut [(Gpr::R8.into(), register)]);
            machine.masm.add64(Gpr::Rbx, Gpr::Rbx, Gpr::R8);
            machine
                .masm
                .move64(Gpr::R8, machine.value(Input::Reg(register)) as i64);
            machine.masm.shuffle(&mut [(register, Gpr::R8.into())]);
        }
        machine
            .masm
            .move64(Gpr::R8, original.gprs[Gpr::R8 as usize] as i64);
        Some(Effect::Gpr(Gpr::Rbx, digest))
    });
}

//! Float operations and conversions, in every operand form.

use proptest::prelude::*;
use proptest::sample::select;
use tierdiff_masm::*;

use crate::integers::widened;
use crate::machine::*;

pub const PRECISIONS: [Precision; 2] = [Precision::Single, Precision::Double];

// Single-precision results are computed as doubles and then rounded. For these operations that is
// exact, as a double has more than twice the digits.

#[test]
fn arithmetic() {
    for precision in PRECISIONS {
        let input = float_input(precision);
        let operands = (select(FloatBinary::ALL), fpr(), input.clone(), input);
        check(precision, operands, |machine, (op, dst, lhs, rhs)| {
            let operands = (machine.float_operand(lhs), machine.float_operand(rhs));
            machine
                .masm
                .fp_binary(op, precision, dst, operands.0, operands.1);
            let bits = [lhs, rhs].map(|input| machine.value(input));
            let [lhs, rhs] = bits.map(|bits| float(precision, bits));
            let result = match op {
                FloatBinary::CopySign => {
                    let sign = precision.bits_of(-0.0);
                    return Some(Effect::Bits(
                        dst,
                        precision,
                        bits[0] & !sign | bits[1] & sign,
                    ));
                }
                _ if lhs.is_nan() || rhs.is_nan() => f64::NAN,
                FloatBinary::Add => lhs + rhs,
                FloatBinary::Sub => lhs - rhs,
                FloatBinary::Mul => lhs * rhs,
                FloatBinary::Div => lhs / rhs,
                FloatBinary::Min => std::cmp::min_by(lhs, rhs, f64::total_cmp),
                FloatBinary::Max => std::cmp::max_by(lhs, rhs, f64::total_cmp),
            };
            Some(Effect::Float(dst, precision, result))
        });
    }
}

#[test]
fn signs_roots_and_rounding() {
    for precision in PRECISIONS {
        let operands = (select(FloatUnary::ALL), fpr(), float_input(precision));
        check(precision, operands, |machine, (op, dst, src)| {
            let operand = machine.float_operand(src);
            machine.masm.fp_unary(op, precision, dst, operand);
            let (bits, sign) = (machine.value(src), precision.bits_of(-0.0));
            let function = match op {
                FloatUnary::Abs => return Some(Effect::Bits(dst, precision, bits & !sign)),
                FloatUnary::Neg => return Some(Effect::Bits(dst, precision, bits ^ sign)),
                FloatUnary::Sqrt => f64::sqrt,
                FloatUnary::Nearest => f64::round_ties_even,
                FloatUnary::Floor => f64::floor,
                FloatUnary::Ceil => f64::ceil,
                FloatUnary::Trunc => f64::trunc,
            };
            Some(Effect::Float(
                dst,
                precision,
                function(float(precision, bits)),
            ))
        });
    }
}

#[test]
fn changes_of_precision() {
    for (from, to) in PRECISIONS.into_iter().zip(PRECISIONS.into_iter().rev()) {
        check(from, (fpr(), float_input(from)), |machine, (dst, src)| {
            let operand = machine.float_operand(src);
            machine.masm.change_precision(from, dst, operand);
            Some(Effect::Float(dst, to, float(from, machine.value(src))))
        });
    }
}

#[test]
fn from_integers() {
    for to in PRECISIONS {
        check(
            to,
            (sign(), width(), fpr(), input()),
            |machine, (sign, width, dst, src)| {
                let operand = machine.operand(src);
                machine.masm.int_to_fp((sign, width), to, dst, operand);
                let value = widened(width, sign, machine.value(src));
                let rounded = if to == Precision::Single {
                    (value as f32).into()
                } else {
                    value as f64
                };
                Some(Effect::Float(dst, to, rounded))
            },
        );
    }
}

#[test]
fn to_integers() {
    const NAN: u64 = 111;
    const OVERFLOW: u64 = 222;
    for from in PRECISIONS {
        let operands = (sign(), width(), gpr(), float_input(from), any::<bool>());
        check(
            from,
            operands,
            |machine, (sign, width, dst, src, saturate)| {
                let operand = machine.float_operand(src);
                let value = float(from, machine.value(src));
                let masm = &mut *machine.masm;
                let (nan, overflow, done) = (masm.label(), masm.label(), masm.label());
                let policy = if saturate {
                    OutOfRange::Saturate
                } else {
                    OutOfRange::Branch { nan, overflow }
                };
                masm.truncate(from, (sign, width), dst, operand, policy);
                for (label, marker) in [(nan, NAN), (overflow, OVERFLOW)] {
                    masm.jump(done);
                    masm.bind(label);
                    masm.move32(dst, marker as u32);
                }
                masm.bind(done);

                let saturated: i128 = match (sign, width) {
                    (Sign::Signed, Width::W32) => (value as i32).into(),
                    (Sign::Signed, Width::W64) => (value as i64).into(),
                    (Sign::Unsigned, Width::W32) => (value as u32).into(),
                    (Sign::Unsigned, Width::W64) => (value as u64).into(),
                };
                let result = match saturate {
                    false if value.is_nan() => NAN,
                    false if saturated != value as i128 => OVERFLOW,
                    _ => saturated as u64 & mask(width),
                };
                Some(Effect::Gpr(dst, result))
            },
        );
    }
}

#[test]
fn bits_move_unchanged() {
    for precision in PRECISIONS {
        let operands = (float_input(precision), gpr(), fpr(), cell(), 0..3);
        check(
            precision,
            operands,
            |machine, (src, gpr, fpr, cell, destination)| {
                let (operand, address) = (machine.float_operand(src), machine.address(cell));
                let lane = mask(precision.width());
                let bits = machine.value(src) & lane;
                Some(match destination {
                    0 => {
                        machine.masm.fp_to_bits(precision, gpr, operand);
                        Effect::Gpr(gpr, bits)
                    }
                    1 => {
                        machine.masm.move_fp(precision, fpr, operand);
                        Effect::Bits(fpr, precision, bits)
                    }
                    _ => {
                        machine.masm.store_fp(precision, address, operand);
                        Effect::Cell(cell, machine.state.memory[cell.number] & !lane | bits)
                    }
                })
            },
        );
    }
}

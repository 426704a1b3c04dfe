//! Conversions between integers and floats, and between the two precisions.

use iced_x86::Code::*;

use super::Emitter;
use super::arguments::{gpr, xmm};
use super::flags::Flag;
use super::float::{Encodings, encodings, instructions};
use crate::fault::Fault;
use crate::operands::Width::*;
use crate::operands::{FloatOperand, Operand, Precision, Sign, Width};
use crate::operations::{AluOp, FloatBinary, OutOfRange, Shift};
use crate::predicate::{Condition, FloatCondition, Predicate};
use crate::registers::{FLOAT_HELD, FLOAT_SCRATCH, Fpr, Gpr, HELD, SCRATCH};

instructions! {
    FROM_I32: Cvtsi2ss_xmm_rm32 Cvtsi2sd_xmm_rm32, VEX_Vcvtsi2ss_xmm_xmm_rm32 VEX_Vcvtsi2sd_xmm_xmm_rm32;
    FROM_I64: Cvtsi2ss_xmm_rm64 Cvtsi2sd_xmm_rm64, VEX_Vcvtsi2ss_xmm_xmm_rm64 VEX_Vcvtsi2sd_xmm_xmm_rm64;
    TO_I32: Cvttss2si_r32_xmmm32 Cvttsd2si_r32_xmmm64, VEX_Vcvttss2si_r32_xmmm32 VEX_Vcvttsd2si_r32_xmmm64;
    TO_I64: Cvttss2si_r64_xmmm32 Cvttsd2si_r64_xmmm64, VEX_Vcvttss2si_r64_xmmm32 VEX_Vcvttsd2si_r64_xmmm64;
    TO_OTHER_PRECISION: Cvtss2sd_xmm_xmmm32 Cvtsd2ss_xmm_xmmm64,
        VEX_Vcvtss2sd_xmm_xmm_xmmm32 VEX_Vcvtsd2ss_xmm_xmm_xmmm64;
}

const TWO_TO_THE_63: f64 = (1u64 << 63) as f64;

impl Emitter {
    pub fn change_precision(&mut self, from: Precision, dst: Fpr, src: FloatOperand) {
        let src = self.in_float_register(from, src, dst);
        self.apply(&TO_OTHER_PRECISION, from, dst, src);
    }

    pub fn int_to_float(&mut self, from: Width, sign: Sign, to: Precision, dst: Fpr, src: Operand) {
        // The conversion keeps the upper lanes, and would wait for whatever last wrote them.
        self.move_float(to, dst, FloatOperand::Imm(0));
        match (sign, from) {
            (Sign::Signed, _) => self.signed_to_float(from, to, dst, src),
            (Sign::Unsigned, W32) => {
                self.mov(W32, HELD, src);
                self.signed_to_float(W64, to, dst, HELD.into());
            }
            (Sign::Unsigned, W64) => self.u64_to_float(to, dst, src),
        }
    }

    fn signed_to_float(&mut self, from: Width, to: Precision, dst: Fpr, src: Operand) {
        let src = self.rm(from, src, SCRATCH);
        self.combine([&FROM_I32, &FROM_I64][from as usize], to, dst, dst, src);
    }

    /// A number with its top bit set is halved and then doubled. The bit that falls off is kept in
    /// the lowest place, where it still breaks a tie.
    fn u64_to_float(&mut self, to: Precision, dst: Fpr, src: Operand) {
        let (large, done) = (self.label(), self.label());
        self.branch(
            &Predicate::Compare(W64.into(), Condition::Less, src, Operand::Imm(0)),
            large,
        );
        self.signed_to_float(W64, to, dst, src);
        self.jump(done);
        self.bind(large);
        self.shift(Shift::RightUnsigned, W64, HELD, src, Operand::Imm(1));
        self.mov(W32, SCRATCH, src);
        let sticky = i64::from(!self.has_fault(Fault::StickyBit));
        self.alu(AluOp::And, W32, SCRATCH, SCRATCH.into(), sticky.into());
        self.alu(AluOp::Or, W64, HELD, HELD.into(), SCRATCH.into());
        self.signed_to_float(W64, to, dst, HELD.into());
        self.float_binary(FloatBinary::Add, to, dst, dst.into(), dst.into());
        self.bind(done);
    }

    pub fn truncate(
        &mut self,
        from: Precision,
        (sign, to): (Sign, Width),
        dst: Gpr,
        src: FloatOperand,
        out_of_range: OutOfRange,
    ) {
        let src = self.in_float_register(from, src, FLOAT_HELD);
        let (least, greatest): (i128, i128) = match sign {
            Sign::Signed => (-1 << (to.bits() - 1), (1 << (to.bits() - 1)) - 1),
            Sign::Unsigned => (0, (1 << to.bits()) - 1),
        };
        let bound = |value: i128| FloatOperand::Imm(from.bits_of(value as f64));
        // Where `least - 1` is no float of this precision, none lies between it and `least`.
        let too_low = match bound(least - 1) {
            rounded if rounded == bound(least) && !self.has_fault(Fault::TruncateLeast) => {
                (FloatCondition::Less, rounded)
            }
            exact => (FloatCondition::LessOrEqual, exact),
        };
        let too_high = (FloatCondition::GreaterOrEqual, bound(greatest + 1));
        let is_nan = (FloatCondition::Unordered, src.into());

        let done = self.label();
        for ((condition, rhs), saturated) in [(is_nan, 0), (too_low, least), (too_high, greatest)] {
            let exit = match out_of_range {
                OutOfRange::Branch { nan, .. } if condition == FloatCondition::Unordered => nan,
                OutOfRange::Branch { overflow, .. } => overflow,
                OutOfRange::Saturate => {
                    self.mov(to, dst, Operand::Imm(saturated as i64));
                    done
                }
            };
            self.branch(&Predicate::Float(from, condition, src.into(), rhs), exit);
        }
        match (sign, to) {
            (Sign::Signed, _) => self.truncate_signed(from, to, dst, src),
            (Sign::Unsigned, W32) => self.truncate_signed(from, W64, dst, src),
            (Sign::Unsigned, W64) => self.truncate_to_u64(from, dst, src),
        }
        self.bind(done);
    }

    /// The conversion gives the least number for what is out of its range. Such a value is cut
    /// down to its distance from a multiple of 2^32, which is exact at every step.
    pub fn truncate_wrapping(&mut self, dst: Gpr, src: FloatOperand) {
        const DOUBLE: Precision = Precision::Double;
        let (done, held) = (self.label(), FloatOperand::from(FLOAT_HELD));
        let power = |exponent| FloatOperand::Imm(2f64.powi(exponent).to_bits());
        let src = self.in_float_register(DOUBLE, src, FLOAT_HELD);
        self.truncate_signed(DOUBLE, W64, dst, src);
        self.compare(W64.into(), dst.into(), Operand::Imm(1));
        self.jump_if(Flag::NO_OVERFLOW, done);
        if self.has_fault(Fault::JsWrapHuge) {
            self.jump(done);
        }
        self.float_binary(FloatBinary::Mul, DOUBLE, FLOAT_HELD, src.into(), power(-32));
        self.truncate_signed(DOUBLE, W64, dst, FLOAT_HELD);
        self.signed_to_float(W64, DOUBLE, FLOAT_SCRATCH, dst.into());
        self.float_binary(
            FloatBinary::Sub,
            DOUBLE,
            FLOAT_HELD,
            held,
            FLOAT_SCRATCH.into(),
        );
        self.float_binary(FloatBinary::Mul, DOUBLE, FLOAT_HELD, held, power(32));
        self.truncate_signed(DOUBLE, W64, dst, FLOAT_HELD);
        self.bind(done);
        self.mov(W32, dst, dst.into());
    }

    fn truncate_signed(&mut self, from: Precision, to: Width, dst: Gpr, src: Fpr) {
        self.put(
            self.encoding([&TO_I32, &TO_I64][to as usize], from),
            [gpr(to, dst), xmm(src)],
        );
    }

    /// From 2^63 up, the signed conversion gives just the top bit. The rest then comes from
    /// converting the excess.
    fn truncate_to_u64(&mut self, from: Precision, dst: Gpr, src: Fpr) {
        self.truncate_signed(from, W64, dst, src);
        let half = FloatOperand::Imm(from.bits_of(TWO_TO_THE_63));
        self.float_binary(FloatBinary::Sub, from, FLOAT_HELD, src.into(), half);
        self.truncate_signed(from, W64, HELD, FLOAT_HELD);
        self.shift(
            Shift::RightSigned,
            W64,
            SCRATCH,
            dst.into(),
            Operand::Imm(63),
        );
        self.alu(AluOp::And, W64, HELD, HELD.into(), SCRATCH.into());
        self.alu(AluOp::Or, W64, dst, dst.into(), HELD.into());
    }
}

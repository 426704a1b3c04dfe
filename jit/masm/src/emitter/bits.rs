//! Operations on one integer: negation and the bit counts.

use iced_x86::Code::{self, *};

use super::Emitter;
use super::arguments::gpr;
use crate::fault::Fault;
use crate::operands::{Operand, Width};
use crate::operations::{AluOp, Shift, UnaryOp};
use crate::registers::{Gpr, HELD, SCRATCH};

impl Emitter {
    pub fn unary(&mut self, op: UnaryOp, width: Width, dst: Gpr, src: Operand) {
        let too_wide = op == UnaryOp::LeadingZeros && self.has_fault(Fault::ClzWidth);
        let width = if too_wide { Width::W64 } else { width };
        let bits = i64::from(width.bits());
        match op {
            UnaryOp::Neg => self.in_place([Neg_rm32, Neg_rm64], width, dst, src),
            UnaryOp::Not => self.in_place([Not_rm32, Not_rm64], width, dst, src),
            UnaryOp::LeadingZeros if self.features.lzcnt => {
                self.count([Lzcnt_r32_rm32, Lzcnt_r64_rm64], width, dst, src);
            }
            UnaryOp::LeadingZeros => {
                // The xor turns a bit's index into the zeros above it, and 2 * bits - 1 into bits.
                self.scan([Bsr_r32_rm32, Bsr_r64_rm64], width, dst, src, 2 * bits - 1);
                self.alu(
                    AluOp::Xor,
                    Width::W32,
                    dst,
                    dst.into(),
                    Operand::Imm(bits - 1),
                );
            }
            UnaryOp::TrailingZeros if self.features.bmi1 => {
                self.count([Tzcnt_r32_rm32, Tzcnt_r64_rm64], width, dst, src);
            }
            UnaryOp::TrailingZeros => {
                self.scan([Bsf_r32_rm32, Bsf_r64_rm64], width, dst, src, bits)
            }
            UnaryOp::Population if self.features.popcnt => {
                self.count([Popcnt_r32_rm32, Popcnt_r64_rm64], width, dst, src);
            }
            UnaryOp::Population => self.add_bits_in_parallel(width, dst, src),
        }
    }

    #[track_caller]
    fn in_place(&mut self, codes: [Code; 2], width: Width, dst: Gpr, src: Operand) {
        self.prepare(width, dst, src);
        self.put(codes[width as usize], [gpr(width, dst)]);
    }

    #[track_caller]
    fn count(&mut self, codes: [Code; 2], width: Width, dst: Gpr, src: Operand) {
        let src = self.rm(width, src, dst);
        self.put(codes[width as usize], [gpr(width, dst), src]);
    }

    /// bsr and bsf leave their destination undefined when the source is zero.
    fn scan(&mut self, codes: [Code; 2], width: Width, dst: Gpr, src: Operand, if_zero: i64) {
        self.mov(Width::W32, SCRATCH, if_zero.into());
        self.count(codes, width, dst, src);
        if self.has_fault(Fault::ScanZero) {
            return;
        }
        self.put(
            Cmove_r32_rm32,
            [gpr(Width::W32, dst), gpr(Width::W32, SCRATCH)],
        );
    }

    /// Sums neighbouring fields of 1, 2 and 4 bits, and then all bytes with one multiplication.
    fn add_bits_in_parallel(&mut self, width: Width, dst: Gpr, src: Operand) {
        let every_byte = |byte: i64| Operand::Imm(byte * 0x0101_0101_0101_0101);
        self.prepare(width, dst, src);
        for (field, mask) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
            self.shift(
                Shift::RightUnsigned,
                width,
                HELD,
                dst.into(),
                Operand::Imm(field),
            );
            self.alu(AluOp::And, width, HELD, HELD.into(), every_byte(mask));
            self.alu(AluOp::And, width, dst, dst.into(), every_byte(mask));
            self.alu(AluOp::Add, width, dst, dst.into(), HELD.into());
        }
        self.alu(AluOp::Mul, width, dst, dst.into(), every_byte(1));
        let top_byte = Operand::Imm(i64::from(width.bits()) - 8);
        self.shift(Shift::RightUnsigned, width, dst, dst.into(), top_byte);
    }
}

//! Integer moves, loads, stores and extensions.

// iced has an instruction named `Into`, which the glob would bring in.
use std::convert::Into;

use iced_x86::Code::*;
use iced_x86::OpKind;

use super::Emitter;
use super::arguments::Argument::{self, Memory};
use super::arguments::{as_imm32, full_imm, gpr, instruction};
use crate::operands::Size::*;
use crate::operands::Width::*;
use crate::operands::{Address, Operand, Precision, Sign, Size, Width};
use crate::registers::{FLOAT_SCRATCH, Gpr, Reg, SCRATCH};

impl Emitter {
    pub fn mov(&mut self, width: Width, dst: Gpr, src: Operand) {
        match src {
            Operand::Imm(value) if as_imm32(width, value) == Some(0) => {
                self.put(Xor_r32_rm32, [gpr(W32, dst), gpr(W32, dst)]);
            }
            // At 32 bits, a move to itself clears the high half.
            Operand::Reg(src) if src == dst && width == W64 => {}
            _ => self.mov_keeping_flags(width, dst, src),
        }
    }

    /// A move ahead of an instruction that will write `dst` at this width anyway.
    #[inline]
    pub(super) fn prepare(&mut self, width: Width, dst: Gpr, src: Operand) {
        if src != Operand::Reg(dst) {
            self.mov(width, dst, src);
        }
    }

    pub(super) fn mov_keeping_flags(&mut self, width: Width, dst: Gpr, src: Operand) {
        let code = [Mov_r32_rm32, Mov_r64_rm64][width as usize];
        match src {
            Operand::Reg(src) => self.put(code, [gpr(width, dst), gpr(width, src)]),
            Operand::Mem(src) => self.put(code, [gpr(width, dst), Memory(src)]),
            Operand::Imm(value) if width == W32 || u32::try_from(value).is_ok() => {
                self.put(Mov_r32_imm32, [gpr(W32, dst), full_imm(W32, value as i32)]);
            }
            Operand::Imm(value) if i32::try_from(value).is_ok() => {
                self.put(Mov_rm64_imm32, [gpr(W64, dst), full_imm(W64, value as i32)]);
            }
            Operand::Imm(value) => self.mov_all_bits(dst, value as u64),
        }
    }

    fn mov_all_bits(&mut self, dst: Gpr, bits: u64) {
        let mut mov = instruction(Mov_r64_imm64, [gpr(W64, dst)]);
        mov.set_op1_kind(OpKind::Immediate64);
        mov.set_immediate64(bits);
        self.emit(&mov, None);
    }

    pub fn mov_relocatable(&mut self, dst: Gpr, pointer: u64) {
        self.mov_all_bits(dst, pointer);
        // A mutant may have left no pointer to rewrite.
        if self.plain.ends_with(&pointer.to_le_bytes()) {
            let mut immediate = self.here();
            immediate.bytes -= size_of::<u64>() as u32;
            self.relocations.push(immediate);
        }
    }

    /// The operand as a register or memory argument. A constant is put in `spare`.
    #[inline]
    pub(super) fn rm(&mut self, size: impl Into<Size>, operand: Operand, spare: Gpr) -> Argument {
        let size = size.into();
        match operand {
            Operand::Mem(address) => Memory(address),
            _ => gpr(size, self.in_register(size, operand, spare)),
        }
    }

    /// The register that holds the operand, which is `spare` unless it was in one already.
    #[inline]
    pub(super) fn in_register(&mut self, size: Size, operand: Operand, spare: Gpr) -> Gpr {
        match operand {
            Operand::Reg(register) => return register,
            Operand::Imm(_) => self.mov_keeping_flags(holding(size), spare, operand),
            Operand::Mem(_) => self.extend(size, Sign::Unsigned, W64, spare, operand),
        }
        spare
    }

    pub fn extend(&mut self, from: Size, sign: Sign, to: Width, dst: Gpr, src: Operand) {
        let (code, width) = match (from, sign, to) {
            (S8, Sign::Unsigned, _) => (Movzx_r32_rm8, W32),
            (S16, Sign::Unsigned, _) => (Movzx_r32_rm16, W32),
            (S8, Sign::Signed, W32) => (Movsx_r32_rm8, W32),
            (S8, Sign::Signed, W64) => (Movsx_r64_rm8, W64),
            (S16, Sign::Signed, W32) => (Movsx_r32_rm16, W32),
            (S16, Sign::Signed, W64) => (Movsx_r64_rm16, W64),
            (S32, Sign::Signed, W64) => (Movsxd_r64_rm32, W64),
            (S32, ..) | (S64, _, W32) => return self.mov(W32, dst, src),
            (S64, _, W64) => return self.mov(W64, dst, src),
        };
        let src = self.rm(from, src, dst);
        self.put(code, [gpr(width, dst), src]);
    }

    pub fn store(&mut self, size: Size, dst: Address, src: Operand) {
        if let Operand::Imm(value) = src
            && let Some(value) = as_imm32(size, value)
        {
            let codes = [Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32];
            return self.put(codes[size as usize], [Memory(dst), full_imm(size, value)]);
        }
        let src = self.in_register(size, src, SCRATCH);
        let codes = [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64];
        self.put(codes[size as usize], [Memory(dst), gpr(size, src)]);
    }

    pub fn lea(&mut self, width: Width, dst: Gpr, src: Address) {
        self.put(
            [Lea_r32_m, Lea_r64_m][width as usize],
            [gpr(width, dst), Memory(src)],
        );
    }

    pub fn copy(&mut self, dst: Reg, src: Reg) {
        match (dst, src) {
            (Reg::Gpr(dst), Reg::Gpr(src)) => self.mov(W64, dst, src.into()),
            (Reg::Fpr(dst), Reg::Fpr(src)) => self.move_float(Precision::Double, dst, src.into()),
            (Reg::Gpr(dst), Reg::Fpr(src)) => {
                self.float_to_bits(Precision::Double, dst, src.into())
            }
            (Reg::Fpr(dst), Reg::Gpr(src)) => {
                self.bits_to_float(Precision::Double, dst, src.into())
            }
        }
    }

    pub fn shuffle(&mut self, mut moves: &mut [(Reg, Reg)]) {
        while let Some(&(blocked, _)) = moves.first() {
            let is_read = |register| moves.iter().any(|&(_, src)| src == register);
            if let Some(ready) = moves
                .iter()
                .position(|&(dst, src)| dst == src || !is_read(dst))
            {
                self.copy(moves[ready].0, moves[ready].1);
                moves.swap(0, ready);
                moves = &mut moves[1..];
                continue;
            }
            // Only cycles are left. One is opened, and it ends before the next needs the spare.
            let spare = match blocked {
                Reg::Gpr(_) => Reg::Gpr(SCRATCH),
                Reg::Fpr(_) => Reg::Fpr(FLOAT_SCRATCH),
            };
            self.copy(spare, blocked);
            for (_, src) in moves.iter_mut().filter(|(_, src)| *src == blocked) {
                *src = spare;
            }
        }
    }
}

/// The narrowest register width that holds a value of this size.
pub(super) fn holding(size: Size) -> Width {
    if size == S64 { W64 } else { W32 }
}

//! Integer arithmetic, shifts and division.

use iced_x86::Code::{self, *};

use super::Emitter;
use super::arguments::Argument::{self, Memory};
use super::arguments::{as_imm32, full_imm, gpr, imm8, short_imm};
use super::moves::holding;
use crate::fault::Fault;
use crate::operands::Width::*;
use crate::operands::{Address, Operand, Scale, Size, Width};
use crate::operations::{AluOp, Division, Shift};
use crate::registers::Gpr::{Rax, Rcx, Rdx, Rsp};
use crate::registers::{Gpr, HELD, SCRATCH};

/// The encodings of one two-operand instruction at one size.
pub(super) struct Forms {
    pub from_rm: Code,
    pub into_rm: Code,
    pub imm8: Code,
    pub imm: Code,
    pub accumulator_imm: Code,
}

pub(super) const fn forms([from_rm, into_rm, imm8, imm, accumulator_imm]: [Code; 5]) -> Forms {
    Forms {
        from_rm,
        into_rm,
        imm8,
        imm,
        accumulator_imm,
    }
}

/// By [`AluOp`] and size. Multiplication has forms of its own.
#[rustfmt::skip]
const ALU: [[Forms; 4]; 5] = [
    [forms([Add_r8_rm8, Add_rm8_r8, Add_rm8_imm8, Add_rm8_imm8, Add_AL_imm8]),
     forms([Add_r16_rm16, Add_rm16_r16, Add_rm16_imm8, Add_rm16_imm16, Add_AX_imm16]),
     forms([Add_r32_rm32, Add_rm32_r32, Add_rm32_imm8, Add_rm32_imm32, Add_EAX_imm32]),
     forms([Add_r64_rm64, Add_rm64_r64, Add_rm64_imm8, Add_rm64_imm32, Add_RAX_imm32])],
    [forms([Sub_r8_rm8, Sub_rm8_r8, Sub_rm8_imm8, Sub_rm8_imm8, Sub_AL_imm8]),
     forms([Sub_r16_rm16, Sub_rm16_r16, Sub_rm16_imm8, Sub_rm16_imm16, Sub_AX_imm16]),
     forms([Sub_r32_rm32, Sub_rm32_r32, Sub_rm32_imm8, Sub_rm32_imm32, Sub_EAX_imm32]),
     forms([Sub_r64_rm64, Sub_rm64_r64, Sub_rm64_imm8, Sub_rm64_imm32, Sub_RAX_imm32])],
    [forms([And_r8_rm8, And_rm8_r8, And_rm8_imm8, And_rm8_imm8, And_AL_imm8]),
     forms([And_r16_rm16, And_rm16_r16, And_rm16_imm8, And_rm16_imm16, And_AX_imm16]),
     forms([And_r32_rm32, And_rm32_r32, And_rm32_imm8, And_rm32_imm32, And_EAX_imm32]),
     forms([And_r64_rm64, And_rm64_r64, And_rm64_imm8, And_rm64_imm32, And_RAX_imm32])],
    [forms([Or_r8_rm8, Or_rm8_r8, Or_rm8_imm8, Or_rm8_imm8, Or_AL_imm8]),
     forms([Or_r16_rm16, Or_rm16_r16, Or_rm16_imm8, Or_rm16_imm16, Or_AX_imm16]),
     forms([Or_r32_rm32, Or_rm32_r32, Or_rm32_imm8, Or_rm32_imm32, Or_EAX_imm32]),
     forms([Or_r64_rm64, Or_rm64_r64, Or_rm64_imm8, Or_rm64_imm32, Or_RAX_imm32])],
    [forms([Xor_r8_rm8, Xor_rm8_r8, Xor_rm8_imm8, Xor_rm8_imm8, Xor_AL_imm8]),
     forms([Xor_r16_rm16, Xor_rm16_r16, Xor_rm16_imm8, Xor_rm16_imm16, Xor_AX_imm16]),
     forms([Xor_r32_rm32, Xor_rm32_r32, Xor_rm32_imm8, Xor_rm32_imm32, Xor_EAX_imm32]),
     forms([Xor_r64_rm64, Xor_rm64_r64, Xor_rm64_imm8, Xor_rm64_imm32, Xor_RAX_imm32])],
];

/// By [`Shift`] and width: by one, by an immediate, by cl.
#[rustfmt::skip]
const SHIFTS: [[[Code; 3]; 2]; 5] = [
    [[Shl_rm32_1, Shl_rm32_imm8, Shl_rm32_CL], [Shl_rm64_1, Shl_rm64_imm8, Shl_rm64_CL]],
    [[Sar_rm32_1, Sar_rm32_imm8, Sar_rm32_CL], [Sar_rm64_1, Sar_rm64_imm8, Sar_rm64_CL]],
    [[Shr_rm32_1, Shr_rm32_imm8, Shr_rm32_CL], [Shr_rm64_1, Shr_rm64_imm8, Shr_rm64_CL]],
    [[Rol_rm32_1, Rol_rm32_imm8, Rol_rm32_CL], [Rol_rm64_1, Rol_rm64_imm8, Rol_rm64_CL]],
    [[Ror_rm32_1, Ror_rm32_imm8, Ror_rm32_CL], [Ror_rm64_1, Ror_rm64_imm8, Ror_rm64_CL]],
];

/// By [`Shift`] and width. BMI2 has no rotation by a register.
const BMI2_SHIFTS: [[Code; 2]; 3] = [
    [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64],
    [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64],
    [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64],
];

impl Emitter {
    pub fn alu(&mut self, op: AluOp, width: Width, dst: Gpr, lhs: Operand, rhs: Operand) {
        let exchange = op != AluOp::Sub && (matches!(lhs, Operand::Imm(_)) || rhs == dst.into());
        let (lhs, rhs) = if exchange { (rhs, lhs) } else { (lhs, rhs) };

        if let Operand::Imm(value) = rhs
            && let Some(value) = as_imm32(self.immediate_width(width, value), value)
        {
            return self.alu_immediate(op, width, dst, lhs, value);
        }
        if let (AluOp::Add, Operand::Reg(base), Operand::Reg(index)) = (op, lhs, rhs)
            && base != dst
            && index != Rsp
        {
            return self.lea(width, dst, Address::indexed(base, index, Scale::One, 0));
        }
        let rhs = if rhs.uses(dst) && lhs != dst.into() {
            self.mov(width, SCRATCH, rhs);
            gpr(width, SCRATCH)
        } else {
            self.rm(width, rhs, SCRATCH)
        };
        self.prepare(width, dst, lhs);
        let code = match op {
            AluOp::Mul => [Imul_r32_rm32, Imul_r64_rm64][width as usize],
            _ => ALU[op as usize][Size::from(width) as usize].from_rm,
        };
        self.put(code, [gpr(width, dst), rhs]);
    }

    /// The width at which a constant must fit an immediate.
    fn immediate_width(&self, width: Width, value: i64) -> Width {
        if self.has_fault(Fault::Imm32Sign) && value >> 32 == 0 {
            W32
        } else {
            width
        }
    }

    fn alu_immediate(&mut self, op: AluOp, width: Width, dst: Gpr, lhs: Operand, value: i32) {
        match (op, lhs) {
            (AluOp::Mul, _) => {
                let value = if value == 128 && self.has_fault(Fault::MultiplyByte) {
                    -128
                } else {
                    value
                };
                let (dst, lhs) = (gpr(width, dst), self.rm(width, lhs, SCRATCH));
                if i8::try_from(value).is_ok() {
                    let code = [Imul_r32_rm32_imm8, Imul_r64_rm64_imm8][width as usize];
                    self.put(code, [dst, lhs, short_imm(width, value)]);
                } else {
                    let code = [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32][width as usize];
                    self.put(code, [dst, lhs, full_imm(width, value)]);
                }
            }
            (AluOp::Add, Operand::Reg(base)) if base != dst => {
                self.lea(width, dst, Address::new(base, value));
            }
            (AluOp::Sub, Operand::Reg(base))
                if base != dst
                    && (value != i32::MIN || self.has_fault(Fault::NegatedDisplacement)) =>
            {
                self.lea(width, dst, Address::new(base, value.wrapping_neg()));
            }
            _ => {
                // A mask without a high half needs no REX.W, and -128 fits a byte where 128 does not.
                let (op, width, value) = match (op, value) {
                    (AluOp::And, 0..) => (op, W32, value),
                    (AluOp::Add, 128) => (AluOp::Sub, width, -128),
                    (AluOp::Sub, 128) => (AluOp::Add, width, -128),
                    _ => (op, width, value),
                };
                self.prepare(width, dst, lhs);
                let forms = &ALU[op as usize][Size::from(width) as usize];
                self.with_immediate(forms, width.into(), gpr(width, dst), value);
            }
        }
    }

    /// The shortest of an instruction's forms that take an immediate.
    pub(super) fn with_immediate(&mut self, forms: &Forms, size: Size, dst: Argument, value: i32) {
        if size != Size::S8 && i8::try_from(value).is_ok() {
            self.put(forms.imm8, [dst, short_imm(size, value)]);
        } else if dst == gpr(size, Rax) {
            self.put(forms.accumulator_imm, [dst, full_imm(size, value)]);
        } else {
            self.put(forms.imm, [dst, full_imm(size, value)]);
        }
    }

    pub fn alu_in_memory(&mut self, op: AluOp, size: Size, dst: Address, src: Operand) {
        let Some(forms) = ALU.get(op as usize).map(|forms| &forms[size as usize]) else {
            // A narrow operand in memory is widened first, so that nothing past it is read.
            let src = match src {
                Operand::Mem(_) => self.in_register(size, src, SCRATCH).into(),
                _ => src,
            };
            self.in_register(size, dst.into(), HELD);
            self.alu(op, holding(size), HELD, HELD.into(), src);
            return self.store(size, dst, HELD.into());
        };
        if let Operand::Imm(value) = src
            && let Some(value) = as_imm32(size, value)
        {
            return self.with_immediate(forms, size, Memory(dst), value);
        }
        let src = self.in_register(size, src, SCRATCH);
        self.put(forms.into_rm, [Memory(dst), gpr(size, src)]);
    }

    pub fn shift(&mut self, op: Shift, width: Width, dst: Gpr, value: Operand, count: Operand) {
        if let Operand::Imm(count) = count {
            return self.shift_by_constant(op, width, dst, value, count as u8 % width.bits());
        }
        if self.features.bmi2
            && let Some(codes) = BMI2_SHIFTS.get(op as usize)
        {
            let count = self.in_register(Size::S32, count, HELD);
            let value = self.rm(width, value, SCRATCH);
            return self.put(
                codes[width as usize],
                [gpr(width, dst), value, gpr(width, count)],
            );
        }

        // The count must be in cl, so the value is shifted elsewhere if `dst` is in the way.
        let shifted = if dst == Rcx || count.uses(dst) {
            SCRATCH
        } else {
            dst
        };
        let borrows_rcx = dst != Rcx && count != Rcx.into();
        self.prepare(width, shifted, value);
        if borrows_rcx {
            self.mov(W64, HELD, Rcx.into());
        }
        self.prepare(W32, Rcx, count);
        let [.., by_cl] = SHIFTS[op as usize][width as usize];
        self.put(by_cl, [gpr(width, shifted), gpr(Size::S8, Rcx)]);
        if borrows_rcx {
            let is_narrow = self.has_fault(Fault::BorrowedCount);
            self.mov(if is_narrow { W32 } else { W64 }, Rcx, HELD.into());
        }
        self.prepare(width, dst, shifted.into());
    }

    fn shift_by_constant(&mut self, op: Shift, width: Width, dst: Gpr, value: Operand, count: u8) {
        let rotates = matches!(op, Shift::RotateLeft | Shift::RotateRight);
        let count = if rotates && self.has_fault(Fault::RotateMask) {
            count % 32
        } else {
            count
        };
        if count == 0 {
            let value = if self.has_fault(Fault::ShiftByZero) {
                dst.into()
            } else {
                value
            };
            return self.mov(width, dst, value);
        }
        if rotates && self.features.bmi2 && value != dst.into() {
            let count = if op == Shift::RotateLeft {
                width.bits() - count
            } else {
                count
            };
            let code = [VEX_Rorx_r32_rm32_imm8, VEX_Rorx_r64_rm64_imm8][width as usize];
            let value = self.rm(width, value, dst);
            return self.put(code, [gpr(width, dst), value, imm8(count)]);
        }
        self.prepare(width, dst, value);
        let [by_one, by_immediate, _] = SHIFTS[op as usize][width as usize];
        let code = if count == 1 { by_one } else { by_immediate };
        self.put(code, [gpr(width, dst), imm8(count)]);
    }

    pub fn divide(&mut self, op: Division, width: Width, dst: Gpr, lhs: Operand, rhs: Operand) {
        // The instruction overwrites rax and rdx, so their values wait in the scratch registers.
        let parked = [(Rax, HELD), (Rdx, SCRATCH)];
        let mut divisor = rhs;
        let mut spare = dst;
        for (register, parking) in parked {
            if register != dst || rhs.uses(register) {
                self.mov(W64, parking, register.into());
                divisor = divisor.renamed(register, parking);
            }
            if register == dst {
                spare = parking;
            }
        }
        self.prepare(width, Rax, lhs);
        let divisor = self.rm(width, divisor, spare);
        if op.is_signed() {
            self.put([Cdq, Cqo][width as usize], []);
            self.put([Idiv_rm32, Idiv_rm64][width as usize], [divisor]);
        } else {
            self.mov(W32, Rdx, Operand::Imm(0));
            self.put([Div_rm32, Div_rm64][width as usize], [divisor]);
        }
        self.prepare(width, dst, if op.is_remainder() { Rdx } else { Rax }.into());
        for (register, parking) in parked {
            if register != dst && !(register == Rdx && self.has_fault(Fault::DivideClobber)) {
                self.mov(W64, register, parking.into());
            }
        }
    }
}

//! Builds iced's instructions. Its own constructors check what the encoder checks again, and are
//! too slow for code that is compiled to run once.

use iced_x86::Register::{self, *};
use iced_x86::{Code, Instruction, OpKind};

use crate::operands::{Address, Size};
use crate::registers::{Fpr, Gpr};

/// One operand of a machine instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Argument {
    Register(Register),
    Memory(Address),
    Immediate(OpKind, i32),
}

#[rustfmt::skip]
pub(crate) const GPRS: [[Register; 16]; 4] = [
    [AL, CL, DL, BL, SPL, BPL, SIL, DIL, R8L, R9L, R10L, R11L, R12L, R13L, R14L, R15L],
    [AX, CX, DX, BX, SP, BP, SI, DI, R8W, R9W, R10W, R11W, R12W, R13W, R14W, R15W],
    [EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, R8D, R9D, R10D, R11D, R12D, R13D, R14D, R15D],
    [RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15],
];

#[rustfmt::skip]
const FPRS: [Register; 16] = [
    XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7,
    XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15,
];

#[inline(always)]
pub(super) fn gpr(size: impl Into<Size>, register: Gpr) -> Argument {
    Argument::Register(GPRS[size.into() as usize][register as usize])
}

#[inline(always)]
pub(super) fn xmm(register: Fpr) -> Argument {
    Argument::Register(FPRS[register as usize])
}

/// A byte that is used as it is, such as a shift count.
#[inline(always)]
pub(super) fn imm8(value: u8) -> Argument {
    Argument::Immediate(OpKind::Immediate8, value.into())
}

/// A byte that the CPU sign-extends to `size`.
#[inline(always)]
pub(super) fn short_imm(size: impl Into<Size>, value: i32) -> Argument {
    use OpKind::*;
    let kinds = [Immediate8, Immediate8to16, Immediate8to32, Immediate8to64];
    Argument::Immediate(kinds[size.into() as usize], value)
}

/// The widest immediate that arithmetic of this size takes.
#[inline(always)]
pub(super) fn full_imm(size: impl Into<Size>, value: i32) -> Argument {
    use OpKind::*;
    let kinds = [Immediate8, Immediate16, Immediate32, Immediate32to64];
    Argument::Immediate(kinds[size.into() as usize], value)
}

/// The immediate that gives `value` at this size, if there is one.
#[inline(always)]
pub(super) fn as_imm32(size: impl Into<Size>, value: i64) -> Option<i32> {
    i32::try_from(size.into().sign_extend(value)).ok()
}

#[inline(always)]
pub(super) fn instruction<const N: usize>(code: Code, arguments: [Argument; N]) -> Instruction {
    let mut instruction = Instruction::default();
    instruction.set_code(code);
    for (index, argument) in (0..).zip(arguments) {
        match argument {
            Argument::Register(register) => instruction.set_op_register(index, register),
            Argument::Immediate(kind, value) => {
                instruction.set_op_kind(index, kind);
                // iced keeps immediates of up to 32 bits in one field, whatever their kind.
                instruction.set_immediate32(value as u32);
            }
            Argument::Memory(address) => {
                let pointers = &GPRS[Size::S64 as usize];
                instruction.set_op_kind(index, OpKind::Memory);
                instruction.set_memory_base(pointers[address.base as usize]);
                if let Some(register) = address.index {
                    instruction.set_memory_index(pointers[register as usize]);
                    instruction.set_memory_index_scale(1 << address.scale as u32);
                }
                // The encoder widens a one-byte displacement that does not fit.
                instruction.set_memory_displ_size((address.displacement != 0).into());
                instruction.set_memory_displacement64(i64::from(address.displacement) as u64);
            }
        }
    }
    instruction
}

//! The parts of optimised code that are Pawn's own.

use tierdiff_masm::Gpr::{R8, R9, Rax, Rbp, Rcx, Rdi, Rdx, Rsi, Rsp};
use tierdiff_masm::{Address, CallingConvention, Gpr, Label, MacroAssembler, Operand, Reg, RegSet};
use tierdiff_optimizer::{Abi, Frame, Place, Target, TrapCode};

use crate::blocks;
use crate::gateway::{ENTRY_REGISTERS, Gateway, MACHINE, MEMORY, SHARED};

/// The first three are those of the loops in [`blocks`].
pub const ARGUMENTS: [Gpr; ENTRY_REGISTERS] = [Rdi, Rsi, R8, R9, Rcx, Rdx];

pub const PAWN: CallingConvention = CallingConvention {
    integer_arguments: &ARGUMENTS,
    integer_results: &[Rax],
    callee_saved: RegSet::of(&[Rbp, MACHINE, MEMORY], &[]),
    ..CallingConvention::SYSTEM_V
};

pub const ABI: Abi = Abi {
    convention: &PAWN,
    registers: RegSet::ALLOCATABLE.minus(PAWN.callee_saved),
    header_bytes: 0,
};

/// What a call goes to.
#[derive(Clone, Copy)]
pub enum Callee {
    Function(usize),
    /// In the host's convention.
    Leaf(usize),
    /// With the number of a request, a count and an address.
    Host,
    Routine(Routine),
}

/// A loop that all functions share.
#[derive(Clone, Copy)]
pub enum Routine {
    Fill,
    Copy,
    Relocate,
}

const ROUTINES: [Routine; 3] = [Routine::Fill, Routine::Copy, Routine::Relocate];

impl Callee {
    pub fn bits(self) -> u64 {
        let (kind, index) = match self {
            Self::Function(function) => (0, function),
            Self::Leaf(leaf) => (1, leaf),
            Self::Host => (2, 0),
            Self::Routine(routine) => (3, routine as usize),
        };
        kind | (index as u64) << 2
    }

    fn from_bits(bits: u64) -> Self {
        let index = (bits >> 2) as usize;
        match bits & 3 {
            0 => Self::Function(index),
            1 => Self::Leaf(index),
            2 => Self::Host,
            _ => Self::Routine(ROUTINES[index]),
        }
    }
}

pub struct Emitter {
    pub gateway: Gateway,
    pub entries: Vec<Label>,
    /// Whether the function being compiled calls another.
    pub makes_calls: bool,
    pub routines: [Option<Label>; ROUTINES.len()],
}

impl Emitter {
    pub fn emit_routines(&self, masm: &mut MacroAssembler) {
        masm.set_source(SHARED);
        for (routine, label) in ROUTINES.into_iter().zip(self.routines) {
            let Some(label) = label else { continue };
            masm.bind(label);
            match routine {
                Routine::Fill => blocks::fill(masm),
                Routine::Copy => blocks::copy(masm, false),
                Routine::Relocate => blocks::copy(masm, true),
            }
            masm.ret();
        }
    }
}

/// A function that calls no other and has a frame of up to this size fits below the stack's limit.
const MOST_UNCHECKED_BYTES: u32 = 4096;

impl Target for Emitter {
    fn prologue(&mut self, masm: &mut MacroAssembler, frame_bytes: u32) {
        masm.enter_frame();
        if frame_bytes > 0 {
            masm.sub_ptr(Rsp, Rsp, frame_bytes);
        }
        if self.makes_calls || frame_bytes > MOST_UNCHECKED_BYTES {
            self.gateway.check_machine_stack(masm);
        }
    }

    fn call(&mut self, masm: &mut MacroAssembler, callee: u64) -> Label {
        match Callee::from_bits(callee) {
            Callee::Function(function) => masm.call(self.entries[function]),
            Callee::Leaf(leaf) => {
                self.gateway.call_leaf(masm, leaf);
                masm.move32(Rax, Rax);
            }
            Callee::Host => self
                .gateway
                .call_host(masm, [0, 1, 2].map(|index| ARGUMENTS[index].into())),
            Callee::Routine(routine) => {
                let label = *self.routines[routine as usize].get_or_insert_with(|| masm.label());
                masm.call(label);
            }
        }
        masm.here()
    }

    fn trap(&mut self, masm: &mut MacroAssembler, code: TrapCode) -> Label {
        self.gateway.error_numbered(masm, code.0)
    }

    /// The only guard is `bounds`. Its state is the index, and it resumes at the operand.
    fn exit(&mut self, masm: &mut MacroAssembler, frames: Vec<Frame>) {
        let index = match frames[0].values[0].1 {
            Place::Constant(bits) => Operand::from(bits as u32),
            Place::Reg(Reg::Gpr(register)) => register.into(),
            Place::Slot(offset) => Address::new(Rbp, offset).into(),
            Place::Reg(Reg::Fpr(_)) => unreachable!("an index is an integer"),
        };
        self.gateway
            .raise_bounds(masm, index, frames[0].resume as i32);
    }
}

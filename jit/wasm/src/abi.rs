//! How wasm functions call each other, whichever tier runs them.
//!
//! The caller points [`CALLEE`] at the callee's [`Function`], [`CONTEXT`] at its instance and
//! [`MEMORY`] at that instance's memory, and calls the function's entry. Results come back where
//! arguments of the same types would go. On return those last two registers are again right for
//! the callee's instance, rbp and rsp are restored, and no other register survives.
//!
//! A value takes 64 bits wherever it is. An i32 is always zero-extended; the upper half of an f32
//! means nothing.
//!
//! ```text
//! rbp + 16 ...  stack arguments, and later stack results
//! rbp + 8       return address
//! rbp           the caller's rbp
//! rbp - 8       this function's record
//! rbp - 16      the interpreter's place, during a call
//! rbp - 24 ...  a slot for each local, then one for each height of the operand stack
//! rsp ...       the arguments of calls
//! ```
//!
//! Optimised code has its spill slots from rbp - 16 down instead.

use std::cell::Cell;
use std::mem::offset_of;

use tierdiff_languages::observation::{Doubt, Trap};
use tierdiff_languages::wasm::{FuncIdx, FuncType, Stop, ValType};
use tierdiff_masm::Gpr::*;
use tierdiff_masm::{Address, Bank, CallingConvention, Gpr, Location, Reg, RegSet};
use tierdiff_optimizer::TrapCode;

/// The running instance's [`Context`](crate::context::Context).
pub const CONTEXT: Gpr = R15;
/// The first byte of its linear memory.
pub const MEMORY: Gpr = R14;
/// Free for use within the code of one operator.
pub const TEMP: Gpr = Rax;
/// The [`Function`] being called.
pub const CALLEE: Gpr = TEMP;
/// Why code is leaving for the host, as an [`exit_code`].
pub const EXIT_CODE: Gpr = Rax;

/// The convention of calls between wasm functions.
pub const WASM: CallingConvention = {
    let arguments = CallingConvention::SYSTEM_V;
    CallingConvention {
        integer_results: arguments.integer_arguments,
        float_results: arguments.float_arguments,
        callee_saved: RegSet::of(&[Rbp, CONTEXT], &[]),
        ..arguments
    }
};

/// The registers that carry arguments and results.
pub const ARGUMENT_REGISTERS: RegSet = RegSet::of(WASM.integer_arguments, WASM.float_arguments);

/// Code that serves every signature keeps the [`ARGUMENT_REGISTERS`] in an image of this size. With
/// the stack arguments straight after it, that is an *argument area*.
pub const IMAGE_BYTES: u32 = 8 * (WASM.integer_arguments.len() + WASM.float_arguments.len()) as u32;

/// The stack that wasm frames may fill.
pub const STACK_BYTES: usize = 8 << 20;

/// The first stack argument, as the callee sees it.
pub const INCOMING: i32 = 16;
/// The running function's [`Function`].
pub const OWN_RECORD: Address = Address::new(Rbp, -8);
/// Where the interpreter goes on after a call.
pub const SAVED_PLACE: Address = Address::new(Rbp, -16);

/// The distance from rbp to a slot. A frame too large for that to fit is never entered.
#[inline]
pub fn slot_offset(slot: usize) -> i32 {
    -24 - 8 * slot.min(STACK_BYTES) as i32
}

/// The distance from rbp down to rsp, in a frame with this many slots and bytes of arguments.
pub fn frame_bytes(slots: usize, outgoing_bytes: u32) -> u64 {
    (16 + 8 * slots as u64 + u64::from(outgoing_bytes)).next_multiple_of(16)
}

#[inline]
pub fn bank(ty: ValType) -> Bank {
    if ty.is_float() { Bank::Fpr } else { Bank::Gpr }
}

/// Where arguments or results of these types go.
#[inline]
pub fn locations(types: &[ValType]) -> impl Iterator<Item = Location> {
    let mut assigner = WASM.arguments();
    types.iter().map(move |&ty| assigner.assign(bank(ty)))
}

/// The stack that a caller must set aside for a call of this type.
pub fn outgoing_bytes(ty: &FuncType) -> u32 {
    let on_stack = |types| {
        locations(types)
            .filter(|place| matches!(place, Location::Stack(_)))
            .count()
    };
    8 * on_stack(&ty.params).max(on_stack(&ty.results)) as u32
}

/// Where a location is in an argument area.
pub fn area_offset(location: Location) -> u32 {
    match location {
        Location::Reg(register) => {
            8 * ARGUMENT_REGISTERS
                .iter()
                .take_while(|&other| other != register)
                .count() as u32
        }
        Location::Stack(offset) => IMAGE_BYTES + offset,
    }
}

/// The register of the first argument or result of a bank.
#[inline]
pub fn first_register(bank: Bank) -> Reg {
    match bank {
        Bank::Gpr => WASM.integer_results[0].into(),
        Bank::Fpr => WASM.float_results[0].into(),
    }
}

/// A function as code sees it. A `funcref` is the address of one.
#[repr(C)]
pub struct Function {
    /// Every call goes through this, so replacing it moves the function to another tier.
    pub code: Cell<Code>,
    /// The address of its instance's context.
    pub context: u64,
    /// Equal for equal types, across all instances.
    pub signature: u32,
    /// Each tier's prologue sets its own bit here.
    pub tiers_run: Cell<u32>,
    /// In tier `tiered`: the calls and loop iterations that its current tier may still run.
    pub runs_left: Cell<i64>,
    /// In tier `tiered`: where a call goes once it has been counted.
    pub counted_entry: Cell<usize>,
    /// Which function of its module it is.
    pub index: FuncIdx,
}

/// A function's code in one tier.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Code {
    /// The machine code to call.
    pub entry: usize,
    /// The size of its frame, in the lower tiers.
    pub frame_bytes: u64,
    /// For an entry that many functions share: the bytecode, or which host function this is.
    pub data: usize,
}

/// The fields of the function in [`CALLEE`].
pub mod callee {
    use super::*;

    const fn field(offset: usize) -> Address {
        Address::new(CALLEE, offset as i32)
    }

    const CODE: usize = offset_of!(Function, code);
    pub const ENTRY: Address = field(CODE + offset_of!(Code, entry));
    pub const FRAME_BYTES: Address = field(CODE + offset_of!(Code, frame_bytes));
    pub const DATA: Address = field(CODE + offset_of!(Code, data));
    pub const CONTEXT: Address = field(offset_of!(Function, context));
    pub const SIGNATURE: Address = field(offset_of!(Function, signature));
    pub const TIERS_RUN: Address = field(offset_of!(Function, tiers_run));
    pub const RUNS_LEFT: Address = field(offset_of!(Function, runs_left));
    pub const COUNTED_ENTRY: Address = field(offset_of!(Function, counted_entry));
}

const DOUBTS: [Doubt; 2] = [Doubt::StackExhausted, Doubt::OutOfMemory];

/// One more than the greatest [`exit_code`].
pub const EXIT_CODES: usize = 1 + Trap::ALL.len() + DOUBTS.len();

/// The number that stands for a stop in machine code. 0 means that nothing stopped.
#[inline]
pub fn exit_code(stop: Stop) -> u32 {
    let index = match stop {
        Stop::Trap(trap) => trap as usize,
        Stop::Doubt(doubt) => {
            let known = DOUBTS.iter().position(|&known| known == doubt);
            Trap::ALL.len() + known.expect("only the oracle has other doubts")
        }
    };
    1 + index as u32
}

/// A trap's [`exit_code`], for the optimiser.
#[inline]
pub fn trap_code(trap: Trap) -> TrapCode {
    TrapCode(exit_code(trap.into()) as u8)
}

/// The inverse of [`exit_code`].
pub fn outcome(exit_code: u32) -> Result<(), Stop> {
    let Some(index) = (exit_code as usize).checked_sub(1) else {
        return Ok(());
    };
    Err(match Trap::ALL.get(index) {
        Some(&trap) => trap.into(),
        None => DOUBTS[index - Trap::ALL.len()].into(),
    })
}

//! What a language tells the optimiser of its machine code, and what it learns in return.

use tierdiff_masm::{Assigner, CallingConvention, Label, MacroAssembler, Reg, RegSet};

use crate::mir::{TrapCode, Type};

/// How a language's functions use the machine. No allocated register survives a call.
#[derive(Clone, Copy, Debug)]
pub struct Abi {
    /// Where their parameters and results are. Results that get no register take the place of the
    /// stack arguments.
    pub convention: &'static CallingConvention,
    /// The registers that values may be kept in.
    pub registers: RegSet,
    /// The bytes just below rbp that are the language's own.
    pub header_bytes: u32,
}

/// Emits the code that differs between languages.
pub trait Target {
    /// Starts a frame with `enter_frame`, and moves rsp this far below rbp. It keeps the arguments.
    fn prologue(&mut self, masm: &mut MacroAssembler, frame_bytes: u32);

    /// Makes the call that [`Call::callee`](crate::Call::callee) stands for, whose arguments are
    /// in place. Gives a label at the return address.
    fn call(&mut self, masm: &mut MacroAssembler, callee: u64) -> Label;

    /// The label of the code for a trap, which does not come back.
    fn trap(&mut self, masm: &mut MacroAssembler, code: TrapCode) -> Label;

    /// May jump to a guard's exit whether or not the guard holds, and changes no register.
    fn before_guard(&mut self, _masm: &mut MacroAssembler, _exit: Label) {}

    /// Leaves the function because a guard has failed. The registers and the frame are as `frames`
    /// says, which lists the outermost first.
    fn exit(&mut self, masm: &mut MacroAssembler, frames: Vec<Frame>);
}

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Nowhere: these are its bits.
    Constant(u64),
    /// In a register.
    Reg(Reg),
    /// In the eight bytes at this distance from rbp.
    Slot(i32),
}

/// All that a lower tier needs to take over one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The function.
    pub unit: u32,
    /// Where it goes on, in the front end's own terms.
    pub resume: u32,
    /// The values given to [`Builder::state`](crate::Builder::state).
    pub values: Vec<(Type, Place)>,
}

/// A call during which the runtime may look at the frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Safepoint {
    /// Where the call returns to.
    pub return_address: Label,
    /// If the call may collect: the distance from rbp of every tagged value that is needed later.
    pub tagged_slots: Vec<i32>,
    /// The call's frame state, outermost first, if it has one.
    pub frames: Vec<Frame>,
    /// Where an exception goes. The unwinder restores rbp and the pinned registers.
    pub handler: Option<Label>,
}

/// A function whose code is in the MacroAssembler.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// Its first instruction.
    pub entry: Label,
    /// Its calls that may collect, or have a frame state or a handler, in the order of the code.
    pub safepoints: Vec<Safepoint>,
}

/// Places the results of one call.
pub(crate) fn result_locations(convention: &CallingConvention) -> Assigner {
    let as_arguments = CallingConvention {
        integer_arguments: convention.integer_results,
        float_arguments: convention.float_results,
        ..*convention
    };
    as_arguments.arguments()
}

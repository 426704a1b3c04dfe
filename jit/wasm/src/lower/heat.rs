//! The counting by which tier `tiered` moves a function up.

use tierdiff_masm::{AluOp, Condition, Gpr, Label, MacroAssembler, Operand, Width};

use crate::abi::{CALLEE, OWN_RECORD, WASM, callee};
use crate::context::Field;

/// Where code hands a [`Point`] to the runtime.
pub const POINT: Gpr = WASM.integer_arguments[0];

/// Where a function has become hot. It is passed as a single integer.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Point {
    /// The number of its `loop` instruction, or 0 for a call.
    pub operation: u32,
    /// How many slots hold values, or [`Self::INTERPRETED`].
    pub slots: u32,
}

impl Point {
    /// Baseline code takes an interpreter's frame as it is, and so needs no count of its slots.
    pub const INTERPRETED: u32 = u32::MAX;

    /// The integer with this struct's bytes.
    pub fn bits(self) -> i64 {
        i64::from(self.operation) | i64::from(self.slots) << 32
    }
}

/// Counts one run of the function in [`CALLEE`], and jumps if its tier still has some left.
pub fn count(masm: &mut MacroAssembler, if_cool: Label) {
    masm.alu_in_memory(AluOp::Sub, Width::W64, callee::RUNS_LEFT, 1);
    masm.branch64(Condition::GreaterOrEqual, callee::RUNS_LEFT, 0, if_cool);
}

/// As [`count`], for the running function.
pub fn count_iteration(masm: &mut MacroAssembler, if_cool: Label) {
    masm.load_ptr(CALLEE, OWN_RECORD);
    count(masm, if_cool);
}

/// Goes on with a loop in the next tier. Every value must be in its slot.
pub fn leave_loop(masm: &mut MacroAssembler, point: Operand) {
    masm.move64(POINT, point);
    masm.jump_to(Field::HOT_LOOP.address());
}

//! Entering, calling and leaving functions.

use tierdiff_languages::observation::Trap;
use tierdiff_masm::Gpr::{Rbp, Rbx, Rsp};
use tierdiff_masm::{
    Address, AluOp, Condition, Label, Location, MacroAssembler, Operand, Reg, Scale, Width,
};

use super::{Machine, storage};
use crate::abi::{
    self, ARGUMENT_REGISTERS, CALLEE, CONTEXT, IMAGE_BYTES, MEMORY, OWN_RECORD, TEMP, callee,
};
use crate::context::Field;
use crate::tier::Tier;

/// Builds the frame if the stack has room for it. It keeps the arguments and [`CALLEE`].
pub fn prologue(masm: &mut MacroAssembler, tier: Tier, frame_bytes: Operand, exhausted: Label) {
    masm.enter_frame();
    masm.push(CALLEE);
    claim_frame(masm, tier, frame_bytes, exhausted);
}

/// Makes the current frame one of this tier, for the function in [`CALLEE`].
pub fn claim_frame(masm: &mut MacroAssembler, tier: Tier, frame_bytes: Operand, exhausted: Label) {
    masm.alu_in_memory(AluOp::Or, Width::W32, callee::TIERS_RUN, tier.bit());
    masm.sub_ptr(Rbx, Rbp, frame_bytes);
    masm.branch_ptr(
        Condition::Less,
        Rbx,
        Field::STACK_LIMIT.address(),
        exhausted,
    );
    masm.move_ptr(Rsp, Rbx);
}

pub fn epilogue(masm: &mut MacroAssembler) {
    masm.leave_frame();
    masm.ret();
}

/// Zeroes `count` slots, one or more, from the address `lowest` upwards. It keeps the arguments.
pub fn zero_slots(masm: &mut MacroAssembler, lowest: Address, count: Operand) {
    masm.lea_ptr(Rbx, lowest);
    masm.move32(TEMP, count);
    let again = masm.here();
    masm.store64(Address::indexed(Rbx, TEMP, Scale::Eight, -8), 0);
    masm.sub32(TEMP, TEMP, 1);
    masm.branch32(Condition::NotEqual, TEMP, 0, again);
}

/// Pops a table index, and puts the function there in [`CALLEE`] if it has the signature.
pub fn find_indirect_callee(machine: &mut impl Machine, extent: Address, signature: Address) {
    let cell = storage::element(machine, extent, Trap::UndefinedElement);
    let null = machine.exit(Trap::UninitializedElement);
    let mismatch = machine.exit(Trap::SignatureMismatch);
    let masm = machine.masm();
    masm.load_ptr(CALLEE, cell);
    masm.branch_ptr(Condition::Equal, CALLEE, 0, null);
    masm.branch32(Condition::NotEqual, callee::SIGNATURE, signature, mismatch);
}

/// Switches to the instance of the function in [`CALLEE`].
pub fn enter_instance(masm: &mut MacroAssembler) {
    masm.load_ptr(CONTEXT, callee::CONTEXT);
    masm.load_ptr(MEMORY, Field::MEMORY.address());
}

/// Switches back to the running function's instance, after a call that may have left it.
pub fn return_to_own_instance(masm: &mut MacroAssembler) {
    masm.load_ptr(CALLEE, OWN_RECORD);
    enter_instance(masm);
}

fn image() -> impl Iterator<Item = (Reg, Address)> {
    let place = |register| Address::new(Rsp, abi::area_offset(Location::Reg(register)) as i32);
    ARGUMENT_REGISTERS
        .iter()
        .map(move |register| (register, place(register)))
}

/// Fills the argument registers from the image at rsp.
pub fn load_image(masm: &mut MacroAssembler) {
    for (register, place) in image() {
        match register {
            Reg::Gpr(gpr) => masm.load64(gpr, place),
            Reg::Fpr(fpr) => masm.move_double(fpr, place),
        }
    }
}

/// Writes the argument registers to the image at rsp.
pub fn store_image(masm: &mut MacroAssembler) {
    for (register, place) in image() {
        match register {
            Reg::Gpr(gpr) => masm.store64(place, gpr),
            Reg::Fpr(fpr) => masm.store_double(place, fpr),
        }
    }
}

/// Calls [`CALLEE`] in its own instance with the argument area at rsp, which gets the results.
pub fn call_with_area(masm: &mut MacroAssembler) {
    enter_instance(masm);
    load_image(masm);
    masm.add_ptr(Rsp, Rsp, IMAGE_BYTES);
    masm.call_to(callee::ENTRY);
    masm.sub_ptr(Rsp, Rsp, IMAGE_BYTES);
    store_image(masm);
}

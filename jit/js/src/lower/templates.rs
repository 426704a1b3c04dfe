//! The code of each instruction, for the interpreter and the baseline compiler alike. They differ
//! in whether an instruction's fields are read as it runs, or as it is compiled.

use tierdiff_masm::Condition::{AboveOrEqual, Equal, GreaterOrEqual};
use tierdiff_masm::Gpr::{Rax, Rbp, Rsp};
use tierdiff_masm::{Address, AluOp, Gpr, Label, MacroAssembler, Operand, Size};

use super::abi::{self, INPUTS, RESULT, SITE, STUB, UNIT, VM, field, slot};
use super::interp::Handler;
use crate::Tier;
use crate::bytecode::{Instruction, Register};
use crate::cache::Stub;
use crate::memory::{Value, cell};
use crate::runtime::{CALL_HEAT, Service, Vm};

/// How a tier gets at the current instruction. An address may use rcx, and holds until the next.
pub trait Fields {
    fn masm(&mut self) -> &mut MacroAssembler;
    fn input(&mut self, index: usize) -> Address;
    fn result(&mut self) -> Address;
    fn operand(&mut self) -> Operand;
    /// The operand as a value, which may be a pointer.
    fn constant(&mut self) -> Operand;
    /// The address that is the operand's distance past `base`.
    fn displaced(&mut self, base: Gpr) -> Address;
    /// Makes [`SITE`] point at the instruction.
    fn locate(&mut self);
    /// Copies a call's arguments to the top of the stack.
    fn pass_arguments(&mut self);
    /// Comes straight after the call of a cache that may run a script's function.
    fn returned(&mut self);
    /// Where the instruction jumps to.
    fn target(&mut self) -> Label;
    fn service(&mut self, service: Service) -> Operand;
}

pub fn instruction(tier: &mut impl Fields, handler: Handler) {
    match handler {
        Handler::Move => {
            load_input(tier, RESULT, 0);
            store_result(tier, RESULT.into());
        }
        Handler::Constant => {
            let constant = tier.constant();
            store_result(tier, constant);
        }
        Handler::Jump => {
            let target = tier.target();
            tier.masm().jump(target);
        }
        Handler::JumpIfFalse | Handler::JumpIfTrue => {
            let (condition, target) = (tier.input(0), tier.target());
            let wanted = Value::from(handler == Handler::JumpIfTrue);
            tier.masm()
                .branch32(Equal, condition, wanted.0 as i32, target);
        }
        Handler::Loop => {
            let masm = tier.masm();
            masm.load_ptr(UNIT, slot(abi::UNIT_SLOT));
            let cool = count(masm, 1);
            tier.locate();
            let service = tier.service(Service::HotLoop);
            tier.masm().call_to(service);
            tier.masm().bind(cool);
        }
        Handler::Return => {
            load_input(tier, RESULT, 0);
            tier.masm().leave_frame();
            tier.masm().ret();
        }
        Handler::Catch => store_result(tier, Address::new(VM, abi::EXCEPTION).into()),
        Handler::LoadGlobal => {
            let variable = global(tier);
            store_result(tier, variable.into());
        }
        Handler::StoreGlobal => {
            let (variable, value) = (global(tier), tier.input(0));
            tier.masm().store64(variable, value);
        }
        Handler::Load => {
            load_input(tier, Rax, 0);
            let word = tier.displaced(Rax);
            store_result(tier, word.into());
        }
        Handler::Store => {
            load_input(tier, Rax, 0);
            let (word, value) = (tier.displaced(Rax), tier.input(1));
            tier.masm().store64(word, value);
        }
        Handler::Cached0 => cached(tier, 0, false),
        Handler::Cached1 => cached(tier, 1, false),
        Handler::Cached2 => cached(tier, 2, false),
        Handler::Cached3 => cached(tier, 3, false),
        Handler::Get => cached(tier, 1, true),
        Handler::Call => {
            let count = tier.operand();
            tier.masm().move32(INPUTS[2], count);
            tier.pass_arguments();
            cached(tier, 2, true);
        }
    }
}

#[track_caller]
fn load_input(tier: &mut impl Fields, register: Gpr, index: usize) {
    let input = tier.input(index);
    tier.masm().load64(register, input);
}

#[track_caller]
fn store_result(tier: &mut impl Fields, value: Operand) {
    let result = tier.result();
    tier.masm().store64(result, value);
}

fn global(tier: &mut impl Fields) -> Address {
    let address = tier.operand();
    tier.masm().move_ptr(Rax, address);
    Address::new(Rax, 0)
}

fn cached(tier: &mut impl Fields, arity: usize, may_enter: bool) {
    (0..arity).for_each(|index| load_input(tier, INPUTS[index], index));
    tier.locate();
    tier.masm().store_ptr(slot(abi::SITE_SLOT), SITE);
    call_cache(tier.masm());
    if may_enter {
        tier.returned();
    }
    store_result(tier, RESULT.into());
}

/// Calls the cache of the instruction in [`SITE`].
pub fn call_cache(masm: &mut MacroAssembler) {
    masm.load_ptr(STUB, field!(SITE, Instruction, stub));
    masm.call_to(field!(STUB, Stub, code));
}

/// Loads the unit of the function that is the first input, and gives the address of its entry.
pub fn entry_of_callee(masm: &mut MacroAssembler) -> Address {
    masm.load_ptr(UNIT, Address::new(INPUTS[0], 8 * cell::UNIT as i32));
    Address::new(UNIT, abi::ENTRY)
}

/// Counts down the unit in [`UNIT`], and jumps to the label that it gives unless that is hot.
fn count(masm: &mut MacroAssembler, heat: i32) -> Label {
    let (countdown, cool) = (Address::new(UNIT, abi::COUNTDOWN), masm.label());
    masm.alu_in_memory(AluOp::Sub, Size::S32, countdown, heat);
    masm.branch32(GreaterOrEqual, countdown, 0, cool);
    cool
}

/// The start of a function that has a higher tier to reach.
pub fn count_call(masm: &mut MacroAssembler, hot_entry: impl FnOnce(&mut MacroAssembler)) {
    let cool = count(masm, CALL_HEAT);
    hot_entry(masm);
    masm.bind(cool);
}

/// Makes a frame if there is room for it, and notes that the tier has run the unit in [`UNIT`].
pub fn open_frame(
    masm: &mut MacroAssembler,
    tier: Tier,
    bytes: Operand,
    overflow: impl FnOnce(&mut MacroAssembler),
) {
    let fits = masm.label();
    masm.enter_frame();
    masm.sub_ptr(Rsp, Rbp, bytes);
    masm.branch_ptr(AboveOrEqual, Rsp, field!(VM, Vm, stack_limit), fits);
    masm.leave_frame();
    overflow(masm);
    masm.bind(fits);
    mark(masm, tier);
}

pub fn mark(masm: &mut MacroAssembler, tier: Tier) {
    masm.store8(Address::new(UNIT, abi::MARKS + tier as i32), 1);
}

/// Fills in what a lower tier's frame has before its parameters.
pub fn fill_header(masm: &mut MacroAssembler) {
    masm.store_ptr(slot(abi::UNIT_SLOT), UNIT);
    masm.store64(slot(Register::CALLEE.offset()), INPUTS[0]);
    masm.store64(slot(Register::THIS.offset()), INPUTS[1]);
}

//! The machine code of each operator, written once for the two lower tiers.
//!
//! A tier supplies a [`Machine`], which knows where operands are. The interpreter's hands out frame
//! slots and has its immediates in registers or bytecode; the baseline compiler's hands out whatever
//! it has, constants included.

pub mod builtin;
pub mod calls;
pub mod heat;
pub mod numeric;
pub mod operator;
pub mod storage;

use tierdiff_languages::wasm::Stop;
use tierdiff_masm::{Bank, FloatOperand, Fpr, Gpr, Label, MacroAssembler, Operand, Precision};
use tierdiff_masm::{Predicate, Source, Width};

use crate::abi::{self, EXIT_CODE, EXIT_CODES};
use crate::context::Field;

/// The unit of code that belongs to no function.
pub const EXITS_UNIT: u32 = u32::MAX;

/// An operand stack, as one operator sees it.
///
/// An operator pops all its operands, then asks for its result's register, and only then emits a
/// branch. That register may be an operand's, so it is written last.
pub trait Machine {
    fn masm(&mut self) -> &mut MacroAssembler;

    /// The label of code that stops the run.
    fn exit(&mut self, stop: impl Into<Stop>) -> Label;

    fn pop_integer(&mut self) -> Operand;

    fn pop_float(&mut self) -> FloatOperand;

    /// The register to leave an integer result in.
    fn push_integer(&mut self) -> Gpr;

    /// The register to leave a float result in.
    fn push_float(&mut self) -> Fpr;

    /// Gives the truth of a predicate as the result.
    fn push_predicate(&mut self, predicate: Predicate);
}

/// The ways out of one piece of code, each emitted once at its end if anything uses it.
#[derive(Default)]
pub struct Exits([Option<Label>; EXIT_CODES]);

impl Exits {
    #[inline]
    pub fn label(&mut self, masm: &mut MacroAssembler, stop: Stop) -> Label {
        *self.0[abi::exit_code(stop) as usize].get_or_insert_with(|| masm.label())
    }

    /// Emits them, each under its exit code as the source operation.
    pub fn emit(&mut self, masm: &mut MacroAssembler) {
        for (code, label) in (0u32..).zip(&mut self.0) {
            if let Some(label) = label.take() {
                masm.set_source(Source {
                    unit: EXITS_UNIT,
                    operation: code,
                });
                masm.bind(label);
                masm.move32(EXIT_CODE, code);
                masm.jump_to(Field::EXIT.address());
            }
        }
    }
}

/// `select`, whose condition has been popped.
pub fn select(machine: &mut impl Machine, bank: Bank, condition: Predicate) {
    match bank {
        Bank::Gpr => {
            let (otherwise, then) = (machine.pop_integer(), machine.pop_integer());
            let dst = machine.push_integer();
            machine
                .masm()
                .select(Width::W64, dst, condition, then, otherwise);
        }
        Bank::Fpr => {
            let (otherwise, then) = (machine.pop_float(), machine.pop_float());
            let dst = machine.push_float();
            machine
                .masm()
                .select_fp(Precision::Double, dst, condition, then, otherwise);
        }
    }
}

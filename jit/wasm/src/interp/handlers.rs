//! The machine code of each bytecode.

use std::mem::offset_of;

use tierdiff_languages::observation::{Doubt, Trap};
use tierdiff_languages::wasm::Stop;
use tierdiff_masm::Gpr::{Rbp, Rsp};
use tierdiff_masm::{Address, Bank, Condition, FloatOperand, Fpr, Gpr, Label, Linked};
use tierdiff_masm::{MacroAssembler, Operand, Predicate, Reg, Scale, Size, Source, Width};

use super::bytecode::{Basic, Handler, Op};
use crate::abi::{CALLEE, CONTEXT, SAVED_PLACE, TEMP, callee};
use crate::lower::operator::Operator;
use crate::lower::storage::{self, Access};
use crate::lower::{self, Exits, Machine, builtin, calls, heat, numeric};
use crate::tier::Tier;

// The first three are callee-saved in every host convention, so builtins keep them.
/// The bytecode being run.
const PLACE: Gpr = Gpr::R12;
/// The interpreter's entry, which handlers are counted from.
const BASE: Gpr = Gpr::R13;
/// The bytecode's slot.
const SLOT: Gpr = Gpr::Rbx;
/// The bytecode's operand, where it is part of an address.
const OFFSET: Gpr = Gpr::Rdi;
const VALUE: Gpr = Gpr::Rdx;
const FLOAT_VALUE: Fpr = Fpr::Xmm0;

const OP_BYTES: i32 = size_of::<Op>() as i32;
const OP_HANDLER: Address = Address::new(PLACE, offset_of!(Op, handler) as i32);
const OP_SLOT: Address = Address::new(PLACE, offset_of!(Op, slot) as i32);
const OPERAND: Address = Address::new(PLACE, offset_of!(Op, operand) as i32);
const IN_SLOT: Address = Address::indexed(Rbp, SLOT, Scale::One, 0);

/// The source of the entry's code. A handler's has the same unit, and its index as the operation.
pub const ENTRY_SOURCE: Source = Source {
    unit: 0,
    operation: u32::MAX,
};

/// How far each handler is from the entry, which is the start of the code.
pub struct Handlers(Vec<u32>);

impl Handlers {
    pub fn assemble(masm: &mut MacroAssembler) -> (Self, Linked<'_>) {
        masm.clear();
        let entry = masm.here();
        let mut writer = Writer {
            masm,
            exits: Exits::default(),
            entry,
            popped: 0,
            result: None,
        };
        writer.entry();
        let labels: Vec<_> = Handler::all()
            .map(|handler| writer.handler(handler))
            .collect();
        writer.exits.emit(writer.masm);
        let linked = masm.link();
        (
            Self(
                labels
                    .iter()
                    .map(|&label| linked.offset_of(label) as u32)
                    .collect(),
            ),
            linked,
        )
    }

    #[inline]
    pub fn offset(&self, handler: Handler) -> u32 {
        self.0[handler.index()]
    }

    /// The index of the handler that runs a bytecode.
    pub fn index_for(&self, op: &Op) -> usize {
        self.0.partition_point(|&offset| offset < op.handler)
    }
}

struct Writer<'a> {
    masm: &'a mut MacroAssembler,
    exits: Exits,
    entry: Label,
    /// How many operands the current handler has taken.
    popped: i32,
    /// Where it has left its result.
    result: Option<Reg>,
}

impl Writer<'_> {
    fn entry(&mut self) {
        self.masm.set_source(ENTRY_SOURCE);
        let exhausted = self.exit(Doubt::StackExhausted);
        calls::prologue(
            self.masm,
            Tier::Interp,
            callee::FRAME_BYTES.into(),
            exhausted,
        );
        calls::store_image(self.masm);
        self.masm.load_ptr(PLACE, callee::DATA);
        self.masm.label_address(BASE, self.entry);
        self.dispatch();
    }

    fn handler(&mut self, handler: Handler) -> Label {
        self.masm.set_source(Source {
            operation: handler.index() as u32,
            ..ENTRY_SOURCE
        });
        self.popped = 0;
        let start = self.masm.here();
        let access = Access {
            reach: OPERAND.into(),
            least_memory_bytes: 0,
        };
        match handler {
            Handler::Basic(Basic::Jump) => self.jump(),
            Handler::Basic(Basic::Return) => {
                calls::load_image(self.masm);
                calls::epilogue(self.masm);
            }
            Handler::Basic(Basic::Unreachable) => {
                let trap = self.exit(Trap::Unreachable);
                self.masm.jump(trap);
            }
            _ => {
                self.masm.sign_extend32_to64(SLOT, OP_SLOT);
                match handler {
                    Handler::Basic(basic) => self.basic(basic),
                    Handler::Numeric(op) => numeric::numeric(self, Operator::of(op)),
                    Handler::Load(op) => storage::load(self, op, access),
                    Handler::Store(op) => storage::store(self, op, access),
                }
                self.finish();
            }
        }
        start
    }

    /// The handlers that may go on to the next bytecode.
    fn basic(&mut self, basic: Basic) {
        match basic {
            Basic::Const => self.masm.store64(IN_SLOT, OPERAND),
            Basic::Copy | Basic::FromArea => {
                let src = self.operand_from(if matches!(basic, Basic::Copy) {
                    Rbp
                } else {
                    Rsp
                });
                self.masm.store64(IN_SLOT, src);
            }
            Basic::ToArea => {
                let dst = self.operand_from(Rsp);
                self.masm.store64(dst, IN_SLOT);
            }
            Basic::Zero => calls::zero_slots(self.masm, IN_SLOT, OPERAND.into()),
            Basic::JumpIfZero => self.jump_unless(Condition::NotEqual),
            Basic::JumpIfNotZero => self.jump_unless(Condition::Equal),
            Basic::JumpTable => {
                let in_range =
                    Predicate::Compare(Size::S32, Condition::Below, IN_SLOT.into(), OPERAND.into());
                self.masm
                    .select(Width::W32, VALUE, in_range, IN_SLOT, OPERAND);
                self.masm.lshift64(VALUE, VALUE, OP_BYTES.ilog2());
                self.masm.add_ptr(PLACE, PLACE, VALUE);
            }
            Basic::Call => {
                let cell = self.operand_from(CONTEXT);
                self.masm.load_ptr(CALLEE, cell);
                self.call();
            }
            Basic::CallIndirect => {
                self.masm.load32(OFFSET, OPERAND);
                self.masm.load32(VALUE, OPERAND.offset(4));
                let cell = |offset| Address::indexed(CONTEXT, offset, Scale::One, 0);
                calls::find_indirect_callee(self, cell(OFFSET), cell(VALUE));
                self.call();
            }
            Basic::Select => {
                let condition = Predicate::non_zero(Width::W32, self.pop_integer());
                lower::select(self, Bank::Gpr, condition);
            }
            Basic::ReadCell | Basic::ReadImport | Basic::WriteCell | Basic::WriteImport => {
                let mut cell = self.operand_from(CONTEXT);
                if matches!(basic, Basic::ReadImport | Basic::WriteImport) {
                    cell = storage::imported_cell(self, cell);
                }
                match basic {
                    Basic::ReadCell | Basic::ReadImport => {
                        storage::read_cell(self, Bank::Gpr, cell)
                    }
                    _ => storage::write_cell(self, Bank::Gpr, cell),
                }
            }
            Basic::TableGet => {
                let extent = self.operand_from(CONTEXT);
                storage::table_get(self, extent);
            }
            Basic::TableSet => {
                let extent = self.operand_from(CONTEXT);
                storage::table_set(self, extent);
            }
            Basic::MemorySize => storage::memory_size(self),
            Basic::Builtin => builtin::call(self.masm, OPERAND.into(), IN_SLOT),
            Basic::CountIteration => {
                let cool = self.masm.label();
                heat::count_iteration(self.masm, cool);
                heat::leave_loop(self.masm, OPERAND.into());
                self.masm.bind(cool);
            }
            Basic::Jump | Basic::Return | Basic::Unreachable => {
                unreachable!("{basic:?} never goes on")
            }
        }
    }

    /// The address that is the bytecode's operand away from `base`.
    fn operand_from(&mut self, base: Gpr) -> Address {
        self.masm.load64(OFFSET, OPERAND);
        Address::indexed(base, OFFSET, Scale::One, 0)
    }

    fn call(&mut self) {
        self.masm.store_ptr(SAVED_PLACE, PLACE);
        calls::call_with_area(self.masm);
        calls::return_to_own_instance(self.masm);
        self.masm.load_ptr(PLACE, SAVED_PLACE);
        self.masm.label_address(BASE, self.entry);
    }

    /// Jumps, unless the top of the stack stands in this relation to zero.
    fn jump_unless(&mut self, condition: Condition) {
        let stay = self.masm.label();
        self.masm.branch32(condition, IN_SLOT, 0, stay);
        self.jump();
        self.masm.bind(stay);
    }

    fn jump(&mut self) {
        self.masm.add_ptr(PLACE, PLACE, OPERAND);
        self.dispatch();
    }

    /// Puts the result in place of the operands, and goes on to the next bytecode.
    fn finish(&mut self) {
        let dst = IN_SLOT.offset(8 * (self.popped - 1));
        match self.result.take() {
            Some(Reg::Gpr(gpr)) => self.masm.store64(dst, gpr),
            Some(Reg::Fpr(fpr)) => self.masm.store_double(dst, fpr),
            None => {}
        }
        self.masm.add_ptr(PLACE, PLACE, OP_BYTES);
        self.dispatch();
    }

    fn dispatch(&mut self) {
        self.masm.load32(TEMP, OP_HANDLER);
        self.masm.add_ptr(TEMP, TEMP, BASE);
        self.masm.jump_to(TEMP);
    }

    fn pop(&mut self) -> Address {
        self.popped += 1;
        IN_SLOT.offset(8 * (self.popped - 1))
    }
}

impl Machine for Writer<'_> {
    fn masm(&mut self) -> &mut MacroAssembler {
        self.masm
    }

    fn exit(&mut self, stop: impl Into<Stop>) -> Label {
        self.exits.label(self.masm, stop.into())
    }

    fn pop_integer(&mut self) -> Operand {
        self.pop().into()
    }

    fn pop_float(&mut self) -> FloatOperand {
        self.pop().into()
    }

    fn push_integer(&mut self) -> Gpr {
        self.result = Some(VALUE.into());
        VALUE
    }

    fn push_float(&mut self) -> Fpr {
        self.result = Some(FLOAT_VALUE.into());
        FLOAT_VALUE
    }

    fn push_predicate(&mut self, predicate: Predicate) {
        let dst = self.push_integer();
        self.masm.set(dst, predicate);
    }
}

//! The interpreter: threaded code, in which each instruction has the address of its handler.

use tierdiff_masm::Condition::{Above, AboveOrEqual, Below, Equal};
use tierdiff_masm::Gpr::{self, *};
use tierdiff_masm::{
    Address, Label, MacroAssembler, Operand, Predicate, Scale, Size, Source, Width,
};

use super::abi::{self, INPUTS, SITE, UNIT, field, slot};
use super::templates::{self, Fields};
use crate::Tier;
use crate::bytecode::{Instruction, Op, Operation, Register, Unit};
use crate::memory::Value;
use crate::runtime::Service;

macro_rules! handlers {
    ($($name:ident)*) => {
        /// A class of instructions that have the same code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Handler { $($name,)* }

        impl Handler {
            pub const ALL: [Self; [$(Self::$name),*].len()] = [$(Self::$name),*];
        }
    };
}

handlers! {
    Move Constant Jump JumpIfFalse JumpIfTrue Loop Return Catch LoadGlobal StoreGlobal Load Store
    Cached0 Cached1 Cached2 Cached3 Get Call
}

impl Handler {
    /// The unit of a handler's [`Source`], whose operation is the handler's number.
    pub const SOURCE_UNIT: u32 = u32::MAX;

    pub fn of(instruction: &Instruction) -> Self {
        match instruction.op {
            Op::Move => Self::Move,
            Op::Constant => Self::Constant,
            Op::Jump => Self::Jump,
            Op::JumpIf(false) => Self::JumpIfFalse,
            Op::JumpIf(true) => Self::JumpIfTrue,
            Op::Loop => Self::Loop,
            Op::Return => Self::Return,
            Op::Catch => Self::Catch,
            Op::LoadGlobal { .. } => Self::LoadGlobal,
            Op::StoreGlobal(_) => Self::StoreGlobal,
            Op::Load(_) => Self::Load,
            Op::Store(_) => Self::Store,
            Op::Cached(Operation::Get) => Self::Get,
            Op::Cached(Operation::Call) => Self::Call,
            Op::Cached(_) => Self::ALL[Self::Cached0 as usize + instruction.arity()],
        }
    }
}

pub struct Interpreter {
    pub entry: Label,
    pub after_call: Label,
    pub handlers: [Label; Handler::ALL.len()],
}

struct Handlers<'a> {
    masm: &'a mut MacroAssembler,
    services: &'a [Label],
    /// Where the current handler takes its jump.
    taken: Option<Label>,
    after_call: Label,
}

pub fn emit(masm: &mut MacroAssembler, services: &[Label]) -> Interpreter {
    let entry = prologue(masm, services);
    let mut writer = Handlers {
        masm,
        services,
        taken: None,
        after_call: entry,
    };
    let handlers = Handler::ALL.map(|handler| writer.handler(handler));
    Interpreter {
        entry,
        after_call: writer.after_call,
        handlers,
    }
}

fn prologue(masm: &mut MacroAssembler, services: &[Label]) -> Label {
    let (start, filled, done) = (masm.here(), masm.label(), masm.label());
    templates::count_call(masm, |masm| masm.jump(services[Service::HotEntry as usize]));
    masm.load32(Rcx, field!(UNIT, Unit, frame_bytes));
    templates::open_frame(masm, Tier::Interp, Rcx.into(), |masm| {
        masm.jump(services[Service::Overflow as usize])
    });
    templates::fill_header(masm);

    let (count, parameters, next) = (
        INPUTS[2],
        field!(UNIT, Unit, parameters),
        Address::new(Rcx, 0),
    );
    let has_more = Predicate::Compare(Size::S32, Above, count.into(), parameters.into());
    masm.select(Width::W32, count, has_more, parameters, count);
    masm.lea_ptr(Rcx, slot(Register::numbered(Register::PARAMETERS).offset()));
    masm.move32(R8, 0);
    let copy = masm.here();
    masm.branch32(AboveOrEqual, R8, count, filled);
    masm.store64(
        next,
        Address::indexed(Rbp, R8, Scale::Eight, abi::ARGUMENTS),
    );
    masm.sub_ptr(Rcx, Rcx, 8);
    masm.add32(R8, R8, 1);
    masm.jump(copy);
    masm.bind(filled);
    masm.branch_ptr(Below, Rcx, Rsp, done);
    masm.store64(next, Value::UNDEFINED.0 as i64);
    masm.sub_ptr(Rcx, Rcx, 8);
    masm.jump(filled);
    masm.bind(done);
    masm.load_ptr(SITE, field!(UNIT, Unit, first_instruction));
    masm.jump_to(field!(SITE, Instruction, handler));
    start
}

impl Handlers<'_> {
    fn handler(&mut self, handler: Handler) -> Label {
        self.masm.set_source(Source {
            unit: Handler::SOURCE_UNIT,
            operation: handler as u32,
        });
        let start = self.masm.here();
        if handler == Handler::Jump {
            self.dispatch(field!(SITE, Instruction, operand).into());
            return start;
        }
        templates::instruction(self, handler);
        if handler != Handler::Return {
            self.dispatch(Instruction::BYTES.into());
        }
        if let Some(taken) = self.taken.take() {
            self.masm.bind(taken);
            self.dispatch(field!(SITE, Instruction, operand).into());
        }
        start
    }

    fn dispatch(&mut self, distance: Operand) {
        self.masm.add_ptr(SITE, SITE, distance);
        self.masm.jump_to(field!(SITE, Instruction, handler));
    }

    #[track_caller]
    fn register(&mut self, field: Address) -> Address {
        self.masm.sign_extend16_to64(Rcx, field);
        Address::indexed(Rbp, Rcx, Scale::Eight, 0)
    }
}

impl Fields for Handlers<'_> {
    fn masm(&mut self) -> &mut MacroAssembler {
        self.masm
    }

    fn input(&mut self, index: usize) -> Address {
        self.register(
            field!(SITE, Instruction, inputs).offset((size_of::<Register>() * index) as i32),
        )
    }

    fn result(&mut self) -> Address {
        self.register(field!(SITE, Instruction, result))
    }

    fn operand(&mut self) -> Operand {
        field!(SITE, Instruction, operand).into()
    }

    fn constant(&mut self) -> Operand {
        self.operand()
    }

    fn displaced(&mut self, base: Gpr) -> Address {
        self.masm
            .add_ptr(base, base, field!(SITE, Instruction, operand));
        Address::new(base, 0)
    }

    fn locate(&mut self) {}

    fn pass_arguments(&mut self) {
        let (first, done) = (self.input(2), self.masm.label());
        self.masm.lea_ptr(Rcx, first);
        self.masm.move32(Rax, 0);
        let next = self.masm.here();
        self.masm.branch32(Equal, Rax, INPUTS[2], done);
        self.masm.store64(
            Address::indexed(Rsp, Rax, Scale::Eight, 0),
            Address::new(Rcx, 0),
        );
        self.masm.sub_ptr(Rcx, Rcx, 8);
        self.masm.add32(Rax, Rax, 1);
        self.masm.jump(next);
        self.masm.bind(done);
    }

    fn returned(&mut self) {
        self.after_call = self.masm.here();
        self.masm.load_ptr(SITE, slot(abi::SITE_SLOT));
    }

    fn target(&mut self) -> Label {
        *self.taken.insert(self.masm.label())
    }

    fn service(&mut self, service: Service) -> Operand {
        self.masm
            .label_address(Rax, self.services[service as usize]);
        Rax.into()
    }
}

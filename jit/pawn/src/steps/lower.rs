//! From instructions to steps.

use tierdiff_languages::pawn::{
    Class, Function, Instr, Label, Native, Op, Operand, RunError, Verified,
};
use tierdiff_masm::AluOp::{Add, And, Mul, Or, Sub, Xor};
use tierdiff_masm::Shift::{Left, RightSigned, RightUnsigned};
use tierdiff_masm::{Condition, Fault, Size};

use super::Operator::{self, Alu, Compare, Index, Shift};
use super::Place::{self, Frame, Global};
use super::Reg::{self, Alt, Pri, Temp};
use super::{Body, Input, Step};

pub struct Lowering<'a> {
    pub plugin: &'a Verified,
    pub bindings: &'a [[Result<Native, RunError>; 2]],
    pub function: &'a Function,
    pub fault: Option<Fault>,
    pub body: Body,
    /// Where the search of each case table starts, once a switch has needed it.
    pub searches: Vec<Option<Label>>,
    position: u32,
    /// The offset of the cell on top of the stack.
    pub top: i32,
    /// How many heap scopes are open.
    pub scopes: u32,
}

impl<'a> Lowering<'a> {
    pub fn function(
        plugin: &'a Verified,
        bindings: &'a [[Result<Native, RunError>; 2]],
        number: usize,
        fault: Option<Fault>,
    ) -> Body {
        let (function, layout) = (&plugin.functions[number], &plugin.layouts()[number]);
        let steps = Vec::with_capacity(function.body.len() * 5 / 4);
        let body = Body {
            steps,
            labels: function.labels,
            tables: Vec::new(),
        };
        let searches = vec![None; function.tables.len()];
        let mut this = Self {
            plugin,
            bindings,
            function,
            fault,
            body,
            searches,
            position: 0,
            top: 0,
            scopes: 0,
        };
        for (position, instr) in function.body.iter().enumerate() {
            if let Some(depth) = layout.depths[position] {
                (this.position, this.top) = (position as u32 + 1, -4 * depth as i32);
                this.scopes = layout.scopes[position];
                this.instruction(instr);
            }
        }
        this.body
    }

    pub fn add(&mut self, step: Step) {
        self.body.steps.push((self.position, step));
    }

    pub fn label(&mut self) -> Label {
        self.body.labels += 1;
        Label(self.body.labels - 1)
    }

    pub fn set(&mut self, to: impl Into<Place>, from: impl Into<Input>) {
        self.add(Step::Move(to.into(), from.into()));
    }

    pub fn compute(
        &mut self,
        operator: Operator,
        to: impl Into<Place>,
        lhs: impl Into<Input>,
        rhs: impl Into<Input>,
    ) {
        self.add(Step::Compute(operator, to.into(), [lhs.into(), rhs.into()]));
    }

    /// `place = place operator rhs`.
    pub fn update(&mut self, operator: Operator, place: impl Into<Place>, rhs: impl Into<Input>) {
        let place = place.into();
        self.compute(operator, place, place, rhs);
    }

    pub fn fail_if(
        &mut self,
        condition: Condition,
        lhs: impl Into<Input>,
        rhs: impl Into<Input>,
        error: RunError,
    ) {
        self.add(Step::FailIf(condition, [lhs.into(), rhs.into()], error));
    }

    pub fn load(&mut self, to: Reg, address: impl Into<Input>) {
        self.add(Step::Load(to, Size::S32, address.into()));
    }

    pub fn store(&mut self, address: impl Into<Input>, value: impl Into<Input>) {
        self.add(Step::Store(Size::S32, [address.into(), value.into()]));
    }

    fn exchange(&mut self, register: Reg, other: Place) {
        self.set(Temp, register);
        self.set(register, other);
        self.set(other, Temp);
    }

    fn instruction(&mut self, instr: &Instr) {
        let (op, [a, b, ..], top) = (instr.op, instr.cells, self.top);
        let size = || [Size::S8, Size::S16, Size::S32][a.ilog2() as usize];
        match op {
            Op::LoadPri => self.set(Pri, Global(a)),
            Op::LoadAlt => self.set(Alt, Global(a)),
            Op::LoadSPri => self.set(Pri, Frame(a)),
            Op::LoadSAlt => self.set(Alt, Frame(a)),
            Op::LoadBoth | Op::LoadSBoth => {
                let place = if op == Op::LoadBoth { Global } else { Frame };
                self.set(Pri, place(a));
                self.set(Alt, place(b));
            }
            Op::LrefSPri => self.load(Pri, Frame(a)),
            Op::LrefSAlt => self.load(Alt, Frame(a)),
            Op::LoadI => self.load(Pri, Pri),
            Op::LodbI => self.add(Step::Load(Pri, size(), Pri.into())),
            Op::Lidx => {
                self.compute(Index, Pri, Alt, Pri);
                self.load(Pri, Pri);
            }
            Op::StorPri => self.set(Global(a), Pri),
            Op::StorAlt => self.set(Global(a), Alt),
            Op::StorSPri => self.set(Frame(a), Pri),
            Op::StorSAlt => self.set(Frame(a), Alt),
            Op::SrefSPri => self.store(Frame(a), Pri),
            Op::SrefSAlt => self.store(Frame(a), Alt),
            Op::StorI => self.store(Alt, Pri),
            Op::StrbI => self.add(Step::Store(size(), [Alt.into(), Pri.into()])),
            Op::Const | Op::Zero => self.set(Global(a), b),
            Op::ConstS | Op::ZeroS => self.set(Frame(a), b),
            Op::Inc => self.update(Alu(Add), Global(a), 1),
            Op::Dec => self.update(Alu(Sub), Global(a), 1),
            Op::IncS => self.update(Alu(Add), Frame(a), 1),
            Op::DecS => self.update(Alu(Sub), Frame(a), 1),
            Op::IncI | Op::DecI => {
                self.load(Temp, Pri);
                self.update(Alu(if op == Op::IncI { Add } else { Sub }), Temp, 1);
                self.store(Pri, Temp);
            }

            Op::ConstPri | Op::ZeroPri => self.set(Pri, a),
            Op::ConstAlt | Op::ZeroAlt => self.set(Alt, a),
            Op::AddrPri => self.add(Step::Address(Pri.into(), a)),
            Op::AddrAlt => self.add(Step::Address(Alt.into(), a)),
            Op::MovePri => self.set(Pri, Alt),
            Op::MoveAlt => self.set(Alt, Pri),
            Op::Xchg => self.exchange(Pri, Alt.into()),
            Op::PushPri => self.set(Frame(top - 4), Pri),
            Op::PushAlt => self.set(Frame(top - 4), Alt),
            Op::PopPri => self.add(Step::Pop(Pri, top)),
            Op::PopAlt => self.add(Step::Pop(Alt, top)),
            Op::SwapPri => self.exchange(Pri, Frame(top)),
            Op::SwapAlt => self.exchange(Alt, Frame(top)),

            Op::Label => self.add(Step::Bind(instr.label())),
            Op::Jump => self.add(Step::Jump(instr.label())),
            Op::Switch => self.switch(a as usize),
            Op::Bounds => self.add(Step::Bounds(Pri.into(), a)),
            Op::Call => self.add(Step::Call {
                function: a as usize,
                top,
            }),
            Op::Retn => self.add(Step::Return(Pri.into())),
            Op::SysreqC => self.native(a as usize, None),
            Op::SysreqN => self.native(a as usize, Some(b)),

            _ => match op.class() {
                Class::Push => self.push_operands(instr),
                Class::Heap | Class::Block => self.heap_or_block(instr),
                Class::Branch => {
                    let rhs = if matches!(op, Op::Jzer | Op::Jnz) {
                        0.into()
                    } else {
                        Alt.into()
                    };
                    self.add(Step::Branch(
                        condition(op),
                        [Pri.into(), rhs],
                        instr.label(),
                    ));
                }
                Class::Compare => self.update(Compare(condition(op)), Pri, Alt),
                Class::Binary | Class::Divide | Class::Unary => self.arithmetic(op, a),
                // `stack` only changes the depth.
                _ => debug_assert!(op == Op::Stack || op.class() == Class::Marker),
            },
        }
    }

    fn push_operands(&mut self, instr: &Instr) {
        for (pushed, &operand) in (1..).zip(instr.operands()) {
            let cell = Frame(self.top - 4 * pushed);
            match instr.op.operands()[0] {
                Operand::Value => self.set(cell, operand),
                Operand::Data => self.set(cell, Global(operand)),
                _ if instr.op.takes_address() => self.add(Step::Address(cell, operand)),
                _ => self.set(cell, Frame(operand)),
            }
        }
    }

    fn arithmetic(&mut self, op: Op, operand: i32) {
        match op {
            Op::Idxaddr => self.compute(Index, Pri, Alt, Pri),
            Op::Shl => self.update(Shift(Left), Pri, Alt),
            Op::Shr => self.update(Shift(RightUnsigned), Pri, Alt),
            Op::Sshr => self.update(Shift(RightSigned), Pri, Alt),
            Op::ShlCPri => self.update(Shift(Left), Pri, operand),
            Op::ShlCAlt => self.update(Shift(Left), Alt, operand),
            Op::Smul => self.update(Alu(Mul), Pri, Alt),
            Op::SmulC => self.update(Alu(Mul), Pri, operand),
            Op::Sdiv => self.add(Step::Divide([Pri.into(), Alt.into()])),
            Op::SdivAlt => self.add(Step::Divide([Alt.into(), Pri.into()])),
            Op::Add => self.update(Alu(Add), Pri, Alt),
            Op::AddC => self.update(Alu(Add), Pri, operand),
            Op::Sub => self.update(Alu(Sub), Pri, Alt),
            Op::SubAlt => self.compute(Alu(Sub), Pri, Alt, Pri),
            Op::And => self.update(Alu(And), Pri, Alt),
            Op::Or => self.update(Alu(Or), Pri, Alt),
            Op::Xor => self.update(Alu(Xor), Pri, Alt),
            Op::Not => self.update(Compare(Condition::Equal), Pri, 0),
            Op::Neg => self.compute(Alu(Sub), Pri, 0, Pri),
            Op::Invert => self.update(Alu(Xor), Pri, -1),
            Op::IncPri => self.update(Alu(Add), Pri, 1),
            Op::IncAlt => self.update(Alu(Add), Alt, 1),
            Op::DecPri => self.update(Alu(Sub), Pri, 1),
            Op::DecAlt => self.update(Alu(Sub), Alt, 1),
            Op::EqCPri => self.update(Compare(Condition::Equal), Pri, operand),
            Op::EqCAlt => self.compute(Compare(Condition::Equal), Pri, Alt, operand),
            Op::StradjustPri => {
                self.update(Alu(Add), Pri, 4);
                self.update(Shift(RightSigned), Pri, 2);
            }
            _ => unreachable!("{op:?} is no arithmetic"),
        }
    }
}

fn condition(op: Op) -> Condition {
    match op {
        Op::Eq | Op::Jeq | Op::Jzer => Condition::Equal,
        Op::Neq | Op::Jneq | Op::Jnz => Condition::NotEqual,
        Op::Sless | Op::Jsless => Condition::Less,
        Op::Sleq | Op::Jsleq => Condition::LessOrEqual,
        Op::Sgrtr | Op::Jsgrtr => Condition::Greater,
        Op::Sgeq | Op::Jsgeq => Condition::GreaterOrEqual,
        _ => unreachable!("{op:?} compares nothing"),
    }
}

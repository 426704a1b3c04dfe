//! The function being drawn, and what is known at its end.

use super::arrays::Array;
use super::cells::{Home, Variable};
use super::swarm::Swarm;
use crate::choices::Choices;
use std::collections::BTreeMap;
use tierdiff_languages::pawn::{Class, Function, Op, Plugin};
use tierdiff_oracles::pawn::{binary, unary};

pub const LANES: usize = 5;
/// `printf` takes the address of each, and no more than 127 arguments.
const MAX_SLOTS: usize = 100;
const MAX_NESTING: usize = 3;

/// A cell on each lane.
pub type Lanes = [i32; LANES];

pub fn zip(left: Lanes, right: Lanes, of: impl Fn(i32, i32) -> i32) -> Lanes {
    std::array::from_fn(|lane| of(left[lane], right[lane]))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reg {
    Pri,
    Alt,
}

impl Reg {
    pub fn other(self) -> Reg {
        self.of([Reg::Alt, Reg::Pri])
    }

    /// Its own, of something for PRI and something for ALT.
    pub fn of<T: Copy>(self, pair: [T; 2]) -> T {
        pair[self as usize]
    }
}

/// What a caller has to pass.
#[derive(Clone, Copy)]
pub enum Argument {
    Number(Lanes),
    /// That of one of its own variables.
    Address(Home),
}

#[derive(Default)]
pub struct Routine {
    pub code: Function,
    pub arguments: Vec<Argument>,
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    /// `None` is an address, or undefined.
    pub registers: [Option<Lanes>; 2],
    /// The offset of the cell on top of the stack.
    pub top: i32,
}

pub struct Builder<'a, 'data> {
    pub choices: Choices<'a, 'data>,
    pub swarm: Swarm,
    pub plugin: Plugin,
    pub routine: Routine,
    /// The cells of the data that the kernel prints.
    pub slots: Vec<i32>,
    /// How many more statements the kernel may have.
    pub budget: usize,
    nesting: usize,
    strings: BTreeMap<String, i32>,
}

impl<'a, 'data> Builder<'a, 'data> {
    pub fn new(mut choices: Choices<'a, 'data>) -> Self {
        let swarm = Swarm::draw(&mut choices);
        let (plugin, routine) = (Plugin::new(swarm.format), Routine::default());
        Builder {
            choices,
            swarm,
            plugin,
            routine,
            slots: Vec::new(),
            budget: 0,
            nesting: 0,
            strings: BTreeMap::default(),
        }
    }

    pub fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        if self.nesting == MAX_NESTING {
            return self.expression();
        }
        self.nesting += 1;
        self.swarm.statements.pick(&mut self.choices)(self);
        self.nesting -= 1;
        if self.choices.percent(4) {
            let marker = self.choices.pick(&[Op::Nop, Op::Break]);
            self.emit(marker, &[]);
        }
    }

    /// A few statements, whose variables are observed and gone at the end.
    pub fn block(&mut self) {
        let (variables, top) = (self.routine.variables.len(), self.routine.top);
        for _ in 0..self.choices.few(1, 3).min(self.budget.max(1)) {
            self.statement();
        }
        self.observe_variables(variables);
        self.drop_to(top);
    }

    /// Ends the function, and goes on with `next`. Gives its number, and what it must be passed.
    pub fn finish_routine(&mut self, next: Routine) -> (u32, Vec<Argument>) {
        self.emit(Op::Retn, &[]);
        let done = std::mem::replace(&mut self.routine, next);
        self.plugin.functions.push(done.code);
        (self.plugin.functions.len() as u32 - 1, done.arguments)
    }

    pub fn string(&mut self, text: &str) -> i32 {
        *self
            .strings
            .entry(text.into())
            .or_insert_with(|| self.plugin.add_string(text.as_bytes()))
    }

    pub fn any_register(&mut self) -> Reg {
        self.choices.pick(&[Reg::Pri, Reg::Alt])
    }

    pub fn held(&self, register: Reg) -> Option<Lanes> {
        register.of(self.routine.registers)
    }

    pub fn holds(&mut self, register: Reg, lanes: impl Into<Option<Lanes>>) {
        self.routine.registers[register as usize] = lanes.into();
    }

    /// Adds an instruction, and follows what it does to the registers and the depth of the stack.
    /// After one that brings a value from memory, the caller says what that is.
    pub fn emit(&mut self, op: Op, operands: &[i32]) {
        let routine = &mut self.routine;
        routine.code.emit(op, operands);
        let ([pri, alt], first) = (routine.registers, operands.first().copied().unwrap_or(0));
        let changed = |register: Option<Lanes>| {
            register.map(|lanes| lanes.map(|cell| unary(op, cell, first)))
        };
        routine.registers = match (op, op.class()) {
            (Op::ConstPri | Op::ZeroPri, _) => [Some([first; LANES]), alt],
            (Op::ConstAlt | Op::ZeroAlt, _) => [pri, Some([first; LANES])],
            (Op::MovePri, _) => [alt, alt],
            (Op::MoveAlt, _) => [pri, pri],
            (Op::Xchg, _) => [alt, pri],
            (Op::ShlCAlt | Op::IncAlt | Op::DecAlt, _) => [pri, changed(alt)],
            (Op::EqCAlt, _) => [changed(alt), alt],
            (_, Class::Unary) => [changed(pri), alt],
            (_, Class::Binary | Class::Compare) => [
                pri.zip(alt)
                    .map(|(pri, alt)| zip(pri, alt, |pri, alt| binary(op, pri, alt))),
                alt,
            ],
            (
                Op::LoadAlt | Op::LoadSAlt | Op::LrefSAlt | Op::AddrAlt | Op::PopAlt | Op::SwapAlt,
                _,
            )
            | (Op::Heap | Op::HeapRestore, _) => [pri, None],
            (
                Op::LoadBoth
                | Op::LoadSBoth
                | Op::Call
                | Op::HeapSave
                | Op::Genarray
                | Op::GenarrayZ,
                _,
            )
            | (_, Class::Divide) => [None, None],
            (Op::AddrPri | Op::PopPri | Op::SwapPri | Op::InitarrayPri | Op::InitarrayAlt, _)
            | (Op::SysreqC | Op::SysreqN, _)
            | (_, Class::Load) => [None, alt],
            _ => [pri, alt],
        };
        routine.top += match op {
            Op::PushPri | Op::PushAlt => -4,
            Op::PopPri | Op::PopAlt => 4,
            Op::Stack => first,
            Op::SysreqN => 4 * operands[1],
            Op::Genarray | Op::GenarrayZ => 4 * (first - 1),
            _ if op.class() == Class::Push => -4 * operands.len() as i32,
            _ => 0,
        };
    }

    /// Adds the one of two instructions that is for `register`.
    pub fn emit_for(&mut self, register: Reg, ops: [Op; 2], operands: &[i32]) {
        self.emit(register.of(ops), operands);
    }

    /// Gives the offset of the cell.
    pub fn push_register(&mut self, register: Reg) -> i32 {
        self.emit_for(register, [Op::PushPri, Op::PushAlt], &[]);
        self.routine.top
    }

    pub fn pop(&mut self, register: Reg, lanes: impl Into<Option<Lanes>>) {
        self.emit_for(register, [Op::PopPri, Op::PopAlt], &[]);
        self.holds(register, lanes);
    }

    pub fn push_constants(&mut self, cells: &[i32]) {
        cells
            .chunks(5)
            .for_each(|cells| self.emit(Op::PUSH_CONSTANTS[cells.len() - 1], cells));
    }

    pub fn drop_to(&mut self, top: i32) {
        if top != self.routine.top {
            self.emit(Op::Stack, &[top - self.routine.top]);
        }
    }

    /// Calls a function whose arguments and their count have been pushed.
    pub fn call(&mut self, function: u32, arguments: usize) {
        self.emit(Op::Call, &[function as i32]);
        self.routine.top += 4 + 4 * arguments as i32;
    }

    pub fn native(&mut self, name: &str, arguments: usize) {
        let native = self.plugin.native(name);
        self.emit(Op::SysreqN, &[native, arguments as i32]);
    }

    /// Stores a register in a new slot, if it holds a number.
    pub fn observe(&mut self, register: Reg) {
        if self.held(register).is_some() && self.slots.len() < MAX_SLOTS {
            let slot = *self.slots.push_mut(self.plugin.add_cells(&[0]));
            self.emit_for(register, [Op::StorPri, Op::StorAlt], &[slot]);
        }
    }

    /// Sometimes observes a register, which shows that what came before has left it alone.
    pub fn glance(&mut self, register: Reg) {
        if self.choices.percent(self.swarm.observing) {
            self.observe(register);
        }
    }
}

//! The program so far, and the functions that are being drawn.

use super::aggregate::Container;
use super::swarm::Swarm;
use super::values::{Lanes, Value};
use crate::choices::Choices;
use std::ops::RangeInclusive;
use tierdiff_languages::pawn::source::{Action, Base, Block, Expr, Function, FunctionId, Kind, Op};
use tierdiff_languages::pawn::source::{Program, Stmt, Storage, Type, Variable, VariableId};

pub struct Builder<'a, 'data> {
    pub choices: Choices<'a, 'data>,
    pub swarm: Swarm,
    pub program: Program,
    /// The name of the kernel.
    pub label: String,
    /// How many things in the kernel have a name.
    names: usize,
    pub draft: Draft,
    /// The functions from which that one is called, the kernel's own first.
    pub callers: Vec<Draft>,
    /// How many blocks are open, in all of those.
    pub nesting: usize,
    /// How many operators around the present one are beyond the size of their expression.
    pub overdraft: usize,
    /// Whether only what the compiler folds may be drawn.
    pub is_folding: bool,
}

/// A function that is being drawn.
#[derive(Default)]
pub struct Draft {
    pub parameters: Vec<VariableId>,
    /// What its caller passes for each. A kernel's own function is passed one lane at a time.
    pub arguments: Vec<Value>,
    /// What declares its variables and gives them their first values.
    pub prologue: Block,
    /// The places that hold a number or a truth value, and may be used anywhere in it.
    pub known: Vec<Value>,
    pub containers: Vec<Container>,
    /// The counters of the loops around the code being drawn, with the values that it sees.
    pub counters: Vec<(Value, RangeInclusive<i64>)>,
    /// The places that may have been written.
    pub written: Vec<Expr>,
    /// What an early `return` returns; without it there is none.
    pub result: Option<Expr>,
}

impl<'a, 'data> Builder<'a, 'data> {
    pub fn new(mut choices: Choices<'a, 'data>) -> Self {
        let mut builder = Builder {
            swarm: Swarm::draw(&mut choices),
            choices,
            program: Program::default(),
            label: String::new(),
            names: 0,
            draft: Draft::default(),
            callers: Vec::new(),
            nesting: 0,
            overdraft: 0,
            is_folding: false,
        };
        builder.add_scaffolding();
        builder.add_structs();
        builder
    }

    fn add_scaffolding(&mut self) {
        let parameter = Variable::new("x".into(), Base::Float.into(), Storage::Parameter);
        let (id, x) = self.program.add(parameter);
        let is_number = Expr::op(Op::FloatEq, [x.clone(), x.clone()]);
        let alternatives = [is_number, x.cast(Base::Int), Expr::int(-1)];
        let bits = Expr::new(Kind::Conditional, Base::Int, alternatives);
        self.program.functions.push(Function {
            parameters: vec![id],
            body: vec![Stmt::new(Action::Return, [bits], [])],
            ..Function::new("bits".into(), Base::Int.into())
        });
    }

    /// Starts on a kernel.
    pub fn begin(&mut self, number: usize) {
        self.label = format!("k{number}");
        self.names = 0;
        self.draft = Draft::default();
    }

    /// A name that nothing else in the program has.
    pub fn global_name(&mut self, letter: char) -> String {
        self.names += 1;
        format!("{}_{letter}{}", self.label, self.names)
    }

    /// Makes a variable, without declaring it.
    pub fn variable(&mut self, ty: Type, storage: Storage) -> (VariableId, Expr) {
        let letter = match ty.base {
            _ if ty.is_array() => 'a',
            Base::Struct(_) => 's',
            Base::Float => 'f',
            Base::Bool => 'b',
            _ => 'n',
        };
        let name = if storage == Storage::Global {
            self.global_name(letter)
        } else {
            self.names += 1;
            format!("{letter}{}", self.names)
        };
        self.program.add(Variable::new(name, ty, storage))
    }

    /// Makes a variable with a first value, and adds whatever declares it to a block.
    pub fn declare_in(
        &mut self,
        block: &mut Block,
        ty: Type,
        storage: Storage,
        mut value: Option<Expr>,
    ) -> Expr {
        let (id, variable) = self.variable(ty, storage);
        self.program[id].initial = value.take_if(|_| storage != Storage::Local);
        if storage != Storage::Global {
            block.push(Stmt::new(Action::Declare(id), value, []));
        }
        variable
    }

    /// The same, for the whole of the function.
    pub fn declare(&mut self, ty: Type, storage: Storage, value: Option<Expr>) -> Expr {
        let mut prologue = std::mem::take(&mut self.draft.prologue);
        let variable = self.declare_in(&mut prologue, ty, storage, value);
        self.draft.prologue = prologue;
        variable
    }

    /// Adds a parameter, for which the caller passes `argument`.
    pub fn parameter_for(
        &mut self,
        ty: Type,
        storage: Storage,
        argument: Value,
    ) -> (VariableId, Value) {
        let (id, expr) = self.variable(ty, storage);
        let lanes = argument.lanes;
        self.draft.parameters.push(id);
        self.draft.arguments.push(argument);
        (id, Value { expr, lanes })
    }

    /// Draws something in the function that calls this one, if there is any.
    pub fn in_caller<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let caller = self.callers.pop()?;
        let own = std::mem::replace(&mut self.draft, caller);
        let drawn = draw(self);
        self.callers.push(std::mem::replace(&mut self.draft, own));
        Some(drawn)
    }

    /// Ends the function with these statements. Returns it with its arguments.
    pub fn close(&mut self, name: String, result: Type, body: Block) -> (FunctionId, Vec<Value>) {
        let caller = self.callers.pop().unwrap_or_default();
        let mut draft = std::mem::replace(&mut self.draft, caller);
        draft.prologue.extend(body);
        self.program.functions.push(Function {
            parameters: draft.parameters,
            is_stock: self.choices.percent(self.swarm.stocks),
            body: draft.prologue,
            ..Function::new(name, result)
        });
        (
            FunctionId(self.program.functions.len() - 1),
            draft.arguments,
        )
    }

    /// Notes that a place is written, and what it is then thought to hold.
    pub fn note_write(&mut self, place: &Expr, lanes: Lanes) {
        for known in self.draft.known.iter_mut().filter(|it| it.expr == *place) {
            known.lanes = lanes;
        }
        if !self.draft.written.contains(place) {
            self.draft.written.push(place.clone());
        }
    }

    /// One of the case's types of number.
    pub fn base(&mut self) -> Base {
        self.choices.pick(self.swarm.numbers)
    }

    /// One of the case's operators that pass a test.
    pub fn op(&mut self, test: impl Fn(Op) -> bool) -> Option<Op> {
        self.choices.any_that(&self.swarm.ops, test)
    }

    /// One that makes a number of two.
    pub fn combining_op(&mut self, base: Base) -> Op {
        let op = self.op(|op| op.assigns() && op.result() == base);
        op.unwrap_or(if base == Base::Float {
            Op::FloatAdd
        } else {
            Op::Add
        })
    }
}

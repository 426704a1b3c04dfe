//! Calls of functions and of natives.

use super::{CELL, Lowering};
use crate::pawn::source::print::format_of;
use crate::pawn::source::{Expr, FunctionId, Kind, Op, Storage, Variable};
use crate::pawn::{FIRST_ARGUMENT, Function, Op as Code};

impl<'a> Lowering<'a> {
    /// The parameter for each argument; none for those that `any ...` takes.
    fn parameter(&self, id: FunctionId, position: usize) -> Option<&'a Variable> {
        let program = self.program;
        program[id].parameters.get(position).map(|&it| &program[it])
    }

    /// Whether an expression takes room on the heap, itself or for the aggregates that it uses.
    pub(super) fn allocates(&self, expr: &Expr) -> bool {
        let own = match expr.kind {
            Kind::Print(_) => true,
            Kind::Call(id) => {
                let is_copied = |(position, argument): (_, &Expr)| {
                    self.parameter(id, position).is_none() || argument.kind == Kind::Default
                };
                expr.ty.is_aggregate() || expr.operands.iter().enumerate().any(is_copied)
            }
            _ => false,
        };
        own || (expr.operands.iter()).any(|it| it.ty.is_aggregate() && self.allocates(it))
    }

    /// Pushes the address of a copy of a scalar.
    fn push_copy(&mut self, value: &Expr) {
        self.value(value);
        self.emit(Code::Heap, &[CELL]);
        self.run(&[Code::StorI, Code::PushAlt]);
    }

    fn argument(&mut self, parameter: &Variable, argument: &Expr) {
        let default = parameter.initial.as_ref();
        match (
            default.filter(|_| argument.kind == Kind::Default),
            parameter.storage,
        ) {
            (Some(default), Storage::Reference) => self.push_copy(default),
            (Some(default), _) if default.ty.is_aggregate() => {
                self.push_fresh(default.ty, Some(default))
            }
            (None, Storage::Reference) => {
                self.address(argument);
                self.run(&[Code::PushPri]);
            }
            (default, _) => self.push(default.unwrap_or(argument)),
        }
    }

    /// A function that returns an aggregate gets room for it as a first argument, and returns that.
    pub(super) fn call(&mut self, id: FunctionId, arguments: &[Expr]) {
        for (position, argument) in arguments.iter().enumerate().rev() {
            match self.parameter(id, position) {
                Some(parameter) => self.argument(parameter, argument),
                None => self.push_copy(argument),
            }
        }
        let result = self.program[id].result;
        if result.is_aggregate() {
            self.emit(Code::Heap, &[CELL * self.cells(result)]);
            self.run(&[Code::PushAlt]);
        }
        let count = arguments.len() as u32 + u32::from(result.is_aggregate());
        self.code.call(self.numbers[&id], count);
    }

    pub(super) fn native(&mut self, name: &str, arguments: usize) {
        let native = self.plugin.native(name);
        self.emit(Code::SysreqN, &[native, arguments as i32]);
    }

    /// Applies a float operator to two values on the stack.
    pub(super) fn float_operator(&mut self, op: Op) {
        if self.frame.fuses {
            return self.native(op.name(), 2);
        }
        let plugin = &mut self.plugin;
        let wrapper = *self.wrappers.entry(op).or_insert_with(|| {
            let mut wrapper = Function::default();
            for offset in [FIRST_ARGUMENT + CELL, FIRST_ARGUMENT] {
                wrapper.emit(Code::LoadSPri, &[offset]);
                wrapper.emit(Code::PushPri, &[]);
            }
            wrapper.emit(Code::SysreqN, &[plugin.native(op.name()), 2]);
            wrapper.emit(Code::Retn, &[]);
            plugin.functions.push(wrapper);
            plugin.functions.len() as u32 - 1
        });
        self.code.call(wrapper, 2);
    }

    pub(super) fn execute(&mut self, id: FunctionId) {
        let mut publics = self.plugin.publics.iter();
        let row = publics.position(|public| public.function == self.numbers[&id]);
        self.emit(Code::Push2C, &[1, row.map_or(0, |row| 2 * row as i32 + 1)]);
        self.native("execute", 2);
    }

    /// Even a variable is copied, so that printing it does not keep it out of a register.
    pub(super) fn print(&mut self, label: &str, values: &[Expr]) {
        values.iter().rev().for_each(|value| self.push_copy(value));
        let format = format_of(label, values.len()) + "\n";
        let format = self.plugin.add_string(format.as_bytes());
        self.emit(Code::PushC, &[format]);
        self.native("printf", values.len() + 1);
    }
}

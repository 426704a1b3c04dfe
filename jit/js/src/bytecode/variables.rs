//! Where variables live, and the code that reads and writes them.
//!
//! One that no other function uses is a register. The others are in a cell for their scope, or in a
//! fixed table if that is the script's.

use tierdiff_languages::js::BinaryOp;
use tierdiff_languages::js::scope::{Binding, BindingId, BindingKind, Resolved, ScopeId};

use super::compile::Compiler;
use super::{Absence, Op, Operation, Register};
use crate::cache::heaps;
use crate::memory::Value;
use crate::memory::cell::{CONTENTS, FIRST_WORD};

#[derive(Clone, Copy)]
pub enum Home {
    Register(Register),
    /// This word of its scope's cell.
    Scoped(usize),
    /// At this address.
    Global(u64),
    Constant(Value),
}

const PARENT: u64 = 8 * FIRST_WORD as u64;

impl Compiler<'_> {
    /// The register in which a function gets the first value of one of its bindings.
    pub fn passed_in(script: &Resolved, id: BindingId) -> Option<Register> {
        let binding = script.binding(id);
        match binding.kind {
            _ if script.scope(binding.scope).function != binding.scope => None,
            BindingKind::Parameter => {
                let number = Register::PARAMETERS + binding.slot as usize;
                Some(Register::numbered(number.min(Register::MOST - 1)))
            }
            BindingKind::Callee => Some(Register::CALLEE),
            BindingKind::This => Some(Register::THIS),
            _ => None,
        }
    }

    /// Gives a scope's variables their homes and their first values.
    pub fn enter_scope(&mut self, scope: ScopeId) {
        let script = self.script;
        let (bindings, mut captured) = (&script.scope(scope).bindings, 0);
        self.body.scope = scope;
        for &id in bindings {
            let binding = script.binding(id);
            self.homes[id.0 as usize] = if let Some(global) = self.global_home(binding) {
                global
            } else if binding.captured {
                captured += 1;
                Home::Scoped(FIRST_WORD + captured)
            } else {
                Home::Register(Self::passed_in(script, id).unwrap_or_else(|| self.temporary()))
            };
        }
        let environment = (captured > 0).then(|| self.temporary());
        self.body.variables = self.body.taken;
        if let Some(environment) = environment {
            let parent = self.innermost_environment(script.scope(scope).parent);
            self.emit(
                Op::Cached(Operation::NewScope),
                environment,
                [parent],
                captured as u64,
            );
        }
        self.environments[scope.0 as usize] = environment;
        for &id in bindings {
            if script.binding(id).may_be_uninitialised {
                let hole = self.constant(Value::HOLE);
                self.initialise(id, hole);
            }
            self.body.taken = self.body.variables;
        }
    }

    fn global_home(&mut self, binding: &Binding) -> Option<Home> {
        use BindingKind::{Constant, Undeclared, Var};
        if binding.scope != ScopeId::SCRIPT {
            return None;
        }
        let builtin = matches!(binding.kind, Var | Undeclared | Constant)
            .then(|| self.vm.global_named(&binding.name))
            .flatten();
        let first = match (binding.kind, builtin) {
            (Constant, Some(value)) => return Some(Home::Constant(value)),
            (Undeclared, Some(value)) if !binding.reassigned => return Some(Home::Constant(value)),
            (_, Some(value)) => value,
            (Undeclared, None) => Value::HOLE,
            _ if binding.captured => Value::UNDEFINED,
            _ => return None,
        };
        Some(Home::Global(self.vm.add_global(first)))
    }

    /// Compiles something in a scope of its own.
    pub fn in_scope(&mut self, scope: ScopeId, inside: impl FnOnce(&mut Self)) {
        let outer = (self.body.scope, self.body.taken, self.body.variables);
        self.enter_scope(scope);
        inside(self);
        (self.body.scope, self.body.taken, self.body.variables) = outer;
    }

    /// Gives the next round of a loop a copy of its variables.
    pub fn renew_scope(&mut self, scope: ScopeId) {
        let Some(old) = self.environments[scope.0 as usize] else {
            return;
        };
        let bindings = &self.script.scope(scope).bindings;
        let count = bindings
            .iter()
            .filter(|&&id| self.script.binding(id).captured)
            .count();
        let first = self.body.taken;
        let word = self.compute(Op::Load(heaps::FIXED), [old], PARENT);
        let new = self.operation(Operation::NewScope, [word], count as u64);
        for index in (1..=count).map(|index| FIRST_WORD + index) {
            self.emit(
                Op::Load(heaps::scoped(index)),
                word,
                [old],
                8 * index as u64,
            );
            self.effect(
                Op::Store(heaps::scoped(index)),
                [new, word],
                8 * index as u64,
            );
        }
        self.copy(old, new);
        self.body.taken = first;
    }

    /// The scopes from this one outwards that have a cell.
    fn cells_from(&self, scope: Option<ScopeId>) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(scope, |&scope| self.script.scope(scope).parent)
            .filter(|scope| self.environments[scope.0 as usize].is_some())
    }

    pub fn innermost_environment(&mut self, scope: Option<ScopeId>) -> Register {
        let innermost = self.cells_from(scope).next();
        match innermost {
            Some(scope) => self.environment(scope),
            None => self.constant(Value::UNDEFINED),
        }
    }

    fn environment(&mut self, scope: ScopeId) -> Register {
        let function = self.script.scope(self.body.scope).function;
        if let Some(own) = self.environments[scope.0 as usize]
            && self.script.scope(scope).function == function
        {
            return own;
        }
        let around = self.cells_from(self.script.scope(function).parent);
        let hops = around.take_while(|&other| other != scope).count();
        let cell = self.compute(
            Op::Load(heaps::FIXED),
            [Register::CALLEE],
            8 * CONTENTS as u64,
        );
        (0..hops).for_each(|_| self.emit(Op::Load(heaps::FIXED), cell, [cell], PARENT));
        cell
    }

    fn load(&mut self, id: BindingId) -> Register {
        let binding = self.script.binding(id);
        match self.homes[id.0 as usize] {
            Home::Register(register) => register,
            Home::Constant(value) => self.constant(value),
            Home::Global(address) => {
                let (heap, is_fixed) = (heaps::global(id), !binding.reassigned);
                self.compute(Op::LoadGlobal { heap, is_fixed }, [], address)
            }
            Home::Scoped(index) => {
                let first = self.body.taken;
                let cell = self.environment(binding.scope);
                self.body.taken = first;
                self.compute(Op::Load(heaps::scoped(index)), [cell], 8 * index as u64)
            }
        }
    }

    /// What it means if a variable holds the hole, if it can.
    fn absence(&self, id: BindingId) -> Option<Absence> {
        let binding = self.script.binding(id);
        match binding.kind {
            _ if matches!(self.homes[id.0 as usize], Home::Constant(_)) => None,
            BindingKind::Undeclared => Some(Absence::Undeclared),
            BindingKind::This if !self.script.scope(binding.scope).strict => {
                Some(Absence::GlobalObject)
            }
            _ => binding
                .may_be_uninitialised
                .then_some(Absence::Uninitialised),
        }
    }

    fn name_of(&mut self, id: BindingId) -> u64 {
        self.vm.atoms.named(&self.script.binding(id).name).0
    }

    pub fn read(&mut self, id: BindingId) -> Register {
        let value = self.load(id);
        if let Some(absence) = self.absence(id) {
            let name = self.name_of(id);
            self.perform(Operation::Check(absence), [value], name);
        }
        value
    }

    /// As [`Self::read`], under `typeof`.
    pub fn read_if_declared(&mut self, id: BindingId) -> Register {
        if self.absence(id) != Some(Absence::Undeclared) {
            return self.read(id);
        }
        let (value, name) = (self.load(id), self.name_of(id));
        self.operation(Operation::Check(Absence::Tolerated), [value], name)
    }

    /// Stores without any check. A temporary is used up.
    pub fn initialise(&mut self, id: BindingId, value: Register) {
        match self.homes[id.0 as usize] {
            Home::Register(register) => self.transfer(register, value),
            Home::Constant(_) => {}
            Home::Global(address) => {
                self.effect(Op::StoreGlobal(heaps::global(id)), [value], address)
            }
            Home::Scoped(index) => {
                let cell = self.environment(self.script.binding(id).scope);
                self.effect(
                    Op::Store(heaps::scoped(index)),
                    [cell, value],
                    8 * index as u64,
                );
            }
        }
    }

    /// Assigns, and gives a register that has the value.
    pub fn write(&mut self, id: BindingId, value: Register) -> Register {
        let kind = self.script.binding(id).kind;
        if self.absence(id).is_some() && (kind != BindingKind::Undeclared || self.is_strict()) {
            self.read(id);
        }
        match kind {
            BindingKind::Callee | BindingKind::Constant if !self.is_strict() => {}
            BindingKind::Callee | BindingKind::Constant | BindingKind::Const => {
                self.perform(Operation::ReadOnly, [], 0);
            }
            _ => {
                self.initialise(id, value);
                if let Home::Register(register) = self.homes[id.0 as usize] {
                    return register;
                }
            }
        }
        value
    }

    pub fn delete_variable(&mut self, id: BindingId) -> Register {
        let is_removable = self.script.binding(id).kind == BindingKind::Undeclared;
        if is_removable {
            let hole = self.constant(Value::HOLE);
            self.initialise(id, hole);
        }
        self.constant(is_removable)
    }

    /// `value op constant`.
    pub fn with_constant(&mut self, op: BinaryOp, value: Register, constant: Value) -> Register {
        let other = self.constant(constant);
        self.emit(Op::Cached(Operation::Binary(op)), other, [value, other], 0);
        other
    }
}

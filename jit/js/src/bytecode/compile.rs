//! From the syntax tree to bytecode: functions, registers and labels.

use std::cell::Cell;
use std::mem;

use tierdiff_languages::js::scope::{BindingKind, Resolved, ScopeId};
use tierdiff_languages::js::{Function, FunctionKind, Stmt, Text};

use super::control::Enclosure;
use super::variables::Home;
use super::{History, Instruction, Op, Operation, Register, Unit};
use crate::lower::abi;
use crate::memory::{Handle, Value};
use crate::runtime::{Completion, Vm};

/// The most instructions of one function.
const MOST_INSTRUCTIONS: usize = 1 << 22;

#[derive(Clone, Copy)]
pub struct Label(u32);

pub struct Compiler<'a> {
    pub vm: &'a mut Vm,
    pub script: &'a Resolved,
    /// By binding.
    pub homes: Vec<Home>,
    /// By scope: the register for its captured variables, if it has any.
    pub environments: Vec<Option<Register>>,
    pub body: Body,
    pub is_too_large: bool,
}

/// The function being compiled.
#[derive(Default)]
pub struct Body {
    code: Vec<Instruction>,
    /// The position of each label. Label 0 stands for no catcher.
    labels: Vec<u32>,
    /// The position that the latest label was bound to.
    latest_label: usize,
    pub scope: ScopeId,
    /// Registers are taken and given back as on a stack. This is its height.
    pub taken: usize,
    /// The height below which registers are variables.
    pub variables: usize,
    registers: usize,
    pub most_arguments: usize,
    /// How many properties it assigns to `this`.
    pub assigned_to_this: u32,
    pub catcher: Option<Label>,
    pub enclosures: Vec<Enclosure>,
    /// Where the current optional chain is left.
    pub chain_end: Option<Label>,
}

/// Compiles a script and all its functions.
pub fn compile(vm: &mut Vm, script: &Resolved) -> Completion<Handle<Unit>> {
    let mut compiler = Compiler {
        vm,
        script,
        homes: vec![Home::Constant(Value::UNDEFINED); script.bindings.len()],
        environments: vec![None; script.scopes.len()],
        body: Body::default(),
        is_too_large: false,
    };
    let unit = compiler.unit(None, &script.script.body, Text::default());
    match compiler.is_too_large {
        true => vm.out_of_memory(),
        false => Ok(unit),
    }
}

impl Compiler<'_> {
    fn unit(&mut self, function: Option<&Function>, body: &[Stmt], name: Text) -> Handle<Unit> {
        let parameters = function.map_or(0, |function| function.params.len());
        let outer = mem::take(&mut self.body);
        self.body.labels.push(0);
        (0..Register::PARAMETERS + parameters).for_each(|_| _ = self.temporary());
        let scope = function.map_or(ScopeId::SCRIPT, |function| function.scope.id);
        self.enter_scope(scope);
        for &id in &self.script.scope(scope).bindings {
            let binding = self.script.binding(id);
            if binding.kind == BindingKind::This && !self.script.scope(scope).strict {
                self.emit(
                    Op::Cached(Operation::CoerceThis),
                    Register::THIS,
                    [Register::THIS],
                    0,
                );
            }
            if let Some(passed) = Self::passed_in(self.script, id) {
                self.initialise(id, passed);
            }
        }
        self.statements(body);
        let undefined = self.constant(Value::UNDEFINED);
        self.effect(Op::Return, [undefined], 0);

        let body = mem::replace(&mut self.body, outer);
        self.is_too_large |= body.code.len() > MOST_INSTRUCTIONS;
        let is_constructor = function.is_some_and(|it| it.kind == FunctionKind::Ordinary);
        let unit = Unit {
            frame_bytes: abi::frame_bytes(body.registers, body.most_arguments),
            registers: body.registers as u32,
            parameters: parameters as u32,
            constructs: is_constructor.then_some(body.assigned_to_this),
            name,
            code: body.finish(),
            ..Unit::default()
        };
        self.vm.add_unit(unit)
    }

    pub fn closure(&mut self, function: &Function, name: Text) -> Register {
        let name = function
            .name
            .as_ref()
            .map_or(name, |own| (&*own.name).into());
        let unit = self.unit(Some(function), &function.body, name);
        let first = self.body.taken;
        let scope = self.innermost_environment(Some(self.body.scope));
        self.body.taken = first;
        self.operation(Operation::Closure, [scope], unit.address())
    }

    pub fn temporary(&mut self) -> Register {
        self.is_too_large |= self.body.taken == Register::MOST;
        self.body.taken = (self.body.taken + 1).min(Register::MOST);
        self.body.registers = self.body.registers.max(self.body.taken);
        Register::numbered(self.body.taken - 1)
    }

    pub fn is_strict(&self) -> bool {
        self.script.scope(self.body.scope).strict
    }

    pub fn emit<const N: usize>(
        &mut self,
        op: Op,
        result: Register,
        given: [Register; N],
        operand: u64,
    ) {
        let mut inputs = [Register::NONE; 3];
        inputs[..N].copy_from_slice(&given);
        let instruction = Instruction {
            handler: 0,
            stub: Cell::new(self.vm.machine.fallback),
            operand: Cell::new(operand),
            result,
            inputs,
            catcher: self.body.catcher.map_or(0, |label| label.0),
            op,
            is_strict: self.is_strict(),
            history: History::default(),
        };
        self.body.code.push(instruction);
    }

    pub fn effect<const N: usize>(&mut self, op: Op, inputs: [Register; N], operand: u64) {
        self.emit(op, Register::NONE, inputs, operand);
    }

    /// An instruction whose result goes into a new register.
    pub fn compute<const N: usize>(
        &mut self,
        op: Op,
        inputs: [Register; N],
        operand: u64,
    ) -> Register {
        let result = self.temporary();
        self.emit(op, result, inputs, operand);
        result
    }

    pub fn operation<const N: usize>(
        &mut self,
        what: Operation,
        inputs: [Register; N],
        operand: u64,
    ) -> Register {
        self.compute(Op::Cached(what), inputs, operand)
    }

    pub fn perform<const N: usize>(
        &mut self,
        what: Operation,
        inputs: [Register; N],
        operand: u64,
    ) {
        self.effect(Op::Cached(what), inputs, operand);
    }

    pub fn constant(&mut self, value: impl Into<Value>) -> Register {
        self.compute(Op::Constant, [], value.into().0)
    }

    pub fn string(&mut self, units: &[u16]) -> Register {
        let string = self.vm.constant_string(units);
        self.constant(string)
    }

    pub fn copy(&mut self, to: Register, from: Register) {
        if to != from {
            self.emit(Op::Move, to, [from], 0);
        }
    }

    /// As [`Self::copy`], when `from` is not needed again unless it is a variable.
    pub fn transfer(&mut self, to: Register, from: Register) {
        let is_straight = self.body.latest_label < self.body.code.len();
        let is_temporary = from.number() >= self.body.variables;
        match self.body.code.last_mut() {
            Some(last) if last.result == from && is_temporary && is_straight => last.result = to,
            _ => self.copy(to, from),
        }
    }

    pub fn label(&mut self) -> Label {
        self.body.labels.push(0);
        Label(self.body.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.body.latest_label = self.body.code.len();
        self.body.labels[label.0 as usize] = self.body.code.len() as u32;
    }

    /// A jump, or the start of a loop.
    pub fn refer<const N: usize>(&mut self, op: Op, inputs: [Register; N], label: Label) {
        self.effect(op, inputs, label.0.into());
    }

    pub fn jump(&mut self, label: Label) {
        self.refer(Op::Jump, [], label);
    }
}

impl Body {
    fn finish(mut self) -> Box<[Instruction]> {
        for (position, instruction) in (0..).zip(&mut self.code) {
            instruction.catcher = self.labels[instruction.catcher as usize];
            if matches!(instruction.op, Op::Jump | Op::JumpIf(_) | Op::Loop) {
                let target = i64::from(self.labels[instruction.operand.get() as usize]);
                let distance = (target - position) * Instruction::BYTES;
                instruction.operand.set(distance as u64);
            }
        }
        self.code.into()
    }
}

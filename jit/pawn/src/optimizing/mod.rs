//! Tier `optimizing`: Pawn's front end for the shared optimiser.
//!
//! The registers, HEA and the cells of the frame become the builder's variables, and arguments go
//! in registers. There is no stack in the plugin's memory: the cells of a frame that an address can
//! reach are taken from the heap on entry. So an address is valid exactly when it is below HEA, and
//! range analysis drops that one check wherever it can tell that the address is in the data.

mod arithmetic;
mod calls;
mod memory;
mod signature;
mod target;

use rustc_hash::FxHashMap;
use tierdiff_jit_common::Settings;
use tierdiff_languages::pawn::{FrameLayout, RunError, Verified};
use tierdiff_masm::{AluOp, CallingConvention, Condition, MacroAssembler, Source};
use tierdiff_optimizer::Type::{I32, Void};
use tierdiff_optimizer::{Block, Builder, Op, Optimizer, TooLarge, TrapCode, Value, Variable};

pub use self::signature::Signature;
pub use self::target::ABI;
use self::target::{ARGUMENTS, Emitter};
use crate::Tier;
use crate::gateway::{Compiled, Gateway, error_code};
use crate::steps::{self, Body, Input, Place, Reg, Step};

/// Starts new code with every function of a plugin. `inspect` sees the optimiser after each.
pub fn compile(
    plugin: &Verified,
    settings: &Settings,
    optimizer: &mut Optimizer,
    masm: &mut MacroAssembler,
    mut inspect: impl FnMut(&Optimizer),
) -> Result<Compiled, TooLarge> {
    let bodies = steps::lower(plugin, settings.fault);
    let signatures = Signature::of_all(plugin, &bodies)?;
    let mut emitter = Emitter {
        gateway: Gateway::new(masm, settings.convention),
        entries: bodies.iter().map(|_| masm.label()).collect(),
        makes_calls: false,
        routines: Default::default(),
    };
    for (number, signature) in signatures.iter().enumerate() {
        let builder = optimizer.begin(
            number as u32,
            std::iter::repeat_n(I32, signature.parameters()),
        );
        let parameters = (0..signature.parameters())
            .map(|index| builder.parameter(index))
            .collect();
        let host = settings.convention.description();
        let mut translator = Translator {
            plugin,
            bodies: &bodies,
            signatures: &signatures,
            host,
            builder,
            makes_calls: false,
        };
        translator.function(number, parameters, false)?;
        emitter.makes_calls = translator.makes_calls;
        masm.bind(emitter.entries[number]);
        optimizer.compile(&mut emitter, masm)?;
        inspect(optimizer);
    }
    emitter.emit_routines(masm);
    Ok(emitter.gateway.finish(
        masm,
        (Tier::Optimizing, &ARGUMENTS),
        emitter.entries,
        Some(signatures),
    ))
}

/// What a function shares with those that are inlined into it.
struct Translator<'a> {
    plugin: &'a Verified,
    bodies: &'a [Body],
    signatures: &'a [Signature],
    host: &'static CallingConvention,
    builder: Builder<'a>,
    makes_calls: bool,
}

/// The state of one function's body.
struct Activation<'a> {
    layout: &'a FrameLayout,
    registers: [Variable; 4],
    /// The cells of the frame, and the heap scopes.
    cells: FxHashMap<Place, Variable>,
    /// The address of the cell at an offset, if the frame has any in memory.
    in_memory: Option<(Value, i32)>,
    blocks: Vec<Option<Block>>,
}

impl<'a> Translator<'a> {
    /// Builds a function up to its returns.
    fn function(
        &mut self,
        number: usize,
        parameters: Vec<Value>,
        is_hot: bool,
    ) -> Result<(), TooLarge> {
        let (body, signature) = (&self.bodies[number], &self.signatures[number]);
        let this = &mut Activation {
            layout: &self.plugin.layouts()[number],
            registers: std::array::from_fn(|_| self.builder.variable(I32)),
            cells: FxHashMap::default(),
            in_memory: None,
            blocks: vec![None; body.labels as usize],
        };
        let mut parameters = parameters.into_iter();
        if let Some(heap_bytes) = parameters.by_ref().take(signature.needs_heap.into()).next() {
            self.enter_heap(this, heap_bytes);
        }
        for (offset, value) in signature.cells().zip(parameters) {
            self.set(this, Place::Frame(offset), value);
        }

        let (mut is_open, mut loop_end, loop_ends) = (true, 0, loop_ends(body));
        for (index, &(operation, step)) in body.steps.iter().enumerate() {
            self.builder.set_source(Source {
                unit: number as u32,
                operation,
            });
            if let Step::Bind(label) = step {
                let block = self.block(this, label);
                if is_open {
                    self.builder.jump(block);
                }
                self.builder.start(block);
                loop_end = loop_end.max(loop_ends[label.0 as usize]);
            }
            self.step(this, body, step, is_hot || index < loop_end)?;
            self.builder.check_size()?;
            is_open = step.falls_through();
        }
        Ok(())
    }

    fn step(
        &mut self,
        this: &mut Activation,
        body: &Body,
        step: Step,
        is_hot: bool,
    ) -> Result<(), TooLarge> {
        let mut values = [Value::default(); 3];
        for (value, &mut input) in values.iter_mut().zip({ step }.inputs_mut()) {
            *value = self.get(this, input);
        }
        let [first, second, _] = values;
        match step {
            Step::Move(to, _) => self.set(this, to, first),
            Step::Pop(to, cell) => {
                let value = self.get(this, Place::Frame(cell));
                self.set(this, to, value);
            }
            Step::Address(to, offset) => {
                let (address, of) = this.in_memory.expect("an address exposes its cell");
                let value = self.with_constant(AluOp::Add, address, offset - of);
                self.set(this, to, value);
            }
            Step::Compute(operator, to, _) => {
                let value = self.compute(operator, first, second);
                self.set(this, to, value);
            }
            Step::Divide(_) => self.divide(this, first, second),
            Step::Load(to, size, _) => self.load(this, to, size, first),
            Step::Store(size, _) => self.store(this, size, first, second),
            Step::Copy {
                bytes, relocates, ..
            } => self.copy(this, [first, second], bytes, relocates),
            Step::Fill(_) => self.fill(this, values),
            Step::Allocate(_) => self.allocate(this, first, RunError::HeapLow),

            Step::Bind(_) => {}
            Step::Jump(to) => {
                let target = self.block(this, to);
                self.builder.jump(target);
            }
            Step::Branch(condition, _, to) => {
                let (holds, target) =
                    (self.compare(condition, first, second), self.block(this, to));
                let otherwise = self.builder.block();
                self.builder.branch(holds, target, otherwise);
                self.builder.start(otherwise);
            }
            Step::Table(_, table) => {
                let targets: Vec<_> = body.tables[table]
                    .iter()
                    .map(|&to| self.block(this, to))
                    .collect();
                self.builder.switch(first, &targets);
            }
            Step::FailIf(condition, _, error) => self.fail_if(condition, first, second, error),
            Step::Bounds(_, last) => {
                let limit = self.constant(last);
                let holds = self.compare(Condition::BelowOrEqual, first, limit);
                let state = self.builder.state(last as u32, &[first]);
                self.builder.add(Op::Guard, Void, &[holds, state]);
            }
            Step::Call { function, top } => self.call(this, function, top, is_hot)?,
            Step::Leaf(leaf, _) => self.call_leaf(this, leaf, [first, second]),
            Step::Host {
                request,
                first: cell,
                result,
                ..
            } => self.call_host(this, request, (cell, first), result)?,
            Step::Return(_) => self.builder.ret(&[first]),
        }
        Ok(())
    }

    fn block(&mut self, this: &mut Activation, label: tierdiff_languages::pawn::Label) -> Block {
        *this.blocks[label.0 as usize].get_or_insert_with(|| self.builder.block())
    }

    fn variable(&mut self, this: &mut Activation, place: Place) -> Variable {
        match place {
            Place::Reg(register) => this.registers[register as usize],
            _ => *this
                .cells
                .entry(place)
                .or_insert_with(|| self.builder.variable(I32)),
        }
    }

    fn get(&mut self, this: &mut Activation, input: impl Into<Input>) -> Value {
        match input.into() {
            Input::Constant(constant) => self.constant(constant),
            Input::At(place) => self.load_cell(this, place).unwrap_or_else(|| {
                let variable = self.variable(this, place);
                self.builder.get(variable)
            }),
        }
    }

    fn set(&mut self, this: &mut Activation, place: impl Into<Place>, value: Value) {
        let place = place.into();
        if !self.store_cell(this, place, value) {
            let variable = self.variable(this, place);
            self.builder.set(variable, value);
        }
    }

    fn heap(&mut self, this: &mut Activation) -> Value {
        self.get(this, Reg::Heap)
    }

    fn constant(&mut self, constant: i32) -> Value {
        self.builder.constant(I32, (constant as u32).into())
    }

    fn alu(&mut self, op: AluOp, lhs: Value, rhs: Value) -> Value {
        self.builder.add(Op::Alu(op), I32, &[lhs, rhs])
    }

    fn with_constant(&mut self, op: AluOp, lhs: Value, constant: i32) -> Value {
        let rhs = self.constant(constant);
        self.alu(op, lhs, rhs)
    }

    fn compare(&mut self, condition: Condition, lhs: Value, rhs: Value) -> Value {
        self.builder.add(Op::Compare(condition), I32, &[lhs, rhs])
    }

    fn fail_unless_zero(&mut self, value: Value, error: RunError) {
        self.builder
            .add(Op::TrapIf(TrapCode(error_code(error))), Void, &[value]);
    }

    fn fail_if(&mut self, condition: Condition, lhs: Value, rhs: Value, error: RunError) {
        let holds = self.compare(condition, lhs, rhs);
        self.fail_unless_zero(holds, error);
    }
}

/// For each label, the last step that jumps to it.
fn loop_ends(body: &Body) -> Vec<usize> {
    let mut ends = vec![0; body.labels as usize];
    for (index, &(_, step)) in body.steps.iter().enumerate() {
        if let Step::Jump(to) | Step::Branch(.., to) = step {
            ends[to.0 as usize] = index;
        }
    }
    ends
}

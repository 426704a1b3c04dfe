//! Tier `optimizing`: wasm's front end for the shared optimiser.
//!
//! Locals and the values that branches carry become the builder's variables. The operand stack
//! holds MIR values, and leaves no trace.

mod calls;
mod control;
mod storage;
mod target;

use tierdiff_languages::observation::{Doubt, Trap};
use tierdiff_languages::wasm::{FuncIdx, Instr, NumOp, ValType};
use tierdiff_masm::{Fault, Label, MacroAssembler, Source};
use tierdiff_optimizer::{Builder, Op, Optimizer, RegionId, TooLarge, Type, Value, Variable};

use self::control::{Block, LoopEntry};
pub use self::target::ABI;
use self::target::Emitter;
use crate::abi::trap_code;
use crate::body::{Cursor, check_output};
use crate::context::{Field, Shape};
use crate::lower::builtin::Request;
use crate::lower::operator::{Operator, mir_type};

/// Starts new code with these functions, and gives their entries. With a `hot_loop`, which numbers
/// a `loop` instruction, the entry is one that takes over a baseline frame there. `inspect` sees the
/// optimiser after each function.
pub fn compile(
    shape: &Shape,
    functions: impl IntoIterator<Item = FuncIdx>,
    hot_loop: Option<u32>,
    optimizer: &mut Optimizer,
    masm: &mut MacroAssembler,
    mut inspect: impl FnMut(&Optimizer),
) -> Result<Vec<Label>, Doubt> {
    masm.clear();
    let mut emitter = Emitter::new(hot_loop.is_some());
    let mut entries = Vec::new();
    for function in functions {
        let compiled = build(shape, function, hot_loop, optimizer)
            .and_then(|()| optimizer.compile(&mut emitter, masm));
        entries.push(compiled.or(Err(Doubt::OutOfMemory))?.entry);
        check_output(masm.instruction_count())?;
        inspect(optimizer);
    }
    emitter.exits.emit(masm);
    Ok(entries)
}

fn build(
    shape: &Shape,
    function: FuncIdx,
    hot_loop: Option<u32>,
    optimizer: &mut Optimizer,
) -> Result<(), TooLarge> {
    let parameters = &shape.function_type(function).params;
    let passed = if hot_loop.is_some() {
        &[]
    } else {
        &parameters[..]
    };
    let mut builder = optimizer.begin(function.0, passed.iter().map(|&ty| mir_type(ty)));
    let loop_entry = hot_loop
        .map(|operation| LoopEntry::new(&mut builder, &shape.body(function).body, operation));
    let mut stack = Vec::with_capacity(32);
    stack.extend(
        parameters
            .iter()
            .enumerate()
            .map(|(index, &ty)| match hot_loop {
                Some(_) => builder.constant(mir_type(ty), 0),
                None => builder.parameter(index),
            }),
    );
    let mut translator = Translator {
        shape,
        builder,
        stack,
        regions: Vec::new(),
        loop_depth: 0,
    };
    translator.function(function, loop_entry, false)
}

/// What a function shares with those that are inlined into it.
struct Translator<'a> {
    shape: &'a Shape<'a>,
    builder: Builder<'a>,
    stack: Vec<Value>,
    /// The memory and the tables that have been declared, each with its trap.
    regions: Vec<(Field, Trap, RegionId)>,
    loop_depth: u32,
}

/// The state of one function's body.
struct Body<'a> {
    cursor: Cursor<'a>,
    locals: Vec<Variable>,
    blocks: Vec<Block<'a>>,
    results: usize,
    reachable: bool,
    loop_entry: Option<LoopEntry>,
}

impl<'a> Translator<'a> {
    /// Pops the arguments of a function, and builds it up to its returns.
    fn function(
        &mut self,
        index: FuncIdx,
        loop_entry: Option<LoopEntry>,
        is_inlined: bool,
    ) -> Result<(), TooLarge> {
        let (ty, function) = (self.shape.function_type(index), self.shape.body(index));
        let types = ty.params.iter().chain(&function.locals);
        let locals: Vec<_> = types
            .map(|&ty| self.builder.variable(mir_type(ty)))
            .collect();
        let base = self.stack.len() - ty.params.len();
        if is_inlined && !self.builder.has_fault(Fault::InlineStaleLocals) {
            function
                .locals
                .iter()
                .for_each(|&ty| self.push_constant(ty, 0));
        }
        locals
            .iter()
            .zip(self.stack.drain(base..))
            .for_each(|(&local, value)| self.builder.set(local, value));

        let (cursor, results) = (Cursor::new(&function.body), ty.results.len());
        let body = &mut Body {
            cursor,
            locals,
            blocks: Vec::new(),
            results,
            reachable: true,
            loop_entry,
        };
        self.open(body, &[], &ty.results);
        while let Some(instr) = body.cursor.advance() {
            self.builder.set_source(Source {
                unit: index.0,
                operation: body.cursor.position(),
            });
            self.instruction(body, instr)?;
            self.builder.check_size()?;
            if !body.reachable {
                body.cursor.skip_unreachable();
            }
        }
        if body.reachable {
            self.leave(body);
        }
        self.stack.truncate(base);
        Ok(())
    }

    #[inline]
    fn instruction(&mut self, body: &mut Body<'a>, instr: &Instr) -> Result<(), TooLarge> {
        match *instr {
            Instr::Nop => {}
            Instr::Unreachable => {
                self.builder.trap(trap_code(Trap::Unreachable));
                body.reachable = false;
            }
            Instr::Block(ty) => self.open_block(body, ty),
            Instr::Loop(ty) => self.open_loop(body, ty),
            Instr::If(ty) => self.open_if(body, ty),
            Instr::Else => self.start_else(body),
            Instr::End => self.end(body),
            Instr::Br(depth) => self.branch(body, depth),
            Instr::BrIf(depth) => self.branch_if(body, depth),
            Instr::BrTable(ref table) => self.branch_table(body, table)?,
            Instr::Return => self.leave(body),
            Instr::Call(function) => self.call(function)?,
            Instr::CallIndirect(table, ty) => self.call_indirect(table, ty),
            Instr::Drop => _ = self.pop(),
            Instr::Select(_) => {
                let (condition, otherwise, then) = (self.pop(), self.pop(), self.pop());
                self.push(
                    Op::Select,
                    self.builder.type_of(then),
                    &[condition, then, otherwise],
                );
            }
            Instr::LocalGet(local) => self
                .stack
                .push(self.builder.get(body.locals[local.index()])),
            Instr::LocalSet(local) => {
                let value = self.pop();
                self.builder.set(body.locals[local.index()], value);
            }
            Instr::LocalTee(local) => self
                .builder
                .set(body.locals[local.index()], self.stack[self.stack.len() - 1]),
            Instr::GlobalGet(global) => self.global_get(global),
            Instr::GlobalSet(global) => self.global_set(global),
            Instr::Const(ty, bits) => self.push_constant(ty, bits),
            Instr::Num(op) => self.numeric(op),
            Instr::Load(op, argument) => self.load(op, argument),
            Instr::Store(op, argument) => self.store(op, argument),
            Instr::MemorySize => self.memory_size(),
            Instr::RefIsNull => self.numeric(NumOp::I64Eqz),
            Instr::RefFunc(function) => self.function_reference(function),
            Instr::TableGet(table) => self.table_get(table, Trap::TableOutOfBounds),
            Instr::TableSet(table) => self.table_set(table),
            Instr::TableSize(table) => self.table_size(table),
            _ => self.call_builtin(Request::of(instr)),
        }
        Ok(())
    }

    #[inline]
    fn pop(&mut self) -> Value {
        self.stack.pop().expect("the module is valid")
    }

    #[inline]
    fn push(&mut self, op: Op, ty: Type, operands: &[Value]) {
        self.stack.push(self.builder.add(op, ty, operands));
    }

    #[inline]
    fn push_constant(&mut self, ty: ValType, bits: u64) {
        self.stack.push(self.builder.constant(mir_type(ty), bits));
    }

    #[inline]
    fn numeric(&mut self, op: NumOp) {
        let (operator, mut arity) = (Operator::of(op), op.params().len());
        if let Operator::IsZero(_) = operator {
            self.push_constant(op.params()[0], 0);
            arity += 1;
        }
        let first = self.stack.len() - arity;
        self.stack[first] = self.builder.add(
            operator.in_mir(),
            mir_type(op.result()),
            &self.stack[first..],
        );
        self.stack.truncate(first + 1);
    }
}

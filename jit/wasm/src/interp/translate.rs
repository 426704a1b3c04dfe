//! From instructions to bytecode, in one pass.

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::{BlockType, BrTable, Depth, FuncType, Function, Instr, NumOp};
use tierdiff_masm::{Location, Source};

use super::bytecode::{Basic, Handler, Op};
use super::handlers::Handlers;
use crate::abi::{self, IMAGE_BYTES, INCOMING, slot_offset};
use crate::body::{Cursor, check_output};
use crate::context::Shape;
use crate::lower::builtin::Request;
use crate::lower::heat::Point;
use crate::lower::storage::reach;

/// A translated function.
pub struct Body {
    /// The index of its first bytecode.
    pub start: usize,
    pub frame_bytes: u64,
}

/// Appends the bytecode of each function that the module defines. `on_source` hears of every
/// operation, with the index of the first bytecode that it will give.
pub fn translate(
    shape: &Shape,
    handlers: &Handlers,
    counts_runs: bool,
    program: &mut Vec<Op>,
    mut on_source: impl FnMut(Source, usize),
) -> Result<Vec<Body>, Doubt> {
    let mut translator = Translator {
        shape,
        handlers,
        counts_runs,
        program,
        blocks: Vec::new(),
        height: 0,
        most_height: 0,
        outgoing_bytes: 0,
        reachable: true,
    };
    let units = (shape.imported_functions() as u32..).zip(&shape.module.functions);
    let bodies = units.map(|(unit, function)| {
        translator.function(function, |operation, op| {
            on_source(Source { unit, operation }, op)
        })
    });
    bodies.collect()
}

/// Ends a chain of jumps that wait for their target.
const NO_JUMP: i64 = -1;

struct Block {
    /// The height beneath its parameters.
    base: usize,
    params: usize,
    results: usize,
    /// Where a loop starts.
    start: Option<usize>,
    /// The newest jump to its end. Each holds the index of the one before, until the end is known.
    waiting: i64,
    /// The jump that an `if` takes when its condition fails, until that has a target.
    to_else: Option<usize>,
    /// Where the latest `br_table` put the code that carries values to this block.
    landing: usize,
}

impl Block {
    /// How many values a branch to it carries.
    fn arity(&self) -> usize {
        if self.start.is_some() {
            self.params
        } else {
            self.results
        }
    }
}

struct Translator<'a> {
    shape: &'a Shape<'a>,
    handlers: &'a Handlers,
    counts_runs: bool,
    program: &'a mut Vec<Op>,
    blocks: Vec<Block>,
    /// The slots in use, those of the locals included.
    height: usize,
    most_height: usize,
    outgoing_bytes: u32,
    reachable: bool,
}

impl Translator<'_> {
    fn function(
        &mut self,
        function: &Function,
        mut on_operation: impl FnMut(u32, usize),
    ) -> Result<Body, Doubt> {
        let ty = &self.shape.module.types[function.ty.index()];
        let start = self.program.len();
        on_operation(0, start);
        for (slot, location) in abi::locations(&ty.params).enumerate() {
            match location {
                Location::Reg(_) => {
                    self.put(Basic::FromArea, slot, abi::area_offset(location).into())
                }
                Location::Stack(offset) => {
                    self.put(Basic::Copy, slot, (INCOMING + offset as i32).into())
                }
            }
        }
        self.height = ty.params.len() + function.locals.len();
        if !function.locals.is_empty() {
            self.put(Basic::Zero, self.height - 1, function.locals.len() as i64);
        }
        (self.most_height, self.outgoing_bytes, self.reachable) = (self.height, 0, true);
        self.open(0, ty.results.len());

        let mut cursor = Cursor::new(&function.body);
        while let Some(instr) = cursor.advance() {
            on_operation(cursor.position(), self.program.len());
            self.instruction(instr, ty);
            if self.counts_runs && matches!(instr, Instr::Loop(_)) {
                let point = Point {
                    operation: cursor.position(),
                    slots: Point::INTERPRETED,
                };
                self.operate(Basic::CountIteration, point.bits(), (0, 0));
            }
            check_output(self.program.len())?;
            self.most_height = self.most_height.max(self.height);
            if !self.reachable {
                cursor.skip_unreachable();
            }
        }
        self.leave(ty);
        // A builtin always writes a result, so one more slot may be touched.
        let frame_bytes = abi::frame_bytes(self.most_height + 1, IMAGE_BYTES + self.outgoing_bytes);
        Ok(Body { start, frame_bytes })
    }

    #[inline]
    fn instruction(&mut self, instr: &Instr, own_type: &FuncType) {
        let shape = self.shape;
        match *instr {
            Instr::Nop => {}
            Instr::Unreachable => {
                self.operate(Basic::Unreachable, 0, (0, 0));
                self.reachable = false;
            }
            Instr::Block(ty) => _ = self.open_typed(ty),
            Instr::Loop(ty) => self.open_typed(ty).start = Some(self.program.len()),
            Instr::If(ty) => {
                self.operate(Basic::JumpIfZero, 0, (1, 0));
                self.open_typed(ty).to_else = Some(self.program.len() - 1);
            }
            Instr::Else => self.start_else(),
            Instr::End => self.end(),
            Instr::Br(depth) => {
                self.branch(depth);
                self.reachable = false;
            }
            Instr::BrIf(depth) => self.branch_if(depth),
            Instr::BrTable(ref table) => self.branch_table(table),
            Instr::Return => self.leave(own_type),
            Instr::Call(function) => {
                let cell = shape.function(function).offset();
                self.call(Basic::Call, cell.into(), shape.function_type(function), 0);
            }
            Instr::CallIndirect(table, ty) => {
                let cells =
                    [shape.table(table), shape.signature(ty)].map(|cell| i64::from(cell.offset()));
                self.call(
                    Basic::CallIndirect,
                    cells[0] | cells[1] << 32,
                    &shape.module.types[ty.index()],
                    1,
                );
            }
            Instr::Drop => self.height -= 1,
            Instr::Select(_) => self.operate(Basic::Select, 0, (3, 1)),
            Instr::LocalGet(local) => {
                self.copy(self.height, local.index());
                self.height += 1;
            }
            Instr::LocalSet(local) => {
                self.height -= 1;
                self.copy(local.index(), self.height);
            }
            Instr::LocalTee(local) => self.copy(local.index(), self.height - 1),
            Instr::GlobalGet(global) => {
                let handler = if shape.is_imported(global) {
                    Basic::ReadImport
                } else {
                    Basic::ReadCell
                };
                self.operate(handler, shape.global(global).offset().into(), (0, 1));
            }
            Instr::GlobalSet(global) => {
                let handler = if shape.is_imported(global) {
                    Basic::WriteImport
                } else {
                    Basic::WriteCell
                };
                self.operate(handler, shape.global(global).offset().into(), (1, 0));
            }
            Instr::Const(_, bits) => {
                self.put(Basic::Const, self.height, bits as i64);
                self.height += 1;
            }
            Instr::Num(op) => self.operate(Handler::Numeric(op), 0, (op.params().len(), 1)),
            Instr::Load(op, argument) => {
                self.operate(Handler::Load(op), reach(argument, op.bytes()), (1, 1))
            }
            Instr::Store(op, argument) => {
                self.operate(Handler::Store(op), reach(argument, op.bytes()), (2, 0))
            }
            Instr::MemorySize => self.operate(Basic::MemorySize, 0, (0, 1)),
            Instr::RefIsNull => self.operate(Handler::Numeric(NumOp::I64Eqz), 0, (1, 1)),
            Instr::RefFunc(function) => self.operate(
                Basic::ReadCell,
                shape.function(function).offset().into(),
                (0, 1),
            ),
            Instr::TableGet(table) => {
                self.operate(Basic::TableGet, shape.table(table).offset().into(), (1, 1))
            }
            Instr::TableSet(table) => {
                self.operate(Basic::TableSet, shape.table(table).offset().into(), (2, 0))
            }
            Instr::TableSize(table) => self.operate(
                Basic::ReadCell,
                shape.table(table).size().offset().into(),
                (0, 1),
            ),
            _ => {
                let request = Request::of(instr);
                let (operands, results) = request.arity();
                self.height -= operands;
                self.put(Basic::Builtin, self.height, request.bits());
                self.height += results;
            }
        }
    }

    #[inline]
    fn put_at(&mut self, handler: impl Into<Handler>, slot: i32, operand: i64) {
        self.program.push(Op {
            handler: self.handlers.offset(handler.into()),
            slot,
            operand,
        });
    }

    #[inline]
    fn put(&mut self, handler: impl Into<Handler>, slot: usize, operand: i64) {
        self.put_at(handler, slot_offset(slot), operand);
    }

    /// A bytecode that works on the top of the stack.
    #[inline]
    fn operate(
        &mut self,
        handler: impl Into<Handler>,
        operand: i64,
        (pops, pushes): (usize, usize),
    ) {
        self.put_at(handler, slot_offset(self.height) + 8, operand);
        self.height = self.height - pops + pushes;
    }

    #[inline]
    fn copy(&mut self, to: usize, from: usize) {
        self.put(Basic::Copy, to, slot_offset(from).into());
    }

    fn open(&mut self, params: usize, results: usize) -> &mut Block {
        let base = self.height - params;
        self.blocks.push_mut(Block {
            base,
            params,
            results,
            start: None,
            waiting: NO_JUMP,
            to_else: None,
            landing: 0,
        })
    }

    fn open_typed(&mut self, ty: BlockType) -> &mut Block {
        let types = &self.shape.module.types;
        self.open(ty.params(types).len(), ty.results(types).len())
    }

    fn block(&mut self, depth: Depth) -> &mut Block {
        let index = self.blocks.len() - 1 - depth.index();
        &mut self.blocks[index]
    }

    fn start_else(&mut self) {
        if self.reachable {
            self.branch(Depth(0));
        }
        let block = self.block(Depth(0));
        let jump = block.to_else.take().expect("`else` follows `if`");
        (self.height, self.reachable) = (block.base + block.params, true);
        self.aim(jump, self.program.len());
    }

    fn end(&mut self) {
        let block = self.blocks.pop().expect("`end` closes a block");
        let mut waiting = block.waiting;
        while waiting != NO_JUMP {
            let jump = waiting as usize;
            waiting = self.program[jump].operand;
            self.aim(jump, self.program.len());
        }
        if let Some(jump) = block.to_else {
            self.aim(jump, self.program.len());
        }
        (self.height, self.reachable) = (block.base + block.results, true);
    }

    fn aim(&mut self, jump: usize, target: usize) {
        self.program[jump].operand = (target as i64 - jump as i64) * size_of::<Op>() as i64;
    }

    fn aim_at_block(&mut self, jump: usize, depth: Depth) {
        let block = self.block(depth);
        match block.start {
            Some(start) => self.aim(jump, start),
            None => self.program[jump].operand = std::mem::replace(&mut block.waiting, jump as i64),
        }
    }

    /// Whether a branch has values to move.
    fn carries(&mut self, depth: Depth) -> bool {
        let height = self.height;
        let block = self.block(depth);
        block.arity() != 0 && block.base + block.arity() != height
    }

    fn branch(&mut self, depth: Depth) {
        if self.carries(depth) {
            let block = self.block(depth);
            let (base, arity) = (block.base, block.arity());
            (0..arity).for_each(|value| self.copy(base + value, self.height - arity + value));
        }
        self.operate(Basic::Jump, 0, (0, 0));
        self.aim_at_block(self.program.len() - 1, depth);
    }

    fn branch_if(&mut self, depth: Depth) {
        let jump = self.program.len();
        self.height -= 1;
        if self.carries(depth) {
            self.put(Basic::JumpIfZero, self.height, 0);
            self.branch(depth);
            self.aim(jump, self.program.len());
        } else {
            self.put(Basic::JumpIfNotZero, self.height, 0);
            self.aim_at_block(jump, depth);
        }
    }

    fn branch_table(&mut self, table: &BrTable) {
        self.operate(Basic::JumpTable, table.targets.len() as i64, (1, 0));
        let first = self.program.len();
        (0..=table.targets.len()).for_each(|_| self.operate(Basic::Jump, 0, (0, 0)));
        for (jump, &depth) in (first..).zip(table.targets.iter().chain([&table.default])) {
            if !self.carries(depth) {
                self.aim_at_block(jump, depth);
                continue;
            }
            if self.block(depth).landing < first && check_output(self.program.len()).is_ok() {
                self.block(depth).landing = self.program.len();
                self.branch(depth);
            }
            let landing = self.block(depth).landing;
            self.aim(jump, landing);
        }
        self.reachable = false;
    }

    /// `above` counts the operands that lie on top of the arguments.
    fn call(&mut self, handler: Basic, operand: i64, ty: &FuncType, above: usize) {
        self.outgoing_bytes = self.outgoing_bytes.max(abi::outgoing_bytes(ty));
        let first = self.height - above - ty.params.len();
        for (slot, location) in (first..).zip(abi::locations(&ty.params)) {
            self.put(Basic::ToArea, slot, abi::area_offset(location).into());
        }
        self.operate(
            handler,
            operand,
            (above + ty.params.len(), ty.results.len()),
        );
        for (slot, location) in (first..).zip(abi::locations(&ty.results)) {
            self.put(Basic::FromArea, slot, abi::area_offset(location).into());
        }
    }

    fn leave(&mut self, own_type: &FuncType) {
        let first = self.height - own_type.results.len();
        for (slot, location) in (first..).zip(abi::locations(&own_type.results)) {
            match location {
                Location::Reg(_) => {
                    self.put(Basic::ToArea, slot, abi::area_offset(location).into())
                }
                Location::Stack(offset) => self.put_at(
                    Basic::Copy,
                    INCOMING + offset as i32,
                    slot_offset(slot).into(),
                ),
            }
        }
        self.operate(Basic::Return, 0, (0, 0));
        self.reachable = false;
    }
}

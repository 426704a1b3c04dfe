//! From allocated LIR to MacroAssembler operations.
//!
//! ```text
//! rbp + 16 ...  stack arguments, and later stack results
//! rbp - ...     the language's header, then the spill slots
//! rsp ...       the arguments of calls
//! ```

mod calls;
mod inputs;
mod operations;

use regalloc2::{Allocation, Block, Edit, Function, InstOrEdit, Output};
use tierdiff_masm::{Address, Gpr, Label, MacroAssembler, Reg, Source};

use self::inputs::{Inputs, Placed};
use crate::lir::{Form, Instruction, Lir};
use crate::mir::{Graph, Op};
use crate::target::{Abi, Compiled, Frame, Safepoint, Target};

/// Code that is kept out of the way, after the last block.
enum Stub {
    Exit(Vec<Frame>),
    /// Makes the frame whole after an exception, and goes on at this label.
    Landing(Label),
}

struct Generator<'a, T> {
    graph: &'a Graph,
    abi: &'a Abi,
    target: &'a mut T,
    masm: &'a mut MacroAssembler,
    frame_bytes: u32,
    /// Where a jump to each block goes.
    labels: Vec<Label>,
    /// The successors of the current block, and the label of the code after it.
    successors: &'a [Block],
    following: Option<Label>,
    stubs: Vec<(Label, Source, Stub)>,
    safepoints: Vec<Safepoint>,
    moves: Vec<(Reg, Placed)>,
}

pub fn emit(
    graph: &Graph,
    lir: &Lir,
    output: &Output,
    abi: &Abi,
    target: &mut impl Target,
    masm: &mut MacroAssembler,
) -> Compiled {
    let frame_bytes = (abi.header_bytes + 8 * output.num_spillslots as u32 + graph.outgoing_bytes)
        .next_multiple_of(16);
    let mut generator = Generator {
        graph,
        abi,
        target,
        masm,
        frame_bytes,
        labels: Vec::new(),
        successors: &[],
        following: None,
        stubs: Vec::new(),
        safepoints: Vec::new(),
        moves: Vec::new(),
    };
    let mut blocks = generator.label_blocks(lir, output);
    while let Some(block) = blocks.pop() {
        generator.successors = lir.block_succs(block);
        generator.following = blocks.last().map(|next| generator.labels[next.index()]);
        generator.block(lir, output, block);
    }
    generator.emit_stubs();
    Compiled {
        entry: generator.labels[0],
        safepoints: generator.safepoints,
    }
}

impl<T: Target> Generator<'_, T> {
    /// Gives the blocks that need code, last first. One that only jumps or traps shares the label
    /// of its destination.
    fn label_blocks(&mut self, lir: &Lir, output: &Output) -> Vec<Block> {
        self.labels
            .extend(lir.blocks.iter().map(|_| self.masm.label()));
        let mut needed = Vec::with_capacity(lir.blocks.len());
        for block in (0..lir.blocks.len()).rev().map(Block::new) {
            // A cycle of empty blocks must keep one of them.
            let is_reentered = lir
                .block_preds(block)
                .last()
                .is_some_and(|&last| last >= block);
            let only = lir.block_insns(block).first();
            let is_bare = !is_reentered
                && lir.block_insns(block).len() == 1
                && output.block_insts_and_edits(lir, block).count() == 1;
            self.labels[block.index()] = match self.graph[lir.instructions[only.index()].node].op {
                Op::Jump if is_bare => self.labels[lir.block_succs(block)[0].index()],
                Op::Trap(code) if is_bare => self.target.trap(self.masm, code),
                _ => {
                    needed.push(block);
                    continue;
                }
            };
        }
        needed
    }

    fn block(&mut self, lir: &Lir, output: &Output, block: Block) {
        self.masm.bind(self.labels[block.index()]);
        self.masm
            .set_source(lir.instructions[lir.block_insns(block).first().index()].source);
        for item in output.block_insts_and_edits(lir, block) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => self.copy(to, from),
                InstOrEdit::Inst(inst) => {
                    let instruction = &lir.instructions[inst.index()];
                    let mut inputs = Inputs::new(lir, inst, output, self.abi.header_bytes);
                    self.instruction(instruction, &mut inputs);
                }
            }
        }
    }

    #[inline]
    fn instruction(&mut self, instruction: &Instruction, inputs: &mut Inputs) {
        if instruction.form == Form::Entry {
            self.masm.set_source(Source {
                unit: self.graph.unit,
                operation: 0,
            });
            return self.target.prologue(self.masm, self.frame_bytes);
        }
        self.masm.set_source(instruction.source);
        self.operation(instruction, inputs);
    }

    fn copy(&mut self, to: Allocation, from: Allocation) {
        let [to, from] =
            [to, from].map(|allocation| Placed::allocated(allocation, self.abi.header_bytes));
        match to {
            Placed::Reg(register) => self.load(register, from),
            Placed::Memory(slot) => self.store(slot, from),
            Placed::Constant(_) => unreachable!("the allocator has no constants"),
        }
    }

    #[track_caller]
    fn load(&mut self, to: Reg, from: Placed) {
        match to {
            Reg::Gpr(gpr) => self.masm.move64(gpr, from.integer()),
            Reg::Fpr(fpr) => self.masm.move_double(fpr, from.float()),
        }
    }

    #[track_caller]
    fn store(&mut self, to: Address, from: Placed) {
        match from {
            Placed::Reg(Reg::Fpr(fpr)) => self.masm.store_double(to, fpr),
            _ => self.masm.store64(to, from.integer()),
        }
    }

    fn successor(&self, index: usize) -> Label {
        self.labels[self.successors[index].index()]
    }

    #[track_caller]
    fn go_to(&mut self, label: Label) {
        if self.following != Some(label) {
            self.masm.jump(label);
        }
    }

    fn add_stub(&mut self, source: Source, stub: Stub) -> Label {
        self.stubs.push_mut((self.masm.label(), source, stub)).0
    }

    fn emit_stubs(&mut self) {
        for (label, source, stub) in self.stubs.drain(..) {
            self.masm.set_source(source);
            self.masm.bind(label);
            match stub {
                Stub::Exit(frames) => self.target.exit(self.masm, frames),
                Stub::Landing(handler) => {
                    self.masm
                        .lea_ptr(Gpr::Rsp, Address::new(Gpr::Rbp, -(self.frame_bytes as i32)));
                    self.masm.jump(handler);
                }
            }
        }
    }
}

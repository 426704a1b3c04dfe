//! LIR: the instructions that have been selected, on virtual registers.
//!
//! An instruction is about one MacroAssembler operation. Since those take constants and memory
//! anywhere and save the registers that they need, few operands are constrained, and the allocator
//! has little to do.

mod allocate;
mod liveness;
mod operands;
mod print;
mod roots;
mod select;

use regalloc2::{Block, Inst, InstRange, Operand, PReg, PRegSet, RegClass, VReg};
use tierdiff_masm::{
    AluOp, Condition, Fit, FloatCondition, Fpr, Gpr, Reg, Scale, Source, TestCondition,
};

pub use self::allocate::Allocator;
pub use self::print::print;
pub use self::roots::add_roots;
pub use self::select::{INCOMING, Selector};
use crate::arena::Span;
use crate::mir::{Type, Value};

/// How an instruction relates to its node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// It does what the node says.
    Plain,
    /// It defines the parameters that are in registers.
    Entry,
    /// It copies its input.
    Move,
    /// It computes the address that is its input.
    Address,
    /// It combines its second input into its first, which is in memory.
    Update(AluOp),
}

/// A question about an instruction's first two inputs, which have this type.
#[derive(Clone, Copy)]
pub enum Test {
    Compare(Type, Condition),
    Bits(Type, TestCondition),
    Float(Type, FloatCondition),
    Fit(Type, Fit),
}

/// What an instruction reads. Each virtual register in it is the next of its operands.
#[derive(Clone, Copy)]
pub enum Input {
    Virtual,
    /// A value of a frame state that is needed later anyway. It is no operand, so the allocator has
    /// nothing to do for it, and only reports where it is.
    Watched(VReg),
    Constant(u64),
    Pinned(Gpr),
    /// The base is virtual unless it is pinned, and there is a virtual index if there is a scale.
    Memory {
        pinned: Option<Gpr>,
        scale: Option<Scale>,
        offset: i32,
    },
}

#[derive(Clone, Copy)]
pub struct Instruction {
    pub node: Value,
    pub source: Source,
    pub form: Form,
    pub test: Option<Test>,
    /// Its definitions, then the uses of its inputs, then the tagged values that outlive it.
    pub operands: Span,
    pub inputs: Span,
    pub is_call: bool,
    pub ends_block: bool,
    pub leaves_function: bool,
}

#[derive(Clone, Copy, Default)]
pub struct BlockData {
    pub instructions: Span,
    successors: Span,
    predecessors: Span,
    parameters: Span,
    /// What its jump carries.
    arguments: Span,
}

/// Blocks are numbered in the order of the code.
#[derive(Default)]
pub struct Lir {
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<BlockData>,
    pub inputs: Vec<Input>,
    operands: Vec<Operand>,
    edges: Vec<Block>,
    carried: Vec<VReg>,
    /// The type of each virtual register.
    types: Vec<Type>,
    /// The virtual registers that are watched anywhere, in order, as regalloc2 wants to be told.
    watched: Vec<(VReg, Inst, Inst, u32)>,
    /// The registers that a value may be in, all of which a call overwrites.
    usable: PRegSet,
}

impl Lir {
    fn clear(&mut self) {
        self.instructions.clear();
        self.blocks.clear();
        self.inputs.clear();
        self.operands.clear();
        self.edges.clear();
        self.carried.clear();
        self.types.clear();
    }

    /// Reverses the instructions, and the numbers of the registers too: regalloc2 merges live ranges
    /// in that order, and its bound on the cost of that only holds going forwards.
    fn turn_forwards(&mut self) {
        self.instructions.reverse();
        for BlockData { instructions, .. } in &mut self.blocks {
            instructions.start = (self.instructions.len() - instructions.range().end) as u32;
        }
        self.types.reverse();
        let turned = |old: VReg| VReg::new(self.types.len() - 1 - old.vreg(), old.class());
        for register in &mut self.carried {
            *register = turned(*register);
        }
        for old in &mut self.operands {
            *old = Operand::new(turned(old.vreg()), old.constraint(), old.kind(), old.pos());
        }
        let mut watched = vec![None; self.types.len()];
        for input in &mut self.inputs {
            if let Input::Watched(register) = input {
                *register = turned(*register);
                watched[register.vreg()] = Some(*register);
            }
        }
        let end = Inst::new(self.instructions.len());
        let everywhere = |register: VReg| (register, Inst::new(0), end, register.vreg() as u32);
        self.watched = watched.into_iter().flatten().map(everywhere).collect();
    }

    /// What a block's jump carries.
    #[inline]
    fn arguments(&self, block: Block) -> &[VReg] {
        &self.carried[self.blocks[block.index()].arguments.range()]
    }

    #[inline]
    fn add_register(&mut self, ty: Type) -> VReg {
        self.types.push(ty);
        VReg::new(
            self.types.len() - 1,
            if ty.is_float() {
                RegClass::Float
            } else {
                RegClass::Int
            },
        )
    }
}

#[inline]
const fn physical(register: Reg) -> PReg {
    match register {
        Reg::Gpr(gpr) => PReg::new(gpr as usize, RegClass::Int),
        Reg::Fpr(fpr) => PReg::new(fpr as usize, RegClass::Float),
    }
}

#[inline]
pub fn machine_register(register: PReg) -> Reg {
    match register.class() {
        RegClass::Int => Gpr::ALL[register.hw_enc()].into(),
        _ => Fpr::ALL[register.hw_enc()].into(),
    }
}

impl regalloc2::Function for Lir {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    #[inline]
    fn block_insns(&self, block: Block) -> InstRange {
        let range = self.blocks[block.index()].instructions.range();
        InstRange::new(Inst::new(range.start), Inst::new(range.end))
    }

    #[inline]
    fn block_succs(&self, block: Block) -> &[Block] {
        &self.edges[self.blocks[block.index()].successors.range()]
    }

    #[inline]
    fn block_preds(&self, block: Block) -> &[Block] {
        &self.edges[self.blocks[block.index()].predecessors.range()]
    }

    #[inline]
    fn block_params(&self, block: Block) -> &[VReg] {
        &self.carried[self.blocks[block.index()].parameters.range()]
    }

    #[inline]
    fn is_ret(&self, inst: Inst) -> bool {
        self.instructions[inst.index()].leaves_function
    }

    #[inline]
    fn is_branch(&self, inst: Inst) -> bool {
        self.instructions[inst.index()].ends_block && !self.is_ret(inst)
    }

    #[inline]
    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        self.arguments(block)
    }

    #[inline]
    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.instructions[inst.index()].operands.range()]
    }

    #[inline]
    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        if !self.instructions[inst.index()].is_call {
            return PRegSet::empty();
        }
        let mut clobbers = self.usable;
        for operand in self.inst_operands(inst) {
            match operand.constraint() {
                regalloc2::OperandConstraint::FixedReg(result) => clobbers.remove(result),
                _ => break,
            }
        }
        clobbers
    }

    fn debug_value_labels(&self) -> &[(VReg, Inst, Inst, u32)] {
        &self.watched
    }

    fn num_vregs(&self) -> usize {
        self.types.len()
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}

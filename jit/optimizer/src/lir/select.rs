//! Instruction selection.
//!
//! It goes backwards, so every user of a node has been seen before the node. One that all its users
//! have absorbed (into an address, a memory operand or a test) then needs no instruction.

use regalloc2::{Block as LirBlock, Operand, VReg};
use tierdiff_masm::{AluOp, Fault, Gpr, Location, Scale, Shift, Sign, Size, UnaryOp};

use super::{BlockData, Form, Input, Instruction, Lir, Test, physical};
use crate::analysis::Cfg;
use crate::arena::{Span, Table};
use crate::mir::{Block, Graph, Op, Type, Value, scale_of_shift};
use crate::rewrite::{Fuel, Rewrite};

/// The first stack argument, from rbp.
pub const INCOMING: i32 = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub uses: u32,
    /// Nodes with the same number are in one block, and nothing writes to memory between them.
    pub epoch: u32,
    /// Whether it is in the same register as its operand.
    pub is_free: bool,
    /// Given by the first instruction that needs it.
    pub register: Option<VReg>,
    /// The block of the last guard to be selected that has it in its state.
    pub kept_in: Option<Block>,
}

#[derive(Default)]
pub struct Selector {
    usage: Table<Value, Usage>,
    constants: Vec<(Value, VReg)>,
}

/// The state while one function is lowered.
pub(super) struct Lowering<'a> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    pub fuel: &'a mut Fuel,
    pub lir: &'a mut Lir,
    pub usage: &'a mut Table<Value, Usage>,
    /// The constants that have to be put in registers before the current instruction.
    pub constants: &'a mut Vec<(Value, VReg)>,
    /// The node being lowered.
    pub root: Value,
    pub test: Option<Test>,
    /// An instruction gets one memory operand, which bounds the registers that it needs.
    pub has_memory_operand: bool,
}

impl Selector {
    pub fn select(&mut self, graph: &Graph, cfg: &Cfg, fuel: &mut Fuel, lir: &mut Lir) {
        self.count_uses(graph, cfg, fuel);
        lir.clear();
        lir.blocks.resize(cfg.order.len(), BlockData::default());
        let Self { usage, constants } = self;
        let mut lowering = Lowering {
            graph,
            cfg,
            fuel,
            lir,
            usage,
            constants,
            root: Value::default(),
            test: None,
            has_memory_operand: false,
        };
        cfg.order
            .iter()
            .rev()
            .for_each(|&block| lowering.block(block));
        lir.turn_forwards();
    }

    fn count_uses(&mut self, graph: &Graph, cfg: &Cfg, fuel: &mut Fuel) {
        self.usage.reset(graph.nodes.len(), Usage::default());
        let mut epoch = 0;
        for &value in cfg.order.iter().flat_map(|&block| &graph[block].nodes) {
            let op = graph[value].op;
            graph
                .operands(value)
                .iter()
                .for_each(|&operand| self.usage[operand].uses += 1);
            self.usage[value].epoch = epoch;
            self.usage[value].is_free = op == Op::Extend(Size::S32, Sign::Unsigned)
                && graph[value].ty == Type::I64
                && graph[graph.operand(value, 0)].ty == Type::I32
                && fuel.spend(Rewrite::FreeExtension);
            let is_overlooked = matches!(op, Op::Store(_)) && fuel.has_fault(Fault::FoldPastStore);
            epoch += u32::from(op.writes() && !is_overlooked || op.ends_block());
        }
    }
}

impl Lowering<'_> {
    fn block(&mut self, block: Block) {
        let (graph, cfg, start) = (self.graph, self.cfg, self.lir.instructions.len());
        let (nodes, successors) = (&graph[block].nodes[..], &graph[block].successors);
        let mut data = BlockData::default();

        let last = graph.terminator(block);
        if graph[last].op == Op::Jump {
            data.arguments = self.carry(graph.operands(last));
        }
        for (index, &value) in nodes.iter().enumerate().rev() {
            let Usage {
                uses,
                register,
                is_free,
                ..
            } = self.usage[value];
            match graph[value].op {
                Op::Parameter(Location::Reg(_))
                | Op::Result(Location::Reg(_))
                | Op::State { .. }
                | Op::Checkpoint => {}
                Op::Call(_) => self.instruction(value, |this| this.call(&nodes[index + 1..])),
                Op::Invoke(_) => {
                    self.instruction(value, |this| this.call(&graph[successors[0]].nodes))
                }
                // A value without any use is left to the pass for dead code.
                op if !is_free && (register.is_some() || uses == 0 || op.has_effect()) => {
                    self.instruction(value, Self::operation)
                }
                _ => {}
            }
        }
        if block == Block::ENTRY {
            self.instruction(nodes[0], |this| {
                this.receive(
                    nodes
                        .iter()
                        .take_while(|&&node| matches!(graph[node].op, Op::Parameter(_))),
                );
                Form::Entry
            });
        }

        let number = |&block: &Block| LirBlock::new(cfg[block].position as usize);
        data.parameters = self.carry(&graph[block].phis);
        data.instructions = Span::since(start, &self.lir.instructions);
        data.successors = Span::append(&mut self.lir.edges, successors.iter().map(number));
        data.predecessors = Span::append(
            &mut self.lir.edges,
            cfg.predecessors(block).iter().map(number),
        );
        self.lir.blocks[cfg[block].position as usize] = data;
    }

    fn carry(&mut self, values: &[Value]) -> Span {
        let start = self.lir.carried.len();
        for &value in values {
            let register = self.register(value);
            self.lir.carried.push(register);
        }
        Span::since(start, &self.lir.carried)
    }

    /// Adds the instruction whose operands and inputs `describe` adds, after its constants.
    #[inline]
    fn instruction(&mut self, node: Value, describe: impl FnOnce(&mut Self) -> Form) {
        (self.root, self.has_memory_operand) = (node, false);
        self.push(node, describe);
        while let Some((constant, register)) = self.constants.pop() {
            self.push(constant, |this| {
                this.lir.operands.push(Operand::reg_def(register));
                this.anywhere(constant);
                Form::Move
            });
        }
    }

    #[inline]
    fn push(&mut self, node: Value, describe: impl FnOnce(&mut Self) -> Form) {
        let (first_operand, first_input) = (self.lir.operands.len(), self.lir.inputs.len());
        let form = describe(self);
        let (op, is_plain) = (self.graph[node].op, form == Form::Plain);
        self.lir.instructions.push(Instruction {
            node,
            source: self.graph[self.root].source,
            form,
            test: self.test.take(),
            operands: Span::since(first_operand, &self.lir.operands),
            inputs: Span::since(first_input, &self.lir.inputs),
            is_call: is_plain && matches!(op, Op::Call(_) | Op::Invoke(_)),
            ends_block: is_plain && op.ends_block(),
            leaves_function: is_plain && matches!(op, Op::Return | Op::Trap(_)),
        });
    }

    /// Defines those of the parameters or results that arrive in registers and are needed.
    fn receive<'v>(&mut self, values: impl Iterator<Item = &'v Value>) {
        for &value in values {
            if let Op::Parameter(Location::Reg(place)) | Op::Result(Location::Reg(place)) =
                self.graph[value].op
                && let Some(register) = self.usage[value].register
            {
                self.lir
                    .operands
                    .push(Operand::reg_fixed_def(register, physical(place)));
            }
        }
    }

    fn call(&mut self, following: &[Value]) -> Form {
        let graph = self.graph;
        self.receive(
            following
                .iter()
                .take_while(|&&node| matches!(graph[node].op, Op::Result(_))),
        );
        graph
            .split_state(self.root)
            .0
            .iter()
            .for_each(|&argument| self.anywhere(argument));
        graph
            .states(self.root)
            .flat_map(|(_, values)| values)
            .for_each(|&value| self.surviving(value));
        Form::Plain
    }

    #[inline]
    fn operation(&mut self) -> Form {
        let (graph, value) = (self.graph, self.root);
        let operands = graph.operands(value);
        match graph[value].op {
            Op::Parameter(Location::Stack(offset)) => {
                return self.copy_from_stack(Gpr::Rbp, INCOMING + offset as i32);
            }
            Op::Result(Location::Stack(offset)) => {
                return self.copy_from_stack(Gpr::Rsp, offset as i32);
            }
            Op::Alu(AluOp::Add) if self.sum_as_address().is_some() => return Form::Address,
            Op::Alu(_) | Op::Shift(_) | Op::Unary(UnaryOp::Neg | UnaryOp::Not) => {
                self.two_address()
            }
            Op::Compare(_) | Op::FloatCompare(_) | Op::Fit(_) => {
                self.define();
                self.comparison(value, true);
            }
            Op::Select => {
                self.define();
                self.condition(operands[0]);
                operands[1..].iter().for_each(|&arm| self.anywhere(arm));
            }
            Op::Load(_) => {
                self.define();
                self.address(value);
            }
            Op::Store(_) => return self.store(),
            Op::Branch | Op::TrapIf(_) | Op::Guard => {
                self.condition(operands[0]);
                graph
                    .states(value)
                    .flat_map(|(_, values)| values)
                    .for_each(|&value| self.kept(value));
            }
            Op::CheckBounds(..) | Op::Switch(_) | Op::Return => {
                operands.iter().for_each(|&operand| self.anywhere(operand))
            }
            Op::Jump | Op::Trap(_) => {}
            _ => {
                self.define();
                operands.iter().for_each(|&operand| self.source(operand));
            }
        }
        Form::Plain
    }

    fn copy_from_stack(&mut self, base: Gpr, offset: i32) -> Form {
        self.define();
        self.lir.inputs.push(Input::Memory {
            pinned: Some(base),
            scale: None,
            offset,
        });
        Form::Move
    }

    /// The instruction overwrites its first operand, which saves a move if that has no other use.
    fn two_address(&mut self) {
        let (graph, value) = (self.graph, self.root);
        let (mut lhs, mut rhs) = graph.pair(value);
        let is_last_use =
            |this: &Self, operand| this.is_absorbable(operand) && !this.can_fold(operand);
        if graph[value].op.is_commutative() && graph.bits(rhs).is_none() && !is_last_use(self, lhs)
        {
            (lhs, rhs) = (rhs, lhs);
        }
        if is_last_use(self, lhs) {
            let result = self.register(value);
            self.lir.operands.push(Operand::reg_reuse_def(result, 1));
            self.in_register(lhs);
            self.lir.inputs.push(Input::Virtual);
        } else {
            self.define();
            self.source(lhs);
        }
        if graph.operands(value).len() == 2 {
            self.source(rhs);
        }
    }

    /// `base + (index << count) + constant`, if the sum has at least two of those operations.
    fn sum_as_address(&mut self) -> Option<()> {
        let (graph, ty) = (self.graph, self.graph[self.root].ty);
        let (mut terms, mut offset) = (graph.pair(self.root), 0);
        if let Some(constant) = graph.bits(terms.1) {
            offset = i32::try_from(ty.signed(constant)).ok()?;
            terms = graph
                .matching(terms.0, Op::Alu(AluOp::Add))
                .filter(|_| self.is_absorbable(terms.0))?;
        }
        let scaled = |term| {
            let (index, count) = graph.matching_constant(term, Op::Shift(Shift::Left))?;
            Some((
                index,
                scale_of_shift(count).filter(|_| self.is_absorbable(term))?,
            ))
        };
        let (base, (index, scale)) = match (scaled(terms.0), scaled(terms.1)) {
            (_, Some(scaled)) => (terms.0, scaled),
            (Some(scaled), _) => (terms.1, scaled),
            _ if offset != 0 => (terms.0, (terms.1, Scale::One)),
            _ => return None,
        };
        (graph.bits(base).is_none() && self.fuel.spend(Rewrite::AddressArithmetic)).then(|| {
            self.define();
            self.in_register(base);
            self.in_register(index);
            self.lir.inputs.push(Input::Memory {
                pinned: None,
                scale: Some(scale),
                offset,
            });
        })
    }

    fn store(&mut self) -> Form {
        let (graph, store) = (self.graph, self.root);
        let stored = graph.operand(store, 0);
        self.address(store);
        if let (Op::Store(access), Op::Alu(op)) = (graph[store].op, graph[stored].op)
            && op != AluOp::Mul
            && self.is_absorbable(stored)
            && let (old, other) = graph.pair(stored)
            && graph[old].op == Op::Load(access)
            && graph.address(old) == graph.address(store)
            && self.can_fold(old)
            && self.fuel.spend(Rewrite::UpdateInMemory)
        {
            self.anywhere(other);
            return Form::Update(op);
        }
        self.anywhere(stored);
        Form::Plain
    }
}

//! MIR: a function in SSA form.
//!
//! A node is an operation and its value at once. Frame states are nodes too, and a jump's operands
//! are the inputs of its successor's phis. So every use is an operand that its definition
//! dominates, and a pass that walks the blocks in order meets each replacement before its users.
//!
//! No edge is critical: a block with several successors is their only predecessor.

mod op;
mod print;
mod verify;

use std::mem;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use tierdiff_masm::Source;

pub use self::op::*;
pub use self::print::{name, print};
pub use self::verify::verify;
use crate::arena::{Span, Table, clear_map, keys};

keys! {
    /// A node of the function being compiled, and the value that it gives.
    Value "v",
    /// A basic block.
    Block "b",
    /// A [`Region`] of the function being compiled.
    RegionId "region",
    /// A [`Call`].
    CallId "call",
    /// The targets of a switch.
    TableId "table",
}

impl Block {
    pub(crate) const ENTRY: Self = Self(0);
}

#[derive(Clone, Copy)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    /// The entry block, for a node that belongs to none.
    pub block: Block,
    pub source: Source,
    operands: Span,
}

#[derive(Default)]
pub struct BlockData {
    pub phis: Vec<Value>,
    /// The last one ends the block.
    pub nodes: Vec<Value>,
    pub successors: Vec<Block>,
    /// Its place in the front end's own order, which the code keeps where it can.
    pub rank: u32,
}

#[derive(Default)]
pub struct Graph {
    /// The function being compiled.
    pub unit: u32,
    pub nodes: Table<Value, Node>,
    pub blocks: Table<Block, BlockData>,
    pub calls: Table<CallId, Call>,
    pub regions: Table<RegionId, Region>,
    /// For each index of a switch, which of its successors that picks.
    pub tables: Table<TableId, Vec<u32>>,
    /// The most stack that a call's arguments or results take.
    pub outgoing_bytes: u32,
    /// The block that new nodes are added to.
    pub cursor: Block,
    /// What new nodes are part of.
    pub source: Source,
    /// Whether the edges are no longer those that were analysed.
    pub edges_changed: bool,
    operands: Vec<Value>,
    constants: FxHashMap<(Type, u64), Value>,
    spare_blocks: Vec<BlockData>,
    spare_list: Vec<Value>,
}

/// Building.
impl Graph {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.spare_blocks.extend(self.blocks.drain(..).rev());
        self.calls.clear();
        self.regions.clear();
        self.tables.clear();
        self.operands.clear();
        clear_map(&mut self.constants);
        self.outgoing_bytes = 0;
    }

    pub fn add_block(&mut self) -> Block {
        let mut block = self.spare_blocks.pop().unwrap_or_default();
        block.phis.clear();
        block.nodes.clear();
        block.successors.clear();
        self.blocks.add(block)
    }

    /// A node that is in no block's list yet.
    #[inline]
    pub fn create(&mut self, op: Op, ty: Type, block: Block, operands: &[Value]) -> Value {
        let operands = Span::append(&mut self.operands, operands.iter().copied());
        self.nodes.add(Node {
            op,
            ty,
            block,
            source: self.source,
            operands,
        })
    }

    /// Adds a node at the cursor.
    #[inline]
    pub fn add(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.create(op, ty, self.cursor, operands);
        self.blocks[self.cursor].nodes.push(value);
        value
    }

    /// Adds a node of the same type as its left operand, with a constant on the right.
    pub fn add_with_constant(&mut self, op: Op, lhs: Value, rhs: u64) -> Value {
        let ty = self[lhs].ty;
        let rhs = self.constant(ty, rhs);
        self.add(op, ty, &[lhs, rhs])
    }

    /// The one node for the low bits of `bits` in this type.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let (bits, source) = (bits & ty.mask(), self.source);
        let node = Node {
            op: Op::Constant(bits),
            ty,
            block: Block::ENTRY,
            source,
            operands: Span::default(),
        };
        *self
            .constants
            .entry((ty, bits))
            .or_insert_with(|| self.nodes.add(node))
    }

    /// The nodes and operands so far.
    #[inline]
    pub fn size(&self) -> usize {
        self.nodes.len() + self.operands.len()
    }
}

/// Reading.
impl Graph {
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self.operands[self[value].operands.range()]
    }

    #[inline]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        self.operands(value)[index]
    }

    /// The first operand and the last, which are the same if there is only one.
    #[inline]
    pub fn pair(&self, value: Value) -> (Value, Value) {
        let operands = self.operands(value);
        (operands[0], operands[operands.len() - 1])
    }

    /// The operands of a node, if it is this operation.
    #[inline]
    pub fn matching(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        (self[value].op == op).then(|| self.pair(value))
    }

    /// As [`Self::matching`], if the right operand is a constant.
    #[inline]
    pub fn matching_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let (lhs, rhs) = self.matching(value, op)?;
        Some((lhs, self.bits(rhs)?))
    }

    /// The bits of a constant.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// A node's operands apart from its frame state, and that state.
    #[inline]
    pub fn split_state(&self, value: Value) -> (&[Value], Option<Value>) {
        match self.operands(value) {
            [values @ .., state] if self[*state].ty == Type::State => (values, Some(*state)),
            values => (values, None),
        }
    }

    /// A node's frame state and those around it, innermost first, each with its values.
    pub fn states(&self, value: Value) -> impl Iterator<Item = (Value, &[Value])> {
        let outer = |&value: &Value| self.split_state(value).1;
        std::iter::successors(outer(&value), outer).map(|state| (state, self.split_state(state).0))
    }

    /// The base and the index of a load or a store.
    #[inline]
    pub fn address(&self, value: Value) -> (Value, Option<Value>) {
        let address = &self.operands(value)[usize::from(self[value].ty == Type::Void)..];
        (address[0], address.get(1).copied())
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self[block]
            .nodes
            .last()
            .expect("every block that is reached must be ended")
    }

    #[inline]
    pub fn heaps_written(&self, value: Value) -> Heaps {
        match self[value].op {
            Op::Store(access) => Heaps::NONE.with(access.heap),
            Op::Call(call) | Op::Invoke(call) => self.calls[call].writes,
            _ => Heaps::NONE,
        }
    }

    /// What stands for a value now.
    #[inline]
    pub fn resolved(&self, mut value: Value) -> Value {
        while let Op::Replaced(by) = self[value].op {
            value = by;
        }
        value
    }
}

/// Editing.
impl Graph {
    /// Shows each node of a block to `visit`, with its operands up to date. Nodes that `visit` adds
    /// go before it, and it leaves the block if it is replaced or removed.
    #[inline]
    pub fn edit_block(&mut self, block: Block, mut visit: impl FnMut(&mut Self, Value)) {
        let mut nodes = mem::replace(
            &mut self.blocks[block].nodes,
            mem::take(&mut self.spare_list),
        );
        self.cursor = block;
        for &value in &nodes {
            for index in self[value].operands.range() {
                self.operands[index] = self.resolved(self.operands[index]);
            }
            self.source = self[value].source;
            visit(self, value);
            if !matches!(self[value].op, Op::Replaced(_) | Op::Removed)
                && self[value].block == block
            {
                self.blocks[block].nodes.push(value);
            }
        }
        nodes.clear();
        self.spare_list = nodes;
    }

    #[inline]
    pub fn replace(&mut self, value: Value, by: Value) {
        self[value].op = Op::Replaced(by);
    }

    #[inline]
    pub fn remove(&mut self, value: Value) {
        self[value].op = Op::Removed;
    }

    /// Makes a node compute its value in another way.
    pub fn change(&mut self, value: Value, op: Op, operands: &[Value]) {
        self[value].op = op;
        self[value].operands = Span::append(&mut self.operands, operands.iter().copied());
    }

    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        let operands = self[value].operands.range();
        self.operands[operands][index] = operand;
    }

    /// Gives a load or a store another index, or none.
    pub fn change_address(&mut self, value: Value, access: Access, index: Option<Value>) {
        let node = &mut self.nodes[value];
        let is_store = node.ty == Type::Void;
        node.op = if is_store {
            Op::Store(access)
        } else {
            Op::Load(access)
        };
        match index {
            Some(index) => self.set_operand(value, 1 + usize::from(is_store), index),
            None => node.operands.len = 1 + u32::from(is_store),
        }
    }

    /// Turns a branch or switch into a jump to one of its successors.
    pub fn decide(&mut self, value: Value, successor: usize) {
        self.change(value, Op::Jump, &[]);
        let successors = &mut self.blocks[self.nodes[value].block].successors;
        successors.swap(0, successor);
        successors.truncate(1);
        self.edges_changed = true;
    }

    /// Takes the replaced and removed phis out of a block, and their inputs out of the jumps to it.
    pub fn prune_phis(&mut self, block: Block, predecessors: &[Block]) {
        let mut phis = mem::take(&mut self.blocks[block].phis);
        for &predecessor in predecessors {
            let jump = self.terminator(predecessor);
            let (inputs, mut kept) = (self[jump].operands.start as usize, 0);
            for (index, &phi) in phis.iter().enumerate() {
                if self[phi].op == Op::Phi {
                    self.operands[inputs + kept] = self.operands[inputs + index];
                    kept += 1;
                }
            }
            self[jump].operands.len = kept as u32;
        }
        phis.retain(|&phi| self[phi].op == Op::Phi);
        self.blocks[block].phis = phis;
    }
}

macro_rules! index_by {
    ($($key:ty => $table:ident: $output:ty,)*) => {$(
        impl Index<$key> for Graph {
            type Output = $output;

            #[inline]
            fn index(&self, key: $key) -> &$output {
                &self.$table[key]
            }
        }

        impl IndexMut<$key> for Graph {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $output {
                &mut self.$table[key]
            }
        }
    )*};
}

index_by! {
    Value => nodes: Node,
    Block => blocks: BlockData,
}

//! Load elimination.
//!
//! A block starts with what its dominator knew of memory, less the heaps that may be written on the
//! way. Every block on such a way lies between the two in reverse postorder, or in a cycle that
//! leads back to one that does. Only the latest few places are remembered, which keeps this linear.

use tierdiff_masm::Fault;

use crate::analysis::Cfg;
use crate::arena::{Span, Table};
use crate::mir::{Access, Block, Graph, Heap, Heaps, Op, Value};
use crate::rewrite::{Fuel, Rewrite};

const MOST_PLACES: usize = 32;

/// A place in memory, and the node that last read or wrote it.
#[derive(Clone, Copy)]
struct Fact {
    address: (Value, Option<Value>),
    access: Access,
    node: Value,
}

impl Fact {
    /// Whether the two addresses differ by no more than their offsets.
    fn shares_address(&self, other: &Self) -> bool {
        self.address == other.address && self.access.scale == other.access.scale
    }

    fn is_same_place(&self, other: &Self) -> bool {
        let place = |Access {
                         heap, size, offset, ..
                     }| (heap, size, offset);
        self.shares_address(other) && place(self.access) == place(other.access)
    }

    fn may_overlap(&self, other: &Self, fuel: &Fuel) -> bool {
        let start = |fact: &Self| i64::from(fact.access.offset);
        let end = |fact: &Self| start(fact) + i64::from(fact.access.size.bytes());
        let is_comparable = self.shares_address(other) || fuel.has_fault(Fault::ForwardAlias);
        self.access.heap == other.access.heap
            && (!is_comparable || start(self) < end(other) && start(other) < end(self))
    }
}

#[derive(Default)]
pub struct Loads {
    known: Vec<Fact>,
    at_end: Table<Block, Span>,
    saved: Vec<Fact>,
}

impl Loads {
    pub fn run(&mut self, graph: &mut Graph, cfg: &Cfg, fuel: &mut Fuel) {
        self.at_end.reset(graph.blocks.len(), Span::default());
        self.saved.clear();
        // For each heap, the position of the latest block that writes to it.
        let mut last_written = [0; Heaps::COUNT as usize];
        let note = |last_written: &mut [u32], heaps: Heaps, position| {
            if heaps != Heaps::NONE {
                let written = (0..Heaps::COUNT).filter(|&heap| heaps.contains(Heap(heap)));
                written.for_each(|heap| last_written[usize::from(heap)] = position);
            }
        };
        for &block in &cfg.order {
            let (info, has_one_way_in) = (cfg[block], cfg.predecessors(block).len() == 1);
            note(&mut last_written, info.cycle_writes, info.position);
            let is_intact = |fact: &&Fact| {
                has_one_way_in
                    || last_written[usize::from(fact.access.heap.0)] <= cfg[info.dominator].position
            };
            self.known.clear();
            self.known.extend(
                self.saved[self.at_end[info.dominator].range()]
                    .iter()
                    .filter(is_intact),
            );

            graph.edit_block(block, |graph, value| self.visit(graph, fuel, value));
            if info.subtree.len > 1 {
                self.at_end[block] = Span::append(&mut self.saved, self.known.iter().copied());
            }
            note(&mut last_written, info.writes, info.position);
        }
    }

    #[inline]
    fn visit(&mut self, graph: &mut Graph, fuel: &mut Fuel, node: Value) {
        let (Op::Load(access) | Op::Store(access)) = graph[node].op else {
            let written = graph.heaps_written(node);
            if written != Heaps::NONE {
                self.known
                    .retain(|fact| !written.contains(fact.access.heap));
            }
            return;
        };
        let new = Fact {
            address: graph.address(node),
            access,
            node,
        };
        if graph[node].op.writes() {
            self.known.retain(|fact| !fact.may_overlap(&new, fuel));
        } else if let Some(fact) = self.known.iter().rfind(|fact| fact.is_same_place(&new))
            && reuse(graph, fuel, &new, fact)
        {
            return;
        }
        if self.known.len() == MOST_PLACES {
            self.known.remove(0);
        }
        self.known.push(new);
    }
}

/// Takes a load's value from an earlier access to the same place, if their types allow it.
fn reuse(graph: &mut Graph, fuel: &mut Fuel, load: &Fact, earlier: &Fact) -> bool {
    let (rewrite, known) = match graph[earlier.node].op {
        Op::Store(_) => (Rewrite::ForwardStore, graph.operand(earlier.node, 0)),
        _ => (Rewrite::ReuseLoad, earlier.node),
    };
    let (from, to, Access { size, sign, .. }) = (graph[known].ty, graph[load.node].ty, load.access);
    let is_widened_alike = rewrite == Rewrite::ReuseLoad && earlier.access.sign == sign;
    let conversion = if from == to && (size == to.size() || is_widened_alike) {
        None
    } else if from.is_integer() && to.is_integer() {
        Some(Op::Extend(size, sign))
    } else if from.bank() != to.bank() && from.size() == size && to.size() == size {
        Some(Op::Bitcast)
    } else {
        return false;
    };
    let is_allowed = fuel.spend(rewrite);
    match conversion {
        Some(op) if is_allowed => graph.change(load.node, op, &[known]),
        None if is_allowed => graph.replace(load.node, known),
        _ => {}
    }
    is_allowed
}

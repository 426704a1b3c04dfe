//! Range analysis, and the checks that it removes.
//!
//! One walk down the dominator tree gives each integer an interval. A branch or check narrows the
//! intervals of what it compares, for the code that it dominates. The phis of a loop start as their
//! whole type, unless they are counters (`induction`), so nothing has to be iterated.

mod induction;
mod interval;
mod rewrites;

use tierdiff_masm::{AluOp, Condition, Fault, Sign};

use self::interval::{Interval, transfer};
use crate::analysis::Cfg;
use crate::arena::Table;
use crate::mir::{Block, Graph, Op, RegionId, Type, Value, negated};
use crate::rewrite::Fuel;

/// What is known of a value at the current node.
#[derive(Clone, Copy, Default)]
struct Knowledge {
    interval: Option<Interval>,
    /// The furthest reach that has been checked with it as the index.
    checked: Option<(RegionId, u64)>,
}

#[derive(Default)]
pub struct Ranges {
    known: Table<Value, Knowledge>,
    /// What held before each narrowing, and where in the tree's order that holds again.
    undo: Vec<(usize, Value, Knowledge)>,
    is_entered: Table<Block, bool>,
    /// Where in the tree's order the current block's subtree ends.
    scope_end: usize,
    /// The bounds checks of this block since the last node that could be seen to happen.
    recent_checks: Vec<Value>,
}

impl Ranges {
    pub fn run(&mut self, graph: &mut Graph, cfg: &Cfg, fuel: &mut Fuel) {
        self.known.reset(graph.nodes.len(), Knowledge::default());
        self.is_entered.reset(graph.blocks.len(), false);
        self.undo.clear();
        for (index, &block) in cfg.tree_order.iter().enumerate() {
            while let Some((_, value, before)) = self.undo.pop_if(|(end, ..)| *end <= index) {
                self.known[value] = before;
            }
            self.scope_end = cfg[block].subtree.range().end;
            self.recent_checks.clear();
            self.enter(graph, cfg, fuel, block);
            graph.edit_block(block, |graph, value| {
                if graph[value].ty.is_integer() {
                    self.known[value].interval = self.derive(graph, fuel, value);
                }
                self.rewrite(graph, fuel, value);
                self.pass(graph, fuel, value);
            });
        }
    }

    #[inline]
    fn interval(&self, graph: &Graph, value: Value) -> Interval {
        let ty = graph[value].ty;
        match graph.bits(value) {
            Some(bits) => Interval::exactly(ty.signed(bits)),
            None => self.known[value]
                .interval
                .unwrap_or_else(|| Interval::full(ty)),
        }
    }

    /// Changes what is known of a value, for the rest of the current subtree.
    fn learn(&mut self, value: Value) -> &mut Knowledge {
        self.undo.push((self.scope_end, value, self.known[value]));
        &mut self.known[value]
    }

    fn enter(&mut self, graph: &Graph, cfg: &Cfg, fuel: &Fuel, block: Block) {
        self.is_entered[block] = true;
        if let Some((condition, holds)) = condition_on_entry(graph, cfg, block) {
            self.assume(graph, fuel, condition, holds);
        }
        // The jumps so far have been merged into the phis, but those that close a cycle have not.
        if cfg
            .predecessors(block)
            .iter()
            .any(|&from| from == block || !self.is_entered[from])
        {
            for (index, &phi) in graph[block].phis.iter().enumerate() {
                self.known[phi].interval = self.counter(graph, cfg, block, index);
            }
        }
    }

    #[inline]
    fn derive(&self, graph: &Graph, fuel: &Fuel, value: Value) -> Option<Interval> {
        let (op, ty) = (graph[value].op, graph[value].ty);
        match (op, graph.operands(value)) {
            (Op::Load(access), _) if access.size != ty.size() => {
                let sign = if fuel.has_fault(Fault::RangeSignedLoad) {
                    Sign::Unsigned
                } else {
                    access.sign
                };
                Some(Interval::of_size(access.size, sign))
            }
            (Op::FloatCompare(_), _) => Some(Interval::BOOLEAN),
            (Op::Select, &[_, then, otherwise]) => Some(
                self.interval(graph, then)
                    .union(self.interval(graph, otherwise)),
            ),
            (_, &[lhs, rhs] | &[lhs @ rhs]) if graph[lhs].ty.is_integer() => {
                let ignores_wrapping = fuel.has_fault(Fault::RangeOverflow)
                    && op == Op::Alu(AluOp::Add)
                    && graph[lhs].op != Op::Phi
                    && self.interval(graph, rhs).low > 0xffff;
                let to = if ignores_wrapping { Type::I64 } else { ty };
                transfer(
                    op,
                    graph[lhs].ty,
                    to,
                    self.interval(graph, lhs),
                    self.interval(graph, rhs),
                )
            }
            (Op::Compare(_), _) => Some(Interval::BOOLEAN),
            _ => None,
        }
    }

    /// Learns from control having got past a node.
    #[inline]
    fn pass(&mut self, graph: &Graph, fuel: &Fuel, value: Value) {
        let op = graph[value].op;
        match op {
            Op::TrapIf(_) | Op::Guard => {
                self.assume(graph, fuel, graph.operand(value, 0), op == Op::Guard)
            }
            Op::Jump => {
                let target = graph[graph[value].block].successors[0];
                for (&phi, &input) in graph[target].phis.iter().zip(graph.operands(value)) {
                    let incoming = self.interval(graph, input);
                    let merged = &mut self.known[phi].interval;
                    if !self.is_entered[target] {
                        *merged = Some(merged.map_or(incoming, |so_far| so_far.union(incoming)));
                    }
                }
            }
            _ => {}
        }
        if op.has_effect() && !matches!(op, Op::CheckBounds(..)) {
            self.recent_checks.clear();
        }
    }

    fn assume(&mut self, graph: &Graph, fuel: &Fuel, condition: Value, holds: bool) {
        let relation = if holds {
            Condition::NotEqual
        } else {
            Condition::Equal
        };
        self.narrow(graph, condition, relation, Interval::exactly(0));
        if let Some((lhs, relation, rhs)) = comparison(graph, condition, holds) {
            let is_misread =
                relation == Condition::LessOrEqual && fuel.has_fault(Fault::RangeOffByOne);
            let relation = if is_misread {
                Condition::Less
            } else {
                relation
            };
            self.narrow(graph, lhs, relation, self.interval(graph, rhs));
            self.narrow(graph, rhs, relation.mirrored(), self.interval(graph, lhs));
        }
    }

    /// Code in which no value is left cannot be reached, so there the interval may stay as it is.
    fn narrow(&mut self, graph: &Graph, value: Value, relation: Condition, other: Interval) {
        let before = self.interval(graph, value);
        if let Some(after) = before.narrowed(graph[value].ty, relation, other)
            && after != before
        {
            self.learn(value).interval = Some(after);
        }
    }
}

/// The condition of the branch that leads to a block, and whether it holds there.
fn condition_on_entry(graph: &Graph, cfg: &Cfg, block: Block) -> Option<(Value, bool)> {
    let &[from] = cfg.predecessors(block) else {
        return None;
    };
    let (condition, _) = graph.matching(graph.terminator(from), Op::Branch)?;
    Some((
        graph.resolved(condition),
        graph[from].successors[0] == block,
    ))
}

/// The relation between two integers that follows from a condition holding or failing.
fn comparison(graph: &Graph, condition: Value, holds: bool) -> Option<(Value, Condition, Value)> {
    let Op::Compare(relation) = graph[condition].op else {
        return None;
    };
    let (lhs, rhs) = graph.pair(condition);
    let relation = if holds { relation } else { negated(relation) };
    graph[lhs]
        .ty
        .is_integer()
        .then(|| (graph.resolved(lhs), relation, graph.resolved(rhs)))
}

//! Value numbering. Blocks are visited down the dominator tree, so of several equal nodes only the
//! latest can dominate what is still to come.

use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use tierdiff_masm::{Fault, Shift};

use crate::analysis::Cfg;
use crate::arena::clear_map;
use crate::mir::{Graph, Op, Type, Value};
use crate::rewrite::{Fuel, Rewrite};

/// All that decides a node's value. Of two guards, the first exits whenever the second would, so
/// their states do not count.
#[derive(PartialEq, Eq)]
struct Expression {
    op: Op,
    ty: Type,
    operands: [Value; 3],
}

impl Hash for Expression {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (std::mem::discriminant(&self.op), self.operands).hash(hasher);
    }
}

#[derive(Default)]
pub struct Numbering(FxHashMap<Expression, Value>);

impl Numbering {
    pub fn run(&mut self, graph: &mut Graph, cfg: &Cfg, fuel: &mut Fuel) {
        clear_map(&mut self.0);
        for &block in &cfg.tree_order {
            graph.edit_block(block, |graph, value| {
                let Some(expression) = expression(graph, fuel, value) else {
                    return;
                };
                let rewrite = if expression.ty == Type::Void {
                    Rewrite::ReuseCheck
                } else {
                    Rewrite::ReuseValue
                };
                match self.0.entry(expression) {
                    Entry::Occupied(entry)
                        if cfg.dominates(graph[*entry.get()].block, block)
                            && fuel.spend(rewrite) =>
                    {
                        graph.replace(value, *entry.get());
                    }
                    entry => _ = entry.insert_entry(value),
                }
            });
        }
    }
}

#[inline]
fn expression(graph: &Graph, fuel: &Fuel, value: Value) -> Option<Expression> {
    let op = match graph[value].op {
        Op::Shift(Shift::RightSigned) if fuel.has_fault(Fault::NumberShiftSign) => {
            Op::Shift(Shift::RightUnsigned)
        }
        op @ (Op::Divide(..) | Op::Truncate(..) | Op::TrapIf(_) | Op::Guard) => op,
        op if op.is_pure() => op,
        _ => return None,
    };
    let operands = match *graph.split_state(value).0 {
        [only] => [only; 3],
        [lhs, rhs] if op.is_commutative() && rhs < lhs => [rhs, lhs, lhs],
        [lhs, rhs] => [lhs, rhs, rhs],
        [condition, then, otherwise] => [condition, then, otherwise],
        _ => unreachable!("{op:?} has one to three operands"),
    };
    Some(Expression {
        op,
        ty: graph[value].ty,
        operands,
    })
}

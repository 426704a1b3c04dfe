//! Constant folding: it evaluates nodes, decides branches and drops needless phis, and applies the
//! rules of `algebra` to what is left.

use tierdiff_masm::Fault;

use super::algebra::{self, Outcome};
use super::evaluate::evaluate;
use crate::analysis::Cfg;
use crate::mir::{Block, Graph, Op, Type, Value};
use crate::rewrite::{Fuel, Rewrite};

/// The most rewrites of one node in one run of the pass.
const MOST_STEPS: usize = 6;

pub fn run(graph: &mut Graph, cfg: &Cfg, fuel: &mut Fuel) {
    for &block in &cfg.order {
        drop_redundant_phis(graph, cfg, fuel, block);
        graph.edit_block(block, |graph, value| {
            for _ in 0..MOST_STEPS {
                match find(graph, fuel, value) {
                    Some((rewrite, outcome)) if fuel.spend(rewrite) => apply(graph, value, outcome),
                    _ => break,
                }
            }
        });
    }
}

fn drop_redundant_phis(graph: &mut Graph, cfg: &Cfg, fuel: &mut Fuel, block: Block) {
    let (predecessors, mut has_dropped) = (cfg.predecessors(block), false);
    for index in 0..graph[block].phis.len() {
        let phi = graph[block].phis[index];
        let mut inputs = predecessors
            .iter()
            .map(|&from| graph.resolved(graph.operand(graph.terminator(from), index)))
            .filter(|&input| input != phi);
        if let Some(first) = inputs.next()
            && inputs.all(|input| input == first)
            && fuel.spend(Rewrite::RedundantPhi)
        {
            graph.replace(phi, first);
            has_dropped = true;
        }
    }
    if has_dropped {
        graph.prune_phis(block, predecessors);
    }
}

#[inline]
fn find(graph: &Graph, fuel: &Fuel, value: Value) -> Option<(Rewrite, Outcome)> {
    let (op, ty) = (graph[value].op, graph[value].ty);
    match op {
        Op::Load(access) | Op::Store(access) => {
            let index = graph.bits(graph.address(value).1?)?;
            Some((
                Rewrite::ConstantIndex,
                Outcome::Unindexed(access.advanced(index as i64)?),
            ))
        }
        Op::Branch | Op::Switch(_) | Op::TrapIf(_) | Op::Guard | Op::Select => {
            match graph.bits(graph.operand(value, 0)) {
                Some(bits) => Some((Rewrite::ConstantCondition, decided(graph, value, bits)?)),
                None if op == Op::Select => algebra::select(graph, value),
                None => None,
            }
        }
        _ if op.is_pure() || matches!(op, Op::Divide(..) | Op::Truncate(..)) => {
            let (lhs, rhs) = graph.pair(value);
            let is_narrowed = matches!(op, Op::Shift(_)) && fuel.has_fault(Fault::FoldShiftWidth);
            let from = if is_narrowed {
                Type::I32
            } else {
                graph[lhs].ty
            };
            if let (Some(lhs), Some(rhs)) = (graph.bits(lhs), graph.bits(rhs)) {
                return Some((
                    Rewrite::Evaluate,
                    Outcome::Constant(evaluate(op, from, ty, lhs, rhs)?),
                ));
            }
            algebra::simplify(graph, fuel, value)
        }
        _ => None,
    }
}

/// What becomes of a node that chooses by its first operand, once that is known.
pub fn decided(graph: &Graph, value: Value, bits: u64) -> Option<Outcome> {
    match graph[value].op {
        Op::Branch => Some(Outcome::Jump(usize::from(bits == 0))),
        Op::Switch(table) => {
            let table = &graph.tables[table];
            Some(Outcome::Jump(
                table[(bits as usize).min(table.len() - 1)] as usize,
            ))
        }
        Op::Select => Some(Outcome::Same(
            graph.operand(value, 1 + usize::from(bits == 0)),
        )),
        Op::TrapIf(_) if bits == 0 => Some(Outcome::Nothing),
        Op::Guard if bits != 0 => Some(Outcome::Nothing),
        _ => None,
    }
}

pub fn apply(graph: &mut Graph, value: Value, outcome: Outcome) {
    match outcome {
        Outcome::Same(other) => graph.replace(value, other),
        Outcome::Constant(bits) => {
            let constant = graph.constant(graph[value].ty, bits);
            graph.replace(value, constant);
        }
        Outcome::Unary(op, operand) => graph.change(value, op, &[operand]),
        Outcome::Binary(op, lhs, rhs) => graph.change(value, op, &[lhs, rhs]),
        Outcome::WithConstant(op, lhs, bits) => {
            let rhs = graph.constant(graph[lhs].ty, bits);
            graph.change(value, op, &[lhs, rhs]);
        }
        Outcome::Unindexed(access) => graph.change_address(value, access, None),
        Outcome::Jump(successor) => graph.decide(value, successor),
        Outcome::Nothing => graph.remove(value),
    }
}

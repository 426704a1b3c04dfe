//! The ranges of loop counters: phis that move by a constant step towards a bound that every
//! iteration tests.

use tierdiff_masm::{AluOp, Condition};

use super::interval::Interval;
use super::{Ranges, comparison, condition_on_entry};
use crate::analysis::Cfg;
use crate::mir::{Block, Graph, Op, Type};

/// How many dominators of the loop's last block are searched for the test.
const MOST_DISTANCE: usize = 8;

impl Ranges {
    /// The interval of a header's phi, which so far holds that of the values from outside.
    pub(super) fn counter(
        &self,
        graph: &Graph,
        cfg: &Cfg,
        header: Block,
        index: usize,
    ) -> Option<Interval> {
        let phi = graph[header].phis[index];
        let (ty, start) = (graph[phi].ty, self.known[phi].interval?);
        let &[_, latch] = cfg.predecessors(header) else {
            return None;
        };
        let next = graph.operand(graph.terminator(latch), index);
        let (counted, step) = graph.matching_constant(next, Op::Alu(AluOp::Add))?;
        if counted != phi || !cfg.dominates(header, latch) {
            return None;
        }

        let dominators = std::iter::successors(Some(latch), |&block| Some(cfg[block].dominator));
        let within_loop = dominators
            .take_while(|&block| block != header)
            .take(MOST_DISTANCE);
        within_loop
            .filter_map(|block| condition_on_entry(graph, cfg, block))
            .find_map(|(condition, holds)| {
                let (tested, relation, bound) = match comparison(graph, condition, holds) {
                    _ if holds && (condition == phi || condition == next) => {
                        (condition, Condition::NotEqual, None)
                    }
                    Some((lhs, relation, rhs)) if lhs == phi || lhs == next => {
                        (lhs, relation, Some(rhs))
                    }
                    Some((lhs, relation, rhs)) if rhs == phi || rhs == next => {
                        (rhs, relation.mirrored(), Some(lhs))
                    }
                    _ => return None,
                };
                // Of a bound that the loop computes, nothing is known yet.
                let bound = bound.map_or(Interval::exactly(0), |bound| match graph[bound].block {
                    block if block == header => Interval::full(ty),
                    _ => self.interval(graph, bound),
                });
                counted_values(
                    ty,
                    start,
                    ty.signed(step).into(),
                    (relation, bound),
                    tested == next,
                )
            })
    }
}

/// The values of a counter whose loop goes on while it passes a test, before or after the step.
fn counted_values(
    ty: Type,
    start: Interval,
    step: i128,
    test: (Condition, Interval),
    is_after: bool,
) -> Option<Interval> {
    let ((relation, bound), (low, high)) = (test, start.ends());
    let lead = if is_after { step } else { 0 };
    let furthest = if relation == Condition::NotEqual {
        // The counter has to hit the bound exactly, from wherever it starts.
        let last = i128::from(bound.only()?) - lead;
        let distance = last - if step > 0 { high } else { low };
        let is_hit =
            step.abs() == 1 || start.only().is_some() && distance.checked_rem(step) == Some(0);
        (is_hit && distance.signum() * step.signum() >= 0).then_some(last)?
    } else {
        let (least, greatest) = Interval::full(ty).narrowed(ty, relation, bound)?.ends();
        step - lead + if step > 0 { greatest } else { least }
    };
    let (low, high) = if step > 0 {
        (low, high.max(furthest))
    } else {
        (low.min(furthest), high)
    };
    // A step that is taken before the test must not wrap from any of these values.
    Interval::fitting(ty, low + lead, high + lead)?;
    Interval::fitting(ty, low, high)
}

//! What is done with the ranges.

use tierdiff_masm::{AluOp, Division, Scale, Shift, Sign};

use super::interval::Interval;
use super::{Knowledge, Ranges};
use crate::mir::{Access, Graph, Hazards, Op, RegionId, Value, scale_of_shift};
use crate::passes::fold;
use crate::rewrite::{Fuel, Rewrite};

/// How many bounds checks before it a check may be merged with.
const MOST_RECENT_CHECKS: usize = 8;

impl Ranges {
    #[inline]
    pub(super) fn rewrite(&mut self, graph: &mut Graph, fuel: &mut Fuel, value: Value) {
        let (op, ty) = (graph[value].op, graph[value].ty);
        if let Some(only) = self.known[value].interval.and_then(Interval::only)
            && op.is_pure()
            && fuel.spend(Rewrite::KnownValue)
        {
            let constant = graph.constant(ty, only as u64);
            self.known.resize(graph.nodes.len(), Knowledge::default());
            return graph.replace(value, constant);
        }
        match op {
            Op::Branch | Op::Switch(_) | Op::Select | Op::TrapIf(_) | Op::Guard => {
                self.decide(graph, fuel, value)
            }
            Op::CheckBounds(region, reach) => self.check_bounds(graph, fuel, value, region, reach),
            Op::Divide(op, hazards) => self.divide(graph, fuel, value, op, hazards),
            Op::Load(_) | Op::Store(_) => while self.shorten_index(graph, fuel, value).is_some() {},
            Op::Alu(AluOp::And) | Op::Extend(..) => self.drop_mask(graph, fuel, value),
            _ => {}
        }
    }

    fn decide(&self, graph: &mut Graph, fuel: &mut Fuel, value: Value) {
        let condition = graph.operand(value, 0);
        let interval = self.interval(graph, condition);
        let is_decided = interval.only().is_some()
            || !interval.has(0) && !matches!(graph[value].op, Op::Switch(_));
        if is_decided
            && let Some(outcome) = fold::decided(graph, value, interval.low as u32 as u64)
            && fuel.spend(Rewrite::KnownCondition)
        {
            fold::apply(graph, value, outcome);
        }
    }

    fn check_bounds(
        &mut self,
        graph: &mut Graph,
        fuel: &mut Fuel,
        check: Value,
        region: RegionId,
        reach: u64,
    ) {
        let index = graph.operand(check, 0);
        let end = self
            .interval(graph, index)
            .unsigned(graph[index].ty)
            .1
            .saturating_add(reach);
        let checked = self.known[index].checked;
        let is_covered =
            checked.is_some_and(|(other, further)| other == region && further >= reach);
        if end <= graph.regions[region].least_length && fuel.spend(Rewrite::InBounds)
            || is_covered && fuel.spend(Rewrite::CoveredBounds)
        {
            return graph.remove(check);
        }
        self.learn(index).checked = Some((region, reach));

        // Between checks that end in the same trap, nothing shows which of them failed.
        let trap_of = |graph: &Graph, check: Value| match graph[check].op {
            Op::CheckBounds(region, _) => Some(graph.regions[region].trap),
            _ => None,
        };
        if self
            .recent_checks
            .last()
            .is_some_and(|&last| trap_of(graph, last) != trap_of(graph, check))
        {
            self.recent_checks.clear();
        }
        let is_shorter = |&&earlier: &&Value| {
            matches!(graph[earlier].op, Op::CheckBounds(other, nearer) if other == region && nearer < reach)
                && graph.operand(earlier, 0) == index
        };
        match self
            .recent_checks
            .iter()
            .rev()
            .take(MOST_RECENT_CHECKS)
            .find(is_shorter)
        {
            Some(&earlier) if fuel.spend(Rewrite::MergeBounds) => {
                graph[earlier].op = graph[check].op;
                graph.remove(check);
            }
            _ => self.recent_checks.push(check),
        }
    }

    fn divide(
        &self,
        graph: &mut Graph,
        fuel: &mut Fuel,
        value: Value,
        mut op: Division,
        mut hazards: Hazards,
    ) {
        let (lhs, rhs) = graph.pair(value);
        let (dividend, divisor) = (self.interval(graph, lhs), self.interval(graph, rhs));
        let can_overflow = divisor.has(-1) && dividend.has(Interval::full(graph[value].ty).low);
        let needed = Hazards {
            zero: hazards.zero.filter(|_| divisor.has(0)),
            overflow: hazards.overflow.filter(|_| can_overflow),
        };
        if needed != hazards && fuel.spend(Rewrite::SafeDivision) {
            hazards = needed;
        }
        if op.is_signed()
            && dividend.low >= 0
            && divisor.low >= 0
            && fuel.spend(Rewrite::NotNegative)
        {
            op = if op.is_remainder() {
                Division::UnsignedRemainder
            } else {
                Division::UnsignedQuotient
            };
        }
        graph[value].op = Op::Divide(op, hazards);
    }

    fn drop_mask(&self, graph: &mut Graph, fuel: &mut Fuel, value: Value) {
        let ((operand, mask), ty) = (graph.pair(value), graph[value].ty);
        let interval = self.interval(graph, operand);
        let kept = match graph[value].op {
            Op::Extend(size, sign) if graph[operand].ty == ty => Interval::of_size(size, sign),
            Op::Extend(size, Sign::Signed) => {
                let is_positive =
                    interval.low >= 0 && Interval::of_size(size, Sign::Signed).contains(interval);
                if is_positive && fuel.spend(Rewrite::NotNegative) {
                    graph[value].op = Op::Extend(size, Sign::Unsigned);
                }
                return;
            }
            Op::Alu(_) if let Some(mask) = graph.bits(mask) => Interval {
                low: 0,
                high: i64::MAX >> 63u32.saturating_sub(mask.trailing_ones()),
            },
            _ => return,
        };
        if kept.contains(interval) && fuel.spend(Rewrite::NeedlessMask) {
            graph.replace(value, operand);
        }
    }

    /// Moves one operation from an index into the address, where it is done at 64 bits.
    fn shorten_index(&self, graph: &mut Graph, fuel: &mut Fuel, value: Value) -> Option<()> {
        let (Op::Load(access) | Op::Store(access)) = graph[value].op else {
            return None;
        };
        let index = graph.address(value).1?;
        let (op, ty) = (graph[index].op, graph[index].ty);
        // An index that is checked has to be computed anyway.
        if !matches!(op, Op::Alu(AluOp::Add) | Op::Shift(Shift::Left))
            || self.known[index].checked.is_some()
        {
            return None;
        }
        let (inner, constant) = graph.matching_constant(index, op)?;
        let ((low, high), constant) = (self.interval(graph, inner).ends(), ty.signed(constant));
        let (access, low, high) = match op {
            Op::Shift(_) if access.scale == Scale::One => (
                Access {
                    scale: scale_of_shift(constant as u64)?,
                    ..access
                },
                low,
                high << constant,
            ),
            Op::Alu(_) if graph[inner].op != op => (
                access.advanced(constant)?,
                low.min(low + i128::from(constant)),
                high + i128::from(constant),
            ),
            _ => return None,
        };
        (low >= 0 && high <= ty.mask().into() && fuel.spend(Rewrite::ExactIndex))
            .then(|| graph.change_address(value, access, Some(inner)))
    }
}

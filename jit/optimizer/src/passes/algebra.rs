//! The algebraic rules of the folding pass. A rule only says what it would do, and the pass spends
//! the fuel.

use tierdiff_masm::AluOp::{self, *};
use tierdiff_masm::Condition::{self, Equal, NotEqual};
use tierdiff_masm::Shift::{self, *};
use tierdiff_masm::UnaryOp::{Neg, Not};
use tierdiff_masm::{Fault, FloatBinary, FloatUnary, Sign, Size};

use self::Outcome::*;
use super::evaluate::{self, widened};
use crate::mir::{Access, Graph, Op, Type, Value};
use crate::rewrite::Fuel;
use crate::rewrite::Rewrite::{self, *};

/// What a node becomes.
#[derive(Clone, Copy)]
pub enum Outcome {
    Same(Value),
    Constant(u64),
    Unary(Op, Value),
    Binary(Op, Value, Value),
    /// The constant has the type of the left operand.
    WithConstant(Op, Value, u64),
    Unindexed(Access),
    /// A jump to the successor with this index.
    Jump(usize),
    Nothing,
}

type Found = Option<(Rewrite, Outcome)>;

/// For a node with one or two operands, not all of them constants.
#[inline]
pub fn simplify(graph: &Graph, fuel: &Fuel, value: Value) -> Found {
    let (op, ty, (lhs, rhs)) = (graph[value].op, graph[value].ty, graph.pair(value));
    match (op, graph.bits(lhs), graph.bits(rhs)) {
        (_, Some(_), _) if op.is_commutative() => Some((ConstantRight, Binary(op, rhs, lhs))),
        (Op::Compare(condition), Some(_), _) => {
            let is_forgotten =
                condition == Condition::BelowOrEqual && fuel.has_fault(Fault::MirrorUnsigned);
            let mirrored = if is_forgotten {
                Condition::Above
            } else {
                condition.mirrored()
            };
            Some((ConstantRight, Binary(Op::Compare(mirrored), rhs, lhs)))
        }
        (Op::Alu(Sub), Some(0), _) => Some((Negation, Unary(Op::Unary(Neg), rhs))),
        (Op::Alu(op), _, Some(constant)) => alu_with_constant(graph, op, lhs, constant),
        (Op::Alu(op), ..) => alu(graph, op, lhs, rhs).or_else(|| rotation(graph, op, lhs, rhs)),
        (Op::Shift(op), _, Some(count)) => {
            shift_by_constant(graph, fuel, op, lhs, count % ty.bits())
        }
        (Op::Shift(_), ..) => {
            let (count, mask) = graph.matching_constant(rhs, Op::Alu(And))?;
            (!mask % ty.bits() == 0).then_some((ShiftCount, Binary(op, lhs, count)))
        }
        (Op::Unary(Neg | Not) | Op::FloatUnary(FloatUnary::Neg), ..) => {
            Some((Cancel, Same(graph.matching(lhs, op)?.0)))
        }
        (Op::Bitcast, ..) => {
            // The bits of a tagged value go stale, so only a round trip that starts elsewhere is none.
            let (original, _) = graph.matching(lhs, op)?;
            (graph[original].ty == ty && ty != Type::Tagged).then_some((Cancel, Same(original)))
        }
        (Op::FloatUnary(FloatUnary::Abs), ..) => match graph[lhs].op {
            Op::FloatUnary(FloatUnary::Abs | FloatUnary::Neg)
            | Op::FloatBinary(FloatBinary::CopySign) => {
                Some((Negation, Unary(op, graph.operand(lhs, 0))))
            }
            _ => None,
        },
        (Op::Extend(size, sign), ..) => extension(graph, fuel, ty, size, sign, lhs),
        (Op::Compare(_), ..) if lhs == rhs => Some((
            Absorb,
            Constant(evaluate::evaluate(op, Type::I32, ty, 0, 0)?),
        )),
        (Op::Compare(condition @ (Equal | NotEqual)), _, Some(constant)) => {
            equality(graph, condition, lhs, constant)
        }
        (Op::FloatBinary(op), _, Some(constant)) => {
            float_with_constant(graph, fuel, op, lhs, constant)
        }
        _ => None,
    }
}

fn alu_with_constant(graph: &Graph, op: AluOp, lhs: Value, constant: u64) -> Found {
    Some(match (op, graph[lhs].ty.signed(constant)) {
        (Add | Sub | Or | Xor, 0) | (Mul, 1) | (And, -1) => (Identity, Same(lhs)),
        (Mul | And, 0) | (Or, -1) => (Absorb, Constant(constant)),
        (Sub, _) => (
            SubtractConstant,
            WithConstant(Op::Alu(Add), lhs, constant.wrapping_neg()),
        ),
        (Mul, -1) => (Negation, Unary(Op::Unary(Neg), lhs)),
        (Xor, -1) => (Negation, Unary(Op::Unary(Not), lhs)),
        (Xor, 1) if let Some(negated) = graph[lhs].op.negated() => {
            let (lhs, rhs) = graph.pair(lhs);
            (InvertComparison, Binary(negated, lhs, rhs))
        }
        _ => {
            let (inner, first) = graph.matching_constant(lhs, Op::Alu(op))?;
            (
                Reassociate,
                WithConstant(Op::Alu(op), inner, evaluate::alu(op, first, constant)),
            )
        }
    })
}

fn alu(graph: &Graph, op: AluOp, lhs: Value, rhs: Value) -> Found {
    let other_than = |pair: Option<(Value, Value)>, known| match pair? {
        (first, second) if second == known => Some(first),
        (first, second) => (first == known).then_some(second),
    };
    let subtracted = |value, known| {
        graph
            .matching(value, Op::Alu(Sub))
            .filter(|pair| pair.1 == known)
    };
    Some(match op {
        And | Or if lhs == rhs => (Identity, Same(lhs)),
        Sub | Xor if lhs == rhs => (Absorb, Constant(0)),
        Add | Sub if let Some((negated, _)) = graph.matching(rhs, Op::Unary(Neg)) => (
            Negation,
            Binary(Op::Alu(if op == Add { Sub } else { Add }), lhs, negated),
        ),
        Add => (
            Cancel,
            Same(subtracted(lhs, rhs).or_else(|| subtracted(rhs, lhs))?.0),
        ),
        Sub => (
            Cancel,
            Same(other_than(graph.matching(lhs, Op::Alu(Add)), rhs)?),
        ),
        Xor => (
            Cancel,
            Same(other_than(graph.matching(lhs, Op::Alu(Xor)), rhs)?),
        ),
        _ => return None,
    })
}

fn rotation(graph: &Graph, op: AluOp, lhs: Value, rhs: Value) -> Found {
    let (left, right) = if graph[lhs].op == Op::Shift(Left) {
        (lhs, rhs)
    } else {
        (rhs, lhs)
    };
    let (value, up) = graph.matching_constant(left, Op::Shift(Left))?;
    let (same, down) = graph.matching_constant(right, Op::Shift(RightUnsigned))?;
    let bits = graph[value].ty.bits();
    (matches!(op, Or | Xor | Add) && value == same && up % bits + down % bits == bits).then_some((
        Rotation,
        WithConstant(Op::Shift(RotateLeft), value, up % bits),
    ))
}

fn shift_by_constant(graph: &Graph, fuel: &Fuel, op: Shift, value: Value, count: u64) -> Found {
    let ty = graph[value].ty;
    if count == 0 {
        return Some((Identity, Same(value)));
    }
    let Op::Shift(first) = graph[value].op else {
        return None;
    };
    let (inner, earlier) = graph.matching_constant(value, Op::Shift(first))?;
    let (earlier, total) = (earlier % ty.bits(), earlier % ty.bits() + count);
    let outcome = match (first, op) {
        (Left, Left) | (RightUnsigned, RightUnsigned)
            if total >= ty.bits() && !fuel.has_fault(Fault::ShiftSum) =>
        {
            Constant(0)
        }
        (RightSigned, RightSigned) => WithConstant(Op::Shift(op), inner, total.min(ty.bits() - 1)),
        _ if first == op => WithConstant(Op::Shift(op), inner, total % ty.bits()),
        _ if earlier != count => return None,
        (Left, RightUnsigned) => WithConstant(Op::Alu(And), inner, ty.mask() >> count),
        (RightSigned | RightUnsigned, Left) => {
            WithConstant(Op::Alu(And), inner, ty.mask() << count)
        }
        (Left, RightSigned) => {
            let size = [Size::S8, Size::S16, Size::S32]
                .into_iter()
                .find(|size| u64::from(size.bits()) + count == ty.bits())?;
            Unary(Op::Extend(size, Sign::Signed), inner)
        }
        _ => return None,
    };
    Some((CombineShifts, outcome))
}

fn extension(graph: &Graph, fuel: &Fuel, to: Type, size: Size, sign: Sign, value: Value) -> Found {
    if graph[value].ty == to && size == to.size() {
        return Some((Identity, Same(value)));
    }
    let Op::Extend(first_size, first_sign) = graph[value].op else {
        return None;
    };
    let inner = graph.operand(value, 0);
    if size.bits() <= first_size.bits() {
        // The first extension changed no bit that the second reads.
        Some((CombineExtensions, Unary(Op::Extend(size, sign), inner)))
    } else if first_sign == Sign::Unsigned
        || sign == Sign::Signed
        || size == to.size()
        || fuel.has_fault(Fault::ExtendTwice)
    {
        Some((
            CombineExtensions,
            Unary(Op::Extend(first_size, first_sign), inner),
        ))
    } else {
        None
    }
}

fn equality(graph: &Graph, condition: Condition, value: Value, constant: u64) -> Found {
    let (op, compare) = (graph[value].op, Op::Compare(condition));
    let outcome = match (op, constant) {
        (_, 0 | 1) if let Some(negated) = op.negated() => {
            let (lhs, rhs) = graph.pair(value);
            let is_kept = (condition == Equal) == (constant == 1);
            return Some((
                InvertComparison,
                if is_kept {
                    Same(value)
                } else {
                    Binary(negated, lhs, rhs)
                },
            ));
        }
        (Op::Alu(Sub | Xor), 0) => {
            Binary(compare, graph.operand(value, 0), graph.operand(value, 1))
        }
        (Op::Alu(Xor), _) => {
            let (inner, mask) = graph.matching_constant(value, op)?;
            WithConstant(compare, inner, constant ^ mask)
        }
        (Op::Unary(Neg), _) => {
            WithConstant(compare, graph.operand(value, 0), constant.wrapping_neg())
        }
        (Op::Unary(Not), _) => WithConstant(compare, graph.operand(value, 0), !constant),
        _ => return None,
    };
    Some((SimplifyEquality, outcome))
}

fn float_with_constant(
    graph: &Graph,
    fuel: &Fuel,
    op: FloatBinary,
    lhs: Value,
    bits: u64,
) -> Found {
    let constant = widened(graph[lhs].ty, bits);
    let is_neutral = match op {
        FloatBinary::Add => constant == 0.0 && constant.is_sign_negative(),
        FloatBinary::Sub => constant == 0.0 && constant.is_sign_positive(),
        FloatBinary::Mul | FloatBinary::Div => constant == 1.0,
        _ => false,
    };
    // The operation would still quiet a signalling NaN, which arithmetic never gives.
    let is_quiet = match graph[lhs].op {
        Op::FloatBinary(op) => op != FloatBinary::CopySign,
        Op::FloatUnary(op) => !matches!(op, FloatUnary::Abs | FloatUnary::Neg),
        op => matches!(op, Op::ToFloat(_) | Op::ChangePrecision),
    };
    let is_careless = op == FloatBinary::Add && bits == 0 && fuel.has_fault(Fault::FoldZeroSign);
    (is_neutral && is_quiet || is_careless).then_some((FloatIdentity, Same(lhs)))
}

pub fn select(graph: &Graph, value: Value) -> Found {
    let &[condition, then, otherwise] = graph.operands(value) else {
        unreachable!("a select has three operands")
    };
    let outcome = match (graph[value].ty, graph.bits(then), graph.bits(otherwise)) {
        _ if then == otherwise => Same(then),
        (Type::I32, Some(1), Some(0)) => WithConstant(Op::Compare(NotEqual), condition, 0),
        (Type::I32, Some(0), Some(1)) => WithConstant(Op::Compare(Equal), condition, 0),
        _ => return None,
    };
    Some((SimplifySelect, outcome))
}

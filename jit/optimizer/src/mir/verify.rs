//! Checks all that passes and instruction selection assume of MIR: the shape of blocks and edges,
//! that definitions dominate their uses, and the types of operands.

use tierdiff_masm::Size;

use super::{Block, Graph, Op, Type, Value, name};
use crate::analysis::Cfg;
use crate::arena::Table;

/// Names the first node that is wrong. The analysis must be up to date.
pub fn verify(graph: &Graph, cfg: &Cfg) -> Result<(), String> {
    let mut is_defined = Table::<Value, bool>::default();
    is_defined.reset(graph.nodes.len(), false);
    for &block in &cfg.order {
        let (phis, nodes) = (&graph[block].phis, &graph[block].nodes);
        let mut previous = None;
        for (index, &value) in phis.iter().chain(nodes).enumerate() {
            let op = graph[value].op;
            let is_available = |&operand: &Value| match graph[operand].op {
                Op::Constant(_) | Op::Pinned(_) => true,
                _ => is_defined[operand] && cfg.dominates(graph[operand].block, block),
            };
            let is_last = index + 1 == phis.len() + nodes.len();
            let complaint = if is_defined[value] || graph[value].block != block {
                "is listed in the wrong block"
            } else if (op == Op::Phi) != (index < phis.len())
                || op.ends_block() != is_last
                || !may_follow(graph, cfg, value, previous)
            {
                "is out of place"
            } else if !graph.operands(value).iter().all(is_available) {
                "uses a value that does not dominate it"
            } else if !has_right_types(graph, value) {
                "has operands of the wrong types"
            } else if is_last && !has_right_edges(graph, cfg, block) {
                "has the wrong edges"
            } else {
                (is_defined[value], previous) = (true, Some(op));
                continue;
            };
            return Err(format!(
                "{value} ({}) in {block} {complaint}",
                name(graph, value)
            ));
        }
    }
    Ok(())
}

/// Parameters and results are only in their places until other code has run.
fn may_follow(graph: &Graph, cfg: &Cfg, value: Value, previous: Option<Op>) -> bool {
    let block = graph[value].block;
    match (graph[value].op, previous) {
        (Op::Parameter(_), None | Some(Op::Parameter(_))) => block == Block::ENTRY,
        (Op::Result(_), Some(Op::Call(_) | Op::Result(_))) => true,
        (Op::Result(_), None) => matches!(*cfg.predecessors(block), [from]
            if matches!(graph[graph.terminator(from)].op, Op::Invoke(_)) && graph[from].successors[0] == block),
        (Op::Parameter(_) | Op::Result(_), _) => false,
        _ => true,
    }
}

fn has_right_edges(graph: &Graph, cfg: &Cfg, block: Block) -> bool {
    let (last, successors) = (graph.terminator(block), &graph[block].successors[..]);
    let type_of = |&value: &Value| graph[value].ty;
    let count = match (graph[last].op, successors) {
        (Op::Jump, &[next]) => {
            let inputs = graph.operands(last).iter().map(type_of);
            return next != Block::ENTRY && inputs.eq(graph[next].phis.iter().map(type_of));
        }
        (Op::Jump, _) => return false,
        (Op::Switch(table), _) => graph.tables[table]
            .iter()
            .max()
            .map_or(0, |&last| last as usize + 1),
        (Op::Branch | Op::Invoke(_), _) => 2,
        _ => 0,
    };
    let is_private =
        |&next: &Block| cfg.predecessors(next) == [block] && graph[next].phis.is_empty();
    successors.len() == count && successors.iter().all(is_private)
}

fn has_right_types(graph: &Graph, value: Value) -> bool {
    use Type::*;
    let (op, ty) = (graph[value].op, graph[value].ty);
    let types: Vec<_> = graph
        .operands(value)
        .iter()
        .map(|&operand| graph[operand].ty)
        .collect();
    let is_data = |ty: &Type| !matches!(ty, State | Void);
    let is_address = |types: &[Type]| matches!(types, [I64 | Tagged] | [I64 | Tagged, I32 | I64]);
    let fits = |ty: Type, size: Size| {
        ty.size() == size || ty.is_integer() && size.bits() < ty.size().bits()
    };

    // A pinned register may change between two nodes, so nothing may be computed from one.
    let may_be_pinned = |index| match op {
        Op::Load(_) => index == 0,
        Op::Store(_) => index == 1,
        Op::Call(_) | Op::Invoke(_) => true,
        _ => false,
    };
    let is_pinned = |operand: Value| matches!(graph[operand].op, Op::Pinned(_));
    if (0..)
        .zip(graph.operands(value))
        .any(|(index, &operand)| is_pinned(operand) && !may_be_pinned(index))
    {
        return false;
    }

    match (op, &types[..]) {
        (Op::Phi | Op::Parameter(_) | Op::Result(_), []) => is_data(&ty),
        (Op::Alu(_) | Op::Divide(..), _) => ty.is_integer() && types == [ty, ty],
        (Op::Shift(_), &[shifted, I32 | I64]) | (Op::Unary(_), &[shifted]) => {
            ty.is_integer() && shifted == ty
        }
        (Op::MultiplyHigh(_), [I64, I64]) => ty == I64,
        (Op::Extend(size, _), &[from @ (I32 | I64)]) => {
            ty.is_integer() && size != Size::S64 && fits(from, size)
        }
        (Op::Compare(_), [I32, I32] | [I64, I64] | [Tagged, Tagged]) => ty == I32,
        (Op::Fit(_), [I32, I32] | [I64, I64]) | (Op::TruncateWrapping, [F64]) => ty == I32,
        (Op::Relocatable, [I64]) => ty == Tagged && graph.bits(graph.operand(value, 0)).is_some(),
        (Op::FloatCompare(_), [F32, F32] | [F64, F64]) => ty == I32,
        (Op::FloatBinary(_), _) => ty.is_float() && types == [ty, ty],
        (Op::FloatUnary(_), _) => ty.is_float() && types == [ty],
        (Op::Truncate(..), [F32 | F64]) => ty.is_integer(),
        (Op::ToFloat(_), [I32 | I64]) => ty.is_float(),
        (Op::ChangePrecision, &[from @ (F32 | F64)]) => ty.is_float() && ty != from,
        (Op::Bitcast, &[from]) => {
            is_data(&from) && is_data(&ty) && from != ty && from.size() == ty.size()
        }
        (Op::Select, _) => is_data(&ty) && types == [I32, ty, ty],
        (Op::Load(access), address) => is_address(address) && is_data(&ty) && fits(ty, access.size),
        (Op::Store(access), [stored, address @ ..]) => {
            ty == Void && is_address(address) && is_data(stored) && fits(*stored, access.size)
        }
        (Op::CheckBounds(..) | Op::TrapIf(_) | Op::Branch | Op::Switch(_), [I32])
        | (Op::Guard, [I32, State])
        | (Op::Checkpoint, [State])
        | (Op::Trap(_), []) => ty == Void,
        (Op::State { .. }, [values @ .., State] | values) => {
            ty == State && values.iter().all(is_data)
        }
        (Op::Call(_) | Op::Invoke(_), [values @ .., State] | values)
        | (Op::Jump | Op::Return, values) => ty == Void && values.iter().all(is_data),
        _ => false,
    }
}

//! MIR as text.

use std::fmt::{self, Display, Formatter};

use tierdiff_masm::{Location, Reg, Sign};

use super::{Access, Graph, Op, Type, Value};
use crate::analysis::Cfg;

pub fn print(f: &mut Formatter, graph: &Graph, cfg: &Cfg) -> fmt::Result {
    for &block in &cfg.order {
        write!(f, "{block}")?;
        for &phi in &graph[block].phis {
            write!(f, " {phi}:{}", lowercase(graph[phi].ty))?;
        }
        writeln!(
            f,
            "{}",
            if cfg[block].is_loop_header {
                "  ; loop"
            } else {
                ""
            }
        )?;
        for &value in &graph[block].nodes {
            match graph[value].ty {
                Type::Void => write!(f, "  {}", name(graph, value))?,
                ty => write!(f, "  {value}:{} = {}", lowercase(ty), name(graph, value))?,
            }
            for (index, &input) in graph.operands(value).iter().enumerate() {
                write!(
                    f,
                    "{} {}",
                    if index == 0 { "" } else { "," },
                    operand(graph, input)
                )?;
            }
            if graph[value].op.ends_block() && !graph[block].successors.is_empty() {
                f.write_str(" ->")?;
                graph[block]
                    .successors
                    .iter()
                    .try_for_each(|block| write!(f, " {block}"))?;
            }
            writeln!(f)?;
        }
    }
    Ok(())
}

fn lowercase(value: impl fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn operand(graph: &Graph, value: Value) -> String {
    match (graph[value].op, graph[value].ty) {
        (Op::Constant(bits), Type::F32) => format!("{:?}", f32::from_bits(bits as u32)),
        (Op::Constant(bits), Type::F64) => format!("{:?}", f64::from_bits(bits)),
        (Op::Constant(bits), ty) => ty.signed(bits).to_string(),
        (Op::Pinned(register), _) => lowercase(register),
        _ => value.to_string(),
    }
}

fn location(location: Location) -> String {
    match location {
        Location::Reg(Reg::Gpr(gpr)) => lowercase(gpr),
        Location::Reg(Reg::Fpr(fpr)) => lowercase(fpr),
        Location::Stack(offset) => format!("stack+{offset}"),
    }
}

fn letter(sign: Sign) -> char {
    ['s', 'u'][sign as usize]
}

fn access(access: Access) -> String {
    let Access {
        heap,
        size,
        sign,
        scale,
        offset,
        ..
    } = access;
    let scale = ["", "*2", "*4", "*8"][scale as usize];
    format!(
        "{}{}<heap{}{scale}{offset:+}>",
        size.bits(),
        letter(sign),
        heap.0
    )
}

/// A node's operation, with its immediates.
pub fn name(graph: &Graph, value: Value) -> impl Display {
    fmt::from_fn(move |f| match graph[value].op {
        Op::Parameter(place) => write!(f, "parameter<{}>", location(place)),
        Op::Result(place) => write!(f, "result<{}>", location(place)),
        Op::Alu(op) => f.write_str(op.name()),
        Op::Shift(op) => f.write_str(op.name()),
        Op::Divide(op, hazards) => {
            let zero = hazards.zero.map_or("", |_| "<zero>");
            write!(
                f,
                "{}{zero}{}",
                op.name(),
                hazards.overflow.map_or("", |_| "<overflow>")
            )
        }
        Op::MultiplyHigh(sign) => write!(f, "multiply_high_{}", letter(sign)),
        Op::Unary(op) => f.write_str(op.name()),
        Op::Extend(size, sign) => write!(f, "extend{}{}", size.bits(), letter(sign)),
        Op::Compare(condition) => f.write_str(condition.name()),
        Op::Fit(fit) => f.write_str(fit.name()),
        Op::TruncateWrapping => f.write_str("truncate_wrapping"),
        Op::FloatBinary(op) => write!(f, "float_{}", op.name()),
        Op::FloatUnary(op) => write!(f, "float_{}", op.name()),
        Op::FloatCompare(condition) => write!(f, "float_{}", condition.name()),
        Op::Truncate(sign, None) => write!(f, "saturate_{}", letter(sign)),
        Op::Truncate(sign, Some(_)) => write!(f, "truncate_{}", letter(sign)),
        Op::ToFloat(sign) => write!(f, "to_float_{}", letter(sign)),
        Op::ChangePrecision => f.write_str("change_precision"),
        Op::Load(place) => write!(f, "load{}", access(place)),
        Op::Store(place) => write!(f, "store{}", access(place)),
        Op::CheckBounds(region, reach) => write!(f, "check_bounds<{region}+{reach}>"),
        Op::TrapIf(code) => write!(f, "trap_if<{}>", code.0),
        Op::Trap(code) => write!(f, "trap<{}>", code.0),
        Op::State { unit, resume } => write!(f, "state<{unit}@{resume}>"),
        Op::Call(call) => write!(f, "call<{:#x}>", graph.calls[call].callee),
        Op::Invoke(call) => write!(f, "invoke<{:#x}>", graph.calls[call].callee),
        Op::Switch(table) => write!(f, "switch{:?}", graph.tables[table]),
        op => f.write_str(&lowercase(op)),
    })
}

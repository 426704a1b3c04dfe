//! The kinds of kernel. Each emits code that leaves the stack as it found it, and stores its
//! results in slots.

mod bulk;
mod flow;
mod pressure;
mod range;
mod sweep;
mod table;
mod tail;
mod trap;

pub use bulk::grow;
pub use flow::{STATEMENTS, Statement};
pub use trap::trap;

use super::builder::Builder;
use super::lanes::Draw;
use super::vector;
use tierdiff_languages::wasm::{Feature, Instr};

pub type Kernel = fn(&mut Builder) -> Draw;

pub struct Shape {
    pub draw: Kernel,
    pub weight: usize,
    pub needs: Option<Feature>,
}

const fn shape(draw: Kernel, weight: usize, needs: Option<Feature>) -> Shape {
    Shape {
        draw,
        weight,
        needs,
    }
}

pub const SHAPES: &[Shape] = &[
    shape(expression, 160, None),
    shape(idiom, 50, None),
    shape(folded, 18, None),
    shape(extremes, 14, None),
    shape(shared_operands, 16, None),
    shape(narrow_store, 8, None),
    shape(sweep::sweep, 30, None),
    shape(range::bounded, 8, None),
    shape(flow::over_locals, 10, None),
    shape(flow::over_memory, 6, None),
    shape(flow::loop_on_the_stack, 2, Some(Feature::MultiValue)),
    shape(pressure::in_locals, 3, None),
    shape(pressure::on_the_stack, 4, None),
    shape(pressure::wide_call, 2, None),
    shape(bulk::memory, 2, Some(Feature::BulkMemory)),
    shape(table::references, 1, Some(Feature::ReferenceTypes)),
    shape(tail::relay, 8, Some(Feature::TailCalls)),
    shape(tail::carousel, 4, Some(Feature::TailCalls)),
    shape(vector::expression, 900, Some(Feature::Simd)),
    shape(vector::test, 150, Some(Feature::Simd)),
    shape(vector::crowd, 10, Some(Feature::Simd)),
];

fn expression_of(b: &mut Builder, size: usize) -> Draw {
    let ty = b.choices.pick(&b.swarm.ops).result();
    b.observe(|b| b.expression(ty, size))
}

fn expression(b: &mut Builder) -> Draw {
    let size = b.choices.few(1, 12);
    expression_of(b, size)
}

fn idiom(b: &mut Builder) -> Draw {
    let (ty, size) = (b.any_type(), b.choices.few(1, 6));
    b.observe(|b| b.idiom(ty, size))
}

/// For the constant folder, which is a second implementation of every operator.
fn folded(b: &mut Builder) -> Draw {
    b.kernel.only_literals = true;
    let (op, size) = (b.choices.pick(&b.swarm.ops), b.choices.few(1, 4));
    b.observe(|b| b.operation(op, size))
}

/// One operator on extreme values, as literals or in any other form.
fn extremes(b: &mut Builder) -> Draw {
    b.kernel.only_extremes = true;
    b.kernel.only_literals = b.choices.percent(65);
    let op = b.choices.pick(&b.swarm.ops);
    b.observe(|b| b.operation(op, 1))
}

/// An operator whose operands are needed again afterwards, so that it must leave them intact.
fn shared_operands(b: &mut Builder) -> Draw {
    let op = b.choices.pick(&b.swarm.ops);
    let mut operands = Vec::new();
    for &ty in op.params() {
        let size = b.choices.below(3);
        b.expression(ty, size)?;
        operands.push(b.put_aside()?);
    }
    b.frame.readable.extend(&operands);
    b.observe(|b| {
        b.emit_all(operands.iter().map(|&local| Instr::LocalGet(local)))?;
        b.apply_to_stack(op)
    })?;
    b.observe_locals(&operands)
}

/// A result that is stored at any width and address within its slot.
fn narrow_store(b: &mut Builder) -> Draw {
    let (ty, size) = (b.any_type(), b.choices.few(0, 3));
    let op = b.any_store(ty);
    let within = b
        .choices
        .below((super::layout::SLOT - op.bytes() + 1) as usize) as u32;
    let column = b.program.layout.add_result()?;
    let offset = b.address(&super::layout::slots(column + within))?;
    b.expression(ty, size)?;
    b.close_nan()?;
    let arg = b.mem_arg(offset, op.bytes());
    b.emit(Instr::Store(op, arg))
}

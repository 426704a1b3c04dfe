//! Integer moves and arithmetic.

use super::{SIGNS, SIZES, WIDTHS, sign_of, wasm_int, widen};
use crate::check::machine::masm::operation::*;
use tierdiff_masm::{AluOp, Division, Shift, Sign, Size, UnaryOp, Width};

pub fn add(all: &mut Vec<Operation>) {
    all.push(Operation::new(
        "move_relocatable",
        [Input::int(Size::S64).only_in(Places::Constant)],
        Output::Gpr,
        |masm, it| masm.move_relocatable(it.gpr(), it.constant(0) as u64),
        |_, [pointer, ..]| Effect::gives(pointer),
    ));
    for width in WIDTHS {
        all.extend(moves(width));
        all.extend(AluOp::ALL.iter().map(|&op| alu(op, width)));
        all.extend(Shift::ALL.iter().map(|&op| shift(op, width)));
        all.extend(Division::ALL.iter().map(|&op| division(op, width)));
        all.extend(UnaryOp::ALL.iter().map(|&op| unary(op, width)));
    }
    all.extend(SIGNS.map(multiply_high));
    for size in SIZES {
        all.push(store(size));
        all.extend(AluOp::ALL.iter().map(|&op| alu_in_memory(op, size)));
        for to in WIDTHS {
            all.extend(SIGNS.map(|sign| {
                let stem = ["sign", "zero"][sign as usize];
                let operation = Operation::new(
                    format!("{stem}_extend{}_to{}", size.bits(), to.bits()),
                    [Input::int(size)],
                    Output::Gpr,
                    move |masm, it| masm.extend(size, sign, to, it.gpr(), it.int(0)),
                    move |model, [a, ..]| {
                        Effect::gives(widen(model, size, sign, a) & mask(to.bits().into()))
                    },
                );
                operation.signed(sign)
            }));
        }
    }
}

fn moves(width: Width) -> [Operation; 2] {
    let address = Input::int(width).over(Domain::Ignored);
    [
        Operation::new(
            format!("move{}", width.bits()),
            [Input::int(width)],
            Output::Gpr,
            move |masm, it| masm.mov(width, it.gpr(), it.int(0)),
            |_, [a, ..]| Effect::gives(a),
        ),
        Operation::new(
            format!("lea{}", width.bits()),
            [address.only_in(Places::Address)],
            Output::Gpr,
            move |masm, it| masm.lea(width, it.gpr(), it.address(0)),
            |_, [address, ..]| Effect::gives(address),
        )
        .brief(),
    ]
}

fn store(size: Size) -> Operation {
    let old = Input::int(size).over(Domain::Ignored);
    Operation::new(
        format!("store{}", size.bits()),
        [old.only_in(Places::Memory), Input::int(size)],
        Output::Memory,
        move |masm, it| masm.store(size, it.address(0), it.int(1)),
        |_, [_, value, ..]| Effect::gives(value),
    )
}

fn alu_stem(op: AluOp) -> &'static str {
    match op {
        AluOp::Add => "add",
        AluOp::Sub => "sub",
        AluOp::And => "and",
        AluOp::Or => "or",
        AluOp::Xor => "xor",
        AluOp::Mul => "mul",
    }
}

/// An operation on two integers that does what the wasm operator with this stem does, and is not
/// asked to where that traps.
fn binary(
    name: &str,
    stem: &str,
    size: impl Into<Size>,
    emit: impl Fn(&mut tierdiff_masm::MacroAssembler, &Operands) + 'static,
) -> Operation {
    let size = size.into();
    let reference = wasm_int(size, stem);
    let operation = Operation::new(
        format!("{name}{}", size.bits()),
        [Input::int(size), Input::int(size)],
        Output::Gpr,
        emit,
        move |model, [a, b, ..]| Effect::gives(model.evaluate(reference, a, b).ok()?),
    );
    operation.signed(sign_of(reference))
}

fn alu(op: AluOp, width: Width) -> Operation {
    binary(op.name(), alu_stem(op), width, move |masm, it| {
        masm.alu(op, width, it.gpr(), it.int(0), it.int(1));
    })
}

fn alu_in_memory(op: AluOp, size: Size) -> Operation {
    let mut operation = binary(op.name(), alu_stem(op), size, move |masm, it| {
        masm.alu_in_memory(op, size, it.address(0), it.int(1));
    });
    operation.name += "_in_memory";
    operation.inputs[0].places = Places::Memory;
    operation.output = Output::Memory;
    operation
}

fn multiply_high(sign: Sign) -> Operation {
    let wide = move |bits: u64| match sign {
        Sign::Signed => i128::from(bits as i64),
        Sign::Unsigned => i128::from(bits),
    };
    let operation = Operation::new(
        ["multiply_high64", "umultiply_high64"][sign as usize],
        [Input::int(Size::S64), Input::int(Size::S64)],
        Output::Gpr,
        move |masm, it| masm.multiply_high(sign, it.gpr(), it.int(0), it.int(1)),
        move |_, [a, b, ..]| Effect::gives((wide(a).wrapping_mul(wide(b)) >> 64) as u64),
    );
    operation.signed(sign)
}

fn shift(op: Shift, width: Width) -> Operation {
    let stem = match op {
        Shift::Left => "shl",
        Shift::RightSigned => "shr_s",
        Shift::RightUnsigned => "shr_u",
        Shift::RotateLeft => "rotl",
        Shift::RotateRight => "rotr",
    };
    let mut operation = binary(op.name(), stem, width, move |masm, it| {
        masm.shift(op, width, it.gpr(), it.int(0), it.int(1));
    });
    operation.inputs[1].domain = Domain::Counts;
    operation
}

fn division(op: Division, width: Width) -> Operation {
    let (stem, quotient) = match op {
        Division::SignedQuotient => ("div_s", "div_s"),
        Division::UnsignedQuotient => ("div_u", "div_u"),
        Division::SignedRemainder => ("rem_s", "div_s"),
        Division::UnsignedRemainder => ("rem_u", "div_u"),
    };
    let mut operation = binary(op.name(), stem, width, move |masm, it| {
        masm.divide(op, width, it.gpr(), it.int(0), it.int(1));
    });
    // The CPU faults on a quotient that overflows, even if only the remainder is wanted.
    let (quotient, result) = (wasm_int(width, quotient), operation.reference);
    operation.reference = Box::new(move |model, values| {
        model.evaluate(quotient, values[0], values[1]).ok()?;
        result(model, values)
    });
    operation
}

fn unary(op: UnaryOp, width: Width) -> Operation {
    // Wasm has no operators for the first two, so they are binary ones with a constant on the left.
    let (stem, left) = match op {
        UnaryOp::Neg => ("sub", Some(0)),
        UnaryOp::Not => ("xor", Some(mask(width.bits().into()))),
        UnaryOp::LeadingZeros => ("clz", None),
        UnaryOp::TrailingZeros => ("ctz", None),
        UnaryOp::Population => ("popcnt", None),
    };
    let reference = wasm_int(width, stem);
    Operation::new(
        format!("{}{}", op.name(), width.bits()),
        [Input::int(width)],
        Output::Gpr,
        move |masm, it| masm.unary(op, width, it.gpr(), it.int(0)),
        move |model, [value, ..]| {
            let (a, b) = left.map_or((value, 0), |left| (left, value));
            Effect::gives(model.evaluate(reference, a, b).ok()?)
        },
    )
}

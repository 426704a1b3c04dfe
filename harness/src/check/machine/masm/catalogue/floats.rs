//! Float moves, arithmetic and conversions.

use super::{PRECISIONS, SIGNS, WIDTHS, float_name, s_or_u, wasm, wasm_float, wasm_int};
use crate::Model;
use crate::check::machine::masm::operation::*;
use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::NumOp;
use tierdiff_masm::{FloatBinary, FloatUnary, OutOfRange, Precision, Sign, Width};
use tierdiff_oracles::wasm::Word;

pub fn add(all: &mut Vec<Operation>) {
    all.push(Operation::new(
        "truncate_double_wrapping",
        [Input::float(Precision::Double)],
        Output::Gpr,
        |masm, it| masm.truncate_wrapping(it.gpr(), it.float(0)),
        |_, [bits, ..]| {
            let rest = f64::from_bits(bits).trunc().rem_euclid(2f64.powi(32));
            Effect::gives(rest as u64)
        },
    ));
    for precision in PRECISIONS {
        all.extend(moves(precision));
        all.extend(FloatBinary::ALL.iter().map(|&op| binary(op, precision)));
        all.extend(FloatUnary::ALL.iter().map(|&op| unary(op, precision)));
        all.push(change_precision(precision));
        for width in WIDTHS {
            all.extend(
                SIGNS
                    .iter()
                    .flat_map(|&sign| conversions(precision, sign, width)),
            );
        }
    }
}

/// What a wasm operator gives, with the bits of a NaN that it leaves open.
fn like(op: NumOp) -> impl Fn(Model, Values) -> Option<Effect> {
    move |model, [a, b, ..]| Effect::gives(Word::apply(model, op, a.into(), b.into()).ok()?)
}

fn moves(precision: Precision) -> [Operation; 4] {
    let (name, float) = (float_name(precision), Input::float(precision));
    let old = Input::int(precision.width()).over(Domain::Ignored);
    let unchanged = |_, [bits, ..]: Values| Effect::gives(bits);
    [
        Operation::new(
            format!("move_{name}"),
            [float.clone()],
            Output::Fpr(precision),
            move |masm, it| masm.move_fp(precision, it.fpr(), it.float(0)),
            unchanged,
        ),
        Operation::new(
            format!("move_bits_to_{name}"),
            [Input::int(precision.width())],
            Output::Fpr(precision),
            move |masm, it| masm.bits_to_fp(precision, it.fpr(), it.int(0)),
            unchanged,
        ),
        Operation::new(
            format!("move_bits_from_{name}"),
            [float.clone()],
            Output::Gpr,
            move |masm, it| masm.fp_to_bits(precision, it.gpr(), it.float(0)),
            unchanged,
        ),
        Operation::new(
            format!("store_{name}"),
            [old.only_in(Places::Memory), float],
            Output::Memory,
            move |masm, it| masm.store_fp(precision, it.address(0), it.float(1)),
            |_, [_, bits, ..]| Effect::gives(bits),
        ),
    ]
}

fn binary(op: FloatBinary, precision: Precision) -> Operation {
    let stem = match op {
        FloatBinary::Add => "add",
        FloatBinary::Sub => "sub",
        FloatBinary::Mul => "mul",
        FloatBinary::Div => "div",
        FloatBinary::Min => "min",
        FloatBinary::Max => "max",
        FloatBinary::CopySign => "copysign",
    };
    Operation::new(
        format!("{}_{}", op.name(), float_name(precision)),
        [Input::float(precision), Input::float(precision)],
        Output::Fpr(precision),
        move |masm, it| masm.fp_binary(op, precision, it.fpr(), it.float(0), it.float(1)),
        like(wasm_float(precision, stem)),
    )
}

fn unary(op: FloatUnary, precision: Precision) -> Operation {
    let stem = match op {
        FloatUnary::Abs => "abs",
        FloatUnary::Neg => "neg",
        FloatUnary::Sqrt => "sqrt",
        FloatUnary::Nearest => "nearest",
        FloatUnary::Floor => "floor",
        FloatUnary::Ceil => "ceil",
        FloatUnary::Trunc => "trunc",
    };
    Operation::new(
        format!("{}_{}", op.name(), float_name(precision)),
        [Input::float(precision)],
        Output::Fpr(precision),
        move |masm, it| masm.fp_unary(op, precision, it.fpr(), it.float(0)),
        like(wasm_float(precision, stem)),
    )
}

fn change_precision(from: Precision) -> Operation {
    let (name, to, reference) = match from {
        Precision::Single => ("promote_float", Precision::Double, "f64.promote_f32"),
        Precision::Double => ("demote_double", Precision::Single, "f32.demote_f64"),
    };
    Operation::new(
        name,
        [Input::float(from)],
        Output::Fpr(to),
        move |masm, it| masm.change_precision(from, it.fpr(), it.float(0)),
        like(wasm(reference)),
    )
}

fn conversions(precision: Precision, sign: Sign, width: Width) -> [Operation; 3] {
    let float = float_name(precision);
    let int = format!("{}{}", ["int", "uint"][sign as usize], width.bits());
    let of_float = format!("f{}_{}", precision.width().bits(), s_or_u(sign));
    let of_int = format!("i{}_{}", width.bits(), s_or_u(sign));
    let trapping = wasm_int(width, &format!("trunc_{of_float}"));
    let integer = (sign, width);
    let operations = [
        Operation::new(
            format!("convert_{int}_to_{float}"),
            [Input::int(width)],
            Output::Fpr(precision),
            move |masm, it| masm.int_to_fp(integer, precision, it.fpr(), it.int(0)),
            like(wasm_float(precision, &format!("convert_{of_int}"))),
        ),
        Operation::new(
            format!("truncate_{float}_to_{int}_saturating"),
            [Input::float(precision)],
            Output::Gpr,
            move |masm, it| {
                masm.truncate(
                    precision,
                    integer,
                    it.gpr(),
                    it.float(0),
                    OutOfRange::Saturate,
                );
            },
            like(wasm_int(width, &format!("trunc_sat_{of_float}"))),
        ),
        Operation::new(
            format!("truncate_{float}_to_{int}_branching"),
            [Input::float(precision)],
            Output::Gpr,
            move |masm, it| {
                let [nan, overflow] = it.labels;
                let exits = OutOfRange::Branch { nan, overflow };
                masm.truncate(precision, integer, it.gpr(), it.float(0), exits);
            },
            move |model, [a, ..]| match model.evaluate(trapping, a, 0) {
                Ok(whole) => Effect::gives(whole),
                Err(Trap::InvalidConversion) => Effect::leaves_by(1u8),
                Err(_) => Effect::leaves_by(2u8),
            },
        ),
    ];
    operations.map(|operation| operation.signed(sign))
}

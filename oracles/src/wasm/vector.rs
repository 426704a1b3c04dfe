//! What each vector operator computes.
//!
//! A float lane goes through the scalar operator, and so has the same open bits as a scalar would.
//! Bits that are only moved or masked stay as open as they were. Any other integer lane is open as
//! a whole if any bit that goes into it is.

use super::Word;
use crate::Model;
use tierdiff_languages::wasm::{Action, LaneType, NumOp, VectorAccess, VectorOp};

fn lane(vector: Word, ty: LaneType, index: usize) -> Word {
    let (bits, open) = vector.all_bits();
    Word::with_open(ty.lane(bits, index), ty.lane(open, index))
}

fn vector(ty: LaneType, lane: impl Fn(usize) -> Word) -> Word {
    let (mut bits, mut open) = ([0; 16], [0; 16]);
    for index in 0..ty.count() {
        let lane = lane(index);
        (bits[index], open[index]) = (lane.bits, lane.open);
    }
    Word::wide(ty.pack(bits), ty.pack(open))
}

/// `i8x16.shuffle`.
pub fn shuffle(sources: &[u8; 16], a: Word, b: Word) -> Word {
    vector(LaneType::I8, |index| {
        let source = usize::from(sources[index]);
        lane([a, b][source / 16], LaneType::I8, source % 16)
    })
}

/// What a load makes of the bytes that it has read, and of its vector if it takes one.
pub fn loaded(model: Model, op: VectorAccess, lane: u8, bytes: Word, into: Option<Word>) -> Word {
    let operands = [into.unwrap_or(bytes), bytes, Word::default()];
    op.step()
        .map_or(bytes, |step| apply(model, step, lane, operands))
}

/// The part of a vector that a store writes.
pub fn stored(model: Model, op: VectorAccess, lane: u8, vector: Word) -> Word {
    loaded(model, op, lane, vector, None)
}

/// Applies `op`, which names the lane `named` if it names any. Operands that it lacks are zero.
pub fn apply(model: Model, op: VectorOp, named: u8, [a, b, c]: [Word; 3]) -> Word {
    use Action::*;
    let (to, from, named) = (op.lanes(), op.operand_lanes(), usize::from(named));
    let scalar = |op, a, b| Word::apply(model, op, a, b).expect("no vector operator traps");
    let each = |op, a, b| vector(to, |i| scalar(op, lane(a, from, i), lane(b, from, i)));
    let not = |a| each(NumOp::I64Xor, a, Word::wide(u128::MAX, 0));
    let holds = |op, i| scalar(op, lane(a, from, i), lane(b, from, i));
    let is_zero = |i| scalar(NumOp::I64Eqz, lane(a, from, i), Word::default());
    let all_lanes = |op, first: u64, bit: &dyn Fn(usize) -> Word| {
        (0..from.count()).fold(first.into(), |all, i| scalar(op, all, bit(i)))
    };
    match op.action() {
        Splat => vector(to, |_| a),
        Replace => vector(to, |i| if i == named { b } else { lane(a, to, i) }),
        Extract if op.is_signed() => {
            let extend = [NumOp::I32Extend8S, NumOp::I32Extend16S][from as usize];
            scalar(extend, lane(a, from, named), Word::default())
        }
        Extract => lane(a, from, named),
        Swizzle => vector(to, |i| match lane(b, from, i) {
            Word { open: 1.., .. } => Word::with_open(0, u64::MAX),
            Word {
                bits: source @ ..16,
                ..
            } => lane(a, from, source as usize),
            _ => Word::default(),
        }),
        Not => not(a),
        And => each(NumOp::I64And, a, b),
        AndNot => each(NumOp::I64And, a, not(b)),
        Or => each(NumOp::I64Or, a, b),
        Xor => each(NumOp::I64Xor, a, b),
        Select => each(
            NumOp::I64Or,
            each(NumOp::I64And, a, c),
            each(NumOp::I64And, b, not(c)),
        ),
        AnyTrue => scalar(
            NumOp::I32Eqz,
            all_lanes(NumOp::I32And, 1, &is_zero),
            Word::default(),
        ),
        AllTrue => scalar(
            NumOp::I32Eqz,
            all_lanes(NumOp::I32Or, 0, &is_zero),
            Word::default(),
        ),
        Bitmask => all_lanes(NumOp::I32Or, 0, &|i| {
            let sign = scalar(
                NumOp::I64ShrU,
                lane(a, from, i),
                u64::from(from.bits() - 1).into(),
            );
            scalar(NumOp::I32Shl, sign, (i as u64).into())
        }),
        Scalar(op) => vector(to, |i| match i < from.count() {
            true => holds(op, i),
            false => Word::default(),
        }),
        Test(op) => vector(to, |i| {
            holds(op, i).select(u64::MAX.into(), Word::default())
        }),
        Pick(op) => vector(to, |i| holds(op, i).select(lane(b, to, i), lane(a, to, i))),
        _ => vector(to, |i| integer_lane(op, a, b, i)),
    }
}

/// One lane of an operator that takes lanes for integers. Only its low bits count.
fn integer_lane(op: VectorOp, a: Word, b: Word, i: usize) -> Word {
    use Action::*;
    let (to, from) = (op.lanes(), op.operand_lanes());
    let is_open = std::cell::Cell::new(false);
    let read = |vector, index, signed: bool| {
        let Word { bits, open, .. } = lane(vector, from, index);
        is_open.set(is_open.get() || open != 0);
        let is_negative = signed && bits >> (from.bits() - 1) == 1;
        i128::from(bits) - (i128::from(is_negative) << from.bits())
    };
    let x = |index| read(a, index, op.is_signed());
    let y = |index| read(b, index, op.is_signed());
    let saturate = |value: i128| {
        let least = -i128::from(op.is_signed()) << (to.bits() - 1);
        value.clamp(least, least + i128::from(to.mask()))
    };
    let count = || {
        is_open.set(is_open.get() || b.open != 0);
        b.bits % u64::from(to.bits())
    };
    let all_ones_if = |holds: bool| -i128::from(holds);
    let high = i + to.count();
    let value = match op.action() {
        Abs => x(i).abs(),
        Neg => -x(i),
        Popcnt => x(i).count_ones().into(),
        Add => x(i) + y(i),
        AddSat => saturate(x(i) + y(i)),
        Sub => x(i) - y(i),
        SubSat => saturate(x(i) - y(i)),
        Mul | MulLow => x(i).wrapping_mul(y(i)),
        Min => x(i).min(y(i)),
        Max => x(i).max(y(i)),
        Average => (x(i) + y(i) + 1) / 2,
        FixedMul => saturate((x(i) * y(i) + 0x4000) >> 15),
        Eq => all_ones_if(x(i) == y(i)),
        Ne => all_ones_if(x(i) != y(i)),
        Lt => all_ones_if(x(i) < y(i)),
        Gt => all_ones_if(x(i) > y(i)),
        Le => all_ones_if(x(i) <= y(i)),
        Ge => all_ones_if(x(i) >= y(i)),
        Shl => x(i) << count(),
        Shr => x(i) >> count(),
        // Both kinds read their operands as signed.
        Narrow => saturate(read([a, b][i / from.count()], i % from.count(), true)),
        ExtendLow => x(i),
        ExtendHigh => x(high),
        MulHigh => x(high) * y(high),
        AddPairs => x(2 * i) + x(2 * i + 1),
        Dot => x(2 * i) * y(2 * i) + x(2 * i + 1) * y(2 * i + 1),
        _ => unreachable!("{} does not compute with integers", op.name()),
    };
    Word::with_open(value as u64, if is_open.get() { u64::MAX } else { 0 })
}

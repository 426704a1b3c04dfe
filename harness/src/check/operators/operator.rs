//! The wasm operators that compute or move a number, and the values that each is given.

use crate::check::values::{EXHAUSTIVE_BITS, boundary_and_random, distinct};
use crate::check::{Check, Coverage, Subject};
use tierdiff_languages::wasm::{Class, LoadOp, NumOp, StoreOp, ValType, Value};

/// How many random values join the boundary values of each operand.
const RANDOM_VALUES: [usize; 2] = [256, 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Num(NumOp),
    /// Its operand is the word of memory that it reads from.
    Load(LoadOp),
    /// Its operand is the value that it writes.
    Store(StoreOp),
}

impl Operator {
    pub fn selected(check: &Check) -> impl Iterator<Item = Operator> {
        let numeric = NumOp::ALL.iter().copied().map(Self::Num);
        let loads = LoadOp::ALL.iter().copied().map(Self::Load);
        let stores = StoreOp::ALL.iter().copied().map(Self::Store);
        let all = numeric.chain(loads).chain(stores);
        all.filter(|operator| check.includes(&operator.subject()))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Num(op) => op.name(),
            Self::Load(op) => op.name(),
            Self::Store(op) => op.name(),
        }
    }

    pub fn operands(self) -> &'static [ValType] {
        match self {
            Self::Num(op) => op.params(),
            Self::Load(op) if op.bytes() == op.ty().bits() / 8 => op.ty().as_slice(),
            Self::Load(_) => ValType::I64.as_slice(),
            Self::Store(op) => op.ty().as_slice(),
        }
    }

    pub fn result(self) -> ValType {
        match self {
            Self::Num(op) => op.result(),
            Self::Load(op) => op.ty(),
            Self::Store(op) => op.ty(),
        }
    }

    /// The bits of its first operand that count.
    fn width(self) -> u32 {
        use NumOp::*;
        match self {
            Self::Num(I32Extend8S | I64Extend8S) => 8,
            Self::Num(I32Extend16S | I64Extend16S) => 16,
            Self::Num(I64Extend32S) => 32,
            Self::Num(op) => op.params()[0].bits(),
            Self::Load(op) => 8 * op.bytes(),
            Self::Store(op) => 8 * op.bytes(),
        }
    }

    pub fn subject(self) -> Subject {
        let name = self.name();
        Subject {
            operation: name.into(),
            width: Some(self.width()),
            signed: (name.ends_with("_s") || name.ends_with("_u")).then(|| name.ends_with("_s")),
            coverage: match self.width() <= EXHAUSTIVE_BITS {
                true => Coverage::Exhaustive,
                false => Coverage::Boundary,
            },
        }
    }

    /// The values of its two operands. One that it lacks is always zero.
    pub fn values(self, seed: u64) -> [Vec<u64>; 2] {
        let operands = self.operands();
        let is_shift = matches!(self, Self::Num(op) if op.class() == Class::Shift);
        [0, 1].map(|position| {
            let Some(&ty) = operands.get(position) else {
                return vec![0];
            };
            let random = RANDOM_VALUES[operands.len() - 1];
            let counts = (0..ty.bits().into()).filter(|_| is_shift && position == 1);
            let values = boundary_and_random(ty, random, seed ^ position as u64);
            distinct(values.into_iter().chain(counts))
        })
    }

    /// Every value of the bits that count, if they are few enough, with the other bits dirty.
    pub fn every_value(self) -> Option<Vec<u64>> {
        let width = self.width();
        let dirty = |low: u64| low | (low + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) << width;
        let mask = self.operands()[0].mask();
        (width <= EXHAUSTIVE_BITS).then(|| (0..1 << width).map(|low| dirty(low) & mask).collect())
    }

    /// Such as `i32.add(i32:1, i32:2)`.
    pub fn call(self, operands: [u64; 2]) -> String {
        let operands = self.operands().iter().zip(operands);
        let operands = operands.map(|(&ty, bits)| Value::new(ty, bits).to_string());
        format!("{}({})", self.name(), Vec::from_iter(operands).join(", "))
    }
}

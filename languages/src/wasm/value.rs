//! Values, as a run shows them.

use super::ValType;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A value, or the set of values that agree with it outside its `open` bits.
///
/// The specification leaves the sign and payload of most computed NaNs to the engine. The oracle
/// marks such bits open, as does an engine that cannot see them; everyone else leaves `open` zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Value {
    /// Its type.
    pub ty: ValType,
    /// Its bits, zero-extended. A null reference is 0. Host reference `n` is `n + 1`. An
    /// observation gives every function reference as 1, since engines share no name for them.
    pub bits: u64,
    /// The bits that may be anything.
    pub open: u64,
    /// The rest of a vector.
    pub high: HighHalf,
}

/// The upper 64 bits of a vector. They are zero in any other value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HighHalf {
    /// As [`Value::bits`].
    pub bits: u64,
    /// As [`Value::open`].
    pub open: u64,
}

impl HighHalf {
    /// That of 128 bits, and of their open ones.
    #[inline]
    pub const fn of(bits: u128, open: u128) -> HighHalf {
        HighHalf {
            bits: (bits >> 64) as u64,
            open: (open >> 64) as u64,
        }
    }

    /// Undoes [`Self::of`], given the low half.
    #[inline]
    pub const fn above(self, bits: u64, open: u64) -> (u128, u128) {
        (
            (self.bits as u128) << 64 | bits as u128,
            (self.open as u128) << 64 | open as u128,
        )
    }
}

impl Value {
    /// Exactly the value with these bits, cut to the type's width.
    #[inline]
    pub const fn new(ty: ValType, bits: u64) -> Value {
        Value::with_open(ty, bits & ty.mask(), 0)
    }

    /// The values that have these bits outside the open ones.
    #[inline]
    pub const fn with_open(ty: ValType, bits: u64, open: u64) -> Value {
        Value::wide(ty, bits as u128, open as u128)
    }

    /// The same with room for a vector. Neither number may be wider than the type.
    #[inline]
    pub const fn wide(ty: ValType, bits: u128, open: u128) -> Value {
        Value {
            ty,
            bits: bits as u64,
            open: open as u64,
            high: HighHalf::of(bits, open),
        }
    }

    /// Exactly the value with these bits, cut to the type's width.
    pub const fn of_bits(ty: ValType, bits: u128) -> Value {
        match ty {
            ValType::V128 => Value::wide(ty, bits, 0),
            _ => Value::new(ty, bits as u64),
        }
    }

    /// Any value of a type.
    pub const fn any(ty: ValType) -> Value {
        Value::wide(ty, 0, Value::of_bits(ty, u128::MAX).all_bits().0)
    }

    /// Its bits and its open bits, with both halves of a vector.
    #[inline]
    pub const fn all_bits(self) -> (u128, u128) {
        self.high.above(self.bits, self.open)
    }

    /// Zero, or the null reference.
    #[inline]
    pub const fn zero(ty: ValType) -> Value {
        Value::new(ty, 0)
    }

    /// Whether some value belongs to both sets.
    pub fn may_equal(self, other: Value) -> bool {
        let ((bits, open), (other_bits, other_open)) = (self.all_bits(), other.all_bits());
        self.ty == other.ty && (bits ^ other_bits) & !(open | other_open) == 0
    }

    /// Whether every value of `other` belongs to this set.
    pub fn permits(self, other: Value) -> bool {
        self.may_equal(other) && other.all_bits().1 & !self.all_bits().1 == 0
    }

    /// Its bits as a `.wast` file writes them, such as `f32.const -nan:0x400000`.
    pub fn literal(self) -> impl fmt::Display {
        let Value { ty, bits, .. } = self;
        let format = FloatFormat::of(ty);
        fmt::from_fn(move |f| match ty {
            ValType::I32 => write!(f, "i32.const {}", bits as i32),
            ValType::I64 => write!(f, "i64.const {}", bits as i64),
            ValType::F32 | ValType::F64 if format.is_nan(bits) => {
                let sign = if bits & format.sign == 0 { "" } else { "-" };
                write!(f, "{ty}.const {sign}nan:{:#x}", bits & format.fraction)
            }
            ValType::F32 => write!(f, "f32.const {:?}", f32::from_bits(bits as u32)),
            ValType::F64 => write!(f, "f64.const {:?}", f64::from_bits(bits)),
            ValType::FuncRef if bits == 0 => f.write_str("ref.null func"),
            ValType::FuncRef => f.write_str("ref.func"),
            ValType::ExternRef if bits == 0 => f.write_str("ref.null extern"),
            ValType::ExternRef => write!(f, "ref.extern {}", bits - 1),
            ValType::V128 => write!(f, "v128.const i64x2 {bits:#x} {:#x}", self.high.bits),
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Value { ty, bits, .. }, (all_bits, open)) = (*self, self.all_bits());
        match ty {
            ValType::FuncRef | ValType::ExternRef if bits == 0 => write!(f, "{ty}:null"),
            ValType::FuncRef => write!(f, "{ty}:func"),
            ValType::ExternRef => write!(f, "{ty}:{}", bits - 1),
            ValType::V128 => write!(f, "{ty}:{all_bits:#034x}"),
            ValType::I32 => write!(f, "{ty}:{}", bits as i32),
            ValType::I64 => write!(f, "{ty}:{}", bits as i64),
            ValType::F32 => write!(f, "{ty}:{:?} ({bits:#010x})", f32::from_bits(bits as u32)),
            ValType::F64 => write!(f, "{ty}:{:?} ({bits:#018x})", f64::from_bits(bits)),
        }?;
        if open != 0 {
            write!(f, " with any bits in {open:#x}")?;
        }
        Ok(())
    }
}

/// Where the fields of an IEEE 754 number lie, as masks.
#[derive(Clone, Copy, Debug)]
pub struct FloatFormat {
    /// The sign bit.
    pub sign: u64,
    /// The exponent; by itself, positive infinity.
    pub exponent: u64,
    /// The significand, which is a NaN's payload.
    pub fraction: u64,
    /// The top bit of the significand, which makes a NaN quiet.
    pub quiet: u64,
}

impl FloatFormat {
    /// The format of the float type that is as wide as `ty`.
    #[inline]
    pub const fn of(ty: ValType) -> FloatFormat {
        let sign = 1 << (ty.bits() - 1);
        let quiet = if ty.bits() == 32 { 1 << 22 } else { 1 << 51 };
        let fraction = 2 * quiet - 1;
        FloatFormat {
            sign,
            exponent: sign - 1 - fraction,
            fraction,
            quiet,
        }
    }

    /// The positive NaN with only the quiet bit set.
    #[inline]
    pub const fn canonical_nan(self) -> u64 {
        self.exponent | self.quiet
    }

    /// Whether `bits` are a NaN.
    #[inline]
    pub const fn is_nan(self, bits: u64) -> bool {
        bits & !self.sign > self.exponent
    }
}

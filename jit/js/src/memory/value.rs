//! NaN-boxed values.
//!
//! ```text
//! 0000 pppp pppp pppp   a pointer to a cell, or with bit 1 set: null, undefined, a boolean, the hole
//! 0002 ... fffc ...     a double, plus 2^49
//! fffe 0000 iiii iiii   an int32
//! ```
//!
//! A whole number may be kept in either form, and nothing may depend on which.

use super::{Kind, Ref};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value(pub u64);

impl Value {
    pub const NULL: Self = Self(2);
    pub const FALSE: Self = Self(6);
    pub const TRUE: Self = Self(7);
    pub const UNDEFINED: Self = Self(10);
    /// A missing element, a variable before its declaration, or the `this` of a built-in under `new`.
    pub const HOLE: Self = Self(18);
    /// What a call from the runtime gives if it did not return.
    pub const ABRUPT: Self = Self(34);

    pub const INT32_TAG: u64 = 0xfffe << 48;
    pub const DOUBLE_OFFSET: u64 = 1 << 49;
    /// A pointer has none of these bits.
    pub const NOT_CELL: u64 = Self::INT32_TAG | 2;
    /// The one bit in which `undefined` differs from `null`.
    pub const UNDEFINED_BIT: u64 = Self::UNDEFINED.0 ^ Self::NULL.0;

    /// Other NaNs could be taken for an int32 or a pointer.
    pub fn double(number: f64) -> Self {
        let pure = if number.is_nan() { f64::NAN } else { number };
        Self(pure.to_bits() + Self::DOUBLE_OFFSET)
    }

    pub fn as_int32(self) -> Option<i32> {
        (self.0 >= Self::INT32_TAG).then_some(self.0 as i32)
    }

    pub fn as_number(self) -> Option<f64> {
        match self.as_int32() {
            Some(int) => Some(int.into()),
            None if self.0 & Self::INT32_TAG == 0 => None,
            None => Some(f64::from_bits(self.0 - Self::DOUBLE_OFFSET)),
        }
    }

    pub fn as_boolean(self) -> Option<bool> {
        (self.0 & !1 == Self::FALSE.0).then_some(self == Self::TRUE)
    }

    pub fn as_cell(self) -> Option<Ref> {
        (self.0 & Self::NOT_CELL == 0).then_some(Ref(self.0))
    }

    pub fn as_kind(self, kind: Kind) -> Option<Ref> {
        self.as_cell().filter(|cell| cell.kind() == kind)
    }

    pub fn as_string(self) -> Option<Ref> {
        self.as_kind(Kind::STRING)
    }

    pub fn as_function(self) -> Option<Ref> {
        self.as_kind(Kind::FUNCTION)
    }

    pub fn as_object(self) -> Option<Ref> {
        self.as_cell().filter(|cell| cell.kind() >= Kind::PLAIN)
    }

    pub fn is_number(self) -> bool {
        self.0 & Self::INT32_TAG != 0
    }

    pub fn is_nullish(self) -> bool {
        self.0 & !Self::UNDEFINED_BIT == Self::NULL.0
    }

    pub fn is_truthy(self) -> bool {
        match (self.as_number(), self.as_cell()) {
            (Some(number), _) => number != 0.0 && !number.is_nan(),
            (_, Some(cell)) => cell.kind() != Kind::STRING || cell.length() != 0,
            _ => self == Self::TRUE,
        }
    }

    pub fn unless_hole(self) -> Option<Self> {
        (self != Self::HOLE).then_some(self)
    }
}

impl From<i32> for Value {
    fn from(int: i32) -> Self {
        Self(Self::INT32_TAG | u64::from(int as u32))
    }
}

/// An int32 if it can be one.
impl From<f64> for Value {
    fn from(number: f64) -> Self {
        let int = number as i32;
        match f64::from(int).to_bits() == number.to_bits() {
            true => int.into(),
            false => Self::double(number),
        }
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        i32::try_from(count).map_or_else(|_| Self::double(count as f64), Self::from)
    }
}

impl From<bool> for Value {
    fn from(holds: bool) -> Self {
        Self(Self::FALSE.0 | u64::from(holds))
    }
}

impl From<Ref> for Value {
    fn from(cell: Ref) -> Self {
        Self(cell.0)
    }
}

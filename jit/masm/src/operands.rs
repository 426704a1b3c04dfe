//! What operations work on, and at which width.

use crate::registers::{Fpr, Gpr};

/// The width of integer arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Ignores the high half of its inputs, and clears that of its result.
    W32,
    /// Whole registers.
    W64,
}

impl Width {
    /// The width of a pointer.
    pub const PTR: Self = Self::W64;

    /// 32 or 64.
    #[inline]
    pub const fn bits(self) -> u8 {
        32 << self as u8
    }
}

/// The size of an integer that is loaded, stored, extended or compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    /// One byte.
    S8,
    /// Two bytes.
    S16,
    /// Four bytes.
    S32,
    /// Eight bytes.
    S64,
}

impl Size {
    /// 1, 2, 4 or 8.
    #[inline]
    pub const fn bytes(self) -> u8 {
        1 << self as u8
    }

    /// 8, 16, 32 or 64.
    #[inline]
    pub const fn bits(self) -> u8 {
        8 * self.bytes()
    }

    /// The low bits of `value`, as a signed number.
    #[inline]
    pub const fn sign_extend(self, value: i64) -> i64 {
        let unused = 64 - self.bits();
        value << unused >> unused
    }
}

impl From<Width> for Size {
    #[inline]
    fn from(width: Width) -> Self {
        match width {
            Width::W32 => Self::S32,
            Width::W64 => Self::S64,
        }
    }
}

/// How an integer's top bit is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    /// Two's complement.
    Signed,
    /// As a magnitude.
    Unsigned,
}

/// An IEEE 754 format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// binary32.
    Single,
    /// binary64.
    Double,
}

impl Precision {
    /// The integer width that holds the same bits.
    #[inline]
    pub const fn width(self) -> Width {
        match self {
            Self::Single => Width::W32,
            Self::Double => Width::W64,
        }
    }

    /// The bits of the number of this format that is nearest to `value`.
    pub fn bits_of(self, value: f64) -> u64 {
        match self {
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }
}

/// What an address's index is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    /// 1.
    One,
    /// 2.
    Two,
    /// 4.
    Four,
    /// 8.
    Eight,
}

/// `base + index * scale + displacement`, over whole 64-bit registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub(crate) base: Gpr,
    pub(crate) index: Option<Gpr>,
    pub(crate) scale: Scale,
    pub(crate) displacement: i32,
}

impl Address {
    /// `base + displacement`.
    #[inline]
    pub const fn new(base: Gpr, displacement: i32) -> Self {
        Self {
            base,
            index: None,
            scale: Scale::One,
            displacement,
        }
    }

    /// `base + index * scale + displacement`. The index cannot be rsp.
    #[inline]
    pub const fn indexed(base: Gpr, index: Gpr, scale: Scale, displacement: i32) -> Self {
        Self {
            base,
            index: Some(index),
            scale,
            displacement,
        }
    }

    /// This address moved by `bytes`. Panics if the displacement overflows.
    #[inline]
    pub const fn offset(mut self, bytes: i32) -> Self {
        self.displacement = self.displacement.strict_add(bytes);
        self
    }
}

/// An integer input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The value in a register.
    Reg(Gpr),
    /// A constant, of which the operation takes as many low bits as it is wide.
    Imm(i64),
    /// The value in memory.
    Mem(Address),
}

impl Operand {
    /// Whether writing to `register` would change this operand.
    #[inline]
    pub fn uses(self, register: Gpr) -> bool {
        match self {
            Self::Reg(own) => own == register,
            Self::Imm(_) => false,
            Self::Mem(address) => address.base == register || address.index == Some(register),
        }
    }

    /// The same value, read from `to` in place of `from`.
    pub(crate) fn renamed(self, from: Gpr, to: Gpr) -> Self {
        let rename = |register| if register == from { to } else { register };
        match self {
            Self::Reg(register) => Self::Reg(rename(register)),
            Self::Imm(_) => self,
            Self::Mem(address) => Self::Mem(Address {
                base: rename(address.base),
                index: address.index.map(rename),
                ..address
            }),
        }
    }
}

/// A floating-point input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOperand {
    /// The value in a register.
    Reg(Fpr),
    /// A constant, given by its bits.
    Imm(u64),
    /// The value in memory.
    Mem(Address),
}

macro_rules! conversions {
    ($($from:ty => $to:ident::$variant:ident,)*) => {$(
        impl From<$from> for $to {
            #[inline]
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    Gpr => Operand::Reg,
    i32 => Operand::Imm,
    u32 => Operand::Imm,
    i64 => Operand::Imm,
    Address => Operand::Mem,
    Fpr => FloatOperand::Reg,
    Address => FloatOperand::Mem,
}

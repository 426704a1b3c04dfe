//! Types and indices.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Bytes in a page of linear memory.
pub const PAGE_SIZE: usize = 65_536;

/// The most pages that a 32-bit memory can have.
pub const MAX_PAGES: u32 = 65_536;

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord,
            serde::Serialize, serde::Deserialize,
        )]
        pub struct $name(pub u32);

        impl $name {
            /// The position in the list that this indexes.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
pub(super) use indices;

indices! {
    /// A signature in a module's type section.
    TypeIdx,
    /// A function of a module; imports come first.
    FuncIdx,
    /// A table of a module; imports come first.
    TableIdx,
    /// A global of a module; imports come first.
    GlobalIdx,
    /// An element segment of a module.
    ElemIdx,
    /// A data segment of a module.
    DataIdx,
    /// A local of a function; parameters come first.
    LocalIdx,
    /// A branch target, counted outwards from the innermost block.
    Depth,
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "named as in the specification")]
pub enum ValType {
    I32,
    I64,
    F32,
    F64,
    FuncRef,
    ExternRef,
    V128,
}

impl ValType {
    /// The four number types.
    pub const NUMBERS: [ValType; 4] = [Self::I32, Self::I64, Self::F32, Self::F64];

    /// How many bits a value of this type takes in [`Value::bits`](super::Value::bits), which
    /// holds the low half of a vector.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::I32 | Self::F32 => 32,
            _ => 64,
        }
    }

    /// Ones in every bit that a value of this type has.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Whether this is `i32` or `i64`.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    /// Whether this is `f32` or `f64`.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is `funcref` or `externref`.
    #[inline]
    pub const fn is_ref(self) -> bool {
        matches!(self, Self::FuncRef | Self::ExternRef)
    }

    /// A list of just this type, which lives for ever.
    pub const fn as_slice(self) -> &'static [ValType] {
        match self {
            Self::I32 => &[Self::I32],
            Self::I64 => &[Self::I64],
            Self::F32 => &[Self::F32],
            Self::F64 => &[Self::F64],
            Self::FuncRef => &[Self::FuncRef],
            Self::ExternRef => &[Self::ExternRef],
            Self::V128 => &[Self::V128],
        }
    }
}

impl fmt::Display for ValType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::FuncRef => "funcref",
            Self::ExternRef => "externref",
            Self::V128 => "v128",
        })
    }
}

/// A signature.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FuncType {
    /// What it takes.
    pub params: Vec<ValType>,
    /// What it returns.
    pub results: Vec<ValType>,
}

/// The size of a table in elements, or of a memory in pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// The size at the start.
    pub min: u32,
    /// The size past which it cannot grow.
    pub max: Option<u32>,
}

impl Limits {
    /// Whether something of this size can satisfy an import of size `wanted`.
    pub fn satisfies(self, wanted: Limits) -> bool {
        self.min >= wanted.min
            && wanted
                .max
                .is_none_or(|wanted| self.max.is_some_and(|max| max <= wanted))
    }
}

/// The type of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TableType {
    /// `funcref` or `externref`.
    pub element: ValType,
    /// Its size.
    pub limits: Limits,
}

/// The type of a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalType {
    /// What it holds.
    pub content: ValType,
    /// Whether it can be set.
    pub mutable: bool,
}

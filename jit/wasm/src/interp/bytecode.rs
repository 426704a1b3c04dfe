//! The interpreter's instruction set.

use std::fmt;

use tierdiff_languages::wasm::{LoadOp, NumOp, StoreOp};

/// One bytecode.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Op {
    /// How far its handler is from the interpreter's entry.
    pub handler: u32,
    /// The distance from rbp to a slot: the top of the operand stack, unless the handler says otherwise.
    pub slot: i32,
    /// What the handler says.
    pub operand: i64,
}

/// The code that runs a bytecode.
#[derive(Clone, Copy, Debug)]
pub enum Handler {
    Basic(Basic),
    Numeric(NumOp),
    /// The operand is the reach of the access.
    Load(LoadOp),
    /// The operand is the reach of the access.
    Store(StoreOp),
}

macro_rules! basic_handlers {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// The handlers that belong to no operator table. A *cell* is a distance into the context.
        #[derive(Clone, Copy, Debug)]
        pub enum Basic {
            $($(#[$doc])* $name,)*
        }

        const BASIC: &[Basic] = &[$(Basic::$name),*];
    };
}

basic_handlers! {
    /// Puts the operand in the slot.
    Const,
    /// Fills the slot from the one that the operand names.
    Copy,
    /// Zeroes as many slots as the operand says, from the slot upwards.
    Zero,
    /// Copies the slot to the place in the argument area that the operand names.
    ToArea,
    /// The reverse.
    FromArea,
    /// Moves on by as many bytes as the operand says.
    Jump,
    JumpIfZero,
    JumpIfNotZero,
    /// Goes on at one of the following jumps. The operand is the index of the last, the default.
    JumpTable,
    /// Returns with the registers in the argument area.
    Return,
    /// Calls the function in the operand's cell, with the argument area.
    Call,
    /// The halves of the operand are the cells of the table and of the signature.
    CallIndirect,
    Select,
    /// Pushes the operand's cell.
    ReadCell,
    WriteCell,
    /// Pushes what the operand's cell points at.
    ReadImport,
    WriteImport,
    /// The operand is the table's cell.
    TableGet,
    TableSet,
    MemorySize,
    /// The operand is the request, and the slot is that of its first operand.
    Builtin,
    Unreachable,
    /// Starts a loop in tier `tiered`. The operand is the point.
    CountIteration,
}

impl Handler {
    /// Every handler, in the order of [`Self::index`].
    pub fn all() -> impl Iterator<Item = Handler> {
        let basic = BASIC.iter().copied().map(Self::Basic);
        let numeric = NumOp::ALL.iter().copied().map(Self::Numeric);
        let loads = LoadOp::ALL.iter().copied().map(Self::Load);
        basic
            .chain(numeric)
            .chain(loads)
            .chain(StoreOp::ALL.iter().copied().map(Self::Store))
    }

    #[inline]
    pub fn index(self) -> usize {
        match self {
            Self::Basic(basic) => basic as usize,
            Self::Numeric(op) => BASIC.len() + op as usize,
            Self::Load(op) => BASIC.len() + NumOp::ALL.len() + op as usize,
            Self::Store(op) => BASIC.len() + NumOp::ALL.len() + LoadOp::ALL.len() + op as usize,
        }
    }
}

impl From<Basic> for Handler {
    #[inline]
    fn from(basic: Basic) -> Self {
        Self::Basic(basic)
    }
}

impl fmt::Display for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Basic(basic) => write!(f, "{basic:?}"),
            Self::Numeric(op) => f.write_str(op.name()),
            Self::Load(op) => f.write_str(op.name()),
            Self::Store(op) => f.write_str(op.name()),
        }
    }
}

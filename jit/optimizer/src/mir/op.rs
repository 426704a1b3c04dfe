//! The operations of MIR, and the types of their values.

use tierdiff_masm::{Address, AluOp, Bank, CallingConvention, Condition, Division, FloatBinary};
use tierdiff_masm::{
    Fit, FloatCondition, FloatUnary, Gpr, Location, Precision, Scale, Shift, Sign,
};
use tierdiff_masm::{Size, UnaryOp, Width};

use super::{CallId, RegionId, TableId, Value};

/// What a node gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// 32 bits, which are zero-extended wherever they are kept. Conditions have this type.
    I32,
    /// 64 bits.
    I64,
    /// binary32.
    F32,
    /// binary64.
    F64,
    /// 64 bits that a collector may change during a call, since they may point at an object.
    Tagged,
    /// A frame state.
    State,
    /// Nothing.
    Void,
}

impl Type {
    /// The registers that hold it.
    #[inline]
    pub const fn bank(self) -> Bank {
        if self.is_float() {
            Bank::Fpr
        } else {
            Bank::Gpr
        }
    }

    #[inline]
    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    #[inline]
    pub(crate) const fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    /// The width of the integer with its bits.
    #[inline]
    pub const fn width(self) -> Width {
        if matches!(self, Self::I32 | Self::F32) {
            Width::W32
        } else {
            Width::W64
        }
    }

    /// The format of a float.
    #[inline]
    pub const fn precision(self) -> Precision {
        if matches!(self, Self::F32) {
            Precision::Single
        } else {
            Precision::Double
        }
    }

    /// How much memory it takes.
    #[inline]
    pub fn size(self) -> Size {
        self.width().into()
    }

    #[inline]
    pub(crate) const fn bits(self) -> u64 {
        self.width().bits() as u64
    }

    /// Ones in every bit that it has.
    #[inline]
    pub(crate) const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The signed number with these bits.
    #[inline]
    pub(crate) fn signed(self, bits: u64) -> i64 {
        self.size().sign_extend(bits as i64)
    }
}

/// A way to stop for good. The front end chooses what the numbers mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrapCode(pub u8);

/// One of 32 classes of memory. Accesses to different ones never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Heap(pub u8);

/// A set of heaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heaps(u32);

impl Heaps {
    /// No heap.
    pub const NONE: Self = Self(0);
    /// Every heap.
    pub const ALL: Self = Self(!0);
    pub(crate) const COUNT: u8 = 32;

    /// This set and one more heap.
    #[inline]
    pub const fn with(self, heap: Heap) -> Self {
        Self(self.0 | 1 << heap.0)
    }

    /// This set less one heap.
    #[inline]
    pub const fn without(self, heap: Heap) -> Self {
        Self(self.0 & !(1 << heap.0))
    }

    #[inline]
    pub(crate) const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub(crate) const fn contains(self, heap: Heap) -> bool {
        self.0 & 1 << heap.0 != 0
    }
}

/// A load or store at `base + index * scale + offset`. A 32-bit index is unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The class of memory.
    pub heap: Heap,
    /// How much of it.
    pub size: Size,
    /// How a load widens what it reads.
    pub sign: Sign,
    /// What the index is multiplied by.
    pub scale: Scale,
    /// The constant part of the address.
    pub offset: i32,
    /// Whether the address can be read at any time, and not only after the checks before it.
    pub is_always_valid: bool,
}

impl Access {
    /// An unscaled access that checks have to precede, and that widens with zeros.
    #[inline]
    pub const fn new(heap: Heap, size: Size, offset: i32) -> Self {
        Self {
            heap,
            size,
            sign: Sign::Unsigned,
            scale: Scale::One,
            offset,
            is_always_valid: false,
        }
    }

    /// The same access, with a constant added to its index, if the offset can hold that.
    pub(crate) fn advanced(self, index: i64) -> Option<Self> {
        let offset = i128::from(self.offset) + (i128::from(index) << self.scale as u32);
        Some(Self {
            offset: offset.try_into().ok()?,
            ..self
        })
    }
}

/// Something with a length that never shrinks, such as a linear memory.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// Where its length is, as 64 bits, counted from a pinned register.
    pub length: Address,
    /// The length that it has at the least.
    pub least_length: u64,
    /// What an index past the end leads to.
    pub trap: TrapCode,
}

/// The divisors that a division still has to look out for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hazards {
    /// The trap for a divisor of 0.
    pub zero: Option<TrapCode>,
    /// The trap for the least number and -1. A remainder is 0 there, and does not trap.
    pub overflow: Option<TrapCode>,
}

/// What is known of a call apart from its arguments.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// Handed to [`Target::call`](crate::Target::call).
    pub callee: u64,
    /// Where the arguments and results go.
    pub convention: &'static CallingConvention,
    /// A register for the first argument, which the convention then does not count.
    pub closure: Option<Gpr>,
    /// What it may write to.
    pub writes: Heaps,
    /// Whether it may move the objects that tagged values point at.
    pub collects: bool,
}

/// What a node does. Its operands are listed in order; a frame state is always the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These zero-extended bits. It belongs to no block.
    Constant(u64),
    /// A register that the language reserves, as the base of an address or an argument. It belongs
    /// to no block, and is read where it is used.
    Pinned(Gpr),
    /// The value that the jump into its block carries.
    Phi,
    /// An argument of the function. These start the entry block.
    Parameter(Location),
    /// A result of a call. These come straight after it.
    Result(Location),

    /// `lhs, rhs`.
    Alu(AluOp),
    /// `value, count`. The count has either width, and is taken modulo that of the value.
    Shift(Shift),
    /// `lhs, rhs`.
    Divide(Division, Hazards),
    /// `lhs, rhs`: the high half of a 128-bit product.
    MultiplyHigh(Sign),
    /// `value`.
    Unary(UnaryOp),
    /// `value`: its low bits, widened or cut to the node's type.
    Extend(Size, Sign),
    /// `lhs, rhs`: 1 or 0.
    Compare(Condition),
    /// `lhs, rhs`: 1 or 0. Checked arithmetic is a guard on this, and an [`Self::Alu`].
    Fit(Fit),
    /// `lhs, rhs`.
    FloatBinary(FloatBinary),
    /// `value`.
    FloatUnary(FloatUnary),
    /// `lhs, rhs`: 1 or 0.
    FloatCompare(FloatCondition),
    /// `value`: its whole part. It saturates, or has a trap for a NaN and one for an overflow.
    Truncate(Sign, Option<[TrapCode; 2]>),
    /// `double`: its whole part modulo 2^32, or 0 if it has none.
    TruncateWrapping,
    /// `address`, a constant: the tagged pointer to an object that is there now, and may move.
    Relocatable,
    /// `value`: the nearest float.
    ToFloat(Sign),
    /// `value`, in the other precision.
    ChangePrecision,
    /// `value`: the same bits in another type. Those of a tagged value do not follow its object
    /// when that moves, so they are good for its tag and for a number, and not as an address.
    Bitcast,
    /// `condition, then, otherwise`.
    Select,

    /// `base` or `base, index`.
    Load(Access),
    /// `value, base` or `value, base, index`.
    Store(Access),
    /// `index`: traps if that plus this reach is more than the region's length.
    CheckBounds(RegionId, u64),
    /// `condition`.
    TrapIf(TrapCode),
    /// `condition, state`: leaves for a lower tier unless the condition holds.
    Guard,
    /// `values..`, and the state of the call that was inlined, if any.
    State {
        /// The function.
        unit: u32,
        /// Where it goes on.
        resume: u32,
    },
    /// `state`: just before the jump into a loop, the state for guards that move out of it.
    Checkpoint,
    /// `arguments..`, and perhaps a state.
    Call(CallId),

    /// `values..`, one for each phi of its successor.
    Jump,
    /// `condition`: the first successor if it holds, else the second.
    Branch,
    /// `index`: the successor that the table names, whose last entry is for all greater indices.
    Switch(TableId),
    /// As [`Self::Call`]; then the first successor, or the second after an exception.
    Invoke(CallId),
    /// `results..`.
    Return,
    /// Stops for good.
    Trap(TrapCode),

    /// A variable's value at the start of its block, until SSA form is built.
    Read,
    /// A node that another has replaced, until its users have been told.
    Replaced(Value),
    /// A node that has left its block.
    Removed,
}

impl Op {
    /// Whether it computes a value from its operands alone, and can do so anywhere.
    #[inline]
    pub(crate) const fn is_pure(self) -> bool {
        matches!(
            self,
            Self::Alu(_)
                | Self::Shift(_)
                | Self::MultiplyHigh(_)
                | Self::Unary(_)
                | Self::Extend(..)
                | Self::Compare(_)
                | Self::Fit(_)
                | Self::TruncateWrapping
                | Self::Relocatable
                | Self::FloatBinary(_)
                | Self::FloatUnary(_)
                | Self::FloatCompare(_)
                | Self::Truncate(_, None)
                | Self::ToFloat(_)
                | Self::ChangePrecision
                | Self::Bitcast
                | Self::Select
        )
    }

    /// Whether it may trap or exit, and does nothing else that can be seen.
    #[inline]
    pub(crate) const fn is_check(self) -> bool {
        match self {
            Self::Divide(op, hazards) => {
                hazards.zero.is_some() || hazards.overflow.is_some() && !op.is_remainder()
            }
            Self::Truncate(_, traps) => traps.is_some(),
            Self::CheckBounds(..) | Self::TrapIf(_) | Self::Guard => true,
            _ => false,
        }
    }

    /// Whether it may write to memory.
    #[inline]
    pub(crate) const fn writes(self) -> bool {
        matches!(self, Self::Store(_) | Self::Call(_) | Self::Invoke(_))
    }

    #[inline]
    pub(crate) const fn ends_block(self) -> bool {
        matches!(
            self,
            Self::Jump
                | Self::Branch
                | Self::Switch(_)
                | Self::Invoke(_)
                | Self::Return
                | Self::Trap(_)
        )
    }

    /// Whether it has to happen even if nothing uses its value.
    #[inline]
    pub(crate) const fn has_effect(self) -> bool {
        self.is_check() || self.writes() || self.ends_block()
    }

    #[inline]
    pub(crate) const fn is_commutative(self) -> bool {
        matches!(
            self,
            Self::Alu(AluOp::Add | AluOp::Mul | AluOp::And | AluOp::Or | AluOp::Xor)
                | Self::Compare(Condition::Equal | Condition::NotEqual)
        )
    }

    /// The comparison that holds exactly when this one does not.
    #[inline]
    pub(crate) const fn negated(self) -> Option<Self> {
        match self {
            Self::Compare(condition) => Some(Self::Compare(negated(condition))),
            Self::Fit(fit) => Some(Self::Fit(fit.negated())),
            Self::FloatCompare(condition) => Some(Self::FloatCompare(
                FloatCondition::ALL[condition as usize ^ 1],
            )),
            _ => None,
        }
    }
}

/// The condition that holds exactly when this one does not.
#[inline]
pub const fn negated(condition: Condition) -> Condition {
    Condition::ALL[condition as usize ^ 1]
}

/// The scale that shifts an index left by this many bits.
#[inline]
pub fn scale_of_shift(count: u64) -> Option<Scale> {
    [Scale::One, Scale::Two, Scale::Four, Scale::Eight]
        .get(count as usize)
        .copied()
}

//! The register bytecode that every tier starts from.
//!
//! An instruction is also the site of an inline cache, and all that the upper tiers know of a
//! program's types is what those caches have had to handle.

mod compile;
mod control;
mod expressions;
mod literals;
mod liveness;
mod print;
mod variables;

use std::cell::{Cell, OnceCell, RefCell};

use tierdiff_languages::js::{BinaryOp, PropertyKind, Text, UpdateOp};
use tierdiff_optimizer::Heap;

pub use self::compile::compile;
pub use self::liveness::Liveness;
use crate::cache::Stub;
use crate::lower::BaselineCode;
use crate::memory::Handle;
use crate::runtime::Warmth;

/// A word of a lower tier's frame, as its distance in words from the frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Register(i16);

impl Register {
    /// Takes the results that nothing needs.
    pub const NONE: Self = Self(-3);
    pub const CALLEE: Self = Self::numbered(0);
    pub const THIS: Self = Self::numbered(1);
    /// The number of the first parameter.
    pub const PARAMETERS: usize = 2;
    pub const MOST: usize = 30_000;

    pub const fn numbered(number: usize) -> Self {
        Self(Self::NONE.0 - 1 - number as i16)
    }

    pub const fn number(self) -> usize {
        (Self::NONE.0 - 1 - self.0) as usize
    }

    /// From the frame pointer, in bytes.
    pub const fn offset(self) -> i32 {
        8 * self.0 as i32
    }
}

/// What an instruction does with its inputs `a`, `b` and `c`, and its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Move,
    Constant,
    /// The operand of a jump is its distance in bytes.
    Jump,
    /// Jumps if the boolean `a` is this.
    JumpIf(bool),
    /// Starts each round of a loop. The operand is the distance to the one jump that leads back.
    Loop,
    Return,
    /// Gives the exception that led here.
    Catch,
    /// The operand is the address of the variable. It is fixed if it is only ever initialised.
    LoadGlobal {
        heap: Heap,
        is_fixed: bool,
    },
    StoreGlobal(Heap),
    /// The word of the cell `a` at the operand's offset.
    Load(Heap),
    /// Writes `b` there.
    Store(Heap),
    /// Does something through its inline cache.
    Cached(Operation),
}

/// What has an inline cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Calls `a` on `b`, with as many registers from `c` on as the operand says.
    Call,
    /// Calls `a` on `b`, with the elements of `c`.
    Apply,
    /// The `this` for `new a`.
    CreateThis,
    /// `a` if it is an object, else `b`.
    Constructed,
    /// The `this` of a sloppy function: an object, or the hole for the global object.
    CoerceThis,
    Binary(BinaryOp),
    Update(UpdateOp),
    Negate,
    ToNumber,
    /// Whether the truth of `a` is this.
    Truth(bool),
    TypeOf,
    /// Fails if `a` is the hole. The operand is the variable's name.
    Check(Absence),
    /// The key is the operand.
    Get,
    Set,
    GetElement,
    SetElement,
    Delete,
    /// `b`, as a key of `a`.
    ToKey,
    /// The operand is the shape.
    NewObject,
    /// Adds `c` to the literal `a` under the key `b`.
    Define(PropertyKind),
    /// Names the function `a` for the key `b`.
    Name(PropertyKind),
    /// The operand is the length.
    NewArray,
    Append,
    Spread,
    /// The operand is the unit, and `a` the scope.
    Closure,
    /// The operand is the number of variables, and `a` the parent.
    NewScope,
    RegExp,
    Throw,
    /// Throws for an assignment to a constant.
    ReadOnly,
}

/// What the hole stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    Uninitialised,
    Undeclared,
    /// An undeclared variable under `typeof`, which is `undefined`.
    Tolerated,
    GlobalObject,
}

#[repr(C)]
pub struct Instruction {
    /// The interpreter's code for it.
    pub handler: u64,
    /// The first stub of its cache.
    pub stub: Cell<Handle<Stub>>,
    pub operand: Cell<u64>,
    pub result: Register,
    /// Those that it lacks are [`Register::NONE`], and come last.
    pub inputs: [Register; 3],
    /// Where an exception goes, or 0.
    pub catcher: u32,
    pub op: Op,
    pub is_strict: bool,
    pub history: History,
}

/// What has happened at an instruction, besides what its stubs tell.
#[derive(Default)]
pub struct History {
    /// How often its cache has been asked for a new stub.
    pub attempts: Cell<u8>,
    /// Whether it has met something that it has no stub for.
    pub has_missed: Cell<bool>,
    /// A bit for each input, and the top one for the result, that has been a number but no int32.
    pub doubles: Cell<u8>,
    /// How often optimised code has left here.
    pub exits: Cell<u8>,
}

impl Instruction {
    pub const BYTES: i64 = size_of::<Self>() as i64;

    /// The position that a jump or a loop at `position` names.
    pub fn target(&self, position: usize) -> usize {
        position.wrapping_add_signed((self.operand.get() as i64 / Self::BYTES) as isize)
    }

    pub fn catcher(&self) -> Option<usize> {
        (self.catcher != 0).then_some(self.catcher as usize)
    }

    /// How many of its inputs are passed in machine registers.
    pub fn arity(&self) -> usize {
        match self.op {
            Op::Cached(Operation::Call) => 2,
            _ => self
                .inputs
                .iter()
                .filter(|&&it| it != Register::NONE)
                .count(),
        }
    }

    /// The arguments of a call.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = Register> + use<> {
        let (first, is_call) = (self.inputs[2], self.op == Op::Cached(Operation::Call));
        let count = if is_call { self.operand.get() } else { 0 };
        (0..count as usize).map(move |index| Register::numbered(first.number() + index))
    }

    pub fn reads(&self) -> impl Iterator<Item = Register> {
        let inputs = self.inputs[..self.arity()].iter().copied();
        inputs.chain(self.arguments())
    }
}

/// A function's code, or the script's, and what the tiers keep for it.
#[derive(Default)]
#[repr(C)]
pub struct Unit {
    /// Where a call goes.
    pub entry: Cell<u64>,
    /// Calls and loop rounds take from this, and the unit is hot once it is negative.
    pub countdown: Cell<i32>,
    /// For each tier, whether its code for this unit has been entered.
    pub marks: [Cell<bool>; 4],
    pub first_instruction: u64,
    pub frame_bytes: u32,
    pub registers: u32,
    pub parameters: u32,
    /// Its place among the script's units.
    pub number: u32,
    /// The slots to give the objects that it constructs, if it is a constructor.
    pub constructs: Option<u32>,
    pub name: Text,
    pub code: Box<[Instruction]>,
    pub liveness: OnceCell<Option<Liveness>>,
    pub baseline: OnceCell<BaselineCode>,
    pub warmth: RefCell<Warmth>,
}

impl Unit {
    pub fn position_of(&self, instruction: u64) -> usize {
        (instruction - self.first_instruction) as usize / size_of::<Instruction>()
    }

    /// Nothing, if the unit is too large to analyse.
    pub fn liveness(&self) -> Option<&Liveness> {
        self.liveness.get_or_init(|| Liveness::of(self)).as_ref()
    }
}

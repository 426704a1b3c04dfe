//! What the compilers start from: some twenty kinds of step in place of 129 opcodes.
//!
//! The verifier knows the depth of the stack everywhere, so a push or a pop is a move to or from a
//! fixed cell of the frame, and there is no stack pointer.

mod heap;
mod lower;
mod natives;
mod switch;

use tierdiff_languages::pawn::{Label, Native, RunError, Verified};
use tierdiff_masm::{
    AluOp, Condition, Fault, FloatBinary, FloatCondition, FloatUnary, Shift, Size,
};

use crate::gateway::Leaf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    Pri,
    Alt,
    /// Holds a value between the steps of one instruction.
    Temp,
    /// HEA. A function's return restores it.
    Heap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Reg(Reg),
    Global(i32),
    Frame(i32),
    /// HEA as it was when the heap scope at this depth was opened. No address reaches it.
    Scope(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    At(Place),
    Constant(i32),
}

impl From<Reg> for Place {
    fn from(register: Reg) -> Self {
        Self::Reg(register)
    }
}

impl From<Reg> for Input {
    fn from(register: Reg) -> Self {
        Self::At(register.into())
    }
}

impl From<Place> for Input {
    fn from(place: Place) -> Self {
        Self::At(place)
    }
}

impl From<i32> for Input {
    fn from(constant: i32) -> Self {
        Self::Constant(constant)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Alu(AluOp),
    Shift(Shift),
    Compare(Condition),
    /// `lhs + 4 * rhs`.
    Index,
    Float(FloatBinary),
    FloatCompare(FloatCondition),
    /// Of `lhs` alone.
    ToFloat,
    /// `lhs` alone, rounded so, as the nearest integer that there is.
    Round(FloatUnary),
}

/// What the runtime is asked to do with cells of the frame.
#[derive(Clone, Copy, Debug)]
pub enum Request {
    Native(Native),
    /// Gives the size of an array that it has built at HEA.
    Array {
        is_zeroed: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Move(Place, Input),
    /// As a move from this cell of the frame, which is then gone.
    Pop(Reg, i32),
    /// The address of this cell of the frame.
    Address(Place, i32),
    Compute(Operator, Place, [Input; 2]),
    /// The quotient to PRI, and the remainder to ALT.
    Divide([Input; 2]),
    /// From an address, which it checks. So do the three after it.
    Load(Reg, Size, Input),
    /// An address, and a value.
    Store(Size, [Input; 2]),
    /// To an address, from an address. One that `relocates` adds the first to each cell.
    Copy {
        ends: [Input; 2],
        bytes: i32,
        relocates: bool,
    },
    /// An address, a value, and a number of bytes that is a multiple of four.
    Fill([Input; 3]),
    /// Moves HEA up by an unsigned number of bytes, if they fit.
    Allocate(Input),

    Bind(Label),
    Jump(Label),
    Branch(Condition, [Input; 2], Label),
    /// Jumps by this one of [`Body::tables`].
    Table(Input, usize),
    FailIf(Condition, [Input; 2], RunError),
    Bounds(Input, i32),
    /// `top` is the cell with the count of arguments.
    Call {
        function: usize,
        top: i32,
    },
    /// A native that cannot fail and touches no memory. The result goes to PRI.
    Leaf(Leaf, [Input; 2]),
    /// The arguments are `count` cells from `first` up.
    Host {
        request: Request,
        first: i32,
        count: Input,
        result: Reg,
    },
    Return(Input),
}

impl Step {
    /// All that it reads by name.
    pub fn inputs_mut(&mut self) -> &mut [Input] {
        match self {
            Self::Move(_, one)
            | Self::Load(.., one)
            | Self::Allocate(one)
            | Self::Table(one, _)
            | Self::Bounds(one, _)
            | Self::Host { count: one, .. }
            | Self::Return(one) => std::slice::from_mut(one),
            Self::Compute(.., two)
            | Self::Divide(two)
            | Self::Store(_, two)
            | Self::Copy { ends: two, .. }
            | Self::Branch(_, two, _)
            | Self::FailIf(_, two, _)
            | Self::Leaf(_, two) => two,
            Self::Fill(three) => three,
            Self::Pop(..)
            | Self::Address(..)
            | Self::Bind(_)
            | Self::Jump(_)
            | Self::Call { .. } => &mut [],
        }
    }

    pub fn reads(mut self, place: impl Into<Place>) -> bool {
        let place = place.into();
        matches!(self, Self::Pop(_, cell) if place == Place::Frame(cell))
            || self.inputs_mut().contains(&place.into())
    }

    /// Whether it leaves nothing of what the place held.
    pub fn writes(self, place: impl Into<Place>) -> bool {
        let place = place.into();
        match self {
            Self::Move(to, _) | Self::Address(to, _) | Self::Compute(_, to, _) => place == to,
            Self::Pop(to, _) | Self::Load(to, ..) | Self::Host { result: to, .. } => {
                place == to.into()
            }
            Self::Divide(_) | Self::Call { .. } => matches!(place, Place::Reg(Reg::Pri | Reg::Alt)),
            Self::Leaf(..) => place == Reg::Pri.into(),
            Self::Allocate(_) => place == Reg::Heap.into(),
            _ => false,
        }
    }

    pub fn falls_through(self) -> bool {
        !matches!(self, Self::Jump(_) | Self::Table(..) | Self::Return(_))
    }
}

/// A function as steps. It has none that cannot be reached.
#[derive(Default)]
pub struct Body {
    /// Each with the position of its instruction, counted from 1.
    pub steps: Vec<(u32, Step)>,
    pub labels: u32,
    /// The targets of consecutive indices from 0, and then that of all others.
    pub tables: Vec<Vec<Label>>,
}

impl Body {
    pub fn any(&self, test: impl Fn(Step) -> bool) -> bool {
        self.steps.iter().any(|&(_, step)| test(step))
    }
}

/// Every function of a plugin.
pub fn lower(plugin: &Verified, fault: Option<Fault>) -> Vec<Body> {
    let bindings = crate::host::bindings(plugin);
    let lower = |function| lower::Lowering::function(plugin, &bindings, function, fault);
    (0..plugin.functions.len()).map(lower).collect()
}

//! The language of stubs.

use std::fmt;

use tierdiff_masm::{Condition, Fit, Size};
use tierdiff_optimizer::{Access, Heap, Op, Type};

use super::{Backend, heaps};
use crate::memory::{Kind, ShapeId, Value, cell};

/// A step, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(pub u8);

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${}", self.0)
    }
}

/// How a value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rep {
    Int32,
    /// Any number.
    Double,
    /// 0 or 1.
    Boolean,
    Tagged,
}

impl Rep {
    pub fn ty(self) -> Type {
        [Type::I32, Type::F64, Type::I32, Type::Tagged][self as usize]
    }

    /// One that can hold the values of both.
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Int32, Self::Double) | (Self::Double, Self::Int32) => Self::Double,
            _ => Self::Tagged,
        }
    }
}

macro_rules! guards {
    ($($guard:ident $name:literal $about:literal,)*) => {
        /// What fast code takes for granted.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Guard {
            $(#[doc = $about] $guard,)*
        }

        impl Guard {
            /// Every kind.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$guard),*];

            /// What listings call it.
            pub const fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

guards! {
    Type "type" "A value has the type that was seen.",
    Overflow "overflow" "A result fits an int32.",
    MinusZero "minus-zero" "An integer result is not -0.",
    Whole "whole" "A double is a whole number in range.",
    Sign "sign" "An operand of `%` is not negative, or a divisor not zero.",
    Shape "shape" "An object or a prototype has the shape that was seen.",
    Bounds "bounds" "An index is on the side of the end that was seen.",
    Hole "hole" "An element or a variable is there, or is not.",
    Identity "identity" "A value or a key is the one that was seen.",
    Callee "callee" "A function has the code that was seen.",
    Unreached "unreached" "Code that has never run does not.",
    Hoisted "hoisted" "A guard that was moved out of a loop holds.",
    Hot "hot" "A loop in speculative code is not yet due for the optimiser.",
}

/// All guards come before the first step that has an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// One of the three inputs, or from 3 on an argument of a call.
    Input(u8),
    Field(Type, u8),
    Constant(Type, u64),
    Guard(Guard, Id),
    GuardCell(Id),
    /// That a value is a cell with the shape in a field.
    GuardShape(Id, Id),
    /// Guards a value's type too.
    Unbox(Rep, Id),
    Box(Rep, Id),
    /// Arithmetic on int32s, with guards that the exact result is one.
    Checked(Fit, Id, Id),
    /// An operation of MIR, with as many operands as the number says.
    Compute(Op, Type, [Id; 3], u8),
    /// The address of this many new words. A stub fails if a collection is due.
    Allocate(u8),

    Return(Id),
    /// Leaves the operation to the runtime, which will run no script's code for it.
    Perform,
    /// Goes on at a function, whose unit may be in a field. A getter gets no arguments.
    Enter {
        parties: [Id; 2],
        unit: Option<Id>,
        is_getter: bool,
    },
}

impl Step {
    /// Those of a step that needs no expanding.
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Guard(_, id) | Self::Return(id) => std::slice::from_ref(id),
            Self::Compute(_, _, operands, count) => &operands[..usize::from(*count)],
            Self::Enter { parties, .. } => parties,
            _ => &[],
        }
    }
}

#[derive(Default)]
pub struct Writer {
    pub steps: Vec<Step>,
    pub fields: Vec<u64>,
}

impl Backend for Writer {
    type Value = Id;

    fn constant(&mut self, ty: Type, bits: u64) -> Id {
        self.add(Step::Constant(ty, bits))
    }

    fn compute(&mut self, op: Op, ty: Type, given: &[Id]) -> Id {
        let mut operands = [Id(0); 3];
        operands[..given.len()].copy_from_slice(given);
        self.add(Step::Compute(op, ty, operands, given.len() as u8))
    }

    fn guard(&mut self, guard: Guard, condition: Id) {
        self.add(Step::Guard(guard, condition));
    }
}

impl Writer {
    pub fn add(&mut self, step: Step) -> Id {
        self.steps.push(step);
        Id((self.steps.len() - 1) as u8)
    }

    pub fn input(&mut self, index: usize) -> Id {
        self.add(Step::Input(index as u8))
    }

    pub fn field(&mut self, ty: Type, bits: u64) -> Id {
        self.fields.push(bits);
        self.add(Step::Field(ty, (self.fields.len() - 1) as u8))
    }

    pub fn value(&mut self, value: impl Into<Value>) -> Id {
        match value.into() {
            cell if cell.as_cell().is_some() => self.field(Type::Tagged, cell.0),
            other => self.constant(Type::Tagged, other.0),
        }
    }

    pub fn unboxed(&mut self, rep: Rep, value: Id) -> Id {
        self.add(Step::Unbox(rep, value))
    }

    pub fn give(&mut self, rep: Rep, value: Id) {
        let result = if rep == Rep::Tagged {
            value
        } else {
            self.add(Step::Box(rep, value))
        };
        self.add(Step::Return(result));
    }

    pub fn give_value(&mut self, value: impl Into<Value>) {
        let value = self.value(value);
        self.give(Rep::Tagged, value);
    }

    pub fn word(&mut self, ty: Type, heap: Heap, cell: Id, index: usize) -> Id {
        self.compute(
            Op::Load(Access::new(heap, ty.size(), 8 * index as i32)),
            ty,
            &[cell],
        )
    }

    pub fn set_word(&mut self, ty: Type, heap: Heap, (cell, index): (Id, usize), value: Id) {
        self.compute(
            Op::Store(Access::new(heap, ty.size(), 8 * index as i32)),
            Type::Void,
            &[value, cell],
        );
    }

    pub fn require_shape(&mut self, value: Id, shape: ShapeId) {
        let shape = self.field(Type::I32, shape.0.into());
        self.add(Step::GuardShape(value, shape));
    }

    pub fn require_kind(&mut self, value: Id, relation: Condition, kind: Kind) {
        self.add(Step::GuardCell(value));
        let actual = self.compute(
            Op::Load(Access::new(heaps::FIXED, Size::S8, cell::KIND_BYTE)),
            Type::I32,
            &[value],
        );
        let kind = self.int(kind.0.into());
        self.require(Guard::Type, actual, relation, kind);
    }

    pub fn require_value(&mut self, guard: Guard, value: Id, expected: Value) {
        let expected = self.value(expected);
        self.require(guard, value, Condition::Equal, expected);
    }

    /// Guards that a value has the type of the one that was seen, with all objects as one type.
    pub fn require_type(&mut self, value: Id, seen: Value) {
        match seen {
            Value::TRUE | Value::FALSE => _ = self.unboxed(Rep::Boolean, value),
            _ if seen.is_number() => _ = self.unboxed(Rep::Double, value),
            _ if seen.as_string().is_some() => {
                self.require_kind(value, Condition::Equal, Kind::STRING)
            }
            _ if seen.as_object().is_some() => {
                self.require_kind(value, Condition::AboveOrEqual, Kind::PLAIN)
            }
            _ => self.require_value(Guard::Type, value, seen),
        }
    }
}

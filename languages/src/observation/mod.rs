//! All that a run shows, and how two runs compare.

mod compare;
mod memory;

pub use compare::{Comparison, Difference, Place};
pub use memory::MemoryImage;

use crate::wasm::Value;
use crate::wasm::script::{write_call, write_list};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The most host calls that one event records; later ones still return, but leave no trace.
pub const MAX_HOST_CALLS: usize = 10_000;

/// All that a run shows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Observation {
    /// One for each step of the case. The steps of a script are the lines that it prints, and its end.
    pub events: Vec<Event>,
}

/// What one step showed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Event {
    /// The host functions that it called, in order.
    pub host_calls: Vec<HostCall>,
    /// How it ended.
    pub outcome: Outcome,
}

impl From<Outcome> for Event {
    fn from(outcome: Outcome) -> Self {
        Event {
            host_calls: Vec::new(),
            outcome,
        }
    }
}

/// A call that reached the host.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HostCall {
    /// The function's name.
    pub name: String,
    /// What it was given.
    pub args: Vec<Value>,
}

/// How a step ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Outcome {
    /// It returned these: none for an instantiation, one for a global.
    Values(Vec<Value>),
    /// The memory that it looked at.
    Memory(MemoryImage),
    /// It trapped, for this reason if the engine tells reasons apart.
    Trap(Option<Trap>),
    /// A script printed this line.
    Line(String),
    /// A script ended by an error that nothing caught, of this kind.
    Thrown(String),
    /// An import had the wrong type.
    Unlinkable,
    /// Its instance had failed to come about.
    Skipped,
    /// The engine has no way to look at this; it matches anything.
    Unseen,
    /// Neither this step nor any after it proves anything.
    Inconclusive(Doubt),
}

impl Outcome {
    /// Whether `actual` is certain to be what this outcome asks for.
    pub fn permits(&self, actual: &Outcome) -> bool {
        match (self, actual) {
            (Self::Values(wanted), Self::Values(values)) => {
                wanted.len() == values.len()
                    && wanted.iter().zip(values).all(|(w, &v)| w.permits(v))
            }
            (Self::Trap(None), Self::Trap(_)) | (Self::Trap(_), Self::Trap(None)) => true,
            _ => self == actual,
        }
    }
}

/// Why a step proves nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Doubt {
    /// Calls went deeper than the engine allows.
    StackExhausted,
    /// A memory or table was larger than the engine allows.
    OutOfMemory,
    /// The oracle used up its steps.
    StepLimit,
    /// A branch, an address or a trap depended on bits that the specification leaves open.
    OpenBits,
    /// The program depends on something that its language leaves undefined.
    Undefined,
    /// The program has nothing that a host would call.
    NoMain,
}

macro_rules! traps {
    ($($trap:ident $message:literal,)*) => {
        /// Why code trapped.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Trap {
            $(#[doc = concat!("\"", $message, "\"")] $trap,)*
        }

        impl Trap {
            /// Every reason, in the order of their discriminants.
            pub const ALL: &[Trap] = &[$(Self::$trap),*];

            /// How the specification's tests word it.
            pub const fn message(self) -> &'static str {
                match self { $(Self::$trap => $message,)* }
            }
        }
    };
}

traps! {
    Unreachable "unreachable",
    DivideByZero "integer divide by zero",
    IntegerOverflow "integer overflow",
    InvalidConversion "invalid conversion to integer",
    MemoryOutOfBounds "out of bounds memory access",
    TableOutOfBounds "out of bounds table access",
    UndefinedElement "undefined element",
    UninitializedElement "uninitialized element",
    SignatureMismatch "indirect call type mismatch",
}

impl Trap {
    /// The reason that a message in the words of the specification's tests starts with.
    pub fn from_message(message: &str) -> Option<Trap> {
        let mut traps = Self::ALL.iter().copied();
        traps.find(|trap| message.starts_with(trap.message()))
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StackExhausted => "call stack exhausted",
            Self::OutOfMemory => "out of memory",
            Self::StepLimit => "too many steps for the oracle",
            Self::OpenBits => "it depends on bits of a NaN that the specification leaves open",
            Self::NoMain => "it has no public `main`, so nothing runs",
            Self::Undefined => "it depends on something that has no one meaning",
        })
    }
}

impl fmt::Display for HostCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_call(f, &self.name, &self.args)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Values(values) if values.is_empty() => f.write_str("ok"),
            Self::Values(values) => write_list(f, values),
            Self::Memory(image) => image.fmt(f),
            Self::Trap(Some(trap)) => write!(f, "trap: {}", trap.message()),
            Self::Trap(None) => f.write_str("trap"),
            Self::Line(line) => write!(f, "{line:?}"),
            Self::Thrown(error) => write!(f, "error: {error}"),
            Self::Unlinkable => f.write_str("incompatible import"),
            Self::Skipped => f.write_str("skipped"),
            Self::Unseen => f.write_str("not visible"),
            Self::Inconclusive(doubt) => write!(f, "inconclusive: {doubt}"),
        }
    }
}

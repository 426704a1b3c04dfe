//! Where an instruction came from.

use std::fmt;
use std::panic::Location;

/// The operation of the program being compiled. The compiler chooses what the numbers mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    /// The function, or other unit of compilation.
    pub unit: u32,
    /// The operation within it.
    pub operation: u32,
}

/// The name of a MacroAssembler operation, such as `add32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallName {
    pub(crate) stem: &'static str,
    pub(crate) suffix: Suffix,
}

/// The part of a name that tells what the operation works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Suffix {
    None,
    Bits(u8),
    Float,
    Double,
}

impl fmt::Display for CallName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.stem)?;
        match self.suffix {
            Suffix::None => Ok(()),
            Suffix::Bits(bits) => write!(f, "{bits}"),
            Suffix::Float => f.write_str("_float"),
            Suffix::Double => f.write_str("_double"),
        }
    }
}

/// All that is known of the origin of one machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// The operation that was being compiled.
    pub source: Source,
    /// The line of the compiler that called the MacroAssembler.
    pub caller: &'static Location<'static>,
    /// What it called.
    pub call: CallName,
    /// How many instructions that call had emitted before this one.
    pub step: u32,
    /// The line of the MacroAssembler that chose the instruction.
    pub chooser: &'static Location<'static>,
}

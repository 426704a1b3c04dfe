//! Where an instruction came from.

use std::fmt;
use std::panic::Location;

use crate::layout::Position;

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

/// The sites of all instructions so far. What a call's instructions share is kept once.
#[derive(Default)]
pub(crate) struct Origins {
    pub source: Source,
    calls: Vec<Call>,
    instructions: Vec<(Position, &'static Location<'static>)>,
}

struct Call {
    source: Source,
    caller: &'static Location<'static>,
    name: CallName,
    first_instruction: usize,
}

impl Origins {
    pub fn clear(&mut self) {
        self.source = Source::default();
        self.calls.clear();
        self.instructions.clear();
    }

    #[inline]
    pub fn begin_call(&mut self, name: CallName, caller: &'static Location<'static>) {
        let (source, first_instruction) = (self.source, self.instruction_count());
        self.calls.push(Call {
            source,
            caller,
            name,
            first_instruction,
        });
    }

    pub fn current_call(&self) -> Option<(&'static Location<'static>, CallName)> {
        self.calls.last().map(|call| (call.caller, call.name))
    }

    #[inline]
    pub fn add_instruction(&mut self, position: Position, chooser: &'static Location<'static>) {
        self.instructions.push((position, chooser));
    }

    #[inline]
    pub fn instruction_count(&self) -> usize {
        self.instructions.len()
    }

    pub fn sites(&self) -> impl Iterator<Item = (Position, Site)> {
        let ends = self.calls.iter().skip(1).map(|next| next.first_instruction);
        let calls = self
            .calls
            .iter()
            .zip(ends.chain([self.instruction_count()]));
        calls.flat_map(|(call, end)| {
            let steps = (0..).zip(&self.instructions[call.first_instruction..end]);
            steps.map(|(step, &(position, chooser))| {
                let Call {
                    source,
                    caller,
                    name,
                    ..
                } = *call;
                (
                    position,
                    Site {
                        source,
                        caller,
                        call: name,
                        step,
                        chooser,
                    },
                )
            })
        })
    }
}

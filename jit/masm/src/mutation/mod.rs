//! Mutants: instructions that are changed on their way to the encoder, with no rebuild.

mod change;
mod trace;

use std::collections::HashMap;
use std::fmt;
use std::panic::Location;
use std::str::FromStr;
use std::sync::LazyLock;

use iced_x86::{Instruction, Mnemonic};

pub use self::change::Change;
pub use self::trace::{Reach, Trace};
use crate::site::CallName;

/// One change to every instruction of one kind that one call in a compiler emits.
///
/// Its name is as in `jit/wasm/src/lower/numeric.rs:57:14:add32:lea:width`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mutant {
    /// The line of the call. It comes first, so that a sorted list can be searched by it.
    pub line: u32,
    /// Its column, from 1.
    pub column: u32,
    /// Its file, from the folder `jit` on.
    pub file: String,
    /// The MacroAssembler's operation, such as `add32`.
    pub operation: String,
    mnemonic: Mnemonic,
    /// What happens to the instruction.
    pub change: Change,
}

/// An instruction on its way to the encoder.
#[derive(Clone, Copy)]
pub(crate) struct Emitted<'a> {
    pub caller: &'static Location<'static>,
    pub call: CallName,
    pub instruction: &'a Instruction,
    /// Whether the flags of a comparison are read only for equality.
    pub is_symmetric: bool,
}

impl Emitted<'_> {
    fn file(&self) -> &'static str {
        let path = self.caller.file();
        &path[path.rfind("jit/").unwrap_or(0)..]
    }

    /// The mutants that fit it.
    fn mutants(&self) -> Vec<Mutant> {
        let fits = |change: &Change| change.apply(self.instruction, self.is_symmetric).is_some();
        let mutant = |change| Mutant {
            line: self.caller.line(),
            column: self.caller.column(),
            file: self.file().into(),
            operation: self.call.to_string(),
            mnemonic: self.instruction.mnemonic(),
            change,
        };
        Change::ALL.into_iter().filter(fits).map(mutant).collect()
    }

    /// What a sorted list of mutants makes of it.
    pub fn mutated(&self, mutants: &[Mutant]) -> Option<Instruction> {
        let place = (self.caller.line(), self.caller.column());
        let first = mutants.partition_point(|it| (it.line, it.column) < place);
        let here = mutants[first..]
            .iter()
            .take_while(|it| (it.line, it.column) == place);
        let mut aimed = here.filter(|it| {
            it.mnemonic == self.instruction.mnemonic()
                && it.file == self.file()
                && it.operation == self.call.to_string()
        });
        let changed = aimed.find_map(|it| it.change.apply(self.instruction, self.is_symmetric));
        changed.unwrap_or(Some(*self.instruction))
    }
}

fn lower_case(mnemonic: Mnemonic) -> String {
    format!("{mnemonic:?}").to_lowercase()
}

impl Mutant {
    /// The instruction that it changes, such as `lea`.
    pub fn instruction(&self) -> String {
        lower_case(self.mnemonic)
    }
}

impl fmt::Display for Mutant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Mutant {
            file,
            line,
            column,
            operation,
            change,
            ..
        } = self;
        write!(
            f,
            "{file}:{line}:{column}:{operation}:{}:{}",
            self.instruction(),
            change.name()
        )
    }
}

impl FromStr for Mutant {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        static MNEMONICS: LazyLock<HashMap<String, Mnemonic>> =
            LazyLock::new(|| Mnemonic::values().map(|it| (lower_case(it), it)).collect());
        let [file, line, column, operation, mnemonic, change] = Vec::from_iter(name.split(':'))[..]
        else {
            return Err(());
        };
        Ok(Mutant {
            line: line.parse().or(Err(()))?,
            column: column.parse().or(Err(()))?,
            file: file.into(),
            operation: operation.into(),
            mnemonic: *MNEMONICS.get(mnemonic).ok_or(())?,
            change: Change::ALL
                .into_iter()
                .find(|it| it.name() == change)
                .ok_or(())?,
        })
    }
}

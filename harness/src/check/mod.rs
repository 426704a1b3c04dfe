//! Sweeps that hold single operations against the oracle, to catch one wrong instruction.
//!
//! A campaign finds a rare wrong operation by luck. These checks go through every operation in
//! every form on purpose, and give a [`Row`] for each.

#[cfg(feature = "core")]
mod machine;
mod operators;
mod references;
mod row;
mod values;

#[cfg(feature = "core")]
pub(crate) use machine::serve;
pub use row::{Blame, Coverage, Outcome, Row, Subject, csv, summary};

use crate::wasm::Wasm;
use crate::{Setup, Tester};
use anyhow::Result;

/// What to check.
#[derive(Clone, Debug)]
pub struct Check {
    /// The workers, and any deliberate fault.
    pub setup: Setup,
    /// Decides the random operands.
    pub seed: u64,
    /// Only the operations whose names have this in them are checked.
    pub only: String,
}

impl Check {
    /// Holds the oracle's model of each width-sensitive operator against the bit-by-bit one.
    pub fn references(&self) -> Vec<Row> {
        references::sweep(self)
    }

    /// Runs every wasm operator in every operand form on each tier of these engines.
    pub fn operators(&self, testers: &[Tester<Wasm>]) -> Result<Vec<Row>> {
        operators::sweep(self, testers)
    }

    /// Runs every operation of the core's MacroAssembler in every operand form.
    #[cfg(feature = "core")]
    pub fn macro_assembler(&self) -> Result<Vec<Row>> {
        machine::sweep(self, machine::masm::jobs())
    }

    /// Calls into and out of the core's code, under both of the host's conventions.
    #[cfg(feature = "core")]
    pub fn conventions(&self) -> Result<Vec<Row>> {
        machine::sweep(self, machine::abi::jobs())
    }

    fn includes(&self, subject: &Subject) -> bool {
        subject.operation.contains(&self.only)
    }
}

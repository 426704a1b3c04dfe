//! Runs raw MacroAssembler code for `tierdiff check`, and tells what it did.
//!
//! The judging is left to the harness. The code that runs here is the code under test, and may do
//! anything to its process, so the harness calls this crate only in workers.

pub mod abi;
mod rig;

pub use rig::{Exits, MEMORY_BYTES, Rig, State};

//! The core's WebAssembly tiers: an interpreter in machine code, and a one-pass compiler.
//!
//! A [`Runtime`] is a [`Store`](tierdiff_languages::wasm::Store) that runs everything in one
//! [`Tier`]. The tiers share a calling convention and a frame layout (`abi`), the layout of an
//! instance (`context`) and the code for each operator (`lower`). Every check is explicit, so a
//! signal always means a bug.

mod abi;
mod baseline;
mod body;
mod context;
mod disassemble;
mod interp;
mod lower;
mod os;
mod runtime;
mod tier;

pub use disassemble::disassemble;
pub use runtime::Runtime;
pub use tier::Tier;
pub use tierdiff_masm::{CpuFeatures, Fault, Settings, UnknownFault};

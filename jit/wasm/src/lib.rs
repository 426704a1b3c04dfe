//! The core's WebAssembly tiers: an interpreter in machine code, a one-pass compiler, and a front
//! end for the shared optimiser.
//!
//! A [`Runtime`] is a [`Store`](tierdiff_languages::wasm::Store) that runs everything in one
//! [`Tier`]. The tiers share a calling convention (`abi`) and the layout of an instance (`context`).
//! The lower two also share their frames and the code for each operator (`lower`). Every check is
//! explicit, so a signal always means a bug.

mod abi;
mod baseline;
mod body;
mod context;
mod disassemble;
mod interp;
mod lower;
mod optimizing;
mod runtime;
mod tier;

pub use disassemble::disassemble;
pub use runtime::Runtime;
pub use tier::Tier;
pub use tierdiff_jit_common::{BadSetting, Convention, Settings, Thresholds};
pub use tierdiff_masm::{CpuFeatures, Fault, UnknownFault};
pub use tierdiff_optimizer::{Options, Pass, Passes, Rewrite};

/// Why the core takes no module that is not [`Module::is_scalar`](tierdiff_languages::wasm::Module::is_scalar).
pub const NOT_SCALAR: &str = "the core has neither SIMD nor tail calls";

//! Turns a string of choices into a case that is likely to expose a wrong result.
//!
//! Any byte string gives a valid case that terminates, so a coverage-guided fuzzer can supply the
//! choices as well as a seed can.

#![forbid(unsafe_code)]

mod choices;
pub mod js;
pub mod pawn;
pub mod regex;
pub mod wasm;

pub use choices::choices;

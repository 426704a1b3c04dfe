//! What a case means: reference evaluators, written to be obviously right.
//!
//! They share no operator semantics with the JIT that they judge.

#![forbid(unsafe_code)]

pub mod js;
mod model;
pub mod pawn;
pub mod regex;
pub mod wasm;

pub use model::Model;

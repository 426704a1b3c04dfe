//! What a case means: reference evaluators, written to be obviously right.
//!
//! They share no operator semantics with the JIT that they judge.

#![forbid(unsafe_code)]

mod model;
pub mod wasm;

pub use model::Model;

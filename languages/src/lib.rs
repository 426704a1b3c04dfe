//! What a case is: each language's tree, reader and printer, and the observation of a run.
//!
//! Nothing here gives an operator a meaning. The oracles and the JIT each do that on their own,
//! which is what makes comparing them worth something.

#![forbid(unsafe_code)]

pub mod js;
pub mod observation;
pub mod pawn;
pub mod regex;
pub mod wasm;

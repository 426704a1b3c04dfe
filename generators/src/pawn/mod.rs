//! The Pawn generators: one of typed source, and one of bytecode that no compiler emits.

pub mod bytecode;
pub mod source;

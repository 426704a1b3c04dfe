//! The language `pawn`.

pub mod bytecode;

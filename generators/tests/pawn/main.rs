//! What every generated Pawn case promises.

mod bytecode;
mod source;

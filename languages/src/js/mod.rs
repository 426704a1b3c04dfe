//! The language `js`: the subset of JavaScript whose every result the specification fixes.

pub mod builtins;
mod operators;
pub mod scope;
mod text;
mod tree;

pub use operators::{BinaryOp, LogicalOp, UnaryOp, UpdateOp};
pub use text::{Name, Text, number_to_string};
pub use tree::*;

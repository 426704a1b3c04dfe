//! The language `js`: the subset of JavaScript whose every result the specification fixes.

pub mod builtins;
mod operators;
mod printer;
mod reader;
mod resolver;
pub mod scope;
mod text;
mod tree;
pub mod walk;

pub use operators::{BinaryOp, LogicalOp, UnaryOp, UpdateOp};
pub use printer::print;
pub use reader::{Cause, MAX_BYTES, ReadError, on_deep_stack, read, with_stack};
pub use text::{Name, Text, number_to_string};
pub use tree::*;

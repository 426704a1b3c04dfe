//! Typed SourcePawn: the part of the language that tierdiff compiles by itself.
//!
//! A [`Program`] prints as a `.sp` file that spcomp accepts, [`read`] takes such a file back, and
//! [`lower`] compiles it. spcomp can so be compared with a compiler that shares nothing with it.
//! Any other `.sp` file is known only by its [`syntax`].

mod lower;
mod ops;
mod print;
mod read;
pub mod syntax;
mod tree;
mod types;
mod walk;

pub use lower::lower;
pub use ops::{Class, Op, Spelling};
pub use read::{ReadError, read};
pub use tree::{Action, Block, Expr, Function, FunctionId, Kind, Program, Stmt};
pub use tree::{Storage, Variable, VariableId};
pub use types::{Base, MAX_RANK, Struct, Type};
pub use walk::{Usage, each_expr, each_expr_mut, each_stmt, each_stmt_mut};

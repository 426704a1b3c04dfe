//! The oracle for WebAssembly 2.0 with tail calls: the specification's stack machine, bounded in
//! steps and depth, which also keeps track of the bits that the specification leaves open.

pub mod bitwise;
mod execute;
mod expect;
mod machine;
mod memory;
mod model;
pub mod numeric;
pub mod vector;
mod word;

pub use execute::{Tracer, Visit};
pub use expect::{Expectation, Patience, expect, expect_with};
pub use machine::Machine;
pub use word::Word;

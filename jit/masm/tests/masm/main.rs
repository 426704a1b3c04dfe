//! Runs what the MacroAssembler emits, and holds it against plain Rust.

mod code;
mod floats;
mod integers;
mod machine;
mod predicates;

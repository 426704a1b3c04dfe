//! Every call in the core's compilers that emits machine code.
//!
//! The list is made from the source, so it also has the calls that no program has ever reached.

#![forbid(unsafe_code)]

/// A call of the MacroAssembler, or of a helper that passes its caller on to that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// Its file, from the folder `jit` on.
    pub file: &'static str,
    /// Its line.
    pub line: u32,
    /// Its column, from 1.
    pub column: u32,
    /// The function that it is in.
    pub function: &'static str,
    /// Its text, from the name that it calls.
    pub call: &'static str,
}

/// All of them, by file, line and column.
pub static SITES: &[Site] = include!(concat!(env!("OUT_DIR"), "/sites.rs"));

//! SourcePawn: the bytecode of a plugin, its container (SMX), and its source.
//!
//! A [`Plugin`] names jump targets by labels and functions by number, never by code offset. No
//! program can see an offset, so one type serves the reader, the writer, the generators and the
//! reducer. What runs is a [`Verified`] plugin.

mod error;
mod natives;
mod ops;
mod plugin;
mod print;
mod read;
mod run;
pub mod source;
mod verify;
mod write;

pub use error::{LoadError, RunError};
pub use natives::{Native, StringFlags};
pub use ops::{Class, Op, Operand};
pub use plugin::{CaseTable, Format, Function, Instr, Label, Plugin, Public};
pub use read::is_smx;
pub use run::{End, MAX_OUTPUT, Run, without_traces};
pub use verify::{FrameLayout, Verified};

/// The most that a plugin's memory may take, in bytes.
pub const MAX_SIZE: u32 = 256 << 20;

/// How far above the frame pointer the first argument lies. Below it are the count of arguments
/// and two cells that belong to the machine.
pub const FIRST_ARGUMENT: i32 = 12;

const MAGIC: [u8; 4] = *b"FFPS";
const HEADER_BYTES: usize = 24;
const SECTION_ROW_BYTES: usize = 12;

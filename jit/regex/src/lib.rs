//! The core's regular expression tiers: a backtracking bytecode machine, and a compiler to machine
//! code in the manner of JavaScriptCore's Yarr.
//!
//! ```
//! use tierdiff_jit_regex::{Machine, Settings, Subject, Tier};
//! use tierdiff_languages::regex::Regex;
//!
//! let mut machine = Machine::new(&Settings::default())?;
//! let pattern = machine.compile(&Regex::from_source("(b+)c", "i")?, Tier::Baseline);
//! let captures = machine.find(pattern, Subject::Latin1(b"aBbc"), 0)?;
//! assert_eq!(captures, Some(vec![Some(1..4), Some(1..3)]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod baseline;
mod case;
mod disassemble;
mod interp;
mod machine;
mod set;
mod subject;
mod term;

pub use disassemble::disassemble;
pub use machine::{Error, Machine, Pattern, Tier};
pub use subject::Subject;
pub use tierdiff_jit_common::Settings;

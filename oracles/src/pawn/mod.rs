//! The checked Pawn machine.
//!
//! Real tiers differ in where they put the heap and the stack, in which registers they destroy and
//! in what unwritten memory holds. So every register and cell here knows whether it holds a number,
//! an address (and of which call's heap or frame), or nothing dependable. Such values may be moved
//! and computed with freely. A run is inconclusive only once one decides a branch, an address, an
//! error or the output.

mod access;
mod arrays;
mod callbacks;
mod execute;
mod machine;
mod memory;
mod natives;
mod operators;
pub mod source;
mod value;

pub use operators::{binary, branches, divide, float, unary};

use machine::{Machine, Stop};
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::{End, Op, Run, Verified};

/// What the oracle makes of a plugin.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// What it must print, and how it must end.
    pub run: Run,
    /// The instructions executed, and the cells that they moved in bulk.
    pub steps: u64,
    /// If it has no one meaning, the instruction that showed it, and why.
    pub cause: Option<String>,
    executed: [bool; 256],
}

impl Evaluation {
    /// Whether an instruction with this opcode ran.
    pub fn executed(&self, op: Op) -> bool {
        self.executed[op as usize]
    }
}

/// Runs `main`, for at most `max_steps`.
pub fn run(plugin: &Verified, max_steps: u64) -> Evaluation {
    let mut machine = Machine::new(plugin, max_steps);
    let mut cause = None;
    let end = match plugin.main().map(|main| machine.invoke(main, &[])) {
        None => End::Returned(0),
        Some(Ok(result)) => result.number().map_or(End::ReturnedAnything, End::Returned),
        Some(Err(Stop::Error(error))) => error.into(),
        Some(Err(Stop::Limit(doubt))) => End::Inconclusive(doubt),
        Some(Err(Stop::Undefined(why))) => {
            cause = Some(format!("{} {why}", machine.place()));
            End::Inconclusive(Doubt::Undefined)
        }
    };
    let output = machine.output;
    Evaluation {
        run: Run { output, end },
        steps: machine.steps,
        cause,
        executed: machine.executed,
    }
}

//! The core's Pawn tiers.
//!
//! `interp` runs the bytecode as it is. The two compilers first lower it to [`steps`], in which the
//! stack has become fixed cells of the frame. All three share the natives, and one rule: whatever a
//! plugin does, every address that it makes is checked against its own memory.

mod baseline;
mod blocks;
mod disassemble;
mod gateway;
mod host;
mod interp;
mod optimizing;
mod runtime;
mod steps;

pub use disassemble::disassemble;
pub use runtime::{Error, Runtime};
pub use tierdiff_jit_common::Settings;

/// A way to run a plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Interprets the bytecode.
    Interp,
    /// Compiles it in one pass, with PRI and ALT in eax and edx.
    Baseline,
    /// Compiles it through the shared optimiser.
    Optimizing,
}

impl Tier {
    /// Every tier, the lowest first.
    pub const ALL: &[Tier] = &[Tier::Interp, Tier::Baseline, Tier::Optimizing];

    /// What the command line calls it.
    pub const fn name(self) -> &'static str {
        ["interp", "baseline", "optimizing"][self as usize]
    }
}

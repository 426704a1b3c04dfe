//! The ways in which the core runs wasm.

/// An interpreter or a compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    /// Threaded bytecode, run by handlers that are assembled at start-up.
    Interp,
    /// Machine code, compiled in one pass.
    Baseline,
}

impl Tier {
    /// Every tier, lowest first.
    pub const ALL: &[Tier] = &[Tier::Interp, Tier::Baseline];

    /// What the command line calls it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Interp => "interp",
            Self::Baseline => "baseline",
        }
    }

    /// Its bit in a set of tiers.
    pub(crate) const fn bit(self) -> u32 {
        1 << self as u32
    }
}

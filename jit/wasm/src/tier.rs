//! The ways in which the core runs wasm.

/// An interpreter, a compiler, or all of them in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    /// Threaded bytecode, run by handlers that are assembled at start-up.
    Interp,
    /// Machine code, compiled in one pass.
    Baseline,
    /// Machine code from the shared optimiser.
    Optimizing,
    /// Each function climbs through those three as it is called and as its loops run.
    Tiered,
}

impl Tier {
    /// Every tier, lowest first.
    pub const ALL: &[Tier] = &[Tier::Interp, Tier::Baseline, Tier::Optimizing, Tier::Tiered];

    /// What the command line calls it.
    pub const fn name(self) -> &'static str {
        ["interp", "baseline", "optimizing", "tiered"][self as usize]
    }

    /// Its bit in a set of tiers.
    pub(crate) const fn bit(self) -> u32 {
        1 << self as u32
    }
}

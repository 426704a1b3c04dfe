//! The ways in which the core runs a script.

/// One way to run a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// The interpreter alone.
    Interp,
    /// The template compiler, for each function at its first call.
    Baseline,
    /// The interpreter, and then code that speculates on what that saw, with few passes.
    Speculative,
    /// The same with the whole optimiser.
    Optimizing,
    /// Each of the others in turn, as a function warms up.
    Tiered,
}

impl Tier {
    /// All of them, lowest first.
    pub const ALL: &[Self] = &[
        Self::Interp,
        Self::Baseline,
        Self::Speculative,
        Self::Optimizing,
        Self::Tiered,
    ];

    /// What the command line calls it.
    pub const fn name(self) -> &'static str {
        ["interp", "baseline", "speculative", "optimizing", "tiered"][self as usize]
    }
}

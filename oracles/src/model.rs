//! Which account of the numeric operators an oracle follows.

/// An account of the numeric operators.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Model {
    /// Rust's own arithmetic.
    #[default]
    Usual,
    /// A slow one that handles a bit at a time, so that no type's width or sign can come into it.
    /// It arbitrates when a tier and the usual model disagree.
    BitByBit,
    /// The usual one with a deliberate bug, which shows that the blame falls where it should.
    ClzMask,
}

impl Model {
    /// The faulty models, each with its name and what goes wrong.
    pub const FAULTS: &[(Self, &str, &str)] = &[(
        Self::ClzMask,
        "oracle-clz-mask",
        "The oracle's own count of leading zeros builds its mask from a 32-bit signed `long`",
    )];

    /// The faulty model with this name.
    pub fn with_fault(name: &str) -> Option<Self> {
        let mut faults = Self::FAULTS.iter();
        faults.find(|fault| fault.1 == name).map(|fault| fault.0)
    }

    /// The name of its deliberate bug, if it has one.
    pub fn fault(self) -> Option<&'static str> {
        let mut faults = Self::FAULTS.iter();
        faults.find(|fault| fault.0 == self).map(|fault| fault.1)
    }
}

//! What changes the optimiser's work.

use crate::rewrite::Pass;

/// By default: every register, every pass, unlimited fuel and no verification.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The most registers of each bank that values may be kept in. Fewer than
    /// [`Self::FEWEST_REGISTERS`] count as that many.
    pub registers: Option<u8>,
    /// The passes that are switched off.
    pub off: Passes,
    /// The most rewrites to perform.
    pub fuel: Option<u64>,
    /// Whether to check the MIR after each pass, and the register allocation. A failure panics.
    pub verify: bool,
}

impl Options {
    /// What the most demanding instruction needs: an operand, and the two parts of an address.
    pub const FEWEST_REGISTERS: u8 = 3;
}

/// A set of passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Passes(u16);

impl Passes {
    /// Whether the pass is a member.
    #[inline]
    pub const fn contains(self, pass: Pass) -> bool {
        self.0 & 1 << pass as u16 != 0
    }

    /// The members, in the order in which they run.
    pub fn iter(self) -> impl Iterator<Item = Pass> {
        Pass::ALL
            .iter()
            .copied()
            .filter(move |&pass| self.contains(pass))
    }
}

impl FromIterator<Pass> for Passes {
    fn from_iter<I: IntoIterator<Item = Pass>>(passes: I) -> Self {
        Self(
            passes
                .into_iter()
                .fold(0, |set, pass| set | 1 << pass as u16),
        )
    }
}

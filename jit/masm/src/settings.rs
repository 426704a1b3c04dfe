//! What changes the code that the core emits.

use std::fmt;
use std::sync::Arc;

use crate::fault::Fault;
use crate::mutation::{Mutant, Trace};

/// The choices that every tier compiles under. By default: all that the host has, and no fault.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The instruction set extensions that may be used, if the host has them.
    pub features: CpuFeatures,
    /// A deliberate bug to switch on.
    pub fault: Option<Fault>,
    /// What mutation testing does to the code.
    pub instruments: Instruments,
}

/// The means of mutation testing. By default there are none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instruments {
    /// The mutants that are switched on, in order.
    pub mutants: Arc<[Mutant]>,
    /// Where the code records which of its instructions run.
    pub trace: Option<Trace>,
}

macro_rules! cpu_features {
    ($($(#[$doc:meta])* $field:ident $name:tt,)*) => {
        /// Extensions beyond plain x86_64. Every operation has a fallback that needs none.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct CpuFeatures {
            $($(#[$doc])* pub $field: bool,)*
        }

        impl CpuFeatures {
            /// Plain x86_64, which has SSE2.
            pub const NONE: Self = Self { $($field: false),* };
            /// Every extension.
            pub const ALL: Self = Self { $($field: true),* };

            /// How many there are.
            pub const COUNT: u32 = [$($name),*].len() as u32;

            /// A feature for each of the low bits, in the order of the fields.
            pub fn from_mask(mask: u32) -> Self {
                let mut bits = (0..).map(|bit| mask >> bit & 1 == 1);
                Self { $($field: bits.next() == Some(true)),* }
            }

            /// Those of these features that this machine has.
            pub fn on_host(self) -> Self {
                Self { $($field: self.$field && std::is_x86_feature_detected!($name)),* }
            }

            /// These features and the one with this name, if there is one.
            pub fn with(self, name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self { $field: true, ..self }),)*
                    _ => None,
                }
            }

            /// The names of the features that are on.
            pub fn names(self) -> impl Iterator<Item = &'static str> {
                [$(self.$field.then_some($name)),*].into_iter().flatten()
            }
        }
    };
}

cpu_features! {
    /// Counting leading zeros.
    lzcnt "lzcnt",
    /// Counting trailing zeros.
    bmi1 "bmi1",
    /// Shifts by any register, and rotations into another.
    bmi2 "bmi2",
    /// Counting ones.
    popcnt "popcnt",
    /// Rounding floats to whole numbers.
    sse41 "sse4.1",
    /// Float instructions with three operands.
    avx "avx",
}

impl CpuFeatures {
    /// All that this machine has.
    pub fn host() -> Self {
        Self::ALL.on_host()
    }
}

impl Default for CpuFeatures {
    fn default() -> Self {
        Self::host()
    }
}

impl fmt::Display for CpuFeatures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::NONE {
            return f.write_str("none");
        }
        f.write_str(&self.names().collect::<Vec<_>>().join(","))
    }
}

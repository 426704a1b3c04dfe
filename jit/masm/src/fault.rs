//! The catalogue of named faults: deliberate bugs, each of a kind that real JITs have had, which
//! show that a campaign can find one. Each has a one-line hook where the code is emitted.

use std::fmt;
use std::str::FromStr;

macro_rules! catalogue {
    ($($variant:ident $name:literal $description:literal,)*) => {
        /// A deliberate bug in the core.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Fault {
            $(#[doc = $description] $variant,)*
        }

        impl Fault {
            /// The whole catalogue.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// What the command line calls it.
            pub const fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// What goes wrong, in one line.
            pub const fn description(self) -> &'static str {
                [$($description),*][self as usize]
            }
        }
    };
}

catalogue! {
    ClzWidth "clz-width" "A 32-bit count of leading zeros is done on the whole 64-bit register",
    RotateMask "rotate-mask" "The constant count of a 64-bit rotation keeps only five bits",
    Imm32Sign "imm32-sign" "64-bit arithmetic sign-extends a constant between 2^31 and 2^32",
    FloatNeParity "float-ne-parity" "Float != ignores the parity flag, so it is false for a NaN",
    LazyLocal "lazy-local" "A local that was read earlier shows the value of a later local.set",
    DivShift "div-shift" "Signed division by a power of two is a bare shift, which rounds down",
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Fault {
    type Err = UnknownFault;

    fn from_str(name: &str) -> Result<Self, UnknownFault> {
        let fault = Self::ALL.iter().find(|fault| fault.name() == name);
        fault.copied().ok_or_else(|| UnknownFault(name.to_owned()))
    }
}

/// A name that is not in the catalogue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownFault(String);

impl fmt::Display for UnknownFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Fault::ALL.iter().map(|fault| fault.name()).collect();
        write!(
            f,
            "no fault is named `{}`; the faults are {}",
            self.0,
            names.join(", ")
        )
    }
}

impl std::error::Error for UnknownFault {}

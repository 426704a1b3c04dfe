//! The proposals that the oracle covers, which an old engine may lack.

use serde::{Deserialize, Serialize};

/// One addition to WebAssembly 1.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    /// `i32.extend8_s` and its kin.
    SignExtension,
    /// `i32.trunc_sat_f32_s` and its kin.
    SaturatingConversions,
    /// Several results, and blocks with parameters.
    MultiValue,
    /// `memory.copy`, `table.init` and their kin, and passive segments.
    BulkMemory,
    /// References as values, table instructions, and several tables.
    ReferenceTypes,
    /// Vectors of 128 bits, without the relaxed operators.
    Simd,
    /// `return_call` and `return_call_indirect`.
    TailCalls,
}

impl Feature {
    /// Every feature.
    pub const ALL: [Feature; 7] = [
        Self::SignExtension,
        Self::SaturatingConversions,
        Self::MultiValue,
        Self::BulkMemory,
        Self::ReferenceTypes,
        Self::Simd,
        Self::TailCalls,
    ];
}

/// A set of features. The default has them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Feature>", into = "Vec<Feature>")]
pub struct Features(u8);

impl Features {
    /// WebAssembly 1.0.
    pub const NONE: Features = Features(0);
    /// WebAssembly 2.0 without SIMD, which is what the core has.
    pub const SCALAR: Features = Features((1 << Feature::Simd as u8) - 1);
    /// WebAssembly 2.0 with tail calls.
    pub const ALL: Features = Features((1 << Feature::ALL.len()) - 1);

    /// Whether `feature` is in the set.
    #[inline]
    pub fn has(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u8 != 0
    }

    /// The features that both sets have.
    pub fn intersection(self, other: Features) -> Features {
        Features(self.0 & other.0)
    }

    /// The features in the set.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.into_iter().filter(move |&f| self.has(f))
    }

    /// The same set for wasmparser's validator.
    pub fn to_wasmparser(self) -> wasmparser::WasmFeatures {
        use wasmparser::WasmFeatures as Flags;
        self.iter().fold(Flags::WASM1, |flags, feature| {
            flags.union(match feature {
                Feature::SignExtension => Flags::SIGN_EXTENSION,
                Feature::SaturatingConversions => Flags::SATURATING_FLOAT_TO_INT,
                Feature::MultiValue => Flags::MULTI_VALUE,
                Feature::BulkMemory => Flags::BULK_MEMORY,
                Feature::ReferenceTypes => Flags::REFERENCE_TYPES,
                Feature::Simd => Flags::SIMD,
                Feature::TailCalls => Flags::TAIL_CALL,
            })
        })
    }
}

impl Default for Features {
    fn default() -> Self {
        Self::ALL
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        Features(features.into_iter().fold(0, |set, f| set | 1 << f as u8))
    }
}

impl From<Vec<Feature>> for Features {
    fn from(features: Vec<Feature>) -> Self {
        features.into_iter().collect()
    }
}

impl From<Features> for Vec<Feature> {
    fn from(features: Features) -> Self {
        features.iter().collect()
    }
}

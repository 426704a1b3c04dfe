//! Which characters flag `i` takes for each other.

use crate::set::{CharSet, Span};
use std::sync::LazyLock;
use tierdiff_languages::regex::casing::{self, Cased};

/// Every ordered pair of different characters that match each other, sorted.
pub struct Partners(Vec<(u32, u32)>);

impl Partners {
    /// Those of patterns with or without flag `u`.
    pub fn get(unicode: bool) -> &'static Self {
        static BY_FOLDING: LazyLock<Partners> =
            LazyLock::new(|| Partners::by(|cased| cased.folded));
        static BY_UPPER_CASE: LazyLock<Partners> = LazyLock::new(|| {
            Partners::by(|cased| {
                let is_ascii = cased.code_point < 0x80;
                let counts = |&upper: &u32| upper < 0x10000 && (upper < 0x80) == is_ascii;
                cased.upper.filter(counts).unwrap_or(cased.code_point)
            })
        });
        if unicode { &BY_FOLDING } else { &BY_UPPER_CASE }
    }

    fn by(key: fn(&Cased) -> u32) -> Self {
        let mut keyed = Vec::from_iter(
            casing::all()
                .iter()
                .map(|cased| (key(cased), cased.code_point)),
        );
        keyed.sort_unstable();
        let mut pairs = Vec::new();
        for family in keyed.chunk_by(|a, b| a.0 == b.0) {
            for one in family {
                pairs.extend(
                    family
                        .iter()
                        .filter(|&other| other != one)
                        .map(|other| (one.1, other.1)),
                );
            }
        }
        pairs.sort_unstable();
        Self(pairs)
    }

    pub fn are_alike(&self, a: u32, b: u32) -> bool {
        a == b || self.0.binary_search(&(a, b)).is_ok()
    }

    /// The characters of a span, and all that match one of them.
    pub fn closure(&self, (first, last): Span) -> CharSet {
        let from_first = &self.0[self.0.partition_point(|pair| pair.0 < first)..];
        let partners = from_first
            .iter()
            .take_while(|pair| pair.0 <= last)
            .map(|pair| pair.1);
        let outside = partners.filter(|partner| !(first..=last).contains(partner));
        outside
            .map(|partner| (partner, partner))
            .chain([(first, last)])
            .collect()
    }
}

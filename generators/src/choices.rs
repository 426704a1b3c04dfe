//! Where a generator's decisions come from.

use arbitrary::Unstructured;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// More than a case of full size consumes.
const CHOICE_BYTES: usize = 64 << 10;

/// The choices of case number `case` in the campaign with this seed.
pub fn choices(seed: u64, case: u64) -> Vec<u8> {
    // Mixing the seed first keeps neighbouring seeds from sharing cases.
    let stream = SplitMix64::seed_from_u64(seed).next_u64() ^ case;
    let mut bytes = vec![0; CHOICE_BYTES];
    Xoshiro256PlusPlus::seed_from_u64(stream).fill_bytes(&mut bytes);
    bytes
}

/// Decisions that never fail: once the bytes run out, each takes its first alternative.
pub(crate) struct Choices<'a, 'data>(pub &'a mut Unstructured<'data>);

impl Choices<'_, '_> {
    #[inline]
    fn take<const N: usize>(&mut self) -> [u8; N] {
        let bytes = self.0.bytes(N).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.unwrap_or([0; N])
    }

    /// Whether too few bytes are left for anything but the plainest code.
    pub fn are_spent(&self) -> bool {
        self.0.len() < 8
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        u64::from_le_bytes(self.take())
    }

    /// A number below `bound`, which is at most 65,536; 0 if `bound` is.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        if bound <= 32 {
            (usize::from(self.take::<1>()[0]) * bound) >> 8
        } else {
            (usize::from(u16::from_le_bytes(self.take())) * bound) >> 16
        }
    }

    /// A number from `low` to `high`, both included.
    #[inline]
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    /// The same, with small numbers likelier.
    #[inline]
    pub fn few(&mut self, low: usize, high: usize) -> usize {
        self.between(low, high).min(self.between(low, high))
    }

    #[inline]
    pub fn percent(&mut self, chance: usize) -> bool {
        (usize::from(self.take::<1>()[0]) * 100) >> 8 >= 100 - chance
    }

    #[inline]
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// One of the items, unless there are none.
    #[inline]
    pub fn any<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len())).copied()
    }

    /// One of the items that pass a test, unless none does.
    #[inline]
    pub fn any_that<T: Copy>(&mut self, items: &[T], test: impl Fn(T) -> bool) -> Option<T> {
        let passing = || items.iter().copied().filter(|&item| test(item));
        passing().nth(self.below(passing().count()))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
    }
}

/// The rows of a table, each as often as its weight in this case.
pub(crate) struct Weighted<T>(Vec<T>);

impl<T: Copy> Weighted<T> {
    /// Scales each usual weight by a factor of its own, which may be zero for all but the first.
    pub fn draw(choices: &mut Choices, rows: impl IntoIterator<Item = (T, usize)>) -> Self {
        let mut urn = Vec::new();
        for (row, weight) in rows {
            let factor = choices.pick(&[1, 1, 1, 1, 2, 3, 0, 0]);
            let factor = if urn.is_empty() {
                factor.max(1)
            } else {
                factor
            };
            urn.extend(std::iter::repeat_n(row, weight * factor));
        }
        Weighted(urn)
    }

    #[inline]
    pub fn pick(&self, choices: &mut Choices) -> T {
        choices.pick(&self.0)
    }
}

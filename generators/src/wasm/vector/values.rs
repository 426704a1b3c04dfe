//! Drawing vectors, and the patterns of shuffles.

use crate::choices::Choices;
use tierdiff_languages::wasm::LaneType;

impl Choices<'_, '_> {
    /// One element of a vector.
    fn element(&mut self, ty: LaneType) -> u64 {
        let top = 1 << (ty.bits() - 1);
        match self.below(8) {
            0..3 if ty.bits() < 32 => {
                self.pick(&[0, 1, u64::MAX, top, top - 1, top + 1, top / 2, 2])
            }
            // Where a narrowing saturates.
            3 if ty.scalar().is_int() => {
                let edge = 1u64 << (ty.bits() / 2 - self.pick(&[0, 1]));
                self.pick(&[edge, edge - 1, !edge, edge.wrapping_neg()])
            }
            _ => self.value(ty.scalar()),
        }
    }

    /// Elements that mostly differ from each other.
    pub(super) fn elements(&mut self, ty: LaneType) -> u128 {
        ty.pack((0..ty.count()).map(|_| self.element(ty)))
    }

    /// A literal. Compilers have rules of their own for the regular ones.
    pub(super) fn vector(&mut self, ty: LaneType) -> u128 {
        match self.below(10) {
            0 => self.pick(&[0, u128::MAX]),
            1..4 => ty.pack(std::iter::repeat(self.element(ty))),
            4 => ty.pack((0..ty.count()).map(|_| self.pick(&[0, u64::MAX]))),
            5 => {
                self.elements(ty) & self.pick(&[u64::MAX.into(), u128::MAX << 64, ty.mask().into()])
            }
            _ => self.elements(ty),
        }
    }

    /// Indices for a swizzle, a few of them out of range.
    pub(super) fn swizzle_indices(&mut self) -> u128 {
        let strays = self.pick(&[0, 20, 50]);
        let pattern = self
            .shuffle_pattern()
            .map(|index| match self.percent(strays) {
                true => self.pick(&[16, 17, 31, 32, 0x70, 0x7f, 0x80, 0x8f, 0x90, 0xff]),
                false => index % 16,
            });
        u128::from_le_bytes(pattern)
    }

    /// One of the kinds of shuffle that machines have an instruction for, or nearly one.
    pub(super) fn shuffle_pattern(&mut self) -> [u8; 16] {
        let bytes = self.pick(&[1, 1, 2, 2, 4, 4, 8]);
        let (count, half) = (16 / bytes, 8 / bytes);
        let (any, side) = (self.below(count), self.below(2));
        let kind = self.below(13);
        let mut source = |at: usize| match kind {
            0 => any,
            1 => at / 2 + side * half + at % 2 * count,
            2 => 2 * at + side,
            3 => (at & !1) + side + at % 2 * count,
            4 => at + any,
            5 => (at + any) % count,
            6 => at ^ any,
            7 => at + self.below(2) * count,
            8 if at / half == side => side * half + self.below(half),
            8 => at,
            9 => self.below(count) + at / half * count,
            10 if at == any => count + self.below(count),
            10 => at,
            11 => self.below(count),
            _ => self.below(2 * count),
        };
        let sources: Vec<_> = (0..count).map(&mut source).collect();
        let exchange = self.pick(&[0, 0, 0, 16]);
        let mut pattern =
            std::array::from_fn(|at| ((sources[at / bytes] * bytes + at % bytes) ^ exchange) as u8);
        if self.percent(15) {
            pattern[self.below(16)] = self.below(32) as u8;
        }
        pattern
    }
}

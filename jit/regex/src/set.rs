//! Sets of characters.

use smallvec::SmallVec;

pub const LAST_CODE_POINT: u32 = 0x10ffff;

/// The first and the last character of a run.
pub type Span = (u32, u32);

/// Runs of characters, in order, with gaps between them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CharSet(SmallVec<[Span; 4]>);

impl CharSet {
    pub fn of(spans: &[Span]) -> Self {
        spans.iter().copied().collect()
    }

    pub fn spans(&self) -> &[Span] {
        &self.0
    }

    pub fn contains(&self, character: u32) -> bool {
        let next = self.0.partition_point(|span| span.1 < character);
        self.0.get(next).is_some_and(|span| span.0 <= character)
    }

    pub fn complement(&self) -> Self {
        let starts = [0].into_iter().chain(self.0.iter().map(|span| span.1 + 1));
        let ends = self
            .0
            .iter()
            .map(|span| span.0)
            .chain([LAST_CODE_POINT + 1]);
        let gaps = starts.zip(ends).filter(|(start, end)| start < end);
        Self(gaps.map(|(start, end)| (start, end - 1)).collect())
    }

    /// The members from `first` to `last`.
    pub fn within(&self, first: u32, last: u32) -> Self {
        let clipped = self
            .0
            .iter()
            .map(|span| (span.0.max(first), span.1.min(last)));
        Self(clipped.filter(|span| span.0 <= span.1).collect())
    }

    /// Whether it takes more than one code unit to tell a member of a subject of code points.
    pub fn needs_pairs(&self) -> bool {
        let meets_pairs = |&(first, last): &Span| last > 0xffff || first < 0xe000 && last >= 0xd800;
        self.0.iter().any(meets_pairs)
    }
}

impl FromIterator<Span> for CharSet {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans = SmallVec::<[Span; 4]>::from_iter(spans);
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(spans)
    }
}

//! What the first code units of any match can be, so that the search can skip ahead.

use crate::set::CharSet;
use crate::term::{Kind, Term};

const REACH: usize = 8;
/// Nested loops would otherwise take exponential time.
const MOST_VISITS: u32 = 200;

/// Bit n stands for n code units from the start of the match. Those past [`REACH`] are dropped.
type Offsets = u8;

/// A set of the low bytes of code units.
#[derive(Clone, Copy, Default)]
struct Bytes([u64; 4]);

impl Bytes {
    const ALL: Self = Self([!0; 4]);

    fn of(set: &CharSet) -> Self {
        let mut bytes = Self::default();
        for &(first, last) in set.spans() {
            if last - first >= 0xff {
                return Self::ALL;
            }
            (first..=last).for_each(|unit| bytes.0[unit as usize / 64 % 4] |= 1 << (unit % 64));
        }
        bytes
    }

    fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// About how many in a hundred characters of a text are not in the set.
    fn percent_missed(self) -> usize {
        let printable = (self.0[0] >> 32).count_ones() + self.0[1].count_ones();
        let lower_case = (self.0[1] >> 33 & 0x3ff_ffff).count_ones();
        100usize.saturating_sub(printable as usize / 2 + 3 * lower_case as usize)
    }
}

/// If the code unit `offset` units on has no 1 for its low byte, no match starts within `stride`.
pub struct Skip {
    pub offset: i32,
    pub stride: i32,
    pub table: [u8; 256],
}

struct Prefix {
    at: [Bytes; REACH],
    last_character: u32,
    visits: u32,
}

/// The test that is likely to skip most, if any is worth its time.
pub fn best_skip(root: &Term, last_character: u32) -> Option<Skip> {
    let mut prefix = Prefix {
        at: Default::default(),
        last_character,
        visits: 0,
    };
    let shortest = prefix.spread(root, 1).trailing_zeros() as usize;
    let (mut best, mut best_score) = (None, 10 * 10);
    for last in 0..shortest {
        let mut bytes = Bytes::default();
        for stride in 1..=last + 1 {
            bytes = bytes.union(prefix.at[last + 1 - stride]);
            // A test that fails costs an attempt and often a mispredicted branch.
            let score = stride * bytes.percent_missed().pow(2);
            if score > best_score {
                (best, best_score) = (Some((last, stride, bytes)), score);
            }
        }
    }
    best.map(|(last, stride, bytes)| Skip {
        offset: last as i32,
        stride: stride as i32,
        table: std::array::from_fn(|byte| (bytes.0[byte / 64] >> (byte % 64) & 1) as u8),
    })
}

impl Prefix {
    /// Notes what a term can match from these offsets, and gives those at which it can end.
    fn spread(&mut self, term: &Term, from: Offsets) -> Offsets {
        self.visits += 1;
        match &term.kind {
            _ if from == 0 => 0,
            _ if self.visits > MOST_VISITS => self.anything(from),
            Kind::Step(step) => {
                let set = step.set.within(0, self.last_character);
                if set.spans().last().is_some_and(|span| span.1 > 0xffff) {
                    self.note(from | from << 1, Bytes::ALL);
                    return from << 1 | from << 2;
                }
                self.note(from, Bytes::of(&set));
                from << 1
            }
            Kind::Edge(_) | Kind::Boundary { .. } | Kind::Look { .. } => from,
            Kind::Reference { .. } => self.anything(from),
            Kind::Capture { body, .. } => self.spread(body, from),
            Kind::Sequence(terms) => terms
                .iter()
                .fold(from, |from, term| self.spread(term, from)),
            Kind::Alternatives(terms) => terms
                .iter()
                .fold(0, |ends, term| ends | self.spread(term, from)),
            Kind::Repeat(repeat, body) => {
                let most = |count: u32| count.min(REACH as u32);
                let mut ends = (0..most(repeat.min)).fold(from, |from, _| self.spread(body, from));
                for _ in 0..most(repeat.max.map_or(u32::MAX, |max| max - repeat.min)) {
                    let before = ends;
                    ends |= self.spread(body, ends);
                    if ends == before {
                        break;
                    }
                }
                ends
            }
        }
    }

    fn anything(&mut self, from: Offsets) -> Offsets {
        let from_lowest = from | from.wrapping_neg();
        self.note(from_lowest, Bytes::ALL);
        from_lowest
    }

    fn note(&mut self, offsets: Offsets, bytes: Bytes) {
        for (offset, known) in self.at.iter_mut().enumerate() {
            if offsets >> offset & 1 == 1 {
                *known = known.union(bytes);
            }
        }
    }
}

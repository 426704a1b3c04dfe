//! Labels, and the sizing of the branches that refer to them.
//!
//! An instruction that names a label is kept out of the byte stream as a [`Reference`] until link
//! time. Every branch starts short, and grows only when it must, so the layout is the smallest
//! there is. A short branch spans at most 64 others, which bounds the work that one growth causes
//! and keeps the whole linear.

use iced_x86::Instruction;

/// A place in the code, which may be used before or after it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(crate) u32);

/// A place in code whose branches have no size yet.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    /// The encoded bytes that come before it.
    pub bytes: u32,
    /// The references that come before it.
    pub references: u32,
}

/// An instruction that is encoded once its target's address is known.
pub(crate) struct Reference {
    pub instruction: Instruction,
    pub target: Label,
    /// The encoded bytes that come before it.
    pub at: u32,
    pub size: u8,
    /// The size that reaches any target.
    pub long_size: u8,
}

#[derive(Default)]
pub(crate) struct Layout {
    labels: Vec<Option<Position>>,
    pub references: Vec<Reference>,
    /// For each count of references, their total size.
    sizes_before: Vec<u32>,
    /// For each short branch, how much further away its target could be.
    slack: Vec<i32>,
    /// Branches that have grown, and whose neighbours have not yet been told.
    grown: Vec<usize>,
}

pub(crate) const SHORT_BRANCH: u8 = 2;
const MOST_SPANNED: usize = 128 / SHORT_BRANCH as usize;

impl Layout {
    pub fn clear(&mut self) {
        self.labels.clear();
        self.references.clear();
    }

    #[inline]
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    #[inline]
    pub fn bind(&mut self, label: Label, position: Position) {
        let earlier = self.labels[label.0 as usize].replace(position);
        assert!(earlier.is_none(), "{label:?} is bound twice");
    }

    pub fn position_of(&self, label: Label) -> Position {
        self.labels[label.0 as usize].expect("a label that is used must be bound")
    }

    /// The distance from the start of the code. Valid after [`Self::relax`].
    pub fn offset(&self, position: Position) -> u32 {
        position.bytes + self.sizes_before[position.references as usize]
    }

    /// Gives each branch its final size.
    pub fn relax(&mut self) {
        // Most long branches are plainly so, and can grow at once without any bookkeeping.
        self.measure();
        for index in 0..self.references.len() {
            self.grow_if_out_of_reach(index);
        }
        self.grown.clear();

        self.measure();
        for index in 0..self.references.len() {
            self.grow_if_out_of_reach(index);
        }
        if !self.grown.is_empty() {
            while let Some(index) = self.grown.pop() {
                self.push_neighbours_apart(index);
            }
            self.measure();
        }
    }

    fn measure(&mut self) {
        let mut total = 0;
        self.sizes_before.clear();
        self.sizes_before.push(0);
        self.sizes_before
            .extend(self.references.iter().map(|reference| {
                total += u32::from(reference.size);
                total
            }));

        self.slack.clear();
        for (index, reference) in self.references.iter().enumerate() {
            let end = reference.at + self.sizes_before[index + 1];
            let distance = self
                .offset(self.position_of(reference.target))
                .wrapping_sub(end) as i32;
            self.slack.push(if distance < 0 {
                distance + 128
            } else {
                127 - distance
            });
        }
    }

    fn grow_if_out_of_reach(&mut self, index: usize) {
        let reference = &mut self.references[index];
        if self.slack[index] < 0 && reference.size < reference.long_size {
            reference.size = reference.long_size;
            self.grown.push(index);
        }
    }

    fn push_neighbours_apart(&mut self, grown: usize) {
        let growth = i32::from(self.references[grown].size - SHORT_BRANCH);
        let end = self.references.len().min(grown + MOST_SPANNED + 1);
        for index in grown.saturating_sub(MOST_SPANNED)..end {
            let target = self.position_of(self.references[index].target).references as usize;
            if (index + 1..target).contains(&grown) || (target..index).contains(&grown) {
                self.slack[index] -= growth;
                self.grow_if_out_of_reach(index);
            }
        }
    }
}

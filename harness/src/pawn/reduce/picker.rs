//! Passes that are written as one walk, which asks at each possible edit whether to make it.

use crate::minimize::Edits;
use crate::pawn::{Case, Pawn};
use std::ops::Range;

/// What a pass gives the driver.
pub type Prepared<'a> = anyhow::Result<Option<Box<dyn Edits<Pawn> + 'a>>>;

/// Numbers the edits that a walk comes to.
pub struct Picker {
    passed: usize,
    wanted: Range<usize>,
}

impl Picker {
    /// Whether to make the next edit.
    pub fn take(&mut self) -> bool {
        self.passed += 1;
        self.wanted.contains(&(self.passed - 1))
    }

    /// The one to take, if any, of some edits that exclude each other.
    pub fn choose<T>(&mut self, edits: impl IntoIterator<Item = T>) -> Option<T> {
        let edits = edits.into_iter();
        edits.fold(None, |chosen, edit| self.take().then_some(edit).or(chosen))
    }
}

struct Walk<'a, T, F> {
    original: &'a T,
    edit: F,
    count: usize,
    finish: fn(T) -> Option<Case>,
}

/// The edits of a walk, the last first, since uses follow declarations and operators their operands.
/// `finish` makes a case of an edited program, unless it is not valid.
pub fn edits<'a, T: Clone + Sync>(
    original: &'a T,
    edit: impl Fn(&mut T, &mut Picker) + Sync + 'a,
    finish: fn(T) -> Option<Case>,
) -> Box<dyn Edits<Pawn> + 'a> {
    let mut picker = Picker {
        passed: 0,
        wanted: 0..0,
    };
    edit(&mut original.clone(), &mut picker);
    let count = picker.passed;
    Box::new(Walk {
        original,
        edit,
        count,
        finish,
    })
}

impl<T: Clone + Sync, F: Fn(&mut T, &mut Picker) + Sync> Edits<Pawn> for Walk<'_, T, F> {
    fn count(&self) -> usize {
        self.count
    }

    fn apply(&self, edits: Range<usize>) -> Option<Case> {
        let wanted = self.count - edits.end..self.count - edits.start;
        let mut program = self.original.clone();
        (self.edit)(&mut program, &mut Picker { passed: 0, wanted });
        (self.finish)(program)
    }
}

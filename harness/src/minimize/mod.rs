//! Shrinking a failing case to a few lines. The driver and the checks are written once; a language
//! adds a [`Reducer`] with its passes.

mod clue;
mod command;
mod driver;
mod signature;
pub mod syntax;
mod tiers;

pub use clue::{Clue, Keeps, Symptom};
pub use command::CommandCheck;
pub use driver::{Check, Minimizer, Specimen};
pub use signature::{SIGNATURE_VERSION, Shape, Signature};
pub use tiers::TierCheck;

use crate::{Language, Trial};
use anyhow::Result;
use std::collections::BTreeSet;
use std::ops::Range;

/// What the minimiser needs of a language.
pub trait Reducer<L: Language> {
    /// The passes, coarsest first. The first should settle most cases in a test or two, since a
    /// campaign uses it alone to tell whether a hit is of a known bug.
    const PASSES: &[Pass<L>];

    /// Passes that run only once the others have nothing left, as they would get in their way.
    const LAST_PASSES: &[Pass<L>] = &[];

    /// The case as the passes take it: without warm-up, or claims about its own results.
    fn plain(case: &L::Case) -> Result<L::Case>;

    /// How large a case is, the measure that matters most first.
    fn size(case: &L::Case) -> Size;

    /// A hash of all that a run of the case depends on.
    fn fingerprint(case: &L::Case) -> u64;

    /// What is left of a case without its constants.
    fn shape(case: &L::Case) -> Shape;

    /// The operators in a case of any size, for the chart of coverage.
    fn operators(case: &L::Case) -> BTreeSet<String> {
        Self::shape(case).operators
    }

    /// The case with each operator that could stand in the place of its operator number `position`,
    /// that one included, in a fixed order; `None` past its last operator.
    fn variants(case: &L::Case, position: usize) -> Option<Vec<L::Case>>;

    /// Sorts the differences in one case by cause, and leaves out those that follow from others.
    fn leads(trial: &Trial<L>, clues: &[Clue]) -> Vec<Lead>;

    /// The file of a case, in the format that `extension`, in lower case, stands for.
    fn print(trial: &Trial<L>, extension: &str) -> Result<Vec<u8>>;

    /// The extension of the format that people read.
    fn text_extension(case: &L::Case) -> &'static str;
}

/// The size of a case. The first number counts instructions, or whatever people count in it.
pub type Size = [usize; 3];

/// One wrong result in a case that may have several.
#[derive(Clone, Debug)]
pub struct Lead {
    /// Where it shows.
    pub clue: Clue,
    /// The names of the instructions that went into it.
    pub instructions: BTreeSet<&'static str>,
}

/// One way to make a case smaller.
pub struct Pass<L: Language> {
    /// Whether many of its edits are tried at once. Otherwise they are alternatives, best first.
    pub combines: bool,
    /// How closely its candidates must keep to the failure.
    pub keeps: Keeps,
    /// Finds its edits in one part of a case, such as one module; `None` past the last part.
    pub prepare: Prepare<L>,
}

/// The type of [`Pass::prepare`].
pub type Prepare<L> =
    for<'a> fn(&'a Subject<'a, L>, usize) -> Result<Option<Box<dyn Edits<L> + 'a>>>;

/// What a pass works on.
pub struct Subject<'a, L: Language> {
    /// The smallest failing case so far.
    pub specimen: &'a Specimen<L>,
    /// How a candidate has to fail, if that matters and can be told.
    pub symptom: Option<&'a Symptom>,
    /// Runs an experiment, of any size. It gives the differences if the case fails at all; there
    /// are none if the check cannot tell where.
    pub experiment: &'a Experiment<'a, L>,
}

/// The type of [`Subject::experiment`].
pub type Experiment<'a, L> = dyn Fn(<L as Language>::Case) -> Result<Option<Vec<Clue>>> + Sync + 'a;

/// The numbered edits that a pass can make to one case.
pub trait Edits<L: Language>: Sync {
    /// How many there are.
    fn count(&self) -> usize;

    /// The case with these edits made, unless that is not valid.
    fn apply(&self, edits: Range<usize>) -> Option<L::Case>;

    /// What an edit has in common with the same edit of a case that differs elsewhere. One that
    /// has been refused is then not tried again until the case is much smaller.
    fn key(&self, _edit: usize) -> Option<u64> {
        None
    }
}

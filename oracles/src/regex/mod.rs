//! What a regular expression matches, after ECMA-262, 22.2.2 and 22.2.7.

mod characters;
mod matcher;

pub use characters::{canonicalize, matches_character, same_letter};

use matcher::Matcher;
use tierdiff_languages::regex::{Captures, Flags, Regex, splits_pair};

/// The search used up its steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfSteps;

/// The loop of RegExpBuiltinExec: the first match at or after `start`, or under flag `y` the match
/// at `start`. Each step of the matcher is taken from `steps`.
///
/// Under flag `u`, a start inside a surrogate pair counts as the start of that pair.
pub fn find(
    regex: &Regex,
    subject: &[u16],
    start: usize,
    steps: &mut u64,
) -> Result<Option<Captures>, OutOfSteps> {
    let is_inside_pair = |index| regex.flags().has(Flags::UNICODE) && splits_pair(subject, index);
    let mut matcher = Matcher::new(regex, subject, steps);
    let mut index = start - usize::from(is_inside_pair(start));
    while index <= subject.len() {
        let captures = matcher.match_at(index)?;
        if captures.is_some() || regex.flags().has(Flags::STICKY) {
            return Ok(captures);
        }
        // AdvanceStringIndex
        index += 1 + usize::from(is_inside_pair(index + 1));
    }
    Ok(None)
}

/// Where a match that starts at exactly `index` ends, even if no search would start there.
pub fn end_of_match_at(
    regex: &Regex,
    subject: &[u16],
    index: usize,
    steps: &mut u64,
) -> Option<usize> {
    let captures = Matcher::new(regex, subject, steps).match_at(index).ok()??;
    Some(captures.first()?.as_ref()?.end)
}

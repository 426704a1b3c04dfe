//! Unicode's data on letter case. What flag `i` makes of it is left to each matcher.

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};
use std::sync::LazyLock;

/// No later character has a case.
const LAST_CASED: char = '\u{1e9ff}';

/// A character that changes with case.
#[derive(Clone, Copy, Debug)]
pub struct Cased {
    /// The character.
    pub code_point: u32,
    /// The least character with the same simple case folding.
    pub folded: u32,
    /// Its upper case, unless that is several characters.
    pub upper: Option<u32>,
}

/// Every character that changes with case, in order.
pub fn all() -> &'static [Cased] {
    static ALL: LazyLock<Vec<Cased>> = LazyLock::new(|| {
        // Hangul and the ideographs, which are most of the range, have no case.
        let ranges = [
            'A'..='\u{2dff}',
            '\u{a640}'..='\u{abff}',
            '\u{fb00}'..=LAST_CASED,
        ];
        let changes = |&c: &char| !c.to_uppercase().eq([c]) || !c.to_lowercase().eq([c]);
        let characters = ranges.into_iter().flatten();
        characters.filter(changes).map(describe).collect()
    });
    &ALL
}

/// The data on one character, if it changes with case.
pub fn of(code_point: u32) -> Option<&'static Cased> {
    let found = all().binary_search_by_key(&code_point, |cased| cased.code_point);
    found.ok().map(|index| &all()[index])
}

fn describe(character: char) -> Cased {
    let mut class = ClassUnicode::new([ClassUnicodeRange::new(character, character)]);
    class.case_fold_simple();
    let mut upper = character.to_uppercase();
    Cased {
        code_point: character.into(),
        folded: class.ranges()[0].start().into(),
        upper: upper.next().filter(|_| upper.len() == 0).map(u32::from),
    }
}

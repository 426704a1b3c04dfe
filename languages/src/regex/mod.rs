//! ECMAScript regular expressions: the pattern tree, its parser and its printer, and cases.
//!
//! The grammar is that of ECMA-262 (2025) with Annex B, without flag `v` and property escapes.

mod case;
pub mod casing;
mod features;
mod flags;
mod parse;
mod print;
pub mod script;
mod tree;

pub use case::{Case, Kernel, Method, REFUSED, Search};
pub use features::Feature;
pub use flags::Flags;
pub use parse::{Error, MAX_GROUPS, MAX_NESTING, MAX_PATTERN_UNITS};
pub use tree::{Assertion, Class, ClassEscape, ClassItem, GroupKind, Node, Regex, Repeat};

/// The code units that each group of a match covers. Group 0 is the whole match.
pub type Captures = Vec<Option<std::ops::Range<usize>>>;

/// The code point that two code units stand for, if they are a surrogate pair.
pub fn surrogate_pair(lead: u32, trail: u32) -> Option<u32> {
    let is_pair = (0xd800..0xdc00).contains(&lead) && (0xdc00..0xe000).contains(&trail);
    is_pair.then(|| 0x10000 + ((lead - 0xd800) << 10) + (trail - 0xdc00))
}

/// Whether `index` lies between the halves of a surrogate pair.
///
/// Under flag `u`, engines disagree on a `lastIndex` that does, and the specification's own answer
/// can end before it starts.
pub fn splits_pair(text: &[u16], index: usize) -> bool {
    let halves = index.checked_sub(1).and_then(|lead| text.get(lead..=index));
    halves.is_some_and(|halves| surrogate_pair(halves[0].into(), halves[1].into()).is_some())
}

/// Appends the one or two code units of a code point, which may be a lone surrogate.
pub fn push_code_point(text: &mut Vec<u16>, code_point: u32) {
    match char::from_u32(code_point) {
        Some(character) => text.extend_from_slice(character.encode_utf16(&mut [0; 2])),
        None => text.push(code_point as u16),
    }
}

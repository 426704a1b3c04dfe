//! Which characters an atom matches: 22.2.2.7.1, 22.2.2.7.3 and 22.2.2.9.

use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use tierdiff_languages::regex::{ClassEscape, ClassItem, Flags, Node, casing};

/// Canonicalize. Under flag `u` it gives another member of the folding's class than the
/// specification does, which is all the same to a test of equality.
pub fn canonicalize(flags: Flags, ch: u32) -> u32 {
    if !flags.has(Flags::IGNORE_CASE) {
        return ch;
    }
    let Some(cased) = casing::of(ch) else {
        return ch;
    };
    if flags.has(Flags::UNICODE) {
        return cased.folded;
    }
    match cased.upper {
        Some(upper) if upper <= 0xffff && !(ch >= 128 && upper < 128) => upper,
        _ => ch,
    }
}

/// Every character that [`canonicalize`] makes the same as `ch`, itself included.
pub fn same_letter(flags: Flags, ch: u32) -> impl Iterator<Item = u32> + Clone {
    static OTHERS: LazyLock<[FxHashMap<u32, Vec<u32>>; 2]> = LazyLock::new(|| {
        [Flags::IGNORE_CASE, Flags::IGNORE_CASE | Flags::UNICODE].map(|flags| {
            let all = casing::all().iter().map(|cased| cased.code_point);
            let mut classes = FxHashMap::<u32, Vec<u32>>::default();
            for ch in all.clone() {
                classes.entry(canonicalize(flags, ch)).or_default().push(ch);
            }
            let mut others = FxHashMap::default();
            for ch in all {
                let class = classes[&canonicalize(flags, ch)].iter().copied();
                others.insert(ch, class.filter(|&other| other != ch).collect());
            }
            others
        })
    });
    let table = flags
        .has(Flags::IGNORE_CASE)
        .then(|| &OTHERS[usize::from(flags.has(Flags::UNICODE))]);
    let others = table.and_then(|table| table.get(&ch));
    std::iter::once(ch).chain(others.map_or(&[][..], Vec::as_slice).iter().copied())
}

/// CharacterSetMatcher's test, for an atom that matches one character. Others match none.
pub fn matches_character(atom: &Node, flags: Flags, ch: u32) -> bool {
    let found = same_letter(flags, ch).any(|member| match atom {
        Node::Char(only) => member == *only,
        Node::Dot => flags.has(Flags::DOT_ALL) || !is_line_terminator(member),
        Node::Escape(escape) => escape_contains(*escape, flags, member),
        Node::Class(class) => class.items.iter().any(|item| match *item {
            ClassItem::Range(low, high) => (low..=high).contains(&member),
            ClassItem::Escape(escape) => escape_contains(escape, flags, member),
        }),
        _ => false,
    });
    let invert = matches!(atom, Node::Class(class) if class.negated);
    found != invert
}

fn escape_contains(escape: ClassEscape, flags: Flags, ch: u32) -> bool {
    let is_digit = (0x30..=0x39).contains(&ch);
    match escape {
        ClassEscape::Digit => is_digit,
        ClassEscape::NotDigit => !is_digit,
        ClassEscape::Space => is_white_space(ch) || is_line_terminator(ch),
        ClassEscape::NotSpace => !is_white_space(ch) && !is_line_terminator(ch),
        ClassEscape::Word => is_word_character(flags, ch),
        ClassEscape::NotWord => !is_word_character(flags, ch),
    }
}

/// WordCharacters: with flags `i` and `u`, those take in the long s and the Kelvin sign.
pub(super) fn is_word_character(flags: Flags, ch: u32) -> bool {
    let is_basic = |ch| u8::try_from(ch).is_ok_and(|ch| ch.is_ascii_alphanumeric() || ch == b'_');
    is_basic(ch) || is_basic(canonicalize(flags, ch))
}

/// LineTerminator, 12.3.
pub(super) fn is_line_terminator(ch: u32) -> bool {
    matches!(ch, 0x0a | 0x0d | 0x2028 | 0x2029)
}

/// WhiteSpace, 12.2.
fn is_white_space(ch: u32) -> bool {
    let is_separator = matches!(
        ch,
        0x20 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x202f | 0x205f | 0x3000
    );
    is_separator || matches!(ch, 0x09 | 0x0b | 0x0c | 0xfeff)
}

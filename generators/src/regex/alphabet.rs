//! The few characters that one pattern and its subjects are made of.
//!
//! Each character here, and each of its two neighbours, has had the same case mappings since
//! Unicode 6, so flag `i` means the same on every engine.

use crate::choices::Choices;
use tierdiff_languages::regex::{Flags, casing, push_code_point};

/// Characters that compilers treat in a way of their own, or confuse with each other.
pub type Theme = &'static [u32];

const fn ascii<const N: usize>(text: &[u8; N]) -> [u32; N] {
    let (mut codes, mut index) = ([0; N], 0);
    while index < N {
        codes[index] = text[index] as u32;
        index += 1;
    }
    codes
}

const PLAIN: Theme = &ascii(b"abc");
const CASES: Theme = &ascii(b"aAbZ1_");
const WORDS: Theme = &ascii(b"ab09_ -\n");
/// Those beside the letters and digits, some of which differ only in the bit of case.
const NEIGHBOURS: Theme = &ascii(b"aZ@`[{/:^~\x7f_\0 ");
const LINES: Theme = &[0x61, 0x0a, 0x0d, 0x2028, 0x2029, 0x85, 0x0b];
const SPACES: Theme = &[0x61, 0x20, 0x09, 0xa0, 0x1680, 0x200a, 0x3000, 0xfeff];
const LATIN1: Theme = &[0x61, 0x80, 0xe9, 0xc9, 0xd7, 0xf7, 0xdf, 0xff, 0xb5];
/// Each has a low byte, or a partner in case, in Latin-1.
const ACROSS_WIDTHS: Theme = &[
    0x61, 0x161, 0x100, 0xff, 0x178, 0xb5, 0x39c, 0x3bc, 0xe5, 0x212b, 0xdf, 0x1e9e, 0x6100,
];
/// Upper case and folding disagree on these, or they have more than two forms.
const FOLDS: Theme = &[
    0x6b, 0x4b, 0x212a, 0x73, 0x17f, 0x69, 0x130, 0x131, 0x3c3, 0x3c2, 0x3a3, 0x1c5,
];
const SURROGATES: Theme = &[
    0x61, 0xd83d, 0xde00, 0x1f600, 0x1f601, 0xd7ff, 0xe000, 0xffff,
];
const ASTRAL: Theme = &[
    0x61, 0x10400, 0x10428, 0xd801, 0xdc00, 0x10000, 0x10ffff, 0x1f600,
];

/// With their usual weights.
pub const THEMES: [(Theme, usize); 11] = [
    (PLAIN, 8),
    (CASES, 2),
    (WORDS, 3),
    (NEIGHBOURS, 1),
    (LINES, 2),
    (SPACES, 1),
    (LATIN1, 1),
    (ACROSS_WIDTHS, 1),
    (FOLDS, 2),
    (SURROGATES, 3),
    (ASTRAL, 2),
];

/// Whether a theme is about what flag `u` changes.
pub fn has_surrogates(theme: Theme) -> bool {
    theme.iter().any(|&character| character > 0xffff)
}

/// Whether a theme has letters past ASCII, whose case flag `u` may change.
pub fn has_special_cases(theme: Theme) -> bool {
    theme
        .iter()
        .any(|&character| character > 0x7f && casing::of(character).is_some())
}

pub struct Alphabet {
    letters: Vec<u32>,
    theme: Theme,
    unicode: bool,
}

impl Alphabet {
    pub fn draw(choices: &mut Choices, theme: Theme, flags: Flags) -> Self {
        let mut alphabet = Self {
            letters: Vec::with_capacity(6),
            theme,
            unicode: flags.has(Flags::UNICODE),
        };
        for _ in 0..choices.between(2, 4) {
            let letter = choices.pick(theme);
            if alphabet.unicode || letter <= 0xffff {
                alphabet.letters.push(letter);
            } else {
                let mut halves = Vec::new();
                push_code_point(&mut halves, letter);
                alphabet.letters.extend(halves.into_iter().map(u32::from));
            }
        }
        if flags.has(Flags::MULTILINE) && choices.percent(70) {
            alphabet.letters.push('\n'.into());
        }
        alphabet
    }

    pub fn last_character(&self) -> u32 {
        if self.unicode { 0x10ffff } else { 0xffff }
    }

    /// A character for a pattern.
    pub fn letter(&self, choices: &mut Choices) -> u32 {
        choices.pick(&self.letters)
    }

    /// A character for a subject, which the pattern may not mention.
    pub fn any(&self, choices: &mut Choices) -> u32 {
        match choices.below(16) {
            0..=11 => self.letter(choices),
            12 | 13 => choices.pick(self.theme),
            14 => choices.pick(WORDS),
            _ => {
                let letter = self.letter(choices);
                self.beside(choices, letter)
            }
        }
    }

    /// The character before or after one of a theme.
    pub fn beside(&self, choices: &mut Choices, character: u32) -> u32 {
        let neighbour = character.saturating_add_signed(choices.pick(&[-1, 1]));
        neighbour.min(self.last_character())
    }
}

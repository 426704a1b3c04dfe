//! The letters after a pattern.

use super::Error;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Write};
use std::ops::BitOr;
use std::str::FromStr;

/// A set of flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags(u8);

impl Flags {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// `d`: a match has `indices`.
    pub const INDICES: Self = Self(1);
    /// `g`: the search starts at `lastIndex`.
    pub const GLOBAL: Self = Self(2);
    /// `i`: letters match whatever their case.
    pub const IGNORE_CASE: Self = Self(4);
    /// `m`: `^` and `$` match at the ends of lines.
    pub const MULTILINE: Self = Self(8);
    /// `s`: `.` matches line terminators too.
    pub const DOT_ALL: Self = Self(16);
    /// `u`: pattern and subject are code points, not code units.
    pub const UNICODE: Self = Self(32);
    /// `y`: the match starts at `lastIndex` or nowhere.
    pub const STICKY: Self = Self(64);
    /// Those that a group can switch on and off.
    pub const MODIFIERS: Self = Self(4 | 8 | 16);

    const LETTERS: &str = "dgimsuy";

    /// The flag that a letter stands for.
    pub fn of_letter(letter: char) -> Option<Self> {
        Self::LETTERS.find(letter).map(|bit| Self(1 << bit))
    }

    /// Whether any of `others` is in the set.
    pub const fn has(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    /// The set without `others`.
    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// Whether a match reads and writes `lastIndex`.
    pub const fn uses_last_index(self) -> bool {
        self.has(Self::GLOBAL) || self.has(Self::STICKY)
    }

    /// Each flag on its own, in alphabetical order.
    pub fn iter(self) -> impl Iterator<Item = Self> {
        let all = (0..Self::LETTERS.len()).map(|bit| Self(1 << bit));
        all.filter(move |&flag| self.has(flag))
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }
}

impl FromStr for Flags {
    type Err = Error;

    fn from_str(letters: &str) -> Result<Self, Error> {
        let (mut flags, mut has_sets) = (Self::NONE, false);
        for letter in letters.chars() {
            match Self::of_letter(letter) {
                Some(flag) if !flags.has(flag) => flags = flags | flag,
                None if letter == 'v' && !has_sets => has_sets = true,
                _ => return Err(Error::Syntax("a flag is unknown or repeated")),
            }
        }
        match (has_sets, flags.has(Self::UNICODE)) {
            (true, true) => Err(Error::Syntax("flags u and v exclude each other")),
            (true, false) => Err(Error::Unsupported("flag v")),
            (false, _) => Ok(flags),
        }
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = |flag: Self| Self::LETTERS.as_bytes()[flag.0.ilog2() as usize].into();
        self.iter().try_for_each(|flag| f.write_char(letter(flag)))
    }
}

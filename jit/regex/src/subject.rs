//! The text that is searched.

use crate::case::Partners;
use std::ops::Range;
use tierdiff_languages::regex::surrogate_pair;

/// A string in either of the forms that JavaScript engines keep strings in.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// One byte for each code unit.
    Latin1(&'a [u8]),
    /// Two.
    Utf16(&'a [u16]),
}

impl<'a> Subject<'a> {
    /// The form that an engine would give this text. Latin-1 is copied to `bytes`.
    pub fn narrowest(units: &'a [u16], bytes: &'a mut Vec<u8>) -> Self {
        if units.iter().any(|&unit| unit > 0xff) {
            return Self::Utf16(units);
        }
        bytes.clear();
        bytes.extend(units.iter().map(|&unit| unit as u8));
        Self::Latin1(bytes)
    }

    pub(crate) fn len(self) -> usize {
        match self {
            Self::Latin1(units) => units.len(),
            Self::Utf16(units) => units.len(),
        }
    }

    fn unit(self, index: usize) -> Option<u32> {
        match self {
            Self::Latin1(units) => units.get(index).map(|&unit| unit.into()),
            Self::Utf16(units) => units.get(index).map(|&unit| unit.into()),
        }
    }

    /// The character after a position or before it, and the position beyond that character.
    #[inline]
    pub(crate) fn read(self, at: usize, backward: bool, unicode: bool) -> Option<(u32, usize)> {
        if backward {
            let last = self.unit(at.wrapping_sub(1))?;
            let lead = self.unit(at.wrapping_sub(2)).filter(|_| unicode);
            let pair = lead.and_then(|lead| surrogate_pair(lead, last));
            Some(pair.map_or((last, at - 1), |pair| (pair, at - 2)))
        } else {
            let first = self.unit(at)?;
            let trail = self.unit(at + 1).filter(|_| unicode);
            let pair = trail.and_then(|trail| surrogate_pair(first, trail));
            Some(pair.map_or((first, at + 1), |pair| (pair, at + 2)))
        }
    }

    /// The position beyond a second copy of `captured`, if one lies next to `at`.
    pub(crate) fn skip_copy(
        self,
        captured: Range<usize>,
        at: usize,
        how: Comparison,
    ) -> Option<usize> {
        let Comparison {
            backward,
            unicode,
            ignore_case,
        } = how;
        let copy = if backward {
            at.checked_sub(captured.len())?..at
        } else {
            at..at + captured.len()
        };
        let (mut left, mut right) = (captured.start, copy.start);
        while left < captured.end {
            let (a, b);
            (a, left) = self.read(left, false, unicode)?;
            (b, right) = self.read(right, false, unicode)?;
            if a != b && !(ignore_case && Partners::get(unicode).are_alike(a, b)) {
                return None;
            }
        }
        let beyond = if backward { copy.start } else { copy.end };
        (!(unicode && self.splits_pair(beyond))).then_some(beyond)
    }

    pub(crate) fn splits_pair(self, at: usize) -> bool {
        matches!(self, Self::Utf16(units) if tierdiff_languages::regex::splits_pair(units, at))
    }
}

/// How a back-reference compares.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub backward: bool,
    pub unicode: bool,
    pub ignore_case: bool,
}

//! A linear memory that remembers which of its bits are open.

use super::Word;
use std::collections::BTreeMap;
use std::ops::Range;
use tierdiff_languages::observation::{Doubt, Trap};
use tierdiff_languages::wasm::{HighHalf, Limits, MAX_PAGES, PAGE_SIZE};

/// 256 MiB. An engine may refuse more than it has, so a run that asks for more proves nothing.
const PAGE_LIMIT: u32 = 4096;

/// The `count` places from `start`, if a list of `len` has them all.
#[inline]
pub(super) fn span(start: u64, count: u64, len: usize, trap: Trap) -> Result<Range<usize>, Trap> {
    if start + count > len as u64 {
        return Err(trap);
    }
    Ok(start as usize..(start + count) as usize)
}

#[derive(Clone, Debug)]
pub(super) struct Memory {
    pub bytes: Vec<u8>,
    /// The open bits of each byte that has any.
    pub open: BTreeMap<usize, u8>,
    max_pages: u32,
}

impl Memory {
    pub fn new(limits: Limits) -> Result<Memory, Doubt> {
        Ok(Memory {
            bytes: vec![0; byte_count(limits.min)?],
            open: BTreeMap::new(),
            max_pages: limits.max.unwrap_or(MAX_PAGES),
        })
    }

    pub fn pages(&self) -> u32 {
        (self.bytes.len() / PAGE_SIZE) as u32
    }

    /// The old size, or `None` if the new one would pass the maximum.
    pub fn grow(&mut self, more: u32) -> Result<Option<u32>, Doubt> {
        let old = self.pages();
        if more > self.max_pages - old {
            return Ok(None);
        }
        self.bytes.resize(byte_count(old + more)?, 0);
        Ok(Some(old))
    }

    #[inline]
    fn span(&self, start: u64, count: u64) -> Result<Range<usize>, Trap> {
        span(start, count, self.bytes.len(), Trap::MemoryOutOfBounds)
    }

    /// Reads `count` bytes, at most eight, into the low end of a word.
    #[inline]
    pub fn load(&self, address: u64, count: u32) -> Result<Word, Trap> {
        let span = self.span(address, count.into())?;
        let mut word = Word::from(match self.bytes[span.clone()] {
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref narrow => narrow
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        });
        if !self.open.is_empty() {
            for (at, &open) in self.open.range(span.clone()) {
                word.open |= u64::from(open) << (8 * (at - span.start));
            }
        }
        Ok(word)
    }

    /// Writes the low `count` bytes of a word.
    #[inline]
    pub fn store(&mut self, address: u64, count: u32, word: Word) -> Result<(), Trap> {
        let span = self.span(address, count.into())?;
        self.bytes[span.clone()].copy_from_slice(&word.bits.to_le_bytes()[..span.len()]);
        self.close(span.clone());
        if word.open != 0 {
            let open = span.zip(word.open.to_le_bytes());
            self.open.extend(open.filter(|&(_, bits)| bits != 0));
        }
        Ok(())
    }

    /// As [`Self::load`], for up to sixteen bytes.
    pub fn load_wide(&self, address: u64, count: u32) -> Result<Word, Trap> {
        if count <= 8 {
            return self.load(address, count);
        }
        let Word { bits, open, .. } = self.load(address + 8, 8)?;
        let high = HighHalf { bits, open };
        Ok(Word {
            high,
            ..self.load(address, 8)?
        })
    }

    /// As [`Self::store`], for up to sixteen bytes.
    pub fn store_wide(&mut self, address: u64, count: u32, word: Word) -> Result<(), Trap> {
        // The high half goes first, since a store that traps must write nothing.
        if count > 8 {
            self.store(
                address + 8,
                8,
                Word::with_open(word.high.bits, word.high.open),
            )?;
        }
        self.store(address, count.min(8), word)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Trap> {
        let span = self.span(address, bytes.len() as u64)?;
        self.bytes[span.clone()].copy_from_slice(bytes);
        self.close(span);
        Ok(())
    }

    pub fn fill(&mut self, address: u64, byte: u8, count: u64) -> Result<(), Trap> {
        let span = self.span(address, count)?;
        self.bytes[span.clone()].fill(byte);
        self.close(span);
        Ok(())
    }

    pub fn copy(&mut self, to: u64, from: u64, count: u64) -> Result<(), Trap> {
        let (to, from) = (self.span(to, count)?, self.span(from, count)?);
        self.bytes.copy_within(from.clone(), to.start);
        let moved = |(at, &open): (&usize, &u8)| (at - from.start + to.start, open);
        let open: Vec<_> = self.open.range(from.clone()).map(moved).collect();
        self.close(to);
        self.open.extend(open);
        Ok(())
    }

    #[inline]
    fn close(&mut self, span: Range<usize>) {
        if !self.open.is_empty() {
            self.open.extract_if(span, |_, _| true).for_each(drop);
        }
    }
}

fn byte_count(pages: u32) -> Result<usize, Doubt> {
    if pages > PAGE_LIMIT {
        return Err(Doubt::OutOfMemory);
    }
    Ok(pages as usize * PAGE_SIZE)
}

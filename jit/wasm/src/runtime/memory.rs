//! Linear memories. Code checks every access, so one needs no guard pages and may move as it grows.

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::{Limits, MAX_PAGES, PAGE_SIZE};

use super::objects::Extents;
use crate::context::{Context, Field};
use tierdiff_jit_common::Pages;

/// 256 MiB. Past it, a run is inconclusive.
const MOST_PAGES: u32 = 4096;

pub struct Memory {
    /// Zero beyond `size`.
    pages: Pages,
    size: usize,
    max_pages: u32,
    extents: Extents,
}

impl Memory {
    /// `spare` is all zeros.
    pub fn new(limits: Limits, spare: Option<Pages>) -> Result<Self, Doubt> {
        let pages = spare
            .map_or_else(|| Pages::new(PAGE_SIZE), Ok)
            .or(Err(Doubt::OutOfMemory))?;
        let max_pages = limits.max.unwrap_or(MAX_PAGES);
        let mut memory = Self {
            pages,
            size: 0,
            max_pages,
            extents: Extents::default(),
        };
        memory.grow(limits.min)?;
        Ok(memory)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.pages[..self.size]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.pages[..self.size]
    }

    pub fn attach(&mut self, context: &Context) {
        self.extents
            .add(context, Field::MEMORY, &mut self.pages[..self.size]);
    }

    /// The old number of pages, or none if the memory's own maximum forbids the new one.
    pub fn grow(&mut self, added: u32) -> Result<Option<u32>, Doubt> {
        let old = (self.size / PAGE_SIZE) as u32;
        let Some(new) = old.checked_add(added).filter(|&new| new <= self.max_pages) else {
            return Ok(None);
        };
        let size = new as usize * PAGE_SIZE;
        if new > MOST_PAGES || self.pages.reserve(size).is_err() {
            return Err(Doubt::OutOfMemory);
        }
        self.size = size;
        self.extents.update(&mut self.pages[..size]);
        Ok(Some(old))
    }

    pub fn into_wiped_pages(mut self) -> Option<Pages> {
        self.pages.wipe(self.size).is_ok().then_some(self.pages)
    }
}

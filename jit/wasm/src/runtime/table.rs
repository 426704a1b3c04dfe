//! Tables of references.

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::Limits;

use super::objects::Extents;
use crate::context::{Context, Field};

/// Past this, a run is inconclusive.
const MOST_ELEMENTS: u32 = 10_000_000;

pub struct Table {
    /// Only [`Self::grow`] may change their number.
    pub elements: Vec<u64>,
    max: u32,
    extents: Extents,
}

impl Table {
    pub fn new(limits: Limits) -> Result<Self, Doubt> {
        if limits.min > MOST_ELEMENTS {
            return Err(Doubt::OutOfMemory);
        }
        let (elements, max) = (vec![0; limits.min as usize], limits.max.unwrap_or(u32::MAX));
        Ok(Self {
            elements,
            max,
            extents: Extents::default(),
        })
    }

    pub fn attach(&mut self, context: &Context, field: Field) {
        self.extents.add(context, field, &mut self.elements);
    }

    /// The old size, or none if the table's own maximum forbids the new one.
    pub fn grow(&mut self, added: u32, fill: u64) -> Result<Option<u32>, Doubt> {
        let old = self.elements.len() as u32;
        let Some(new) = old.checked_add(added).filter(|&new| new <= self.max) else {
            return Ok(None);
        };
        if new > MOST_ELEMENTS || self.elements.try_reserve(added as usize).is_err() {
            return Err(Doubt::OutOfMemory);
        }
        self.elements.resize(new as usize, fill);
        self.extents.update(&mut self.elements);
        Ok(Some(old))
    }
}

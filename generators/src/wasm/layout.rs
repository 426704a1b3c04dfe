//! The one page of memory.
//!
//! | from | holds |
//! |---|---|
//! | 0 | a scratch area, so that the first valid address is used |
//! | 128 | results |
//! | 32,768 | inputs, which never change |
//! | 65,408 | a scratch area, so that the last valid address is used |
//!
//! Results and inputs are in *columns* of one 8-byte slot per lane. Code reaches them through a
//! pointer that the caller moves on by one slot for each lane.

use super::lanes::{Draw, LANES, Lanes, require};
use tierdiff_languages::wasm::PAGE_SIZE;

pub const SLOT: u32 = 8;
pub const COLUMN: u32 = SLOT * LANES as u32;
pub const SCRATCH_BYTES: u32 = 128;
pub const PAGE: u32 = PAGE_SIZE as u32;
pub const RESULTS: u32 = SCRATCH_BYTES;
pub const INPUTS: u32 = PAGE / 2;
pub const HIGH_SCRATCH: u32 = PAGE - SCRATCH_BYTES;

pub struct Layout {
    /// The address of the first free column of results.
    pub results_end: u32,
    /// What lies at [`INPUTS`].
    pub inputs: Vec<u8>,
}

impl Layout {
    pub fn new() -> Layout {
        Layout {
            results_end: RESULTS,
            inputs: Vec::new(),
        }
    }

    fn inputs_end(&self) -> u32 {
        INPUTS + self.inputs.len() as u32
    }

    /// Whether both areas have this many columns left.
    pub fn has_room(&self, columns: u32) -> bool {
        let bytes = columns * COLUMN;
        self.results_end + bytes <= INPUTS && self.inputs_end() + bytes <= HIGH_SCRATCH
    }

    pub fn add_result(&mut self) -> Draw<u32> {
        require(self.has_room(1))?;
        self.results_end += COLUMN;
        Ok(self.results_end - COLUMN)
    }

    pub fn add_input(&mut self, slots: [u64; LANES]) -> Draw<u32> {
        require(self.has_room(1))?;
        let address = self.inputs_end();
        self.inputs
            .extend(slots.map(u64::to_le_bytes).as_flattened());
        Ok(address)
    }
}

/// The address of each lane's slot in a column.
pub fn slots(column: u32) -> Lanes {
    Lanes::from_fn(tierdiff_languages::wasm::ValType::I32, |lane| {
        u64::from(column + SLOT * lane as u32)
    })
}

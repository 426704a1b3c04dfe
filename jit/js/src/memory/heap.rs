//! Allocation, and a copying collector.
//!
//! The realm's own objects never move, and are restored from an image for each run. All others live
//! in one of two spaces, and each collection copies the live ones to the other.
//!
//! When the runtime calls back into a script, it raises a floor. What lies below stays where it is
//! and counts as live, so the runtime needs no handles. What lies above is still collected: it is
//! copied out as usual, and then back down to the floor.

use std::io;
use std::mem::{self, offset_of};
use std::num::NonZeroU32;
use std::ops::Range;
use std::ptr;

use tierdiff_jit_common::Pages;

use super::{Kind, Ref, Value};

const REALM_BYTES: u64 = 1 << 20;
/// Address space, of which only what is used costs memory.
const SPACE_BYTES: u64 = 1 << 30;
/// What a space may hold, which leaves room for the small cells that nobody asks about.
const MOST_USED_BYTES: u64 = SPACE_BYTES / 4 * 3;
const MOST_LIVE_BYTES: u64 = SPACE_BYTES / 4;
/// The least that is allocated between two collections.
const LEAST_GROWTH: u64 = 1 << 20;

pub struct Heap {
    top: u64,
    /// Machine code allocates by itself up to here.
    limit: u64,
    /// Past this, a collection is due.
    threshold: u64,
    /// The same, once no floor is raised. Collections above a floor free nothing below it, so they
    /// must not put this one off.
    full_threshold: u64,
    /// The start of the current space, and of the other.
    spaces: [u64; 2],
    floor: u64,
    realm: Range<u64>,
    image: Vec<u8>,
    stress: Option<NonZeroU32>,
    allocations: u32,
    pub collections: u64,
    pages: Pages,
}

impl Heap {
    pub const TOP: usize = offset_of!(Self, top);
    pub const LIMIT: usize = offset_of!(Self, limit);

    /// What is allocated before [`Self::seal_realm`] belongs to the realm.
    pub fn new() -> io::Result<Self> {
        let mut pages = Pages::reserved((REALM_BYTES + 2 * SPACE_BYTES) as usize)?;
        let start = pages.as_mut_ptr() as u64;
        Ok(Self {
            top: start,
            limit: 0,
            threshold: u64::MAX,
            full_threshold: u64::MAX,
            spaces: [start + REALM_BYTES, start + REALM_BYTES + SPACE_BYTES],
            floor: 0,
            realm: start..start,
            image: Vec::new(),
            stress: None,
            allocations: 0,
            collections: 0,
            pages,
        })
    }

    pub fn seal_realm(&mut self) {
        self.realm.end = self.top;
        self.image = self.pages[..(self.top - self.realm.start) as usize].to_vec();
    }

    /// Forgets every object, and undoes every change to the realm.
    pub fn reset(&mut self, stress: Option<NonZeroU32>) {
        // SAFETY: the image is a copy of just that memory.
        unsafe { ptr::copy(self.image.as_ptr(), self.realm.start as _, self.image.len()) };
        self.spaces.sort_unstable();
        (self.top, self.floor, self.stress) = (self.spaces[0], 0, stress);
        self.collections = 0;
        self.plan_collection();
    }

    fn used(&self) -> u64 {
        self.top.saturating_sub(self.spaces[0])
    }

    fn plan_collection(&mut self) {
        self.threshold = self.top + self.used().max(LEAST_GROWTH);
        if self.floor == 0 {
            self.full_threshold = self.threshold;
        }
        self.limit = self.stress.map_or(self.threshold, |_| 0);
        self.allocations = 0;
    }

    pub fn can_move(&self, value: Value) -> bool {
        (self.spaces[0]..self.top).contains(&value.0)
    }

    /// Whether there is room for this much more. Whoever allocates without bound has to ask.
    pub fn can_afford(&self, bytes: usize) -> bool {
        bytes as u64 <= MOST_LIVE_BYTES && self.used() + bytes as u64 <= MOST_USED_BYTES
    }

    /// Room for cells, which have to be filled in before the next collection.
    pub fn allocate(&mut self, words: usize) -> Ref {
        let cell = Ref(self.top);
        self.top += 8 * words as u64;
        self.allocations = self.allocations.wrapping_add(1);
        assert!(self.used() <= SPACE_BYTES, "an allocation was not afforded");
        cell
    }

    pub fn storage(&mut self, kind: Kind, words: usize) -> Ref {
        let cell = self.allocate(1 + words);
        cell.set_word(0, kind.header(words as u32));
        cell
    }

    pub fn words(&mut self, count: usize, filler: Value) -> Ref {
        let cell = self.storage(Kind::WORDS, count);
        cell.values().fill(filler);
        cell
    }

    /// Keeps all present cells in place until the result is given to [`Self::lower_floor`].
    pub fn raise_floor(&mut self) -> u64 {
        let used = self.used();
        mem::replace(&mut self.floor, used)
    }

    pub fn lower_floor(&mut self, floor: u64) {
        self.floor = floor;
    }

    pub fn wants_collection(&self) -> bool {
        let is_stressed = |every: NonZeroU32| self.allocations >= every.get();
        self.top > self.threshold
            || self.floor == 0 && self.top > self.full_threshold
            || self.stress.is_some_and(is_stressed)
    }

    /// Starts a collection. The caller shows every root to the tracer, and then ends it.
    pub fn begin_collection(&self) -> Tracer {
        let [current, other] = self.spaces;
        let floor = current + self.floor;
        Tracer {
            condemned: floor..self.top,
            copies: other..other,
            destination: if self.floor == 0 { other } else { floor },
        }
    }

    /// Tells whether what is left is within the limit.
    pub fn end_collection(&mut self, mut tracer: Tracer) -> bool {
        for fixed in [self.realm.clone(), self.spaces[0]..tracer.condemned.start] {
            let mut next = fixed.start;
            while next < fixed.end {
                next = tracer.scan(Ref(next));
            }
        }
        let mut next = tracer.copies.start;
        while next < tracer.copies.end {
            next = tracer.scan(Ref(next));
        }
        let bytes = tracer.copies.end - tracer.copies.start;
        if self.floor == 0 {
            self.spaces.reverse();
        } else {
            let (from, to) = (tracer.copies.start, tracer.destination);
            // SAFETY: the copies take no more room than the cells that they were made from.
            unsafe { ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes as usize) };
        }
        self.top = tracer.destination + bytes;
        self.collections += 1;
        self.plan_collection();
        self.used() <= MOST_LIVE_BYTES
    }
}

pub struct Tracer {
    condemned: Range<u64>,
    copies: Range<u64>,
    /// Where the first copy will be in the end.
    destination: u64,
}

impl Tracer {
    /// What a word has to become. No word may be shown twice.
    #[inline]
    pub fn moved(&mut self, word: u64) -> u64 {
        if !self.condemned.contains(&word) {
            return word;
        }
        let cell = Ref(word);
        if cell.kind() != Kind::MOVED {
            let (copy, size) = (self.copies.end, cell.size());
            // SAFETY: the other space is as large as this one, and each cell is copied once.
            unsafe { ptr::copy_nonoverlapping(word as *const u64, copy as *mut u64, size) };
            self.copies.end += 8 * size as u64;
            cell.set_word(
                0,
                Kind::MOVED.header(((copy - self.copies.start) / 8) as u32),
            );
        }
        self.destination + 8 * cell.capacity() as u64
    }

    pub fn update(&mut self, value: &mut Value) {
        value.0 = self.moved(value.0);
    }

    /// Updates a cell's words, and gives the address of the next cell.
    fn scan(&mut self, cell: Ref) -> u64 {
        let size = cell.size();
        if cell.kind() != Kind::BYTES {
            (1..size).for_each(|index| cell.set_word(index, self.moved(cell.word(index))));
        }
        cell.0 + 8 * size as u64
    }
}

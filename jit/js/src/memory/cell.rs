//! The layout of what the collector moves.
//!
//! A cell is a header and some words. The header has the shape (or the size, for storage) in its low
//! half, then the kind, and in the top three bytes the shape that the object's heirs start with.
//! Every word but those of [`Kind::BYTES`] is a value, a small number or an address outside the
//! heap, so the collector needs no map of them.

use std::slice;

use tierdiff_languages::js::builtins::{Class, ElementType};

use super::{ShapeId, Value};

/// The byte of the header that has the kind.
pub const KIND_BYTE: i32 = 4;

/// An object's named properties, in [`Kind::WORDS`].
pub const SLOTS: usize = 1;
/// The atom of a string that has been used as a key, or 0.
pub const ATOM: usize = 1;
/// The storage of a string, an array, a buffer or a typed array; the primitive in a wrapper; the
/// scope of a function; the pattern of a regular expression.
pub const CONTENTS: usize = 2;
/// The length of a string, an array, a buffer or a typed array.
pub const LENGTH: usize = 3;
/// The record of a function's code.
pub const UNIT: usize = 3;
/// The source of a regular expression.
pub const SOURCE: usize = 3;
/// How many elements of its buffer come before a typed array.
pub const START: usize = 4;
pub const BUFFER: usize = 5;

/// Where the values in [`Kind::WORDS`] start. A scope has its parent there, and then its variables.
pub const FIRST_WORD: usize = 1;
/// How many code units of a string's storage are taken.
pub const USED: usize = 1;
/// Where the data in [`Kind::BYTES`] start.
pub const FIRST_BYTES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind(pub u8);

impl Kind {
    /// What the collector leaves behind.
    pub const MOVED: Self = Self(0);
    pub const WORDS: Self = Self(1);
    pub const BYTES: Self = Self(2);
    pub const STRING: Self = Self(3);
    /// This and all that follow are objects.
    pub const PLAIN: Self = Self(4);
    pub const ERROR: Self = Self(5);
    pub const WRAPPER: Self = Self(6);
    pub const REGEXP: Self = Self(7);
    pub const BUFFER: Self = Self(8);
    pub const ARRAY: Self = Self(9);
    pub const FUNCTION: Self = Self(10);
    const FIRST_TYPED: Self = Self(11);

    pub const fn typed(element: ElementType) -> Self {
        Self(Self::FIRST_TYPED.0 + element as u8)
    }

    /// The type of a typed array's elements.
    pub fn element(self) -> Option<ElementType> {
        let position = self.0.checked_sub(Self::FIRST_TYPED.0)?;
        match Class::ALL[Class::Typed(ElementType::Int8).index() + usize::from(position)].0 {
            Class::Typed(element) => Some(element),
            _ => None,
        }
    }

    /// The size of a string or an object, with its header.
    pub const fn words(self) -> usize {
        match self {
            Self::PLAIN | Self::ERROR => 2,
            _ if self.0 >= Self::FIRST_TYPED.0 => 6,
            _ => 4,
        }
    }

    pub const fn header(self, shape_or_size: u32) -> u64 {
        (self.0 as u64) << (8 * KIND_BYTE) | shape_or_size as u64
    }
}

/// The address of a cell.
///
/// The runtime holds these freely: allocating never collects, and while it waits for a script's
/// function to return, nothing moves that was there before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ref(pub(super) u64);

impl Ref {
    fn pointer(self, index: usize) -> *mut u64 {
        (self.0 as *mut u64).wrapping_add(index)
    }

    pub fn word(self, index: usize) -> u64 {
        // SAFETY: the cell has not moved, and callers know from its kind that it has this word.
        unsafe { self.pointer(index).read() }
    }

    pub fn set_word(self, index: usize, bits: u64) {
        // SAFETY: as in `word`. No slice of the cell is in use while it is written.
        unsafe { self.pointer(index).write(bits) }
    }

    pub fn get(self, index: usize) -> Value {
        Value(self.word(index))
    }

    pub fn set(self, index: usize, value: impl Into<Value>) {
        self.set_word(index, value.into().0);
    }

    /// A word that always points at a cell.
    pub fn cell(self, index: usize) -> Ref {
        Ref(self.word(index))
    }

    pub fn kind(self) -> Kind {
        Kind((self.word(0) >> (8 * KIND_BYTE)) as u8)
    }

    pub fn shape(self) -> ShapeId {
        ShapeId(self.word(0) as u32)
    }

    pub fn set_shape(self, shape: ShapeId) {
        self.set_word(0, self.word(0) >> 32 << 32 | u64::from(shape.0));
    }

    pub(super) fn heirs_shape(self) -> Option<ShapeId> {
        Some(ShapeId((self.word(0) >> 40) as u32)).filter(|shape| shape.0 != 0)
    }

    pub(super) fn set_heirs_shape(self, shape: ShapeId) {
        self.set_word(0, self.word(0) | u64::from(shape.0) << 40);
    }

    /// The words after the header of storage.
    pub fn capacity(self) -> usize {
        self.word(0) as u32 as usize
    }

    pub(super) fn size(self) -> usize {
        match self.kind() {
            Kind::WORDS | Kind::BYTES => 1 + self.capacity(),
            kind => kind.words(),
        }
    }

    pub fn length(self) -> usize {
        self.word(LENGTH) as usize
    }

    pub fn set_length(self, length: usize) {
        self.set_word(LENGTH, length as u64);
    }

    /// The values in [`Kind::WORDS`]. The slice must not outlive another access to them.
    pub fn values<'a>(self) -> &'a mut [Value] {
        // SAFETY: the header gives the number of words, and they are all initialised.
        unsafe { slice::from_raw_parts_mut(self.pointer(FIRST_WORD).cast(), self.capacity()) }
    }

    pub fn slots<'a>(self) -> &'a mut [Value] {
        self.cell(SLOTS).values()
    }

    /// The dense part of an array. What lies past its length is holes.
    pub fn elements<'a>(self) -> &'a mut [Value] {
        self.cell(CONTENTS).values()
    }

    /// The data of a buffer, or of the buffer behind a typed array. As for [`Self::values`].
    pub fn bytes<'a>(self) -> &'a mut [u8] {
        let storage = self.cell(CONTENTS);
        let length = 8 * (storage.capacity() + 1 - FIRST_BYTES);
        // SAFETY: the header gives the number of words.
        unsafe { slice::from_raw_parts_mut(storage.pointer(FIRST_BYTES).cast(), length) }
    }

    /// The text of a string, which never changes.
    pub fn units<'a>(self) -> &'a [u16] {
        let data = self.cell(CONTENTS).pointer(FIRST_BYTES);
        // SAFETY: a string's storage holds at least its length.
        unsafe { slice::from_raw_parts(data.cast(), self.length()) }
    }

    /// Adds code units to a string's storage, after all that any string has, if they fit.
    pub fn append_units(self, units: &[u16]) -> bool {
        let used = self.word(USED) as usize;
        let fits = used + units.len() <= 4 * (self.capacity() + 1 - FIRST_BYTES);
        if fits {
            let end = self.pointer(FIRST_BYTES).cast::<u16>().wrapping_add(used);
            // SAFETY: there is room, and no string covers it yet.
            unsafe { end.copy_from_nonoverlapping(units.as_ptr(), units.len()) };
            self.set_word(USED, (used + units.len()) as u64);
        }
        fits
    }
}

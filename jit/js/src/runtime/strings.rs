//! Strings. All are flat, and one that ends where its storage does is extended in place.

use tierdiff_languages::js::Text;

use super::{Completion, Vm};
use crate::memory::cell::{ATOM, CONTENTS, FIRST_BYTES, USED};
use crate::memory::{Key, Kind, Ref, ShapeId, Value};

const MOST_UNITS: usize = 1 << 26;

pub fn utf16(text: &str) -> Text {
    text.into()
}

impl Vm {
    /// Whoever makes a string longer than those that it has, asks first.
    pub fn afford_string(&mut self, units: usize) -> Completion<()> {
        self.afford(if units <= MOST_UNITS {
            4 * units
        } else {
            usize::MAX >> 1
        })
    }

    fn text_storage(&mut self, units: usize) -> Ref {
        let storage = self
            .heap
            .storage(Kind::BYTES, FIRST_BYTES - 1 + units.div_ceil(4));
        storage.set_word(USED, 0);
        storage
    }

    /// The string of all that its storage holds so far.
    fn string_of(&mut self, storage: Ref) -> Value {
        let string = self.heap.allocate(Kind::STRING.words());
        string.set_word(0, Kind::STRING.header(ShapeId::STRING.0));
        string.set_word(ATOM, 0);
        string.set(CONTENTS, storage);
        string.set_length(storage.word(USED) as usize);
        string.into()
    }

    pub fn string(&mut self, units: &[u16]) -> Value {
        let storage = self.text_storage(units.len());
        storage.append_units(units);
        self.string_of(storage)
    }

    pub fn ascii(&mut self, text: &str) -> Value {
        let units: smallvec::SmallVec<[u16; 32]> = text.encode_utf16().collect();
        self.string(&units)
    }

    /// A string that knows its atom, so that caches can compare it at once.
    pub fn constant_string(&mut self, units: &[u16]) -> Value {
        let string = self.string(units);
        string
            .as_string()
            .inspect(|&string| _ = self.string_key(string));
        string
    }

    pub fn string_key(&mut self, string: Ref) -> Key {
        if let atom @ 1.. = string.word(ATOM) {
            return Key::of_atom(atom as u32);
        }
        let key = self.atoms.key(string.units());
        string.set_word(ATOM, key.atom().unwrap_or(0).into());
        key
    }

    pub fn concatenate(&mut self, left: Ref, right: Ref) -> Completion {
        let (mut storage, length) = (left.cell(CONTENTS), left.length() + right.length());
        let is_last = storage.word(USED) as usize == left.length();
        if !(is_last && storage.append_units(right.units())) {
            self.afford_string(length)?;
            storage = self.text_storage(length + length / 2);
            storage.append_units(left.units());
            storage.append_units(right.units());
        }
        Ok(self.string_of(storage))
    }
}

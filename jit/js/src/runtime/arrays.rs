//! Arrays. Elements far past the others are kept as named properties.

use tierdiff_languages::js::builtins::Class;
use tierdiff_languages::regex::surrogate_pair;

use super::{Completion, Vm};
use crate::memory::cell::CONTENTS;
use crate::memory::{Flags, Key, Kind, Ref, Value, key};

/// The most holes that are stored in order to keep an array dense.
const MOST_GAP: usize = 1 << 20;
const MOST_LENGTH: f64 = ((1u64 << 53) - 1) as f64;

impl Vm {
    /// An array of holes.
    pub fn array(&mut self, length: usize) -> Completion<Ref> {
        if length > u32::MAX as usize {
            return self.range_error("no array is that long");
        }
        let array = self.with_shape(self.realm.array_shape);
        if length <= 4 * MOST_GAP {
            self.reserve(array, length)?;
        }
        array.set_length(length);
        Ok(array)
    }

    pub fn array_of(&mut self, values: &[Value]) -> Completion {
        let array = self.array(0)?;
        self.reserve(array, values.len())?;
        array.elements().copy_from_slice(values);
        array.set_length(values.len());
        Ok(array.into())
    }

    fn reserve(&mut self, array: Ref, capacity: usize) -> Completion<()> {
        let old = array.elements();
        if capacity > old.len() {
            self.afford(8 * capacity)?;
            array.set(CONTENTS, self.heap.words(capacity, Value::HOLE));
            array.elements()[..old.len()].copy_from_slice(old);
        }
        Ok(())
    }

    /// Puts a value where the array has none.
    pub fn add_element(&mut self, array: Ref, index: usize, value: Value) -> Completion<()> {
        let (capacity, Some(key)) = (array.elements().len(), Key::of_index(index)) else {
            return self.range_error("no array is that long");
        };
        if index >= capacity
            && index - capacity <= MOST_GAP
            && !self.shapes[array.shape()].has_indices
        {
            self.reserve(array, (index + 1).max(2 * capacity).max(8))?;
        }
        match array.elements().get_mut(index) {
            Some(element) => *element = value,
            None => self.add_property(array, key, value, Flags::ORDINARY)?,
        }
        array.set_length(array.length().max(index + 1));
        Ok(())
    }

    pub fn append(&mut self, array: Ref, value: Value) -> Completion<()> {
        self.add_element(array, array.length(), value)
    }

    /// Tells whether that was allowed.
    pub(super) fn set_array_length(&mut self, array: Ref, value: Value) -> Completion<bool> {
        let length = self.int32(value)? as u32 as usize;
        if length as f64 != self.number(value)? {
            return self.range_error("that is no length of an array");
        }
        if self.is_frozen(array) {
            return Ok(length == array.length());
        }
        let (elements, old) = (array.elements(), array.length());
        let dense = old.min(elements.len());
        elements[length.min(dense)..dense].fill(Value::HOLE);
        if length < old && self.shapes[array.shape()].has_indices {
            self.reshape(array, self.prototype_of(array), |entries| {
                entries.retain(|(key, ..)| key.index().is_none_or(|index| index < length));
            })?;
        }
        array.set_length(length);
        Ok(true)
    }

    /// The length of anything that is used as an array.
    pub fn length_of(&mut self, object: Ref) -> Completion<usize> {
        if object.kind() == Kind::ARRAY {
            return Ok(object.length());
        }
        let length = self.get(object.into(), key::LENGTH)?;
        Ok(self.integer(length)?.min(MOST_LENGTH) as usize)
    }

    pub fn index_key(&mut self, index: usize) -> Key {
        Key::of_index(index).unwrap_or_else(|| self.atoms.named(&index.to_string()))
    }

    fn dense_element(object: Ref, index: usize) -> Option<Value> {
        let elements = (object.kind() == Kind::ARRAY).then(|| object.elements())?;
        elements.get(index)?.unless_hole()
    }

    pub fn element(&mut self, object: Ref, index: usize) -> Completion {
        if let Some(element) = Self::dense_element(object, index) {
            return Ok(element);
        }
        let key = self.index_key(index);
        self.get(object.into(), key)
    }

    /// An element, unless neither the object nor a prototype has it.
    pub fn present_element(&mut self, object: Ref, index: usize) -> Completion<Option<Value>> {
        let key = self.index_key(index);
        let is_present = Self::dense_element(object, index).is_some() || self.has(object, key)?;
        is_present.then(|| self.element(object, index)).transpose()
    }

    /// Assigns an element or deletes it, and throws if it cannot.
    pub fn put_element(
        &mut self,
        object: Ref,
        index: usize,
        value: Option<Value>,
    ) -> Completion<()> {
        let key = self.index_key(index);
        match value {
            Some(value) => self.set(object.into(), key, value, true),
            None => self.delete(object, key, true).map(drop),
        }
    }

    /// The class whose iterator a value has.
    pub fn iterator_of(&mut self, value: Value) -> Completion<Option<Class>> {
        let start = self.search_start(value)?;
        let classes = [Class::Array, Class::String, Class::TypedArray];
        let class_of = |link| {
            classes
                .into_iter()
                .find(|&class| self.realm.prototype(class) == link)
        };
        Ok(self.chain(start).find_map(class_of))
    }

    /// Appends all that an iterable gives.
    pub fn spread(&mut self, array: Ref, values: Value) -> Completion<()> {
        match (self.iterator_of(values)?, values.as_object()) {
            (Some(Class::String), _) => {
                let mut rest = self.text(values)?.units();
                while !rest.is_empty() {
                    let is_pair = matches!(*rest, [lead, trail, ..] if surrogate_pair(lead.into(), trail.into()).is_some());
                    let (first, others) = rest.split_at(1 + usize::from(is_pair));
                    self.append_text(array, first)?;
                    rest = others;
                }
            }
            (Some(class), Some(object))
                if class == Class::Array || object.kind().element().is_some() =>
            {
                let (mut index, is_typed) = (0, object.kind().element().is_some());
                while index
                    < if is_typed {
                        object.length()
                    } else {
                        self.length_of(object)?
                    }
                {
                    let element = self.element(object, index)?;
                    self.append(array, element)?;
                    index += 1;
                }
            }
            _ => return self.type_error("the value is not iterable"),
        }
        Ok(())
    }
}

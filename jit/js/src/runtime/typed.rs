//! Buffers, and the elements of typed arrays.

use tierdiff_languages::js::builtins::{Class, ElementType};

use super::{Completion, Own, Vm, number_text, to_int32};
use crate::memory::cell::{BUFFER, CONTENTS, START};
use crate::memory::{Flags, Key, Kind, Ref, Value};

/// The bytes of an element, and its type.
fn place<'a>(array: Ref, index: usize) -> Option<(&'a mut [u8], ElementType)> {
    let element = array.kind().element().filter(|_| index < array.length())?;
    let start = (array.word(START) as usize + index) * element.size();
    Some((&mut array.bytes()[start..][..element.size()], element))
}

impl Vm {
    pub fn buffer(&mut self, bytes: usize) -> Completion<Ref> {
        self.afford(bytes)?;
        let buffer = self.instance(Class::ArrayBuffer, Kind::BUFFER);
        buffer.set(
            CONTENTS,
            self.heap.storage(Kind::BYTES, 1 + bytes.div_ceil(8)),
        );
        buffer.bytes().fill(0);
        buffer.set_length(bytes);
        Ok(buffer)
    }

    /// `start` and `length` count elements, and are within the buffer.
    pub fn view(&mut self, element: ElementType, buffer: Ref, start: usize, length: usize) -> Ref {
        let array = self.instance(Class::Typed(element), Kind::typed(element));
        array.set(CONTENTS, buffer.get(CONTENTS));
        array.set_length(length);
        array.set_word(START, start as u64);
        array.set(BUFFER, buffer);
        array
    }

    pub fn typed_element(array: Ref, index: usize) -> Option<Value> {
        let ((bytes, element), mut word) = (place(array, index)?, [0; 8]);
        word[..bytes.len()].copy_from_slice(bytes);
        let bits = u64::from_le_bytes(word);
        Some(Value::from(match element {
            ElementType::Int8 => (bits as i8).into(),
            ElementType::Int16 => (bits as i16).into(),
            ElementType::Int32 => (bits as i32).into(),
            ElementType::Float32 => f32::from_bits(bits as u32).into(),
            ElementType::Float64 => f64::from_bits(bits),
            _ => bits as f64,
        }))
    }

    /// The value is converted even if the index is out of range.
    pub fn set_typed(&mut self, array: Ref, index: usize, value: Value) -> Completion<()> {
        let number = self.number(value)?;
        if let Some((bytes, element)) = place(array, index) {
            let bits = match element {
                ElementType::Uint8Clamped => (number.round_ties_even() as u8).into(),
                ElementType::Float32 => (number as f32).to_bits().into(),
                ElementType::Float64 => number.to_bits(),
                _ => to_int32(number) as u64,
            };
            bytes.copy_from_slice(&bits.to_le_bytes()[..element.size()]);
        }
        Ok(())
    }

    /// Whether a name is how some number is written, or `-0`.
    pub fn is_numeral(&self, key: Key) -> bool {
        let text = self.atoms.text(key);
        let may_be = matches!(
            text.first().map(|&unit| unit as u8),
            Some(b'-' | b'0'..=b'9' | b'I' | b'N')
        );
        let written = || {
            text.is(number_text(
                crate::builtins::numeral(&text),
                &mut ryu_js::Buffer::new(),
            ))
        };
        may_be && (text.is("-0") || written())
    }

    pub(super) fn own_of_typed(&self, array: Ref, key: Key) -> Option<Own> {
        let Some(index) = key.index() else {
            return self.is_numeral(key).then_some(Own::OutOfRange);
        };
        let present = |value| Own::Implied(value, Flags::WRITABLE | Flags::ENUMERABLE);
        Some(Self::typed_element(array, index).map_or(Own::OutOfRange, present))
    }
}

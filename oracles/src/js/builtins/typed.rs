//! `ArrayBuffer` and the typed arrays, whose bytes are little-endian.

use super::array::List;
use super::{Arguments, misfiled};
use crate::js::machine::doubt;
use crate::js::numerals::to_uint32;
use crate::js::object::Kind;
use crate::js::{Completion, Machine, ObjectId, Value};
use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::{Class, ElementType};
use tierdiff_languages::observation::Doubt;

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Known(u8),
    /// A part of a NaN of this type. Which NaN is stored is up to the engine.
    OfNaN(ElementType),
}

#[derive(Clone)]
pub(in crate::js) struct Buffer(Vec<Byte>);

/// A typed array's internal slots.
#[derive(Clone, Copy)]
pub(in crate::js) struct View {
    pub element: ElementType,
    pub length: usize,
    buffer: ObjectId,
    offset: usize,
}

impl View {
    fn bytes_of(&self, index: usize) -> Option<std::ops::Range<usize>> {
        let start = self.offset + index * self.element.size();
        (index < self.length).then_some(start..start + self.element.size())
    }
}

/// NumericToRawBytes
fn encode(element: ElementType, number: f64) -> [Byte; 8] {
    let bits = match element {
        ElementType::Float32 | ElementType::Float64 if number.is_nan() => {
            return [Byte::OfNaN(element); 8];
        }
        ElementType::Float32 => (number as f32).to_bits().into(),
        ElementType::Float64 => number.to_bits(),
        ElementType::Uint8Clamped => (number.round_ties_even() as u8).into(),
        _ => to_uint32(number).into(),
    };
    bits.to_le_bytes().map(Byte::Known)
}

/// RawBytesToNumeric
fn decode(element: ElementType, bytes: &[Byte]) -> Completion<f64> {
    let mut bits = 0u64;
    for byte in bytes.iter().rev() {
        match byte {
            Byte::Known(byte) => bits = bits << 8 | u64::from(*byte),
            _ if bytes.iter().all(|&byte| byte == Byte::OfNaN(element)) => return Ok(f64::NAN),
            _ => return doubt(Doubt::OpenBits),
        }
    }
    Ok(match element {
        ElementType::Float32 => f32::from_bits(bits as u32).into(),
        ElementType::Float64 => f64::from_bits(bits),
        ElementType::Int8 => (bits as i8).into(),
        ElementType::Int16 => (bits as i16).into(),
        ElementType::Int32 => (bits as i32).into(),
        _ => bits as f64,
    })
}

impl Machine {
    /// AllocateArrayBuffer
    pub(super) fn buffer(&mut self, length: u64) -> Completion<ObjectId> {
        self.reserve((length as usize).saturating_mul(size_of::<Byte>()))?;
        let buffer = Buffer(vec![Byte::Known(0); length as usize]);
        self.instance(Class::ArrayBuffer, Kind::Buffer(Box::new(buffer)))
    }

    fn bytes(&self, object: ObjectId) -> Option<&[Byte]> {
        match &self[object].kind {
            Kind::Buffer(buffer) => Some(&buffer.0),
            _ => None,
        }
    }

    /// TypedArrayGetElement
    pub(in crate::js) fn element(&self, view: &View, index: usize) -> Completion<Option<f64>> {
        let place = self.bytes(view.buffer).zip(view.bytes_of(index));
        place
            .map(|(bytes, range)| decode(view.element, &bytes[range]))
            .transpose()
    }

    /// TypedArraySetElement
    pub(in crate::js) fn set_element(&mut self, view: &View, index: usize, number: f64) {
        self.effects += 1;
        if let (Kind::Buffer(buffer), Some(range)) =
            (&mut self[view.buffer].kind, view.bytes_of(index))
        {
            buffer.0[range].copy_from_slice(&encode(view.element, number)[..view.element.size()]);
        }
    }

    fn view(&mut self, view: View) -> Completion<ObjectId> {
        self.instance(Class::Typed(view.element), Kind::Typed(view))
    }

    fn zeroed(&mut self, element: ElementType, length: u64) -> Completion<ObjectId> {
        let buffer = self.buffer(length * element.size() as u64)?;
        self.view(View {
            element,
            length: length as usize,
            buffer,
            offset: 0,
        })
    }

    /// A source's length, and its values if they are to be read before any is converted.
    fn source(
        &mut self,
        source: ObjectId,
        iterable: bool,
    ) -> Completion<(u64, Option<Vec<Value>>)> {
        let values = match self[source].kind {
            Kind::Typed(view) => {
                self.reserve(view.length * size_of::<Value>())?;
                let values = (0..view.length as u64).map(|index| self.get_of(source, index));
                Some(values.collect::<Completion<_>>()?)
            }
            _ if iterable => self.iterate(&source.into())?,
            _ => None,
        };
        match values {
            Some(values) => Ok((values.len() as u64, Some(values))),
            None => Ok((self.length_of(source)?, None)),
        }
    }

    fn fill_from(
        &mut self,
        target: List,
        start: u64,
        source: ObjectId,
        values: Option<Vec<Value>>,
    ) -> Completion<()> {
        for index in 0..target.length {
            self.spend(1)?;
            let value = match &values {
                Some(values) => values[index as usize].clone(),
                None => self.get_of(source, index)?,
            };
            self.set(target.object, start + index, value)?;
        }
        Ok(())
    }

    pub(super) fn typed_array(
        &mut self,
        element: ElementType,
        arguments: Arguments,
    ) -> Completion<ObjectId> {
        let Value::Object(source) = arguments[0] else {
            return self
                .to_index(&arguments[0])
                .and_then(|length| self.zeroed(element, length));
        };
        let Some(available) = self.bytes(source).map(|bytes| bytes.len() as u64) else {
            let (length, values) = self.source(source, true)?;
            let object = self.zeroed(element, length)?;
            return self
                .fill_from(List { object, length }, 0, source, values)
                .map(|()| object);
        };
        let (size, offset) = (element.size() as u64, self.to_index(&arguments[1])?);
        let bytes = match &arguments[2] {
            _ if offset % size != 0 => self.range_error()?,
            Value::Undefined => available.saturating_sub(offset),
            length => self.to_index(length)? * size,
        };
        if bytes % size != 0 || offset + bytes > available {
            return self.range_error();
        }
        self.view(View {
            element,
            length: (bytes / size) as usize,
            buffer: source,
            offset: offset as usize,
        })
    }

    pub(super) fn typed_method(
        &mut self,
        builtin: Builtin,
        this: &Value,
        arguments: Arguments,
    ) -> Completion {
        let object = self.require_object(this)?;
        let view = match (&self[object].kind, builtin == BufferByteLength) {
            (Kind::Buffer(buffer), true) => return Ok(buffer.0.len().into()),
            (Kind::Typed(view), false) => *view,
            _ => return self.type_error(),
        };
        let list = List {
            object,
            length: view.length as u64,
        };
        match builtin {
            TypedBuffer => Ok(view.buffer.into()),
            TypedByteLength => Ok((view.length * view.element.size()).into()),
            TypedByteOffset => Ok(view.offset.into()),
            TypedLength => Ok(view.length.into()),
            TypedFill => {
                let once = [
                    self.to_number(&arguments[0])?.into(),
                    arguments[1].clone(),
                    arguments[2].clone(),
                ];
                self.list_method(ArrayFill, list, once[..].into())
            }
            TypedIncludes => self.list_method(ArrayIncludes, list, arguments),
            TypedIndexOf => self.list_method(ArrayIndexOf, list, arguments),
            TypedJoin => self.list_method(ArrayJoin, list, arguments),
            TypedSet => {
                let start = self.to_index(&arguments[1])?;
                let source = self.to_object(&arguments[0])?;
                let (length, values) = self.source(source, false)?;
                if start + length > list.length {
                    return self.range_error();
                }
                self.fill_from(List { object, length }, start, source, values)
                    .map(|()| Value::Undefined)
            }
            TypedSubarray => {
                let range = self.to_range(&arguments[0], &arguments[1], list.length)?;
                self.check_species(object, Class::Typed(view.element))?;
                let offset = view.offset + range.start as usize * view.element.size();
                self.view(View {
                    offset,
                    length: range.count(),
                    ..view
                })
                .map(Value::from)
            }
            _ => misfiled(builtin),
        }
    }
}

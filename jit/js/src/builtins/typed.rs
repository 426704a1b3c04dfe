//! `ArrayBuffer` and the typed arrays.

use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::ElementType;

use super::{MOST_LENGTH, nth};
use crate::memory::cell::{BUFFER, START};
use crate::memory::{Kind, Ref, Value};
use crate::runtime::{Completion, Vm};

impl Vm {
    fn size(&mut self, value: Value) -> Completion<usize> {
        match self.integer(value)? {
            size if (0.0..=MOST_LENGTH as f64).contains(&size) => Ok(size as usize),
            _ => self.range_error("that is no size"),
        }
    }

    pub(super) fn construct_buffer(&mut self, arguments: &[Value]) -> Completion {
        let bytes = self.size(nth(arguments, 0))?;
        match nth(arguments, 1).as_object() {
            Some(_) => self.outside("an ArrayBuffer's options"),
            None => self.buffer(bytes).map(Value::from),
        }
    }

    fn zeroed(&mut self, element: ElementType, length: usize) -> Completion<Ref> {
        let buffer = self.buffer(length * element.size())?;
        Ok(self.view(element, buffer, 0, length))
    }

    pub(super) fn construct_typed(
        &mut self,
        element: ElementType,
        arguments: &[Value],
    ) -> Completion {
        let first = nth(arguments, 0);
        let Some(mut source) = first.as_object() else {
            return self
                .size(first)
                .and_then(|length| self.zeroed(element, length))
                .map(Value::from);
        };
        if source.kind() == Kind::BUFFER {
            return self.view_of_buffer(element, source, nth(arguments, 1), nth(arguments, 2));
        }
        if source.kind().element().is_none() && self.iterator_of(first)?.is_some() {
            source = self.array(0)?;
            self.spread(source, first)?;
        }
        let length = self.length_of_source(source)?;
        let array = self.zeroed(element, length)?;
        self.copy_numbers(array, 0, source, length)
            .map(|()| array.into())
    }

    fn view_of_buffer(
        &mut self,
        element: ElementType,
        buffer: Ref,
        offset: Value,
        length: Value,
    ) -> Completion {
        let (offset, size) = (self.size(offset)?, element.size());
        let bytes = match length {
            _ if offset % size != 0 => None,
            Value::UNDEFINED => buffer.length().checked_sub(offset),
            _ => Some(self.size(length)? * size),
        };
        match bytes.filter(|bytes| bytes % size == 0 && offset + bytes <= buffer.length()) {
            Some(bytes) => Ok(self
                .view(element, buffer, offset / size, bytes / size)
                .into()),
            None => self.range_error("the view does not fit its buffer"),
        }
    }

    fn length_of_source(&mut self, source: Ref) -> Completion<usize> {
        source
            .kind()
            .element()
            .map_or_else(|| self.length_of(source), |_| Ok(source.length()))
    }

    /// A typed source is read first, since it may share the buffer.
    fn copy_numbers(&mut self, to: Ref, first: usize, from: Ref, count: usize) -> Completion<()> {
        let typed: Vec<_> = (0..count)
            .map_while(|index| Self::typed_element(from, index))
            .collect();
        (0..count).try_for_each(|index| {
            let value = typed
                .get(index)
                .map_or_else(|| self.element(from, index), |&value| Ok(value))?;
            self.set_typed(to, first + index, value)
        })
    }

    pub(super) fn typed_method(
        &mut self,
        builtin: Builtin,
        this: Value,
        arguments: &[Value],
    ) -> Completion {
        let (first, second) = (nth(arguments, 0), nth(arguments, 1));
        let typed = this
            .as_object()
            .and_then(|array| Some((array, array.kind().element()?)));
        let (array, element) = match (builtin, this.as_kind(Kind::BUFFER), typed) {
            (TypedToString, ..) => return self.array_method(ArrayToString, this, arguments),
            (BufferByteLength, Some(buffer), _) => return Ok(buffer.length().into()),
            (BufferByteLength, ..) | (.., None) => return self.wrong_receiver(),
            (.., Some(typed)) => typed,
        };
        let (length, start) = (array.length(), array.word(START) as usize);
        match builtin {
            TypedBuffer => Ok(array.get(BUFFER)),
            TypedByteLength => Ok((length * element.size()).into()),
            TypedByteOffset => Ok((start * element.size()).into()),
            TypedLength => Ok(length.into()),
            TypedFill => self
                .number(first)
                .and_then(|number| self.fill(array, length, number.into(), arguments)),
            TypedIncludes => self.search(ArrayIncludes, array, length, arguments),
            TypedIndexOf => self.search(ArrayIndexOf, array, length, arguments),
            TypedJoin => self.join(array, length, first),
            TypedSet => {
                let offset = self.integer(second)?;
                if offset < 0.0 {
                    return self.range_error("the offset is negative");
                }
                let source = self.object(first)?;
                let count = self.length_of_source(source)?;
                if offset + count as f64 > length as f64 {
                    return self.range_error("the source does not fit");
                }
                self.copy_numbers(array, offset as usize, source, count)
                    .map(|()| Value::UNDEFINED)
            }
            TypedSubarray => {
                let (begin, end) = (
                    self.position(first, length, 0)?,
                    self.position(second, length, length)?,
                );
                self.check_species(array)?;
                Ok(self
                    .view(
                        element,
                        array.cell(BUFFER),
                        start + begin,
                        end.saturating_sub(begin),
                    )
                    .into())
            }
            _ => unreachable!("{builtin:?} has another owner"),
        }
    }
}

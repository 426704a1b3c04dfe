//! `Array`. Its methods work on any object that has a length.

use super::{Arguments, index_or_minus_one, misfiled};
use crate::js::conversions::MAX_LENGTH;
use crate::js::machine::doubt;
use crate::js::{Completion, Machine, ObjectId, Value, realm};
use std::ops::Range;
use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::Class;
use tierdiff_languages::observation::Doubt;

/// What a method works on, with the length that it had at the start.
#[derive(Clone, Copy)]
pub(super) struct List {
    pub object: ObjectId,
    pub length: u64,
}

impl Machine {
    pub(super) fn array_function(
        &mut self,
        builtin: Builtin,
        this: &Value,
        arguments: Arguments,
    ) -> Completion {
        if builtin == ArrayIsArray {
            return Ok(self.is_array(&arguments[0]).into());
        }
        if builtin == ArraySort {
            self.require(arguments[0] == Value::Undefined || self.is_callable(&arguments[0]))?;
        }
        let object = self.to_object(this)?;
        match builtin {
            ArrayConcat => self.concat(object, arguments),
            ArrayToString => match self.get_of(object, "join")? {
                join if self.is_callable(&join) => self.call(&join, &object.into(), &[]),
                _ => self.call(&realm::function(ObjectToString).into(), &object.into(), &[]),
            },
            _ => {
                let length = self.length_of(object)?;
                self.list_method(builtin, List { object, length }, arguments)
            }
        }
    }

    pub(super) fn list_method(
        &mut self,
        builtin: Builtin,
        list: List,
        arguments: Arguments,
    ) -> Completion {
        let List { object, length } = list;
        match builtin {
            ArrayAt => match self.to_index_at(&arguments[0], length)? {
                Some(index) => self.get_of(object, index),
                None => Ok(Value::Undefined),
            },
            ArrayEvery | ArraySome | ArrayForEach | ArrayMap | ArrayFilter | ArrayFind
            | ArrayFindIndex => self.visit(builtin, list, arguments),
            ArrayReduce => self.reduce(object, 0..length, arguments),
            ArrayReduceRight => self.reduce(object, (0..length).rev(), arguments),
            ArrayFill => {
                for index in self.to_range(&arguments[1], &arguments[2], length)? {
                    self.spend(1)?;
                    self.set(object, index, arguments[0].clone())?;
                }
                Ok(object.into())
            }
            ArrayIncludes | ArrayIndexOf | ArrayLastIndexOf => {
                self.search(builtin, list, arguments)
            }
            ArrayJoin => self.join(list, &arguments[0]),
            ArrayPush => self.replace_elements(list, length..length, arguments.0),
            ArrayUnshift => self.replace_elements(list, 0..0, arguments.0),
            ArrayPop | ArrayShift if length == 0 => self
                .replace_elements(list, 0..0, &[])
                .map(|_| Value::Undefined),
            ArrayPop | ArrayShift => {
                let index = if builtin == ArrayPop { length - 1 } else { 0 };
                let value = self.get_of(object, index)?;
                self.replace_elements(list, index..index + 1, &[])
                    .map(|_| value)
            }
            ArrayReverse => {
                for lower in 0..length / 2 {
                    let upper = length - 1 - lower;
                    let (low, high) = (self.present(object, lower)?, self.present(object, upper)?);
                    self.set_or_delete(object, lower, high)?;
                    self.set_or_delete(object, upper, low)?;
                }
                Ok(object.into())
            }
            ArraySlice => {
                let range = self.to_range(&arguments[0], &arguments[1], length)?;
                self.slice(object, range)
            }
            ArraySplice => {
                let start = self.to_relative(&arguments[0], length)?;
                let removed = match arguments.0 {
                    [_] => length - start,
                    _ => self.to_clamped(&arguments[1], length - start)?,
                };
                self.require(length - removed + arguments.after(2).len() as u64 <= MAX_LENGTH)?;
                let result = self.slice(object, start..start + removed)?;
                self.replace_elements(list, start..start + removed, arguments.after(2))
                    .map(|_| result)
            }
            ArraySort => self.sort(list, &arguments[0]),
            _ => misfiled(builtin),
        }
    }

    /// HasProperty, and if so Get.
    pub(super) fn present(&mut self, object: ObjectId, index: u64) -> Completion<Option<Value>> {
        self.spend(1)?;
        let key = index.into();
        self.has(object, &key)?
            .then(|| self.get(&object.into(), &key))
            .transpose()
    }

    /// Set, or with `None` DeletePropertyOrThrow.
    pub(super) fn set_or_delete(
        &mut self,
        object: ObjectId,
        index: u64,
        value: Option<Value>,
    ) -> Completion<()> {
        self.spend(1)?;
        match value {
            Some(value) => self.set(object, index, value),
            None => self
                .delete(object, &index.into())
                .and_then(|deleted| self.require(deleted)),
        }
    }

    /// ArraySpeciesCreate
    fn array_like(&mut self, original: ObjectId, length: u64) -> Completion<ObjectId> {
        if self.is_array(&original.into()) {
            self.check_species(original, Class::Array)?;
        }
        self.array(length)
    }

    fn copy(
        &mut self,
        source: ObjectId,
        range: Range<u64>,
        target: ObjectId,
        start: u64,
    ) -> Completion<()> {
        for (from, to) in range.zip(start..) {
            self.present(source, from)?
                .map_or(Ok(()), |value| self.put(target, to, value))?;
        }
        Ok(())
    }

    fn slice(&mut self, object: ObjectId, range: Range<u64>) -> Completion {
        let result = self.array_like(object, range.end - range.start)?;
        self.copy(object, range, result, 0).map(|()| result.into())
    }

    fn concat(&mut self, object: ObjectId, arguments: Arguments) -> Completion {
        let (result, mut length) = (self.array_like(object, 0)?, 0);
        for item in [object.into()].iter().chain(arguments.0) {
            if let Some(array) = item.as_object().filter(|_| self.is_array(item)) {
                let count = self.length_of(array)?;
                self.copy(array, 0..count, result, length)?;
                length += count;
            } else {
                self.put(result, length, item.clone())?;
                length += 1;
            }
        }
        self.set(result, self.words.length.clone(), length)
            .map(|()| result.into())
    }

    /// The steps of `splice` that push, pop, shift and unshift have too. Returns the new length.
    fn replace_elements(
        &mut self,
        List { object, length }: List,
        old: Range<u64>,
        items: &[Value],
    ) -> Completion {
        let end = old.start + items.len() as u64;
        let new_length = length - old.end + end;
        self.require(new_length <= MAX_LENGTH)?;
        let rest = if end == old.end { 0 } else { length - old.end };
        for step in 0..rest {
            let offset = if end < old.end { step } else { rest - 1 - step };
            let value = self.present(object, old.end + offset)?;
            self.set_or_delete(object, end + offset, value)?;
        }
        for index in (new_length..length).rev() {
            self.set_or_delete(object, index, None)?;
        }
        for (index, item) in (old.start..).zip(items) {
            self.set(object, index, item.clone())?;
        }
        self.set(object, self.words.length.clone(), new_length)
            .map(|()| new_length.into())
    }

    /// The methods that call a function on each element.
    fn visit(
        &mut self,
        builtin: Builtin,
        List { object, length }: List,
        arguments: Arguments,
    ) -> Completion {
        self.require(self.is_callable(&arguments[0]))?;
        let result = match builtin {
            ArrayMap => self.array_like(object, length)?.into(),
            ArrayFilter => self.array_like(object, 0)?.into(),
            ArrayEvery | ArraySome => (builtin == ArrayEvery).into(),
            ArrayFindIndex => (-1).into(),
            _ => Value::Undefined,
        };
        let mut kept = 0u64;
        for index in 0..length {
            let element = match builtin {
                ArrayFind | ArrayFindIndex => Some(self.get_of(object, index)?),
                _ => self.present(object, index)?,
            };
            let Some(element) = element else { continue };
            let answer = self.call(
                &arguments[0],
                &arguments[1],
                &[element.clone(), index.into(), object.into()],
            )?;
            match (builtin, answer.to_boolean(), &result) {
                (ArrayEvery, found @ false, _) | (ArraySome, found @ true, _) => {
                    return Ok(found.into());
                }
                (ArrayFind, true, _) => return Ok(element),
                (ArrayFindIndex, true, _) => return Ok(index.into()),
                (ArrayMap, _, &Value::Object(mapped)) => self.put(mapped, index, answer)?,
                (ArrayFilter, true, &Value::Object(filtered)) => {
                    self.put(filtered, kept, element)?;
                    kept += 1;
                }
                _ => {}
            }
        }
        Ok(result)
    }

    fn reduce(
        &mut self,
        object: ObjectId,
        indices: impl Iterator<Item = u64>,
        arguments: Arguments,
    ) -> Completion {
        self.require(self.is_callable(&arguments[0]))?;
        let mut accumulator = arguments.0.get(1).cloned();
        for index in indices {
            let Some(element) = self.present(object, index)? else {
                continue;
            };
            accumulator = Some(match accumulator {
                None => element,
                Some(so_far) => self.call(
                    &arguments[0],
                    &Value::Undefined,
                    &[so_far, element, index.into(), object.into()],
                )?,
            });
        }
        accumulator.map_or_else(|| self.type_error(), Ok)
    }

    fn search(
        &mut self,
        builtin: Builtin,
        List { object, length }: List,
        arguments: Arguments,
    ) -> Completion {
        let range = match builtin {
            _ if length == 0 => 0..0,
            ArrayLastIndexOf if arguments.0.len() < 2 => 0..length,
            ArrayLastIndexOf => match self.to_integer(&arguments[1])? {
                last if last < 0.0 => 0..(length as f64 + last + 1.0) as u64,
                last => 0..(last as u64).min(length - 1) + 1,
            },
            _ => self.to_relative(&arguments[1], length)?..length,
        };
        let mut found = None;
        for step in range.clone() {
            let index = if builtin == ArrayLastIndexOf {
                range.end - 1 - step
            } else {
                step
            };
            let matches = match self.present(object, index)? {
                element if builtin == ArrayIncludes => {
                    element.unwrap_or_default().same_value_zero(&arguments[0])
                }
                Some(element) => self.is_strictly_equal(&element, &arguments[0])?,
                None => false,
            };
            if matches {
                found = Some(index);
                break;
            }
        }
        Ok(if builtin == ArrayIncludes {
            found.is_some().into()
        } else {
            index_or_minus_one(found)
        })
    }

    fn join(&mut self, List { object, length }: List, separator: &Value) -> Completion {
        let separator = self.to_string_or(separator, ",")?;
        // The specification would recur without end; engines each stop in a way of their own.
        if self.joining.contains(&object) {
            return doubt(Doubt::Undefined);
        }
        self.joining.push(object);
        let mut text = Vec::new();
        let done = (0..length).try_for_each(|index| {
            self.spend(1)?;
            self.append(&mut text, if index > 0 { &separator } else { &[] })?;
            match self.get_of(object, index)? {
                Value::Undefined | Value::Null => Ok(()),
                element => self
                    .to_string(&element)
                    .and_then(|element| self.append(&mut text, &element)),
            }
        });
        self.joining.pop();
        done.map(|()| text[..].into())
    }
}

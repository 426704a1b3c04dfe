//! `Array.prototype`, whose methods take anything with a length.

use std::ops::Range;

use tierdiff_languages::js::builtins::Builtin::{self, *};

use super::{MOST_LENGTH, nth};
use crate::memory::{Kind, Ref, Value, key};
use crate::runtime::{Completion, Vm, same_value, strictly_equal};

impl Vm {
    pub(super) fn array_method(
        &mut self,
        builtin: Builtin,
        this: Value,
        arguments: &[Value],
    ) -> Completion {
        let (first, second) = (nth(arguments, 0), nth(arguments, 1));
        if builtin == ArraySort && first != Value::UNDEFINED {
            self.callable(first)?;
        }
        let object = self.object(this)?;
        let length = match builtin {
            ArrayConcat => return self.concat(object, arguments),
            ArrayToString => {
                let join = self.get(object.into(), key::JOIN)?.as_function();
                return self.call(
                    join.unwrap_or(self.realm.function(ObjectToString)).into(),
                    object.into(),
                    &[],
                );
            }
            _ => self.length_of(object)?,
        };
        match builtin {
            ArrayAt => self
                .index_at(first, length)?
                .map_or(Ok(Value::UNDEFINED), |index| self.element(object, index)),
            ArrayFill => self.fill(object, length, first, arguments),
            ArrayIncludes | ArrayIndexOf | ArrayLastIndexOf => {
                self.search(builtin, object, length, arguments)
            }
            ArrayJoin => self.join(object, length, first),
            ArrayPush => self
                .replace_range(object, length, length..length, arguments)
                .map(Value::from),
            ArrayUnshift => self
                .replace_range(object, length, 0..0, arguments)
                .map(Value::from),
            ArrayPop | ArrayShift if length == 0 => self
                .replace_range(object, 0, 0..0, &[])
                .map(|_| Value::UNDEFINED),
            ArrayPop | ArrayShift => {
                let index = if builtin == ArrayPop { length - 1 } else { 0 };
                let element = self.element(object, index)?;
                self.replace_range(object, length, index..index + 1, &[])
                    .map(|_| element)
            }
            ArrayReverse => {
                for (lower, upper) in (0..length / 2).map(|index| (index, length - 1 - index)) {
                    let values = [
                        self.present_element(object, lower)?,
                        self.present_element(object, upper)?,
                    ];
                    if values != [None; 2] {
                        self.put_element(object, lower, values[1])?;
                        self.put_element(object, upper, values[0])?;
                    }
                }
                Ok(object.into())
            }
            ArraySlice => {
                let (start, end) = (
                    self.position(first, length, 0)?,
                    self.position(second, length, length)?,
                );
                self.copy_range(object, start..end.max(start))
            }
            ArraySplice => {
                let (start, added) = (
                    self.position(first, length, 0)?,
                    arguments.get(2..).unwrap_or(&[]),
                );
                let count = if arguments.len() == 1 {
                    length - start
                } else {
                    self.clamped(second, length - start, 0)?
                };
                self.check_length(length - count + added.len())?;
                let removed = self.copy_range(object, start..start + count)?;
                self.replace_range(object, length, start..start + count, added)
                    .map(|_| removed)
            }
            ArraySort => self.sort(object, length, first),
            ArrayReduce | ArrayReduceRight => {
                self.reduce(builtin == ArrayReduceRight, object, length, arguments)
            }
            _ => self.visit(builtin, object, length, first, second),
        }
    }

    /// The index that `at` reads.
    pub(super) fn index_at(&mut self, position: Value, length: usize) -> Completion<Option<usize>> {
        let position = self.integer(position)?;
        let index = if position < 0.0 {
            position + length as f64
        } else {
            position
        };
        Ok((0.0..length as f64)
            .contains(&index)
            .then_some(index as usize))
    }

    fn check_length(&mut self, length: usize) -> Completion<()> {
        if length > MOST_LENGTH {
            self.type_error("that would be too long")
        } else {
            Ok(())
        }
    }

    /// Looks at an object's constructor. No program of the subset can give that another species.
    pub(super) fn check_species(&mut self, object: Ref) -> Completion<()> {
        match self.get(object.into(), key::CONSTRUCTOR)? {
            Value::UNDEFINED => Ok(()),
            constructor if constructor.as_object().is_some() => Ok(()),
            _ => self.type_error("the constructor is no object"),
        }
    }

    /// The array that a method gives.
    fn array_like(&mut self, original: Ref, length: usize) -> Completion<Ref> {
        if original.kind() == Kind::ARRAY {
            self.check_species(original)?;
        }
        self.array(length)
    }

    fn copy_range(&mut self, object: Ref, range: Range<usize>) -> Completion {
        let copy = self.array_like(object, range.len())?;
        self.copy_elements(copy, 0, object, range)
            .map(|()| copy.into())
    }

    fn copy_elements(
        &mut self,
        to: Ref,
        first: usize,
        from: Ref,
        range: Range<usize>,
    ) -> Completion<()> {
        for (target, index) in (first..).zip(range) {
            if let Some(element) = self.present_element(from, index)? {
                self.add_element(to, target, element)?;
            }
        }
        Ok(())
    }

    fn concat(&mut self, object: Ref, others: &[Value]) -> Completion {
        let (result, mut length) = (self.array_like(object, 0)?, 0);
        for &part in [Value::from(object)].iter().chain(others) {
            let count = part.as_kind(Kind::ARRAY).map_or(1, Ref::length);
            match part.as_kind(Kind::ARRAY) {
                Some(array) => self.copy_elements(result, length, array, 0..count)?,
                None => self.add_element(result, length, part)?,
            }
            length += count;
        }
        self.set(result.into(), key::LENGTH, length.into(), true)
            .map(|()| result.into())
    }

    /// Puts values in the place of some elements, moves those that follow, and gives the new length.
    fn replace_range(
        &mut self,
        object: Ref,
        length: usize,
        range: Range<usize>,
        added: &[Value],
    ) -> Completion<usize> {
        let (new_length, following) = (length - range.len() + added.len(), length - range.end);
        self.check_length(new_length)?;
        for step in (0..following).take_while(|_| new_length != length) {
            let offset = if new_length < length {
                step
            } else {
                following - 1 - step
            };
            let element = self.present_element(object, range.end + offset)?;
            self.put_element(object, range.start + added.len() + offset, element)?;
        }
        (new_length..length)
            .rev()
            .try_for_each(|index| self.put_element(object, index, None))?;
        (range.start..)
            .zip(added)
            .try_for_each(|(index, &value)| self.put_element(object, index, Some(value)))?;
        self.set(object.into(), key::LENGTH, new_length.into(), true)
            .map(|()| new_length)
    }

    pub(super) fn fill(
        &mut self,
        object: Ref,
        length: usize,
        value: Value,
        arguments: &[Value],
    ) -> Completion {
        let mut range = self.position(nth(arguments, 1), length, 0)?
            ..self.position(nth(arguments, 2), length, length)?;
        range
            .try_for_each(|index| self.put_element(object, index, Some(value)))
            .map(|()| object.into())
    }

    pub(super) fn search(
        &mut self,
        builtin: Builtin,
        object: Ref,
        length: usize,
        arguments: &[Value],
    ) -> Completion {
        let (wanted, is_backwards) = (nth(arguments, 0), builtin == ArrayLastIndexOf);
        let range = match *arguments {
            [_, from, ..] if length > 0 && is_backwards => {
                let from = self.integer(from)?;
                let last = if from < 0.0 {
                    from + length as f64
                } else {
                    from
                };
                0..((last + 1.0) as usize).min(length)
            }
            [_, from, ..] if length > 0 => self.position(from, length, 0)?..length,
            _ => 0..length,
        };
        for step in 0..range.len() {
            let index = if is_backwards {
                range.end - 1 - step
            } else {
                range.start + step
            };
            if builtin == ArrayIncludes {
                let element = self.element(object, index)?;
                if strictly_equal(element, wanted) || same_value(element, wanted) {
                    return Ok(Value::TRUE);
                }
            } else if self
                .present_element(object, index)?
                .is_some_and(|element| strictly_equal(element, wanted))
            {
                return Ok(index.into());
            }
        }
        Ok(if builtin == ArrayIncludes {
            Value::FALSE
        } else {
            Value::from(-1)
        })
    }

    pub(super) fn join(&mut self, object: Ref, length: usize, separator: Value) -> Completion {
        let separator = if separator == Value::UNDEFINED {
            &[b',' as u16]
        } else {
            self.text(separator)?.units()
        };
        let mut text = Vec::new();
        for index in 0..length {
            self.extend(&mut text, if index > 0 { separator } else { &[] })?;
            let element = self.element(object, index)?;
            if !element.is_nullish() {
                self.extend_with(&mut text, element)?;
            }
        }
        Ok(self.string(&text))
    }

    /// The methods that call a function for each element.
    fn visit(
        &mut self,
        builtin: Builtin,
        object: Ref,
        length: usize,
        function: Value,
        this: Value,
    ) -> Completion {
        self.callable(function)?;
        let made = match builtin {
            ArrayMap => Some(self.array_like(object, length)?),
            ArrayFilter => Some(self.array_like(object, 0)?),
            _ => None,
        };
        for index in 0..length {
            let element = match builtin {
                ArrayFind | ArrayFindIndex => Some(self.element(object, index)?),
                _ => self.present_element(object, index)?,
            };
            let Some(element) = element else { continue };
            let result = self.call(function, this, &[element, index.into(), object.into()])?;
            match (builtin, made, result.is_truthy()) {
                (ArrayMap, Some(made), _) => self.add_element(made, index, result)?,
                (ArrayFilter, Some(made), true) => self.append(made, element)?,
                (ArrayEvery, _, false) => return Ok(Value::FALSE),
                (ArraySome, _, true) => return Ok(Value::TRUE),
                (ArrayFind, _, true) => return Ok(element),
                (ArrayFindIndex, _, true) => return Ok(index.into()),
                _ => {}
            }
        }
        Ok(match builtin {
            ArrayEvery | ArraySome => (builtin == ArrayEvery).into(),
            ArrayFindIndex => Value::from(-1),
            _ => made.map_or(Value::UNDEFINED, Value::from),
        })
    }

    fn reduce(
        &mut self,
        is_backwards: bool,
        object: Ref,
        length: usize,
        arguments: &[Value],
    ) -> Completion {
        let (function, mut sum) = (self.callable(nth(arguments, 0))?, arguments.get(1).copied());
        for index in (0..length).map(|step| {
            if is_backwards {
                length - 1 - step
            } else {
                step
            }
        }) {
            sum = match (sum, self.present_element(object, index)?) {
                (Some(sum), Some(element)) => Some(self.call(
                    function.into(),
                    Value::UNDEFINED,
                    &[sum, element, index.into(), object.into()],
                )?),
                (sum, element) => sum.or(element),
            };
        }
        sum.map_or_else(|| self.type_error("there is nothing to reduce"), Ok)
    }

    fn sort(&mut self, object: Ref, length: usize, comparator: Value) -> Completion {
        let mut values = Vec::new();
        for index in 0..length {
            self.afford(8 * values.len())?;
            values.extend(self.present_element(object, index)?);
        }
        self.merge_sort(&mut values, comparator)?;
        (0..length)
            .try_for_each(|index| self.put_element(object, index, values.get(index).copied()))?;
        Ok(object.into())
    }

    /// The library's sort can neither stop for an exception, nor bear a comparator that is no order.
    fn merge_sort(&mut self, values: &mut [Value], comparator: Value) -> Completion<()> {
        if values.len() < 2 {
            return Ok(());
        }
        let mut halves = values.to_vec();
        let (left, right) = halves.split_at_mut(values.len() / 2);
        self.merge_sort(left, comparator)?;
        self.merge_sort(right, comparator)?;
        let mut rests = [&*left, &*right];
        for value in values {
            let takes_right = match rests {
                [[left, ..], [right, ..]] => self.comes_after(*left, *right, comparator)?,
                [left, _] => left.is_empty(),
            };
            let rest = &mut rests[usize::from(takes_right)];
            (*value, *rest) = (rest[0], &rest[1..]);
        }
        Ok(())
    }

    fn comes_after(&mut self, left: Value, right: Value, comparator: Value) -> Completion<bool> {
        Ok(match (left, right, comparator) {
            (_, Value::UNDEFINED, _) => false,
            (Value::UNDEFINED, ..) => true,
            (.., Value::UNDEFINED) => self.text(left)?.units() > self.text(right)?.units(),
            _ => {
                self.call(comparator, Value::UNDEFINED, &[left, right])
                    .and_then(|order| self.number(order))?
                    > 0.0
            }
        })
    }
}

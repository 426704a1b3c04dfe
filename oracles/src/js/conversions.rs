//! Type conversion.

use super::numerals::{string_to_number, to_int32};
use super::object::Kind;
use super::value::Key;
use super::{Completion, Machine, ObjectId, Value};
use tierdiff_languages::js::builtins::Class;
use tierdiff_languages::js::{Text, number_to_string};

/// The greatest length of anything.
pub(super) const MAX_LENGTH: u64 = (1 << 53) - 1;

/// What ToPrimitive should try for first.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hint {
    Number,
    String,
}

#[expect(
    clippy::wrong_self_convention,
    reason = "the names are the specification's"
)]
impl Machine {
    /// ToPrimitive
    pub(super) fn to_primitive(&mut self, value: &Value, hint: Hint) -> Completion {
        if value.as_object().is_none() {
            return Ok(value.clone());
        }
        let mut names = [self.words.value_of.clone(), self.words.to_string.clone()];
        if hint == Hint::String {
            names.reverse();
        }
        for name in names {
            let method = self.get(value, &name)?;
            if self.is_callable(&method) {
                let result = self.call(&method, value, &[])?;
                if result.as_object().is_none() {
                    return Ok(result);
                }
            }
        }
        self.type_error()
    }

    /// ToNumber
    #[inline]
    pub fn to_number(&mut self, value: &Value) -> Completion<f64> {
        match value {
            Value::Number(number) => Ok(*number),
            _ => self.other_to_number(value),
        }
    }

    fn other_to_number(&mut self, value: &Value) -> Completion<f64> {
        Ok(match self.to_primitive(value, Hint::Number)? {
            Value::Null => 0.0,
            Value::Boolean(value) => f64::from(value),
            Value::Number(number) => number,
            Value::String(text) => {
                self.scan(text.len())?;
                string_to_number(&text)
            }
            Value::Undefined | Value::Object(_) => f64::NAN,
        })
    }

    /// ToInt32
    pub(super) fn to_int32(&mut self, value: &Value) -> Completion<i32> {
        self.to_number(value).map(to_int32)
    }

    /// ToIntegerOrInfinity
    pub(super) fn to_integer(&mut self, value: &Value) -> Completion<f64> {
        let number = self.to_number(value)?;
        Ok(if number.is_nan() {
            0.0
        } else {
            number.trunc() + 0.0
        })
    }

    /// ToIntegerOrInfinity, clamped between 0 and a length.
    pub(super) fn to_clamped(&mut self, value: &Value, length: u64) -> Completion<u64> {
        Ok((self.to_integer(value)? as u64).min(length))
    }

    /// ToLength
    pub(super) fn to_length(&mut self, value: &Value) -> Completion<u64> {
        self.to_clamped(value, MAX_LENGTH)
    }

    /// ToIndex
    pub(super) fn to_index(&mut self, value: &Value) -> Completion<u64> {
        match self.to_integer(value)? {
            index if (0.0..=MAX_LENGTH as f64).contains(&index) => Ok(index as u64),
            _ => self.range_error(),
        }
    }

    /// A position that counts from the end if it is negative, clamped between 0 and the length.
    pub(super) fn to_relative(&mut self, value: &Value, length: u64) -> Completion<u64> {
        let position = self.to_integer(value)?;
        let from_start = if position < 0.0 {
            length as f64 + position
        } else {
            position
        };
        Ok((from_start as u64).min(length))
    }

    /// The start and the end of a slice. The end is not before the start.
    pub(super) fn to_range(
        &mut self,
        start: &Value,
        end: &Value,
        length: u64,
    ) -> Completion<std::ops::Range<u64>> {
        let start = self.to_relative(start, length)?;
        Ok(match end {
            Value::Undefined => start..length,
            _ => start..self.to_relative(end, length)?.max(start),
        })
    }

    /// The index that `at` reads, if any.
    pub(super) fn to_index_at(&mut self, value: &Value, length: u64) -> Completion<Option<u64>> {
        let position = self.to_integer(value)?;
        let index = if position < 0.0 {
            length as f64 + position
        } else {
            position
        };
        Ok((0.0..length as f64)
            .contains(&index)
            .then_some(index as u64))
    }

    /// ToString
    pub fn to_string(&mut self, value: &Value) -> Completion<Text> {
        Ok(match value {
            Value::Undefined => "undefined".into(),
            Value::Null => "null".into(),
            Value::Boolean(true) => "true".into(),
            Value::Boolean(false) => "false".into(),
            Value::Number(number) => number_to_string(*number).as_str().into(),
            Value::String(text) => text.clone(),
            Value::Object(_) => {
                let primitive = self.to_primitive(value, Hint::String)?;
                self.to_string(&primitive)?
            }
        })
    }

    /// ToString, or a default for `undefined`.
    pub(super) fn to_string_or(&mut self, value: &Value, default: &str) -> Completion<Text> {
        match value {
            Value::Undefined => Ok(default.into()),
            _ => self.to_string(value),
        }
    }

    /// ToPropertyKey
    #[inline]
    pub(super) fn to_key(&mut self, value: &Value) -> Completion<Key> {
        match *value {
            Value::Number(number) if f64::from(number as u32) == number => {
                Ok(u64::from(number as u32).into())
            }
            _ => {
                let name = self.to_string(value)?;
                self.scan(name.len())?;
                Ok(name.into())
            }
        }
    }

    /// ToObject
    pub(super) fn to_object(&mut self, value: &Value) -> Completion<ObjectId> {
        let class = match value {
            Value::Undefined | Value::Null => return self.type_error(),
            Value::Object(object) => return Ok(*object),
            Value::Boolean(_) => Class::Boolean,
            Value::Number(_) => Class::Number,
            Value::String(_) => Class::String,
        };
        self.instance(class, Kind::Wrapper(value.clone()))
    }

    /// The value, if it is an object; otherwise throws a TypeError.
    pub(super) fn require_object(&mut self, value: &Value) -> Completion<ObjectId> {
        value.as_object().map_or_else(|| self.type_error(), Ok)
    }
}

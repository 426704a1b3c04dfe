//! The conversions of the specification.

use tierdiff_languages::js::builtins::Class;

use super::{Completion, Vm};
use crate::memory::cell::CONTENTS;
use crate::memory::{Key, Kind, Ref, Value, key};

pub fn to_int32(number: f64) -> i32 {
    const WORD: f64 = (1u64 << 32) as f64;
    let near = if number.abs() < WORD * WORD / 2.0 {
        number
    } else {
        number % WORD
    };
    near as i64 as i32
}

/// White space or the end of a line.
pub fn is_space(unit: u16) -> bool {
    matches!(
        unit,
        9..=13 | 32 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000 | 0xfeff
    )
}

pub fn number_text(number: f64, buffer: &mut ryu_js::Buffer) -> &str {
    buffer.format(number)
}

impl Vm {
    pub fn primitive(&mut self, value: Value, prefers_string: bool) -> Completion {
        if value.as_object().is_none() {
            return Ok(value);
        }
        let mut methods = [key::VALUE_OF, key::TO_STRING];
        methods.rotate_left(prefers_string.into());
        for name in methods {
            let method = self.get(value, name)?;
            if method.as_function().is_some() {
                let result = self.call(method, value, &[])?;
                if result.as_object().is_none() {
                    return Ok(result);
                }
            }
        }
        self.type_error("the object has no primitive value")
    }

    pub fn number(&mut self, value: Value) -> Completion<f64> {
        if let Some(number) = value.as_number() {
            return Ok(number);
        }
        let value = self.primitive(value, false)?;
        Ok(match value {
            Value::NULL | Value::FALSE => 0.0,
            Value::TRUE => 1.0,
            _ if let Some(string) = value.as_string() => crate::builtins::numeral(string.units()),
            _ => value.as_number().unwrap_or(f64::NAN),
        })
    }

    pub fn int32(&mut self, value: Value) -> Completion<i32> {
        self.number(value).map(to_int32)
    }

    /// The whole part, which may be infinite. That of a NaN is 0.
    pub fn integer(&mut self, value: Value) -> Completion<f64> {
        let number = self.number(value)?;
        Ok(if number.is_nan() {
            0.0
        } else {
            number.trunc() + 0.0
        })
    }

    /// A position from 0 to `length`, which is counted from the end if it is negative.
    pub fn position(&mut self, value: Value, length: usize, default: usize) -> Completion<usize> {
        if value == Value::UNDEFINED {
            return Ok(default);
        }
        let position = self.integer(value)?;
        let counted = if position < 0.0 {
            position + length as f64
        } else {
            position
        };
        Ok((counted as usize).min(length))
    }

    /// A position from 0 to `length`.
    pub fn clamped(&mut self, value: Value, length: usize, default: usize) -> Completion<usize> {
        match value {
            Value::UNDEFINED => Ok(default),
            _ => Ok((self.integer(value)? as usize).min(length)),
        }
    }

    pub fn text(&mut self, value: Value) -> Completion<Ref> {
        let value = self.primitive(value, true)?;
        let string = match value {
            Value::UNDEFINED => self.ascii("undefined"),
            Value::NULL => self.ascii("null"),
            Value::TRUE => self.ascii("true"),
            Value::FALSE => self.ascii("false"),
            _ if let Some(number) = value.as_number() => {
                self.ascii(number_text(number, &mut ryu_js::Buffer::new()))
            }
            _ => value,
        };
        Ok(string
            .as_cell()
            .expect("the only other primitives are strings"))
    }

    pub fn key(&mut self, value: Value) -> Completion<Key> {
        match value.as_number() {
            Some(number)
                if number as usize as f64 == number
                    && let Some(index) = Key::of_index(number as usize) =>
            {
                Ok(index)
            }
            _ => self.text(value).map(|string| self.string_key(string)),
        }
    }

    /// The class whose prototype a primitive has.
    pub fn class_of_primitive(value: Value) -> Option<Class> {
        match value {
            Value::TRUE | Value::FALSE => Some(Class::Boolean),
            _ if value.is_number() => Some(Class::Number),
            _ => value.as_string().map(|_| Class::String),
        }
    }

    pub fn object(&mut self, value: Value) -> Completion<Ref> {
        match (value.as_object(), Self::class_of_primitive(value)) {
            (Some(object), _) => Ok(object),
            (_, Some(class)) => {
                let wrapper = self.instance(class, Kind::WRAPPER);
                wrapper.set(CONTENTS, value);
                Ok(wrapper)
            }
            _ => self.type_error("null and undefined have no properties"),
        }
    }
}

//! The built-in functions and constructors.

mod array;
mod math;
mod object;
mod regexp;
mod replace;
mod sort;
mod string;
mod typed;

pub(super) use regexp::Pattern;
pub(super) use typed::{Buffer, View};

use super::machine::{doubt, outside};
use super::numerals::{parse_float, parse_int};
use super::object::{Kind, Property};
use super::{Completion, Machine, Value};
use std::ops::Index;
use tierdiff_languages::js::builtins::{Builtin, Class, Owner};
use tierdiff_languages::observation::Doubt;

/// A call's arguments. Indexing past their end gives `undefined`.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(&'a [Value]);

impl<'a> From<&'a [Value]> for Arguments<'a> {
    fn from(values: &'a [Value]) -> Self {
        Arguments(values)
    }
}

impl Index<usize> for Arguments<'_> {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.0.get(index).unwrap_or(&Value::Undefined)
    }
}

impl Arguments<'_> {
    fn after(&self, count: usize) -> &[Value] {
        self.0.get(count..).unwrap_or(&[])
    }
}

/// An index as a search reports it.
fn index_or_minus_one(index: Option<impl Into<Value>>) -> Value {
    index.map_or((-1).into(), Into::into)
}

/// For a function that was handed to the wrong owner's `match`.
fn misfiled(builtin: Builtin) -> ! {
    unreachable!("{builtin:?} belongs to {}", builtin.owner())
}

impl Machine {
    pub(super) fn call_builtin(
        &mut self,
        builtin: Builtin,
        this: &Value,
        arguments: Arguments,
    ) -> Completion {
        let class = match builtin.owner() {
            Owner::Global | Owner::Console => return self.global_function(builtin, arguments),
            Owner::Math => return self.math_function(builtin, arguments).map(Value::from),
            Owner::Constructor(class) | Owner::Prototype(class) => class,
        };
        match class {
            Class::Object => self.object_function(builtin, this, arguments),
            Class::Function => self.function_method(builtin, this, arguments),
            Class::Array => self.array_function(builtin, this, arguments),
            Class::String => self.string_function(builtin, this, arguments),
            Class::Number | Class::Boolean => self.number_function(builtin, this, arguments),
            Class::RegExp => self.regexp_method(builtin, this, arguments),
            Class::ArrayBuffer | Class::TypedArray | Class::Typed(_) => {
                self.typed_method(builtin, this, arguments)
            }
            Class::Error(_) => self.error_to_string(this),
        }
    }

    /// A constructor that is called without `new`.
    pub(super) fn call_class(&mut self, class: Class, arguments: Arguments) -> Completion {
        match (class, arguments.0.first()) {
            (Class::String, None) => Ok("".into()),
            (Class::String, Some(value)) => self.to_string(value).map(Value::from),
            (Class::Number, None) => Ok(0.into()),
            (Class::Number, Some(value)) => self.to_number(value).map(Value::from),
            (Class::Boolean, _) => Ok(arguments[0].to_boolean().into()),
            (Class::RegExp, _) => self.regexp_constructor(arguments, false).map(Value::from),
            (Class::ArrayBuffer | Class::Typed(_), _) => self.type_error(),
            _ => self.construct_class(class, arguments),
        }
    }

    pub(super) fn construct_class(&mut self, class: Class, arguments: Arguments) -> Completion {
        let object = match (class, arguments.0) {
            (Class::Object, _) if arguments[0].is_nullish() => self.instance(class, Kind::Ordinary),
            (Class::Object, _) => self.to_object(&arguments[0]),
            (Class::Function, _) => outside("the `Function` constructor"),
            (Class::Array, &[Value::Number(length)]) if f64::from(length as u32) == length => {
                self.array(length as u64)
            }
            (Class::Array, [Value::Number(_)]) => self.range_error(),
            (Class::Array, values) => self.array_of(values.iter().cloned()),
            (Class::String | Class::Number | Class::Boolean, _) => {
                let primitive = self.call_class(class, arguments)?;
                self.to_object(&primitive)
            }
            (Class::RegExp, _) => self.regexp_constructor(arguments, true),
            (Class::ArrayBuffer, _) if arguments[1].as_object().is_some() => {
                outside("an ArrayBuffer's options")
            }
            (Class::ArrayBuffer, _) => self
                .to_index(&arguments[0])
                .and_then(|bytes| self.buffer(bytes)),
            (Class::TypedArray, _) => self.type_error(),
            (Class::Typed(element), _) => self.typed_array(element, arguments),
            (Class::Error(_), _) => return self.error(class, arguments),
        };
        object.map(Value::from)
    }

    fn error(&mut self, class: Class, arguments: Arguments) -> Completion {
        let error = self.instance(class, Kind::Error)?;
        if arguments[0] != Value::Undefined {
            let message = self.to_string(&arguments[0])?;
            self.define(error, self.words.message.clone(), Property::hidden(message))?;
        }
        if arguments[1] != Value::Undefined {
            return outside("an error's options");
        }
        Ok(error.into())
    }

    fn error_to_string(&mut self, this: &Value) -> Completion {
        let error = self.require_object(this)?;
        let name = self.get_of(error, "name")?;
        let name = self.to_string_or(&name, "Error")?;
        let message = self.get_of(error, "message")?;
        let message = self.to_string_or(&message, "")?;
        let colon = if name.is_empty() || message.is_empty() {
            ""
        } else {
            ": "
        };
        let start: Vec<_> = name.iter().copied().chain(colon.encode_utf16()).collect();
        self.concatenate(&start, &message).map(Value::from)
    }

    fn global_function(&mut self, builtin: Builtin, arguments: Arguments) -> Completion {
        Ok(match builtin {
            Builtin::Print | Builtin::ConsoleLog => {
                self.print(arguments.0).map(|()| Value::Undefined)?
            }
            Builtin::IsNaN => self.to_number(&arguments[0])?.is_nan().into(),
            Builtin::IsFinite => self.to_number(&arguments[0])?.is_finite().into(),
            Builtin::ParseFloat | Builtin::ParseInt => {
                let text = self.to_string(&arguments[0])?;
                self.scan(text.len())?;
                if builtin == Builtin::ParseFloat {
                    return Ok(parse_float(&text).into());
                }
                let radix = self.to_int32(&arguments[1])?;
                parse_int(&text, radix)
                    .map_or_else(|| doubt(Doubt::Undefined), Ok)?
                    .into()
            }
            _ => misfiled(builtin),
        })
    }

    fn print(&mut self, values: &[Value]) -> Completion<()> {
        let mut text = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let word = self.to_string(value)?;
            text.extend((index > 0).then_some(u16::from(b' ')));
            self.append(&mut text, &word)?;
        }
        self.effects += 1;
        for line in String::from_utf16_lossy(&text).split('\n') {
            // A line is copied a few times on its way to a verdict.
            self.reserve(4 * (line.len() + size_of::<String>()))?;
            self.lines.push(line.to_owned());
        }
        Ok(())
    }
}

//! The built-in functions and constructors.

mod array;
mod matching;
mod number;
mod object;
mod regexp;
mod string;
mod typed;

use tierdiff_languages::js::builtins::{Builtin, Class, Owner};

pub use self::number::{math, numeral};
pub use self::regexp::Patterns;
use crate::memory::cell::CONTENTS;
use crate::memory::{Flags, Kind, Value, key};
use crate::runtime::{Completion, Vm};

/// The most that a run may print.
const MOST_PRINTED_BYTES: usize = 256 << 20;
/// The greatest safe integer.
const MOST_LENGTH: usize = (1 << 53) - 1;

/// An argument, which is `undefined` if it was not passed.
fn nth(arguments: &[Value], index: usize) -> Value {
    arguments.get(index).copied().unwrap_or(Value::UNDEFINED)
}

impl Vm {
    pub fn call_builtin(
        &mut self,
        builtin: Builtin,
        this: Value,
        arguments: &[Value],
    ) -> Completion {
        match builtin.owner() {
            _ if matches!(builtin, Builtin::Print | Builtin::ConsoleLog) => self.print(arguments),
            Owner::Global | Owner::Math | Owner::Constructor(Class::Number) => {
                self.numeric_function(builtin, arguments)
            }
            Owner::Prototype(Class::Number | Class::Boolean) => {
                self.primitive_method(builtin, this, nth(arguments, 0))
            }
            Owner::Constructor(Class::String) | Owner::Prototype(Class::String) => {
                self.string_method(builtin, this, arguments)
            }
            Owner::Prototype(Class::Array) => self.array_method(builtin, this, arguments),
            Owner::Prototype(Class::ArrayBuffer | Class::TypedArray) => {
                self.typed_method(builtin, this, arguments)
            }
            Owner::Prototype(Class::RegExp) => self.regexp_method(builtin, this, nth(arguments, 0)),
            _ => self.object_method(builtin, this, arguments),
        }
    }

    pub fn call_constructor(
        &mut self,
        class: Class,
        is_new: bool,
        arguments: &[Value],
    ) -> Completion {
        let first = nth(arguments, 0);
        let primitive = match (class, arguments) {
            (Class::String, []) => self.ascii(""),
            (Class::String, _) => self.text(first)?.into(),
            (Class::Number, []) => 0.into(),
            (Class::Number, _) => self.number(first)?.into(),
            (Class::Boolean, _) => first.is_truthy().into(),
            (Class::Object, _) if first.is_nullish() => {
                return Ok(self.instance(class, Kind::PLAIN).into());
            }
            (Class::Object, _) => return self.object(first).map(Value::from),
            (Class::Function, _) => return self.outside("the `Function` constructor"),
            (Class::Array, [only]) if let Some(length) = only.as_number() => {
                let length = if length as u32 as f64 == length {
                    length as usize
                } else {
                    usize::MAX
                };
                return self.array(length).map(Value::from);
            }
            (Class::Array, _) => return self.array_of(arguments),
            (Class::RegExp, _) => return self.construct_regexp(is_new, first, nth(arguments, 1)),
            (Class::Error(_), [_, options, ..]) if options.as_object().is_some() => {
                return self.outside("an error's options");
            }
            (Class::Error(_), _) => {
                let error = self.instance(class, Kind::ERROR);
                if first != Value::UNDEFINED {
                    let message = self.text(first)?;
                    self.add_property(error, key::MESSAGE, message.into(), Flags::HIDDEN)?;
                }
                return Ok(error.into());
            }
            (Class::ArrayBuffer, _) if is_new => return self.construct_buffer(arguments),
            (Class::Typed(element), _) if is_new => {
                return self.construct_typed(element, arguments);
            }
            _ => return self.type_error("the constructor cannot be called so"),
        };
        if is_new {
            self.object(primitive).map(Value::from)
        } else {
            Ok(primitive)
        }
    }

    /// The primitive that `this` is or wraps, if it has this class.
    fn this_primitive(&mut self, this: Value, class: Class) -> Completion {
        let primitive = this
            .as_kind(Kind::WRAPPER)
            .map_or(this, |wrapper| wrapper.get(CONTENTS));
        if Self::class_of_primitive(primitive) == Some(class) {
            Ok(primitive)
        } else {
            self.wrong_receiver()
        }
    }

    fn wrong_receiver<T>(&mut self) -> Completion<T> {
        self.type_error("`this` has the wrong type")
    }

    /// Adds to a text that is being built.
    fn extend(&mut self, text: &mut Vec<u16>, more: &[u16]) -> Completion<()> {
        self.afford_string(text.len() + more.len())?;
        text.extend_from_slice(more);
        Ok(())
    }

    /// Adds a value as a string.
    fn extend_with(&mut self, text: &mut Vec<u16>, value: Value) -> Completion<()> {
        self.text(value)
            .and_then(|string| self.extend(text, string.units()))
    }

    fn print(&mut self, values: &[Value]) -> Completion {
        let mut text = Vec::new();
        for (index, &value) in values.iter().enumerate() {
            text.extend((index > 0).then_some(u16::from(b' ')));
            self.extend_with(&mut text, value)?;
        }
        for line in String::from_utf16_lossy(&text).split('\n') {
            self.printed_bytes += line.len() + size_of::<String>();
            if self.printed_bytes > MOST_PRINTED_BYTES {
                return self.out_of_memory();
            }
            self.lines.push(line.into());
        }
        Ok(Value::UNDEFINED)
    }
}

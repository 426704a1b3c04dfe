//! `Object`, and the methods of functions and errors.

use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::Class;

use super::nth;
use crate::memory::cell::CONTENTS;
use crate::memory::{Key, Kind, Ref, Value, key};
use crate::runtime::{Completion, Native, Own, Vm, same_value, utf16};

impl Vm {
    pub(super) fn object_method(
        &mut self,
        builtin: Builtin,
        this: Value,
        arguments: &[Value],
    ) -> Completion {
        let (first, second, rest) = (
            nth(arguments, 0),
            nth(arguments, 1),
            arguments.get(1..).unwrap_or(&[]),
        );
        Ok(match builtin {
            ArrayIsArray => first.as_kind(Kind::ARRAY).is_some().into(),
            ObjectCreate => match self.checked_prototype(first)? {
                _ if second != Value::UNDEFINED => return self.outside("property descriptors"),
                prototype => self.heir(prototype, Kind::PLAIN).into(),
            },
            ObjectFreeze => first
                .as_object()
                .map_or(Ok(()), |object| self.freeze(object))
                .map(|()| first)?,
            ObjectGetPrototypeOf => self
                .object(first)
                .map(|object| self.shapes[object.shape()].prototype)?,
            ObjectSetPrototypeOf => self.set_prototype(first, second).map(|()| first)?,
            ObjectIs => same_value(first, second).into(),
            ObjectKeys => {
                let (object, names) = (self.object(first)?, self.array(0)?);
                for key in self.enumerable_keys(object) {
                    self.append_text(names, &self.atoms.text(key))?;
                }
                names.into()
            }
            ObjectHasOwnProperty => {
                let (key, object) = (self.key(first)?, self.object(this)?);
                match self.own(object, key)? {
                    Own::Nothing if self.realm.lacks(Some(object), key) => {
                        return self.lacking(key);
                    }
                    own => own.flags().is_some().into(),
                }
            }
            ObjectIsPrototypeOf => match first.as_object() {
                Some(object) => self
                    .object(this)
                    .map(|this| self.inherits(object, this))?
                    .into(),
                None => Value::FALSE,
            },
            ObjectToString => self
                .tag(this)
                .map(|tag| self.ascii(&format!("[object {tag}]")))?,
            ObjectValueOf => self.object(this)?.into(),
            FunctionApply if !second.is_nullish() => self.apply(this, first, second)?,
            FunctionApply => self.call(this, first, &[])?,
            FunctionCall => self.call(this, first, rest)?,
            FunctionBind => self.bind(this, first, rest)?,
            ErrorToString => self.describe_error(this)?,
            _ => unreachable!("{builtin:?} has another owner"),
        })
    }

    fn checked_prototype(&mut self, value: Value) -> Completion<Option<Ref>> {
        match value.as_object() {
            None if value != Value::NULL => self.type_error("a prototype is an object or null"),
            prototype => Ok(prototype),
        }
    }

    fn set_prototype(&mut self, value: Value, prototype: Value) -> Completion<()> {
        self.search_start(value)?;
        let prototype = self.checked_prototype(prototype)?;
        let Some(object) = value
            .as_object()
            .filter(|&object| self.prototype_of(object) != prototype)
        else {
            return Ok(());
        };
        let is_cycle =
            prototype.is_some_and(|prototype| self.chain(prototype).any(|link| link == object));
        if is_cycle || self.is_frozen(object) || object == self.realm.prototype(Class::Object) {
            return self.type_error("the object cannot have that prototype");
        }
        self.reshape(object, prototype, |_| {})
    }

    /// What `Object.prototype.toString` calls a value.
    fn tag(&mut self, value: Value) -> Completion<&'static str> {
        if value.is_nullish() {
            return Ok(if value == Value::NULL {
                "Null"
            } else {
                "Undefined"
            });
        }
        let (object, math) = (self.object(value)?, self.global_named("Math"));
        let inherited = self
            .chain(object)
            .find_map(|link| match object.kind().element() {
                _ if Some(link.into()) == math => Some("Math"),
                _ if link == self.realm.prototype(Class::ArrayBuffer) => Some("ArrayBuffer"),
                Some(element) if link == self.realm.prototype(Class::TypedArray) => {
                    Some(Class::Typed(element).name())
                }
                _ => None,
            });
        Ok(inherited.unwrap_or_else(|| match object.kind() {
            Kind::ARRAY => "Array",
            Kind::FUNCTION => "Function",
            Kind::ERROR => "Error",
            Kind::REGEXP => "RegExp",
            Kind::WRAPPER => {
                Self::class_of_primitive(object.get(CONTENTS)).map_or("Object", Class::name)
            }
            _ => "Object",
        }))
    }

    fn bind(&mut self, target: Value, this: Value, arguments: &[Value]) -> Completion {
        let (function, parts) = (
            self.callable(target)?,
            self.heap.words(2 + arguments.len(), this),
        );
        parts.values()[0] = target;
        parts.values()[2..].copy_from_slice(arguments);
        let bound =
            self.native_function(Native::Bound(parts), self.realm.prototype(Class::Function));
        self.reshape(bound, self.prototype_of(function), |_| {})?;
        let length = match self.own(function, key::LENGTH)?.flags() {
            Some(_) => self.get(target, key::LENGTH)?.as_number().unwrap_or(0.0),
            None => 0.0,
        };
        let name = self
            .get(target, key::NAME)?
            .as_string()
            .map_or(&[][..], Ref::units);
        let name = self.string(&[&utf16("bound "), name].concat());
        self.describe_function(
            bound,
            ((length.trunc() - arguments.len() as f64).max(0.0) + 0.0).into(),
            name,
        )?;
        Ok(bound.into())
    }

    fn text_of_property(&mut self, object: Value, key: Key, default: &str) -> Completion<Ref> {
        let value = match self.get(object, key)? {
            Value::UNDEFINED => self.ascii(default),
            value => value,
        };
        self.text(value)
    }

    fn describe_error(&mut self, error: Value) -> Completion {
        if error.as_object().is_none() {
            return self.wrong_receiver();
        }
        let name = self.text_of_property(error, key::NAME, "Error")?.units();
        let message = self.text_of_property(error, key::MESSAGE, "")?.units();
        let separator = utf16(if name.is_empty() || message.is_empty() {
            ""
        } else {
            ": "
        });
        self.afford_string(name.len() + message.len())?;
        Ok(self.string(&[name, &separator, message].concat()))
    }
}

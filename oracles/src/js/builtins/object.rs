//! `Object` and `Function.prototype`.

use super::{Arguments, misfiled};
use crate::js::machine::outside;
use crate::js::object::{Kind, Property};
use crate::js::{Completion, Machine, ObjectId, Value, realm};
use tierdiff_languages::js::Text;
use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::{Class, Owner};

impl Machine {
    pub(super) fn object_function(
        &mut self,
        builtin: Builtin,
        this: &Value,
        arguments: Arguments,
    ) -> Completion {
        let first = &arguments[0];
        Ok(match builtin {
            ObjectCreate => {
                let prototype = self.object_or_null(first)?;
                if arguments[1] != Value::Undefined {
                    return outside("property descriptors");
                }
                self.allocate(prototype, Kind::Ordinary)?.into()
            }
            ObjectFreeze => {
                first
                    .as_object()
                    .map_or(Ok(()), |object| self.freeze(object))?;
                first.clone()
            }
            ObjectGetPrototypeOf => {
                let object = self.inspectable(first)?;
                self[object].prototype.map_or(Value::Null, Value::from)
            }
            ObjectIs => first.same_value(&arguments[1]).into(),
            ObjectKeys => {
                let object = self.inspectable(first)?;
                let mut names = Vec::new();
                for key in self.own_keys(object)? {
                    if self
                        .own_property(object, &key)?
                        .is_some_and(|property| property.enumerable)
                    {
                        names.push(key.text().into());
                    }
                }
                self.array_of(names)?.into()
            }
            ObjectSetPrototypeOf => {
                self.require(!first.is_nullish())?;
                let prototype = self.object_or_null(&arguments[1])?;
                first
                    .as_object()
                    .map_or(Ok(()), |object| self.set_prototype(object, prototype))?;
                first.clone()
            }
            ObjectHasOwnProperty => {
                let (key, object) = (self.to_key(first)?, self.to_object(this)?);
                self.own_property(object, &key)?.is_some().into()
            }
            ObjectIsPrototypeOf if first.as_object().is_none() => false.into(),
            ObjectIsPrototypeOf => {
                let object = self.to_object(this)?;
                self.inherits(first, object)?.into()
            }
            ObjectToString => format!("[object {}]", self.tag(this)?).as_str().into(),
            ObjectValueOf => self.to_object(this)?.into(),
            _ => misfiled(builtin),
        })
    }

    /// ToObject, of anything but `console`, which each host makes in its own way.
    fn inspectable(&mut self, value: &Value) -> Completion<ObjectId> {
        let object = self.to_object(value)?;
        match self[object].owner {
            Some(Owner::Console) => outside("looking into `console`"),
            _ => Ok(object),
        }
    }

    fn object_or_null(&mut self, value: &Value) -> Completion<Option<ObjectId>> {
        match value {
            Value::Null => Ok(None),
            _ => self.require_object(value).map(Some),
        }
    }

    /// OrdinarySetPrototypeOf
    fn set_prototype(&mut self, object: ObjectId, prototype: Option<ObjectId>) -> Completion<()> {
        if self[object].prototype != prototype {
            let heir = prototype.map_or(Value::Null, Value::from);
            let is_cycle = prototype == Some(object) || self.inherits(&heir, object)?;
            self.require(
                self[object].extensible && !is_cycle && object != realm::prototype(Class::Object),
            )?;
            self[object].prototype = prototype;
            self.effects += 1;
        }
        Ok(())
    }

    /// SetIntegrityLevel
    fn freeze(&mut self, object: ObjectId) -> Completion<()> {
        self.effects += 1;
        self[object].extensible = false;
        match &mut self[object].kind {
            Kind::Typed(view) if view.length > 0 => return self.type_error(),
            Kind::Array { frozen, .. } => *frozen = true,
            _ => {}
        }
        for key in self.own_keys(object)? {
            if let Some(old) = self[object].stored(&key) {
                self.define(
                    object,
                    key,
                    Property {
                        writable: false,
                        configurable: false,
                        ..old
                    },
                )?;
            }
        }
        Ok(())
    }

    /// What `Object.prototype.toString` calls a value.
    fn tag(&mut self, value: &Value) -> Completion<&'static str> {
        let object = match value {
            Value::Undefined => return Ok("Undefined"),
            Value::Null => return Ok("Null"),
            _ => self.to_object(value)?,
        };
        let has_tag = |owner| {
            matches!(
                owner,
                Owner::Math
                    | Owner::Console
                    | Owner::Prototype(Class::ArrayBuffer | Class::TypedArray)
            )
        };
        Ok(match (self.heir_of(object, has_tag)?, &self[object].kind) {
            (Some(Owner::Console), _) => outside("looking into `console`")?,
            (Some(Owner::Math), _) => "Math",
            (Some(Owner::Prototype(Class::ArrayBuffer)), _) => "ArrayBuffer",
            (Some(_), Kind::Typed(view)) => Class::Typed(view.element).name(),
            (_, Kind::Array { .. }) => "Array",
            (_, Kind::Error) => "Error",
            (_, Kind::RegExp(_)) => "RegExp",
            (_, Kind::Wrapper(Value::Boolean(_))) => "Boolean",
            (_, Kind::Wrapper(Value::Number(_))) => "Number",
            (_, Kind::Wrapper(_)) => "String",
            _ if self.is_callable(value) => "Function",
            _ => "Object",
        })
    }

    /// The `constructor` of an object and that one's `@@species`, unless it is the usual class.
    /// The subset has no way to make a subclass, so any other is outside it.
    pub(super) fn check_species(&mut self, object: ObjectId, usual: Class) -> Completion<()> {
        let constructor = match self.get_of(object, self.words.constructor.clone())? {
            Value::Undefined => return Ok(()),
            other => self.require_object(&other)?,
        };
        let has_species = |owner| {
            matches!(
                owner,
                Owner::Constructor(
                    Class::Array | Class::RegExp | Class::ArrayBuffer | Class::TypedArray
                )
            )
        };
        if constructor != realm::constructor(usual)
            && self.heir_of(constructor, has_species)?.is_some()
        {
            return outside("a species other than the object's own class");
        }
        Ok(())
    }

    pub(super) fn function_method(
        &mut self,
        builtin: Builtin,
        this: &Value,
        arguments: Arguments,
    ) -> Completion {
        self.require(self.is_callable(this))?;
        match builtin {
            FunctionCall => self.call(this, &arguments[0], arguments.after(1)),
            FunctionApply if arguments[1].is_nullish() => self.call(this, &arguments[0], &[]),
            FunctionApply => {
                let list = self.require_object(&arguments[1])?;
                let list = self.list_from(list)?;
                self.call(this, &arguments[0], &list)
            }
            FunctionBind => {
                let target = self.require_object(this)?;
                self.bind_function(target, &arguments[0], arguments.after(1))
            }
            _ => misfiled(builtin),
        }
    }

    fn bind_function(&mut self, target: ObjectId, this: &Value, given: &[Value]) -> Completion {
        self.reserve(size_of_val(given))?;
        let values = std::iter::once(this).chain(given).cloned().collect();
        let bound = self.allocate(self[target].prototype, Kind::Bound(target, values))?;
        let mut length = 0.0;
        if self.own_property(target, &self.words.length)?.is_some()
            && let whole @ Value::Number(_) = self.get_of(target, "length")?
        {
            length = (self.to_integer(&whole)? - given.len() as f64).max(0.0);
        }
        let name = match self.get_of(target, "name")? {
            Value::String(name) => name,
            _ => Text::default(),
        };
        let name = self.concatenate(&Text::from("bound "), &name)?;
        self.describe_function(bound, length, name)
            .map(|()| bound.into())
    }
}

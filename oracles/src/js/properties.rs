//! The internal methods of objects.

use super::machine::outside;
use super::numerals::{is_canonical_numeral, to_uint32};
use super::object::{Kind, Property, Slot};
use super::value::Key;
use super::{Completion, Machine, ObjectId, Value, realm};
use tierdiff_languages::js::builtins::{Class, ErrorKind, Owner};

/// Whether a typed array answers for this key itself, be it in range or not.
fn is_numeric(key: &Key) -> bool {
    match key {
        Key::Index(_) => true,
        Key::Name(name) => is_canonical_numeral(name),
    }
}

impl Machine {
    /// An object and its prototypes, nearest first.
    pub(super) fn chain(&self, object: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(object), |&object| self[object].prototype)
    }

    /// The first of these built-ins that an object is or inherits from. That is how it gets the
    /// properties whose keys are symbols, which no script of the subset can change.
    pub(super) fn heir_of(
        &mut self,
        object: ObjectId,
        test: impl Fn(Owner) -> bool,
    ) -> Completion<Option<Owner>> {
        self.spend(self.chain(object).count() as u64)?;
        Ok(self
            .chain(object)
            .filter_map(|link| self[link].owner)
            .find(|&owner| test(owner)))
    }

    /// [[GetOwnProperty]]
    #[inline]
    pub(super) fn own_property(&self, object: ObjectId, key: &Key) -> Completion<Option<Property>> {
        let object = &self[object];
        if let Some(property) = object.stored(key) {
            return Ok(Some(property));
        }
        let holder = match (&object.kind, key) {
            (&Kind::Array { length, frozen }, _) if key.is("length") => {
                return Ok(Some(Property {
                    writable: !frozen,
                    ..Property::constant(length)
                }));
            }
            (Kind::Wrapper(Value::String(text)), _)
                if let Some(property) = string_property(text, key) =>
            {
                return Ok(Some(property));
            }
            (Kind::Typed(view), Key::Index(index)) => {
                return Ok(self.element(view, *index as usize)?.map(Property::plain));
            }
            (_, Key::Index(_)) => None,
            (Kind::Error, _) => Some(Owner::Prototype(Class::Error(ErrorKind::Plain))),
            (Kind::Closure(..), _) if !key.is("toString") => {
                Some(Owner::Prototype(Class::Function))
            }
            _ => object.owner,
        };
        match holder.filter(|&holder| realm::lacks(holder, key)) {
            Some(holder) => outside(format!("`{holder}.{}`", key.text())),
            None => Ok(None),
        }
    }

    /// The nearest property with this key, and the object at which the search ended.
    #[inline]
    fn find(
        &mut self,
        mut object: ObjectId,
        key: &Key,
    ) -> Completion<(Option<Property>, ObjectId)> {
        loop {
            let property = self.own_property(object, key)?;
            match self[object].prototype {
                Some(next) if property.is_none() && !self.is_typed_element(object, key) => {
                    object = next
                }
                _ => return Ok((property, object)),
            }
            self.spend(1)?;
        }
    }

    fn is_typed_element(&self, object: ObjectId, key: &Key) -> bool {
        matches!(self[object].kind, Kind::Typed(_)) && is_numeric(key)
    }

    /// HasProperty
    pub(super) fn has(&mut self, object: ObjectId, key: &Key) -> Completion<bool> {
        Ok(self.find(object, key)?.0.is_some())
    }

    /// The object at which a lookup on this value starts, which spares it a wrapper.
    fn lookup_start(&mut self, base: &Value) -> Completion<ObjectId> {
        Ok(match base {
            Value::Undefined | Value::Null => self.type_error()?,
            Value::Boolean(_) => realm::prototype(Class::Boolean),
            Value::Number(_) => realm::prototype(Class::Number),
            Value::String(_) => realm::prototype(Class::String),
            Value::Object(object) => *object,
        })
    }

    fn find_on(&mut self, base: &Value, key: &Key) -> Completion<(Option<Property>, ObjectId)> {
        let start = self.lookup_start(base)?;
        match base {
            Value::String(text) if let Some(property) = string_property(text, key) => {
                Ok((Some(property), start))
            }
            _ => self.find(start, key),
        }
    }

    /// GetV
    pub(super) fn get(&mut self, base: &Value, key: &Key) -> Completion {
        match self.find_on(base, key)?.0.map(|property| property.slot) {
            Some(Slot::Data(value)) => Ok(value),
            Some(Slot::Accessor(Some(getter), _)) => self.call(&getter.into(), base, &[]),
            Some(Slot::Accessor(None, _)) | None => Ok(Value::Undefined),
            Some(Slot::EngineMessage) => outside("the message of an error that the engine threw"),
        }
    }

    /// Get
    pub(super) fn get_of(&mut self, object: ObjectId, key: impl Into<Key>) -> Completion {
        self.get(&object.into(), &key.into())
    }

    /// [[Set]], which says whether it took.
    pub(super) fn try_set(&mut self, base: &Value, key: &Key, value: Value) -> Completion<bool> {
        self.effects += 1;
        let (found, holder) = match self.find_on(base, key) {
            // Whatever a function's `toString` would print, it is an ordinary method.
            Err(_)
                if key.is("toString")
                    && let Value::Object(object) = base =>
            {
                (None, *object)
            }
            // An element that is about to be overwritten may be unreadable.
            Err(_)
                if let Value::Object(object) = base
                    && self.is_typed_element(*object, key) =>
            {
                (None, *object)
            }
            found => found?,
        };
        let is_own = *base == holder.into();
        if let Kind::Typed(view) = self[holder].kind
            && is_numeric(key)
        {
            if is_own {
                let number = self.to_number(&value)?;
                if let Key::Index(index) = key {
                    self.set_element(&view, *index as usize, number);
                }
            }
            if is_own || found.is_none() {
                return Ok(true);
            }
        }
        match (found, base) {
            (
                Some(Property {
                    slot: Slot::Accessor(_, Some(setter)),
                    ..
                }),
                _,
            ) => self.call(&setter.into(), base, &[value]).map(|_| true),
            (
                Some(Property {
                    writable: false, ..
                }),
                _,
            ) => Ok(false),
            (Some(old), &Value::Object(object)) if is_own => {
                if matches!(self[object].kind, Kind::Array { .. }) && key.is("length") {
                    return self.set_array_length(object, &value);
                }
                self[object].store(
                    key.clone(),
                    Property {
                        slot: Slot::Data(value),
                        ..old
                    },
                );
                Ok(true)
            }
            (_, &Value::Object(object)) if self[object].extensible => self
                .define(object, key.clone(), Property::plain(value))
                .map(|()| true),
            _ => Ok(false),
        }
    }

    /// Set, which throws if it does not take.
    pub(super) fn set(
        &mut self,
        object: ObjectId,
        key: impl Into<Key>,
        value: impl Into<Value>,
    ) -> Completion<()> {
        let took = self.try_set(&object.into(), &key.into(), value.into())?;
        self.require(took)
    }

    /// Throws a TypeError unless something holds.
    pub(super) fn require(&mut self, holds: bool) -> Completion<()> {
        if holds { Ok(()) } else { self.type_error() }
    }

    /// Adds or replaces a property where that is known to be allowed.
    pub(super) fn define(
        &mut self,
        object: ObjectId,
        key: Key,
        property: Property,
    ) -> Completion<()> {
        if let (Kind::Array { length, .. }, Key::Index(index)) = (&mut self[object].kind, &key) {
            *length = (*length).max(index + 1);
        }
        let bytes = self[object].store(key, property);
        self.reserve(bytes)
    }

    /// CreateDataProperty, on an object that has just been made.
    pub(super) fn put(
        &mut self,
        object: ObjectId,
        key: impl Into<Key>,
        value: impl Into<Value>,
    ) -> Completion<()> {
        self.define(object, key.into(), Property::plain(value))
    }

    /// ArraySetLength
    fn set_array_length(&mut self, array: ObjectId, value: &Value) -> Completion<bool> {
        let wanted = to_uint32(self.to_number(value)?);
        if f64::from(wanted) != self.to_number(value)? {
            return self.range_error();
        }
        match &mut self[array].kind {
            Kind::Array {
                length,
                frozen: false,
            } => {
                if wanted < std::mem::replace(length, wanted) {
                    let keys = self[array].truncate(wanted);
                    self.scan(keys)?;
                }
                Ok(true)
            }
            kind => Ok(matches!(kind, Kind::Array { length, .. } if *length == wanted)),
        }
    }

    /// [[Delete]]
    pub(super) fn delete(&mut self, object: ObjectId, key: &Key) -> Completion<bool> {
        self.effects += 1;
        let stays =
            |property: Property| !property.configurable || self.is_typed_element(object, key);
        if self.own_property(object, key)?.is_some_and(stays) {
            return Ok(false);
        }
        self[object].remove(key);
        Ok(true)
    }

    /// [[OwnPropertyKeys]], less the `length` of an array or string.
    pub(super) fn own_keys(&mut self, object: ObjectId) -> Completion<Vec<Key>> {
        let elements = match &self[object].kind {
            Kind::Wrapper(Value::String(text)) => text.len(),
            Kind::Typed(view) => view.length,
            _ => 0,
        };
        let stored = self[object].stored_keys();
        self.reserve(elements * size_of::<Key>())?;
        self.spend((elements + stored.len()) as u64)?;
        Ok((0..elements as u32).map(Key::Index).chain(stored).collect())
    }

    /// CreateArrayFromList
    pub(super) fn array_of(
        &mut self,
        values: impl IntoIterator<Item = Value>,
    ) -> Completion<ObjectId> {
        let array = self.array(0)?;
        for (index, value) in (0u64..).zip(values) {
            self.put(array, index, value)?;
        }
        Ok(array)
    }

    /// ArrayCreate
    pub(super) fn array(&mut self, length: u64) -> Completion<ObjectId> {
        match u32::try_from(length) {
            Ok(length) => self.instance(
                Class::Array,
                Kind::Array {
                    length,
                    frozen: false,
                },
            ),
            Err(_) => self.range_error(),
        }
    }

    /// IsArray
    pub(super) fn is_array(&self, value: &Value) -> bool {
        value
            .as_object()
            .is_some_and(|object| matches!(self[object].kind, Kind::Array { .. }))
    }

    /// LengthOfArrayLike
    pub(super) fn length_of(&mut self, object: ObjectId) -> Completion<u64> {
        let length = self.get_of(object, self.words.length.clone())?;
        self.to_length(&length)
    }

    /// CreateListFromArrayLike
    pub(super) fn list_from(&mut self, object: ObjectId) -> Completion<Vec<Value>> {
        let length = self.length_of(object)?;
        self.reserve((length as usize).saturating_mul(size_of::<Value>()))?;
        (0..length)
            .map(|index| self.get_of(object, index))
            .collect()
    }
}

/// StringGetOwnProperty, and `length`.
fn string_property(text: &[u16], key: &Key) -> Option<Property> {
    match key {
        Key::Index(index) => Some(Property {
            enumerable: true,
            ..Property::constant(text.get(*index as usize..=*index as usize)?)
        }),
        Key::Name(name) => name.is("length").then(|| Property::constant(text.len())),
    }
}

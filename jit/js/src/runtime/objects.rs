//! Properties, and the chain of prototypes.

use tierdiff_languages::js::PropertyKind;
use tierdiff_languages::js::builtins::Class;

use super::{Completion, Vm};
use crate::memory::cell::{CONTENTS, FIRST_WORD, SLOTS};
use crate::memory::{Flags, Key, Kind, Property, Ref, ShapeId, Value, key};

/// The word of a pair of accessors that has the getter. The setter follows.
pub const GETTER: usize = FIRST_WORD;

/// What an object itself has under a key.
#[derive(Clone, Copy)]
pub enum Own {
    Nothing,
    /// Nothing, and its prototypes are not asked: a number that is no index of a typed array.
    OutOfRange,
    /// A built-in that the subset does not have.
    Lacking,
    Slot(Property),
    /// An element or a length.
    Implied(Value, Flags),
}

impl Own {
    pub fn flags(self) -> Option<Flags> {
        match self {
            Self::Slot(Property { flags, .. }) | Self::Implied(_, flags) => Some(flags),
            Self::Nothing | Self::OutOfRange | Self::Lacking => None,
        }
    }
}

/// A property while its object gets another shape.
type Entry = (Key, Flags, Value);

impl Vm {
    /// An object with no slots, no elements, and zeros in its other words.
    pub fn with_shape(&mut self, shape: ShapeId) -> Ref {
        let kind = self.shapes[shape].kind;
        let object = self.heap.allocate(kind.words());
        object.set_word(0, kind.header(shape.0));
        object.set(SLOTS, self.realm.no_words);
        (CONTENTS..kind.words()).for_each(|index| object.set_word(index, 0));
        if kind == Kind::ARRAY {
            object.set(CONTENTS, self.realm.no_words);
        }
        object
    }

    pub fn with_slots(&mut self, shape: ShapeId, slots: usize) -> Ref {
        let object = self.with_shape(shape);
        object.set(SLOTS, self.heap.words(slots, Value::UNDEFINED));
        object
    }

    pub fn heir(&mut self, prototype: Option<Ref>, kind: Kind) -> Ref {
        let shape = self.shapes.root(prototype, kind);
        self.with_shape(shape)
    }

    pub fn instance(&mut self, class: Class, kind: Kind) -> Ref {
        self.heir(Some(self.realm.prototype(class)), kind)
    }

    pub fn accessors(&mut self, getter: Value, setter: Value) -> Value {
        let pair = self.heap.words(2, setter);
        pair.set(GETTER, getter);
        pair.into()
    }

    pub fn prototype_of(&self, object: Ref) -> Option<Ref> {
        self.shapes[object.shape()].prototype.as_cell()
    }

    /// An object, and then its prototypes.
    pub fn chain(&self, object: Ref) -> impl Iterator<Item = Ref> {
        std::iter::successors(Some(object), |&object| self.prototype_of(object))
    }

    pub fn inherits(&self, object: Ref, prototype: Ref) -> bool {
        self.chain(object).skip(1).any(|link| link == prototype)
    }

    pub fn is_frozen(&self, object: Ref) -> bool {
        self.shapes[object.shape()].is_frozen
    }

    pub fn own(&mut self, object: Ref, key: Key) -> Completion<Own> {
        let unless_frozen = |vm: &Self, flags: Flags| match vm.is_frozen(object) {
            true => flags.without(Flags::HIDDEN),
            false => flags,
        };
        match (object.kind(), key.index()) {
            (Kind::ARRAY, Some(index)) if let Some(&element) = object.elements().get(index) => {
                let present = |value| Own::Implied(value, unless_frozen(self, Flags::ORDINARY));
                return Ok(element.unless_hole().map_or(Own::Nothing, present));
            }
            (Kind::ARRAY, _) if key == key::LENGTH => {
                return Ok(Own::Implied(
                    object.length().into(),
                    unless_frozen(self, Flags::WRITABLE),
                ));
            }
            (Kind::WRAPPER, _) if let Some(own) = self.own_of_string(object.get(CONTENTS), key) => {
                return Ok(own);
            }
            (Kind::FUNCTION, _) => self.furnish_function(object)?,
            (kind, _)
                if kind.element().is_some()
                    && let Some(own) = self.own_of_typed(object, key) =>
            {
                return Ok(own);
            }
            _ => {}
        }
        Ok(self
            .shapes
            .find(object.shape(), key)
            .map_or(Own::Nothing, Own::Slot))
    }

    fn own_of_string(&mut self, string: Value, key: Key) -> Option<Own> {
        let units = string.as_string()?.units();
        Some(match key.index() {
            Some(index) => Own::Implied(self.string(units.get(index..=index)?), Flags::ENUMERABLE),
            None => (key == key::LENGTH).then(|| Own::Implied(units.len().into(), Flags::NONE))?,
        })
    }

    /// The first object from `start` on that has an answer for a key, or else the last.
    pub fn lookup(&mut self, start: Ref, key: Key) -> Completion<(Ref, Own)> {
        let mut holder = start;
        loop {
            match (self.own(holder, key)?, self.prototype_of(holder)) {
                (Own::Nothing, _)
                    if key.atom().is_some() && self.realm.lacks(Some(holder), key) =>
                {
                    return Ok((holder, Own::Lacking));
                }
                (Own::Nothing, Some(next)) => holder = next,
                (own, _) => return Ok((holder, own)),
            }
        }
    }

    pub fn lacking<T>(&mut self, key: Key) -> Completion<T> {
        self.outside(format!("the built-in `{}`", self.atoms.text(key)))
    }

    /// Where the search for a property of any value starts.
    pub fn search_start(&mut self, value: Value) -> Completion<Ref> {
        match Self::class_of_primitive(value) {
            Some(class) => Ok(self.realm.prototype(class)),
            None => self.object(value),
        }
    }

    pub fn has(&mut self, object: Ref, key: Key) -> Completion<bool> {
        match self.lookup(object, key)?.1 {
            Own::Lacking => self.lacking(key),
            own => Ok(own.flags().is_some()),
        }
    }

    pub fn get(&mut self, receiver: Value, key: Key) -> Completion {
        if let Some(Own::Implied(value, _)) = self.own_of_string(receiver, key) {
            return Ok(value);
        }
        let start = self.search_start(receiver)?;
        match self.lookup(start, key)? {
            (_, Own::Nothing | Own::OutOfRange) => Ok(Value::UNDEFINED),
            (_, Own::Lacking) => self.lacking(key),
            (_, Own::Implied(value, _)) => Ok(value),
            (holder, Own::Slot(Property { slot, flags })) => match holder.slots()[slot as usize] {
                value if !flags.has(Flags::ACCESSOR) => Ok(value),
                _ => match Self::accessor(holder, slot, 0) {
                    Value::UNDEFINED => Ok(Value::UNDEFINED),
                    getter => self.call(getter, receiver, &[]),
                },
            },
        }
    }

    /// The getter (0) or the setter (1) in a slot.
    pub fn accessor(holder: Ref, slot: u32, which: usize) -> Value {
        holder
            .cell(SLOTS)
            .cell(FIRST_WORD + slot as usize)
            .get(GETTER + which)
    }

    /// Tells whether the assignment was allowed.
    fn try_set(&mut self, receiver: Value, key: Key, value: Value) -> Completion<bool> {
        if self.own_of_string(receiver, key).is_some() {
            return Ok(false);
        }
        let start = self.search_start(receiver)?;
        let (holder, own) = self.lookup(start, key)?;
        let is_own = receiver == holder.into();
        match own {
            Own::Slot(Property { slot, flags }) if flags.has(Flags::ACCESSOR) => {
                match Self::accessor(holder, slot, 1) {
                    Value::UNDEFINED => return Ok(false),
                    setter => _ = self.call(setter, receiver, &[value])?,
                }
            }
            _ if own.flags().is_some_and(|flags| !flags.has(Flags::WRITABLE)) => return Ok(false),
            Own::Slot(Property { slot, .. }) if is_own => holder.slots()[slot as usize] = value,
            Own::Implied(..) | Own::OutOfRange if is_own => match (holder.kind(), key.index()) {
                (Kind::ARRAY, Some(index)) => holder.elements()[index] = value,
                (Kind::ARRAY, None) => return self.set_array_length(holder, value),
                (_, index) => self.set_typed(holder, index.unwrap_or(usize::MAX), value)?,
            },
            Own::OutOfRange => {}
            Own::Lacking if key != key::TO_STRING => return self.lacking(key),
            _ => match receiver.as_object() {
                Some(object) if !self.is_frozen(object) => self.add(object, key, value)?,
                _ => return Ok(false),
            },
        }
        Ok(true)
    }

    pub fn set(
        &mut self,
        receiver: Value,
        key: Key,
        value: Value,
        is_strict: bool,
    ) -> Completion<()> {
        match self.try_set(receiver, key, value)? || !is_strict {
            true => Ok(()),
            false => self.type_error("the property cannot be assigned to"),
        }
    }

    /// Adds an ordinary property or an element that the object does not have.
    pub fn add(&mut self, object: Ref, key: Key, value: Value) -> Completion<()> {
        match key.index() {
            Some(index) if object.kind() == Kind::ARRAY => self.add_element(object, index, value),
            _ => self.add_property(object, key, value, Flags::ORDINARY),
        }
    }

    pub fn add_property(
        &mut self,
        object: Ref,
        key: Key,
        value: Value,
        flags: Flags,
    ) -> Completion<()> {
        let slot = self.shapes[object.shape()].count as usize;
        self.afford(16 * slot)?;
        if slot == object.slots().len() {
            let grown = self.heap.words((2 * slot).max(4), Value::UNDEFINED);
            grown.values()[..slot].copy_from_slice(object.slots());
            object.set(SLOTS, grown);
        }
        object.slots()[slot] = value;
        object.set_shape(self.shapes.with(object.shape(), key, flags));
        Ok(())
    }

    /// Gives an object the shape that it would have had with this prototype and edited properties.
    pub fn reshape(
        &mut self,
        object: Ref,
        prototype: Option<Ref>,
        edit: impl FnOnce(&mut Vec<Entry>),
    ) -> Completion<()> {
        self.furnish_function(object)?;
        let keys = self
            .shapes
            .keys(object.shape())
            .into_iter()
            .zip(object.slots());
        let mut entries = keys
            .map(|((key, flags), value)| (key, flags, *value))
            .collect();
        edit(&mut entries);
        object.set_shape(self.shapes.root(prototype, object.kind()));
        let mut entries = entries.into_iter();
        entries.try_for_each(|(key, flags, value)| self.add_property(object, key, value, flags))
    }

    /// An entry of an object literal.
    pub fn define(
        &mut self,
        object: Ref,
        kind: PropertyKind,
        key: Key,
        value: Value,
    ) -> Completion<()> {
        let old = self.shapes.find(object.shape(), key);
        let other = |which| match old.filter(|old| old.flags.has(Flags::ACCESSOR)) {
            Some(old) => Self::accessor(object, old.slot, which),
            None => Value::UNDEFINED,
        };
        let accessor = Flags::ORDINARY.without(Flags::WRITABLE) | Flags::ACCESSOR;
        let (value, flags) = match kind {
            PropertyKind::Value => (value, Flags::ORDINARY),
            PropertyKind::Get => (self.accessors(value, other(1)), accessor),
            PropertyKind::Set => (self.accessors(other(0), value), accessor),
            PropertyKind::Prototype if value.as_object().is_none() && value != Value::NULL => {
                return Ok(());
            }
            PropertyKind::Prototype => return self.reshape(object, value.as_object(), |_| {}),
        };
        self.redefine(object, key, value, flags)
    }

    pub fn redefine(
        &mut self,
        object: Ref,
        key: Key,
        value: Value,
        flags: Flags,
    ) -> Completion<()> {
        match self.own(object, key)? {
            Own::Slot(old) => self.reshape(object, self.prototype_of(object), |entries| {
                entries[old.slot as usize] = (key, flags, value);
            }),
            _ => self.add_property(object, key, value, flags),
        }
    }

    /// Tells whether the property is gone.
    pub fn delete(&mut self, object: Ref, key: Key, is_strict: bool) -> Completion<bool> {
        let own = self.own(object, key)?;
        let is_fixed = own
            .flags()
            .is_some_and(|flags| !flags.has(Flags::CONFIGURABLE));
        match (own, key.index()) {
            _ if is_fixed && is_strict => return self.type_error("the property cannot be deleted"),
            _ if is_fixed => return Ok(false),
            (Own::Implied(..), Some(index)) => object.elements()[index] = Value::HOLE,
            (Own::Slot(Property { slot, .. }), _) => {
                self.reshape(object, self.prototype_of(object), |entries| {
                    _ = entries.remove(slot as usize)
                })?;
            }
            _ => {}
        }
        Ok(true)
    }

    pub fn freeze(&mut self, object: Ref) -> Completion<()> {
        if object.kind().element().is_some() && object.length() > 0 {
            return self.type_error("a typed array's elements cannot be frozen");
        }
        self.reshape(object, self.prototype_of(object), |entries| {
            entries
                .iter_mut()
                .for_each(|entry| entry.1 = entry.1.without(Flags::HIDDEN));
        })?;
        object.set_shape(self.shapes.frozen(object.shape()));
        Ok(())
    }

    /// Indices in order, and then names as they were added.
    pub fn enumerable_keys(&mut self, object: Ref) -> Vec<Key> {
        let implied = match object.kind() {
            Kind::ARRAY => object.elements().len(),
            Kind::WRAPPER => object.get(CONTENTS).as_string().map_or(0, Ref::length),
            kind => kind.element().map_or(0, |_| object.length()),
        };
        let is_present = |&index: &usize| {
            object.kind() != Kind::ARRAY || object.elements()[index] != Value::HOLE
        };
        let mut keys: Vec<_> = (0..implied)
            .filter(is_present)
            .filter_map(Key::of_index)
            .collect();
        let named = self.shapes.keys(object.shape()).into_iter();
        keys.extend(
            named
                .filter(|(_, flags)| flags.has(Flags::ENUMERABLE))
                .map(|(key, _)| key),
        );
        keys.sort_by_key(|key| key.index().unwrap_or(usize::MAX));
        keys
    }
}

//! How objects are stored.

use super::builtins::{Buffer, Pattern, View};
use super::environment::Environment;
use super::value::{Key, ObjectId, Value};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;
use tierdiff_languages::js::Function;
use tierdiff_languages::js::builtins::{Builtin, Class, Owner};

/// An element is kept in the vector if that leaves no more than this many new holes.
const MAX_GAP: usize = 4;

/// An object's internal slots.
#[derive(Clone)]
pub(super) enum Kind {
    Ordinary,
    Array {
        length: u32,
        frozen: bool,
    },
    /// A Boolean, Number or String object.
    Wrapper(Value),
    Error,
    Closure(Arc<Function>, Rc<Environment>),
    /// A target, and its `this` followed by its first arguments.
    Bound(ObjectId, Rc<[Value]>),
    Builtin(Builtin),
    Constructor(Class),
    RegExp(Rc<Pattern>),
    Buffer(Box<Buffer>),
    Typed(View),
}

#[derive(Clone)]
pub(super) enum Slot {
    Data(Value),
    /// A getter and a setter.
    Accessor(Option<ObjectId>, Option<ObjectId>),
    /// The message of an error that an engine threw: a string that nobody can know.
    EngineMessage,
}

#[derive(Clone)]
pub(super) struct Property {
    pub slot: Slot,
    pub writable: bool,
    pub enumerable: bool,
    pub configurable: bool,
}

impl Property {
    /// What an assignment makes.
    pub fn plain(value: impl Into<Value>) -> Self {
        Property {
            enumerable: true,
            ..Property::hidden(value)
        }
    }

    /// Like a built-in method.
    pub fn hidden(value: impl Into<Value>) -> Self {
        Property {
            writable: true,
            ..Property::read_only(value)
        }
    }

    /// Like a function's `name`.
    pub fn read_only(value: impl Into<Value>) -> Self {
        Property {
            configurable: true,
            ..Property::constant(value)
        }
    }

    /// Like an array's `length`.
    pub fn permanent(value: impl Into<Value>) -> Self {
        Property {
            writable: true,
            ..Property::constant(value)
        }
    }

    /// Like `Math.PI`.
    pub fn constant(value: impl Into<Value>) -> Self {
        Property {
            slot: Slot::Data(value.into()),
            writable: false,
            enumerable: false,
            configurable: false,
        }
    }
}

/// An object.
pub struct Object {
    pub(super) prototype: Option<ObjectId>,
    pub(super) kind: Kind,
    pub(super) extensible: bool,
    /// Which built-in it is, if it holds any.
    pub(super) owner: Option<Owner>,
    /// The plain properties with small indices.
    elements: Vec<Option<Value>>,
    /// All others, each with its place in the order of creation.
    properties: FxHashMap<Key, (u32, Property)>,
    created: u32,
}

impl Object {
    pub(super) fn new(prototype: Option<ObjectId>, kind: Kind) -> Self {
        Object {
            prototype,
            kind,
            extensible: true,
            owner: None,
            elements: Vec::new(),
            properties: FxHashMap::default(),
            created: 0,
        }
    }

    pub(super) fn prototype_of(&self) -> Option<Class> {
        match self.owner {
            Some(Owner::Prototype(class)) => Some(class),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn stored(&self, key: &Key) -> Option<Property> {
        if let Key::Index(index) = key
            && let Some(Some(value)) = self.elements.get(*index as usize)
        {
            return Some(Property::plain(value.clone()));
        }
        self.properties.get(key).map(|entry| entry.1.clone())
    }

    /// Adds or replaces a property, and returns about how many bytes that took.
    pub(super) fn store(&mut self, key: Key, property: Property) -> usize {
        if let Some(entry) = self.properties.get_mut(&key) {
            entry.1 = property;
            return 0;
        }
        if let Key::Index(index) = key
            && let index = index as usize
            && index <= self.elements.len() + MAX_GAP
        {
            let added = (index + 1).saturating_sub(self.elements.len());
            self.elements.resize(self.elements.len() + added, None);
            self.elements[index] = None;
            if let Property {
                slot: Slot::Data(value),
                writable: true,
                enumerable: true,
                configurable: true,
            } = property
            {
                self.elements[index] = Some(value);
                return 2 * added * size_of::<Value>();
            }
        }
        self.created += 1;
        self.properties.insert(key, (self.created, property));
        2 * size_of::<(Key, Property)>()
    }

    pub(super) fn remove(&mut self, key: &Key) {
        if let Key::Index(index) = key
            && let Some(element) = self.elements.get_mut(*index as usize)
        {
            *element = None;
        }
        self.properties.remove(key);
    }

    /// Removes every element from this index on, and returns how many keys it looked at.
    pub(super) fn truncate(&mut self, length: u32) -> usize {
        self.elements.truncate(length as usize);
        self.properties
            .retain(|key, _| !matches!(key, Key::Index(index) if *index >= length));
        self.properties.capacity()
    }

    /// Indices in ascending order, then names in order of creation.
    pub(super) fn stored_keys(&self) -> Vec<Key> {
        let elements = (0..)
            .zip(&self.elements)
            .filter(|element| element.1.is_some());
        let mut keys: Vec<_> = elements.map(|(index, _)| Key::Index(index)).collect();
        keys.extend(self.properties.keys().cloned());
        keys.sort_by_cached_key(|key| match key {
            Key::Index(index) => (false, *index),
            Key::Name(_) => (true, self.properties[key].0),
        });
        keys
    }
}

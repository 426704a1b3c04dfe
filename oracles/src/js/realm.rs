//! The built-in objects, set up from the subset's table.
//!
//! They are the first objects of a machine: each class's constructor and prototype, then `Math`
//! and `console`, then the functions.

use super::object::{Kind, Object, Property, Slot};
use super::value::{Key, ObjectId, Value};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use tierdiff_languages::js::builtins::{Builtin, CONSTANTS, Class, Global, Owner};

const MATH: ObjectId = ObjectId(2 * Class::ALL.len());
const CONSOLE: ObjectId = ObjectId(MATH.0 + 1);

/// The keys that the evaluator itself needs often.
pub(super) struct Words {
    pub constructor: Key,
    pub length: Key,
    pub message: Key,
    pub name: Key,
    pub prototype: Key,
    pub to_string: Key,
    pub value_of: Key,
}

impl Default for Words {
    fn default() -> Self {
        Words {
            constructor: "constructor".into(),
            length: "length".into(),
            message: "message".into(),
            name: "name".into(),
            prototype: "prototype".into(),
            to_string: "toString".into(),
            value_of: "valueOf".into(),
        }
    }
}

pub(super) fn constructor(class: Class) -> ObjectId {
    ObjectId(2 * class.index())
}

pub(super) fn prototype(class: Class) -> ObjectId {
    ObjectId(2 * class.index() + 1)
}

pub(super) fn function(builtin: Builtin) -> ObjectId {
    ObjectId(CONSOLE.0 + 1 + builtin as usize)
}

fn holder(owner: Owner) -> Option<ObjectId> {
    match owner {
        Owner::Global => None,
        Owner::Math => Some(MATH),
        Owner::Console => Some(CONSOLE),
        Owner::Constructor(class) => Some(constructor(class)),
        Owner::Prototype(class) => Some(prototype(class)),
    }
}

impl Value {
    /// What the built-in global of this name holds in every machine.
    pub fn global(name: &str) -> Option<Value> {
        Some(match Global::named(name)? {
            Global::Undefined => Value::Undefined,
            Global::Number(number) => number.into(),
            Global::Object(owner) => holder(owner)?.into(),
            Global::Function(builtin) => function(builtin).into(),
        })
    }
}

/// Whether a real engine may have a property here that the subset has not.
pub(super) fn lacks(owner: Owner, key: &Key) -> bool {
    static OWNERS: LazyLock<FxHashMap<Key, Vec<Owner>>> = LazyLock::new(|| {
        let mut owners = FxHashMap::<_, Vec<_>>::default();
        for owner in Owner::all() {
            owner
                .lacks()
                .for_each(|name| owners.entry(name.into()).or_default().push(owner));
        }
        owners
    });
    OWNERS
        .get(key)
        .is_some_and(|owners| owners.contains(&owner))
}

fn callable(words: &Words, parent: ObjectId, kind: Kind, name: &str, length: u8) -> Object {
    let mut function = Object::new(Some(parent), kind);
    function.store(words.length.clone(), Property::read_only(u32::from(length)));
    function.store(words.name.clone(), Property::read_only(name));
    function
}

fn class_objects(words: &Words, (class, name, length): (Class, &str, u8)) -> [Object; 2] {
    let parent = class
        .parent()
        .map_or(prototype(Class::Function), constructor);
    let mut maker = callable(words, parent, Kind::Constructor(class), name, length);
    let parent = prototype(class.parent().unwrap_or(Class::Object));
    let mut model = match class {
        Class::Object => Object::new(None, Kind::Ordinary),
        Class::Function => callable(words, parent, Kind::Ordinary, "", 0),
        Class::Array => Object::new(
            Some(parent),
            Kind::Array {
                length: 0,
                frozen: false,
            },
        ),
        Class::String => Object::new(Some(parent), Kind::Wrapper("".into())),
        Class::Number => Object::new(Some(parent), Kind::Wrapper(0.into())),
        Class::Boolean => Object::new(Some(parent), Kind::Wrapper(false.into())),
        _ => Object::new(Some(parent), Kind::Ordinary),
    };
    maker.owner = Some(Owner::Constructor(class));
    model.owner = Some(Owner::Prototype(class));
    maker.store(
        words.prototype.clone(),
        Property::constant(prototype(class)),
    );
    model.store(
        words.constructor.clone(),
        Property::hidden(constructor(class)),
    );
    if let Class::Error(_) = class {
        model.store(words.name.clone(), Property::hidden(name));
        model.store(words.message.clone(), Property::hidden(""));
    }
    if let Class::Typed(element) = class {
        for object in [&mut maker, &mut model] {
            object.store(
                "BYTES_PER_ELEMENT".into(),
                Property::constant(element.size()),
            );
        }
    }
    [maker, model]
}

pub(super) fn intrinsics(words: &Words) -> Vec<Object> {
    let classes = Class::ALL
        .into_iter()
        .flat_map(|row| class_objects(words, row));
    let mut objects: Vec<_> = classes.collect();
    for owner in [Owner::Math, Owner::Console] {
        let mut namespace = Object::new(Some(prototype(Class::Object)), Kind::Ordinary);
        namespace.owner = Some(owner);
        objects.push(namespace);
    }
    for &builtin in Builtin::ALL {
        let (name, id) = (builtin.name(), function(builtin));
        let (parent, kind) = (prototype(Class::Function), Kind::Builtin(builtin));
        objects.push(callable(
            words,
            parent,
            kind,
            name,
            builtin.length().unwrap_or(0),
        ));
        let property = match builtin {
            Builtin::TypedToString => Property::hidden(function(Builtin::ArrayToString)),
            _ if builtin.length().is_some() => Property::hidden(id),
            _ => Property {
                slot: Slot::Accessor(Some(id), None),
                ..Property::read_only(Value::Undefined)
            },
        };
        if let Some(holder) = holder(builtin.owner()) {
            objects[holder.0].store(name.into(), property);
        }
    }
    for (owner, name, number) in CONSTANTS {
        if let Some(holder) = holder(owner) {
            objects[holder.0].store(name.into(), Property::constant(number));
        }
    }
    objects
}

//! The built-in objects. They are made once, and each run starts from a copy.

use rustc_hash::FxHashSet;
use tierdiff_languages::js::builtins::{Builtin, CONSTANTS, Class, Global, Owner};

use super::calls::Native;
use super::{Completion, Vm};
use crate::bytecode::Unit;
use crate::memory::cell::{CONTENTS, SLOTS};
use crate::memory::{Flags, Heap, Key, Kind, Ref, ShapeId, Shapes, Value, key};

/// What `typeof` can give.
pub const TYPE_NAMES: [&str; 6] = [
    "undefined",
    "object",
    "boolean",
    "number",
    "string",
    "function",
];

pub struct Realm {
    /// The storage of whatever has no slots or elements yet.
    pub no_words: Ref,
    pub object_shape: ShapeId,
    pub array_shape: ShapeId,
    /// That of a function whose own properties nobody has asked for yet.
    pub lazy_function_shape: ShapeId,
    /// The unit of every built-in or bound function.
    pub native_unit: Box<Unit>,
    pub type_names: Vec<Value>,
    pub(super) shapes: Shapes,
    prototypes: Vec<Ref>,
    constructors: Vec<Ref>,
    functions: Vec<Ref>,
    math: Ref,
    console: Ref,
    /// The properties that real engines have and the subset has not, with no object for globals.
    lacking: FxHashSet<(Option<Ref>, Key)>,
}

impl Realm {
    /// What a [`Vm`] needs in order to make the rest.
    pub(super) fn bare(heap: &mut Heap, shapes: &mut Shapes) -> Self {
        let no_words = heap.words(0, Value::HOLE);
        let root = heap.allocate(Kind::PLAIN.words());
        root.set_word(0, Kind::PLAIN.header(shapes.root(None, Kind::PLAIN).0));
        root.set(SLOTS, no_words);
        let object_shape = shapes.root(Some(root), Kind::PLAIN);
        Self {
            no_words,
            object_shape,
            array_shape: object_shape,
            lazy_function_shape: object_shape,
            native_unit: Box::default(),
            type_names: Vec::new(),
            shapes: Shapes::default(),
            prototypes: vec![root],
            constructors: Vec::new(),
            functions: Vec::new(),
            math: root,
            console: root,
            lacking: FxHashSet::default(),
        }
    }

    pub fn prototype(&self, class: Class) -> Ref {
        self.prototypes[class.index()]
    }

    pub fn constructor(&self, class: Class) -> Ref {
        self.constructors[class.index()]
    }

    pub fn function(&self, builtin: Builtin) -> Ref {
        self.functions[builtin as usize]
    }

    pub fn lacks(&self, object: Option<Ref>, key: Key) -> bool {
        self.lacking.contains(&(object, key))
    }

    fn owner(&self, owner: Owner) -> Option<Ref> {
        match owner {
            Owner::Global => None,
            Owner::Math => Some(self.math),
            Owner::Console => Some(self.console),
            Owner::Constructor(class) => Some(self.constructor(class)),
            Owner::Prototype(class) => Some(self.prototype(class)),
        }
    }
}

impl Vm {
    pub(super) fn furnish_realm(&mut self) {
        self.add_classes().expect("the realm fits in memory");
        self.add_members().expect("the realm fits in memory");
        let classes = Class::ALL
            .iter()
            .flat_map(|row| [Owner::Constructor(row.0), Owner::Prototype(row.0)]);
        for owner in classes.chain([Owner::Global, Owner::Math, Owner::Console]) {
            let object = self.realm.owner(owner);
            self.realm
                .lacking
                .extend(owner.lacks().map(|name| (object, self.atoms.named(name))));
        }
        self.realm.type_names = TYPE_NAMES
            .map(|name| self.constant_string(&super::utf16(name)))
            .into();
        self.realm.shapes.reset(&self.shapes);
        self.atoms.seal_realm();
        self.heap.seal_realm();
    }

    fn add_classes(&mut self) -> Completion<()> {
        for (class, ..) in &Class::ALL[1..] {
            let parent = class.parent().unwrap_or(Class::Object);
            let prototype = match class {
                Class::Function => {
                    self.native_function(Native::Nothing, self.realm.prototype(parent))
                }
                Class::Array => self.instance(parent, Kind::ARRAY),
                Class::String | Class::Number | Class::Boolean => {
                    self.instance(parent, Kind::WRAPPER)
                }
                _ => self.instance(parent, Kind::PLAIN),
            };
            self.realm.prototypes.push(prototype);
        }
        let (empty, functions) = (self.ascii(""), self.realm.prototype(Class::Function));
        for (class, primitive) in [
            (Class::String, empty),
            (Class::Number, 0.into()),
            (Class::Boolean, false.into()),
        ] {
            self.realm.prototype(class).set(CONTENTS, primitive);
        }
        self.realm.array_shape = self
            .shapes
            .root(Some(self.realm.prototype(Class::Array)), Kind::ARRAY);
        self.realm.lazy_function_shape = self.shapes.empty(functions.into(), Kind::FUNCTION);
        self.describe_function(functions, 0.into(), empty)?;
        for (class, name, length) in Class::ALL {
            let parent = class
                .parent()
                .map_or(functions, |parent| self.realm.constructor(parent));
            let constructor = self.native_function(Native::Constructor(class), parent);
            let (prototype, name) = (self.realm.prototype(class), self.ascii(name));
            self.realm.constructors.push(constructor);
            self.describe_function(constructor, i32::from(length).into(), name)?;
            self.add_property(constructor, key::PROTOTYPE, prototype.into(), Flags::NONE)?;
            self.add_property(
                prototype,
                key::CONSTRUCTOR,
                constructor.into(),
                Flags::HIDDEN,
            )?;
            match class {
                Class::Error(_) => {
                    self.add_property(prototype, key::NAME, name, Flags::HIDDEN)?;
                    self.add_property(prototype, key::MESSAGE, empty, Flags::HIDDEN)?;
                }
                Class::Typed(element) => {
                    let key = self.atoms.named("BYTES_PER_ELEMENT");
                    self.add_property(constructor, key, element.size().into(), Flags::NONE)?;
                    self.add_property(prototype, key, element.size().into(), Flags::NONE)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_members(&mut self) -> Completion<()> {
        self.realm.math = self.instance(Class::Object, Kind::PLAIN);
        self.realm.console = self.instance(Class::Object, Kind::PLAIN);
        for &builtin in Builtin::ALL {
            let function = self.native_function(
                Native::Builtin(builtin),
                self.realm.prototype(Class::Function),
            );
            function.set_shape(self.realm.lazy_function_shape);
            self.realm.functions.push(function);
            let (value, flags) = match builtin.length() {
                Some(_) => (function.into(), Flags::HIDDEN),
                None => (
                    self.accessors(function.into(), Value::UNDEFINED),
                    Flags::CONFIGURABLE | Flags::ACCESSOR,
                ),
            };
            self.add_member(builtin.owner(), builtin.name(), value, flags)?;
        }
        let mut constants = CONSTANTS.iter();
        constants.try_for_each(|&(owner, name, number)| {
            self.add_member(owner, name, number.into(), Flags::NONE)
        })
    }

    fn add_member(
        &mut self,
        owner: Owner,
        name: &str,
        value: Value,
        flags: Flags,
    ) -> Completion<()> {
        let key = self.atoms.named(name);
        let owner = self.realm.owner(owner);
        owner.map_or(Ok(()), |owner| self.add_property(owner, key, value, flags))
    }

    /// What a global variable holds at the start.
    pub fn global_named(&self, name: &str) -> Option<Value> {
        Some(match Global::named(name)? {
            Global::Undefined => Value::UNDEFINED,
            Global::Number(number) => number.into(),
            Global::Object(owner) => self.realm.owner(owner)?.into(),
            Global::Function(builtin) => self.realm.function(builtin).into(),
        })
    }
}

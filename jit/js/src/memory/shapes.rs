//! Shapes: what objects have in common that have one kind, one prototype and the same keys.
//!
//! A shape never changes, so comparing an object's with a known one proves all of that at once.
//! Shapes that extend one another share a table, of which each sees only its own first entries.

use std::ops::{BitOr, Index};

use rustc_hash::FxHashMap;

use super::{Key, Kind, Ref, Tracer, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(pub u32);

impl ShapeId {
    /// That of a plain object with no prototype and no properties.
    const BARE: Self = Self(0);
    /// That of every string.
    pub const STRING: Self = Self(1);
}

/// A property's attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const WRITABLE: Self = Self(1);
    pub const ENUMERABLE: Self = Self(2);
    pub const CONFIGURABLE: Self = Self(4);
    /// The slot points at a getter and a setter.
    pub const ACCESSOR: Self = Self(8);
    /// What an assignment gives.
    pub const ORDINARY: Self = Self(7);
    /// What a built-in method has.
    pub const HIDDEN: Self = Self(5);

    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy)]
pub struct Property {
    pub slot: u32,
    pub flags: Flags,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub prototype: Value,
    pub kind: Kind,
    pub count: u32,
    /// Whether it takes no more properties, and an array's elements and length are fixed.
    pub is_frozen: bool,
    /// Whether one of its keys is an index.
    pub has_indices: bool,
    table: u32,
    /// The shape that this one adds a property to, and that property.
    added: Option<(ShapeId, Key, Flags)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    Add(Key, Flags),
    Kind(u8),
    Freeze,
}

#[derive(Default)]
pub struct Shapes {
    shapes: Vec<Shape>,
    table_lengths: Vec<u32>,
    properties: FxHashMap<(u32, Key), Property>,
    transitions: FxHashMap<(ShapeId, Change), ShapeId>,
    /// How many belong to the realm, whose prototypes do not move.
    lasting: usize,
}

impl Shapes {
    /// Shapes and entries of their tables, which keeps a shape's number within a header's three bytes.
    const MOST: usize = 1 << 23;

    pub fn new() -> Self {
        let mut shapes = Self::default();
        shapes.table_lengths.push(u32::MAX);
        shapes.empty(Value::NULL, Kind::PLAIN);
        shapes.empty(Value::NULL, Kind::STRING);
        shapes
    }

    /// Becomes what `realm` is.
    pub fn reset(&mut self, realm: &Self) {
        self.shapes.clone_from(&realm.shapes);
        self.table_lengths.clone_from(&realm.table_lengths);
        self.properties.clone_from(&realm.properties);
        self.transitions.clone_from(&realm.transitions);
        self.lasting = realm.shapes.len();
    }

    pub fn has_room(&self) -> bool {
        self.shapes.len() + self.properties.len() < Self::MOST
    }

    pub fn trace(&mut self, tracer: &mut Tracer) {
        for shape in &mut self.shapes[self.lasting..] {
            tracer.update(&mut shape.prototype);
        }
    }

    fn push(&mut self, shape: Shape) -> ShapeId {
        self.shapes.push(shape);
        ShapeId(self.shapes.len() as u32 - 1)
    }

    /// A shape with no properties, unlike any other.
    pub fn empty(&mut self, prototype: Value, kind: Kind) -> ShapeId {
        self.push(Shape {
            prototype,
            kind,
            count: 0,
            is_frozen: false,
            has_indices: false,
            table: 0,
            added: None,
        })
    }

    /// The shape that such an object starts with.
    pub fn root(&mut self, prototype: Option<Ref>, kind: Kind) -> ShapeId {
        let plain = prototype.map_or(ShapeId::BARE, |prototype| {
            prototype.heirs_shape().unwrap_or_else(|| {
                let shape = self.empty(prototype.into(), Kind::PLAIN);
                prototype.set_heirs_shape(shape);
                shape
            })
        });
        match kind {
            Kind::PLAIN => plain,
            _ => self.changed(plain, Change::Kind(kind.0)),
        }
    }

    pub fn with(&mut self, shape: ShapeId, key: Key, flags: Flags) -> ShapeId {
        self.changed(shape, Change::Add(key, flags))
    }

    pub fn frozen(&mut self, shape: ShapeId) -> ShapeId {
        self.changed(shape, Change::Freeze)
    }

    fn changed(&mut self, from: ShapeId, change: Change) -> ShapeId {
        if let Some(&known) = self.transitions.get(&(from, change)) {
            return known;
        }
        let mut shape = self[from];
        match change {
            Change::Kind(kind) => shape.kind = Kind(kind),
            Change::Freeze => shape.is_frozen = true,
            Change::Add(key, flags) => {
                if self.table_lengths[shape.table as usize] != shape.count {
                    shape.table = self.copy_table(from);
                }
                let slot = shape.count;
                self.properties
                    .insert((shape.table, key), Property { slot, flags });
                shape.count += 1;
                self.table_lengths[shape.table as usize] = shape.count;
                shape.has_indices |= key.index().is_some();
                shape.added = Some((from, key, flags));
            }
        }
        let changed = self.push(shape);
        self.transitions.insert((from, change), changed);
        changed
    }

    fn copy_table(&mut self, shape: ShapeId) -> u32 {
        let table = self.table_lengths.len() as u32;
        self.table_lengths.push(0);
        for (slot, (key, flags)) in (0..).zip(self.keys(shape)) {
            self.properties
                .insert((table, key), Property { slot, flags });
        }
        table
    }

    pub fn find(&self, shape: ShapeId, key: Key) -> Option<Property> {
        let Shape { table, count, .. } = self[shape];
        let property = self.properties.get(&(table, key))?;
        (property.slot < count).then_some(*property)
    }

    /// In the order of their slots.
    pub fn keys(&self, shape: ShapeId) -> Vec<(Key, Flags)> {
        let added = std::iter::successors(self[shape].added, |&(from, ..)| self[from].added);
        let mut keys: Vec<_> = added.map(|(_, key, flags)| (key, flags)).collect();
        keys.reverse();
        keys
    }
}

impl Index<ShapeId> for Shapes {
    type Output = Shape;

    fn index(&self, shape: ShapeId) -> &Shape {
        &self.shapes[shape.0 as usize]
    }
}

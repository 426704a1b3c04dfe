//! Array and object literals. Where it can, one is made at its final size and then filled in.

use tierdiff_languages::js::{Element, Expr, Property, PropertyKind};

use super::compile::Compiler;
use super::{Op, Operation, Register};
use crate::cache::heaps;
use crate::memory::cell::{CONTENTS, FIRST_WORD, SLOTS};
use crate::memory::{Flags, ShapeId, Value};

/// The most properties of a literal that starts out with its final shape.
const MOST_SHAPED: usize = 64;

impl Compiler<'_> {
    pub fn array(&mut self, elements: &[Element]) -> Register {
        let is_spread = elements.iter().any(|it| matches!(it, Element::Spread(_)));
        let length = if is_spread { 0 } else { elements.len() };
        let array = self.operation(Operation::NewArray, [], length as u64);
        let storage = self.compute(Op::Load(heaps::ELEMENTS), [array], 8 * CONTENTS as u64);
        let first = self.body.taken;
        for (index, element) in elements.iter().enumerate() {
            let (operation, value) = match element {
                Element::Value(value) => (Operation::Append, self.expression(value)),
                Element::Spread(values) => (Operation::Spread, self.expression(values)),
                Element::Hole => (Operation::Append, self.constant(Value::HOLE)),
            };
            match is_spread {
                true => self.perform(operation, [array, value], 0),
                false => self.effect(
                    Op::Store(heaps::ELEMENT),
                    [storage, value],
                    8 * (FIRST_WORD + index) as u64,
                ),
            }
            self.body.taken = first;
        }
        array
    }

    /// The shape of a literal that has only values, under different names that are written out.
    fn final_shape(&mut self, properties: &[Property]) -> Option<ShapeId> {
        let empty = Some(self.vm.realm.object_shape).filter(|_| properties.len() <= MOST_SHAPED)?;
        properties.iter().try_fold(empty, |shape, property| {
            let name = self.constant_name(&property.key)?;
            let is_new =
                property.kind == PropertyKind::Value && self.vm.shapes.find(shape, name).is_none();
            is_new.then(|| self.vm.shapes.with(shape, name, Flags::ORDINARY))
        })
    }

    pub fn object(&mut self, properties: &[Property]) -> Register {
        let shape = self.final_shape(properties);
        let start = shape.unwrap_or(self.vm.realm.object_shape);
        let object = self.operation(Operation::NewObject, [], start.0.into());
        let slots = self.compute(Op::Load(heaps::SLOTS), [object], 8 * SLOTS as u64);
        let first = self.body.taken;
        for (slot, Property { kind, key, value }) in properties.iter().enumerate() {
            if shape.is_some() {
                let value = match (key, value) {
                    (Expr::String(name), Expr::Function(function)) => {
                        self.closure(function, name.clone())
                    }
                    _ => self.expression(value),
                };
                self.effect(
                    Op::Store(heaps::slot(slot)),
                    [slots, value],
                    8 * (FIRST_WORD + slot) as u64,
                );
            } else {
                let key = self.expression(key);
                let key = self.operation(Operation::ToKey, [object, key], 0);
                let defined = self.expression(value);
                if value.is_anonymous_function() && *kind != PropertyKind::Prototype {
                    self.perform(Operation::Name(*kind), [defined, key], 0);
                }
                self.perform(Operation::Define(*kind), [object, key, defined], 0);
            }
            self.body.taken = first;
        }
        object
    }
}

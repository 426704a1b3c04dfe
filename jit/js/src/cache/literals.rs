//! Stubs that make objects, arrays, closures and scopes.

use tierdiff_masm::AluOp;
use tierdiff_optimizer::{Op, Type};

use super::attach::Recipe;
use super::{Backend, Guard, Id, Rep, Step, heaps};
use crate::bytecode::Operation;
use crate::memory::cell::{CONTENTS, FIRST_WORD, LENGTH, SLOTS, UNIT};
use crate::memory::{Kind, ShapeId, Value, key};
use crate::runtime::Native;

/// The most words of storage that a stub fills.
const MOST_WORDS: usize = 16;

impl Recipe<'_> {
    pub fn literal(&mut self, operation: Operation) {
        let operand = self.site.operand.get();
        let words = match operation {
            Operation::NewObject => self.vm.slots_of_literal(ShapeId(operand as u32)),
            Operation::NewArray => operand as usize,
            Operation::NewScope => 1 + operand as usize,
            _ => 0,
        };
        match operation {
            _ if words > MOST_WORDS => _ = self.add(Step::Perform),
            Operation::NewObject => self.object(ShapeId(operand as u32), words),
            Operation::NewArray => {
                let start = self.allocate(Kind::ARRAY.words() + 1 + words);
                let array = self.slotless(start, self.vm.realm.array_shape);
                let (elements, length) = (
                    self.storage(start, Kind::ARRAY.words(), words, Value::HOLE),
                    self.constant(Type::I64, operand),
                );
                self.fill(array, CONTENTS, elements);
                self.fill(array, LENGTH, length);
                self.give(Rep::Tagged, array);
            }
            Operation::NewScope => {
                let start = self.allocate(1 + words);
                let (scope, parent) = (
                    self.storage(start, 0, words, Value::UNDEFINED),
                    self.input(0),
                );
                self.fill(scope, FIRST_WORD, parent);
                self.give(Rep::Tagged, scope);
            }
            _ => {
                let start = self.allocate(Kind::FUNCTION.words());
                let function = self.slotless(start, self.vm.realm.lazy_function_shape);
                let (scope, unit) = (self.input(0), self.field(Type::I64, operand));
                self.fill(function, CONTENTS, scope);
                self.fill(function, UNIT, unit);
                self.give(Rep::Tagged, function);
            }
        }
    }

    pub fn create_this(&mut self) -> Option<()> {
        let (callee, function) = (self.input(0), self.seen(0).as_function()?);
        if self.vm.native(function).is_some_and(Native::may_construct) {
            self.require_value(Guard::Callee, callee, function.into());
            self.give_value(Value::HOLE);
            return Some(());
        }
        let (shape, words) = self.vm.constructed_by(function).ok()??;
        let slot = self.vm.shapes.find(function.shape(), key::PROTOTYPE)?.slot as usize;
        self.require_function(callee, Some(function));
        self.require_shape(callee, function.shape());
        let slots = self.word(Type::Tagged, heaps::SLOTS, callee, SLOTS);
        let prototype = self.word(Type::Tagged, heaps::slot(slot), slots, FIRST_WORD + slot);
        self.require_value(
            Guard::Identity,
            prototype,
            function.slots()[slot].as_object()?.into(),
        );
        self.object(shape, words);
        Some(())
    }

    fn object(&mut self, shape: ShapeId, words: usize) {
        let start = self.allocate(Kind::PLAIN.words() + 1 + words);
        let object = self.with_shape(start, shape);
        let slots = self.storage(start, Kind::PLAIN.words(), words, Value::UNDEFINED);
        self.fill(object, SLOTS, slots);
        self.give(Rep::Tagged, object);
    }

    fn allocate(&mut self, words: usize) -> Id {
        self.add(Step::Allocate(words as u8))
    }

    fn fill(&mut self, cell: Id, word: usize, value: Id) {
        self.set_word(Type::I64, heaps::FRESH, (cell, word), value);
    }

    fn with_shape(&mut self, start: Id, shape: ShapeId) -> Id {
        let header = self.vm.shapes[shape].kind.header(shape.0);
        let (cell, header) = (
            self.compute(Op::Bitcast, Type::Tagged, &[start]),
            self.field(Type::I64, header),
        );
        self.fill(cell, 0, header);
        cell
    }

    fn slotless(&mut self, start: Id, shape: ShapeId) -> Id {
        let no_words = self.vm.realm.no_words;
        let (object, slots) = (self.with_shape(start, shape), self.value(no_words));
        self.fill(object, SLOTS, slots);
        object
    }

    /// Storage that starts this many words into an allocation.
    fn storage(&mut self, start: Id, skipped: usize, words: usize, filler: Value) -> Id {
        let address = self.with_bits(AluOp::Add, Type::I64, start, 8 * skipped as u64);
        let storage = self.compute(Op::Bitcast, Type::Tagged, &[address]);
        let (header, filler) = (
            self.constant(Type::I64, Kind::WORDS.header(words as u32)),
            self.value(filler),
        );
        self.fill(storage, 0, header);
        (0..words).for_each(|index| self.fill(storage, FIRST_WORD + index, filler));
        storage
    }
}

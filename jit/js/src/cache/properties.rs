//! Stubs for named properties.

use tierdiff_languages::js::builtins::Builtin;
use tierdiff_masm::{Condition, Fault};
use tierdiff_optimizer::Type;

use super::attach::Recipe;
use super::{Backend, Guard, Id, Rep, heaps};
use crate::bytecode::{Op, Operation};
use crate::memory::cell::{ATOM, FIRST_WORD, LENGTH, SLOTS};
use crate::memory::{Flags, Key, Kind, Property, Ref, Value, key};
use crate::runtime::{Own, Vm};

/// Each slot has programs of its own, so only the first so many get any.
const MOST_SLOTS: u32 = 256;
/// Each prototype takes two fields.
const MOST_PROTOTYPES: usize = 4;

impl Recipe<'_> {
    pub fn named(&mut self, operation: Operation) -> Option<()> {
        let key = Key(self.site.operand.get());
        if operation == Operation::Get {
            self.get(key)
        } else {
            self.set(key, 1)
        }
    }

    pub fn keyed(&mut self, operation: Operation) -> Option<()> {
        let (seen, is_get) = (self.seen(1), operation == Operation::GetElement);
        let has_elements = |cell: Ref| {
            matches!(cell.kind(), Kind::STRING | Kind::ARRAY) || cell.kind().element().is_some()
        };
        if seen.is_number() && self.seen(0).as_cell().is_some_and(has_elements) {
            return if is_get {
                self.get_element()
            } else {
                self.set_element()
            };
        }
        let (key, actual) = match seen.as_string() {
            Some(string) => {
                let (key, input) = (self.vm.string_key(string), self.typed_input(1));
                (
                    key.atom().map(|_| key)?,
                    self.word(Type::I32, heaps::RUNTIME, input, ATOM),
                )
            }
            None => (
                Key::of_index(seen.as_int32()?.try_into().ok()?)?,
                self.int32(1),
            ),
        };
        let expected = self.field(Type::I32, u64::from(key.0 as u32));
        self.require(Guard::Identity, actual, Condition::Equal, expected);
        if is_get {
            self.get(key)
        } else {
            self.set(key, 2)
        }
    }

    /// Looks a key up for the first input, and guards all that the answer rests on.
    fn lookup(&mut self, key: Key) -> Option<(Id, Ref, Own)> {
        let seen = Some(self.seen(0)).filter(|seen| !seen.is_nullish())?;
        let start = self.vm.search_start(seen).ok()?;
        let (holder, own) = self.vm.lookup(start, key).ok()?;
        let links: smallvec::SmallVec<[_; 1 + MOST_PROTOTYPES]> =
            self.vm.chain(start).take(1 + MOST_PROTOTYPES).collect();
        let links = &links[..=links.iter().position(|&link| link == holder)?];
        // Elements come and go without a change of shape.
        links
            .iter()
            .all(|link| key.index().is_none() || link.kind() == Kind::PLAIN)
            .then_some(())?;
        let mut current = self.input(0);
        if seen != start.into() {
            self.require_type(current, seen);
        }
        let is_careless = self.vm.has_fault(Fault::JsCacheShape)
            && seen == holder.into()
            && holder.kind() == Kind::PLAIN;
        for &link in links {
            if seen != link.into() {
                current = self.value(link);
            }
            if is_careless {
                self.require_type(current, seen)
            } else {
                self.require_shape(current, link.shape())
            }
        }
        Some((current, holder, own))
    }

    fn slot(&mut self, holder: Id, slot: u32) -> Option<(Id, usize)> {
        (slot < MOST_SLOTS).then(|| {
            (
                self.word(Type::Tagged, heaps::SLOTS, holder, SLOTS),
                FIRST_WORD + slot as usize,
            )
        })
    }

    fn get(&mut self, key: Key) -> Option<()> {
        if let Some(cell) = self.seen(0).as_cell().filter(|_| key == key::LENGTH)
            && matches!(cell.kind(), Kind::STRING | Kind::ARRAY)
        {
            let input = self.shaped(0)?.0;
            let heap = if cell.kind() == Kind::ARRAY {
                heaps::LENGTH
            } else {
                heaps::FIXED
            };
            let length = self.word(Type::I32, heap, input, LENGTH);
            self.give_unsigned(length, cell.length().into());
            return Some(());
        }
        match self.lookup(key)? {
            (.., Own::Nothing) => self.give_value(Value::UNDEFINED),
            (holder, object, Own::Slot(Property { slot, flags })) => {
                let (slots, word) = self.slot(holder, slot)?;
                let value = self.word(Type::Tagged, heaps::slot(slot as usize), slots, word);
                if flags.has(Flags::ACCESSOR) {
                    self.getter(value, Vm::accessor(object, slot, 0))?;
                } else if self.vm.has_fault(Fault::JsCacheInherited)
                    && self.seen(0) != object.into()
                {
                    self.give_value(object.slots()[slot as usize]);
                } else {
                    self.give(Rep::Tagged, value);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn getter(&mut self, pair: Id, seen: Value) -> Option<()> {
        let (getter, receiver) = (
            self.word(Type::Tagged, heaps::FIXED, pair, FIRST_WORD),
            self.input(0),
        );
        let is_typed = self
            .seen(0)
            .as_object()
            .is_some_and(|object| object.kind().element().is_some());
        if is_typed && seen == self.vm.realm.function(Builtin::TypedLength).into() {
            self.require_value(Guard::Identity, getter, seen);
            let length = self.word(Type::I32, heaps::FIXED, receiver, LENGTH);
            self.give(Rep::Int32, length);
        } else {
            let function = seen
                .as_function()
                .filter(|_| self.site.op == Op::Cached(Operation::Get))?;
            self.enter([getter, receiver], Some(function), true);
        }
        Some(())
    }

    /// `value` is the number of that input.
    fn set(&mut self, key: Key, value: usize) -> Option<()> {
        let object = self.seen(0).as_object()?;
        let (_, holder, own) = self.lookup(key)?;
        let (receiver, shape) = (self.input(0), self.vm.shapes[object.shape()]);
        let (slot, is_new) = match own {
            Own::Slot(Property { slot, flags })
                if flags.has(Flags::WRITABLE) && holder == object =>
            {
                (slot, false)
            }
            Own::Slot(Property { flags, .. }) if flags.has(Flags::WRITABLE) && !shape.is_frozen => {
                (shape.count, true)
            }
            Own::Nothing if !shape.is_frozen => (shape.count, true),
            _ => return None,
        };
        let (slots, word) = self.slot(receiver, slot)?;
        if is_new {
            let index = self.int(slot as i32);
            self.require_room(slots, index, (slot as usize) < object.slots().len());
            let grown = self.vm.shapes.with(object.shape(), key, Flags::ORDINARY);
            let grown = self.field(Type::I32, grown.0.into());
            self.set_word(Type::I32, heaps::SHAPE, (receiver, 0), grown);
        }
        let value = self.input(value);
        self.set_word(
            Type::Tagged,
            heaps::slot(slot as usize),
            (slots, word),
            value,
        );
        self.give_value(Value::UNDEFINED);
        Some(())
    }

    /// Guards that storage has a word at an index. If it has not this time, that will happen again.
    pub fn require_room(&mut self, storage: Id, index: Id, has_room: bool) {
        let capacity = self.word(Type::I32, heaps::FIXED, storage, 0);
        self.require(Guard::Bounds, index, Condition::Below, capacity);
        self.site
            .history
            .has_missed
            .update(|before| before || !has_room);
    }

    /// Guards that no prototype of an object with a known shape has an index as a key.
    pub fn require_no_inherited_elements(&mut self, object: Ref) -> Option<()> {
        let prototypes: Vec<_> = self
            .vm
            .chain(object)
            .skip(1)
            .take(1 + MOST_PROTOTYPES)
            .collect();
        (prototypes.len() <= MOST_PROTOTYPES).then_some(())?;
        for prototype in prototypes {
            let is_bare = prototype.kind() == Kind::PLAIN
                || prototype.kind() == Kind::ARRAY && prototype.length() == 0;
            (is_bare && !self.vm.shapes[prototype.shape()].has_indices).then_some(())?;
            let link = self.value(prototype);
            self.require_shape(link, prototype.shape());
            if prototype.kind() == Kind::ARRAY {
                let length = self.word(Type::I32, heaps::LENGTH, link, LENGTH);
                self.require_sign(Guard::Hole, length, Condition::Equal);
            }
        }
        Some(())
    }
}

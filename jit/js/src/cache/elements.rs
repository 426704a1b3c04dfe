//! Stubs for the elements of arrays, typed arrays and strings.

use tierdiff_languages::js::builtins::ElementType::{self, *};
use tierdiff_masm::Condition::*;
use tierdiff_masm::{AluOp, Fault, FloatCondition, FloatUnary, Scale, Sign, Size};
use tierdiff_optimizer::{Access, Heap, Op, Type};

use super::attach::Recipe;
use super::numbers::numeric;
use super::{Backend, Guard, Id, Rep, Step, heaps};
use crate::memory::cell::{CONTENTS, FIRST_BYTES, FIRST_WORD, LENGTH, START};
use crate::memory::{Kind, Ref, Value};
use crate::runtime::Vm;

/// The item at an index, among those of this size from a cell's word `first` on.
pub fn item(heap: Heap, bytes: usize, first: usize) -> Access {
    let shift = bytes.ilog2() as usize;
    let size = [Size::S8, Size::S16, Size::S32, Size::S64][shift];
    let scale = [Scale::One, Scale::Two, Scale::Four, Scale::Eight][shift];
    Access {
        scale,
        ..Access::new(heap, size, 8 * first as i32)
    }
}

fn element() -> Access {
    item(heaps::ELEMENT, 8, FIRST_WORD)
}

fn typed_element(element: ElementType) -> Access {
    let sign = if matches!(element, Int8 | Int16) {
        Sign::Signed
    } else {
        Sign::Unsigned
    };
    Access {
        sign,
        ..item(heaps::TYPED_ELEMENT, element.size(), FIRST_BYTES)
    }
}

impl Recipe<'_> {
    /// An input that is a whole number, and what it is this time. A negative one is past any end.
    pub fn index(&mut self, input: usize) -> Option<(Id, usize)> {
        let seen = self
            .seen(input)
            .as_number()
            .filter(|&seen| f64::from(seen as i32) == seen)?;
        let index = self.wrapped(input);
        if !self.is_int(input) {
            let operands = [self.float(input), self.widen(index)];
            let is_exact = self.compute(
                Op::FloatCompare(FloatCondition::Equal),
                Type::I32,
                &operands,
            );
            self.guard(Guard::Whole, is_exact);
        }
        Some((index, seen as i32 as u32 as usize))
    }

    /// An input with the shape that it has this time.
    pub fn shaped(&mut self, input: usize) -> Option<(Id, Ref)> {
        let (id, cell) = (self.input(input), self.seen(input).as_cell()?);
        self.require_shape(id, cell.shape());
        Some((id, cell))
    }

    /// Guards that an index is on the same side of a length that never changes, and tells which.
    pub fn is_within(&mut self, (id, cell): (Id, Ref), (index, seen): (Id, usize)) -> bool {
        let (length, is_within) = (
            self.word(Type::I32, heaps::FIXED, id, LENGTH),
            seen < cell.length(),
        );
        self.require(
            Guard::Bounds,
            index,
            if is_within { Below } else { AboveOrEqual },
            length,
        );
        is_within
    }

    /// The storage of a typed array, and an element's index in it.
    fn typed_place(&mut self, array: Id, index: Id) -> [Id; 2] {
        let start = self.word(Type::I32, heaps::FIXED, array, START);
        let index = self.compute(Op::Alu(AluOp::Add), Type::I32, &[index, start]);
        [
            self.word(Type::Tagged, heaps::FIXED, array, CONTENTS),
            index,
        ]
    }

    pub fn get_element(&mut self) -> Option<()> {
        let (array, index) = (self.shaped(0)?, self.index(1)?);
        match array.1.kind().element() {
            _ if array.1.kind() == Kind::ARRAY => self.array_element(array, index)?,
            Some(element) if self.is_within(array, index) => {
                let place = self.typed_place(array.0, index.0);
                self.give_typed(element, place, Vm::typed_element(array.1, index.1)?);
            }
            Some(_) => self.give_value(Value::UNDEFINED),
            None => self
                .is_within(array, index)
                .then(|| _ = self.add(Step::Perform))?,
        }
        Some(())
    }

    fn give_typed(&mut self, element: ElementType, place: [Id; 2], seen: Value) {
        let ty = match element {
            Float32 => Type::F32,
            Float64 => Type::F64,
            _ => Type::I32,
        };
        let mut value = self.compute(Op::Load(typed_element(element)), ty, &place);
        if ty == Type::F32 {
            value = self.compute(Op::ChangePrecision, Type::F64, &[value]);
        }
        match element {
            Uint32 => self.give_unsigned(value, seen),
            Float32 | Float64 => {
                let pure = self.purify(value);
                self.give(Rep::Double, pure);
            }
            _ => self.give(Rep::Int32, value),
        }
    }

    fn array_element(&mut self, (id, array): (Id, Ref), (index, seen): (Id, usize)) -> Option<()> {
        let storage = self.word(Type::Tagged, heaps::ELEMENTS, id, CONTENTS);
        if let Some(&found) = array.elements().get(seen) {
            let value = self.stored_element(storage, index, found != Value::HOLE);
            if found != Value::HOLE {
                self.give(Rep::Tagged, value);
                return Some(());
            }
        } else {
            (seen <= i32::MAX as usize && !self.vm.shapes[array.shape()].has_indices)
                .then_some(())?;
            let capacity = self.word(Type::I32, heaps::FIXED, storage, 0);
            self.require(Guard::Bounds, index, GreaterOrEqual, capacity);
        }
        self.require_no_inherited_elements(array)?;
        self.give_value(Value::UNDEFINED);
        Some(())
    }

    /// An element within the storage, which is guarded to be there or to be a hole.
    fn stored_element(&mut self, storage: Id, index: Id, is_there: bool) -> Id {
        self.require_room(storage, index, true);
        let (value, hole) = (
            self.compute(Op::Load(element()), Type::Tagged, &[storage, index]),
            self.value(Value::HOLE),
        );
        self.require(
            Guard::Hole,
            value,
            if is_there { NotEqual } else { Equal },
            hole,
        );
        value
    }

    pub fn set_element(&mut self) -> Option<()> {
        let ((id, cell), (index, seen)) = (self.shaped(0)?, self.index(1)?);
        if let Some(element) = cell.kind().element() {
            numeric(self.seen(2))?;
            let value = self.stored_number(element, 2);
            if self.is_within((id, cell), (index, seen)) {
                let [storage, index] = self.typed_place(id, index);
                self.compute(
                    Op::Store(typed_element(element)),
                    Type::Void,
                    &[value, storage, index],
                );
            }
        } else if !self.is_changeable(cell) || seen > i32::MAX as usize {
            return None;
        } else if cell
            .elements()
            .get(seen)
            .is_some_and(|&old| old != Value::HOLE)
        {
            let (storage, value) = (
                self.word(Type::Tagged, heaps::ELEMENTS, id, CONTENTS),
                self.input(2),
            );
            self.stored_element(storage, index, true);
            self.compute(Op::Store(element()), Type::Void, &[value, storage, index]);
        } else {
            self.add_element((id, cell), (index, seen), 2)?;
        }
        self.give_value(Value::UNDEFINED);
        Some(())
    }

    fn is_changeable(&self, array: Ref) -> bool {
        array.kind() == Kind::ARRAY && !self.vm.is_frozen(array)
    }

    /// Stores an input whether or not there is an element, and gives the array's new length.
    fn add_element(
        &mut self,
        (id, array): (Id, Ref),
        (index, seen): (Id, usize),
        input: usize,
    ) -> Option<Id> {
        self.require_no_inherited_elements(array)?;
        let (storage, value) = (
            self.word(Type::Tagged, heaps::ELEMENTS, id, CONTENTS),
            self.input(input),
        );
        self.require_room(storage, index, seen < array.elements().len());
        self.compute(Op::Store(element()), Type::Void, &[value, storage, index]);
        let (old, end) = (
            self.word(Type::I32, heaps::LENGTH, id, LENGTH),
            self.with_bits(AluOp::Add, Type::I32, index, 1),
        );
        let is_inside = self.compare(index, Below, old);
        let length = self.compute(Op::Select, Type::I32, &[is_inside, old, end]);
        self.set_word(Type::I32, heaps::LENGTH, (id, LENGTH), length);
        Some(length)
    }

    /// `Array.prototype.push`, with one argument.
    pub fn push(&mut self) -> Option<()> {
        let (id, array) = self.shaped(1).filter(|it| self.is_changeable(it.1))?;
        let length = self.word(Type::I32, heaps::LENGTH, id, LENGTH);
        let length = self.add_element((id, array), (length, array.length()), 3)?;
        self.give(Rep::Int32, length);
        Some(())
    }

    /// `Array.prototype.pop`.
    pub fn pop(&mut self) -> Option<()> {
        let (id, array) = self.shaped(1).filter(|it| self.is_changeable(it.1))?;
        array
            .elements()
            .get(array.length().checked_sub(1)?)?
            .unless_hole()?;
        let length = self.word(Type::I32, heaps::LENGTH, id, LENGTH);
        let last = self.with_bits(AluOp::Sub, Type::I32, length, 1);
        let storage = self.word(Type::Tagged, heaps::ELEMENTS, id, CONTENTS);
        let (value, hole) = (
            self.stored_element(storage, last, true),
            self.value(Value::HOLE),
        );
        self.compute(Op::Store(element()), Type::Void, &[hole, storage, last]);
        self.set_word(Type::I32, heaps::LENGTH, (id, LENGTH), last);
        self.give(Rep::Tagged, value);
        Some(())
    }

    /// A numeric input as a typed array keeps it.
    fn stored_number(&mut self, element: ElementType, input: usize) -> Id {
        let mut int = match element {
            Float64 => return self.float(input),
            Float32 => {
                let double = self.float(input);
                return self.compute(Op::ChangePrecision, Type::F32, &[double]);
            }
            Uint8Clamped if !self.is_int(input) => {
                let double = self.float(input);
                let rounded =
                    self.compute(Op::FloatUnary(FloatUnary::Nearest), Type::F64, &[double]);
                self.compute(Op::Truncate(Sign::Signed, None), Type::I32, &[rounded])
            }
            Uint8Clamped if !self.vm.has_fault(Fault::JsCacheClamp) => self.int32(input),
            _ => return self.wrapped(input),
        };
        for (relation, bound) in [(Less, 0), (Greater, 255)] {
            let bound = self.int(bound);
            let is_past = self.compare(int, relation, bound);
            int = self.compute(Op::Select, Type::I32, &[is_past, bound, int]);
        }
        int
    }
}

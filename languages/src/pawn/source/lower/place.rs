//! Reading and writing places.

use super::{CELL, Lowering};
use crate::pawn::Op as Code;
use crate::pawn::source::{Base, Expr, Kind, Op, Storage, VariableId};

/// A cell that one instruction reaches.
#[derive(Clone, Copy)]
pub enum Slot {
    Data(i32),
    Frame(i32),
    /// The cell whose address is in this cell of the frame.
    Through(i32),
}

impl Lowering<'_> {
    fn slot_of(&self, id: VariableId) -> Slot {
        let (variable, address) = (&self.program[id], self.addresses[id.0]);
        if variable.is_in_data() {
            Slot::Data(address)
        } else if variable.storage == Storage::Reference || variable.ty.is_aggregate() {
            Slot::Through(address)
        } else {
            Slot::Frame(address)
        }
    }

    /// Where a variable is, or starts.
    pub(super) fn slot(&self, expr: &Expr) -> Option<Slot> {
        match expr.kind {
            Kind::Variable(id) => Some(self.slot_of(id)),
            _ => None,
        }
    }

    /// Emits the one of three instructions that suits a slot.
    pub(super) fn on_slot(&mut self, slot: Slot, [data, frame, through]: [Code; 3]) {
        match slot {
            Slot::Data(address) => self.emit(data, &[address]),
            Slot::Frame(offset) => self.emit(frame, &[offset]),
            Slot::Through(offset) => self.emit(through, &[offset]),
        }
    }

    /// Leaves in PRI the address of a place or of an aggregate.
    pub(super) fn address(&mut self, expr: &Expr) {
        let operands = &expr.operands[..];
        match &expr.kind {
            &Kind::Variable(id) => {
                self.on_slot(
                    self.slot_of(id),
                    [Code::ConstPri, Code::AddrPri, Code::LoadSPri],
                );
            }
            Kind::Index => {
                self.element(&operands[0], &operands[1], Code::Idxaddr);
                if expr.ty.is_array() {
                    self.run(&[Code::LoadI]);
                }
            }
            &Kind::Field(position) => {
                self.address(&operands[0]);
                self.advance(CELL * self.cells_before(operands[0].ty, position));
            }
            &Kind::Call(id) => self.call(id, operands),
            Kind::Text(text) => {
                let address = self.plugin.add_string(text.as_bytes());
                self.emit(Code::ConstPri, &[address]);
            }
            _ => {
                let address = self.add_image(expr.ty, Some(expr));
                self.emit(Code::ConstPri, &[address]);
            }
        }
    }

    fn advance(&mut self, bytes: i32) {
        if bytes != 0 {
            self.emit(Code::AddC, &[bytes]);
        }
    }

    /// Goes to an element. Returns whether it has ended with `scale`, which is `idxaddr` or `lidx`.
    fn element(&mut self, array: &Expr, index: &Expr, scale: Code) -> bool {
        let element = array.ty.element();
        let stride = match element.base {
            _ if element.is_array() => CELL,
            Base::Char => 1,
            _ => CELL * self.cells(element),
        };
        let last = array.ty.sizes()[0]
            .checked_sub(1)
            .map_or(i32::MAX, i32::from);
        if let Some(index) = index.bits().filter(|index| (0..=last).contains(index)) {
            self.address(array);
            self.advance(index.wrapping_mul(stride));
            return false;
        }
        let direct = self.slot(array).filter(|_| self.frame.fuses);
        if direct.is_none() {
            self.address(array);
            self.run(&[Code::PushPri]);
        }
        self.value(index);
        self.emit(Code::Bounds, &[last]);
        match direct {
            Some(slot) => self.on_slot(slot, [Code::ConstAlt, Code::AddrAlt, Code::LoadSAlt]),
            None => self.run(&[Code::PopAlt]),
        }
        if stride > CELL {
            self.emit(Code::SmulC, &[stride / CELL]);
        }
        self.run(&[if stride == 1 { Code::Add } else { scale }]);
        stride > 1
    }

    fn load_through_pri(&mut self, place: &Expr) {
        match place.ty.base {
            Base::Char => self.emit(Code::LodbI, &[1]),
            _ => self.run(&[Code::LoadI]),
        }
    }

    fn store_through_alt(&mut self, place: &Expr) {
        match place.ty.base {
            Base::Char => self.emit(Code::StrbI, &[1]),
            _ => self.run(&[Code::StorI]),
        }
    }

    pub(super) fn load(&mut self, place: &Expr) {
        if let Some(slot) = self.slot(place) {
            return self.on_slot(slot, [Code::LoadPri, Code::LoadSPri, Code::LrefSPri]);
        }
        if self.frame.fuses && place.kind == Kind::Index {
            if self.element(&place.operands[0], &place.operands[1], Code::Lidx) {
                return;
            }
        } else {
            self.address(place);
        }
        self.load_through_pri(place);
    }

    fn store(&mut self, slot: Slot) {
        self.on_slot(slot, [Code::StorPri, Code::StorSPri, Code::SrefSPri]);
    }

    pub(super) fn assign(&mut self, op: Option<Op>, place: &Expr, value: &Expr) {
        if let Some(slot) = self.slot(place).filter(|_| !place.ty.is_aggregate()) {
            match op {
                Some(op) => self.binary(op, place, value),
                None => self.value(value),
            }
            return self.store(slot);
        }
        self.address(place);
        self.run(&[Code::PushPri]);
        match op {
            Some(op) => {
                self.load_through_pri(place);
                self.apply(op, value);
            }
            None => self.value(value),
        }
        self.run(&[Code::PopAlt]);
        match place.ty.is_aggregate() {
            true => self.emit(Code::Movs, &[CELL * self.cells(place.ty)]),
            false => self.store_through_alt(place),
        }
    }

    /// Stores a literal with one instruction, if there is one for it.
    pub(super) fn assign_at_once(&mut self, place: &Expr, value: &Expr) -> Option<()> {
        match (self.slot(place)?, value.bits()?) {
            (Slot::Data(address), 0) => self.emit(Code::Zero, &[address]),
            (Slot::Frame(offset), 0) => self.emit(Code::ZeroS, &[offset]),
            (Slot::Data(address), bits) => self.emit(Code::Const, &[address, bits]),
            (Slot::Frame(offset), bits) => self.emit(Code::ConstS, &[offset, bits]),
            (Slot::Through(_), _) => return None,
        }
        Some(())
    }

    pub(super) fn step(&mut self, op: Op, is_postfix: bool, place: &Expr) {
        let [data, frame, through, register] = match op {
            Op::Add => [Code::Inc, Code::IncS, Code::IncI, Code::IncPri],
            _ => [Code::Dec, Code::DecS, Code::DecI, Code::DecPri],
        };
        if let Some(slot @ (Slot::Data(_) | Slot::Frame(_))) = self.slot(place) {
            if is_postfix {
                self.load(place);
            }
            self.on_slot(slot, [data, frame, through]);
            if !is_postfix {
                self.load(place);
            }
            return;
        }
        self.address(place);
        self.run(&[Code::MoveAlt]);
        if is_postfix {
            self.load_through_pri(place);
            self.run(&[Code::PushPri, Code::MovePri]);
        }
        if place.ty.base == Base::Char {
            self.load_through_pri(place);
            self.run(&[register]);
            self.store_through_alt(place);
            self.run(&[Code::MovePri]);
        } else {
            self.run(&[through]);
        }
        match is_postfix {
            true => self.run(&[Code::PopPri]),
            false => self.load_through_pri(place),
        }
    }
}

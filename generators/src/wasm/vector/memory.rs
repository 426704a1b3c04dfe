//! Loads and stores of vectors.

use super::{Known, Writer};
use crate::choices::Choices;
use crate::wasm::lanes::*;
use crate::wasm::layout::{HIGH_SCRATCH, PAGE, SLOT};
use tierdiff_languages::wasm::{Instr, LaneType, MemArg, NumOp, StoreOp, ValType, VectorAccess};
use tierdiff_oracles::Model;
use tierdiff_oracles::wasm::{Word, vector};

impl Writer<'_, '_, '_> {
    pub(super) fn whole_load(&mut self, ty: LaneType) -> Draw<Known> {
        self.load(VectorAccess::V128Load, None, |choices| choices.elements(ty))
    }

    /// A load that spreads, widens or inserts its bytes.
    pub(super) fn partial_load(&mut self, ty: LaneType) -> Draw<Known> {
        let is_partial = |op: VectorAccess| !op.is_store() && op.bytes() < 16;
        let op = self
            .b
            .choices
            .any_that(VectorAccess::ALL, is_partial)
            .ok_or(Reject)?;
        if self.b.shared.scratch_start == HIGH_SCRATCH && self.b.choices.percent(25) {
            return self.load_at_the_end(op, ty);
        }
        self.load(op, Some(ty), |choices| choices.elements(ty))
    }

    /// Loads from new inputs. A lane's bytes start one slot after those of the lane before.
    pub(super) fn load(
        &mut self,
        op: VectorAccess,
        into: Option<LaneType>,
        mut draw: impl FnMut(&mut Choices) -> u128,
    ) -> Draw<Known> {
        let vectors = [(); LANES / 2 + 1].map(|()| draw(&mut self.b.choices));
        let half = |at: usize| {
            vectors
                .get(at / 2)
                .map_or(0, |it| (it >> (at % 2 * 64)) as u64)
        };
        let layout = &mut self.b.program.layout;
        let column = layout.add_input(std::array::from_fn(half))?;
        layout.add_input(std::array::from_fn(|at| half(LANES + at)))?;
        self.b.pointer()?;
        let bytes = |lane| u128::from(half(lane + 1)) << 64 | u128::from(half(lane));
        self.finish_load(op, column - self.b.base, into, bytes)
    }

    /// Loads the last bytes of memory, where a load that is too wide traps.
    fn load_at_the_end(&mut self, op: VectorAccess, ty: LaneType) -> Draw<Known> {
        let b = &mut *self.b;
        let word = Lanes::from_fn(ValType::I64, |_| b.choices.elements(ty) as u64);
        b.emit_i32(PAGE - SLOT)?;
        b.supply(&word)?;
        b.emit(Instr::Store(StoreOp::I64Store, MemArg::default()))?;
        let offset = b.address(&Lanes::splat(ValType::I32, (PAGE - op.bytes()).into()))?;
        let bytes = |lane: usize| (word.bits[lane] >> (64 - 8 * op.bytes())).into();
        self.finish_load(op, offset, Some(ty), bytes)
    }

    /// With its address on the stack, and given what lies there on each lane.
    fn finish_load(
        &mut self,
        op: VectorAccess,
        offset: u32,
        into: Option<LaneType>,
        bytes: impl Fn(usize) -> u128,
    ) -> Draw<Known> {
        let into = into.filter(|_| op.takes_vector());
        let into = into.map(|ty| self.whole_load(ty)).transpose()?;
        let (element, arg) = (self.element_for(op), self.b.mem_arg(offset, op.bytes()));
        let value = Known::from_fn(|lane| {
            let bytes = Word::wide(bytes(lane) & u128::MAX >> (128 - 8 * op.bytes()), 0);
            vector::loaded(
                Model::Usual,
                op,
                element,
                bytes,
                into.map(|it| it.words[lane]),
            )
        });
        let operands = 1 + usize::from(into.is_some());
        Ok(self.push(Instr::VectorAccess(op, arg, element), operands, value))
    }

    fn element_for(&mut self, op: VectorAccess) -> u8 {
        let count = if op.has_lane() { 16 / op.bytes() } else { 0 };
        self.b.choices.below(count as usize) as u8
    }

    /// Stores the vector that `draw` emits, or now and then one element of it, in slots of its own.
    pub(super) fn observe(&mut self, draw: impl FnOnce(&mut Self) -> Draw<Known>) -> Draw {
        let b = &mut *self.b;
        let column = b.program.layout.add_result()?;
        b.program.layout.add_result()?;
        b.pointer()?;
        b.scaffold(|b| {
            b.emit_all([
                Instr::i32_const(b.base),
                Instr::Num(NumOp::I32Sub),
                Instr::i32_const(1),
                Instr::Num(NumOp::I32Shl),
            ])
        })?;
        let value = draw(self)?;
        self.close(value)?;
        let op = match self.b.choices.percent(5) {
            true => self
                .b
                .choices
                .any_that(VectorAccess::ALL, VectorAccess::is_store)
                .ok_or(Reject)?,
            false => VectorAccess::V128Store,
        };
        let (element, arg) = (self.element_for(op), self.b.mem_arg(column, op.bytes()));
        self.b
            .emit_unevaluated(Instr::VectorAccess(op, arg, element), 2, None);
        Ok(())
    }
}

//! The plugin's memory, and its heap.

use tierdiff_languages::pawn::{MAX_SIZE, RunError};
use tierdiff_masm::Condition::{Above, AboveOrEqual};
use tierdiff_masm::{AluOp, Size};
use tierdiff_optimizer::Type::{I32, I64};
use tierdiff_optimizer::{Access, Heap, Value};

use super::target::Routine;
use super::{Activation, Translator};
use crate::blocks::{self, MOST_UNROLLED};
use crate::gateway::MEMORY;
use crate::host::{self, MARGIN};
use crate::steps::{Place, Reg};

/// All of the plugin's memory. Any address may reach any of it.
pub const CELLS: Heap = Heap(0);

impl Translator<'_> {
    /// HEA, given the bytes in the heap. The mask changes nothing, but tells range analysis that
    /// the data is below the result.
    fn heap_after(&mut self, bytes: Value) -> Value {
        let bounded = self.with_constant(AluOp::And, bytes, MAX_SIZE as i32 - 1);
        self.with_constant(AluOp::Add, bounded, host::heap_start(self.plugin))
    }

    pub(super) fn heap_bytes(&mut self, this: &mut Activation) -> Value {
        let heap = self.heap(this);
        self.with_constant(AluOp::Sub, heap, host::heap_start(self.plugin))
    }

    /// Sets HEA at the start of a function, and takes the cells that its frame exposes from there.
    pub(super) fn enter_heap(&mut self, this: &mut Activation, heap_bytes: Value) {
        let heap = self.heap_after(heap_bytes);
        self.set(this, Reg::Heap, heap);
        if let [lowest, .., highest] | [lowest @ highest] = this.layout.exposed() {
            this.in_memory = Some((heap, lowest.start));
            let bytes = self.constant(highest.end - lowest.start);
            self.allocate(this, bytes, RunError::StackLow);
        }
    }

    pub(super) fn allocate(&mut self, this: &mut Activation, bytes: Value, error: RunError) {
        let (heap, limit) = (
            self.heap(this),
            self.constant(host::stack_top(self.plugin) - MARGIN),
        );
        let room = self.alu(AluOp::Sub, limit, heap);
        self.fail_if(Above, bytes, room, error);
        let end = if self.builder.bits(bytes).is_some() {
            self.alu(AluOp::Add, heap, bytes)
        } else {
            let before = self.heap_bytes(this);
            let after = self.alu(AluOp::Add, before, bytes);
            self.heap_after(after)
        };
        self.set(this, Reg::Heap, end);
    }

    /// The access to a place that is in memory, and its index.
    fn cell(this: &Activation, place: Place) -> Option<(Access, Option<Value>)> {
        let (offset, index) = match (place, this.in_memory) {
            (Place::Global(address), _) => (address, None),
            (Place::Frame(offset), Some((address, of)))
                if this.layout.exposes(offset..offset + 4) =>
            {
                (offset - of, Some(address))
            }
            _ => return None,
        };
        Some((
            Access {
                is_always_valid: index.is_none(),
                ..Access::new(CELLS, Size::S32, offset)
            },
            index,
        ))
    }

    pub(super) fn load_cell(&mut self, this: &Activation, place: Place) -> Option<Value> {
        let ((access, index), memory) = (Self::cell(this, place)?, self.builder.pinned(MEMORY));
        Some(self.builder.load(I32, access, memory, index))
    }

    /// Gives whether the place is in memory.
    pub(super) fn store_cell(&mut self, this: &Activation, place: Place, value: Value) -> bool {
        let memory = self.builder.pinned(MEMORY);
        Self::cell(this, place)
            .map(|(access, index)| self.builder.store(value, access, memory, index))
            .is_some()
    }

    fn read(&mut self, size: Size, address: Value, offset: i32) -> Value {
        let (ty, memory) = (
            if size == Size::S64 { I64 } else { I32 },
            self.builder.pinned(MEMORY),
        );
        self.builder
            .load(ty, Access::new(CELLS, size, offset), memory, Some(address))
    }

    pub(super) fn write(&mut self, size: Size, address: Value, offset: i32, value: Value) {
        let memory = self.builder.pinned(MEMORY);
        self.builder.store(
            value,
            Access::new(CELLS, size, offset),
            memory,
            Some(address),
        );
    }

    fn check(&mut self, this: &mut Activation, address: Value) {
        let heap = self.heap(this);
        self.fail_if(AboveOrEqual, address, heap, RunError::BadAddress);
    }

    fn check_range(&mut self, this: &mut Activation, address: Value, bytes: Value) {
        self.check(this, address);
        let heap = self.heap(this);
        let room = self.alu(AluOp::Sub, heap, address);
        self.fail_if(Above, bytes, room, RunError::BadAddress);
    }

    pub(super) fn load(&mut self, this: &mut Activation, to: Reg, size: Size, address: Value) {
        self.check(this, address);
        let value = self.read(size, address, 0);
        self.set(this, to, value);
    }

    pub(super) fn store(
        &mut self,
        this: &mut Activation,
        size: Size,
        address: Value,
        value: Value,
    ) {
        self.check(this, address);
        self.write(size, address, 0, value);
    }

    pub(super) fn fill(
        &mut self,
        this: &mut Activation,
        operands @ [address, value, bytes]: [Value; 3],
    ) {
        self.check_range(this, address, bytes);
        let Some(bytes) = self
            .builder
            .bits(bytes)
            .filter(|&bytes| bytes <= MOST_UNROLLED as u64)
        else {
            return self.call_routine(Routine::Fill, operands);
        };
        let pair = self
            .builder
            .bits(value)
            .map(|cell| self.builder.constant(I64, cell << 32 | cell));
        for (offset, size) in blocks::pieces(
            bytes as i32,
            if pair.is_some() { Size::S64 } else { Size::S32 },
        ) {
            self.write(
                size,
                address,
                offset,
                pair.filter(|_| size == Size::S64).unwrap_or(value),
            );
        }
    }

    pub(super) fn copy(
        &mut self,
        this: &mut Activation,
        [to, from]: [Value; 2],
        bytes: i32,
        relocates: bool,
    ) {
        let length = self.constant(bytes);
        self.check_range(this, to, length);
        self.check_range(this, from, length);
        if bytes > MOST_UNROLLED {
            let routine = if relocates {
                Routine::Relocate
            } else {
                Routine::Copy
            };
            return self.call_routine(routine, [to, from, length]);
        }
        for (offset, size) in blocks::pieces(bytes, if relocates { Size::S32 } else { Size::S64 }) {
            let value = self.read(size, from, offset);
            let value = if relocates {
                self.alu(AluOp::Add, value, to)
            } else {
                value
            };
            self.write(size, to, offset, value);
        }
    }
}

//! Linear memory, globals and tables.

use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::{FuncIdx, GlobalIdx, LoadOp, MemArg, PAGE_SIZE, StoreOp, TableIdx};
use tierdiff_masm::{AluOp, Scale, Shift, Sign, Size};
use tierdiff_optimizer::Type::{self, I32, I64};
use tierdiff_optimizer::{Access, Heap, Op, Region, Value, Variable};

use super::Translator;
use crate::abi::{CONTEXT, MEMORY, trap_code};
use crate::context::Field;
use crate::lower::operator::mir_type;
use crate::lower::storage::{reach, size_of};

/// What never changes: the addresses of records and imported globals, and signatures.
pub const CONSTANTS: Heap = Heap(0);
pub const LINEAR_MEMORY: Heap = Heap(1);
/// What only the runtime changes: extents, and the values for a loop entry.
const RUNTIME: Heap = Heap(2);
const ELEMENTS: Heap = Heap(3);
/// Two imports may be the same global.
const IMPORTED_GLOBALS: Heap = Heap(4);
/// The instance's own globals are spread over the rest.
const OWN_GLOBALS: std::ops::Range<u8> = 5..32;

fn always_valid(heap: Heap, ty: Type, offset: u32) -> Access {
    Access {
        is_always_valid: true,
        ..Access::new(heap, ty.size(), offset as i32)
    }
}

impl Translator<'_> {
    /// Reads a cell of the context, or its low half.
    pub(super) fn field(&mut self, heap: Heap, ty: Type, field: Field) -> Value {
        let context = self.builder.pinned(CONTEXT);
        self.builder
            .load(ty, always_valid(heap, ty, field.offset()), context, None)
    }

    fn check_bounds(
        &mut self,
        (extent, trap): (Field, Trap),
        least_length: u64,
        index: Value,
        reach: u64,
    ) {
        let known = self
            .regions
            .iter()
            .find(|&&(field, kind, _)| (field, kind) == (extent, trap));
        let region = known.map(|&(.., region)| region).unwrap_or_else(|| {
            let region = self.builder.region(Region {
                length: extent.size().address(),
                least_length,
                trap: trap_code(trap),
            });
            self.regions.push_mut((extent, trap, region)).2
        });
        self.builder
            .add(Op::CheckBounds(region, reach), Type::Void, &[index]);
    }

    /// Pops and checks an address.
    #[inline]
    fn memory_access(&mut self, argument: MemArg, bytes: u32) -> (Access, Value, Option<Value>) {
        let (index, base) = (self.pop(), self.builder.pinned(MEMORY));
        let (reach, least) = (
            reach(argument, bytes) as u64,
            self.shape.least_memory_bytes(),
        );
        let at = |offset| Access::new(LINEAR_MEMORY, size_of(bytes), offset);
        if let Some(constant) = self.builder.bits(index)
            && constant + reach <= least
            && let Ok(offset) = i32::try_from(constant + u64::from(argument.offset))
        {
            return (
                Access {
                    is_always_valid: true,
                    ..at(offset)
                },
                base,
                None,
            );
        }
        self.check_bounds(
            (Field::MEMORY, Trap::MemoryOutOfBounds),
            least,
            index,
            reach,
        );
        if let Ok(offset) = i32::try_from(argument.offset) {
            return (at(offset), base, Some(index));
        }
        let wide = self
            .builder
            .add(Op::Extend(Size::S32, Sign::Unsigned), I64, &[index]);
        let offset = self.builder.constant(I64, argument.offset.into());
        (
            at(0),
            base,
            Some(self.builder.add(Op::Alu(AluOp::Add), I64, &[wide, offset])),
        )
    }

    pub(super) fn load(&mut self, op: LoadOp, argument: MemArg) {
        let (access, base, index) = self.memory_access(argument, op.bytes());
        let sign = if op.is_signed() {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        self.stack.push(self.builder.load(
            mir_type(op.ty()),
            Access { sign, ..access },
            base,
            index,
        ));
    }

    pub(super) fn store(&mut self, op: StoreOp, argument: MemArg) {
        let (value, (access, base, index)) = (self.pop(), self.memory_access(argument, op.bytes()));
        self.builder.store(value, access, base, index);
    }

    pub(super) fn memory_size(&mut self) {
        let bytes = self.field(RUNTIME, I64, Field::MEMORY.size());
        let count = self.builder.constant(I64, PAGE_SIZE.ilog2().into());
        let pages = self
            .builder
            .add(Op::Shift(Shift::RightUnsigned), I64, &[bytes, count]);
        self.push(Op::Extend(Size::S32, Sign::Unsigned), I32, &[pages]);
    }

    /// A 32-bit global leaves the high half of its cell as it is, which for an i32 is zero.
    fn global(&mut self, global: GlobalIdx) -> (Type, Access, Value) {
        let (ty, field) = (
            mir_type(self.shape.global_type(global)),
            self.shape.global(global),
        );
        if self.shape.is_imported(global) {
            return (
                ty,
                always_valid(IMPORTED_GLOBALS, ty, 0),
                self.field(CONSTANTS, I64, field),
            );
        }
        let heap = Heap(OWN_GLOBALS.start + (global.index() % OWN_GLOBALS.len()) as u8);
        (
            ty,
            always_valid(heap, ty, field.offset()),
            self.builder.pinned(CONTEXT),
        )
    }

    pub(super) fn global_get(&mut self, global: GlobalIdx) {
        let (ty, access, base) = self.global(global);
        self.stack.push(self.builder.load(ty, access, base, None));
    }

    pub(super) fn global_set(&mut self, global: GlobalIdx) {
        let (value, (_, access, base)) = (self.pop(), self.global(global));
        self.builder.store(value, access, base, None);
    }

    pub(super) fn function_reference(&mut self, function: FuncIdx) {
        let record = self.field(CONSTANTS, I64, self.shape.function(function));
        self.stack.push(record);
    }

    /// Pops and checks the index of an element.
    fn element(&mut self, table: TableIdx, if_outside: Trap) -> (Access, Value, Option<Value>) {
        let (index, extent) = (self.pop(), self.shape.table(table));
        self.check_bounds(
            (extent, if_outside),
            self.shape.least_elements(table),
            index,
            1,
        );
        let access = Access {
            scale: Scale::Eight,
            ..Access::new(ELEMENTS, Size::S64, 0)
        };
        (access, self.field(RUNTIME, I64, extent), Some(index))
    }

    pub(super) fn table_get(&mut self, table: TableIdx, if_outside: Trap) {
        let (access, base, index) = self.element(table, if_outside);
        self.stack.push(self.builder.load(I64, access, base, index));
    }

    pub(super) fn table_set(&mut self, table: TableIdx) {
        let (value, (access, base, index)) =
            (self.pop(), self.element(table, Trap::TableOutOfBounds));
        self.builder.store(value, access, base, index);
    }

    pub(super) fn table_size(&mut self, table: TableIdx) {
        let size = self.field(RUNTIME, I32, self.shape.table(table).size());
        self.stack.push(size);
    }

    /// Gives each variable the value of one slot of the frame that a loop entry replaces.
    pub(super) fn take_over_slots(&mut self, variables: impl Iterator<Item = Variable>) {
        let values = self.field(RUNTIME, I64, Field::LOOP_VALUES);
        for (slot, variable) in (0..).zip(variables) {
            let ty = self.builder.type_of_variable(variable);
            let value =
                self.builder
                    .load(ty, Access::new(RUNTIME, ty.size(), 8 * slot), values, None);
            self.builder.set(variable, value);
        }
    }
}

//! Linear memory, globals and tables.

use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::{LoadOp, MemArg, PAGE_SIZE, StoreOp};
use tierdiff_masm::{Address, Bank, Condition, Operand, Scale, Sign, Size};

use super::Machine;
use super::operator::{precision_of, width_of};
use crate::abi::{MEMORY, TEMP};
use crate::context::Field;

/// What is known of an access before its address is.
#[derive(Clone, Copy)]
pub struct Access {
    /// How far past the address it ends: see [`reach`].
    pub reach: Operand,
    /// An access that is sure to end within this many bytes needs no check.
    pub least_memory_bytes: u64,
}

/// The offset of an access plus its size.
#[inline]
pub fn reach(argument: MemArg, bytes: u32) -> i64 {
    i64::from(argument.offset) + i64::from(bytes)
}

pub fn size_of(bytes: u32) -> Size {
    [Size::S8, Size::S16, Size::S32, Size::S64][bytes.trailing_zeros() as usize]
}

/// Checks the end of an access against the size of memory, and gives its start.
fn checked_address(
    machine: &mut impl Machine,
    index: Operand,
    access: Access,
    bytes: u32,
) -> Address {
    match (index, access.reach) {
        (Operand::Imm(index), Operand::Imm(reach)) => {
            let end = index + reach;
            if end as u64 <= access.least_memory_bytes
                && let Ok(end) = i32::try_from(end)
            {
                return Address::new(MEMORY, end - bytes as i32);
            }
            machine.masm().move64(TEMP, end);
        }
        (Operand::Reg(index), Operand::Imm(reach)) if let Ok(reach) = i32::try_from(reach) => {
            machine.masm().lea64(TEMP, Address::new(index, reach));
        }
        _ => machine.masm().add64(TEMP, index, access.reach),
    }
    let outside = machine.exit(Trap::MemoryOutOfBounds);
    machine.masm().branch64(
        Condition::Above,
        TEMP,
        Field::MEMORY.size().address(),
        outside,
    );
    Address::indexed(MEMORY, TEMP, Scale::One, -(bytes as i32))
}

pub fn load(machine: &mut impl Machine, op: LoadOp, access: Access) {
    let index = machine.pop_integer();
    let src = checked_address(machine, index, access, op.bytes());
    if op.ty().is_float() {
        let dst = machine.push_float();
        machine.masm().move_fp(precision_of(op.ty()), dst, src);
    } else {
        let sign = if op.is_signed() {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        let dst = machine.push_integer();
        machine
            .masm()
            .extend(size_of(op.bytes()), sign, width_of(op.ty()), dst, src);
    }
}

pub fn store(machine: &mut impl Machine, op: StoreOp, access: Access) {
    if op.ty().is_float() {
        let (value, index) = (machine.pop_float(), machine.pop_integer());
        let dst = checked_address(machine, index, access, op.bytes());
        machine.masm().store_fp(precision_of(op.ty()), dst, value);
    } else {
        let (value, index) = (machine.pop_integer(), machine.pop_integer());
        let dst = checked_address(machine, index, access, op.bytes());
        machine.masm().store(size_of(op.bytes()), dst, value);
    }
}

pub fn memory_size(machine: &mut impl Machine) {
    let dst = machine.push_integer();
    machine
        .masm()
        .urshift64(dst, Field::MEMORY.size().address(), PAGE_SIZE.ilog2());
}

/// Pushes the value in a cell: a global, a function's reference, a table's size or its element.
pub fn read_cell(machine: &mut impl Machine, bank: Bank, cell: Address) {
    match bank {
        Bank::Gpr => {
            let dst = machine.push_integer();
            machine.masm().load64(dst, cell);
        }
        Bank::Fpr => {
            let dst = machine.push_float();
            machine.masm().move_double(dst, cell);
        }
    }
}

/// Pops a value into a cell.
pub fn write_cell(machine: &mut impl Machine, bank: Bank, cell: Address) {
    match bank {
        Bank::Gpr => {
            let value = machine.pop_integer();
            machine.masm().store64(cell, value);
        }
        Bank::Fpr => {
            let value = machine.pop_float();
            machine.masm().store_double(cell, value);
        }
    }
}

/// The cell of an imported global, from the one that points at it.
pub fn imported_cell(machine: &mut impl Machine, pointer: Address) -> Address {
    machine.masm().load_ptr(TEMP, pointer);
    Address::new(TEMP, 0)
}

/// Pops an index, and gives the cell of that element of the table with this extent.
pub fn element(machine: &mut impl Machine, extent: Address, if_outside: Trap) -> Address {
    let (index, outside) = (machine.pop_integer(), machine.exit(if_outside));
    let masm = machine.masm();
    masm.branch64(Condition::AboveOrEqual, index, extent.offset(8), outside);
    masm.lshift64(TEMP, index, 3);
    masm.add_ptr(TEMP, TEMP, extent);
    Address::new(TEMP, 0)
}

pub fn table_get(machine: &mut impl Machine, extent: Address) {
    let cell = element(machine, extent, Trap::TableOutOfBounds);
    read_cell(machine, Bank::Gpr, cell);
}

pub fn table_set(machine: &mut impl Machine, extent: Address) {
    let value = machine.pop_integer();
    let cell = element(machine, extent, Trap::TableOutOfBounds);
    machine.masm().store_ptr(cell, value);
}

//! The operators that the runtime carries out: growth and the bulk operations.

use tierdiff_languages::wasm::Instr;
use tierdiff_masm::{Address, MacroAssembler, Operand};

use crate::abi::WASM;
use crate::context::Field;

/// Which of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Builtin {
    MemoryGrow,
    MemoryFill,
    MemoryCopy,
    MemoryInit,
    DataDrop,
    TableGrow,
    TableFill,
    TableCopy,
    TableInit,
    ElemDrop,
}

/// One of them with its immediates. It is passed as a single integer.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Request {
    pub builtin: Builtin,
    /// The table written to. The validator allows only a hundred.
    pub table: u16,
    /// The segment, or the table read from.
    pub source: u32,
}

impl Request {
    /// Panics for an instruction that is no builtin.
    pub fn of(instr: &Instr) -> Self {
        let (builtin, table, source) = match *instr {
            Instr::MemoryGrow => (Builtin::MemoryGrow, 0, 0),
            Instr::MemoryFill => (Builtin::MemoryFill, 0, 0),
            Instr::MemoryCopy => (Builtin::MemoryCopy, 0, 0),
            Instr::MemoryInit(data) => (Builtin::MemoryInit, 0, data.0),
            Instr::DataDrop(data) => (Builtin::DataDrop, 0, data.0),
            Instr::TableGrow(table) => (Builtin::TableGrow, table.0, 0),
            Instr::TableFill(table) => (Builtin::TableFill, table.0, 0),
            Instr::TableCopy { to, from } => (Builtin::TableCopy, to.0, from.0),
            Instr::TableInit(table, segment) => (Builtin::TableInit, table.0, segment.0),
            Instr::ElemDrop(segment) => (Builtin::ElemDrop, 0, segment.0),
            _ => unreachable!("{instr} has code of its own"),
        };
        Self {
            builtin,
            table: table as u16,
            source,
        }
    }

    /// The integer with this struct's bytes.
    pub fn bits(self) -> i64 {
        self.builtin as i64 | i64::from(self.table) << 16 | i64::from(self.source) << 32
    }

    /// How many operands it pops, and how many results it pushes.
    pub fn arity(self) -> (usize, usize) {
        match self.builtin {
            Builtin::MemoryGrow => (1, 1),
            Builtin::TableGrow => (2, 1),
            Builtin::DataDrop | Builtin::ElemDrop => (0, 0),
            _ => (3, 0),
        }
    }
}

/// Calls the runtime with the three slots from `first` on, whether or not all hold operands. The
/// result replaces the first, which must be in the frame. Only the registers that both of the host's
/// conventions keep survive.
pub fn call(masm: &mut MacroAssembler, request: Operand, first: Address) {
    let arguments = WASM.integer_arguments;
    masm.move64(arguments[0], request);
    for (slot, &argument) in (0..3).zip(&arguments[1..]) {
        masm.load64(argument, first.offset(-8 * slot));
    }
    masm.call_to(Field::BUILTINS.address());
    masm.store64(first, WASM.integer_results[0]);
}

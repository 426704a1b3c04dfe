//! The registers and the frames that all tiers agree on.
//!
//! ```text
//! rbp + 16 ...  the arguments, which a prologue copies
//! rbp -  8      the unit                          } in optimised code,
//! rbp - 16      the instruction that is waiting   } just spill slots
//! rbp - 24      results that nothing needs        }
//! rbp - 32 ...  the registers, downwards          }
//! rsp ...       the arguments of its own calls
//! ```

use std::mem::offset_of;

use tierdiff_masm::Gpr::{self, *};
use tierdiff_masm::{Address, CallingConvention, RegSet, RegisterCounting};
use tierdiff_optimizer::Abi;

use crate::bytecode::{Register, Unit};
use crate::memory::Heap;
use crate::runtime::Vm;

pub const VM: Gpr = R15;
/// The instruction being run. The baseline compiler sets it only for caches.
pub const SITE: Gpr = R12;
/// The stub being run.
pub const STUB: Gpr = R13;
/// The inputs of a cache. Those of a call are the callee, `this` and the number of arguments.
pub const INPUTS: [Gpr; 3] = [Rdi, Rsi, Rdx];
pub const RESULT: Gpr = Rax;
/// At a function's entry.
pub const UNIT: Gpr = Rax;

pub const ARGUMENTS: i32 = 16;
pub const UNIT_SLOT: i32 = -8;
pub const SITE_SLOT: i32 = -16;

pub const CONVENTION: CallingConvention = CallingConvention {
    integer_arguments: &INPUTS,
    float_arguments: &[],
    counting: RegisterCounting::PerBank,
    integer_results: &[RESULT],
    float_results: &[],
    result_fields_in_registers: 1,
    callee_saved: RegSet::of(&[VM], &[]),
    shadow_space: 0,
};

pub const OPTIMIZED: Abi = Abi {
    convention: &CONVENTION,
    registers: RegSet::ALLOCATABLE.minus(CONVENTION.callee_saved),
    header_bytes: 0,
};

/// Offsets from [`VM`].
pub const HEAP_TOP: i32 = (offset_of!(Vm, heap) + Heap::TOP) as i32;
pub const HEAP_LIMIT: i32 = (offset_of!(Vm, heap) + Heap::LIMIT) as i32;
pub const EXCEPTION: i32 = offset_of!(Vm, exception) as i32;

/// Offsets in a unit.
pub const ENTRY: i32 = offset_of!(Unit, entry) as i32;
pub const COUNTDOWN: i32 = offset_of!(Unit, countdown) as i32;
pub const MARKS: i32 = offset_of!(Unit, marks) as i32;

/// The address of a field of the record that a register points at.
macro_rules! field {
    ($base:expr, $record:ty, $($field:tt)+) => {
        tierdiff_masm::Address::new($base, std::mem::offset_of!($record, $($field)+) as i32)
    };
}
pub(crate) use field;

pub fn slot(offset: i32) -> Address {
    Address::new(Rbp, offset)
}

/// How far below rbp a lower tier keeps rsp.
pub fn frame_bytes(registers: usize, most_arguments: usize) -> u32 {
    (8 * (registers + most_arguments) as u32 + Register::NONE.offset().unsigned_abs())
        .next_multiple_of(16)
}

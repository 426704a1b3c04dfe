//! The parts of optimised code that are wasm's own.

use tierdiff_languages::observation::Doubt;
use tierdiff_masm::{Address, Label, MacroAssembler, RegSet};
use tierdiff_optimizer::{Abi, Frame, Target, TrapCode};

use crate::abi::{self, CALLEE, CONTEXT, MEMORY, WASM, callee};
use crate::context::Field;
use crate::lower::{Exits, calls};
use crate::tier::Tier;

/// The header is the function's record.
pub const ABI: Abi = Abi {
    convention: &WASM,
    registers: RegSet::ALLOCATABLE.minus(RegSet::of(&[CONTEXT, MEMORY], &[])),
    header_bytes: 8,
};

/// What a call goes to.
#[derive(Clone, Copy)]
pub enum Callee {
    /// The function of this instance whose record is in this cell.
    Own(Field),
    /// The function whose record is the first argument, in any instance.
    Record,
    Builtin,
}

/// No record has its cell at these offsets.
const RECORD: u64 = 0;
const BUILTIN: u64 = 1;

impl Callee {
    pub fn bits(self) -> u64 {
        match self {
            Self::Own(cell) => cell.offset().into(),
            Self::Record => RECORD,
            Self::Builtin => BUILTIN,
        }
    }
}

pub struct Emitter {
    pub exits: Exits,
    replaces_frame: bool,
}

impl Emitter {
    pub fn new(replaces_frame: bool) -> Self {
        Self {
            exits: Exits::default(),
            replaces_frame,
        }
    }
}

impl Target for Emitter {
    fn prologue(&mut self, masm: &mut MacroAssembler, frame_bytes: u32) {
        if self.replaces_frame {
            masm.leave_frame();
        }
        let exhausted = self.exits.label(masm, Doubt::StackExhausted.into());
        calls::prologue(masm, Tier::Optimizing, frame_bytes.into(), exhausted);
    }

    fn call(&mut self, masm: &mut MacroAssembler, callee: u64) -> Label {
        match callee {
            BUILTIN => {}
            RECORD => calls::enter_instance(masm),
            cell => masm.load_ptr(CALLEE, Address::new(CONTEXT, cell as i32)),
        }
        masm.call_to(if callee == BUILTIN {
            Field::BUILTINS.address()
        } else {
            callee::ENTRY
        });
        let return_address = masm.here();
        if callee == RECORD {
            calls::return_to_own_instance(masm);
        }
        return_address
    }

    fn trap(&mut self, masm: &mut MacroAssembler, code: TrapCode) -> Label {
        self.exits.label(
            masm,
            abi::outcome(code.0.into()).expect_err("a trap has an exit code"),
        )
    }

    fn exit(&mut self, _: &mut MacroAssembler, _: Vec<Frame>) {
        unreachable!("wasm makes no guards");
    }
}

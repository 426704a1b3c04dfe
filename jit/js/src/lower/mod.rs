//! The two lower tiers, and the routines between machine code and the runtime.

pub mod abi;
mod baseline;
mod interp;
mod routines;
pub mod templates;

use std::io;

use rustc_hash::FxHashMap;
use tierdiff_masm::{CodeMemory, MacroAssembler, Settings};

pub use self::baseline::BaselineCode;
pub use self::interp::Handler;
use crate::bytecode::Instruction;
use crate::cache::{Program, Step, Stub};
use crate::memory::{Arena, Handle};
use crate::runtime::Service;

/// The code that all runs with the same settings of the MacroAssembler share.
pub struct Machine {
    pub settings: Settings,
    /// Called by the runtime to run a function, and where that function returns to.
    pub enter: u64,
    pub entered: u64,
    /// Saves all registers, and asks for [`Service::Exit`].
    pub exit: u64,
    pub interpreter_entry: u64,
    /// Where the interpreter's calls return to.
    pub after_call: u64,
    /// The last stub of every cache.
    pub fallback: Handle<Stub>,
    /// The code of each stub that any cache has needed.
    pub programs: FxHashMap<Box<[Step]>, Handle<Program>>,
    pub program_records: Arena<Program>,
    services: [u64; Service::ALL.len()],
    handlers: [u64; Handler::ALL.len()],
    _fallback_record: Arena<Stub>,
}

impl Machine {
    pub fn assemble(
        masm: &mut MacroAssembler,
        settings: Settings,
        memory: &mut CodeMemory,
    ) -> io::Result<Self> {
        masm.clear();
        let routines = routines::emit(masm);
        let interpreter = interp::emit(masm, &routines.services);
        let linked = masm.link();
        let start = memory.install(linked.bytes())? as u64;
        let address = |label| start + linked.offset_of(label) as u64;
        let (services, mut record) = (routines.services.map(address), Arena::default());
        Ok(Self {
            settings,
            enter: address(routines.enter),
            entered: address(routines.entered),
            exit: address(routines.exit),
            interpreter_entry: address(interpreter.entry),
            after_call: address(interpreter.after_call),
            fallback: record.add(Stub::last(services[Service::Fallback as usize])),
            programs: FxHashMap::default(),
            program_records: Arena::default(),
            services,
            handlers: interpreter.handlers.map(address),
            _fallback_record: record,
        })
    }

    pub fn service(&self, service: Service) -> u64 {
        self.services[service as usize]
    }

    pub fn handler(&self, instruction: &Instruction) -> u64 {
        self.handlers[Handler::of(instruction) as usize]
    }
}

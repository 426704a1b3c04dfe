//! Tier `interp`: threaded bytecode, run by handlers that are assembled at start-up.
//!
//! The height of the operand stack is known at every instruction, so each bytecode names its frame
//! slot and there is no stack pointer. The frame is then the same as the baseline compiler's.

mod bytecode;
mod handlers;
mod translate;

use std::io;

use tierdiff_languages::observation::Doubt;
use tierdiff_masm::{CodeMemory, MacroAssembler};

pub use self::bytecode::{Handler, Op};
pub use self::handlers::{ENTRY_SOURCE, Handlers};
pub use self::translate::translate;
use crate::abi::Code;
use crate::context::Shape;

/// The installed handlers, and the bytecode of all instances.
pub struct Interpreter {
    handlers: Handlers,
    entry: usize,
    programs: Vec<Vec<Op>>,
    spare_programs: Vec<Vec<Op>>,
}

impl Interpreter {
    /// Assembles the handlers into `memory`, which must keep them as long as this lives.
    pub fn new(masm: &mut MacroAssembler, memory: &mut CodeMemory) -> io::Result<Self> {
        let (handlers, linked) = Handlers::assemble(masm);
        let entry = memory.install(linked.bytes())? as usize;
        Ok(Self {
            handlers,
            entry,
            programs: Vec::new(),
            spare_programs: Vec::new(),
        })
    }

    /// The code of each function that the module defines, which lasts until [`Self::reset`].
    pub fn load(&mut self, shape: &Shape) -> Result<Vec<Code>, Doubt> {
        let mut program = self.spare_programs.pop().unwrap_or_default();
        program.clear();
        let bodies = translate(shape, &self.handlers, &mut program, |_, _| {})?;
        let program = self.programs.push_mut(program);
        let code = bodies.iter().map(|body| Code {
            entry: self.entry,
            frame_bytes: body.frame_bytes,
            data: program[body.start..].as_ptr() as usize,
        });
        Ok(code.collect())
    }

    pub fn reset(&mut self) {
        self.spare_programs.append(&mut self.programs);
    }
}

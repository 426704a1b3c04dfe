//! Tier `interp`: threaded bytecode, run by handlers that are assembled at start-up.
//!
//! The height of the operand stack is known at every instruction, so each bytecode names its frame
//! slot and there is no stack pointer. The frame is then the same as the baseline compiler's.

mod bytecode;
mod handlers;
mod translate;

use tierdiff_languages::observation::Doubt;
use tierdiff_masm::{CodeMemory, MacroAssembler, Settings};

pub use self::bytecode::{Handler, Op};
pub use self::handlers::{ENTRY_SOURCE, Handlers};
pub use self::translate::translate;
use crate::abi::Code;
use crate::context::Shape;

/// The installed handlers, and the bytecode of all instances.
#[derive(Default)]
pub struct Interpreter {
    /// The handlers and their entry, for all the settings that have been used.
    versions: Vec<(Settings, Handlers, usize)>,
    memory: CodeMemory,
    programs: Vec<Vec<Op>>,
    spare_programs: Vec<Vec<Op>>,
}

impl Interpreter {
    /// The code of each function that the module defines, which lasts until [`Self::reset`].
    /// `masm` has these settings, and is used only the first time that they are.
    pub fn load(
        &mut self,
        shape: &Shape,
        masm: &mut MacroAssembler,
        settings: Settings,
        counts_runs: bool,
    ) -> Result<Vec<Code>, Doubt> {
        let (_, handlers, entry) = match self.versions.iter().find(|version| version.0 == settings)
        {
            Some(version) => version,
            None => {
                let (handlers, linked) = Handlers::assemble(masm);
                let entry = self
                    .memory
                    .install(linked.bytes())
                    .or(Err(Doubt::OutOfMemory))?;
                self.versions.push_mut((settings, handlers, entry as usize))
            }
        };
        let mut program = self.spare_programs.pop().unwrap_or_default();
        program.clear();
        let bodies = translate(shape, handlers, counts_runs, &mut program, |_, _| {})?;
        let program = self.programs.push_mut(program);
        let code = bodies.iter().map(|body| Code {
            entry: *entry,
            frame_bytes: body.frame_bytes,
            data: program[body.start..].as_ptr() as usize,
        });
        Ok(code.collect())
    }

    pub fn reset(&mut self) {
        self.spare_programs.append(&mut self.programs);
    }
}

//! Loading a plugin into a tier and running it, with buffers that last from one to the next.

#[cfg(test)]
mod confinement;

use std::{fmt, io};

use tierdiff_jit_common::{Pages, Rewrite, Settings};
use tierdiff_languages::pawn::{End, Run, Verified};
use tierdiff_masm::{CodeMemory, MacroAssembler};
use tierdiff_optimizer::{Optimizer, TooLarge};

use crate::gateway::Code;
use crate::host::{Engine, Machine, PADDING, Stop};
use crate::{Tier, baseline, interp, optimizing};

/// The most stack that compiled code may take.
const MOST_STACK_BYTES: usize = 256 << 20;
/// What the natives need below that.
const NATIVE_STACK_BYTES: usize = 1 << 20;

/// Why a plugin did not run.
#[derive(Debug)]
pub enum Error {
    /// It is past a limit of the tier.
    TooLarge(TooLarge),
    /// The system gave no memory.
    Memory(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(error) => error.fmt(f),
            Self::Memory(error) => write!(f, "could not map memory: {error}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Memory(error)
    }
}

/// Runs one plugin after another, in any tier.
pub struct Runtime {
    masm: MacroAssembler,
    optimizer: Optimizer,
    code: CodeMemory,
    /// All zeros between runs.
    memory: Pages,
    stack: Pages,
    ran_in: Option<Tier>,
}

impl Runtime {
    /// Maps its memory.
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            masm: MacroAssembler::new(&Settings::default().for_masm()),
            optimizer: Optimizer::new(optimizing::ABI),
            code: CodeMemory::default(),
            memory: Pages::new(1 << 16)?,
            stack: Pages::with_guard(MOST_STACK_BYTES + NATIVE_STACK_BYTES)?,
            ran_in: None,
        })
    }

    /// Compiles the whole of a plugin, and runs its `main`.
    pub fn run(
        &mut self,
        plugin: &Verified,
        tier: Tier,
        settings: &Settings,
    ) -> Result<Run, Error> {
        self.ran_in = None;
        self.optimizer.restart(settings.optimizer, settings.fault);
        let engine = self.load(plugin, tier, settings)?;
        let bytes = plugin.memory_bytes() as usize + PADDING;
        self.memory.reserve(bytes)?;
        let memory = &mut self.memory[..bytes];
        memory[..plugin.data.len()].copy_from_slice(&plugin.data);

        let mut machine = Machine::new(plugin, &engine, memory);
        let result = plugin
            .main()
            .map_or(Ok(0), |main| machine.invoke(main, &[]));
        self.ran_in = machine.ran_in();
        let output = machine.output;
        self.memory.wipe(bytes)?;
        let end = match result {
            Ok(result) => End::Returned(result),
            Err(Stop::Error(error)) => error.into(),
            Err(Stop::Limit(doubt)) => End::Inconclusive(doubt),
        };
        Ok(Run { output, end })
    }

    /// The tier whose code the last run entered, as that code itself recorded.
    pub fn ran_in(&self) -> Option<Tier> {
        self.ran_in
    }

    /// What the optimiser did for the last run, in order.
    pub fn rewrites(&self) -> &[Rewrite] {
        self.optimizer.rewrites()
    }

    fn load(
        &mut self,
        plugin: &Verified,
        tier: Tier,
        settings: &Settings,
    ) -> Result<Engine, Error> {
        let masm = &mut self.masm;
        masm.configure(&settings.for_masm());
        let compiled = match tier {
            Tier::Interp => {
                return Ok(Engine::Interpreted(interp::Program::new(
                    plugin,
                    settings.fault,
                )));
            }
            Tier::Baseline => baseline::compile(plugin, settings, masm),
            Tier::Optimizing => {
                optimizing::compile(plugin, settings, &mut self.optimizer, masm, |_| {})
                    .map_err(Error::TooLarge)?
            }
        };
        // A real frame takes at least 12 bytes, and one of ours seldom over eight times its size.
        let dynamic_bytes = plugin.memory_bytes() as usize - plugin.data.len();
        let top = self.stack.as_mut_ptr_range().end as usize;
        let stack = top - (16 * dynamic_bytes).min(MOST_STACK_BYTES)..top;
        self.code.reset();
        Ok(Engine::Compiled(Code::install(
            compiled,
            masm,
            &mut self.code,
            stack,
        )?))
    }
}

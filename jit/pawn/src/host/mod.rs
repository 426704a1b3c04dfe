//! What a running plugin has around it in every tier: its memory, its output and the natives.

mod arrays;
mod callbacks;
mod natives;

use std::ops::Range;

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::{Native, RunError, Verified};

pub use self::natives::{float, float_remainder};
use crate::gateway::{Code, Context};
use crate::{Tier, interp};

/// The bytes after a plugin's memory that are still its own. They take the end of an access that
/// starts within it, arguments that a caller did not pass, and those of a native.
pub const PADDING: usize = 1024;
/// The bytes that must stay between the heap and the stack.
pub const MARGIN: i32 = 64;

/// Why a call from the host was abandoned.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    Error(RunError),
    Limit(Doubt),
}

impl From<RunError> for Stop {
    fn from(error: RunError) -> Self {
        Self::Error(error)
    }
}

/// A plugin's code, ready to run.
pub enum Engine {
    Interpreted(interp::Program),
    Compiled(Code),
}

#[repr(C)]
pub struct Machine<'a> {
    /// It comes first, so that compiled code needs one pointer for both.
    pub context: Context,
    pub plugin: &'a Verified,
    engine: &'a Engine,
    /// With its padding.
    pub memory: &'a mut [u8],
    pub output: Vec<u8>,
    /// Why a native has just failed.
    pub stop: Option<Stop>,
    callbacks: u32,
}

/// Where a plugin's stack starts.
pub fn stack_top(plugin: &Verified) -> i32 {
    (plugin.memory_bytes() as i32 - 4) & !3
}

/// Where its heap starts.
pub fn heap_start(plugin: &Verified) -> i32 {
    plugin.data.len().next_multiple_of(4) as i32
}

impl<'a> Machine<'a> {
    pub fn new(plugin: &'a Verified, engine: &'a Engine, memory: &'a mut [u8]) -> Self {
        let context = Context {
            heap: heap_start(plugin),
            stack: stack_top(plugin),
            ..Context::default()
        };
        Self {
            context,
            plugin,
            engine,
            memory,
            output: Vec::new(),
            stop: None,
            callbacks: 0,
        }
    }

    pub fn ran_in(&self) -> Option<Tier> {
        Tier::ALL
            .get(self.context.tier.checked_sub(1)? as usize)
            .copied()
    }

    /// Calls a function, and leaves the heap and the stack as they were.
    pub fn invoke(&mut self, function: u32, arguments: &[i32]) -> Result<i32, Stop> {
        let Context { heap, stack, .. } = self.context;
        let result = match self.engine {
            Engine::Interpreted(program) => program.call(self, function, arguments),
            Engine::Compiled(code) => code.call(self, function, arguments),
        };
        (self.context.heap, self.context.stack) = (heap, stack);
        result
    }

    /// Puts arguments and their count on the plugin's stack.
    pub fn push_arguments(&mut self, arguments: &[i32]) -> Result<(), RunError> {
        if self.context.stack - self.context.heap < MARGIN {
            return Err(RunError::StackLow);
        }
        for &cell in arguments.iter().rev().chain(&[arguments.len() as i32]) {
            self.context.stack -= 4;
            self.set_cell(self.context.stack, cell)?;
        }
        Ok(())
    }

    /// The positions of bytes that lie wholly in the data and the heap, or in the stack.
    pub fn span(&self, address: i32, bytes: i32) -> Result<Range<usize>, RunError> {
        let [start, bytes] = [address, bytes].map(|number| number as u32 as usize);
        let (end, Context { heap, stack, .. }) = (start + bytes, &self.context);
        let is_in_stack = *stack as usize <= start && end <= stack_top(self.plugin) as usize;
        match end <= *heap as usize || is_in_stack {
            true => Ok(start..end),
            false => Err(RunError::BadAddress),
        }
    }

    /// A cell anywhere in memory.
    #[inline]
    pub fn cell(&self, address: i32) -> Result<i32, RunError> {
        let start = address as u32 as usize;
        let bytes = self
            .memory
            .get(start..start + 4)
            .and_then(<[u8]>::first_chunk);
        bytes
            .map(|&bytes| i32::from_le_bytes(bytes))
            .ok_or(RunError::BadAddress)
    }

    #[inline]
    pub fn set_cell(&mut self, address: i32, value: i32) -> Result<(), RunError> {
        let start = address as u32 as usize;
        let bytes = self
            .memory
            .get_mut(start..start + 4)
            .ok_or(RunError::BadAddress)?;
        bytes.copy_from_slice(&value.to_le_bytes());
        Ok(())
    }

    /// Calls a native with the `count` cells at an address.
    pub fn call_native(&mut self, native: Native, count: i32, address: i32) -> Result<i32, Stop> {
        if !(0..=Native::MAX_ARGUMENTS).contains(&count) {
            return Err(RunError::WrongParamCount.into());
        }
        let arguments = self.cells(address, count)?;
        self.native(native, &arguments)
    }

    fn cells(&self, address: i32, count: i32) -> Result<smallvec::SmallVec<[i32; 8]>, RunError> {
        (0..count)
            .map(|index| self.cell(address + 4 * index))
            .collect()
    }
}

/// What each of a plugin's natives is to `sysreq.n`, and to `sysreq.c`.
pub fn bindings(plugin: &Verified) -> Vec<[Result<Native, RunError>; 2]> {
    let bind = |name: &String| {
        let bound = Native::named(name).ok_or(RunError::Unbound);
        [
            bound,
            if Native::is_only_inlined(name) {
                Err(RunError::NotReplaced)
            } else {
                bound
            },
        ]
    };
    plugin.natives.iter().map(bind).collect()
}

//! The registers, and the calls that are under way.

use super::memory::Memory;
use super::value::{Region, Value};
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::{FIRST_ARGUMENT, Native, Op, RunError, Verified};

const MAX_DEPTH: usize = 1 << 20;

/// Why the machine stopped.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    /// Every machine stops with this.
    Error(RunError),
    /// The program has no one meaning. The text continues a sentence about the instruction.
    Undefined(&'static str),
    /// It needs more than some machine has.
    Limit(Doubt),
}

impl From<RunError> for Stop {
    fn from(error: RunError) -> Stop {
        Stop::Error(error)
    }
}

/// A call that is under way.
#[derive(Clone, Copy)]
pub struct Frame {
    /// Which call of the run it is.
    pub call: u32,
    pub function: usize,
    /// The position of its next instruction.
    pub next: usize,
    /// FRM.
    pub base: i32,
    /// Where its arguments end, and the caller's own cells start.
    pub end: i32,
    /// HEA at its start.
    pub heap_start: i32,
    /// What the caller had pushed last before the arguments. That is how the buffer for an array
    /// result is passed.
    pub hidden_argument: Option<Value>,
    /// How many of the machine's `records` are its callers'.
    pub outer_records: usize,
}

pub struct Machine<'a> {
    pub plugin: &'a Verified,
    pub bindings: Vec<Option<Native>>,
    /// For each table of each function, whether its values ascend.
    pub sorted_tables: Vec<Vec<bool>>,
    pub memory: Memory,
    pub pri: Value,
    pub alt: Value,
    /// The innermost call.
    pub frame: Frame,
    /// The others, of which the first stands for the host.
    pub callers: Vec<Frame>,
    /// For each open heap scope or tracker: the address of its cell, and HEA once it is closed.
    pub records: Vec<(i32, i32)>,
    /// How many natives are calling back.
    pub callbacks: u32,
    calls: u32,
    pub output: Vec<u8>,
    pub steps: u64,
    max_steps: u64,
    pub executed: [bool; 256],
}

impl<'a> Machine<'a> {
    pub fn new(plugin: &'a Verified, max_steps: u64) -> Machine<'a> {
        let memory = Memory::new(plugin);
        let sorted_tables = plugin.functions.iter().map(|function| {
            let tables = function.tables.iter();
            tables
                .map(|table| table.cases.is_sorted_by(|a, b| a.0 < b.0))
                .collect()
        });
        Machine {
            plugin,
            bindings: plugin.bindings(),
            sorted_tables: sorted_tables.collect(),
            pri: Value::UNDEFINED,
            alt: Value::UNDEFINED,
            frame: Frame {
                call: 0,
                function: 0,
                next: 0,
                base: memory.stack_end(),
                end: memory.stack_end(),
                heap_start: memory.heap_end(),
                hidden_argument: None,
                outer_records: 0,
            },
            memory,
            callers: Vec::new(),
            records: Vec::new(),
            callbacks: 0,
            calls: 0,
            output: Vec::new(),
            steps: 0,
            max_steps,
            executed: [false; 256],
        }
    }

    /// The instruction that ran last.
    pub fn place(&self) -> String {
        let Frame { function, next, .. } = self.frame;
        let instr = self
            .plugin
            .describe(function, &self.plugin.functions[function].body[next - 1]);
        format!("`{instr}` in {}", self.plugin.function_names()[function])
    }

    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        self.steps += steps;
        if self.steps <= self.max_steps {
            Ok(())
        } else {
            Err(Stop::Limit(Doubt::StepLimit))
        }
    }

    /// Calls a function as the host does. After an error, the machine is as it was before.
    pub fn invoke(&mut self, function: u32, arguments: &[Value]) -> Result<Value, Stop> {
        let depth = self.callers.len();
        arguments
            .iter()
            .rev()
            .for_each(|&argument| self.memory.push(argument));
        self.memory.push(Value::Number(arguments.len() as i32));
        self.enter(function as usize)?;
        self.frame.hidden_argument = None;
        let outcome = self.execute(depth);
        while matches!(outcome, Err(Stop::Error(_))) && self.callers.len() > depth {
            self.leave();
        }
        outcome.map(|()| self.pri)
    }

    /// `call` and `proc`.
    #[inline]
    pub fn enter(&mut self, function: usize) -> Result<(), Stop> {
        let deepest = self.plugin.layouts()[function].max_depth;
        self.memory
            .need_room(8 + 4 * i64::from(deepest), Doubt::StackExhausted)?;
        if self.callers.len() == MAX_DEPTH || self.calls == Region::MAX_CALLS {
            return Err(Stop::Limit(Doubt::StackExhausted));
        }
        let count_at = self.memory.stack_end();
        let end = count_at + 4 + 4 * self.memory.read(count_at, 4).number()?;
        self.memory.push(Value::Reserved);
        self.memory.push(Value::Reserved);
        self.calls += 1;
        let frame = Frame {
            call: self.calls,
            function,
            next: 0,
            base: count_at + 4 - FIRST_ARGUMENT,
            end,
            heap_start: self.memory.heap_end(),
            hidden_argument: (end < self.frame.base).then(|| self.memory.read(end, 4)),
            outer_records: self.records.len(),
        };
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        (self.pri, self.alt) = (Value::UNDEFINED, Value::UNDEFINED);
        self.executed[Op::Proc as usize] = true;
        Ok(())
    }

    /// `retn`.
    #[inline]
    pub fn leave(&mut self) {
        self.memory.set_heap_end(self.frame.heap_start);
        self.memory.set_stack_end(self.frame.end);
        self.records.truncate(self.frame.outer_records);
        self.frame = self.callers.pop().expect("the host is below every call");
        self.alt = Value::UNDEFINED;
    }
}

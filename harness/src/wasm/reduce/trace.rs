//! Every instruction that the oracle ran in one module, and the way back from a wrong result to
//! the code that it came from.

use crate::minimize::{Clue, Symptom};
use crate::wasm::Wasm;
use crate::{Reference, Trial};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use tierdiff_languages::observation::Place;
use tierdiff_languages::wasm::{Binary, Instr, Linker, Module, Step};
use tierdiff_oracles::wasm::{Machine, Tracer, Visit};

/// A longer run is reduced without a trace until it has become shorter.
const MAX_STEPS: u64 = 4_000_000;

/// An instruction about to run.
#[derive(Clone, Copy)]
pub struct Event {
    pub function: u32,
    pub position: u32,
    /// How many calls are under way beneath it.
    pub depth: u32,
    /// How many operands are on its function's stack.
    pub height: u32,
    /// The topmost of them first.
    pub top: [u128; 3],
}

pub struct Trace<'a> {
    pub module: &'a Module,
    pub events: Vec<Event>,
    steps: &'a [Step],
    /// The first event of each step, and then the number of events.
    step_starts: Vec<usize>,
    /// The first event of each call, with its arguments.
    entries: Vec<(usize, Vec<u128>)>,
}

/// The part of one call that an instruction depends on.
pub struct Slice {
    pub step: usize,
    pub function: usize,
    pub args: Vec<u128>,
    /// The outermost statements concerned, in the function's code and in order.
    pub statements: Vec<Range<usize>>,
    /// What they ran, in order, after the caller's code for the arguments.
    runs: Vec<Range<usize>>,
}

impl Slice {
    pub fn events<'t>(&self, trace: &'t Trace<'_>) -> impl Iterator<Item = &'t Event> {
        self.runs.iter().flat_map(|run| &trace.events[run.clone()])
    }
}

/// Something that one statement can leave for another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Local(u32),
    Global(u32),
    /// Eight aligned bytes, by their address.
    Word(u64),
    /// Any part of any table.
    Tables,
}

impl Tracer for Trace<'_> {
    fn visit(&mut self, visit: Visit<'_>) {
        if !std::ptr::eq(visit.module, self.module) {
            return;
        }
        let function = &self.module.functions[visit.function];
        let params = self.module.types[function.ty.index()].params.len();
        let stack = &visit.frame[params + function.locals.len()..];
        let in_step = self
            .events
            .get(self.step_starts[self.step_starts.len() - 1]..);
        let previous = in_step.and_then(<[_]>::last);
        let calls = |event: &Event| {
            (event.depth as usize) < visit.depth || self.instr(event).is_tail_call()
        };
        if visit.position == 0 && previous.is_none_or(calls) {
            let args = visit.frame[..params]
                .iter()
                .map(|arg| arg.all_bits().0)
                .collect();
            self.entries.push((self.events.len(), args));
        }
        self.events.push(Event {
            function: visit.function as u32,
            position: visit.position as u32,
            depth: visit.depth as u32,
            height: stack.len() as u32,
            top: [1, 2, 3].map(|depth| {
                stack
                    .get(stack.len().wrapping_sub(depth))
                    .map_or(0, |word| word.all_bits().0)
            }),
        });
    }
}

impl<'a> Trace<'a> {
    /// `None` if the oracle does not cover the trial, or takes too long over it.
    pub fn record(trial: &'a Trial<Wasm>, binary: &'a Binary) -> Option<Trace<'a>> {
        if !matches!(trial.reference, Reference::Oracle(_)) || trial.steps > MAX_STEPS {
            return None;
        }
        // The trial may hold its own copy, and the tracer goes by the address.
        let binary = trial.program.binaries().find(|&other| other == binary)?;
        let trace = Trace {
            module: binary.module().ok()?,
            events: Vec::with_capacity(trial.steps as usize),
            steps: &trial.program.steps,
            step_starts: vec![0],
            entries: Vec::new(),
        };
        let mut machine = Machine::traced(2 * MAX_STEPS, trace);
        let mut linker = Linker::default();
        for step in &trial.program.steps {
            linker.run(step, &mut machine).ok()?;
            machine.tracer.step_starts.push(machine.tracer.events.len());
        }
        Some(machine.tracer)
    }

    pub fn instr(&self, event: &Event) -> &'a Instr {
        &self.module.functions[event.function as usize].body[event.position as usize]
    }

    /// The events of a step.
    pub fn span(&self, step: usize) -> Range<usize> {
        let start = |step: usize| {
            self.step_starts
                .get(step)
                .copied()
                .unwrap_or(self.events.len())
        };
        start(step)..start(step + 1)
    }

    pub fn step_of(&self, event: usize) -> usize {
        self.step_starts.partition_point(|&start| start <= event) - 1
    }

    /// Each function that was called, in one step or in any, with its arguments.
    pub fn calls(&self, step: Option<usize>) -> impl Iterator<Item = (usize, &[u128])> {
        let span = step
            .map(|step| self.span(step))
            .filter(|span| !span.is_empty());
        let entries = self
            .entries
            .iter()
            .filter(move |(event, _)| span.as_ref().is_none_or(|span| span.contains(event)));
        entries.map(|(event, args)| (self.events[*event].function as usize, &args[..]))
    }

    /// The bytes of memory that an event reads, and those that it writes.
    pub fn accesses(&self, event: &Event) -> [Range<u64>; 2] {
        let [top, second, third] = event.top.map(|operand| operand as u64);
        let run = |start: u64, bytes: u64| start..start + bytes;
        match self.instr(event) {
            Instr::Load(op, arg) => [run(top + u64::from(arg.offset), op.bytes().into()), 0..0],
            Instr::Store(op, arg) => [0..0, run(second + u64::from(arg.offset), op.bytes().into())],
            Instr::VectorAccess(op, arg, _) => {
                let base = if op.takes_vector() { second } else { top };
                let bytes = run(base + u64::from(arg.offset), op.bytes().into());
                if op.is_store() {
                    [0..0, bytes]
                } else {
                    [bytes, 0..0]
                }
            }
            Instr::MemoryCopy => [run(second, top), run(third, top)],
            Instr::MemoryFill | Instr::MemoryInit(_) => [0..0, run(third, top)],
            _ => [0..0, 0..0],
        }
    }

    /// The last event that wrote each of some words, which are in ascending order.
    pub fn writers(&self, words: &[u64]) -> HashMap<u64, usize> {
        let mut writers = HashMap::new();
        for (index, event) in self.events.iter().enumerate().rev() {
            let [_, written] = self.accesses(event);
            if !written.is_empty() {
                let first = words.partition_point(|&word| word + 8 <= written.start);
                for &word in words[first..]
                    .iter()
                    .take_while(|&&word| word < written.end)
                {
                    writers.entry(word).or_insert(index);
                }
                if writers.len() == words.len() {
                    break;
                }
            }
        }
        writers
    }

    /// The event at which a wrong result came to be where it was seen, if that can be told.
    pub fn culprit(&self, clue: &Clue) -> Option<usize> {
        let difference = clue.difference.as_ref()?;
        let mut span = self.span(difference.step);
        let is =
            |event: usize, test: &dyn Fn(&Instr) -> bool| test(self.instr(&self.events[event]));
        match (
            clue.aftermath.unwrap_or(difference.place),
            self.steps.get(difference.step)?,
        ) {
            (Place::Word(word), _) => self.writers(&[word]).remove(&word),
            (Place::Result(_), Step::ReadGlobal { global, .. }) => (0..span.end)
                .rfind(|&event| is(event, &|instr| *instr == Instr::GlobalSet(*global))),
            (Place::Result(_), _) => span.next_back(),
            (Place::HostCall(position), _) => {
                let imports = self.module.function_types().count() - self.module.functions.len();
                span.filter(|&event| {
                    is(
                        event,
                        &|instr| matches!(instr, Instr::Call(f) | Instr::ReturnCall(f) if f.index() < imports),
                    )
                })
                .nth(position)
            }
            (Place::Outcome, _) if clue.symptom == Symptom::FalseTrap => None,
            (Place::Outcome, _) => span.next_back(),
        }
    }

    /// The statements of its own call that an event depends on, through locals, globals or memory.
    pub fn slice(&self, culprit: usize) -> Option<Slice> {
        let Event {
            function, depth, ..
        } = self.events[culprit];
        let before = &self.entries[..self.entries.partition_point(|&(event, _)| event <= culprit)];
        let (entry, args) = before
            .iter()
            .rfind(|&&(event, _)| self.events[event].depth == depth)?;
        let body = &self.module.functions[function as usize].body;
        let nesting: Vec<_> = body
            .iter()
            .scan(0, |open, instr| {
                let outside = *open;
                *open += i32::from(matches!(
                    instr,
                    Instr::Block(_) | Instr::Loop(_) | Instr::If(_)
                )) - i32::from(*instr == Instr::End);
                Some(outside)
            })
            .collect();
        let begins_statement = |event: &Event| {
            (event.depth, event.height) == (depth, 0) && nesting[event.position as usize] == 0
        };

        let (mut runs, mut statements) = (Vec::new(), Vec::new());
        let mut needed = HashSet::new();
        let mut end = culprit + 1;
        while end > *entry && (runs.is_empty() || !needed.is_empty()) {
            let start = (*entry..end)
                .rfind(|&event| begins_statement(&self.events[event]))
                .unwrap_or(*entry);
            let events = &self.events[start..end];
            let is_needed = |event| {
                self.cells(event, depth, true)
                    .any(|cell| needed.contains(&cell))
            };
            if runs.is_empty() || events.iter().any(is_needed) {
                for event in events.iter().rev() {
                    for cell in self
                        .cells(event, depth, true)
                        .filter(|_| self.overwrites(event))
                    {
                        needed.remove(&cell);
                    }
                    needed.extend(self.cells(event, depth, false));
                }
                let own = events.iter().filter(|event| event.depth == depth);
                let last = own.map(|event| event.position as usize).max()?;
                statements.push(events[0].position as usize..last + 1);
                runs.push(start..end);
            }
            end = start;
        }
        if depth > 0 {
            let is_start = |&event: &usize| {
                (self.events[event].depth, self.events[event].height) == (depth - 1, 0)
            };
            runs.push((0..*entry).rfind(is_start).unwrap_or(0)..*entry);
        }
        runs.reverse();
        statements.reverse();
        let (step, function, args) = (self.step_of(culprit), function as usize, args.clone());
        Some(Slice {
            step,
            function,
            args,
            statements,
            runs,
        })
    }

    /// What an event writes, or else what it reads. Only locals at `depth` count.
    fn cells(
        &self,
        event: &Event,
        depth: u32,
        written: bool,
    ) -> impl Iterator<Item = Cell> + use<> {
        let is_own = event.depth == depth;
        let cell = match (self.instr(event), written) {
            (Instr::LocalGet(local), false)
            | (Instr::LocalSet(local) | Instr::LocalTee(local), true)
                if is_own =>
            {
                Some(Cell::Local(local.0))
            }
            (Instr::GlobalGet(global), false) | (Instr::GlobalSet(global), true) => {
                Some(Cell::Global(global.0))
            }
            (Instr::TableCopy { .. }, _)
            | (
                Instr::TableGet(_) | Instr::CallIndirect(..) | Instr::ReturnCallIndirect(..),
                false,
            )
            | (Instr::TableSet(_) | Instr::TableFill(_) | Instr::TableInit(..), true) => {
                Some(Cell::Tables)
            }
            _ => None,
        };
        let bytes = self.accesses(event)[usize::from(written)].clone();
        // A run that is out of bounds may be of any length.
        let words = (bytes.start & !7..bytes.end)
            .step_by(8)
            .take(MAX_STEPS as usize / 8);
        words.map(Cell::Word).chain(cell)
    }

    /// Whether nothing is left of what the event's cells held before.
    fn overwrites(&self, event: &Event) -> bool {
        let [_, written] = self.accesses(event);
        match self.instr(event) {
            Instr::LocalSet(_) | Instr::LocalTee(_) | Instr::GlobalSet(_) => true,
            _ => !written.is_empty() && (written.start | written.end) % 8 == 0,
        }
    }
}

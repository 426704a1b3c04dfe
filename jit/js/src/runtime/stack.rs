//! Walking the stack, for the collector and for exceptions.
//!
//! Frames are linked by their frame pointers. One is optimised if it is waiting at a safepoint, and
//! otherwise has the lower tiers' layout.

use tierdiff_masm::Fault;

use super::gateway::Reply;
use super::{Completion, Vm};
use crate::bytecode::{Register, Unit};
use crate::lower::abi;
use crate::memory::{Handle, Tracer, Value};

/// A call in optimised code.
pub struct Safepoint {
    pub tagged_slots: Vec<i32>,
    pub handler: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Frame {
    /// Its frame pointer.
    pub base: u64,
    /// The return address of the call that it has made.
    pub waits_at: u64,
}

impl Frame {
    pub fn word<'a>(self, offset: i32) -> &'a mut u64 {
        // SAFETY: offsets come from the frame's own layout, and no Rust frame covers them.
        unsafe { &mut *(self.base.wrapping_add_signed(offset.into()) as *mut u64) }
    }

    pub fn caller(self) -> Self {
        Self {
            base: *self.word(0),
            waits_at: *self.word(8),
        }
    }

    /// That of a lower tier's frame.
    pub fn unit(self) -> Handle<Unit> {
        // SAFETY: the prologue stored it, and it belongs to this run.
        unsafe { Handle::at(*self.word(abi::UNIT_SLOT)) }
    }

    /// Where an exception goes in a lower tier's frame.
    fn catcher(self) -> Option<usize> {
        let unit = self.unit();
        unit.code[unit.position_of(*self.word(abi::SITE_SLOT))].catcher()
    }

    pub fn register<'a>(self, number: usize) -> &'a mut u64 {
        self.word(Register::numbered(number).offset())
    }
}

impl Vm {
    /// The frame that has called the runtime.
    pub(super) fn caller(&self) -> Frame {
        Frame {
            base: self.top_frame,
            waits_at: 0,
        }
        .caller()
    }

    /// Makes the lower tier with the best code go on at an instruction, in a frame that is complete.
    pub(super) fn resume(&mut self, frame: Frame, position: usize) -> Reply {
        let unit = frame.unit();
        let instruction = &unit.code[position];
        self.transfer.frame = frame.base;
        self.transfer.stack = frame.base - u64::from(unit.frame_bytes);
        self.transfer.site = Handle::of(instruction).address();
        let target = unit
            .baseline
            .get()
            .map_or(instruction.handler, |code| code.start_of(position));
        Reply { value: 0, target }
    }

    /// Finds the handler of the exception, or else the runtime's call that has to be told of it.
    pub(super) fn unwind(&mut self) -> Reply {
        if self.stop.is_none() && self.heap.wants_collection() {
            _ = self.collect(&mut { Value::UNDEFINED });
        }
        let mut frame = self.caller();
        while frame.waits_at != self.machine.entered {
            match self.safepoints.get(&frame.waits_at) {
                _ if self.stop.is_some() => {}
                Some(&Safepoint {
                    handler: Some(target),
                    ..
                }) => return self.land(frame, target),
                None if let Some(catcher) = frame.catcher() => return self.resume(frame, catcher),
                _ => {}
            }
            frame = frame.caller();
        }
        self.land(frame, frame.waits_at)
    }

    /// Goes on at code that sets the stack pointer itself.
    fn land(&mut self, frame: Frame, target: u64) -> Reply {
        (self.transfer.frame, self.transfer.stack) = (frame.base, self.top_frame);
        Reply {
            value: Value::ABRUPT.0,
            target,
        }
    }

    #[cold]
    pub(super) fn collect(&mut self, result: &mut Value) -> Completion<()> {
        let mut tracer = self.heap.begin_collection();
        tracer.update(result);
        tracer.update(&mut self.exception);
        for &base in self.waiting_frames.iter().chain([&self.top_frame]) {
            let mut frame = Frame { base, waits_at: 0 }.caller();
            while frame.waits_at != self.machine.entered {
                self.trace_frame(frame, &mut tracer);
                frame = frame.caller();
            }
        }
        self.shapes.trace(&mut tracer);
        for global in self.globals.iter() {
            global.set(Value(tracer.moved(global.get().0)));
        }
        let fields = self.traced_stubs.iter().flat_map(|stub| stub.fields());
        for word in fields.chain(self.constants.iter().map(|it| &it.operand)) {
            word.set(tracer.moved(word.get()));
        }
        if !self.has_fault(Fault::JsStalePointer) {
            for &address in &self.relocations {
                let bytes = self.code.relocation(address);
                let old = u64::from_le_bytes(*bytes);
                match tracer.moved(old) {
                    new if new != old => *bytes = new.to_le_bytes(),
                    _ => {}
                }
            }
        }
        match self.heap.end_collection(tracer) {
            true => Ok(()),
            false => self.out_of_memory(),
        }
    }

    fn trace_frame(&self, frame: Frame, tracer: &mut Tracer) {
        let mut update = |word: &mut u64| *word = tracer.moved(*word);
        match self.safepoints.get(&frame.waits_at) {
            Some(safepoint) => {
                let slots = safepoint.tagged_slots.iter().rev();
                let missed = usize::from(self.has_fault(Fault::JsStaleSlot));
                slots
                    .skip(missed)
                    .for_each(|&offset| update(frame.word(offset)));
            }
            None => (0..frame.unit().registers as usize)
                .for_each(|number| update(frame.register(number))),
        }
    }
}

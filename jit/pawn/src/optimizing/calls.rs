//! Calls, and the inlining of small functions.

use tierdiff_languages::pawn::{FIRST_ARGUMENT, Native};
use tierdiff_masm::Size;
use tierdiff_optimizer::Type::I32;
use tierdiff_optimizer::{Access, Call, CallSite, Candidate, Heap, Heaps, TooLarge, Value};

use super::memory::CELLS;
use super::signature::MOST_ARGUMENTS;
use super::target::{Callee, PAWN, Routine};
use super::{Activation, Translator};
use crate::gateway::{HEAP_OFFSET, Leaf, MACHINE};
use crate::steps::{Place, Reg, Request};

const CONTEXT: Heap = Heap(1);
const WRITES_CELLS: Heaps = Heaps::NONE.with(CELLS);
/// Most steps only move a value, and leave no code.
const STEPS_PER_OPERATION: usize = 2;

impl Translator<'_> {
    pub(super) fn call(
        &mut self,
        this: &mut Activation,
        function: usize,
        top: i32,
        is_hot: bool,
    ) -> Result<(), TooLarge> {
        let signature = &self.signatures[function];
        let mut arguments = Vec::from_iter(signature.needs_heap.then(|| self.heap_bytes(this)));
        // A callee may read more than its caller has pushed, and what it gets is undefined.
        arguments.extend(signature.cells().map(|offset| {
            match offset - (FIRST_ARGUMENT - 4) + top {
                own @ ..0 => self.get(this, Place::Frame(own)),
                _ => self.constant(0),
            }
        }));
        let size = self.bodies[function]
            .steps
            .len()
            .div_ceil(STEPS_PER_OPERATION);
        let candidate = Candidate {
            unit: function as u32,
            size,
            is_hot,
            site: CallSite::default(),
        };
        let results = if self.builder.begin_inlining(candidate, [I32]) {
            let mut results = Vec::new();
            self.function(function, arguments, is_hot)?;
            self.builder.end_inlining(&mut results);
            results
        } else {
            self.makes_calls = true;
            self.emit_call(Callee::Function(function), arguments)
        };
        self.set(this, Reg::Pri, results[0]);
        // Otherwise its old value would be kept across the call wherever it might be read.
        let zero = self.constant(0);
        self.set(this, Reg::Alt, zero);
        Ok(())
    }

    pub(super) fn call_leaf(&mut self, this: &mut Activation, leaf: Leaf, arguments: [Value; 2]) {
        let results = self.emit_call(Callee::Leaf(leaf as usize), arguments.into());
        self.set(this, Reg::Pri, results[0]);
    }

    pub(super) fn call_routine(&mut self, routine: Routine, arguments: [Value; 3]) {
        self.emit_call(Callee::Routine(routine), arguments.into());
    }

    /// The host reads the cells from `first` up in memory, so they are copied to just above HEA.
    pub(super) fn call_host(
        &mut self,
        this: &mut Activation,
        request: Request,
        (first, count): (i32, Value),
        result: Reg,
    ) -> Result<(), TooLarge> {
        let known = self.builder.bits(count).map(|count| count as i32);
        let cells = match request {
            Request::Native(_) => known
                .unwrap_or(i32::MAX)
                .min(Native::MAX_ARGUMENTS)
                .min(-first / 4),
            Request::Array { .. } => known
                .filter(|&count| count <= MOST_ARGUMENTS)
                .ok_or(TooLarge)?,
        };
        let (heap, machine) = (self.heap(this), self.builder.pinned(MACHINE));
        for offset in (0..cells).map(|cell| 4 * cell) {
            let value = self.get(this, Place::Frame(first + offset));
            self.write(Size::S32, heap, offset, value);
        }
        self.builder.store(
            heap,
            Access::new(CONTEXT, Size::S32, HEAP_OFFSET),
            machine,
            None,
        );
        let request = self.constant(request.number());
        let results = self.emit_call(Callee::Host, vec![request, count, heap]);
        self.set(this, result, results[0]);
        Ok(())
    }

    fn emit_call(&mut self, callee: Callee, mut values: Vec<Value>) -> Vec<Value> {
        let (convention, writes) = match callee {
            Callee::Leaf(_) => (self.host, Heaps::NONE),
            _ => (&PAWN, WRITES_CELLS),
        };
        let call = Call {
            callee: callee.bits(),
            convention,
            closure: None,
            writes,
            collects: false,
        };
        let result = (!matches!(callee, Callee::Routine(_))).then_some(I32);
        self.builder
            .call(call, CallSite::default(), (&mut values, 0), result);
        values
    }
}

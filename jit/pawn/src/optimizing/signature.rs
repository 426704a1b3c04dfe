//! What each function is passed. All of it goes in registers or on the machine stack.

use tierdiff_languages::pawn::{FIRST_ARGUMENT, RunError, Verified};
use tierdiff_optimizer::TooLarge;

use crate::gateway::ENTRY_REGISTERS;
use crate::host::{self, Machine};
use crate::steps::{Body, Place, Reg, Step};

/// The most cells that a call may pass. spcomp allows 127.
pub const MOST_ARGUMENTS: i32 = 256;
const COUNT_OF_ARGUMENTS: i32 = FIRST_ARGUMENT - 4;

pub struct Signature {
    /// Whether the first parameter is the number of bytes in the heap.
    pub needs_heap: bool,
    /// The others are the cells of its frame at these offsets.
    first: i32,
    end: i32,
}

impl Signature {
    pub fn of_all(plugin: &Verified, bodies: &[Body]) -> Result<Vec<Self>, TooLarge> {
        let mut callers = vec![Vec::new(); bodies.len()];
        let (mut signatures, mut pending) = (Vec::new(), Vec::new());
        for (number, (body, layout)) in bodies.iter().zip(plugin.layouts()).enumerate() {
            if layout.arguments > MOST_ARGUMENTS as u32 {
                return Err(TooLarge);
            }
            for &(_, step) in &body.steps {
                if let Step::Call { function, .. } = step {
                    callers[function].push(number);
                }
            }
            if !layout.exposed().is_empty() || body.any(uses_heap) {
                pending.push(number);
            }
            let reads_count = body.any(|step| step.reads(Place::Frame(COUNT_OF_ARGUMENTS)));
            signatures.push(Self {
                needs_heap: false,
                first: if reads_count {
                    COUNT_OF_ARGUMENTS
                } else {
                    FIRST_ARGUMENT
                },
                end: FIRST_ARGUMENT + 4 * layout.arguments as i32,
            });
        }
        while let Some(function) = pending.pop() {
            signatures[function].needs_heap = true;
            pending.append(&mut callers[function]);
        }
        Ok(signatures)
    }

    /// The frame offsets of the cells that it is passed.
    pub fn cells(&self) -> impl Iterator<Item = i32> + use<> {
        (self.first..self.end).step_by(4)
    }

    pub fn parameters(&self) -> usize {
        usize::from(self.needs_heap) + self.cells().count()
    }

    /// Its parameters for a call from the host, which never passes many.
    pub fn entry_registers(
        &self,
        machine: &Machine,
        arguments: &[i32],
    ) -> Result<[i32; ENTRY_REGISTERS], RunError> {
        if self.parameters() > ENTRY_REGISTERS {
            return Err(RunError::BadAddress);
        }
        let heap = machine.context.heap - host::heap_start(machine.plugin);
        let cell = |offset: i32| match offset {
            COUNT_OF_ARGUMENTS => arguments.len() as i32,
            _ => arguments
                .get((offset - FIRST_ARGUMENT) as usize / 4)
                .copied()
                .unwrap_or(0),
        };
        let mut values = self
            .needs_heap
            .then_some(heap)
            .into_iter()
            .chain(self.cells().map(cell));
        Ok(std::array::from_fn(|_| values.next().unwrap_or(0)))
    }
}

fn uses_heap(step: Step) -> bool {
    step.reads(Reg::Heap)
        || step.writes(Reg::Heap)
        || matches!(
            step,
            Step::Load(..)
                | Step::Store(..)
                | Step::Copy { .. }
                | Step::Fill(_)
                | Step::Host { .. }
        )
}

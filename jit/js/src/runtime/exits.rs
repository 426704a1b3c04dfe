//! Leaving optimised code: its one frame becomes a lower tier's frame for each function in it.

use tierdiff_masm::Fault;
use tierdiff_optimizer::{Place, Type};

use super::Vm;
use super::gateway::Reply;
use super::stack::Frame;
use crate::bytecode::Op;
use crate::cache::Guard;
use crate::lower::abi;
use crate::memory::{Handle, Value};
use crate::optimizing::Resume;

pub struct Exit {
    /// Outermost first.
    pub frames: Vec<tierdiff_optimizer::Frame>,
    /// How many times its unit's code had been dropped when this was compiled.
    pub generation: u32,
}

impl Vm {
    pub(super) fn rearm_forced_exit(&mut self) {
        self.guards_left = self
            .settings
            .exit
            .map_or(i32::MAX, |every| every.get().min(i32::MAX as u32) as i32);
    }

    fn value_at(&self, frame: Frame, (ty, place): (Type, Place)) -> Value {
        let bits = match place {
            Place::Constant(bits) => bits,
            Place::Reg(register) => self.saved_registers[register.index()],
            Place::Slot(offset) => *frame.word(offset),
        };
        match ty {
            Type::I32 => Value::from(bits as i32),
            Type::I64 => Value::from(bits != 0),
            Type::F64 if self.has_fault(Fault::JsExitDouble) => {
                Value::from(f64::from_bits(bits) as i32)
            }
            Type::F64 => Value::from(f64::from_bits(bits)),
            _ => Value(bits),
        }
    }

    /// The stack pointer is already below all that this writes.
    pub(super) fn rebuild_frames(&mut self) -> Reply {
        let (mut frame, exit) = (self.caller(), &self.exits[self.exit as usize]);
        let places = exit.frames.iter().flat_map(|it| &it.values);
        let values: Vec<_> = places.map(|&place| self.value_at(frame, place)).collect();
        let mut values = values.into_iter();
        let (innermost, callers) = exit.frames.split_last().expect("an exit has a frame");
        for state in callers.iter().chain([innermost]) {
            let (unit, Resume { position, guard }) = (
                self.units[state.unit as usize],
                Resume::from_bits(state.resume),
            );
            *frame.word(abi::UNIT_SLOT) = unit.address();
            *frame.word(abi::SITE_SLOT) = Handle::of(&unit.code[position]).address();
            (0..unit.registers as usize)
                .for_each(|number| *frame.register(number) = Value::UNDEFINED.0);
            let liveness = unit.liveness().expect("the unit has been optimised");
            let mut fill =
                |number| *frame.register(number) = values.next().expect("each has a value").0;
            if guard.is_some() {
                liveness.before(position).for_each(&mut fill);
                break;
            }
            liveness.across(&unit, position).for_each(&mut fill);
            let waits_at = unit
                .baseline
                .get()
                .map_or(self.machine.after_call, |code| code.return_of(position));
            let callee = Frame {
                base: frame.base - u64::from(unit.frame_bytes) - 16,
                waits_at: 0,
            };
            (*callee.word(0), *callee.word(8)) = (frame.base, waits_at);
            frame = callee;
        }

        let (root, generation) = (self.units[exit.frames[0].unit as usize], exit.generation);
        let (unit, is_inlined) = (frame.unit(), !callers.is_empty());
        let Resume {
            mut position,
            guard,
        } = Resume::from_bits(innermost.resume);
        let guard = guard.expect("the innermost frame is at a guard");
        let instruction = &unit.code[position];
        self.statistics.inlined_exits += u64::from(is_inlined);
        if self.guards_left == 0 {
            self.rearm_forced_exit();
            self.statistics.forced_exits += 1;
        } else {
            self.statistics.exits[guard as usize] += 1;
            self.note_exit(root, generation, guard, instruction);
        }
        // Starting a round again would count it again, and could lead straight back here.
        let skips = guard == Guard::Overflow && self.has_fault(Fault::JsExitResume);
        position += usize::from(instruction.op == Op::Loop || skips);
        if is_inlined && self.has_fault(Fault::JsExitInlined) {
            position = unit.code.len() - 2;
        }
        self.resume(frame, position)
    }
}

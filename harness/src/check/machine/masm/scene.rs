//! The state of the machine before a run, and what may differ after it.

use super::form::{Form, Place};
use super::operation::*;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::Rng;
use tierdiff_jit_checks::{MEMORY_BYTES, Rig, State};
use tierdiff_masm::{Address, Fpr, Gpr};

/// A form, with its addresses made to point at the rig's memory and noise everywhere else.
pub struct Scene {
    pub form: Form,
    pub state: State,
    addresses: [Option<Address>; MOST_INPUTS],
    /// The values that addresses need in their registers.
    pinned: [Option<u64>; 16],
    memory_address: u64,
}

/// Where an input lies in memory. The first is aligned, and the others are not.
fn cell(input: usize) -> usize {
    8 + 19 * input
}

pub fn noisy_state(rig: &Rig, random: &mut SplitMix64) -> State {
    let mut state = State {
        stack: [random.next_u64(); 4],
        memory: [0; MEMORY_BYTES],
        gprs: std::array::from_fn(|_| random.next_u64()),
        fprs: std::array::from_fn(|_| [random.next_u64(), random.next_u64()]),
        exit: 0,
    };
    random.fill_bytes(&mut state.memory);
    state.gprs[Gpr::Rsp as usize] = rig.stack_pointer();
    state
}

impl Scene {
    /// `None` if addresses share registers in a way that no displacement can make up for.
    pub fn new(form: Form, rig: &Rig, random: &mut SplitMix64) -> Option<Scene> {
        let mut scene = Scene {
            form,
            state: noisy_state(rig, random),
            addresses: [None; MOST_INPUTS],
            pinned: [None; 16],
            memory_address: rig.memory_address(),
        };
        scene.pinned[Gpr::Rsp as usize] = Some(rig.stack_pointer());
        for (input, place) in form.inputs.into_iter().enumerate() {
            let Place::Memory {
                base,
                index,
                displacement,
            } = place
            else {
                continue;
            };
            let target = scene.memory_address + cell(input) as u64;
            let wished = target.wrapping_sub(displacement as u64);
            let mut scaled = 0;
            if let Some((index, scale)) = index {
                let factor = 1 << scale as u32;
                let value = match scene.pinned[base as usize] {
                    // The remainder goes to the displacement, and must not make that overflow.
                    _ if index == base && displacement > 0 => wished.div_ceil(factor + 1),
                    _ if index == base => wished / (factor + 1),
                    Some(_) => random.next_u64() as i8 as u64,
                    // All 64 bits of an index count, so the base makes up for a huge one.
                    None => random.next_u64(),
                };
                scaled = factor.wrapping_mul(*scene.pinned[index as usize].get_or_insert(value));
            }
            let start = *scene.pinned[base as usize].get_or_insert(wished.wrapping_sub(scaled));
            let rest = target.wrapping_sub(start).wrapping_sub(scaled);
            let displacement = i32::try_from(rest as i64).ok()?;
            scene.addresses[input] = Some(match index {
                Some((index, scale)) => Address::indexed(base, index, scale, displacement),
                None => Address::new(base, displacement),
            });
        }
        for (register, pinned) in scene.state.gprs.iter_mut().zip(scene.pinned) {
            *register = pinned.unwrap_or(*register);
        }
        Some(scene)
    }

    pub fn arguments(&self, words: &Values) -> [Argument; MOST_INPUTS] {
        std::array::from_fn(|at| match (self.form.inputs[at], self.addresses[at]) {
            (Place::Register(number), _) => Argument::Register(number),
            (_, Some(address)) => Argument::Memory(address),
            _ => Argument::Constant(words[at]),
        })
    }

    /// Puts a word in each input's place. Gives what each then holds, in the bits that count, which
    /// is another value where two inputs share a register or an address needs it.
    #[inline]
    pub fn fill(&mut self, inputs: &[Input], words: &Values) -> Values {
        let state = &mut self.state;
        for (at, input) in inputs.iter().enumerate() {
            match self.form.inputs[at] {
                Place::Register(number) if input.ty.is_float() => state.fprs[number][0] = words[at],
                Place::Register(number) => {
                    state.gprs[number] = self.pinned[number].unwrap_or(words[at]);
                }
                Place::Memory { .. } => set_word(&mut state.memory, at, words[at]),
                Place::Constant => {}
            }
        }
        let mut values = [0; MOST_INPUTS];
        for (at, input) in inputs.iter().enumerate() {
            let word = match self.form.inputs[at] {
                Place::Register(number) if input.ty.is_float() => state.fprs[number][0],
                Place::Register(number) => state.gprs[number],
                _ if input.places == Places::Address => self.memory_address + cell(at) as u64,
                _ => words[at],
            };
            values[at] = word & mask(input.bits);
        }
        values
    }

    /// The destination's bits in a state, and which of them belong to the result.
    #[inline]
    pub fn destination(&self, operation: &Operation, state: &State) -> (u64, u64) {
        match operation.output {
            Output::Nothing => (0, 0),
            Output::Gpr => (state.gprs[self.form.dst], u64::MAX),
            Output::Fpr(precision) => {
                let lane = mask(precision.width().bits().into());
                (state.fprs[self.form.dst][0], lane)
            }
            Output::Memory => (word(&state.memory, 0), mask(operation.inputs[0].bits)),
        }
    }

    /// Takes the result out of a state, so that only what was changed besides it remains.
    #[inline]
    pub fn undo_result(&self, operation: &Operation, after: &mut State) {
        let (before, dst) = (&self.state, self.form.dst);
        match operation.output {
            Output::Nothing => {}
            Output::Gpr => after.gprs[dst] = before.gprs[dst],
            Output::Fpr(_) => after.fprs[dst] = before.fprs[dst],
            Output::Memory => {
                let (new, bits) = self.destination(operation, after);
                let old = word(&before.memory, 0);
                set_word(&mut after.memory, 0, new & !bits | old & bits);
            }
        }
    }
}

fn word(memory: &[u8; MEMORY_BYTES], input: usize) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|at| memory[cell(input) + at]))
}

fn set_word(memory: &mut [u8; MEMORY_BYTES], input: usize, word: u64) {
    memory[cell(input)..][..8].copy_from_slice(&word.to_le_bytes());
}

/// The names of the parts in which two states differ.
pub fn differences(left: &State, right: &State) -> String {
    let mut names = Vec::new();
    for number in 0..16 {
        let gpr = (left.gprs[number] != right.gprs[number]).then_some(Gpr::ALL[number]);
        let fpr = (left.fprs[number] != right.fprs[number]).then_some(Fpr::ALL[number]);
        names.extend(gpr.map(|gpr| format!("{gpr:?}")));
        names.extend(fpr.map(|fpr| format!("{fpr:?}")));
    }
    names.extend((left.memory != right.memory).then(|| "memory".into()));
    names.extend((left.stack != right.stack).then(|| "the stack".into()));
    names.join(", ").to_lowercase()
}

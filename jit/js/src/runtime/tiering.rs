//! When a unit is compiled, and for which tier.
//!
//! Optimised code relies on nothing that its own guards do not check. So code that has failed a guard
//! is only unlinked, and the frames that are still in it go on.

use super::gateway::Reply;
use super::{Completion, Vm};
use crate::Tier;
use crate::bytecode::{Instruction, Unit};
use crate::cache::Guard;
use crate::memory::{Handle, Value};

/// A call counts as this many rounds of a loop.
pub const CALL_HEAT: i32 = 8;
/// Each time a unit's code is dropped it waits twice as long, up to this many times.
const MOST_DOUBLINGS: u32 = 6;
/// A unit learns for one more threshold for each so many instructions, up to this many thresholds.
const SMALL_UNIT: u32 = 100;
const MOST_SIZES: u32 = 4;

#[derive(Default)]
pub struct Warmth {
    /// How many times its optimised code has been dropped.
    pub generation: u32,
    /// In `tiered`: whether its speculative code has become hot too.
    has_outgrown: bool,
    /// Whether calls go to optimised code.
    is_linked: bool,
    /// Optimised code that starts at the loop with this position.
    loop_entries: Vec<(usize, u64)>,
    /// Whether a guard that was moved out of a loop has failed.
    pub has_failed_hoisted: bool,
    /// Whether any of its optimised code has failed a guard.
    pub has_exited: bool,
}

fn heat(calls: u32) -> i32 {
    i32::try_from(calls)
        .unwrap_or(i32::MAX)
        .saturating_mul(CALL_HEAT)
}

impl Vm {
    /// The calls for which the two speculative tiers interpret a unit. A large one has more to learn.
    fn calls_to_learn(&self, unit: &Unit) -> u32 {
        let size = (1 + unit.code.len() as u32 / SMALL_UNIT).min(MOST_SIZES);
        self.settings.thresholds.baseline.saturating_mul(size)
    }

    pub(super) fn first_countdown(&self, unit: &Unit) -> i32 {
        heat(match self.tier {
            Tier::Interp => u32::MAX,
            Tier::Baseline => 0,
            Tier::Speculative | Tier::Optimizing => self.calls_to_learn(unit),
            Tier::Tiered => self.settings.thresholds.baseline,
        })
    }

    /// It is enough for one call, so that a unit which is entered anew gets past its counter.
    fn restart_countdown(&self, unit: &Unit, generation: u32) {
        let calls = match self.tier {
            Tier::Interp | Tier::Baseline => u32::MAX,
            Tier::Speculative | Tier::Optimizing => self.calls_to_learn(unit),
            Tier::Tiered => self.settings.thresholds.optimizing,
        };
        unit.countdown.set(heat(
            calls
                .max(1)
                .saturating_mul(1 << generation.min(MOST_DOUBLINGS)),
        ));
    }

    /// The tier to move a hot unit to.
    fn next_tier(&self, unit: &Unit) -> Tier {
        match self.tier {
            Tier::Tiered if unit.baseline.get().is_none() => Tier::Baseline,
            Tier::Tiered if unit.warmth.borrow().has_outgrown => Tier::Optimizing,
            Tier::Tiered => Tier::Speculative,
            only => only,
        }
    }

    fn compile_baseline(&mut self, unit: Handle<Unit>) -> Completion<()> {
        if unit.baseline.get().is_none() {
            let code = self.baseline(unit)?;
            unit.entry.set(unit.baseline.get_or_init(|| code).entry);
        }
        Ok(())
    }

    /// Gives a unit that has been called often enough its next entry.
    pub(super) fn promote(&mut self, unit: Handle<Unit>) -> Completion<()> {
        if unit.warmth.borrow().is_linked {
            Self::outgrow(&mut unit.warmth.borrow_mut());
        }
        match self.next_tier(&unit) {
            Tier::Interp => {}
            Tier::Baseline => self.compile_baseline(unit)?,
            tier => {
                unit.entry.set(self.optimize(unit, tier, None)?);
                unit.warmth.borrow_mut().is_linked = true;
            }
        }
        self.restart_countdown(&unit, unit.warmth.borrow().generation);
        Ok(())
    }

    fn outgrow(warmth: &mut Warmth) {
        warmth.has_outgrown = true;
        warmth.loop_entries.clear();
    }

    /// Moves a frame to the next tier at the start of a loop's round.
    pub(super) fn promote_loop(&mut self, site: Handle<Instruction>) -> Completion<Reply> {
        let frame = self.caller();
        let unit = frame.unit();
        let (position, tier) = (unit.position_of(site.address()), self.next_tier(&unit));
        self.restart_countdown(&unit, unit.warmth.borrow().generation);
        if tier == Tier::Baseline {
            self.compile_baseline(unit)?;
        }
        if matches!(tier, Tier::Interp | Tier::Baseline) {
            return Ok(self.resume(frame, position + 1));
        }
        let known = unit
            .warmth
            .borrow()
            .loop_entries
            .iter()
            .copied()
            .find(|entry| entry.0 == position);
        let target = match known {
            Some((_, entry)) => entry,
            None => {
                let entry = self.optimize(unit, tier, Some(position))?;
                unit.warmth
                    .borrow_mut()
                    .loop_entries
                    .push_mut((position, entry))
                    .1
            }
        };
        self.loop_values.clear();
        self.loop_values
            .extend((0..unit.registers as usize).map(|number| Value(*frame.register(number))));
        self.statistics.loop_entries += 1;
        // The new code makes its frame where this one was.
        (self.transfer.stack, self.transfer.frame) = (frame.base + 8, frame.caller().base);
        self.transfer.inputs[0] = self.loop_values.as_ptr() as u64;
        Ok(Reply {
            value: unit.address(),
            target,
        })
    }

    /// Learns from a guard that has failed, and unlinks the code that it was in.
    pub(super) fn note_exit(
        &mut self,
        unit: Handle<Unit>,
        generation: u32,
        guard: Guard,
        at: &Instruction,
    ) {
        let mut warmth = unit.warmth.borrow_mut();
        if warmth.generation != generation {
            return;
        }
        match guard {
            Guard::Hot => Self::outgrow(&mut warmth),
            Guard::Hoisted => warmth.has_failed_hoisted = true,
            Guard::Unreached => {}
            _ => at.history.exits.update(|exits| exits.saturating_add(1)),
        }
        warmth.has_exited |= guard != Guard::Hot;
        warmth.generation += 1;
        warmth.is_linked = false;
        warmth.loop_entries.clear();
        unit.entry.set(
            unit.baseline
                .get()
                .map_or(self.machine.interpreter_entry, |code| code.entry),
        );
        match guard {
            Guard::Hot => unit.countdown.set(0),
            _ => self.restart_countdown(&unit, warmth.generation),
        }
    }
}

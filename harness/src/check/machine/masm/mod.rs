//! Every operation of the MacroAssembler, run on a whole machine state and held against the oracle.

mod catalogue;
mod form;
mod operation;
mod runner;
mod scene;
mod shuffle;
mod sweep;
#[cfg(test)]
mod tests;

use super::{Job, Task};
use crate::Model;
use crate::check::Outcome;
use anyhow::Result;
use operation::Operation;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::SeedableRng;
use runner::{Assemblers, Runner};
use sweep::Sweep;
use tierdiff_jit_checks::Rig;
use tierdiff_masm::Settings;

pub fn jobs() -> Vec<Job> {
    let operations = catalogue::all().into_iter().enumerate();
    let operations = operations.map(|(number, it)| (it.subject(), Task::Operation(number)));
    let job = |(subject, task)| Job {
        tier: "masm".into(),
        subject,
        task,
    };
    let all = operations.chain([(shuffle::subject(), Task::Shuffle)]);
    all.map(job).collect()
}

/// What a worker needs for these jobs.
pub struct Bench {
    operations: Vec<Operation>,
    rig: Rig,
    assemblers: Assemblers,
    model: Model,
}

impl Bench {
    pub fn new(settings: Settings, model: Model) -> Result<Bench> {
        Ok(Bench {
            operations: catalogue::all(),
            rig: Rig::new()?,
            assemblers: Assemblers::new(settings),
            model,
        })
    }

    pub fn sweep(&mut self, number: usize, seed: u64, stop_at: Option<u64>) -> Result<Outcome> {
        let seed = seed ^ (number as u64) << 32;
        let runner = Runner {
            operation: &self.operations[number],
            rig: &mut self.rig,
            assemblers: &mut self.assemblers,
            model: self.model,
            random: SplitMix64::seed_from_u64(seed),
            stop_at,
            outcome: Outcome::default(),
        };
        Ok(Sweep::new(runner).run(seed)?)
    }

    pub fn shuffles(&mut self, seed: u64) -> Result<Outcome> {
        let random = &mut SplitMix64::seed_from_u64(seed);
        shuffle::sweep(&mut self.rig, &mut self.assemblers, random)
    }
}

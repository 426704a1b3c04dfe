//! The workers in which mutants run. None is trusted after a run that did not agree.

use super::Passage;
use crate::core::TRACE;
use crate::{Judgement, Language, Request, Run, Tester, TierId, Trial, Verdict, Worker, lock};
use anyhow::{Context, Result};
use std::sync::Mutex;
use std::time::Duration;

/// A mutant hangs if it takes this many times as long as the traced run, and a little more.
const SLOWDOWN: u32 = 10;
const SLACK: Duration = Duration::from_millis(20);
/// A busy machine can stretch a short run past that, so a kill takes this many times as long.
const SECOND_CHANCE: u32 = 5;
/// A worker keeps the interpreter that it has assembled for each pack, and so grows.
const RUNS_PER_WORKER: u32 = 200;

pub(super) struct Bench<'a, L: Language> {
    pub core: &'a Tester<L>,
    tracers: Mutex<Vec<Tracer<L>>>,
    mutators: Mutex<Vec<Mutator<L>>>,
}

/// A worker, and the number of runs that it has made.
type Mutator<L> = (Box<dyn Worker<L>>, u32);

/// A worker that never runs a mutant.
struct Tracer<L: Language> {
    worker: Box<dyn Worker<L>>,
    /// The numbers of the mutants of each point that it has told of.
    points: Vec<Vec<usize>>,
}

fn ask<L: Language>(
    worker: &mut dyn Worker<L>,
    trial: &Trial<L>,
    tier: TierId,
    settings: &str,
    limit: Duration,
) -> Result<Run> {
    let request = Request {
        program: &trial.program,
        tiers: &[tier],
        limit,
        settings: Some(settings),
    };
    let mut runs = Vec::new();
    worker.run(&request, &mut runs)?;
    runs.pop().context("the worker gave no answer")
}

impl<'a, L: Language> Bench<'a, L> {
    pub fn new(core: &'a Tester<L>) -> Self {
        Bench {
            core,
            tracers: Mutex::default(),
            mutators: Mutex::default(),
        }
    }

    /// Runs a trial as it is. Also gives, by `number`, whether each mutant's instruction ran.
    pub fn trace(
        &self,
        trial: &Trial<L>,
        tier: TierId,
        settings: &str,
        number: &dyn Fn(&str) -> Result<usize>,
    ) -> Result<(Judgement<L>, Vec<bool>)> {
        let idle = lock(&self.tracers).pop();
        let start = || {
            anyhow::Ok(Tracer {
                worker: self.core.start_worker()?,
                points: Vec::new(),
            })
        };
        let mut tracer = idle.map_or_else(start, Ok)?;
        let limit = self.core.limit(trial) * SLOWDOWN;
        let mut run = ask(
            &mut *tracer.worker,
            trial,
            tier,
            &[TRACE, settings].concat(),
            limit,
        )?;
        let mut reached = Vec::new();
        if let Some(reach) = run.reach.take() {
            for names in &reach.new_points {
                tracer.points.push(
                    names
                        .iter()
                        .map(|name| number(name))
                        .collect::<Result<_>>()?,
                );
            }
            for &number in reach
                .executed
                .iter()
                .flat_map(|&point| &tracer.points[point as usize])
            {
                reached.resize(reached.len().max(number + 1), false);
                reached[number] = true;
            }
            lock(&self.tracers).push(tracer);
        }
        Ok((Judgement::new(trial, tier, run), reached))
    }

    /// Runs a passage with some mutants switched on. Gives the verdict and the CPU time.
    pub fn mutate(
        &self,
        passage: &Passage<'_, L>,
        mutants: &[&str],
    ) -> Result<(Verdict, Duration)> {
        let Passage { subject, tier, .. } = *passage;
        let settings = format!("{} mutants={}", passage.settings, mutants.join("+"));
        let usual_limit = passage.cpu * SLOWDOWN + SLACK;
        let (mut limit, mut cpu) = (usual_limit, Duration::ZERO);
        let mut idle = lock(&self.mutators).pop();
        loop {
            let start = || anyhow::Ok((self.core.start_worker()?, 0));
            let (mut worker, runs) = idle.take().map_or_else(start, Ok)?;
            let run = ask(&mut *worker, &subject.trial, tier, &settings, limit)?;
            let Judgement {
                verdict,
                cpu: taken,
                ..
            } = Judgement::new(&subject.trial, tier, run);
            cpu += taken;
            if verdict == Verdict::Agree && runs < RUNS_PER_WORKER {
                lock(&self.mutators).push((worker, runs + 1));
            }
            if verdict == Verdict::Timeout && mutants.len() == 1 && limit == usual_limit {
                limit *= SECOND_CHANCE;
                continue;
            }
            // An earlier mutant may have damaged the worker, so a kill takes a new one.
            if !verdict.is_bad() || runs == 0 || mutants.len() > 1 {
                return Ok(match verdict {
                    // The clock stopped it, on a machine that was too busy to run it.
                    Verdict::Timeout if taken < limit => (Verdict::Inconclusive, cpu),
                    _ => (verdict, cpu),
                });
            }
        }
    }
}

//! Running cases on one engine's tiers, in pooled workers.

mod arbitrate;
mod confirm;
mod groups;
mod judge;
mod pool;
mod survey;
pub(crate) mod tuning;

pub use arbitrate::SecondOpinion;
pub use confirm::Recurrence;
pub use judge::Judgement;
pub use survey::TierSurvey;

use crate::{Ending, Language, Model, Reference, Request, Run, TierId, Trial};
use anyhow::{Context, Result, bail};
use pool::Pool;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tierdiff_languages::observation::{Comparison, Observation, Outcome};
use tierdiff_reports::{EngineRecord, TierRecord};

const BASE_LIMIT: Duration = Duration::from_millis(500);
const LIMIT_PER_STEP: Duration = Duration::from_nanos(500);
const LIMIT_PER_BYTE: Duration = Duration::from_micros(20);
/// What it costs to make a call, or to send a byte of memory, across the slowest boundary.
const LIMIT_PER_EVENT: Duration = Duration::from_micros(200);
const LIMIT_PER_MEMORY_BYTE: Duration = Duration::from_nanos(50);
/// The most to which a slow engine, such as a debug build, can raise the base limit.
const MAX_BASE_LIMIT: Duration = Duration::from_secs(10);
/// The limit for a program of which the oracle knows nothing.
const UNKNOWN_LIMIT: Duration = Duration::from_secs(5);

/// One engine with its workers. Any number of threads may use it at once.
///
/// ```no_run
/// # use tierdiff::{Language, Setup, Tester, wasm::Wasm};
/// let setup = Setup::new(tierdiff::host());
/// let tester = Tester::<Wasm>::open(&"jsc:bbq,omg".parse()?, &setup)?;
/// let trial = tester.trial(Wasm::read("bug.wat".as_ref())?)?;
/// for judgement in tester.test(&trial, tester.tiers())? {
///     println!("{}: {}", tester.tier(judgement.tier).name, judgement.verdict);
/// }
/// # anyhow::Ok(())
/// ```
pub struct Tester<L: Language> {
    /// Shared with the testers that differ from it only in their settings.
    pool: Arc<Pool<L>>,
    /// The engine's own record, less any proof that this build of it lacks.
    record: EngineRecord,
    tiers: Vec<TierId>,
    survey: Vec<TierSurvey>,
    options: Arc<L::Options>,
    base_limit: Arc<Mutex<Duration>>,
    model: Model,
    settings: Option<String>,
}

impl<L: Language> Tester<L> {
    /// What tables and reports call the engine.
    pub fn name(&self) -> &str {
        &self.record.name
    }

    /// The engine, with the tiers that are in use.
    pub fn record(&self) -> EngineRecord {
        let settings = self.settings.iter();
        let settings = settings.flat_map(|settings| ["--settings".into(), settings.clone()]);
        EngineRecord {
            arguments: self
                .record
                .arguments
                .iter()
                .cloned()
                .chain(settings)
                .collect(),
            tiers: self.tiers.iter().map(|&t| self.tier(t).clone()).collect(),
            ..self.record.clone()
        }
    }

    /// The tiers that were asked for and work, from the lowest.
    pub fn tiers(&self) -> &[TierId] {
        &self.tiers
    }

    /// A tier's name and settings.
    pub fn tier(&self, tier: TierId) -> &TierRecord {
        &self.record.tiers[tier.0]
    }

    /// The tier in use that has this name.
    pub fn tier_named(&self, name: &str) -> Option<TierId> {
        let mut tiers = self.tiers.iter().copied();
        tiers.find(|&tier| self.tier(tier).name == name)
    }

    /// The generator's options: all that any of those tiers accepts.
    pub fn options(&self) -> &L::Options {
        &self.options
    }

    /// The CPU time that its workers have used.
    pub fn cpu_time(&self) -> Duration {
        self.pool.cpu_time()
    }

    /// Sets the CPU time that even the smallest program may take. The default is half a second.
    pub fn set_base_limit(&mut self, limit: Duration) {
        *crate::lock(&self.base_limit) = limit;
    }

    /// The case with probes, if the engine needs them in the code to prove a tier.
    pub fn add_probes(&self, case: &L::Case) -> Result<Option<L::Case>> {
        match self.tiers.iter().any(|&t| self.tier(t).proof.is_some()) {
            true => self.pool.engine.add_probes(case),
            false => Ok(None),
        }
    }

    /// The case with the engine's warm-up, if it needs any.
    pub fn add_warm_up(&self, case: &L::Case) -> Option<L::Case> {
        self.pool.engine.add_warm_up(case)
    }

    /// Adds the warm-up to a case, but no probes, and finds out what it must show: from the oracle,
    /// or else from two runs on the lowest tier that can run it.
    pub fn trial(&self, case: L::Case) -> Result<Arc<Trial<L>>> {
        self.trial_within(case, None)
    }

    /// The same for a case that is not expected to take more than so many of the oracle's steps.
    pub fn trial_within(&self, case: L::Case, steps: Option<u64>) -> Result<Arc<Trial<L>>> {
        let case = self.add_warm_up(&case).unwrap_or(case);
        let mut trial = L::expect_within(case, self.model, steps)?;
        if let Reference::Missing(why) = &trial.reference {
            trial
                .notes
                .push(format!("the oracle does not cover it: {why}"));
            trial.reference = self.reference_from_tiers(&trial)?;
        }
        Ok(Arc::new(trial))
    }

    fn reference_from_tiers(&self, trial: &Trial<L>) -> Result<Reference> {
        let missing = |why: &str| Ok(Reference::Missing(why.into()));
        for (position, &tier) in self.tiers.iter().enumerate() {
            if position + 1 == self.tiers.len() {
                break;
            }
            let run = || self.run(&trial.program, tier, self.limit(trial));
            let first = run()?.ending;
            let Some(expected) = first.observation() else {
                match first {
                    Ending::TimedOut => return missing("the lowest tier does not finish"),
                    _ => continue,
                }
            };
            let second = run()?.ending;
            let again = second.observation();
            return match again.map(|again| judge::compare(trial, expected, again)) {
                None | Some(Comparison::Differs(_)) => missing("the program differs from itself"),
                Some(_) => Ok(Reference::Tier(tier, expected.clone())),
            };
        }
        missing("there is no other tier to compare with")
    }

    /// Runs a trial on some tiers, and judges each. A bad verdict is not yet confirmed.
    pub fn test(&self, trial: &Arc<Trial<L>>, tiers: &[TierId]) -> Result<Vec<Judgement<L>>> {
        let mut judgements = Vec::with_capacity(tiers.len());
        let mut runs = Vec::new();
        while judgements.len() < tiers.len() {
            let request = Request {
                program: &trial.program,
                tiers: self.pool.batch(&tiers[judgements.len()..]),
                limit: self.limit(trial),
                settings: self.settings(),
            };
            let mut loan = self.pool.borrow(request.tiers[0]);
            let history = loan.take_history();
            let ran = loan.run(&request, &mut runs);
            ran.with_context(|| self.name().to_owned())?;
            for (run, &tier) in runs.drain(..).zip(request.tiers) {
                let mut judgement = Judgement::new(trial, tier, run);
                if judgement.verdict.is_bad() {
                    judgement.history.extend(history.iter().cloned());
                }
                judgements.push(judgement);
            }
            loan.extend_history(history, trial);
        }
        Ok(judgements)
    }

    /// Runs any program on one tier, as it is: with no warm-up, no oracle and no verdict.
    pub fn run(&self, program: &L::Program, tier: TierId, limit: Duration) -> Result<Run> {
        self.run_on(&mut self.pool.borrow(tier), program, tier, limit)
    }

    /// For a plain runtime: what a tier shows with no limit of time, or `None` after it has crashed
    /// and `output` has been told so.
    pub(crate) fn observe(
        &self,
        program: &L::Program,
        tier: TierId,
        output: &mut dyn Write,
    ) -> Result<Option<Observation>> {
        match self.run(program, tier, Duration::MAX)?.ending {
            Ending::Finished { observation, .. } => Ok(Some(observation)),
            Ending::Crashed(how) => Ok(writeln!(output, "crash: {how}").map(|()| None)?),
            ending => bail!("{ending}"),
        }
    }

    /// A worker that belongs to no pool.
    #[cfg(feature = "core")]
    pub(crate) fn start_worker(&self) -> Result<Box<dyn crate::Worker<L>>> {
        self.pool.engine.start(&self.pool.host, self.tiers[0])
    }

    fn run_on(
        &self,
        loan: &mut pool::Loan<'_, L>,
        program: &L::Program,
        tier: TierId,
        limit: Duration,
    ) -> Result<Run> {
        let request = Request {
            program,
            tiers: &[tier],
            limit,
            settings: self.settings(),
        };
        let mut runs = Vec::new();
        loan.run(&request, &mut runs)?;
        Ok(runs.swap_remove(0))
    }

    /// How many steps to allow a program that the oracle does not cover, and that took this long.
    pub fn steps_in(cpu: Duration) -> u64 {
        (2 * cpu).div_duration_f64(LIMIT_PER_STEP) as u64 + 1
    }

    /// The CPU time that a tier may take over a trial.
    pub fn limit(&self, trial: &Trial<L>) -> Duration {
        let running = match (&trial.reference, trial.steps) {
            (Reference::Tier(..) | Reference::Missing(_), 0) => UNKNOWN_LIMIT,
            (_, steps) => LIMIT_PER_STEP.mul_f64(steps as f64),
        };
        let events = trial
            .reference
            .observation()
            .into_iter()
            .flat_map(|o| &o.events);
        let showing = events.map(|event| match &event.outcome {
            Outcome::Memory(image) => LIMIT_PER_MEMORY_BYTE.mul_f64(image.size() as f64),
            _ => LIMIT_PER_EVENT,
        });
        let compiling = LIMIT_PER_BYTE.mul_f64(trial.bytes as f64);
        let shares = (running + compiling + showing.sum()).mul_f64(L::PATIENCE);
        *crate::lock(&self.base_limit) + shares
    }

    /// Learns from a run that needed more than its limit, but did finish.
    fn allow_for(&self, slow_run: Duration) {
        let mut base = crate::lock(&self.base_limit);
        *base = (2 * slow_run).min(MAX_BASE_LIMIT).max(*base);
    }
}

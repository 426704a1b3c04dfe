//! The checks that run the core's raw machine code. Each row is a job for a worker process, so a
//! crash or an endless loop is that row's verdict.

pub mod abi;
pub mod masm;

use super::{Blame, Check, Outcome, Row, Subject};
use crate::hosted::{WORKER_ARGUMENT, frame, read_frame};
use crate::process::os;
use crate::{Ending, EngineSpec, Model, Process, Verdict};
use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::io::{BufRead, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use tierdiff_masm::Settings;

const WORKER_NAME: &str = "core-checks";
const JOB_LIMIT: Duration = Duration::from_secs(20);
/// No job has more runs than this.
const MOST_RUNS: u64 = 1 << 22;
/// Finding the run that crashes takes a worker for each bit of its number, so few crashes get that.
const LOCATED_CRASHES: usize = 5;

/// A row that is yet to be checked.
pub struct Job {
    tier: String,
    subject: Subject,
    task: Task,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Task {
    Operation(usize),
    Shuffle,
    Trip(usize),
}

#[derive(Serialize, Deserialize)]
struct Request {
    task: Task,
    /// The name of a fault of the core or of the oracle.
    fault: Option<String>,
    seed: u64,
    /// The run of an operation that is to be described and not made.
    stop_at: Option<u64>,
}

pub fn sweep(check: &Check, mut jobs: Vec<Job>) -> Result<Vec<Row>> {
    jobs.retain(|job| check.includes(&job.subject));
    let workers = Workers {
        check,
        idle: Mutex::default(),
        crashes: AtomicUsize::new(0),
    };
    let row = |job: Job| {
        let outcome = workers.outcome(job.task);
        Ok(Row {
            engine: EngineSpec::CORE.into(),
            tier: job.tier,
            outcome: outcome.with_context(|| job.subject.operation.clone())?,
            subject: job.subject,
        })
    };
    jobs.into_par_iter().with_max_len(1).map(row).collect()
}

struct Workers<'a> {
    check: &'a Check,
    idle: Mutex<Vec<Process>>,
    crashes: AtomicUsize,
}

impl Workers<'_> {
    fn outcome(&self, task: Task) -> Result<Outcome> {
        let ending = match self.ask(task, None)? {
            Ok(outcome) => return Ok(outcome),
            Err(ending) => ending,
        };
        let verdict = match ending {
            Ending::Crashed(_) => Verdict::Crash,
            Ending::TimedOut => Verdict::Timeout,
            _ => Verdict::Inconclusive,
        };
        let mut outcome = Outcome::default();
        if let (Task::Operation(_), Verdict::Crash) = (task, verdict)
            && self.crashes.fetch_add(1, Ordering::Relaxed) < LOCATED_CRASHES
        {
            outcome = self.up_to_crash(task)?;
            outcome.details.push('\n');
        }
        outcome.details += &ending.to_string();
        outcome.blame = verdict.is_bad().then_some(Blame::Jit);
        Ok(Outcome { verdict, ..outcome })
    }

    /// Bisects for the most runs that a worker survives. Its details are of the next run.
    fn up_to_crash(&self, task: Task) -> Result<Outcome> {
        let (mut survived, mut fatal, mut outcome) = (0, MOST_RUNS, Outcome::default());
        while survived < fatal {
            let middle = survived.midpoint(fatal);
            match self.ask(task, Some(middle))? {
                Ok(so_far) => (survived, outcome) = (middle + 1, so_far),
                Err(_) => fatal = middle,
            }
        }
        Ok(outcome)
    }

    fn ask(&self, task: Task, stop_at: Option<u64>) -> Result<Result<Outcome, Ending>> {
        let Check { setup, seed, .. } = self.check;
        let idle = crate::lock(&self.idle).pop();
        let mut worker = match idle {
            Some(worker) => worker,
            None => {
                let mut command = setup.host.own_command();
                Process::start(&setup.host, command.args([WORKER_ARGUMENT, WORKER_NAME]))?
            }
        };
        let request = Request {
            task,
            fault: setup.fault.clone().or(setup.model.fault().map(Into::into)),
            seed: *seed,
            stop_at,
        };
        frame(worker.request(), &request)?;
        let answer: Result<Outcome, String> =
            match worker.frame(JOB_LIMIT, |bytes| postcard::from_bytes(bytes)) {
                Ok(answer) => answer.context("a worker's answer is garbled")?,
                Err(ending) => return Ok(Err(ending)),
            };
        let outcome = answer.map_err(|error| anyhow!(error))?;
        // Wrong code may have harmed its process in ways that do not show yet.
        if outcome.blame != Some(Blame::Jit) {
            crate::lock(&self.idle).push(worker);
        }
        Ok(Ok(outcome))
    }
}

/// If this process was started as a worker for these checks, serves and exits.
pub fn serve() {
    let arguments = std::env::args_os().skip(1);
    if arguments.eq([WORKER_ARGUMENT, WORKER_NAME]) {
        std::process::exit(answer_requests().is_err().into());
    }
}

fn answer_requests() -> Result<()> {
    let (mut input, mut output) = (std::io::stdin().lock(), os::take_stdout()?);
    let (mut buffer, mut benches) = (Vec::new(), Benches::default());
    while !input.fill_buf()?.is_empty() {
        let answer = benches.perform(read_frame(&mut input, &mut buffer)?);
        let answer = answer.map_err(|error| format!("{error:#}"));
        output.write_all(frame(&mut buffer, &answer)?)?;
    }
    Ok(())
}

/// What a worker keeps from one job to the next. All of its jobs have the same fault.
#[derive(Default)]
struct Benches {
    masm: Option<masm::Bench>,
    abi: Option<abi::Bench>,
}

impl Benches {
    fn perform(&mut self, request: Request) -> Result<Outcome> {
        let fault = request.fault.as_deref();
        let model = fault.and_then(Model::with_fault);
        let settings = Settings {
            instruments: Default::default(),
            fault: fault
                .filter(|_| model.is_none())
                .map(str::parse)
                .transpose()?,
            ..Settings::default()
        };
        if let Task::Trip(number) = request.task {
            let bench = self.abi.get_or_insert_with(|| abi::Bench::new(&settings));
            return bench.travel(number, request.seed);
        }
        let bench = match &mut self.masm {
            Some(bench) => bench,
            none => none.insert(masm::Bench::new(settings, model.unwrap_or_default())?),
        };
        match request.task {
            Task::Operation(number) => bench.sweep(number, request.seed, request.stop_at),
            _ => bench.shuffles(request.seed),
        }
    }
}

//! Engines that are linked into this program or loaded by it, and so run in copies of it.
//!
//! A request carries a program once, with all the tiers to run it on. The worker answers after
//! each tier, so a death falls on the tier whose answer is missing.

use super::{Ending, Engine, Reach, Request, Rewrite, Run, TierId, Tuning, Worker};
use crate::process::{Process, os};
use crate::{Host, Language};
use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{BufRead, Read, Write};
use std::time::Duration;
use tierdiff_reports::{EngineRecord, FunctionCounts};

/// The first argument of a worker; the second is its runtime's name.
pub(crate) const WORKER_ARGUMENT: &str = "--tierdiff-worker";
const START_LIMIT: Duration = Duration::from_secs(10);

/// The part of an engine that lives in a worker process, where it is free to crash or hang.
pub trait Runtime: Sized + 'static {
    /// Tells it from the program's other runtimes.
    const NAME: &str;
    /// What it runs.
    type Language: Language;
    /// What the campaign's process tells each new worker.
    type Config: Serialize + DeserializeOwned + Send + Sync;

    /// How to vary its settings, if it has any.
    const TUNING: Option<&dyn Tuning<Self::Language>> = None;

    /// Called once in each worker.
    fn start(config: Self::Config) -> Result<Self>;

    /// Runs a program, with nothing left over from the last one.
    fn run(&mut self, program: &Program<Self>, tier: TierId) -> Result<Ending>;

    /// [`Engine::add_warm_up`].
    fn add_warm_up(
        _case: &<Self::Language as Language>::Case,
    ) -> Option<<Self::Language as Language>::Case> {
        None
    }

    /// Called before each program, with [`Request::settings`].
    fn configure(&mut self, _settings: Option<&str>) -> Result<()> {
        Ok(())
    }

    /// [`Run::last_rewrite`], for the run just made.
    fn take_last_rewrite(&mut self) -> Option<Rewrite> {
        None
    }

    /// [`Run::functions`], for the run just made.
    fn function_counts(&self) -> FunctionCounts {
        FunctionCounts::default()
    }

    /// [`Run::reach`], for the run just made.
    fn take_reach(&mut self) -> Option<Reach> {
        None
    }
}

type Program<R> = <<R as Runtime>::Language as Language>::Program;

/// An ending or an error, all the CPU time that the worker has used, and the rest of a [`Run`].
type Answer = (
    Result<Ending, String>,
    Duration,
    Option<Rewrite>,
    FunctionCounts,
    Option<Reach>,
);

/// If this process was started as a worker for `R`, serves and exits. Otherwise it returns at once.
///
/// Call it first in `main`, before [`crate::host`].
pub fn serve<R: Runtime>() {
    let arguments = std::env::args_os().skip(1);
    if arguments.eq([WORKER_ARGUMENT, R::NAME]) {
        // The pipes fail only when the campaign is gone, so nobody would read an error.
        std::process::exit(answer_requests::<R>().is_err().into());
    }
}

fn answer_requests<R: Runtime>() -> Result<()> {
    os::set_name(c"tierdiff-worker")?;
    let (mut input, mut output) = (std::io::stdin().lock(), os::take_stdout()?);
    let (mut inbox, mut outbox) = (Vec::new(), Vec::new());
    let describe = |error: anyhow::Error| format!("{error:#}");

    let runtime = R::start(read_frame(&mut input, &mut inbox)?).map_err(describe);
    output.write_all(frame(&mut outbox, &runtime.as_ref().map(drop))?)?;
    let mut runtime = runtime.map_err(|error| anyhow!(error))?;

    while !input.fill_buf()?.is_empty() {
        let (program, tiers, settings): (Program<R>, Vec<TierId>, Option<String>) =
            read_frame(&mut input, &mut inbox)?;
        let configured = runtime.configure(settings.as_deref()).map_err(describe);
        for tier in tiers {
            let run = |()| runtime.run(&program, tier).map_err(describe);
            let ending = configured.clone().and_then(run);
            let answer: Answer = (
                ending,
                os::own_cpu_time(),
                runtime.take_last_rewrite(),
                runtime.function_counts(),
                runtime.take_reach(),
            );
            output.write_all(frame(&mut outbox, &answer)?)?;
        }
    }
    Ok(())
}

pub(crate) fn frame<'a>(buffer: &'a mut Vec<u8>, message: &impl Serialize) -> Result<&'a [u8]> {
    buffer.clear();
    buffer.extend([0; 4]);
    postcard::to_io(message, &mut *buffer)?;
    let length = u32::try_from(buffer.len() - 4)?;
    buffer[..4].copy_from_slice(&length.to_le_bytes());
    Ok(buffer)
}

pub(crate) fn read_frame<T: DeserializeOwned>(
    input: &mut impl Read,
    buffer: &mut Vec<u8>,
) -> Result<T> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    buffer.resize(u32::from_le_bytes(length) as usize, 0);
    input.read_exact(buffer)?;
    Ok(postcard::from_bytes(buffer)?)
}

/// The [`Engine`] whose workers each hold an `R`.
pub struct Hosted<R: Runtime> {
    /// Its name, version and tiers.
    pub record: EngineRecord,
    /// What [`Runtime::start`] is given.
    pub config: R::Config,
}

impl<R: Runtime> Engine<R::Language> for Hosted<R> {
    fn record(&self) -> &EngineRecord {
        &self.record
    }

    fn start(&self, host: &Host, _: TierId) -> Result<Box<dyn Worker<R::Language>>> {
        let mut process =
            Process::start(host, host.own_command().args([WORKER_ARGUMENT, R::NAME]))?;
        frame(process.request(), &self.config)?;
        let started = process.frame(START_LIMIT, |bytes| postcard::from_bytes(bytes));
        let started: Result<(), String> =
            started.map_err(|ending| anyhow!("the worker did not start: {ending}"))??;
        started.map_err(|error| anyhow!(error))?;
        Ok(Box::new(HostedWorker(process)))
    }

    fn tuning(&self) -> Option<&dyn Tuning<R::Language>> {
        R::TUNING
    }

    fn add_warm_up(
        &self,
        case: &<R::Language as Language>::Case,
    ) -> Option<<R::Language as Language>::Case> {
        R::add_warm_up(case)
    }

    fn shares_workers(&self) -> bool {
        true
    }
}

struct HostedWorker(Process);

impl<L: Language> Worker<L> for HostedWorker {
    fn run(&mut self, request: &Request<'_, L>, runs: &mut Vec<Run>) -> Result<()> {
        let process = &mut self.0;
        let message = (request.program, request.tiers, request.settings);
        frame(process.request(), &message)?;
        for _ in request.tiers {
            let answer =
                process.frame(request.limit, |bytes| postcard::from_bytes::<Answer>(bytes));
            let garbled = |_| Ending::Crashed("its answer is garbled".into());
            let run = match answer.and_then(|answer| answer.map_err(garbled)) {
                Ok((ending, total, last_rewrite, functions, reach)) => Run {
                    cpu: process.take_cpu_time_until(total),
                    ending: ending
                        .map_err(|error| anyhow!(error))
                        .context("in a worker")?,
                    last_rewrite,
                    functions,
                    reach,
                },
                Err(ending) => Run::new(ending, process.take_cpu_time()),
            };
            let fatal = runs.push_mut(run).ending.is_fatal();
            if fatal {
                break;
            }
        }
        Ok(())
    }

    fn resident_bytes(&self) -> u64 {
        self.0.resident_bytes()
    }
}

//! Generated cases on all cores, with a folder of results.

mod casebook;
mod filing;
mod lane;
mod ledger;
mod schedule;
mod triage;

pub use lane::{Lane, Lineup};

use crate::Host;
use crate::process::os;
use anyhow::{Context, Result};
use ledger::Ledger;
use rayon::iter::{ParallelBridge, ParallelIterator};
use schedule::Schedule;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tierdiff_reports::{FORMAT_VERSION, Finding, Folder, Manifest, Totals};

/// Where campaigns go that were given no folder.
const DEFAULT_PARENT: &str = "tierdiff-out";

/// What a campaign is to do. It ends at the first limit that it meets, or when interrupted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    /// With a case's number and the generator's options, this fixes the case.
    pub seed: u64,
    /// How many cases to run in each language.
    pub cases: Option<u64>,
    /// How long to go on starting cases.
    pub time: Option<Duration>,
    /// How many cases run at a time.
    pub jobs: usize,
    /// A folder that is empty or does not exist. By default, a new one under `tierdiff-out`.
    pub out: Option<PathBuf>,
    /// Whether failing cases are minimised, which is also what tells bugs apart.
    pub minimizes: bool,
}

/// News of a running campaign.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// This folder has been made.
    Started(&'a Path),
    /// So many cases have finished.
    Cases(u64),
    /// A finding is on disk.
    Found(&'a Finding),
}

/// How a campaign went.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Its folder.
    pub folder: PathBuf,
    /// Its counts and findings, and the CPU time of all its processes.
    pub totals: Totals,
    /// How long it took by the clock.
    pub elapsed: Duration,
    /// For each tier that had unsupported or inconclusive cases, the reason for one of them.
    pub wasted: BTreeMap<String, String>,
}

impl Campaign {
    /// With no limit, on all cores.
    pub fn new(seed: u64) -> Campaign {
        Campaign {
            seed,
            cases: None,
            time: None,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            out: None,
            minimizes: true,
        }
    }

    /// Runs it. Each lane is a language with its engines, and gets an equal share of the time. Even
    /// after an error, the folder has all the cases that finished.
    pub fn run(
        &self,
        host: &Host,
        lanes: &[&dyn Lane],
        observer: &mut (dyn FnMut(Progress<'_>) + Send),
    ) -> Result<Summary> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.jobs);
        let threads = threads.build().context("cannot start the jobs")?;
        let manifest = self.manifest(lanes)?;
        for lane in lanes {
            lane.share_memory(manifest.engines.len());
        }
        let folder = match &self.out {
            Some(out) => Folder::create(out, &manifest)?,
            None => Folder::create_numbered(Path::new(DEFAULT_PARENT), &manifest)?,
        };
        observer(Progress::Started(folder.path()));

        let started = Instant::now();
        let cpu_time = || os::own_cpu_time() + lanes.iter().map(|lane| lane.cpu_time()).sum();
        let mut ledger = Ledger::new(folder, &manifest.engines, host, &cpu_time, observer);
        ledger.minimizes = self.minimizes;
        let goes_on =
            |_: &_| !host.is_interrupted() && self.time.is_none_or(|time| started.elapsed() < time);
        let schedule = Schedule::new(lanes.len(), self.cases);
        let run_case = |(lane, number): (usize, u64)| {
            let (language, started) = (lanes[lane].language(), Instant::now());
            let choices = tierdiff_generators::choices(self.seed, number);
            let results = lanes[lane].run_case(number, &choices, &ledger);
            schedule.charge(lane, started.elapsed());
            let case = || format!("{language} case {number} of seed {}", self.seed);
            ledger.finish_case(language, number, results.with_context(case)?)
        };
        let cases = std::iter::from_fn(|| schedule.next()).take_while(goes_on);
        let ran = threads.install(|| cases.par_bridge().try_for_each(run_case));
        let summary = ledger.close(started.elapsed());
        ran.and(summary)
    }

    fn manifest(&self, lanes: &[&dyn Lane]) -> Result<Manifest> {
        let generators = lanes
            .iter()
            .map(|lane| Ok((lane.language().into(), lane.options()?)));
        Ok(Manifest {
            format: FORMAT_VERSION,
            tool_version: env!("CARGO_PKG_VERSION").into(),
            seed: self.seed,
            cases: self.cases,
            seconds: self.time.map(|time| time.as_secs_f64()),
            jobs: self.jobs,
            architecture: std::env::consts::ARCH.into(),
            cpu_features: os::cpu_features(),
            generators: generators.collect::<Result<_>>()?,
            engines: lanes.iter().flat_map(|lane| lane.engines()).collect(),
        })
    }
}

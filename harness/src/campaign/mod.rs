//! Generated cases on all cores, with a folder of results.

mod casebook;
mod filing;
mod lane;
mod ledger;
mod recall;
mod schedule;
mod triage;

pub use lane::{Lane, Lineup};

use crate::Host;
use crate::process::os;
use anyhow::{Context, Result};
use ledger::Ledger;
use rayon::iter::{IntoParallelRefIterator, ParallelBridge, ParallelIterator};
use schedule::Schedule;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tierdiff_reports::{FORMAT_VERSION, Finding, Folder, KnownBug, Manifest, Shard, Totals};

/// Where campaigns go that were given no folder.
const DEFAULT_PARENT: &str = "tierdiff-out";

/// What a campaign is to do. It ends at the first limit that it meets, or when interrupted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    /// With a case's number and the generator's options, this fixes the case.
    pub seed: u64,
    /// Which of the cases it runs.
    pub shard: Shard,
    /// How many cases to run in each language, over all shards.
    pub cases: Option<u64>,
    /// How long to go on starting cases.
    pub time: Option<Duration>,
    /// How many cases run at a time.
    pub jobs: usize,
    /// A folder that is empty or does not exist. By default, a new one under `tierdiff-out`.
    pub out: Option<PathBuf>,
    /// Whether to go on with the campaign in that folder, if there is one. The limits then count
    /// what is already done.
    pub resumes: bool,
    /// Bugs that are no news. Their reproducers run first.
    pub known: Vec<KnownBug>,
    /// Choices to make its cases of, in the place of those that the seed gives.
    pub inputs: Vec<Vec<u8>>,
    /// The arguments that `tierdiff fuzz --resume` is to take as given.
    pub(crate) arguments: Vec<String>,
    /// Whether failing cases are minimised, which is also what tells bugs apart.
    pub minimizes: bool,
}

/// News of a running campaign.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// This folder has been made, or taken up again.
    Started(&'a Path),
    /// Another case has finished.
    Cases {
        /// How many have since the start.
        count: u64,
        /// How near the campaign is to its limit, from 0 to 1.
        share_done: f64,
    },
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
    /// For each tier that had unsupported or inconclusive cases, the reason for one of them.
    pub wasted: BTreeMap<String, String>,
}

impl Campaign {
    /// With no limit, on all cores.
    pub fn new(seed: u64) -> Campaign {
        Campaign {
            seed,
            shard: Shard::default(),
            cases: None,
            time: None,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            out: None,
            resumes: false,
            known: Vec::new(),
            inputs: Vec::new(),
            arguments: Vec::new(),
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
            Some(out) if self.resumes && Folder::holds_campaign(out) => {
                Folder::resume(out, &manifest)?
            }
            Some(out) => Folder::create(out, &manifest)?,
            None => Folder::create_numbered(Path::new(DEFAULT_PARENT), &manifest)?,
        };
        observer(Progress::Started(folder.path()));

        let cpu_time = || os::own_cpu_time() + lanes.iter().map(|lane| lane.cpu_time()).sum();
        let mut ledger = Ledger::new(folder, host, &cpu_time, observer);
        ledger.minimizes = self.minimizes;
        let ran = threads.install(|| self.run_lanes(lanes, &ledger));
        let summary = ledger.close();
        ran.and(summary)
    }

    fn run_lanes(&self, lanes: &[&dyn Lane], ledger: &Ledger<'_>) -> Result<()> {
        lanes
            .par_iter()
            .try_for_each(|lane| lane.prepare(&self.known, ledger))?;
        let mut finished = ledger.totals().finished.cases;
        let finished = lanes
            .iter()
            .map(|lane| finished.remove(lane.language()).unwrap_or_default());
        let given = Some(self.inputs.len() as u64).filter(|&count| count > 0);
        let cases = self.cases.into_iter().chain(given).min();
        let schedule = Schedule::new(finished, cases.map(|all| self.shard.share_of(all)));
        let goes_on = |_: &_| {
            !ledger.is_interrupted() && self.time.is_none_or(|time| ledger.elapsed() < time)
        };
        let run_case = |(lane, position): (usize, u64)| {
            let (language, started) = (lanes[lane].language(), Instant::now());
            let number = self.shard.case(position);
            let input = self.inputs.get(number as usize).cloned();
            let choices = input.unwrap_or_else(|| tierdiff_generators::choices(self.seed, number));
            let result = lanes[lane].run_case(number, &choices, ledger);
            schedule.charge(lane, started.elapsed());
            let case = || format!("{language} case {number} of seed {}", self.seed);
            ledger.finish_case(language, position, result.with_context(case)?)
        };
        let cases = std::iter::from_fn(|| schedule.next()).take_while(goes_on);
        cases.par_bridge().try_for_each(run_case)
    }

    fn manifest(&self, lanes: &[&dyn Lane]) -> Result<Manifest> {
        let generators = lanes
            .iter()
            .map(|lane| Ok((lane.language().into(), lane.options()?)));
        Ok(Manifest {
            format: FORMAT_VERSION,
            tool_version: env!("CARGO_PKG_VERSION").into(),
            seed: self.seed,
            shard: self.shard,
            cases: self.cases,
            seconds: self.time.map(|time| time.as_secs_f64()),
            jobs: self.jobs,
            arguments: self.arguments.clone(),
            merged: None,
            architecture: std::env::consts::ARCH.into(),
            cpu_features: os::cpu_features(),
            generators: generators.collect::<Result<_>>()?,
            engines: lanes.iter().flat_map(|lane| lane.engines()).collect(),
        })
    }
}

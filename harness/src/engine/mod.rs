//! What the harness needs of an engine.

pub mod hosted;
pub(crate) mod profile;
pub(crate) mod script;
pub(crate) mod shell;
mod spec;
mod standalone;
mod tuning;

pub use spec::{EngineSpec, Setup};
pub use standalone::{Failure, Standalone};
pub use tuning::{Culprit, DEFAULT_SETTINGS, Rewrite, Tuning};

use crate::{Host, Language};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use tierdiff_languages::observation::Observation;
use tierdiff_reports::{EngineRecord, FunctionCounts};

/// A position in [`EngineRecord::tiers`] of [`Engine::record`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TierId(pub usize);

/// Something that runs the cases of one language, in one or more tiers.
pub trait Engine<L: Language>: Send + Sync {
    /// Its name, version and tiers. It may list tiers that turn out not to work.
    fn record(&self) -> &EngineRecord;

    /// Starts a worker for a tier.
    fn start(&self, host: &Host, tier: TierId) -> Result<Box<dyn Worker<L>>>;

    /// Whether any worker can run any tier, and so several in one request.
    fn shares_workers(&self) -> bool {
        false
    }

    /// How to vary its settings, if a request can change them.
    fn tuning(&self) -> Option<&dyn Tuning<L>> {
        None
    }

    /// The case with code added that shows which tier runs it, if the engine needs such code.
    fn add_probes(&self, _case: &L::Case) -> Result<Option<L::Case>> {
        Ok(None)
    }

    /// The case with the extra calls that bring code into the top tier, if the engine needs any.
    fn add_warm_up(&self, _case: &L::Case) -> Option<L::Case> {
        None
    }

    /// Files and a command that show a failure without tierdiff, if the engine has a way.
    fn standalone(&self, _failure: &Failure<'_, L>) -> Result<Option<Standalone>> {
        Ok(None)
    }
}

/// A long-lived runner of programs, as a rule a process.
pub trait Worker<L: Language>: Send {
    /// Runs the program on the request's tiers in order, and adds a [`Run`] for each.
    ///
    /// It stops after a run that is [fatal](Ending::is_fatal), and is then dropped. An error is a
    /// fault of the harness or of the set-up, and ends the campaign.
    fn run(&mut self, request: &Request<'_, L>, runs: &mut Vec<Run>) -> Result<()>;

    /// How much memory it holds. One that has grown much is replaced.
    fn resident_bytes(&self) -> u64 {
        0
    }
}

/// What a worker is asked to do.
pub struct Request<'a, L: Language> {
    /// What to run.
    pub program: &'a L::Program,
    /// Where: just the worker's own tier, unless the engine [shares](Engine::shares_workers) them.
    pub tiers: &'a [TierId],
    /// The CPU time that each tier may take.
    pub limit: Duration,
    /// Settings other than the default, for an engine that has [`Engine::tuning`].
    pub settings: Option<&'a str>,
}

/// One program on one tier.
#[derive(Clone, Debug)]
pub struct Run {
    /// How it ended.
    pub ending: Ending,
    /// The CPU time that it took outside this process.
    pub cpu: Duration,
    /// The rewrite that used up the optimiser's fuel, if the settings limited that.
    pub last_rewrite: Option<Rewrite>,
    /// Proof of tier by function, where the engine counts that.
    pub functions: FunctionCounts,
    /// Which of the core's instructions ran, if the settings asked for that.
    pub reach: Option<Reach>,
}

/// Which instructions ran. Those that have the same mutants are one *point*.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reach {
    /// For each point that is new to this worker, the names of its mutants. Points are numbered in
    /// this order, from 0.
    pub new_points: Vec<Vec<String>>,
    /// The numbers of the points that ran.
    pub executed: Vec<u32>,
}

impl Run {
    /// With nothing more to tell of.
    pub fn new(ending: Ending, cpu: Duration) -> Run {
        Run {
            ending,
            cpu,
            last_rewrite: None,
            functions: FunctionCounts::default(),
            reach: None,
        }
    }
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// It ran to its end.
    Finished {
        /// What it showed.
        observation: Observation,
        /// Whether the code ran in the tier that was asked for; `None` if the engine cannot tell.
        proven: Option<bool>,
    },
    /// The tier cannot run this program, for this reason.
    Unsupported(String),
    /// The process died; this is how, with its last words.
    Crashed(String),
    /// It used up its time.
    TimedOut,
    /// It was stopped for a reason that is no fault of the engine, such as a lack of memory.
    Abandoned(String),
}

impl Ending {
    /// Whether the worker is gone.
    pub fn is_fatal(&self) -> bool {
        !matches!(self, Self::Finished { .. } | Self::Unsupported(_))
    }

    /// What the run showed, if it finished.
    pub fn observation(&self) -> Option<&Observation> {
        match self {
            Self::Finished { observation, .. } => Some(observation),
            _ => None,
        }
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Finished { .. } => "it finished",
            Self::TimedOut => "it did not finish in time",
            Self::Unsupported(why) | Self::Crashed(why) | Self::Abandoned(why) => why,
        })
    }
}

#[cfg(not(feature = "core"))]
pub(crate) fn no_core() -> anyhow::Error {
    anyhow::anyhow!("this tierdiff was built without the core; name a real engine with --engine")
}

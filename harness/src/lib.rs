//! Finds programs on which a JIT gives a wrong answer.
//!
//! - A [`Language`] and an [`Engine`] are the two things that can be added.
//! - A [`Tester`] runs cases on one engine's tiers, in worker processes, and judges them.
//! - A [`Campaign`] does that with generated cases on all cores, and keeps a folder of results.
//!
//! Workers may be copies of the running program, so its `main` starts by calling [`host`].
//!
//! ```no_run
//! use tierdiff::{Campaign, Lineup, Setup, Tester, wasm::Wasm};
//!
//! let setup = Setup::new(tierdiff::host());
//! let lineup = Lineup::new(vec![Tester::<Wasm>::open(&"core".parse()?, &setup)?]);
//! let mut campaign = Campaign::new(1);
//! campaign.cases = Some(1000);
//! let summary = campaign.run(&setup.host, &[&lineup], &mut |_| {})?;
//! println!("{} findings", summary.totals.findings.len());
//! # anyhow::Ok(())
//! ```

#![deny(unsafe_code)]

mod campaign;
pub mod check;
pub mod cli;
#[cfg(feature = "core")]
mod core;
pub mod corpus;
mod engine;
#[cfg(feature = "core")]
pub mod fuzzing;
pub mod js;
mod language;
pub mod minimize;
#[cfg(feature = "core")]
pub mod mutants;
pub mod pawn;
mod process;
pub mod regex;
mod tester;
pub mod wasm;

pub use campaign::{Campaign, Lane, Lineup, Progress, Summary};
pub use engine::{Culprit, Rewrite, Tuning};
pub use engine::{Ending, Engine, EngineSpec, Reach, Request, Run, Setup, TierId, Worker, hosted};
pub use engine::{Failure, Standalone};
pub use language::{Language, Reference, Trial};
pub use process::{Host, Process};
pub use tester::{Judgement, Recurrence, SecondOpinion, Tester, TierSurvey};
pub use tierdiff_languages as languages;
pub use tierdiff_oracles::Model;
pub use tierdiff_reports as reports;
pub use tierdiff_reports::Verdict;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Call this first in `main`. In a process that was started as a worker, it serves and exits.
/// Otherwise it returns the means to start this same program as one.
pub fn host() -> Host {
    wasm::serve();
    pawn::serve();
    js::serve();
    regex::serve();
    #[cfg(feature = "core")]
    check::serve();
    if std::env::args_os()
        .nth(1)
        .is_some_and(|a| a == hosted::WORKER_ARGUMENT)
    {
        eprintln!("this program does not serve that runtime: call `hosted::serve` before `host`");
        std::process::exit(2);
    }
    // Unlike its path, this still names the same program after a rebuild.
    Host::with_program("/proc/self/exe")
}

/// A panic on another thread ends the campaign anyway, and clean-up must get past it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! tierdiff beside its peers, in one run. docs/benchmarks.md has the methods and the figures.

#![forbid(unsafe_code)]

pub mod compilers;
pub mod faults;
pub mod js;
pub mod pawn;
pub mod power;
pub mod programs;
pub mod reducers;
pub mod regex;
pub mod smith;
mod swaps;
pub mod tally;
mod wasmi_run;

use anyhow::Result;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use std::time::Duration;
use tierdiff::{Language, Tester};

/// Does some work, and gives its CPU time in this process and in the tester's workers.
pub fn timed<L: Language, T>(
    tester: &Tester<L>,
    work: impl FnOnce() -> Result<T>,
) -> Result<(T, Duration)> {
    let now = || anyhow::Ok(cpu_time(UsageWho::RUSAGE_SELF)? + tester.cpu_time());
    let before = now()?;
    let result = work()?;
    Ok((result, now()? - before))
}

fn cpu_time(who: UsageWho) -> nix::Result<Duration> {
    let usage = getrusage(who)?;
    let time = usage.user_time() + usage.system_time();
    Ok(Duration::from_micros(time.num_microseconds() as u64))
}

//! tierdiff beside its peers, in one run. docs/benchmarks.md has the methods and the figures.

#![forbid(unsafe_code)]

pub mod power;
pub mod programs;
pub mod reducers;
pub mod smith;
mod swaps;
mod wasmi_run;

use anyhow::Result;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use std::time::Duration;
use tierdiff::Tester;
use tierdiff::wasm::Wasm;

/// Does some work, and gives its CPU time: in this process, in the children that it waited for, and
/// in the tester's workers.
pub fn timed<T>(tester: &Tester<Wasm>, work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let now = || -> Result<Duration> {
        let usages = [
            getrusage(UsageWho::RUSAGE_SELF)?,
            getrusage(UsageWho::RUSAGE_CHILDREN)?,
        ];
        let times =
            usages.map(|usage| (usage.user_time() + usage.system_time()).num_microseconds());
        Ok(Duration::from_micros(times.iter().sum::<i64>() as u64) + tester.cpu_time())
    };
    let before = now()?;
    let result = work()?;
    Ok((result, now()? - before))
}

//! The benchmarks of the language `regex`.

mod long;
mod power;

use anyhow::Result;
use std::path::PathBuf;
use std::time::Duration;
use tierdiff::Setup;

/// The core beside node: searches checked per CPU-second, and the time taken on long subjects.
#[derive(clap::Args)]
pub struct Arguments {
    /// The node to compare with
    #[arg(long, default_value = "node", value_name = "PATH")]
    node: PathBuf,
    /// Fixes the cases and the long subjects
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many cases get the swap test
    #[arg(long, default_value_t = 100)]
    cases: u64,
    /// How long each throughput is measured for
    #[arg(long, default_value_t = 10)]
    seconds: u64,
}

/// Runs it.
pub fn main(arguments: &Arguments, setup: &Setup) -> Result<()> {
    let Arguments {
        ref node,
        seed,
        cases,
        seconds,
    } = *arguments;
    power::measure(node, seed, cases, Duration::from_secs(seconds), setup)?;
    long::measure(node, seed)
}

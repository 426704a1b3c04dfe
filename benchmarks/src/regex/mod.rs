//! The benchmarks of the language `regex`.

/// Which one to run.
#[derive(clap::Args)]
pub struct Arguments {}

/// Runs it.
pub fn main(_: &Arguments, _: &tierdiff::Setup) -> anyhow::Result<()> {
    anyhow::bail!("there is none")
}

//! The benchmarks of the language `js`.

mod reducers;

/// Which one to run.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    benchmark: Benchmark,
}

#[derive(clap::Subcommand)]
enum Benchmark {
    /// How small the minimiser gets a failing script, and in how many tests, beside C-Vise
    Reducers(reducers::Arguments),
}

/// Runs it.
pub fn main(arguments: &Arguments, setup: &tierdiff::Setup) -> anyhow::Result<()> {
    match &arguments.benchmark {
        Benchmark::Reducers(arguments) => reducers::main(arguments, setup),
    }
}

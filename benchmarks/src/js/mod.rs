//! The benchmarks of the language `js`.

mod power;
mod reducers;
mod swaps;
pub mod test262;
mod tiers;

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
    /// How many live operators the generator checks in a CPU-second, beside a process for each case
    Power(power::Arguments),
    /// Whether the reader and the oracle pass the tests of a test262 checkout
    Test262(test262::Arguments),
    /// The core's tiers on test262, beside jsc's on generated cases, and beside node on kernels
    #[command(subcommand)]
    Tiers(tiers::Arguments),
}

/// Runs it.
pub fn main(arguments: &Arguments, setup: &tierdiff::Setup) -> anyhow::Result<()> {
    match &arguments.benchmark {
        Benchmark::Reducers(arguments) => reducers::main(arguments, setup),
        Benchmark::Power(arguments) => power::main(arguments, setup),
        Benchmark::Test262(arguments) => test262::main(arguments),
        Benchmark::Tiers(arguments) => tiers::main(arguments, setup),
    }
}

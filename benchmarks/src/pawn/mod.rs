//! The benchmarks of the language `pawn`.

mod real;
mod speed;
mod suite;
mod swaps;

/// Which one to run.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    benchmark: Benchmark,
}

#[derive(clap::Subcommand)]
enum Benchmark {
    /// How fast the core's tiers run programs, beside the real interpreter and JIT
    Speed(speed::Arguments),
    /// SourcePawn's own tests, on the oracle and on the core's tiers
    Suite(suite::Arguments),
    /// How many swapped operators the generators see, and how fast a campaign checks them
    Swaps(swaps::Arguments),
}

/// Runs it.
pub fn main(arguments: &Arguments, setup: &tierdiff::Setup) -> anyhow::Result<()> {
    match &arguments.benchmark {
        Benchmark::Speed(arguments) => speed::main(arguments),
        Benchmark::Suite(arguments) => suite::main(arguments),
        Benchmark::Swaps(arguments) => swaps::main(arguments, setup),
    }
}

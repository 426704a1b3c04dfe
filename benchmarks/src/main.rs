//! Runs one benchmark, and prints its figures as Markdown tables.

use clap::Parser;
use tierdiff_benchmarks::{compilers, faults, js, pawn, power, reducers, regex};

/// tierdiff beside its peers, in one run
#[derive(Parser)]
enum Benchmark {
    /// How fast the core compiles, and how fast its code runs, beside Winch and Cranelift
    Compilers(compilers::Arguments),
    /// How many live operators the generator checks in a CPU-second, beside wasm-smith
    Power(power::Arguments),
    /// How soon each named fault shows, beside wasm-smith
    Faults(faults::Arguments),
    /// How small the minimiser gets a failing module, and how soon, beside wasm-reduce and wasm-shrink
    Reducers(reducers::Arguments),
    /// Pawn's generators and tiers
    Pawn(pawn::Arguments),
    /// JavaScript's generator, minimiser and tiers
    Js(js::Arguments),
    /// The regex generator and tiers
    Regex(regex::Arguments),
}

fn main() -> anyhow::Result<()> {
    let setup = tierdiff::Setup::new(tierdiff::host());
    match Benchmark::parse() {
        Benchmark::Compilers(arguments) => compilers::main(&arguments, &setup),
        Benchmark::Faults(arguments) => faults::main(&arguments, &setup),
        Benchmark::Power(arguments) => power::main(&arguments, &setup),
        Benchmark::Reducers(arguments) => reducers::main(&arguments, &setup),
        Benchmark::Pawn(arguments) => pawn::main(&arguments, &setup),
        Benchmark::Js(arguments) => js::main(&arguments, &setup),
        Benchmark::Regex(arguments) => regex::main(&arguments, &setup),
    }
}

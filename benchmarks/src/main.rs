//! Runs one benchmark, and prints its figures as Markdown tables.

use clap::Parser;
use tierdiff_benchmarks::{compilers, power, reducers};

/// tierdiff beside its peers, in one run
#[derive(Parser)]
enum Benchmark {
    /// How fast the core compiles, and how fast its code runs, beside Winch and Cranelift
    Compilers(compilers::Arguments),
    /// How many live operators the generator checks in a CPU-second, beside wasm-smith
    Power(power::Arguments),
    /// How small the minimiser gets a failing module, and how soon, beside wasm-reduce and wasm-shrink
    Reducers(reducers::Arguments),
}

fn main() -> anyhow::Result<()> {
    let setup = tierdiff::Setup::new(tierdiff::host());
    match Benchmark::parse() {
        Benchmark::Compilers(arguments) => compilers::main(&arguments, &setup),
        Benchmark::Power(arguments) => power::main(&arguments, &setup),
        Benchmark::Reducers(arguments) => reducers::main(&arguments, &setup),
    }
}

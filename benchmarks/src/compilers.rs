//! The core's two compilers beside wasmtime's: how fast they compile, and how fast their code runs.
//!
//! Every figure is CPU time. Compiling is the instantiation of a module from its bytes. It is also
//! given less that of the same module with empty functions, so that wasmtime's larger fixed costs do
//! not count against it. Running is a case with many calls, less the same with one.

use crate::programs::Program;
use crate::tally::geometric_mean;
use crate::timed;
use anyhow::{Context, Result, bail, ensure};
use arbitrary::Unstructured;
use std::time::{Duration, Instant};
use tierdiff::wasm::Wasm;
use tierdiff::{Ending, Setup, Tester, TierId};
use tierdiff_generators::choices;
use tierdiff_generators::wasm::{Options, generate};
use tierdiff_jit_wasm::{Runtime, Settings, Tier};
use tierdiff_languages::observation::Observation;
use tierdiff_languages::wasm::{Binary, Case, Feature, Instr, Module, Script, Step};

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// How many calls of a program are timed together.
const CALLS: usize = 30;
/// Each of ours, and then its peer.
const NAMES: [&str; 4] = ["baseline", "Winch", "optimizing", "Cranelift"];

/// The options of the `compilers` benchmark.
#[derive(clap::Args)]
pub struct Arguments {
    /// wasmtime's C library, or the folder of its Python package
    #[arg(long, value_name = "PATH")]
    wasmtime: String,
    /// Fixes the generated modules
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many modules are generated
    #[arg(long, default_value_t = 100)]
    cases: u64,
    /// How many times everything is timed; the least time counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

enum Compiler {
    Core(Box<Runtime>),
    Wasmtime(TierId),
}

struct Bench {
    wasmtime: Tester<Wasm>,
    compilers: [Compiler; NAMES.len()],
    rounds: u32,
    /// By the clock: all the time that tier `optimizing` has taken, and the allocator's part.
    optimizing_time: Duration,
    allocation_time: Duration,
}

/// Seconds, in the order of [`NAMES`].
type Times = [f64; NAMES.len()];

/// The step that instantiates a module, which has to be decoded and validated again.
fn instantiation(case: &Case) -> Script {
    let fresh = |step: &Step| match step {
        Step::Instantiate { binary, imports } => Some(Step::Instantiate {
            binary: Binary::new(binary.bytes().to_vec()),
            imports: imports.clone(),
        }),
        _ => None,
    };
    Script {
        steps: case.script.steps.iter().filter_map(fresh).collect(),
    }
}

fn module_of(case: &Case) -> Result<&Module> {
    Ok(case
        .lone_module
        .as_ref()
        .context("the case is no single module")?
        .module()?)
}

impl Bench {
    /// The least time of each compiler. They take turns, and must all observe the same.
    fn least_times(&mut self, script: impl Fn() -> Script) -> Result<Times> {
        let (mut least, mut first) = ([f64::INFINITY; NAMES.len()], None);
        for index in (0..self.rounds).flat_map(|_| 0..NAMES.len()) {
            let (observation, time) = self.run(index, &script())?;
            ensure!(
                *first.get_or_insert_with(|| observation.clone()) == observation,
                "{} disagrees",
                NAMES[index]
            );
            least[index] = least[index].min(time.as_secs_f64());
        }
        Ok(least)
    }

    fn run(&mut self, index: usize, script: &Script) -> Result<(Observation, Duration)> {
        match &mut self.compilers[index] {
            Compiler::Core(runtime) => timed(&self.wasmtime, || {
                let start = Instant::now();
                runtime.reset();
                let observation = script.run(&mut **runtime)?;
                if !runtime.allocation_time().is_zero() {
                    self.optimizing_time += start.elapsed();
                    self.allocation_time += runtime.allocation_time();
                }
                Ok(observation)
            }),
            Compiler::Wasmtime(tier) => {
                let run = self.wasmtime.run(script, *tier, TIME_LIMIT)?;
                match run.ending {
                    Ending::Finished { observation, .. } => Ok((observation, run.cpu)),
                    ending => bail!("{}: {ending:?}", NAMES[index]),
                }
            }
        }
    }

    /// The table rows for compiling all these modules: as a whole, and their functions' bodies alone.
    fn compile_rows(&mut self, name: &str, cases: &[Case]) -> Result<String> {
        (self.optimizing_time, self.allocation_time) = Default::default();
        let (mut total, mut instructions) = ([0.0; NAMES.len()], 0);
        for case in cases {
            instructions += module_of(case)?
                .functions
                .iter()
                .map(|function| function.body.len())
                .sum::<usize>();
            let times = self.least_times(|| instantiation(case))?;
            total = std::array::from_fn(|index| total[index] + times[index]);
        }
        let share = 100.0 * self.allocation_time.div_duration_f64(self.optimizing_time);
        let whole = total;
        for case in cases {
            let mut module = module_of(case)?.clone();
            for function in &mut module.functions {
                (function.locals, function.body) =
                    (Vec::new(), vec![Instr::Unreachable, Instr::End]);
            }
            module.start = None;
            let empty = Case::of_module(Binary::from_module(module))?;
            let times = self.least_times(|| instantiation(&empty))?;
            total = std::array::from_fn(|index| total[index] - times[index]);
        }
        let row = |part: &str, times: Times| {
            let [baseline, winch, optimizing, cranelift] =
                times.map(|time| 1e9 * time / instructions as f64);
            format!(
                "| {name}, {part} | {instructions} | {baseline:.0} | {winch:.0} | {:.2} | {optimizing:.0} | {cranelift:.0} | {:.2} |",
                winch / baseline,
                cranelift / optimizing,
            )
        };
        Ok(format!(
            "{} {share:.0}% |\n{} |",
            row("whole", whole),
            row("bodies", total)
        ))
    }

    /// The time of one call, once a first has touched the memory.
    fn run_times(&mut self, case: &Case) -> Result<Times> {
        let call = case
            .script
            .steps
            .iter()
            .find(|step| matches!(step, Step::Call(_)));
        let call = call.context("the program exports no function")?;
        let with_calls = |count| {
            let mut script = instantiation(case);
            script
                .steps
                .extend(std::iter::repeat_n(call.clone(), count));
            script
        };
        let (many, one) = (
            self.least_times(|| with_calls(1 + CALLS))?,
            self.least_times(|| with_calls(1))?,
        );
        Ok(std::array::from_fn(|index| {
            (many[index] - one[index]) / CALLS as f64
        }))
    }
}

fn run_row(name: &str, times: Times) -> String {
    let [baseline, winch, optimizing, cranelift] = times.map(|time| 1e3 * time);
    let ratios = (baseline / winch, optimizing / cranelift);
    format!(
        "| {name} | {baseline:.2} | {winch:.2} | {:.2} | {optimizing:.2} | {cranelift:.2} | {:.2} |",
        ratios.0, ratios.1
    )
}

/// Runs it.
pub fn main(arguments: &Arguments, setup: &Setup) -> Result<()> {
    let wasmtime = Tester::<Wasm>::open(
        &format!("wasmtime:winch,cranelift={}", arguments.wasmtime).parse()?,
        setup,
    )?;
    println!(
        "wasmtime {}, seed {}\n",
        wasmtime.record().version,
        arguments.seed
    );
    let ours = |tier| {
        anyhow::Ok(Compiler::Core(Box::new(Runtime::new(
            tier,
            Settings::default(),
        )?)))
    };
    let theirs = |name| {
        wasmtime
            .tier_named(name)
            .map(Compiler::Wasmtime)
            .context("wasmtime lacks a tier")
    };
    let mut bench = Bench {
        compilers: [
            ours(Tier::Baseline)?,
            theirs("winch")?,
            ours(Tier::Optimizing)?,
            theirs("cranelift")?,
        ],
        wasmtime,
        rounds: arguments.rounds,
        optimizing_time: Duration::ZERO,
        allocation_time: Duration::ZERO,
    };

    // Winch has no externref.
    let features = Feature::ALL
        .into_iter()
        .filter(|&feature| feature != Feature::ReferenceTypes)
        .collect();
    let options = Options {
        features,
        ..Options::SCALAR
    };
    let generated = (0..arguments.cases).map(|number| {
        let module = generate(
            &mut Unstructured::new(&choices(arguments.seed, number)),
            &options,
        );
        Case::of_module(Binary::from_module(module))
    });
    let generated = generated.collect::<Result<Vec<_>, _>>()?;
    let programs = Program::all()?;
    let real = programs
        .iter()
        .map(|program| program.to_wasm("-O2"))
        .collect::<Result<Vec<_>>>()?;

    println!("Compiling, in nanoseconds an instruction:\n");
    println!(
        "| modules | instructions | baseline | Winch | times as fast | optimizing | Cranelift | times as fast | allocator's share |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    println!("{}", bench.compile_rows("generated", &generated)?);
    println!("{}", bench.compile_rows("clang -O2", &real)?);

    println!("\nRunning, in milliseconds:\n");
    println!("| program | baseline | Winch | ratio | optimizing | Cranelift | ratio |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let mut all = Vec::new();
    for (program, case) in programs.iter().zip(&real) {
        let times = bench.run_times(case)?;
        println!("{}", run_row(&program.name(), times));
        all.push(times);
    }
    let mean = std::array::from_fn(|index| geometric_mean(all.iter().map(|times| times[index])));
    println!("{}", run_row("geometric mean", mean));
    Ok(())
}

//! Live operators checked per CPU-second: the swap test's share, times operators per case, times
//! cases per CPU-second of all processes.

use crate::smith::{self, Setup as Smith};
use crate::swaps::Power;
use crate::tally::Rate;
use crate::{timed, wasmi_run};
use anyhow::{Context, Result};
use arbitrary::Unstructured;
use std::time::{Duration, Instant};
use tierdiff::wasm::Wasm;
use tierdiff::{Setup, Tester};
use tierdiff_generators::choices;
use tierdiff_generators::wasm::{Options, generate_marked};
use tierdiff_languages::observation::Comparison;
use tierdiff_languages::wasm::{Binary, Case};

const SMITH_SETUPS: [Smith; 5] = [
    Smith::Random,
    Smith::Everything(1_000),
    Smith::StraightLine(100),
    Smith::StraightLine(1_000),
    Smith::StraightLine(5_000),
];

/// One operator in this many is swapped.
const RARITY: u64 = 25;

/// The options of the `power` benchmark.
#[derive(clap::Args)]
pub struct Arguments {
    /// wasmtime's C library, or the folder of its Python package
    #[arg(long, value_name = "PATH")]
    wasmtime: String,
    /// Fixes the cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many cases of each generator get the swap test
    #[arg(long, default_value_t = 400)]
    cases: u64,
    /// How long each throughput is measured for
    #[arg(long, default_value_t = 10)]
    seconds: u64,
    /// Count wasm-smith's trap guards and checksums as operators, though ours never are
    #[arg(long)]
    count_peer_scaffolding: bool,
}

/// Runs it.
pub fn main(arguments: &Arguments, setup: &Setup) -> Result<()> {
    let cranelift = format!("wasmtime:cranelift={}", arguments.wasmtime);
    let tester = Tester::<Wasm>::open(&cranelift.parse()?, setup)?;
    println!(
        "wasmtime {}, seed {}\n",
        tester.record().version,
        arguments.seed
    );

    let mut rows = Vec::new();
    let mut best = (0.0, Power::default());
    for smith in SMITH_SETUPS {
        let mut power = Power::default();
        for number in 0..arguments.cases {
            let case = smith.case(arguments.seed, number)?;
            let binary = case.lone_module.as_ref().context("a lone module")?;
            let marks = smith::scaffolding(binary.module()?);
            let is_scaffolding = |function: usize, position: usize| {
                marks[function][position] && !arguments.count_peer_scaffolding
            };
            power.measure(&case, is_scaffolding, RARITY)?;
        }
        let rate = smith_rate(smith, &tester, arguments)?;
        if rate.cases * power.live_per_case() > best.0 {
            best = (rate.cases * power.live_per_case(), power.clone());
        }
        rows.push((
            format!("wasm-smith {smith:?}, wasmi and Cranelift"),
            power,
            rate,
        ));
    }
    let ours = our_power(arguments)?;
    for (name, engine) in [
        ("Cranelift", &*cranelift),
        ("interp and baseline", "core:interp,baseline"),
    ] {
        rows.push((
            format!("tierdiff, oracle and {name}"),
            ours.clone(),
            Rate::of_campaign::<Wasm>(
                engine,
                arguments.seed,
                Duration::from_secs(arguments.seconds),
                setup,
            )?,
        ));
    }

    println!(
        "| | operators a case | executed | swaps seen | cases a CPU-s | engine's share | live operators a CPU-s | to wasm-smith's best |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for (name, power, rate) in rows {
        let live = rate.cases * power.live_per_case();
        let (executed, seen) = (power.executed, power.seen);
        let (operators, share) = (power.operators / power.cases, 100.0 * rate.engine_share);
        println!(
            "| {name} | {operators} | {executed} | {seen} | {:.0} | {share:.0}% | {live:.0} | {:.1} |",
            rate.cases,
            live / best.0
        );
    }
    for (name, power) in [("tierdiff", &ours), ("wasm-smith's best", &best.1)] {
        println!("\n{name}:");
        power.print_breakdown();
    }
    Ok(())
}

fn our_power(arguments: &Arguments) -> Result<Power> {
    let mut power = Power::default();
    for number in 0..arguments.cases {
        let choices = choices(arguments.seed, number);
        let marked = generate_marked(&mut Unstructured::new(&choices), &Options::SCALAR);
        let case = Case::of_module(Binary::from_module(marked.module))?;
        power.measure(
            &case,
            |function, position| marked.scaffolding[function][position],
            RARITY,
        )?;
    }
    Ok(power)
}

/// Cranelift gets the same settings and the same worker as in our own campaign.
fn smith_rate(smith: Smith, tester: &Tester<Wasm>, arguments: &Arguments) -> Result<Rate> {
    let (started, time) = (Instant::now(), Duration::from_secs(arguments.seconds));
    let (mut cases, mut differing, mut in_engine) = (0, 0, Duration::ZERO);
    let ((), cpu) = timed(tester, || {
        while started.elapsed() < time {
            let script = smith.case(arguments.seed, cases)?.script;
            let expected = wasmi_run::observe(&script)?;
            let run = tester.run(&script, tester.tiers()[0], time)?;
            let comparison = run
                .ending
                .observation()
                .map(|actual| expected.compare(actual));
            differing += u32::from(matches!(comparison, Some(Comparison::Differs(_))));
            in_engine += run.cpu;
            cases += 1;
        }
        Ok(())
    })?;
    eprintln!("{smith:?}: wasmi and Cranelift differ on {differing} of {cases} modules");
    Ok(Rate {
        cases: cases as f64 / cpu.as_secs_f64(),
        engine_share: in_engine.div_duration_f64(cpu),
    })
}

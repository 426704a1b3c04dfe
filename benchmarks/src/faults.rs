//! How soon each named fault shows, and how soon the wasm ones do with wasm-smith as the generator.

use crate::smith::Setup as Smith;
use crate::timed;
use anyhow::Result;
use std::time::Duration;
use tierdiff::js::Js;
use tierdiff::pawn::Pawn;
use tierdiff::regex::Regex;
use tierdiff::wasm::Wasm;
use tierdiff::{Language, Setup, Tester};
use tierdiff_generators::choices;
use tierdiff_jit_wasm::Fault;

/// wasm-smith's cases come from each of these in turn, since each has faults that it cannot find.
const SMITH_SETUPS: [Smith; 3] = [
    Smith::Random,
    Smith::Everything(1_000),
    Smith::StraightLine(1_000),
];

/// The options of the `faults` benchmark.
#[derive(clap::Args)]
pub struct Arguments {
    /// Fixes the cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The CPU-seconds after which our generators have missed a fault
    #[arg(long, default_value_t = 60.0)]
    limit: f64,
    /// The same for wasm-smith
    #[arg(long, default_value_t = 60.0)]
    peer_limit: f64,
    /// The faults [default: all that change results]
    names: Vec<Fault>,
}

/// The CPU-seconds of all processes until a case shows the fault, unless they pass the limit.
fn time_to_find<L: Language>(
    setup: &Setup,
    limit: f64,
    case: impl Fn(u64, &L::Options) -> Result<L::Case>,
) -> Result<Option<f64>> {
    let core = Tester::<L>::open(&"core".parse()?, setup)?;
    let mut spent = Duration::ZERO;
    for number in 0u64.. {
        let (shows, cpu) = timed(&core, || {
            let varied = core.varied_by(&number.to_le_bytes());
            let tester = varied.as_ref().unwrap_or(&core);
            let trial = tester.trial(case(number, core.options())?)?;
            let judgements = tester.test(&trial, tester.tiers())?;
            Ok(judgements.iter().any(|it| it.verdict.is_bad()))
        })?;
        spent += cpu;
        if shows || spent.as_secs_f64() > limit {
            break;
        }
    }
    Ok(Some(spent.as_secs_f64()).filter(|&spent| spent <= limit))
}

fn ours<L: Language>(arguments: &Arguments, setup: &Setup) -> Result<Option<f64>> {
    let case =
        |number, options: &L::Options| L::generate(&choices(arguments.seed, number), options);
    time_to_find::<L>(setup, arguments.limit, case)
}

fn geometric_mean(times: &[f64]) -> f64 {
    (times.iter().map(|it| it.ln()).sum::<f64>() / times.len() as f64).exp()
}

/// Runs it.
pub fn main(arguments: &Arguments, setup: &Setup) -> Result<()> {
    let is_wanted = |fault: &&Fault| match &arguments.names[..] {
        [] => !fault.breaks_convention(),
        names => names.contains(fault),
    };
    let cell = |time: Option<f64>| time.map_or("missed".into(), |time| format!("{time:.3}"));
    let (mut all, mut wasm, mut peer) = (Vec::new(), Vec::new(), Vec::new());
    println!("| fault | tierdiff, CPU-s | wasm-smith, CPU-s |\n|---|--:|--:|");
    for fault in Fault::ALL.iter().filter(is_wanted) {
        let setup = &Setup {
            fault: Some(fault.to_string()),
            ..setup.clone()
        };
        let time = match fault.language() {
            Some(Js::NAME) => ours::<Js>(arguments, setup),
            Some(Pawn::NAME) => ours::<Pawn>(arguments, setup),
            Some(Regex::NAME) => ours::<Regex>(arguments, setup),
            _ => ours::<Wasm>(arguments, setup),
        }?;
        all.push(time.unwrap_or(arguments.limit));
        let mut peer_cell = String::new();
        if fault.language().is_none() {
            let case = |number: u64, _: &_| {
                SMITH_SETUPS[number as usize % SMITH_SETUPS.len()].case(arguments.seed, number)
            };
            let peer_time = time_to_find::<Wasm>(setup, arguments.peer_limit, case)?;
            wasm.extend(all.last());
            peer.push(peer_time.unwrap_or(arguments.peer_limit));
            peer_cell = cell(peer_time);
        }
        println!("| `{fault}` | {} | {peer_cell} |", cell(time));
    }
    all.sort_by(f64::total_cmp);
    if let Some(slowest) = all.last() {
        println!(
            "\n{} faults: median {:.3}, slowest {slowest:.3}.",
            all.len(),
            all[all.len() / 2]
        );
    }
    if !wasm.is_empty() {
        let [wasm, peer] = [&wasm, &peer].map(|times| geometric_mean(times));
        println!(
            "Wasm, geometric means: {wasm:.3} against {peer:.3}, {:.1} times as fast.",
            peer / wasm
        );
    }
    Ok(())
}

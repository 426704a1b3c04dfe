//! Live operators checked per CPU-second on each engine's top tier, beside the plain way to use the
//! same generator and oracle: a process for each case, and 30 statements to a case.

use super::swaps::{Power, measure};
use crate::tally::{Rate, Share};
use crate::{cpu_time, timed};
use anyhow::{Context, Result, ensure};
use arbitrary::Unstructured;
use nix::sys::resource::UsageWho::{RUSAGE_CHILDREN, RUSAGE_SELF};
use std::process::Command;
use std::time::{Duration, Instant};
use tierdiff::js::Js;
use tierdiff::reports::TierRecord;
use tierdiff::{Language, Setup, Tester, TierId};
use tierdiff_generators::choices;
use tierdiff_generators::js::{Options, generate, generate_one};
use tierdiff_languages::js::{Script, print};
use tierdiff_oracles::js::{USUAL_STEPS, run};

const BASELINE_STATEMENTS: usize = 30;

/// One operator in this many is swapped.
const RARITY: u64 = 25;

/// The options of the `power` benchmark.
#[derive(clap::Args)]
pub struct Arguments {
    /// An engine and one of its tiers
    #[arg(long = "engine", default_values = ["jsc:ftl", "spidermonkey:ion", "node:turbofan"])]
    engines: Vec<String>,
    /// Fixes the cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many cases get the swap test
    #[arg(long, default_value_t = 50)]
    cases: u64,
    /// How long each throughput is measured for
    #[arg(long, default_value_t = 10)]
    seconds: u64,
}

fn baseline_case(seed: u64, number: u64) -> Script {
    let choices = choices(seed, number);
    generate_one(
        &mut Unstructured::new(&choices),
        &Options::default(),
        BASELINE_STATEMENTS,
    )
}

/// Runs it.
pub fn main(arguments: &Arguments, setup: &Setup) -> Result<()> {
    let (mut ours, mut baseline) = (Power::default(), Power::default());
    for number in 0..arguments.cases {
        let choices = choices(arguments.seed, number);
        measure(
            &mut ours,
            &generate(&mut Unstructured::new(&choices), &Options::default()),
            RARITY,
        );
        measure(
            &mut baseline,
            &baseline_case(arguments.seed, number),
            RARITY / 2,
        );
    }
    println!("| | operators a case | swaps | seen |\n|---|--:|--:|--:|");
    for (name, power) in [("campaign", &ours), ("baseline", &baseline)] {
        println!(
            "| {name} | {} | {} | {} |",
            power.operators / power.cases,
            power.seen.total,
            power.seen
        );
    }
    println!(
        "\n| tier | proven | exited | engine's share | live operators a CPU-s | baseline's | ratio |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let time = Duration::from_secs(arguments.seconds);
    for engine in &arguments.engines {
        let tester = Tester::<Js>::open(&engine.parse()?, setup)?;
        let tier = *tester.tiers().last().context("it has no tier")?;
        let (rate, [proven, exited]) = our_rate(&tester, tier, arguments.seed, time)?;
        // The baseline has no probes, and is taken to reach the tier as often.
        let live = rate.cases * ours.live_per_case() * proven.ratio();
        let cases = baseline_rate(tester.tier(tier), arguments.seed, time)?;
        let plain = cases * baseline.live_per_case() * proven.ratio();
        let (share, ratio) = (100.0 * rate.engine_share, live / plain);
        println!(
            "| {engine} | {proven} | {exited} | {share:.0}% | {live:.0} | {plain:.0} | {ratio:.1} |"
        );
    }
    ours.print_breakdown();
    Ok(())
}

/// The rate of a campaign that minimises nothing, which on an engine with bugs would take most of
/// the time. Also the shares of functions that were proven in the tier, and that then left it.
fn our_rate(
    tester: &Tester<Js>,
    tier: TierId,
    seed: u64,
    time: Duration,
) -> Result<(Rate, [Share; 2])> {
    let (started, mut cases, mut in_engine) = (Instant::now(), 0, Duration::ZERO);
    let [mut ran, mut proven, mut exited] = [0; 3];
    let ((), cpu) = timed(tester, || {
        while started.elapsed() < time {
            let case = Js::generate(&choices(seed, cases), tester.options())?;
            let case = tester.add_probes(&case)?.unwrap_or(case);
            for judgement in tester.test(&tester.trial(case)?, &[tier])? {
                in_engine += judgement.cpu;
                ran += judgement.functions.ran;
                proven += judgement.functions.proven;
                exited += judgement.functions.exited;
            }
            cases += 1;
        }
        Ok(())
    })?;
    let rate = Rate {
        cases: cases as f64 / cpu.as_secs_f64(),
        engine_share: in_engine.div_duration_f64(cpu),
    };
    Ok((
        rate,
        [proven, exited].map(|hits| Share { hits, total: ran }),
    ))
}

/// Cases a CPU-second, when the tier's own command is run on each.
fn baseline_rate(tier: &TierRecord, seed: u64, time: Duration) -> Result<f64> {
    let file = tempfile::Builder::new().suffix(".js").tempfile()?;
    let words: Vec<_> = (tier.command.iter())
        .map(|word| word.replace("{file}", &file.path().to_string_lossy()))
        .collect();
    let (program, words) = words.split_first().context("the tier has no command")?;
    let now = || anyhow::Ok(cpu_time(RUSAGE_SELF)? + cpu_time(RUSAGE_CHILDREN)?);
    let (started, before, mut cases) = (Instant::now(), now()?, 0);
    while started.elapsed() < time {
        let script = baseline_case(seed, cases);
        std::fs::write(file.path(), print(&script))?;
        let output = Command::new(program)
            .args(words)
            .envs(&tier.environment)
            .output()?;
        let lines = String::from_utf8_lossy(&output.stdout).lines().count();
        ensure!(
            lines == run(&script, USUAL_STEPS).lines.len(),
            "{program} did not finish case {cases}"
        );
        cases += 1;
    }
    Ok(cases as f64 / (now()? - before).as_secs_f64())
}

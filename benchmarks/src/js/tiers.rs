//! The core's JavaScript tiers: on test262, beside jsc's on generated cases, and beside node on kernels.

use super::test262;
use crate::tally::geometric_mean;
use crate::{cpu_time, timed};
use anyhow::{Result, ensure};
use nix::sys::resource::UsageWho::{self, RUSAGE_CHILDREN, RUSAGE_SELF};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use tierdiff::js::Js;
use tierdiff::{Language, Setup, Tester, Verdict};
use tierdiff_generators::choices;
use tierdiff_jit_js::{Engine, Guard, Settings, Tier};
use tierdiff_languages::js::{read, scope::resolve};

macro_rules! kernels {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../programs/js/", $name, ".js")))),*] };
}

/// Each defines `run`.
const KERNELS: [(&str, &str); 9] =
    kernels!("hash" "mandelbrot" "divisors" "sieve" "matrix" "sort" "bodies" "methods" "trees");
/// The first compiles each function before it has run, and the others once it has.
const TEST262_SETTINGS: [&str; 3] = [
    "thresholds=0+0",
    "thresholds=1+1",
    "thresholds=1+1 collect=1 exit=5",
];

/// What to measure.
#[derive(clap::Subcommand)]
pub enum Arguments {
    /// Runs the test262 tests that stay inside the subset on every tier
    Test262 {
        /// A test262 checkout
        checkout: PathBuf,
        /// Folders under its `test`
        #[arg(default_values = test262::FOLDERS)]
        folders: Vec<String>,
    },
    /// What the four tiers cost on generated cases, beside those of jsc
    Cost {
        /// How many cases
        #[arg(long, default_value_t = 100)]
        cases: u64,
    },
    /// Which guards fail in generated cases, under the settings that a campaign varies
    Guards {
        /// How many cases
        #[arg(long, default_value_t = 300)]
        cases: u64,
    },
    /// How fast `interp`, `optimizing` and node run nine kernels
    Kernels,
}

/// Runs it.
pub fn main(arguments: &Arguments, setup: &Setup) -> Result<()> {
    match arguments {
        Arguments::Test262 { checkout, folders } => conformance(checkout, folders),
        Arguments::Cost { cases } => cost(*cases, setup),
        Arguments::Guards { cases } => guards(*cases),
        Arguments::Kernels => speed(),
    }
}

fn conformance(checkout: &Path, folders: &[String]) -> Result<()> {
    let (tests, mut engine, mut failures) = (test262::tests(checkout, folders)?, Engine::new()?, 0);
    let scripts = Vec::from_iter(tests.iter().map(|test| resolve(test.script.clone())));
    println!("| tier | settings | runs | passed | in the tier |\n|---|---|--:|--:|--:|");
    for (&tier, settings) in Tier::ALL
        .iter()
        .flat_map(|tier| TEST262_SETTINGS.map(|it| (tier, it)))
    {
        let (mut passed, mut proven) = (0, 0);
        for (test, script) in tests.iter().zip(&scripts) {
            let run = engine.run(script, tier, &settings.parse()?)?;
            proven += usize::from(run.statistics.has_reached_tier);
            let end = run.end.clone();
            match test262::judge(test, &run.into_observation()) {
                true => passed += 1,
                false => eprintln!("{} in {} with {settings}: {end:?}", test.name, tier.name()),
            }
        }
        println!(
            "| `{}` | `{settings}` | {} | {passed} | {proven} |",
            tier.name(),
            tests.len()
        );
        failures += tests.len() - passed;
    }
    ensure!(failures == 0, "{failures} runs failed");
    Ok(())
}

fn generated(number: u64) -> Result<<Js as Language>::Case> {
    Js::generate(&choices(1, number), &Default::default())
}

/// The engines take turns, each case runs on all of an engine's tiers at once, and the oracle's time is left out.
fn cost(cases: u64, setup: &Setup) -> Result<()> {
    let open = |engine: &str| Tester::<Js>::open(&engine.parse()?, setup);
    let testers = [
        open("core:interp,baseline,speculative,optimizing")?,
        open("jsc")?,
    ];
    let mut totals = [Duration::ZERO; 2];
    for number in 0..cases {
        for (tester, total) in testers.iter().zip(&mut totals) {
            let case = generated(number)?;
            let trial = tester.trial(tester.add_probes(&case)?.unwrap_or(case))?;
            let (judgements, time) = timed(tester, || tester.test(&trial, tester.tiers()))?;
            let is_sound =
                tester.name() == "jsc" || judgements.iter().all(|it| it.verdict == Verdict::Agree);
            ensure!(is_sound, "the core is wrong on case {number}");
            *total += time;
        }
    }
    println!("| engine | tiers | CPU-ms per case |\n|---|--:|--:|");
    for (tester, total) in testers.iter().zip(totals) {
        println!(
            "| {} | {} | {:.1} |",
            tester.name(),
            tester.tiers().len(),
            1e3 * total.as_secs_f64() / cases as f64
        );
    }
    println!(
        "\nThe core takes {:.3} of jsc's time.",
        totals[0].div_duration_f64(totals[1])
    );
    Ok(())
}

fn guards(cases: u64) -> Result<()> {
    let (mut engine, mut exits) = (Engine::new()?, [0; Guard::ALL.len()]);
    println!(
        "| tier | CPU-ms per case | functions | proven | compilations | forced exits | inlined exits | collections |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for &tier in Tier::ALL {
        let (mut totals, mut time) = ([0; 6], 0.0);
        for number in 0..cases {
            let (script, settings) = (
                resolve(read(generated(number)?.text())?),
                Settings::varied(number, None),
            );
            let (run, seconds) =
                measured(RUSAGE_SELF, || Ok(engine.run(&script, tier, &settings)?))?;
            let it = run.statistics;
            let counts = [
                it.ran,
                it.proven,
                it.compilations.iter().sum(),
                it.forced_exits,
                it.inlined_exits,
                it.collections,
            ];
            totals
                .iter_mut()
                .zip(counts)
                .for_each(|(total, count)| *total += count);
            exits
                .iter_mut()
                .zip(it.exits)
                .for_each(|(total, count)| *total += count);
            time += seconds;
        }
        println!(
            "| `{}` | {:.2} | {} |",
            tier.name(),
            1e3 * time / cases as f64,
            totals.map(|it| it.to_string()).join(" | ")
        );
    }
    println!("\n| guard | failures |\n|---|--:|");
    Guard::ALL
        .iter()
        .zip(exits)
        .for_each(|(guard, count)| println!("| {} | {count} |", guard.name()));
    Ok(())
}

fn measured<T>(who: UsageWho, work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let before = cpu_time(who)?;
    let result = work()?;
    Ok((result, (cpu_time(who)? - before).as_secs_f64()))
}

/// What a kernel gives, and the milliseconds for each round that the second count has more. Each time is the least of three.
fn per_round(
    kernel: &str,
    counts: [u32; 2],
    who: UsageWho,
    mut run: impl FnMut(&str) -> Result<String>,
) -> Result<(String, f64)> {
    let (mut printed, mut least) = (String::new(), [f64::INFINITY; 2]);
    for index in [0, 1].repeat(3) {
        let count = counts[index];
        let text = format!(
            "{kernel} let last; for (let i = 0; i < {count}; i++) last = run(); console.log('' + last);"
        );
        let seconds;
        (printed, seconds) = measured(who, || run(&text))?;
        least[index] = least[index].min(seconds);
    }
    Ok((
        printed,
        1e3 * (least[1] - least[0]) / f64::from(counts[1] - counts[0]),
    ))
}

fn speed() -> Result<()> {
    let (mut engine, mut rows) = (Engine::new()?, Vec::new());
    println!(
        "| kernel | `interp` | `optimizing` | node | times as fast as `interp` | of node's time |\n|---|--:|--:|--:|--:|--:|"
    );
    let show = |name: &str, [interp, optimizing, node]: [f64; 3]| {
        println!(
            "| {name} | {interp:.1} | {optimizing:.2} | {node:.2} | {:.1} | {:.2} |",
            interp / optimizing,
            optimizing / node
        );
    };
    for (name, kernel) in KERNELS {
        let mut on_core = |tier, counts| {
            per_round(kernel, counts, RUSAGE_SELF, |text| {
                Ok(engine
                    .run(&resolve(read(text)?), tier, &Settings::default())?
                    .lines
                    .concat())
            })
        };
        let (interp, optimizing) = (
            on_core(Tier::Interp, [0, 1])?,
            on_core(Tier::Optimizing, [1, 21])?,
        );
        let node = per_round(kernel, [1, 21], RUSAGE_CHILDREN, |text| {
            Ok(
                String::from_utf8(Command::new("node").args(["-e", text]).output()?.stdout)?
                    .trim()
                    .into(),
            )
        })?;
        ensure!(
            interp.0 == node.0 && optimizing.0 == node.0,
            "the engines disagree on {name}"
        );
        show(name, *rows.push_mut([interp.1, optimizing.1, node.1]));
    }
    show(
        "geometric mean",
        [0, 1, 2].map(|column| geometric_mean(rows.iter().map(|row| row[column]))),
    );
    Ok(())
}

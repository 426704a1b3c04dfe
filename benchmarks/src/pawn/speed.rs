//! The CPU time of whole runs, loading and compiling included. Every run must print the same.

use super::real::{Tools, files_under};
use crate::cpu_time;
use anyhow::{Result, ensure};
use nix::sys::resource::UsageWho;
use std::path::Path;
use tierdiff_jit_pawn::{Runtime, Settings, Tier};
use tierdiff_languages::pawn::Verified;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    tools: Tools,
    /// How many runs each time is the least of
    #[arg(long, default_value_t = 3)]
    runs: u32,
    /// Times the two interpreters too, which takes about a minute for each run
    #[arg(long)]
    interpreters: bool,
}

/// spshell with these options, or a tier of the core.
#[derive(Clone, Copy)]
enum Runner {
    Real(&'static [&'static str]),
    Core(Tier),
}

/// The first is the yardstick, and the last two interpret.
const RUNNERS: [(&str, Runner); 5] = [
    ("real JIT", Runner::Real(&[])),
    ("`baseline`", Runner::Core(Tier::Baseline)),
    ("`optimizing`", Runner::Core(Tier::Optimizing)),
    ("real interpreter", Runner::Real(&["-i"])),
    ("`interp`", Runner::Core(Tier::Interp)),
];

impl Runner {
    /// The transcript, and the seconds.
    fn run(self, tools: &Tools, smx: &Path) -> Result<(String, f64)> {
        let now =
            || anyhow::Ok(cpu_time(UsageWho::RUSAGE_SELF)? + cpu_time(UsageWho::RUSAGE_CHILDREN)?);
        let before = now()?;
        let transcript = match self {
            Self::Real(options) => tools.transcript(smx, options)?,
            Self::Core(tier) => {
                let plugin = Verified::load(&std::fs::read(smx)?)?;
                Runtime::new()?
                    .run(&plugin, tier, &Settings::default())?
                    .transcript()
            }
        };
        Ok((transcript, (now()? - before).as_secs_f64()))
    }
}

pub fn main(
    Arguments {
        tools,
        runs,
        interpreters,
    }: &Arguments,
) -> Result<()> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let includes = [here.join("../languages/tests/pawn/programs")];
    let mut sources = files_under(&includes[0])?;
    sources.retain(|path| {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("bench_"))
    });
    sources.extend(files_under(&here.join("programs/pawn"))?);
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "sp"));

    let runners = &RUNNERS[..if *interpreters { 5 } else { 3 }];
    let names = Vec::from_iter(runners.iter().map(|runner| runner.0));
    println!(
        "| program | {} |\n|---|{}",
        names.join(" | "),
        "---|".repeat(names.len())
    );
    let (scratch, mut logarithms) = (tempfile::tempdir()?, vec![0.0; runners.len()]);
    for source in &sources {
        let smx = scratch.path().join("program.smx");
        tools.compile(source, &includes, &smx)?;
        let (mut expected, mut least) = (None, vec![f64::INFINITY; runners.len()]);
        // Taking turns spreads the noise of a shared machine over all alike.
        for _ in 0..*runs {
            for (&(name, runner), least) in runners.iter().zip(&mut least) {
                let (transcript, seconds) = runner.run(tools, &smx)?;
                let expected = expected.get_or_insert_with(|| transcript.clone());
                ensure!(
                    transcript == *expected,
                    "{}: {name} printed {transcript:?}",
                    source.display()
                );
                *least = least.min(seconds);
            }
        }
        print!("| {} |", source.file_stem().unwrap_or_default().display());
        for (seconds, sum) in least.iter().zip(&mut logarithms) {
            print!(" {:.0} ms |", 1000.0 * seconds);
            *sum += (least[0] / seconds).ln();
        }
        println!();
    }
    let means = logarithms
        .iter()
        .map(|sum| format!(" {:.2} |", (sum / sources.len() as f64).exp()));
    println!("| speed, geometric mean |{}", String::from_iter(means));
    Ok(())
}

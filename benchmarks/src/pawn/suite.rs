//! Each test of a SourcePawn checkout that has an expected output, against what spshell gives.

use super::real::{Tools, files_under};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use tierdiff_jit_pawn::{Runtime, Settings, Tier};
use tierdiff_languages::pawn::Verified;

const ORACLE_STEPS: u64 = 1 << 30;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    tools: Tools,
    /// The root of a checkout of SourcePawn 1.12
    checkout: PathBuf,
}

pub fn main(Arguments { tools, checkout }: &Arguments) -> Result<()> {
    let includes = ["tests", "include"].map(|folder| checkout.join(folder));
    let mut tests = files_under(&includes[0])?;
    tests.retain(|path| path.extension().is_some_and(|extension| extension == "out"));
    let (scratch, mut runtime) = (tempfile::tempdir()?, Runtime::new()?);
    let (mut failures, mut inconclusive) = (0, 0);
    for test in &tests {
        let (source, mut smx) = (test.with_extension("sp"), test.with_extension("smx"));
        if source.exists() {
            smx = scratch.path().join("test.smx");
            tools.compile(&source, &includes, &smx)?;
        }
        let (expected, plugin) = (
            tools.transcript(&smx, &[])?,
            Verified::load(&std::fs::read(&smx)?)?,
        );
        let oracle = tierdiff_oracles::pawn::run(&plugin, ORACLE_STEPS).run;
        let mut runs = Vec::from_iter(oracle.exit_code().map(|_| ("oracle", oracle)));
        inconclusive += usize::from(runs.is_empty());
        for &tier in Tier::ALL {
            runs.push((
                tier.name(),
                runtime.run(&plugin, tier, &Settings::default())?,
            ));
        }
        for (name, run) in runs.iter().filter(|(_, run)| run.transcript() != expected) {
            println!(
                "{}: {name} gave {:?}, and spshell {expected:?}",
                test.display(),
                run.transcript()
            );
            failures += 1;
        }
    }
    println!(
        "{} tests, {failures} runs unlike spshell's, {inconclusive} without one meaning",
        tests.len()
    );
    ensure!(failures == 0 && !tests.is_empty(), "the suite did not pass");
    Ok(())
}

//! `tierdiff exec`.

use super::frontend;
use super::selection::FaultArgument;
use crate::{EngineSpec, Host, Language, Setup, Tester};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The program
    file: PathBuf,
    /// A tier of the core, or `oracle`
    #[arg(long, value_name = "T")]
    tier: String,
    #[command(flatten)]
    fault: FaultArgument,
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    let Arguments { file, tier, fault } = arguments;
    frontend::of_file(&file)?.exec(&file, &tier, &fault.setup(host), output)
}

pub(super) fn file<L: Language>(
    file: &Path,
    tier: &str,
    setup: &Setup,
    output: &mut dyn Write,
) -> Result<u8> {
    let case = L::read_for(file, &[], &setup.host)?;
    ensure!(
        setup.model.fault().is_none(),
        "a fault of the oracle shows only where tiers are compared with it; use `run`"
    );
    let tester = if tier == "oracle" {
        ensure!(
            setup.fault.is_none(),
            "this fault does not change the oracle"
        );
        ensure!(
            setup.settings.is_none(),
            "--settings does not change the oracle"
        );
        None
    } else {
        let mut core = EngineSpec::named(EngineSpec::CORE);
        core.tiers.push(tier.into());
        Some(Tester::<L>::open(&core, setup)?)
    };
    let tier = tester.as_ref().map(|tester| (tester, tester.tiers()[0]));
    L::execute(case, tier, output).with_context(|| file.display().to_string())
}

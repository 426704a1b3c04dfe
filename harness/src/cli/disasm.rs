//! `tierdiff disasm`.

use super::selection::FaultArgument;
use super::{NOTHING_FOUND, frontend};
use crate::Host;
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The program
    file: PathBuf,
    /// A tier of the core
    #[arg(long, value_name = "T")]
    tier: String,
    #[command(flatten)]
    fault: FaultArgument,
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    let Arguments { file, tier, fault } = arguments;
    let listing = frontend::of_file(&file)?.disassemble(&file, &tier, &fault.setup(host))?;
    output.write_all(listing.as_bytes())?;
    Ok(NOTHING_FOUND)
}

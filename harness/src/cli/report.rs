//! `tierdiff report`.

use super::{frontend, notify, summary};
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folders of campaigns, or of earlier reports, in any order
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// A new or empty folder for their sum
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn main(Arguments { folders, out }: Arguments, output: &mut dyn Write) -> Result<u8> {
    let same_bug = |left: &str, right: &str| {
        frontend::LANGUAGES
            .iter()
            .any(|language| language.is_same_bug(left, right))
    };
    let merged = tierdiff_reports::merge(&folders, &out, &same_bug)?;
    for warning in merged.manifest().warnings() {
        notify(format_args!("note: {warning}"));
    }
    summary::write(merged.totals(), &out, output)
}

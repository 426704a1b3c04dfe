//! `tierdiff corpus`.

mod add;
#[cfg(feature = "core")]
mod distill;
pub(super) mod replay;

use super::NOTHING_FOUND;
use crate::Host;
use anyhow::Result;
use std::io::Write;
use std::path::PathBuf;
use tierdiff_reports::Corpus;

#[derive(clap::Subcommand)]
pub(super) enum Arguments {
    /// Add a finding or a file to a corpus, as a case that states its own result
    #[command(
        after_help = "Example: tierdiff corpus add tierdiff-out/1/findings/wasm-* --to regressions"
    )]
    Add(add::Arguments),
    /// Run a corpus on every tier of some engines
    #[command(
        after_help = "Example: tierdiff corpus replay regressions --engine jsc --junit results.xml"
    )]
    Replay(replay::Arguments),
    /// Add to a corpus the fewest of some cases that kill the same mutants as all of them
    #[cfg(feature = "core")]
    #[command(after_help = "Example: tierdiff corpus distill cases --to suite")]
    Distill(distill::Arguments),
    /// Write a corpus as a reproducible archive, with checksums and a licence
    #[command(
        after_help = "Example: tierdiff corpus export regressions -o regressions.tar.gz --licence LICENSE"
    )]
    Export {
        /// The corpus
        #[arg(value_name = "DIR")]
        corpus: PathBuf,
        /// A new .tar.gz file
        #[arg(short, long, value_name = "FILE")]
        out: PathBuf,
        /// The text of the licence [default: LICENSE in the corpus]
        #[arg(long, alias = "license", value_name = "FILE")]
        licence: Option<PathBuf>,
    },
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    match arguments {
        Arguments::Add(arguments) => add::main(arguments, host, output),
        Arguments::Replay(arguments) => replay::main(arguments, host, output),
        #[cfg(feature = "core")]
        Arguments::Distill(arguments) => distill::main(arguments, host, output),
        Arguments::Export {
            corpus,
            out,
            licence,
        } => {
            let corpus = Corpus::open(&corpus)?;
            corpus.export(&out, licence.as_deref())?;
            writeln!(
                output,
                "{}: {} cases",
                out.display(),
                corpus.exhibits().len()
            )?;
            Ok(NOTHING_FOUND)
        }
    }
}

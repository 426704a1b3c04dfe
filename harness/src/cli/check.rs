//! `tierdiff check`.

use super::selection::{EngineArguments, FaultArgument};
use super::{FAILED, FOUND, NOTHING_FOUND, notify};
use crate::check::{self, Check, Row};
use crate::wasm::Wasm;
use crate::{EngineSpec, Host, Setup, Verdict};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

#[derive(clap::Subcommand)]
pub(super) enum Arguments {
    /// Sweep every operation at each width and signedness, in every operand form
    Widths {
        #[command(flatten)]
        engines: EngineArguments,
        #[command(flatten)]
        options: Options,
    },
    /// Call into and out of the core's code under the System V and Microsoft x64 conventions
    Abi {
        /// Only `core` has conventions that tierdiff can reach
        #[arg(long, value_name = "E", value_parser = [EngineSpec::CORE])]
        engine: Option<String>,
        #[command(flatten)]
        fault: FaultArgument,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(clap::Args)]
pub(super) struct Options {
    /// Write the CSV to this file, and the summary to standard output in its place
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Check only the operations whose names contain this, as in `rotate` or `i64.`
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Decides the random operands
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    match arguments {
        Arguments::Widths { engines, options } => {
            let selection = engines.select(host)?;
            options.report(&selection.setup, output, |check| {
                let testers = selection.testers::<Wasm>()?;
                let mut rows = check.references();
                #[cfg(feature = "core")]
                if selection.specs.iter().any(|it| it.name == EngineSpec::CORE) {
                    rows.extend(check.macro_assembler()?);
                }
                rows.extend(check.operators(&testers)?);
                Ok(rows)
            })
        }
        Arguments::Abi { fault, options, .. } => {
            #[cfg(feature = "core")]
            let conventions = Check::conventions;
            #[cfg(not(feature = "core"))]
            let conventions = |_: &Check| anyhow::bail!("this tierdiff was built without the core");
            let setup = fault.setup(host);
            ensure!(
                setup.settings.is_none(),
                "--settings does not change this check"
            );
            options.report(&setup, output, conventions)
        }
    }
}

impl Options {
    fn report(
        self,
        setup: &Setup,
        output: &mut dyn Write,
        sweep: impl FnOnce(&Check) -> Result<Vec<Row>>,
    ) -> Result<u8> {
        let file = self.out.as_deref().map(TableFile::prepare).transpose()?;
        let check = Check {
            setup: setup.clone(),
            seed: self.seed,
            only: self.only.unwrap_or_default(),
        };
        let rows = sweep(&check)?;
        ensure!(
            !rows.is_empty(),
            "no operation has `{}` in its name",
            check.only
        );
        let (table, summary) = (check::csv(&rows)?, check::summary(&rows));
        if let Some(file) = file {
            writeln!(output, "{summary}")?;
            file.write(&table)?;
        } else {
            output.write_all(&table)?;
            output.flush()?;
            notify(summary);
        }
        let verdicts = || rows.iter().map(|row| row.outcome.verdict);
        Ok(if verdicts().any(Verdict::is_bad) {
            FOUND
        } else if verdicts().any(|verdict| verdict == Verdict::Inconclusive) {
            FAILED
        } else {
            NOTHING_FOUND
        })
    }
}

/// A table that appears whole or not at all, and that replaces nothing but an earlier one.
struct TableFile<'a> {
    path: &'a Path,
    draft: NamedTempFile,
}

impl<'a> TableFile<'a> {
    /// Fails before the sweep, and not after it, if the file cannot be written.
    fn prepare(path: &'a Path) -> Result<Self> {
        let prepare = || {
            if path.try_exists()? {
                let header = check::csv(&[])?;
                let is_table = path.is_file() && {
                    let old = std::fs::read(path)?;
                    old.is_empty() || old.starts_with(&header)
                };
                ensure!(
                    is_table,
                    "it exists, and is not the table of an earlier check"
                );
            }
            let mut draft = tempfile::Builder::new();
            draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            Ok(draft.tempfile_in(path.parent().context("it is not a file's name")?)?)
        };
        let draft = prepare().with_context(|| path.display().to_string())?;
        Ok(TableFile { path, draft })
    }

    fn write(mut self, table: &[u8]) -> Result<()> {
        let written = self.draft.write_all(table);
        let written = written.and_then(|()| Ok(self.draft.persist(self.path).map(drop)?));
        written.with_context(|| self.path.display().to_string())
    }
}

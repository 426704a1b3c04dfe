//! The real compiler and shell, as a yardstick.

use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use tierdiff_languages::pawn::without_traces;

#[derive(clap::Args)]
pub struct Tools {
    /// The folder with spcomp and spshell of SourcePawn 1.12
    #[arg(long, value_name = "DIR")]
    sourcepawn: PathBuf,
}

impl Tools {
    pub fn compile(&self, source: &Path, includes: &[PathBuf], smx: &Path) -> Result<()> {
        let mut spcomp = Command::new(self.sourcepawn.join("spcomp"));
        for folder in includes {
            spcomp.arg("-i").arg(folder);
        }
        crate::programs::output_of(spcomp.arg(source).arg("-o").arg(smx)).map(drop)
    }

    /// What [`Run::transcript`](tierdiff_languages::pawn::Run::transcript) should be.
    pub fn transcript(&self, smx: &Path, options: &[&str]) -> Result<String> {
        let mut spshell = Command::new(self.sourcepawn.join("spshell"));
        let output = spshell.arg("-w").args(options).arg(smx).output();
        let output = output.with_context(|| format!("cannot run {spshell:?}"))?;
        let code = output
            .status
            .code()
            .with_context(|| format!("{spshell:?}: {}", output.status))?;
        Ok(format!(
            "{}exit {code}\n",
            without_traces(&String::from_utf8_lossy(&output.stdout))
        ))
    }
}

/// The files of a folder, and of those within it, in order.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        match entry?.path() {
            path if path.is_dir() => files.extend(files_under(&path)?),
            path => files.push(path),
        }
    }
    files.sort();
    Ok(files)
}

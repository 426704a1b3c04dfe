//! SourcePawn's compiler.

use crate::process::is_crash;
use crate::{Ending, EngineSpec, Host, Process};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;

const NAMES: [&str; 2] = ["spcomp", "spcomp64"];
/// What the source is called while it is compiled. It would hide an include of that name.
const INPUT: &str = "tierdiff-input.sp";
/// The CPU time that it may take over a user's file.
const LIMIT: Duration = Duration::from_secs(20);
const QUOTED_ERRORS: usize = 5;
/// What it says when it has caught itself out, as by verifying the code that it has just made.
const OWN_FAULTS: [&str; 2] = ["Binary validation failed", "internal compiler error"];

pub struct Spcomp {
    pub program: PathBuf,
    host: Host,
}

impl Spcomp {
    /// The one in a folder.
    pub fn within(folder: &Path, host: &Host) -> Result<Spcomp> {
        let found = NAMES
            .iter()
            .find_map(|name| which::which(folder.join(name)).ok());
        let program = found.with_context(|| format!("{} has no spcomp", folder.display()))?;
        Ok(Spcomp {
            program,
            host: host.clone(),
        })
    }

    /// That of the first of these engines that is SourcePawn, or else the one that is installed.
    pub fn among(engines: &[EngineSpec], host: &Host) -> Result<Spcomp> {
        if let Some(shell) = engines
            .iter()
            .find_map(|spec| super::spshell(spec).transpose())
        {
            return Self::within(shell?.parent().unwrap_or(Path::new("")), host);
        }
        let program = NAMES.iter().find_map(|name| which::which(name).ok());
        let program = program.context(match engines {
            [] => "put spcomp on the PATH",
            _ => "put spcomp on the PATH, or give --engine sourcepawn=DIR",
        })?;
        Ok(Spcomp {
            program,
            host: host.clone(),
        })
    }

    /// Compiles in a folder of its own, with the includes of another.
    pub fn compile_once(&self, source: &[u8], includes: &Path) -> Result<Result<Vec<u8>, Ending>> {
        let folder = TempDir::with_prefix("tierdiff-")?;
        Ok(self
            .compile(source, Some(includes), folder.path(), LIMIT)?
            .0)
    }

    /// The `.smx` file or how it failed to make one, and the CPU time that it took.
    pub fn compile(
        &self,
        source: &[u8],
        includes: Option<&Path>,
        folder: &Path,
        limit: Duration,
    ) -> Result<(Result<Vec<u8>, Ending>, Duration)> {
        let (input, output) = (folder.join(INPUT), folder.join("plugin.smx"));
        std::fs::write(&input, source).with_context(|| input.display().to_string())?;
        let mut command = Command::new(&self.program);
        command
            .current_dir(folder)
            .args([INPUT, "-o", "plugin.smx", "-z0"]);
        for includes in includes
            .into_iter()
            .flat_map(|it| [it.into(), it.join("include")])
        {
            command.arg("-i").arg::<PathBuf>(includes);
        }
        let mut process = Process::start(&self.host, &mut command)?;
        let made = process.finish(limit).and_then(|(status, said)| {
            let said = String::from_utf8_lossy(&said);
            let errors = said.lines().filter(|line| line.contains("error"));
            let errors = errors
                .take(QUOTED_ERRORS)
                .map(|line| line.replace(&format!("{INPUT}("), "(line "));
            let errors = Vec::from_iter(errors).join("\n");
            if status.success() {
                let nothing = |_| Ending::Unsupported("spcomp wrote nothing".into());
                return std::fs::read(&output).map_err(nothing);
            }
            let words = match process.death() {
                Ending::Crashed(words) => words + "\n" + &errors,
                ending => return Err(ending),
            };
            let is_own_fault = |line: &&str| OWN_FAULTS.iter().any(|fault| line.contains(fault));
            Err(match words.lines().find(is_own_fault) {
                // Where in the file it was, and any warnings, differ from case to case.
                Some(line) => Ending::Crashed(format!(
                    "spcomp: {}",
                    line.rsplit(": ").next().unwrap_or(line)
                )),
                None if is_crash(status) => Ending::Crashed(format!("spcomp: {status}")),
                None => Ending::Unsupported(format!("spcomp refuses it:\n{errors}")),
            })
        });
        Ok((made, process.take_cpu_time()))
    }
}

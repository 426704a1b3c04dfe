//! Running spshell, which takes one file and exits.

use super::{COMPILING, SourcePawn};
use crate::engine::profile;
use crate::pawn::case::Form;
use crate::pawn::{Case, Pawn, Program};
use crate::{Ending, Host, Process, Request, Run, Worker};
use anyhow::{Context, Result};
use std::time::Duration;
use tempfile::TempDir;
use tierdiff_languages::pawn::{self, End, LoadError, without_traces};
use tierdiff_reports::TierRecord;

const TRACE_VARIABLE: &str = "SPEW_INTERP_OPS";
/// What would change a run if the user happened to have it set.
const VARIABLES: [&str; 3] = [TRACE_VARIABLE, "DISABLE_JIT", "VALIDATE_DEBUG_SECTIONS"];
/// The errors by which spshell turns down a function at its first call, and what they mean.
const REFUSALS: [(&str, &str); 3] = [
    (
        "Unknown error code 0",
        "the JIT has no code for one of its instructions",
    ),
    ("Invalid instruction", NOT_VERIFIED),
    ("Instruction contained invalid parameter", NOT_VERIFIED),
];
const NOT_VERIFIED: &str = "spshell's verifier refuses one of its functions";
const FAILED: &str = "Error executing main";
const NOT_LOADED: &str = "Could not load plugin";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tracing {
    Off,
    On,
}

pub struct Shell {
    engine: SourcePawn,
    host: Host,
    folder: TempDir,
    /// The last source that spcomp has compiled, with its bytecode.
    compiled: Option<(Vec<u8>, Vec<u8>)>,
    /// That of the processes since the last run was accounted for.
    cpu: Duration,
}

/// Whether output starts with a line such as `  [00002:0000] proc`.
fn is_traced(stdout: &str) -> bool {
    let place = stdout
        .strip_prefix("  [")
        .and_then(|rest| rest.split_once("] "));
    let offsets = place.and_then(|(place, _)| place.split_once(':'));
    offsets
        .is_some_and(|(code, function)| [code, function].iter().all(|it| it.parse::<u32>().is_ok()))
}

fn refusal(stdout: &str) -> Option<&'static str> {
    let is_reported = |(error, _): &(&str, &str)| stdout.contains(&pawn::Run::report(error));
    REFUSALS.into_iter().find(is_reported).map(|(_, why)| why)
}

/// A run, from spshell's output and exit code. An error that has ended `main` is reported last.
fn run_of(stdout: &str, code: i32, has_failed: bool) -> pawn::Run {
    let (output, report) = (without_traces(stdout), pawn::Run::report(""));
    let thrown = output.rsplit_once(report.trim_end_matches('\n'));
    let (output, end) = match thrown.filter(|_| has_failed) {
        Some((before, message)) => (before, End::Failed(message.trim_end().into())),
        None => (&output[..], End::Returned(code)),
    };
    let output = output.into();
    pawn::Run { output, end }
}

impl Shell {
    pub fn new(engine: SourcePawn, host: &Host) -> Result<Shell> {
        Ok(Shell {
            engine,
            host: host.clone(),
            folder: TempDir::with_prefix("tierdiff-").context("cannot make a temporary folder")?,
            compiled: None,
            cpu: Duration::ZERO,
        })
    }

    /// How a file ends, and whether it left a trace.
    pub fn run_file(
        &mut self,
        tier: &TierRecord,
        smx: &[u8],
        tracing: Tracing,
        limit: Duration,
    ) -> Result<(Ending, bool)> {
        let file = self.folder.path().join("case.smx");
        std::fs::write(&file, smx).with_context(|| file.display().to_string())?;
        let mut command = profile::command(tier, &file);
        for name in VARIABLES
            .into_iter()
            .filter(|&it| !tier.environment.contains_key(it))
        {
            command.env_remove(name);
        }
        command.envs((tracing == Tracing::On).then_some((TRACE_VARIABLE, "1")));
        let mut process = Process::start(&self.host, &mut command)?;
        let ended = process.finish(limit);
        self.cpu += process.take_cpu_time();
        let (status, stdout) = match ended {
            Ok(ended) => ended,
            // It has printed more than is kept, which a program may well do.
            Err(Ending::Crashed(why)) => return Ok((Ending::Abandoned(why), false)),
            Err(ending) => return Ok((ending, false)),
        };
        let stdout = String::from_utf8_lossy(&stdout);
        let ending = match (status.code(), process.death()) {
            (Some(1), Ending::Crashed(words))
                if stdout.is_empty() && words.contains(NOT_LOADED) =>
            {
                let why = words.rsplit(".smx: ").next().unwrap_or_default();
                Ending::Unsupported(format!("spshell does not load it: {why}"))
            }
            (Some(_), _) if let Some(why) = refusal(&stdout) => Ending::Unsupported(why.into()),
            (Some(code), words) => Ending::Finished {
                observation: run_of(&stdout, code, words.to_string().contains(FAILED))
                    .observation(),
                proven: (tracing == Tracing::On).then_some(true),
            },
            // The program's own output is no part of how the shell died.
            (None, Ending::Crashed(_)) => Ending::Crashed(status.to_string()),
            (None, ending) => ending,
        };
        Ok((ending, is_traced(&stdout)))
    }

    /// What spcomp makes of a case.
    fn compile(
        &mut self,
        case: &Case,
        smx: &[u8],
        limit: Duration,
    ) -> Result<Result<Vec<u8>, Ending>> {
        let spcomp = match &self.engine.spcomp {
            Ok(spcomp) => spcomp,
            Err(why) => return Ok(Err(Ending::Unsupported(why.clone()))),
        };
        let includes = match &case.form {
            // Only spcomp writes such a file, and a JIT may take no other.
            Form::Bytecode(binary) if matches!(binary.plugin, Err(LoadError::TooNew(_))) => {
                return Ok(Ok(smx.into()));
            }
            Form::Text(text)
                if !smx.is_empty()
                    && text
                        .compiler
                        .as_ref()
                        .is_some_and(|it| it.program == spcomp.program) =>
            {
                return Ok(Ok(smx.into()));
            }
            Form::Text(text) if !smx.is_empty() && text.tells_time() => {
                let why = "a second spcomp would give it another time";
                return Ok(Err(Ending::Unsupported(why.into())));
            }
            Form::Text(text) => Some(&*text.folder),
            _ => None,
        };
        let Some(source) = case.source() else {
            return Ok(Err(Ending::Unsupported("it has no source".into())));
        };
        if let Some((_, smx)) = self
            .compiled
            .as_ref()
            .filter(|(last, _)| *last == source && includes.is_none())
        {
            return Ok(Ok(smx.clone()));
        }
        let (made, cpu) = spcomp.compile(&source, includes, self.folder.path(), limit)?;
        self.cpu += cpu;
        self.compiled = made.clone().ok().map(|smx| (source, smx));
        Ok(made)
    }

    pub fn run_tier(
        &mut self,
        program: &Program,
        tier: &TierRecord,
        limit: Duration,
    ) -> Result<Run> {
        let smx = match (&program.case, tier.name.starts_with(COMPILING)) {
            (Some(case), true) => self.compile(case, &program.smx, limit)?,
            (None, true) => Err(Ending::Unsupported("it has no source".into())),
            (_, false) if program.smx.is_empty() => {
                Err(Ending::Unsupported("spcomp made no bytecode".into()))
            }
            (_, false) => Ok(program.smx.clone()),
        };
        let tracing = if tier.proof.is_some() {
            Tracing::On
        } else {
            Tracing::Off
        };
        let ending = match smx.map(|smx| self.run_file(tier, &smx, tracing, limit)) {
            Ok(ran) => match ran? {
                (_, true) if tracing == Tracing::On => Ending::Unsupported(
                    "the JIT does not take this file, and leaves it to the interpreter".into(),
                ),
                (ending, _) => ending,
            },
            Err(ending) => ending,
        };
        Ok(Run::new(ending, std::mem::take(&mut self.cpu)))
    }
}

impl Worker<Pawn> for Shell {
    fn run(&mut self, request: &Request<'_, Pawn>, runs: &mut Vec<Run>) -> Result<()> {
        let record = self.engine.record.clone();
        for tier in request.tiers {
            let run = self.run_tier(request.program, &record.tiers[tier.0], request.limit)?;
            if runs.push_mut(run).ending.is_fatal() {
                break;
            }
        }
        Ok(())
    }
}

//! A plain command as an engine: given a module, it calls each export in order and prints a line.

use super::Wasm;
use crate::engine::profile::{self, Profile};
use crate::{Ending, Engine, Failure, Host, Process, Request, Run, Standalone, TierId, Worker};
use anyhow::{Context, Result, ensure};
use regex_lite::{Captures, Regex};
use std::process::ExitStatus;
use std::time::Duration;
use tempfile::NamedTempFile;
use tierdiff_languages::observation::{Doubt, Observation, Outcome};
use tierdiff_languages::wasm::{Binary, Script, Step, ValType, Value};
use tierdiff_reports::{EngineRecord, TierRecord};

pub struct CommandEngine {
    pub record: EngineRecord,
    pub pattern: Regex,
}

/// The pattern of a line that tells how one call ended.
pub fn pattern(profile: &Profile) -> Result<Regex> {
    let pattern = profile.result.as_ref().context("`result` is missing")?;
    let pattern = Regex::new(pattern).context("`result` is not a regular expression")?;
    let has_values = pattern.capture_names().any(|name| name == Some("values"));
    ensure!(has_values, "`result` has no group named `values`");
    Ok(pattern)
}

impl Engine<Wasm> for CommandEngine {
    fn record(&self) -> &EngineRecord {
        &self.record
    }

    fn start(&self, host: &Host, tier: TierId) -> Result<Box<dyn Worker<Wasm>>> {
        Ok(Box::new(CommandWorker {
            host: host.clone(),
            tier: self.record.tiers[tier.0].clone(),
            pattern: self.pattern.clone(),
            file: NamedTempFile::with_suffix("-tierdiff.wasm")?,
        }))
    }

    fn standalone(&self, failure: &Failure<'_, Wasm>) -> Result<Option<Standalone>> {
        let tier = &self.record.tiers[failure.judgement.tier.0];
        let module = self_contained(&failure.trial.program);
        Ok(module.map(|module| Standalone::new(tier, "bug.wasm", module.bytes().into())))
    }
}

struct CommandWorker {
    host: Host,
    tier: TierRecord,
    pattern: Regex,
    file: NamedTempFile,
}

impl Worker<Wasm> for CommandWorker {
    fn run(&mut self, request: &Request<'_, Wasm>, runs: &mut Vec<Run>) -> Result<()> {
        let Some(module) = self_contained(request.program) else {
            let why = "a command runs one module that has no imports, and passes no arguments";
            let (ending, cpu) = (Ending::Unsupported(why.into()), Duration::ZERO);
            runs.push(Run::new(ending, cpu));
            return Ok(());
        };
        let path = self.file.path();
        std::fs::write(path, module.bytes()).with_context(|| path.display().to_string())?;
        let mut process = Process::start(&self.host, &mut profile::command(&self.tier, path))?;
        let ending = match process.finish(request.limit) {
            Ok((status, output)) => {
                let output = String::from_utf8_lossy(&output);
                let observation = self.observe(request.program, &output);
                conclude(request.program, observation, status, &mut process)
            }
            Err(ending) => ending,
        };
        let cpu = process.take_cpu_time();
        runs.push(Run::new(ending, cpu));
        Ok(())
    }
}

/// The script's module, if the script is just what the command does with it.
fn self_contained(script: &Script) -> Option<&Binary> {
    fn calls(script: &Script) -> impl Iterator<Item = &Step> {
        let looks = |s: &&Step| matches!(s, Step::ReadGlobal { .. } | Step::ReadMemory { .. });
        script.steps.iter().filter(move |step| !looks(step))
    }
    let binary = script.binaries().next()?;
    let plain = calls(script).all(|step| match step {
        Step::Instantiate { imports, .. } => imports.is_empty(),
        Step::Call(call) => call.args.is_empty(),
        _ => true,
    });
    let own = Script::of_module(binary).ok()?;
    (plain && calls(&own).eq(calls(script))).then_some(binary)
}

impl CommandWorker {
    /// An event for each step, up to the first call that has no line.
    fn observe(&self, script: &Script, output: &str) -> Observation {
        let mut lines = output.lines().filter_map(|l| self.pattern.captures(l));
        let outcomes = script.steps.iter().map_while(|step| match step {
            Step::Instantiate { .. } => Some(Outcome::Values(Vec::new())),
            Step::Call(call) => Some(outcome(&lines.next()?, &call.results)),
            _ => Some(Outcome::Unseen),
        });
        let events = outcomes.map(Into::into).collect();
        Observation { events }
    }
}

fn outcome(line: &Captures<'_>, types: &[ValType]) -> Outcome {
    if let Some(trap) = line.name("trap") {
        return match trap.as_str().to_lowercase().contains("stack") {
            true => Outcome::Inconclusive(Doubt::StackExhausted),
            false => Outcome::Trap(None),
        };
    }
    let words = line.name("values").map_or("", |values| values.as_str());
    let words = words
        .split([',', ' ', '\t'])
        .filter(|word| !word.is_empty());
    let values = words.zip(types).map_while(|(word, &ty)| value(word, ty));
    Outcome::Values(values.collect())
}

/// Printed floats are rounded, and references have no common form, so only integers count.
fn value(word: &str, ty: ValType) -> Option<Value> {
    if !ty.is_int() {
        return Some(Value::any(ty));
    }
    let digits = word.split(':').find(|part| *part != ty.to_string())?;
    let number = match digits.strip_prefix("0x") {
        Some(hexadecimal) => i128::from_str_radix(hexadecimal, 16),
        None => digits.parse(),
    };
    Some(Value::new(ty, number.ok()? as u64))
}

fn conclude(
    script: &Script,
    mut observation: Observation,
    status: ExitStatus,
    process: &mut Process,
) -> Ending {
    let orderly = !crate::process::is_crash(status);
    let events = &mut observation.events;
    let complete = events.len() == script.steps.len();
    let last = events.last().map(|event| &event.outcome);
    let trapped = matches!(last, Some(Outcome::Trap(_) | Outcome::Inconclusive(_)));
    let answered = script.steps[..events.len()]
        .iter()
        .any(|s| matches!(s, Step::Call(_)));
    match status.code() {
        // Some runtimes stop at the first trap, with any exit code.
        Some(_) if trapped => events.resize(script.steps.len(), Outcome::Unseen.into()),
        Some(0) => {}
        Some(_) if orderly && complete && answered => {}
        Some(_) if orderly && !answered => {
            return Ending::Unsupported(process.death().to_string());
        }
        _ => return process.death(),
    }
    Ending::Finished {
        observation,
        proven: None,
    }
}

//! What a case must show, and running one as a plain runtime would.

use super::case::{self, Binary, Form};
use super::{Case, Pawn, Program};
use crate::{Reference, Tester, TierId, Trial};
use anyhow::{Result, anyhow, bail, ensure};
use std::io::Write;
use std::sync::Arc;
use tierdiff_languages::observation::{Doubt, Observation, Outcome};
use tierdiff_languages::pawn::{Run, RunError};
use tierdiff_oracles::pawn::source::Evaluator;

/// Enough for a program that a JIT takes some tenths of a second over.
const USUAL_STEPS: u64 = 300_000_000;
/// What the step after the last line is called.
pub const END: &str = "the end";

pub fn trial(case: Case, steps: Option<u64>) -> Result<Trial<Pawn>> {
    let binary = case.binary()?;
    let mut program = Program::of(
        binary
            .as_ref()
            .map(|it| it.file.clone())
            .unwrap_or_default(),
    );
    program.case = Some(case.clone());
    let mut trial = Trial {
        case,
        reference: Reference::Missing(String::new()),
        cut_short: None,
        exhausting_steps: Vec::new(),
        steps: steps.unwrap_or(0),
        // Each opcode and each operand takes four bytes, where wasm has about one.
        bytes: program.smx.len() / 4,
        notes: Vec::new(),
        program,
    };
    trial.reference = match binary.as_ref().map(|binary| &binary.plugin) {
        Err(ending) => Reference::Missing(ending.to_string()),
        Ok(Err(error)) => Reference::Missing(error.to_string()),
        Ok(Ok(plugin)) => {
            let evaluation = tierdiff_oracles::pawn::run(plugin, steps.unwrap_or(USUAL_STEPS));
            let observation = evaluation.run.observation();
            trial.cut_short =
                doubt(&observation).or(plugin.main().is_none().then_some(Doubt::NoMain));
            trial.steps = evaluation.steps;
            trial.notes.extend(
                evaluation
                    .cause
                    .map(|cause| format!("it has no one meaning: {cause}")),
            );
            Reference::Oracle(observation)
        }
    };
    Ok(trial)
}

fn doubt(observation: &Observation) -> Option<Doubt> {
    match observation.events.last()?.outcome {
        Outcome::Inconclusive(doubt) => Some(doubt),
        _ => None,
    }
}

/// Checks that typed source reads back, and that its tree means what our compiler has made of it.
pub fn validate(case: &Case) -> Result<()> {
    let Form::Typed(program) = &case.form else {
        return Ok(());
    };
    let meant = Evaluator::new(program, USUAL_STEPS).run(&program.main);
    let compiled = trial(
        case::typed(&program.to_string(), case::TYPED_STEPS)?.into(),
        None,
    )?
    .reference;
    let is_same = compiled.observation() == Some(&meant.observation());
    ensure!(is_same, "its bytecode does not do what its source says");
    Ok(())
}

/// Whether a run has used a bad address, which only some tiers notice.
pub fn strays(run: &Observation) -> bool {
    let bad_address = Outcome::Thrown(RunError::BadAddress.to_string());
    run.events
        .last()
        .is_some_and(|last| last.outcome == bad_address)
}

/// The kernel that printed a line, if that starts as a generated case's do.
pub fn label(line: &str) -> Option<&str> {
    let word = line.split([' ', ':']).next()?;
    word.strip_prefix('k')?.parse::<u32>().ok().map(|_| word)
}

/// A line that reports an error belongs to the kernel that prints next.
pub fn describe(trial: &Trial<Pawn>, step: usize) -> String {
    let events = trial
        .reference
        .observation()
        .map_or(&[][..], |it| &it.events);
    let mut lines = events
        .iter()
        .skip(step)
        .map_while(|event| match &event.outcome {
            Outcome::Line(line) => Some(line),
            _ => None,
        });
    let report = Run::report("");
    let is_line = lines.clone().next().is_some();
    match lines
        .find(|line| !line.starts_with(report.trim_end()))
        .and_then(|line| label(line))
    {
        Some(label) => label.into(),
        None if is_line => format!("line {}", step + 1),
        None => END.into(),
    }
}

/// The lines that spshell would print, but for stack traces.
pub fn lines(observation: &Observation) -> Vec<String> {
    let lines = observation
        .events
        .iter()
        .filter_map(|event| match &event.outcome {
            Outcome::Line(line) => Some(line.clone()),
            Outcome::Thrown(message) => Some(Run::report(message).trim_end().into()),
            _ => None,
        });
    lines.collect()
}

pub fn broken_claims(case: &Case, observation: &Observation) -> Option<Vec<String>> {
    let (claims, lines) = (&case.claims, lines(observation));
    let checked = if doubt(observation).is_some() {
        lines.len()
    } else {
        claims.len().max(lines.len())
    };
    let show = |line: Option<&String>| line.map_or("nothing".into(), |line| format!("{line:?}"));
    let broken = (0..checked)
        .filter(|&at| claims.get(at) != lines.get(at))
        .map(|at| {
            format!(
                "line {}: expected {}, got {}",
                at + 1,
                show(claims.get(at)),
                show(lines.get(at))
            )
        });
    (!claims.is_empty()).then(|| broken.collect())
}

pub fn unchecked_claims(case: &Case, observation: &Observation) -> usize {
    let unreached = case.claims.len().saturating_sub(lines(observation).len());
    doubt(observation).map_or(0, |_| unreached)
}

/// The bytecode of a case, which must have some.
pub fn runnable(case: &Case) -> Result<Arc<Binary>> {
    case.binary()?.map_err(|ending| anyhow!("{ending}"))
}

/// Prints what spshell would, but for stack traces, and gives its exit code.
pub fn execute(
    case: &Case,
    tier: Option<(&Tester<Pawn>, TierId)>,
    output: &mut dyn Write,
) -> Result<u8> {
    let binary = runnable(case)?;
    let plugin = binary.plugin.as_ref().map_err(Clone::clone)?;
    let mut program = Program::of(binary.file.clone());
    program.is_verbatim = true;
    let mut cause = None;
    let observation = match tier {
        None => {
            let evaluation = tierdiff_oracles::pawn::run(plugin, u64::MAX);
            cause = evaluation.cause;
            program.observe(&evaluation.run)
        }
        Some((tester, tier)) => match tester.observe(&program, tier, output)? {
            Some(observation) => observation,
            None => return Ok(1),
        },
    };
    for event in observation.events {
        match event.outcome {
            Outcome::Line(bytes) => {
                output.write_all(&Vec::from_iter(bytes.chars().map(|it| it as u8)))?
            }
            Outcome::Values(code) => return Ok(code.first().map_or(0, |code| code.bits as u8)),
            doubt => bail!(
                "{doubt}{}",
                cause.map(|cause| format!(": {cause}")).unwrap_or_default()
            ),
        }
    }
    bail!("the run did not end")
}

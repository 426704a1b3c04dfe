//! Making Pawn cases smaller. Each of the three forms of a case has passes of its own.

mod bytecode;
mod picker;
mod text;
mod typed;

use super::case::{CLAIM, Form};
use super::{Case, Pawn, expect};
use crate::Trial;
use crate::minimize::{Clue, Keeps, Lead, Pass, Prepare, Reducer, Shape, Size};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

pub struct PawnReducer;

const fn together(keeps: Keeps, prepare: Prepare<Pawn>) -> Pass<Pawn> {
    Pass {
        combines: true,
        keeps,
        prepare,
    }
}

const fn in_turn(keeps: Keeps, prepare: Prepare<Pawn>) -> Pass<Pawn> {
    Pass {
        combines: false,
        keeps,
        prepare,
    }
}

/// Typed source gets its expected output as comments, since spcomp may be what is wrong.
pub fn print(trial: &Trial<Pawn>, extension: &str) -> Result<Vec<u8>> {
    if extension == "smx" {
        return Ok(expect::runnable(&trial.case)?.file.clone());
    }
    let mut source = trial
        .case
        .source()
        .context("bytecode has no source; write it as .smx")?;
    if let (Form::Typed(_), Some(expected)) = (&trial.case.form, trial.reference.observation()) {
        for line in expect::lines(expected) {
            source.extend(format!("{CLAIM}{line}\n").bytes());
        }
    }
    Ok(source)
}

impl Reducer<Pawn> for PawnReducer {
    const PASSES: &[Pass<Pawn>] = &[
        in_turn(Keeps::Place, |it, part| match it.specimen.case.form {
            Form::Bytecode(_) => bytecode::isolate(it, part),
            _ => typed::isolate(it, part),
        }),
        together(Keeps::Place, typed::remove),
        together(Keeps::Value, typed::values),
        in_turn(Keeps::Symptom, typed::hoist),
        in_turn(Keeps::Place, typed::simplify),
        together(Keeps::Symptom, text::remove::<true>),
        in_turn(Keeps::Symptom, text::simplify::<true>),
        // Without the oracle, another wrong value may be an address or something undefined.
        together(Keeps::Value, text::remove::<false>),
        in_turn(Keeps::Value, text::simplify::<false>),
        in_turn(Keeps::Symptom, bytecode::probes),
        in_turn(Keeps::Symptom, bytecode::flatten),
        together(Keeps::Symptom, bytecode::remove),
        together(Keeps::Value, bytecode::values),
        in_turn(Keeps::Symptom, bytecode::simplify),
    ];

    fn plain(case: &Case) -> Result<Case> {
        Ok(match &case.form {
            Form::Text(text) => Form::Text(text::with_includes(text)).into(),
            form => form.clone().into(),
        })
    }

    fn size(case: &Case) -> Size {
        match &case.form {
            Form::Bytecode(binary) => bytecode::size(binary),
            Form::Typed(program) => typed::size(program),
            Form::Text(text) => text::size(text),
        }
    }

    fn fingerprint(case: &Case) -> u64 {
        let mut hasher = fnv::FnvHasher::default();
        match &case.form {
            Form::Bytecode(binary) => binary.file.hash(&mut hasher),
            Form::Typed(program) => program.hash(&mut hasher),
            Form::Text(text) => text.bytes.hash(&mut hasher),
        }
        hasher.finish()
    }

    fn shape(case: &Case) -> Shape {
        match &case.form {
            Form::Typed(program) => typed::shape(program),
            _ => match case.binary() {
                Ok(Ok(binary)) => binary
                    .plugin
                    .as_deref()
                    .map(bytecode::shape)
                    .unwrap_or_default(),
                _ => Shape::default(),
            },
        }
    }

    fn variants(case: &Case, position: usize) -> Option<Vec<Case>> {
        match &case.form {
            Form::Typed(program) => typed::variants(program, position),
            _ => None,
        }
    }

    /// Kernels are independent, so each has a lead. In any other program a difference may follow
    /// from the one before it.
    fn leads(trial: &Trial<Pawn>, clues: &[Clue]) -> Vec<Lead> {
        let is_aftermath = |clue: &&Clue| {
            let sides = clue
                .difference
                .iter()
                .flat_map(|it| [&it.expected, &it.actual]);
            sides.into_iter().any(|side| side == "nothing")
        };
        let mut leads: Vec<Lead> = Vec::new();
        for clue in clues.iter().filter(|clue| !is_aftermath(clue)) {
            let label = expect::label(&clue.step);
            let is_alike = |lead: &Lead| {
                lead.clue.symptom == clue.symptom && expect::label(&lead.clue.step) == label
            };
            if !leads.iter().any(is_alike) {
                let instructions = match &trial.case.form {
                    Form::Typed(program) => typed::suspects(program, &clue.step),
                    Form::Bytecode(binary) => bytecode::suspects(binary, &clue.step),
                    Form::Text(_) => BTreeSet::new(),
                };
                leads.push(Lead {
                    clue: clue.clone(),
                    instructions,
                });
            }
        }
        leads
    }

    fn print(trial: &Trial<Pawn>, extension: &str) -> Result<Vec<u8>> {
        print(trial, extension)
    }

    fn text_extension(case: &Case) -> &'static str {
        match case.form {
            Form::Bytecode(_) => "smx",
            _ => "sp",
        }
    }
}

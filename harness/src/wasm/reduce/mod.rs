//! Making wasm cases smaller.
//!
//! Most passes edit a [`draft::Draft`], which is built on wasmparser's own types and so takes any
//! valid module. Where the oracle covers the module, its [`trace::Trace`] tells them where the
//! wrong value came from and what every expression was worth.

mod draft;
mod encode;
mod isolate;
mod leads;
mod outline;
mod probes;
mod prune;
mod script;
mod shape;
mod simplify;
mod trace;
mod workbench;

use super::Wasm;
use crate::Trial;
use crate::minimize::{Clue, Keeps, Lead, Pass, Prepare, Reducer, Shape, Size};
use anyhow::{Context, Result};
use std::hash::{DefaultHasher, Hash, Hasher};
use tierdiff_languages::observation::{Observation, Outcome};
use tierdiff_languages::wasm::{Case, Step};
use wasmparser::{Operator, Parser, Payload};
use workbench::edits;

/// What a step weighs, so that one failing call beats a parameter that is given many values.
const BYTES_PER_STEP: usize = 8;

/// The [`Reducer`] of wasm.
pub struct WasmReducer;

const fn alternatives(keeps: Keeps, prepare: Prepare<Wasm>) -> Pass<Wasm> {
    Pass {
        combines: false,
        keeps,
        prepare,
    }
}

const fn combining(keeps: Keeps, prepare: Prepare<Wasm>) -> Pass<Wasm> {
    Pass {
        combines: true,
        keeps,
        prepare,
    }
}

impl Reducer<Wasm> for WasmReducer {
    const PASSES: &[Pass<Wasm>] = &[
        alternatives(Keeps::Symptom, probes::prepare),
        alternatives(Keeps::Symptom, |s, part| edits(s, part, isolate::culprit)),
        combining(Keeps::Place, script::steps),
        combining(Keeps::Place, |s, part| edits(s, part, prune::items)),
        combining(Keeps::Place, |s, part| edits(s, part, prune::bodies)),
        combining(Keeps::Place, |s, part| edits(s, part, prune::statements)),
        combining(Keeps::Value, |s, part| edits(s, part, prune::to_literals)),
        combining(Keeps::Place, |s, part| edits(s, part, prune::to_globals)),
        combining(Keeps::Place, |s, part| edits(s, part, prune::tails)),
        alternatives(Keeps::Symptom, |s, part| {
            edits(s, part, isolate::expressions)
        }),
        combining(Keeps::Symptom, |s, part| edits(s, part, simplify::blocks)),
        combining(Keeps::Symptom, |s, part| edits(s, part, simplify::locals)),
        combining(Keeps::Symptom, |s, part| edits(s, part, prune::statements)),
        alternatives(Keeps::Symptom, |s, part| {
            edits(s, part, simplify::operators)
        }),
        alternatives(Keeps::Symptom, |s, part| edits(s, part, simplify::calls)),
        combining(Keeps::Place, |s, part| edits(s, part, prune::contents)),
    ];

    fn plain(case: &Case) -> Result<Case> {
        script::plain(case)
    }

    /// Instructions, then those that are no literals, then bytes and steps.
    fn size(case: &Case) -> Size {
        let mut size = [0, 0, BYTES_PER_STEP * case.script.steps.len()];
        for binary in script::parts(case) {
            size[2] += binary.bytes().len();
            for payload in Parser::new(0).parse_all(binary.bytes()).flatten() {
                let Payload::CodeSectionEntry(body) = payload else {
                    continue;
                };
                for operator in body.get_operators_reader().into_iter().flatten().flatten() {
                    size[0] += usize::from(!matches!(operator, Operator::End));
                    size[1] += usize::from(!outline::is_literal(&operator));
                }
            }
        }
        size
    }

    fn fingerprint(case: &Case) -> u64 {
        let mut hasher = DefaultHasher::new();
        for step in &case.script.steps {
            match step {
                Step::Instantiate { binary, .. } => binary.bytes().hash(&mut hasher),
                Step::Call(call) => (call.instance, call.func, &call.args).hash(&mut hasher),
                other => other.to_string().hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    fn shape(case: &Case) -> Shape {
        shape::of(case)
    }

    fn variants(case: &Case, position: usize) -> Option<Vec<Case>> {
        shape::variants(case, position)
    }

    fn leads(trial: &Trial<Wasm>, clues: &[Clue]) -> Vec<Lead> {
        leads::in_trial(trial, clues)
    }

    fn print(trial: &Trial<Wasm>, extension: &str) -> Result<Vec<u8>> {
        if extension == "wast" {
            let events = vec![Outcome::Unseen.into(); trial.program.steps.len()];
            let unknown = Observation { events };
            let expected = trial.reference.observation().unwrap_or(&unknown);
            let (script, expected) = super::warm_up::remove(&trial.program, expected);
            return Ok(super::to_wast(&script, &expected)?.into());
        }
        let module = trial.case.lone_module.as_ref();
        let module = module.context("a script can only be written as .wast")?;
        Ok(match extension {
            "wat" => module.to_text()?.into(),
            _ => module.bytes().into(),
        })
    }

    fn text_extension(case: &Case) -> &'static str {
        if case.lone_module.is_some() {
            "wat"
        } else {
            "wast"
        }
    }
}

//! Reducing bytecode. An edit need not keep it sound: the verifier turns down what is not, and the
//! oracle what has lost its one meaning.

mod edits;
mod probes;
mod shape;
mod tidy;
mod values;

pub use probes::probes;
pub use shape::{shape, size, suspects};

use super::picker::{Picker, Prepared, edits};
use crate::minimize::Subject;
use crate::pawn::case::Form;
use crate::pawn::{Case, Pawn};
use tierdiff_languages::pawn::{Plugin, Verified};

type Walk = fn(&mut Plugin, &mut Picker);

fn finish(mut plugin: Plugin) -> Option<Case> {
    tidy::tidy(&mut plugin);
    plugin.try_into().ok()
}

fn plugin<'a>(subject: &Subject<'a, Pawn>) -> Option<&'a Verified> {
    match &subject.specimen.case.form {
        Form::Bytecode(binary) => binary.plugin.as_ref().ok(),
        _ => None,
    }
}

fn walk<'a>(subject: &Subject<'a, Pawn>, walk: Option<&Walk>) -> Prepared<'a> {
    Ok(plugin(subject)
        .zip(walk)
        .map(|(plugin, &walk)| edits(&**plugin, walk, finish)))
}

/// Leaves only the kernel that has gone wrong.
pub fn isolate<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    let clue = subject.specimen.clue.as_ref().filter(|_| part == 0);
    Ok(plugin(subject).zip(clue).map(|(plugin, clue)| {
        let keep_kernel = |plugin: &mut Plugin, picker: &mut Picker| {
            if picker.take() {
                shape::keep_kernel(plugin, &clue.step);
            }
        };
        edits(&**plugin, keep_kernel, finish)
    }))
}

/// Makes another function `main`, or puts one in the place of its call.
pub fn flatten<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    walk(subject, [edits::promote as Walk].get(part))
}

pub fn remove<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    const WALKS: &[Walk] = &[
        edits::remove_calls,
        edits::remove_statements,
        edits::remove_instructions,
        edits::remove_cases,
    ];
    walk(subject, WALKS.get(part))
}

/// Puts a constant in the place of an instruction that only computes one.
pub fn values<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    Ok(plugin(subject).filter(|_| part == 0).map(|plugin| {
        let constants = values::constants(plugin, subject.specimen.trial.steps);
        let substitute = move |plugin: &mut Plugin, picker: &mut Picker| {
            for (function, position, constant) in constants.iter().filter(|_| picker.take()) {
                plugin.functions[*function].body[*position] = *constant;
            }
        };
        edits(&**plugin, substitute, finish)
    }))
}

pub fn simplify<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    const WALKS: &[Walk] = &[
        edits::print_instead,
        edits::remove_runs,
        edits::remove_cells,
        edits::plainer,
    ];
    walk(subject, WALKS.get(part))
}

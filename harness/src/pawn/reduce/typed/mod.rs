//! Reducing typed source. An edit need not keep it well typed: each candidate is printed and read
//! back, which checks it and drops whatever `main` no longer reaches.

mod declarations;
mod expressions;
mod shape;
mod statements;

pub use shape::{shape, size, suspects};

use super::picker::{Picker, Prepared, edits};
use crate::minimize::Subject;
use crate::pawn::case::{self, Form};
use crate::pawn::{Case, Pawn};
use tierdiff_languages::pawn::source::{FunctionId, Program};

/// More than any kernel takes, and few enough that an endless loop costs little.
const CANDIDATE_STEPS: u64 = 400_000;

type Walk = fn(&mut Program, &mut Picker);

fn finish(program: Program) -> Option<Case> {
    case::typed(&program.to_string(), CANDIDATE_STEPS)
        .ok()
        .map(Case::from)
}

fn program<'a>(subject: &Subject<'a, Pawn>) -> Option<&'a Program> {
    match &subject.specimen.case.form {
        Form::Typed(program) => Some(program),
        _ => None,
    }
}

fn walk<'a>(subject: &Subject<'a, Pawn>, walk: Option<&Walk>) -> Prepared<'a> {
    Ok(program(subject)
        .zip(walk)
        .map(|(program, &walk)| edits(program, walk, finish)))
}

/// Leaves only the kernel that has gone wrong.
pub fn isolate<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    let clue = subject.specimen.clue.as_ref().filter(|_| part == 0);
    Ok(program(subject).zip(clue).map(|(program, clue)| {
        let keep_kernel = |program: &mut Program, picker: &mut Picker| {
            if picker.take() {
                program.main = shape::kernel(program, &clue.step);
            }
        };
        edits(program, keep_kernel, finish)
    }))
}

pub fn remove<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    const WALKS: &[Walk] = &[
        statements::remove_from_main,
        expressions::remove_printed,
        statements::remove,
        statements::remove_cases,
        declarations::remove_parameters,
        declarations::remove_initial_values,
    ];
    walk(subject, WALKS.get(part))
}

/// Puts in an expression's place the last value that it had, or the first: as a literal, or in a
/// global, which no compiler folds.
pub fn values<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    let Some(program) = program(subject).filter(|_| part < 3) else {
        return Ok(None);
    };
    let values = expressions::observed(program, part == 1);
    let substitute = move |program: &mut Program, picker: &mut Picker| {
        expressions::substitute(program, picker, &values, part == 2);
    };
    Ok(Some(edits(program, substitute, finish)))
}

pub fn hoist<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    const WALKS: &[Walk] = &[
        statements::print_instead,
        statements::unwrap,
        expressions::hoist,
        statements::inline,
    ];
    walk(subject, WALKS.get(part))
}

pub fn simplify<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    const WALKS: &[Walk] = &[
        declarations::propagate,
        declarations::peel,
        declarations::remove_fields,
        declarations::plainer,
        expressions::plainer,
    ];
    walk(subject, WALKS.get(part))
}

pub fn variants(program: &Program, position: usize) -> Option<Vec<Case>> {
    let (first, mut ops) = (FunctionId(0), Vec::new());
    program.clone().swap_op(first, position, |expr, op| {
        ops.extend(expr.kind.substitutes(op));
        op
    })?;
    let with = |op| {
        let mut program = program.clone();
        program.swap_op(first, position, |_, _| op);
        finish(program)
    };
    Some(ops.into_iter().filter_map(with).collect())
}

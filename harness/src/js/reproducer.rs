//! A minimal script as one that checks its own result.

use super::Js;
use super::case::Form;
use super::syntax::{PROGRAM, Syntax};
use crate::Failure;
use crate::engine::script::standalone::{SAY, check, checked};
use crate::minimize::syntax::{Edit, edited};
use oxc_ast::AstType;
use tierdiff_languages::observation::{Outcome, Place};

/// Enough for an engine's own thresholds, so that a report needs no flags that lower them.
const PATIENT_ROUNDS: &str = "100000";

pub fn all(failure: &Failure<'_, Js>) -> Vec<String> {
    let mut scripts = of_one_result(failure).unwrap_or_default();
    scripts.push(checked(failure));
    scripts
}

/// For a script that prints just once, as its last statement.
fn of_one_result(failure: &Failure<'_, Js>) -> Option<Vec<String>> {
    let trial = failure.trial;
    let [first, _] = &trial.reference.observation()?.events[..] else {
        return None;
    };
    let is_wrong_line = failure.judgement.differences.first()?.place != Place::Outcome;
    let Outcome::Line(expected) = Some(&first.outcome).filter(|_| is_wrong_line)? else {
        return None;
    };
    let syntax = Syntax::parse(trial.program.text(), Form::Script)?;
    let &last = syntax.children(PROGRAM).last()?;
    let &[callee, value] = syntax.children(syntax.child(last, AstType::CallExpression)?) else {
        return None;
    };
    if !matches!(syntax.source(callee), "print" | "console.log") {
        return None;
    }
    let value = syntax.source(value);
    let ending = format!(
        "var result = String({value});\n{SAY}\n{}",
        check(value, "result", expected)
    );
    let ending = Edit::replace(syntax.span(last).start..syntax.text.len(), ending);
    let loops = syntax
        .children(PROGRAM)
        .iter()
        .filter(|&&id| syntax.is_loop(id));
    let tests = loops.filter_map(|&id| syntax.child(id, AstType::BinaryExpression));
    let bounds = tests.filter_map(|test| syntax.child(test, AstType::NumericLiteral));
    let longer: Edit = bounds
        .map(|id| Edit::replace(syntax.span(id), PATIENT_ROUNDS))
        .collect();
    let patient = edited(syntax.text, [&longer, &ending]);
    // More rounds are of use only if they leave the result as it is.
    let longer_run = super::oracle(&edited(syntax.text, [&longer]), super::USUAL_STEPS).ok();
    let is_same =
        longer_run.is_some_and(|run| Some(&run.observation()) == trial.reference.observation());
    let as_it_is = edited(syntax.text, [&ending]);
    Some(
        is_same
            .then_some(patient)
            .into_iter()
            .chain([as_it_is])
            .collect(),
    )
}

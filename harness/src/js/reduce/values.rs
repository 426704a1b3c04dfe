//! Expressions in exchange for values: those that the oracle saw them have, or the plainest.

use super::Draft;
use super::trace::{Trace, is_computed};
use crate::js::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Class, Edit, NodeId};
use oxc_ast::AstType;
use std::cmp::Reverse;

const MAX_CALLS_TO_TRACE: usize = 12;
const PLAINEST_ROUNDS: [&str; 3] = ["200", "2e3", "2e4"];

pub fn is_literal(syntax: &Syntax<'_>, id: NodeId) -> bool {
    use AstType::*;
    match syntax.ty(id) {
        NumericLiteral | StringLiteral | BooleanLiteral | NullLiteral | BigIntLiteral => true,
        UnaryExpression => syntax.nodes[id].kind.operator == "-" && is_literal(syntax, id + 1),
        _ => matches!(syntax.source(id), "NaN" | "Infinity" | "undefined"),
    }
}

/// The expressions that are worth replacing, the largest first. Those in the head of a loop would
/// only make it endless.
fn candidates(syntax: &Syntax<'_>, root: NodeId) -> Vec<NodeId> {
    let is_worth_it = |&id: &NodeId| {
        let parent = syntax.parent(id);
        let is_counter = syntax.is_loop(syntax.parent(parent)) && syntax.children(parent)[0] == id;
        is_computed(syntax, id)
            && !syntax.is_loop(parent)
            && !is_counter
            && !matches!(
                syntax.ty(parent),
                AstType::ExpressionStatement | AstType::ParenthesizedExpression
            )
    };
    let mut ids: Vec<_> = syntax.subtree(root).filter(is_worth_it).collect();
    ids.sort_by_key(|&id| Reverse(syntax.subtree(id).len()));
    ids
}

fn class_of(literal: &str) -> Class {
    match literal.starts_with('-') {
        true => Class::Operation,
        false => Class::Primary,
    }
}

pub fn literals(draft: &Draft<'_>) -> Vec<Edit> {
    let syntax = &draft.syntax;
    let trace = Trace::of(draft, &[]).unwrap_or_default();
    let replace = |id| {
        let literal = trace.last(id)?;
        Some(syntax.substitution(id, literal, class_of(literal)))
    };
    candidates(syntax, PROGRAM)
        .into_iter()
        .filter_map(replace)
        .collect()
}

/// An expression for a new parameter, which each call gives the value that it had there. Unlike a
/// literal, that keeps both the change of kind and the compiler's ignorance.
pub fn parameters(draft: &Draft<'_>) -> Vec<Edit> {
    let Draft { syntax, names, .. } = draft;
    let calls_of = |function: NodeId| {
        let calls = names.calls_of(syntax, function)?;
        let is_full =
            |&call: &NodeId| syntax.children(call).len() == 1 + syntax.parameters(function).len();
        (calls.len() <= MAX_CALLS_TO_TRACE && calls.iter().all(is_full))
            .then_some((function, calls))
    };
    let functions: Vec<_> = syntax
        .all(PROGRAM, AstType::Function)
        .filter_map(calls_of)
        .collect();
    let pairs = functions.iter().flat_map(|(function, calls)| {
        calls
            .iter()
            .map(|&call| (call, syntax.subtree(*function).collect()))
    });
    let Some(trace) = Trace::of(draft, &Vec::from_iter(pairs)) else {
        return Vec::new();
    };
    let name = super::spelling::fresh_names(syntax)
        .next()
        .unwrap_or_default();
    let mut edits = Vec::new();
    for (function, calls) in &functions {
        let Some(list) = syntax.child(*function, AstType::FormalParameters) else {
            continue;
        };
        let comma = if syntax.children(list).is_empty() {
            ""
        } else {
            ", "
        };
        let append =
            |to: NodeId, text: &str| Edit::insert(syntax.span(to).end - 1, [comma, text].concat());
        let replace = |id: NodeId| {
            let last = trace.last(id)?;
            let arguments = calls
                .iter()
                .map(|&call| append(call, trace.last_at(call, id).unwrap_or(last)));
            Some(
                arguments
                    .chain([append(list, &name), Edit::replace(syntax.span(id), &name)])
                    .collect(),
            )
        };
        edits.extend(
            candidates(syntax, *function)
                .into_iter()
                .filter_map(replace),
        );
    }
    edits
}

/// The plainest values, for what has no known one and for literals.
pub fn zeros(Draft { syntax, clue, .. }: &Draft<'_>) -> Vec<Edit> {
    let is_compound = |&id: &NodeId| {
        syntax.subtree(id).len() > 1 || syntax.ty(id) == AstType::IdentifierReference
    };
    let expressions = candidates(syntax, PROGRAM).into_iter().filter(is_compound);
    let mut edits: Vec<_> = expressions
        .map(|id| Edit::replace(syntax.span(id), "0"))
        .collect();
    // A report should not be at the very edge of getting hot.
    let is_bound = |id| clue.is_some() && syntax.is_loop(syntax.parent(syntax.parent(id)));
    let is_long = |&id: &NodeId| {
        syntax.nodes[id].class.is_expression() && is_literal(syntax, id) && !is_bound(id)
    };
    for id in syntax.ids().filter(is_long) {
        let text = syntax.source(id);
        let fraction = text.contains('.').then_some("0.5");
        let plainer = ["0", "1"].into_iter().chain(fraction);
        edits.extend(plainer.map(|value| Edit::replace(syntax.span(id), value)));
    }
    edits
}

/// The numbers in the tests of loops.
fn bounds(syntax: &Syntax<'_>) -> impl Iterator<Item = (NodeId, f64)> {
    let numbers = syntax.all(PROGRAM, AstType::NumericLiteral);
    let in_tests = numbers.filter(|&id| syntax.is_loop(syntax.parent(syntax.parent(id))));
    in_tests.filter_map(|id| Some((id, syntax.source(id).replace('_', "").parse().ok()?)))
}

/// Grows with those numbers, however they are spelt.
pub fn digits_of_bounds(syntax: &Syntax<'_>) -> usize {
    bounds(syntax)
        .map(|(_, bound)| bound.log10() as usize)
        .sum()
}

/// Smaller bounds for long loops, which make every later test quicker.
pub fn fewer_rounds(Draft { syntax, .. }: &Draft<'_>) -> Vec<Edit> {
    let fewer = |(id, bound): (NodeId, f64)| {
        let is_less = move |rounds: &&str| rounds.parse().is_ok_and(|it: f64| 2.0 * it < bound);
        let rounds = PLAINEST_ROUNDS.into_iter().filter(is_less);
        rounds.map(move |rounds| Edit::replace(syntax.span(id), rounds))
    };
    bounds(syntax).flat_map(fewer).collect()
}

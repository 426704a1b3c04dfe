//! Repeating a user's script that is too short to get hot by itself.
//!
//! The repetition is part of the text, so the oracle and every tier see the same program.

use super::case::{Case, Form};
use super::kernels::kernels;
use super::names::Names;
use super::syntax::{PROGRAM, Syntax};
use oxc_ast::AstType;
use tierdiff_languages::observation::Doubt;
use tierdiff_oracles::js::End;

/// Enough for a function that is called once a round to reach each engine's top tier.
pub const ROUNDS: usize = 150;
/// A script that takes the oracle more steps than this is left to its own loops.
const MAX_STEPS: u64 = 3000;
/// And so is one outside the subset that has a larger number in the head of a loop.
const MAX_BOUND: f64 = 40.0;

/// Where the rounds go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// After the script as it is, which so keeps its meaning as global code.
    After,
    /// In its place.
    Instead,
}

pub fn add(text: &str, order: Order) -> String {
    let text = text.trim_end();
    let first = match order {
        Order::After => format!("{text}\n;\n"),
        Order::Instead => String::new(),
    };
    format!(
        "{first}function $round() {{\n{text}\n}}\nfor (let i = 0; i < {ROUNDS}; i++) $round();\n"
    )
}

pub fn is_needed(case: &Case) -> bool {
    let Some(syntax) = case.syntax().filter(|_| case.form == Form::Script) else {
        return false;
    };
    if syntax.tokens.is_empty() || kernels(&syntax).next().is_some() || case.text.contains("$round")
    {
        return false;
    }
    match super::oracle(&case.text, MAX_STEPS) {
        Ok(run) => !matches!(
            run.end,
            End::Inconclusive(Doubt::StepLimit | Doubt::StackExhausted)
        ),
        Err(_) => looks_brief(&syntax),
    }
}

fn looks_brief(syntax: &Syntax<'_>) -> bool {
    let is_small = |id| syntax.source(id).parse().is_ok_and(|n: f64| n <= MAX_BOUND);
    let is_short = |id| match syntax.ty(id) {
        AstType::ForInStatement | AstType::ForOfStatement => true,
        AstType::ForStatement => syntax
            .child(id, AstType::BinaryExpression)
            .is_some_and(|test| {
                let bound = syntax.children(test)[1];
                syntax.nodes[test].kind.operator.starts_with('<')
                    && (is_small(bound) || syntax.source(bound).ends_with(".length"))
            }),
        _ => false,
    };
    let recurses = Names::of(syntax).bindings.iter().any(|binding| {
        let function = syntax.parent(binding.declarations[0]);
        syntax.is_function(function)
            && binding
                .uses
                .iter()
                .any(|it| syntax.subtree(function).contains(it))
    });
    !recurses
        && syntax
            .subtree(PROGRAM)
            .filter(|&id| syntax.is_loop(id))
            .all(is_short)
}

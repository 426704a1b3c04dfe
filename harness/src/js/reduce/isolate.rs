//! One formula as a function of its own, called with the operands that it had.
//!
//! Most bugs of a compiler need no more, and then one test does the work of hundreds.

use super::Draft;
use super::inline::with_edits;
use super::trace::{Row, Trace, is_computed};
use super::values::is_literal;
use crate::js::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Edit, NodeId};
use oxc_ast::AstType;
use std::cmp::Reverse;

const PARAMETERS: [&str; 8] = ["a", "b", "c", "d", "e", "g", "h", "j"];
const MAX_FORMULAS: usize = 24;
const MAX_GUESSES: usize = 3;

/// Whether a node computes from the values of its operands alone, and evaluates them all.
fn is_operation(syntax: &Syntax<'_>, id: NodeId) -> bool {
    match syntax.ty(id) {
        AstType::BinaryExpression | AstType::ParenthesizedExpression => true,
        AstType::UnaryExpression => !matches!(syntax.nodes[id].kind.operator, "delete" | "typeof"),
        AstType::CallExpression => syntax.source(id).starts_with("Math."),
        _ => false,
    }
}

/// The operands of a formula that are neither operations nor literals.
fn operands(syntax: &Syntax<'_>, formula: NodeId) -> Vec<NodeId> {
    let is_operand = |&id: &NodeId| {
        let mut between = syntax.ancestors(id).take_while(|&it| it >= formula);
        is_computed(syntax, id)
            && !is_operation(syntax, id)
            && between.all(|it| is_operation(syntax, it))
    };
    syntax.subtree(formula).filter(is_operand).collect()
}

pub fn edits(draft: &Draft<'_>) -> Vec<Edit> {
    let syntax = &draft.syntax;
    let is_formula = |&id: &NodeId| {
        is_operation(syntax, id)
            && !is_operation(syntax, syntax.parent(id))
            && !syntax.is_loop(syntax.parent(id))
    };
    let formulas = syntax
        .ids()
        .filter(is_formula)
        .map(|id| (id, operands(syntax, id)));
    let mut formulas: Vec<_> = formulas
        .filter(|&(id, _)| !is_literal(syntax, id))
        .collect();
    formulas.sort_by_key(|&(id, _)| {
        Reverse(
            syntax
                .subtree(id)
                .filter(|&it| is_operation(syntax, it))
                .count(),
        )
    });
    formulas.truncate(MAX_FORMULAS);
    let trace = Trace::of(draft, &formulas);
    let program = |(formula, operands): &(NodeId, Vec<NodeId>)| {
        let rows = match &trace {
            Some(trace) => trace.rows(*formula).to_vec(),
            None => guesses(syntax, operands),
        };
        let text = program(syntax, *formula, operands, &rows)?;
        Some(Edit::replace(0..syntax.text.len(), text))
    };
    formulas.iter().filter_map(program).collect()
}

/// Where the oracle knows no values: the largest numbers in the script, in a few arrangements.
fn guesses(syntax: &Syntax<'_>, operands: &[NodeId]) -> Vec<Row> {
    let signed = |id| {
        Some(syntax.parent(id))
            .filter(|&it| is_literal(syntax, it))
            .unwrap_or(id)
    };
    let numbers = syntax
        .all(PROGRAM, AstType::NumericLiteral)
        .map(|id| syntax.source(signed(id)));
    let mut numbers: Vec<_> = numbers.collect();
    numbers.sort_by_key(|&it| (Reverse(it.len()), it));
    numbers.dedup();
    numbers.truncate(MAX_GUESSES);
    let row = |shift| {
        let values = numbers.iter().cycle().skip(shift).map(|&it| it.to_owned());
        operands.iter().copied().zip(values).collect()
    };
    (0..numbers.len()).map(row).collect()
}

fn program(
    syntax: &Syntax<'_>,
    formula: NodeId,
    operands: &[NodeId],
    rows: &[Row],
) -> Option<String> {
    // Operands that read the same share a parameter.
    let (mut distinct, mut edits) = (Vec::<NodeId>::new(), Vec::new());
    for &id in operands {
        let same = distinct
            .iter()
            .position(|&it| syntax.source(it) == syntax.source(id));
        let position = same.unwrap_or(distinct.len());
        distinct.extend(same.is_none().then_some(id));
        edits.push(Edit::replace(syntax.span(id), *PARAMETERS.get(position)?));
    }
    let mut calls = Vec::new();
    for row in rows {
        let arguments: Option<Vec<_>> = distinct.iter().map(|id| row.get(id).cloned()).collect();
        let call = format!("f({})", arguments?.join(", "));
        if !calls.contains(&call) {
            calls.push(call);
        }
    }
    calls.first()?;
    let warm_up: String = calls.iter().map(|call| format!("{call};\n")).collect();
    let has_console = syntax
        .all(PROGRAM, AstType::StaticMemberExpression)
        .any(|id| syntax.source(id) == "console.log");
    Some(format!(
        "function f({}) {{ return {}; }}\nfor (let i = 0; i < 200; i++) {{\n{warm_up}}}\n{}({});\n",
        PARAMETERS[..distinct.len()].join(", "),
        with_edits(syntax, formula, &edits),
        if has_console { "console.log" } else { "print" },
        calls.join(", "),
    ))
}

//! What a script computes with.

use super::values::is_literal;
use crate::js::kernels::{kernels, owner, top_level_functions};
use crate::js::syntax::{PROGRAM, Syntax};
use crate::minimize::Shape;
use crate::minimize::syntax::NodeId;
use oxc_ast::AstType;
use tierdiff_languages::js::builtins::Builtin;

/// The code in functions is what gets compiled; the rest only calls it, if there is any.
pub fn of(syntax: &Syntax<'_>) -> Shape {
    let is_generated = kernels(syntax).next().is_some();
    let scaffolding = top_level_functions(syntax)
        .filter(|&(_, name)| name == "show" || is_generated && owner(name).is_none());
    let scaffolding: Vec<_> = scaffolding.map(|(id, _)| syntax.subtree(id)).collect();
    let ids = syntax
        .ids()
        .filter(|id| !scaffolding.iter().any(|it| it.contains(id)));
    let (mut inside, outside): (Vec<_>, Vec<_>) =
        ids.partition(|&id| syntax.function_around(id) != PROGRAM);
    if inside.is_empty() {
        let is_in_head = |id| syntax.is_loop(syntax.parent(id));
        inside = outside.into_iter().filter(|&id| !is_in_head(id)).collect();
    }
    let mut shape = Shape::default();
    for &id in &inside {
        let operator = operator(syntax, id);
        shape.needs.extend(operator);
        shape.context.extend(context(syntax, id));
        shape.exact += &match operator {
            Some(name) => format!("{name} "),
            None => format!("{:?} ", syntax.ty(id)),
        };
    }
    shape.operators = shape.needs.iter().map(|&name| name.into()).collect();
    shape.needs.extend(&shape.context);
    shape.is_constant = !inside
        .iter()
        .any(|&id| syntax.ty(id) == AstType::FormalParameter)
        && shape.is_bare();
    shape
}

/// Operators that one rule of a compiler is likely to treat alike have one name.
fn operator(syntax: &Syntax<'_>, id: NodeId) -> Option<&'static str> {
    let is_unary = syntax.ty(id) == AstType::UnaryExpression;
    let operator = match (syntax.ty(id), syntax.nodes[id].kind.operator) {
        (AstType::AssignmentExpression, operator) => operator.strip_suffix('=')?,
        (AstType::ComputedMemberExpression, _) => return Some("[]"),
        (AstType::IdentifierName, _) => {
            let mut names = Builtin::ALL.iter().map(|it| it.name()).chain(["length"]);
            return names.find(|&name| name == syntax.source(id));
        }
        (_, operator) => operator,
    };
    Some(match operator {
        "" => return None,
        "-" if is_literal(syntax, id) => return None,
        "-" if is_unary => "negate",
        "+" if is_unary => "plus",
        "+" | "-" => "add",
        "++" | "--" => "increment",
        "&" | "|" | "^" | "~" | "<<" | ">>" | ">>>" => "bitwise",
        "<" | "<=" | ">" | ">=" => "compare",
        "==" | "!=" | "===" | "!==" => "equal",
        "&&" | "||" | "??" | "!" => "logic",
        "*" => "multiply",
        "/" => "divide",
        "%" => "remainder",
        other => other,
    })
}

fn context(syntax: &Syntax<'_>, id: NodeId) -> Option<&'static str> {
    use AstType::*;
    Some(match syntax.ty(id) {
        _ if syntax.is_loop(id) => "loop",
        IfStatement | ConditionalExpression | SwitchStatement => "branch",
        TryStatement | ThrowStatement => "exception",
        AssignmentExpression => "assignment",
        ObjectExpression | NewExpression => "object",
        ArrayExpression => "array",
        CallExpression if syntax.ty(id + 1) == IdentifierReference => "call",
        _ => return None,
    })
}

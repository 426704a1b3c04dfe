//! The same program in fewer characters. Beyond short names, that is for the user's own check
//! alone: a report for people keeps its `let` and its semicolons.

use super::Draft;
use crate::js::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Class, Edit, NodeId, token_removals};
use oxc_ast::AstType;
use std::collections::{BTreeMap, HashSet};
use tierdiff_languages::js::builtins::Builtin;

/// Tokens are tried one by one only once the tree has given all that it can.
const MAX_TOKENS_TO_TRY: usize = 250;

/// Letters that the script does not use.
pub fn fresh_names(syntax: &Syntax<'_>) -> impl Iterator<Item = String> + use<> {
    let taken: HashSet<_> = syntax
        .tokens
        .iter()
        .map(|it| syntax.text[it.clone()].to_owned())
        .collect();
    let letters = ('a'..='z').chain('A'..='Z').map(String::from);
    letters.filter(move |name| !taken.contains(name))
}

pub fn shorter_names(
    Draft {
        syntax,
        names,
        clue,
        ..
    }: &Draft<'_>,
) -> Vec<Edit> {
    // A generated case keeps the names that the first pass knows it by.
    if crate::js::kernels::kernels(syntax).next().is_some() && clue.is_some() {
        return Vec::new();
    }
    let mut fresh: Vec<_> = fresh_names(syntax).collect();
    let mut rename = |ids: &mut dyn Iterator<Item = NodeId>, is_function: bool| {
        let position = fresh
            .iter()
            .position(|name| !is_function || name.as_str() >= "f")?;
        let name = fresh.remove(position);
        Some(
            ids.map(|id| Edit::replace(syntax.span(id), &name))
                .collect::<Edit>(),
        )
    };
    let mut edits = Vec::new();
    for binding in names
        .bindings
        .iter()
        .filter(|it| it.name.len() > 1 && !matches!(it.name, "print" | "show"))
    {
        let mut ids = binding.declarations.iter().chain(&binding.uses).copied();
        edits.extend(rename(
            &mut ids,
            syntax.is_function(syntax.parent(binding.declarations[0])),
        ));
    }
    // Properties that the script itself defines, and globals that it makes by assignment.
    let mut others: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for id in syntax
        .all(PROGRAM, AstType::IdentifierName)
        .chain(names.free.iter().copied())
    {
        others.entry(syntax.source(id)).or_default().push(id);
    }
    for (name, ids) in others {
        let is_defined = |&id: &NodeId| match syntax.ty(syntax.parent(id)) {
            AstType::ObjectProperty | AstType::MethodDefinition | AstType::PropertyDefinition => {
                true
            }
            AstType::StaticMemberExpression if syntax.ty(id) == AstType::IdentifierName => {
                syntax.nodes[syntax.parent(id)].kind.is_target
            }
            _ => syntax.nodes[id].kind.is_target,
        };
        let is_known = Builtin::ALL.iter().any(|it| it.name() == name)
            || matches!(name, "constructor" | "prototype" | "length");
        if name.len() > 1 && !is_known && ids.iter().any(is_defined) {
            edits.extend(rename(&mut ids.into_iter(), false));
        }
    }
    edits
}

/// Edits that seldom change what a script does.
pub fn shorter_forms(Draft { syntax, clue, .. }: &Draft<'_>) -> Vec<Edit> {
    if clue.is_some() || syntax.tokens.len() > MAX_TOKENS_TO_TRY {
        return Vec::new();
    }
    let shorter = |id: NodeId| {
        let (span, text) = (syntax.span(id), syntax.source(id));
        match syntax.ty(id) {
            AstType::Function if syntax.nodes[id].class != Class::Other => as_arrow(syntax, id),
            AstType::StaticMemberExpression if text == "console.log" => {
                Some(Edit::replace(span, "print"))
            }
            AstType::ForStatement => counting_down(syntax, id),
            AstType::NumericLiteral => {
                let exponential = format!("{:e}", text.parse::<f64>().ok()?);
                let forms = [exponential.as_str(), text.trim_start_matches('0')];
                let form = forms
                    .into_iter()
                    .find(|it| (1..text.len()).contains(&it.len()))?;
                Some(Edit::replace(span, form))
            }
            AstType::VariableDeclaration if text.starts_with("const") => {
                Some(Edit::replace(span.start..span.start + "const".len(), "let"))
            }
            _ => None,
        }
    };
    let mut edits: Vec<_> = syntax.ids().filter_map(shorter).collect();
    let ends_a_line = |at: usize| {
        let rest = syntax.text[at..].trim_start_matches(' ');
        rest.starts_with(['\n', '}'])
            && !rest
                .trim_start()
                .starts_with(['(', '[', '`', '+', '-', '/'])
    };
    let statements = syntax
        .nodes
        .iter()
        .filter(|it| it.class == Class::Statement && it.kind.ty != AstType::EmptyStatement);
    let ends = statements
        .map(|it| it.span.end)
        .filter(|&end| syntax.text[..end].ends_with(';') && ends_a_line(end));
    let ends: HashSet<_> = ends.collect();
    let semicolons = syntax.tokens.iter().filter(|it| ends.contains(&it.end));
    edits.extend(
        Some(
            semicolons
                .map(|it| Edit::remove(it.clone()))
                .collect::<Edit>(),
        )
        .filter(|it| !it.0.is_empty()),
    );
    edits
}

/// `for (i = 0; i < n; i++)` as `for (i = n; i--;)`.
fn counting_down(syntax: &Syntax<'_>, statement: NodeId) -> Option<Edit> {
    let &[start, test, step, _] = syntax.children(statement) else {
        return None;
    };
    let (counter, bound) = syntax.source(test).split_once('<')?;
    let head = format!(
        "{0} = {1}; {0}--;",
        counter.trim(),
        bound.trim_start_matches('=').trim()
    );
    Some(Edit::replace(
        syntax.span(start).start..syntax.span(step).end,
        head,
    ))
}

fn as_arrow(syntax: &Syntax<'_>, function: NodeId) -> Option<Edit> {
    let body = syntax.child(function, AstType::FunctionBody)?;
    let parameters = match syntax.parameters(function) {
        &[sole] if syntax.subtree(sole).len() == 2 => sole,
        _ => syntax.child(function, AstType::FormalParameters)?,
    };
    let result = match syntax.children(body) {
        &[sole] if syntax.ty(sole) == AstType::ReturnStatement => *syntax.children(sole).first()?,
        _ => body,
    };
    let arrow = format!("{} => {}", syntax.source(parameters), syntax.source(result));
    let text = match syntax.nodes[function].class {
        Class::Statement => format!(
            "let {} = {arrow}\n",
            syntax.source(syntax.name_of(function)?)
        ),
        _ => arrow,
    };
    let is_plain =
        syntax.source(function).starts_with("function") && !syntax.source(body).contains("this");
    is_plain.then(|| Edit::replace(syntax.span(function), text))
}

pub fn fewer_tokens(Draft { syntax, clue, .. }: &Draft<'_>) -> Vec<Edit> {
    match clue.is_none() && syntax.tokens.len() <= MAX_TOKENS_TO_TRY {
        true => token_removals(syntax.text, &syntax.tokens),
        false => Vec::new(),
    }
}

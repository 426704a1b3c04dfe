//! Variables and functions in the place of their uses. The sweep then takes their declarations.

use super::Draft;
use super::values::is_literal;
use crate::js::names::Binding;
use crate::js::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Class, Edit, NodeId, edited};
use oxc_ast::AstType;

/// Each variable that is set once and either read once, or is no longer than its name. And each
/// parameter that is given the same in every call.
pub fn variables(draft: &Draft<'_>) -> Vec<Edit> {
    let Draft { syntax, names, .. } = draft;
    let value_of = |binding: &Binding<'_>| {
        let &[identifier] = &binding.declarations[..] else {
            return None;
        };
        let is_set = binding
            .uses
            .iter()
            .any(|&id| syntax.nodes[id].kind.is_target);
        let parent = Some(syntax.parent(identifier)).filter(|_| !is_set)?;
        match syntax.ty(parent) {
            AstType::VariableDeclarator => syntax.children(parent).get(1).copied(),
            AstType::FormalParameter => sole_argument(draft, parent),
            _ => None,
        }
    };
    let mut moved = Vec::<NodeId>::new();
    let mut edits = Vec::new();
    for binding in &names.bindings {
        let Some(value) = value_of(binding) else {
            continue;
        };
        let is_short = is_literal(syntax, value) || syntax.children(value).is_empty();
        // A value that has another's use inside it waits for the next round.
        let is_stale = moved.iter().any(|it| syntax.subtree(value).contains(it));
        if !is_stale && (binding.uses.len() == 1 || is_short && !binding.uses.is_empty()) {
            let (text, class) = (syntax.source(value), syntax.nodes[value].class);
            edits.push(
                binding
                    .uses
                    .iter()
                    .map(|&id| syntax.substitution(id, text, class))
                    .collect(),
            );
            moved.extend(&binding.uses);
        }
    }
    edits
}

fn sole_argument(Draft { syntax, names, .. }: &Draft<'_>, parameter: NodeId) -> Option<NodeId> {
    let arguments = names.arguments_for(syntax, parameter)?.into_iter();
    let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
    let &first = arguments.first()?;
    arguments
        .iter()
        .all(|&it| syntax.source(it) == syntax.source(first))
        .then_some(first)
}

/// Each function's calls for its body.
pub fn calls(draft: &Draft<'_>) -> Vec<Edit> {
    let Draft { syntax, names, .. } = draft;
    let inline = |function: NodeId| {
        let wrapper = syntax.parent(function);
        let is_called_at_once = syntax.ty(wrapper) == AstType::ParenthesizedExpression
            && syntax.arguments_for(wrapper).is_some();
        let calls = match is_called_at_once {
            true => vec![syntax.parent(wrapper)],
            false => names.calls_of(syntax, function)?,
        };
        let is_recursive = calls
            .iter()
            .any(|call| syntax.subtree(function).contains(call));
        let edits = calls.iter().map(|&call| body_for(draft, function, call));
        edits.collect::<Option<Edit>>().filter(|_| !is_recursive)
    };
    syntax
        .ids()
        .filter(|&id| syntax.is_function(id))
        .filter_map(inline)
        .collect()
}

/// Each method that has no use for `this`, as a function of the program.
pub fn methods(Draft { syntax, .. }: &Draft<'_>) -> Vec<Edit> {
    let free = |function: NodeId| {
        let member = syntax.parent(function);
        let name = syntax.source(syntax.child(member, AstType::IdentifierName)?);
        let is_method = matches!(
            syntax.ty(member),
            AstType::MethodDefinition | AstType::ObjectProperty
        ) && syntax
            .all(function, AstType::ThisExpression)
            .next()
            .is_none();
        let parameters = syntax.span(syntax.child(function, AstType::FormalParameters)?);
        let rest = &syntax.text[parameters.start..syntax.span(function).end];
        let statement = syntax
            .ancestors(member)
            .find(|&it| syntax.parent(it) == PROGRAM)?;
        let declaration = Edit::insert(
            syntax.span(statement).start,
            format!("function {name}{rest}\n"),
        );
        let members = syntax.all(PROGRAM, AstType::StaticMemberExpression);
        let uses = members.filter(|&id| syntax.source(syntax.children(id)[1]) == name);
        let uses = uses.map(|id| Edit::replace(syntax.span(id), name));
        is_method.then(|| {
            uses.chain([declaration])
                .chain(syntax.removal(member))
                .collect()
        })
    };
    syntax
        .all(PROGRAM, AstType::Function)
        .filter_map(free)
        .collect()
}

/// The statements of a function before the statement of a call, and its result in the call's place.
fn body_for(draft: &Draft<'_>, function: NodeId, call: NodeId) -> Option<Edit> {
    let syntax = &draft.syntax;
    let &body = syntax.children(function).last()?;
    let (mut statements, mut result) = (&[][..], Some(body));
    if syntax.ty(body) == AstType::FunctionBody {
        (statements, result) = (syntax.children(body), None);
        if let Some((&last, others)) = statements.split_last()
            && syntax.ty(last) == AstType::ReturnStatement
        {
            (statements, result) = (others, syntax.children(last).first().copied());
        }
    }
    let mut arguments = Vec::new();
    for (position, &parameter) in syntax.parameters(function).iter().enumerate() {
        let binding = draft
            .names
            .declared_by(syntax.child(parameter, AstType::BindingIdentifier)?)?;
        let argument = syntax.children(call).get(1 + position);
        let (text, class) = argument.map_or(("undefined", Class::Primary), |&it| {
            (syntax.source(it), syntax.nodes[it].class)
        });
        arguments.extend(
            binding
                .uses
                .iter()
                .map(|&id| syntax.substitution(id, text, class)),
        );
    }
    let given = |id| with_edits(syntax, id, &arguments);
    let value = match result {
        Some(id) => syntax.substitution(call, &given(id), Class::Operation),
        None => Edit::replace(syntax.span(call), "0"),
    };
    let statement = syntax
        .ancestors(call)
        .find(|&it| syntax.nodes[it].class == Class::Statement)?;
    if statements.is_empty() {
        return Some(value);
    }
    let mut lines: Vec<_> = statements.iter().map(|&id| given(id)).collect();
    if result.is_some() || syntax.parent(call) != statement {
        lines.push(with_edits(syntax, statement, &[value]));
    }
    let text = match syntax.removal(statement) {
        Some(_) => lines.join("\n"),
        None => format!("{{\n{}\n}}", lines.join("\n")),
    };
    Some(Edit::replace(syntax.span(statement), text))
}

/// The text of a node, with those of the edits that are inside it.
pub fn with_edits(syntax: &Syntax<'_>, id: NodeId, edits: &[Edit]) -> String {
    let span = syntax.span(id);
    let changes = edits.iter().flat_map(|edit| &edit.0);
    let inside = changes.filter(|(it, _)| span.start <= it.start && it.end <= span.end);
    let shifted =
        inside.map(|(it, text)| (it.start - span.start..it.end - span.start, text.clone()));
    edited(syntax.source(id), [&Edit(shifted.collect())])
}

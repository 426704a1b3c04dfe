//! Names that nothing reads, with the code that serves only them.

use super::Draft;
use crate::js::names::{Binding, Names};
use crate::js::syntax::Syntax;
use crate::minimize::syntax::{Class, Edit, NodeId, Slot, edited};
use oxc_ast::AstType;
use std::collections::HashSet;

pub fn is_declaration(syntax: &Syntax<'_>, id: NodeId) -> bool {
    syntax.nodes[id].class == Class::Statement
        && matches!(
            syntax.ty(id),
            AstType::VariableDeclaration | AstType::Function | AstType::Class
        )
}

pub fn has_effect(syntax: &Syntax<'_>, id: NodeId) -> bool {
    use AstType::*;
    let mut inside = syntax.subtree(id);
    inside.any(|it| {
        matches!(
            syntax.ty(it),
            CallExpression | NewExpression | AssignmentExpression | UpdateExpression
        )
    })
}

/// The declarator, function or class that an identifier is the name of, if that can be removed.
fn declaration(syntax: &Syntax<'_>, identifier: NodeId) -> Option<NodeId> {
    let parent = syntax.parent(identifier);
    let statement = match syntax.ty(parent) {
        AstType::VariableDeclarator => syntax.parent(parent),
        _ => parent,
    };
    let can_go =
        is_declaration(syntax, statement) && syntax.nodes[statement].slot == Slot::Sequence;
    can_go.then_some(parent)
}

/// The statement, if a use is only `x = ...;`, `x++;` or `x.a[b] = ...;`.
fn store(syntax: &Syntax<'_>, identifier: NodeId) -> Option<NodeId> {
    let mut target = identifier;
    while !syntax.nodes[target].kind.is_target {
        let parent = syntax.parent(target);
        let is_member = matches!(
            syntax.ty(parent),
            AstType::StaticMemberExpression | AstType::ComputedMemberExpression
        );
        target = Some(parent).filter(|_| is_member && syntax.children(parent)[0] == target)?;
    }
    let statement = syntax.parent(syntax.parent(target));
    (syntax.ty(statement) == AstType::ExpressionStatement).then_some(statement)
}

/// All that goes with a binding, if nothing else that is alive uses it.
fn remains(syntax: &Syntax<'_>, binding: &Binding<'_>, is_dead: &[bool]) -> Option<Vec<NodeId>> {
    let declarations = binding
        .declarations
        .iter()
        .map(|&id| declaration(syntax, id));
    let mut nodes: Vec<_> = declarations.collect::<Option<_>>()?;
    // A store to a member of anything but a new object may show under another name.
    let is_alias = nodes.iter().any(|&id| {
        let value = syntax.children(id).get(1).map(|&it| syntax.ty(it));
        syntax.ty(id) == AstType::VariableDeclarator
            && !matches!(
                value,
                Some(AstType::ArrayExpression | AstType::ObjectExpression | AstType::NewExpression)
            )
    });
    for &id in binding.uses.iter().filter(|&&id| !is_dead[id]) {
        if !nodes.iter().any(|&it| syntax.subtree(it).contains(&id)) {
            let is_private = !is_alias || syntax.nodes[id].kind.is_target;
            nodes.push(store(syntax, id).filter(|_| is_private)?);
        }
    }
    Some(nodes)
}

/// The edit that removes these declarators and statements.
fn removal(syntax: &Syntax<'_>, nodes: &[NodeId]) -> Edit {
    let remove = |&id: &NodeId| {
        let parent = syntax.parent(id);
        if syntax.ty(id) != AstType::VariableDeclarator {
            return syntax
                .removal(id)
                .unwrap_or_else(|| Edit::replace(syntax.span(id), ";"));
        }
        let all = syntax.children(parent);
        match all.iter().rfind(|it| !nodes.contains(it)) {
            None => Edit::remove(syntax.span(parent)),
            Some(&kept) if kept < id => Edit::remove(syntax.span(kept).end..syntax.span(id).end),
            Some(_) => syntax.removal(id).unwrap_or_default(),
        }
    };
    nodes.iter().map(remove).collect()
}

/// For each parameter that is not used, the edit that removes it with its arguments.
fn parameters<'a>(
    syntax: &Syntax<'a>,
    names: &Names<'a>,
    is_dead: &[bool],
) -> Vec<(&'a str, Edit)> {
    let is_unused = |binding: &&Binding<'_>| binding.uses.iter().all(|&id| is_dead[id]);
    let without = |binding: &Binding<'a>| {
        let parameter = syntax.parent(binding.declarations[0]);
        let arguments = names
            .arguments_for(syntax, parameter)?
            .into_iter()
            .flatten();
        let edit = arguments
            .chain([parameter])
            .filter_map(|id| syntax.removal(id));
        Some((binding.name, edit.collect()))
    };
    names
        .bindings
        .iter()
        .filter(is_unused)
        .filter_map(without)
        .collect()
}

/// What can go at once, by name.
fn unused<'a>(syntax: &Syntax<'a>, names: &Names<'a>) -> Vec<(&'a str, Edit)> {
    let is_dead = vec![false; syntax.nodes.len()];
    let without =
        |it: &Binding<'a>| Some((it.name, removal(syntax, &remains(syntax, it, &is_dead)?)));
    let mut all: Vec<_> = names.bindings.iter().rev().filter_map(without).collect();
    all.extend(parameters(syntax, names, &is_dead));
    all
}

pub fn edits(Draft { syntax, names, .. }: &Draft<'_>) -> Vec<Edit> {
    unused(syntax, names)
        .into_iter()
        .map(|(_, edit)| edit)
        .collect()
}

/// The names that are unused already. They may be there for a reason, so no sweep takes them.
pub fn idle_names<'a>(syntax: &Syntax<'a>, names: &Names<'a>) -> HashSet<&'a str> {
    unused(syntax, names)
        .into_iter()
        .map(|(name, _)| name)
        .collect()
}

/// The text without what is unused, nor what only that used, but for the names in `spared`.
pub fn sweep(syntax: &Syntax<'_>, spared: &HashSet<&str>) -> String {
    let names = Names::of(syntax);
    let mut is_dead = vec![false; syntax.nodes.len()];
    let mut alive: Vec<_> = names
        .bindings
        .iter()
        .rev()
        .filter(|it| !spared.contains(it.name))
        .collect();
    let mut dead = Vec::new();
    loop {
        let before = alive.len();
        alive.retain(|binding| {
            let nodes = remains(syntax, binding, &is_dead);
            for &id in nodes.iter().flatten() {
                is_dead[syntax.subtree(id)].fill(true);
                dead.push(id);
            }
            nodes.is_none()
        });
        if alive.len() == before {
            break;
        }
    }
    let parameters = parameters(syntax, &names, &is_dead).into_iter();
    let parameters = parameters.filter(|(name, _)| !spared.contains(name));
    let edits: Edit = parameters
        .map(|(_, edit)| edit)
        .chain([removal(syntax, &dead)])
        .collect();
    edited(syntax.text, [&edits])
}

//! Which declaration each name refers to. Only functions count as scopes, which is near enough for
//! edits that are tested anyway.

use super::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Class, NodeId};
use oxc_ast::AstType;
use std::collections::HashMap;

pub struct Binding<'a> {
    pub name: &'a str,
    /// Its identifier in each declaration.
    pub declarations: Vec<NodeId>,
    pub uses: Vec<NodeId>,
}

pub struct Names<'a> {
    /// In the order of the text.
    pub bindings: Vec<Binding<'a>>,
    /// The uses of names that the script does not declare.
    pub free: Vec<NodeId>,
}

impl<'a> Names<'a> {
    pub fn of(syntax: &Syntax<'a>) -> Names<'a> {
        let (mut bindings, mut free) = (Vec::<Binding<'a>>::new(), Vec::new());
        let mut positions = HashMap::new();
        for id in syntax.all(PROGRAM, AstType::BindingIdentifier) {
            let (name, parent) = (syntax.source(id), syntax.parent(id));
            let is_outside =
                syntax.is_function(parent) && syntax.nodes[parent].class == Class::Statement;
            let scope = syntax.function_around(if is_outside { parent } else { id });
            let position = *positions.entry((scope, name)).or_insert(bindings.len());
            if position == bindings.len() {
                let (declarations, uses) = Default::default();
                bindings.push(Binding {
                    name,
                    declarations,
                    uses,
                });
            }
            bindings[position].declarations.push(id);
        }
        for id in syntax.all(PROGRAM, AstType::IdentifierReference) {
            let scopes = syntax
                .ancestors(id)
                .filter(|&it| it == PROGRAM || syntax.is_function(it));
            let mut found = scopes.filter_map(|scope| positions.get(&(scope, syntax.source(id))));
            match found.next() {
                Some(&position) => bindings[position].uses.push(id),
                None => free.push(id),
            }
        }
        Names { bindings, free }
    }

    /// The binding that an identifier declares.
    pub fn declared_by(&self, identifier: NodeId) -> Option<&Binding<'a>> {
        self.bindings
            .iter()
            .find(|it| it.declarations.contains(&identifier))
    }

    /// What each call of its function passes for a parameter, if all the calls are known.
    pub fn arguments_for(
        &self,
        syntax: &Syntax<'_>,
        parameter: NodeId,
    ) -> Option<Vec<Option<NodeId>>> {
        let function = syntax.function_around(parameter);
        let position = syntax
            .parameters(function)
            .iter()
            .position(|&it| it == parameter)?;
        let argument = |&call: &NodeId| syntax.children(call).get(1 + position).copied();
        Some(
            self.calls_of(syntax, function)?
                .iter()
                .map(argument)
                .collect(),
        )
    }

    /// Every call of a function, unless its name has any other use.
    pub fn calls_of(&self, syntax: &Syntax<'_>, function: NodeId) -> Option<Vec<NodeId>> {
        let uses = &self.declared_by(syntax.name_of(function)?)?.uses;
        let call = |&callee| syntax.arguments_for(callee).map(|_| syntax.parent(callee));
        uses.iter().map(call).collect()
    }
}

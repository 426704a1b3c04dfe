//! Finds the declaration that each name refers to.

use super::scope::{Binding, BindingId, BindingKind, Resolved, Scope, ScopeId};
use super::walk::Node;
use super::*;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Fills in a script's notes.
pub fn resolve(mut script: Script) -> Resolved {
    let mut resolver = Resolver::default();
    resolver.open(Some(script.strict));
    resolver.function_body(&mut script.body);
    Resolved {
        script,
        scopes: resolver.scopes,
        bindings: resolver.bindings,
    }
}

#[derive(Default)]
struct Resolver {
    scopes: Vec<Scope>,
    bindings: Vec<Binding>,
    /// For each binding, whether the walk has yet to pass its `let` or `const`.
    pending: Vec<bool>,
    /// The bindings of each name in the open scopes, innermost last.
    visible: FxHashMap<Name, Vec<BindingId>>,
    current: Option<ScopeId>,
    /// The nearest function that is no arrow, and its `this` once that has been used.
    receiver: (ScopeId, Option<BindingId>),
}

impl Resolver {
    fn scope(&self) -> (ScopeId, &Scope) {
        let id = self.current.unwrap_or(ScopeId::SCRIPT);
        (id, &self.scopes[id.0 as usize])
    }

    fn binding(&mut self, id: BindingId) -> &mut Binding {
        &mut self.bindings[id.0 as usize]
    }

    /// Opens a block's scope, or a function's with or without a `"use strict"`.
    fn open(&mut self, function: Option<bool>) -> ScopeId {
        let id = ScopeId(self.scopes.len() as u32);
        let around = self.current.map(|id| &self.scopes[id.0 as usize]);
        let scope = Scope {
            parent: self.current,
            function: around
                .filter(|_| function.is_none())
                .map_or(id, |scope| scope.function),
            strict: function == Some(true) || around.is_some_and(|scope| scope.strict),
            bindings: Vec::new(),
        };
        self.scopes.push(scope);
        self.current = Some(id);
        id
    }

    fn close(&mut self) {
        let scope = &self.scopes[self.scope().0.0 as usize];
        for id in &scope.bindings {
            if let Some(visible) = self.visible.get_mut(&self.bindings[id.0 as usize].name) {
                visible.pop_if(|innermost| innermost == id);
            }
        }
        self.current = scope.parent;
    }

    fn add(&mut self, scope: ScopeId, name: &Name, kind: BindingKind) -> BindingId {
        let id = BindingId(self.bindings.len() as u32);
        let siblings = &mut self.scopes[scope.0 as usize].bindings;
        self.bindings.push(Binding {
            name: name.clone(),
            kind,
            scope,
            slot: siblings.len() as u32,
            captured: false,
            reassigned: false,
            may_be_uninitialised: false,
        });
        siblings.push(id);
        self.pending.push(false);
        id
    }

    fn innermost(&self, name: &Name) -> Option<BindingId> {
        self.visible.get(name)?.last().copied()
    }

    fn declare(&mut self, ident: &mut Ident, kind: BindingKind) -> BindingId {
        let scope = self.scope().0;
        let twin = self.innermost(&ident.name);
        let id = match twin.filter(|&id| self.binding(id).scope == scope) {
            Some(id) if self.binding(id).kind != BindingKind::Callee => {
                self.binding(id).reassigned = true;
                id
            }
            shadowed => {
                let id = self.add(scope, &ident.name, kind);
                let visible = self.visible.entry(ident.name.clone()).or_default();
                visible.pop_if(|_| shadowed.is_some());
                visible.push(id);
                id
            }
        };
        ident.binding.id = id;
        id
    }

    fn note_use(&mut self, id: BindingId) {
        let (function, pending) = (self.scope().1.function, self.pending[id.0 as usize]);
        let binding = &mut self.bindings[id.0 as usize];
        binding.captured |= self.scopes[binding.scope.0 as usize].function != function;
        binding.may_be_uninitialised |= pending;
    }

    fn refer(&mut self, ident: &mut Ident) -> BindingId {
        let id = self.innermost(&ident.name).unwrap_or_else(|| {
            let kind = match &*ident.name {
                "undefined" | "NaN" | "Infinity" => BindingKind::Constant,
                _ => BindingKind::Undeclared,
            };
            let id = self.add(ScopeId::SCRIPT, &ident.name, kind);
            self.visible.insert(ident.name.clone(), vec![id]);
            id
        });
        self.note_use(id);
        ident.binding.id = id;
        id
    }

    fn hoist_vars(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Declare(DeclarationKind::Var, names) => {
                for (name, _) in names {
                    self.declare(name, BindingKind::Var);
                }
            }
            Stmt::Function(_) => {}
            _ => Node::Stmt(statement).children(&mut |child| {
                if let Node::Stmt(child) = child {
                    self.hoist_vars(child);
                }
            }),
        }
    }

    /// Declares what these statements declare directly, other than `var`s.
    fn hoist(&mut self, body: &mut [Stmt], functions: BindingKind) {
        for statement in body {
            match statement {
                Stmt::Declare(DeclarationKind::Var, _) => {}
                Stmt::Declare(keyword, names) => {
                    let kind = match keyword {
                        DeclarationKind::Const => BindingKind::Const,
                        _ => BindingKind::Let,
                    };
                    for (name, _) in names {
                        let id = self.declare(name, kind);
                        self.pending[id.0 as usize] = true;
                    }
                }
                Stmt::Function(function) => {
                    if let Some(name) = &mut Arc::make_mut(function).name {
                        self.declare(name, functions);
                    }
                }
                _ => {}
            }
        }
    }

    /// Declared functions come first, since they can be called before any statement has run.
    fn statements(&mut self, body: &mut [Stmt]) {
        for statement in &mut *body {
            if let Stmt::Function(function) = statement {
                self.function(Arc::make_mut(function), false);
            }
        }
        body.iter_mut()
            .for_each(|statement| self.statement(statement));
    }

    fn function_body(&mut self, body: &mut [Stmt]) {
        body.iter_mut()
            .for_each(|statement| self.hoist_vars(statement));
        self.hoist(body, BindingKind::Var);
        self.statements(body);
    }

    fn function(&mut self, function: &mut Function, is_expression: bool) {
        function.scope.id = self.open(Some(function.strict));
        let outer = (function.kind != FunctionKind::Arrow)
            .then(|| std::mem::replace(&mut self.receiver, (function.scope.id, None)));
        for param in &mut function.params {
            self.declare(param, BindingKind::Parameter);
        }
        if let Some(name) = function.name.as_mut().filter(|_| is_expression) {
            if function.params.iter().any(|param| param.name == name.name) {
                name.binding.id = self.add(function.scope.id, &name.name, BindingKind::Callee);
            } else {
                self.declare(name, BindingKind::Callee);
            }
        }
        self.function_body(&mut function.body);
        self.receiver = outer.unwrap_or(self.receiver);
        self.close();
    }

    fn block(&mut self, block: &mut Block, caught: Option<&mut Ident>) {
        block.scope.id = self.open(None);
        if let Some(name) = caught {
            self.declare(name, BindingKind::Parameter);
        }
        self.hoist(&mut block.body, BindingKind::Let);
        self.statements(&mut block.body);
        self.close();
    }

    fn switch(&mut self, switch: &mut Switch) {
        self.expression(&mut switch.value);
        switch.scope.id = self.open(None);
        for (_, body) in &mut switch.cases {
            self.hoist(body, BindingKind::Let);
        }
        // A clause can be entered past any declaration.
        for id in self.scope().1.bindings.clone() {
            self.binding(id).may_be_uninitialised = self.pending[id.0 as usize];
        }
        for (test, body) in &mut switch.cases {
            test.iter_mut().for_each(|test| self.expression(test));
            self.statements(body);
        }
        self.close();
    }

    fn statement(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Function(_) => {}
            Stmt::Declare(keyword, names) => {
                for (name, value) in names {
                    value.iter_mut().for_each(|value| self.expression(value));
                    if *keyword == DeclarationKind::Var {
                        // The name may be that of a caught exception, which then gets the value.
                        let id = self.refer(name);
                        self.binding(id).reassigned |= value.is_some();
                    } else {
                        self.pending[name.binding.id.0 as usize] = false;
                    }
                }
            }
            Stmt::Block(block) => self.block(block, None),
            Stmt::For(the_loop) => {
                the_loop.scope.id = self.open(None);
                self.hoist(std::slice::from_mut(&mut the_loop.init), BindingKind::Let);
                self.children(Node::Stmt(statement));
                self.close();
            }
            Stmt::Switch(switch) => self.switch(switch),
            Stmt::Try(attempt) => {
                self.block(&mut attempt.block, None);
                if let Some((name, handler)) = &mut attempt.catch {
                    self.block(handler, name.as_mut());
                }
                if let Some(finalizer) = &mut attempt.finally {
                    self.block(finalizer, None);
                }
            }
            _ => self.children(Node::Stmt(statement)),
        }
    }

    fn expression(&mut self, expression: &mut Expr) {
        match expression {
            Expr::Ident(ident) => drop(self.refer(ident)),
            Expr::This(note) => {
                let (scope, known) = self.receiver;
                note.id =
                    known.unwrap_or_else(|| self.add(scope, &"this".into(), BindingKind::This));
                self.receiver.1 = Some(note.id);
                self.note_use(note.id);
            }
            Expr::Function(function) => self.function(Arc::make_mut(function), true),
            _ => self.children(Node::Expr(expression)),
        }
        if let Expr::Assign(_, target, _)
        | Expr::Prefix(_, target)
        | Expr::Postfix(_, target)
        | Expr::Unary(UnaryOp::Delete, target) = expression
            && let Expr::Ident(ident) = &**target
        {
            self.binding(ident.binding.id).reassigned = true;
        }
    }

    fn children(&mut self, node: Node) {
        node.children(&mut |child| match child {
            Node::Stmt(statement) => self.statement(statement),
            Node::Expr(expression) => self.expression(expression),
        });
    }
}

//! Statements and functions.

use super::{Reader, Reading, outside};
use crate::js::*;
use oxc_ast::ast::{self, Statement};
use oxc_span::{GetSpan, Span};
use std::sync::Arc;

impl Reader {
    /// The statements of a block with this span, or else of a function or script.
    pub(super) fn statements(
        &mut self,
        all: &[Statement],
        block: Option<Span>,
    ) -> Reading<Vec<Stmt>> {
        let read = |statement: &Statement| match statement {
            Statement::FunctionDeclaration(function) => {
                let function = self.nested(function.span, |reader| {
                    reader.function(function, FunctionKind::Ordinary)
                })?;
                if let (Some(name), Some(block), false) = (&function.name, block, self.strict) {
                    self.names.block_function(&name.name, block, self.function);
                }
                Ok(Stmt::Function(function))
            }
            _ => self.statement(statement),
        };
        all.iter().map(read).collect()
    }

    fn block(&mut self, block: &ast::BlockStatement) -> Reading<Block> {
        Ok(self.statements(&block.body, Some(block.span))?.into())
    }

    fn statement(&mut self, statement: &Statement) -> Reading<Stmt> {
        self.nested(statement.span(), |reader| reader.any_statement(statement))
    }

    fn inner(&mut self, statement: &Statement) -> Reading<Box<Stmt>> {
        self.statement(statement).map(Box::new)
    }

    fn optional(&mut self, value: &Option<ast::Expression>) -> Reading<Option<Expr>> {
        value
            .as_ref()
            .map(|value| self.expression(value))
            .transpose()
    }

    fn any_statement(&mut self, statement: &Statement) -> Reading<Stmt> {
        let label = |label: &ast::LabelIdentifier| Name::from(label.name.as_str());
        let span = statement.span();
        Ok(match statement {
            Statement::EmptyStatement(_) => Stmt::Empty,
            Statement::ExpressionStatement(it) => Stmt::Expr(self.expression(&it.expression)?),
            Statement::VariableDeclaration(it) => self.declaration(it)?,
            Statement::BlockStatement(it) => Stmt::Block(self.block(it)?),
            Statement::IfStatement(it) => Stmt::If(
                self.expression(&it.test)?,
                self.inner(&it.consequent)?,
                it.alternate.as_ref().map(|it| self.inner(it)).transpose()?,
            ),
            Statement::ForStatement(it) => self.for_loop(it)?,
            Statement::WhileStatement(it) => {
                Stmt::While(self.expression(&it.test)?, self.inner(&it.body)?)
            }
            Statement::DoWhileStatement(it) => {
                Stmt::DoWhile(self.inner(&it.body)?, self.expression(&it.test)?)
            }
            Statement::SwitchStatement(it) => self.switch(it)?,
            Statement::LabeledStatement(it) => {
                Stmt::Labelled(label(&it.label), self.inner(&it.body)?)
            }
            Statement::BreakStatement(it) => Stmt::Break(it.label.as_ref().map(label)),
            Statement::ContinueStatement(it) => Stmt::Continue(it.label.as_ref().map(label)),
            Statement::ReturnStatement(it) => Stmt::Return(self.optional(&it.argument)?),
            Statement::ThrowStatement(it) => Stmt::Throw(self.expression(&it.argument)?),
            Statement::TryStatement(it) => self.attempt(it)?,
            Statement::ForInStatement(_) => outside(span, "a for-in loop")?,
            Statement::ForOfStatement(_) => outside(span, "a for-of loop")?,
            Statement::WithStatement(_) => outside(span, "`with`")?,
            Statement::DebuggerStatement(_) => outside(span, "`debugger`")?,
            Statement::ClassDeclaration(_) => outside(span, "a class")?,
            Statement::FunctionDeclaration(_) => {
                outside(span, "a function as another statement's body")?
            }
            _ => outside(span, "a module's declaration")?,
        })
    }

    fn binding(&mut self, pattern: &ast::BindingPattern) -> Reading<Ident> {
        match pattern {
            ast::BindingPattern::BindingIdentifier(it) => {
                Ok(self.names.variable(&it.name, it.span).into())
            }
            _ => outside(pattern.span(), "destructuring"),
        }
    }

    fn declaration(&mut self, declaration: &ast::VariableDeclaration) -> Reading<Stmt> {
        let kind = match declaration.kind {
            ast::VariableDeclarationKind::Var => DeclarationKind::Var,
            ast::VariableDeclarationKind::Let => DeclarationKind::Let,
            ast::VariableDeclarationKind::Const => DeclarationKind::Const,
            _ => outside(declaration.span, "`using`")?,
        };
        let names = (declaration.declarations.iter())
            .map(|it| Ok((self.binding(&it.id)?, self.optional(&it.init)?)));
        Ok(Stmt::Declare(kind, names.collect::<Reading<_>>()?))
    }

    fn for_loop(&mut self, it: &ast::ForStatement) -> Reading<Stmt> {
        let init = match &it.init {
            None => Stmt::Empty,
            Some(ast::ForStatementInit::VariableDeclaration(it)) => self.declaration(it)?,
            Some(value) => Stmt::Expr(self.expression(value.to_expression())?),
        };
        Ok(Stmt::For(Box::new(For {
            init,
            test: self.optional(&it.test)?,
            update: self.optional(&it.update)?,
            body: self.statement(&it.body)?,
            scope: Note::default(),
        })))
    }

    fn switch(&mut self, it: &ast::SwitchStatement) -> Reading<Stmt> {
        let value = self.expression(&it.discriminant)?;
        let block = Some(Span::new(it.discriminant.span().end, it.span.end));
        let cases = (it.cases.iter()).map(|case| {
            Ok((
                self.optional(&case.test)?,
                self.statements(&case.consequent, block)?,
            ))
        });
        Ok(Stmt::Switch(Box::new(Switch {
            value,
            cases: cases.collect::<Reading<_>>()?,
            scope: Note::default(),
        })))
    }

    fn attempt(&mut self, it: &ast::TryStatement) -> Reading<Stmt> {
        let block = self.block(&it.block)?;
        let catch = it.handler.as_ref().map(|handler| {
            let name = handler
                .param
                .as_ref()
                .map(|param| self.binding(&param.pattern));
            Ok((name.transpose()?, self.block(&handler.body)?))
        });
        Ok(Stmt::Try(Box::new(Try {
            block,
            catch: catch.transpose()?,
            finally: it.finalizer.as_ref().map(|it| self.block(it)).transpose()?,
        })))
    }

    fn params(&mut self, list: &ast::FormalParameters) -> Reading<Vec<Ident>> {
        let mut seen = rustc_hash::FxHashSet::default();
        let params = list.items.iter().map(|param| {
            let name = self.binding(&param.pattern)?;
            match (&param.initializer, seen.insert(name.name.clone())) {
                (Some(_), _) => outside(param.span, "a default parameter"),
                (None, false) => outside(param.span, "a repeated parameter"),
                (None, true) => Ok(name),
            }
        });
        let params = params.collect::<Reading<_>>()?;
        list.rest
            .as_ref()
            .map_or(Ok(params), |rest| outside(rest.span, "a rest parameter"))
    }

    fn function_body(&mut self, function: &mut Function, body: &ast::FunctionBody) -> Reading<()> {
        function.strict = body.has_use_strict_directive();
        let outer = (self.strict, self.has_this, self.function);
        self.strict |= function.strict;
        self.has_this |= function.kind != FunctionKind::Arrow;
        self.function = body.span;
        function.body = self.statements(&body.statements, None)?;
        (self.strict, self.has_this, self.function) = outer;
        Ok(())
    }

    pub(super) fn function(
        &mut self,
        it: &ast::Function,
        kind: FunctionKind,
    ) -> Reading<Arc<Function>> {
        let body = match (&it.body, it.r#async, it.generator) {
            (_, true, _) => outside(it.span, "an async function")?,
            (_, _, true) => outside(it.span, "a generator")?,
            (None, ..) => outside(it.span, "a function without a body")?,
            (Some(body), ..) => body,
        };
        let name = it
            .id
            .as_ref()
            .map(|id| self.names.variable(&id.name, id.span).into());
        let mut function = Function::new(kind, name, self.params(&it.params)?, Vec::new());
        self.function_body(&mut function, body)?;
        Ok(Arc::new(function))
    }

    pub(super) fn arrow(&mut self, it: &ast::ArrowFunctionExpression) -> Reading<Arc<Function>> {
        if it.r#async {
            return outside(it.span, "an async function");
        }
        let mut function = Function::new(
            FunctionKind::Arrow,
            None,
            self.params(&it.params)?,
            Vec::new(),
        );
        match &it.body {
            ast::ArrowFunctionBody::FunctionBody(body) => {
                self.function_body(&mut function, body)?
            }
            value => {
                let value =
                    self.nested(it.span, |reader| reader.expression(value.to_expression()))?;
                function.body.push(Stmt::Return(Some(value)));
            }
        }
        Ok(Arc::new(function))
    }
}

//! Statements.

use super::environment::Env;
use super::{Abrupt, Completion, Machine, Value};
use tierdiff_languages::js::scope::ScopeId;
use tierdiff_languages::js::*;

/// How a statement completed, if not by an exception.
pub(super) enum Flow<'a> {
    Normal,
    Break(Option<&'a Name>),
    Continue(Option<&'a Name>),
    Return(Value),
}

/// LoopContinues: `None` to go on, or else how the loop completes.
fn after_round<'a>(flow: Flow<'a>, labels: &[&Name]) -> Option<Flow<'a>> {
    match flow {
        Flow::Normal | Flow::Continue(None) => None,
        Flow::Continue(Some(label)) if labels.contains(&label) => None,
        Flow::Break(None) => Some(Flow::Normal),
        other => Some(other),
    }
}

impl Machine {
    /// ScriptEvaluation
    pub(super) fn script(&mut self) -> Completion<()> {
        let program = self.program.clone();
        let env = self.enter(ScopeId::SCRIPT, None, None)?;
        self.scope_body(&program.script.body, &env).map(drop)
    }

    fn instantiate_functions(&mut self, body: &[Stmt], env: Env) -> Completion<()> {
        self.scan(body.len())?;
        for statement in body {
            if let Stmt::Function(function) = statement
                && let Some(name) = &function.name
            {
                let closure = self.closure(function, Text::default(), env)?;
                self.bind(name.binding.id, env, Some(closure.into()));
            }
        }
        Ok(())
    }

    /// The statements of a scope that has just been entered.
    pub(super) fn scope_body<'a>(&mut self, body: &'a [Stmt], env: Env) -> Completion<Flow<'a>> {
        self.instantiate_functions(body, env)?;
        self.statements(body, env)
    }

    fn statements<'a>(
        &mut self,
        body: impl IntoIterator<Item = &'a Stmt>,
        env: Env,
    ) -> Completion<Flow<'a>> {
        for statement in body {
            match self.statement(statement, env, &[])? {
                Flow::Normal => {}
                other => return Ok(other),
            }
        }
        Ok(Flow::Normal)
    }

    fn block<'a>(&mut self, block: &'a Block, env: Env) -> Completion<Flow<'a>> {
        let inner = self.enter(block.scope.id, Some(env), None)?;
        self.scope_body(&block.body, &inner)
    }

    fn holds(&mut self, test: &Expr, env: Env) -> Completion<bool> {
        Ok(self.evaluate(test, env)?.to_boolean())
    }

    /// LabelledEvaluation
    fn statement<'a>(
        &mut self,
        statement: &'a Stmt,
        env: Env,
        labels: &[&Name],
    ) -> Completion<Flow<'a>> {
        self.spend(1)?;
        Ok(match statement {
            Stmt::Empty | Stmt::Function(_) => Flow::Normal,
            Stmt::Expr(value) => self.evaluate(value, env).map(|_| Flow::Normal)?,
            Stmt::Declare(kind, names) => self.declare(*kind, names, env).map(|()| Flow::Normal)?,
            Stmt::Block(block) => self.block(block, env)?,
            Stmt::If(test, then, otherwise) => match (self.holds(test, env)?, otherwise) {
                (true, _) => self.statement(then, env, &[])?,
                (false, Some(otherwise)) => self.statement(otherwise, env, &[])?,
                (false, None) => Flow::Normal,
            },
            Stmt::For(the_loop) => self.for_loop(the_loop, env, labels)?,
            Stmt::While(test, body) if self.holds(test, env)? => {
                self.do_while(body, test, env, labels)?
            }
            Stmt::While(..) => Flow::Normal,
            Stmt::DoWhile(body, test) => self.do_while(body, test, env, labels)?,
            Stmt::Switch(switch) => match self.switch(switch, env)? {
                Flow::Break(None) => Flow::Normal,
                other => other,
            },
            Stmt::Labelled(label, body) => {
                match self.statement(body, env, &[labels, &[label]].concat())? {
                    Flow::Break(Some(target)) if target == label => Flow::Normal,
                    other => other,
                }
            }
            Stmt::Break(label) => Flow::Break(label.as_ref()),
            Stmt::Continue(label) => Flow::Continue(label.as_ref()),
            Stmt::Return(None) => Flow::Return(Value::Undefined),
            Stmt::Return(Some(value)) => Flow::Return(self.evaluate(value, env)?),
            Stmt::Throw(value) => return Err(Box::new(Abrupt::Throw(self.evaluate(value, env)?))),
            Stmt::Try(attempt) => self.attempt(attempt, env)?,
        })
    }

    fn declare(
        &mut self,
        kind: DeclarationKind,
        names: &[(Ident, Option<Expr>)],
        env: Env,
    ) -> Completion<()> {
        for (name, initialiser) in names {
            let value = match initialiser {
                Some(value) => self.evaluate_named(value, || (*name.name).into(), env)?,
                None if kind == DeclarationKind::Var => continue,
                None => Value::Undefined,
            };
            self.bind(name.binding.id, env, Some(value));
        }
        Ok(())
    }

    fn do_while<'a>(
        &mut self,
        body: &'a Stmt,
        test: &Expr,
        env: Env,
        labels: &[&Name],
    ) -> Completion<Flow<'a>> {
        loop {
            if let Some(flow) = after_round(self.statement(body, env, &[])?, labels) {
                return Ok(flow);
            }
            if !self.holds(test, env)? {
                return Ok(Flow::Normal);
            }
        }
    }

    /// ForLoopEvaluation and ForBodyEvaluation.
    fn for_loop<'a>(
        &mut self,
        the_loop: &'a For,
        env: Env,
        labels: &[&Name],
    ) -> Completion<Flow<'a>> {
        let mut env = self.enter(the_loop.scope.id, Some(env), None)?;
        self.statement(&the_loop.init, &env, &[])?;
        Self::renew(&mut env, the_loop.scope.id);
        while the_loop
            .test
            .as_ref()
            .map_or(Ok(true), |test| self.holds(test, &env))?
        {
            if let Some(flow) = after_round(self.statement(&the_loop.body, &env, &[])?, labels) {
                return Ok(flow);
            }
            Self::renew(&mut env, the_loop.scope.id);
            if let Some(update) = &the_loop.update {
                self.evaluate(update, &env)?;
            }
        }
        Ok(Flow::Normal)
    }

    /// CaseBlockEvaluation
    fn switch<'a>(&mut self, switch: &'a Switch, env: Env) -> Completion<Flow<'a>> {
        let value = self.evaluate(&switch.value, env)?;
        let env = &self.enter(switch.scope.id, Some(env), None)?;
        for (_, body) in &switch.cases {
            self.instantiate_functions(body, env)?;
        }
        self.scan(switch.cases.len())?;
        let mut first = switch.cases.iter().position(|case| case.0.is_none());
        for (index, (test, _)) in switch.cases.iter().enumerate() {
            let Some(test) = test else { continue };
            let selector = self.evaluate(test, env)?;
            if self.is_strictly_equal(&value, &selector)? {
                first = Some(index);
                break;
            }
        }
        let cases = &switch.cases[first.unwrap_or(switch.cases.len())..];
        self.statements(cases.iter().flat_map(|case| &case.1), env)
    }

    fn attempt<'a>(&mut self, attempt: &'a Try, env: Env) -> Completion<Flow<'a>> {
        let mut result = self.block(&attempt.block, env);
        if let (Err(abrupt), Some((name, handler))) = (&result, &attempt.catch)
            && let Abrupt::Throw(thrown) = &**abrupt
        {
            let inner = self.enter(handler.scope.id, Some(env), None)?;
            if let Some(name) = name {
                self.bind(name.binding.id, &inner, Some(thrown.clone()));
            }
            result = self.scope_body(&handler.body, &inner);
        }
        let stopped = matches!(&result, Err(abrupt) if matches!(**abrupt, Abrupt::Stop(_)));
        match attempt.finally.as_ref().filter(|_| !stopped) {
            None => result,
            Some(finalizer) => match self.block(finalizer, env)? {
                Flow::Normal => result,
                other => Ok(other),
            },
        }
    }
}

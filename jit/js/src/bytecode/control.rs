//! Statements.

use std::mem;

use tierdiff_languages::js::scope::ScopeId;
use tierdiff_languages::js::{
    BinaryOp, Block, DeclarationKind, Expr, Ident, Name, Stmt, Switch, Text, Try,
};

use super::compile::{Compiler, Label};
use super::{Op, Operation, Register};
use crate::memory::Value;

/// A statement that a jump may have to leave.
pub enum Enclosure {
    Target {
        labels: Vec<Name>,
        /// Whether a `break` without a label means it.
        is_breakable: bool,
        end: Label,
        next_round: Option<Label>,
    },
    Finally(Finally),
}

/// The finalizer is compiled once. Each way into it leaves a number that tells how to go on.
pub struct Finally {
    start: Label,
    way: Register,
    value: Register,
    /// Way 0 is to fall through, and these are the others.
    departures: Vec<Departure>,
}

#[derive(Clone, Copy)]
enum Departure {
    /// To a label of the enclosure at this depth.
    Jump(usize, Label),
    Return,
    Throw,
}

/// The parts of any loop.
#[derive(Default)]
struct Loop<'a> {
    test_before: Option<&'a Expr>,
    update: Option<&'a Expr>,
    test_after: Option<&'a Expr>,
    scope: Option<ScopeId>,
}

impl Compiler<'_> {
    pub fn statements(&mut self, body: &[Stmt]) {
        self.hoist_functions(body);
        body.iter().for_each(|statement| self.statement(statement));
    }

    fn hoist_functions(&mut self, body: &[Stmt]) {
        for statement in body {
            if let Stmt::Function(function) = statement
                && let Some(name) = &function.name
            {
                let first = self.body.taken;
                let closure = self.closure(function, Text::default());
                self.initialise(name.binding.id, closure);
                self.body.taken = first;
            }
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        self.labelled(statement, Vec::new());
    }

    fn labelled(&mut self, statement: &Stmt, mut labels: Vec<Name>) {
        let first = self.body.taken;
        match statement {
            Stmt::Labelled(label, body) => {
                labels.push(label.clone());
                self.labelled(body, labels);
            }
            Stmt::While(test, body) => {
                let test_before = Some(test);
                self.repeat(
                    labels,
                    body,
                    Loop {
                        test_before,
                        ..Loop::default()
                    },
                );
            }
            Stmt::DoWhile(body, test) => {
                let test_after = Some(test);
                self.repeat(
                    labels,
                    body,
                    Loop {
                        test_after,
                        ..Loop::default()
                    },
                );
            }
            Stmt::For(header) => self.in_scope(header.scope.id, |this| {
                this.statement(&header.init);
                this.renew_scope(header.scope.id);
                let parts = Loop {
                    test_before: header.test.as_ref(),
                    update: header.update.as_ref(),
                    test_after: None,
                    scope: Some(header.scope.id),
                };
                this.repeat(labels, &header.body, parts);
            }),
            Stmt::Switch(switch) => {
                self.target(labels, true, None, |this, end| this.switch(switch, end))
            }
            _ if !labels.is_empty() => {
                self.target(labels, false, None, |this, _| this.statement(statement))
            }
            Stmt::Empty | Stmt::Function(_) => {}
            Stmt::Expr(expression) => self.discard(expression),
            Stmt::Declare(keyword, names) => {
                for (name, value) in names {
                    self.declare(*keyword, name, value.as_ref());
                    self.body.taken = first;
                }
            }
            Stmt::Block(block) => self.block(block),
            Stmt::If(test, then, otherwise) => {
                let (skip, end) = (self.label(), self.label());
                self.branch(test, false, skip);
                self.statement(then);
                otherwise.iter().for_each(|_| self.jump(end));
                self.bind(skip);
                otherwise.iter().for_each(|it| self.statement(it));
                self.bind(end);
            }
            Stmt::Break(label) => self.leave(label.as_ref(), false),
            Stmt::Continue(label) => self.leave(label.as_ref(), true),
            Stmt::Return(value) => {
                let value = self.value_or_undefined(value.as_ref());
                self.depart(Departure::Return, value);
            }
            Stmt::Throw(value) => {
                let value = self.expression(value);
                self.depart(Departure::Throw, value);
            }
            Stmt::Try(attempt) => match &attempt.finally {
                Some(finalizer) => self.try_finally(attempt, finalizer),
                None => self.try_catch(attempt),
            },
        }
        self.body.taken = first;
    }

    fn value_or_undefined(&mut self, value: Option<&Expr>) -> Register {
        match value {
            Some(value) => self.expression(value),
            None => self.constant(Value::UNDEFINED),
        }
    }

    fn declare(&mut self, keyword: DeclarationKind, name: &Ident, value: Option<&Expr>) {
        let value = match value {
            Some(value) => self.named(value, &name.name),
            None if keyword == DeclarationKind::Var => return,
            None => self.constant(Value::UNDEFINED),
        };
        match keyword {
            DeclarationKind::Var => _ = self.write(name.binding.id, value),
            _ => self.initialise(name.binding.id, value),
        }
    }

    fn block(&mut self, block: &Block) {
        self.in_scope(block.scope.id, |this| this.statements(&block.body));
    }

    fn target(
        &mut self,
        labels: Vec<Name>,
        is_breakable: bool,
        next_round: Option<Label>,
        inside: impl FnOnce(&mut Self, Label),
    ) {
        let end = self.label();
        self.body.enclosures.push(Enclosure::Target {
            labels,
            is_breakable,
            end,
            next_round,
        });
        inside(self, end);
        self.body.enclosures.pop();
        self.bind(end);
    }

    /// Only the last instruction of a loop leads back, which the upper tiers rely on.
    fn repeat(&mut self, labels: Vec<Name>, body: &Stmt, parts: Loop) {
        let [start, next_round, back] = [(); 3].map(|()| self.label());
        self.target(labels, true, Some(next_round), |this, end| {
            this.bind(start);
            this.refer(Op::Loop, [], back);
            parts
                .test_before
                .inspect(|test| this.branch(test, false, end));
            this.statement(body);
            this.bind(next_round);
            parts.scope.inspect(|&scope| this.renew_scope(scope));
            parts.update.inspect(|update| this.discard(update));
            parts
                .test_after
                .inspect(|test| this.branch(test, false, end));
            this.bind(back);
            this.jump(start);
        });
    }

    fn switch(&mut self, switch: &Switch, end: Label) {
        let value = self.in_temporary(&switch.value);
        self.in_scope(switch.scope.id, |this| {
            switch
                .cases
                .iter()
                .for_each(|(_, body)| this.hoist_functions(body));
            let starts: Vec<_> = switch.cases.iter().map(|_| this.label()).collect();
            let (mut default, first) = (end, this.body.taken);
            for ((test, _), &start) in switch.cases.iter().zip(&starts) {
                let Some(test) = test else {
                    default = start;
                    continue;
                };
                let other = this.expression(test);
                let is_equal =
                    this.operation(Operation::Binary(BinaryOp::StrictEqual), [value, other], 0);
                this.refer(Op::JumpIf(true), [is_equal], start);
                this.body.taken = first;
            }
            this.jump(default);
            for ((_, body), &start) in switch.cases.iter().zip(&starts) {
                this.bind(start);
                body.iter().for_each(|statement| this.statement(statement));
            }
        });
    }

    fn leave(&mut self, label: Option<&Name>, continues: bool) {
        let mut enclosures = self.body.enclosures.iter().enumerate().rev();
        let departure = enclosures.find_map(|(depth, enclosure)| {
            let Enclosure::Target {
                labels,
                is_breakable,
                end,
                next_round,
            } = enclosure
            else {
                return None;
            };
            let target = if continues { (*next_round)? } else { *end };
            let is_meant = label.map_or(*is_breakable, |label| labels.contains(label));
            is_meant.then_some(Departure::Jump(depth, target))
        });
        self.depart(
            departure.expect("the reader checks each jump"),
            Register::NONE,
        );
    }

    /// Leaves by way of the nearest finalizer that is in between, if any is.
    fn depart(&mut self, departure: Departure, value: Register) {
        let outermost = match departure {
            Departure::Jump(depth, _) => depth,
            Departure::Return => 0,
            Departure::Throw => self.body.enclosures.len(),
        };
        let mut crossed = self.body.enclosures[outermost..].iter_mut().rev();
        let finalizer = crossed.find_map(|enclosure| match enclosure {
            Enclosure::Finally(finally) => Some(finally),
            Enclosure::Target { .. } => None,
        });
        match (finalizer, departure) {
            (Some(finally), _) => {
                finally.departures.push(departure);
                let Finally {
                    start,
                    way,
                    value: kept,
                    ..
                } = *finally;
                let number = Value::from(finally.departures.len());
                if value != Register::NONE {
                    self.copy(kept, value);
                }
                self.emit(Op::Constant, way, [], number.0);
                self.jump(start);
            }
            (None, Departure::Jump(_, label)) => self.jump(label),
            (None, Departure::Return) => self.effect(Op::Return, [value], 0),
            (None, Departure::Throw) => self.perform(Operation::Throw, [value], 0),
        }
    }

    /// Compiles code whose exceptions go to a new label.
    fn protected(&mut self, inside: impl FnOnce(&mut Self)) -> Label {
        let catcher = self.label();
        let outer = self.body.catcher.replace(catcher);
        inside(self);
        self.body.catcher = outer;
        catcher
    }

    fn try_catch(&mut self, attempt: &Try) {
        let Some((name, handler)) = &attempt.catch else {
            return self.block(&attempt.block);
        };
        let (catcher, end) = (
            self.protected(|this| this.block(&attempt.block)),
            self.label(),
        );
        self.jump(end);
        self.bind(catcher);
        let exception = self.compute(Op::Catch, [], 0);
        self.in_scope(handler.scope.id, |this| {
            name.iter()
                .for_each(|name| this.initialise(name.binding.id, exception));
            this.statements(&handler.body);
        });
        self.bind(end);
    }

    fn try_finally(&mut self, attempt: &Try, finalizer: &Block) {
        let (start, way, value) = (
            self.label(),
            self.temporary(),
            self.constant(Value::UNDEFINED),
        );
        let departures = vec![Departure::Throw];
        self.body.enclosures.push(Enclosure::Finally(Finally {
            start,
            way,
            value,
            departures,
        }));
        let catcher = self.protected(|this| this.try_catch(attempt));
        let Some(Enclosure::Finally(finally)) = &mut self.body.enclosures.pop() else {
            unreachable!("enclosures nest")
        };
        self.emit(Op::Constant, way, [], Value::from(0).0);
        self.jump(start);
        self.bind(catcher);
        self.emit(Op::Catch, value, [], 0);
        self.emit(Op::Constant, way, [], Value::from(1).0);
        self.bind(start);
        self.block(finalizer);
        let first = self.body.taken;
        for (number, departure) in (1..).zip(mem::take(&mut finally.departures)) {
            let other = self.label();
            let is_taken = self.with_constant(BinaryOp::StrictEqual, way, Value::from(number));
            self.refer(Op::JumpIf(false), [is_taken], other);
            self.depart(departure, value);
            self.bind(other);
            self.body.taken = first;
        }
    }
}

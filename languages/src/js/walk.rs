//! Visiting what a node holds.

use super::{Element, Expr, Stmt};
use std::sync::Arc;

/// A statement or an expression.
#[derive(Debug)]
pub enum Node<'a> {
    /// A statement.
    Stmt(&'a mut Stmt),
    /// An expression.
    Expr(&'a mut Expr),
}

impl Node<'_> {
    /// Visits its direct children in the order in which they are written. Those of a function are
    /// its statements.
    pub fn children(self, visit: &mut dyn FnMut(Node)) {
        match self {
            Node::Stmt(statement) => statement_children(statement, visit),
            Node::Expr(expression) => expression_children(expression, visit),
        }
    }

    /// Visits every expression in it, operands before their operator.
    pub fn each_expression(self, visit: &mut dyn FnMut(&mut Expr)) {
        match self {
            Node::Stmt(_) => self.children(&mut |child| child.each_expression(visit)),
            Node::Expr(expression) => {
                Node::Expr(expression).children(&mut |child| child.each_expression(visit));
                visit(expression);
            }
        }
    }
}

fn statements(body: &mut [Stmt], visit: &mut dyn FnMut(Node)) {
    body.iter_mut().map(Node::Stmt).for_each(visit);
}

fn expressions<'a>(all: impl IntoIterator<Item = &'a mut Expr>, visit: &mut dyn FnMut(Node)) {
    all.into_iter().map(Node::Expr).for_each(visit);
}

fn elements(all: &mut [Element], visit: &mut dyn FnMut(Node)) {
    for element in all {
        if let Element::Value(value) | Element::Spread(value) = element {
            visit(Node::Expr(value));
        }
    }
}

fn statement_children(statement: &mut Stmt, visit: &mut dyn FnMut(Node)) {
    match statement {
        Stmt::Empty | Stmt::Break(_) | Stmt::Continue(_) => {}
        Stmt::Expr(value) | Stmt::Throw(value) => visit(Node::Expr(value)),
        Stmt::Return(value) => expressions(value, visit),
        Stmt::Declare(_, names) => {
            expressions(names.iter_mut().flat_map(|name| &mut name.1), visit)
        }
        Stmt::Function(function) => statements(&mut Arc::make_mut(function).body, visit),
        Stmt::Block(block) => statements(&mut block.body, visit),
        Stmt::Labelled(_, body) => visit(Node::Stmt(body)),
        Stmt::If(test, then, otherwise) => {
            visit(Node::Expr(test));
            visit(Node::Stmt(then));
            if let Some(otherwise) = otherwise {
                visit(Node::Stmt(otherwise));
            }
        }
        Stmt::For(the_loop) => {
            visit(Node::Stmt(&mut the_loop.init));
            expressions(the_loop.test.iter_mut().chain(&mut the_loop.update), visit);
            visit(Node::Stmt(&mut the_loop.body));
        }
        Stmt::While(test, body) => {
            visit(Node::Expr(test));
            visit(Node::Stmt(body));
        }
        Stmt::DoWhile(body, test) => {
            visit(Node::Stmt(body));
            visit(Node::Expr(test));
        }
        Stmt::Switch(switch) => {
            visit(Node::Expr(&mut switch.value));
            for (test, body) in &mut switch.cases {
                expressions(test, visit);
                statements(body, visit);
            }
        }
        Stmt::Try(attempt) => {
            statements(&mut attempt.block.body, visit);
            let handler = attempt.catch.iter_mut().map(|catch| &mut catch.1);
            for block in handler.chain(&mut attempt.finally) {
                statements(&mut block.body, visit);
            }
        }
    }
}

fn expression_children(expression: &mut Expr, visit: &mut dyn FnMut(Node)) {
    match expression {
        Expr::Null
        | Expr::Boolean(_)
        | Expr::Number(_)
        | Expr::String(_)
        | Expr::Regex(..)
        | Expr::Ident(_)
        | Expr::This(_) => {}
        Expr::Array(all) => elements(all, visit),
        Expr::Object(properties) => {
            for property in properties {
                expressions([&mut property.key, &mut property.value], visit);
            }
        }
        Expr::Function(function) => statements(&mut Arc::make_mut(function).body, visit),
        Expr::Unary(_, operand)
        | Expr::Prefix(_, operand)
        | Expr::Postfix(_, operand)
        | Expr::Optional(operand)
        | Expr::Chain(operand) => visit(Node::Expr(operand)),
        Expr::Binary(_, left, right)
        | Expr::Logical(_, left, right)
        | Expr::Assign(_, left, right)
        | Expr::Comma(left, right)
        | Expr::Member(left, right) => expressions([&mut **left, right], visit),
        Expr::Conditional(test, then, otherwise) => {
            expressions([&mut **test, then, otherwise], visit);
        }
        Expr::Call(callee, arguments) | Expr::New(callee, arguments) => {
            visit(Node::Expr(callee));
            elements(arguments, visit);
        }
    }
}

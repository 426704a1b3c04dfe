//! Writes a tree as text that reads back as the same tree.
//!
//! Each statement gets a line of its own, and parentheses appear only where the grammar needs them.

mod expression;

use super::*;
use expression::{ASSIGNMENT, COMMA, leftmost};

/// The text of a script. It is ASCII, but for names and regular expressions that are not.
pub fn print(script: &Script) -> String {
    let mut printer = Printer::default();
    if script.strict {
        printer.put("\"use strict\";\n");
    }
    for statement in &script.body {
        printer.statement(statement);
        printer.put("\n");
    }
    printer.text
}

#[derive(Default)]
struct Printer {
    text: String,
    indent: usize,
    /// Whether `in` would be taken for that of a for-in loop.
    in_for_head: bool,
}

/// Whether an `else` after this statement would attach to an `if` inside it.
fn takes_else(statement: &Stmt) -> bool {
    match statement {
        Stmt::If(_, _, None) => true,
        Stmt::If(_, _, Some(last)) | Stmt::While(_, last) | Stmt::Labelled(_, last) => {
            takes_else(last)
        }
        Stmt::For(the_loop) => takes_else(&the_loop.body),
        _ => false,
    }
}

impl Printer {
    fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn new_line(&mut self) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", self.indent));
    }

    fn separated<T>(&mut self, items: &[T], mut each: impl FnMut(&mut Self, &T)) {
        for (index, item) in items.iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            each(self, item);
        }
    }

    fn indented(&mut self, body: &[Stmt]) {
        self.indent += 1;
        for statement in body {
            self.new_line();
            self.statement(statement);
        }
        self.indent -= 1;
    }

    fn braces(&mut self, strict: bool, body: &[Stmt]) {
        self.put(if strict { "{ \"use strict\";" } else { "{" });
        match body {
            [] => self.put(if strict { " " } else { "" }),
            [only @ (Stmt::Return(_) | Stmt::Expr(_) | Stmt::Throw(_))] => {
                self.put(" ");
                self.statement(only);
                self.put(" ");
            }
            _ => {
                self.indented(body);
                self.new_line();
            }
        }
        self.put("}");
    }

    fn head(&mut self, keyword: &str, test: &Expr) {
        self.put(keyword);
        self.put(" (");
        self.expression(test, COMMA);
        self.put(") ");
    }

    fn jump(&mut self, keyword: &str, label: &Option<Name>) {
        self.put(keyword);
        if let Some(label) = label {
            self.put(" ");
            self.put(label);
        }
        self.put(";");
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Empty => self.put(";"),
            Stmt::Expr(value) => {
                // Bare, these would be a block, a declaration or a directive.
                let misread = match leftmost(value) {
                    Expr::Object(_) => true,
                    Expr::Function(function) => function.kind != FunctionKind::Arrow,
                    Expr::Ident(ident) => &*ident.name == "let",
                    _ => matches!(value, Expr::String(_)),
                };
                self.bracketed(misread, |printer| printer.expression(value, COMMA));
                self.put(";");
            }
            Stmt::Declare(keyword, names) => {
                self.put(match keyword {
                    DeclarationKind::Var => "var ",
                    DeclarationKind::Let => "let ",
                    DeclarationKind::Const => "const ",
                });
                self.separated(names, |printer, (name, value)| {
                    printer.put(&name.name);
                    if let Some(value) = value {
                        printer.put(" = ");
                        printer.expression(value, ASSIGNMENT);
                    }
                });
                self.put(";");
            }
            Stmt::Function(function) => self.function(function),
            Stmt::Block(block) => self.braces(false, &block.body),
            Stmt::If(test, then, otherwise) => {
                self.head("if", test);
                if otherwise.is_some() && takes_else(then) {
                    self.braces(false, std::slice::from_ref(then));
                } else {
                    self.statement(then);
                }
                if let Some(otherwise) = otherwise {
                    self.put(" else ");
                    self.statement(otherwise);
                }
            }
            Stmt::For(the_loop) => self.for_loop(the_loop),
            Stmt::While(test, body) => {
                self.head("while", test);
                self.statement(body);
            }
            Stmt::DoWhile(body, test) => {
                self.put("do ");
                self.statement(body);
                self.put(" while (");
                self.expression(test, COMMA);
                self.put(");");
            }
            Stmt::Switch(switch) => self.switch(switch),
            Stmt::Labelled(label, body) => {
                self.put(label);
                self.put(": ");
                self.statement(body);
            }
            Stmt::Break(label) => self.jump("break", label),
            Stmt::Continue(label) => self.jump("continue", label),
            Stmt::Return(None) => self.put("return;"),
            Stmt::Return(Some(value)) | Stmt::Throw(value) => {
                let throws = matches!(statement, Stmt::Throw(_));
                self.put(if throws { "throw " } else { "return " });
                self.expression(value, COMMA);
                self.put(";");
            }
            Stmt::Try(attempt) => self.attempt(attempt),
        }
    }

    fn for_loop(&mut self, the_loop: &For) {
        self.put("for (");
        let outer = std::mem::replace(&mut self.in_for_head, true);
        self.statement(&the_loop.init);
        self.in_for_head = outer;
        for (part, end) in [(&the_loop.test, ";"), (&the_loop.update, ") ")] {
            if let Some(part) = part {
                self.put(" ");
                self.expression(part, COMMA);
            }
            self.put(end);
        }
        self.statement(&the_loop.body);
    }

    fn switch(&mut self, switch: &Switch) {
        self.head("switch", &switch.value);
        self.put("{");
        self.indent += 1;
        for (test, body) in &switch.cases {
            self.new_line();
            self.put(if test.is_some() { "case " } else { "default" });
            test.iter().for_each(|test| self.expression(test, COMMA));
            self.put(":");
            self.indented(body);
        }
        self.indent -= 1;
        self.new_line();
        self.put("}");
    }

    fn attempt(&mut self, attempt: &Try) {
        self.put("try ");
        self.braces(false, &attempt.block.body);
        if let Some((name, handler)) = &attempt.catch {
            self.put(" catch ");
            if let Some(name) = name {
                self.put(&format!("({}) ", name.name));
            }
            self.braces(false, &handler.body);
        }
        if let Some(finalizer) = &attempt.finally {
            self.put(" finally ");
            self.braces(false, &finalizer.body);
        }
    }

    /// A method's key is up to the caller.
    fn function(&mut self, function: &Function) {
        if function.kind == FunctionKind::Ordinary {
            self.put("function ");
            function.name.iter().for_each(|name| self.put(&name.name));
        }
        let arrow = function.kind == FunctionKind::Arrow;
        self.bracketed(!arrow || function.params.len() != 1, |printer| {
            printer.separated(&function.params, |printer, param| printer.put(&param.name));
        });
        self.put(if arrow { " => " } else { " " });
        match &function.body[..] {
            [Stmt::Return(Some(value))] if arrow && !function.strict => {
                let misread = matches!(leftmost(value), Expr::Object(_));
                let least = if misread { COMMA } else { ASSIGNMENT };
                self.bracketed(misread, |printer| printer.expression(value, least));
            }
            body => self.braces(function.strict, body),
        }
    }

    fn bracketed(&mut self, needed: bool, inside: impl FnOnce(&mut Self)) {
        self.put(if needed { "(" } else { "" });
        inside(self);
        self.put(if needed { ")" } else { "" });
    }
}

//! Expressions, and when they need parentheses.

use super::Printer;
use crate::js::*;
use std::fmt::Write;

// The levels of precedence that no table of operators gives.
pub(super) const COMMA: u8 = 0;
pub(super) const ASSIGNMENT: u8 = 1;
const CONDITIONAL: u8 = 2;
const CALL: u8 = 16;

fn precedence(expression: &Expr) -> u8 {
    match expression {
        Expr::Comma(..) => COMMA,
        Expr::Assign(..) => ASSIGNMENT,
        Expr::Function(function) if function.kind == FunctionKind::Arrow => ASSIGNMENT,
        Expr::Conditional(..) => CONDITIONAL,
        Expr::Logical(op, ..) => op.precedence(),
        Expr::Binary(op, ..) => op.precedence(),
        Expr::Unary(op, _) => op.precedence(),
        Expr::Prefix(op, _) | Expr::Postfix(op, _) => op.precedence(),
        // Anything after a bare chain would become a part of it.
        Expr::Chain(_) => CALL - 1,
        _ => CALL,
    }
}

/// The operand that is written first, if it comes before the operator.
fn first_operand(expression: &Expr) -> Option<&Expr> {
    match expression {
        Expr::Postfix(_, first)
        | Expr::Binary(_, first, _)
        | Expr::Logical(_, first, _)
        | Expr::Assign(_, first, _)
        | Expr::Conditional(first, ..)
        | Expr::Comma(first, _)
        | Expr::Member(first, _)
        | Expr::Call(first, _)
        | Expr::Optional(first)
        | Expr::Chain(first) => Some(first),
        _ => None,
    }
}

/// The expression whose text this one's starts with.
pub(super) fn leftmost(expression: &Expr) -> &Expr {
    match first_operand(expression) {
        Some(first) if precedence(first) >= precedence(expression) => leftmost(first),
        _ => expression,
    }
}

/// Whether `new` would take a call's arguments in here for its own.
fn holds_call(callee: &Expr) -> bool {
    match callee {
        Expr::Member(object, _) => holds_call(object),
        _ => matches!(callee, Expr::Call(..)),
    }
}

/// The key's text, if it can be written without quotes.
fn word(key: &Expr) -> Option<&Text> {
    let Expr::String(text) = key else { return None };
    let is_part = |&unit: &u16| {
        u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte))
    };
    (*text.first()? > u16::from(b'9') && text.iter().all(is_part)).then_some(text)
}

impl Printer {
    /// Writes an expression where one of at least this precedence is expected.
    pub(super) fn expression(&mut self, expression: &Expr, least: u8) {
        let is_in = matches!(expression, Expr::Binary(BinaryOp::In, ..));
        let needed = precedence(expression) < least || is_in && self.in_for_head;
        self.bracketed(needed, |printer| printer.bare(expression));
    }

    fn infix(&mut self, symbol: &str, suffix: &str) {
        self.text.extend([" ", symbol, suffix, " "]);
    }

    fn prefix(&mut self, symbol: &str, operand: &Expr, least: u8) {
        let next = match operand {
            Expr::Unary(op, _) => op.symbol(),
            Expr::Prefix(op, _) => op.symbol(),
            _ => "",
        };
        // `<!--` opens a comment, but `<` is always followed by a space.
        let merges = symbol.len() > 2 || matches!(symbol, "+" | "-") && next.starts_with(symbol);
        self.text.extend([symbol, if merges { " " } else { "" }]);
        self.expression(operand, least);
    }

    fn bare(&mut self, expression: &Expr) {
        let own = precedence(expression);
        match expression {
            Expr::Null => self.put("null"),
            Expr::Boolean(value) => self.put(if *value { "true" } else { "false" }),
            Expr::Number(number) if number.is_infinite() => self.put("1e999"),
            Expr::Number(number) => self.put(ryu_js::Buffer::new().format(*number)),
            Expr::String(text) => self.string(text),
            Expr::Regex(pattern, flags) => self.put(&format!("/{pattern}/{flags}")),
            Expr::Ident(ident) => self.put(&ident.name),
            Expr::This(_) => self.put("this"),
            Expr::Array(elements) => {
                self.put("[");
                self.separated(elements, Self::element);
                let ends_in_hole = elements.last() == Some(&Element::Hole);
                self.put(if ends_in_hole { ",]" } else { "]" });
            }
            Expr::Object(properties) if properties.is_empty() => self.put("{}"),
            Expr::Object(properties) => {
                self.put("{ ");
                self.separated(properties, Self::property);
                self.put(" }");
            }
            Expr::Function(function) => self.function(function),
            Expr::Unary(op, operand) => self.prefix(op.symbol(), operand, own),
            Expr::Prefix(op, target) => self.prefix(op.symbol(), target, own),
            Expr::Postfix(op, target) => {
                self.expression(target, CALL);
                self.put(op.symbol());
            }
            Expr::Binary(op, left, right) => {
                self.expression(left, own);
                self.infix(op.symbol(), "");
                self.expression(right, own + 1);
            }
            Expr::Logical(op, left, right) => {
                // `??` does not mix with `&&` and `||`.
                let unmixed = |operand: &Expr, least| match (op, operand) {
                    (LogicalOp::Coalesce, Expr::Logical(inner, ..)) if inner != op => CALL,
                    _ => least,
                };
                self.expression(left, unmixed(left, own));
                self.infix(op.symbol(), "");
                self.expression(right, unmixed(right, own + 1));
            }
            Expr::Assign(op, target, value) => {
                self.expression(target, CALL);
                let symbol = match op {
                    AssignOp::Plain => "",
                    AssignOp::Binary(op) => op.symbol(),
                    AssignOp::Logical(op) => op.symbol(),
                };
                self.infix(symbol, "=");
                self.expression(value, ASSIGNMENT);
            }
            Expr::Conditional(test, then, otherwise) => {
                self.expression(test, own + 1);
                self.put(" ? ");
                self.expression(then, ASSIGNMENT);
                self.put(" : ");
                self.expression(otherwise, ASSIGNMENT);
            }
            Expr::Comma(first, second) => {
                self.expression(first, COMMA);
                self.put(", ");
                self.expression(second, ASSIGNMENT);
            }
            Expr::Member(object, key) => self.member(object, key),
            Expr::Call(callee, arguments) => {
                self.expression(callee, CALL);
                self.bracketed(true, |printer| printer.separated(arguments, Self::element));
            }
            Expr::New(callee, arguments) => {
                self.put("new ");
                self.expression(callee, CALL + u8::from(holds_call(callee)));
                self.bracketed(true, |printer| printer.separated(arguments, Self::element));
            }
            Expr::Optional(base) => {
                self.expression(base, CALL);
                self.put("?.");
            }
            Expr::Chain(chain) => self.bare(chain),
        }
    }

    fn member(&mut self, object: &Expr, key: &Expr) {
        self.expression(object, CALL + u8::from(matches!(object, Expr::Number(_))));
        match word(key) {
            Some(name) => {
                self.put(if matches!(object, Expr::Optional(_)) {
                    ""
                } else {
                    "."
                });
                self.word(name);
            }
            None => self.computed(key, COMMA),
        }
    }

    fn word(&mut self, word: &Text) {
        self.text
            .extend(word.iter().map(|&unit| char::from(unit as u8)));
    }

    fn computed(&mut self, key: &Expr, least: u8) {
        self.put("[");
        self.expression(key, least);
        self.put("]");
    }

    fn element(&mut self, element: &Element) {
        if let Element::Value(value) | Element::Spread(value) = element {
            self.put(if matches!(element, Element::Spread(_)) {
                "..."
            } else {
                ""
            });
            self.expression(value, ASSIGNMENT);
        }
    }

    fn property(&mut self, Property { kind, key, value }: &Property) {
        self.put(match kind {
            PropertyKind::Get => "get ",
            PropertyKind::Set => "set ",
            PropertyKind::Value | PropertyKind::Prototype => "",
        });
        match (word(key), key) {
            (Some(name), _) if name.is("__proto__") && *kind == PropertyKind::Value => {
                self.computed(key, ASSIGNMENT);
            }
            (Some(name), _) => self.word(name),
            (None, Expr::String(text)) => self.string(text),
            (None, _) => self.computed(key, ASSIGNMENT),
        }
        match value {
            Expr::Function(method) if method.kind == FunctionKind::Method => self.function(method),
            _ => {
                self.put(": ");
                self.expression(value, ASSIGNMENT);
            }
        }
    }

    fn string(&mut self, text: &Text) {
        self.text.push('"');
        for &unit in text.iter() {
            match u8::try_from(unit) {
                Ok(b'"') => self.put("\\\""),
                Ok(b'\\') => self.put("\\\\"),
                Ok(b'\n') => self.put("\\n"),
                Ok(b'\t') => self.put("\\t"),
                Ok(byte @ b' '..=b'~') => self.text.push(char::from(byte)),
                _ => write!(self.text, "\\u{unit:04x}").expect("a String takes any text"),
            }
        }
        self.text.push('"');
    }
}

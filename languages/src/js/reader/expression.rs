//! Expressions.

use super::{Cause, Reader, Reading, outside};
use crate::js::*;
use crate::regex::{self, Regex};
use oxc_ast::ast::{self, Expression};
use oxc_span::{GetSpan, Span};

/// The parser writes a lone surrogate as U+FFFD and four hexadecimal digits.
fn text(literal: &ast::StringLiteral) -> Text {
    if !literal.lone_surrogates {
        return literal.value.as_str().into();
    }
    let mut pieces = literal.value.split('\u{fffd}');
    let mut units: Vec<u16> = pieces.next().unwrap_or("").encode_utf16().collect();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(4)) {
        units.extend(u16::from_str_radix(digits, 16));
        units.extend(rest.encode_utf16());
    }
    units.into()
}

fn regex(literal: &ast::RegExpLiteral) -> Reading<Expr> {
    let pattern = Text::from(literal.regex.pattern.text.as_str());
    let raw = literal.raw.as_deref().unwrap_or("");
    let flags = raw.rsplit('/').next().unwrap_or("");
    match flags
        .parse()
        .and_then(|flags| Regex::parse(&pattern, flags))
    {
        Ok(_) => Ok(Expr::Regex(pattern, flags.into())),
        Err(regex::Error::Unsupported(what)) => {
            outside(literal.span, &format!("a regular expression with {what}"))
        }
        Err(error) => Err((literal.span.start, Cause::Syntax(error.to_string()))),
    }
}

fn operator<T>(span: Span, symbol: &str, known: Option<T>) -> Reading<T> {
    known.map_or_else(|| outside(span, &format!("the operator `{symbol}`")), Ok)
}

fn maybe_optional(base: Expr, optional: bool) -> Box<Expr> {
    Box::new(if optional {
        Expr::Optional(Box::new(base))
    } else {
        base
    })
}

impl Reader {
    pub(super) fn expression(&mut self, expression: &Expression) -> Reading<Expr> {
        self.nested(expression.span(), |reader| {
            reader.any_expression(expression)
        })
    }

    fn operand(&mut self, expression: &Expression) -> Reading<Box<Expr>> {
        self.expression(expression).map(Box::new)
    }

    fn any_expression(&mut self, expression: &Expression) -> Reading<Expr> {
        let span = expression.span();
        Ok(match expression {
            Expression::NullLiteral(_) => Expr::Null,
            Expression::BooleanLiteral(it) => Expr::Boolean(it.value),
            Expression::NumericLiteral(it) => Expr::Number(it.value),
            Expression::StringLiteral(it) => {
                let text = text(it);
                self.names.define(&text);
                Expr::String(text)
            }
            Expression::RegExpLiteral(it) => regex(it)?,
            Expression::Identifier(it) => Expr::name(self.names.variable(&it.name, span)),
            Expression::ThisExpression(_) if self.has_this => Expr::This(Note::default()),
            Expression::ArrayExpression(it) => {
                let elements = it.elements.iter().map(|element| match element {
                    ast::ArrayExpressionElement::Elision(_) => Ok(Element::Hole),
                    ast::ArrayExpressionElement::SpreadElement(it) => self.spread(it),
                    value => self.expression(value.to_expression()).map(Element::Value),
                });
                Expr::Array(elements.collect::<Reading<_>>()?)
            }
            Expression::ObjectExpression(it) => {
                let properties = it.properties.iter().map(|it| self.property(it));
                Expr::Object(properties.collect::<Reading<_>>()?)
            }
            Expression::FunctionExpression(it) => {
                Expr::Function(self.function(it, FunctionKind::Ordinary)?)
            }
            Expression::ArrowFunctionExpression(it) => Expr::Function(self.arrow(it)?),
            Expression::UnaryExpression(it) => {
                let symbol = it.operator.as_str();
                let op = operator(span, symbol, UnaryOp::from_symbol(symbol))?;
                Expr::Unary(op, self.operand(&it.argument)?)
            }
            Expression::UpdateExpression(it) => {
                let symbol = it.operator.as_str();
                let op = operator(span, symbol, UpdateOp::from_symbol(symbol))?;
                let form = if it.prefix {
                    Expr::Prefix
                } else {
                    Expr::Postfix
                };
                form(op, self.target(&it.argument)?)
            }
            Expression::BinaryExpression(it) => {
                let (symbol, left) = (it.operator.as_str(), self.operand(&it.left)?);
                let op = operator(span, symbol, BinaryOp::from_symbol(symbol))?;
                Expr::Binary(op, left, self.operand(&it.right)?)
            }
            Expression::LogicalExpression(it) => {
                let symbol = it.operator.as_str();
                let op = operator(span, symbol, LogicalOp::from_symbol(symbol))?;
                Expr::Logical(op, self.operand(&it.left)?, self.operand(&it.right)?)
            }
            Expression::AssignmentExpression(it) => self.assignment(it)?,
            Expression::ConditionalExpression(it) => Expr::Conditional(
                self.operand(&it.test)?,
                self.operand(&it.consequent)?,
                self.operand(&it.alternate)?,
            ),
            Expression::SequenceExpression(it) => self.sequence(&it.expressions)?,
            Expression::StaticMemberExpression(_)
            | Expression::ComputedMemberExpression(_)
            | Expression::PrivateFieldExpression(_) => {
                self.member(expression.to_member_expression(), false)?
            }
            Expression::CallExpression(it) => self.call(it)?,
            Expression::NewExpression(it) => {
                Expr::New(self.operand(&it.callee)?, self.arguments(&it.arguments)?)
            }
            Expression::ChainExpression(it) => Expr::Chain(Box::new(match &it.expression {
                ast::ChainElement::CallExpression(it) => self.call(it)?,
                member => self.member(member.to_member_expression(), false)?,
            })),
            Expression::ThisExpression(_) => outside(span, "the global `this`")?,
            Expression::BigIntLiteral(_) => outside(span, "a BigInt")?,
            Expression::TemplateLiteral(_) | Expression::TaggedTemplateExpression(_) => {
                outside(span, "a template literal")?
            }
            Expression::ClassExpression(_) => outside(span, "a class")?,
            Expression::Super(_) => outside(span, "`super`")?,
            Expression::NewTarget(_) => outside(span, "`new.target`")?,
            Expression::ImportExpression(_) | Expression::ImportMeta(_) => {
                outside(span, "`import`")?
            }
            Expression::AwaitExpression(_) => outside(span, "`await`")?,
            _ => outside(span, "this expression")?,
        })
    }

    fn sequence(&mut self, all: &[Expression]) -> Reading<Expr> {
        match all {
            [before @ .., last] if !before.is_empty() => {
                let first = self.nested(last.span(), |reader| reader.sequence(before))?;
                Ok(Expr::Comma(Box::new(first), self.operand(last)?))
            }
            _ => self.expression(&all[0]),
        }
    }

    fn spread(&mut self, it: &ast::SpreadElement) -> Reading<Element> {
        self.expression(&it.argument).map(Element::Spread)
    }

    fn arguments(&mut self, all: &[ast::Argument]) -> Reading<Vec<Element>> {
        let read = |argument: &ast::Argument| match argument {
            ast::Argument::SpreadElement(it) => self.spread(it),
            value => self.expression(value.to_expression()).map(Element::Value),
        };
        all.iter().map(read).collect()
    }

    fn call(&mut self, it: &ast::CallExpression) -> Reading<Expr> {
        let callee = match it.callee.as_member_expression() {
            Some(member) => self.nested(it.span, |reader| reader.member(member, true))?,
            None => self.expression(&it.callee)?,
        };
        if matches!(callee, Expr::Chain(_)) {
            return outside(it.span, "calling an optional chain in parentheses");
        }
        Ok(Expr::Call(
            maybe_optional(callee, it.optional),
            self.arguments(&it.arguments)?,
        ))
    }

    fn member(&mut self, member: &ast::MemberExpression, called: bool) -> Reading<Expr> {
        let object = self.expression(member.object())?;
        let key = match member {
            ast::MemberExpression::ComputedMemberExpression(it) => {
                self.expression(&it.expression)?
            }
            ast::MemberExpression::StaticMemberExpression(it) => {
                let variable = match &object {
                    Expr::Ident(ident) => Some(ident.name.clone()),
                    _ => None,
                };
                self.names
                    .look_up(variable, &it.property.name, it.property.span, called);
                Expr::string(&it.property.name)
            }
            ast::MemberExpression::PrivateFieldExpression(it) => {
                outside(it.span, "a private name")?
            }
        };
        Ok(Expr::Member(
            maybe_optional(object, member.optional()),
            Box::new(key),
        ))
    }

    fn target(&mut self, target: &ast::SimpleAssignmentTarget) -> Reading<Box<Expr>> {
        let target = match target {
            ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(it) => {
                Expr::name(self.names.variable(&it.name, it.span))
            }
            _ => self.nested(target.span(), |reader| {
                reader.member(target.to_member_expression(), false)
            })?,
        };
        if let Expr::Member(_, key) = &target
            && let Expr::String(name) = &**key
        {
            self.names.define(name);
        }
        Ok(Box::new(target))
    }

    fn assignment(&mut self, it: &ast::AssignmentExpression) -> Reading<Expr> {
        let Some(target) = it.left.as_simple_assignment_target() else {
            return outside(it.span, "destructuring");
        };
        let symbol = it.operator.as_str();
        let op = match symbol.trim_end_matches('=') {
            "" => Some(AssignOp::Plain),
            stem => (BinaryOp::from_symbol(stem).map(AssignOp::Binary))
                .or(LogicalOp::from_symbol(stem).map(AssignOp::Logical)),
        };
        let op = operator(it.span, symbol, op)?;
        let (target, value) = (self.target(target)?, self.operand(&it.right)?);
        // The tree has no way to say that the function stays nameless.
        if it.span.start != it.left.span().start && value.is_anonymous_function() {
            return outside(it.span, "assigning a function to a target in parentheses");
        }
        Ok(Expr::Assign(op, target, value))
    }

    fn property(&mut self, property: &ast::ObjectPropertyKind) -> Reading<Property> {
        let ast::ObjectPropertyKind::ObjectProperty(it) = property else {
            return outside(property.span(), "object spread");
        };
        let key = match &it.key {
            ast::PropertyKey::StaticIdentifier(name) => Expr::string(&name.name),
            ast::PropertyKey::PrivateIdentifier(name) => outside(name.span, "a private name")?,
            ast::PropertyKey::NumericLiteral(number) if !it.computed => {
                Expr::string(&number_to_string(number.value))
            }
            key => self.expression(key.to_expression())?,
        };
        let mut names_prototype = false;
        if let Expr::String(name) = &key {
            self.names.define(name);
            names_prototype = name.is("__proto__") && !(it.computed || it.method || it.shorthand);
        }
        let kind = match it.kind {
            ast::PropertyKind::Get => PropertyKind::Get,
            ast::PropertyKind::Set => PropertyKind::Set,
            ast::PropertyKind::Init if names_prototype => PropertyKind::Prototype,
            ast::PropertyKind::Init => PropertyKind::Value,
        };
        let value = match &it.value {
            Expression::FunctionExpression(method)
                if it.method || it.kind != ast::PropertyKind::Init =>
            {
                Expr::Function(self.nested(it.span, |reader| {
                    reader.function(method, FunctionKind::Method)
                })?)
            }
            value => self.expression(value)?,
        };
        Ok(Property { kind, key, value })
    }
}

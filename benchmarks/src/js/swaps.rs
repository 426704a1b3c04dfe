//! The swap test on generated scripts.

use crate::tally::{self, is_seen};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use tierdiff_languages::js::walk::Node;
use tierdiff_languages::js::*;
use tierdiff_oracles::js::run;

/// `print`, `show`, `same` and `check`.
const PRELUDE: usize = 4;

/// The operators that take two values to a number, as a rule.
const NUMERIC: [BinaryOp; 11] = {
    use BinaryOp::*;
    [
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,
        BitAnd,
        BitOr,
        BitXor,
        ShiftLeft,
        ShiftRight,
        ShiftRightUnsigned,
    ]
};
const COMPARISONS: [BinaryOp; 8] = {
    use BinaryOp::*;
    [
        Less,
        LessEqual,
        Greater,
        GreaterEqual,
        Equal,
        NotEqual,
        StrictEqual,
        StrictNotEqual,
    ]
};
const SIGNS: [UnaryOp; 3] = [UnaryOp::Negate, UnaryOp::Plus, UnaryOp::BitNot];
const METHODS: [&[&str]; 7] = [
    &[
        "abs", "ceil", "clz32", "floor", "fround", "round", "sign", "sqrt", "trunc",
    ],
    &["imul", "max", "min"],
    &["isFinite", "isInteger", "isNaN", "isSafeInteger"],
    &["charAt", "charCodeAt", "codePointAt"],
    &["indexOf", "includes"],
    &["pop", "shift"],
    &["every", "filter", "find", "findIndex", "map", "some"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    AddSubtract,
    MultiplyDivide,
    Bitwise,
    Shift,
    Comparison,
    Logical,
    Unary,
    Update,
    BuiltIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Literal,
    Variable,
    Load,
    Result,
}

pub type Power = tally::Power<Kind, Form>;

fn form(operand: &Expr) -> Form {
    match operand {
        Expr::Null | Expr::Boolean(_) | Expr::Number(_) | Expr::String(_) => Form::Literal,
        Expr::Ident(ident) if matches!(&*ident.name, "NaN" | "Infinity" | "undefined") => {
            Form::Literal
        }
        Expr::Unary(UnaryOp::Negate, magnitude) if form(magnitude) == Form::Literal => {
            Form::Literal
        }
        Expr::Ident(_) => Form::Variable,
        Expr::Member(..) => Form::Load,
        _ => Form::Result,
    }
}

/// Puts another of its class in an item's place, if it is of that class. A `pick` of `None` only asks.
fn exchange<T: Copy + PartialEq>(item: &mut T, class: &[T], pick: Option<usize>) -> bool {
    let Some(place) = class.iter().position(|other| other == item) else {
        return false;
    };
    if let Some(pick) = pick {
        *item = class[(place + 1 + pick % (class.len() - 1)) % class.len()];
    }
    true
}

/// Exchanges an operator for another of its type, and says what kind it was.
fn swap(expression: &mut Expr, pick: Option<usize>) -> Option<Kind> {
    if form(expression) == Form::Literal {
        return None;
    }
    match expression {
        Expr::Binary(op, ..) | Expr::Assign(AssignOp::Binary(op), ..) => {
            let kind = match op.symbol() {
                "+" | "-" => Kind::AddSubtract,
                "*" | "/" | "%" => Kind::MultiplyDivide,
                "&" | "|" | "^" => Kind::Bitwise,
                "<<" | ">>" | ">>>" => Kind::Shift,
                _ => return exchange(op, &COMPARISONS, pick).then_some(Kind::Comparison),
            };
            exchange(op, &NUMERIC, pick).then_some(kind)
        }
        Expr::Logical(op, ..) => exchange(op, LogicalOp::ALL, pick).then_some(Kind::Logical),
        Expr::Unary(op, _) => exchange(op, &SIGNS, pick).then_some(Kind::Unary),
        Expr::Prefix(op, _) | Expr::Postfix(op, _) => {
            exchange(op, UpdateOp::ALL, pick).then_some(Kind::Update)
        }
        Expr::Call(callee, _) => {
            let Expr::Member(_, key) = &mut **callee else {
                return None;
            };
            let Expr::String(name) = &mut **key else {
                return None;
            };
            let (class, mut method) = METHODS
                .iter()
                .find_map(|class| Some((class, *class.iter().find(|it| name.is(it))?)))?;
            exchange(&mut method, class, pick);
            *name = method.into();
            Some(Kind::BuiltIn)
        }
        _ => None,
    }
}

/// The label of a statement that calls `check`.
fn label(statement: &Stmt) -> Option<String> {
    match statement {
        Stmt::Expr(Expr::Call(callee, arguments)) if **callee == Expr::name("check") => {
            match arguments.first()? {
                Element::Value(Expr::String(label)) => Some(label.to_string()),
                _ => None,
            }
        }
        _ => None,
    }
}

/// A script for each function, with the prelude and all else that the function needs.
fn parts(script: &Script) -> Vec<Script> {
    let (prelude, mut rest) = script.body.split_at(PRELUDE);
    let mut parts = Vec::new();
    loop {
        let name = format!("k{} ", parts.len());
        let is_own =
            |statement: &Stmt| label(statement).is_some_and(|label| label.starts_with(&name));
        let Some(last) = rest.iter().rposition(is_own) else {
            return parts;
        };
        parts.push(Script {
            strict: false,
            body: [prelude, &rest[..=last]].concat(),
        });
        rest = &rest[last + 1..];
    }
}

/// Visits the operators under test: those in the declared functions after the prelude.
fn each_operator(script: &mut Script, mut visit: impl FnMut(&mut Expr)) {
    for statement in script.body[PRELUDE..]
        .iter_mut()
        .filter(|it| matches!(it, Stmt::Function(_)))
    {
        Node::Stmt(statement).each_expression(&mut |expression| {
            if swap(expression, None).is_some() {
                visit(expression);
            }
        });
    }
}

/// Counts a case, and swaps one of its operators in `rarity`.
pub fn measure(power: &mut Power, script: &Script, rarity: u64) {
    let mut random = SplitMix64::seed_from_u64(power.cases);
    power.cases += 1;
    for mut part in parts(script) {
        let (before, mut operators) = (run(&part, u64::MAX), 0);
        each_operator(&mut part, |_| operators += 1);
        power.operators += operators;
        for chosen in 0..operators {
            if !random.next_u64().is_multiple_of(rarity) {
                continue;
            }
            let (mut changed, mut number, mut kind, mut forms) =
                (part.clone(), 0, None, Vec::new());
            each_operator(&mut changed, |operator| {
                if number == chosen {
                    kind = swap(operator, Some(random.next_u32() as usize));
                    // A call's first child is its callee.
                    let mut is_operand = kind != Some(Kind::BuiltIn);
                    Node::Expr(operator).children(&mut |child| {
                        if let (Node::Expr(operand), true) =
                            (child, std::mem::replace(&mut is_operand, true))
                        {
                            forms.push(form(operand));
                        }
                    });
                }
                number += 1;
            });
            forms.sort();
            forms.dedup();
            let after = run(&changed, 10 * before.steps);
            if let Some(kind) = kind {
                power.count(
                    kind,
                    forms,
                    is_seen(&before.observation(), &after.observation()),
                );
            }
        }
    }
}

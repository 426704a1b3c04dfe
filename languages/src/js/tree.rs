//! The syntax tree of the subset.
//!
//! It keeps no parentheses, positions or comments. The only things in it that are not syntax are
//! the [`Note`]s, which [`resolve`](super::scope::resolve) fills in.

use super::scope::{BindingId, ScopeId};
use super::{BinaryOp, LogicalOp, Name, Text, UnaryOp, UpdateOp};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// How deep statements and expressions may nest, so that every walk of a tree can recurse.
pub const MAX_NESTING: usize = 400;

/// What resolution found out about a node. It is neither compared nor serialised, and means
/// nothing outside a [`Resolved`](super::scope::Resolved) script.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(bound(serialize = "", deserialize = "T: Default"))]
pub struct Note<T> {
    /// The scope or binding.
    #[serde(skip)]
    pub id: T,
}

impl<T> PartialEq for Note<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// A whole program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// Whether it starts with `"use strict"`, which is not among its statements.
    pub strict: bool,
    /// Its statements. Their scope is [`ScopeId::SCRIPT`].
    pub body: Vec<Stmt>,
}

/// A variable, where it is declared or used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ident {
    /// Its name.
    pub name: Name,
    /// What the name refers to.
    pub binding: Note<BindingId>,
}

/// Statements with a scope of their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// The statements.
    pub body: Vec<Stmt>,
    /// Their scope.
    pub scope: Note<ScopeId>,
}

/// A statement or a declaration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stmt {
    /// `;`
    Empty,
    /// An expression, for its effects.
    Expr(Expr),
    /// `var a = 1, b;`, or the same with `let` or `const`.
    Declare(DeclarationKind, Vec<(Ident, Option<Expr>)>),
    /// `function f() {}`. It is initialised on entry to the list of statements that holds it.
    Function(Arc<Function>),
    /// `{ ... }`
    Block(Block),
    /// `if (test) then else otherwise`
    If(Expr, Box<Stmt>, Option<Box<Stmt>>),
    /// `for (;;)`
    For(Box<For>),
    /// `while (test) body`
    While(Expr, Box<Stmt>),
    /// `do body while (test)`
    DoWhile(Box<Stmt>, Expr),
    /// `switch`
    Switch(Box<Switch>),
    /// `label: body`
    Labelled(Name, Box<Stmt>),
    /// `break label;`
    Break(Option<Name>),
    /// `continue label;`
    Continue(Option<Name>),
    /// `return value;`
    Return(Option<Expr>),
    /// `throw value;`
    Throw(Expr),
    /// `try`
    Try(Box<Try>),
}

/// The keyword of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeclarationKind {
    /// `var`
    Var,
    /// `let`
    Let,
    /// `const`
    Const,
}

/// `for (init; test; update) body`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct For {
    /// A [`Stmt::Declare`], a [`Stmt::Expr`] or [`Stmt::Empty`].
    pub init: Stmt,
    /// What is asked before each round.
    pub test: Option<Expr>,
    /// What is done after each round.
    pub update: Option<Expr>,
    /// A round.
    pub body: Stmt,
    /// The scope of `init`'s `let` or `const`. Each round gets a copy of it.
    pub scope: Note<ScopeId>,
}

/// `switch (value) { cases }`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    /// What is looked for. It is evaluated outside `scope`.
    pub value: Expr,
    /// Each clause's test, or `None` for `default`, and its statements.
    pub cases: Vec<(Option<Expr>, Vec<Stmt>)>,
    /// The scope that all clauses share.
    pub scope: Note<ScopeId>,
}

/// `try { block } catch (name) { handler } finally { finalizer }`, with at least one of the two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Try {
    /// What is tried.
    pub block: Block,
    /// The exception's name, which belongs to the handler's scope, and the handler.
    pub catch: Option<(Option<Ident>, Block)>,
    /// What runs in any case.
    pub finally: Option<Block>,
}

/// How a function was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FunctionKind {
    /// With `function`: the only kind that is a constructor and has a `prototype`.
    Ordinary,
    /// With `=>`. A body that is an expression is kept as a lone `return`.
    Arrow,
    /// As a method, getter or setter of an object literal.
    Method,
}

/// A function. Edit one through [`Arc::make_mut`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// How it was written.
    pub kind: FunctionKind,
    /// The name after `function`. A declaration's belongs to the scope around it, and an
    /// expression's to the function's own.
    pub name: Option<Ident>,
    /// Its parameters, all different.
    pub params: Vec<Ident>,
    /// Whether it has a `"use strict"` of its own. Its scope says whether it is strict.
    pub strict: bool,
    /// Its statements.
    pub body: Vec<Stmt>,
    /// The one scope of its parameters, its `var`s and what its body declares directly.
    pub scope: Note<ScopeId>,
}

/// An expression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    /// `null`. `undefined`, `NaN` and `Infinity` are variables.
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// A numeral: never negative and never NaN. [`Expr::number`] spells any number.
    Number(f64),
    /// A string.
    String(Text),
    /// `/pattern/flags`, both as written.
    Regex(Text, Name),
    /// A variable.
    Ident(Ident),
    /// `this`, which is a binding of the nearest function that is no arrow.
    This(Note<BindingId>),
    /// `[a, , ...b]`
    Array(Vec<Element>),
    /// `{ a: 1, [b]: 2, c() {}, get d() {} }`
    Object(Vec<Property>),
    /// A function expression or an arrow function.
    Function(Arc<Function>),
    /// `op operand`
    Unary(UnaryOp, Box<Expr>),
    /// `++target`, where a target is an [`Expr::Ident`] or an [`Expr::Member`].
    Prefix(UpdateOp, Box<Expr>),
    /// `target++`
    Postfix(UpdateOp, Box<Expr>),
    /// `left op right`
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `left op right`
    Logical(LogicalOp, Box<Expr>, Box<Expr>),
    /// `target op value`
    Assign(AssignOp, Box<Expr>, Box<Expr>),
    /// `test ? then : otherwise`
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// `first, second`
    Comma(Box<Expr>, Box<Expr>),
    /// `object[key]`. `object.name` is the same with a string for its key.
    Member(Box<Expr>, Box<Expr>),
    /// `callee(arguments)`, with no holes among them.
    Call(Box<Expr>, Vec<Element>),
    /// `new callee(arguments)`
    New(Box<Expr>, Vec<Element>),
    /// `base?.`, as the object of a member or the callee of a call. If the base is `null` or
    /// `undefined`, then the nearest [`Expr::Chain`] around it is `undefined`.
    Optional(Box<Expr>),
    /// A whole chain of members and calls that holds an [`Expr::Optional`]. It is never a callee.
    Chain(Box<Expr>),
}

/// What an assignment does with the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AssignOp {
    /// `=`
    Plain,
    /// `+=` and its like.
    Binary(BinaryOp),
    /// `&&=`, `||=` or `??=`.
    Logical(LogicalOp),
}

/// An element of an array literal, or an argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Element {
    /// A value.
    Value(Expr),
    /// `...values`
    Spread(Expr),
    /// Nothing between two commas.
    Hole,
}

/// An entry of an object literal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Property {
    /// What it defines.
    pub kind: PropertyKind,
    /// Its key: a string, unless it is computed.
    pub key: Expr,
    /// Its value. That of a method, getter or setter is a function of kind [`FunctionKind::Method`].
    pub value: Expr,
}

/// What an entry of an object literal defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PropertyKind {
    /// A value or a method.
    Value,
    /// A getter.
    Get,
    /// A setter.
    Set,
    /// `__proto__: value`, which sets the prototype if the value is an object or `null`.
    Prototype,
}

impl<T: Into<Name>> From<T> for Ident {
    fn from(name: T) -> Self {
        Ident {
            name: name.into(),
            binding: Note::default(),
        }
    }
}

impl From<Vec<Stmt>> for Block {
    fn from(body: Vec<Stmt>) -> Self {
        Block {
            body,
            scope: Note::default(),
        }
    }
}

impl Function {
    /// A function with no `"use strict"` of its own.
    pub fn new(
        kind: FunctionKind,
        name: Option<Ident>,
        params: Vec<Ident>,
        body: Vec<Stmt>,
    ) -> Self {
        Function {
            kind,
            name,
            params,
            strict: false,
            body,
            scope: Note::default(),
        }
    }
}

impl Expr {
    /// A variable.
    pub fn name(name: impl Into<Name>) -> Expr {
        Expr::Ident(name.into().into())
    }

    /// A string.
    pub fn string(text: &str) -> Expr {
        Expr::String(text.into())
    }

    /// The usual way to write a number.
    pub fn number(number: f64) -> Expr {
        if number.is_nan() {
            Expr::name("NaN")
        } else if number.is_sign_negative() {
            Expr::Unary(UnaryOp::Negate, Box::new(Expr::number(-number)))
        } else if number.is_infinite() {
            Expr::name("Infinity")
        } else {
            Expr::Number(number)
        }
    }

    /// `self op right`
    pub fn binary(self, op: BinaryOp, right: Expr) -> Expr {
        Expr::Binary(op, Box::new(self), Box::new(right))
    }

    /// `self[key]`
    pub fn member(self, key: Expr) -> Expr {
        Expr::Member(Box::new(self), Box::new(key))
    }

    /// `self(arguments)`
    pub fn call(self, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        let arguments = arguments.into_iter().map(Element::Value).collect();
        Expr::Call(Box::new(self), arguments)
    }

    /// Whether it is a function that takes its `name` from what it is assigned to.
    pub fn is_anonymous_function(&self) -> bool {
        matches!(self, Expr::Function(function) if function.name.is_none())
    }
}

//! Which declaration each name refers to.

pub use super::resolver::resolve;
use super::{Name, Script};

/// A variable of a resolved script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BindingId(pub u32);

/// A scope of a resolved script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScopeId(pub u32);

impl ScopeId {
    /// The outermost scope. It also holds every name that is declared nowhere.
    pub const SCRIPT: ScopeId = ScopeId(0);
}

/// How a variable starts out, and whether it can be assigned to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    /// A parameter, or the name of a caught exception.
    Parameter,
    /// A `var` or a declared function. It starts as `undefined`, or in the script's scope as the
    /// built-in of that name if there is one.
    Var,
    /// A `let`, or a function declared in a block. Using it before it is initialised throws a
    /// ReferenceError.
    Let,
    /// A `const`: the same, and assigning to it throws a TypeError.
    Const,
    /// A function expression's own name. Assigning to it does nothing, or throws a TypeError in
    /// strict code.
    Callee,
    /// A function's `this`. Only a function whose `this` is used has one.
    This,
    /// `undefined`, `NaN` or `Infinity`. Assigning to it is as for `Callee`.
    Constant,
    /// A global that is declared nowhere. It starts as the built-in of that name or else absent,
    /// when reading it, or assigning to it in strict code, throws a ReferenceError. It is the only
    /// kind that `delete` removes.
    Undeclared,
}

/// A variable.
#[derive(Clone, Debug)]
pub struct Binding {
    /// Its name.
    pub name: Name,
    /// How it was declared.
    pub kind: BindingKind,
    /// The scope that holds it.
    pub scope: ScopeId,
    /// Its place among that scope's bindings.
    pub slot: u32,
    /// Whether a function other than its own uses it.
    pub captured: bool,
    /// Whether it is the target of an assignment, `++`, `--` or `delete`, is a `var` with an
    /// initialiser, or is declared twice.
    pub reassigned: bool,
    /// For a `let` or `const`: false if no use can run before its declaration has.
    pub may_be_uninitialised: bool,
}

/// The script, a function, a block, a `for` or a `switch`.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The scope around it.
    pub parent: Option<ScopeId>,
    /// The scope of the function or script that it is part of, which may be itself.
    pub function: ScopeId,
    /// Whether its code is strict.
    pub strict: bool,
    /// What it declares. A function's parameters come first.
    pub bindings: Vec<BindingId>,
}

/// A script whose [`Note`](super::Note)s are filled in.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// The script.
    pub script: Script,
    /// Its scopes, by [`ScopeId`].
    pub scopes: Vec<Scope>,
    /// Its variables, by [`BindingId`].
    pub bindings: Vec<Binding>,
}

impl Resolved {
    /// Looks a scope up.
    pub fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }

    /// Looks a variable up.
    pub fn binding(&self, id: BindingId) -> &Binding {
        &self.bindings[id.0 as usize]
    }
}

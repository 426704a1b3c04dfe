//! Environment records.

use super::machine::outside;
use super::{Completion, Machine, Value, realm};
use std::cell::RefCell;
use std::rc::Rc;
use tierdiff_languages::js::builtins::{Class, ErrorKind};
use tierdiff_languages::js::scope::{Binding, BindingId, BindingKind, ScopeId};

/// The variables of one scope, once it has been entered.
#[derive(Clone)]
pub(super) struct Environment {
    scope: ScopeId,
    pub strict: bool,
    outer: Option<Rc<Environment>>,
    /// `None` is a variable that is not yet initialised, or a global that does not exist.
    values: RefCell<Vec<Option<Value>>>,
}

/// The running lexical environment.
pub(super) type Env<'a> = &'a Rc<Environment>;

impl Environment {
    #[inline]
    fn holder(&self, binding: &Binding) -> &RefCell<Vec<Option<Value>>> {
        let mut environment = self;
        while environment.scope != binding.scope {
            environment = environment
                .outer
                .as_ref()
                .expect("a variable is in a scope around its use");
        }
        &environment.values
    }

    /// About how many bytes a closure keeps alive by holding on to it.
    pub fn bytes(&self) -> usize {
        let own = size_of::<Self>() + self.values.borrow().len() * size_of::<Value>();
        self.outer.as_ref().map_or(0, |outer| own + outer.bytes())
    }
}

impl Machine {
    /// A new environment for a scope. `this` is only called for if the scope has one.
    pub(super) fn enter(
        &mut self,
        id: ScopeId,
        outer: Option<Env>,
        this: Option<&Value>,
    ) -> Completion<Rc<Environment>> {
        let scope = self.program.scope(id);
        if let Some(outer) =
            outer.filter(|outer| scope.bindings.is_empty() && outer.strict == scope.strict)
        {
            return Ok(outer.clone());
        }
        let first_value = |&binding: &BindingId| {
            let Binding { name, kind, .. } = self.program.binding(binding);
            match kind {
                BindingKind::Let | BindingKind::Const => None,
                BindingKind::This => this.cloned(),
                BindingKind::Undeclared | BindingKind::Constant => Value::global(name),
                BindingKind::Var if id == ScopeId::SCRIPT => {
                    Value::global(name).or(Some(Value::Undefined))
                }
                BindingKind::Var | BindingKind::Parameter | BindingKind::Callee => {
                    Some(Value::Undefined)
                }
            }
        };
        let environment = Environment {
            scope: id,
            strict: scope.strict,
            outer: outer.cloned(),
            values: RefCell::new(scope.bindings.iter().map(first_value).collect()),
        };
        self.scan(scope.bindings.len())?;
        Ok(Rc::new(environment))
    }

    /// CreatePerIterationEnvironment. Only a closure could tell a copy from the original.
    pub(super) fn renew(environment: &mut Rc<Environment>, scope: ScopeId) {
        if environment.scope == scope {
            Rc::make_mut(environment);
        }
    }

    #[inline]
    pub(super) fn peek(&self, id: BindingId, env: Env) -> Option<Value> {
        let binding = self.program.binding(id);
        env.holder(binding).borrow()[binding.slot as usize].clone()
    }

    /// InitializeBinding, or with `None` DeleteBinding.
    #[inline]
    pub(super) fn bind(&mut self, id: BindingId, env: Env, value: Option<Value>) {
        let binding = self.program.binding(id);
        env.holder(binding).borrow_mut()[binding.slot as usize] = value;
    }

    /// Whether a variable with no value is an unresolvable reference.
    pub(super) fn is_unresolvable(&mut self, id: BindingId) -> Completion<bool> {
        let Binding { name, kind, .. } = self.program.binding(id).clone();
        if kind == BindingKind::Undeclared
            && self.has(realm::prototype(Class::Object), &(*name).into())?
        {
            return outside(format!("`{name}` as a property of the global object"));
        }
        Ok(kind == BindingKind::Undeclared)
    }

    /// GetBindingValue
    #[inline]
    pub(super) fn variable(&mut self, id: BindingId, env: Env) -> Completion {
        self.peek(id, env)
            .map_or_else(|| self.no_such_variable(id), Ok)
    }

    #[cold]
    fn no_such_variable<T>(&mut self, id: BindingId) -> Completion<T> {
        self.is_unresolvable(id)?;
        self.throw(ErrorKind::Reference)
    }

    /// SetMutableBinding
    pub(super) fn assign(&mut self, id: BindingId, env: Env, value: Value) -> Completion<()> {
        let Binding { kind, captured, .. } = *self.program.binding(id);
        self.effects += u64::from(captured);
        if self.peek(id, env).is_none() && (!self.is_unresolvable(id)? || env.strict) {
            return self.throw(ErrorKind::Reference);
        }
        match kind {
            BindingKind::Const => self.type_error(),
            BindingKind::Callee | BindingKind::Constant => self.require(!env.strict),
            _ => {
                self.bind(id, env, Some(value));
                Ok(())
            }
        }
    }
}

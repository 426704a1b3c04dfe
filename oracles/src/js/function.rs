//! Making and calling functions.

use super::environment::Env;
use super::machine::outside;
use super::object::{Kind, Property};
use super::statement::Flow;
use super::{Completion, Machine, ObjectId, Value, realm};
use std::sync::Arc;
use tierdiff_languages::js::builtins::Class;
use tierdiff_languages::js::scope::BindingKind;
use tierdiff_languages::js::{Function, FunctionKind, Text};

/// Engines differ in how many arguments they take, but all take this many.
const MAX_ARGUMENTS: usize = 30_000;

impl Machine {
    /// IsCallable
    pub(super) fn is_callable(&self, value: &Value) -> bool {
        value
            .as_object()
            .is_some_and(|object| match self[object].kind {
                Kind::Closure(..) | Kind::Bound(..) | Kind::Builtin(_) | Kind::Constructor(_) => {
                    true
                }
                _ => object == realm::prototype(Class::Function),
            })
    }

    /// OrdinaryFunctionCreate, SetFunctionName and MakeConstructor.
    pub(super) fn closure(
        &mut self,
        function: &Arc<Function>,
        name: Text,
        env: Env,
    ) -> Completion<ObjectId> {
        self.reserve(env.bytes())?;
        let closure = self.instance(
            Class::Function,
            Kind::Closure(function.clone(), env.clone()),
        )?;
        let name = function
            .name
            .as_ref()
            .map_or(name, |own| (*own.name).into());
        self.describe_function(closure, function.params.len() as f64, name)?;
        if function.kind == FunctionKind::Ordinary {
            let prototype = self.instance(Class::Object, Kind::Ordinary)?;
            self.define(
                prototype,
                self.words.constructor.clone(),
                Property::hidden(closure),
            )?;
            self.define(
                closure,
                self.words.prototype.clone(),
                Property::permanent(prototype),
            )?;
        }
        Ok(closure)
    }

    /// SetFunctionLength and SetFunctionName.
    pub(super) fn describe_function(
        &mut self,
        function: ObjectId,
        length: f64,
        name: Text,
    ) -> Completion<()> {
        self.define(
            function,
            self.words.length.clone(),
            Property::read_only(length),
        )?;
        self.define(function, self.words.name.clone(), Property::read_only(name))
    }

    /// Call
    pub fn call(&mut self, callee: &Value, this: &Value, arguments: &[Value]) -> Completion {
        let object = self.require_object(callee)?;
        if arguments.len() > MAX_ARGUMENTS {
            return outside("a call with so many arguments");
        }
        self.deeper(|machine| match machine[object].kind {
            Kind::Closure(ref function, ref env) => {
                let (function, env) = (function.clone(), env.clone());
                machine.call_closure(object, &function, &env, this, arguments)
            }
            Kind::Bound(target, ref bound) => {
                let all = [bound, arguments].concat();
                machine.call(&target.into(), &all[0], &all[1..])
            }
            Kind::Builtin(builtin) => machine.call_builtin(builtin, this, arguments.into()),
            Kind::Constructor(class) => machine.call_class(class, arguments.into()),
            _ if machine.is_callable(callee) => Ok(Value::Undefined),
            _ => machine.type_error(),
        })
    }

    /// Construct. Nothing in the subset can make `new.target` differ from the constructor.
    pub fn construct(&mut self, callee: &Value, arguments: &[Value]) -> Completion {
        let object = self.require_object(callee)?;
        match self[object].kind {
            Kind::Closure(ref function, _) if function.kind == FunctionKind::Ordinary => {
                let prototype = self
                    .get_of(object, self.words.prototype.clone())?
                    .as_object();
                let prototype = prototype.unwrap_or(realm::prototype(Class::Object));
                let this = self.allocate(Some(prototype), Kind::Ordinary)?;
                let result = self.call(callee, &this.into(), arguments)?;
                Ok(result.as_object().unwrap_or(this).into())
            }
            Kind::Bound(target, ref bound) => {
                let all = [&bound[1..], arguments].concat();
                self.deeper(|machine| machine.construct(&target.into(), &all))
            }
            Kind::Constructor(class) => {
                self.deeper(|machine| machine.construct_class(class, arguments.into()))
            }
            _ => self.type_error(),
        }
    }

    /// OrdinaryCallBindThis, FunctionDeclarationInstantiation and OrdinaryCallEvaluateBody.
    fn call_closure(
        &mut self,
        callee: ObjectId,
        function: &Function,
        outer: Env,
        this: &Value,
        arguments: &[Value],
    ) -> Completion {
        // The global object is left as no value at all, so that only using it leaves the subset.
        let this = match this {
            _ if self.program.scope(function.scope.id).strict => Some(this.clone()),
            Value::Undefined | Value::Null => None,
            _ => Some(self.to_object(this)?.into()),
        };
        let env = &self.enter(function.scope.id, Some(outer), this.as_ref())?;
        for (param, argument) in function.params.iter().zip(arguments) {
            self.bind(param.binding.id, env, Some(argument.clone()));
        }
        if let Some(name) = &function.name
            && self.program.binding(name.binding.id).kind == BindingKind::Callee
        {
            self.bind(name.binding.id, env, Some(callee.into()));
        }
        Ok(match self.scope_body(&function.body, env)? {
            Flow::Return(value) => value,
            _ => Value::Undefined,
        })
    }
}

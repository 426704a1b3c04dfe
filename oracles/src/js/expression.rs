//! Expressions.

use super::environment::Env;
use super::machine::outside;
use super::object::{self, Kind, Slot};
use super::value::Key;
use super::{Abrupt, Completion, Machine, ObjectId, Value};
use tierdiff_languages::js::builtins::{Class, Owner};
use tierdiff_languages::js::scope::{BindingId, BindingKind};
use tierdiff_languages::js::*;
use tierdiff_languages::regex::splits_pair;

/// A Reference Record.
enum Reference {
    Variable(BindingId),
    /// A base, and a key that is converted when it is first needed.
    Unconverted(Value, Value),
    Property(Value, Key),
}

impl Machine {
    /// Evaluation, then GetValue.
    #[inline]
    pub(super) fn evaluate(&mut self, expression: &Expr, env: Env) -> Completion {
        self.spend(1)?;
        match expression {
            Expr::Number(number) => Ok((*number).into()),
            Expr::Ident(ident) => self.variable(ident.binding.id, env),
            Expr::Binary(op, left, right) => self.evaluate_binary(*op, left, right, env),
            _ => self.evaluate_other(expression, env),
        }
    }

    fn evaluate_binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr, env: Env) -> Completion {
        let (left, right) = (self.evaluate(left, env)?, self.evaluate(right, env)?);
        self.binary(op, &left, &right)
    }

    fn evaluate_other(&mut self, expression: &Expr, env: Env) -> Completion {
        match expression {
            Expr::Number(_) | Expr::Ident(_) | Expr::Binary(..) => self.evaluate(expression, env),
            Expr::Null => Ok(Value::Null),
            Expr::Boolean(value) => Ok((*value).into()),
            Expr::String(text) => Ok(text.clone().into()),
            Expr::Regex(pattern, flags) => self.regexp(pattern.clone(), flags).map(Value::from),
            Expr::This(this) => self
                .peek(this.id, env)
                .map_or_else(|| outside("the global `this`"), Ok),
            Expr::Array(elements) => self.array_literal(elements, env),
            Expr::Object(properties) => self.object_literal(properties, env),
            Expr::Function(function) => self
                .closure(function, Text::default(), env)
                .map(Value::from),
            Expr::Unary(op, operand) => self.evaluate_unary(*op, operand, env),
            Expr::Prefix(op, target) => Ok(self.update(*op, target, env)?.1.into()),
            Expr::Postfix(op, target) => Ok(self.update(*op, target, env)?.0.into()),
            Expr::Logical(op, left, right) => match self.evaluate(left, env)? {
                left if left.short_circuits(*op) => Ok(left),
                _ => self.evaluate(right, env),
            },
            Expr::Assign(op, target, value) => self.assignment(*op, target, value, env),
            Expr::Conditional(test, then, otherwise) => {
                let taken = if self.evaluate(test, env)?.to_boolean() {
                    then
                } else {
                    otherwise
                };
                self.evaluate(taken, env)
            }
            Expr::Comma(first, second) => self
                .evaluate(first, env)
                .and_then(|_| self.evaluate(second, env)),
            Expr::Member(..) | Expr::Optional(_) => Ok(self.value_and_base(expression, env)?.0),
            Expr::Call(callee, arguments) => {
                let (callee, this) = self.value_and_base(callee, env)?;
                let arguments = self.arguments(arguments, env)?;
                self.call(&callee, &this, &arguments)
            }
            Expr::New(callee, arguments) => {
                let (callee, arguments) =
                    (self.evaluate(callee, env)?, self.arguments(arguments, env)?);
                self.construct(&callee, &arguments)
            }
            Expr::Chain(chain) => unless_skipped(self.evaluate(chain, env), Value::Undefined),
        }
    }

    /// NamedEvaluation where that applies.
    pub(super) fn evaluate_named(
        &mut self,
        value: &Expr,
        name: impl FnOnce() -> Text,
        env: Env,
    ) -> Completion {
        match value {
            Expr::Function(function) => self.closure(function, name(), env).map(Value::from),
            _ => self.evaluate(value, env),
        }
    }

    /// A value, and what `this` is when it is called.
    fn value_and_base(&mut self, expression: &Expr, env: Env) -> Completion<(Value, Value)> {
        match expression {
            Expr::Member(base, key) => {
                let (base, key) = (self.evaluate(base, env)?, self.evaluate(key, env)?);
                Ok((self.member(&base, &key)?, base))
            }
            Expr::Optional(inner) => match self.value_and_base(inner, env)? {
                (value, _) if value.is_nullish() => Err(Box::new(Abrupt::ShortCircuit)),
                both => Ok(both),
            },
            _ => Ok((self.evaluate(expression, env)?, Value::Undefined)),
        }
    }

    fn reference(&mut self, target: &Expr, env: Env) -> Completion<Reference> {
        match target {
            Expr::Ident(ident) => Ok(Reference::Variable(ident.binding.id)),
            Expr::Member(base, key) => Ok(Reference::Unconverted(
                self.evaluate(base, env)?,
                self.evaluate(key, env)?,
            )),
            _ => outside("an assignment to what is no variable or property"),
        }
    }

    fn convert_key(&mut self, base: &mut Value, key: &Value) -> Completion<Reference> {
        self.require(!base.is_nullish())?;
        Ok(Reference::Property(std::mem::take(base), self.to_key(key)?))
    }

    /// GetValue
    fn get_value(&mut self, reference: &mut Reference, env: Env) -> Completion {
        match reference {
            Reference::Variable(id) => self.variable(*id, env),
            Reference::Property(base, key) => self.get(base, key),
            Reference::Unconverted(base, key) => {
                *reference = self.convert_key(base, key)?;
                self.get_value(reference, env)
            }
        }
    }

    /// PutValue
    fn put_value(&mut self, reference: Reference, value: Value, env: Env) -> Completion<()> {
        match reference {
            Reference::Variable(id) => self.assign(id, env, value),
            Reference::Property(base, key) => {
                let took = self.try_set(&base, &key, value)?;
                self.require(took || !env.strict)
            }
            Reference::Unconverted(mut base, key) => {
                let reference = self.convert_key(&mut base, &key)?;
                self.put_value(reference, value, env)
            }
        }
    }

    /// The old number and the new.
    fn update(&mut self, op: UpdateOp, target: &Expr, env: Env) -> Completion<(f64, f64)> {
        let mut reference = self.reference(target, env)?;
        let old = self.get_value(&mut reference, env)?;
        let old = self.to_number(&old)?;
        let new = if op == UpdateOp::Increment {
            old + 1.0
        } else {
            old - 1.0
        };
        self.put_value(reference, new.into(), env)?;
        Ok((old, new))
    }

    fn assignment(&mut self, op: AssignOp, target: &Expr, value: &Expr, env: Env) -> Completion {
        let mut reference = self.reference(target, env)?;
        let name = || match target {
            Expr::Ident(ident) => (*ident.name).into(),
            _ => Text::default(),
        };
        let value = match op {
            AssignOp::Plain => self.evaluate_named(value, name, env)?,
            AssignOp::Binary(op) => {
                let (old, right) = (
                    self.get_value(&mut reference, env)?,
                    self.evaluate(value, env)?,
                );
                self.binary(op, &old, &right)?
            }
            AssignOp::Logical(op) => match self.get_value(&mut reference, env)? {
                old if old.short_circuits(op) => return Ok(old),
                _ => self.evaluate_named(value, name, env)?,
            },
        };
        self.put_value(reference, value.clone(), env)?;
        Ok(value)
    }

    fn evaluate_unary(&mut self, op: UnaryOp, operand: &Expr, env: Env) -> Completion {
        match (op, operand) {
            (UnaryOp::TypeOf, Expr::Ident(Ident { binding, .. }))
                if self.peek(binding.id, env).is_none() && self.is_unresolvable(binding.id)? =>
            {
                Ok("undefined".into())
            }
            (UnaryOp::Delete, Expr::Ident(Ident { binding, .. })) => {
                let removable = self.program.binding(binding.id).kind == BindingKind::Undeclared;
                if removable {
                    self.bind(binding.id, env, None);
                }
                Ok(removable.into())
            }
            (UnaryOp::Delete, Expr::Chain(chain)) => {
                unless_skipped(self.evaluate_unary(op, chain, env), true.into())
            }
            (UnaryOp::Delete, Expr::Member(base, key)) => {
                let (base, key) = (self.evaluate(base, env)?, self.evaluate(key, env)?);
                let (object, key) = (self.to_object(&base)?, self.to_key(&key)?);
                let deleted = self.delete(object, &key)?;
                self.require(deleted || !env.strict)
                    .map(|()| deleted.into())
            }
            _ => {
                let value = self.evaluate(operand, env)?;
                self.unary(op, &value)
            }
        }
    }

    /// What a value's iterator gives, or `None` if it has none.
    pub(super) fn iterate(&mut self, value: &Value) -> Completion<Option<Vec<Value>>> {
        use Class::{Array, String, TypedArray};
        let object = self.to_object(value)?;
        let iterable = |owner| matches!(owner, Owner::Prototype(Array | String | TypedArray));
        let mut values = Vec::new();
        match self.heir_of(object, iterable)? {
            None => return Ok(None),
            Some(Owner::Prototype(String)) => {
                let (text, mut start) = (self.to_string(value)?, 0);
                self.reserve(2 * text.len() * size_of::<Value>())?;
                for end in (1..=text.len()).filter(|&end| !splits_pair(&text, end)) {
                    values.push(text[std::mem::replace(&mut start, end)..end].into());
                }
            }
            Some(owner) => loop {
                let length = match self[object].kind {
                    Kind::Typed(view) => view.length as u64,
                    _ if owner == Owner::Prototype(Array) => self.length_of(object)?,
                    _ => self.type_error()?,
                };
                if values.len() as u64 >= length {
                    break;
                }
                self.reserve(size_of::<Value>())?;
                values.push(self.get_of(object, values.len() as u64)?);
            },
        }
        Ok(Some(values))
    }

    fn spread(&mut self, iterable: &Expr, env: Env) -> Completion<Vec<Value>> {
        let iterable = self.evaluate(iterable, env)?;
        self.iterate(&iterable)?
            .map_or_else(|| self.type_error(), Ok)
    }

    /// ArgumentListEvaluation
    fn arguments(&mut self, elements: &[Element], env: Env) -> Completion<Vec<Value>> {
        let mut values = Vec::with_capacity(elements.len());
        for element in elements {
            match element {
                Element::Value(value) => values.push(self.evaluate(value, env)?),
                Element::Spread(iterable) => values.extend(self.spread(iterable, env)?),
                Element::Hole => values.push(Value::Undefined),
            }
        }
        Ok(values)
    }

    /// ArrayAccumulation
    fn array_literal(&mut self, elements: &[Element], env: Env) -> Completion {
        let mut values = Vec::with_capacity(elements.len());
        for element in elements {
            match element {
                Element::Value(value) => values.push(Some(self.evaluate(value, env)?)),
                Element::Spread(iterable) => {
                    values.extend(self.spread(iterable, env)?.into_iter().map(Some))
                }
                Element::Hole => values.push(None),
            }
        }
        self.scan(values.len())?;
        let array = self.array(values.len() as u64)?;
        for (index, value) in (0u64..).zip(values) {
            value.map_or(Ok(()), |value| self.put(array, index, value))?;
        }
        Ok(array.into())
    }

    fn object_literal(&mut self, properties: &[Property], env: Env) -> Completion {
        let object = self.instance(Class::Object, Kind::Ordinary)?;
        for property in properties {
            self.define_from(object, property, env)?;
        }
        Ok(object.into())
    }

    /// PropertyDefinitionEvaluation
    fn define_from(
        &mut self,
        object: ObjectId,
        Property { kind, key, value }: &Property,
        env: Env,
    ) -> Completion<()> {
        let key = self.evaluate(key, env)?;
        let key = self.to_key(&key)?;
        match kind {
            PropertyKind::Value => {
                let value = self.evaluate_named(value, || key.text(), env)?;
                self.put(object, key, value)
            }
            PropertyKind::Prototype => {
                if let prototype @ (Value::Object(_) | Value::Null) = self.evaluate(value, env)? {
                    self[object].prototype = prototype.as_object();
                }
                Ok(())
            }
            // An accessor's name cannot be seen, since nothing in the subset gets hold of one.
            PropertyKind::Get | PropertyKind::Set => {
                let function = self.evaluate(value, env)?.as_object();
                let (getter, setter) = match self[object].stored(&key).map(|old| old.slot) {
                    Some(Slot::Accessor(getter, setter)) => (getter, setter),
                    _ => (None, None),
                };
                let slot = match kind {
                    PropertyKind::Get => Slot::Accessor(function, setter),
                    _ => Slot::Accessor(getter, function),
                };
                let accessor = object::Property {
                    slot,
                    writable: false,
                    enumerable: true,
                    configurable: true,
                };
                self.define(object, key, accessor)
            }
        }
    }
}

fn unless_skipped(chain: Completion, instead: Value) -> Completion {
    match chain {
        Err(abrupt) if matches!(*abrupt, Abrupt::ShortCircuit) => Ok(instead),
        other => other,
    }
}

//! What operators make of values.

use super::conversions::Hint;
use super::numerals::{to_int32, to_uint32};
use super::object::Kind;
use super::{Completion, Machine, Value};
use std::cmp::Ordering;
use tierdiff_languages::js::builtins::{Class, Owner};
use tierdiff_languages::js::{BinaryOp, LogicalOp, UnaryOp};

impl Value {
    /// Whether a logical operator with this on its left skips its right.
    pub fn short_circuits(&self, op: LogicalOp) -> bool {
        match op {
            LogicalOp::And => !self.to_boolean(),
            LogicalOp::Or => self.to_boolean(),
            LogicalOp::Coalesce => !self.is_nullish(),
        }
    }
}

impl Machine {
    /// `op value`, where the operand is no reference.
    pub fn unary(&mut self, op: UnaryOp, value: &Value) -> Completion {
        Ok(match op {
            UnaryOp::Negate => (-self.to_number(value)?).into(),
            UnaryOp::Plus => self.to_number(value)?.into(),
            UnaryOp::BitNot => (!self.to_int32(value)?).into(),
            UnaryOp::Not => (!value.to_boolean()).into(),
            UnaryOp::Void => Value::Undefined,
            UnaryOp::Delete => true.into(),
            UnaryOp::TypeOf => Value::from(match value {
                Value::Undefined => "undefined",
                Value::Boolean(_) => "boolean",
                Value::Number(_) => "number",
                Value::String(_) => "string",
                _ if self.is_callable(value) => "function",
                Value::Null | Value::Object(_) => "object",
            }),
        })
    }

    /// `left op right`
    pub fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Completion {
        use BinaryOp::*;
        let shift = |count| to_uint32(count) % 32;
        match op {
            Add => self.add(left, right),
            Subtract => self.numeric(left, right, |x, y| x - y),
            Multiply => self.numeric(left, right, |x, y| x * y),
            Divide => self.numeric(left, right, |x, y| x / y),
            Remainder => self.numeric(left, right, |x, y| x % y),
            BitAnd => self.numeric(left, right, |x, y| to_int32(x) & to_int32(y)),
            BitOr => self.numeric(left, right, |x, y| to_int32(x) | to_int32(y)),
            BitXor => self.numeric(left, right, |x, y| to_int32(x) ^ to_int32(y)),
            ShiftLeft => self.numeric(left, right, |x, y| to_int32(x) << shift(y)),
            ShiftRight => self.numeric(left, right, |x, y| to_int32(x) >> shift(y)),
            ShiftRightUnsigned => self.numeric(left, right, |x, y| to_uint32(x) >> shift(y)),
            Less => self.relation(left, right, Ordering::is_lt),
            LessEqual => self.relation(left, right, Ordering::is_le),
            Greater => self.relation(left, right, Ordering::is_gt),
            GreaterEqual => self.relation(left, right, Ordering::is_ge),
            Equal | NotEqual => Ok((self.is_loosely_equal(left, right)? == (op == Equal)).into()),
            StrictEqual | StrictNotEqual => {
                Ok((self.is_strictly_equal(left, right)? == (op == StrictEqual)).into())
            }
            InstanceOf => self.instance_of(left, right).map(Value::from),
            In => {
                let object = self.require_object(right)?;
                let key = self.to_key(left)?;
                self.has(object, &key).map(Value::from)
            }
        }
    }

    /// `base[key]`
    pub fn member(&mut self, base: &Value, key: &Value) -> Completion {
        self.require(!base.is_nullish())?;
        let key = self.to_key(key)?;
        self.get(base, &key)
    }

    #[inline]
    fn numeric<T: Into<Value>>(
        &mut self,
        left: &Value,
        right: &Value,
        operation: impl Fn(f64, f64) -> T,
    ) -> Completion {
        Ok(operation(self.to_number(left)?, self.to_number(right)?).into())
    }

    fn add(&mut self, left: &Value, right: &Value) -> Completion {
        if let (Value::Number(x), Value::Number(y)) = (left, right) {
            return Ok((x + y).into());
        }
        let left = self.to_primitive(left, Hint::Number)?;
        let right = self.to_primitive(right, Hint::Number)?;
        if matches!(left, Value::String(_)) || matches!(right, Value::String(_)) {
            let (left, right) = (self.to_string(&left)?, self.to_string(&right)?);
            return self.concatenate(&left, &right).map(Value::from);
        }
        self.numeric(&left, &right, |x, y| x + y)
    }

    /// IsLessThan and its kin. No relation holds with a NaN.
    fn relation(&mut self, left: &Value, right: &Value, holds: fn(Ordering) -> bool) -> Completion {
        let left = self.to_primitive(left, Hint::Number)?;
        let right = self.to_primitive(right, Hint::Number)?;
        let order = match (&left, &right) {
            (Value::String(left), Value::String(right)) => {
                self.scan(left.len().min(right.len()))?;
                Some(left.cmp(right))
            }
            _ => self.to_number(&left)?.partial_cmp(&self.to_number(&right)?),
        };
        Ok(order.is_some_and(holds).into())
    }

    /// IsStrictlyEqual
    pub(super) fn is_strictly_equal(&mut self, left: &Value, right: &Value) -> Completion<bool> {
        if let (Value::String(left), Value::String(right)) = (left, right) {
            self.scan(left.len().min(right.len()))?;
        }
        Ok(left == right)
    }

    /// IsLooselyEqual
    fn is_loosely_equal(&mut self, left: &Value, right: &Value) -> Completion<bool> {
        match (left, right) {
            _ if left.is_nullish() || right.is_nullish() => {
                Ok(left.is_nullish() && right.is_nullish())
            }
            (Value::Object(_), Value::Object(_)) | (Value::String(_), Value::String(_)) => {
                self.is_strictly_equal(left, right)
            }
            (object @ Value::Object(_), other) | (other, object @ Value::Object(_)) => {
                let primitive = self.to_primitive(object, Hint::Number)?;
                self.is_loosely_equal(&primitive, other)
            }
            _ => Ok(self.to_number(left)? == self.to_number(right)?),
        }
    }

    /// InstanceofOperator
    fn instance_of(&mut self, value: &Value, target: &Value) -> Completion<bool> {
        let function = self.require_object(target)?;
        if !self.is_callable(target) {
            let handler =
                self.heir_of(function, |owner| owner == Owner::Prototype(Class::Function))?;
            return self.require(handler.is_some()).map(|()| false);
        }
        if let Kind::Bound(target, _) = self[function].kind {
            return self.deeper(|machine| machine.instance_of(value, &target.into()));
        }
        if value.as_object().is_none() {
            return Ok(false);
        }
        let prototype = self.get_of(function, self.words.prototype.clone())?;
        let prototype = self.require_object(&prototype)?;
        self.inherits(value, prototype)
    }

    /// Whether something is among a value's prototypes.
    pub(super) fn inherits(
        &mut self,
        value: &Value,
        prototype: super::ObjectId,
    ) -> Completion<bool> {
        let Value::Object(object) = *value else {
            return Ok(false);
        };
        self.spend(self.chain(object).count() as u64)?;
        Ok(self.chain(object).skip(1).any(|link| link == prototype))
    }
}

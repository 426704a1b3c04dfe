//! The operators, for any operands.

use std::cmp::Ordering;

use tierdiff_languages::js::BinaryOp::{self, *};

use super::calls::Native;
use super::{Completion, Vm, to_int32};
use crate::memory::{Kind, Value, key};

/// An operator that gives a number.
pub fn arithmetic(op: BinaryOp, left: f64, right: f64) -> f64 {
    let bits = |combine: fn(i32, i32) -> i32| f64::from(combine(to_int32(left), to_int32(right)));
    match op {
        Add => left + right,
        Subtract => left - right,
        Multiply => left * right,
        Divide => left / right,
        Remainder => left % right,
        BitOr => bits(|a, b| a | b),
        BitXor => bits(|a, b| a ^ b),
        BitAnd => bits(|a, b| a & b),
        ShiftLeft => bits(|a, b| a.wrapping_shl(b as u32)),
        ShiftRight => bits(|a, b| a.wrapping_shr(b as u32)),
        ShiftRightUnsigned => (to_int32(left) as u32)
            .wrapping_shr(to_int32(right) as u32)
            .into(),
        _ => unreachable!("{op:?} gives no number"),
    }
}

pub fn strictly_equal(left: Value, right: Value) -> bool {
    if let (Some(left), Some(right)) = (left.as_string(), right.as_string()) {
        return left.units() == right.units();
    }
    match left.as_number() {
        Some(left) => Some(left) == right.as_number(),
        None => left == right,
    }
}

/// As `Object.is`.
pub fn same_value(left: Value, right: Value) -> bool {
    match (left.as_number(), right.as_number()) {
        (Some(left), Some(right)) => Value::double(left) == Value::double(right),
        _ => strictly_equal(left, right),
    }
}

impl Vm {
    pub fn binary(&mut self, op: BinaryOp, mut left: Value, mut right: Value) -> Completion {
        if matches!(op, Add | Less | LessEqual | Greater | GreaterEqual) {
            (left, right) = (self.primitive(left, false)?, self.primitive(right, false)?);
        }
        Ok(match op {
            StrictEqual | StrictNotEqual => {
                (strictly_equal(left, right) == (op == StrictEqual)).into()
            }
            Equal | NotEqual => (self.loosely_equal(left, right)? == (op == Equal)).into(),
            Less => self.order(left, right)?.is_some_and(Ordering::is_lt).into(),
            LessEqual => self.order(left, right)?.is_some_and(Ordering::is_le).into(),
            Greater => self.order(left, right)?.is_some_and(Ordering::is_gt).into(),
            GreaterEqual => self.order(left, right)?.is_some_and(Ordering::is_ge).into(),
            InstanceOf => self.is_instance(left, right)?.into(),
            In => {
                let Some(object) = right.as_object() else {
                    return self.type_error("`in` needs an object");
                };
                let key = self.key(left)?;
                self.has(object, key)?.into()
            }
            Add if left.as_string().or(right.as_string()).is_some() => {
                let (left, right) = (self.text(left)?, self.text(right)?);
                self.concatenate(left, right)?
            }
            _ => arithmetic(op, self.number(left)?, self.number(right)?).into(),
        })
    }

    fn order(&mut self, left: Value, right: Value) -> Completion<Option<Ordering>> {
        Ok(match (left.as_string(), right.as_string()) {
            (Some(left), Some(right)) => Some(left.units().cmp(right.units())),
            _ => self.number(left)?.partial_cmp(&self.number(right)?),
        })
    }

    fn loosely_equal(&mut self, left: Value, right: Value) -> Completion<bool> {
        if left.is_nullish() || right.is_nullish() {
            return Ok(left.is_nullish() && right.is_nullish());
        }
        if left.as_object().and(right.as_object()).is_some() {
            return Ok(left == right);
        }
        let (left, right) = (self.primitive(left, false)?, self.primitive(right, false)?);
        let is_either_nullish = left.is_nullish() || right.is_nullish();
        Ok(!is_either_nullish && self.order(left, right)? == Some(Ordering::Equal))
    }

    fn is_instance(&mut self, value: Value, class: Value) -> Completion<bool> {
        let Some(mut function) = class.as_function() else {
            return self.type_error("`instanceof` needs a function");
        };
        while let Some(Native::Bound(bound)) = self.native(function) {
            function = bound.cell(1);
        }
        let Some(object) = value.as_object() else {
            return Ok(false);
        };
        match self.get(function.into(), key::PROTOTYPE)?.as_object() {
            Some(prototype) => Ok(self.inherits(object, prototype)),
            None => self.type_error("the function's prototype is no object"),
        }
    }

    pub fn type_of(&self, value: Value) -> Value {
        let position = match value.as_cell().map(|cell| cell.kind()) {
            Some(Kind::FUNCTION) => 5,
            Some(Kind::STRING) => 4,
            _ if value.is_number() => 3,
            _ if value.as_boolean().is_some() => 2,
            _ => usize::from(value != Value::UNDEFINED),
        };
        self.realm.type_names[position]
    }
}

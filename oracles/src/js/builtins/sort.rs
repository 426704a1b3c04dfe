//! `Array.prototype.sort`.
//!
//! Which pairs an engine compares is up to it. The result is therefore only known if comparing has
//! no effects and gives a consistent order, and both are checked.

use super::array::List;
use crate::js::machine::doubt;
use crate::js::{Abrupt, Completion, Machine, Value};
use std::cmp::Ordering;
use tierdiff_languages::js::BinaryOp;
use tierdiff_languages::observation::Doubt;

impl Machine {
    pub(super) fn sort(&mut self, List { object, length }: List, comparator: &Value) -> Completion {
        let mut values = Vec::new();
        for index in 0..length {
            values.extend(self.present(object, index)?);
        }
        let effects = self.effects;
        let sorted = match self.sorted(values, comparator) {
            Ok(Some(sorted)) if self.effects == effects => sorted,
            Err(abrupt) if matches!(*abrupt, Abrupt::Stop(_)) => return Err(abrupt),
            _ => return doubt(Doubt::Undefined),
        };
        let mut sorted = sorted.into_iter();
        for index in 0..length {
            self.set_or_delete(object, index, sorted.next())?;
        }
        Ok(object.into())
    }

    /// The values in a stable order, unless the comparator contradicts itself.
    fn sorted(&mut self, values: Vec<Value>, comparator: &Value) -> Completion<Option<Vec<Value>>> {
        // Each group holds the values that compare as equal.
        let mut groups: Vec<Vec<Value>> = Vec::new();
        for value in values {
            let mut place = Err(groups.len());
            for (index, group) in groups.iter().enumerate() {
                let order = self.compare(&value, &group[0], comparator)?;
                for other in group {
                    let both_ways = (
                        self.compare(&value, other, comparator)?,
                        self.compare(other, &value, comparator)?,
                    );
                    if both_ways != (order, order.reverse()) {
                        return Ok(None);
                    }
                }
                match (order, place == Err(groups.len())) {
                    (Ordering::Greater, true) | (Ordering::Less, false) => {}
                    (Ordering::Equal, true) => place = Ok(index),
                    (Ordering::Less, true) => place = Err(index),
                    _ => return Ok(None),
                }
            }
            match place {
                Ok(index) => groups[index].push(value),
                Err(index) => groups.insert(index, vec![value]),
            }
        }
        Ok(Some(groups.concat()))
    }

    /// CompareArrayElements
    fn compare(&mut self, x: &Value, y: &Value, comparator: &Value) -> Completion<Ordering> {
        self.spend(1)?;
        Ok(match (x, y, comparator) {
            (Value::Undefined, ..) | (_, Value::Undefined, _) => {
                (*x == Value::Undefined).cmp(&(*y == Value::Undefined))
            }
            (_, _, Value::Undefined) => {
                let (x, y) = (self.to_string(x)?.into(), self.to_string(y)?.into());
                let mut less = |x, y| {
                    self.binary(BinaryOp::Less, x, y)
                        .map(|less| less.to_boolean())
                };
                less(&y, &x)?.cmp(&less(&x, &y)?)
            }
            _ => {
                let answer = self.call(comparator, &Value::Undefined, &[x.clone(), y.clone()])?;
                self.to_number(&answer)?
                    .partial_cmp(&0.0)
                    .unwrap_or(Ordering::Equal)
            }
        })
    }
}

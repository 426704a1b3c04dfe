//! `Math`, `Number` and `Boolean`.

use super::{Arguments, misfiled};
use crate::js::conversions::MAX_LENGTH;
use crate::js::machine::outside;
use crate::js::numerals::{to_int32, to_uint32};
use crate::js::object::Kind;
use crate::js::{Completion, Machine, Value};
use tierdiff_languages::js::builtins::Builtin::{self, *};

/// To the nearest integer, ties towards +∞, keeping the sign.
fn round(x: f64) -> f64 {
    let below = x.floor();
    (if x - below >= 0.5 { below + 1.0 } else { below }).copysign(x)
}

fn is_safe_integer(x: f64) -> bool {
    x.trunc() == x && x.abs() <= MAX_LENGTH as f64
}

fn integer_to_string(integer: f64, radix: u32) -> String {
    let rests = std::iter::successors(Some(integer.abs() as u64), |rest| {
        Some(rest / u64::from(radix)).filter(|&rest| rest > 0)
    });
    let digits = rests.filter_map(|rest| char::from_digit((rest % u64::from(radix)) as u32, radix));
    let backwards: Vec<_> = digits.chain((integer < 0.0).then_some('-')).collect();
    backwards.iter().rev().collect()
}

impl Machine {
    pub(super) fn math_function(
        &mut self,
        builtin: Builtin,
        arguments: Arguments,
    ) -> Completion<f64> {
        if let MathMax | MathMin = builtin {
            let mut best = if builtin == MathMax {
                f64::NEG_INFINITY
            } else {
                f64::INFINITY
            };
            for argument in arguments.0 {
                let x = self.to_number(argument)?;
                // The total order puts -0 below +0.
                if x.is_nan()
                    || !best.is_nan() && x.total_cmp(&best).is_gt() == (builtin == MathMax)
                {
                    best = x;
                }
            }
            return Ok(best);
        }
        let x = self.to_number(&arguments[0])?;
        Ok(match builtin {
            MathAbs => x.abs(),
            MathCeil => x.ceil(),
            MathClz32 => to_uint32(x).leading_zeros().into(),
            MathFloor => x.floor(),
            MathFround => f64::from(x as f32),
            MathImul => to_int32(x)
                .wrapping_mul(self.to_int32(&arguments[1])?)
                .into(),
            MathRound => round(x),
            MathSign if x == 0.0 => x,
            MathSign => x.signum(),
            MathSqrt => x.sqrt(),
            MathTrunc => x.trunc(),
            _ => misfiled(builtin),
        })
    }

    /// A primitive, or what a wrapper holds.
    pub(super) fn unwrapped(&self, value: &Value) -> Value {
        match value.as_object().map(|object| &self[object].kind) {
            Some(Kind::Wrapper(primitive)) => primitive.clone(),
            _ => value.clone(),
        }
    }

    pub(super) fn number_function(
        &mut self,
        builtin: Builtin,
        this: &Value,
        arguments: Arguments,
    ) -> Completion {
        let test = |holds: fn(f64) -> bool| {
            Ok(matches!(arguments[0], Value::Number(x) if holds(x)).into())
        };
        match (builtin, self.unwrapped(this)) {
            (NumberIsFinite, _) => test(f64::is_finite),
            (NumberIsInteger, _) => test(|x| x.is_finite() && x.trunc() == x),
            (NumberIsNaN, _) => test(f64::is_nan),
            (NumberIsSafeInteger, _) => test(is_safe_integer),
            (NumberValueOf, this @ Value::Number(_))
            | (BooleanValueOf, this @ Value::Boolean(_)) => Ok(this),
            (BooleanToString, this @ Value::Boolean(_)) => self.to_string(&this).map(Value::from),
            (NumberToString, Value::Number(x)) => self.number_to_string(x, &arguments[0]),
            _ => self.type_error(),
        }
    }

    fn number_to_string(&mut self, x: f64, radix: &Value) -> Completion {
        let radix = if *radix == Value::Undefined {
            10.0
        } else {
            self.to_integer(radix)?
        };
        match radix as u32 {
            ..2 | 37.. => self.range_error(),
            radix if radix == 10 || !x.is_finite() => self.to_string(&x.into()).map(Value::from),
            radix if is_safe_integer(x) => Ok(integer_to_string(x, radix).as_str().into()),
            _ => outside("`toString` of a fraction or a huge number in another radix"),
        }
    }
}

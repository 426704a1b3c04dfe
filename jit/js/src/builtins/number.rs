//! `Math`, `Number`, `Boolean`, and reading numbers.

use std::cmp::Ordering;

use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::Class;

use super::{MOST_LENGTH, nth};
use crate::memory::Value;
use crate::runtime::{Completion, Vm, is_space, to_int32};

/// A function of `Math`, with all the arguments that it looks at.
pub fn math(builtin: Builtin, numbers: &[f64]) -> f64 {
    let extreme = |start: f64, wanted: Ordering| {
        let wins = |next: f64, best: f64| {
            next.is_nan() || !best.is_nan() && next.total_cmp(&best) == wanted
        };
        numbers.iter().fold(
            start,
            |best, &next| if wins(next, best) { next } else { best },
        )
    };
    match (builtin, numbers) {
        (MathMax, _) => extreme(f64::NEG_INFINITY, Ordering::Greater),
        (MathMin, _) => extreme(f64::INFINITY, Ordering::Less),
        (MathImul, &[x, y]) => to_int32(x).wrapping_mul(to_int32(y)).into(),
        (MathAbs, [x]) => x.abs(),
        (MathCeil, [x]) => x.ceil(),
        (MathClz32, &[x]) => to_int32(x).leading_zeros().into(),
        (MathFloor, [x]) => x.floor(),
        (MathFround, &[x]) => (x as f32).into(),
        (MathRound, &[x]) => x.ceil() - f64::from(x.ceil() - 0.5 > x),
        (MathSign, &[x @ 0.0]) => x,
        (MathSign, [x]) => x.signum(),
        (MathSqrt, [x]) => x.sqrt(),
        (MathTrunc, [x]) => x.trunc(),
        _ => unreachable!("{builtin:?} is no function of {} numbers", numbers.len()),
    }
}

/// The text without the spaces at its start, up to the first unit that is not ASCII.
fn ascii_start(units: &[u16]) -> String {
    let rest = units.iter().skip_while(|&&unit| is_space(unit));
    rest.map_while(|&unit| u8::try_from(unit).ok().filter(u8::is_ascii).map(char::from))
        .collect()
}

/// The longest decimal numeral that a text starts with, and its length.
fn decimal_prefix(text: &str) -> Option<(f64, usize)> {
    let sign = |at: usize| usize::from(text[at..].starts_with(['+', '-']));
    let digits = |at: usize| text[at..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = sign(0);
    if text[end..].starts_with("Infinity") {
        end += "Infinity".len();
    } else {
        end += digits(end);
        if text[end..].starts_with('.') {
            end += 1 + digits(end + 1);
        }
        if text[end..].starts_with(['e', 'E']) {
            let first = end + 1 + sign(end + 1);
            end = if digits(first) > 0 {
                first + digits(first)
            } else {
                end
            };
        }
    }
    Some((text[..end].parse().ok()?, end))
}

/// The number that digits stand for. It is rightly rounded if the radix is a power of two.
fn whole_number(digits: impl Iterator<Item = u32>, radix: u32) -> f64 {
    let (mut leading, mut scale) = (0u128, 1.0);
    for digit in digits {
        if leading >> 120 == 0 {
            leading = leading * u128::from(radix) + u128::from(digit);
        } else {
            leading |= u128::from(digit != 0);
            scale *= f64::from(radix);
        }
    }
    leading as f64 * scale
}

pub fn trimmed(units: &[u16]) -> &[u16] {
    let is_text = |&unit: &u16| !is_space(unit);
    &units[units.iter().position(is_text).unwrap_or(0)
        ..units.iter().rposition(is_text).map_or(0, |last| last + 1)]
}

/// The number that a whole string stands for.
pub fn numeral(units: &[u16]) -> f64 {
    let (text, length) = (ascii_start(trimmed(units)), trimmed(units).len());
    let radix = match text.as_bytes() {
        _ if text.len() != length => return f64::NAN,
        [] => return 0.0,
        [b'0', b'x' | b'X', _, ..] => 16,
        [b'0', b'o' | b'O', _, ..] => 8,
        [b'0', b'b' | b'B', _, ..] => 2,
        _ => {
            return decimal_prefix(&text)
                .filter(|found| found.1 == length)
                .map_or(f64::NAN, |found| found.0);
        }
    };
    let digits: Option<Vec<_>> = text[2..]
        .chars()
        .map(|digit| digit.to_digit(radix))
        .collect();
    digits.map_or(f64::NAN, |digits| whole_number(digits.into_iter(), radix))
}

fn parse_int(text: &str, radix: i32) -> f64 {
    let (sign, text) = match text.strip_prefix('-') {
        Some(rest) => (-1.0, rest),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    };
    let (text, radix) = match (text.as_bytes(), radix) {
        ([b'0', b'x' | b'X', ..], 0 | 16) => (&text[2..], 16),
        (_, 0) => (text, 10),
        (_, 2..=36) => (text, radix as u32),
        _ => return f64::NAN,
    };
    let digits = || text.chars().map_while(|digit| digit.to_digit(radix));
    sign * match (digits().count(), radix) {
        (0, _) => f64::NAN,
        (count, 10) => text[..count].parse().unwrap_or(f64::NAN),
        _ => whole_number(digits(), radix),
    }
}

impl Vm {
    pub(super) fn numeric_function(&mut self, builtin: Builtin, arguments: &[Value]) -> Completion {
        let first = nth(arguments, 0);
        let is = |test: fn(f64) -> bool| first.as_number().is_some_and(test).into();
        Ok(match builtin {
            NumberIsFinite => is(f64::is_finite),
            NumberIsNaN => is(f64::is_nan),
            NumberIsInteger => is(|number| number.fract() == 0.0),
            NumberIsSafeInteger => {
                is(|number| number.fract() == 0.0 && number.abs() <= MOST_LENGTH as f64)
            }
            IsNaN => self.number(first)?.is_nan().into(),
            IsFinite => self.number(first)?.is_finite().into(),
            ParseFloat => decimal_prefix(&ascii_start(self.text(first)?.units()))
                .map_or(f64::NAN, |found| found.0)
                .into(),
            ParseInt => parse_int(
                &ascii_start(self.text(first)?.units()),
                self.int32(nth(arguments, 1))?,
            )
            .into(),
            _ => {
                let count = match builtin {
                    MathMax | MathMin => arguments.len(),
                    _ => 1 + usize::from(builtin == MathImul),
                };
                let numbers = (0..count).map(|index| self.number(nth(arguments, index)));
                math(
                    builtin,
                    &numbers.collect::<Completion<smallvec::SmallVec<[_; 4]>>>()?,
                )
                .into()
            }
        })
    }

    pub(super) fn primitive_method(
        &mut self,
        builtin: Builtin,
        this: Value,
        radix: Value,
    ) -> Completion {
        let is_boolean = matches!(builtin, BooleanToString | BooleanValueOf);
        let primitive = self.this_primitive(
            this,
            if is_boolean {
                Class::Boolean
            } else {
                Class::Number
            },
        )?;
        let radix = match builtin {
            BooleanValueOf | NumberValueOf => return Ok(primitive),
            NumberToString if radix != Value::UNDEFINED => self.integer(radix)?,
            _ => 10.0,
        };
        let number = self.number(primitive)?;
        if !(2.0..=36.0).contains(&radix) {
            return self.range_error("a radix is from 2 to 36");
        } else if radix == 10.0 || !number.is_finite() {
            return self.text(primitive).map(Value::from);
        } else if number.fract() != 0.0 || number.abs() > MOST_LENGTH as f64 + 1.0 {
            return self.outside("`toString` of a fraction or a huge number in another radix");
        }
        let radix = radix as u64;
        let rests = std::iter::successors(Some(number.abs() as u64), |rest| {
            Some(rest / radix).filter(|&rest| rest > 0)
        });
        let digits = rests.filter_map(|rest| char::from_digit((rest % radix) as u32, radix as u32));
        let mut units: Vec<_> = digits
            .chain((number < 0.0).then_some('-'))
            .map(|it| it as u16)
            .collect();
        units.reverse();
        Ok(self.string(&units))
    }
}

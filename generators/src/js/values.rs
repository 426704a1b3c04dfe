//! The values that arguments and literals take.

use crate::choices::Choices;
use std::fmt::Write;
use tierdiff_languages::js::number_to_string;
use tierdiff_oracles::js::Value;

/// Where integers change their representation, or an instruction its encoding.
const EDGES: [u32; 14] = [31, 31, 31, 30, 30, 16, 15, 8, 7, 24, 5, 1, 0, 23];

const DOUBLES: [f64; 24] = [
    0.5,
    0.0,
    0.0,
    f64::NAN,
    f64::INFINITY,
    1.5,
    2.5,
    0.1,
    0.25,
    0.75,
    0.49999999999999994,
    0.9999999999999999,
    1.0,
    5e-324,
    2.2250738585072014e-308,
    f64::MAX,
    1e21,
    1e-7,
    3.4028235677973366e38,
    16777217.0,
    1.401298464324817e-45,
    4503599627370495.5,
    254.5,
    255.5,
];

/// None has a space or a line feed, which separate results.
const STRINGS: [&str; 24] = [
    "a",
    "",
    "ab",
    "abc",
    "abcabc",
    "b",
    "0",
    "1",
    "-0",
    "7",
    "-1",
    "1.5",
    "0x1f",
    "1e3",
    "\t12",
    "NaN",
    "2147483648",
    "length",
    "aXbXc",
    "\u{e9}t\u{e9}",
    "\u{ff}\u{100}",
    "a\u{20ac}b",
    "x\u{1f600}y",
    "abcdefghijklmnopqrstuvwxyz",
];

/// A set of values that an engine's profile tells from the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Domain {
    /// From 1 to 15, so that few operators overflow or give a zero.
    Tiny,
    /// A few hundred either side of zero.
    Small,
    /// Any int32, and mostly an extreme one.
    Int,
    /// Integers about the ends of int32, uint32, 52 bits and the safe range.
    Wide,
    /// Finite numbers with fractions.
    Fraction,
    /// Any number, and mostly a special one.
    Double,
    Boolean,
    String,
    /// `undefined`, `null`, a boolean or a small integer.
    Oddball,
    /// Any primitive.
    Mixed,
}

impl Domain {
    pub fn draw(self, choices: &mut Choices) -> Value {
        let sign = |choices: &mut Choices| choices.pick(&[1.0, 1.0, -1.0]);
        let near = |choices: &mut Choices, exponent: u32| {
            (1u64 << exponent) as f64 + choices.pick(&[0.0, -1.0, 0.0, -1.0, 1.0, -2.0])
        };
        Value::Number(match self {
            Domain::Tiny => choices.between(1, 15) as f64,
            Domain::Small => {
                let bound = choices.pick(&[9, 9, 40, 300]);
                choices.below(bound) as f64 * sign(choices) + 0.0
            }
            Domain::Int => match choices.below(8) {
                0 => return Domain::Small.draw(choices),
                1 | 2 => f64::from(choices.bits() as i32),
                // Large, yet with low bits that a rounded product would lose.
                3 => f64::from(i32::MAX - choices.below(4096) as i32) * choices.pick(&[1.0, -1.0]),
                _ => {
                    let exponent = choices.pick(&EDGES);
                    f64::from((near(choices, exponent) * choices.pick(&[1.0, -1.0])) as i32)
                }
            },
            Domain::Wide => match choices.pick(&[31, 31, 32, 32, 33, 51, 52, 53, 63, 0, 0, 1]) {
                0 => f64::from(choices.bits() as u32),
                1 => (choices.bits() as i64 >> choices.between(11, 30)) as f64,
                exponent => near(choices, exponent) * sign(choices),
            },
            Domain::Fraction => {
                let domain =
                    choices.pick(&[Domain::Small, Domain::Small, Domain::Tiny, Domain::Int]);
                domain.number(choices) + choices.pick(&[0.5, -0.5, 0.25, 0.1, -0.3, 0.75, -0.999])
            }
            Domain::Double => match choices.below(8) {
                0 | 1 => return Domain::Fraction.draw(choices),
                2 => return Domain::Wide.draw(choices),
                _ => choices.pick(&DOUBLES) * choices.pick(&[1.0, -1.0]),
            },
            Domain::Boolean => return choices.percent(50).into(),
            Domain::String => return choices.pick(&STRINGS).into(),
            Domain::Oddball => {
                return match choices.below(6) {
                    0 => Value::Undefined,
                    1 => Value::Null,
                    2 | 3 => Domain::Boolean.draw(choices),
                    _ => Domain::Small.draw(choices),
                };
            }
            Domain::Mixed => {
                let all = [
                    Domain::Int,
                    Domain::Double,
                    Domain::Small,
                    Domain::String,
                    Domain::Oddball,
                ];
                return choices.pick(&all).draw(choices);
            }
        })
    }

    /// A value of a numeric domain.
    pub fn number(self, choices: &mut Choices) -> f64 {
        match self.draw(choices) {
            Value::Number(number) => number,
            _ => 0.0,
        }
    }
}

/// What a speculating compiler sees in a value, as one bit.
pub(super) fn kind(value: &Value) -> u16 {
    let place = match *value {
        Value::Number(number) if number.is_nan() => 0,
        Value::Number(number) if number == 0.0 && number.is_sign_negative() => 1,
        Value::Number(number) if f64::from(number as i32) == number => return INT32,
        Value::Number(number) if f64::from(number as u32) == number => 2,
        Value::Number(number) if number.fract() == 0.0 && number.abs() < 2f64.powi(53) => 3,
        Value::Number(number) if number.fract() == 0.0 => 4,
        Value::Number(_) => 5,
        Value::Boolean(_) => return BOOLEAN,
        Value::String(_) => return STRING,
        Value::Undefined | Value::Null | Value::Object(_) => 9,
    };
    1 << place
}

pub(super) const INT32: u16 = 1 << 6;
pub(super) const NUMBER: u16 = (1 << 7) - 1;
pub(super) const BOOLEAN: u16 = 1 << 7;
pub(super) const STRING: u16 = 1 << 8;

/// The text of a primitive, which needs no parentheses as an operand.
pub(super) fn literal(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_sign_negative() && !number.is_nan() => {
            format!("(-{})", number_to_string(-number))
        }
        Value::Number(number) => number_to_string(*number),
        Value::Boolean(value) => value.to_string(),
        Value::String(text) => {
            let escape = |mut text: String, unit: &u16| {
                write!(text, "\\u{unit:04x}").expect("a String takes any text");
                text
            };
            text.iter().fold("\"".to_owned(), escape) + "\""
        }
        Value::Null => "null".to_owned(),
        Value::Undefined | Value::Object(_) => "undefined".to_owned(),
    }
}

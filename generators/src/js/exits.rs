//! What engines only learn by failing a speculation.
//!
//! Profiles do not record everything: that `>>>` gave more than an int32, say, or that a string was
//! read past its end. Code is compiled as if that never happened, gives up, and is compiled again,
//! for one such place at a time. A function with many of them would never settle in its tier, so
//! each function has an allowance, and the known values say which operators draw on it.

use super::term::Term;
use super::values::{BOOLEAN, INT32, NUMBER, STRING};
use tierdiff_languages::js::BinaryOp::{self, *};
use tierdiff_languages::js::UnaryOp;
use tierdiff_oracles::js::Value;

/// The places in an expression at which compiled code gives up during the warm-up.
#[derive(Clone, Copy, Default)]
pub(super) struct Exits {
    pub certain: usize,
    /// Sums that overflow, which is no matter if they are then truncated.
    pub unless_truncated: usize,
    /// Whether the expression is an inexact quotient of integers.
    pub is_quotient: bool,
}

impl Exits {
    pub fn total(self) -> usize {
        self.certain + self.unless_truncated
    }
}

fn only(term: &Term, kinds: u16) -> bool {
    term.kinds() & !kinds == 0
}

/// What an exit counts as if JavaScriptCore may never learn from it, as with arithmetic on strings.
const STUBBORN: usize = 3;

/// Whether it leaves the integers that JavaScriptCore keeps in 52 bits.
fn is_huge(term: &Term) -> bool {
    (term.warm().iter())
        .any(|value| matches!(value, Value::Number(number) if number.abs() >= 2f64.powi(51)))
}

impl Term {
    /// Counts the exits of a binary operator that has given this.
    pub fn after_binary(mut self, op: BinaryOp, operands: [&Term; 2]) -> Term {
        let sums: usize = operands
            .iter()
            .map(|term| term.exits.unless_truncated)
            .sum();
        let all = |kinds| operands.iter().all(|term| only(term, kinds));
        let (widens, from_ints) = (!only(&self, INT32), all(INT32 | BOOLEAN));
        let is_plain =
            |term: &&Term| only(term, NUMBER) || only(term, BOOLEAN) && from_ints && !widens;
        let has_quotient = operands.iter().any(|term| term.exits.is_quotient);
        let mut exits = self.exits;
        match op {
            Add if self.kinds() == STRING => {}
            Add | Subtract | Multiply | Divide | Remainder if !operands.iter().all(is_plain) => {
                exits.certain += STUBBORN
            }
            // JavaScriptCore takes such a sum for an integer if it is truncated, again and again.
            Add | Subtract
                if has_quotient && operands.iter().any(|term| term.values.len() == 1) =>
            {
                exits.certain += STUBBORN
            }
            Divide => exits.is_quotient = from_ints && widens,
            Add | Subtract if from_ints => exits.unless_truncated = usize::from(widens),
            Add | Subtract => {
                exits.certain += usize::from(is_huge(&self) && !operands.into_iter().any(is_huge));
                exits.certain -= sums;
                exits.unless_truncated = sums;
            }
            BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | ShiftRightUnsigned => {
                exits.certain = exits.certain - sums + usize::from(widens);
            }
            Remainder => {
                exits.certain +=
                    usize::from(widens && operands.iter().all(|term| term.kinds() & INT32 != 0))
            }
            _ => {}
        }
        self.exits = exits;
        self
    }

    /// The same for a unary operator.
    pub fn after_unary(mut self, op: UnaryOp, operand: &Term) -> Term {
        match op {
            UnaryOp::Negate | UnaryOp::Plus if !only(operand, NUMBER) => {
                self.exits.certain += STUBBORN
            }
            UnaryOp::BitNot => self.exits.certain -= operand.exits.unless_truncated,
            _ => {}
        }
        self
    }

    /// The same for a built-in, or an element of a string.
    pub fn after_builtin(mut self, name: &str, this: &Term, arguments: &[Term]) -> Term {
        let all = |kinds| arguments.iter().all(|term| only(term, kinds));
        let is_missed = |value: &Value| match value {
            Value::String(text) => text.is_empty(),
            Value::Number(number) => number.is_nan(),
            _ => value.is_nullish(),
        };
        let is_foreseen = match name {
            "at" | "charAt" | "charCodeAt" | "codePointAt" | "" => {
                all(INT32) && !self.warm().iter().any(is_missed)
            }
            _ if this.kinds() == STRING => arguments
                .iter()
                .all(|term| only(term, INT32) || only(term, STRING)),
            "abs" => all(NUMBER) && (only(&self, INT32) || !all(INT32)),
            "Number" => only(&self, INT32),
            "is" | "String" | "Boolean" | "parseInt" | "parseFloat" => true,
            _ => all(NUMBER),
        };
        let is_misindexed = this.kinds() == STRING && !all(INT32) && !all(STRING);
        self.exits.certain += usize::from(!is_foreseen) * if is_misindexed { STUBBORN } else { 1 };
        self
    }
}

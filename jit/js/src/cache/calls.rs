//! Stubs for calls, and for the built-ins that need no call.

use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_masm::{AluOp, Condition, FloatBinary, FloatCondition, FloatUnary, UnaryOp};
use tierdiff_optimizer::{Op, Type};

use super::attach::Recipe;
use super::elements::item;
use super::numbers::{RESULT, numeric};
use super::{Backend, Guard, Id, Rep, Step, heaps};
use crate::builtins::math;
use crate::memory::cell::{CONTENTS, FIRST_BYTES, UNIT};
use crate::memory::{Kind, Ref};
use crate::runtime::Native;

/// The number of the first argument among the inputs.
const FIRST: usize = 3;
/// Past this many stubs, one serves all functions.
const MOST_CALLEES: usize = 3;

impl Recipe<'_> {
    pub fn call(&mut self) -> Option<()> {
        let (parties, function) = ([self.input(0), self.input(1)], self.seen(0).as_function()?);
        if self.site.stubs().count() >= MOST_CALLEES {
            self.supersedes = true;
            self.enter(parties, None, false);
        } else if let Some(Native::Builtin(builtin)) = self.vm.native(function) {
            self.require_value(Guard::Callee, parties[0], function.into());
            let (steps, fields) = (self.steps.len(), self.fields.len());
            if self.intrinsic(builtin).is_none() {
                self.steps.truncate(steps);
                self.fields.truncate(fields);
                self.add(Step::Enter {
                    parties,
                    unit: None,
                    is_getter: false,
                });
            }
        } else {
            self.enter(parties, Some(function), false);
        }
        Some(())
    }

    /// Guards that a value is a function, with the code of this one if there is one.
    pub fn require_function(&mut self, callee: Id, like: Option<Ref>) -> Option<Id> {
        self.require_kind(callee, Condition::Equal, Kind::FUNCTION);
        let expected = self.field(Type::I64, like?.word(UNIT));
        let unit = self.word(Type::I64, heaps::FIXED, callee, UNIT);
        self.require(Guard::Callee, unit, Condition::Equal, expected);
        Some(expected)
    }

    /// The parties are the callee and its `this`.
    pub fn enter(&mut self, parties: [Id; 2], like: Option<Ref>, is_getter: bool) {
        let unit = self.require_function(parties[0], like);
        self.add(Step::Enter {
            parties,
            unit,
            is_getter,
        });
    }

    fn intrinsic(&mut self, builtin: Builtin) -> Option<()> {
        let count = self.arguments.len();
        match (builtin, count) {
            (ArrayPush, 1) => return self.push(),
            (ArrayPop, 0) => return self.pop(),
            (StringCharCodeAt, 1) => return self.code_unit(),
            (MathMin | MathMax, 1..=4) | (MathImul, 2) => {}
            (
                MathAbs | MathCeil | MathClz32 | MathFloor | MathFround | MathRound | MathSqrt
                | MathTrunc,
                1,
            ) => {}
            _ => return None,
        }
        let seen = self
            .arguments
            .iter()
            .copied()
            .map(numeric)
            .collect::<Option<Vec<_>>>()?;
        let (result, is_int) = (math(builtin, &seen), self.are_ints(FIRST..FIRST + count));
        match builtin {
            MathImul => {
                let operands = [self.wrapped(FIRST), self.wrapped(FIRST + 1)];
                self.give_computed(Rep::Int32, Op::Alu(AluOp::Mul), &operands);
            }
            MathClz32 => {
                let int = self.wrapped(FIRST);
                self.give_computed(Rep::Int32, Op::Unary(UnaryOp::LeadingZeros), &[int]);
            }
            MathMin | MathMax => self.extreme(builtin == MathMax, is_int),
            MathCeil | MathFloor | MathRound | MathTrunc if is_int => {
                let int = self.int32(FIRST);
                self.give(Rep::Int32, int);
            }
            MathAbs if is_int && !self.is_double(RESULT, result.into()) => {
                let (int, zero) = (self.int32(FIRST), self.int(0));
                let negated = self.compute(Op::Unary(UnaryOp::Neg), Type::I32, &[int]);
                let is_negative = self.compare(int, Condition::Less, zero);
                let size = self.compute(Op::Select, Type::I32, &[is_negative, negated, int]);
                self.give_unsigned(size, result.into());
            }
            _ => self.of_double(builtin, result),
        }
        Some(())
    }

    fn extreme(&mut self, is_max: bool, is_int: bool) {
        let mut best = if is_int {
            self.int32(FIRST)
        } else {
            self.float(FIRST)
        };
        for index in FIRST + 1..FIRST + self.arguments.len() {
            best = if is_int {
                let other = self.int32(index);
                let wins = self.compare(
                    other,
                    if is_max {
                        Condition::Greater
                    } else {
                        Condition::Less
                    },
                    best,
                );
                self.compute(Op::Select, Type::I32, &[wins, other, best])
            } else {
                let (other, op) = (
                    self.float(index),
                    if is_max {
                        FloatBinary::Max
                    } else {
                        FloatBinary::Min
                    },
                );
                self.compute(Op::FloatBinary(op), Type::F64, &[best, other])
            };
        }
        if is_int {
            return self.give(Rep::Int32, best);
        }
        let pure = self.purify(best);
        self.give(Rep::Double, pure);
    }

    fn of_double(&mut self, builtin: Builtin, result: f64) {
        let double = self.float(FIRST);
        let op = match builtin {
            MathAbs => {
                return self.give_computed(Rep::Double, Op::FloatUnary(FloatUnary::Abs), &[double]);
            }
            MathSqrt => {
                return self.give_computed(
                    Rep::Double,
                    Op::FloatUnary(FloatUnary::Sqrt),
                    &[double],
                );
            }
            MathFround => {
                let single = self.compute(Op::ChangePrecision, Type::F32, &[double]);
                return self.give_computed(Rep::Double, Op::ChangePrecision, &[single]);
            }
            MathFloor => FloatUnary::Floor,
            MathTrunc => FloatUnary::Trunc,
            _ => FloatUnary::Ceil,
        };
        let mut whole = self.compute(Op::FloatUnary(op), Type::F64, &[double]);
        if builtin == MathRound {
            let [half, below] = [0.5, 1.0].map(|distance| {
                let distance = self.double(distance);
                self.compute(
                    Op::FloatBinary(FloatBinary::Sub),
                    Type::F64,
                    &[whole, distance],
                )
            });
            let is_too_high = self.compute(
                Op::FloatCompare(FloatCondition::Greater),
                Type::I32,
                &[half, double],
            );
            whole = self.compute(Op::Select, Type::F64, &[is_too_high, below, whole]);
        }
        self.give_number(whole, result);
    }

    fn code_unit(&mut self) -> Option<()> {
        self.seen(1).as_string()?;
        let (string, index) = (self.shaped(1)?, self.index(FIRST)?);
        if self.is_within(string, index) {
            let storage = self.word(Type::Tagged, heaps::FIXED, string.0, CONTENTS);
            self.give_computed(
                Rep::Int32,
                Op::Load(item(heaps::FIXED, 2, FIRST_BYTES)),
                &[storage, index.0],
            );
        } else {
            let nan = self.double(f64::NAN);
            self.give(Rep::Double, nan);
        }
        Some(())
    }
}

//! Calls of natives, most of which need no call.

use tierdiff_languages::pawn::{Native, RunError};
use tierdiff_masm::AluOp::{And, Sub};
use tierdiff_masm::{Condition, FloatBinary, FloatCondition, FloatUnary};

use super::Operator::{Alu, Compare, Float, FloatCompare, Round, ToFloat};
use super::Place::Frame;
use super::Reg::{Pri, Temp};
use super::lower::Lowering;
use super::{Input, Request, Step};
use crate::gateway::Leaf;

impl Lowering<'_> {
    /// Without a `count`, that is on top of the stack.
    pub fn native(&mut self, index: usize, count: Option<i32>) {
        let binding = match self.bindings[index][usize::from(count.is_none())] {
            Ok(_) if count.is_none() && self.top == 0 => Err(RunError::WrongParamCount),
            binding => binding,
        };
        let native = match binding {
            Ok(native) => native,
            Err(error) => return self.fail_if(Condition::Equal, 0, 0, error),
        };
        let (top, arity) = (self.top, native.arity() as i32);
        let arguments = [0, 1].map(|n| {
            if n < arity {
                Frame(top + 4 * n).into()
            } else {
                0.into()
            }
        });
        let request = Request::Native(native);
        match (count, Leaf::of(native)) {
            (Some(count), Some(leaf)) if count == arity => self.add(Step::Leaf(leaf, arguments)),
            (Some(count), None) if count == arity && native.is_inlined() => {
                self.float(native, arguments)
            }
            (Some(count), _) => self.add(Step::Host {
                request,
                first: top,
                count: count.into(),
                result: Pri,
            }),
            (None, _) => self.add(Step::Host {
                request,
                first: top + 4,
                count: Frame(top).into(),
                result: Pri,
            }),
        }
    }

    fn float(&mut self, native: Native, [x, y]: [Input; 2]) {
        let operator = match native {
            Native::Float => ToFloat,
            Native::FloatAdd => Float(FloatBinary::Add),
            Native::FloatSub => Float(FloatBinary::Sub),
            Native::FloatMul => Float(FloatBinary::Mul),
            Native::FloatDiv => Float(FloatBinary::Div),
            Native::FloatGt => FloatCompare(FloatCondition::Greater),
            Native::FloatGe => FloatCompare(FloatCondition::GreaterOrEqual),
            Native::FloatLt => FloatCompare(FloatCondition::Less),
            Native::FloatLe => FloatCompare(FloatCondition::LessOrEqual),
            Native::FloatEq => FloatCompare(FloatCondition::Equal),
            Native::FloatNe => FloatCompare(FloatCondition::NotEqual),
            Native::RoundToNearest => return self.round(FloatUnary::Nearest, x),
            Native::RoundToFloor => return self.round(FloatUnary::Floor, x),
            Native::RoundToCeil => return self.round(FloatUnary::Ceil, x),
            Native::RoundToZero => return self.round(FloatUnary::Trunc, x),
            Native::FloatAbs => return self.compute(Alu(And), Pri, x, i32::MAX),
            Native::FloatNot => {
                // Less one, the magnitudes of zero and of a NaN are those from infinity up.
                self.compute(Alu(And), Pri, x, i32::MAX);
                self.update(Alu(Sub), Pri, 1);
                return self.update(
                    Compare(Condition::AboveOrEqual),
                    Pri,
                    f32::INFINITY.to_bits() as i32,
                );
            }
            Native::FloatCompare => {
                self.compute(FloatCompare(FloatCondition::Greater), Pri, x, y);
                self.compute(FloatCompare(FloatCondition::Less), Temp, x, y);
                return self.update(Alu(Sub), Pri, Temp);
            }
            _ => unreachable!("{native:?} has no instruction"),
        };
        self.compute(operator, Pri, x, y);
    }

    /// What does not fit gives the least integer, which is also the nearest to what is too low.
    fn round(&mut self, direction: FloatUnary, x: Input) {
        let done = self.label();
        self.set(Pri, i32::MIN);
        self.compute(
            FloatCompare(FloatCondition::Less),
            Temp,
            x,
            2147483648f32.to_bits() as i32,
        );
        self.add(Step::Branch(
            Condition::Equal,
            [Temp.into(), 0.into()],
            done,
        ));
        self.compute(Round(direction), Pri, x, 0);
        self.add(Step::Bind(done));
    }
}

//! Every predicate, plain and negated, under each operation that takes one.

use proptest::prelude::*;
use proptest::sample::select;
use tierdiff_masm::*;

use crate::floats::PRECISIONS;
use crate::integers::widened;
use crate::machine::*;

#[derive(Clone, Copy, Debug)]
enum Question {
    Compare(Size, Condition, Input<Gpr>, Input<Gpr>),
    Test(Size, TestCondition, Input<Gpr>, Input<Gpr>),
    Float(Precision, FloatCondition, Input<Fpr>, Input<Fpr>),
}

fn question(precision: Precision) -> impl Strategy<Value = (Question, bool)> {
    let float = float_input(precision);
    let question = prop_oneof![
        (size(), select(Condition::ALL), input(), input())
            .prop_map(|(size, condition, lhs, rhs)| Question::Compare(size, condition, lhs, rhs)),
        (size(), select(TestCondition::ALL), input(), input())
            .prop_map(|(size, condition, lhs, rhs)| Question::Test(size, condition, lhs, rhs)),
        (select(FloatCondition::ALL), float.clone(), float)
            .prop_map(move |(condition, lhs, rhs)| Question::Float(precision, condition, lhs, rhs)),
    ];
    (question, any::<bool>())
}

/// The predicate and its answer. All other operands must have been made already.
fn ask(machine: &mut Machine, (question, negate): (Question, bool)) -> (Predicate, bool) {
    let (predicate, answer) = match question {
        Question::Compare(size, condition, lhs, rhs) => {
            let predicate =
                Predicate::Compare(size, condition, machine.operand(lhs), machine.operand(rhs));
            let order = |sign| {
                widened(size, sign, machine.value(lhs)).cmp(&widened(
                    size,
                    sign,
                    machine.value(rhs),
                ))
            };
            (
                predicate,
                compare(condition, order(Sign::Signed), order(Sign::Unsigned)),
            )
        }
        Question::Test(size, condition, lhs, rhs) => {
            let predicate =
                Predicate::Test(size, condition, machine.operand(lhs), machine.operand(rhs));
            let is_zero = machine.value(lhs) & machine.value(rhs) & mask(size) == 0;
            (predicate, is_zero == (condition == TestCondition::Zero))
        }
        Question::Float(precision, condition, lhs, rhs) => {
            let operands = (machine.float_operand(lhs), machine.float_operand(rhs));
            let [lhs, rhs] = [lhs, rhs].map(|input| float(precision, machine.value(input)));
            (
                Predicate::Float(precision, condition, operands.0, operands.1),
                compare_floats(condition, lhs, rhs),
            )
        }
    };
    (
        if negate {
            predicate.negated()
        } else {
            predicate
        },
        answer != negate,
    )
}

fn compare(condition: Condition, signed: std::cmp::Ordering, unsigned: std::cmp::Ordering) -> bool {
    match condition {
        Condition::Equal => signed.is_eq(),
        Condition::NotEqual => signed.is_ne(),
        Condition::Less => signed.is_lt(),
        Condition::GreaterOrEqual => signed.is_ge(),
        Condition::Greater => signed.is_gt(),
        Condition::LessOrEqual => signed.is_le(),
        Condition::Below => unsigned.is_lt(),
        Condition::AboveOrEqual => unsigned.is_ge(),
        Condition::Above => unsigned.is_gt(),
        Condition::BelowOrEqual => unsigned.is_le(),
    }
}

fn compare_floats(condition: FloatCondition, lhs: f64, rhs: f64) -> bool {
    let unordered = lhs.is_nan() || rhs.is_nan();
    match condition {
        FloatCondition::Equal => lhs == rhs,
        FloatCondition::NotEqual => lhs != rhs,
        FloatCondition::Less => lhs < rhs,
        FloatCondition::NotLess => unordered || lhs >= rhs,
        FloatCondition::LessOrEqual => lhs <= rhs,
        FloatCondition::NotLessOrEqual => unordered || lhs > rhs,
        FloatCondition::Greater => lhs > rhs,
        FloatCondition::NotGreater => unordered || lhs <= rhs,
        FloatCondition::GreaterOrEqual => lhs >= rhs,
        FloatCondition::NotGreaterOrEqual => unordered || lhs < rhs,
        FloatCondition::Unordered => unordered,
        FloatCondition::Ordered => !unordered,
    }
}

#[test]
fn booleans_and_branches() {
    for precision in PRECISIONS {
        check(
            precision,
            (question(precision), gpr(), any::<bool>()),
            |machine, (question, dst, branch)| {
                let (predicate, answer) = ask(machine, question);
                let masm = &mut *machine.masm;
                if branch {
                    let (taken, done) = (masm.label(), masm.label());
                    masm.branch(predicate, taken);
                    masm.move32(dst, 0);
                    masm.jump(done);
                    masm.bind(taken);
                    masm.move32(dst, 1);
                    masm.bind(done);
                } else {
                    masm.set(dst, predicate);
                }
                Some(Effect::Gpr(dst, answer.into()))
            },
        );
    }
}

#[test]
fn integer_selects() {
    for precision in PRECISIONS {
        let operands = (question(precision), width(), gpr(), input(), input());
        check(
            precision,
            operands,
            |machine, (question, width, dst, then, otherwise)| {
                let arms = (machine.operand(then), machine.operand(otherwise));
                let (predicate, answer) = ask(machine, question);
                machine.masm.select(width, dst, predicate, arms.0, arms.1);
                Some(Effect::Gpr(
                    dst,
                    machine.value(if answer { then } else { otherwise }) & mask(width),
                ))
            },
        );
    }
}

#[test]
fn float_selects() {
    for precision in PRECISIONS {
        let operands = (
            question(precision),
            fpr(),
            float_input(precision),
            float_input(precision),
        );
        check(
            precision,
            operands,
            |machine, (question, dst, then, otherwise)| {
                let arms = (
                    machine.float_operand(then),
                    machine.float_operand(otherwise),
                );
                let (predicate, answer) = ask(machine, question);
                machine
                    .masm
                    .select_fp(precision, dst, predicate, arms.0, arms.1);
                Some(Effect::Bits(
                    dst,
                    precision,
                    machine.value(if answer { then } else { otherwise }),
                ))
            },
        );
    }
}

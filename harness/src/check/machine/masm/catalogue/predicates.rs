//! Each predicate, under each operation that takes one.

use super::{PRECISIONS, SIZES, WIDTHS, float_name, sign_of, wasm_float, wasm_int, widen};
use crate::Model;
use crate::check::machine::masm::operation::*;
use tierdiff_languages::wasm::NumOp;
use tierdiff_masm::{AluOp, Fit, Width};
use tierdiff_masm::{Condition, FloatCondition, Precision, Predicate, Sign, Size, TestCondition};

#[derive(Clone, Copy)]
enum Kind {
    Compare(Size, Condition),
    Test(Size, TestCondition),
    Float(Precision, FloatCondition),
    Fit(Width, Fit),
}

/// A predicate about the first two inputs.
#[derive(Clone, Copy)]
struct Question {
    kind: Kind,
    reference: NumOp,
    sign: Option<Sign>,
    /// Whether the predicate holds when the reference gives zero.
    holds_on_zero: bool,
}

pub fn add(all: &mut Vec<Operation>) {
    let mut kinds = Vec::new();
    for size in SIZES {
        kinds.extend(Condition::ALL.iter().map(|&it| Kind::Compare(size, it)));
        kinds.extend(TestCondition::ALL.iter().map(|&it| Kind::Test(size, it)));
    }
    for precision in PRECISIONS {
        let conditions = FloatCondition::ALL.iter();
        kinds.extend(conditions.map(|&it| Kind::Float(precision, it)));
    }
    for width in WIDTHS {
        kinds.extend(Fit::ALL.iter().map(|&it| Kind::Fit(width, it)));
    }
    for question in kinds.into_iter().map(Question::new) {
        let operations = question.operations().into_iter();
        all.extend(operations.map(|operation| operation.signed(question.sign)));
    }
}

impl Question {
    fn new(kind: Kind) -> Question {
        let (reference, holds_on_zero) = match kind {
            Kind::Compare(_, condition) => (wasm_int(Size::S64, integer_stem(condition)), false),
            Kind::Test(_, TestCondition::Zero) => (NumOp::I64And, true),
            Kind::Test(_, TestCondition::NonZero) => (NumOp::I64And, false),
            Kind::Fit(_, fit) => (NumOp::I64Eq, fit.is_overflow()),
            Kind::Float(precision, condition) => {
                let (stem, negated) = float_stem(condition);
                (wasm_float(precision, stem), negated)
            }
        };
        Question {
            kind,
            reference,
            sign: sign_of(reference),
            holds_on_zero,
        }
    }

    fn holds(self, model: Model, [a, b, ..]: Values) -> bool {
        let is_true = |a, b| model.evaluate(self.reference, a, b) != Ok(0);
        let answer = match self.kind {
            Kind::Compare(size, _) | Kind::Test(size, _) => {
                let widen = |bits| widen(model, size, self.sign.unwrap_or(Sign::Unsigned), bits);
                is_true(widen(a), widen(b))
            }
            Kind::Float(_, FloatCondition::Ordered | FloatCondition::Unordered) => {
                is_true(a, a) && is_true(b, b)
            }
            Kind::Float(..) => is_true(a, b),
            Kind::Fit(width, fit) => {
                let widen =
                    |bits| i128::from(widen(model, width.into(), Sign::Signed, bits) as i64);
                let exact = match fit.op() {
                    AluOp::Add => widen(a) + widen(b),
                    AluOp::Sub => widen(a) - widen(b),
                    _ => widen(a) * widen(b),
                };
                exact == widen(exact as u64 & mask(width.bits().into()))
            }
        };
        answer != self.holds_on_zero
    }

    fn ask(self, it: &Operands) -> Predicate {
        match self.kind {
            Kind::Compare(size, holds) => Predicate::Compare(size, holds, it.int(0), it.int(1)),
            Kind::Test(size, holds) => Predicate::Test(size, holds, it.int(0), it.int(1)),
            Kind::Float(size, holds) => Predicate::Float(size, holds, it.float(0), it.float(1)),
            Kind::Fit(width, holds) => Predicate::Fit(width, holds, it.int(0), it.int(1)),
        }
    }

    fn operations(self) -> Vec<Operation> {
        let (name, input) = match self.kind {
            Kind::Compare(size, it) => (
                format!("compare{}_{}", size.bits(), it.name()),
                Input::int(size),
            ),
            Kind::Test(size, it) => (
                format!("test{}_{}", size.bits(), it.name()),
                Input::int(size),
            ),
            Kind::Fit(width, it) => (format!("{}{}", it.name(), width.bits()), Input::int(width)),
            Kind::Float(precision, it) => {
                let name = format!("compare_{}_{}", float_name(precision), it.name());
                (name, Input::float(precision))
            }
        };
        let asked = [input.clone(), input];
        let with_arms = |arm: Input| [&asked[..], &[arm.clone(), arm]].concat();
        let chosen = move |model, values: Values| {
            Effect::gives(values[if self.holds(model, values) { 2 } else { 3 }])
        };
        let mut operations = vec![
            Operation::new(
                &name,
                asked.clone(),
                Output::Gpr,
                move |masm, it| masm.set(it.gpr(), self.ask(it)),
                move |model, values| Effect::gives(u64::from(self.holds(model, values))),
            ),
            Operation::new(
                format!("branch on {name}"),
                asked.clone(),
                Output::Nothing,
                move |masm, it| masm.branch(self.ask(it), it.labels[0]),
                move |model, values| Effect::leaves_by(self.holds(model, values)),
            ),
            Operation::new(
                format!("branch unless {name}"),
                asked.clone(),
                Output::Nothing,
                move |masm, it| masm.branch(self.ask(it).negated(), it.labels[0]),
                move |model, values| Effect::leaves_by(!self.holds(model, values)),
            )
            .brief(),
        ];
        operations.extend(WIDTHS.map(|width| {
            Operation::new(
                format!("select{} on {name}", width.bits()),
                with_arms(Input::int(width)),
                Output::Gpr,
                move |masm, it| masm.select(width, it.gpr(), self.ask(it), it.int(2), it.int(3)),
                chosen,
            )
            .brief()
        }));
        operations.extend(PRECISIONS.map(|precision| {
            Operation::new(
                format!("select_{} on {name}", float_name(precision)),
                with_arms(Input::float(precision)),
                Output::Fpr(precision),
                move |masm, it| {
                    masm.select_fp(precision, it.fpr(), self.ask(it), it.float(2), it.float(3));
                },
                chosen,
            )
            .brief()
        }));
        operations
    }
}

fn integer_stem(condition: Condition) -> &'static str {
    match condition {
        Condition::Equal => "eq",
        Condition::NotEqual => "ne",
        Condition::Less => "lt_s",
        Condition::GreaterOrEqual => "ge_s",
        Condition::Greater => "gt_s",
        Condition::LessOrEqual => "le_s",
        Condition::Below => "lt_u",
        Condition::AboveOrEqual => "ge_u",
        Condition::Above => "gt_u",
        Condition::BelowOrEqual => "le_u",
    }
}

/// The wasm operator, and whether the condition is its negation.
fn float_stem(condition: FloatCondition) -> (&'static str, bool) {
    match condition {
        FloatCondition::Equal | FloatCondition::Ordered => ("eq", false),
        FloatCondition::NotEqual | FloatCondition::Unordered => ("eq", true),
        FloatCondition::Less => ("lt", false),
        FloatCondition::NotLess => ("lt", true),
        FloatCondition::LessOrEqual => ("le", false),
        FloatCondition::NotLessOrEqual => ("le", true),
        FloatCondition::Greater => ("gt", false),
        FloatCondition::NotGreater => ("gt", true),
        FloatCondition::GreaterOrEqual => ("ge", false),
        FloatCondition::NotGreaterOrEqual => ("ge", true),
    }
}

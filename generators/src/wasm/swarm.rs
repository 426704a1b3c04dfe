//! What one case is made of. Each uses few operators and its own weights, so that deep
//! combinations of the same few are likely, and a bug in one operator spoils few cases.

use super::expression::{NODES, Node};
use super::operand::{FORMS, Form};
use super::shapes::{Kernel, SHAPES, STATEMENTS, Statement};
use super::vector::Repertoire;
use crate::choices::{Choices, Weighted};
use std::sync::LazyLock;
use tierdiff_languages::wasm::ValType::{F32, F64, I32, I64};
use tierdiff_languages::wasm::{Class, Feature, Features, NumOp, ValType};

/// Integers come up most, as most of an optimiser's rules are about them.
const TYPE_SETS: &[&[ValType]] = &[
    &ValType::NUMBERS,
    &ValType::NUMBERS,
    &ValType::NUMBERS,
    &[I32, I64],
    &[I32, I64],
    &[I32, I64],
    &[I32],
    &[I32, F32, F64],
];

pub struct Swarm {
    pub features: Features,
    pub vectors: Repertoire,
    /// The operators, each as often as its weight.
    pub ops: Vec<NumOp>,
    /// Those of `ops` with each result type.
    giving: [Vec<NumOp>; 4],
    /// Those that take two values of each type and give a third; never empty.
    combining: [Vec<NumOp>; 4],
    /// Never empty.
    pub comparisons: Vec<NumOp>,
    pub types: &'static [ValType],
    pub forms: Weighted<Form>,
    pub nodes: Weighted<Node>,
    pub shapes: Weighted<Kernel>,
    pub statements: Weighted<Statement>,
}

pub fn is_comparison(op: NumOp) -> bool {
    matches!(op.class(), Class::Comparison | Class::FloatComparison)
}

pub fn is_available(op: NumOp, features: Features) -> bool {
    op.feature().is_none_or(|feature| features.has(feature))
}

impl Swarm {
    pub fn draw(choices: &mut Choices, features: Features) -> Swarm {
        // Few cases have these, since a tier that lacks one refuses the whole module.
        let is_used = |feature: &Feature| match feature {
            Feature::Simd => choices.percent(35),
            Feature::TailCalls => choices.percent(15),
            _ => true,
        };
        let features: Features = features.iter().filter(is_used).collect();
        let types = choices.pick(TYPE_SETS);
        let share = choices.pick(&[100, 50, 35, 25, 20, 12]);
        let mut ops = Vec::new();
        for &op in NumOp::ALL {
            let fits = types.contains(&op.params()[0]) && types.contains(&op.result());
            if fits && is_available(op, features) && choices.percent(share) {
                // There are many comparisons, and conditions bring more of them.
                let usual = if is_comparison(op) { 1 } else { 2 };
                ops.extend(std::iter::repeat_n(op, usual * choices.few(1, 3)));
            }
        }
        if ops.is_empty() {
            ops.push(NumOp::I32Add);
        }
        let among = |ops: &[NumOp], test: &dyn Fn(NumOp) -> bool| -> Vec<NumOp> {
            ops.iter().copied().filter(|&op| test(op)).collect()
        };
        let at_least_one = |test: &dyn Fn(NumOp) -> bool| {
            let own = among(&ops, test);
            if own.is_empty() {
                among(NumOp::ALL, test)
            } else {
                own
            }
        };
        let combines = |op: NumOp, ty| op.params() == [ty, ty] && !is_comparison(op);
        let shapes = SHAPES
            .iter()
            .filter(|row| row.needs.is_none_or(|f| features.has(f)));
        Swarm {
            features,
            vectors: match features.has(Feature::Simd) {
                true => Repertoire::draw(choices),
                false => Repertoire::default(),
            },
            giving: ValType::NUMBERS.map(|ty| among(&ops, &|op| op.result() == ty)),
            combining: ValType::NUMBERS.map(|ty| at_least_one(&|op| combines(op, ty))),
            comparisons: at_least_one(&|op| is_comparison(op) && types.contains(&op.params()[0])),
            ops,
            types,
            forms: Weighted::draw(choices, FORMS.iter().copied()),
            nodes: Weighted::draw(choices, NODES.iter().copied()),
            shapes: Weighted::draw(choices, shapes.map(|row| (row.draw, row.weight))),
            statements: Weighted::draw(choices, STATEMENTS.iter().copied()),
        }
    }

    pub fn giving(&self, ty: ValType) -> &[NumOp] {
        &self.giving[ty as usize]
    }

    pub fn combining(&self, ty: ValType) -> &[NumOp] {
        &self.combining[ty as usize]
    }

    /// Another operator with the signature of `op`, or `op` itself if none comes up.
    pub fn sibling(&self, choices: &mut Choices, op: NumOp) -> NumOp {
        static SIBLINGS: LazyLock<Vec<Vec<NumOp>>> = LazyLock::new(|| {
            let siblings = |&op: &NumOp| {
                let alike =
                    |o: &NumOp| *o != op && (o.params(), o.result()) == (op.params(), op.result());
                NumOp::ALL.iter().copied().filter(alike).collect()
            };
            NumOp::ALL.iter().map(siblings).collect()
        });
        let sibling = choices.any(&SIBLINGS[op as usize]);
        sibling
            .filter(|&op| is_available(op, self.features))
            .unwrap_or(op)
    }
}

//! What one case is made of. Each uses few operators and its own weights, so that deep
//! combinations of the same few are likely, and a bug in one construct spoils few cases.

use super::expression::{NODES, Node};
use super::kernel::{SHAPES, Shape};
use super::operand::{FORMS, Form};
use super::statement::{STATEMENTS, Statement};
use crate::choices::{Choices, Weighted};
use tierdiff_languages::pawn::source::{Base, Op};

pub struct Swarm {
    /// The operators, each as often as its weight.
    pub ops: Vec<Op>,
    /// The types of its numbers, likewise.
    pub numbers: &'static [Base],
    pub forms: Weighted<Form>,
    pub nodes: Weighted<Node>,
    pub statements: Weighted<Statement>,
    pub shapes: Weighted<Shape>,
    /// The percentage of functions that are `stock`.
    pub stocks: usize,
    /// The percentage of very large and very small floats that are written in decimal.
    pub long_decimals: usize,
    /// Whether an array may hold structs, and whether it may be dynamic.
    pub has_structs: bool,
    pub has_dynamic_arrays: bool,
}

impl Swarm {
    pub fn draw(choices: &mut Choices) -> Swarm {
        use Base::{Float, Int};
        let numbers: &[Base] =
            choices.pick(&[&[Int][..], &[Int], &[Int, Int, Float], &[Int, Float]]);
        let share = choices.pick(&[100, 60, 45, 35, 25]);
        let mut ops = Vec::new();
        for &op in Op::ALL {
            let fits = op != Op::Identity && (!op.has_floats() || numbers.contains(&Float));
            if fits && choices.percent(share) {
                ops.extend(std::iter::repeat_n(op, choices.few(1, 3)));
            }
        }
        // Every statement and condition must find an operator for its type.
        for &base in numbers {
            for test in [Op::assigns, Op::chains] {
                let is_fit = |op: Op| op.parameters()[0] == base && test(op);
                if !ops.iter().copied().any(is_fit) {
                    ops.extend(choices.any_that(Op::ALL, is_fit));
                }
            }
        }
        Swarm {
            ops,
            numbers,
            forms: Weighted::draw(choices, FORMS.iter().copied()),
            nodes: Weighted::draw(choices, NODES.iter().copied()),
            statements: Weighted::draw(choices, STATEMENTS.iter().copied()),
            shapes: Weighted::draw(choices, SHAPES.iter().copied()),
            stocks: choices.pick(&[0, 30, 30, 100]),
            long_decimals: choices.pick(&[0, 0, 0, 0, 0, 20]),
            has_structs: choices.percent(50),
            has_dynamic_arrays: choices.percent(50),
        }
    }
}

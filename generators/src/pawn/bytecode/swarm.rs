//! What one case is made of. Each has its own format, few operators and its own weights, so that
//! deep combinations of the same few are likely, and a bug in one opcode spoils few cases.

use super::builder::Builder;
use crate::choices::{Choices, Weighted};
use tierdiff_languages::pawn::{Class, Format, Native, Op};

pub type Statement = fn(&mut Builder<'_, '_>);

/// With their usual weights. The first never nests.
const STATEMENTS: &[(Statement, usize)] = &[
    (|it| it.expression(), 8),
    (|it| it.float_expression(), 4),
    (|it| it.declare(), 3),
    (|it| it.update(), 3),
    (|it| it.stack_traffic(), 2),
    (|it| it.conditional(), 3),
    (|it| it.counted_loop(), 2),
    (|it| it.switch(), 2),
    (|it| it.array_scope(), 3),
    (|it| it.array_statement(), 3),
    (|it| it.call_helper(), 2),
    (|it| it.plain_native(), 1),
];

/// Where an operand comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Argument,
    Literal,
    /// A cell of the data that never changes.
    Global,
    Variable,
}

pub struct Swarm {
    pub format: Format,
    pub statements: Weighted<Statement>,
    pub forms: Weighted<Form>,
    /// None of these three is empty.
    pub operators: Vec<Op>,
    pub branches: Vec<Op>,
    pub floats: Vec<Native>,
    /// The chances, in percent: that a value on the way to a result is observed too,
    pub observing: usize,
    /// that a value takes a roundabout way to its register,
    pub detours: usize,
    /// and that a kernel ends in an error.
    pub faults: usize,
}

fn some_of<T: Copy>(choices: &mut Choices, all: &[T], share: usize) -> Vec<T> {
    let mut some = Vec::from_iter(all.iter().copied().filter(|_| choices.percent(share)));
    some.push(choices.pick(all));
    some
}

impl Swarm {
    pub fn draw(choices: &mut Choices) -> Swarm {
        let format = match choices.below(8) {
            0..3 => Format::LATEST,
            3..6 => Format {
                features: 2 * choices.below(8) as u32,
                ..Format::LATEST
            },
            _ => Format {
                version: Format::OLDEST_VERSION + choices.below(4) as u8,
                features: 0,
            },
        };
        let of = |classes: &[Class]| {
            Vec::from_iter(
                Op::ALL
                    .iter()
                    .copied()
                    .filter(|op| classes.contains(&op.class())),
            )
        };
        let floats = Vec::from_iter(
            Native::ALL
                .iter()
                .copied()
                .filter(|native| native.is_float()),
        );
        let share = choices.pick(&[100, 50, 35, 25, 15]);
        let forms = [
            (Form::Argument, 4),
            (Form::Literal, 3),
            (Form::Global, 1),
            (Form::Variable, 2),
        ];
        Swarm {
            format,
            statements: Weighted::draw(choices, STATEMENTS.iter().copied()),
            forms: Weighted::draw(choices, forms),
            operators: some_of(
                choices,
                &of(&[Class::Binary, Class::Divide, Class::Compare, Class::Unary]),
                share,
            ),
            branches: some_of(choices, &of(&[Class::Branch]), share),
            floats: some_of(choices, &floats, share),
            observing: choices.pick(&[25, 50, 80]),
            detours: choices.pick(&[10, 30, 60]),
            faults: choices.pick(&[0, 4, 12]),
        }
    }
}

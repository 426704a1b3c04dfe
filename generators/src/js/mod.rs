//! The JavaScript generator.
//!
//! A case is a dozen functions `k0`, `k1`, ... Each returns an array with the results of its small,
//! independent *kernels*. `check` calls it round after round on a few argument vectors, or *lanes*,
//! and prints the last round, which compiled code has run. Most functions then meet a planned
//! change: an argument of another kind, or a change to an object that they depend on.
//!
//! A kernel is an expression, built from the rows of `idioms.txt` and evaluated on every lane as it
//! grows, or statements from the grammar in `shapes/`, whose holes are such expressions. Every row
//! and shape ends, and has one meaning, whatever values it meets.

mod exits;
mod function;
mod grammar;
mod idiom;
mod operand;
mod shape;
mod term;
mod values;

use crate::choices::Choices;
use arbitrary::Unstructured;
use function::{Builder, Plan};
use serde::{Deserialize, Serialize};
use tierdiff_languages::js::{DeclarationKind, Element, Expr, Script, Stmt, read};

/// What the engines under test accept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Whether a case may use what node 8 lacks, such as `?.`, `??` and `at`.
    pub modern: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { modern: true }
    }
}

/// Makes a script. Fewer choices give a smaller one.
pub fn generate(choices: &mut Unstructured<'_>, options: &Options) -> Script {
    let mut builder = Builder::new(Choices(choices), options);
    for _ in 0..builder.choices.between(8, 12) {
        let plan = Plan::draw(&mut builder.choices);
        builder.function(plan);
        if builder.choices.are_spent() {
            break;
        }
    }
    // This comes last, since it changes what every array or object inherits. It is rare, since an
    // engine may never trust those prototypes again.
    if builder.choices.percent(5) {
        builder.function(Plan::POLLUTING);
    }
    finish(&builder.text)
}

/// Makes a script of one function with so many kernels, for those who measure the generator.
pub fn generate_one(choices: &mut Unstructured<'_>, options: &Options, kernels: usize) -> Script {
    let mut builder = Builder::new(Choices(choices), options);
    let plan = Plan::large(&mut builder.choices);
    builder.function(Plan { kernels, ..plan });
    finish(&builder.text)
}

/// The most by which [`abridge`] divides the steps of a script.
pub const ABRIDGEMENT: u64 = 20;

/// Cuts a generated script down to one that prints the same much sooner: a function that has only
/// expressions gives the same results in every round, and so needs just one.
pub fn abridge(script: &mut Script) {
    let is_plain = |it: &Stmt| {
        matches!(
            it,
            Stmt::Declare(DeclarationKind::Const, _) | Stmt::Return(_)
        )
    };
    let mut is_repeatable = false;
    for statement in &mut script.body {
        match statement {
            Stmt::Function(function) => is_repeatable = function.body.iter().all(is_plain),
            Stmt::Expr(Expr::Call(_, arguments)) if std::mem::take(&mut is_repeatable) => {
                if let [_, _, Element::Value(Expr::Number(rounds)), _] = &mut arguments[..] {
                    *rounds = 1.0;
                }
            }
            _ => is_repeatable = false,
        }
    }
}

fn finish(text: &str) -> Script {
    read(text).unwrap_or_else(|error| {
        let line = text.lines().nth(error.line - 1).unwrap_or("");
        panic!("the generator wrote what it cannot read: {error}: {line}")
    })
}

//! The wasm generator.
//!
//! A case is a few hundred small, independent *kernels*, packed into functions that run once for
//! each of eight argument vectors, or *lanes*. Every result goes to a slot of its own in memory.
//!
//! Code is evaluated on all lanes as it is emitted. That is how operands get chosen to suit each
//! other, and it is also the one safety net: a kernel that would trap by accident, loop for long,
//! show the open bits of a NaN or read what another kernel left behind is taken back and drawn
//! again. The code that draws a kernel therefore has only to get its types right.

mod batch;
mod branch;
mod builder;
mod call;
mod evaluator;
mod expression;
mod idiom;
mod lanes;
mod layout;
mod operand;
mod shapes;
mod swarm;
pub(crate) mod values;
mod vector;

use crate::choices::Choices;
use arbitrary::Unstructured;
use serde::{Deserialize, Serialize};
use tierdiff_languages::wasm::{Features, Module};

/// What the engines under test accept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The features that a case may use.
    pub features: Features,
    /// Whether one case in sixteen imports functions from `env` and calls them.
    pub host_calls: bool,
}

impl Options {
    /// What the core accepts.
    pub const SCALAR: Options = Options {
        features: Features::SCALAR,
        host_calls: true,
    };
}

impl Default for Options {
    fn default() -> Self {
        Options {
            features: Features::ALL,
            host_calls: true,
        }
    }
}

/// A module, and which of its instructions are under test.
#[derive(Clone, Debug)]
pub struct Marked {
    /// The module.
    pub module: Module,
    /// For each instruction of each function, whether it is there only to deliver arguments or to
    /// record results.
    pub scaffolding: Vec<Vec<bool>>,
}

/// Makes a module. Fewer choices give a smaller one.
pub fn generate(choices: &mut Unstructured<'_>, options: &Options) -> Module {
    generate_marked(choices, options).module
}

/// The same module as [`generate`] makes, for those who measure it.
pub fn generate_marked(choices: &mut Unstructured<'_>, options: &Options) -> Marked {
    builder::Builder::new(Choices(choices), options).case()
}

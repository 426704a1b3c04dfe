//! The JavaScript generator.

use crate::choices::Choices;
use arbitrary::Unstructured;
use serde::{Deserialize, Serialize};
use tierdiff_languages::js::{Script, read};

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
pub fn generate(choices: &mut Unstructured<'_>, _: &Options) -> Script {
    let mut choices = Choices(choices);
    let mut text = include_str!("prelude.js").to_owned();
    for kernel in 0..4 {
        let [first, second] = [(); 2].map(|()| choices.pick(&["+", "-", "*", "^", "%", ">>>"]));
        let constant = choices.below(1000);
        text += &format!(
            "function k{kernel}(a, b) {{ const v0 = a {first} b; const v1 = (a {second} {constant}) | 0; return [v0, v1]; }}
            check('k{kernel} warm', k{kernel}, 20, [[1, 2], [30, -7]]);
            check('k{kernel} changed', k{kernel}, 1, [[2147483647, 1.5]]);"
        );
    }
    read(&text).expect("the text is inside the subset")
}

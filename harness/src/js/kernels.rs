//! What the harness knows of a generated case.
//!
//! Its kernels are the functions `k0`, `k1` and so on, and what belongs to one has a name such as
//! `k1_state`. `check("k1 warm", k1, rounds, [[arguments], ...])` runs one phase of a kernel, and
//! prints the label with each call's result, as a rule an array of independent values.

use super::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::NodeId;
use oxc_ast::AstType;

/// The kernel that a name belongs to.
pub fn owner(name: &str) -> Option<&str> {
    let kernel = name.split('_').next()?;
    let digits = kernel.strip_prefix('k')?;
    (!digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit())).then_some(kernel)
}

/// The functions that the program itself declares, with their names.
pub fn top_level_functions<'a>(syntax: &Syntax<'a>) -> impl Iterator<Item = (NodeId, &'a str)> {
    let functions = syntax
        .children(PROGRAM)
        .iter()
        .filter(|&&id| syntax.is_function(id));
    functions.filter_map(|&id| Some((id, syntax.source(syntax.name_of(id)?))))
}

/// None, unless the script is a generated one.
pub fn kernels<'a>(syntax: &Syntax<'a>) -> impl Iterator<Item = (NodeId, &'a str)> {
    let is_generated = top_level_functions(syntax).any(|(_, name)| name == "check");
    top_level_functions(syntax).filter(move |&(_, name)| is_generated && owner(name) == Some(name))
}

/// A statement that calls `check`.
pub struct Phase<'a> {
    pub statement: NodeId,
    pub label: &'a str,
    pub repeats: bool,
    /// The text of each call's arguments.
    pub vectors: Vec<&'a str>,
}

impl<'a> Phase<'a> {
    pub fn at(syntax: &Syntax<'a>, statement: NodeId) -> Option<Phase<'a>> {
        let call = syntax.child(statement, AstType::CallExpression)?;
        let &[callee, label, _, rounds, vectors] = syntax.children(call) else {
            return None;
        };
        let inside = |&vector| syntax.source(vector).strip_prefix('[')?.strip_suffix(']');
        (syntax.source(callee) == "check").then_some(Phase {
            statement,
            label: syntax.source(label).trim_matches('"'),
            repeats: syntax.source(rounds) != "1",
            vectors: syntax
                .children(vectors)
                .iter()
                .map(inside)
                .collect::<Option<_>>()?,
        })
    }
}

/// The label of a line that `check` has printed: its kernel and its phase.
pub fn label(line: &str) -> Option<&str> {
    let mut words = line.split(' ');
    let (kernel, phase) = (words.next()?, words.next()?);
    let is_label = owner(kernel) == Some(kernel) && phase.starts_with(char::is_alphabetic);
    is_label.then(|| &line[..kernel.len() + 1 + phase.len()])
}

/// The result of each call in such a line.
pub fn results(line: &str) -> Vec<&str> {
    split(line, ' ').into_iter().skip(2).collect()
}

/// The values in a result, if it is an array that the kernel has returned.
pub fn elements(result: &str) -> Option<Vec<&str>> {
    let inside = result.strip_prefix('[')?.strip_suffix(']')?;
    (!has_thrown(result)).then(|| split(inside, ','))
}

pub fn has_thrown(result: &str) -> bool {
    result.starts_with("[\"threw\",")
}

/// Splits outside brackets and quotes.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0, false);
    let parts = text.split(|c| {
        match c {
            '"' => is_quoted = !is_quoted,
            '[' if !is_quoted => depth += 1,
            ']' if !is_quoted => depth -= 1,
            _ => {}
        }
        c == separator && depth == 0 && !is_quoted
    });
    parts.collect()
}

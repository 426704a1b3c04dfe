//! Probes, which tell the tier in which each call of a function ends.
//!
//! A probe is one store to a typed array, with no branch, after the result has been computed. So
//! the compiler sees the same code before it, and a call that has left the tier does not count.
//! All that is added stands between two marks, and comes off again exactly.

use super::kernels::{kernels, owner, top_level_functions};
use super::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Edit, NodeId, edited};
use oxc_ast::AstType;

const OPEN: &str = "/*<*/";
const CLOSE: &str = "/*>*/";
/// With stand-ins for when the file runs without tierdiff.
const HEADER: &str = ";const { ran: $ran, inTier: $inTier, neverOptimize: $neverOptimize, neverInline: $neverInline } = \
    typeof $tierdiff === \"object\" ? $tierdiff : { ran: [], inTier: Boolean, neverOptimize: Boolean, neverInline: Boolean };";

fn mark(at: usize, code: &str) -> Edit {
    Edit::insert(at, [OPEN, code, CLOSE].concat())
}

/// The text with probes, and the label of each. A generated case has them only in its kernels.
pub fn add(syntax: &Syntax<'_>) -> (String, Vec<String>) {
    let mut header = HEADER.to_owned();
    let mut edits = Vec::new();
    let mut probed: Vec<_> = kernels(syntax).map(|(id, _)| id).collect();
    // A kernel is never inlined; any other function may be, and may have no name.
    let anywhere = if probed.is_empty() { ", true" } else { "" };
    if probed.is_empty() {
        probed.extend(syntax.ids().filter(|&id| syntax.is_function(id)));
    } else {
        // Compiling the scaffolding would cost as much as the kernels, and test nothing.
        let is_sloppy = syntax.after_directives(PROGRAM) == 0;
        for (function, name) in top_level_functions(syntax) {
            match (owner(name), syntax.child(function, AstType::FunctionBody)) {
                (Some(kernel), _) if kernel == name => header += &format!(" $neverInline({name});"),
                (None, Some(body)) => {
                    header += &format!(" $neverOptimize({name});");
                    // SpiderMonkey has no function for this, but Ion refuses such a statement.
                    edits.extend(
                        is_sloppy.then(|| mark(syntax.after_directives(body), ";with ({});")),
                    );
                }
                _ => {}
            }
        }
    }
    edits.insert(0, mark(syntax.after_directives(PROGRAM), &(header + "\n")));
    let name = |function| {
        syntax
            .name_of(function)
            .map_or("null", |id| syntax.source(id))
    };
    // Where an arrow ends together with what is around it, its probe must come first.
    for (position, &function) in probed.iter().enumerate().rev() {
        let probe = format!(
            "$ran[{} + ($inTier({}{anywhere}) === true)] = 1",
            2 * position,
            name(function)
        );
        edits.extend(at_each_end(syntax, function, &probe));
    }
    let labels = probed.iter().map(|&function| name(function).to_owned());
    (edited(syntax.text, &edits), labels.collect())
}

fn at_each_end(syntax: &Syntax<'_>, function: NodeId, probe: &str) -> Vec<Edit> {
    let Some(&body) = syntax.children(function).last() else {
        return Vec::new();
    };
    let (span, after) = (syntax.span(body), format!("), {probe}, $result)"));
    if syntax.ty(body) != AstType::FunctionBody {
        let before = mark(span.start, "{ var $result; return ($result = (");
        return vec![before, mark(span.end, &(after + " }"))];
    }
    let mut edits = Vec::new();
    for statement in syntax.returns(function) {
        match syntax.children(statement) {
            &[value] => {
                let span = syntax.span(value);
                edits.extend([mark(span.start, "($result = ("), mark(span.end, &after)]);
            }
            _ => {
                let at = syntax.span(statement).start + "return".len();
                edits.push(mark(at, &format!(" void ({probe})")));
            }
        }
    }
    edits.push(mark(span.end - 1, &format!(";var $result; {probe};")));
    edits
}

/// The text without its probes, if it has any.
pub fn strip(text: &str) -> Option<String> {
    if !text.contains(&[OPEN, HEADER].concat()) {
        return None;
    }
    let mut parts = text.split(OPEN);
    let first = parts.next();
    let others = parts.map(|part| Some(part.split_once(CLOSE)?.1));
    std::iter::once(first).chain(others).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Language;
    use crate::js::case::Form;
    use crate::js::{Js, oracle};
    use tierdiff_generators::choices;

    /// Probes come off exactly, and change no result.
    fn check(text: &str) -> Vec<String> {
        let (probed, labels) = add(&Syntax::parse(text, Form::Script).unwrap());
        assert_eq!(strip(&probed).as_deref(), Some(text));
        let stand_ins =
            ";var $ran = [], $inTier = Boolean, $neverOptimize = Boolean, $neverInline = Boolean;";
        let in_subset = probed.replace(HEADER, stand_ins).replace("with ({});", "");
        let [before, after] = [text, &in_subset].map(|it| oracle(it, u64::MAX).unwrap().lines);
        assert_eq!(before, after);
        labels
    }

    #[test]
    fn every_function_of_a_users_script_has_a_probe() {
        let labels = check(
            "'use strict'\nconst add = (a) => (b) => a + b\n\
             function f(a) { if (a) return\n  try { return (a, 1) } finally { print(2) } }\n\
             print(add(1)(2), f(0), f(1), { get x() { return () => ({}) } }.x().y)",
        );
        assert_eq!(labels, ["add", "null", "f", "null", "null"]);
    }

    #[test]
    fn a_generated_case_has_them_in_its_kernels_alone() {
        for number in 0..4 {
            let case = Js::generate(&choices(1, number), &Default::default()).unwrap();
            let labels = check(case.text());
            assert!(!labels.is_empty() && labels.iter().all(|it| owner(it) == Some(it)));
        }
    }
}

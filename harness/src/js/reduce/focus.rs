//! From a generated case straight to the kernel, the call and the value that are wrong.

use super::{Draft, shape, unused};
use crate::js::Case;
use crate::js::kernels::{self, Phase, has_thrown, kernels, owner};
use crate::js::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Edit, NodeId, edited};
use crate::minimize::{Clue, Lead};
use oxc_ast::AstType;
use std::collections::HashSet;
use tierdiff_languages::observation::{Difference, Outcome, Place};

/// How often the warm-up of a reproducer goes round, which leaves room for the kernel to shrink.
const ROUNDS: usize = 200;
/// More wrong values than this in one line most likely have one cause.
const MAX_LEADS_PER_KERNEL: usize = 3;

/// One wrong value.
struct Spot {
    vector: usize,
    /// `None` if the result is no array, or differs as a whole.
    element: Option<usize>,
    /// Expected, and seen.
    values: [String; 2],
}

/// The wrong values in a kernel's line, each element once.
fn spots(difference: &Difference) -> Vec<Spot> {
    let [expected, actual] = [&difference.expected, &difference.actual].map(|shown| {
        // A difference has its lines as quoted strings.
        let inside = shown
            .get(1..shown.len().saturating_sub(1))
            .unwrap_or_default();
        inside.replace("\\\"", "\"")
    });
    let mut spots: Vec<Spot> = Vec::new();
    let results = kernels::results(&expected)
        .into_iter()
        .zip(kernels::results(&actual));
    for (vector, (right, wrong)) in results.enumerate() {
        let pairs: Vec<_> = match (kernels::elements(right), kernels::elements(wrong)) {
            (Some(right), Some(wrong)) if right.len() == wrong.len() => {
                (0..).map(Some).zip(right.into_iter().zip(wrong)).collect()
            }
            _ => vec![(None, (right, wrong))],
        };
        for (element, (right, wrong)) in pairs {
            if right != wrong && spots.iter().all(|spot| spot.element != element) {
                let values = [right.into(), wrong.into()];
                spots.push(Spot {
                    vector,
                    element,
                    values,
                });
            }
        }
    }
    spots
}

/// Which of a line's wrong values a clue is about. [`leads`] keeps that in its `aftermath`.
fn spot_of(clue: &Clue) -> Option<Spot> {
    let position = match clue.aftermath {
        Some(Place::Result(position)) => position,
        _ => 0,
    };
    spots(clue.difference.as_ref()?).into_iter().nth(position)
}

/// One lead for each wrong value of each kernel. In any other script, the first difference may be
/// the cause of all the rest.
pub fn leads(case: &Case, clues: &[Clue]) -> Vec<Lead> {
    let Some(syntax) = case.syntax() else {
        return Vec::new();
    };
    let mut clues = clues.to_vec();
    clues.sort_by_key(|clue| clue.difference.as_ref().map_or(usize::MAX, |it| it.step));
    let lead = |clue: Clue, edit: Option<Edit>| {
        let slice = edit.map(|edit| edited(syntax.text, [&edit]));
        let slice = slice
            .as_ref()
            .and_then(|text| Syntax::parse(text, case.form));
        let slice = slice.map(|slice| unused::sweep(&slice, &HashSet::new()));
        let slice = slice
            .as_ref()
            .and_then(|text| Syntax::parse(text, case.form));
        let instructions = shape::of(slice.as_ref().unwrap_or(&syntax)).needs;
        Lead { clue, instructions }
    };
    let (mut leads, mut seen) = (Vec::new(), HashSet::new());
    for clue in &clues {
        let Some((kernel, difference)) = Kernel::of(&syntax, clue).zip(clue.difference.as_ref())
        else {
            continue;
        };
        for (position, spot) in spots(difference)
            .iter()
            .enumerate()
            .take(MAX_LEADS_PER_KERNEL)
        {
            if seen.insert((kernel.function, spot.element)) {
                let aftermath = Some(Place::Result(position));
                let others = kernel.without_others(spot.element).unwrap_or_default();
                let edit = [kernel.alone(), others, kernel.returning(spot.element, "")]
                    .into_iter()
                    .collect();
                leads.push(lead(
                    Clue {
                        aftermath,
                        ..clue.clone()
                    },
                    Some(edit),
                ));
            }
        }
    }
    let mut others = clues.into_iter();
    if leads.is_empty() {
        leads.extend(others.next().map(|clue| lead(clue, None)));
    }
    leads.extend(
        others
            .find(|clue| clue.symptom.is_fatal())
            .map(|clue| lead(clue, None)),
    );
    leads
}

/// The kernel whose line a clue is in.
struct Kernel<'a, 'b> {
    syntax: &'b Syntax<'a>,
    function: NodeId,
    name: &'a str,
    /// Up to the one that fails.
    phases: Vec<Phase<'a>>,
}

impl<'a, 'b> Kernel<'a, 'b> {
    fn of(syntax: &'b Syntax<'a>, clue: &Clue) -> Option<Self> {
        let wanted = clue.step.split(' ').next()?;
        let (function, name) = kernels(syntax).find(|&(_, name)| name == wanted)?;
        let phases = syntax
            .children(PROGRAM)
            .iter()
            .filter_map(|&id| Phase::at(syntax, id));
        let mut phases: Vec<_> = phases
            .filter(|it| it.label.split(' ').next() == Some(name))
            .collect();
        phases.truncate(1 + phases.iter().position(|it| it.label == clue.step)?);
        Some(Kernel {
            syntax,
            function,
            name,
            phases,
        })
    }

    /// Removes the other kernels, and all that comes after the failure.
    fn alone(&self) -> Edit {
        let syntax = self.syntax;
        let last = self.phases.last().map_or(0, |phase| phase.statement);
        let is_foreign = |&id: &NodeId| {
            let owners = syntax
                .subtree(id)
                .filter(|&it| syntax.children(it).is_empty());
            let owners: Vec<_> = owners.filter_map(|it| owner(syntax.source(it))).collect();
            id > last && !unused::is_declaration(syntax, id)
                || !owners.is_empty() && !owners.contains(&self.name)
        };
        let statements = syntax.children(PROGRAM).iter().copied();
        statements
            .filter(is_foreign)
            .filter_map(|id| syntax.removal(id))
            .collect()
    }

    /// Makes it return one of its values, between `brackets`.
    fn returning(&self, element: Option<usize>, brackets: &str) -> Edit {
        let syntax = self.syntax;
        let (open, close) = brackets.split_at(brackets.len() / 2);
        let narrow = |statement| {
            let array = syntax.child(statement, AstType::ArrayExpression)?;
            let value = syntax.source(*syntax.children(array).get(element?)?);
            Some(Edit::replace(
                syntax.span(array),
                [open, value, close].concat(),
            ))
        };
        syntax.returns(self.function).filter_map(narrow).collect()
    }

    /// Removes the statements that are there for its other results, which are named `v0` and so on.
    fn without_others(&self, element: Option<usize>) -> Option<Edit> {
        let syntax = self.syntax;
        let results = |id| {
            let words = syntax.subtree(id).map(|it| syntax.source(it));
            let is_result = |word: &&str| {
                word.strip_prefix('v')
                    .is_some_and(|it| it.parse::<u32>().is_ok())
            };
            words.filter(is_result).collect::<HashSet<_>>()
        };
        let body = syntax.child(self.function, AstType::FunctionBody)?;
        let (&last, statements) = syntax.children(body).split_last()?;
        let array = syntax.child(last, AstType::ArrayExpression)?;
        let mut needed = results(*syntax.children(array).get(element?)?);
        let mut edits = Vec::new();
        for &statement in statements.iter().rev() {
            let own = results(statement);
            match !own.is_empty() && own.is_disjoint(&needed) {
                true => edits.extend(syntax.removal(statement)),
                false => needed.extend(own),
            }
        }
        Some(edits.into_iter().collect())
    }

    /// Puts plain calls in the place of `check`. `lines` are what the oracle printed.
    fn called_directly(&self, spot: &Spot, lines: &[&str]) -> Edit {
        let replace = |(position, phase): (usize, &Phase<'_>)| {
            let line = lines
                .iter()
                .find(|line| kernels::label(line) == Some(phase.label));
            let results = line.map(|line| kernels::results(line)).unwrap_or_default();
            let call = |vector: usize| format!("{}({})", self.name, phase.vectors[vector]);
            let statement =
                |vector: usize| match results.get(vector).is_some_and(|it| has_thrown(it)) {
                    true => format!("try {{ {}; }} catch (e) {{}}\n", call(vector)),
                    false => format!("{};\n", call(vector)),
                };
            let calls = |count: usize| (0..count).map(statement).collect::<String>();
            let fails = position + 1 == self.phases.len() && spot.vector < phase.vectors.len();
            let mut text = match (phase.repeats, fails) {
                (true, _) => format!(
                    "for (let i = 0; i < {ROUNDS}; i++) {{\n{}}}\n",
                    calls(phase.vectors.len())
                ),
                (false, true) => calls(spot.vector),
                (false, false) => calls(phase.vectors.len()),
            };
            text.extend(fails.then(|| printing(&call(spot.vector), &spot.values)));
            Edit::replace(self.syntax.span(phase.statement), text)
        };
        self.phases.iter().enumerate().map(replace).collect()
    }
}

/// The plainest statement that prints a call's result so that it tells two values apart.
fn printing(call: &str, values: &[String; 2]) -> String {
    let [right, wrong] = values.each_ref().map(|value| value.trim_matches('"'));
    if has_thrown(right) || has_thrown(wrong) {
        format!("try {{ print({call}); }} catch (e) {{ print(e.name); }}")
    } else if matches!([right, wrong], ["0", "-0"] | ["-0", "0"]) {
        format!("print(1 / {call});")
    } else if right == wrong {
        format!("print(typeof {call});")
    } else if right.starts_with('[') && (wrong.is_empty() || as_printed(right) == as_printed(wrong))
    {
        format!("print(show({call}));")
    } else {
        format!("print({call});")
    }
}

/// About what `String` makes of an array that `show` has written so.
fn as_printed(shown: &str) -> String {
    let bare = shown.replace(['[', ']', '"'], "");
    bare.replace("undefined", "")
        .replace("null", "")
        .replace("-0", "0")
}

/// Whole candidates, the boldest first.
pub fn edits(draft: &Draft<'_>) -> Vec<Edit> {
    let syntax = &draft.syntax;
    let found = draft
        .clue
        .and_then(|clue| Some((Kernel::of(syntax, clue)?, spot_of(clue)?)));
    let Some((kernel, spot)) = found else {
        return Vec::new();
    };
    let events = draft
        .trial
        .reference
        .observation()
        .into_iter()
        .flat_map(|it| &it.events);
    let lines = events.filter_map(|event| match &event.outcome {
        Outcome::Line(line) => Some(line.as_str()),
        _ => None,
    });
    let lines: Vec<_> = lines.collect();
    let directly = kernel.called_directly(&spot, &lines);
    // The driver has `print`, and a reproducer finds its own.
    let is_print = |&id: &NodeId| syntax.source(id).starts_with("var print ");
    let statements = syntax.children(PROGRAM).iter().copied();
    let preamble: Edit = statements
        .filter(is_print)
        .filter_map(|id| syntax.removal(id))
        .collect();
    let whole = Spot {
        values: ["[".into(), String::new()],
        ..spot
    };
    let others = kernel.without_others(whole.element).unwrap_or_default();
    let forms = [
        vec![
            kernel.returning(whole.element, ""),
            directly.clone(),
            others.clone(),
        ],
        vec![kernel.returning(whole.element, ""), directly],
        vec![kernel.returning(whole.element, "[]"), others],
        vec![kernel.returning(whole.element, "[]")],
        vec![kernel.called_directly(&whole, &lines)],
        vec![],
    ];
    let complete = |form: Vec<Edit>| {
        form.into_iter()
            .chain([kernel.alone(), preamble.clone()])
            .collect()
    };
    forms.into_iter().map(complete).collect()
}

//! Making a script smaller. Every pass edits its text, so none needs it to be inside the subset.

mod focus;
mod inline;
mod isolate;
mod layout;
mod shape;
mod spelling;
#[cfg(test)]
mod tests;
mod trace;
mod unused;
mod values;

use super::names::{Binding, Names};
use super::syntax::{PROGRAM, Syntax};
use super::warm_up::Order;
use super::{Case, Js};
use crate::Trial;
use crate::minimize::syntax::{Class, Edit, Slot, TextEdits};
use crate::minimize::{Clue, Edits, Keeps, Lead, Pass, Reducer, Shape, Size, Subject};
use anyhow::Result;
use oxc_ast::AstType;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::ops::Range;

pub struct JsReducer;

/// A pass whose edits all come from one function of a [`Draft`], and of the part if it has several.
macro_rules! pass {
    ($order:ident, $keeps:ident, $cleanup:ident, $find:expr) => {
        Pass {
            combines: matches!(Tried::$order, Tried::Together),
            keeps: Keeps::$keeps,
            prepare: |subject, part| Ok(prepare(subject, part, Cleanup::$cleanup, $find)),
        }
    };
}

enum Tried {
    Together,
    InTurn,
}

/// What is done about the names that an edit leaves without a use, or without a declaration.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cleanup {
    /// The first go too, and the second make it invalid.
    Sweep,
    /// The first stay, as dead code can matter to a compiler.
    Keep,
    /// Both stay.
    Nothing,
}

impl Reducer<Js> for JsReducer {
    const PASSES: &[Pass<Js>] = &[
        pass!(InTurn, Symptom, Sweep, whole(focus::edits)),
        Pass {
            combines: false,
            keeps: Keeps::Symptom,
            prepare: |subject, part| Ok((part == 0).then(|| plainer_forms(&subject.specimen.case))),
        },
        pass!(InTurn, Symptom, Keep, whole(values::fewer_rounds)),
        pass!(InTurn, Symptom, Sweep, whole(isolate::edits)),
        pass!(Together, Symptom, Sweep, whole(unused::edits)),
        pass!(Together, Symptom, Keep, whole(spelling::shorter_names)),
        pass!(Together, Symptom, Sweep, statements),
        pass!(InTurn, Symptom, Sweep, whole(plain_prints)),
        pass!(InTurn, Symptom, Sweep, whole(|it| it.syntax.unwrappings())),
        pass!(InTurn, Symptom, Sweep, whole(hoists)),
        pass!(InTurn, Value, Sweep, whole(values::parameters)),
        pass!(Together, Symptom, Sweep, whole(inline::variables)),
        pass!(InTurn, Symptom, Sweep, whole(inline::calls)),
        pass!(InTurn, Symptom, Sweep, whole(inline::methods)),
        pass!(InTurn, Value, Sweep, whole(values::literals)),
        pass!(InTurn, Symptom, Keep, whole(removals)),
        pass!(InTurn, Symptom, Sweep, whole(values::zeros)),
    ];

    const LAST_PASSES: &[Pass<Js>] = &[
        pass!(Together, Symptom, Nothing, whole(spelling::shorter_forms)),
        pass!(InTurn, Symptom, Nothing, whole(spelling::fewer_tokens)),
    ];

    fn plain(case: &Case) -> Result<Case> {
        Ok(Case {
            is_probed: false,
            is_warmed: false,
            is_generated: false,
            ..case.clone()
        })
    }

    fn size(case: &Case) -> Size {
        let syntax = case.syntax();
        let tokens = syntax.as_ref().map_or(&[][..], |it| &it.tokens);
        let warm_up = match case.warm_up {
            None => 0,
            Some(Order::Instead) => 1,
            Some(Order::After) => 2,
        };
        let bytes = tokens.iter().map(Range::len).sum();
        let digits = syntax.as_ref().map_or(0, values::digits_of_bounds);
        [
            tokens.len(),
            bytes,
            digits + warm_up + usize::from(!case.is_tidy),
        ]
    }

    fn fingerprint(case: &Case) -> u64 {
        let mut hash = fnv::FnvHasher::default();
        (&case.text, case.warm_up).hash(&mut hash);
        hash.finish()
    }

    fn shape(case: &Case) -> Shape {
        case.syntax().map(|it| shape::of(&it)).unwrap_or_default()
    }

    /// A shape names operators by their class, so there is no need to try one for another.
    fn variants(_: &Case, _: usize) -> Option<Vec<Case>> {
        None
    }

    fn leads(trial: &Trial<Js>, clues: &[Clue]) -> Vec<Lead> {
        focus::leads(&trial.case, clues)
    }

    fn print(trial: &Trial<Js>, _: &str) -> Result<Vec<u8>> {
        Ok(trial.program.text().into())
    }

    fn text_extension(case: &Case) -> &'static str {
        case.saved_extension()
    }
}

/// What a pass finds its edits in.
struct Draft<'a> {
    syntax: Syntax<'a>,
    names: Names<'a>,
    trial: &'a Trial<Js>,
    /// `None` if the check is the user's own.
    clue: Option<&'a Clue>,
}

fn whole(find: fn(&Draft<'_>) -> Vec<Edit>) -> impl Fn(&Draft<'_>, usize) -> Option<Vec<Edit>> {
    move |draft, part| (part == 0).then(|| find(draft))
}

fn prepare<'a>(
    subject: &'a Subject<'a, Js>,
    part: usize,
    cleanup: Cleanup,
    find: impl Fn(&Draft<'_>, usize) -> Option<Vec<Edit>>,
) -> Option<Box<dyn Edits<Js> + 'a>> {
    let (case, syntax) = (&subject.specimen.case, subject.specimen.case.syntax()?);
    let draft = Draft {
        names: Names::of(&syntax),
        trial: &subject.specimen.trial,
        clue: subject.specimen.clue.as_ref(),
        syntax,
    };
    let edits = find(&draft, part)?;
    let Draft { syntax, names, .. } = &draft;
    let declared: HashSet<_> = names.bindings.iter().map(|it| it.name).collect();
    let free = names
        .free
        .iter()
        .map(|&id| syntax.source(id))
        .chain(["print"]);
    let declared = &declared - &free.collect();
    let idle = unused::idle_names(syntax, names);
    let read = move |mut text: String| {
        let mut syntax = Syntax::parse(&text, case.form)?;
        if cleanup == Cleanup::Sweep {
            text = unused::sweep(&syntax, &idle);
            syntax = Syntax::parse(&text, case.form)?;
        }
        let is_lost = |&id: &usize| declared.contains(syntax.source(id));
        if cleanup != Cleanup::Nothing && Names::of(&syntax).free.iter().any(is_lost) {
            return None;
        }
        let text = match case.is_tidy {
            true => layout::tidy(&syntax),
            false => text.clone(),
        };
        Syntax::parse(&text, case.form)?;
        let text = text.into();
        Some(Case {
            text,
            ..case.clone()
        })
    };
    let text = case.text();
    Some(Box::new(TextEdits { text, edits, read }))
}

impl Edits<Js> for Vec<Case> {
    fn count(&self) -> usize {
        self.len()
    }

    fn apply(&self, edits: Range<usize>) -> Option<Case> {
        self.get(edits.start).cloned()
    }
}

/// The case with less warm-up, and without its own layout.
fn plainer_forms(case: &Case) -> Box<dyn Edits<Js>> {
    let with = |warm_up| Case {
        warm_up,
        ..case.clone()
    };
    let tidy = case.syntax().map(|syntax| Case {
        text: layout::tidy(&syntax).into(),
        is_tidy: true,
        ..case.clone()
    });
    let tidy = tidy.filter(|case| case.syntax().is_some());
    let forms = [with(None), with(Some(Order::Instead))];
    Box::new(Vec::from_iter(forms.into_iter().chain(tidy)))
}

/// Statements, members and elements, a level at a time. Declarations go with their last use.
fn statements(Draft { syntax, .. }: &Draft<'_>, level: usize) -> Option<Vec<Edit>> {
    let nodes = syntax.removable_by_level().into_iter().nth(level)?;
    let is_worth_trying = |&id: &usize| match syntax.ty(syntax.parent(id)) {
        AstType::ArrayExpression | AstType::ObjectExpression | AstType::SequenceExpression => true,
        AstType::ForStatement | AstType::ReturnStatement => false,
        AstType::CallExpression => {
            syntax.nodes[id].slot == Slot::List && is_print(syntax.source(syntax.parent(id) + 1))
        }
        _ => syntax.nodes[id].slot == Slot::Sequence && !unused::is_declaration(syntax, id),
    };
    let nodes = nodes.into_iter().filter(is_worth_trying);
    Some(nodes.filter_map(|id| syntax.removal(id)).collect())
}

/// For a statement of the program that prints, each of the program's variables in it, printed alone.
fn plain_prints(Draft { syntax, names, .. }: &Draft<'_>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for &statement in syntax.children(PROGRAM) {
        let inside = syntax.subtree(statement);
        let mut words = inside.clone().map(|id| syntax.source(id));
        let Some(print) = words.find(|word| is_print(word)) else {
            continue;
        };
        let is_variable = |binding: &&Binding<'_>| {
            let declaration = binding.declarations[0];
            !inside.contains(&declaration)
                && syntax.ty(syntax.parent(declaration)) == AstType::VariableDeclarator
                && binding.uses.iter().any(|id| inside.contains(id))
        };
        if !unused::is_declaration(syntax, statement) {
            let variables = names.bindings.iter().filter(is_variable);
            edits.extend(
                variables.map(|it| {
                    Edit::replace(syntax.span(statement), format!("{print}({});", it.name))
                }),
            );
        }
    }
    edits
}

fn is_print(callee: &str) -> bool {
    matches!(callee, "print" | "console.log")
}

fn hoists(Draft { syntax, .. }: &Draft<'_>) -> Vec<Edit> {
    let mut edits = syntax.hoists();
    // A declaration may be there only for the effect of its value.
    for declarator in syntax.all(PROGRAM, AstType::VariableDeclarator) {
        if let &[_, value] = syntax.children(declarator)
            && syntax.nodes[syntax.parent(declarator)].class == Class::Statement
            && unused::has_effect(syntax, value)
        {
            let statement = syntax.span(syntax.parent(declarator));
            edits.push(Edit::replace(
                statement,
                format!("{};", syntax.source(value)),
            ));
        }
    }
    edits
}

/// Each node that can go, by itself. Without its head a loop would never end.
fn removals(Draft { syntax, .. }: &Draft<'_>) -> Vec<Edit> {
    let nodes = syntax.removable_by_level().into_iter().flatten();
    let nodes = nodes.filter(|&id| syntax.ty(syntax.parent(id)) != AstType::ForStatement);
    nodes.filter_map(|id| syntax.removal(id)).collect()
}

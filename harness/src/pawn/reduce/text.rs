//! Reducing any source along its syntax tree. spcomp says which candidates are programs.

use super::picker::Prepared;
use crate::Reference;
use crate::minimize::syntax::{Class, Edit, Slot, TextEdits, Tree, token_removals};
use crate::minimize::{Size, Subject};
use crate::pawn::Pawn;
use crate::pawn::case::{Form, Text, source_file};
use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use tierdiff_languages::pawn::source::syntax::{Node, parse};

const MAX_INCLUDES: usize = 256;

/// The nodes whose named children can each be left out, with nothing or with commas between them.
const SEQUENCES: [&str; 6] = [
    "source_file",
    "block",
    "switch_statement",
    "enum_struct",
    "methodmap",
    "methodmap_property",
];
const LISTS: [&str; 9] = [
    "call_arguments",
    "parameter_declarations",
    "array_literal",
    "enum_entries",
    "comma_expression",
    "switch_case",
    "variable_declaration_statement",
    "global_variable_declaration",
    "old_variable_declaration_statement",
];
const PRIMARIES: [&str; 8] = [
    "call_expression",
    "parenthesized_expression",
    "sizeof_expression",
    "array_indexed_access",
    "field_access",
    "view_as",
    "this",
    "null",
];

fn class(node: &Node, parent: &str) -> Class {
    let is_name = parent.contains("declaration")
        || parent.contains("definition")
        || parent.starts_with("enum")
        || parent == "type";
    match node.kind {
        _ if !node.is_named => Class::Other,
        kind if kind == "block" || kind.ends_with("_statement") => Class::Statement,
        "identifier" if !is_name => Class::Primary,
        kind if PRIMARIES.contains(&kind) || kind.ends_with("_literal") => Class::Primary,
        kind if kind.ends_with("_expression") => Class::Operation,
        _ => Class::Other,
    }
}

/// The tree of the named nodes, and the spans of all tokens.
fn syntax(text: &str) -> (Tree<'_, &'static str>, Vec<Range<usize>>) {
    let (nodes, mut tree, mut tokens) = (parse(text), Tree::new(text), Vec::new());
    let (mut ids, mut before) = (vec![None; nodes.len()], "");
    for (at, node) in nodes.iter().enumerate() {
        let parent = node.parent.map_or("", |parent| nodes[parent].kind);
        let class = class(node, parent);
        let slot = match node.kind {
            "comment" => Slot::Sequence,
            _ if before == "else" && parent == "condition_statement" => Slot::Tail,
            _ if before == "=" && parent.contains("declaration") => Slot::Tail,
            _ if before == "(" && parent == "switch_statement" => Slot::Fixed,
            "identifier" | "type" if class == Class::Other => Slot::Fixed,
            _ if SEQUENCES.contains(&parent) => Slot::Sequence,
            _ if LISTS.contains(&parent) && class != Class::Statement => Slot::List,
            _ => Slot::Fixed,
        };
        let above = node.parent.and_then(|parent| ids[parent]);
        ids[at] = match node.is_named {
            true => Some(tree.add(above, node.kind, node.span.clone(), (class, slot))),
            false => above,
        };
        if node.is_token && !node.span.is_empty() {
            tokens.push(node.span.clone());
            before = node.kind;
        }
    }
    (tree, tokens)
}

fn errors(text: &str) -> usize {
    parse(text)
        .iter()
        .filter(|node| node.kind == "ERROR" || node.span.is_empty())
        .count()
}

/// A native that is declared otherwise is given addresses for values, or values for addresses.
fn native_declarations(text: &str) -> Vec<Range<usize>> {
    let nodes = parse(text)
        .into_iter()
        .filter(|node| node.kind == "function_declaration");
    nodes
        .map(|node| node.span)
        .filter(|span| text[span.clone()].starts_with("native"))
        .collect()
}

/// Whether a span starts or ends strictly inside one of others, which ascend.
fn cuts_into(others: &[Range<usize>], span: &Range<usize>) -> bool {
    [span.start, span.end].into_iter().any(|at| {
        let next = others.get(others.partition_point(|other| other.end <= at));
        next.is_some_and(|other| other.start < at)
    })
}

/// Without blank lines or spaces at the ends of lines.
fn tidy(text: &str) -> String {
    let lines = text
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// A pass applies either to cases that have the oracle's word, or to those that do not.
fn prepare<'a, const HAS_ORACLE: bool>(
    subject: &Subject<'a, Pawn>,
    list: impl FnOnce(&str) -> Option<Vec<Edit>>,
) -> Prepared<'a> {
    let Form::Text(original) = &subject.specimen.case.form else {
        return Ok(None);
    };
    if matches!(subject.specimen.trial.reference, Reference::Oracle(_)) != HAS_ORACLE {
        return Ok(None);
    }
    let text = str::from_utf8(&original.bytes)?;
    let known_errors = errors(text);
    let read = move |text: String| {
        let bytes = (errors(&text) <= known_errors)
            .then(|| tidy(&text))?
            .into_bytes()
            .into();
        Some(Form::Text(original.with_bytes(bytes)).into())
    };
    Ok(list(text).map(|mut edits| {
        let natives = native_declarations(text);
        edits.retain(|edit| edit.0.iter().all(|(span, _)| !cuts_into(&natives, span)));
        Box::new(TextEdits { text, edits, read }) as _
    }))
}

pub fn remove<'a, const HAS_ORACLE: bool>(
    subject: &'a Subject<'a, Pawn>,
    level: usize,
) -> Prepared<'a> {
    prepare::<HAS_ORACLE>(subject, |text| {
        let tree = syntax(text).0;
        let nodes = tree.removable_by_level().into_iter().nth(level)?;
        Some(
            nodes
                .into_iter()
                .filter_map(|id| tree.removal(id))
                .collect(),
        )
    })
}

pub fn simplify<'a, const HAS_ORACLE: bool>(
    subject: &'a Subject<'a, Pawn>,
    part: usize,
) -> Prepared<'a> {
    prepare::<HAS_ORACLE>(subject, |text| {
        let (tree, tokens) = syntax(text);
        let expressions = tree
            .ids()
            .filter(|&id| tree.nodes[id].class.is_expression());
        let literals = expressions
            .flat_map(|id| ["0", "1"].map(|it| tree.substitution(id, it, Class::Primary)));
        Some(match part {
            0 => tree.unwrappings(),
            1 => tree.hoists(),
            2 => literals.collect(),
            3 => conditionals(text),
            4 => token_removals(text, &tokens),
            _ => return None,
        })
    })
}

/// Each way to take out the directives of an `#if`, and with them none, some or all of its lines.
fn conditionals(text: &str) -> Vec<Edit> {
    let (mut edits, mut open, mut start) = (Vec::new(), Vec::<Vec<Range<usize>>>::new(), 0);
    for line in text.split_inclusive('\n') {
        let (span, word) = (start..start + line.len(), line.trim_start());
        start = span.end;
        if word.starts_with("#if") {
            open.push(vec![span]);
        } else if word.starts_with("#else") {
            open.last_mut()
                .into_iter()
                .for_each(|it| it.push(span.clone()));
        } else if let Some(mut marks) = open.pop_if(|_| word.starts_with("#endif")) {
            let whole = marks[0].start..span.end;
            marks.push(span);
            let arms = marks
                .windows(2)
                .map(|pair| &text[pair[0].end..pair[1].start]);
            edits.extend(
                std::iter::once("")
                    .chain(arms)
                    .map(|arm| Edit::replace(whole.clone(), arm)),
            );
        }
    }
    edits
}

pub fn size(text: &Text) -> Size {
    let nodes = parse(&String::from_utf8_lossy(&text.bytes));
    let names = nodes
        .iter()
        .filter(|node| node.kind == "identifier")
        .count();
    [
        nodes.iter().filter(|node| node.is_token).count(),
        names,
        text.bytes.len(),
    ]
}

/// The same in UTF-8, with the includes that lie beside it written in, so that it can go anywhere.
pub fn with_includes(text: &Text) -> Text {
    let whole = expand(
        &String::from_utf8_lossy(&text.bytes),
        &text.folder,
        &mut HashSet::new(),
    );
    text.with_bytes(whole.into_bytes().into())
}

/// The file that a line includes, if that is in a folder or in the one named `include` within it.
fn included(line: &str, folder: &Path) -> Option<PathBuf> {
    let name = ["#include", "#tryinclude"]
        .iter()
        .find_map(|it| line.trim_start().strip_prefix(it))?;
    let name = name.split(['"', '<', '>']).nth(1)?;
    let folders = [folder.into(), folder.join("include")];
    let files = folders
        .iter()
        .flat_map(|it: &PathBuf| [it.join(name), it.join(format!("{name}.inc"))]);
    files
        .filter(|file| file.is_file())
        .find_map(|file| file.canonicalize().ok())
}

fn expand(text: &str, folder: &Path, seen: &mut HashSet<PathBuf>) -> String {
    let mut whole = String::new();
    for line in text.lines() {
        let file = included(line, folder).filter(|_| seen.len() < MAX_INCLUDES);
        match file.and_then(|file| Some((source_file(&file).ok()?, file))) {
            None => whole.extend([line, "\n"]),
            // Each file comes once, so the guard that ends it the second time can go.
            Some((bytes, file)) if seen.insert(file.clone()) => {
                let text = String::from_utf8_lossy(&bytes).replace("#endinput", "");
                whole += &expand(&text, file.parent().unwrap_or(folder), seen);
            }
            Some(_) => {}
        }
    }
    whole
}

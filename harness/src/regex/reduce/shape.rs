//! What there is in a search, and which of that names its bug.
//!
//! A minimal pattern still has constructs that only make the bug show: an alternative to fail
//! into, a `$` to force backtracking. They differ from hit to hit. So a bug is named after just one
//! construct, the most special that is left, and after the modes of matching that it needs.

use super::subjects::characters;
use crate::minimize::Shape;
use std::collections::BTreeSet;
use tierdiff_languages::regex::{
    Assertion, Case, Flags, GroupKind, Kernel, Method, Node, Search, splits_pair,
};
use tierdiff_oracles::regex::{end_of_match_at, find};

macro_rules! constructs {
    ($($variant:ident $name:literal,)*) => {
        /// What compilers have code of their own for, the most special first.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        enum Construct {
            $($variant,)*
        }

        impl Construct {
            fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

constructs! {
    Modifier "modifier",
    Name "named-group",
    Reference "back-reference",
    DotStarEnds "dot-star-ends",
    InnerStart "start-in-group",
    LookCapture "capture-in-lookaround",
    Lookbehind "lookbehind",
    Lookahead "lookahead",
    Boundary "word-boundary",
    LoopCapture "capture-in-loop",
    NestedLoop "nested-loops",
    GroupLoop "group-loop",
    CountedLoop "counted-character",
    Loop "character-loop",
    Alternatives "alternatives",
    Capture "capture",
    Anchor "anchor",
    Class "class",
    Character "character",
}

/// What lies around a node.
#[derive(Clone, Copy, Default)]
struct Within {
    group: bool,
    look: bool,
    repeat: bool,
}

fn constructs(kernel: &Kernel) -> BTreeSet<Construct> {
    let mut found = BTreeSet::new();
    if let Ok(regex) = kernel.regex() {
        collect(regex.root(), Within::default(), &mut found);
        let is_dot_loop = |term: Option<&Node>| matches!(term, Some(Node::Repeat(_, atom)) if **atom == Node::Dot);
        let mut terms = regex
            .root()
            .children()
            .iter()
            .filter(|term| !matches!(term, Node::Assertion(_)));
        if matches!(regex.root(), Node::Sequence(_))
            && is_dot_loop(terms.next())
            && is_dot_loop(terms.next_back())
        {
            found.insert(Construct::DotStarEnds);
        }
    }
    found
}

fn collect(node: &Node, within: Within, found: &mut BTreeSet<Construct>) {
    use Construct::*;
    let mut inside = within;
    inside.group |= matches!(node, Node::Group(..));
    inside.look |= matches!(node, Node::Group(GroupKind::Look { .. }, _));
    inside.repeat |= matches!(node, Node::Repeat(..));
    let of_capture = [
        (true, Capture),
        (within.look, LookCapture),
        (within.repeat, LoopCapture),
    ];
    let candidates: &[(bool, Construct)] = match node {
        Node::Sequence(_) | Node::Group(GroupKind::Plain, _) => &[],
        Node::Char(_) => &[(true, Character)],
        Node::Dot | Node::Escape(_) | Node::Class(_) => &[(true, Class)],
        Node::Assertion(Assertion::Start) => &[(true, Anchor), (within.group, InnerStart)],
        Node::Assertion(Assertion::End) => &[(true, Anchor)],
        Node::Assertion(_) => &[(true, Boundary)],
        Node::Reference(_) | Node::NamedReference(_) => &[(true, Reference)],
        Node::Group(GroupKind::Capture { name, .. }, _) => {
            found.extend(name.as_ref().map(|_| Name));
            &of_capture
        }
        &Node::Group(GroupKind::Look { behind, .. }, _) => {
            &[(behind, Lookbehind), (!behind, Lookahead)]
        }
        Node::Group(GroupKind::Modifiers { .. }, _) => &[(true, Modifier)],
        Node::Alternatives(_) => &[(true, Alternatives)],
        Node::Repeat(_, atom) if matches!(**atom, Node::Group(..)) => {
            &[(true, GroupLoop), (within.repeat, NestedLoop)]
        }
        Node::Repeat(repeat, _) => &[
            (true, Loop),
            (repeat.max.unwrap_or(repeat.min) > 1, CountedLoop),
        ],
    };
    found.extend(candidates.iter().filter(|row| row.0).map(|row| row.1));
    for child in node.children() {
        collect(child, inside, found);
    }
}

/// The ways of matching that a search takes, if any is not the usual one.
fn modes(kernel: &Kernel, search: &Search) -> impl Iterator<Item = &'static str> {
    let has = |flag| kernel.flags.has(flag);
    let has_surrogates =
        characters(&search.subject).any(|c| c > 0xffff || (0xd800..0xe000).contains(&c));
    let decodes = has(Flags::UNICODE) && has_surrogates;
    let is_wide = search.subject.iter().any(|&unit| unit > 0xff);
    let starts_later = search.start(kernel.flags) > 0;
    let modes = [
        (has(Flags::IGNORE_CASE), "flag-i"),
        (decodes, "surrogates"),
        // A letter's other case is often past Latin-1, which is then beside the point.
        (is_wide && !decodes && !has(Flags::IGNORE_CASE), "16-bit"),
        (starts_later, "last-index"),
        (has(Flags::STICKY) && !starts_later, "flag-y"),
        (search.method == Method::Test, "test"),
    ];
    modes.into_iter().filter(|mode| mode.0).map(|mode| mode.1)
}

/// All that a search has. A hit of a known bug has all that its minimal search does.
pub fn traits(kernel: &Kernel, search: &Search) -> BTreeSet<&'static str> {
    let flags = [
        (Flags::MULTILINE, "flag-m"),
        (Flags::DOT_ALL, "flag-s"),
        (Flags::UNICODE, "flag-u"),
    ];
    let flags = flags
        .into_iter()
        .filter(|flag| kernel.flags.has(flag.0))
        .map(|flag| flag.1);
    let constructs = constructs(kernel).into_iter().map(Construct::name);
    constructs
        .chain(modes(kernel, search))
        .chain(flags)
        .collect()
}

/// Whether a search would end sooner if it could start between two surrogates. An engine that lets
/// it shows so through any assertion at all.
fn matches_inside_a_pair(kernel: &Kernel, search: &Search) -> bool {
    let Ok(regex) = kernel.regex() else {
        return false;
    };
    let subject = &search.subject;
    let start = search.start(kernel.flags);
    let found = find(&regex, subject, start, &mut 100_000).ok().flatten();
    let mut skipped = start
        ..found
            .and_then(|it| it[0].clone())
            .map_or(subject.len(), |it| it.start);
    let is_empty_match = |at| end_of_match_at(&regex, subject, at, &mut 100_000) == Some(at);
    kernel.flags.has(Flags::UNICODE)
        && skipped.any(|at| splits_pair(subject, at) && is_empty_match(at))
}

pub fn of(case: &Case) -> Shape {
    let foremost = case
        .kernels
        .iter()
        .filter_map(|kernel| constructs(kernel).pop_first())
        .min();
    let modes = BTreeSet::from_iter(
        case.searches()
            .flat_map(|(kernel, search)| modes(kernel, search)),
    );
    let construct = match case
        .searches()
        .any(|(kernel, search)| matches_inside_a_pair(kernel, search))
    {
        true => "start-inside-pair",
        false => foremost.map_or("no-construct", Construct::name),
    };
    let name = Vec::from_iter([construct].into_iter().chain(modes)).join("+");
    Shape {
        // As one word, it is the same as another shape's or has nothing to do with it.
        operators: [name].into(),
        context: case
            .searches()
            .nth(1)
            .map(|_| "searches")
            .into_iter()
            .collect(),
        is_constant: false,
        exact: case
            .searches()
            .map(|(kernel, search)| kernel.describe(search))
            .collect(),
        needs: case
            .searches()
            .flat_map(|(kernel, search)| traits(kernel, search))
            .collect(),
    }
}

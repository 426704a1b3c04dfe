//! The kernels that are one edit away from another.

use super::subjects::{characters, cuts, shorter};
use std::collections::{BTreeSet, HashSet};
use tierdiff_languages::regex::{
    Assertion, Class, ClassItem, Flags, GroupKind, Kernel, Method, Node, Regex, Repeat, Search,
    push_code_point,
};

/// Of a large pattern, only this many nodes are edited at a time, from the root down.
const MOST_NODES: usize = 150;
/// What other characters are renamed to, plainest first: one of each kind that engines tell apart.
pub const PLAIN_CHARACTERS: [u32; 12] = [
    0x61, 0x62, 0x63, 0x64, 0x41, 0x20, 0x0a, 0x100, 0xd83d, 0xde00, 0x1f600, 0x1f601,
];

/// They are all different, and valid if `kernel` is. Some are not smaller.
pub fn of(kernel: &Kernel) -> impl Iterator<Item = Kernel> {
    let mut edits = Vec::new();
    let regex = kernel.regex();
    if let Ok(regex) = &regex {
        of_tree(kernel, regex, &mut edits);
        renamings(kernel, regex, &mut edits);
    }
    // The spelling itself may matter, or be all that can be read.
    if !regex.as_ref().is_ok_and(|regex| {
        regex
            .source()
            .encode_utf16()
            .eq(kernel.source.iter().copied())
    }) {
        let length = kernel.source.len();
        let short_runs = (0..length.min(MOST_NODES))
            .flat_map(|start| (start + 2..=length.min(start + 6)).map(move |end| start..end));
        for cut in cuts(length).into_iter().chain(short_runs) {
            edits.push_mut(kernel.clone()).source.drain(cut);
        }
    }
    for flag in kernel.flags.iter() {
        edits.push_mut(kernel.clone()).flags = kernel.flags.without(flag);
    }
    for (index, search) in kernel.searches.iter().enumerate() {
        let plainer = [
            Search {
                method: Method::Exec,
                ..search.clone()
            },
            Search {
                last_index: 0,
                ..search.clone()
            },
        ];
        for other in plainer.into_iter().chain(shorter(search)) {
            edits.push_mut(kernel.clone()).searches[index] = other;
        }
    }
    let (mut seen, may_be_invalid) = (HashSet::from([kernel.clone()]), regex.is_err());
    edits
        .into_iter()
        .filter(move |edit| seen.insert(edit.clone()) && (may_be_invalid || edit.regex().is_ok()))
}

fn with_tree(kernel: &Kernel, root: Node, flags: Flags) -> Kernel {
    let source = Regex::new(root, flags).source().encode_utf16().collect();
    Kernel {
        source,
        flags,
        searches: kernel.searches.clone(),
    }
}

fn of_tree(kernel: &Kernel, regex: &Regex, edits: &mut Vec<Kernel>) {
    let in_subjects = kernel
        .searches
        .iter()
        .flat_map(|search| characters(&search.subject));
    let is_one_atom = |&letter: &u32| letter <= 0xffff || kernel.flags.has(Flags::UNICODE);
    let letters = BTreeSet::from_iter(in_subjects.filter(is_one_atom).chain(['a'.into()]));
    let letters = Vec::from_iter(letters.into_iter().take(5));

    edits.push(with_tree(kernel, regex.root().clone(), kernel.flags));
    // A modifier around everything that matters is a flag.
    regex.root().walk(&mut |node| {
        if let &Node::Group(GroupKind::Modifiers { add, remove }, ref body) = node {
            edits.push(with_tree(
                kernel,
                (**body).clone(),
                kernel.flags.without(remove) | add,
            ));
        }
    });
    let mut paths = vec![Vec::new()];
    for next in 0..MOST_NODES {
        let Some(path) = paths.get(next).cloned() else {
            break;
        };
        let node = path
            .iter()
            .fold(regex.root(), |node, &child: &usize| &node.children()[child]);
        paths.extend(
            (0..node.children().len().min(MOST_NODES)).map(|child| [&path[..], &[child]].concat()),
        );
        if path.len() > 1 {
            edits.push(with_tree(kernel, node.clone(), kernel.flags));
        }
        for replacement in replacements(node, regex, &letters) {
            let mut root = regex.root().clone();
            *path
                .iter()
                .fold(&mut root, |node, &child| &mut node.children_mut()[child]) = replacement;
            edits.push(with_tree(kernel, root, kernel.flags));
        }
    }
}

fn replacements(node: &Node, regex: &Regex, letters: &[u32]) -> Vec<Node> {
    let mut nodes = vec![Node::EMPTY];
    nodes.extend(letters.iter().copied().map(Node::Char));
    nodes.extend(node.children().iter().take(8).cloned());
    match node {
        Node::Sequence(parts) => nodes.extend(without_runs(parts).map(Node::Sequence)),
        Node::Alternatives(parts) => nodes.extend(without_runs(parts).map(Node::Alternatives)),
        Node::Repeat(repeat, body) => {
            nodes.extend(
                plainer_quantifiers(repeat).map(|repeat| Node::Repeat(repeat, body.clone())),
            );
        }
        Node::Group(kind, body) => {
            nodes.push(lasting_group((**body).clone()));
            nodes.extend(
                plainer_kinds(kind)
                    .into_iter()
                    .map(|kind| Node::Group(kind, body.clone())),
            );
        }
        Node::NamedReference(name) => nodes.extend(
            regex
                .groups_named(name)
                .iter()
                .copied()
                .map(Node::Reference),
        ),
        Node::Class(class) => nodes.extend(plainer_classes(class).into_iter().chain([Node::Dot])),
        Node::Escape(_) => nodes.push(Node::Dot),
        Node::Assertion(_) => nodes.extend([Assertion::Start, Assertion::End].map(Node::Assertion)),
        Node::Reference(_) => nodes.extend(
            letters
                .iter()
                .map(|&letter| lasting_group(Node::Char(letter))),
        ),
        Node::Char(_) | Node::Dot => {}
    }
    nodes
}

/// A plain group that no compiler takes for its contents. It shows whether a capture or a reference
/// is only there to be more than one character.
fn lasting_group(body: Node) -> Node {
    let plain = |body| Node::Group(GroupKind::Plain, Box::new(body));
    plain(Node::Sequence(vec![body, plain(Node::EMPTY)]))
}

fn without_runs<T: Clone>(parts: &[T]) -> impl Iterator<Item = Vec<T>> {
    let partial = cuts(parts.len())
        .into_iter()
        .filter(|cut| cut.len() < parts.len());
    partial.map(|cut| [&parts[..cut.start], &parts[cut.end..]].concat())
}

fn plainer_quantifiers(repeat: &Repeat) -> impl Iterator<Item = Repeat> {
    let Repeat {
        min, max, greedy, ..
    } = *repeat;
    let fewer = |count: u32| count.saturating_sub(1);
    let counts = [
        (0, Some(1)),
        (0, None),
        (1, None),
        (2, Some(2)),
        (min, Some(min)),
        (min, None),
        (min, Some(min + 1)),
        (0, max),
        (min / 2, max.map(|max| max / 2)),
        (min, max.map(|max| max / 2)),
        (fewer(min), max.map(fewer)),
        (fewer(min), max),
        (min, max.map(fewer)),
    ];
    let in_order = counts
        .into_iter()
        .filter(|&(min, max)| max.is_none_or(|max| min <= max));
    in_order
        .map(move |(min, max)| Repeat::new(min, max, greedy))
        .chain([Repeat::new(min, max, true)])
}

fn plainer_kinds(kind: &GroupKind) -> Vec<GroupKind> {
    let mut kinds = vec![GroupKind::Plain];
    match *kind {
        GroupKind::Capture { index, .. } => kinds.push(GroupKind::Capture { index, name: None }),
        GroupKind::Look { behind, .. } => {
            let looks = [(false, false), (false, true), (behind, false)];
            kinds.extend(looks.map(|(behind, negated)| GroupKind::Look { behind, negated }));
        }
        GroupKind::Plain | GroupKind::Modifiers { .. } => {}
    }
    kinds
}

fn plainer_classes(class: &Class) -> Vec<Node> {
    let with = |items| Node::Class(Class { items, ..*class });
    let mut nodes = Vec::from_iter(without_runs(&class.items).map(with));
    nodes.push(Node::Class(Class {
        negated: false,
        ..class.clone()
    }));
    for (index, &item) in class.items.iter().enumerate().take(8) {
        match item {
            ClassItem::Escape(escape) => nodes.push(Node::Escape(escape)),
            ClassItem::Range(first, last) => {
                for end in [first, last] {
                    let mut items = class.items.clone();
                    items[index] = ClassItem::Range(end, end);
                    nodes.extend([with(items), Node::Char(end)]);
                }
            }
        }
    }
    nodes
}

/// One character becomes a plain one, in the pattern and the subjects at once.
fn renamings(kernel: &Kernel, regex: &Regex, edits: &mut Vec<Kernel>) {
    let mut used = BTreeSet::from_iter(
        kernel
            .searches
            .iter()
            .flat_map(|search| characters(&search.subject)),
    );
    regex
        .root()
        .clone()
        .walk_mut(&mut |node| each_character(node, |character| _ = used.insert(*character)));
    for &old in used.iter().rev().take(8) {
        for new in PLAIN_CHARACTERS.into_iter().take_while(|&new| new != old) {
            let rename = |character: u32| if character == old { new } else { character };
            let mut root = regex.root().clone();
            root.walk_mut(&mut |node| {
                each_character(node, |character| *character = rename(*character))
            });
            let edit = edits.push_mut(with_tree(kernel, root, kernel.flags));
            for search in &mut edit.searches {
                let subject = std::mem::take(&mut search.subject);
                characters(&subject)
                    .for_each(|character| push_code_point(&mut search.subject, rename(character)));
            }
        }
    }
}

/// Visits the characters that a node itself names.
pub fn each_character(node: &mut Node, mut visit: impl FnMut(&mut u32)) {
    match node {
        Node::Char(character) => visit(character),
        Node::Class(class) => {
            for item in &mut class.items {
                if let ClassItem::Range(first, last) = item {
                    visit(first);
                    visit(last);
                }
            }
        }
        _ => {}
    }
}

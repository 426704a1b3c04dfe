//! How large a kernel is, and what there is in it.

use super::edits::{PLAIN_CHARACTERS, each_character};
use super::subjects::characters;
use crate::minimize::{Shape, Size};
use std::collections::BTreeSet;
use tierdiff_languages::regex::{
    Assertion, Case, Flags, GroupKind, Kernel, Method, Node, Repeat, Search,
};

/// A code unit of a subject outweighs any choice of characters.
const UNIT_WEIGHT: usize = 1000;

/// Terms and flags; how far they are from the plainest of their kinds; and the same for characters.
pub fn pattern_size(kernel: &Kernel) -> Size {
    let mut size = [kernel.flags.iter().count(), 0, kernel.source.len()];
    let Ok(regex) = kernel.regex() else {
        return [size[0] + kernel.source.len(), 0, 0];
    };
    regex.root().clone().walk_mut(&mut |node| {
        size[0] += match node {
            Node::Sequence(_) => 0,
            Node::Alternatives(alternatives) => alternatives.len() - 1,
            _ => 1,
        };
        size[1] += intricacy(node);
        each_character(node, |character| size[2] += oddness(*character));
    });
    size
}

/// The size of a pattern with these searches. Each but the first counts as a term.
pub fn size([terms, intricacy, rest]: Size, searches: &[Search]) -> Size {
    let weight = |search: &Search| {
        let characters: usize = characters(&search.subject).map(oddness).sum();
        UNIT_WEIGHT * search.subject.len() + characters + search.last_index as usize
    };
    let tests = searches
        .iter()
        .filter(|search| search.method == Method::Test)
        .count();
    [
        terms + searches.len().saturating_sub(1),
        intricacy + tests,
        rest + searches.iter().map(weight).sum::<usize>(),
    ]
}

fn oddness(character: u32) -> usize {
    let place = PLAIN_CHARACTERS
        .iter()
        .position(|&plain| plain == character);
    // More than the length of any escape, so that a plainer character wins whatever its spelling.
    10 * place.unwrap_or(PLAIN_CHARACTERS.len())
}

fn intricacy(node: &Node) -> usize {
    match *node {
        Node::Dot | Node::Reference(_) => 1,
        Node::Escape(_) | Node::NamedReference(_) => 2,
        Node::Class(ref class) => 2 + usize::from(class.negated) + class.items.len(),
        Node::Assertion(assertion) => 1 + assertion as usize,
        Node::Group(GroupKind::Capture { ref name, .. }, _) => 1 + usize::from(name.is_some()),
        Node::Group(GroupKind::Look { behind, negated }, _) => {
            2 + usize::from(behind) + usize::from(negated)
        }
        Node::Group(GroupKind::Modifiers { .. }, _) => 3,
        Node::Repeat(
            Repeat {
                min, max, greedy, ..
            },
            _,
        ) => {
            let counts = match (min, max) {
                (0, Some(1)) => 1,
                (0, None) => 2,
                (1, None) => 3,
                _ => 4 + min as usize + max.map_or(0, |max| 2 * (max - min) as usize),
            };
            counts + 4 * usize::from(!greedy)
        }
        _ => 0,
    }
}

/// What a search has that a compiler has code of its own for.
pub fn traits(kernel: &Kernel, search: &Search) -> BTreeSet<&'static str> {
    let mut traits = BTreeSet::new();
    if let Ok(regex) = kernel.regex() {
        regex.root().walk(&mut |node| traits.extend(name(node)));
    }
    let flags = [
        (Flags::IGNORE_CASE, "flag-i"),
        (Flags::MULTILINE, "flag-m"),
        (Flags::DOT_ALL, "flag-s"),
        (Flags::UNICODE, "flag-u"),
        (Flags::STICKY, "flag-y"),
        (Flags::GLOBAL, "flag-g"),
        (Flags::INDICES, "flag-d"),
    ];
    traits.extend(
        flags
            .iter()
            .filter(|flag| kernel.flags.has(flag.0))
            .map(|flag| flag.1),
    );
    traits.extend((search.method == Method::Test).then_some("test"));
    traits.extend(
        search
            .subject
            .iter()
            .any(|&unit| unit > 0xff)
            .then_some("16-bit"),
    );
    traits
}

fn name(node: &Node) -> Option<&'static str> {
    Some(match node {
        Node::Char(_) | Node::Sequence(_) | Node::Group(GroupKind::Plain, _) => return None,
        Node::Dot | Node::Escape(_) | Node::Class(_) => "class",
        Node::Assertion(Assertion::Start | Assertion::End) => "anchor",
        Node::Assertion(_) => "boundary",
        Node::Reference(_) | Node::NamedReference(_) => "reference",
        Node::Group(GroupKind::Capture { name: None, .. }, _) => "capture",
        Node::Group(GroupKind::Capture { .. }, _) => "name",
        Node::Group(GroupKind::Look { behind: false, .. }, _) => "lookahead",
        Node::Group(GroupKind::Look { behind: true, .. }, _) => "lookbehind",
        Node::Group(GroupKind::Modifiers { .. }, _) => "modifier",
        Node::Alternatives(_) => "alternatives",
        Node::Repeat(_, body) if matches!(**body, Node::Group(..)) => "group-loop",
        Node::Repeat(..) => "loop",
    })
}

pub fn of(case: &Case) -> Shape {
    let needs = BTreeSet::from_iter(
        case.searches()
            .flat_map(|(kernel, search)| traits(kernel, search)),
    );
    Shape {
        operators: needs.iter().map(|&name| name.to_owned()).collect(),
        context: case
            .searches()
            .nth(1)
            .map(|_| "earlier search")
            .into_iter()
            .collect(),
        is_constant: false,
        exact: case.kernels.iter().map(Kernel::expression).collect(),
        needs,
    }
}

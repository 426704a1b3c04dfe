//! How large a kernel is. Of two that fail, the smaller is kept, so this is what makes the hits of
//! one bug end in the same few constructs.

use super::edits::{PLAIN_CHARACTERS, each_character};
use super::subjects::characters;
use crate::minimize::Size;
use tierdiff_languages::regex::{GroupKind, Kernel, Method, Node, Repeat, Search};

/// A code unit of a subject outweighs any choice of characters.
const UNIT_WEIGHT: usize = 1000;

/// Terms and flags; how far they are from the plainest of their kinds; and the same for characters.
pub fn of_pattern(kernel: &Kernel) -> Size {
    let mut size = [kernel.flags.iter().count(), 0, kernel.source.len()];
    let Ok(regex) = kernel.regex() else {
        return [size[0] + kernel.source.len(), 0, 0];
    };
    regex.root().clone().walk_mut(&mut |node| {
        size[0] += match node {
            Node::Sequence(_) | Node::Group(GroupKind::Plain, _) => 0,
            Node::Alternatives(alternatives) => alternatives.len() - 1,
            _ => 1,
        };
        size[1] += intricacy(node);
        each_character(node, |character| size[2] += oddness(*character));
    });
    size
}

/// The size of a pattern with these searches. Each but the first counts as a term.
pub fn with_searches([terms, intricacy, rest]: Size, searches: &[Search]) -> Size {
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
        Node::Dot | Node::Group(GroupKind::Plain, _) => 1,
        Node::Escape(_) => 2,
        Node::Reference(_) => 3,
        Node::NamedReference(_) => 4,
        Node::Class(ref class) => 2 + usize::from(class.negated) + class.items.len(),
        Node::Assertion(assertion) => 1 + assertion as usize,
        Node::Group(GroupKind::Capture { ref name, .. }, _) => 1 + usize::from(name.is_some()),
        Node::Group(GroupKind::Look { behind, negated }, _) => {
            2 + 2 * usize::from(behind) + usize::from(negated)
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

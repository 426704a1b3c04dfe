//! The subjects that an edited pattern is tried on.

use std::collections::BTreeSet;
use std::ops::Range;
use tierdiff_languages::regex::{Kernel, Node, Search, push_code_point};

/// The searches to try in place of a kernel's only one.
pub type Reach = fn(&Kernel) -> Vec<Search>;

/// From the closest to the widest.
pub const REACHES: [Reach; 3] = [
    |kernel| kernel.searches.clone(),
    |kernel| shorter(&kernel.searches[0]),
    short_strings,
];

/// Up to this length, every run of a list is cut out in turn.
const SHORT: usize = 6;
const MOST_STRINGS: usize = 120;

/// The runs worth cutting out of a list, longest first.
pub fn cuts(length: usize) -> Vec<Range<usize>> {
    let mut cuts = Vec::new();
    let mut width = length;
    while width > 0 && cuts.len() < 64 {
        let step = if length <= SHORT { 1 } else { width };
        cuts.extend(
            (0..=length - width)
                .step_by(step)
                .map(|start| start..start + width),
        );
        cuts.extend((!length.is_multiple_of(step)).then_some(length - width..length));
        width = if length <= SHORT {
            width - 1
        } else {
            width / 2
        };
    }
    cuts
}

/// The search with a run cut out of its subject.
pub fn shorter(search: &Search) -> Vec<Search> {
    let without = |cut: Range<usize>| {
        let (mut search, start) = (search.clone(), search.last_index as usize);
        search.last_index -= (start.clamp(cut.start, cut.end) - cut.start) as u32;
        search.subject.drain(cut);
        search
    };
    cuts(search.subject.len())
        .into_iter()
        .map(without)
        .collect()
}

/// The characters of a subject, where a pair is one.
pub fn characters(subject: &[u16]) -> impl Iterator<Item = u32> {
    let decoded = char::decode_utf16(subject.iter().copied());
    decoded
        .map(|character| character.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from))
}

/// The shortest strings of the characters that the kernel has.
fn short_strings(kernel: &Kernel) -> Vec<Search> {
    let search = &kernel.searches[0];
    let mut letters = BTreeSet::from_iter(characters(&search.subject).chain(['a'.into()]));
    if let Ok(regex) = kernel.regex() {
        regex.root().walk(&mut |node| {
            if let &Node::Char(letter) = node {
                letters.insert(letter);
            }
        });
    }
    let mut strings = vec![Vec::new()];
    for stem in 0.. {
        if strings.len() >= MOST_STRINGS || strings[stem].len() >= 8 {
            break;
        }
        for &letter in &letters {
            let mut longer = strings[stem].clone();
            push_code_point(&mut longer, letter);
            strings.push(longer);
        }
    }
    strings
        .into_iter()
        .map(|subject| Search {
            subject,
            ..search.clone()
        })
        .collect()
}

//! The regex oracle against the specification's own examples, and against the regress crate.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tierdiff_languages::regex::{Captures, Node, Regex};
use tierdiff_oracles::regex::{OutOfSteps, find};

fn search(regex: &Regex, subject: &str, start: usize) -> Result<Option<Captures>, OutOfSteps> {
    find(
        regex,
        &Vec::from_iter(subject.encode_utf16()),
        start,
        &mut 3_000_000,
    )
}

fn shown(source: &str, flags: &str, subject: &str, start: usize) -> String {
    let found = search(&Regex::from_source(source, flags).unwrap(), subject, start).unwrap();
    let groups = found
        .into_iter()
        .flatten()
        .map(|group| group.map_or("-".into(), |range| format!("{range:?}")));
    Vec::from_iter(groups).join(" ")
}

#[test]
fn the_notes_of_the_specification_hold() {
    for (source, flags, subject, expected) in [
        (
            "((a)|(ab))((c)|(bc))",
            "",
            "abc",
            "0..3 0..1 0..1 - 1..3 - 1..3",
        ),
        ("a[a-z]{2,4}?", "", "abcdefghi", "0..3"),
        ("(aa|aabaac|ba|b|c)*", "", "aabaac", "0..4 2..4"),
        (
            "(z)((a+)?(b+)?(c))*",
            "",
            "zaacbbbcac",
            "0..10 0..1 8..10 8..9 - 9..10",
        ),
        ("(a*)b\\1+", "", "baaaac", "0..1 0..0"),
        ("(?=(a+))a*b\\1", "", "baaabac", "3..6 3..4"),
        (
            "(.*?)a(?!(a+)b\\2c)\\2(.*)",
            "",
            "baaabaac",
            "0..8 0..2 - 3..8",
        ),
        ("[a-z]", "i", "ſ\u{212a}", ""),
        ("[a-z]+", "iu", "ſ\u{212a}", "0..2"),
        ("\u{3c9}", "i", "\u{2126}", ""),
        ("\u{3c9}", "iu", "\u{2126}", "0..1"),
    ] {
        assert_eq!(
            shown(source, flags, subject, 0),
            expected,
            "/{source}/{flags}"
        );
    }
}

#[test]
fn a_search_starts_where_it_is_told_to_and_never_inside_a_pair() {
    assert_eq!(shown("a", "", "aba", 1), "2..3");
    assert_eq!(shown("a", "y", "aba", 1), "");
    assert_eq!(shown("", "", "a", 2), "");
    assert_eq!(shown("\\B", "u", "a😀", 0), "3..3");
    assert_eq!(shown("\\ude00", "", "😀", 0), "1..2");
    assert_eq!(shown("(\\ud83d)|\\ude00", "u", "😀", 1), "");
}

#[test]
fn steps_are_bounded_and_the_stack_is_not_used() {
    assert_eq!(
        shown("(?:a|(b))*$", "", &"ab".repeat(50_000), 0),
        "0..100000 99999..100000"
    );
    let regex = Regex::from_source("(a*)*b", "").unwrap();
    assert_eq!(search(&regex, &"a".repeat(40), 0), Err(OutOfSteps));
}

fn words(list: &'static str) -> impl Strategy<Value = &'static str> + Clone {
    select(Vec::from_iter(list.split(' ')))
}

fn pattern() -> impl Strategy<Value = String> {
    let quantifier = words("     * + ? *? +? ?? {2} {0,2} {1,2}? {2,}");
    let atom = words(r"a a b b A é . \w \W \s [ab] [^a] [a-z] \1 \2");
    let leaf = prop_oneof![
        6 => (atom, quantifier.clone()).prop_map(|(atom, quantifier)| format!("{atom}{quantifier}")),
        1 => words(r"^ $ \b \B ").prop_map(String::from),
    ];
    leaf.prop_recursive(4, 10, 3, move |inner| {
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|terms| terms.concat()),
            1 => (inner.clone(), inner.clone()).prop_map(|(left, right)| format!("{left}|{right}")),
            3 => (words("( ( (?:"), inner.clone(), quantifier.clone()).prop_map(|(open, body, quantifier)| format!("{open}{body}){quantifier}")),
            1 => (words("(?= (?! (?<= (?<!"), inner).prop_map(|(open, body)| format!("{open}{body})")),
        ]
    })
}

fn joined(list: &'static str, most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(words(list), 0..=most).prop_map(|parts| parts.concat())
}

/// Whether a loop that may match nothing lies in another loop, which regress 0.12 can go round for
/// ever. Only a single character is sure to match something.
fn nests_empty_loops(node: &Node, in_loop: bool) -> bool {
    let is_loop = matches!(node, Node::Repeat(..));
    let is_risky = is_loop && matches!(node.children(), [Node::Group(..) | Node::Reference(_)]);
    in_loop && is_risky
        || node
            .children()
            .iter()
            .any(|child| nests_empty_loops(child, in_loop || is_loop))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, max_global_rejects: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn regress_finds_the_same(source in pattern(), flags in words("  i m s u iu"), subjects in [(); 4].map(|()| joined("a a a b b A É \n -", 7))) {
        let (ours, theirs) = (Regex::from_source(&source, flags), regress::Regex::with_flags(&source, flags));
        prop_assert_eq!(ours.is_ok(), theirs.is_ok());
        let (Ok(ours), Ok(theirs)) = (ours, theirs) else { return Ok(()) };
        prop_assume!(!nests_empty_loops(ours.root(), false));
        for subject in subjects {
            let Ok(found) = search(&ours, &subject, 0) else { continue };
            let units = |bytes: usize| subject[..bytes].chars().count();
            let in_units = |found: regress::Match| found.groups().map(|group| group.map(|range| units(range.start)..units(range.end))).collect();
            prop_assert_eq!(found, theirs.find(&subject).map(in_units), "{:?}", subject);
        }
    }

    #[test]
    fn regress_accepts_the_same_and_the_printer_keeps_the_tree(source in joined(r"a 1 0 , - ( ) ( ) (?: (?<n> (?= [ ] [^ { } {1} * ? | ^ \ \\ \d \c \k<n> \x4 \u004", 7), flags in words(" u")) {
        let ours = Regex::from_source(&source, flags);
        prop_assert_eq!(ours.is_ok(), regress::Regex::with_flags(&source, flags).is_ok());
        if let Ok(regex) = ours && !source.is_empty() {
            for spelling in 0..5 {
                prop_assert_eq!(&Regex::from_source(&regex.spelled(&mut || spelling), flags)?, &regex);
            }
        }
    }
}

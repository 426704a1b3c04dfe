//! The two tiers against known answers and against each other. The harness's tests hold both
//! against the oracle.

use arbitrary::Unstructured;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tierdiff_generators::choices;
use tierdiff_generators::regex::{Options, generate};
use tierdiff_jit_regex::{Error, Machine, Settings, Subject, Tier, disassemble};
use tierdiff_languages::regex::{Captures, Case, MAX_NESTING, Regex};
use tierdiff_masm::Fault;

/// What a tier finds, which must be the same for both widths of a Latin-1 subject.
fn find(
    machine: &mut Machine,
    regex: &Regex,
    tier: Tier,
    subject: &[u16],
    start: usize,
) -> Result<Option<Captures>, Error> {
    let pattern = machine.compile(regex, tier);
    let found = machine.find(pattern, Subject::Utf16(subject), start)?;
    if let Ok(bytes) = subject
        .iter()
        .map(|&unit| u8::try_from(unit))
        .collect::<Result<Vec<_>, _>>()
    {
        assert_eq!(
            machine.find(pattern, Subject::Latin1(&bytes), start)?,
            found,
            "{regex} on {subject:?}"
        );
    }
    Ok(found)
}

fn on_each_tier(source: &str, flags: &str, subject: &str) -> Vec<Result<Option<Captures>, Error>> {
    let mut machine = Machine::new(&Settings::default()).unwrap();
    let (regex, units) = (
        Regex::from_source(source, flags).unwrap(),
        Vec::from_iter(subject.encode_utf16()),
    );
    Tier::ALL
        .iter()
        .map(|&tier| find(&mut machine, &regex, tier, &units, 0))
        .collect()
}

fn case(seed: u64) -> Case {
    generate(
        &mut Unstructured::new(&choices(seed, 0)),
        &Options::default(),
    )
}

#[test]
fn known_answers() {
    for (source, flags, subject, expected) in [
        (
            "(z)((a+)?(b+)?(c))*",
            "",
            "zaacbbbcac",
            "0..10 0..1 8..10 8..9 - 9..10",
        ),
        ("(a*)*", "", "b", "0..0 -"),
        ("(?=(a+))a*b\\1", "", "baaabac", "3..6 3..4"),
        ("(?<=(\\d+)(\\d+))$", "", "1053", "4..4 0..1 1..4"),
        ("(?<=\\1(a))b", "i", "aAb", "2..3 1..2"),
        ("(?:ab){2,3}?c|a", "", "ababx", "0..1"),
        ("^.+(.)$", "u", "a😀😀", "0..5 3..5"),
        ("\\ude00", "u", "😀", ""),
        ("\\bk", "iu", "ſ\u{212a} \u{212a}", "3..4"),
        ("ABCDEFGH1", "i", "abcdefgh\u{11} abcdefgh1", "10..19"),
        ("(?<n>a)x|(?<n>b)\\k<n>", "", "abb", "1..3 - 1..2"),
    ] {
        for found in on_each_tier(source, flags, subject) {
            let groups = found.unwrap().into_iter().flatten();
            let shown = groups.map(|group| group.map_or("-".into(), |range| format!("{range:?}")));
            assert_eq!(
                Vec::from_iter(shown).join(" "),
                expected,
                "/{source}/{flags}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_tiers_agree_under_any_settings(seed: u64) {
        let mut machine = Machine::new(&Settings::varied(seed, None)).unwrap();
        for (kernel, search) in case(seed).searches() {
            let (regex, start) = (kernel.regex().unwrap(), search.start(kernel.flags));
            let mut on = |tier| find(&mut machine, &regex, tier, &search.subject, start).unwrap();
            prop_assert_eq!(on(Tier::Interp), on(Tier::Baseline), "{}", kernel.describe(search));
        }
    }
}

#[test]
fn each_fault_shows_in_a_few_cases() {
    for &fault in Fault::ALL
        .iter()
        .filter(|fault| fault.language() == Some("regex"))
    {
        let mut machine = Machine::new(&Settings {
            fault: Some(fault),
            ..Settings::default()
        })
        .unwrap();
        // With a fault, a loop need not end.
        machine.step_limit = 100_000.try_into().unwrap();
        let mut shows = |case: Case| {
            case.searches().any(|(kernel, search)| {
                let [interp, baseline] = [Tier::Interp, Tier::Baseline].map(|tier| {
                    let pattern = machine.compile(&kernel.regex().unwrap(), tier);
                    machine
                        .find(pattern, Subject::Utf16(&search.subject), 0)
                        .ok()
                });
                interp != baseline
            })
        };
        assert!((0..60).any(|seed| shows(case(seed))), "{fault}");
    }
}

#[test]
fn long_subjects_and_deep_patterns_need_no_native_stack() {
    let subject = "ab".repeat(100_000);
    for found in on_each_tier("(?:(a)|b)*$", "", &subject) {
        assert_eq!(found.unwrap(), Some(vec![Some(0..200_000), None]));
    }
    let nested = format!(
        "{}a{}",
        "(?=(b|c?".repeat(MAX_NESTING / 2),
        ")?)".repeat(MAX_NESTING / 2)
    );
    for found in on_each_tier(&nested, "", "a") {
        assert_eq!(found.unwrap().unwrap()[0], Some(0..0));
    }
}

#[test]
fn a_full_stack_is_an_error() {
    for found in on_each_tier("(()()()()()()()){2000000000}", "", "") {
        assert!(matches!(found, Err(Error::StackFull)));
    }
}

#[test]
fn endless_backtracking_is_an_error() {
    let mut machine = Machine::new(&Settings::default()).unwrap();
    let regex = Regex::from_source("a*a*a*a*a*a*a*a*b", "").unwrap();
    machine.step_limit = 100_000.try_into().unwrap();
    for &tier in Tier::ALL {
        let found = find(&mut machine, &regex, tier, &[97; 200], 0);
        assert!(matches!(found, Err(Error::OutOfSteps)));
    }
}

#[test]
fn a_listing_shows_each_term_for_both_widths() {
    let regex = Regex::from_source("abcd\\w*", "i").unwrap();
    let listing = disassemble(&regex, Tier::Baseline, &Settings::default());
    // The lines that name the compiler's own source would change with every edit of it.
    let lines = listing.lines().filter(|line| !line.contains(".rs:"));
    insta::assert_snapshot!(Vec::from_iter(lines).join("\n"));
}

//! What every generated script promises.

use arbitrary::Unstructured;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tierdiff_generators::choices;
use tierdiff_generators::js::{Options, generate};
use tierdiff_languages::js::builtins::{Builtin, Owner};
use tierdiff_languages::js::{BinaryOp, print, read};
use tierdiff_oracles::js::{End, run};

fn text(choices: &[u8], modern: bool) -> String {
    print(&generate(
        &mut Unstructured::new(choices),
        &Options { modern },
    ))
}

/// Checks that the script survives being saved, ends soon inside the subset, and prints a labelled
/// line for each phase, with no exception that a kernel did not plan. Gives those lines.
fn check(choices: &[u8]) -> Vec<String> {
    let script = generate(&mut Unstructured::new(choices), &Options::default());
    let text = print(&script);
    assert_eq!(read(&text).as_ref(), Ok(&script));
    let run = run(&script, 5_000_000);
    assert_eq!(run.end, End::Normal);
    let mut abridged = script.clone();
    tierdiff_generators::js::abridge(&mut abridged);
    let short = tierdiff_oracles::js::run(&abridged, run.steps + 1);
    assert_eq!((&short.lines, &short.end), (&run.lines, &run.end));
    let labels = text
        .lines()
        .filter_map(|line| line.strip_prefix("check(\"")?.split('"').next());
    assert_eq!(labels.clone().count(), run.lines.len());
    for (label, line) in labels.zip(&run.lines) {
        assert!(line.starts_with(label), "{line} is not labelled {label}");
    }
    run.lines
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_give_a_sound_case(bytes in proptest::collection::vec(any::<u8>(), 0..3000)) {
        check(&bytes);
    }
}

#[test]
fn monotonous_bytes_give_a_sound_case() {
    for byte in [0, 1, 0x55, 0x80, 0xc0, 0xff] {
        check(&[byte; 4000]);
    }
}

#[test]
fn most_functions_meet_a_change_and_few_throw() {
    let lines: Vec<_> = (0..15).flat_map(|case| check(&choices(1, case))).collect();
    let count = |word| lines.iter().filter(|line| line.contains(word)).count();
    assert!(2 * count(" changed ") > count(" warm "));
    assert!(20 * count("[\"threw\"") < lines.len());
    assert!(count("-0") > 0 && count("NaN") > 0);
}

#[test]
fn the_same_choices_give_the_same_case() {
    assert_eq!(text(&choices(2, 0), true), text(&choices(2, 0), true));
    assert_ne!(text(&choices(2, 0), true), text(&choices(2, 1), true));
}

#[test]
fn cases_use_the_whole_subset_and_can_do_without_what_is_modern() {
    let all = |modern| {
        (0..100)
            .map(|case| text(&choices(3, case), modern))
            .collect::<String>()
    };
    let (modern, old) = (all(true), all(false));
    for word in ["?.", " ?? ", ".at(", "||="] {
        assert!(!old.contains(word), "{word}");
    }
    let operators = BinaryOp::ALL.iter().map(|op| format!(" {} ", op.symbol()));
    let math = Builtin::ALL
        .iter()
        .filter(|it| it.owner() == Owner::Math)
        .map(|it| format!("Math.{}(", it.name()));
    let syntax = [
        " ?? ", "switch (", "finally", "do {", "continue", "...", "delete ", "get x()", "Array(",
    ];
    for word in operators.chain(math).chain(syntax.map(String::from)) {
        assert!(modern.contains(&word), "{word}");
    }
}

#[test]
fn a_count_that_sizes_a_string_is_always_masked() {
    let mut seen = 0;
    for case in 0..60 {
        let text = text(&choices(3, case), true);
        for call in [".repeat(", ".padStart(", ".padEnd("] {
            for rest in text.split(call).skip(1) {
                let mut depth = 0;
                let ends = |character| {
                    depth +=
                        i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
                    depth < 0 || depth == 0 && character == ','
                };
                let count = rest.split(ends).next().unwrap();
                // A shape passes a parameter that has only small or invalid values.
                let is_plain = !count.contains(' ');
                let is_masked = [3, 15].iter().any(|mask| {
                    count.starts_with(&format!("{mask} &")) || count.ends_with(&format!("& {mask}"))
                });
                assert!(is_plain || is_masked, "{call}{count}");
                seen += usize::from(!is_plain);
            }
        }
    }
    assert!(seen > 10, "{seen}");
}

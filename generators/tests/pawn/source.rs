//! Typed source: its printer, reader, evaluator and compiler must all agree on what is generated.

use arbitrary::Unstructured;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashSet;
use std::mem::discriminant;
use tierdiff_generators::choices;
use tierdiff_generators::pawn::source::generate;
use tierdiff_languages::pawn::source::{Op, Program, Usage, each_expr, each_stmt, lower, read};
use tierdiff_languages::pawn::{End, Run};
use tierdiff_oracles::pawn::source::Evaluator;

const STEPS: u64 = 2_000_000;

/// Checks that the program is well typed, reads back as itself, and has one meaning, which its
/// bytecode has too.
fn check(choices: &[u8]) -> (Program, Run) {
    let program = generate(&mut Unstructured::new(choices));
    let text = program.to_string();
    let again = read(&text).unwrap_or_else(|error| {
        let line = text.lines().nth(error.line - 1);
        panic!("{error}\n{}", line.unwrap_or_default())
    });
    assert!(
        again.to_string() == text,
        "it reads back as another program"
    );
    assert!(
        lower(&again) == lower(&program),
        "its text compiles to other code"
    );

    let meant = Evaluator::new(&program, STEPS).run(&program.main);
    assert!(
        !matches!(meant.end, End::Inconclusive(_)),
        "{:?}",
        meant.end
    );
    let compiled = tierdiff_oracles::pawn::run(&lower(&program).verify().unwrap(), STEPS);
    assert_eq!(compiled.cause, None);
    for (meant, compiled) in meant
        .transcript()
        .lines()
        .zip(compiled.run.transcript().lines())
    {
        assert_eq!(meant, compiled);
    }
    assert_eq!(meant, compiled.run);
    (program, meant)
}

#[test]
fn cases_have_one_meaning_and_between_them_use_all_of_the_language() {
    let (mut ops, mut kinds, mut actions) = (HashSet::new(), HashSet::new(), HashSet::new());
    let mut output = String::new();
    for case in 0..60 {
        let (program, run) = check(&choices(1, case));
        ops.extend(Usage::of(&program, &program.main).ops);
        for body in program.bodies() {
            each_expr(body, &mut |expr| kinds.extend([discriminant(&expr.kind)]));
            each_stmt(body, &mut |stmt| {
                actions.extend([discriminant(&stmt.action)])
            });
        }
        output += &run.transcript();
    }
    assert_eq!(
        (ops.len(), kinds.len(), actions.len()),
        (Op::ALL.len(), 19, 11)
    );
    for error in [
        "Divide by zero",
        "Integer overflow",
        "out-of-bounds",
        "too big",
        "exit 1",
    ] {
        assert!(output.contains(error), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_choices_give_a_case(
        choices in prop::collection::vec(prop_oneof![any::<u8>(), Just(0), Just(255)], 0..3000),
    ) {
        check(&choices);
    }
}

#[test]
fn a_run_of_one_choice_does_not_nest_without_end() {
    for (byte, seed) in (0..=255).zip(0..) {
        for start in [60, 200] {
            let mut bytes = choices(4, seed)[..1000].to_vec();
            bytes[start..].fill(byte);
            let text = generate(&mut Unstructured::new(&bytes)).to_string();
            assert_eq!(read(&text).err(), None, "{byte} from {start}");
        }
    }
}

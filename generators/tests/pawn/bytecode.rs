//! The bytecode generator makes cases with one meaning, reaches every opcode, and hides few of
//! its operators.

use arbitrary::Unstructured;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;
use tierdiff_generators::choices;
use tierdiff_generators::pawn::bytecode::generate;
use tierdiff_languages::pawn::{Class, End, Op, Plugin, Verified};
use tierdiff_oracles::pawn::{self, Evaluation};

fn evaluate(plugin: &Plugin) -> Evaluation {
    pawn::run(&Verified::load(&plugin.encode()).unwrap(), 1_000_000)
}

fn case(number: u64, bytes: usize) -> Plugin {
    generate(&mut Unstructured::new(&choices(1, number)[..bytes]))
}

#[test]
fn every_opcode_and_version_runs_and_hardly_a_kernel_is_left_out() {
    let (mut missing, mut versions) = (Op::ALL.to_vec(), BTreeSet::new());
    let (mut kernels, mut lines) = (0, 0);
    for plugin in (0..40).map(|number| case(number, 32 << 10)) {
        let evaluation = evaluate(&plugin);
        missing.retain(|&op| !evaluation.executed(op));
        versions.insert(plugin.format.version);
        kernels += plugin.publics.len() - 1;
        lines += evaluation
            .run
            .output
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
    }
    assert_eq!(missing, [Op::Endproc], "nothing can run that one");
    assert_eq!(Vec::from_iter(versions), [9, 10, 11, 12, 13]);
    assert!(
        100 * lines >= 99 * kernels,
        "{lines} lines for {kernels} kernels"
    );
}

#[test]
fn most_swaps_of_an_operator_are_seen() {
    let (mut swaps, mut seen) = (0, 0);
    for plugin in (0..60).map(|number| case(number, 2 << 10)) {
        let expected = evaluate(&plugin).run;
        for (number, function) in plugin.functions.iter().enumerate() {
            for (position, instr) in function.body.iter().enumerate().step_by(3) {
                let classes = [
                    Class::Binary,
                    Class::Divide,
                    Class::Compare,
                    Class::Unary,
                    Class::Branch,
                ];
                if classes.contains(&instr.op.class()) {
                    let (mut swapped, siblings) =
                        (plugin.clone(), Vec::from_iter(instr.op.siblings()));
                    swapped.functions[number].body[position].op = siblings[swaps % siblings.len()];
                    swaps += 1;
                    seen += usize::from(evaluate(&swapped).run != expected);
                }
            }
        }
    }
    assert!(swaps > 300 && 100 * seen >= 80 * swaps, "{seen} of {swaps}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_choices_give_a_case_that_ends(bytes in prop::collection::vec(prop_oneof![any::<u8>(), Just(0), Just(255)], 0..3000)) {
        prop_assert_eq!(evaluate(&generate(&mut Unstructured::new(&bytes))).run.end, End::Returned(0));
    }
}

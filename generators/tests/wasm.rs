//! What every generated module promises.

use arbitrary::Unstructured;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashSet;
use std::mem::discriminant;
use tierdiff_generators::choices;
use tierdiff_generators::wasm::{Options, generate};
use tierdiff_languages::observation::{Observation, Outcome, Trap};
use tierdiff_languages::wasm::*;
use tierdiff_oracles::wasm::{Machine, Patience, expect_with};

fn module(choices: &[u8], options: &Options) -> Module {
    generate(&mut Unstructured::new(choices), options)
}

/// Checks that the module is valid, ends soon, has one meaning, traps only on purpose, and shows
/// the same when each export is called twice. Gives what it shows.
fn check(choices: &[u8], options: &Options) -> Observation {
    let binary = Binary::from_module(module(choices, options));
    let mut validator = wasmparser::Validator::new_with_features(options.features.to_wasmparser());
    validator.validate_all(binary.bytes()).map(drop).unwrap();
    assert_eq!(Binary::new(binary.bytes().into()).module(), binary.module());
    assert!(options.host_calls || binary.module().unwrap().imports.is_empty());

    let mut case = Case::of_module(binary).unwrap();
    let steps = case.script.steps.clone();
    case.script.steps.extend_from_slice(&steps[1..]);
    let patience = Patience {
        per_case: 2_000_000,
        ..Patience::default()
    };
    let expected = expect_with(&case, patience, &mut Machine::new(0)).unwrap();
    assert_eq!(expected.stopped, None);
    let (first, second) = expected.observation.events[1..].split_at(steps.len() - 1);
    for ((step, first), second) in steps[1..].iter().zip(first).zip(second) {
        assert!(first == second, "{step} changed on the second round");
        let should_trap = matches!(step, Step::Call(call) if call.export.starts_with("trap"));
        assert_eq!(
            matches!(first.outcome, Outcome::Trap(_)),
            should_trap,
            "{step}: {}",
            first.outcome
        );
        assert!(
            first
                .host_calls
                .iter()
                .flat_map(|call| &call.args)
                .all(|arg| arg.open == 0)
        );
        match &first.outcome {
            Outcome::Values(values) => {
                assert!(values.iter().all(|value| value.open == 0), "{step}")
            }
            Outcome::Memory(image) => assert!(*image == image.clone().with_open_bits(Vec::new())),
            _ => {}
        }
    }
    expected.observation
}

#[test]
fn a_campaign_uses_every_instruction_and_trap() {
    let (mut kinds, mut operators, mut traps) = (HashSet::new(), HashSet::new(), HashSet::new());
    for case in 0..1_500 {
        let choices = choices(1, case);
        for event in check(&choices, &Options::default()).events {
            if let Outcome::Trap(trap) = event.outcome {
                traps.insert(trap);
            }
        }
        for instr in module(&choices, &Options::default())
            .functions
            .into_iter()
            .flat_map(|f| f.body)
        {
            kinds.insert(discriminant(&instr));
            operators.extend(match instr {
                Instr::Num(op) => Some(op.name()),
                Instr::Load(op, _) => Some(op.name()),
                Instr::Store(op, _) => Some(op.name()),
                Instr::Vector(op, _) => Some(op.name()),
                Instr::VectorAccess(op, ..) => Some(op.name()),
                _ => None,
            });
        }
    }
    assert_eq!(kinds.len(), 46);
    assert_eq!(
        operators.len(),
        NumOp::ALL.len()
            + LoadOp::ALL.len()
            + StoreOp::ALL.len()
            + VectorOp::ALL.len()
            + VectorAccess::ALL.len()
    );
    assert_eq!(traps.len(), Trap::ALL.len());
}

#[test]
fn a_case_depends_on_its_seed_and_number_alone() {
    let case = |seed, number| module(&choices(seed, number), &Options::default());
    assert!(case(1, 2) == case(1, 2));
    assert!(case(1, 2) != case(1, 3) && case(1, 2) != case(2, 1) && case(1, 2) != case(2, 2));
}

#[test]
fn monotonous_choices_give_a_case() {
    for byte in 0..=u8::MAX {
        check(&[byte; 20_000], &Options::default());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_choices_give_a_case_within_the_features(
        pattern in proptest::collection::vec(any::<u8>(), 0..3_000),
        repeats in 1..12usize,
        features in proptest::sample::subsequence(&Feature::ALL[..], 0..=Feature::ALL.len()),
        host_calls: bool,
    ) {
        check(&pattern.repeat(repeats), &Options { features: features.into(), host_calls });
    }
}

//! Holds the usual model against the bit-by-bit one. What a cast or an overflow does can differ
//! between builds, so CI runs this in both the debug and the release profile.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tierdiff_languages::observation::Outcome;
use tierdiff_languages::wasm::{Case, Class, LoadOp, NumOp, ValType, boundary};
use tierdiff_oracles::Model;
use tierdiff_oracles::wasm::{Machine, bitwise};

fn modelled_twice() -> impl Iterator<Item = NumOp> {
    let ops = NumOp::ALL.iter().copied();
    ops.filter(|&op| bitwise::evaluate(op, 1, 1).is_some())
}

fn disagrees(model: Model, op: NumOp, a: u64, b: u64) -> bool {
    Some(model.evaluate(op, a, b)) != bitwise::evaluate(op, a, b)
}

fn disagrees_on_a_boundary(model: Model, op: NumOp) -> bool {
    let values = |position| op.params().get(position).map(|&ty| boundary::values(ty));
    let (left, right) = (values(0).unwrap(), values(1).unwrap_or(&[0]));
    left.iter()
        .any(|&a| right.iter().any(|&b| disagrees(model, op, a, b)))
}

#[test]
fn only_operators_within_one_float_type_lack_a_second_model() {
    use Class::*;
    for &op in NumOp::ALL {
        let within_floats = [FloatArithmetic, FloatSign, Rounding, FloatComparison];
        let is_exempt = within_floats.contains(&op.class());
        assert_eq!(bitwise::evaluate(op, 1, 1).is_none(), is_exempt, "{op:?}");
    }
}

#[test]
fn the_models_agree_on_all_pairs_of_boundary_values() {
    let differing = modelled_twice().filter(|&op| disagrees_on_a_boundary(Model::Usual, op));
    assert_eq!(Vec::from_iter(differing), []);
}

#[test]
fn the_models_agree_on_every_extension_of_16_bits() {
    for low in 0..=0xffff {
        let bits = 0xa5a5_a5a5_5a5a_0000 | low;
        for &op in LoadOp::ALL.iter().filter(|op| op.bytes() <= 2) {
            assert_eq!(Model::Usual.extend(op, bits), bitwise::extend(op, bits));
        }
        for op in [NumOp::I32Extend16S, NumOp::I64Extend16S] {
            let bits = bits & op.result().mask();
            assert!(!disagrees(Model::Usual, op, bits, 0), "{op:?} {bits:#x}");
        }
    }
}

#[test]
fn the_faulty_model_is_caught_at_64_bits_alone() {
    let differing = modelled_twice().filter(|&op| disagrees_on_a_boundary(Model::ClzMask, op));
    assert_eq!(Vec::from_iter(differing), [NumOp::I64Clz]);
}

#[test]
fn a_machine_follows_its_model() {
    let text = r#"(module (func (export "f") (result i64) i64.const 1 i64.clz))"#;
    let script = Case::from_text(text).unwrap().script;
    let results = [Model::Usual, Model::BitByBit, Model::ClzMask].map(|model| {
        let mut machine = Machine::new(100);
        machine.model = model;
        match &script.run(&mut machine).unwrap().events[1].outcome {
            Outcome::Values(values) => values[0].bits,
            other => panic!("{other}"),
        }
    });
    assert_eq!(results, [63, 63, 31]);
}

/// Random bits, short runs of them, which make ties, and floats in the range of the integers.
fn operand() -> impl Strategy<Value = u64> {
    let run = (any::<u64>(), 0..64u32, 0..64u32).prop_map(|(bits, down, up)| bits >> down << up);
    prop_oneof![
        any::<u64>(),
        run.clone(),
        run.clone().prop_map(|bits| !bits),
        (run.clone(), -220..70)
            .prop_map(|(bits, power)| (bits as f64 * 2f64.powi(power)).to_bits()),
        run.prop_map(|bits| (bits as i64 as f32 / 4.0).to_bits().into()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_models_agree_on_random_operands(a in operand(), b in operand()) {
        for op in modelled_twice() {
            let mask = |position| op.params().get(position).copied().map_or(0, ValType::mask);
            prop_assert!(!disagrees(Model::Usual, op, a & mask(0), b & mask(1)), "{op:?}");
        }
        for &op in LoadOp::ALL {
            prop_assert_eq!(Model::Usual.extend(op, a), bitwise::extend(op, a));
        }
    }
}

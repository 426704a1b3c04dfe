//! The oracle never calls a permitted NaN wrong, and still calls a forbidden one so.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tierdiff_languages::observation::{Doubt, Outcome};
use tierdiff_languages::wasm::{Case, FloatFormat, NumOp, Stop, ValType, Value, boundary};
use tierdiff_oracles::Model::Usual;
use tierdiff_oracles::wasm::{Expectation, Word, expect};

/// A boundary value with open bits of a kind that runs produce, and one of the values in that set.
fn operand(ty: Option<&ValType>, (value, mask, noise): (Index, Index, u64)) -> (Word, Word) {
    let Some(&ty) = ty else {
        return Default::default();
    };
    let format = FloatFormat::of(ty);
    let payload = format.quiet - 1;
    let masks = [
        0,
        0,
        format.sign,
        format.sign | payload,
        payload,
        1,
        0xff00,
        ty.mask(),
    ];
    let (bits, open) = (*value.get(boundary::values(ty)), *mask.get(&masks));
    (
        Word::with_open(bits, open),
        Word::from(bits ^ (noise & open)),
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_result_covers_those_of_all_permitted_operands(
        op in select(NumOp::ALL),
        a: (Index, Index, u64),
        b: (Index, Index, u64),
    ) {
        let (open_a, a) = operand(op.params().first(), a);
        let (open_b, b) = operand(op.params().get(1), b);
        match (Word::apply(Usual, op, open_a, open_b), Word::apply(Usual, op, a, b)) {
            (Ok(all), Ok(one)) => {
                let (all, one) = (all.typed(op.result()), one.typed(op.result()));
                prop_assert!(all.permits(one), "{all} lacks {one}");
            }
            (Err(Stop::Doubt(_)), _) => prop_assert_ne!(open_a.open | open_b.open, 0),
            (all, one) => prop_assert_eq!(all, one),
        }
    }
}

fn run(body: &str) -> Expectation {
    let text = format!(
        r#"(module (memory 1)
             (func $nan (result f32) (f32.div (f32.const 0) (f32.const 0)))
             (func (export "f") (result i32) {body}))"#
    );
    expect(&Case::from_text(&text).unwrap()).unwrap()
}

fn permits(expected: &Expectation, bits: u64) -> bool {
    let actual = Outcome::Values(vec![Value::new(ValType::I32, bits)]);
    expected.observation.events[1].outcome.permits(&actual)
}

#[test]
fn a_fresh_nan_has_either_sign_and_no_payload() {
    let expected = run("(i32.reinterpret_f32 (call $nan))");
    assert!(permits(&expected, 0x7fc0_0000) && permits(&expected, 0xffc0_0000));
    assert!(!permits(&expected, 0x7fc0_0001) && !permits(&expected, 0x7f80_0000));
}

#[test]
fn a_nan_from_an_odd_one_is_any_quiet_nan() {
    let expected = run("(i32.reinterpret_f32 (f32.add (f32.const nan:0x1) (f32.const 1)))");
    assert!(permits(&expected, 0xffc1_2345) && !permits(&expected, 0x7f80_0001));
}

#[test]
fn open_bits_travel_through_memory_until_overwritten() {
    let copied = "(f32.store (i32.const 1) (call $nan))
                  (memory.copy (i32.const 16) (i32.const 0) (i32.const 8))";
    let expected = run(&format!("{copied} (i32.load8_u (i32.const 20))"));
    assert!(permits(&expected, 0x7f) && permits(&expected, 0xff) && !permits(&expected, 0x7e));
    let overwrite = "(i32.store8 (i32.const 20) (i32.const 0x7f))";
    let expected = run(&format!(
        "{copied} {overwrite} (i32.load8_u (i32.const 20))"
    ));
    assert!(permits(&expected, 0x7f) && !permits(&expected, 0xff));
}

#[test]
fn a_branch_on_open_bits_is_inconclusive() {
    let sign = "(i32.lt_s (i32.reinterpret_f32 (call $nan)) (i32.const 0))";
    let expected = run(&format!("(if {sign} (then unreachable)) (i32.const 1)"));
    assert_eq!(expected.stopped, Some(Doubt::OpenBits));
    assert_eq!(expected.script.steps.len(), 1);
}

#[test]
fn a_nan_test_on_the_bits_is_conclusive() {
    let magnitude = "(i32.and (i32.reinterpret_f32 (call $nan)) (i32.const 0x7fffffff))";
    let is_nan = format!("(i32.gt_u {magnitude} (i32.const 0x7f800000))");
    let expected = run(&format!(
        "(if {is_nan} (then (return (i32.const 1)))) (i32.const 0)"
    ));
    assert!(permits(&expected, 1) && !permits(&expected, 0));
}

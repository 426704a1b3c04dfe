//! The oracle ends on every module, and says what it could not settle.

use tierdiff_languages::observation::{Doubt, Outcome};
use tierdiff_languages::wasm::{Case, ModuleError, Step, ValType, Value};
use tierdiff_oracles::wasm::{Expectation, Machine, Patience, expect, expect_with};

fn run(text: &str) -> Expectation {
    let patience = Patience {
        per_case: 10_000_000,
        per_invented_call: 1_000,
    };
    let case = Case::from_text(text).unwrap();
    expect_with(&case, patience, &mut Machine::new(0)).unwrap()
}

#[test]
fn endless_work_is_inconclusive() {
    for (fields, doubt) in [
        (r#"(func (export "f") (loop (br 0)))"#, Doubt::StepLimit),
        ("(func (loop (br 0))) (start 0)", Doubt::StepLimit),
        (
            r#"(func (export "f") (param i32) (loop (br 0)))"#,
            Doubt::StepLimit,
        ),
        (r#"(func (export "f") (call 0))"#, Doubt::StackExhausted),
        ("(memory 65536)", Doubt::OutOfMemory),
        (
            "(table 9000000 funcref) (table 9000000 funcref)",
            Doubt::OutOfMemory,
        ),
        (
            r#"(memory 1) (func (export "f") (drop (memory.grow (i32.const 60000))))"#,
            Doubt::OutOfMemory,
        ),
        (
            r#"(memory 100) (func (export "f")
                 (loop (memory.fill (i32.const 0) (i32.const 1) (i32.const 6000000)) (br 0)))"#,
            Doubt::StepLimit,
        ),
    ] {
        assert_eq!(
            run(&format!("(module {fields})")).stopped,
            Some(doubt),
            "{fields}"
        );
    }
}

#[test]
fn a_call_that_is_left_out_leaves_no_trace() {
    let expected = run(r#"(module (global $calls (mut i32) (i32.const 0))
        (func (export "count_down") (param i32)
          (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
          (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))"#);
    let steps = expected.script.steps.iter();
    let calls = steps.filter(|step| matches!(step, Step::Call(_))).count();
    assert!(calls > 5 && expected.left_out.len() > 5 && expected.stopped.is_none());
    let count = Outcome::Values(vec![Value::new(ValType::I32, calls as u64)]);
    assert_eq!(expected.observation.events.last().unwrap().outcome, count);
}

#[test]
fn state_that_an_asserted_exhaustion_leaves_is_not_judged() {
    let script = |effect| {
        format!(
            r#"(module (global (export "depth") (mut i32) (i32.const 0))
                 (func (export "f") {effect} (call 0)))
               (assert_exhaustion (invoke "f") "call stack exhausted")
               (assert_return (get "depth") (i32.const 0))"#
        )
    };
    let counting = run(&script(
        "(global.set 0 (i32.add (global.get 0) (i32.const 1)))",
    ));
    assert_eq!(
        (counting.script.steps.len(), counting.stopped),
        (2, Some(Doubt::StackExhausted))
    );
    let pure = run(&script(""));
    assert_eq!((pure.script.steps.len(), pure.stopped), (3, None));
}

#[test]
fn deep_nesting_needs_no_host_stack() {
    let blocks = "block ".repeat(100_000) + "br 99999 " + &"end ".repeat(100_000);
    let expected = run(&format!(
        r#"(module (func (export "f") (result i32) {blocks} i32.const 7))"#
    ));
    let seven = Outcome::Values(vec![Value::new(ValType::I32, 7)]);
    assert_eq!(expected.observation.events[1].outcome, seven);
}

#[test]
fn relaxed_simd_is_unsupported() {
    let case = Case::from_text("(module (func unreachable i8x16.relaxed_swizzle drop))").unwrap();
    assert!(matches!(expect(&case), Err(ModuleError::Unsupported(_))));
}

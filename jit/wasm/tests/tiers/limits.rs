//! Very large and very deep modules, exhaustion, and reuse.

use tierdiff_jit_wasm::{Runtime, Settings, Tier};
use tierdiff_languages::observation::{Doubt, Outcome};
use tierdiff_languages::wasm::Case;

use crate::{check_with, runtimes};

const MANY: usize = 49_000;

/// regalloc2's checker takes quadratic time on these.
fn check(text: &str) {
    check_with("verify=off", text);
}

fn check_body(locals: &str, body: &str, argument: usize, result: usize) {
    check(&format!(
        r#"(module (func (export "f") (param i32) (result i32) (local {locals}) {body}))
           (assert_return (invoke "f" (i32.const {argument})) (i32.const {result}))"#
    ));
}

fn for_each_of_many(text: impl Fn(usize) -> String) -> String {
    (1..=MANY).map(text).collect()
}

#[test]
fn deep_nesting_with_a_table_into_every_block() {
    let blocks = "block (result i32) ".repeat(MANY);
    let targets = for_each_of_many(|block| format!("{} ", block - 1));
    let ends = "end i32.const 1 i32.add ".repeat(MANY);
    check_body(
        "",
        &format!("{blocks} i32.const 5 local.get 0 br_table {targets} {ends}"),
        MANY - 10,
        15,
    );
}

#[test]
fn deeply_nested_loops_that_each_have_an_invariant() {
    let ends = for_each_of_many(|level| {
        format!(
            "(br_if 0 (i32.eq (local.tee 1 (i32.add (local.get 1) (i32.const 1))) (i32.mul (local.get 0) (i32.const -{level})))) end "
        )
    });
    check_body(
        "i32",
        &format!("{} {ends} local.get 1", "loop ".repeat(MANY)),
        1,
        MANY,
    );
}

#[test]
fn many_values_across_many_blocks_are_too_much_for_the_optimiser() {
    let (count, branch) = (
        6000,
        "(if (i32.load (local.get 0)) (then (global.set 0 (local.get 0))))",
    );
    let locals: String = (1..=count)
        .map(|local| format!("(local.tee {local} (memory.grow (local.get 0))) drop "))
        .collect();
    let reads: String = (1..=count)
        .map(|local| format!("local.get {local} "))
        .collect();
    // The first keeps them in variables, and the second on the operand stack.
    for body in [
        locals.clone() + &branch.repeat(count) + &reads,
        locals + &reads + &branch.repeat(count),
    ] {
        let case = Case::from_text(&format!(
            "(module (memory 1) (global (mut i32) (i32.const 0))
               (func (param i32) (result i32) (local {}) {body} {}))",
            "i32 ".repeat(count),
            "i32.xor ".repeat(count - 1),
        ));
        let observation = case
            .unwrap()
            .script
            .run(&mut crate::runtime(Tier::Optimizing, "off=loads"));
        assert_eq!(
            observation.unwrap().events[0].outcome,
            Outcome::Inconclusive(Doubt::OutOfMemory)
        );
    }
}

#[test]
fn many_locals_each_read_before_it_is_set() {
    let reads = for_each_of_many(|local| format!("local.get {local} "));
    let writes = for_each_of_many(|local| format!("local.get 0 local.set {local} block end "));
    let sum = "i32.add ".repeat(MANY);
    check_body(
        &"i32 ".repeat(MANY),
        &format!("{reads} {writes} local.get {MANY} {sum}"),
        7,
        7,
    );
}

#[test]
fn a_deep_operand_stack_under_many_calls() {
    let values = "local.get 0 call $same ".repeat(MANY) + &"i32.add ".repeat(MANY - 1);
    check(&format!(
        r#"(module (func $same (param i32) (result i32) local.get 0)
                   (func (export "f") (param i32) (result i32) {values}))
           (assert_return (invoke "f" (i32.const 1)) (i32.const {MANY}))"#
    ));
}

#[test]
fn exhaustion_needs_no_stack_of_the_calling_thread() {
    let text = format!(
        r#"(module
             (func $small (export "small") call $small)
             (func $large (export "large") (local {}) call $large)
             (func (export "fine") (result i32) i32.const 1))
           (assert_exhaustion (invoke "small") "call stack exhausted")
           (assert_exhaustion (invoke "large") "call stack exhausted")
           (assert_return (invoke "fine") (i32.const 1))"#,
        "i64 ".repeat(MANY),
    );
    let thread = std::thread::Builder::new().stack_size(192 << 10);
    thread.spawn(move || check(&text)).unwrap().join().unwrap();
}

#[test]
fn a_frame_larger_than_the_stack_is_never_entered() {
    let case = Case::from_text(&format!(
        r#"(module (func $thousand (result {}) unreachable) (func (export "f") {} unreachable))
           (assert_exhaustion (invoke "f") "call stack exhausted")"#,
        "i64 ".repeat(1000),
        "call $thousand ".repeat(1100),
    ))
    .unwrap();
    // The optimiser gives no slots to these unused results.
    for (_, name, mut runtime) in runtimes("").filter(|(tier, ..)| *tier != Tier::Optimizing) {
        assert_eq!(crate::failures(&case, &mut runtime), [""; 0], "{name}");
    }
}

#[test]
fn too_much_memory_is_inconclusive() {
    for fields in [
        "(memory 65536)",
        "(table 0xffffffff funcref)",
        "(memory 1) (func (drop (memory.grow (i32.const 60000)))) (start 0)",
        "(table 1 funcref) (func (drop (table.grow (ref.null func) (i32.const 0x7fffffff)))) (start 0)",
    ] {
        let case = Case::from_text(&format!("(module {fields})")).unwrap();
        for (_, name, mut runtime) in runtimes("") {
            let outcome = &case.script.run(&mut runtime).unwrap().events[0].outcome;
            assert_eq!(
                *outcome,
                Outcome::Inconclusive(Doubt::OutOfMemory),
                "{name}: {fields}"
            );
        }
    }
}

#[test]
fn too_much_code_is_inconclusive() {
    // Every target of the table needs its own copy of a thousand values.
    let (results, values) = ("i64 ".repeat(1000), "i64.const 1 ".repeat(1000));
    let targets: String = (0..9000).map(|depth| format!("{depth} ")).collect();
    let case = Case::from_text(&format!(
        "(module (type $many (func (result {results})))
           (func (param i32) {} i32.const 0 {values} local.get 0 br_table {targets} {} unreachable))",
        "block (type $many) ".repeat(9000),
        "end ".repeat(9000),
    ))
    .unwrap();
    for &tier in Tier::ALL {
        let mut runtime = Runtime::new(tier, Settings::default()).unwrap();
        let outcome = &case.script.run(&mut runtime).unwrap().events[0].outcome;
        assert_eq!(
            *outcome,
            Outcome::Inconclusive(Doubt::OutOfMemory),
            "{tier:?}"
        );
    }
}

#[test]
fn a_reset_leaves_nothing_behind() {
    // The two sizes are wiped in different ways.
    for pages in [2, 100] {
        let last = pages * 65_536 - 4;
        let case = Case::from_text(&format!(
            r#"(module (memory 1) (func (export "f") (result i32)
                 (drop (memory.grow (i32.const {})))
                 (i32.load (i32.const {last}))
                 (i32.store (i32.const {last}) (i32.const 1))))
               (assert_return (invoke "f") (i32.const 0))"#,
            pages - 1
        ))
        .unwrap();
        for (_, name, mut runtime) in runtimes("") {
            for _ in 0..3 {
                assert_eq!(crate::failures(&case, &mut runtime), [""; 0], "{name}");
            }
            runtime.reset();
            assert!(!runtime.ran_in_tier(), "{name}");
        }
    }
}

//! What the tiers emit for a few small functions. `INSTA_UPDATE=always cargo test` refreshes them.

use tierdiff_jit_wasm::{CpuFeatures, Settings, Tier, disassemble};
use tierdiff_languages::wasm::Case;

/// With no CPU features, so that it is the same on every machine, and with no line numbers.
fn listing(tier: Tier, fields: &str) -> String {
    let binary = Case::from_text(&format!("(module {fields})"))
        .unwrap()
        .lone_module
        .unwrap();
    let settings = Settings {
        features: CpuFeatures::NONE,
        ..Settings::default()
    };
    let text = disassemble(binary.module().unwrap(), tier, &settings);
    let lines = text
        .lines()
        .map(|line| line.rsplit_once(".rs:").map_or(line, |(start, _)| start));
    format!("{fields}\n\n{}", lines.collect::<Vec<_>>().join("\n"))
}

#[test]
fn folding_and_immediates() {
    let listing = listing(
        Tier::Baseline,
        r#"(memory 1) (func (export "f") (param i32) (result i32)
  (i32.store (i32.const 16) (i32.div_u (local.get 0) (i32.const 8)))
  (i32.add (i32.load offset=4 (local.get 0)) (i32.mul (i32.const 6) (i32.const 7))))"#,
    );
    insta::assert_snapshot!(listing);
}

#[test]
fn fused_comparisons() {
    let listing = listing(
        Tier::Baseline,
        r#"(func (param i32 f64) (result i32)
  (loop (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 10))))
  (select (local.get 0) (i32.const 0) (i32.eqz (f64.lt (local.get 1) (f64.const 0)))))"#,
    );
    insta::assert_snapshot!(listing);
}

#[test]
fn jump_table() {
    let listing = listing(
        Tier::Baseline,
        r#"(func (param i32) (result i32)
  (block (block (br_table 0 1 0 1 (local.get 0))) (return (i32.const 10)))
  (i32.const 20))"#,
    );
    insta::assert_snapshot!(listing);
}

#[test]
fn handlers() {
    let listing = listing(
        Tier::Interp,
        r#"(func (export "f") (result i32) (i32.clz (i32.const 1)))"#,
    );
    insta::assert_snapshot!(listing);
}

#[test]
fn mir_lir_and_code() {
    let listing = listing(
        Tier::Optimizing,
        r#"(memory 1) (func $square (param i32) (result i32) (i32.mul (local.get 0) (local.get 0)))
  (func (export "f") (param i32) (result i32) (local $i i32) (local $sum i32)
  (loop (local.set $sum (i32.add (local.get $sum) (call $square (i32.load (i32.shl (local.get $i) (i32.const 2))))))
        (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 100))))
  (i32.add (local.get $sum) (i32.load offset=8 (local.get 0))))"#,
    );
    insta::assert_snapshot!(listing);
}

#[test]
fn a_function_that_starts_with_inlined_code_has_its_own_heading() {
    let fields = "(global (mut i32) (i32.const 0)) (func $get (result i32) global.get 0) (func (result i32) call $get)";
    assert_eq!(
        listing(Tier::Optimizing, fields)
            .matches("\nfunction 1\nmir")
            .count(),
        1
    );
    assert_eq!(
        listing(Tier::Tiered, fields)
            .matches("\nfunction 1\n")
            .count(),
        3
    );
}

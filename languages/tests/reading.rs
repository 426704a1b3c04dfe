//! Files as users bring them.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tierdiff_languages::wasm::{Binary, Case, Link, Step, ValType, Value, boundary};

const MODULE: &str = r#"(module ;; déjà vu
  (import "env" "log" (func (param i32) (result f64)))
  (import "env" "memory" (memory 1))
  (table 2 funcref) (elem (i32.const 0) 1) (data "passive")
  (global (mut i64) (i64.const -1))
  (func (export "add") (param i32 i32) (result i32) (i32.add (local.get 0) (local.get 1)))
  (func (export "go") (data.drop 0) (drop (call 0 (i32.load8_s offset=3 (i32.const 0))))))"#;

fn binary() -> Binary {
    Case::from_text(MODULE).unwrap().lone_module.unwrap()
}

#[test]
fn every_way_of_saving_a_module_gives_one_script() {
    let clean = Case::from_text(MODULE).unwrap().script;
    let marked = format!("\u{feff}{}", MODULE.replace('\n', "\r\n"));
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let printed = binary().to_text().unwrap().into_bytes();
    for bytes in [
        marked.into_bytes(),
        utf16,
        printed,
        binary().bytes().to_vec(),
    ] {
        assert_eq!(Case::from_bytes(bytes).unwrap().script, clean);
    }
}

#[test]
fn any_valid_module_can_be_printed() {
    let chain = "i32.const 1 ".to_owned() + &"i32.eqz ".repeat(200_000);
    for body in [
        &*chain,
        "try (result i32) i32.const 1 catch_all i32.const 2 end",
    ] {
        let case = Case::from_text(&format!("(module (func (result i32) {body}))")).unwrap();
        let text = case.lone_module.unwrap().to_text().unwrap();
        assert!(Case::from_text(&text).unwrap().script == case.script);
    }
}

#[test]
fn a_tree_encodes_to_the_bytes_that_it_came_from() {
    let binary = binary();
    assert_eq!(
        Binary::from_module((**binary.module().unwrap()).clone()),
        binary
    );
}

#[test]
fn a_lone_module_gets_stand_ins_and_boundary_values() {
    let steps = Case::from_text(MODULE).unwrap().script.steps;
    let Step::Instantiate { imports, .. } = &steps[1] else {
        panic!("{:?}", steps[1]);
    };
    assert!(matches!(
        imports[..],
        [Link::Logger { .. }, Link::Export { .. }]
    ));
    let calls: Vec<_> = steps.iter().map(ToString::to_string).collect();
    assert!(calls.contains(&"add(i32:-2147483648, i32:-1)".into()));
    assert_eq!(calls[calls.len() - 3..], ["go()", "global 0", "memory"]);
}

#[test]
fn imports_beyond_the_oracle_get_stand_ins_too() {
    let text = r#"(module (rec (type $s (struct)) (type $f (func (param v128) (result (ref $s)))))
        (import "a" "f" (func (type $f))) (import "a" "g" (func (result v128 anyref)))
        (import "a" "t" (tag (param i32))) (import "a" "v" (global v128))
        (import "a" "m" (memory i64 1)) (import "a" "x" (table 1 anyref)))"#;
    let script = Case::from_text(text).unwrap().script;
    assert_eq!(script.binaries().count(), 2);
    script
        .binaries()
        .for_each(|binary| binary.validate().unwrap());
}

#[test]
fn bad_text_is_refused_with_its_place_and_cause() {
    for (text, cause) in [
        ("", "line 1, column 1"),
        (
            "(module\n  (func (i32.nope)))",
            "line 2, column 10: unknown operator",
        ),
        (
            "(module (func (result i32)))",
            "invalid module: type mismatch",
        ),
        ("(module)\n(invoke \"f\")", "line 2, column 2: no function"),
        ("(assert_return (invoke \"f\"))", "no such module"),
        (
            "(module (func (export \"f\") (param i32))) (invoke \"f\")",
            "do not fit",
        ),
        (
            "(module) (module (import \"a\" \"b\" (func)))",
            "unknown import",
        ),
    ] {
        let message = Case::from_text(text).unwrap_err();
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn literals_read_back_as_their_bits() {
    for ty in ValType::NUMBERS {
        for &bits in boundary::values(ty) {
            let value = Value::new(ty, bits);
            let literal = value.literal();
            let text =
                format!(r#"(module (func (export "f") (param {ty}))) (invoke "f" ({literal}))"#);
            let steps = Case::from_text(&text).unwrap().script.steps;
            assert!(
                matches!(&steps[1], Step::Call(call) if call.args == [value]),
                "{literal}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_bytes_are_read_only_if_valid(at: Index, byte: u8, cut: bool) {
        let mut bytes = binary().bytes().to_vec();
        let at = 1 + at.index(bytes.len() - 1);
        if cut { bytes.truncate(at) } else { bytes[at] = byte }
        let mut validator = wasmparser::Validator::new_with_features(wasmparser::WasmFeatures::all());
        let valid = validator.validate_all(&bytes).is_ok();
        match Case::from_bytes(bytes) {
            Ok(_) => prop_assert!(valid),
            Err(cause) => prop_assert_eq!(cause.starts_with("invalid module"), !valid, "{}", cause),
        }
    }
}

#[test]
fn a_tiny_float_is_printed_with_an_exponent() {
    let case = Case::from_text("(module (global f64 (f64.const 5e-324)))").unwrap();
    let text = case.lone_module.unwrap().to_text().unwrap();
    assert!(text.contains("0x1.p-1074 (;=5e-324;)"), "{text}");
}

//! Each named fault gives a wrong result in the tiers that it should, and only when it is on.

use tierdiff_jit_wasm::{Fault, Runtime, Settings, Tier};
use tierdiff_languages::wasm::Case;

use crate::{check, failures};

/// A function of one parameter with an argument and the right result, and the tiers that go wrong.
fn witness(fault: Fault) -> ([&'static str; 5], &'static [Tier]) {
    let baseline: &[Tier] = &[Tier::Baseline];
    match fault {
        Fault::ClzWidth => (["i32", "i32", "local.get 0 i32.clz", "1", "31"], Tier::ALL),
        Fault::RotateMask => (
            [
                "i64",
                "i64",
                "local.get 0 i64.const 33 i64.rotl",
                "1",
                "0x200000000",
            ],
            baseline,
        ),
        Fault::Imm32Sign => (
            [
                "i64",
                "i64",
                "local.get 0 i64.const 0x80000000 i64.or",
                "1",
                "0x80000001",
            ],
            baseline,
        ),
        Fault::FloatNeParity => (
            ["f64", "i32", "local.get 0 local.get 0 f64.ne", "nan", "1"],
            Tier::ALL,
        ),
        Fault::LazyLocal => (
            [
                "i32",
                "i32",
                "local.get 0 i32.const 2 local.set 0",
                "1",
                "1",
            ],
            baseline,
        ),
        Fault::DivShift => (
            [
                "i32",
                "i32",
                "local.get 0 i32.const 4 i32.div_s",
                "-7",
                "-1",
            ],
            baseline,
        ),
    }
}

#[test]
fn each_fault_shows_on_its_own_witness_and_on_no_other() {
    for &witnessed in Fault::ALL {
        let ([param, result, body, argument, expected], tiers) = witness(witnessed);
        let text = format!(
            r#"(module (func (export "f") (param {param}) (result {result}) {body}))
               (assert_return (invoke "f" ({param}.const {argument})) ({result}.const {expected}))"#
        );
        check(&text);
        let case = Case::from_text(&text).unwrap();
        for &fault in Fault::ALL {
            for tier in Tier::ALL {
                let settings = Settings {
                    fault: Some(fault),
                    ..Settings::default()
                };
                let is_wrong =
                    !failures(&case, &mut Runtime::new(*tier, settings).unwrap()).is_empty();
                let should_be = fault == witnessed && tiers.contains(tier);
                assert_eq!(
                    is_wrong, should_be,
                    "{fault} in {tier:?}, on the witness of {witnessed}"
                );
            }
        }
    }
}

//! The text of settings, and their variation.

use std::collections::HashSet;

use tierdiff_jit_wasm::{Fault, Settings, Tier};
use tierdiff_languages::wasm::Case;

use crate::{failures, runtime};

#[test]
fn varied_settings_come_back_from_their_text() {
    let mut texts = HashSet::new();
    for seed in 0..600 {
        let settings = Settings::varied(
            seed,
            Fault::ALL
                .get(seed as usize % (2 * Fault::ALL.len()))
                .copied(),
        );
        assert_eq!(settings.to_string().parse(), Ok(settings.clone()));
        texts.insert(settings.to_string());
    }
    for word in [
        "default",
        "features=none",
        "registers=3",
        "off=licm",
        "convention=microsoft",
        "thresholds=1+1",
    ] {
        assert!(texts.iter().any(|text| text.contains(word)), "{word}");
    }
    let text = "features=none registers=4 off=gvn+licm convention=microsoft thresholds=7+0 fuel=12 verify=on fault=dead-trap";
    assert_eq!(text.parse::<Settings>().unwrap().to_string(), text);
}

#[test]
fn a_bad_setting_is_named() {
    for word in [
        "registers",
        "registers=many",
        "off=licm+",
        "features=mmx",
        "thresholds=3",
        "fault=x",
        "colour=red",
    ] {
        let error = format!("fuel=1 {word}")
            .parse::<Settings>()
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with(&format!("`{word}` is no setting")),
            "{error}"
        );
    }
}

#[test]
fn one_runtime_goes_through_many_settings() {
    let case = Case::from_text(
        r#"(module (import "spectest" "print_i32_f32" (func $print (param i32 f32))) (memory 1)
             (func (export "f") (param i32) (result i32)
               (loop (call $print (local.get 0) (f32.floor (f32.convert_i32_u (local.get 0))))
                     (memory.fill (local.get 0) (i32.popcnt (local.get 0)) (i32.const 1))
                     (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
               (i32.load (i32.const 4))))
           (assert_return (invoke "f" (i32.const 20)) (i32.const 0x03020201))"#,
    )
    .unwrap();
    let expected = case
        .script
        .run(&mut runtime(Tier::Interp, "default"))
        .unwrap();
    for &tier in Tier::ALL {
        let mut runtime = runtime(tier, "default");
        for settings in (0..100).map(|seed| Settings::varied(seed, None)) {
            runtime.configure(&settings).unwrap();
            assert_eq!(
                case.script.run(&mut runtime).unwrap(),
                expected,
                "{tier:?} with {settings}"
            );
            assert!(runtime.ran_in_tier() && failures(&case, &mut runtime).is_empty());
        }
    }
}

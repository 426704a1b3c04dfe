//! Reproducers that need no tierdiff. An engine is made to look wrong by holding it to the results
//! of another module, so these tests need no real bug.

use crate::sandbox::{Ran, Sandbox, TIERDIFF};
use std::process::Command;
use tierdiff::languages::wasm::Case;
use tierdiff::wasm::Wasm;
use tierdiff::{Host, Language, Setup, Standalone, Tester, Trial};

fn module(code: &str) -> Case {
    let text = format!(
        r#"(module
          (import "env" "log" (func $log (param f64 i64) (result i64)))
          (memory (export "m") 1) (global $g (export "*/ g\n") (mut i64) (i64.const 0))
          (func (export "f") (result f32) {code} (f32.const nan:0x1)))"#
    );
    Case::from_text(&text).unwrap()
}

/// What a module does, and how its difference from one that does nothing is told.
const EFFECTS: [(&str, &str); 7] = [
    ("(return (f32.const -0))", "f(): expected NaN, got -0"),
    (
        "(return (f32.const nan:0x2))",
        "expected 2139095041, got 2139095042",
    ),
    ("unreachable", "expected a return, got a trap"),
    (
        "(drop (call $log (f64.const 0.5) (i64.const 2)))",
        "got env.log,0.5,2",
    ),
    ("(global.set $g (i64.const -1))", "expected 0, got -1"),
    (
        "(i32.store8 (i32.const 65528) (i32.const 7))",
        "memory at 65528: expected 0, got 7",
    ),
    (
        "(drop (memory.grow (i32.sub (i32.const 2) (memory.size))))",
        "expected 65536, got 131072",
    ),
];

fn standalones(engine: &str) -> impl Iterator<Item = (Standalone, &'static str)> {
    let setup = Setup::new(Host::with_program(TIERDIFF));
    let tester = Tester::<Wasm>::open(&engine.parse().unwrap(), &setup).unwrap();
    let tier = tester.tiers()[0];
    let innocent = tester.trial(module("")).unwrap();
    assert_eq!(tester.standalone(&innocent, tier).unwrap(), None);
    EFFECTS.into_iter().map(move |(code, told)| {
        let actual = std::sync::Arc::into_inner(tester.trial(module(code)).unwrap()).unwrap();
        let reference = innocent.reference.clone();
        let trial = Trial {
            reference,
            ..actual
        };
        (tester.standalone(&trial, tier).unwrap().expect(code), told)
    })
}

fn check_shell(engine: &str) {
    for (Standalone { files, command }, told) in standalones(engine) {
        let sandbox = Sandbox::new();
        sandbox.write(&files[0].0, &files[0].1);
        assert_eq!(command[1..], ["bug.js"], "no flag is needed");
        let mut shell = Command::new(&command[0]);
        let ran = shell.arg("bug.js").current_dir(sandbox.path("")).output();
        assert_ne!(Ran::from(ran.unwrap()).prints(told).status, Some(0));
    }
}

#[test]
#[ignore = "needs jsc"]
fn jsc() {
    check_shell("jsc:omg");
}

#[test]
#[ignore = "needs jsc"]
fn a_nan_is_not_passed_through_javascript() {
    let setup = Setup::new(Host::with_program(TIERDIFF));
    let tester = Tester::<Wasm>::open(&"jsc:ipint".parse().unwrap(), &setup).unwrap();
    let [claimed, actual] = [0, 1].map(|addend| {
        let text = format!(
            r#"(module (func (export "f") (param f32) (result i32)
                 (i32.add (i32.reinterpret_f32 (local.get 0)) (i32.const {addend}))))
               (invoke "f" (f32.const nan:0x1))"#
        );
        Wasm::expect(Case::from_text(&text).unwrap()).unwrap()
    });
    let reference = claimed.reference;
    let trial = Trial {
        reference,
        ..actual
    };
    let standalone = tester.standalone(&trial, tester.tiers()[0]).unwrap();
    let script = String::from_utf8(standalone.unwrap().files.remove(0).1).unwrap();
    assert!(script.contains("bits(2139095041), 2139095041)"), "{script}");
}

#[test]
#[ignore = "needs js102 or a later SpiderMonkey"]
fn spidermonkey() {
    check_shell("spidermonkey:ion");
}

#[test]
#[ignore = "needs Python's wasmtime package"]
fn wasmtime() {
    for (Standalone { files, command }, _) in standalones("wasmtime:cranelift-unoptimized-sse4") {
        assert_eq!(command, ["wasmtime", "wast", "bug.wast"]);
        let sandbox = Sandbox::new();
        sandbox.write(&files[0].0, &files[0].1);
        sandbox
            .run("run bug.wast --engine wasmtime:cranelift")
            .exits(1)
            .prints("fail");
    }
}

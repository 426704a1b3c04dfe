//! `run`, `exec` and `disasm` on the core.

use crate::sandbox::Sandbox;

const CLZ: &str = r#"(module
  (func (export "clz") (param i32) (result i32) (i32.clz (local.get 0))))"#;

const ASSERTIONS: &str = r#"(module
  (func $deep (export "deep") (call $deep))
  (func (export "one") (result i32) (i32.const 1)))
(assert_exhaustion (invoke "deep") "call stack exhausted")
(assert_return (invoke "one") (i32.const 1))"#;

#[test]
fn a_disagreement_is_shown_with_its_first_difference() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "My File.WAT",
        format!("\u{feff}{}", CLZ.replace('\n', "\r\n")),
    );
    sandbox
        .run("run 'My File.WAT'")
        .exits(0)
        .prints("agree: oracle, interp, baseline");
    let ran = sandbox.run("run 'My File.WAT' --fault clz-width").exits(1);
    ran.prints("first difference: clz(i32:0)")
        .prints("expected i32:32")
        .prints("got i32:64");
}

#[test]
fn a_bad_file_is_named_and_the_others_still_run() {
    let sandbox = Sandbox::new();
    sandbox.write("good.wat", CLZ);
    sandbox.write("cut.wasm", b"\0asm\x01\0\0\0\x01\x04\x01");
    sandbox.write("invalid.wat", "(module (func (result i32)))");
    sandbox.write("notes.txt", CLZ);
    for (file, cause) in [
        ("cut.wasm", "unexpected end"),
        ("invalid.wat", "type mismatch"),
        ("absent.wast", "No such file"),
        ("notes.txt", ".wat"),
    ] {
        let ran = sandbox.run(&format!("run {file} good.wat"));
        ran.prints("agree").fails_with(&[file, cause]);
        for command in ["exec", "disasm"] {
            sandbox
                .run(&format!("{command} {file} --tier baseline"))
                .fails_with(&[file, cause]);
        }
    }
}

#[test]
fn a_files_own_assertions_are_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("true.wast", ASSERTIONS);
    let ran = sandbox.run("run true.wast").exits(0);
    ran.prints("agree: oracle, interp")
        .prints("assertions hold: oracle, interp");
    sandbox.write(
        "false.wast",
        ASSERTIONS.replace(r#""one") (i32.const 1)"#, r#""one") (i32.const 2)"#),
    );
    let ran = sandbox.run("run false.wast").exits(1);
    ran.prints("1 assertion fails: oracle, interp")
        .prints("line 5: expected i32:2, got i32:1");
    sandbox
        .run("exec false.wast --tier interp")
        .exits(1)
        .prints("line 5");
}

#[test]
fn what_cannot_be_settled_is_no_alarm() {
    let sandbox = Sandbox::new();
    sandbox.write("deep.wat", r#"(module (func $f (export "f") (call $f)))"#);
    sandbox
        .run("run deep.wat")
        .exits(0)
        .prints("inconclusive: interp")
        .prints("stack exhausted");

    let endless = r#"(module (func (export "f") (param i32)
      (loop (br_if 0 (i32.eq (local.get 0) (i32.const 1))))))"#;
    sandbox.write("loop.wat", endless);
    sandbox
        .run("run loop.wat")
        .exits(0)
        .prints("left out: 1, such as f(i32:1)")
        .prints("agree");
    sandbox
        .run("exec loop.wat --tier baseline")
        .exits(0)
        .prints("f(i32:0) => ok");

    let simd = r#"(module (func (export "f") (drop (v128.const i64x2 0 0))))"#;
    sandbox.write("simd.wat", simd);
    sandbox
        .run("run simd.wat")
        .exits(0)
        .prints("unsupported: interp, baseline");
    sandbox
        .run("exec simd.wat --tier interp")
        .fails_with(&["simd.wat", "SIMD"]);
}

#[test]
fn exec_prints_the_same_on_every_tier() {
    let sandbox = Sandbox::new();
    let module = r#"(module (import "env" "log" (func $log (param i64)))
      (func (export "f") (result i32) (call $log (i64.const -1)) (i32.const 7))
      (func (export "g") unreachable))"#;
    sandbox.write("m.wat", module);
    sandbox.write("start.wat", "(module (func unreachable) (start 0))");
    for tier in ["oracle", "interp", "baseline"] {
        let ran = sandbox.run(&format!("exec m.wat --tier {tier}")).exits(0);
        let expected = "host call env.log(i64:-1)\nf() => i32:7\ng() => trap: unreachable\n";
        assert_eq!(ran.stdout, expected);
        let ran = sandbox.run(&format!("exec start.wat --tier {tier}"));
        ran.exits(1).prints("instantiation => trap");
    }
    sandbox
        .run("exec m.wat --tier turbo")
        .fails_with(&["turbo", "interp"]);
}

#[test]
fn disasm_shows_source_and_machine_code() {
    let sandbox = Sandbox::new();
    sandbox.write("m.wat", CLZ);
    let right = sandbox.run("disasm m.wat --tier baseline").exits(0);
    let right = right.prints("i32.clz").prints("ret");
    let faulty = sandbox.run("disasm m.wat --tier baseline --fault clz-width");
    assert_ne!(faulty.exits(0).stdout, right.stdout);
    sandbox
        .run("disasm m.wat --tier oracle")
        .fails_with(&["oracle", "baseline"]);
}

#[test]
fn what_a_run_leaves_unchecked_is_told() {
    let sandbox = Sandbox::new();
    let too_large = r#"(module (memory 60000) (func (export "f") (result i32) (i32.const 1)))
        (assert_return (invoke "f") (i32.const 2))"#;
    sandbox.write("large.wast", too_large);
    sandbox
        .run("run large.wast")
        .exits(0)
        .prints("but 2 went unchecked: oracle, interp");
    sandbox.write(
        "typed.wat",
        r#"(module (func (export "v") (param anyref)))"#,
    );
    sandbox.run("run typed.wat").prints("exports not called");
}

#[test]
fn the_core_refuses_vectors_without_a_verdict() {
    let sandbox = Sandbox::new();
    let body = "(i32x4.extract_lane 1 (i32x4.splat (i32.const 7)))";
    sandbox.write(
        "v.wat",
        format!(r#"(module (func (export "f") (result i32) {body}))"#),
    );
    sandbox
        .run("exec v.wat --tier oracle")
        .exits(0)
        .prints("i32:7");
    sandbox.run("run v.wat").prints("unsupported");
    sandbox
        .run("disasm v.wat --tier baseline")
        .fails_with(&["SIMD"]);
}

//! `tierdiff minimize`, and the findings of campaigns that minimise.

use crate::sandbox::{Sandbox, eventually};
use std::collections::HashSet;
use tierdiff::Language;
use tierdiff::minimize::Reducer;
use tierdiff::wasm::Wasm;

const TIERS: &str = "--engine core:interp,baseline";

/// Under `rotate-mask` the divisor is zero, so one bug shows in two ways.
const TWO_SYMPTOMS: &str = r#"(module
  (global $one (mut i64) (i64.const 1))
  (func $noise (param i32) (result i32) (i32.mul (local.get 0) (i32.const 3)))
  (func (export "trap") (result i64)
    (drop (call $noise (i32.const 4)))
    (i64.div_u (i64.const 9)
      (i64.shr_u (i64.rotl (global.get $one) (i64.const 40)) (i64.const 32)))))"#;

const BEYOND_THE_ORACLE: &str = r#"(module
  (rec (type $pair (struct (field i32) (field v128))) (type $unused (array i8)))
  (import "env" "log" (func $log (param v128)))
  (tag $oops (param i32))
  (func $keep (param v128) (result v128)
    (block $caught (result i32)
      (try_table (catch $oops $caught) (call $log (local.get 0)) (throw $oops (i32.const 1)))
      unreachable)
    (struct.get $pair 1 (struct.new $pair (i16x8.q15mulr_sat_s (local.get 0) (local.get 0)))))
  (func (export "f") (param i32) (result i32)
    (return_call $other (i32x4.extract_lane 1 (call $keep (i32x4.splat (local.get 0))))))
  (func $other (param i32) (result i32) (i32.add (local.get 0) (i32.const 1))))"#;

const SCRIPT: &str = r#"
(module $unrelated (func (export "id") (param i32) (result i32) (local.get 0)))
(assert_return (invoke "id" (i32.const 1)) (i32.const 1))
(module $library (func (export "turn") (param i64) (result i64) (i64.rotl (local.get 0) (i64.const 40))))
(register "library")
(module (import "library" "turn" (func $turn (param i64) (result i64)))
  (func $forever (export "forever") (call $forever))
  (func (export "f") (param i64) (result i64) (i64.add (call $turn (local.get 0)) (i64.const 1))))
(assert_exhaustion (invoke "forever") "call stack exhausted")
(assert_return (invoke "f" (i64.const 0)) (i64.const 1))
(assert_return (invoke "f" (i64.const 1)) (i64.const 0x10000000001))"#;

fn size(sandbox: &Sandbox, file: &str) -> [usize; 3] {
    <Wasm as Language>::Reducer::size(&Wasm::read(&sandbox.path(file)).unwrap())
}

#[test]
fn each_bug_is_a_finding_or_two_whose_signature_can_be_recomputed() {
    for (fault, operator) in [
        ("clz-width", "clz"),
        ("div-shift", "div_s"),
        ("lazy-local", "local."),
        ("rotate-mask", "rot"),
    ] {
        let sandbox = Sandbox::new();
        let engine = format!("{TIERS} --fault {fault}");
        sandbox
            .run(&format!(
                "fuzz --lang wasm {engine} --cases 60 --seed 1 --out out"
            ))
            .exits(1);
        let findings = sandbox.table("out/findings.csv");
        assert!(findings.len() <= 2, "{fault}: {findings:?}");
        assert!(
            findings
                .iter()
                .any(|finding| finding["hits"].parse::<u32>().unwrap() > 5)
        );
        for finding in findings {
            let reproducer = format!("out/{}", finding["reproducer"]);
            assert!(
                sandbox.read(&reproducer).contains(operator),
                "{fault}: {finding:?}"
            );
            let report = sandbox.read(&reproducer.replace("minimal.wat", "report.md"));
            assert!(
                report.contains(sandbox.read(&reproducer).trim()) && report.contains("expected")
            );
            let folder = format!("out/findings/{}", finding["id"]);
            let command = report
                .lines()
                .find_map(|line| line.strip_prefix("tierdiff run minimal.wat"))
                .unwrap();
            sandbox.run(&format!("run {reproducer} {command}")).exits(1);
            let again = sandbox.run(&format!("minimize {folder} -o again.wat {TIERS} {command}"));
            again
                .exits(0)
                .prints(&format!("signature: {}\n", finding["signature"]));
        }
    }
}

#[test]
fn a_generated_case_shrinks_to_its_operator_in_every_format() {
    let sandbox = Sandbox::new();
    sandbox
        .run("fuzz --lang wasm --fault rotate-mask --cases 20 --seed 1 --no-minimize --out out")
        .exits(1);
    let case = format!("out/{}", sandbox.table("out/findings.csv")[0]["reproducer"]);
    let before = std::fs::read(sandbox.path(&case)).unwrap();
    assert!(size(&sandbox, &case)[0] > 1_000);
    for out in ["small.wasm", "small.WAT", "small.wast"] {
        sandbox
            .run(&format!(
                "minimize {case} -o {out} {TIERS} --fault rotate-mask"
            ))
            .exits(0)
            .prints(": 3 instructions");
        sandbox
            .run(&format!("run {out} --fault rotate-mask"))
            .exits(1)
            .prints("wrong: baseline");
        sandbox.run(&format!("run {out}")).exits(0);
    }
    assert_eq!(std::fs::read(sandbox.path(&case)).unwrap(), before);
}

#[test]
fn a_false_trap_stays_one() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wat", TWO_SYMPTOMS);
    sandbox
        .run("minimize in.wat -o out.wat --fault rotate-mask")
        .exits(0)
        .prints("/false-trap/");
    let reduced = sandbox.read("out.wat");
    assert!(
        reduced.contains("div_u") && !reduced.contains("mul"),
        "{reduced}"
    );
}

#[test]
fn a_script_loses_its_other_modules_and_steps() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wast", SCRIPT);
    sandbox
        .run("minimize in.wast -o out.wast --fault rotate-mask")
        .exits(0)
        .prints(": 3 instructions");
    assert_eq!(sandbox.read("out.wast").matches("(module").count(), 1);
    sandbox
        .run("run out.wast --fault rotate-mask")
        .exits(1)
        .prints("1 assertion fails: baseline");
    sandbox
        .run("minimize in.wast -o out.wat --fault rotate-mask")
        .fails_with(&["out.wat", ".wast"]);
}

#[test]
fn a_command_sees_each_candidate_once_and_they_only_get_smaller() {
    let sandbox = Sandbox::new();
    sandbox.write("my case.wat", BEYOND_THE_ORACLE);
    std::fs::create_dir(sandbox.path("seen")).unwrap();
    // As for C-Reduce, it takes the file by its name, and ignores its argument.
    let seen = sandbox.path("seen").display().to_string();
    let script = format!(
        r#"cmp 'my case.wat' "$1" && cp "$1" "{seen}/$(ls "{seen}" | wc -l).wat" && grep -q q15mulr "$1""#
    );
    sandbox.write_script("check.sh", &script);
    sandbox
        .run("minimize 'my case.wat' -o out.wat --check ./check.sh --jobs 1")
        .exits(0)
        .prints(": 3 instructions");
    let reduced = sandbox.read("out.wat");
    assert!(
        reduced.contains("q15mulr") && !reduced.contains("struct") && !reduced.contains("tag"),
        "{reduced}"
    );

    let (mut texts, mut best) = (HashSet::new(), size(&sandbox, "my case.wat"));
    // The first four runs are of the input.
    for number in 4..std::fs::read_dir(sandbox.path("seen")).unwrap().count() {
        let name = format!("seen/{number}.wat");
        assert!(
            size(&sandbox, &name) < best && texts.insert(sandbox.read(&name)),
            "{name}"
        );
        if sandbox.read(&name).contains("q15mulr") {
            best = size(&sandbox, &name);
        }
    }
    assert_eq!(best, size(&sandbox, "out.wat"));
}

#[test]
fn what_cannot_be_reduced_is_told_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("in.wat", TWO_SYMPTOMS);
    let marker = sandbox.path("ran").display().to_string();
    sandbox.write_script("once.sh", &format!(r#"mkdir "{marker}""#));
    for (arguments, cause) in [
        ("in.wat -o out.wat", "does not fail"),
        ("in.wat -o out.wat --check false", "does not exit with 0"),
        ("in.wat -o out.wat --check ./once.sh", "only sometimes"),
        ("in.wat -o out.wat --check ./missing.sh", "cannot start"),
        ("in.wat -o ./in.wat --fault rotate-mask", "never changed"),
        (
            "in.wat -o out.txt --fault rotate-mask",
            "is written as .wasm",
        ),
        (
            "in.wat -o missing/out.wat --fault rotate-mask",
            "missing/out.wat",
        ),
        (". -o out.wat", "not that of a finding"),
    ] {
        sandbox
            .run(&format!("minimize {arguments}"))
            .fails_with(&[cause]);
    }
    assert!(!sandbox.path("out.wat").exists());
    assert_eq!(sandbox.read("in.wat"), TWO_SYMPTOMS);
}

#[test]
fn the_saved_file_still_fails_and_has_one_call() {
    let sandbox = Sandbox::new();
    let stores =
        "(func (export \"f\") (param i32) (i32.store (i32.const 0) (i32.clz (local.get 0))))";
    sandbox.write("in.wat", format!("(module (memory 1) {stores})"));
    sandbox
        .run("minimize in.wat -o out.wast --fault clz-width")
        .exits(0);
    assert_eq!(sandbox.read("out.wast").matches("(assert_").count(), 1);
    sandbox.run("run out.wast --fault clz-width").exits(1);

    sandbox.write("in.wast", SCRIPT);
    let by_assertion = "minimize in.wast -o other.wast --check 'grep -q assert_exhaustion'";
    sandbox
        .run(by_assertion)
        .fails_with(&["once tierdiff has written it out"]);
}

#[test]
fn a_findings_files_are_never_overwritten() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("finding")).unwrap();
    sandbox.write("finding/minimal.wat", TWO_SYMPTOMS);
    sandbox.write("finding/case.wasm", "precious");
    let ran = sandbox.run("minimize finding -o finding/case.wasm --fault rotate-mask");
    ran.fails_with(&["never changed"]);
    assert_eq!(sandbox.read("finding/case.wasm"), "precious");
}

#[test]
fn a_kill_leaves_the_best_result_so_far() {
    let sandbox = Sandbox::new();
    sandbox
        .run("gen --lang wasm --count 1 --seed 1 --out .")
        .exits(0);
    sandbox.write_script("slow.sh", r#"sleep 0.05; test "$(wc -c <"$1")" -gt 2000"#);
    let mut running = sandbox
        .command("minimize 0.wasm -o out.wasm --check ./slow.sh")
        .spawn()
        .unwrap();
    let length = |name| std::fs::metadata(sandbox.path(name)).map_or(u64::MAX, |file| file.len());
    eventually(|| length("out.wasm") < length("0.wasm"));
    running.kill().unwrap();
    running.wait().unwrap();
    assert!(length("out.wasm") > 2000 && size(&sandbox, "out.wasm") < size(&sandbox, "0.wasm"));
}

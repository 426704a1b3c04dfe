//! `tierdiff check`, and the blame that falls on the oracle.

use crate::sandbox::{Row, Sandbox};
use std::path::Path;

const CLZ: &str = r#"(module (func (export "f") (result i64) i64.const 1 i64.clz))"#;

/// The rows of a check that ends with this status.
fn rows(arguments: &str, status: i32) -> Vec<Row> {
    let sandbox = Sandbox::new();
    let arguments = format!("check {arguments} --out 'the table.csv'");
    sandbox.run(&arguments).exits(status);
    sandbox.table("the table.csv")
}

fn failures(arguments: &str) -> Vec<Row> {
    let mut rows = rows(arguments, 1);
    rows.retain(|row| row["verdict"] != "agree");
    rows
}

#[test]
fn without_a_fault_every_width_holds() {
    let rows = rows("widths", 0);
    for row in &rows {
        assert!(row["verdict"] == "agree" && row["runs"] != "0", "{row:?}");
    }
    for (tier, operation, at_least) in [
        ("masm", "compare8_less", 5 << 16),
        ("masm", "add8_in_memory", 2 << 16),
        ("masm", "sign_extend16_to64", 3 << 16),
        ("baseline", "i64.load16_s", 1 << 16),
        ("references", "i32.extend16_s", 1 << 16),
    ] {
        let is_it = |row: &&Row| row["tier"] == tier && row["operation"] == operation;
        let row = rows.iter().find(is_it).unwrap();
        assert_eq!(row["coverage"], "exhaustive", "{row:?}");
        assert!(row["runs"].parse::<u64>().unwrap() >= at_least, "{row:?}");
    }
}

#[test]
fn each_fault_of_an_operation_is_pinned_on_that_operation() {
    for (fault, only, tier, operation, detail) in [
        (
            "clz-width",
            "leading",
            "masm",
            "count_leading_zeros32",
            "in a register (of 0x",
        ),
        (
            "rotate-mask",
            "rotate_left",
            "masm",
            "rotate_left64",
            "as a constant",
        ),
        ("imm32-sign", "xor", "masm", "xor64", "as a constant"),
        ("float-ne-parity", "f64.ne", "interp", "f64.ne", "NaN"),
        (
            "div-shift",
            "i32.div",
            "baseline",
            "i32.div_s",
            "as local, constant",
        ),
    ] {
        let failures = failures(&format!("widths --fault {fault} --only {only}"));
        let row = &failures[0];
        let seen = [&row["tier"], &row["operation"], &row["blame"]];
        assert_eq!(seen, [tier, operation, "jit"], "{fault}");
        assert!(row["details"].contains(detail), "{row:?}");
    }
}

#[test]
fn a_faulty_oracle_is_blamed_by_the_check() {
    let failures = failures("widths --fault oracle-clz-mask --only z");
    for row in &failures {
        assert_eq!([&row["blame"], &row["width"]], ["oracle", "64"], "{row:?}");
    }
    for tier in ["references", "masm", "interp", "baseline"] {
        assert!(failures.iter().any(|row| row["tier"] == tier), "{tier}");
    }
}

#[test]
fn a_faulty_oracle_is_blamed_by_run() {
    let sandbox = Sandbox::new();
    sandbox.write("m.wat", CLZ);
    sandbox.run("run m.wat").exits(0);
    let ran = sandbox.run("run m.wat --fault oracle-clz-mask").exits(1);
    let ran = ran
        .prints("the oracle is at fault")
        .prints("bit by bit i64:63");
    assert!(!ran.stdout.contains("wrong"), "{}", ran.stdout);
}

#[test]
fn a_campaign_suspects_the_oracle_only_when_it_is_faulty() {
    for (fault, suspected) in [("oracle-clz-mask", "true"), ("clz-width", "false")] {
        let sandbox = Sandbox::new();
        let arguments = format!("fuzz --lang wasm --cases 30 --seed 1 --fault {fault} --out out");
        sandbox.run(&arguments).exits(1);
        for finding in sandbox.table("out/findings.csv") {
            assert_eq!(finding["oracle_suspected"], suspected, "{finding:?}");
        }
    }
}

#[test]
fn without_a_fault_both_conventions_hold() {
    let rows = rows("abi", 0);
    assert!(rows.iter().all(|row| row["verdict"] == "agree"));
    let is_hard = |row: &&Row| row["operation"].ends_with('}') && row["operation"].len() > 90;
    let tiers = rows.iter().filter(is_hard).map(|row| &row["tier"]);
    assert_eq!(std::collections::BTreeSet::from_iter(tiers).len(), 4);
}

#[test]
fn each_fault_of_a_convention_is_named_for_what_it_breaks() {
    for (fault, detail, is_microsoft_only) in [
        ("abi-argument-register", "argument", true),
        ("abi-struct-result", "result field", true),
        ("abi-callee-saved", "callee-saved rsi", true),
        ("abi-half-vector", "callee-saved xmm6", true),
        ("abi-shadow-space", "shadow space", true),
        ("abi-stack-alignment", "stack alignment", false),
        ("abi-frame-link", "frame walk", false),
    ] {
        let failures = failures(&format!("abi --fault {fault}"));
        let is_named = |row: &Row| row["details"].starts_with(detail);
        assert!(failures.iter().any(is_named), "{fault}: {failures:?}");
        let all_microsoft = failures.iter().all(|row| row["tier"].contains("win64"));
        assert_eq!(all_microsoft, is_microsoft_only, "{fault}");
    }
}

#[test]
fn a_crash_is_the_verdict_of_one_row() {
    let rows = rows("abi --fault abi-struct-result --only 'fn()'", 1);
    let verdicts = Vec::from_iter(rows.iter().map(|row| &row["verdict"]));
    assert_eq!(verdicts, ["agree", "crash", "wrong", "crash"]);
    assert!(rows[2]["details"].starts_with("result field 0"));
}

#[test]
fn the_table_goes_to_standard_output_or_replaces_only_an_earlier_table() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("check widths --only i32.clz").exits(0);
    let table = ran.warns("Nothing is wrong").stdout;
    for _ in 0..2 {
        let ran = sandbox.run("check widths --only i32.clz --out t.csv");
        ran.exits(0).prints("Nothing is wrong");
        assert_eq!(sandbox.read("t.csv"), table);
    }
    sandbox.write("m.wat", CLZ);
    for (arguments, texts) in [
        ("abi --out m.wat", ["m.wat", "it exists"]),
        ("abi --out no/t.csv", ["no/t.csv", "No such file"]),
        ("abi --engine jsc", ["jsc", "core"]),
        ("widths --only nonsense", ["no operation", "nonsense"]),
    ] {
        sandbox
            .run(&format!("check {arguments}"))
            .fails_with(&texts);
    }
    assert_eq!(sandbox.read("m.wat"), CLZ);
}

#[test]
#[ignore = "needs node"]
fn a_real_engine_gets_no_false_alarm_on_nans() {
    let rows = rows("widths --engine node --only f32.m", 0);
    assert!(rows.iter().any(|row| row["engine"] == "node"));
    assert!(rows.iter().all(|row| row["verdict"] == "agree"));
}

fn sources(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|it| sources(&it.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path).unwrap(),
    }
}

/// An operation is a public method that emits code, and so records its caller.
#[test]
fn every_operation_of_the_macro_assembler_is_checked() {
    // It stops the process; the MacroAssembler's own tests pin its encoding.
    const CANNOT_RUN: &str = "breakpoint";
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let checks = ["src/check/machine", "../jit/checks/src/abi"];
    let checks = checks.map(|folder| sources(&root.join(folder))).concat();
    let masm = sources(&root.join("../jit/masm/src"));
    let blocks = masm.split("\nimpl MacroAssembler {").skip(1);
    let blocks = blocks.map(|block| block.split("\n}").next().unwrap());
    let methods = blocks.flat_map(|block| block.split("#[track_caller]").skip(1));
    let names = methods.filter_map(|method| {
        let (before, after) = method.split_once("fn ")?;
        let name = after.split(['(', '<']).next()?;
        (before.ends_with("pub ") && name != CANNOT_RUN).then_some(name)
    });
    let names = Vec::from_iter(names);
    assert!(names.contains(&"alu") && names.contains(&"call_native"));
    let is_unchecked = |name: &&str| !checks.contains(&format!("masm.{name}("));
    let unchecked = Vec::from_iter(names.into_iter().filter(is_unchecked));
    assert!(
        unchecked.is_empty(),
        "add these to check/machine/masm/catalogue: {unchecked:?}"
    );
}

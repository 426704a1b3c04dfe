//! `tierdiff mutants`, and cases from a libFuzzer target's input.

use crate::sandbox::Sandbox;

const SHIFT: &str = r#"(module (func (export "f") (param i32 i32) (result i32) local.get 0 local.get 1 i32.shr_s))"#;

#[test]
fn a_mutant_dies_only_of_a_case_that_tells_it_from_the_right_code() {
    let sandbox = Sandbox::new();
    for (name, value, result, dies) in [("weak", 8, 4, "false"), ("strong", -8, -4, "true")] {
        let call = format!(r#"(invoke "f" (i32.const {value}) (i32.const 1))"#);
        sandbox.write(
            &format!("{name}.wast"),
            format!("{SHIFT} (assert_return {call} (i32.const {result}))"),
        );
        sandbox
            .run(&format!(
                "mutants {name}.wast --only :rshift32: --csv {name}.csv"
            ))
            .exits(0);
        let mut rows = sandbox.table(&format!("{name}.csv"));
        rows.retain(|row| row["change"] == "sign" && row["reached"] == "true");
        assert!(
            !rows.is_empty() && rows.iter().all(|row| row["killed"] == dies),
            "{rows:?}"
        );

        // The table's name for it switches it on.
        let all = Vec::from_iter(rows.iter().map(|row| row["mutant"].as_str())).join("+");
        sandbox
            .run(&format!("run {name}.wast --settings mutants={all}"))
            .exits((dies == "true").into());
    }
}

#[test]
fn a_site_that_never_emits_counts_as_unreached() {
    let sandbox = Sandbox::new();
    sandbox.write("a.wat", SHIFT);
    sandbox
        .run("mutants a.wat --only wasm/src/lower/numeric.rs --csv a.csv")
        .exits(0)
        .prints("never reached");
    let rows = sandbox.table("a.csv");
    assert!(
        rows.iter()
            .any(|row| row["function"] == "divide_by_power_of_two" && row["reached"] == "false")
    );
    sandbox
        .run("mutants a.wat --csv a.csv")
        .fails_with(&["a.csv", "not overwritten"]);
    sandbox.run("mutants none.wat").fails_with(&["none.wat"]);
}

#[test]
fn a_saved_input_becomes_a_finding() {
    let sandbox = Sandbox::new();
    sandbox.write("crash-1", tierdiff_generators::choices(1, 0));
    sandbox
        .run("fuzz --lang wasm --input crash-1 --out sound")
        .exits(0)
        .prints("1 case");
    sandbox
        .run("fuzz --lang wasm --input crash-1 --fault clz-width --out faulty")
        .exits(1);
    assert!(sandbox.table("faulty/findings.csv")[0]["signature"].contains("clz"));
}

//! The core's settings in campaigns and findings, and the blame that falls on a rewrite.

use crate::sandbox::{Row, Sandbox};

/// Growing memory is a call to the host that returns a struct.
const GROW: &str =
    r#"(module (memory 1) (func (export "f") (result i32) i32.const 0 memory.grow))"#;
/// Only value numbering gets these wrong, and constant folding leaves it nothing to do.
const SHIFTS: &str = r#"(module (func (export "f") (result i32)
    (i32.sub (i32.shr_s (i32.const -8) (i32.const 1)) (i32.shr_u (i32.const -8) (i32.const 1)))))"#;

fn findings(sandbox: &Sandbox, fault: &str) -> Vec<Row> {
    let arguments = format!("fuzz --lang wasm --cases 100 --seed 1 --fault {fault} --out out");
    sandbox.run(&arguments).exits(1);
    sandbox.table("out/findings.csv")
}

/// Runs the command in a finding's report, and gives the report and the command's output.
fn reproduce(sandbox: &Sandbox, finding: &Row) -> (String, String) {
    let folder = format!("out/findings/{}", finding["id"]);
    let report = sandbox.read(&format!("{folder}/report.md"));
    let arguments = report.lines().find_map(|l| l.strip_prefix("tierdiff "));
    let line = format!(r#"cd {folder} && "$TIERDIFF" {}"#, arguments.unwrap());
    let ran = crate::sandbox::Ran::from(sandbox.shell(&line).output().unwrap());
    (report, ran.exits(1).stdout)
}

#[test]
fn a_finding_names_the_faulty_rewrite() {
    for (fault, rewrite) in [
        ("fold-shift-width", "fold/evaluate"),
        ("number-shift-sign", "gvn/reuse-value"),
        ("forward-alias", "loads/forward-store"),
        ("magic-correction", "strength/divide-by-multiply"),
        ("fold-past-store", "select/fold-load"),
    ] {
        let sandbox = Sandbox::new();
        let findings = findings(&sandbox, fault);
        let [finding] = &findings[..] else {
            panic!("{fault} is one bug: {findings:#?}");
        };
        assert_eq!(finding["rewrite"], rewrite, "{fault}");
        assert!(finding["signature"].ends_with(rewrite), "{finding:?}");
        let (report, output) = reproduce(&sandbox, finding);
        assert!(report.contains(&format!("\n{rewrite}: ")), "{report}");
        assert!(output.contains(&format!("blame: {rewrite}")), "{output}");
    }
}

#[test]
fn a_bug_beneath_the_optimiser_blames_no_rewrite_and_needs_no_setting() {
    for finding in findings(&Sandbox::new(), "clz-width") {
        assert_eq!([&finding["rewrite"], &finding["settings"]], ["", ""]);
    }
}

#[test]
fn a_finding_records_just_the_setting_that_it_needs() {
    let sandbox = Sandbox::new();
    for finding in findings(&sandbox, "abi-struct-result") {
        assert_eq!(finding["settings"], "convention=microsoft");
        let (report, _) = reproduce(&sandbox, &finding);
        assert!(report.contains("Needs the settings: convention=microsoft"));
        let file = &finding["reproducer"];
        let without = sandbox.run(&format!("run out/{file} --fault abi-struct-result"));
        without.exits(0);
    }
    let journal = sandbox.read("out/journal");
    assert!(journal.contains(r#""settings":"convention=microsoft""#));
}

#[test]
fn the_settings_of_a_case_do_not_depend_on_the_jobs() {
    let sandbox = Sandbox::new();
    let crashes = [1, 3].map(|jobs| {
        let arguments =
            "fuzz --lang wasm --cases 100 --seed 1 --fault abi-struct-result --no-minimize";
        let ran = sandbox.run(&format!("{arguments} --jobs {jobs} --out {jobs}"));
        ran.exits(1);
        let summary = sandbox.table(&format!("{jobs}/summary.csv"));
        Vec::from_iter(summary.iter().map(|row| row["crash"].clone()))
    });
    assert_eq!(crashes[0], crashes[1]);
}

#[test]
fn given_settings_are_not_varied_and_the_default_ones_climb() {
    let sandbox = Sandbox::new();
    let arguments =
        "fuzz --lang wasm --cases 100 --seed 1 --fault abi-struct-result --settings default";
    sandbox.run(&format!("{arguments} --out out")).exits(0);
    for row in sandbox.table("out/summary.csv") {
        assert_eq!(row["tier_proven"], "100", "{row:?}");
    }
    assert!(sandbox.read("out/campaign.toml").contains("--settings"));
}

#[test]
fn exec_and_disasm_take_settings() {
    let sandbox = Sandbox::new();
    sandbox.write("grow.wat", GROW);
    let exec = "exec grow.wat --tier baseline --fault abi-struct-result";
    sandbox.run(exec).exits(0).prints("i32:1");
    let ran = sandbox.run(&format!("{exec} --settings convention=microsoft"));
    ran.exits(1).prints("crash");

    sandbox.write("shifts.wat", SHIFTS);
    let disasm = "disasm shifts.wat --tier optimizing";
    assert!(!sandbox.run(disasm).exits(0).stdout.contains("sar"));
    let ran = sandbox.run(&format!("{disasm} --settings off=fold+ranges"));
    ran.exits(0).prints("sar");
}

#[test]
fn minimize_keeps_to_its_settings_and_tells_which_matter() {
    let sandbox = Sandbox::new();
    sandbox.write("m.wat", SHIFTS);
    let minimize = "minimize m.wat -o small.wat --fault number-shift-sign";
    sandbox.run(minimize).fails_with(&["does not fail"]);
    let settings = "features=none registers=3 off=fold+licm+dce";
    let ran = sandbox.run(&format!("{minimize} --settings '{settings}'"));
    let ran = ran.exits(0).prints("/gvn/reuse-value\n");
    ran.prints("settings that it needs: off=fold\n");
}

#[test]
fn settings_that_mean_nothing_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("m.wat", GROW);
    for (arguments, text) in [
        ("run m.wat --settings off=nonsense", "off=nonsense"),
        ("run m.wat --settings fault=clz-width", "--fault"),
        ("run m.wat --settings off=gvn --engine jsc", "only the core"),
        ("exec m.wat --settings off=gvn --tier oracle", "oracle"),
        ("check abi --settings off=gvn", "this check"),
    ] {
        sandbox.run(arguments).fails_with(&[text]);
    }
}

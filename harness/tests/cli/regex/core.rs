//! Regex cases on the core.

use super::one_line;
use crate::sandbox::Sandbox;
use tierdiff_masm::Fault;

#[test]
fn both_tiers_agree_with_the_oracle() {
    let sandbox = Sandbox::new();
    sandbox
        .run("fuzz --lang regex --cases 40 --seed 1 --jobs 1 --out out")
        .exits(0);
    let rows = sandbox.table("out/summary.csv");
    let tiers = Vec::from_iter(
        rows.iter()
            .map(|row| [&row["tier"], &row["agree"], &row["tier_proven"]]),
    );
    assert_eq!(tiers, [["interp", "40", "40"], ["baseline", "40", "40"]]);
}

#[test]
fn each_fault_is_found_and_ends_in_one_line() {
    for fault in Fault::ALL
        .iter()
        .filter(|fault| fault.language() == Some("regex"))
    {
        // Only a pattern that asks for half of a pair shows that one.
        let cases = if *fault == Fault::RegexPairStep {
            70
        } else {
            20
        };
        let sandbox = Sandbox::new();
        sandbox
            .run(&format!(
                "fuzz --lang regex --fault {fault} --cases {cases} --seed 1 --jobs 1 --out out"
            ))
            .exits(1);
        let findings = sandbox.table("out/findings.csv");
        assert!(findings.len() <= 2, "{fault}: {findings:?}");
        for finding in findings {
            let path = format!("out/{}", finding["reproducer"]);
            assert_eq!(finding["tiers"], "baseline");
            assert_eq!(sandbox.read(&path).lines().count(), 1);
            sandbox.run(&format!("run {path} --fault {fault}")).exits(1);
            sandbox
                .run(&format!("run {path}"))
                .exits(0)
                .prints("assertions hold: oracle, interp, baseline");
        }
    }
}

#[test]
fn pattern_flags_and_subject_are_minimised() {
    let sandbox = Sandbox::new();
    let search = one_line(
        r"/^x*?(?:\d{1,3}|[x-z]|([^\s]))+(?!y)/imu",
        "xxp12z",
        r#"[0,"xxp12z",null]"#,
    );
    sandbox.write(
        "a big.JS",
        format!("\u{feff}{}{search}", one_line("/a/", "a", r#"[0,"a"]"#)).replace('\n', "\r\n"),
    );
    let minimize = "minimize 'a big.JS' --fault regex-stale-capture -o small.js";
    sandbox
        .run(minimize)
        .exits(0)
        .prints("regex/core/baseline/wrong/capture-in-loop");
    let small = sandbox.read("small.js");
    assert!(
        small.len() <= one_line("/(?:(a)|b)*/", "ab", r#"[0,"ab",null]"#).len(),
        "{small}"
    );
}

#[test]
fn a_check_of_the_users_own_is_followed() {
    let sandbox = Sandbox::new();
    sandbox.write("big.js", one_line(r"/x(?:a|\bb+)*y/i", "xaby", "null"));
    sandbox
        .run(r#"minimize big.js -o small.js --check "grep -q -F '\b'""#)
        .exits(0);
    assert_eq!(sandbox.read("small.js"), one_line(r"/\b/", "", "null"));
}

#[test]
fn files_are_run_executed_and_disassembled() {
    let sandbox = Sandbox::new();
    sandbox
        .run("gen --lang regex --count 1 --seed 1 --out .")
        .exits(0);
    let lines = sandbox
        .run("exec 0.js --tier oracle")
        .exits(0)
        .prints("\n500: ")
        .stdout;
    assert_eq!(
        sandbox.run("exec 0.js --tier baseline").exits(0).stdout,
        lines
    );

    sandbox.write("false.js", one_line("/b+/", "abb", r#"[1,"b"]"#));
    sandbox
        .run("exec false.js --tier interp")
        .exits(1)
        .prints(r#"got [1,"bb"]"#);
    sandbox
        .run("disasm false.js --tier baseline")
        .exits(0)
        .prints("/b+/ on 16-bit subjects");
    sandbox
        .run("disasm false.js --tier ftl")
        .fails_with(&["false.js", "interp, baseline"]);
}

#[test]
fn what_has_no_sure_answer_is_not_judged() {
    let sandbox = Sandbox::new();
    sandbox.write("slow.js", one_line("/(?:a*)*b/", &"a".repeat(50), "null"));
    sandbox.run("run slow.js").prints("inconclusive");
    sandbox.write("property.js", one_line(r"/\p{L}/u", "a", r#"[0,"a"]"#));
    sandbox
        .run("exec property.js --tier baseline")
        .fails_with(&["a property escape"]);
}

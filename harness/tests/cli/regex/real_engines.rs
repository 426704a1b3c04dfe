//! Regex cases on installed engines.

use super::one_line;
use crate::sandbox::Sandbox;

#[test]
#[ignore = "needs node"]
fn both_tiers_of_node_are_proven() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz --lang regex --engine node --cases 5 --seed 1 --jobs 1 --out out");
    let rows = sandbox.table("out/summary.csv");
    assert_eq!(rows.len(), 2);
    for row in rows {
        assert_eq!(
            [&row["tier_proven"], &row["unsupported"]],
            ["5", "0"],
            "{row:?}"
        );
    }
}

#[test]
#[ignore = "needs js102"]
fn a_feature_that_an_engine_lacks_is_no_bug() {
    let sandbox = Sandbox::new();
    sandbox.write("modifier.js", one_line("/(?i:a)/", "A", r#"[0,"A"]"#));
    sandbox
        .run("run modifier.js --engine spidermonkey=js102")
        .prints("unsupported")
        .prints("modifiers");
    sandbox
        .run("gen --lang regex --engine spidermonkey=js102 --count 1 --seed 1 --out .")
        .exits(0);
    let printed = sandbox.shell("js102 0.js").output().unwrap().stdout;
    assert_eq!(
        String::from_utf8(printed).unwrap(),
        sandbox.run("exec 0.js --tier oracle").stdout
    );
}

#[test]
#[ignore = "needs jsc 2.50"]
fn a_bug_of_yarr_ends_in_a_line_that_jsc_fails() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "big.js",
        one_line(r"/(?:^)?[b-d]+/i", "aabc", r#"[2,"bc"]"#),
    );
    sandbox
        .run("minimize big.js --engine jsc -o small.js")
        .exits(0)
        .prints("regex/jsc/regex-jit/wrong/start-in-group");
    let succeeds = |line| sandbox.shell(line).output().unwrap().status.success();
    assert!(!succeeds("jsc small.js") && succeeds("jsc --useRegExpJIT=0 small.js"));
}

#[test]
#[ignore = "needs node"]
fn an_engine_makes_no_search_that_the_case_lacks() {
    // It takes minutes to fail on the empty subject, and matches this one at once.
    let line = one_line(
        r"/(?:(([^a]*|){2})\1(^|c)*){24}a/",
        "a",
        r#"[0,"a","","",null]"#,
    );
    let sandbox = Sandbox::new();
    sandbox.write("slow.js", line);
    sandbox.run("run slow.js --engine node").prints("agree");
}

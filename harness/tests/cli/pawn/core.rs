//! Pawn on the core.

use super::{in_project, real};
use crate::sandbox::Sandbox;
use tierdiff::languages::pawn::{End, Plugin, Run, without_traces};

const MAX_LINES: usize = 15;

#[test]
fn exec_prints_and_exits_as_spshell_does() {
    let sandbox = Sandbox::new();
    for name in ["natives", "err_bounds", "err_heap"] {
        sandbox.write("a.smx", real(&format!("{name}.smx")));
        let ran = sandbox.run("exec a.smx --tier baseline");
        let expected = String::from_utf8(real(&format!("{name}.out"))).unwrap();
        assert_eq!(
            format!("{}exit {}\n", ran.stdout, ran.status.unwrap()),
            without_traces(&expected)
        );
    }
    sandbox
        .run("disasm a.smx --tier baseline")
        .exits(0)
        .prints("eax");
}

#[test]
fn an_uncompressed_file_need_not_give_its_length_on_disk() {
    let sandbox = Sandbox::new();
    let mut file = Plugin::decode(&real("arith.smx")).unwrap().encode();
    assert_eq!(file[6], 0);
    file[7..11].fill(0);
    sandbox.write("a.smx", file);
    sandbox.run("run a.smx").exits(0).prints("agree: oracle");
}

#[test]
fn a_plugin_without_main_proves_nothing() {
    let sandbox = Sandbox::new();
    let mut plugin = Plugin::decode(&real("arith.smx")).unwrap();
    plugin.publics.retain(|public| public.name != "main");
    sandbox.write("a.smx", plugin.encode());
    let ran = sandbox.run("run a.smx").exits(0);
    ran.prints("inconclusive: interp")
        .prints("no public `main`");
}

#[test]
fn what_looks_like_a_trace_is_compared_on_neither_side() {
    let observe = |output: &str| {
        Run {
            output: output.into(),
            end: End::Returned(0),
        }
        .observation()
    };
    let traced = "  [0] apple\n1  [0] dump_stack_trace()\n  [1] a.sp::main, line 2\n2\n";
    assert_eq!(observe(traced), observe("12\n"));
}

#[test]
fn a_check_gets_source_with_its_includes_written_in() {
    let sandbox = Sandbox::new();
    sandbox.write("near.inc", "int needle;\nint hay;\n");
    sandbox.write("a.sp", "#include \"near.inc\"\npublic void main() {}\n");
    sandbox
        .run("minimize a.sp -o b.sp --check 'grep -q needle'")
        .exits(0);
    assert!(!sandbox.read("b.sp").contains("hay"));
}

#[test]
fn a_campaign_is_clean() {
    let sandbox = Sandbox::new();
    sandbox
        .run("fuzz --lang pawn --cases 12 --seed 1 --jobs 1 --out found")
        .exits(0);
    for row in sandbox.table("found/summary.csv") {
        assert_eq!(
            (&*row["agree"], &*row["tier_proven"]),
            ("12", "12"),
            "{row:?}"
        );
    }
}

#[test]
fn a_failing_case_of_either_generator_is_reduced_to_a_few_lines() {
    const FAULT: &str = "--fault pawn-floored-divide";
    let sandbox = Sandbox::new();
    sandbox
        .run("gen --lang pawn --count 20 --seed 1 --out .")
        .exits(0);
    for extension in ["sp", "smx"] {
        let mut files = (0..20).map(|number| format!("{number}.{extension}"));
        let fails = |file: &String| {
            sandbox.path(file).exists()
                && sandbox.run(&format!("run {file} {FAULT}")).status == Some(1)
        };
        let file = files.find(fails).unwrap();
        let minimize = format!("minimize {file} -o small.{extension} --jobs 1 {FAULT}");
        sandbox
            .run(&minimize)
            .exits(0)
            .prints("pawn/core/optimizing/wrong/s");
        sandbox.run(&format!("run small.{extension}")).exits(0);
    }
    let plugin = Plugin::decode(&std::fs::read(sandbox.path("small.smx")).unwrap()).unwrap();
    for text in [sandbox.read("small.sp"), plugin.to_string()] {
        assert!(text.lines().count() <= MAX_LINES, "{text}");
    }
    sandbox
        .run(&format!("minimize small.smx -o small2.sp {FAULT}"))
        .fails_with(&["no source"]);
}

#[test]
fn a_wrong_claim_fails() {
    let sandbox = Sandbox::new();
    let source = std::fs::read_to_string(in_project("corpora/pawn/sourcepawn-compare-nan.sp"));
    sandbox.write(
        "a.sp",
        source.unwrap().replace("prints: k 0", "prints: k 1"),
    );
    sandbox
        .run("run a.sp")
        .exits(1)
        .prints(r#"line 1: expected "k 1", got "k 0""#);
}

//! The engine `sourcepawn`, with scripts in the place of its tools that print what those printed.

use super::{in_project, real};
use crate::sandbox::Sandbox;

const ENGINE: &str = "--engine sourcepawn=.";
const VERSION: &str =
    "SourcePawn version: 1.12\nAPI version: 213/10\nJust-in-time (JIT) compiler available.";
const TRACE: &str = "  [00003:0003] break \n  [00004:0004] heap.save ";
const REFUSAL: &str = "SourcePawn Compiler 1.12\nCopyright (c) 1997-2006 ITB CompuPhase\n\n\
    tierdiff-input.sp(2) : error 017: undefined symbol \"x\"\n     2 | int f() { return x; }\n\n1 Error.";

/// The lines of shell that stand for each tool on any file but the one that tries a tier.
struct Tools<'a> {
    interpreter: &'a str,
    jit: &'a str,
    compiler: &'a str,
    /// Whether the JIT leaves our bytecode to the interpreter.
    declines: bool,
}

const SILENT: Tools<'_> = Tools {
    interpreter: ":",
    jit: ":",
    compiler: "echo built > plugin.smx",
    declines: false,
};

fn install(
    Tools {
        interpreter,
        jit,
        compiler,
        declines,
    }: Tools<'_>,
) -> Sandbox {
    let sandbox = Sandbox::new();
    let spshell = format!(
        r#"[ "$1" = --version ] && {{ echo '{VERSION}'; exit; }}
cd "$(dirname "$0")"; for file; do :; done
if [ "$2" = -i ] || {{ {declines} && grep -q FFPS "$file"; }}; then
    [ -n "$SPEW_INTERP_OPS" ] && echo '{TRACE}'
fi
if grep -q twice "$file" || {{ grep -q 'k %d' "$file" && ! grep -q FloatCompare "$file"; }}; then echo 'k 42'
elif [ "$2" = -i ]; then {interpreter}
else {jit}
fi"#
    );
    sandbox.write_script("spshell", &spshell);
    sandbox.write_script(
        "spcomp",
        &format!(
            "grep -q twice tierdiff-input.sp && exec cp tierdiff-input.sp plugin.smx\n{compiler}"
        ),
    );
    let nan = std::fs::read(in_project("corpora/pawn/sourcepawn-compare-nan.sp"));
    sandbox.write("nan.sp", nan.unwrap());
    sandbox
}

#[test]
fn a_jit_that_leaves_a_file_to_the_interpreter_is_not_reported_as_running_it() {
    install(SILENT)
        .run(&format!("engines {ENGINE}"))
        .exits(0)
        .prints("sourcepawn 1.12")
        .prints("\n    jit            works, proven by");
    let sandbox = install(Tools {
        declines: true,
        ..SILENT
    });
    sandbox
        .run(&format!("engines {ENGINE}"))
        .prints("\n    jit            does not work: the JIT does not take this file")
        .prints("spcomp-jit     works, proven by");
    sandbox
        .run("run nan.sp --engine sourcepawn:jit=.")
        .fails_with(&["tier jit does not work"]);
}

#[test]
fn a_wrong_line_falls_on_the_tiers_that_print_it() {
    install(Tools {
        interpreter: "echo 'k 0'",
        jit: "echo 'k 1'",
        ..SILENT
    })
    .run(&format!("run nan.sp {ENGINE}"))
    .exits(1)
    .prints("agree: oracle, interp, spcomp-interp\n  wrong: jit, spcomp-jit")
    .prints(r#"got "k 1""#);
}

#[test]
fn any_source_runs_through_spcomp_and_an_error_is_read_without_its_stack_trace() {
    let replay = "grep -v '^exit' a.out; echo 'Error executing main: Divide by zero' >&2; exit 1";
    let sandbox = install(Tools {
        interpreter: replay,
        jit: replay,
        compiler: r#"cp "${0%/*}/a.smx" plugin.smx"#,
        ..SILENT
    });
    for extension in ["sp", "smx", "out"] {
        sandbox.write(
            &format!("a.{extension}"),
            real(&format!("err_div_zero.{extension}")),
        );
    }
    let all = "agree: oracle, interp, jit, spcomp-interp, spcomp-jit\n";
    sandbox
        .run(&format!("run a.sp {ENGINE}"))
        .exits(0)
        .prints(all);
    sandbox
        .run(&format!("run a.smx {ENGINE}"))
        .exits(0)
        .prints("it has no source");
    #[cfg(feature = "core")]
    sandbox
        .run(&format!("run a.sp --engine core {ENGINE}"))
        .exits(0)
        .prints("agree: oracle, interp, baseline, optimizing");
}

#[test]
fn what_a_tool_turns_down_is_no_finding() {
    let sandbox = install(Tools {
        interpreter: r#"echo "Could not load plugin $file: code version is too new, not supported" >&2; exit 1"#,
        jit: "echo 'Exception thrown: Unknown error code 0'; echo 'Error executing main: Unknown error code 0' >&2; exit 1",
        compiler: &format!("echo '{REFUSAL}'; exit 1"),
        ..SILENT
    });
    sandbox
        .run(&format!("run nan.sp {ENGINE}"))
        .exits(0)
        .prints("spshell does not load it: code version is too new")
        .prints("the JIT has no code for one of its instructions")
        .prints("spcomp refuses it");
    sandbox.write("bad.sp", "int f() { return x; }");
    sandbox
        .run(&format!("run bad.sp {ENGINE}"))
        .fails_with(&["bad.sp", "(line 2) : error 017"]);
}

#[test]
fn a_stricter_verifier_is_no_finding() {
    let refusal = "echo 'Exception thrown: Instruction contained invalid parameter'; exit 1";
    install(Tools {
        interpreter: refusal,
        jit: refusal,
        ..SILENT
    })
    .run(&format!("run nan.sp {ENGINE}"))
    .exits(0)
    .prints("spshell's verifier refuses");
}

#[test]
fn a_compiler_that_dies_is_a_crash_of_its_own_tiers() {
    install(Tools {
        interpreter: "echo 'k 0'",
        jit: "echo 'k 0'",
        compiler: "kill -ABRT $$",
        ..SILENT
    })
    .run(&format!("run nan.sp {ENGINE}"))
    .exits(1)
    .prints("agree: oracle, interp, jit\n  crash: spcomp-interp, spcomp-jit")
    .prints("spcomp: signal: 6");
}

#[test]
fn a_file_that_tells_the_time_is_compiled_once() {
    let sandbox = install(Tools {
        compiler: r#"echo >> "${0%/*}/runs"; cp "${0%/*}/a.smx" plugin.smx"#,
        ..SILENT
    });
    sandbox.write("a.smx", real("arith.smx"));
    sandbox.write("a.sp", "char when[] = __TIME__;");
    let ran = sandbox.run(&format!("run a.sp {ENGINE}")).exits(1);
    assert!(!ran.stdout.contains("oracle is at fault"), "{}", ran.stdout);
    assert_eq!(sandbox.read("runs"), "\n");
}

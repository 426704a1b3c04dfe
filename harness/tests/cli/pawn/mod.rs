//! The commands on the language `pawn`.

#[cfg(feature = "core")]
mod core;
mod recorded;

use crate::sandbox::Sandbox;
use std::path::{Path, PathBuf};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A file of those that the real tools have built or printed.
fn real(name: &str) -> Vec<u8> {
    std::fs::read(in_project("languages/tests/pawn/programs").join(name)).unwrap()
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    let (sandbox, plugin) = (Sandbox::new(), real("arith.smx"));
    sandbox.write("cut.smx", &plugin[..plugin.len() / 2]);
    sandbox.write("wide.sp", b"i\0n\0t\0");
    sandbox.write("theirs.sp", real("arith.sp"));
    sandbox.write(
        "deep.sp",
        format!("public void main() {}", "{".repeat(100_000)),
    );
    let exec = |file: &str| {
        let mut command = sandbox.command(&format!("exec {file} --tier oracle"));
        crate::sandbox::Ran::from(command.env("PATH", "/usr/bin:/bin").output().unwrap())
    };
    exec("cut.smx").fails_with(&["cut.smx"]);
    exec("wide.sp").fails_with(&["wide.sp", "not text"]);
    exec("theirs.sp").fails_with(&["theirs.sp", "line 1", "put spcomp on the PATH"]);
    exec("deep.sp").fails_with(&["deep.sp", "nested too deeply"]);
}

#[test]
fn source_may_be_saved_in_any_usual_way() {
    let sandbox = Sandbox::new();
    let source =
        std::fs::read_to_string(in_project("corpora/pawn/sourcepawn-switch-wide-range.sp"));
    sandbox.write(
        "a b.SP",
        format!("\u{feff}{}", source.unwrap().replace('\n', "\r\n")),
    );
    assert_eq!(
        sandbox.run("exec 'a b.SP' --tier oracle").exits(0).stdout,
        "k 1\n"
    );
}

#[test]
fn any_source_is_reduced_along_its_syntax() {
    let sandbox = Sandbox::new();
    sandbox.write("t.inc", real("t.inc"));
    sandbox.write("big.sp", real("err_div_zero.sp"));
    sandbox.write_script("keeps", "grep -q 'total / ways' $1");
    sandbox
        .run("minimize big.sp -o small.sp --check ./keeps")
        .exits(0);
    let small = sandbox.read("small.sp");
    assert!(
        small.lines().count() <= 3 && !small.contains("main"),
        "{small}"
    );
}

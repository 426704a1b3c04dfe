//! A user's own scripts, with no real engine.

use crate::sandbox::Sandbox;

/// Outside the subset, with all sorts of syntax around the one call that matters.
const CLUTTERED: &str = r#"#!/usr/bin/env node
'use strict' // No semicolons.
class Box { #size = 3; static of(...items) { return new Box(items) } get size() { return this.#size } }
function* count(limit = 4) { for (let i = 0; i < limit; i++) yield `${i}/${limit}` }
const { size } = Box.of(1, 2), pattern = /[/;}]+/g
for (const item of count(size)) {
  if (pattern.test(item)) console.log(item)
  else try { switch (item) { case "0": break; default: wanted(item.length + 12345, size) } } finally { }
}
"#;

/// Stands in for an engine whose second tier prints other lines than its first.
fn with_fake_engine(first: &str, second: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let body = format!("echo 'tierdiff started'\nif [ $1 = low ]; then {first}; else {second}; fi");
    sandbox.write_script("fake", &body);
    let tier = |name| format!("[[tier]]\nname = '{name}'\nlanguage = 'js'\nflags = ['{name}']\n");
    let tiers = tier("low") + &tier("high");
    sandbox.write(
        "fake.toml",
        format!("driver = 'command'\nprograms = ['./fake']\n{tiers}"),
    );
    sandbox
}

/// A line of shell that answers the harness's own first two scripts rightly, and else does this.
fn after_survey(otherwise: &str) -> String {
    format!(
        "if grep -q twice \"$2\"; then echo 160400; elif grep -q '??=' \"$2\"; then echo 1; else {otherwise}; fi"
    )
}

#[test]
fn exec_prints_lines_and_fails_on_an_uncaught_error() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "A B.JS",
        "\u{feff}print(1, 'a');\r\nconsole.log(-0);\r\nnull.x;\r\n",
    );
    let ran = sandbox.run("exec 'A B.JS' --tier oracle").exits(1);
    assert_eq!(ran.warns("TypeError").stdout, "1 a\n0\n");
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let sandbox = Sandbox::new();
    let deep = format!("class A {{}} x = {}1", "1 + ".repeat(100_000));
    for (contents, fault) in [
        (&b"var a;\nvar = 1;"[..], "line 2, column 5"),
        (b"print('\xff')", "UTF-8"),
        (deep.as_bytes(), "deep"),
        (&[b'('; 100_000], "deep"),
        (&vec![b' '; 3 << 20], "MiB"),
    ] {
        sandbox.write("bad.js", contents);
        sandbox
            .run("exec bad.js --tier oracle")
            .fails_with(&["bad.js", fault]);
    }
}

#[test]
fn a_check_of_the_users_leaves_only_what_it_looks_for() {
    let sandbox = Sandbox::new();
    sandbox.write("big.js", CLUTTERED);
    let command = "minimize big.js -o small.js --check \"grep -q 'wanted(.*12345'\"";
    sandbox.run(command).exits(0);
    assert_eq!(sandbox.read("small.js"), "wanted(12345)\n");
}

#[test]
fn a_difference_counts_unless_the_script_could_explain_it() {
    let sandbox = with_fake_engine(&after_survey("echo 1"), &after_survey("echo 2"));
    for (code, is_open) in [
        ("console.log(a * 2)", false),
        (
            "const stack = [], log = 1; %PrepareFunctionForOptimization(A)",
            false,
        ),
        ("for (const key in a) b[key] = 1", false),
        ("for (const key in a) a[key + 1] = 1", true),
        ("print(a ** 2)", true),
        ("const { sin } = Math", true),
        ("print(Math['log'](a))", true),
        ("print(Date.now() > 0)", true),
        ("print(new Error().stack)", true),
        ("print(%GetOptimizationStatus(A))", true),
        ("print(new Int32Array(Float64Array.of(a).buffer)[1])", true),
        ("try { a() } catch (error) { print(error.message) }", true),
    ] {
        sandbox.write("a.js", format!("class A {{}}\n{code}"));
        let ran = sandbox
            .run("run a.js --engine fake.toml")
            .exits((!is_open).into());
        ran.prints(if is_open {
            "inconclusive: high"
        } else {
            "wrong: high"
        });
    }
}

#[test]
fn a_command_that_fails_has_thrown_crashed_or_run_out_of_stack() {
    for (ending, status, verdict) in [
        (
            "echo 'Exception: TypeError: no'; exit 3",
            0,
            "agree: oracle, low, high",
        ),
        (
            "echo 'a.js:1:1 RangeError: no' >&2; exit 3",
            1,
            "wrong: high",
        ),
        (
            "echo 'InternalError: too much recursion' >&2; exit 3",
            0,
            "inconclusive: high",
        ),
        ("kill -SEGV $$", 1, "crash: high"),
    ] {
        let throws = after_survey("echo 'TypeError: no' >&2; exit 1");
        let sandbox = with_fake_engine(&throws, &after_survey(ending));
        sandbox.write("a.js", "null.x");
        sandbox
            .run("run a.js --engine fake.toml")
            .exits(status)
            .prints(verdict);
    }
}

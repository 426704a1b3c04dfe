//! The driver for scripts, on engines that `.ci/run` installs.

use crate::sandbox::{Sandbox, TIERDIFF};
use std::time::Duration;
use tierdiff::js::{Case, Js};
use tierdiff::languages::observation::{Doubt, Outcome};
use tierdiff::{Ending, Host, Setup, Tester};

const CASES: u64 = 12;

/// Every tier is reached, and left again by a fair share of functions if it speculates.
fn check_campaign(engine: &str, tiers: &[&str]) {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&format!(
        "fuzz --lang js --engine {engine} --cases {CASES} --seed 1 --out out"
    ));
    let findings = sandbox.table("out/findings.csv");
    ran.exits((!findings.is_empty()).into());
    let rows = sandbox.table("out/summary.csv");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["tier"])), tiers);
    let count = |row: usize, column: &str| rows[row][column].parse::<u64>().unwrap();
    for row in 0..rows.len() {
        assert!(count(row, "functions") >= CASES, "{rows:?}");
        assert!(
            count(row, "functions_proven") * 10 >= count(row, "functions") * 8,
            "{rows:?}"
        );
    }
    assert_eq!(count(0, "agree"), CASES, "{rows:?}");
    assert_eq!(count(0, "functions_exited"), 0, "{rows:?}");
    assert!(count(rows.len() - 1, "functions_exited") > 0, "{rows:?}");
    for finding in findings {
        let command = format!("run out/{} --engine {engine}", finding["reproducer"]);
        sandbox.run(&command).exits(1);
    }
}

/// In one worker, each script starts afresh and ends as it should.
fn check_endings(engine: &str) {
    let setup = Setup::new(Host::with_program(TIERDIFF));
    let tester = Tester::<Js>::open(&engine.parse().unwrap(), &setup).unwrap();
    let run = |text: &str, limit| {
        let (program, top) = (Case::new(text).program(), *tester.tiers().last().unwrap());
        tester.run(&program, top, limit).unwrap().ending
    };
    let line = |text: &str| Outcome::Line(text.into());
    let (ok, thrown) = (Outcome::Values(Vec::new()), |kind: &str| {
        Outcome::Thrown(kind.into())
    });
    let litter =
        "var a = 1; let b = 2; Array.prototype[0] = 3; Math.abs = print.c = null; String = 0;";
    let look = "let b = 5; print(typeof a, [][0], Math.abs(-b), print.c)";
    for (text, outcomes) in [
        (litter, vec![ok.clone()]),
        (
            look,
            vec![line("undefined undefined 5 undefined"), ok.clone()],
        ),
        (
            r"print(-0, [1, [2]], 'é\ud800\n'); console.log('%d', {})",
            vec![
                line("0 1,2 é\u{fffd}"),
                line(""),
                line("%d [object Object]"),
                ok.clone(),
            ],
        ),
        (
            "Promise.resolve(1).then(print); Promise.reject(2)",
            vec![line("1"), ok],
        ),
        ("print(1); null.x", vec![line("1"), thrown("TypeError")]),
        ("throw 'too much recursion'", vec![thrown("value")]),
        ("throw new SyntaxError()", vec![thrown("SyntaxError")]),
        (
            "(function f() { f(); f(); })()",
            vec![Outcome::Inconclusive(Doubt::StackExhausted)],
        ),
    ] {
        let ending = run(text, Duration::from_secs(5));
        let events = ending.observation().expect(text).events.iter();
        assert_eq!(
            Vec::from_iter(events.map(|it| it.outcome.clone())),
            outcomes,
            "{text}"
        );
    }
    let flood = run("for (;;) print('x'.repeat(10000))", Duration::from_secs(20));
    let end = &flood.observation().unwrap().events.last().unwrap().outcome;
    assert_eq!(*end, Outcome::Inconclusive(Doubt::OutOfMemory));
    assert!(matches!(
        run("var = 1", Duration::from_secs(5)),
        Ending::Unsupported(_)
    ));
    assert_eq!(
        run("for (;;);", Duration::from_millis(200)),
        Ending::TimedOut
    );
}

/// A short script is brought into every tier, and one that sees its stack's depth proves nothing.
fn check_scripts(engine: &str) {
    let sandbox = Sandbox::new();
    sandbox.write(
        "short.js",
        "const half = (a) => a / 2;\nconsole.log(`${half(3)}`);",
    );
    let ran = sandbox
        .run(&format!("run short.js --engine {engine}"))
        .exits(0);
    assert!(!ran.stdout.contains("proven"), "{}", ran.stdout);
    sandbox.write(
        "deep.js",
        "let n = 0; function f() { n++; f(); f(); } try { f(); } catch (_) {} print(n);",
    );
    let ran = sandbox
        .run(&format!("run deep.js --engine {engine}"))
        .exits(0);
    ran.prints("call stack exhausted");
    sandbox.write("module.mjs", "export const a = 1; console.log(a);");
    sandbox
        .run(&format!("run module.mjs --engine {engine}"))
        .exits(0)
        .prints("agree: ");
}

fn check(engine: &str, tiers: &[&str]) {
    check_campaign(engine, tiers);
    check_endings(engine);
    check_scripts(engine);
}

#[test]
#[ignore = "needs jsc"]
fn jsc() {
    check("jsc", &["llint", "baseline", "dfg", "ftl"]);
}

#[test]
#[ignore = "needs js102 or a later SpiderMonkey"]
fn spidermonkey() {
    check(
        "spidermonkey",
        &["interpreter", "baseline-interpreter", "baseline", "ion"],
    );
}

#[test]
#[ignore = "needs node 20"]
fn node() {
    check("node", &["ignition", "sparkplug", "turbofan"]);
}

/// The fault is put in by a script that the shell loads first, so this holds for any release.
#[test]
#[ignore = "needs node"]
fn a_wrong_result_on_a_plain_command_ends_in_a_script_that_checks_itself() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "fault.js",
        "const { max } = Math; Math.max = (a, b) => a === 77 ? 0 : max(a, b);",
    );
    let flag = format!("--require={}", sandbox.path("fault.js").display());
    let tier = format!("[[tier]]\nname = 'faulty'\nlanguage = 'js'\nflags = ['{flag}']");
    sandbox.write(
        "vm.toml",
        format!("driver = 'command'\nprograms = ['node']\n{tier}"),
    );
    let setup = Setup::new(Host::with_program(TIERDIFF));
    let engine = sandbox.path("vm.toml").display().to_string();
    let tester = Tester::<Js>::open(&engine.parse().unwrap(), &setup).unwrap();
    for text in [
        "print(Math.max(77, 1));",
        "print(1); console.log(2); if (!Math.max(77, 1)) null.x;",
    ] {
        let trial = tester.trial(Case::new(text)).unwrap();
        let standalone = tester
            .standalone(&trial, tester.tiers()[0])
            .unwrap()
            .unwrap();
        assert_eq!(standalone.command[1..], [&flag, "bug.js"]);
        sandbox.write("bug.js", &standalone.files[0].1);
        assert_eq!(
            sandbox.shell("node bug.js").output().unwrap().stdout,
            b"ok\n"
        );
    }
}

//! `fuzz` and `gen` on the core.

use crate::sandbox::{Ran, Sandbox, eventually};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::os::unix::fs::symlink;
use std::process::Stdio;
use tierdiff::reports::Folder;

#[test]
fn a_clean_campaign_fills_its_folder() {
    let sandbox = Sandbox::new();
    let arguments = format!("fuzz --lang wasm --cases 40 --seed {} --out out", u64::MAX);
    sandbox.run(&arguments).exits(0).prints("40 cases");
    let columns = "language,engine,tier,cases,agree,wrong,crash,timeout,unsupported,inconclusive,\
        tier_proven,cpu_seconds,functions,functions_proven,functions_exited\nwasm,core,interp,40,40,0,0,0,0,0,40,";
    assert!(sandbox.read("out/summary.csv").starts_with(columns));
    assert!(
        sandbox
            .table("out/summary.csv")
            .iter()
            .all(|row| row["tier_proven"] == "40")
    );
    assert!(sandbox.table("out/findings.csv").is_empty());
    let (manifest, totals) = Folder::read(&sandbox.path("out")).unwrap();
    assert_eq!(manifest.seed, u64::MAX);
    assert!(
        totals.finished.cases["wasm"]
            .ranges()
            .eq(std::iter::once(0..40))
    );
    let engines: f64 = totals
        .finished
        .tiers
        .iter()
        .map(|tier| tier.cpu_seconds)
        .sum();
    assert!(0.0 < engines && engines < totals.finished.cpu_seconds);
}

#[test]
fn a_finding_is_the_generated_case_and_its_command_reproduces_it() {
    let sandbox = Sandbox::new();
    sandbox
        .run("fuzz --lang wasm --cases 30 --seed 1 --fault clz-width --out out")
        .exits(1);
    sandbox
        .run("gen --lang wasm --count 30 --seed 1 --out cases")
        .exits(0);
    let finding = &sandbox.table("out/findings.csv")[0];
    assert_eq!([&finding["verdict"], &finding["status"]], ["wrong", "new"]);
    let saved = format!("out/findings/{}/case.wasm", finding["id"]);
    let generated = format!("cases/{}.wasm", finding["first_case"]);
    let [left, right] = [&saved, &generated].map(|f| std::fs::read(sandbox.path(f)).unwrap());
    assert_eq!(left, right);
    sandbox.run(&format!("run {saved}")).exits(0);

    let folder = format!("out/findings/{}", finding["id"]);
    let report = sandbox.read(&format!("{folder}/report.md"));
    let command = report
        .lines()
        .find_map(|line| line.strip_prefix("tierdiff "))
        .unwrap();
    let again = sandbox
        .command(command)
        .current_dir(sandbox.path(&folder))
        .output();
    Ran::from(again.unwrap()).exits(1).prints("wrong: ");
}

#[test]
fn jobs_change_no_verdict_and_no_finding() {
    let sandbox = Sandbox::new();
    let results = [1, 5].map(|jobs| {
        let arguments =
            format!("fuzz --lang wasm --cases 60 --seed 7 --fault clz-width --jobs {jobs}");
        sandbox.run(&format!("{arguments} --out {jobs}")).exits(1);
        let totals = Folder::read(&sandbox.path(&jobs.to_string())).unwrap().1;
        let verdicts = totals.finished.tiers.into_iter().map(|tier| tier.verdicts);
        (verdicts.collect::<Vec<_>>(), totals.finished.hits)
    });
    assert_eq!(results[0], results[1]);
}

#[test]
fn nothing_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox
        .run("fuzz --lang wasm --cases 1")
        .exits(0)
        .prints("tierdiff-out/1");
    sandbox
        .run("fuzz --lang wasm --cases 1")
        .exits(0)
        .prints("tierdiff-out/2");
    let journal = sandbox.read("tierdiff-out/1/journal");
    let again = sandbox.run("fuzz --lang wasm --cases 2 --out tierdiff-out/1");
    again.fails_with(&["tierdiff-out/1", "earlier campaign"]);
    assert_eq!(sandbox.read("tierdiff-out/1/journal"), journal);

    sandbox.write("0.wasm", "mine");
    sandbox
        .run("fuzz --lang wasm --cases 1 --out .")
        .fails_with(&["not empty"]);
    sandbox
        .run("fuzz --lang wasm --cases 1 --out 0.wasm")
        .fails_with(&["0.wasm"]);
    sandbox
        .run("gen --out .")
        .fails_with(&["0.wasm", "not overwritten"]);
    assert_eq!(sandbox.read("0.wasm"), "mine");
    sandbox.run("gen --count 2 --out same").exits(0);
    sandbox.run("gen --count 3 --out same").exits(0);
}

#[test]
fn a_signal_leaves_a_whole_folder() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL] {
        let sandbox = Sandbox::new();
        let mut command =
            sandbox.command("fuzz --lang wasm --time 1h --seed 1 --fault clz-width --out out");
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let read = || Folder::read(&sandbox.path("out")).map(|(_, totals)| totals);
        eventually(|| read().is_ok_and(|t| !t.finished.hits.is_empty()));
        kill(Pid::from_raw(child.id() as i32), signal).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        let totals = read().unwrap();
        for finding in &totals.findings {
            assert!(sandbox.path("out").join(&finding.reproducer).exists());
        }
        if signal != Signal::SIGKILL {
            ran.exits(1).warns("interrupted");
            for row in sandbox.table("out/summary.csv") {
                assert_eq!(row["cases"], totals.finished.case_count().to_string());
                assert_eq!([&row["crash"], &row["inconclusive"]], ["0", "0"]);
            }
        }
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("fuzz --lang wasm --time 1h --out a");
    let campaign = command.stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| sandbox.path("a/findings.csv").exists());
    eventually(|| symlink("/dev/full", sandbox.path("a/summary.csv.part")).is_ok());
    Ran::from(campaign.wait_with_output().unwrap()).fails_with(&["summary.csv", "No space"]);

    let limited = sandbox
        .shell(r#"ulimit -f 0; "$TIERDIFF" gen --out c"#)
        .output();
    Ran::from(limited.unwrap()).fails_with(&["0.wasm", "too large"]);
    assert!(!sandbox.path("c/0.wasm").exists());
    sandbox
        .run("faults >/dev/full")
        .fails_with(&["standard output", "No space"]);
    sandbox
        .run("fuzz --lang wasm --cases 1 --out d 2>/dev/full")
        .exits(0);
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let sandbox = Sandbox::new();
    for (arguments, status) in [
        ("faults", 0),
        ("fuzz --lang wasm --cases 30 --seed 1 --fault clz-width", 1),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = sandbox.command(arguments);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status));
    }
}

#[test]
fn an_unknown_value_is_an_error_that_lists_the_known() {
    let sandbox = Sandbox::new();
    for (arguments, texts) in [
        ("--lang cobol", ["cobol", "wasm"]),
        ("--fault none", ["none", "clz-width"]),
        ("--engine v9", ["v9", "node"]),
        ("--engine core:turbo", ["turbo", "baseline"]),
        ("--engine core:", ["core:", "NAME[:TIER"]),
        (
            "--engine jsc --fault clz-width",
            ["--fault", "only the core"],
        ),
        ("--time soon", ["soon", "--time"]),
        ("--time 0s", ["0s", "more than zero"]),
        ("--time 1s --cases 1", ["--time", "--cases"]),
        ("--jobs 0", ["0", "--jobs"]),
    ] {
        sandbox.run(&format!("fuzz {arguments}")).fails_with(&texts);
    }
    assert!(!sandbox.path("tierdiff-out").exists());
}

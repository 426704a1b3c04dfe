//! Shards, reports, resuming and known bugs.

use crate::sandbox::{Ran, Sandbox, eventually};
use std::process::Stdio;
use tierdiff::reports::Folder;

const FUZZ: &str = "fuzz --lang wasm --engine core:baseline --seed 5";
const FAULT: &str = "--fault rotate-mask";

/// The verdict counts and the findings. Which of two like findings gets a hit can depend on timing.
fn outcome(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let cells = |file: &str, columns: &[&str]| {
        let rows = sandbox.table(&format!("{folder}/{file}")).into_iter();
        let mut rows = Vec::from_iter(
            rows.map(|row| Vec::from_iter(columns.iter().map(|it| row[*it].clone())).join(" ")),
        );
        rows.sort();
        rows
    };
    [
        cells("summary.csv", &["tier", "cases", "agree", "wrong"]),
        cells("findings.csv", &["signature", "status"]),
    ]
    .concat()
}

fn in_environment(sandbox: &Sandbox, variables: &str, arguments: &str) -> Ran {
    let line = format!(r#"{variables} "$TIERDIFF" {arguments}"#);
    sandbox.shell(&line).output().unwrap().into()
}

#[test]
fn shards_add_up_to_the_whole_however_they_are_merged() {
    let sandbox = Sandbox::new();
    let fuzz = format!("{FUZZ} --fault clz-width --cases 20");
    sandbox.run(&format!("{fuzz} --out whole")).exits(1);
    for shard in 0..3 {
        sandbox.run(&format!("{fuzz} --shard {shard}/3 --out {shard}"));
    }
    sandbox
        .run("report 2 0 --out some")
        .warns("missing shards of seed 5: 1/3");
    assert!(sandbox.read("some/index.html").contains("1/3"));
    sandbox.run("report 0 1 2 --out a").exits(1);
    let again = sandbox.run("report 1 some 0 1 a --out b").exits(1);
    assert_eq!(again.stderr, "");
    assert_eq!(outcome(&sandbox, "a"), outcome(&sandbox, "whole"));
    let hits = |folder| sandbox.table(&format!("{folder}/findings.csv"))[0]["hits"].clone();
    assert_eq!(hits("a"), hits("whole"));
    for file in ["summary.csv", "findings.csv", "index.html"] {
        assert_eq!(
            sandbox.read(&format!("a/{file}")),
            sandbox.read(&format!("b/{file}"))
        );
    }
    let reproducer = &sandbox.table("b/findings.csv")[0]["reproducer"];
    sandbox
        .run(&format!("run b/{reproducer} --fault clz-width"))
        .exits(1);

    sandbox
        .run("report whole 1 --out c")
        .fails_with(&["count twice"]);
    sandbox.run("report 0 --out a").fails_with(&["a: it holds"]);
    sandbox
        .run("report . --out c")
        .fails_with(&["campaign.toml"]);
    let narrower = sandbox
        .read("1/campaign.toml")
        .replace("host_calls = true", "host_calls = false");
    sandbox.write("1/campaign.toml", narrower);
    sandbox
        .run("report 0 1 --out c")
        .fails_with(&["1: its generator options differ"]);
    assert!(!sandbox.path("c").exists());
}

#[test]
fn a_scheduler_names_the_shard() {
    let sandbox = Sandbox::new();
    let fuzz = "fuzz --lang wasm --engine core:interp --cases 4";
    let slurm = "SLURM_ARRAY_JOB_ID=77 SLURM_ARRAY_TASK_MIN=10 SLURM_ARRAY_TASK_MAX=40 \
                 SLURM_ARRAY_TASK_STEP=10 SLURM_ARRAY_TASK_ID=30 SLURM_ARRAY_TASK_COUNT";
    in_environment(&sandbox, &format!("{slurm}=4"), fuzz)
        .exits(0)
        .warns("seed 77, shard 2/4");
    in_environment(&sandbox, &format!("{slurm}=3"), fuzz).fails_with(&["evenly", "--shard"]);
    let (pod, seeded) = ("JOB_COMPLETION_INDEX=6", format!("{fuzz} --seed 1"));
    in_environment(&sandbox, pod, &seeded).fails_with(&["JOB_COMPLETIONS"]);
    let pod = format!("{pod} JOB_COMPLETIONS=8");
    in_environment(&sandbox, &pod, fuzz).fails_with(&["--seed"]);
    in_environment(&sandbox, &pod, &seeded)
        .exits(0)
        .warns("shard 6/8")
        .prints("\n0 cases");
    sandbox
        .run(&format!("{seeded} --shard 2/2"))
        .fails_with(&["I/N"]);
}

#[test]
fn a_campaign_that_is_killed_and_resumed_ends_as_an_unbroken_one() {
    let sandbox = Sandbox::new();
    let fuzz = format!("{FUZZ} {FAULT} --cases 60 --jobs 1");
    sandbox.run(&format!("{fuzz} --out whole")).exits(1);
    let journal = || std::fs::read(sandbox.path("out/journal")).unwrap_or_default();
    for tear in [&b"{\"batch\":{\"ca"[..], b"\0\0\0\0}}\n", b""] {
        let lines = || journal().split(|&byte| byte == b'\n').count();
        let before = lines();
        let mut command = sandbox.command(&format!("{fuzz} --out out --resume"));
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually(|| lines() > before || child.try_wait().unwrap().is_some());
        child.kill().and_then(|()| child.wait()).unwrap();
        sandbox.write("out/journal", [&journal(), tear].concat());
    }
    sandbox
        .run("fuzz --resume --out out")
        .exits(1)
        .prints("\n60 cases")
        .warns("jobs 1,");
    assert_eq!(outcome(&sandbox, "out"), outcome(&sandbox, "whole"));
    sandbox
        .run("fuzz --resume --out out --cases 62")
        .prints("\n62 cases");

    let before = journal();
    sandbox
        .run("fuzz --resume --out out --seed 6")
        .fails_with(&["another campaign", "seed: 5"]);
    sandbox
        .run("fuzz --resume --out out --fault clz-width")
        .fails_with(&["rotate-mask", "clz-width"]);
    assert_eq!(journal(), before);
}

#[test]
fn a_running_campaign_is_not_resumed_beside_itself() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&format!("{FUZZ} --time 1h --jobs 1 --out out"));
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    eventually(|| sandbox.path("out/index.html").exists());
    let second = sandbox.run("fuzz --resume --out out");
    child.kill().and_then(|()| child.wait()).unwrap();
    second.fails_with(&["still writing"]);
}

#[test]
fn known_bugs_are_no_news_and_those_that_are_gone_are_named() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("{FUZZ} {FAULT} --cases 30 --out 1"))
        .exits(1);
    let signature = &sandbox.table("1/findings.csv")[0]["signature"];
    let is_known = |folder: &str| {
        let rows = sandbox.table(&format!("{folder}/findings.csv"));
        !rows.is_empty() && rows.iter().all(|row| row["status"] == "known")
    };

    let known = format!("{FUZZ} --cases 30 --known");
    sandbox
        .run(&format!("{known} 1/findings.csv {FAULT} --out 2"))
        .exits(0)
        .warns("in its reproducer");
    assert!(is_known("2"));
    sandbox
        .run(&format!("{known} 2/findings.csv --out 3"))
        .exits(0)
        .prints(&format!("no longer reproduces: {signature}"));
    assert!(sandbox.read("3/index.html").contains("no longer reproduce"));
    sandbox
        .run(&format!("{known} 1/findings.csv --fault clz-width"))
        .exits(1)
        .prints("new: wasm/core/baseline/wrong/clz");

    // Away from its reproducers, the table still names the bugs.
    sandbox.write("alone.csv", sandbox.read("1/findings.csv"));
    sandbox
        .run(&format!("{known} alone.csv {FAULT} --out 4"))
        .exits(0)
        .warns("could not be replayed");
    assert!(is_known("4"));
    sandbox
        .run(&format!("{known} 1/summary.csv"))
        .fails_with(&["1/summary.csv", "`signature`"]);
}

#[test]
fn each_command_has_an_example_and_is_completed() {
    let sandbox = Sandbox::new();
    let (help, script) = (
        sandbox.run("--help").stdout,
        sandbox.run("completions bash").stdout,
    );
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = Vec::from_iter(commands.map_while(|line| line.split_whitespace().next()));
    assert!(commands.contains(&"report"), "{help}");
    for command in commands.into_iter().filter(|&command| command != "help") {
        sandbox
            .run(&format!("{command} --help"))
            .prints("Example: ");
        assert!(
            script.contains(&format!("tierdiff,{command})")),
            "{command}"
        );
    }
}

#[test]
fn the_default_campaign_covers_every_language() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz --cases 1 --seed 1 --out out").exits(0);
    let done = Folder::read(&sandbox.path("out")).unwrap().1.finished;
    assert!(done.samples.keys().eq(["js", "pawn", "regex", "wasm"]));
    for (language, sample) in &done.samples {
        assert!(sample.operators.len() > 5, "{language}: {sample:?}");
    }
    let tiers = "fuzz --cases 1 --engine core:speculative";
    let ran = sandbox.run(tiers).exits(0).prints("js core:speculative");
    assert!(!ran.stdout.contains("wasm"), "{}", ran.stdout);
}

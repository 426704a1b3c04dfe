//! Engines that a user describes, played by shell scripts.

use crate::sandbox::{Sandbox, eventually};
use std::process::Stdio;

const PROFILE: &str = r#"
driver = "command"
programs = ["./vm"]
result = '\(\) => (?:trap(?<trap>.*)|(?<values>.*))'
[[tier]]
name = "plain"
flags = ["plain"]
[[tier]]
name = "odd"
flags = ["odd"]
"#;

/// An engine that is the oracle, but whose tier `odd` does this with any module of some size.
fn engine(misdeed: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "vm.toml",
        format!("\u{feff}{}", PROFILE.replace('\n', "\r\n")),
    );
    let script = format!(
        r#"answer() {{ "$TIERDIFF" exec "$file" --tier oracle; }}
        file=$2
        if [ "$1" = odd ] && [ "$(wc -c <"$file")" -gt 1000 ]; then {misdeed}; else answer; fi"#
    );
    sandbox.write_script("vm", &script);
    sandbox
}

const FUZZ: &str = "fuzz --engine vm.toml --cases 6 --seed 1 --out out";

#[test]
fn a_plain_command_is_an_engine() {
    let sandbox = engine("answer");
    sandbox
        .run(FUZZ)
        .exits(0)
        .warns("vm:plain lacks host calls");
    for row in sandbox.table("out/summary.csv") {
        assert_eq!([&row["agree"], &row["tier_proven"]], ["6", "no probe"]);
    }
    sandbox
        .run("engines --engine vm.toml:odd")
        .exits(0)
        .prints("odd  works, with no probe");
}

#[test]
fn one_misdeed_is_one_finding() {
    for (misdeed, verdict, told) in [
        ("answer | sed 's/i64:.*/i64:5/'", "wrong", "got i64:5"),
        ("echo '``` <b>' >&2; kill -ABRT $$", "crash", "````\nagree"),
        ("yes", "crash", "floods"),
        ("yes >&2", "crash", "floods"),
    ] {
        let sandbox = engine(misdeed);
        sandbox.run(FUZZ).exits(1);
        let findings = sandbox.table("out/findings.csv");
        let [finding] = &findings[..] else {
            panic!("{findings:?}")
        };
        let row = ["tiers", "verdict", "hits"].map(|column| &finding[column]);
        assert_eq!(row, ["odd", verdict, "6"]);
        let report = sandbox.read(&format!("out/findings/{}/report.md", finding["id"]));
        assert!(report.contains(told), "{report}");
    }
}

#[test]
fn an_engine_that_refuses_every_case_is_an_error() {
    let sandbox = engine("echo too big >&2; exit 1");
    let ran = sandbox.run("fuzz --engine vm.toml:odd --cases 2");
    ran.fails_with(&["too big", "no case got a verdict"]);
}

#[test]
fn a_tier_that_does_not_work_is_left_out_unless_it_is_named() {
    let sandbox = engine("answer");
    let script = r#"[ "$1" = odd ] && { echo bad option >&2; exit 9; }
        "$TIERDIFF" exec "$2" --tier oracle"#;
    sandbox.write_script("vm", script);
    sandbox
        .run(FUZZ)
        .exits(0)
        .warns("vm:odd is left out")
        .warns("bad option");
    assert_eq!(sandbox.table("out/summary.csv").len(), 1);
    sandbox
        .run("fuzz --engine vm.toml:odd")
        .fails_with(&["odd", "bad option"]);
    let listed = sandbox.run("engines --engine vm.toml");
    listed.exits(0).prints("odd    does not work");
}

#[test]
fn no_process_outlives_a_killed_campaign() {
    let sandbox = engine("sleep 600 & echo $! >pid.part; mv pid.part pid; wait");
    let mut command = sandbox.command("fuzz --engine vm.toml --jobs 1");
    let mut campaign = command.stderr(Stdio::null()).spawn().unwrap();
    eventually(|| sandbox.path("pid").exists());
    campaign.kill().unwrap();
    campaign.wait().unwrap();
    let status = format!("/proc/{}/status", sandbox.read("pid").trim());
    eventually(|| !std::fs::read_to_string(&status).is_ok_and(|s| !s.contains("zombie")));
}

#[test]
fn what_is_not_the_engine_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "not a program");
    sandbox.write_script("silent", "true");
    sandbox.write_script("chatty", "yes");
    sandbox.write_script("endless", "yes | tr -d '\\n'");
    sandbox.write_script("liar", "read -r _; printf '\\177tierdiff {}\\n'; read -r _");
    for (engine, cause) in [
        ("jsc=./absent", "absent: no such file"),
        ("jsc=./text", "text: not an executable"),
        ("jsc=./silent", "exit status: 0"),
        ("jsc=./chatty", "floods"),
        ("jsc=./endless", "floods"),
        ("jsc=./liar", "garbled"),
        ("wasmtime=./absent.so", "absent.so"),
        ("wasmtime=./text", "text is not wasmtime's C library"),
        ("absent.toml", "absent.toml"),
    ] {
        sandbox
            .run(&format!("fuzz --engine {engine}"))
            .fails_with(&[cause]);
    }
    assert!(!sandbox.path("tierdiff-out").exists());
}

#[test]
fn a_malformed_profile_is_an_error() {
    let sandbox = engine("answer");
    for (from, to, cause) in [
        ("driver =", "driver", "line 2"),
        ("flags", "flag", "unknown field `flag`"),
        ("\"command\"", "\"magic\"", "unknown variant `magic`"),
        ("driver = \"command\"", "", "`driver` or `extends`"),
        (
            "driver = \"command\"",
            "extends = \"v9\"",
            "no engine is named `v9`",
        ),
        ("<values>", "<other>", "no group named `values`"),
        ("<values>", "<", "not a regular expression"),
        ("programs", "arguments = [\"{flags}\"]\nprograms", "{file}"),
        ("programs", "arguments = [\"{file}\"]\nprograms", "{flags}"),
        ("name = \"odd\"", "name = \"plain\"", "two tiers"),
        ("name = \"odd\"", "name = \"=1+1\"", "a tier needs a `name`"),
        (
            "name = \"odd\"",
            "name = \"odd\"\nsince = \"new\"",
            "dotted number",
        ),
        (
            "name = \"odd\"",
            "name = \"odd\"\nprobe = \"1\"",
            "only the driver `shell`",
        ),
    ] {
        sandbox.write("bad.toml", PROFILE.replace(from, to));
        sandbox
            .run("fuzz --engine bad.toml")
            .fails_with(&["bad.toml", cause]);
    }
}

#[test]
fn a_version_chooses_the_tiers() {
    let sandbox = engine("answer");
    for (version, tier) in [("vm64 9.12", "plain"), ("v10.0.0", "odd")] {
        let profile = PROFILE
            .replace(
                "programs",
                &format!("version_command = ['echo', '{version}']\nprograms"),
            )
            .replace("name = \"plain\"", "name = 'plain'\nbefore = '10.0'")
            .replace("name = \"odd\"", "name = 'odd'\nsince = '10'");
        sandbox.write("vm.toml", profile);
        let listed = sandbox.run("engines --engine vm.toml").exits(0);
        assert_eq!(
            listed
                .prints(&format!("{tier}  works"))
                .stdout
                .lines()
                .count(),
            2
        );
    }
}

#[test]
fn an_interruption_while_minimising_loses_no_finding() {
    // Its third failure comes after the confirmation, so it is on a candidate.
    let interrupt = r#"echo >>"$0.runs"; [ "$(wc -l <"$0.runs")" -ne 3 ] || kill -INT $PPID"#;
    let sandbox = engine(&format!("{interrupt}; answer | sed 's/i64:.*/i64:5/'"));
    sandbox
        .run(&format!("{FUZZ} --jobs 1"))
        .exits(1)
        .warns("interrupted");
    let findings = sandbox.table("out/findings.csv");
    assert!(matches!(&findings[..], [finding] if finding["reproducer"].ends_with("case.wasm")));
}

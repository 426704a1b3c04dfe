//! Runs the tests of a test262 checkout that stay inside the subset.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use tierdiff_languages::js::{self, Cause, Script};
use tierdiff_languages::observation::{Observation, Outcome};
use tierdiff_oracles::js::{End, USUAL_STEPS, run};

const PRELUDE: &str = include_str!("test262-prelude.js");

/// The files of the checkout's harness that the prelude stands in for.
const REPLACED: [&str; 3] = ["assert.js", "sta.js", "compareArray.js"];

/// Features that need no syntax or name by which the reader would know them.
const FEATURES_OUTSIDE: [&str; 1] = ["tail-call-optimization"];

/// The folders that the oracle is held to unless others are named.
pub const FOLDERS: [&str; 4] = [
    "language/expressions",
    "language/statements",
    "language/types",
    "built-ins/Math",
];

/// What to run.
#[derive(clap::Args)]
pub struct Arguments {
    /// A test262 checkout
    checkout: PathBuf,
    /// Folders under its `test`
    #[arg(default_values = FOLDERS)]
    folders: Vec<String>,
    /// Say why each test that is left out is
    #[arg(long)]
    explain: bool,
}

/// One way to run a test: as sloppy or as strict code.
pub struct Test {
    /// Its path under `test`, and its mode.
    pub name: String,
    /// The test after its prelude.
    pub script: Script,
    /// The type of the error that it must end with, if any.
    pub throws: Option<String>,
}

/// Whether a run of a test passes it.
pub fn judge(test: &Test, observation: &Observation) -> bool {
    match observation.events.last().map(|event| &event.outcome) {
        Some(Outcome::Values(_)) => test.throws.is_none(),
        Some(Outcome::Thrown(kind)) => test.throws.as_ref() == Some(kind),
        _ => false,
    }
}

/// The tests in these folders that the oracle runs to their end inside the subset, be it rightly
/// or wrongly.
pub fn tests(checkout: &Path, folders: &[impl AsRef<Path>]) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for folder in folders {
        for path in files(&checkout.join("test").join(folder))? {
            if let Verdict::Ran(ways, _) = try_file(checkout, &path)? {
                tests.extend(ways);
            }
        }
    }
    Ok(tests)
}

enum Verdict {
    /// The ways to run it, and whether the oracle passed them all.
    Ran(Vec<Test>, bool),
    /// It has an early error, and the reader found one.
    Rejected,
    /// The reader was wrong about it, so.
    Misread(String),
    Outside(String),
    Inconclusive(String),
}

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let path = entry?.path();
        let name = path.to_string_lossy();
        if path.is_dir() {
            found.extend(files(&path)?);
        } else if name.ends_with(".js") && !name.contains("_FIXTURE") {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

/// The words of a field of a test's front matter, in either of YAML's notations for lists.
fn field<'a>(source: &'a str, key: &str) -> Vec<&'a str> {
    let matter = source
        .split_once("/*---")
        .and_then(|(_, rest)| rest.split_once("---*/"));
    let lines = matter.map_or("", |matter| matter.0).split(['\n', '\r']);
    let mut lines = lines.skip_while(|line| line.split(':').next() != Some(key));
    let field = lines
        .next()
        .into_iter()
        .chain(lines.take_while(|line| line.starts_with(' ')));
    let words = field.flat_map(|line| line.split([' ', ',', '[', ']', ':']));
    words
        .filter(|word| !matches!(*word, "" | "-"))
        .skip(1)
        .collect()
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn try_file(checkout: &Path, path: &Path) -> Result<Verdict> {
    let source = read(path)?;
    let [flags, features, negative] =
        ["flags", "features", "negative"].map(|key| field(&source, key));
    let unwanted =
        |word: &&&str| matches!(**word, "module" | "async") || FEATURES_OUTSIDE.contains(word);
    if let Some(word) = flags.iter().chain(&features).find(unwanted) {
        return Ok(Verdict::Outside((*word).to_owned()));
    }
    let mut prelude = if flags.contains(&"raw") { "" } else { PRELUDE }.to_owned();
    for include in field(&source, "includes") {
        if !REPLACED.contains(&include) {
            prelude += &read(&checkout.join("harness").join(include))?;
        }
    }
    let modes = [
        ("sloppy", "", flags.contains(&"onlyStrict")),
        (
            "strict",
            "\"use strict\";\n",
            flags.contains(&"noStrict") || flags.contains(&"raw"),
        ),
    ];
    let is_early = negative.contains(&"parse");
    let throws = negative.iter().skip_while(|word| **word != "type").nth(1);
    let (mut ways, mut passed) = (Vec::new(), true);
    for (mode, directive, _) in modes.into_iter().filter(|mode| !mode.2) {
        let script = match js::read(&format!("{directive}{prelude}{source}")) {
            Ok(_) if is_early => {
                return Ok(Verdict::Misread("an early error went unseen".to_owned()));
            }
            Ok(script) => script,
            Err(error) => match error.cause {
                Cause::Syntax(_) if is_early => continue,
                Cause::Syntax(_) => return Ok(Verdict::Misread(error.to_string())),
                cause => return Ok(Verdict::Outside(cause.to_string())),
            },
        };
        let run = run(&script, USUAL_STEPS);
        match run.end {
            End::Outside(what) => return Ok(Verdict::Outside(what)),
            End::Inconclusive(doubt) => return Ok(Verdict::Inconclusive(doubt.to_string())),
            End::Normal | End::Thrown(_) => {}
        }
        if js::read(&js::print(&script)).as_ref() != Ok(&script) {
            return Ok(Verdict::Misread("it prints as another script".to_owned()));
        }
        let test = Test {
            name: format!(
                "{} ({mode})",
                path.strip_prefix(checkout.join("test"))?.display()
            ),
            script,
            throws: throws.map(|kind| kind.replace("Test262Error", "value")),
        };
        passed &= judge(&test, &run.observation());
        ways.push(test);
    }
    Ok(if is_early {
        Verdict::Rejected
    } else {
        Verdict::Ran(ways, passed)
    })
}

/// Holds the reader, the printer and the oracle to the tests, and fails if any of those does.
pub fn main(arguments: &Arguments) -> Result<()> {
    println!("| folder | run and passed | early errors found | failed | inconclusive | outside |");
    println!("|---|--:|--:|--:|--:|--:|");
    let mut failures = 0;
    for folder in &arguments.folders {
        let [mut passed, mut rejected, mut failed, mut open, mut outside] = [0; 5];
        for path in files(&arguments.checkout.join("test").join(folder))? {
            let (count, remark) = match try_file(&arguments.checkout, &path)? {
                Verdict::Ran(_, true) => (&mut passed, None),
                Verdict::Ran(_, false) => (&mut failed, Some("FAILED".to_owned())),
                Verdict::Rejected => (&mut rejected, None),
                Verdict::Misread(why) => (&mut failed, Some(format!("FAILED: {why}"))),
                Verdict::Inconclusive(why) => (&mut open, Some(why)),
                Verdict::Outside(why) => (&mut outside, arguments.explain.then_some(why)),
            };
            *count += 1;
            if let Some(remark) = remark {
                eprintln!("{}: {remark}", path.display());
            }
        }
        println!("| {folder} | {passed} | {rejected} | {failed} | {open} | {outside} |");
        failures += failed;
    }
    ensure!(failures == 0, "{failures} tests failed");
    Ok(())
}

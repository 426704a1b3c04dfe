//! Finding every match in a long text, on the core's tiers and on node.

use crate::cpu_time;
use crate::tally::geometric_mean;
use anyhow::{Context, Result, ensure};
use nix::sys::resource::UsageWho;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::path::Path;
use std::process::Command;
use tierdiff_jit_regex::{Machine, Settings, Subject, Tier};
use tierdiff_languages::regex::Regex;

const TEXT_BYTES: usize = 2 << 20;
/// The fastest of this many runs counts.
const RUNS: usize = 5;

/// None matches the empty string.
const PATTERNS: [(&str, &str); 14] = [
    ("harbour master", ""),
    ("lantern", "i"),
    ("quarry|willow|copper|furnace", ""),
    (r"[\w.+-]+@[\w.-]+\.[\w.-]+", ""),
    (r"\w+://[^/\s?#]+[^\s?#]+(?:\?[^\s#]*)?", ""),
    (
        r"(?:(?:25[0-5]|2[0-4]\d|[01]?\d\d?)\.){3}(?:25[0-5]|2[0-4]\d|[01]?\d\d?)",
        "",
    ),
    (r"\b\w+ing\b", ""),
    (r"\b(\w+) \1\b", ""),
    (r#""(?:[^"\\\n]|\\.)*""#, ""),
    (r"^.*?copper.*$", "m"),
    (r"(?<=the )[a-z]{5,}(?![a-z,])", ""),
    (r"[a-q][^u-z]{13}x", ""),
    (r"(?:[a-z]+ ){3}\d+", "u"),
    (r"(\d{4})-(\d\d)-(\d\d)", ""),
];

const WORDS: &str = "the the the of of and and a to in was that it with for on by at from over under \
    morning evening walking building reading harbour master river market bridge window garden letter \
    Lantern quarry willow copper furnace sixty boxes journey quietly never before Station, North. \
    people, water. 17 2048";
const RARE_WORDS: &str =
    r#"ada.l@example.org https://example.org/a/b?c=d 192.0.2.17 2031-04-19 "said\"so""#;

/// Prints the count and the least microseconds for each pattern.
const ON_NODE: &str = r#"
const [file, runs, ...patterns] = process.argv.slice(1), text = require("fs").readFileSync(file, "utf8");
const now = () => { const { user, system } = process.cpuUsage(); return user + system; };
for (let i = 0; i < patterns.length; i += 2) {
  const regex = new RegExp(patterns[i], patterns[i + 1] + "g");
  let count, least = Infinity;
  for (let run = 0; run < runs; run++) {
    const start = now();
    for (count = 0; regex.test(text); ) count++;
    least = Math.min(least, now() - start);
  }
  console.log(count + " " + least);
}"#;

pub fn measure(node: &Path, seed: u64) -> Result<()> {
    let mut machine = Machine::new(&Settings::default())?;
    let (mut ratios, folder) = (Vec::new(), tempfile::tempdir()?);
    println!(
        "\n| pattern | bits | matches | interp ms | baseline ms | node ms | baseline / node |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for (bits, ending) in [(8, ""), (16, "\u{2026}")] {
        let (text, file) = (text(seed) + ending, folder.path().join("text"));
        std::fs::write(&file, &text)?;
        let (units, mut bytes) = (Vec::from_iter(text.encode_utf16()), Vec::new());
        let subject = Subject::narrowest(&units, &mut bytes);
        for ((source, flags), (count, on_node)) in PATTERNS.into_iter().zip(on_node(node, &file)?) {
            let regex = Regex::from_source(source, flags)?;
            let mut time_of = |tier, runs| {
                let mut least = f64::INFINITY;
                for _ in 0..runs {
                    let (found, time) = count_matches(&mut machine, &regex, tier, subject)?;
                    ensure!(
                        found == count,
                        "{regex} matches {found} times, but {count} times on node"
                    );
                    least = least.min(time);
                }
                Ok(least)
            };
            let (interp, baseline) = (time_of(Tier::Interp, 1)?, time_of(Tier::Baseline, RUNS)?);
            let (ratio, shown) = (
                *ratios.push_mut(baseline / on_node),
                source.replace('|', "\\|"),
            );
            println!(
                "| `/{shown}/{flags}` | {bits} | {count} | {interp:.1} | {baseline:.2} | {on_node:.2} | {ratio:.2} |"
            );
        }
    }
    let (mean, worst) = (
        geometric_mean(ratios.iter().copied()),
        ratios.iter().copied().fold(0.0, f64::max),
    );
    println!(
        "\nbaseline takes {mean:.2} times node's time (geometric mean), and at most {worst:.2} times"
    );
    Ok(())
}

fn text(seed: u64) -> String {
    let mut random = SplitMix64::seed_from_u64(seed);
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    let [usual, rare] = [WORDS, RARE_WORDS].map(|words| Vec::from_iter(words.split(' ')));
    let mut text = String::new();
    while text.len() < TEXT_BYTES {
        let words = if below(60) == 0 { &rare } else { &usual };
        text += words[below(words.len())];
        text.push(if below(12) == 0 { '\n' } else { ' ' });
    }
    text
}

/// With the milliseconds that compiling and searching took.
fn count_matches(
    machine: &mut Machine,
    regex: &Regex,
    tier: Tier,
    subject: Subject<'_>,
) -> Result<(u64, f64)> {
    let before = cpu_time(UsageWho::RUSAGE_SELF)?;
    let (pattern, mut count, mut start) = (machine.compile(regex, tier), 0, 0);
    while let Some(captures) = machine.find(pattern, subject, start)? {
        start = captures[0].as_ref().context("a match has a range")?.end;
        count += 1;
    }
    Ok((
        count,
        1e3 * (cpu_time(UsageWho::RUSAGE_SELF)? - before).as_secs_f64(),
    ))
}

fn on_node(node: &Path, file: &Path) -> Result<Vec<(u64, f64)>> {
    let mut command = Command::new(node);
    command
        .args(["--single-threaded", "--no-regexp-tier-up", "-e", ON_NODE])
        .arg(file)
        .arg(RUNS.to_string());
    command.args(PATTERNS.into_iter().flat_map(<[&str; 2]>::from));
    let output = command
        .output()
        .with_context(|| format!("cannot run {}", node.display()))?;
    ensure!(
        output.status.success(),
        "node failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let row = |line: &str| {
        let (count, microseconds) = line.split_once(' ').context("two numbers on a line")?;
        Ok((count.parse()?, microseconds.parse::<f64>()? / 1e3))
    };
    String::from_utf8(output.stdout)?.lines().map(row).collect()
}

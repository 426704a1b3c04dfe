//! A finding's `report.md`, and a campaign's `summary.md`.

use crate::{EngineRecord, Finding, Manifest, Status, Totals, Verdict};
use std::fmt;

/// GitHub drops a job summary of over 1 MiB.
const MOST_LISTED: usize = 100;

/// A program that is longer than this is left out of a report, and only lies beside it.
pub(crate) const MAX_QUOTED_BYTES: usize = 8 << 10;

/// The text of a file, if it is text and short enough for a report.
pub fn quotable(contents: &[u8]) -> Option<&str> {
    let text = str::from_utf8(contents).ok();
    text.filter(|text| text.len() <= MAX_QUOTED_BYTES && !text.contains('\0'))
}

/// Tiers that did the same thing with a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// Their names; the oracle may be among them.
    pub tiers: Vec<String>,
    /// Their verdict.
    pub verdict: Verdict,
    /// What they showed, or why they showed nothing.
    pub details: Vec<String>,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.verdict, self.tiers.join(", "))?;
        let mut lines = self.details.iter().flat_map(|detail| detail.lines());
        // An engine's output must not steer the terminal.
        lines.try_for_each(|line| writeln!(f, "    {}", line.replace(char::is_control, " ")))
    }
}

/// All that `report.md` says. It displays as Markdown.
#[derive(Clone, Debug)]
pub struct Report<'a> {
    /// The finding.
    pub finding: &'a Finding,
    /// Its engine.
    pub engine: &'a EngineRecord,
    /// Further parts, each as a heading and text that is shown as it is.
    pub sections: Vec<(&'static str, String)>,
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report {
            finding, engine, ..
        } = self;
        let what = match finding.verdict {
            Verdict::Crash => "Crash",
            Verdict::Timeout => "Timeout",
            _ => "Wrong result",
        };
        let (name, tiers) = (plain(&finding.engine), plain(&finding.tiers.join(", ")));
        writeln!(f, "# {what} in {name}: {tiers}\n")?;
        writeln!(f, "- Version: {}", plain(&engine.version))?;
        if let Some(path) = &engine.path {
            writeln!(f, "- Path: {}", plain(path))?;
        }
        writeln!(f, "- Signature: {}", plain(&finding.signature))?;
        if !finding.settings.is_empty() {
            writeln!(f, "- Needs the settings: {}", plain(&finding.settings))?;
        }
        writeln!(f, "- {}", finding.discovery())?;
        if finding.status == Status::Flaky {
            writeln!(f, "- **Flaky**: it did not repeat in a fresh process")?;
        }
        if finding.oracle_suspected {
            let why = "its own second model, or a second engine family, agrees with these tiers";
            writeln!(f, "- **Oracle suspected**: {why}")?;
        }
        section(f, "What each tier did", &finding.account)?;
        let mut sections = self.sections.iter();
        sections.try_for_each(|(heading, text)| section(f, heading, text))
    }
}

/// A campaign at a glance.
pub(crate) struct Summary<'a> {
    pub manifest: &'a Manifest,
    pub totals: &'a Totals,
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { manifest, totals } = self;
        let (cases, seconds) = (totals.finished.case_count(), totals.finished.cpu_seconds);
        writeln!(f, "# tierdiff: {}\n", totals.headline())?;
        writeln!(
            f,
            "{cases} cases in {seconds:.0} CPU-seconds; {}.",
            manifest.origin()
        )?;
        for warning in manifest.warnings() {
            writeln!(f, "\n**Incomplete**: {}", plain(warning))?;
        }
        if !totals.findings.is_empty() {
            writeln!(
                f,
                "\n## Findings\n\n| status | signature | hits | reproducer |\n|---|---|--:|---|"
            )?;
        }
        for finding in totals.by_urgency().into_iter().take(MOST_LISTED) {
            let [signature, reproducer] =
                [&finding.signature, &finding.reproducer].map(|it| plain(it));
            writeln!(
                f,
                "| {} | {signature} | {} | {reproducer} |",
                finding.status,
                totals.hits(finding)
            )?;
        }
        if totals.findings.len() > MOST_LISTED {
            writeln!(
                f,
                "\nfindings.csv has {} more.",
                totals.findings.len() - MOST_LISTED
            )?;
        }
        if totals.gone().next().is_some() {
            writeln!(f, "\n## Known bugs that no longer reproduce\n")?;
        }
        totals
            .gone()
            .try_for_each(|signature| writeln!(f, "- {}", plain(signature)))?;

        let verdicts = Verdict::ALL.map(|verdict| verdict.to_string()).join(" | ");
        writeln!(
            f,
            "\n## What was tested\n\n| language | engine | tier | {verdicts} | proven in tier |"
        )?;
        writeln!(f, "|---|---|---|{}", "--:|".repeat(Verdict::ALL.len() + 1))?;
        for tier in &totals.finished.tiers {
            let names = [&tier.language, &tier.engine, &tier.tier].map(|it| plain(it));
            let counts = Verdict::ALL.map(|verdict| tier.verdicts.of(verdict).to_string());
            writeln!(
                f,
                "| {} | {} | {} |",
                names.join(" | "),
                counts.join(" | "),
                tier.proof()
            )?;
        }
        Ok(())
    }
}

/// The fence is longer than any run of backticks in the text, which therefore cannot close it.
fn section(f: &mut fmt::Formatter<'_>, heading: &str, text: &str) -> fmt::Result {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let text = text.trim_end();
    writeln!(f, "\n## {heading}\n\n{fence}\n{text}\n{fence}")
}

/// Text that stays text within a line of Markdown.
fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\`*_[]<>|&~$#".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}

//! A finding's `report.md`.

use crate::{EngineRecord, Finding, Status, Verdict};
use std::fmt;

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
    /// What each tier did.
    pub groups: Vec<Group>,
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
        let (case, seconds) = (finding.first_case, finding.first_cpu_seconds);
        writeln!(f, "- Found by case {case}, after {seconds:.2} CPU-seconds")?;
        if finding.status == Status::Flaky {
            writeln!(f, "- **Flaky**: it did not repeat in a fresh process")?;
        }
        if finding.oracle_suspected {
            let why = "its own second model, or a second engine family, agrees with these tiers";
            writeln!(f, "- **Oracle suspected**: {why}")?;
        }
        let groups: String = self.groups.iter().map(Group::to_string).collect();
        section(f, "What each tier did", &groups)?;
        let mut sections = self.sections.iter();
        sections.try_for_each(|(heading, text)| section(f, heading, text))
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

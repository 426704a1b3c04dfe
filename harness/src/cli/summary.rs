//! What `fuzz` and `report` print at the end.

use super::{FOUND, NOTHING_FOUND};
use anyhow::Result;
use std::io::Write;
use std::path::Path;
use tierdiff_reports::{Totals, Verdict};

/// Returns the exit status.
pub(super) fn write(totals: &Totals, folder: &Path, output: &mut dyn Write) -> Result<u8> {
    write_table(totals, output)?;
    write_findings(totals, folder, output)?;
    Ok(if totals.has_news() {
        FOUND
    } else {
        NOTHING_FOUND
    })
}

/// A file from elsewhere must not steer the terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn write_table(totals: &Totals, output: &mut dyn Write) -> Result<()> {
    let mut heading = vec!["tier".to_owned()];
    heading.extend(Verdict::ALL.map(|verdict| verdict.to_string()));
    heading.extend(["proven".into(), "CPU s".into()]);
    let mut rows = vec![heading];
    for tier in &totals.finished.tiers {
        let mut row = vec![format!("{} {}:{}", tier.language, tier.engine, tier.tier)];
        row.extend(Verdict::ALL.map(|verdict| tier.verdicts.of(verdict).to_string()));
        row.push(tier.proof());
        row.push(format!("{:.1}", tier.cpu_seconds));
        rows.push(row);
    }
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    for row in &rows {
        write!(output, "{:1$}", row[0], width(0))?;
        for (column, cell) in row.iter().enumerate().skip(1) {
            write!(output, "  {cell:>0$}", width(column))?;
        }
        writeln!(output)?;
    }
    Ok(())
}

fn write_findings(totals: &Totals, folder: &Path, output: &mut dyn Write) -> Result<()> {
    writeln!(
        output,
        "\n{} cases in {:.1} s ({:.1} CPU s); findings: {}; results in {}",
        totals.finished.case_count(),
        totals.finished.seconds,
        totals.finished.cpu_seconds,
        totals.findings.len(),
        folder.display(),
    )?;
    for finding in totals.by_urgency() {
        let report = folder.join(&finding.reproducer).with_file_name("report.md");
        let (signature, hits) = (&finding.signature, totals.hits(finding));
        writeln!(
            output,
            "  {}: {}, hits: {hits}, {}",
            finding.status,
            printable(signature),
            report.display()
        )?;
    }
    for signature in totals.gone() {
        writeln!(output, "  no longer reproduces: {}", printable(signature))?;
    }
    Ok(())
}

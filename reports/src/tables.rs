//! `summary.csv` and `findings.csv`.

use crate::{FunctionCounts, Totals, Verdict};

const SUMMARY_COLUMNS: &str = "language,engine,tier,cases,agree,wrong,crash,timeout,unsupported,\
    inconclusive,tier_proven,cpu_seconds,functions,functions_proven,functions_exited";
const FINDINGS_COLUMNS: &str = "id,language,engine,tiers,verdict,status,signature,hits,first_case,\
    first_cpu_seconds,reproducer,oracle_suspected,settings,rewrite";

pub(crate) fn summary(totals: &Totals) -> csv::Result<Vec<u8>> {
    let rows = totals.finished.tiers.iter().map(|tier| {
        let mut row = vec![text(&tier.language), text(&tier.engine), text(&tier.tier)];
        row.push(tier.verdicts.cases().to_string());
        row.extend(Verdict::ALL.map(|verdict| tier.verdicts.of(verdict).to_string()));
        row.push(tier.proven.map_or("no probe".into(), |n| n.to_string()));
        row.push(format!("{:.3}", tier.cpu_seconds));
        let FunctionCounts {
            ran,
            proven,
            exited,
        } = tier.functions;
        let cell = |count: u64| {
            if ran == 0 {
                String::new()
            } else {
                count.to_string()
            }
        };
        row.extend([ran, proven, exited].map(cell));
        row
    });
    table(SUMMARY_COLUMNS, rows)
}

pub(crate) fn findings(totals: &Totals) -> csv::Result<Vec<u8>> {
    let rows = totals.findings.iter().map(|finding| {
        vec![
            text(&finding.id),
            text(&finding.language),
            text(&finding.engine),
            text(&finding.tiers.join(" ")),
            finding.verdict.to_string(),
            finding.status.to_string(),
            text(&finding.signature),
            totals.hits(finding).to_string(),
            finding
                .first_case
                .map_or(String::new(), |case| case.to_string()),
            format!("{:.3}", finding.first_cpu_seconds),
            text(&finding.reproducer),
            finding.oracle_suspected.to_string(),
            text(&finding.settings),
            text(&finding.rewrite),
        ]
    });
    table(FINDINGS_COLUMNS, rows)
}

/// A CSV table. `columns` is its first line.
pub fn table(columns: &str, rows: impl Iterator<Item = Vec<String>>) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.split(','))?;
    for row in rows {
        writer.write_record(row)?;
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

/// A spreadsheet would evaluate a cell that starts like a formula, unless an apostrophe leads it.
pub fn text(cell: &str) -> String {
    let formula = cell.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{cell}", if formula { "'" } else { "" })
}

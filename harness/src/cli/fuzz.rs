//! `tierdiff fuzz`.

use super::frontend::{self, Frontend};
use super::progress::Display;
use super::selection::{EngineArguments, Openings, none_runs};
use super::{FOUND, NOTHING_FOUND, notify};
use crate::{Campaign, Host, Summary, Verdict};
use anyhow::{Context, Result, ensure};
use clap::value_parser;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_TIME: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The languages [default: all that the engines have]
    #[arg(long, value_name = "L,...", value_delimiter = ',', value_parser = frontend::named)]
    lang: Vec<&'static dyn Frontend>,
    #[command(flatten)]
    engines: EngineArguments,
    /// How long to run, as in 90s, 10m or 8h [default: 30s]
    #[arg(long, conflicts_with = "cases", value_parser = parse_time)]
    time: Option<Duration>,
    /// How many cases to run in each language
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Fixes the cases [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many cases to run at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// A new or empty folder for the results [default: the next free tierdiff-out/N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Keep failing cases as they are; findings then go by tiers and symptom alone
    #[arg(long)]
    no_minimize: bool,
}

/// A bare number is seconds.
fn parse_time(text: &str) -> Result<Duration> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    };
    ensure!(!time.is_zero(), "it must be more than zero");
    Ok(time)
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    let selection = arguments.engines.select(host.clone())?;
    let (mut lanes, mut openings) = (Vec::new(), Openings::default());
    for language in frontend::LANGUAGES.iter() {
        let name = language.name();
        if arguments.lang.is_empty() {
            lanes.extend(language.lane(&selection, &mut openings)?);
        } else if arguments.lang.iter().any(|other| other.name() == name) {
            let mut alone = Openings::default();
            let lane = language.lane(&selection, &mut alone)?;
            alone.settle()?;
            lanes.push(lane.with_context(|| none_runs(name))?);
        }
    }
    openings.settle()?;
    ensure!(!lanes.is_empty(), "the engines have no language to test");

    let fresh_seed = || RandomState::new().hash_one(()) >> 32;
    let mut campaign = Campaign::new(arguments.seed.unwrap_or_else(fresh_seed));
    campaign.cases = arguments.cases;
    campaign.time = arguments
        .cases
        .is_none()
        .then(|| arguments.time.unwrap_or(DEFAULT_TIME));
    campaign.jobs = arguments.jobs.map_or(campaign.jobs, usize::from);
    campaign.out = arguments.out;
    campaign.minimizes = !arguments.no_minimize;

    host.interrupt_on_signals()?;
    let lanes: Vec<_> = lanes.iter().map(Box::as_ref).collect();
    let mut display = Display::new(&campaign, lanes.len());
    let summary = campaign.run(&host, &lanes, &mut |progress| display.show(progress));
    drop(display);
    let summary = summary?;
    if host.is_interrupted() {
        notify("interrupted; the folder has every case that finished");
    }
    for (tier, example) in &summary.wasted {
        notify(format_args!("note: on {tier}, {example}"));
    }
    write_table(&summary, output)?;
    write_findings(&summary, output)?;

    let judged = |v: &Verdict| *v == Verdict::Agree || v.is_bad();
    let mut tiers = summary.totals.finished.tiers.iter();
    let tested = tiers.any(|t| {
        Verdict::ALL
            .into_iter()
            .filter(judged)
            .any(|v| t.verdicts.of(v) > 0)
    });
    ensure!(
        tested || host.is_interrupted(),
        "no case got a verdict that proves anything"
    );
    Ok(match summary.totals.findings.is_empty() {
        true => NOTHING_FOUND,
        false => FOUND,
    })
}

fn write_table(summary: &Summary, output: &mut dyn Write) -> Result<()> {
    let mut heading = vec!["tier".to_owned()];
    heading.extend(Verdict::ALL.map(|verdict| verdict.to_string()));
    heading.extend(["proven".into(), "CPU s".into()]);
    let mut rows = vec![heading];
    for tier in &summary.totals.finished.tiers {
        let mut row = vec![format!("{} {}:{}", tier.language, tier.engine, tier.tier)];
        row.extend(Verdict::ALL.map(|verdict| tier.verdicts.of(verdict).to_string()));
        row.push(tier.proven.map_or("no probe".into(), |n| n.to_string()));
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

fn write_findings(summary: &Summary, output: &mut dyn Write) -> Result<()> {
    let Summary { totals, folder, .. } = summary;
    writeln!(
        output,
        "\n{} cases in {:.1} s ({:.1} CPU s); findings: {}; results in {}",
        totals.finished.case_count(),
        summary.elapsed.as_secs_f64(),
        totals.finished.cpu_seconds,
        totals.findings.len(),
        folder.display(),
    )?;
    for finding in &totals.findings {
        let report = folder.join(&finding.reproducer).with_file_name("report.md");
        let (signature, hits) = (&finding.signature, totals.hits(finding));
        writeln!(output, "  {signature}, hits: {hits}, {}", report.display())?;
    }
    Ok(())
}

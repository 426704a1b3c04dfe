//! `index.html`: what is new, what was tested, and how well.
//!
//! The page has no script and loads nothing, so it works from a mail or an artifact store. maud
//! escapes all that is not written here.

mod charts;

use crate::markdown::MAX_QUOTED_BYTES;
use crate::{Fate, Finding, Folder, Manifest, Status, TierTotals, Totals, Verdict, quotable};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::fs;
use std::path::Path;

/// With more new findings than this, they start folded.
const MOST_UNFOLDED: usize = 3;

pub(crate) fn render(folder: &Path, manifest: &Manifest, totals: &Totals) -> String {
    let (headline, finished) = (totals.headline(), &totals.finished);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "tierdiff: " (headline) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header.news[totals.has_news()] {
                    h1 { (headline) }
                    p {
                        (grouped(finished.case_count())) " cases on " (finished.tiers.len()) " tiers, in "
                        (grouped(finished.cpu_seconds.round() as u64)) " CPU-seconds; "
                        (manifest.origin()) "; tierdiff " (manifest.tool_version)
                    }
                    @for warning in manifest.warnings() { p.warning { "Incomplete: " (warning) } }
                }
                (findings(folder, totals))
                (replays(totals))
                (tiers(manifest, totals))
                (charts::findings_over_time(totals))
                (charts::operators(totals))
            }
        }
    };
    page.into_string()
}

fn findings(folder: &Path, totals: &Totals) -> Markup {
    let new = totals
        .findings
        .iter()
        .filter(|it| it.status == Status::New)
        .count();
    html! {
        @if !totals.findings.is_empty() {
            h2 { "Findings" }
            section #findings {
                @for finding in totals.by_urgency() {
                    details id=(finding.id) open[finding.status == Status::New && new <= MOST_UNFOLDED] {
                        summary {
                            span class={ "status " (finding.status) } { (finding.status) }
                            code { (finding.signature) }
                            span.hits { "hits: " (grouped(totals.hits(finding))) }
                        }
                        (particulars(folder, finding))
                    }
                }
            }
        }
    }
}

fn particulars(folder: &Path, finding: &Finding) -> Markup {
    let path = folder.join(&finding.reproducer);
    let is_short = fs::symlink_metadata(&path)
        .is_ok_and(|it| it.is_file() && it.len() <= MAX_QUOTED_BYTES as u64);
    let contents = is_short.then(|| fs::read(&path).ok()).flatten();
    let home = Folder::finding_file(&finding.id, "");
    html! {
        p {
            (finding.discovery()) ". "
            @if !finding.settings.is_empty() { "It needs the settings " code { (finding.settings) } ". " }
            @if finding.oracle_suspected { strong { "The oracle is suspected. " } }
            a href={ (home) "report.md" } { "The report" }
        }
        pre { (finding.account) }
        p { a href=(finding.reproducer) { (finding.reproducer) } }
        @if let Some(program) = contents.as_deref().and_then(quotable) { pre { (program) } }
        p { "To see it:" }
        pre.command { "cd " (home) "\n" (finding.command) }
    }
}

fn replays(totals: &Totals) -> Markup {
    let unchecked = totals
        .replays
        .iter()
        .filter_map(|(signature, fate)| match fate {
            Fate::Unchecked(why) => Some((signature, why)),
            _ => None,
        });
    let unchecked = Vec::from_iter(unchecked);
    html! {
        @if totals.gone().next().is_some() {
            h2 { "Known bugs that no longer reproduce" }
            ul { @for signature in totals.gone() { li { code { (signature) } } } }
        }
        @if !unchecked.is_empty() {
            details {
                summary { "Known bugs that could not be replayed: " (unchecked.len()) }
                ul { @for (signature, why) in unchecked { li { code { (signature) } ": " (why) } } }
            }
        }
    }
}

fn tiers(manifest: &Manifest, totals: &Totals) -> Markup {
    let versions = |tier: &TierTotals| {
        let builds = manifest
            .engines
            .iter()
            .filter(|it| (&it.language, &it.name) == (&tier.language, &tier.engine));
        Vec::from_iter(builds.map(|engine| engine.version.as_str())).join(", ")
    };
    html! {
        h2 { "What was tested" }
        div.wide { table {
            thead { tr {
                th.name { "language" } th.name { "engine" } th.name { "tier" }
                @for verdict in Verdict::ALL { th { (verdict) } }
                th { "proven in tier" } th { "CPU s" }
            } }
            tbody { @for tier in &totals.finished.tiers { tr {
                td.name { (tier.language) }
                td.name { (tier.engine) " " small { (versions(tier)) } }
                td.name { (tier.tier) }
                @for verdict in Verdict::ALL {
                    @let count = tier.verdicts.of(verdict);
                    td.bad[count > 0 && verdict.is_bad()].zero[count == 0] { (grouped(count)) }
                }
                td { @if let Some(share) = tier.proven_share() { (charts::bar(share)) } span.share { (tier.proof()) } }
                td { (format!("{:.1}", tier.cpu_seconds)) }
            } } }
        } }
    }
}

/// With commas between the thousands.
fn grouped(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}

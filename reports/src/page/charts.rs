//! The page's charts.

use super::grouped;
use crate::Totals;
use maud::{Markup, html};
use std::cmp::Reverse;

/// The edges of the plot, within a picture of 640 by 200.
const LEFT: f64 = 50.0;
const RIGHT: f64 = 620.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 160.0;

/// A share from 0 to 1.
pub fn bar(share: f64) -> Markup {
    html! { span.bar { span style={ "width:" (format!("{:.0}", 100.0 * share)) "%" } {} } }
}

/// Most bugs show within seconds, so time is on a logarithmic scale.
pub fn findings_over_time(totals: &Totals) -> Markup {
    let found = totals.findings.iter().filter(|it| it.first_case.is_some());
    let mut times = Vec::from_iter(found.map(|it| it.first_cpu_seconds));
    times.sort_by(f64::total_cmp);
    let Some(&last) = times.last() else {
        return html! {};
    };
    let end = totals.finished.cpu_seconds.max(last).max(1.0);
    let x = |seconds: f64| (LEFT + (RIGHT - LEFT) * seconds.ln_1p() / end.ln_1p()).round();
    let y = |count: usize| (BOTTOM - (BOTTOM - TOP) * count as f64 / times.len() as f64).round();
    let steps = times
        .iter()
        .zip(1..)
        .map(|(&time, count)| format!("H{}V{}", x(time), y(count)));
    let line = format!("M{LEFT} {BOTTOM}{}H{RIGHT}", String::from_iter(steps));
    let powers = std::iter::successors(Some(1_u64), |tick| tick.checked_mul(10));
    html! {
        h2 { "Findings over time" }
        svg viewBox="0 0 640 200" role="img" aria-label="The number of findings by CPU time" {
            @for tick in powers.take_while(|&tick| tick as f64 <= end).chain([0]) {
                path.grid d=(format!("M{} {TOP}V{BOTTOM}", x(tick as f64))) {}
                text x=(x(tick as f64)) y=(BOTTOM + 16.0) text-anchor="middle" { (grouped(tick)) }
            }
            @for count in [0, times.len()] {
                path.grid d=(format!("M{LEFT} {}H{RIGHT}", y(count))) {}
                text x=(LEFT - 8.0) y=(y(count) + 4.0) text-anchor="end" { (grouped(count as u64)) }
            }
            path.line d=(line) {}
            text x=(LEFT.midpoint(RIGHT)) y=(BOTTOM + 34.0) text-anchor="middle" { "CPU-seconds" }
        }
    }
}

pub fn operators(totals: &Totals) -> Markup {
    let samples = &totals.finished.samples;
    html! {
        @if !samples.is_empty() {
            h2 { "Operator coverage" }
            p { "The share of cases that have each operator, in a sample of those that every tier ran." }
        }
        @for (language, sample) in samples {
            @let operators = {
                let mut operators = Vec::from_iter(&sample.operators);
                operators.sort_by_key(|(_, cases)| Reverse(**cases));
                operators
            };
            h3 { (language) " " small { (operators.len()) " operators; cases sampled: " (grouped(sample.cases)) } }
            ul.operators {
                @for (operator, &cases) in operators {
                    li title={ (operator) ": " (cases) " of " (sample.cases) } {
                        code { (operator) } (bar(cases as f64 / sample.cases.max(1) as f64))
                    }
                }
            }
        }
    }
}

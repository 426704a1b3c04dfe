//! A script that throws unless it prints the lines that it should.

use super::syntax::PROGRAM;
use super::{Case, warm_up};
use crate::engine::script::standalone::quote;
use anyhow::{Context, Result, ensure};
use tierdiff_languages::observation::{Observation, Outcome};

/// A script that has this in it states its own result.
const VERDICT: &str = r#"throw new Error("wrong result"#;

const PRINT: &str = r#"var $seen = 0, print = function (a, b, c, d, e, f) {
  var values = [a, b, c, d, e, f];
  while (values.length > 1 && values[values.length - 1] === undefined) values.pop();
  values.map(String).join(" ").split("\n").forEach(function (line) {
    if (line !== $lines[$seen++]) throw new Error("wrong result: expected " + $lines[$seen - 1] + ", got " + line);
  });
};
"#;
const CONSOLE: &str = "var console = { log: print };\n";
const ENDING: &str = r#"if ($seen !== $lines.length) throw new Error("wrong result: it printed only " + $seen + " lines");
"#;

pub fn script(case: &Case, expected: &Observation) -> Result<String> {
    let lines = expected
        .events
        .iter()
        .filter_map(|event| match &event.outcome {
            Outcome::Line(line) => Some(format!("  {},\n", quote(line))),
            _ => None,
        });
    let lines: String = lines.collect();
    if case.text.contains(VERDICT) {
        return Ok(case.text().into());
    }
    ensure!(
        ends_well(expected),
        "it ends with an error; catch that and print it"
    );
    ensure!(
        !lines.is_empty(),
        "it prints nothing, and so has no result to state"
    );
    let syntax = case.syntax().context("it is no script")?;
    let (directives, body) = case.text.split_at(syntax.after_directives(PROGRAM));
    let console = if body.contains("console.log(") {
        CONSOLE
    } else {
        ""
    };
    let mut text = format!(
        "{directives}var $lines = [\n{lines}];\n{PRINT}{console}{}\n;{ENDING}",
        body.trim()
    );
    // An engine's own command line would give it no warm-up.
    if case.warm_up.is_some() {
        text = warm_up::add(&text, warm_up::Order::After);
    }
    let run = super::oracle(&text, super::USUAL_STEPS).ok();
    ensure!(
        run.is_some_and(|run| ends_well(&run.observation())),
        "it cannot be made to check its own output"
    );
    Ok(text)
}

fn ends_well(observation: &Observation) -> bool {
    let end = observation.events.last().map(|event| &event.outcome);
    !matches!(end, Some(Outcome::Thrown(_)))
}

pub fn broken_claim(case: &Case, observation: &Observation) -> Option<Vec<String>> {
    let broken = (!ends_well(observation)).then(|| "it throws".to_owned());
    case.text.contains(VERDICT).then(|| Vec::from_iter(broken))
}

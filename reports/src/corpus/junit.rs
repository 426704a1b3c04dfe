//! The results of a replay, as the JUnit XML that CI servers read.

use maud::{PreEscaped, html};

/// One case on one engine.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// The engine, with its version.
    pub engine: String,
    /// The case's language.
    pub language: String,
    /// Its path within the corpus.
    pub file: String,
    /// The CPU time of the engine's runs.
    pub seconds: f64,
    /// How it went.
    pub outcome: Outcome,
}

/// How a [`Check`] went. Each text starts with a line that sums it up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// At least one tier gave the stated result, and none another.
    Passed,
    /// A tier gave another result, crashed or hung.
    Failed(String),
    /// No tier could decide it.
    Skipped(String),
    /// The case itself is damaged.
    Broken(String),
}

/// XML has no way to write most control characters, not even escaped.
fn in_xml(text: &str) -> String {
    let is_barred = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_barred, "\u{fffd}")
}

/// A suite for each engine.
pub fn junit(checks: &[Check]) -> String {
    let mut sorted = Vec::from_iter(checks);
    sorted.sort_by_key(|check| &check.engine);
    let headline = |text: &str| in_xml(text.lines().next().unwrap_or_default());
    let xml = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites name="tierdiff corpus replay" {
            @for suite in sorted.chunk_by(|left, right| left.engine == right.engine) {
                @let count = |is: fn(&Outcome) -> bool| suite.iter().filter(|it| is(&it.outcome)).count();
                "\n"
                testsuite
                    name=(in_xml(&suite[0].engine))
                    tests=(suite.len())
                    failures=(count(|it| matches!(it, Outcome::Failed(_))))
                    errors=(count(|it| matches!(it, Outcome::Broken(_))))
                    skipped=(count(|it| matches!(it, Outcome::Skipped(_))))
                    time=(format!("{:.3}", suite.iter().map(|it| it.seconds).sum::<f64>()))
                {
                    @for check in suite {
                        "\n"
                        testcase
                            classname=(in_xml(&format!("{}.{}", check.engine, check.language)))
                            name=(in_xml(&check.file))
                            time=(format!("{:.3}", check.seconds))
                        {
                            @match &check.outcome {
                                Outcome::Passed => {}
                                Outcome::Failed(text) => failure message=(headline(text)) { (in_xml(text)) },
                                Outcome::Skipped(text) => skipped message=(headline(text)) {},
                                Outcome::Broken(text) => error message=(headline(text)) { (in_xml(text)) },
                            }
                        }
                    }
                }
            }
        }
        "\n"
    };
    xml.into_string()
}

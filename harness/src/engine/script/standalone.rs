//! A script that checks its own result.

use super::Scripted;
use crate::engine::profile::Installed;
use crate::{Failure, Standalone};
use anyhow::Result;
use tierdiff_languages::observation::{Outcome, Place};

/// What a reproducer prints, among other words, when a result is wrong.
pub const COMPLAINT: &str = ": expected ";

/// Works in a file of any engine, whether that has `print` or `console.log`.
pub const SAY: &str = r#"var say = typeof print === "function" ? print : console.log;"#;

pub(super) fn of<L: Scripted>(
    failure: &Failure<'_, L>,
    engine: &Installed,
) -> Result<Option<Standalone>> {
    let record = &engine.record;
    let script = L::script(&failure.trial.program);
    let tier = &engine.tier_for(failure.judgement.tier.0, script.extension());
    let title = format!(
        "// {} {}, tier {}\n",
        record.name, record.version, tier.name
    );
    let name = format!("bug.{}", script.extension());
    let plain = L::reproducers(failure);
    // bun folds constants in a file before its engine sees them, and node makes its variables local.
    let evaluated = plain.iter().map(|text| {
        let lines: Vec<_> = text.lines().map(quote).collect();
        format!(
            "(0, eval)([\n  {},\n].join(\"\\n\"));\n",
            lines.join(",\n  ")
        )
    });
    for text in plain.iter().cloned().chain(evaluated) {
        let file = (name.as_str(), title.clone() + &text);
        if let Some(found) = failure.shortest_command(tier, &engine.offline, file, COMPLAINT)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The script, with a check of the first line that is wrong, or of how it ends.
pub fn checked<L: Scripted>(failure: &Failure<'_, L>) -> String {
    let script = L::script(&failure.trial.program);
    let (directives, body) = script.source.split_at(script.body_start);
    let mut text = format!(
        "{directives}{}",
        if directives.is_empty() { "" } else { "\n" }
    );
    text += SAY;
    text += "\nvar lines = [], print = (...values) => void lines.push(...values.map(String).join(\" \").split(\"\\n\"));\n";
    if body.contains("console") {
        text += "Function(\"return this\")().console = { log: print };\n";
    }
    let expected = failure.trial.reference.observation();
    let (Some(difference), Some(expected)) = (failure.judgement.differences.first(), expected)
    else {
        return text + body;
    };
    let (step, body) = (difference.step, body.trim());
    let throws = [Some(expected), failure.judgement.ending.observation()].map(|run| {
        let end = run.and_then(|run| run.events.last());
        end.is_some_and(|end| matches!(end.outcome, Outcome::Thrown(_)))
    });
    if difference.place == Place::Outcome || throws.contains(&true) {
        let kind = "error instanceof Error ? error.name : \"value\"";
        text += &format!(
            "try {{\n{body}\nlines.push(\"the end\");\n}} catch (error) {{ lines.push(\"a thrown \" + ({kind})); }}\n"
        );
    } else {
        text += &format!("{body}\n");
    }
    let wanted = match expected.events.get(step).map(|event| &event.outcome) {
        Some(Outcome::Line(line)) => line.clone(),
        Some(Outcome::Thrown(kind)) => format!("a thrown {kind}"),
        _ => "the end".into(),
    };
    text + &check(
        &format!("line {}", step + 1),
        &format!("lines[{step}]"),
        &wanted,
    )
}

/// Statements that complain and throw unless the expression `actual` is the string `expected`.
pub fn check(what: &str, actual: &str, expected: &str) -> String {
    let complaint = quote(&format!("{what}{COMPLAINT}{expected}, got "));
    let expected = quote(expected);
    format!(
        "if ({actual} === {expected}) say(\"ok\");\n\
         else {{ say({complaint} + {actual}); throw new Error(\"wrong result\"); }}\n"
    )
}

/// A string literal, in ASCII.
pub fn quote(text: &str) -> String {
    let escape = |unit: u16| match char::from_u32(unit.into()) {
        Some(c @ ('"' | '\\')) => format!("\\{c}"),
        Some(c @ ' '..='~') => c.to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let escaped: String = text.encode_utf16().map(escape).collect();
    format!("\"{escaped}\"")
}

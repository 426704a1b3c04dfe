//! The mutants that no program can tell from the right code, as `equivalent.txt` lists them.

use super::Record;
use regex_lite::Regex;
use std::sync::LazyLock;

/// A kind of equivalent mutant.
pub struct Kind {
    pub name: &'static str,
    pub reason: String,
    rules: Vec<Regex>,
}

pub static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let paragraphs = include_str!("equivalent.txt").split("\n\n").skip(1);
    paragraphs.map(kind).collect()
});

fn kind(paragraph: &'static str) -> Kind {
    let (rules, prose): (Vec<_>, Vec<_>) =
        paragraph.lines().partition(|line| line.starts_with("  "));
    let (name, _) = paragraph
        .split_once(": ")
        .expect("a kind starts with its name");
    Kind {
        name,
        reason: prose.join(" ")[name.len() + 2..].into(),
        rules: rules.into_iter().map(rule).collect(),
    }
}

fn rule(line: &str) -> Regex {
    let (fields, call) = line.trim().split_once(" @ ").unwrap_or((line.trim(), ""));
    let field = |field: &str| format!("(?:{})", field.replace('*', r"\S*").replace(',', "|"));
    let fields = Vec::from_iter(fields.split_whitespace().map(field)).join(" ");
    let calls = Vec::from_iter(call.split(" @ ").map(regex_lite::escape)).join("|");
    Regex::new(&format!("^{fields} .*(?:{calls})"))
        .unwrap_or_else(|error| panic!("{line}: {error}"))
}

/// The kind that claims a mutant, if one does.
pub fn of(record: &Record) -> Option<&'static Kind> {
    let Record { site, mutant, .. } = record;
    let file = site.file.replace("/src/", "/");
    let file = file.trim_start_matches("jit/").trim_end_matches(".rs");
    let (instruction, change) = (mutant.instruction(), mutant.change.name());
    let text = format!(
        "{file} {} {} {instruction} {change} {}",
        site.function, mutant.operation, site.call
    );
    KINDS
        .iter()
        .find(|kind| kind.rules.iter().any(|rule| rule.is_match(&text)))
}

//! A case as a script that any JavaScript shell runs, in two forms.
//!
//! The long form prints a line for each search. In the short form, each search is one line of
//! JavaScript that throws unless its result is the one that it states.

mod read;

pub use read::read;

use super::{Case, Flags, GroupKind, Kernel, Method, Node, Search};
use std::fmt::Write;

const PRELUDE: &str = include_str!("prelude.js");
const VERDICT: &str =
    r#"); if (got !== want) throw new Error("wrong result: expected " + want + ", got " + got);"#;

/// Appends a string literal in ASCII, with the escapes that `JSON.stringify` chooses.
pub(super) fn push_string(text: &mut String, units: &[u16]) {
    text.push('"');
    for &unit in units {
        match u8::try_from(unit).unwrap_or(u8::MAX) {
            byte @ (b'"' | b'\\') => text.extend(['\\', byte.into()]),
            byte @ b' '..=b'~' => text.push(byte.into()),
            byte @ (8..=10 | 12 | 13) => {
                text.extend(['\\', b"btn fr"[usize::from(byte) - 8].into()])
            }
            _ => _ = write!(text, "\\u{unit:04x}"),
        }
    }
    text.push('"');
}

fn string(units: &[u16]) -> String {
    let mut text = String::new();
    push_string(&mut text, units);
    text
}

/// The long form, and the patterns whose tier it asks for, in the order of their probes.
pub fn long_form(case: &Case) -> (String, Vec<&Kernel>) {
    let (mut text, mut probed) = (PRELUDE.to_owned(), Vec::new());
    for kernel in &case.kernels {
        text += "check(";
        push_string(&mut text, &kernel.source);
        _ = write!(text, ", \"{}\", [", kernel.flags);
        for (index, search) in kernel.searches.iter().enumerate() {
            _ = write!(
                text,
                "{}[\"{}\", ",
                if index == 0 { "" } else { ", " },
                search.method.name()
            );
            push_string(&mut text, &search.subject);
            _ = write!(text, ", {}]", search.last_index);
        }
        text.push(']');
        if kernel.needs_a_tier() {
            _ = write!(text, ", {}", probed.len());
            probed.push(kernel);
        }
        text += ");\n";
    }
    (text, probed)
}

/// The short form of one search, without a line break, given the result that it should have.
pub fn short_form(kernel: &Kernel, search: &Search, result: &str) -> String {
    let (start, subject) = (kernel.start_statement(search), string(&search.subject));
    let (method, shown) = (search.method.name(), kernel.shown(search.method));
    format!(
        "var r = {}; {start}var m = r.{method}({subject}), got = JSON.stringify({shown}), want = JSON.stringify({result}{VERDICT}",
        kernel.expression()
    )
}

impl Kernel {
    /// A search as people would write it.
    pub fn describe(&self, search: &Search) -> String {
        let call = format!(
            "{}.{}({})",
            self.expression(),
            search.method.name(),
            string(&search.subject)
        );
        match search.last_index {
            0 => call,
            start => format!("{call} from {start}"),
        }
    }

    /// A literal, if the pattern's spelling allows one.
    pub fn expression(&self) -> String {
        let source = String::from_utf16_lossy(&self.source);
        let literal = format!("/{source}/{}", self.flags);
        let is_printable = source.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        if is_printable && read::literal_body(&literal) == Some(&source) && self.regex().is_ok() {
            literal
        } else {
            format!("new RegExp({}, \"{}\")", string(&self.source), self.flags)
        }
    }

    fn start_statement(&self, search: &Search) -> String {
        match search.last_index {
            0 => String::new(),
            start => format!("r.lastIndex = {start}; "),
        }
    }

    /// What the prelude's `result` comes to for this pattern.
    fn shown(&self, method: Method) -> String {
        let has_names = self.regex().is_ok_and(|regex| !regex.names().is_empty());
        let groups = if has_names {
            ", ...Object.values(m.groups)"
        } else {
            ""
        };
        let indices = if self.flags.has(Flags::INDICES) {
            ", ...m.indices"
        } else {
            ""
        };
        let value = match method {
            Method::Exec => format!("m && [m.index, ...m{groups}{indices}]"),
            Method::Test => "m".into(),
        };
        if self.flags.uses_last_index() {
            format!("[{value}, r.lastIndex]")
        } else {
            value
        }
    }

    /// Engines look for a plain string without any tier, and compile nothing until a search starts
    /// inside its subject.
    fn needs_a_tier(&self) -> bool {
        fn is_plain(node: &Node) -> bool {
            match node {
                Node::Char(_) => true,
                Node::Repeat(repeat, _) if repeat.max == Some(0) => true,
                // Parsers drop a quantified term that can only be empty.
                Node::Repeat(_, body) => is_empty(body),
                Node::Sequence(_)
                | Node::Group(GroupKind::Plain | GroupKind::Modifiers { .. }, _) => {
                    node.children().iter().all(is_plain)
                }
                _ => false,
            }
        }
        fn is_empty(node: &Node) -> bool {
            match node {
                Node::Char(_) | Node::Dot | Node::Escape(_) | Node::Class(_) => false,
                Node::Repeat(repeat, _) if repeat.max == Some(0) => true,
                Node::Group(GroupKind::Look { .. }, _) => true,
                _ => node.children().iter().all(is_empty),
            }
        }
        let starts_inside = |search: &Search| search.start(self.flags) <= search.subject.len();
        self.searches.iter().any(starts_inside)
            && self.regex().is_ok_and(|regex| !is_plain(regex.root()))
    }
}

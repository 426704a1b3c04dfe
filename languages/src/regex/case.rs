//! A case: patterns, the searches to make with each, and the line that a search prints.

use super::script::push_string;
use super::{Captures, Error, Flags, Regex};
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use std::ops::Range;

/// The result of a search whose pattern is not accepted.
pub const REFUSED: &str = "SyntaxError";

/// Searches that have nothing to do with each other, each of which prints one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    /// The patterns.
    pub kernels: Vec<Kernel>,
}

/// One `RegExp` object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kernel {
    /// The pattern as it is spelled.
    pub source: Vec<u16>,
    /// Its flags.
    pub flags: Flags,
    /// What it is asked, in order.
    pub searches: Vec<Search>,
}

/// One call.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Search {
    /// What is called.
    pub method: Method,
    /// Its argument.
    pub subject: Vec<u16>,
    /// What `lastIndex` is set to first.
    pub last_index: u32,
    /// The result that a file says it has.
    pub claim: Option<String>,
}

/// A method of `RegExp.prototype`. JavaScriptCore compiles a pattern anew for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Method {
    /// Gives the captures.
    Exec,
    /// Says only whether there is a match.
    Test,
}

impl Method {
    /// Its name in JavaScript.
    pub const fn name(self) -> &'static str {
        ["exec", "test"][self as usize]
    }
}

impl Case {
    /// Every search with its pattern, in the order of their lines.
    pub fn searches(&self) -> impl Iterator<Item = (&Kernel, &Search)> {
        let kernels = self.kernels.iter();
        kernels.flat_map(|kernel| kernel.searches.iter().map(move |search| (kernel, search)))
    }
}

impl From<Kernel> for Case {
    fn from(kernel: Kernel) -> Self {
        Self {
            kernels: vec![kernel],
        }
    }
}

impl Kernel {
    /// The pattern's tree.
    pub fn regex(&self) -> Result<Regex, Error> {
        Regex::parse(&self.source, self.flags)
    }
}

impl Search {
    /// A call of `exec` from the start of the subject.
    pub fn exec(subject: Vec<u16>) -> Self {
        Self {
            method: Method::Exec,
            subject,
            last_index: 0,
            claim: None,
        }
    }

    /// Where a pattern with these flags starts to look.
    pub fn start(&self, flags: Flags) -> usize {
        if flags.uses_last_index() {
            self.last_index as usize
        } else {
            0
        }
    }

    /// Appends the JSON that a script makes of this search, if it finds `found`.
    ///
    /// A match is a list of its index, its captures, the values of `groups` and `indices`. Under
    /// flag `g` or `y`, the result is paired with `lastIndex`.
    pub fn write_result(&self, text: &mut String, regex: &Regex, found: Option<&Captures>) {
        let whole = found.and_then(|captures| captures[0].as_ref());
        let with_last_index = regex.flags().uses_last_index();
        text.extend(with_last_index.then_some('['));
        match (self.method, found.zip(whole)) {
            (Method::Test, found) => *text += if found.is_some() { "true" } else { "false" },
            (Method::Exec, None) => *text += "null",
            (Method::Exec, Some((captures, whole))) => {
                _ = write!(text, "[{}", whole.start);
                self.write_captures(text, regex, captures);
                text.push(']');
            }
        }
        if with_last_index {
            _ = write!(text, ",{}]", whole.map_or(0, |whole| whole.end));
        }
    }

    fn write_captures(&self, text: &mut String, regex: &Regex, captures: &Captures) {
        let named = regex.names().iter().map(|(_, groups)| {
            groups
                .iter()
                .find_map(|&group| captures[group as usize].as_ref())
        });
        for capture in captures.iter().map(Option::as_ref).chain(named) {
            text.push(',');
            match capture.map(|range| self.subject.get(range.clone())) {
                Some(Some(units)) => push_string(text, units),
                Some(None) => *text += "out of range",
                None => *text += "null",
            }
        }
        for capture in captures
            .iter()
            .filter(|_| regex.flags().has(Flags::INDICES))
        {
            match capture {
                Some(Range { start, end }) => _ = write!(text, ",[{start},{end}]"),
                None => *text += ",null",
            }
        }
    }
}

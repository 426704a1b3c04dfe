//! From a script back to its case. A script that has anything else in it is not a case.

use super::{PRELUDE, VERDICT};
use crate::regex::{Case, Flags, Kernel, Method, Search};

/// The case in a script of either form, which may have blank lines and lines of comment.
pub fn read(text: &str) -> Option<Case> {
    let mut lines = statements(text.trim_start_matches('\u{feff}')).peekable();
    let is_long = lines.peek().copied() == statements(PRELUDE).next();
    if is_long && !statements(PRELUDE).all(|line| lines.next() == Some(line)) {
        return None;
    }
    let kernel = |line| {
        let mut cursor = Cursor(line);
        let kernel = if is_long {
            cursor.check()
        } else {
            cursor.short_form()
        };
        kernel.filter(|_| cursor.0.is_empty())
    };
    let kernels: Vec<_> = lines.map(kernel).collect::<Option<_>>()?;
    (is_long || !kernels.is_empty()).then_some(Case { kernels })
}

fn statements(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("//"))
}

/// The pattern of the literal that the text starts with.
pub(super) fn literal_body(text: &str) -> Option<&str> {
    let rest = text
        .strip_prefix('/')
        .filter(|rest| !rest.starts_with(['/', '*']))?;
    let (mut characters, mut in_class) = (rest.char_indices(), false);
    loop {
        match characters.next()? {
            (_, '\\') => _ = characters.next(),
            (_, bracket @ ('[' | ']')) => in_class = bracket == '[',
            (end, '/') if !in_class => return Some(&rest[..end]),
            _ => {}
        }
    }
}

/// What is left of a line.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn check(&mut self) -> Option<Kernel> {
        let (source, flags) = self.after("check(")?.source_and_flags()?;
        self.after(", [")?;
        let mut searches = Vec::new();
        while self.after("]").is_none() {
            let method = self
                .after(if searches.is_empty() { "[\"" } else { ", [\"" })?
                .method()?;
            let subject = self.after("\", ")?.string()?;
            let last_index = self.after(", ")?.number()?;
            self.after("]")?;
            searches.push(Search {
                method,
                subject,
                last_index,
                claim: None,
            });
        }
        if let Some(probe) = self.after(", ") {
            probe.number()?;
        }
        self.after(");")?;
        Some(Kernel {
            source,
            flags,
            searches,
        })
    }

    fn short_form(&mut self) -> Option<Kernel> {
        let (source, flags) = self.after("var r = ")?.expression()?;
        let mut kernel = Kernel {
            source,
            flags,
            searches: Vec::new(),
        };
        let last_index = self
            .after("; r.lastIndex = ")
            .map_or(Some(0), Self::number)?;
        let method = self.after("; var m = r.")?.method()?;
        let subject = self.after("(")?.string()?;
        self.after("), got = JSON.stringify(")?
            .after(&kernel.shown(method))?;
        self.after("), want = JSON.stringify(")?;
        let claim = Some(
            std::mem::take(&mut self.0)
                .strip_suffix(VERDICT)?
                .to_owned(),
        );
        kernel.searches.push(Search {
            method,
            subject,
            last_index,
            claim,
        });
        Some(kernel)
    }

    fn expression(&mut self) -> Option<(Vec<u16>, Flags)> {
        if let Some(arguments) = self.after("new RegExp(") {
            let both = arguments.source_and_flags();
            return self.after(")").and(both);
        }
        let body = literal_body(self.0)?;
        self.0 = &self.0[body.len() + 2..];
        Some((body.encode_utf16().collect(), self.flags()?))
    }

    fn source_and_flags(&mut self) -> Option<(Vec<u16>, Flags)> {
        let both = (self.string()?, self.after(", \"")?.flags()?);
        self.after("\"").map(|_| both)
    }

    /// Skips these words, unless they are not next.
    fn after(&mut self, words: &str) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(words)?;
        Some(self)
    }

    fn take_while(&mut self, test: fn(&u8) -> bool) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.bytes().take_while(test).count());
        taken
    }

    fn flags(&mut self) -> Option<Flags> {
        self.take_while(u8::is_ascii_alphabetic).parse().ok()
    }

    fn number(&mut self) -> Option<u32> {
        let digits = self.take_while(u8::is_ascii_digit);
        // With a leading zero, JavaScript reads it as octal.
        digits
            .parse()
            .ok()
            .filter(|_| digits == "0" || !digits.starts_with('0'))
    }

    fn method(&mut self) -> Option<Method> {
        let name = self.take_while(u8::is_ascii_alphabetic);
        [Method::Exec, Method::Test]
            .into_iter()
            .find(|method| method.name() == name)
    }

    /// A string as JSON has it, but that surrogates may stand alone.
    fn string(&mut self) -> Option<Vec<u16>> {
        let (mut characters, mut units) = (self.after("\"")?.0.chars(), Vec::new());
        loop {
            match characters.next()? {
                '"' => break,
                '\\' => units.push(match characters.next()? {
                    'u' => (0..4).try_fold(0, |unit, _| {
                        Some(unit << 4 | characters.next()?.to_digit(16)? as u16)
                    })?,
                    itself @ ('"' | '\\' | '/') => itself as u16,
                    letter => 8 + "btnvfr".find(letter)? as u16,
                }),
                character => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            }
        }
        self.0 = characters.as_str();
        Some(units)
    }
}

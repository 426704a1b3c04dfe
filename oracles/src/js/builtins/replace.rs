//! The methods of strings that take a pattern: `match`, `replace`, `search` and `split`.

use super::{Arguments, misfiled};
use crate::js::{Completion, Machine, ObjectId, Value};
use tierdiff_languages::js::Text;
use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::Class;
use tierdiff_languages::regex::splits_pair;

/// What a replacement is made from.
struct Found {
    matched: Text,
    position: usize,
    captures: Vec<Value>,
    groups: Value,
}

fn has_flag(flags: &[u16], letter: u8) -> bool {
    flags.contains(&letter.into())
}

/// AdvanceStringIndex
fn advance(subject: &[u16], index: usize, flags: &[u16]) -> usize {
    index + 1 + usize::from(has_flag(flags, b'u') && splits_pair(subject, index + 1))
}

impl Machine {
    pub(super) fn pattern_method(
        &mut self,
        builtin: Builtin,
        this: &Value,
        arguments: Arguments,
    ) -> Completion {
        let is_regexp = self.has_regexp_methods(&arguments[0])?;
        let subject = &self.to_string(this)?;
        let regexp = match builtin {
            _ if is_regexp => self.require_object(&arguments[0])?,
            StringReplace => return self.replace_word(subject, arguments),
            StringSplit => return self.split_at_word(subject, arguments),
            _ => self
                .to_string_or(&arguments[0], "")
                .and_then(|source| self.regexp(source, ""))?,
        };
        match builtin {
            StringMatch => {
                let flags = self.text_of(regexp, "flags")?;
                if !has_flag(&flags, b'g') {
                    return Ok(self.exec(regexp, subject)?.map_or(Value::Null, Value::from));
                }
                match self.all_matches(regexp, subject, &flags)? {
                    matches if matches.is_empty() => Ok(Value::Null),
                    matches => self
                        .array_of(matches.into_iter().map(|found| found.1.into()))
                        .map(Value::from),
                }
            }
            StringReplace => self.replace_matches(regexp, subject, &arguments[1]),
            StringSearch => {
                let previous = self.get_of(regexp, "lastIndex")?;
                if !previous.same_value(&0.into()) {
                    self.set(regexp, "lastIndex", 0)?;
                }
                let result = self.exec(regexp, subject)?;
                if !self.get_of(regexp, "lastIndex")?.same_value(&previous) {
                    self.set(regexp, "lastIndex", previous)?;
                }
                result.map_or(Ok((-1).into()), |result| self.get_of(result, "index"))
            }
            StringSplit => self.split_at_matches(regexp, subject, &arguments[1]),
            _ => misfiled(builtin),
        }
    }

    /// Each result of a global search, with the text that it matched.
    fn all_matches(
        &mut self,
        regexp: ObjectId,
        subject: &Text,
        flags: &[u16],
    ) -> Completion<Vec<(ObjectId, Text)>> {
        self.set(regexp, "lastIndex", 0)?;
        let mut matches = Vec::new();
        while let Some(result) = self.exec(regexp, subject)? {
            let matched = self.text_of(result, "0")?;
            if matched.is_empty() {
                let index = self.last_index(regexp)? as usize;
                self.set(regexp, "lastIndex", advance(subject, index, flags))?;
            }
            self.reserve(size_of::<Found>())?;
            matches.push((result, matched));
        }
        Ok(matches)
    }

    /// A function, or else a template as a string.
    fn replacer(&mut self, value: &Value) -> Completion {
        if self.is_callable(value) {
            Ok(value.clone())
        } else {
            self.to_string(value).map(Value::from)
        }
    }

    fn replace_word(&mut self, subject: &Text, arguments: Arguments) -> Completion {
        let (matched, replacer) = (
            self.to_string(&arguments[0])?,
            self.replacer(&arguments[1])?,
        );
        let Some(position) = self.find_word(subject, &matched, 0..=subject.len())? else {
            return Ok(subject.clone().into());
        };
        let after = &subject[position + matched.len()..];
        let found = Found {
            matched,
            position,
            captures: Vec::new(),
            groups: Value::Undefined,
        };
        let replacement = self.replacement(subject, found, &replacer)?;
        self.concatenate(&[&subject[..position], &replacement].concat(), after)
            .map(Value::from)
    }

    fn replace_matches(
        &mut self,
        regexp: ObjectId,
        subject: &Text,
        replacer: &Value,
    ) -> Completion {
        let (replacer, flags) = (self.replacer(replacer)?, self.text_of(regexp, "flags")?);
        let results: Vec<_> = if has_flag(&flags, b'g') {
            self.all_matches(regexp, subject, &flags)?
                .into_iter()
                .map(|found| found.0)
                .collect()
        } else {
            self.exec(regexp, subject)?.into_iter().collect()
        };
        let (mut text, mut next) = (Vec::new(), 0);
        for result in results {
            let (length, matched) = (self.length_of(result)?, self.text_of(result, "0")?);
            let position = self.get_of(result, "index")?;
            let position = self.to_clamped(&position, subject.len() as u64)? as usize;
            self.reserve((length as usize).saturating_mul(size_of::<Value>()))?;
            let captures = (1..length).map(|index| match self.get_of(result, index)? {
                Value::Undefined => Ok(Value::Undefined),
                capture => self.to_string(&capture).map(Value::from),
            });
            let captures = captures.collect::<Completion<_>>()?;
            let (end, groups) = (position + matched.len(), self.get_of(result, "groups")?);
            let replacement = self.replacement(
                subject,
                Found {
                    matched,
                    position,
                    captures,
                    groups,
                },
                &replacer,
            )?;
            if position >= next {
                self.append(&mut text, &subject[next..position])?;
                self.append(&mut text, &replacement)?;
                next = end;
            }
        }
        self.concatenate(&text, subject.get(next..).unwrap_or(&[]))
            .map(Value::from)
    }

    fn replacement(&mut self, subject: &Text, found: Found, replacer: &Value) -> Completion<Text> {
        if let Value::String(template) = replacer {
            self.require(found.groups != Value::Null)?;
            return self.substitute(subject, &found, template);
        }
        let mut arguments = vec![found.matched.into()];
        arguments.extend(found.captures);
        arguments.extend([found.position.into(), subject.clone().into()]);
        arguments.extend(Some(found.groups).filter(|groups| *groups != Value::Undefined));
        let result = self.call(replacer, &Value::Undefined, &arguments)?;
        self.to_string(&result)
    }

    /// GetSubstitution
    fn substitute(
        &mut self,
        subject: &[u16],
        found: &Found,
        mut template: &[u16],
    ) -> Completion<Text> {
        let mut text = Vec::new();
        while !template.is_empty() {
            self.spend(1)?;
            let ascii = |at: usize| template.get(at).and_then(|&unit| u8::try_from(unit).ok());
            let digit = |at: usize| {
                char::from(ascii(at)?)
                    .to_digit(10)
                    .map(|digit| digit as usize)
            };
            let capture = |number: usize| found.captures.get(number.checked_sub(1)?).cloned();
            let (used, value) = match (ascii(0), ascii(1)) {
                (Some(b'$'), Some(b'$')) => (2, "$".into()),
                (Some(b'$'), Some(b'&')) => (2, found.matched.clone().into()),
                (Some(b'$'), Some(b'`')) => (2, subject[..found.position].into()),
                (Some(b'$'), Some(b'\'')) => (
                    2,
                    subject
                        .get(found.position + found.matched.len()..)
                        .unwrap_or(&[])
                        .into(),
                ),
                (Some(b'$'), _)
                    if let Some(value) = digit(1)
                        .zip(digit(2))
                        .and_then(|(tens, ones)| capture(10 * tens + ones)) =>
                {
                    (3, value)
                }
                (Some(b'$'), _) if let Some(value) = digit(1).and_then(capture) => (2, value),
                (Some(b'$'), Some(b'<'))
                    if found.groups != Value::Undefined
                        && let Some(end) =
                            template.iter().position(|&unit| unit == u16::from(b'>')) =>
                {
                    (
                        end + 1,
                        self.member(&found.groups, &template[2..end].into())?,
                    )
                }
                _ => (1, template[..1].into()),
            };
            let piece = self.to_string_or(&value, "")?;
            self.append(&mut text, &piece)?;
            template = &template[used..];
        }
        Ok(text.into())
    }

    fn split_limit(&mut self, limit: &Value) -> Completion<usize> {
        Ok(if *limit == Value::Undefined {
            -1
        } else {
            self.to_int32(limit)?
        }
        .cast_unsigned() as usize)
    }

    fn split_at_word(&mut self, subject: &Text, arguments: Arguments) -> Completion {
        let (limit, word) = (
            self.split_limit(&arguments[1])?,
            self.to_string(&arguments[0])?,
        );
        self.reserve(subject.len() * size_of::<Value>())?;
        let (mut pieces, mut start) = (Vec::new(), 0);
        if word.is_empty() {
            pieces.extend(subject.chunks(1).map(Value::from));
        } else {
            while arguments[0] != Value::Undefined
                && let Some(end) = self.find_word(subject, &word, start..=subject.len())?
            {
                pieces.push(subject[start..end].into());
                start = end + word.len();
            }
            pieces.push(subject[start..].into());
        }
        self.array_of(pieces.into_iter().take(limit))
            .map(Value::from)
    }

    fn split_at_matches(&mut self, regexp: ObjectId, subject: &Text, limit: &Value) -> Completion {
        self.check_species(regexp, Class::RegExp)?;
        let flags = self.text_of(regexp, "flags")?;
        let sticky = format!("{flags}{}", if has_flag(&flags, b'y') { "" } else { "y" });
        let splitter =
            self.regexp_constructor([regexp.into(), sticky.as_str().into()][..].into(), true)?;
        let limit = self.split_limit(limit)?;
        if limit == 0 || subject.is_empty() && self.exec(splitter, subject)?.is_some() {
            return self.array(0).map(Value::from);
        }
        let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
        while at < subject.len() && pieces.len() < limit {
            self.set(splitter, "lastIndex", at)?;
            let result = self.exec(splitter, subject)?;
            let end = (self.last_index(splitter)? as usize).min(subject.len());
            match result.filter(|_| end != start) {
                None => at = advance(subject, at, &flags),
                Some(result) => {
                    pieces.push(subject[start..at].into());
                    pieces.extend(self.list_from(result)?.into_iter().skip(1));
                    (start, at) = (end, end);
                }
            }
        }
        pieces.push(subject[start..].into());
        self.array_of(pieces.into_iter().take(limit))
            .map(Value::from)
    }
}

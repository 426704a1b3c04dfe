//! The methods of strings that take a regular expression.

use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::regex::splits_pair;

use super::string::find;
use crate::memory::{Ref, Value, key};
use crate::runtime::{Completion, Vm, same_value};

/// What a replacement is made from.
struct Found {
    text: Ref,
    position: usize,
    captures: Vec<Value>,
    groups: Value,
}

/// The index after the character at this one, under these flags.
fn advanced(subject: Ref, index: usize, letters: &str) -> usize {
    index + 1 + usize::from(letters.contains(['u', 'v']) && splits_pair(subject.units(), index + 1))
}

impl Vm {
    pub(super) fn match_method(
        &mut self,
        builtin: Builtin,
        regexp: Ref,
        subject: Value,
        second: Value,
    ) -> Completion {
        let subject = self.text(subject)?;
        match builtin {
            StringSearch => self.search_pattern(regexp, subject),
            StringSplit => self.split_by_pattern(regexp, subject, second),
            StringMatch => match &self.all_matches(regexp, subject)?[..] {
                [] => Ok(Value::NULL),
                [(only, None)] => Ok((*only).into()),
                results => self.array_of(&Vec::from_iter(
                    results.iter().filter_map(|result| result.1),
                )),
            },
            _ => {
                let (replacement, mut text, mut copied) =
                    (self.replacement(second)?, Vec::new(), 0);
                for (result, _) in self.all_matches(regexp, subject)? {
                    let found = self.read_match(result, subject)?;
                    let part = self.substitute(subject, &found, replacement)?;
                    if found.position >= copied {
                        self.extend(
                            &mut text,
                            &[&subject.units()[copied..found.position], &part].concat(),
                        )?;
                        copied = found.position + found.text.length();
                    }
                }
                self.extend(&mut text, subject.units().get(copied..).unwrap_or(&[]))?;
                Ok(self.string(&text))
            }
        }
    }

    fn flag_letters(&mut self, regexp: Ref) -> Completion<String> {
        let letters = self.get(regexp.into(), key::FLAGS)?;
        Ok(String::from_utf16_lossy(self.text(letters)?.units()))
    }

    /// The results of `exec`. If the search is global, each comes with its text.
    fn all_matches(&mut self, regexp: Ref, subject: Ref) -> Completion<Vec<(Ref, Option<Value>)>> {
        let (letters, mut results) = (self.flag_letters(regexp)?, Vec::new());
        if !letters.contains('g') {
            return Ok(Vec::from_iter(
                self.execute(regexp, subject)?.map(|result| (result, None)),
            ));
        }
        self.set_last_index(regexp, 0)?;
        while let Some(result) = self.execute(regexp, subject)? {
            let text = self.element(result, 0).and_then(|text| self.text(text))?;
            self.afford(16 * results.len())?;
            results.push((result, Some(text.into())));
            if text.length() == 0 {
                let index = self.last_index(regexp)?;
                self.set_last_index(regexp, advanced(subject, index, &letters))?;
            }
        }
        Ok(results)
    }

    fn search_pattern(&mut self, regexp: Ref, subject: Ref) -> Completion {
        let before = self.get(regexp.into(), key::LAST_INDEX)?;
        if !same_value(before, 0.into()) {
            self.set_last_index(regexp, 0)?;
        }
        let result = self.execute(regexp, subject)?;
        if !same_value(self.get(regexp.into(), key::LAST_INDEX)?, before) {
            self.set_last_index(regexp, before)?;
        }
        result.map_or(Ok(Value::from(-1)), |result| {
            self.get(result.into(), key::INDEX)
        })
    }

    fn split_by_pattern(&mut self, regexp: Ref, subject: Ref, limit: Value) -> Completion {
        self.check_species(regexp)?;
        let letters = self.flag_letters(regexp)?;
        let sticky = self.ascii(&format!(
            "{letters}{}",
            if letters.contains('y') { "" } else { "y" }
        ));
        let splitter = self
            .construct_regexp(true, regexp.into(), sticky)
            .and_then(|it| self.object(it))?;
        let (parts, limit, units) = (self.array(0)?, self.split_limit(limit)?, subject.units());
        if limit == 0 || units.is_empty() && self.execute(splitter, subject)?.is_some() {
            return Ok(parts.into());
        }
        let (mut start, mut index) = (0, 0);
        while index < units.len() && parts.length() < limit {
            self.set_last_index(splitter, index)?;
            let result = self.execute(splitter, subject)?;
            let end = result
                .map_or(Ok(start), |_| self.last_index(splitter))?
                .min(units.len());
            let Some(result) = result.filter(|_| end != start) else {
                index = advanced(subject, index, &letters);
                continue;
            };
            self.append_text(parts, &units[start..index])?;
            for number in (1..self.length_of(result)?).take(limit - parts.length()) {
                self.element(result, number)
                    .and_then(|capture| self.append(parts, capture))?;
            }
            (start, index) = (end, end);
        }
        if parts.length() < limit {
            self.append_text(parts, &units[start..])?;
        }
        Ok(parts.into())
    }

    fn read_match(&mut self, result: Ref, subject: Ref) -> Completion<Found> {
        let count = self.length_of(result)?;
        let text = self.element(result, 0).and_then(|text| self.text(text))?;
        let position = self
            .get(result.into(), key::INDEX)
            .and_then(|index| self.clamped(index, subject.length(), 0))?;
        self.afford(count.saturating_mul(8))?;
        let captures = (1..count).map(|number| match self.element(result, number)? {
            Value::UNDEFINED => Ok(Value::UNDEFINED),
            capture => self.text(capture).map(Value::from),
        });
        let captures = captures.collect::<Completion<_>>()?;
        Ok(Found {
            text,
            position,
            captures,
            groups: self.get(result.into(), key::GROUPS)?,
        })
    }

    /// A function, or else a string.
    fn replacement(&mut self, value: Value) -> Completion<Ref> {
        value.as_function().map_or_else(|| self.text(value), Ok)
    }

    pub(super) fn replace_text(
        &mut self,
        subject: Ref,
        wanted: Value,
        replacement: Value,
    ) -> Completion {
        let (text, replacement, units) = (
            self.text(wanted)?,
            self.replacement(replacement)?,
            subject.units(),
        );
        let Some(position) = find(units, text.units(), 0) else {
            return Ok(subject.into());
        };
        let found = Found {
            text,
            position,
            captures: Vec::new(),
            groups: Value::UNDEFINED,
        };
        let mut replaced = [
            &units[..position],
            &self.substitute(subject, &found, replacement)?,
        ]
        .concat();
        self.extend(&mut replaced, &units[position + text.length()..])?;
        Ok(self.string(&replaced))
    }

    fn substitute(
        &mut self,
        subject: Ref,
        found: &Found,
        replacement: Ref,
    ) -> Completion<Vec<u16>> {
        let has_groups = found.groups != Value::UNDEFINED;
        let Some(mut template) = Value::from(replacement).as_string().map(Ref::units) else {
            let mut arguments = [
                &[found.text.into()],
                &found.captures[..],
                &[found.position.into(), subject.into()],
            ]
            .concat();
            arguments.extend(has_groups.then_some(found.groups));
            let result = self.call(replacement.into(), Value::UNDEFINED, &arguments)?;
            return Ok(self.text(result)?.units().to_vec());
        };
        if has_groups {
            self.object(found.groups)?;
        }
        let mut text = Vec::new();
        while !template.is_empty() {
            let (taken, part) = self.expansion(subject, found, template)?;
            self.extend(&mut text, part)?;
            template = &template[taken..];
        }
        Ok(text)
    }

    /// How many units at the start of a template stand for something, and for what.
    fn expansion<'a>(
        &mut self,
        subject: Ref,
        found: &Found,
        template: &'a [u16],
    ) -> Completion<(usize, &'a [u16])> {
        let letter = |index: usize| {
            template
                .get(index)
                .and_then(|&unit| char::from_u32(unit.into()))
        };
        let digit = |index| letter(index)?.to_digit(10).map(|digit| digit as usize);
        let capture = |number: usize| {
            found
                .captures
                .get(number.checked_sub(1)?)
                .map(|it| it.as_string().map_or(&[][..], Ref::units))
        };
        let two_digits = digit(1).zip(digit(2)).map(|(tens, ones)| 10 * tens + ones);
        Ok(match letter(1).filter(|_| letter(0) == Some('$')) {
            Some('$') => (2, &template[..1]),
            Some('&') => (2, found.text.units()),
            Some('`') => (2, &subject.units()[..found.position]),
            Some('\'') => (
                2,
                subject
                    .units()
                    .get(found.position + found.text.length()..)
                    .unwrap_or(&[]),
            ),
            Some(_) if let Some(text) = two_digits.and_then(capture) => (3, text),
            Some(_) if let Some(text) = digit(1).and_then(capture) => (2, text),
            Some('<')
                if found.groups != Value::UNDEFINED
                    && let Some(end) = find(template, &[u16::from(b'>')], 2) =>
            {
                let name = self.atoms.key(&template[2..end]);
                match self.get(found.groups, name)? {
                    Value::UNDEFINED => (end + 1, &[]),
                    capture => (end + 1, self.text(capture)?.units()),
                }
            }
            _ => (1, &template[..1]),
        })
    }
}

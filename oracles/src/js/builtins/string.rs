//! `String`.

use super::{Arguments, index_or_minus_one, misfiled};
use crate::js::machine::outside;
use crate::js::numerals::trim;
use crate::js::{Completion, Machine, Value};
use tierdiff_languages::js::Text;
use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::regex::surrogate_pair;

impl Machine {
    pub(super) fn string_function(
        &mut self,
        builtin: Builtin,
        this: &Value,
        arguments: Arguments,
    ) -> Completion {
        match builtin {
            StringFromCharCode => {
                let units = arguments
                    .0
                    .iter()
                    .map(|code| Ok(self.to_int32(code)? as u16));
                units.collect::<Completion<Text>>().map(Value::from)
            }
            StringToString | StringValueOf => match self.unwrapped(this) {
                text @ Value::String(_) => Ok(text),
                _ => self.type_error(),
            },
            _ if this.is_nullish() => self.type_error(),
            StringMatch | StringReplace | StringSearch | StringSplit => {
                self.pattern_method(builtin, this, arguments)
            }
            _ => {
                let text = self.to_string(this)?;
                let result = self.string_method(builtin, &text, arguments)?;
                if let Value::String(made) = &result {
                    self.scan(made.len())?;
                }
                Ok(result)
            }
        }
    }

    fn string_method(
        &mut self,
        builtin: Builtin,
        text: &[u16],
        arguments: Arguments,
    ) -> Completion {
        let (length, first, second) = (text.len() as u64, &arguments[0], &arguments[1]);
        let part = |start: u64, end: u64| Value::from(&text[start as usize..end as usize]);
        Ok(match builtin {
            StringAt => self
                .to_index_at(first, length)?
                .map_or(Value::Undefined, |at| part(at, at + 1)),
            StringCharAt | StringCharCodeAt | StringCodePointAt => {
                let position = self.to_integer(first)?;
                let rest = text.get(position as usize..).filter(|_| position >= 0.0);
                match (builtin, rest.unwrap_or(&[])) {
                    (StringCharAt, rest) => rest[..rest.len().min(1)].into(),
                    (StringCharCodeAt, []) => f64::NAN.into(),
                    (StringCodePointAt, &[lead, trail, ..]) => {
                        surrogate_pair(lead.into(), trail.into())
                            .unwrap_or(lead.into())
                            .into()
                    }
                    (_, rest) => rest
                        .first()
                        .map_or(Value::Undefined, |&unit| u32::from(unit).into()),
                }
            }
            StringConcat => {
                let mut whole = text.to_vec();
                for argument in arguments.0 {
                    let more = self.to_string(argument)?;
                    self.append(&mut whole, &more)?;
                }
                whole[..].into()
            }
            StringEndsWith | StringIncludes | StringStartsWith | StringIndexOf
            | StringLastIndexOf => self.look_for(builtin, text, first, second)?,
            StringPadEnd | StringPadStart => {
                let missing = self.to_length(first)?.saturating_sub(length) as usize;
                let filler = if missing == 0 {
                    Text::default()
                } else {
                    self.to_string_or(second, " ")?
                };
                self.room_for_string(if filler.is_empty() { 0 } else { missing })?;
                let padding: Vec<_> = filler.iter().copied().cycle().take(missing).collect();
                let (left, right) = if builtin == StringPadEnd {
                    (text, &padding[..])
                } else {
                    (&padding[..], text)
                };
                self.concatenate(left, right)?.into()
            }
            StringRepeat => {
                let count = self.to_integer(first)?;
                if count < 0.0 || count.is_infinite() {
                    return self.range_error();
                }
                self.room_for_string(text.len().saturating_mul(count as usize))?;
                text.repeat(count as usize)[..].into()
            }
            StringSlice => self
                .to_range(first, second, length)
                .map(|range| part(range.start, range.end))?,
            StringSubstr => {
                let start = self.to_relative(first, length)?;
                part(start, start + self.clamped_or_all(second, length - start)?)
            }
            StringSubstring => {
                let (start, end) = (
                    self.to_clamped(first, length)?,
                    self.clamped_or_all(second, length)?,
                );
                part(start.min(end), start.max(end))
            }
            StringToLowerCase | StringToUpperCase => {
                let change = if builtin == StringToLowerCase {
                    u8::to_ascii_lowercase
                } else {
                    u8::to_ascii_uppercase
                };
                let units = text
                    .iter()
                    .map(|&unit| (unit < 128).then(|| change(&(unit as u8)).into()));
                let changed = units.collect::<Option<Text>>();
                changed
                    .map_or_else(|| outside("changing the case of letters beyond ASCII"), Ok)?
                    .into()
            }
            StringTrim => self.scan(text.len()).map(|()| trim(text).into())?,
            _ => misfiled(builtin),
        })
    }

    fn clamped_or_all(&mut self, value: &Value, length: u64) -> Completion<u64> {
        match value {
            Value::Undefined => Ok(length),
            _ => self.to_clamped(value, length),
        }
    }

    /// The first of these positions at which a text has a word.
    pub(super) fn find_word(
        &mut self,
        text: &[u16],
        word: &[u16],
        positions: impl Iterator<Item = usize>,
    ) -> Completion<Option<usize>> {
        for position in positions {
            self.scan(4 + word.len())?;
            if text[position..].starts_with(word) {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    fn look_for(
        &mut self,
        builtin: Builtin,
        text: &[u16],
        word: &Value,
        position: &Value,
    ) -> Completion {
        let gives_index = matches!(builtin, StringIndexOf | StringLastIndexOf);
        if !gives_index && self.is_regexp(word)? {
            return self.type_error();
        }
        let (word, length) = (self.to_string(word)?, text.len() as u64);
        let at = match builtin {
            StringEndsWith => self.clamped_or_all(position, length)?,
            StringLastIndexOf => match self.to_number(position)? {
                number if number.is_nan() => length,
                number => (number as u64).min(length),
            },
            _ => self.to_clamped(position, length)?,
        } as usize;
        let found = match builtin {
            StringStartsWith => self.find_word(text, &word, at..=at)?,
            StringEndsWith => {
                self.find_word(text, &word, at.checked_sub(word.len()).into_iter())?
            }
            StringLastIndexOf => self.find_word(text, &word, (0..=at).rev())?,
            _ => self.find_word(text, &word, at..=text.len())?,
        };
        Ok(if gives_index {
            index_or_minus_one(found)
        } else {
            found.is_some().into()
        })
    }
}

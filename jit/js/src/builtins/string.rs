//! `String.prototype`.

use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::Class;
use tierdiff_languages::regex::surrogate_pair;

use super::nth;
use super::number::trimmed;
use crate::memory::{Ref, Value};
use crate::runtime::{Completion, Vm};

/// The first place at or after `start` where a text has another.
pub fn find(units: &[u16], wanted: &[u16], start: usize) -> Option<usize> {
    (start..=units.len()).find(|&index| units[index..].starts_with(wanted))
}

impl Vm {
    pub(super) fn string_method(
        &mut self,
        builtin: Builtin,
        this: Value,
        arguments: &[Value],
    ) -> Completion {
        let (first, second) = (nth(arguments, 0), nth(arguments, 1));
        match builtin {
            StringFromCharCode => {
                let units = arguments.iter().map(|&code| Ok(self.int32(code)? as u16));
                return units
                    .collect::<Completion<Vec<_>>>()
                    .map(|units| self.string(&units));
            }
            StringToString | StringValueOf => return self.this_primitive(this, Class::String),
            _ if this.is_nullish() => return self.wrong_receiver(),
            StringMatch | StringReplace | StringSearch | StringSplit
                if let Some(regexp) = self.as_matcher(first) =>
            {
                return self.match_method(builtin, regexp, this, second);
            }
            _ => {}
        }
        let string = self.text(this)?;
        let (units, length) = (string.units(), string.length());
        let range = match builtin {
            StringAt => match self.index_at(first, length)? {
                Some(index) => index..index + 1,
                None => return Ok(Value::UNDEFINED),
            },
            StringCharAt | StringCharCodeAt | StringCodePointAt => {
                return self.character(builtin, units, first);
            }
            StringSlice => {
                self.position(first, length, 0)?..self.position(second, length, length)?
            }
            StringSubstr => {
                let start = self.position(first, length, 0)?;
                start..start + self.clamped(second, length - start, length - start)?
            }
            StringSubstring => {
                let (start, end) = (
                    self.clamped(first, length, 0)?,
                    self.clamped(second, length, length)?,
                );
                start.min(end)..start.max(end)
            }
            StringTrim => return Ok(self.string(trimmed(units))),
            StringEndsWith | StringIncludes | StringStartsWith
                if self.as_matcher(first).is_some() =>
            {
                return self.type_error("the method takes no regular expression");
            }
            StringEndsWith | StringIncludes | StringStartsWith | StringIndexOf
            | StringLastIndexOf => {
                return self.search_text(builtin, units, first, second);
            }
            StringMatch | StringSearch => {
                let regexp = self.new_regexp(first, Value::UNDEFINED)?;
                return self
                    .object(regexp)
                    .and_then(|regexp| self.match_method(builtin, regexp, string.into(), second));
            }
            StringReplace => return self.replace_text(string, first, second),
            StringSplit => return self.split(string, first, second),
            _ => {
                return self
                    .built_text(builtin, units, arguments)
                    .map(|text| self.string(&text));
            }
        };
        Ok(self.string(units.get(range).unwrap_or(&[])))
    }

    fn character(&mut self, builtin: Builtin, units: &[u16], index: Value) -> Completion {
        let index = self.integer(index)?;
        let rest = units
            .get(index as usize..)
            .filter(|_| index >= 0.0)
            .unwrap_or(&[]);
        Ok(match (builtin, rest) {
            (StringCharAt, _) => self.string(&rest[..rest.len().min(1)]),
            (StringCharCodeAt, []) => f64::NAN.into(),
            (_, []) => Value::UNDEFINED,
            (StringCodePointAt, &[lead, trail, ..])
                if let Some(point) = surrogate_pair(lead.into(), trail.into()) =>
            {
                (point as i32).into()
            }
            (_, &[unit, ..]) => i32::from(unit).into(),
        })
    }

    fn search_text(
        &mut self,
        builtin: Builtin,
        units: &[u16],
        wanted: Value,
        position: Value,
    ) -> Completion {
        let (wanted, length) = (self.text(wanted)?.units(), units.len());
        let found = match builtin {
            StringEndsWith => {
                return Ok(units[..self.clamped(position, length, length)?]
                    .ends_with(wanted)
                    .into());
            }
            StringStartsWith => {
                return Ok(units[self.clamped(position, length, 0)?..]
                    .starts_with(wanted)
                    .into());
            }
            StringLastIndexOf => {
                let last = self.number(position)?.min(length as f64) as usize;
                (0..=last).rfind(|&index| units[index..].starts_with(wanted))
            }
            _ => find(units, wanted, self.clamped(position, length, 0)?),
        };
        Ok(if builtin == StringIncludes {
            found.is_some().into()
        } else {
            found.map_or(Value::from(-1), Value::from)
        })
    }

    fn built_text(
        &mut self,
        builtin: Builtin,
        units: &[u16],
        arguments: &[Value],
    ) -> Completion<Vec<u16>> {
        let (mut text, first, second) = (units.to_vec(), nth(arguments, 0), nth(arguments, 1));
        match builtin {
            StringConcat => arguments
                .iter()
                .try_for_each(|&part| self.extend_with(&mut text, part))?,
            StringPadEnd | StringPadStart => {
                let missing = (self.integer(first)? as usize).saturating_sub(units.len());
                let filler = if missing == 0 || second == Value::UNDEFINED {
                    &[b' ' as u16]
                } else {
                    self.text(second)?.units()
                };
                let (at, missing) = (
                    if builtin == StringPadEnd {
                        units.len()
                    } else {
                        0
                    },
                    if filler.is_empty() { 0 } else { missing },
                );
                self.afford_string(missing + units.len())?;
                text.splice(at..at, filler.iter().copied().cycle().take(missing));
            }
            StringRepeat => {
                let count = self.integer(first)?;
                if count < 0.0 || count.is_infinite() {
                    return self.range_error("that is no count");
                }
                self.afford_string(units.len().saturating_mul(count as usize))?;
                text = units.repeat(count as usize);
            }
            StringToLowerCase | StringToUpperCase => {
                for unit in &mut text {
                    *unit = match u8::try_from(*unit).ok().filter(u8::is_ascii) {
                        Some(ascii) if builtin == StringToLowerCase => {
                            ascii.to_ascii_lowercase().into()
                        }
                        Some(ascii) => ascii.to_ascii_uppercase().into(),
                        None => return self.outside("changing the case of letters beyond ASCII"),
                    };
                }
            }
            _ => unreachable!("{builtin:?} has another owner"),
        }
        Ok(text)
    }

    /// The most parts that `split` gives.
    pub(super) fn split_limit(&mut self, limit: Value) -> Completion<usize> {
        Ok(if limit == Value::UNDEFINED {
            u32::MAX
        } else {
            self.int32(limit)? as u32
        } as usize)
    }

    pub fn append_text(&mut self, array: Ref, units: &[u16]) -> Completion<()> {
        self.afford_string(units.len())?;
        let string = self.string(units);
        self.append(array, string)
    }

    fn split(&mut self, string: Ref, separator: Value, limit: Value) -> Completion {
        let (limit, wanted, parts) = (
            self.split_limit(limit)?,
            self.text(separator)?.units(),
            self.array(0)?,
        );
        let mut rest = Some(string.units()).filter(|units| !units.is_empty() || !wanted.is_empty());
        while let Some(units) = rest.filter(|_| parts.length() < limit) {
            let end = match wanted {
                _ if separator == Value::UNDEFINED => None,
                [] => (units.len() > 1).then_some(1),
                _ => find(units, wanted, 0),
            };
            self.append_text(parts, &units[..end.unwrap_or(units.len())])?;
            rest = end.map(|end| &units[end + wanted.len()..]);
        }
        Ok(parts.into())
    }
}

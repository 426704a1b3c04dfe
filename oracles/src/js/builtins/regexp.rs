//! `RegExp`, around the matcher of the regex oracle.

use super::{Arguments, misfiled};
use crate::js::machine::{doubt, outside};
use crate::js::object::{Kind, Property};
use crate::js::{Completion, Machine, ObjectId, Value, realm};
use std::ops::Range;
use std::rc::Rc;
use tierdiff_languages::js::Text;
use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::{Class, ErrorKind, Owner};
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::regex::{self, Captures, Flags, Regex, splits_pair};

/// The getter of each flag, in the order in which `flags` reads them.
const FLAGS: [(Builtin, Flags); 7] = [
    (RegExpHasIndices, Flags::INDICES),
    (RegExpGlobal, Flags::GLOBAL),
    (RegExpIgnoreCase, Flags::IGNORE_CASE),
    (RegExpMultiline, Flags::MULTILINE),
    (RegExpDotAll, Flags::DOT_ALL),
    (RegExpUnicode, Flags::UNICODE),
    (RegExpSticky, Flags::STICKY),
];

/// A regular expression's internal slots.
pub(in crate::js) struct Pattern {
    source: Text,
    regex: Regex,
}

/// EscapeRegExpPattern, as engines agree to do it.
fn escaped(source: &[u16]) -> Text {
    let (mut text, mut in_class, mut after_backslash) = (Vec::new(), false, false);
    for &unit in source {
        let escape = match unit {
            0x0a => "n",
            0x0d => "r",
            0x2028 => "u2028",
            0x2029 => "u2029",
            0x2f if !in_class => "/",
            _ => "",
        };
        if escape.is_empty() {
            text.push(unit);
        } else {
            text.extend((!after_backslash).then_some(u16::from(b'\\')));
            text.extend(escape.encode_utf16());
        }
        let is = |byte: u8| !after_backslash && unit == u16::from(byte);
        (in_class, after_backslash) = (is(b'[') || in_class && !is(b']'), is(b'\\'));
    }
    if text.is_empty() {
        "(?:)".into()
    } else {
        text.into()
    }
}

impl Machine {
    /// RegExpAlloc and RegExpInitialize.
    pub(in crate::js) fn regexp(&mut self, source: Text, flags: &str) -> Completion<ObjectId> {
        self.spend(8 * source.len() as u64)?;
        self.reserve(32 * source.len())?;
        let regex = match flags.parse().and_then(|flags| Regex::parse(&source, flags)) {
            Ok(regex) => regex,
            Err(regex::Error::Syntax(_)) => self.throw(ErrorKind::Syntax)?,
            Err(regex::Error::Unsupported(what)) => {
                outside(format!("a regular expression with {what}"))?
            }
        };
        let object = self.instance(
            Class::RegExp,
            Kind::RegExp(Rc::new(Pattern { source, regex })),
        )?;
        self.define(object, "lastIndex".into(), Property::permanent(0))
            .map(|()| object)
    }

    fn pattern(&self, value: &Value) -> Option<Rc<Pattern>> {
        match &self[value.as_object()?].kind {
            Kind::RegExp(pattern) => Some(pattern.clone()),
            _ => None,
        }
    }

    /// Whether a value has the `@@match`, `@@replace`, `@@search` and `@@split` of a RegExp.
    pub(super) fn has_regexp_methods(&mut self, value: &Value) -> Completion<bool> {
        let Value::Object(object) = *value else {
            return Ok(false);
        };
        Ok(self
            .heir_of(object, |owner| owner == Owner::Prototype(Class::RegExp))?
            .is_some())
    }

    /// IsRegExp
    pub(super) fn is_regexp(&mut self, value: &Value) -> Completion<bool> {
        Ok(self.has_regexp_methods(value)? || self.pattern(value).is_some())
    }

    pub(super) fn regexp_constructor(
        &mut self,
        arguments: Arguments,
        with_new: bool,
    ) -> Completion<ObjectId> {
        let (mut source, mut flags) = (arguments[0].clone(), arguments[1].clone());
        let keeps_flags = flags == Value::Undefined;
        if self.is_regexp(&source)? {
            let object = self.require_object(&source)?;
            if !with_new
                && keeps_flags
                && self.get_of(object, "constructor")? == realm::constructor(Class::RegExp).into()
            {
                return Ok(object);
            }
            let pattern = self.pattern(&source);
            source = match &pattern {
                Some(pattern) => pattern.source.clone().into(),
                None => self.get_of(object, "source")?,
            };
            flags = match pattern {
                _ if !keeps_flags => flags,
                Some(pattern) => pattern.regex.flags().to_string().as_str().into(),
                None => self.get_of(object, "flags")?,
            };
        }
        let (source, flags) = (
            self.to_string_or(&source, "")?,
            self.to_string_or(&flags, "")?,
        );
        self.regexp(source, &flags.to_string())
    }

    /// Get, then ToString.
    pub(super) fn text_of(&mut self, object: ObjectId, name: &str) -> Completion<Text> {
        let value = self.get_of(object, name)?;
        self.to_string(&value)
    }

    pub(super) fn regexp_method(
        &mut self,
        builtin: Builtin,
        this: &Value,
        arguments: Arguments,
    ) -> Completion {
        let object = self.require_object(this)?;
        let is_prototype = object == realm::prototype(Class::RegExp);
        Ok(match (builtin, self.pattern(this)) {
            (RegExpTest, _) => {
                let subject = self.to_string(&arguments[0])?;
                self.exec(object, &subject)?.is_some().into()
            }
            (RegExpToString, _) => {
                let (source, flags) = (
                    self.text_of(object, "source")?,
                    self.text_of(object, "flags")?,
                );
                let slash = &[u16::from(b'/')][..];
                self.concatenate(&[slash, &source, slash].concat(), &flags)?
                    .into()
            }
            (RegExpFlags, _) => {
                let mut letters = String::new();
                for (getter, flag) in FLAGS {
                    if self.get_of(object, getter.name())?.to_boolean() {
                        letters += &flag.to_string();
                    }
                }
                letters.as_str().into()
            }
            (RegExpExec, Some(pattern)) => {
                let subject = self.to_string(&arguments[0])?;
                self.builtin_exec(object, &pattern.regex, &subject)?
                    .map_or(Value::Null, Value::from)
            }
            (RegExpSource, Some(pattern)) => self
                .scan(pattern.source.len())
                .map(|()| escaped(&pattern.source).into())?,
            (_, Some(pattern)) => match FLAGS.iter().find(|row| row.0 == builtin) {
                Some(&(_, flag)) => pattern.regex.flags().has(flag).into(),
                None => misfiled(builtin),
            },
            (_, None) if builtin == RegExpExec || !is_prototype => self.type_error()?,
            (RegExpSource, None) => escaped(&[]).into(),
            (_, None) => Value::Undefined,
        })
    }

    /// RegExpExec
    pub(super) fn exec(
        &mut self,
        object: ObjectId,
        subject: &Text,
    ) -> Completion<Option<ObjectId>> {
        let method = match self.get_of(object, "exec")? {
            method if self.is_callable(&method) => method,
            _ => realm::function(RegExpExec).into(),
        };
        match self.call(&method, &object.into(), &[subject.clone().into()])? {
            Value::Null => Ok(None),
            result => self.require_object(&result).map(Some),
        }
    }

    pub(super) fn last_index(&mut self, object: ObjectId) -> Completion<u64> {
        let value = self.get_of(object, "lastIndex")?;
        self.to_length(&value)
    }

    /// RegExpBuiltinExec
    fn builtin_exec(
        &mut self,
        object: ObjectId,
        regex: &Regex,
        subject: &Text,
    ) -> Completion<Option<ObjectId>> {
        let (flags, last_index) = (regex.flags(), self.last_index(object)?);
        let start = if flags.uses_last_index() {
            last_index as usize
        } else {
            0
        };
        // Engines step back to the start of the pair, which the specification does not.
        if flags.has(Flags::UNICODE) && splits_pair(subject, start) {
            return doubt(Doubt::Undefined);
        }
        let Ok(captures) = crate::regex::find(regex, subject, start, &mut self.steps_left) else {
            return doubt(Doubt::StepLimit);
        };
        let whole = captures.as_ref().and_then(|captures| captures[0].clone());
        if flags.uses_last_index() {
            self.set(
                object,
                "lastIndex",
                whole.as_ref().map_or(0, |whole| whole.end),
            )?;
        }
        let (Some(captures), Some(whole)) = (captures, whole) else {
            return Ok(None);
        };
        let texts = |machine: &mut Self, range: Range<usize>| {
            machine.scan(range.len()).map(|()| subject[range].into())
        };
        let (result, groups) = self.captured(regex, &captures, texts)?;
        self.put(result, "index", whole.start)?;
        self.put(result, "input", subject.clone())?;
        self.put(result, "groups", groups)?;
        if flags.has(Flags::INDICES) {
            let pairs = |machine: &mut Self, range: Range<usize>| {
                machine
                    .array_of([range.start.into(), range.end.into()])
                    .map(Value::from)
            };
            let (indices, groups) = self.captured(regex, &captures, pairs)?;
            self.put(indices, "groups", groups)?;
            self.put(result, "indices", indices)?;
        }
        Ok(Some(result))
    }

    /// An array with a value for each capture, and the same values by their groups' names.
    fn captured(
        &mut self,
        regex: &Regex,
        captures: &Captures,
        show: impl Fn(&mut Self, Range<usize>) -> Completion,
    ) -> Completion<(ObjectId, Value)> {
        let values = captures.iter().map(|range| {
            range
                .clone()
                .map_or(Ok(Value::Undefined), |range| show(self, range))
        });
        let values = values.collect::<Completion<Vec<_>>>()?;
        let mut groups = Value::Undefined;
        if !regex.names().is_empty() {
            let object = self.allocate(None, Kind::Ordinary)?;
            for (name, numbers) in regex.names() {
                let mut candidates = numbers.iter().map(|&number| &values[number as usize]);
                let value = candidates.find(|&value| *value != Value::Undefined);
                self.put(object, name.as_str(), value.cloned().unwrap_or_default())?;
            }
            groups = object.into();
        }
        Ok((self.array_of(values)?, groups))
    }
}

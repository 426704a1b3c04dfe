//! `RegExp`, on the core's own matcher.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tierdiff_jit_regex::{self as matcher, Machine, Pattern, Subject};
use tierdiff_languages::js::Text;
use tierdiff_languages::js::builtins::Builtin::{self, *};
use tierdiff_languages::js::builtins::{Class, ErrorKind};
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::regex::{Captures, Error, Flags as Options, Regex};

use super::MOST_LENGTH;
use crate::memory::cell::{CONTENTS, SOURCE};
use crate::memory::{Flags, Key, Kind, Ref, Value, key};
use crate::runtime::{Completion, Vm, utf16};
use crate::{End, Tier};

/// The getter of each flag, in the order of their letters.
const FLAGS: [(Builtin, Options); 7] = [
    (RegExpHasIndices, Options::INDICES),
    (RegExpGlobal, Options::GLOBAL),
    (RegExpIgnoreCase, Options::IGNORE_CASE),
    (RegExpMultiline, Options::MULTILINE),
    (RegExpDotAll, Options::DOT_ALL),
    (RegExpUnicode, Options::UNICODE),
    (RegExpSticky, Options::STICKY),
];

/// The patterns of a run. A regular expression has the number of its own.
#[derive(Default)]
pub struct Patterns {
    /// It is made when it is first needed, and reset by each run's first pattern.
    machine: Option<Machine>,
    compiled: Vec<(Regex, Pattern)>,
    numbers: FxHashMap<(Text, String), usize>,
}

impl Patterns {
    pub fn reset(&mut self) {
        self.compiled.clear();
        self.numbers.clear();
    }
}

impl Vm {
    fn pattern(&self, regexp: Ref) -> &(Regex, Pattern) {
        &self.patterns.compiled[regexp.word(CONTENTS) as usize]
    }

    fn options(&self, regexp: Ref) -> Options {
        self.pattern(regexp).0.flags()
    }

    /// An object that has the methods by which strings are matched.
    pub(super) fn as_matcher(&self, value: Value) -> Option<Ref> {
        let prototype = self.realm.prototype(Class::RegExp);
        value
            .as_object()
            .filter(|&object| self.chain(object).any(|link| link == prototype))
    }

    fn compile_pattern(&mut self, source: &[u16], letters: &str) -> Completion<usize> {
        let regex = match letters
            .parse()
            .and_then(|flags| Regex::parse(source, flags))
        {
            Ok(regex) => regex,
            Err(Error::Syntax(why)) => return self.throw(ErrorKind::Syntax, why),
            Err(Error::Unsupported(what)) => {
                return self.outside(format!("a regular expression with {what}"));
            }
        };
        let Some(mut machine) = self
            .patterns
            .machine
            .take()
            .or_else(|| Machine::new(&self.settings).ok())
        else {
            return self.out_of_memory();
        };
        if self.patterns.compiled.is_empty() {
            machine.reset(&self.settings);
        }
        let tier = if self.tier == Tier::Interp {
            matcher::Tier::Interp
        } else {
            matcher::Tier::Baseline
        };
        let pattern = self.patterns.machine.insert(machine).compile(&regex, tier);
        self.patterns.compiled.push((regex, pattern));
        Ok(self.patterns.compiled.len() - 1)
    }

    pub fn new_regexp(&mut self, source: Value, flags: Value) -> Completion {
        let empty = self.ascii("");
        let [source, flags] = [source, flags].map(|part| {
            if part == Value::UNDEFINED {
                empty
            } else {
                part
            }
        });
        let source = self.text(source)?;
        let name = (
            Text::from(source.units()),
            String::from_utf16_lossy(self.text(flags)?.units()),
        );
        let number = match self.patterns.numbers.get(&name) {
            Some(&known) => known,
            None => {
                let number = self.compile_pattern(&name.0, &name.1)?;
                *self.patterns.numbers.entry(name).or_insert(number)
            }
        };
        let regexp = self.instance(Class::RegExp, Kind::REGEXP);
        regexp.set_word(CONTENTS, number as u64);
        regexp.set(SOURCE, source);
        self.add_property(regexp, key::LAST_INDEX, 0.into(), Flags::WRITABLE)
            .map(|()| regexp.into())
    }

    pub(super) fn construct_regexp(
        &mut self,
        is_new: bool,
        pattern: Value,
        flags: Value,
    ) -> Completion {
        let (is_like, has_flags) = (
            self.as_matcher(pattern).is_some(),
            flags != Value::UNDEFINED,
        );
        let own_class = self.realm.constructor(Class::RegExp).into();
        let (source, flags) = match pattern.as_kind(Kind::REGEXP) {
            own if !is_new
                && !has_flags
                && (is_like || own.is_some())
                && self.get(pattern, key::CONSTRUCTOR)? == own_class =>
            {
                return Ok(pattern);
            }
            Some(other) if has_flags => (other.get(SOURCE), flags),
            Some(other) => (
                other.get(SOURCE),
                self.ascii(&self.options(other).to_string()),
            ),
            None if is_like => (
                self.get(pattern, key::SOURCE)?,
                if has_flags {
                    flags
                } else {
                    self.get(pattern, key::FLAGS)?
                },
            ),
            None => (pattern, flags),
        };
        self.new_regexp(source, flags)
    }

    pub(super) fn regexp_method(
        &mut self,
        builtin: Builtin,
        this: Value,
        subject: Value,
    ) -> Completion {
        let Some(object) = this.as_object() else {
            return self.wrong_receiver();
        };
        let (is_regexp, is_prototype) = (
            object.kind() == Kind::REGEXP,
            object == self.realm.prototype(Class::RegExp),
        );
        Ok(match builtin {
            RegExpTest => self
                .text(subject)
                .and_then(|subject| self.execute(object, subject))?
                .is_some()
                .into(),
            RegExpToString => {
                let mut text = Vec::new();
                for part in [key::SOURCE, key::FLAGS] {
                    text.push(u16::from(b'/'));
                    self.get(this, part)
                        .and_then(|part| self.extend_with(&mut text, part))?;
                }
                self.string(&text)
            }
            RegExpFlags => {
                let mut options = Options::NONE;
                for (getter, option) in FLAGS {
                    let name = self.atoms.named(getter.name());
                    options = if self.get(this, name)?.is_truthy() {
                        options | option
                    } else {
                        options
                    };
                }
                self.ascii(&options.to_string())
            }
            RegExpExec if is_regexp => self
                .text(subject)
                .and_then(|subject| self.exec(object, subject))?,
            RegExpSource if is_regexp => self.string(&escaped(object.cell(SOURCE).units())),
            RegExpSource if is_prototype => self.string(&escaped(&[])),
            _ => match FLAGS.iter().find(|flag| flag.0 == builtin) {
                Some(&(_, option)) if is_regexp => self.options(object).has(option).into(),
                Some(_) if is_prototype => Value::UNDEFINED,
                _ => return self.wrong_receiver(),
            },
        })
    }

    /// Matches by the object's `exec`, which a program may have replaced.
    pub(super) fn execute(&mut self, regexp: Ref, subject: Ref) -> Completion<Option<Ref>> {
        let exec = self
            .get(regexp.into(), key::EXEC)?
            .as_function()
            .unwrap_or(self.realm.function(RegExpExec));
        match self.call(exec.into(), regexp.into(), &[subject.into()])? {
            Value::NULL => Ok(None),
            result => result.as_object().map_or_else(
                || self.type_error("`exec` gave no object"),
                |it| Ok(Some(it)),
            ),
        }
    }

    pub(super) fn last_index(&mut self, regexp: Ref) -> Completion<usize> {
        self.get(regexp.into(), key::LAST_INDEX)
            .and_then(|index| self.clamped(index, MOST_LENGTH, 0))
    }

    pub(super) fn set_last_index(
        &mut self,
        regexp: Ref,
        index: impl Into<Value>,
    ) -> Completion<()> {
        self.set(regexp.into(), key::LAST_INDEX, index.into(), true)
    }

    fn exec(&mut self, regexp: Ref, subject: Ref) -> Completion {
        let (last_index, options) = (self.last_index(regexp)?, self.options(regexp));
        let (start, pattern) = (
            if options.uses_last_index() {
                last_index
            } else {
                0
            },
            self.pattern(regexp).1,
        );
        let machine = self
            .patterns
            .machine
            .as_mut()
            .expect("it has compiled the pattern");
        let Ok(found) = machine.find(pattern, Subject::Utf16(subject.units()), start) else {
            return self.halt(End::Inconclusive(Doubt::StepLimit));
        };
        let whole = found
            .as_ref()
            .and_then(|captures| captures[0].clone())
            .unwrap_or_default();
        if options.uses_last_index() {
            self.set_last_index(regexp, whole.end)?;
        }
        let Some(captures) = found else {
            return Ok(Value::NULL);
        };
        let extras = [
            (key::INDEX, whole.start.into()),
            (key::INPUT, subject.into()),
        ];
        let result = self.groups(regexp, &captures, &extras, |vm, range| {
            vm.afford_string(range.len())
                .map(|()| vm.string(&subject.units()[range]))
        })?;
        if options.has(Options::INDICES) {
            let indices = self.groups(regexp, &captures, &[], |vm, range| {
                vm.array_of(&[range.start.into(), range.end.into()])
            })?;
            self.add(result, key::INDICES, indices.into())?;
        }
        Ok(result.into())
    }

    /// An array of what `describe` makes of each capture, with these properties and then `groups`.
    fn groups(
        &mut self,
        regexp: Ref,
        captures: &Captures,
        extras: &[(Key, Value)],
        describe: impl Fn(&mut Self, Range<usize>) -> Completion,
    ) -> Completion<Ref> {
        let array = self.array(0)?;
        for capture in captures {
            let value = capture
                .clone()
                .map_or(Ok(Value::UNDEFINED), |range| describe(self, range))?;
            self.append(array, value)?;
        }
        extras
            .iter()
            .try_for_each(|&(key, value)| self.add(array, key, value))?;
        let names = self.pattern(regexp).0.names().to_vec();
        let named = (!names.is_empty()).then(|| self.heir(None, Kind::PLAIN));
        for (object, (name, numbers)) in named.into_iter().cycle().zip(names) {
            let matched = numbers
                .iter()
                .find(|&&number| captures[number as usize].is_some());
            let key = self.atoms.named(&name);
            self.add(
                object,
                key,
                matched.map_or(Value::UNDEFINED, |&number| {
                    array.elements()[number as usize]
                }),
            )?;
        }
        self.add(
            array,
            key::GROUPS,
            named.map_or(Value::UNDEFINED, Value::from),
        )
        .map(|()| array)
    }
}

/// A pattern as it would be written between slashes.
fn escaped(source: &[u16]) -> Vec<u16> {
    if source.is_empty() {
        return utf16("(?:)").to_vec();
    }
    let (mut text, mut is_escaped, mut is_in_class) = (Vec::new(), false, false);
    for &unit in source {
        let name = match char::from_u32(unit.into()) {
            Some('\n') => "n",
            Some('\r') => "r",
            Some('\u{2028}') => "u2028",
            Some('\u{2029}') => "u2029",
            Some('/') if !is_in_class => "/",
            Some(bracket @ ('[' | ']')) if !is_escaped => {
                is_in_class = bracket == '[';
                ""
            }
            _ => "",
        };
        text.extend((!name.is_empty() && !is_escaped).then_some(u16::from(b'\\')));
        text.extend(name.encode_utf16().chain(name.is_empty().then_some(unit)));
        is_escaped = !is_escaped && unit == u16::from(b'\\');
    }
    text
}

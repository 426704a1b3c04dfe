//! The matcher of 22.2.2, with the specification's names for its variables.
//!
//! There, matchers and continuations are closures that call each other last, or try a second call
//! if the first fails. Here each such call is a [`Call`] and each continuation a [`Continuation`],
//! and second calls wait in a list, so that only lookarounds use the native stack.

use super::OutOfSteps;
use super::characters::{canonicalize, is_line_terminator, is_word_character, matches_character};
use tierdiff_languages::regex::{
    Assertion, Captures, Flags, GroupKind, Node, Regex, Repeat, surrogate_pair,
};

/// Bounds memory, whatever steps the caller allows.
const MOST_RECORDS: usize = 1 << 22;

/// A MatchState. Indices count code units, also under flag `u`.
#[derive(Clone, Copy)]
struct State {
    end_index: usize,
    /// Where its list of captures starts in [`Matcher::captures`].
    captures: usize,
}

/// What a part of a pattern is compiled under: the flags in force, and the direction.
#[derive(Clone, Copy)]
struct Mode {
    flags: Flags,
    backward: bool,
}

/// The arguments of RepeatMatcher that describe the loop.
#[derive(Clone, Copy)]
struct Loop<'a> {
    m: &'a Node,
    mode: Mode,
    min: u32,
    max: Option<u32>,
    quantifier: &'a Repeat,
}

/// A place in [`Matcher::continuations`].
#[derive(Clone, Copy)]
struct Then(usize);

#[derive(Clone, Copy)]
enum Continuation<'a> {
    /// Returns its state.
    Accept,
    /// MatchSequence: the terms that are left.
    Terms(&'a [Node], Mode, Then),
    /// The end of a group that was entered at `xe`.
    Capture { index: u32, xe: usize, c: Then },
    /// RepeatMatcher's `d`, for an iteration that began at `xe`.
    Iterated { of: Loop<'a>, xe: usize, c: Then },
}

#[derive(Clone, Copy)]
enum Call<'a> {
    /// `m(x, c)`
    Match(&'a Node, Mode, State, Then),
    /// MatchTwoAlternatives, for the alternatives that are left.
    Alternatives(&'a [Node], Mode, State, Then),
    /// `c(x)`
    Continue(Then, State),
    /// Returns `failure`.
    Fail,
}

/// A call to make if all since has failed, and the records that it still needs.
struct Fallback<'a> {
    call: Call<'a>,
    continuations: usize,
    captures: usize,
}

pub(super) struct Matcher<'a> {
    regex: &'a Regex,
    input: &'a [u16],
    steps: &'a mut u64,
    continuations: Vec<Continuation<'a>>,
    /// The lists of captures of all live states, end to end. None is changed once a state has it.
    captures: Vec<Option<(usize, usize)>>,
    fallbacks: Vec<Fallback<'a>>,
}

impl<'a> Matcher<'a> {
    const ACCEPT: Then = Then(0);

    pub fn new(regex: &'a Regex, input: &'a [u16], steps: &'a mut u64) -> Self {
        Self {
            regex,
            input,
            steps,
            continuations: Vec::with_capacity(16),
            captures: Vec::with_capacity(32),
            fallbacks: Vec::with_capacity(8),
        }
    }

    /// CompilePattern's closure.
    pub fn match_at(&mut self, index: usize) -> Result<Option<Captures>, OutOfSteps> {
        self.continuations.clear();
        self.continuations.push(Continuation::Accept);
        self.captures.clear();
        self.captures.resize(self.regex.group_count() + 1, None);
        let x = State {
            end_index: index,
            captures: 0,
        };
        let mode = Mode {
            flags: self.regex.flags(),
            backward: false,
        };
        Ok(self.run(self.regex.root(), mode, x)?.map(|y| {
            let groups = self.captures[y.captures..][1..=self.regex.group_count()].iter();
            let groups = groups.map(|group| group.map(|(start, end)| start..end));
            [Some(index..y.end_index)]
                .into_iter()
                .chain(groups)
                .collect()
        }))
    }

    /// `m(x, c)`, for the continuation that returns its state.
    fn run(&mut self, m: &'a Node, mode: Mode, x: State) -> Result<Option<State>, OutOfSteps> {
        let outer_fallbacks = self.fallbacks.len();
        let mut call = Call::Match(m, mode, x, Self::ACCEPT);
        loop {
            self.spend(1)?;
            call = match call {
                Call::Match(m, mode, x, c) => self.match_node(m, mode, x, c)?,
                Call::Alternatives(alternatives, mode, x, c) => {
                    self.alternatives(alternatives, mode, x, c)
                }
                Call::Continue(c, y) => match self.continuations[c.0] {
                    Continuation::Accept => {
                        self.fallbacks.truncate(outer_fallbacks);
                        return Ok(Some(y));
                    }
                    Continuation::Terms(terms, mode, c) => self.sequence(terms, mode, y, c),
                    Continuation::Capture { index, xe, c } => {
                        let range = (xe.min(y.end_index), xe.max(y.end_index));
                        Call::Continue(c, self.with_captures(y, index..index + 1, Some(range))?)
                    }
                    Continuation::Iterated { of, xe, .. } if of.min == 0 && y.end_index == xe => {
                        Call::Fail
                    }
                    Continuation::Iterated { of, c, .. } => {
                        let (min, max) = (of.min.saturating_sub(1), of.max.map(|max| max - 1));
                        self.repeat(Loop { min, max, ..of }, y, c)?
                    }
                },
                Call::Fail if self.fallbacks.len() == outer_fallbacks => return Ok(None),
                Call::Fail => {
                    let fallback = self.fallbacks.pop().expect("there is one of this run");
                    self.continuations.truncate(fallback.continuations);
                    self.captures.truncate(fallback.captures);
                    fallback.call
                }
            };
        }
    }

    /// CompileSubpattern, CompileAssertion and CompileAtom.
    fn match_node(
        &mut self,
        m: &'a Node,
        mode: Mode,
        x: State,
        c: Then,
    ) -> Result<Call<'a>, OutOfSteps> {
        let continue_at = |end_index: Option<usize>| {
            end_index.map_or(Call::Fail, |end_index| {
                Call::Continue(c, State { end_index, ..x })
            })
        };
        Ok(match m {
            Node::Alternatives(alternatives) => self.alternatives(alternatives, mode, x, c),
            Node::Sequence(terms) => self.sequence(terms, mode, x, c),
            Node::Repeat(quantifier, m) => {
                let (min, max) = (quantifier.min, quantifier.max);
                self.repeat(
                    Loop {
                        m,
                        mode,
                        min,
                        max,
                        quantifier,
                    },
                    x,
                    c,
                )?
            }
            Node::Assertion(assertion) => continue_at(
                self.holds(*assertion, mode.flags, x.end_index)
                    .then_some(x.end_index),
            ),
            // CharacterSetMatcher
            Node::Char(_) | Node::Dot | Node::Escape(_) | Node::Class(_) => {
                let read = self.read(x.end_index, mode);
                let read = read.filter(|&(ch, _)| matches_character(m, mode.flags, ch));
                continue_at(read.map(|(_, f)| f))
            }
            Node::Reference(n) => continue_at(self.backreference(&[*n], mode, x)?),
            Node::NamedReference(name) => {
                continue_at(self.backreference(self.regex.groups_named(name), mode, x)?)
            }
            Node::Group(GroupKind::Plain, m) => Call::Match(m, mode, x, c),
            &Node::Group(GroupKind::Modifiers { add, remove }, ref m) => {
                let flags = mode.flags.without(remove) | add;
                Call::Match(m, Mode { flags, ..mode }, x, c)
            }
            &Node::Group(GroupKind::Capture { index, .. }, ref m) => {
                let xe = x.end_index;
                Call::Match(
                    m,
                    mode,
                    x,
                    self.then(Continuation::Capture { index, xe, c }),
                )
            }
            &Node::Group(GroupKind::Look { behind, negated }, ref m) => {
                match (
                    self.run(
                        m,
                        Mode {
                            backward: behind,
                            ..mode
                        },
                        x,
                    )?,
                    negated,
                ) {
                    (Some(y), false) => Call::Continue(
                        c,
                        State {
                            captures: y.captures,
                            ..x
                        },
                    ),
                    (None, true) => Call::Continue(c, x),
                    (Some(_), true) | (None, false) => Call::Fail,
                }
            }
        })
    }

    /// MatchTwoAlternatives.
    fn alternatives(
        &mut self,
        alternatives: &'a [Node],
        mode: Mode,
        x: State,
        c: Then,
    ) -> Call<'a> {
        match alternatives {
            [] => Call::Fail,
            [m] => Call::Match(m, mode, x, c),
            [m1, m2 @ ..] => self.either(
                Call::Match(m1, mode, x, c),
                Call::Alternatives(m2, mode, x, c),
            ),
        }
    }

    /// MatchSequence.
    fn sequence(&mut self, terms: &'a [Node], mode: Mode, x: State, c: Then) -> Call<'a> {
        match if mode.backward {
            terms.split_last()
        } else {
            terms.split_first()
        } {
            None => Call::Continue(c, x),
            Some((m, [])) => Call::Match(m, mode, x, c),
            Some((m, rest)) => {
                Call::Match(m, mode, x, self.then(Continuation::Terms(rest, mode, c)))
            }
        }
    }

    /// RepeatMatcher.
    fn repeat(&mut self, of: Loop<'a>, x: State, c: Then) -> Result<Call<'a>, OutOfSteps> {
        if of.max == Some(0) {
            return Ok(Call::Continue(c, x));
        }
        let d = self.then(Continuation::Iterated {
            of,
            xe: x.end_index,
            c,
        });
        let xr = self.with_captures(x, of.quantifier.groups.clone(), None)?;
        let (iterate, leave) = (Call::Match(of.m, of.mode, xr, d), Call::Continue(c, x));
        Ok(if of.min != 0 {
            iterate
        } else if of.quantifier.greedy {
            self.either(iterate, leave)
        } else {
            self.either(leave, iterate)
        })
    }

    /// BackreferenceMatcher: the index after the text, if that is there.
    fn backreference(
        &mut self,
        ns: &[u32],
        mode: Mode,
        x: State,
    ) -> Result<Option<usize>, OutOfSteps> {
        let Some((rs, re)) = ns
            .iter()
            .find_map(|&n| self.captures[x.captures + n as usize])
        else {
            return Ok(Some(x.end_index));
        };
        let (mut r, last) = if mode.backward { (re, rs) } else { (rs, re) };
        let mut f = x.end_index;
        while r != last {
            self.spend(1)?;
            match (self.read(r, mode), self.read(f, mode)) {
                (Some((a, next_r)), Some((b, next_f)))
                    if canonicalize(mode.flags, a) == canonicalize(mode.flags, b) =>
                {
                    (r, f) = (next_r, next_f);
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(f))
    }

    fn holds(&self, assertion: Assertion, flags: Flags, e: usize) -> bool {
        let [before, after] =
            [true, false].map(|backward| Some(self.read(e, Mode { flags, backward })?.0));
        let ends_line = |ch| flags.has(Flags::MULTILINE) && is_line_terminator(ch);
        let is_word_char = |ch: Option<u32>| ch.is_some_and(|ch| is_word_character(flags, ch));
        match assertion {
            Assertion::Start => before.is_none_or(ends_line),
            Assertion::End => after.is_none_or(ends_line),
            Assertion::Boundary => is_word_char(before) != is_word_char(after),
            Assertion::NotBoundary => is_word_char(before) == is_word_char(after),
        }
    }

    /// The character next to index `e` in the mode's direction, and the index on its other side.
    fn read(&self, e: usize, mode: Mode) -> Option<(u32, usize)> {
        let unit = |index: Option<usize>| Some(u32::from(*self.input.get(index?)?));
        let pair = |lead: Option<usize>| {
            let lead = lead.filter(|_| mode.flags.has(Flags::UNICODE));
            surrogate_pair(unit(lead)?, unit(Some(lead? + 1))?)
        };
        Some(match mode.backward {
            false if let Some(ch) = pair(Some(e)) => (ch, e + 2),
            true if let Some(ch) = pair(e.checked_sub(2)) => (ch, e - 2),
            false => (unit(Some(e))?, e + 1),
            true => (unit(e.checked_sub(1))?, e - 1),
        })
    }
}

/// What closures and lists do of themselves in the specification.
impl<'a> Matcher<'a> {
    fn then(&mut self, continuation: Continuation<'a>) -> Then {
        self.continuations.push(continuation);
        Then(self.continuations.len() - 1)
    }

    /// "Let r be `first`. If r is not failure, return r. Return `second`."
    fn either(&mut self, first: Call<'a>, second: Call<'a>) -> Call<'a> {
        self.fallbacks.push(Fallback {
            call: second,
            continuations: self.continuations.len(),
            captures: self.captures.len(),
        });
        first
    }

    /// A state like `x`, with a copy of its captures in which `groups` have this value.
    fn with_captures(
        &mut self,
        x: State,
        groups: std::ops::Range<u32>,
        value: Option<(usize, usize)>,
    ) -> Result<State, OutOfSteps> {
        if groups.is_empty() {
            return Ok(x);
        }
        let (captures, length) = (self.captures.len(), self.regex.group_count() + 1);
        self.spend(length as u64 / 16)?;
        self.captures
            .extend_from_within(x.captures..x.captures + length);
        self.captures[captures..][groups.start as usize..groups.end as usize].fill(value);
        Ok(State { captures, ..x })
    }

    fn spend(&mut self, steps: u64) -> Result<(), OutOfSteps> {
        *self.steps = self.steps.checked_sub(steps).ok_or(OutOfSteps)?;
        let records = self.continuations.len() + self.captures.len() + self.fallbacks.len();
        if records > MOST_RECORDS {
            Err(OutOfSteps)
        } else {
            Ok(())
        }
    }
}

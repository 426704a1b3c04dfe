//! Subjects: a walk through the pattern writes what it would match, and that is then spoiled a
//! little, so that the matcher gets far before it has to go back.

use super::alphabet::Alphabet;
use crate::choices::Choices;
use std::ops::Range;
use tierdiff_languages::regex::{
    ClassItem, Flags, GroupKind, Node, Regex, Repeat, Search, casing, push_code_point,
};
use tierdiff_oracles::regex::{matches_character, same_letter};

const MOST_CHARACTERS: usize = 300;
/// Nested loops that write nothing would not end for the length alone.
const MOST_VISITS: usize = 600;

pub fn search(
    choices: &mut Choices,
    regex: &Regex,
    alphabet: &Alphabet,
    wants_match: bool,
) -> Search {
    let mut writer = Writer {
        choices,
        regex,
        alphabet,
        text: Vec::with_capacity(24),
        at: 0,
        captures: vec![0..0; regex.group_count() + 1],
        visits: 0,
    };
    let start = writer.compose(wants_match);
    let (choices, text) = (writer.choices, writer.text);

    let mut subject = Vec::with_capacity(text.len() + 2);
    let mut last_index = 0;
    for (index, &character) in text.iter().enumerate() {
        push_code_point(&mut subject, character);
        last_index = if index < start {
            subject.len()
        } else {
            last_index
        };
    }
    if !regex.flags().uses_last_index() {
        return Search::exec(subject);
    }
    if choices.percent(30) {
        last_index = choices.below(subject.len() + 2);
    }
    Search {
        last_index: last_index as u32,
        ..Search::exec(subject)
    }
}

struct Writer<'a, 'bytes, 'data> {
    choices: &'a mut Choices<'bytes, 'data>,
    regex: &'a Regex,
    alphabet: &'a Alphabet,
    text: Vec<u32>,
    /// Short of the text's end after a lookahead.
    at: usize,
    captures: Vec<Range<usize>>,
    visits: usize,
}

impl Writer<'_, '_, '_> {
    /// Writes the whole text, and gives the place where the match is meant to start.
    fn compose(&mut self, wants_match: bool) -> usize {
        // A character past Latin-1 makes engines run their code for 16-bit strings.
        let wide = self
            .choices
            .percent(15)
            .then(|| self.choices.pick(&[0x100, 0x2028, 0x1f600]));
        let wide_first = wide.is_some() && self.choices.percent(40);
        self.text.extend(wide.filter(|_| wide_first));
        match self.choices.below(8) {
            0..=3 => {}
            4 => self.false_start(),
            _ => self.pad(),
        }
        let start = self.text.len();
        self.walk_pattern();
        if !wants_match || self.choices.percent(30) {
            (0..self.choices.few(1, 2)).for_each(|_| self.spoil(start));
        }
        if self.choices.percent(40) {
            self.pad();
        }
        self.text.extend(wide.filter(|_| !wide_first));
        start
    }

    fn walk_pattern(&mut self) {
        self.at = self.text.len();
        self.write(self.regex.root(), self.regex.flags());
    }

    /// Most of a match, which leaves captures and counters behind for the next attempt.
    fn false_start(&mut self) {
        let start = self.text.len();
        self.walk_pattern();
        let cut = self.choices.few(1, 3);
        self.text
            .truncate(self.text.len().saturating_sub(cut).max(start));
    }

    fn pad(&mut self) {
        let most = if self.choices.percent(6) { 40 } else { 3 };
        for _ in 0..self.choices.few(1, most) {
            self.text.push(self.alphabet.any(self.choices));
        }
    }

    fn spoil(&mut self, start: usize) {
        let other = self.alphabet.any(self.choices);
        if self.text.len() <= start {
            return self.text.push(other);
        }
        // Late damage is met with the most to undo.
        let place = self.text.len() - 1 - self.choices.few(0, self.text.len() - 1 - start);
        match self.choices.below(10) {
            0 | 1 => _ = self.text.remove(place),
            2 | 3 => self.text[place] = other,
            4 => self.text.insert(place, other),
            5 => self.text.insert(place, self.text[place]),
            6 => self.text.truncate(place),
            // What a careless test of case, or of the low byte alone, takes for the same.
            _ if self.text[place] < 0x80 => {
                self.text[place] ^= self.choices.pick(&[0x20, 0x20, 0x80, 0x4e00])
            }
            _ => {
                self.text[place] =
                    self.in_any_case(self.text[place], Flags::IGNORE_CASE | Flags::UNICODE)
            }
        }
    }

    fn write(&mut self, node: &Node, flags: Flags) {
        self.visits += 1;
        if self.text.len() > MOST_CHARACTERS || self.visits > MOST_VISITS {
            return;
        }
        match node {
            Node::Char(_) | Node::Dot | Node::Escape(_) | Node::Class(_) => {
                let fits = |&character: &u32| matches_character(node, flags, character);
                let written = self.text.get(self.at).copied().filter(fits);
                let character = written.unwrap_or_else(|| self.member(node, flags));
                self.put(character);
            }
            Node::Assertion(_) => {}
            &Node::Reference(group) => self.copy(group, flags),
            Node::NamedReference(name) => {
                let group = self.choices.pick(self.regex.groups_named(name));
                self.copy(group, flags);
            }
            Node::Group(kind, body) => self.group(kind, body, flags),
            Node::Repeat(repeat, body) => {
                (0..self.iterations(repeat)).for_each(|_| self.write(body, flags))
            }
            Node::Sequence(terms) => terms.iter().for_each(|term| self.write(term, flags)),
            Node::Alternatives(alternatives) => {
                let chosen = self.choices.below(alternatives.len());
                self.write(&alternatives[chosen], flags);
            }
        }
    }

    fn group(&mut self, kind: &GroupKind, body: &Node, flags: Flags) {
        let start = self.at;
        match *kind {
            GroupKind::Plain => self.write(body, flags),
            GroupKind::Modifiers { add, remove } => self.write(body, flags.without(remove) | add),
            GroupKind::Capture { index, .. } => {
                self.write(body, flags);
                self.captures[index as usize] = start..self.at;
            }
            GroupKind::Look { negated: true, .. } if self.choices.percent(70) => {}
            GroupKind::Look { behind: false, .. } => {
                self.write(body, flags);
                self.at = start;
            }
            GroupKind::Look { behind: true, .. } => {
                self.write(body, flags);
                // What it wrote takes the place of what the terms before it did.
                let replaced = (self.at - start).min(start);
                if self.choices.percent(60) {
                    self.text.drain(start - replaced..start);
                    self.at -= replaced;
                }
            }
        }
    }

    /// Near the least, or at the most, or one past it.
    fn iterations(&mut self, repeat: &Repeat) -> usize {
        let (min, max) = (
            repeat.min as usize,
            repeat.max.map_or(usize::MAX, |max| max as usize),
        );
        match self.choices.below(16) {
            0..=2 if max < MOST_CHARACTERS => max + usize::from(self.choices.percent(30)),
            3 => (min + self.choices.few(0, 18)).min(max),
            _ => (min + self.choices.below(3)).min(max),
        }
    }

    fn copy(&mut self, group: u32, flags: Flags) {
        for index in self.captures[group as usize].clone() {
            if let Some(&character) = self.text.get(index) {
                let character = self.in_any_case(character, flags);
                self.put(character);
            }
        }
    }

    fn put(&mut self, character: u32) {
        match self.text.get_mut(self.at) {
            Some(written) => *written = character,
            None => self.text.push(character),
        }
        self.at += 1;
    }

    /// A character that an atom matches, if a few tries find one.
    fn member(&mut self, atom: &Node, flags: Flags) -> u32 {
        let mut character = 0;
        for _ in 0..5 {
            character = match atom {
                &Node::Char(only) => only,
                Node::Class(class) if !class.negated => match self.choices.any(&class.items) {
                    Some(ClassItem::Range(first, last)) if self.choices.percent(80) => {
                        self.choices.pick(&[first, last])
                    }
                    _ => self.alphabet.any(self.choices),
                },
                _ => self.alphabet.any(self.choices),
            };
            if matches_character(atom, flags, character) {
                return self.in_any_case(character, flags);
            }
        }
        let mut usual = [b'0', b' ', b'a'].map(u32::from).into_iter();
        usual
            .find(|&usual| matches_character(atom, flags, usual))
            .unwrap_or(character)
    }

    fn in_any_case(&mut self, character: u32, flags: Flags) -> u32 {
        if !flags.has(Flags::IGNORE_CASE) {
            return character;
        }
        // A sign has no other case, though one bit is all that tells it from another sign.
        if character < 0x80 && casing::of(character).is_none() && self.choices.percent(12) {
            return character ^ 0x20;
        }
        let mut forms = same_letter(flags, character);
        let chosen = self.choices.below(forms.clone().count());
        forms.nth(chosen).unwrap_or(character)
    }
}

//! Patterns: tables of constructs, and of the outlines that compilers look for.

use super::alphabet::Alphabet;
use super::swarm::Swarm;
use crate::choices::Choices;
use tierdiff_languages::regex::{
    Assertion, Class, ClassEscape, ClassItem, Feature, Flags, GroupKind, Node, Regex, Repeat,
};
use tierdiff_oracles::regex::find;

/// Makes a part of a pattern with about this many atoms.
pub type Construct = fn(&mut Builder, usize) -> Node;
/// Gives the least and the most iterations.
pub type Quantifier = fn(&mut Choices) -> (usize, Option<usize>);

/// Each with its usual weight, and what an engine needs for it.
pub const CONSTRUCTS: &[(Construct, usize, Option<Feature>)] = &[
    (|b, _| b.character(), 8, None),
    (|b, _| b.word(), 2, None),
    (|_, _| Node::Dot, 2, None),
    (
        |b, _| Node::Escape(b.choices.pick(&ClassEscape::ALL)),
        2,
        None,
    ),
    (|b, _| b.class(), 4, None),
    (
        |b, _| Node::Assertion(b.choices.pick(&[Assertion::Start, Assertion::End])),
        2,
        None,
    ),
    (
        |b, _| {
            Node::Assertion(
                b.choices
                    .pick(&[Assertion::Boundary, Assertion::NotBoundary]),
            )
        },
        1,
        None,
    ),
    (|b, size| b.reference(size), 2, None),
    (|b, size| b.capture(None, size), 6, None),
    (|b, size| b.group(GroupKind::Plain, size), 5, None),
    (|b, size| b.look(false, size), 3, None),
    (|b, _| b.words(), 1, None),
    (|b, size| b.look(true, size), 4, Some(Feature::Lookbehind)),
    (|b, size| b.named(1, size), 2, Some(Feature::NamedGroups)),
    (|b, size| b.named(2, size), 1, Some(Feature::DuplicateNames)),
    (|b, size| b.modifiers(size), 3, Some(Feature::Modifiers)),
];

/// Whole patterns. All but the first have special cases in real compilers, or nearly do.
pub const OUTLINES: &[(Construct, usize)] = &[
    (|b, size| b.disjunction(size), 16),
    (|b, size| b.anchored(|b| b.disjunction(size)), 3),
    (
        |b, size| {
            b.anchored(|b| {
                Node::Sequence(vec![b.dot_star(), b.disjunction(size / 2), b.dot_star()])
            })
        },
        1,
    ),
    (|b, _| b.anchored(Builder::words), 1),
    (
        |b, size| {
            Node::Alternatives(
                (0..3)
                    .map(|_| b.anchored(|b| b.sequence(size / 3)))
                    .collect(),
            )
        },
        1,
    ),
    (
        |b, size| Node::Sequence(vec![b.sequence(size / 3), b.loop_of_group(size)]),
        2,
    ),
    (
        |b, size| Node::Sequence(vec![b.loop_of_group(size), b.sequence(size / 3)]),
        2,
    ),
    (
        |b, _| Node::Sequence((0..b.choices.between(4, 12)).map(|_| b.term(0)).collect()),
        1,
    ),
];

/// Around the limits of unrolling, and of counters of a byte.
const LARGE_COUNTS: &[usize] = &[5, 7, 8, 9, 15, 16, 17, 32, 33, 127, 128, 256];

pub const QUANTIFIERS: &[(Quantifier, usize)] = &[
    (|_| (0, None), 8),
    (|_| (1, None), 6),
    (|_| (0, Some(1)), 6),
    (|c| (c.between(1, 3), None), 2),
    (|c| (0, Some(c.between(1, 3))), 2),
    (|c| between(c.pick(&[2, 2, 2, 3, 3, 4, 1, 0]), 0), 4),
    (|c| between(c.few(1, 3), c.few(1, 3)), 4),
    (
        |c| match c.below(4) {
            0 => between(c.pick(LARGE_COUNTS), c.below(2)),
            1 => between(
                c.below(3),
                c.pick(&[65_535, 65_536, 0x3fff_ffff, 0x7fff_fffc]),
            ),
            _ => between(c.below(3), c.pick(LARGE_COUNTS)),
        },
        1,
    ),
];

fn between(min: usize, more: usize) -> (usize, Option<usize>) {
    (min, Some(min + more))
}

pub struct Builder<'a, 'bytes, 'data> {
    choices: &'a mut Choices<'bytes, 'data>,
    swarm: &'a Swarm,
    alphabet: &'a Alphabet,
    flags: Flags,
    groups: u32,
    /// The groups before this point, but for those in other alternatives.
    closed: Vec<(u32, Option<String>)>,
    depth: usize,
}

pub fn build(choices: &mut Choices, swarm: &Swarm, alphabet: &Alphabet, flags: Flags) -> Regex {
    let (outline, size) = (swarm.outlines.pick(choices), choices.between(2, swarm.size));
    let mut builder = Builder {
        choices,
        swarm,
        alphabet,
        flags,
        groups: 0,
        closed: Vec::new(),
        depth: 0,
    };
    let regex = Regex::new(outline(&mut builder, size), flags);
    // What matches the empty string tends to do so at once, and never backtracks.
    if !matches!(find(&regex, &[], 0, &mut 1000), Ok(Some(_))) || builder.choices.percent(35) {
        return regex;
    }
    let tail = if builder.choices.percent(30) {
        Node::Assertion(Assertion::End)
    } else {
        builder.character()
    };
    Regex::new(Node::Sequence(vec![regex.root().clone(), tail]), flags)
}

impl Builder<'_, '_, '_> {
    fn disjunction(&mut self, size: usize) -> Node {
        let count = self
            .choices
            .pick(&[1, 1, 1, 1, 1, 2, 2, 2, 3])
            .min(size + 1);
        if count == 1 {
            return self.sequence(size);
        }
        let before = self.closed.len();
        let alternative = |_| {
            self.closed.truncate(before);
            if self.choices.percent(12) {
                Node::EMPTY
            } else {
                self.sequence((size / count).max(1))
            }
        };
        Node::Alternatives((0..count).map(alternative).collect())
    }

    fn sequence(&mut self, mut size: usize) -> Node {
        let mut terms = Vec::new();
        while size > 0 {
            let share = self.choices.between(1, size);
            let term = terms.push_mut(self.term(share));
            let atom = if let Node::Repeat(_, atom) = term {
                atom
            } else {
                term
            };
            size -= if matches!(atom, Node::Group(..)) {
                share
            } else {
                1
            };
        }
        Node::Sequence(terms)
    }

    fn term(&mut self, size: usize) -> Node {
        let atom = self.swarm.constructs.pick(self.choices)(self, size);
        let chance = match atom {
            Node::Assertion(_) | Node::Sequence(_) | Node::Group(GroupKind::Look { .. }, _) => 5,
            Node::Group(GroupKind::Plain, _) => self.swarm.quantifier_chance + 40,
            Node::Group(..) => self.swarm.quantifier_chance + 15,
            _ => self.swarm.quantifier_chance,
        };
        self.quantified_by_chance(atom, chance)
    }

    fn quantified_by_chance(&mut self, atom: Node, chance: usize) -> Node {
        if self.choices.percent(chance) {
            self.quantified(atom)
        } else {
            atom
        }
    }

    fn quantified(&mut self, atom: Node) -> Node {
        let (min, max) = self.swarm.quantifiers.pick(self.choices)(self.choices);
        let greedy = !self.choices.percent(self.swarm.lazy_chance);
        Node::Repeat(
            Repeat::new(min as u32, max.map(|max| max as u32), greedy),
            Box::new(atom),
        )
    }

    fn character(&mut self) -> Node {
        Node::Char(self.alphabet.letter(self.choices))
    }

    /// Long enough to be compared several characters at a time.
    fn word(&mut self) -> Node {
        Node::Sequence(
            (0..self.choices.few(2, 10))
                .map(|_| self.character())
                .collect(),
        )
    }

    /// Alternatives that start alike, which compilers sort and merge.
    fn words(&mut self) -> Node {
        let stem = self.word();
        let word = |_| {
            let mut letters =
                stem.children()[..self.choices.few(0, stem.children().len())].to_vec();
            letters.extend((0..self.choices.below(3)).map(|_| self.character()));
            Node::Sequence(letters)
        };
        let mut words = Vec::from_iter((0..5).map(word));
        words.truncate(self.choices.between(2, 5));
        Node::Group(GroupKind::Plain, Box::new(Node::Alternatives(words)))
    }

    fn class(&mut self) -> Node {
        let count = self
            .choices
            .pick(&[1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 6, 9, 0]);
        let items = (0..count).map(|_| self.class_item()).collect();
        Node::Class(Class {
            negated: self.choices.percent(30),
            items,
        })
    }

    fn class_item(&mut self) -> ClassItem {
        let letter = self.alphabet.letter(self.choices);
        let last = self.alphabet.last_character();
        let other = match self.choices.below(12) {
            0..=5 => letter,
            6 | 7 => return ClassItem::Escape(self.choices.pick(&ClassEscape::ALL)),
            8 => self
                .choices
                .pick(&[0, 0x7f, 0x80, 0xff, 0x100, 0xffff, last]),
            9 => {
                let stranger = self.alphabet.any(self.choices).min(last);
                return ClassItem::Range(stranger, stranger);
            }
            _ => self.alphabet.any(self.choices).min(last),
        };
        ClassItem::Range(letter.min(other), letter.max(other))
    }

    /// Mostly to a group that has just matched, or else to any, be it open or still to come.
    fn reference(&mut self, size: usize) -> Node {
        if self.choices.percent(15) {
            return Node::Reference(self.choices.between(1, self.groups as usize + 1) as u32);
        }
        if self.closed.is_empty() {
            let group = self.capture(None, size.min(2));
            let reference = self.reference(0);
            let chance = self.swarm.quantifier_chance / 2;
            let terms = [group, reference].map(|term| self.quantified_by_chance(term, chance));
            return Node::Sequence(terms.into());
        }
        match &self.closed[self.choices.below(self.closed.len())] {
            (_, Some(name)) if self.choices.percent(70) => Node::NamedReference(name.clone()),
            (index, _) => Node::Reference(*index),
        }
    }

    fn group(&mut self, kind: GroupKind, size: usize) -> Node {
        self.depth += 1;
        let body = match size {
            _ if self.depth > 3 => self.character(),
            0 => self.class(),
            _ if self.choices.percent(4) => Node::EMPTY,
            1 if self.depth > 1 && self.choices.percent(50) => self.term(0),
            _ => {
                let inside = self.choices.between(1, size);
                self.disjunction(inside)
            }
        };
        self.depth -= 1;
        Node::Group(kind, Box::new(body))
    }

    fn capture(&mut self, name: Option<String>, size: usize) -> Node {
        self.groups += 1;
        let index = self.groups;
        let group = self.group(
            GroupKind::Capture {
                index,
                name: name.clone(),
            },
            size,
        );
        self.closed.push((index, name));
        group
    }

    /// This many groups with one name, as alternatives.
    fn named(&mut self, count: usize, size: usize) -> Node {
        let name = format!("n{}", self.groups + 1);
        if count == 1 {
            return self.capture(Some(name), size);
        }
        let twins = (0..count).map(|_| self.capture(Some(name.clone()), size / count));
        Node::Group(
            GroupKind::Plain,
            Box::new(Node::Alternatives(twins.collect())),
        )
    }

    fn look(&mut self, behind: bool, size: usize) -> Node {
        let negated = self.choices.percent(35);
        self.group(GroupKind::Look { behind, negated }, size)
    }

    /// Mostly to the opposite of the pattern's own flag.
    fn modifiers(&mut self, size: usize) -> Node {
        let flag = self.choices.pick(&[
            Flags::IGNORE_CASE,
            Flags::IGNORE_CASE,
            Flags::MULTILINE,
            Flags::DOT_ALL,
        ]);
        let removes = self.flags.has(flag) != self.choices.percent(20);
        let (add, remove) = if removes {
            (Flags::NONE, flag)
        } else {
            (flag, Flags::NONE)
        };
        self.group(GroupKind::Modifiers { add, remove }, size)
    }

    fn anchored(&mut self, inside: impl FnOnce(&mut Self) -> Node) -> Node {
        let [start, end] = [Assertion::Start, Assertion::End]
            .map(|edge| self.choices.percent(60).then_some(Node::Assertion(edge)));
        Node::Sequence(
            [start, Some(inside(self)), end]
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    fn dot_star(&mut self) -> Node {
        let repeat = Repeat::new(
            self.choices.percent(10).into(),
            None,
            !self.choices.percent(10),
        );
        Node::Repeat(repeat, Box::new(Node::Dot))
    }

    fn loop_of_group(&mut self, size: usize) -> Node {
        let group = if self.choices.percent(50) {
            self.capture(None, size)
        } else {
            self.group(GroupKind::Plain, size)
        };
        self.quantified(group)
    }
}

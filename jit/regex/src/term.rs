//! A pattern as both tiers take it: flags are worked into sets, and terms are in matching order.
//!
//! Both tiers rely on one fact: a group is unset whenever it is entered, since only a quantifier
//! around it can bring the match back there, and each iteration unsets the groups inside.

use crate::case::Partners;
use crate::set::{CharSet, Span};
use crate::subject::Comparison;
use std::ops::Range;
use tierdiff_languages::regex::{
    Assertion, ClassEscape, ClassItem, Flags, GroupKind, Node, Regex, Repeat,
};

const DIGITS: &[Span] = &[(0x30, 0x39)];
const WORD: &[Span] = &[(0x30, 0x39), (0x41, 0x5a), (0x5f, 0x5f), (0x61, 0x7a)];
/// The long s and the Kelvin sign, which fold to letters of [`WORD`].
const FOLDED_TO_WORD: &[Span] = &[(0x17f, 0x17f), (0x212a, 0x212a)];
const LINE_ENDS: &[Span] = &[(0x0a, 0x0a), (0x0d, 0x0d), (0x2028, 0x2029)];
#[rustfmt::skip]
const SPACES: &[Span] = &[
    (0x09, 0x0d), (0x20, 0x20), (0xa0, 0xa0), (0x1680, 0x1680), (0x2000, 0x200a), (0x2028, 0x2029),
    (0x202f, 0x202f), (0x205f, 0x205f), (0x3000, 0x3000), (0xfeff, 0xfeff),
];

pub struct Lowered {
    pub root: Term,
    /// With the whole match.
    pub groups: u32,
    pub unicode: bool,
    pub sticky: bool,
}

pub struct Term {
    pub kind: Kind,
    /// The place of its node in [`Node::walk`].
    pub node: u32,
}

pub enum Kind {
    Step(Step),
    /// `$`, or `^` if it looks backward: the subject ends there, or has a member of the set.
    Edge(Step),
    Boundary {
        word: CharSet,
        negated: bool,
    },
    Reference {
        group: u32,
        how: Comparison,
    },
    Capture {
        group: u32,
        backward: bool,
        body: Box<Term>,
    },
    Look {
        negated: bool,
        groups: Range<u32>,
        body: Box<Term>,
    },
    Repeat(Repeat, Box<Term>),
    Sequence(Vec<Term>),
    Alternatives(Vec<Term>),
}

/// One character of a set.
#[derive(Clone, Debug)]
pub struct Step {
    pub set: CharSet,
    pub backward: bool,
}

impl Term {
    pub fn may_be_empty(&self) -> bool {
        match &self.kind {
            Kind::Step(_) => false,
            Kind::Capture { body, .. } => body.may_be_empty(),
            Kind::Repeat(repeat, body) => repeat.min == 0 || body.may_be_empty(),
            Kind::Sequence(terms) => terms.iter().all(Self::may_be_empty),
            Kind::Alternatives(terms) => terms.iter().any(Self::may_be_empty),
            Kind::Edge(_) | Kind::Boundary { .. } | Kind::Reference { .. } | Kind::Look { .. } => {
                true
            }
        }
    }
}

pub fn lower(regex: &Regex) -> Lowered {
    let mut lowering = Lowering {
        regex,
        nodes: 0,
        groups: 1,
    };
    Lowered {
        root: lowering.term(regex.root(), regex.flags(), false),
        groups: lowering.groups,
        unicode: regex.flags().has(Flags::UNICODE),
        sticky: regex.flags().has(Flags::STICKY),
    }
}

struct Lowering<'a> {
    regex: &'a Regex,
    nodes: u32,
    groups: u32,
}

impl Lowering<'_> {
    fn term(&mut self, source: &Node, flags: Flags, backward: bool) -> Term {
        let node = self.nodes;
        self.nodes += 1;
        let step = |set| Kind::Step(Step { set, backward });
        let reference = |group| {
            let (unicode, ignore_case) = (flags.has(Flags::UNICODE), flags.has(Flags::IGNORE_CASE));
            Kind::Reference {
                group,
                how: Comparison {
                    backward,
                    unicode,
                    ignore_case,
                },
            }
        };
        let kind = match source {
            &Node::Char(character) => step(item_set(ClassItem::Range(character, character), flags)),
            Node::Dot if flags.has(Flags::DOT_ALL) => step(CharSet::default().complement()),
            Node::Dot => step(CharSet::of(LINE_ENDS).complement()),
            &Node::Escape(escape) => step(escape_set(escape, flags)),
            Node::Class(class) => {
                let mut spans = Vec::new();
                for &item in &class.items {
                    spans.extend_from_slice(item_set(item, flags).spans());
                }
                let set = CharSet::of(&spans);
                step(if class.negated { set.complement() } else { set })
            }
            &Node::Assertion(edge @ (Assertion::Start | Assertion::End)) => Kind::Edge(Step {
                set: CharSet::of(if flags.has(Flags::MULTILINE) {
                    LINE_ENDS
                } else {
                    &[]
                }),
                backward: edge == Assertion::Start,
            }),
            &Node::Assertion(boundary) => Kind::Boundary {
                word: escape_set(ClassEscape::Word, flags),
                negated: boundary == Assertion::NotBoundary,
            },
            &Node::Reference(group) => reference(group),
            // All but one of the groups are unset, and so match the empty string.
            Node::NamedReference(name) => {
                let groups = self.regex.groups_named(name).iter();
                Kind::Sequence(
                    groups
                        .map(|&group| Term {
                            kind: reference(group),
                            node,
                        })
                        .collect(),
                )
            }
            Node::Group(GroupKind::Plain, body) => return self.term(body, flags, backward),
            &Node::Group(GroupKind::Modifiers { add, remove }, ref body) => {
                return self.term(body, flags.without(remove) | add, backward);
            }
            &Node::Group(GroupKind::Capture { index: group, .. }, ref body) => {
                self.groups += 1;
                let body = Box::new(self.term(body, flags, backward));
                Kind::Capture {
                    group,
                    backward,
                    body,
                }
            }
            &Node::Group(GroupKind::Look { behind, negated }, ref body) => {
                let first_group = self.groups;
                let body = Box::new(self.term(body, flags, behind));
                Kind::Look {
                    negated,
                    groups: first_group..self.groups,
                    body,
                }
            }
            Node::Repeat(repeat, body) => {
                Kind::Repeat(repeat.clone(), Box::new(self.term(body, flags, backward)))
            }
            Node::Sequence(nodes) => {
                let mut terms = self.terms(nodes, flags, backward);
                if backward {
                    terms.reverse();
                }
                Kind::Sequence(terms)
            }
            Node::Alternatives(nodes) => Kind::Alternatives(self.terms(nodes, flags, backward)),
        };
        Term { kind, node }
    }

    fn terms(&mut self, nodes: &[Node], flags: Flags, backward: bool) -> Vec<Term> {
        nodes
            .iter()
            .map(|node| self.term(node, flags, backward))
            .collect()
    }
}

fn item_set(item: ClassItem, flags: Flags) -> CharSet {
    match item {
        ClassItem::Escape(escape) => escape_set(escape, flags),
        ClassItem::Range(first, last) if flags.has(Flags::IGNORE_CASE) => {
            Partners::get(flags.has(Flags::UNICODE)).closure((first, last))
        }
        ClassItem::Range(first, last) => CharSet::of(&[(first, last)]),
    }
}

/// Each of these sets has every case of its letters already.
fn escape_set(escape: ClassEscape, flags: Flags) -> CharSet {
    use ClassEscape::*;
    let set = match escape {
        Digit | NotDigit => CharSet::of(DIGITS),
        Space | NotSpace => CharSet::of(SPACES),
        Word | NotWord if flags.has(Flags::IGNORE_CASE) && flags.has(Flags::UNICODE) => {
            WORD.iter().chain(FOLDED_TO_WORD).copied().collect()
        }
        Word | NotWord => CharSet::of(WORD),
    };
    if matches!(escape, NotDigit | NotSpace | NotWord) {
        set.complement()
    } else {
        set
    }
}

//! The pattern tree.

use super::Flags;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A pattern with its flags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Regex {
    root: Node,
    flags: Flags,
    group_count: u32,
    names: Vec<(String, Vec<u32>)>,
}

/// A part of a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A code unit, or under flag `u` a code point.
    Char(u32),
    /// `.`
    Dot,
    /// `\d` and its like.
    Escape(ClassEscape),
    /// `[...]`
    Class(Class),
    /// A test of the position.
    Assertion(Assertion),
    /// `\1`
    Reference(u32),
    /// `\k<name>`
    NamedReference(String),
    /// Anything in parentheses.
    Group(GroupKind, Box<Node>),
    /// A quantified atom.
    Repeat(Repeat, Box<Node>),
    /// Terms one after the other; none for the empty pattern.
    Sequence(Vec<Node>),
    /// `a|b`
    Alternatives(Vec<Node>),
}

/// A character class.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    /// Whether it starts with `^`.
    pub negated: bool,
    /// Its contents.
    pub items: Vec<ClassItem>,
}

/// A part of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClassItem {
    /// From the first character to the second, which may be the same.
    Range(u32, u32),
    /// `\d` and its like.
    Escape(ClassEscape),
}

/// A class that has a letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClassEscape {
    /// `\d`
    Digit,
    /// `\D`
    NotDigit,
    /// `\s`
    Space,
    /// `\S`
    NotSpace,
    /// `\w`
    Word,
    /// `\W`
    NotWord,
}

impl ClassEscape {
    /// All six.
    pub const ALL: [Self; 6] = [
        Self::Digit,
        Self::NotDigit,
        Self::Space,
        Self::NotSpace,
        Self::Word,
        Self::NotWord,
    ];

    /// What follows the backslash.
    pub const fn letter(self) -> char {
        b"dDsSwW"[self as usize] as char
    }
}

/// A test of the position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assertion {
    /// `^`
    Start,
    /// `$`
    End,
    /// `\b`
    Boundary,
    /// `\B`
    NotBoundary,
}

/// What a pair of parentheses does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GroupKind {
    /// `(?:...)`
    Plain,
    /// `(...)` or `(?<name>...)`
    Capture {
        /// Its number, from 1.
        index: u32,
        /// Its name.
        name: Option<String>,
    },
    /// `(?=...)`, `(?!...)`, `(?<=...)` or `(?<!...)`
    Look {
        /// Whether it reads towards the start.
        behind: bool,
        /// Whether it must not match.
        negated: bool,
    },
    /// `(?i-s:...)`
    Modifiers {
        /// The flags that it switches on.
        add: Flags,
        /// Those that it switches off.
        remove: Flags,
    },
}

/// A quantifier.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repeat {
    /// The fewest iterations, at most [`Self::MOST`].
    pub min: u32,
    /// The most, if there is a limit.
    pub max: Option<u32>,
    /// Whether it tries more before fewer.
    pub greedy: bool,
    /// The numbers of the groups in its atom. [`Regex::new`] fills them in.
    pub groups: Range<u32>,
}

impl Repeat {
    /// What larger counts are read as. No subject is this long.
    pub const MOST: u32 = i32::MAX as u32;

    /// A quantifier whose groups are not known yet.
    pub const fn new(min: u32, max: Option<u32>, greedy: bool) -> Self {
        Self {
            min,
            max,
            greedy,
            groups: 0..0,
        }
    }
}

impl Node {
    /// The pattern that matches the empty string.
    pub const EMPTY: Self = Self::Sequence(Vec::new());

    /// The nodes directly below this one.
    pub fn children(&self) -> &[Self] {
        match self {
            Self::Group(_, body) | Self::Repeat(_, body) => std::slice::from_ref(body),
            Self::Sequence(nodes) | Self::Alternatives(nodes) => nodes,
            _ => &[],
        }
    }

    /// As [`Self::children`], to be changed.
    pub fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Group(_, body) | Self::Repeat(_, body) => std::slice::from_mut(body),
            Self::Sequence(nodes) | Self::Alternatives(nodes) => nodes,
            _ => &mut [],
        }
    }

    /// Visits this node and all below it, in the order of the text.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().iter().for_each(|child| child.walk(visit));
    }

    /// As [`Self::walk`], to change them.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        for child in self.children_mut() {
            child.walk_mut(visit);
        }
    }
}

impl Regex {
    /// Numbers the groups of a tree from the left. A reference follows the group that had its
    /// number, and is dropped if there is none.
    pub fn new(mut root: Node, flags: Flags) -> Self {
        let mut numbering = Numbering::default();
        numbering.visit(&mut root);
        if numbering.has_references {
            root.walk_mut(&mut |node| numbering.redirect(node));
        }
        Self {
            root,
            flags,
            group_count: numbering.count,
            names: numbering.names,
        }
    }

    /// The whole pattern.
    pub fn root(&self) -> &Node {
        &self.root
    }

    /// The flags.
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// How many capturing groups there are, not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.group_count as usize
    }

    /// Each group name in the order of the text, with the numbers of the groups that have it. At
    /// most one of those takes part in a match.
    pub fn names(&self) -> &[(String, Vec<u32>)] {
        &self.names
    }

    /// The numbers of the groups with this name.
    pub fn groups_named(&self, name: &str) -> &[u32] {
        let entry = self.names.iter().find(|entry| entry.0 == name);
        entry.map_or(&[], |entry| &entry.1)
    }
}

#[derive(Default)]
struct Numbering {
    count: u32,
    new_numbers: FxHashMap<u32, u32>,
    names: Vec<(String, Vec<u32>)>,
    name_places: FxHashMap<String, usize>,
    has_references: bool,
}

impl Numbering {
    fn visit(&mut self, node: &mut Node) {
        let first_inside = self.count + 1;
        match node {
            Node::Group(GroupKind::Capture { index, name }, _) => {
                self.count += 1;
                self.new_numbers.entry(*index).or_insert(self.count);
                *index = self.count;
                if let Some(name) = name {
                    let place = *self.name_places.entry(name.clone()).or_insert_with(|| {
                        self.names.push((name.clone(), Vec::new()));
                        self.names.len() - 1
                    });
                    self.names[place].1.push(self.count);
                }
            }
            Node::Reference(_) | Node::NamedReference(_) => self.has_references = true,
            _ => {}
        }
        for child in node.children_mut() {
            self.visit(child);
        }
        if let Node::Repeat(repeat, _) = node {
            repeat.groups = first_inside..self.count + 1;
        }
    }

    fn redirect(&self, node: &mut Node) {
        match node {
            Node::Reference(old) => {
                let new = self.new_numbers.get(old);
                *node = new.map_or(Node::EMPTY, |&new| Node::Reference(new));
            }
            Node::NamedReference(name) if !self.name_places.contains_key(name) => {
                *node = Node::EMPTY;
            }
            _ => {}
        }
    }
}

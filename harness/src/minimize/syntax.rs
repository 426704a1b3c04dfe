//! Reduction of source text in any language, by edits to the spans of its syntax tree.
//!
//! A language turns its parser's tree into a [`Tree`], whose methods list edits, and hands those to
//! the driver as [`TextEdits`]. An edit need not be valid: what does not parse costs no test.

use super::Edits;
use crate::Language;
use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::ops::Range;

/// How many levels down a node's replacement may come from. Deeper ones get there in steps.
const HOISTED_LEVELS: usize = 2;
/// The longest run of tokens that is removed without regard to the tree.
const LONGEST_TOKEN_RUN: usize = 8;

/// How many characters on each side tell an edit from the same one elsewhere.
const KEY_CONTEXT: usize = 2;

/// Which nodes can stand in each other's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A statement or a declaration.
    Statement,
    /// An expression that needs no parentheses as an operand.
    Primary,
    /// Any other expression.
    Operation,
    /// What nothing replaces.
    Other,
}

impl Class {
    /// Whether it is either kind of expression.
    pub fn is_expression(self) -> bool {
        matches!(self, Self::Primary | Self::Operation)
    }
}

/// Whether and how a node can be left out of its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// It cannot.
    Fixed,
    /// It is one of a sequence, as a statement in a block.
    Sequence,
    /// It is one of a list with commas.
    List,
    /// It goes with all that lies between it and the child before it, as an `else` or an `= 1`.
    Tail,
}

/// A position in [`Tree::nodes`].
pub type NodeId = usize;

/// A piece of syntax, of the language's own `kind`.
#[derive(Clone, Debug)]
pub struct Node<K> {
    /// What the language calls it.
    pub kind: K,
    /// Its bytes in the text.
    pub span: Range<usize>,
    /// What can replace it.
    pub class: Class,
    /// How it can be removed.
    pub slot: Slot,
    /// `None` for the root.
    pub parent: Option<NodeId>,
    /// In the order of the text.
    pub children: Vec<NodeId>,
}

/// A text with its syntax.
#[derive(Clone, Debug)]
pub struct Tree<'a, K> {
    /// The text.
    pub text: &'a str,
    /// Each node comes before its children, so the root is the first.
    pub nodes: Vec<Node<K>>,
}

/// One change to a text, in one or more places.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edit(pub Vec<(Range<usize>, String)>);

impl Edit {
    /// Puts `text` in the place of `span`.
    pub fn replace(span: Range<usize>, text: impl Into<String>) -> Edit {
        Edit(vec![(span, text.into())])
    }

    /// Takes out `span`.
    pub fn remove(span: Range<usize>) -> Edit {
        Self::replace(span, "")
    }

    /// Puts in `text` at a position, after what earlier edits put there.
    pub fn insert(at: usize, text: impl Into<String>) -> Edit {
        Self::replace(at..at, text)
    }
}

impl FromIterator<Edit> for Edit {
    fn from_iter<I: IntoIterator<Item = Edit>>(edits: I) -> Edit {
        Edit(edits.into_iter().flat_map(|edit| edit.0).collect())
    }
}

/// The text with these edits made. A change inside another is dropped.
pub fn edited<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut changes: Vec<_> = edits.into_iter().flat_map(|edit| &edit.0).collect();
    changes.sort_by_key(|(span, _)| (span.start, !span.is_empty(), Reverse(span.end)));
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (span, new) in changes {
        if span.start >= done {
            join(&mut result, &text[done..span.start]);
            join(&mut result, new);
            done = span.end;
        } else if new.is_empty() {
            // Neighbours in a list each take the comma between them.
            done = done.max(span.end);
        }
    }
    join(&mut result, &text[done..]);
    result
}

/// Keeps two words, or two signs, from growing together.
fn join(text: &mut String, more: &str) {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    if let (Some(last), Some(first)) = (text.chars().next_back(), more.chars().next())
        && (is_word(last) && is_word(first) || last == first && matches!(last, '+' | '-'))
    {
        text.push(' ');
    }
    text.push_str(more);
}

impl<'a, K> Tree<'a, K> {
    /// With no nodes yet.
    pub fn new(text: &'a str) -> Self {
        let nodes = Vec::new();
        Tree { text, nodes }
    }

    /// Adds a node after its parent and all that precedes it in the text.
    pub fn add(
        &mut self,
        parent: Option<NodeId>,
        kind: K,
        span: Range<usize>,
        (class, slot): (Class, Slot),
    ) -> NodeId {
        let id = self.nodes.len();
        if let Some(parent) = parent {
            self.nodes[parent].children.push(id);
        }
        self.nodes.push(Node {
            kind,
            span,
            class,
            slot,
            parent,
            children: Vec::new(),
        });
        id
    }

    /// Every node, from the root.
    pub fn ids(&self) -> Range<NodeId> {
        0..self.nodes.len()
    }

    /// A node's bytes in the text.
    pub fn span(&self, id: NodeId) -> Range<usize> {
        self.nodes[id].span.clone()
    }

    /// A node's text.
    pub fn source(&self, id: NodeId) -> &'a str {
        &self.text[self.span(id)]
    }

    /// A node and all below it.
    pub fn subtree(&self, id: NodeId) -> Range<NodeId> {
        let last = std::iter::successors(Some(id), |&id| self.nodes[id].children.last().copied());
        id..last.last().unwrap_or(id) + 1
    }

    /// All above a node, from its parent.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.nodes[id].parent, |&id| self.nodes[id].parent)
    }

    /// The edit that leaves a node out, if there is one.
    pub fn removal(&self, id: NodeId) -> Option<Edit> {
        let Node { span, slot, .. } = &self.nodes[id];
        let siblings = &self.nodes[self.nodes[id].parent?].children;
        let position = siblings.binary_search(&id).ok()?;
        let before = position.checked_sub(1).map(|at| &self.nodes[siblings[at]]);
        let after = siblings.get(position + 1).map(|&next| &self.nodes[next]);
        let is_listed = |node: &&Node<K>| node.slot == Slot::List;
        Some(Edit::remove(match slot {
            Slot::Fixed => return None,
            Slot::Sequence => span.clone(),
            Slot::Tail => before?.span.end..span.end,
            Slot::List => match (before.filter(is_listed), after.filter(is_listed)) {
                (_, Some(after)) => span.start..after.span.start,
                (Some(before), None) => before.span.end..span.end,
                (None, None) => span.clone(),
            },
        }))
    }

    /// The nodes that can be removed, grouped by how many such nodes they lie in. In each group the
    /// last comes first, since uses follow declarations.
    pub fn removable_by_level(&self) -> Vec<Vec<NodeId>> {
        let mut levels: Vec<Vec<NodeId>> = Vec::new();
        let mut depths = vec![0; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            depths[id] = node.parent.map_or(0, |parent| depths[parent]);
            if node.slot != Slot::Fixed {
                levels.resize_with(levels.len().max(depths[id] + 1), Vec::new);
                levels[depths[id]].push(id);
                depths[id] += 1;
            }
        }
        levels.iter_mut().for_each(|level| level.reverse());
        levels
    }

    /// Puts an expression in the place of a node, in parentheses if it may need them there.
    pub fn substitution(&self, id: NodeId, text: &str, class: Class) -> Edit {
        let node = &self.nodes[id];
        let is_operand = node.slot != Slot::List
            && node.parent.is_some_and(|parent| {
                let is_bracket = self.text[..node.span.start]
                    .trim_end()
                    .ends_with(['(', '['])
                    && self.text[node.span.end..]
                        .trim_start()
                        .starts_with([')', ']']);
                self.nodes[parent].class.is_expression() && !is_bracket
            });
        match class == Class::Operation && is_operand {
            true => Edit::replace(self.span(id), format!("({text})")),
            false => Edit::replace(self.span(id), text),
        }
    }

    /// Each way to replace a node by one of its class inside it, the greatest saving first.
    pub fn hoists(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (id, node) in self.nodes.iter().enumerate() {
            let is_alike = |other: Class| match node.class {
                Class::Other => false,
                Class::Statement => other == Class::Statement,
                _ => other.is_expression(),
            };
            let above = self
                .ancestors(id)
                .filter(|&it| is_alike(self.nodes[it].class));
            for outer in above.take(HOISTED_LEVELS) {
                let saving = self.nodes[outer].span.len() - node.span.len();
                let edit = self.substitution(outer, self.source(id), node.class);
                edits.push((Reverse(saving), edit));
            }
        }
        edits.sort_by_key(|(saving, _)| *saving);
        edits.into_iter().map(|(_, edit)| edit).collect()
    }

    /// Each way to replace a statement by all the statements of a block inside it.
    pub fn unwrappings(&self) -> Vec<Edit> {
        let is_statement = |id: &NodeId| self.nodes[*id].class == Class::Statement;
        let unwrap = |block: NodeId| {
            let children = self.nodes[block].children.iter().copied();
            let mut inside =
                children.filter(|it| is_statement(it) && self.nodes[*it].slot == Slot::Sequence);
            let (first, last) = (inside.next()?, inside.next_back()?);
            let mut around = std::iter::once(block).chain(self.ancestors(block));
            let outer =
                around.find(|it| is_statement(it) && self.nodes[*it].slot == Slot::Sequence)?;
            let contents = &self.text[self.nodes[first].span.start..self.nodes[last].span.end];
            Some(Edit::replace(self.span(outer), contents))
        };
        self.ids().filter_map(unwrap).collect()
    }
}

/// Each way to remove a few tokens in a row, or a pair of brackets. This finds what no edit of the
/// tree does, such as two statements that join into one.
pub fn token_removals(text: &str, tokens: &[Range<usize>]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for length in (1..=LONGEST_TOKEN_RUN).rev() {
        let runs = tokens.windows(length);
        edits.extend(runs.map(|run| Edit::remove(run[0].start..run[length - 1].end)));
    }
    let mut open = Vec::new();
    for token in tokens {
        match &text[token.clone()] {
            "(" | "[" | "{" => open.push(token),
            ")" | "]" | "}" => {
                edits.extend(open.pop().map(|start| {
                    Edit::from_iter([start, token].map(|it| Edit::remove(it.clone())))
                }))
            }
            _ => {}
        }
    }
    edits
}

/// Edits of a text, as the driver takes them.
pub struct TextEdits<'a, F> {
    /// What is edited.
    pub text: &'a str,
    /// The edits, the most promising first.
    pub edits: Vec<Edit>,
    /// Makes a case of an edited text, unless it is not valid.
    pub read: F,
}

impl<L: Language, F: Fn(String) -> Option<L::Case> + Sync> Edits<L> for TextEdits<'_, F> {
    fn count(&self) -> usize {
        self.edits.len()
    }

    fn apply(&self, edits: Range<usize>) -> Option<L::Case> {
        (self.read)(edited(self.text, self.edits.get(edits)?))
    }

    /// What it takes out and puts in, and a little of what is around. Layout plays no part.
    fn key(&self, edit: usize) -> Option<u64> {
        let is_telling = |c: &char| !c.is_whitespace() && *c != ';';
        let mut hash = fnv::FnvHasher::default();
        for (span, new) in &self.edits.get(edit)?.0 {
            let before = self.text[..span.start].chars().rev().filter(is_telling);
            let after = self.text[span.end..].chars().filter(is_telling);
            let around = before.take(KEY_CONTEXT).chain(after.take(KEY_CONTEXT));
            let change = self.text[span.clone()]
                .chars()
                .chain(['\0'])
                .chain(new.chars());
            change
                .filter(is_telling)
                .chain(around)
                .for_each(|c| c.hash(&mut hash));
        }
        Some(hash.finish())
    }
}

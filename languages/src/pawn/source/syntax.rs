//! The syntax of any `.sp` file, with no regard to what it means.

use std::ops::Range;

/// A piece of syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// What tree-sitter's grammar calls it, as `if` or `binary_expression`.
    pub kind: &'static str,
    /// Its bytes in the text.
    pub span: Range<usize>,
    /// The position of the node that it lies in; `None` for the first.
    pub parent: Option<usize>,
    /// Whether it is more than a keyword or a sign.
    pub is_named: bool,
    /// Whether nothing lies in it.
    pub is_token: bool,
}

/// Each node of a text, before those inside it. What does not parse, as the use of a macro may not,
/// is a node `ERROR` that holds its tokens.
pub fn parse(text: &str) -> Vec<Node> {
    let mut parser = tree_sitter::Parser::new();
    let language = parser.set_language(&tree_sitter_sourcepawn::language());
    let Some(tree) = language.ok().and_then(|()| parser.parse(text, None)) else {
        return Vec::new();
    };
    let (mut nodes, mut parents, mut cursor) = (Vec::new(), Vec::new(), tree.walk());
    loop {
        let node = cursor.node();
        nodes.push(Node {
            kind: node.kind(),
            span: node.byte_range(),
            parent: parents.last().copied(),
            is_named: node.is_named(),
            is_token: node.child_count() == 0,
        });
        if cursor.goto_first_child() {
            parents.push(nodes.len() - 1);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return nodes;
            }
            parents.pop();
        }
    }
}

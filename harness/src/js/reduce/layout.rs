//! Laying out a script that edits have left ragged: a statement to a line, and no comments.

use crate::js::syntax::{PROGRAM, Syntax};
use crate::minimize::syntax::{Class, NodeId, Slot};
use oxc_ast::AstType;
use std::collections::{HashMap, HashSet};

/// A block with one statement of up to this many nodes stays on the line that opens it.
const MAX_NODES_ON_A_LINE: usize = 24;

pub fn tidy(syntax: &Syntax<'_>) -> String {
    let lines = line_starts(syntax);
    let statements = syntax
        .nodes
        .iter()
        .filter(|it| it.class == Class::Statement);
    let statement_ends: HashSet<_> = statements.map(|it| it.span.end).collect();
    let word = |at: usize| {
        syntax
            .tokens
            .get(at)
            .map_or("", |it| &syntax.text[it.clone()])
    };
    let (mut text, mut end, mut last) = (String::new(), 0, "");
    for (position, token) in syntax.tokens.iter().enumerate() {
        let (this, gap) = (word(position), &syntax.text[end..token.start]);
        if this == ","
            && matches!(word(position + 1), ")" | "]" | "}")
            && !matches!(last, "," | "[")
        {
            end = token.end;
            continue;
        }
        // A line break may be all that ends a statement.
        let ends_statement =
            statement_ends.contains(&end) && !matches!(last, ";" | "}") && this != "}";
        let depth = lines
            .get(&token.start)
            .or((ends_statement && gap.contains('\n')).then_some(&0));
        match depth {
            _ if position == 0 => {}
            Some(&depth) => text += &format!("\n{}", "  ".repeat(depth)),
            None if matches!(last, "(" | "[") || matches!(this, ")" | "]" | "," | ";") => {}
            None if gap.is_empty() || (last, this) == ("{", "}") => {}
            None => text.push(' '),
        }
        text += this;
        (end, last) = (token.end, this);
    }
    text + "\n"
}

/// The depth of each token that starts a line, by its position in the text.
fn line_starts(syntax: &Syntax<'_>) -> HashMap<usize, usize> {
    let is_line = |id: &NodeId| {
        let parent = syntax.ty(syntax.parent(*id));
        syntax.nodes[*id].slot == Slot::Sequence
            && !matches!(parent, AstType::ForStatement | AstType::ReturnStatement)
    };
    let (mut starts, mut depths) = (HashMap::new(), vec![0; syntax.nodes.len()]);
    for id in syntax.ids() {
        let lines: Vec<_> = syntax
            .children(id)
            .iter()
            .copied()
            .filter(is_line)
            .collect();
        let is_broken = match lines[..] {
            [] => false,
            [sole] => {
                let inside = syntax.subtree(sole);
                inside.len() > MAX_NODES_ON_A_LINE || inside.skip(1).any(|it| is_line(&it))
            }
            _ => true,
        };
        let outer = depths[syntax.parent(id)];
        depths[id] = outer + usize::from(is_broken && id != PROGRAM);
        if is_broken {
            starts.extend(
                lines
                    .iter()
                    .map(|&line| (syntax.span(line).start, depths[id])),
            );
            if id != PROGRAM && syntax.ty(id) != AstType::SwitchCase {
                starts.insert(syntax.span(id).end - 1, outer);
            }
        }
    }
    starts
}

//! The syntax of any script, inside the subset or not, as spans of its text.

use super::case::Form;
use crate::minimize::syntax::{Class, NodeId, Slot, Tree};
use oxc_allocator::Allocator;
use oxc_ast::{AstKind, AstType};
use oxc_ast_visit::Visit;
use oxc_parser::config::TokensParserConfig;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};
use std::ops::{Deref, Range};
use tierdiff_languages::js::on_deep_stack;

/// What a node is.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub ty: AstType,
    /// Empty unless it has one.
    pub operator: &'static str,
    /// Whether it is assigned to.
    pub is_target: bool,
}

pub struct Syntax<'a> {
    tree: Tree<'a, Kind>,
    pub tokens: Vec<Range<usize>>,
}

impl<'a> Deref for Syntax<'a> {
    type Target = Tree<'a, Kind>;

    fn deref(&self) -> &Self::Target {
        &self.tree
    }
}

/// The root of every tree.
pub const PROGRAM: NodeId = 0;

impl<'a> Syntax<'a> {
    /// `None` if the text is not JavaScript.
    pub fn parse(text: &'a str, form: Form) -> Option<Syntax<'a>> {
        on_deep_stack(text, || Self::parse_here(text, form)).ok()?
    }

    fn parse_here(text: &'a str, form: Form) -> Option<Syntax<'a>> {
        let allocator = Allocator::default();
        let source_type = match form {
            Form::Script => SourceType::script(),
            Form::CommonJs => SourceType::cjs(),
            Form::Module => SourceType::mjs(),
        };
        let options = ParseOptions {
            allow_v8_intrinsics: true,
            ..ParseOptions::default()
        };
        let parser = || Parser::new(&allocator, text, source_type).with_options(options);
        // Collecting the tokens of an invalid text can fail the parser's own assertions.
        let tried = parser().parse();
        if tried.panicked || !tried.diagnostics.is_empty() {
            return None;
        }
        let parsed = parser().with_config(TokensParserConfig).parse();
        let mut builder = Builder {
            tree: Tree::new(text),
            open: Vec::new(),
        };
        builder.visit_program(&parsed.program);
        let tokens = parsed.tokens.iter().map(|token| range(token.span()));
        Some(Syntax {
            tree: builder.tree,
            tokens: tokens.filter(|token| !token.is_empty()).collect(),
        })
    }

    /// The length of its longest path.
    pub fn depth(&self) -> usize {
        let mut depths = vec![0; self.nodes.len()];
        for id in self.ids().skip(1) {
            depths[id] = depths[self.parent(id)] + 1;
        }
        depths.into_iter().max().unwrap_or(0)
    }

    pub fn ty(&self, id: NodeId) -> AstType {
        self.nodes[id].kind.ty
    }

    pub fn children(&self, id: NodeId) -> &[NodeId] {
        &self.nodes[id].children
    }

    /// The root is its own parent.
    pub fn parent(&self, id: NodeId) -> NodeId {
        self.nodes[id].parent.unwrap_or(PROGRAM)
    }

    pub fn child(&self, id: NodeId, ty: AstType) -> Option<NodeId> {
        self.children(id)
            .iter()
            .copied()
            .find(|&it| self.ty(it) == ty)
    }

    /// The nodes of one type in and below `root`.
    pub fn all(&self, root: NodeId, ty: AstType) -> impl Iterator<Item = NodeId> {
        self.subtree(root).filter(move |&id| self.ty(id) == ty)
    }

    pub fn is_function(&self, id: NodeId) -> bool {
        matches!(
            self.ty(id),
            AstType::Function | AstType::ArrowFunctionExpression
        )
    }

    pub fn is_loop(&self, id: NodeId) -> bool {
        use AstType::*;
        matches!(
            self.ty(id),
            ForStatement | ForInStatement | ForOfStatement | WhileStatement | DoWhileStatement
        )
    }

    /// The innermost function around a node, or else the program.
    pub fn function_around(&self, id: NodeId) -> NodeId {
        let function = self.ancestors(id).find(|&it| self.is_function(it));
        function.unwrap_or(PROGRAM)
    }

    /// A function's own `return` statements.
    pub fn returns(&self, function: NodeId) -> impl Iterator<Item = NodeId> {
        let all = self.all(function, AstType::ReturnStatement);
        all.filter(move |&it| self.function_around(it) == function)
    }

    /// The identifier that a function is declared with, or that it is the first value of.
    pub fn name_of(&self, function: NodeId) -> Option<NodeId> {
        let parent = self.parent(function);
        let declarator = (self.ty(parent) == AstType::VariableDeclarator).then_some(parent);
        let name = |id| self.child(id, AstType::BindingIdentifier);
        declarator.and_then(name).or_else(|| name(function))
    }

    pub fn parameters(&self, function: NodeId) -> &[NodeId] {
        let list = self.child(function, AstType::FormalParameters);
        list.map_or(&[], |list| self.children(list))
    }

    /// The arguments of the call, if there is one, that has this node as its callee.
    pub fn arguments_for(&self, callee: NodeId) -> Option<&[NodeId]> {
        let call = self.parent(callee);
        let (&first, arguments) = self.children(call).split_first()?;
        (self.ty(call) == AstType::CallExpression && first == callee).then_some(arguments)
    }

    /// Where the directives of the program or of a function's body end.
    pub fn after_directives(&self, body: NodeId) -> usize {
        let mut children = self.children(body).iter();
        match children.rfind(|&&it| self.ty(it) == AstType::Directive) {
            Some(&last) => self.span(last).end,
            None if body == PROGRAM => 0,
            None => self.span(body).start + 1,
        }
    }
}

fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

struct Builder<'t, 'a> {
    tree: Tree<'t, Kind>,
    open: Vec<(NodeId, AstKind<'a>)>,
}

impl<'a> Visit<'a> for Builder<'_, 'a> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let parent = self.open.last().copied();
        let above = parent.map_or(node, |(_, kind)| kind);
        let kind = Kind {
            ty: node.ty(),
            operator: operator(node),
            is_target: is_target(node, above),
        };
        let class = if kind.is_target {
            Class::Other
        } else {
            class(node, above)
        };
        let role = (class, slot(node, above));
        let id = self
            .tree
            .add(parent.map(|(id, _)| id), kind, range(node.span()), role);
        self.open.push((id, node));
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.open.pop();
    }
}

fn operator(node: AstKind<'_>) -> &'static str {
    match node {
        AstKind::BinaryExpression(it) => it.operator.as_str(),
        AstKind::LogicalExpression(it) => it.operator.as_str(),
        AstKind::UnaryExpression(it) => it.operator.as_str(),
        AstKind::UpdateExpression(it) => it.operator.as_str(),
        AstKind::AssignmentExpression(it) => it.operator.as_str(),
        _ => "",
    }
}

fn is_target(node: AstKind<'_>, parent: AstKind<'_>) -> bool {
    match parent {
        AstKind::AssignmentExpression(it) => it.left.span() == node.span(),
        AstKind::ForInStatement(it) => it.left.span() == node.span(),
        AstKind::ForOfStatement(it) => it.left.span() == node.span(),
        AstKind::UpdateExpression(_) | AstKind::ArrayAssignmentTarget(_) => true,
        _ => false,
    }
}

/// What is not evaluated for its value, such as a callee, is no expression here.
fn class(node: AstKind<'_>, parent: AstKind<'_>) -> Class {
    use crate::minimize::syntax::Class;
    use AstKind::*;
    let is_reference = matches!(
        node,
        IdentifierReference(_) | StaticMemberExpression(_) | ComputedMemberExpression(_)
    );
    let has_no_value = match parent {
        CallExpression(_) | NewExpression(_) => {
            is_reference && parent.is_callee_with_span(node.span())
        }
        StaticMemberExpression(_) => {
            node.is_specific_id_reference("Math") || node.is_specific_id_reference("console")
        }
        UnaryExpression(it) => is_reference && it.operator.is_delete(),
        ObjectProperty(it) => {
            it.shorthand
                || !it.computed && it.key.span() == node.span()
                || it.method
                || it.kind.is_accessor()
        }
        ForStatement(it) => it.body.span() != node.span() && node.is_statement(),
        MethodDefinition(_) | Directive(_) | ChainExpression(_) => true,
        _ => false,
    };
    match node {
        _ if has_no_value => Class::Other,
        Function(it) if it.is_declaration() => Class::Statement,
        AstKind::Class(it) if it.is_declaration() => Class::Statement,
        _ if node.is_statement() || node.is_module_declaration() => Class::Statement,
        _ if is_reference || node.is_literal() => Class::Primary,
        ThisExpression(_)
        | ArrayExpression(_)
        | ObjectExpression(_)
        | CallExpression(_)
        | NewExpression(_)
        | ParenthesizedExpression(_)
        | PrivateFieldExpression(_)
        | TaggedTemplateExpression(_)
        | V8IntrinsicExpression(_) => Class::Primary,
        UpdateExpression(_)
        | UnaryExpression(_)
        | BinaryExpression(_)
        | LogicalExpression(_)
        | ConditionalExpression(_)
        | AssignmentExpression(_)
        | SequenceExpression(_)
        | AwaitExpression(_)
        | YieldExpression(_)
        | ChainExpression(_)
        | Function(_)
        | AstKind::Class(_)
        | ArrowFunctionExpression(_) => Class::Operation,
        _ => Class::Other,
    }
}

fn slot(node: AstKind<'_>, parent: AstKind<'_>) -> Slot {
    use AstKind::*;
    let is = |span: Option<Span>| span == Some(node.span());
    let only_if = |holds: bool, slot| if holds { slot } else { Slot::Fixed };
    match parent {
        _ if matches!(node, Program(_)) => Slot::Fixed,
        Program(_) | FunctionBody(_) | BlockStatement(_) | StaticBlock(_) | ClassBody(_) => {
            Slot::Sequence
        }
        SwitchStatement(_) => only_if(matches!(node, SwitchCase(_)), Slot::Sequence),
        SwitchCase(it) => only_if(!is(it.test.as_ref().map(GetSpan::span)), Slot::Sequence),
        ForStatement(it) => only_if(it.body.span() != node.span(), Slot::Sequence),
        ReturnStatement(_) => Slot::Sequence,
        ArrayExpression(_) => only_if(!matches!(node, Elision(_)), Slot::List),
        ObjectExpression(_)
        | SequenceExpression(_)
        | FormalParameters(_)
        | ObjectPattern(_)
        | ArrayPattern(_) => Slot::List,
        VariableDeclaration(it) => only_if(it.declarations.len() > 1, Slot::List),
        CallExpression(_) | NewExpression(_) => {
            only_if(!parent.is_callee_with_span(node.span()), Slot::List)
        }
        IfStatement(it) => only_if(is(it.alternate.as_ref().map(GetSpan::span)), Slot::Tail),
        VariableDeclarator(it) => only_if(is(it.init.as_ref().map(GetSpan::span)), Slot::Tail),
        FormalParameter(it) => only_if(is(it.initializer.as_ref().map(|it| it.span())), Slot::Tail),
        TryStatement(it) => {
            let has_both = it.handler.is_some() && it.finalizer.is_some();
            only_if(has_both && it.block.span != node.span(), Slot::Tail)
        }
        _ => Slot::Fixed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_cut_of_a_script_is_parsed_or_refused() {
        let text = "class A { #b = /[`]/g; c() { return `${this.#b} and ${`${1}`}`; } }";
        let cuts = (0..text.len()).flat_map(|end| (0..end).map(move |start| start..end));
        let is_valid = |cut: &Range<usize>| {
            let rest = [&text[..cut.start], &text[cut.end..]].concat();
            Syntax::parse_here(&rest, Form::Script).is_some()
        };
        let (valid, invalid): (Vec<_>, Vec<_>) = cuts.partition(is_valid);
        assert!(valid.contains(&(23..65)) && invalid.contains(&(0..8)));
    }
}

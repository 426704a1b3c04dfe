//! What a typed program is made of.

use crate::minimize::{Shape, Size};
use crate::pawn::expect::END;
use std::collections::BTreeSet;
use tierdiff_languages::pawn::source::{Action, Base, Block, Expr, Kind, Op, Program, Stmt};
use tierdiff_languages::pawn::source::{Storage, Usage, Variable, each_expr, each_stmt};

/// What nearly every program has, and so says little of a bug.
const CONTEXT: [&str; 6] = [
    "array",
    "assignment",
    "branch",
    "call",
    "execute",
    "variable",
];

/// The statements of `main` that belong to the step with this name, or all if that is not known.
pub fn kernel(program: &Program, step: &str) -> Block {
    let prints = |stmt: &Stmt, label: &str| {
        let block = std::slice::from_ref(stmt);
        let mut prints = false;
        for body in Usage::of(program, block).bodies(program, block) {
            each_expr(body, &mut |it| {
                prints |= matches!(&it.kind, Kind::Print(own) if own == label)
            });
        }
        prints
    };
    let mut label = step;
    if let (END, Some(last)) = (step, program.main.last()) {
        let called = last.exprs.first().map(|expr| &expr.kind);
        if let Some(&Kind::Call(id)) = called {
            label = &program[id].name;
        }
    }
    let own = Block::from_iter(program.main.iter().filter(|it| prints(it, label)).cloned());
    if own.is_empty() {
        program.main.clone()
    } else {
        own
    }
}

fn of_variable(variable: &Variable) -> impl Iterator<Item = &'static str> + use<> {
    let Variable { ty, storage, .. } = *variable;
    let features = [
        ("variable", true),
        ("array", ty.is_array()),
        ("rows", ty.element().is_array()),
        ("struct", matches!(ty.base, Base::Struct(_))),
        ("char", ty.base == Base::Char),
        ("reference", storage == Storage::Reference),
    ];
    features
        .into_iter()
        .filter_map(|(name, has)| has.then_some(name))
}

fn of_expr(expr: &Expr) -> Option<&'static str> {
    Some(match expr.kind {
        Kind::Literal(bits)
            if expr.ty.base == Base::Float && *expr != Expr::constant(Base::Float, bits) =>
        {
            "long-decimal"
        }
        Kind::List(true) => "progression",
        Kind::List(false) => "list",
        Kind::Text(_) => "string",
        Kind::New => "genarray",
        Kind::SizeOf => "sizeof",
        Kind::Chain(_) => "chain",
        Kind::Conditional => "conditional",
        Kind::Comma => "comma",
        Kind::Assign(_) if expr.operands[0].ty.is_aggregate() => "copy",
        Kind::Assign(_) => "assignment",
        Kind::Step(..) => "step",
        Kind::Call(_) if expr.ty.is_aggregate() => "aggregate-result",
        Kind::Call(_) => "call",
        Kind::Execute(_) => "execute",
        Kind::Default => "default-argument",
        _ => return None,
    })
}

fn of_stmt(stmt: &Stmt) -> Option<&'static str> {
    Some(match stmt.action {
        Action::If => "branch",
        Action::While | Action::DoWhile | Action::For => "loop",
        Action::Block => "heap.restore",
        Action::Switch(_) => "switch",
        Action::Break | Action::Continue => "loop-exit",
        _ => return None,
    })
}

/// The names of the operators and constructs that some statements reach.
fn features(program: &Program, block: &[Stmt]) -> BTreeSet<&'static str> {
    let usage = Usage::of(program, block);
    let ops = usage.ops.iter().filter(|&&op| op != Op::Identity);
    let mut features = BTreeSet::from_iter(ops.map(|op| op.name()));
    for &id in &usage.variables {
        features.extend(of_variable(&program[id]));
        program[id]
            .initial
            .iter()
            .for_each(|it| it.each(&mut |it| features.extend(of_expr(it))));
    }
    features.extend(
        usage
            .functions
            .iter()
            .any(|&id| program[id].is_variadic)
            .then_some("variadic"),
    );
    for body in usage.bodies(program, block) {
        each_stmt(body, &mut |stmt| features.extend(of_stmt(stmt)));
        each_expr(body, &mut |expr| features.extend(of_expr(expr)));
    }
    // These take room on the heap and give it back, as a block does.
    if ["aggregate-result", "default-argument", "variadic"]
        .iter()
        .any(|it| features.contains(it))
    {
        features.insert("heap.restore");
    }
    features
}

pub fn suspects(program: &Program, step: &str) -> BTreeSet<&'static str> {
    features(program, &kernel(program, step))
}

pub fn shape(program: &Program) -> Shape {
    let all = features(program, &program.main);
    let (mut context, needs): (BTreeSet<_>, BTreeSet<_>) =
        all.iter().partition(|it| CONTEXT.contains(it));
    context.extend(
        program
            .main
            .iter()
            .any(|it| !it.blocks.is_empty())
            .then_some("branch"),
    );
    let mut is_constant = context.is_empty();
    each_expr(&program.main, &mut |it| {
        is_constant &= !it.kind.ops().iter().any(|op| op.is_native())
    });
    let text = program.to_string();
    Shape {
        operators: needs.iter().map(ToString::to_string).collect(),
        is_constant,
        exact: text.replace(|c: char| c.is_ascii_digit() || c == '-', ""),
        needs: if needs.is_empty() {
            context.clone()
        } else {
            needs
        },
        context,
    }
}

/// A parameter counts as much as the declaration that takes its place when a call is inlined.
pub fn size(program: &Program) -> Size {
    let usage = Usage::of(program, &program.main);
    let parameters = usage
        .functions
        .iter()
        .map(|&id| 2 + program[id].parameters.len());
    let fields = usage
        .structs
        .iter()
        .map(|&at| program.structs[at].fields.len());
    let (mut nodes, mut unknowns) = (
        usage.variables.len() + parameters.chain(fields).sum::<usize>(),
        0,
    );
    let mut count = |expr: &Expr| {
        nodes += usize::from(expr.kind != Kind::Cast);
        unknowns += usize::from(expr.bits().is_none());
    };
    let mut statements = 0;
    for body in usage.bodies(program, &program.main) {
        each_expr(body, &mut count);
        each_stmt(body, &mut |stmt| statements += 1 + stmt.blocks.len());
    }
    let initials = usage.variables.iter().flat_map(|&id| &program[id].initial);
    initials
        .filter(|it| it.bits().is_none())
        .for_each(|it| it.each(&mut count));
    [nodes + statements, unknowns, program.to_string().len()]
}

//! Edits of expressions.

use super::{CANDIDATE_STEPS, Picker};
use std::collections::HashMap;
use tierdiff_languages::pawn::source::{Base, Expr, Kind, Program, Storage, Variable, VariableId};
use tierdiff_languages::pawn::source::{each_expr, each_expr_mut};
use tierdiff_oracles::pawn::source::Evaluator;

pub fn everywhere(program: &mut Program, mut visit: impl FnMut(&mut Expr)) {
    program
        .bodies_mut()
        .for_each(|body| each_expr_mut(body, &mut visit));
}

pub fn remove_printed(program: &mut Program, picker: &mut Picker) {
    everywhere(program, |expr| {
        if matches!(expr.kind, Kind::Print(_)) {
            expr.operands.retain(|_| !picker.take());
        }
    });
}

/// The last or the first value of each expression that has had any, in the order of a walk.
pub fn observed(program: &Program, wants_first: bool) -> Vec<Option<i32>> {
    let mut seen = HashMap::new();
    let mut watcher = |expr: &Expr, value| {
        let known = seen.entry(std::ptr::from_ref(expr)).or_insert(value);
        if !wants_first {
            *known = value;
        }
    };
    let mut evaluator = Evaluator::new(program, CANDIDATE_STEPS);
    evaluator.watcher = Some(&mut watcher);
    evaluator.run(&program.main);
    let mut values = Vec::new();
    for body in program.bodies() {
        each_expr(body, &mut |expr| {
            let is_worth_it = expr.bits().is_none() && expr.ty.scalar().is_some();
            values.push(
                seen.get(&std::ptr::from_ref(expr))
                    .copied()
                    .filter(|_| is_worth_it),
            );
        });
    }
    values
}

pub fn substitute(
    program: &mut Program,
    picker: &mut Picker,
    values: &[Option<i32>],
    as_global: bool,
) {
    let (mut values, first, mut globals) = (values.iter(), program.variables.len(), Vec::new());
    everywhere(program, |expr| {
        let (Some(&Some(bits)), Some(base)) = (values.next(), expr.ty.scalar()) else {
            return;
        };
        if !picker.take() {
            return;
        }
        *expr = Expr::constant(base, bits);
        if as_global {
            let id = VariableId(first + globals.len());
            globals.push(std::mem::replace(
                expr,
                Expr::new(Kind::Variable(id), base, []),
            ));
        }
    });
    for initial in globals {
        let mut names = (0..).map(|number| format!("g{number}"));
        let name = names.find(|name| program.variables.iter().all(|it| it.name != *name));
        let variable = Variable::new(name.unwrap_or_default(), initial.ty, Storage::Global);
        program.add(Variable {
            initial: Some(initial),
            ..variable
        });
    }
}

/// Replaces an expression by one that is one or two levels down, cast if need be.
pub fn hoist(program: &mut Program, picker: &mut Picker) {
    everywhere(program, |expr| {
        let below = expr
            .operands
            .iter()
            .chain(expr.operands.iter().flat_map(|it| &it.operands));
        let fits = |inner: &&Expr| !expr.ty.is_aggregate() && inner.ty.scalar().is_some();
        if let Some(inner) = picker.choose(below.filter(fits)).cloned() {
            *expr = match expr.ty.scalar() {
                Some(base) if inner.ty.scalar() != Some(base) => inner.cast(base),
                _ => inner,
            };
        }
    });
}

/// Smaller literals, shorter chains and calls, and `=` for `+=`.
pub fn plainer(program: &mut Program, picker: &mut Picker) {
    everywhere(program, |expr| match &mut expr.kind {
        Kind::Literal(bits) if *bits != 0 && expr.ty.base != Base::Bool => {
            let one = if expr.ty.base == Base::Float {
                1f32.to_bits() as i32
            } else {
                1
            };
            [one, 0]
                .into_iter()
                .filter(|_| picker.take())
                .for_each(|plain| *bits = plain);
        }
        Kind::Assign(op @ Some(_)) if picker.take() => *op = None,
        Kind::Call(_) if picker.take() => drop(expr.operands.pop()),
        Kind::Chain(ops) => {
            if let Some(link) = picker.choose(0..=ops.len()) {
                ops.remove(link.saturating_sub(1));
                expr.operands.remove(link);
            }
        }
        _ => {}
    });
}

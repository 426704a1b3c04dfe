//! Edits of variables, parameters and structs.

use super::Picker;
use super::expressions::everywhere;
use tierdiff_languages::pawn::source::{
    Action, Base, Expr, FunctionId, Kind, Program, Storage, Type,
};
use tierdiff_languages::pawn::source::{Stmt, VariableId, each_expr, each_stmt_mut};

fn ids(program: &Program) -> impl Iterator<Item = VariableId> + use<> {
    (0..program.variables.len()).map(VariableId)
}

fn find(program: &Program, test: impl Fn(&Expr) -> bool) -> Option<&Expr> {
    let mut found = None;
    for body in program.bodies() {
        each_expr(body, &mut |expr| {
            found = Some(expr).filter(|it| test(it)).or(found)
        });
    }
    found
}

/// Visits the first value of each variable, wherever it is kept.
fn each_first_value(program: &mut Program, mut visit: impl FnMut(VariableId, &mut Option<Expr>)) {
    for (id, variable) in ids(program).zip(&mut program.variables) {
        if variable.initial.is_some() {
            visit(id, &mut variable.initial);
        }
    }
    for body in program.bodies_mut() {
        each_stmt_mut(body, &mut |stmt| {
            if let (&Action::Declare(id), false) = (&stmt.action, stmt.exprs.is_empty()) {
                let mut value = stmt.exprs.pop();
                visit(id, &mut value);
                stmt.exprs.extend(value);
            }
        });
    }
}

/// A parameter that is used becomes a local, which starts as the last constant that is passed.
pub fn remove_parameters(program: &mut Program, picker: &mut Picker) {
    for function in (0..program.functions.len()).map(FunctionId) {
        for (position, id) in program[function]
            .parameters
            .clone()
            .into_iter()
            .enumerate()
            .rev()
        {
            if !picker.take() {
                continue;
            }
            program[function].parameters.remove(position);
            let mut value = program[id].initial.take();
            everywhere(program, |expr| {
                if expr.kind == Kind::Call(function) {
                    let argument = expr.operands.remove(position);
                    value = Some(argument)
                        .filter(|it| it.bits().is_some())
                        .or(value.take());
                }
            });
            if find(program, |it| it.kind == Kind::Variable(id)).is_some() {
                (program[id].storage, program[id].is_const) = (Storage::Local, false);
                program[function]
                    .body
                    .insert(0, Stmt::new(Action::Declare(id), value, []));
            }
        }
    }
}

pub fn remove_initial_values(program: &mut Program, picker: &mut Picker) {
    each_first_value(program, |_, value| drop(value.take_if(|_| picker.take())));
}

/// Replaces a scalar variable by its first value, or by the last one that it is assigned.
pub fn propagate(program: &mut Program, picker: &mut Picker) {
    let mut firsts = vec![None; program.variables.len()];
    each_first_value(program, |id, value| firsts[id.0] = value.clone());
    for (id, first) in ids(program).zip(firsts) {
        let is_assigned =
            |it: &Expr| it.kind == Kind::Assign(None) && it.operands[0].kind == Kind::Variable(id);
        let assigned = find(program, is_assigned).map(|it| it.operands[1].clone());
        let values = [assigned, first].into_iter().flatten();
        let Some(value) = picker.choose(values.filter(|it| !it.ty.is_aggregate())) else {
            continue;
        };
        let stays = |it: &Stmt| {
            it.action != Action::Declare(id) && !it.exprs.first().is_some_and(is_assigned)
        };
        for body in program.bodies_mut() {
            body.retain(stays);
            each_stmt_mut(body, &mut |stmt| {
                stmt.blocks.iter_mut().for_each(|it| it.retain(stays))
            });
        }
        return everywhere(program, |expr| {
            if expr.kind == Kind::Variable(id) {
                *expr = value.clone();
            }
        });
    }
}

/// Replaces an aggregate by the one element or field of it that matters.
pub fn peel(program: &mut Program, picker: &mut Picker) {
    for id in ids(program) {
        let is_part = |it: &Expr| {
            matches!(it.kind, Kind::Index | Kind::Field(_))
                && it.operands[0].kind == Kind::Variable(id)
        };
        let Some(part) = find(program, is_part).filter(|_| picker.take()).cloned() else {
            continue;
        };
        let position = match part.kind {
            Kind::Field(position) => position,
            _ => part.operands[1].bits().unwrap_or(0) as usize,
        };
        let base = part.ty.scalar().unwrap_or(part.ty.base);
        let ty = Type::array(base, part.ty.sizes());
        program[id].ty = ty;
        each_first_value(program, |owner, value| match value {
            _ if owner != id => {}
            Some(new) if new.kind == Kind::New && ty.is_array() => drop(new.operands.remove(0)),
            _ => {
                *value = value
                    .take()
                    .and_then(|list| list.operands.get(position).cloned())
            }
        });
        return everywhere(program, |expr| {
            if is_part(expr) {
                (expr.kind, expr.operands) = (Kind::Variable(id), Vec::new());
            }
        });
    }
}

pub fn remove_fields(program: &mut Program, picker: &mut Picker) {
    for which in 0..program.structs.len() {
        let ty = Type::from(Base::Struct(which));
        for position in 0..program.structs[which].fields.len() {
            let is_it = |it: &Expr| it.kind == Kind::Field(position) && it.operands[0].ty == ty;
            if find(program, is_it).is_some() || !picker.take() {
                continue;
            }
            program.structs[which].fields.remove(position);
            let mut renumber = |expr: &mut Expr| match &mut expr.kind {
                Kind::Field(later) if *later > position && expr.operands[0].ty == ty => *later -= 1,
                Kind::List(_) if expr.ty == ty && position < expr.operands.len() => {
                    drop(expr.operands.remove(position))
                }
                _ => {}
            };
            let initials = program.variables.iter_mut().flat_map(|it| &mut it.initial);
            initials.for_each(|initial| initial.each_mut(&mut renumber));
            return everywhere(program, renumber);
        }
    }
}

/// Fewer keywords, smaller and fixed arrays, and shorter lists.
pub fn plainer(program: &mut Program, picker: &mut Picker) {
    for function in &mut program.functions {
        for flag in [&mut function.is_stock, &mut function.is_variadic] {
            *flag = *flag && !picker.take();
        }
    }
    let mut fixed = None;
    each_first_value(program, |id, value| {
        if let Some(new) = value.take_if(|it| it.kind == Kind::New && picker.take()) {
            let sizes = new
                .operands
                .iter()
                .map(|size| size.bits().unwrap_or(1) as u16);
            fixed = Some((id, Type::array(new.ty.base, &Vec::from_iter(sizes))));
        }
        value.iter_mut().for_each(|value| {
            value.each_mut(&mut |list| {
                if matches!(list.kind, Kind::List(_)) && picker.take() {
                    list.operands.pop();
                }
            });
        });
    });
    fixed.into_iter().for_each(|(id, ty)| program[id].ty = ty);
    for variable in &mut program.variables {
        variable.is_const = variable.is_const && !picker.take();
        match variable.storage {
            Storage::Static if picker.take() => variable.storage = Storage::Local,
            Storage::Reference if picker.take() => variable.storage = Storage::Parameter,
            _ => {}
        }
        let mut sizes = variable.ty.sizes().to_vec();
        for size in sizes.iter_mut().filter(|size| **size > 9 && picker.take()) {
            *size /= 4;
        }
        variable.ty = Type::array(variable.ty.base, &sizes);
    }
}

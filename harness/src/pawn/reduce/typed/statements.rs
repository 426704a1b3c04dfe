//! Edits of statements.

use super::Picker;
use super::expressions::everywhere;
use tierdiff_languages::pawn::source::{
    Action, Block, Expr, Function, Kind, Program, Stmt, Storage,
};
use tierdiff_languages::pawn::source::{
    Base, Op, each_expr, each_expr_mut, each_stmt, each_stmt_mut,
};

/// Visits each block, after those inside it, so that an edit does not renumber the others.
fn each_block(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    let inner = block.iter_mut().flat_map(|stmt| &mut stmt.blocks);
    inner.for_each(|inner| each_block(inner, visit));
    visit(block);
}

pub fn remove_from_main(program: &mut Program, picker: &mut Picker) {
    program.main.retain(|_| !picker.take());
}

pub fn remove(program: &mut Program, picker: &mut Picker) {
    for body in program.bodies_mut() {
        // What must stay would spoil each attempt that it is part of.
        let last = body.pop_if(|stmt| stmt.action == Action::Return && !stmt.exprs.is_empty());
        each_block(body, &mut |block| block.retain(|_| !picker.take()));
        body.extend(last);
    }
}

pub fn remove_cases(program: &mut Program, picker: &mut Picker) {
    for body in program.bodies_mut() {
        each_stmt_mut(body, &mut |stmt| {
            let Action::Switch(lists) = &mut stmt.action else {
                return;
            };
            let arms = std::mem::take(lists)
                .into_iter()
                .zip(std::mem::take(&mut stmt.blocks));
            for (mut values, block) in arms {
                let keeps_default = values.is_empty() && !picker.take();
                values.retain(|_| !picker.take());
                if keeps_default || !values.is_empty() {
                    lists.push(values);
                    stmt.blocks.push(block);
                }
            }
        });
    }
}

/// Prints some part of a statement in the place of the statement and of all that follow it.
pub fn print_instead(program: &mut Program, picker: &mut Picker) {
    let mut label = String::new();
    everywhere(program, |expr| {
        if let Kind::Print(own) = &expr.kind {
            label.clone_from(own);
        }
    });
    for body in program.bodies_mut() {
        let last = body.last().filter(|it| it.action == Action::Return);
        let result = last.and_then(|it| it.exprs.first()?.ty.scalar());
        each_block(body, &mut |block| {
            let mut chosen = None;
            for (at, stmt) in block.iter().enumerate() {
                each_expr(std::slice::from_ref(stmt), &mut |part| {
                    if part.bits().is_none() && part.ty.scalar().is_some() && picker.take() {
                        chosen = Some((at, part.clone()));
                    }
                });
            }
            if let Some((at, part)) = chosen {
                let value = match part.ty.base {
                    Base::Float => part.cast(Base::Int),
                    Base::Char => Expr::op(Op::Identity, [part]),
                    _ => part,
                };
                block.splice(at.., [Expr::print(&label, [value]).into()]);
            }
        });
        if let Some(base) =
            result.filter(|_| body.last().is_none_or(|it| it.action != Action::Return))
        {
            body.push(Stmt::new(Action::Return, [Expr::constant(base, 0)], []));
        }
    }
}

/// Replaces a statement by what is inside it, or joins two arms of a switch.
pub fn unwrap(program: &mut Program, picker: &mut Picker) {
    for body in program.bodies_mut() {
        each_block(body, &mut |block| {
            for mut stmt in std::mem::take(block) {
                let last = stmt.blocks.len().saturating_sub(1);
                let chosen = Vec::from_iter((0..stmt.blocks.len()).filter(|_| picker.take()));
                match (chosen.first(), &mut stmt.action) {
                    (Some(_), Action::For) => block.extend(stmt.blocks.concat()),
                    (Some(&at), _) => block.append(&mut stmt.blocks[at]),
                    (None, Action::Switch(lists)) if last > 0 && picker.take() => {
                        let values = lists.remove(0);
                        lists[0].splice(..0, values);
                        stmt.blocks.remove(0);
                        block.push(stmt);
                    }
                    (None, _) => block.push(stmt),
                }
            }
        });
    }
}

/// The statements of a function for one call, and its result, if it returns only at its end.
fn expansion(
    program: &mut Program,
    function: &Function,
    arguments: &[Expr],
) -> Option<(Block, Option<Expr>)> {
    let mut body = function.body.clone();
    let mut returns = 0;
    each_stmt(&body, &mut |stmt| {
        returns += usize::from(stmt.action == Action::Return)
    });
    let last = body.last().filter(|stmt| stmt.action == Action::Return);
    if returns > usize::from(last.is_some()) {
        return None;
    }
    for (&id, argument) in function.parameters.iter().zip(arguments) {
        let (parameter, is_default) = (&mut program[id], argument.kind == Kind::Default);
        let is_shared = parameter.ty.is_aggregate() || parameter.storage == Storage::Reference;
        let value = parameter
            .initial
            .take()
            .filter(|_| is_default)
            .unwrap_or(argument.clone());
        if is_shared && value.root().is_some() {
            each_expr_mut(&mut body, &mut |expr| {
                if expr.kind == Kind::Variable(id) {
                    *expr = value.clone();
                }
            });
        } else {
            (parameter.storage, parameter.is_const) = (Storage::Local, false);
            body.insert(0, Stmt::new(Action::Declare(id), [value], []));
        }
    }
    let result = body.pop_if(|stmt| stmt.action == Action::Return);
    Some((body, result.and_then(|mut stmt| stmt.exprs.pop())))
}

/// Puts the body of a function before a statement that calls it, and its result in the call's place.
pub fn inline(program: &mut Program, picker: &mut Picker) {
    let functions = program.functions.clone();
    let mut bodies = Vec::from_iter(program.bodies_mut().map(std::mem::take));
    for body in &mut bodies {
        each_block(body, &mut |block| {
            for mut stmt in std::mem::take(block) {
                let mut is_gone = false;
                for expr in &mut stmt.exprs {
                    expr.each_mut(&mut |expr| {
                        if let Kind::Call(id) | Kind::Execute(id) = expr.kind
                            && picker.take()
                            && let Some((before, result)) =
                                expansion(program, &functions[id.0], &expr.operands)
                        {
                            block.extend(before);
                            is_gone = result.is_none();
                            result.into_iter().for_each(|result| *expr = result);
                        }
                    });
                }
                block.extend((!is_gone).then_some(stmt));
            }
        });
    }
    program
        .bodies_mut()
        .zip(bodies)
        .for_each(|(place, body)| *place = body);
}

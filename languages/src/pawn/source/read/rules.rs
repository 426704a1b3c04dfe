//! What is well typed. Each rule takes the parts of its subject to be so already.

use crate::pawn::source::{Action, Base, Class, Expr, Function, Kind, Op, Program};
use crate::pawn::source::{Storage, Type, Variable};

/// The most arguments that a native takes, less the format.
const MAX_ARGUMENTS: usize = 126;

pub fn is_condition(expr: &Expr) -> bool {
    matches!(expr.ty.scalar(), Some(Base::Int | Base::Bool))
}

fn is_int(expr: &Expr) -> bool {
    expr.ty.scalar() == Some(Base::Int)
}

fn is_list(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::List(_) | Kind::Text(_))
}

pub fn allows_field(ty: Type) -> bool {
    let is_array_of_structs = ty.is_array() && ty.element().is_aggregate();
    ty.is_fixed() && ty.base != Base::Void && !is_array_of_structs
}

pub fn returns(function: &Function) -> bool {
    let last = function.body.last().map(|stmt| &stmt.action);
    function.result == Base::Void.into() || last == Some(&Action::Return)
}

pub fn allows_variable(program: &Program, variable: &Variable, value: Option<&Expr>) -> bool {
    let Variable { ty, storage, .. } = *variable;
    let is_parameter = matches!(storage, Storage::Parameter | Storage::Reference);
    let may_be_const = match storage {
        Storage::Global => value.is_some(),
        _ => storage == Storage::Parameter,
    };
    let can_start = match value {
        None => ty.is_fixed() || is_parameter,
        Some(value) if value.kind == Kind::New => storage == Storage::Local,
        Some(value) if ty.is_aggregate() => is_list(value) && ty.is_fixed(),
        Some(value) if is_parameter || storage == Storage::Static => {
            ty.accepts(value.ty) && value.bits().is_some()
        }
        Some(value) => {
            ty.accepts(value.ty) && (storage == Storage::Local || program.is_constant(value))
        }
    };
    ty.base != Base::Void && can_start && (may_be_const || !variable.is_const)
}

fn is_writable(program: &Program, place: &Expr) -> bool {
    place.root().is_some_and(|root| !program[root].is_const)
}

fn takes(op: Op, operand: &Expr) -> bool {
    match op.class() {
        Class::Logical => is_condition(operand),
        _ => operand.ty.scalar() == Some(op.parameters()[0]),
    }
}

/// What `any ...` is given the address of, if that is a place and not a copy.
fn passed_place(argument: &Expr) -> Option<&Expr> {
    match argument.kind {
        Kind::Cast => passed_place(&argument.operands[0]),
        Kind::Variable(_) | Kind::Index | Kind::Field(_) => Some(argument),
        _ => None,
    }
}

/// Values are passed by address: a `char` would be read as a cell, and a place after all effects.
fn are_printable(program: &Program, values: &[Expr]) -> bool {
    let mut places = values.iter().filter_map(passed_place);
    let is_disturbed = values.len() > 1 && values.iter().any(|it| program.has_effect(it));
    values.len() <= MAX_ARGUMENTS
        && values.iter().all(is_condition)
        && places.all(|place| place.ty.base != Base::Char && !is_disturbed)
}

fn is_argument_for(program: &Program, parameter: &Variable, argument: &Expr) -> bool {
    let is_shared = parameter.storage == Storage::Reference || parameter.ty.is_aggregate();
    match argument.kind {
        Kind::Default => parameter.initial.is_some(),
        Kind::New => false,
        Kind::Text(_) => parameter.is_const && !parameter.ty.is_fixed(),
        Kind::List(goes_on) => {
            let is_whole = parameter.ty.sizes() == [argument.operands.len() as u16];
            parameter.is_const && !goes_on && is_whole && !argument.ty.element().is_aggregate()
        }
        _ if !parameter.ty.accepts(argument.ty) => false,
        _ if !is_shared || parameter.is_const => true,
        _ => is_writable(program, argument) && argument.ty != Base::Char.into(),
    }
}

fn allows_list(program: &Program, list: &Expr, goes_on: bool) -> bool {
    let (ty, items) = (list.ty, &list.operands);
    let fits = |item: &Expr, ty: Type| {
        item.ty == ty
            && if ty.is_aggregate() {
                is_list(item)
            } else {
                item.bits().is_some()
            }
    };
    let Some(&size) = ty.sizes().first() else {
        let mut pairs = items.iter().zip(program.fields(ty));
        let is_flat = |ty: Type| !matches!(ty.base, Base::Struct(_));
        return !goes_on && pairs.all(|(item, field)| fits(item, field.1) && is_flat(field.1));
    };
    let counts = match ty.element() {
        row if row.is_array() && !goes_on => size.into()..=size.into(),
        _ if !goes_on => 1..=size.into(),
        element if element == Base::Int.into() => 1..=usize::from(size).saturating_sub(1),
        _ => return false,
    };
    counts.contains(&items.len()) && items.iter().all(|item| fits(item, ty.element()))
}

pub fn allows(program: &Program, expr: &Expr) -> bool {
    let (ty, operands) = (expr.ty, &expr.operands[..]);
    let is_scalar = |expr: &Expr| expr.ty.scalar().is_some();
    match (&expr.kind, operands) {
        (Kind::Literal(_) | Kind::Variable(_), _) => true,
        (Kind::Text(text), _) => {
            let has_room =
                matches!(*ty.sizes(), [size] if size == 0 || text.len() < usize::from(size));
            ty.base == Base::Char && has_room
        }
        (&Kind::List(goes_on), _) => allows_list(program, expr, goes_on),
        (Kind::New, _) => {
            !ty.is_fixed() && operands.len() == ty.sizes().len() && operands.iter().all(is_int)
        }
        (Kind::Index, [array, index]) => array.ty.is_array() && is_int(index),
        (Kind::SizeOf, [array]) => {
            array.ty.is_array() && array.ty.is_fixed() && matches!(array.kind, Kind::Variable(_))
        }
        (Kind::Cast, [value]) => is_scalar(value) && ty.scalar() == Some(ty.base),
        (&Kind::Op(op), _) => {
            operands.len() == op.parameters().len() && operands.iter().all(|it| takes(op, it))
        }
        (Kind::Chain(ops), [_, _, later @ ..]) => {
            // The language does not say whether a chain stops at a link that fails.
            operands.iter().all(|it| takes(ops[0], it))
                && !later.iter().any(|it| program.has_effect(it))
        }
        (Kind::Conditional, [condition, then, otherwise]) => {
            let are_plain = program.has_plain_type(then) && program.has_plain_type(otherwise);
            is_condition(condition) && ty.accepts(otherwise.ty) && are_plain
        }
        (Kind::Comma, [first, _]) => !first.ty.is_aggregate() && is_scalar(expr),
        (Kind::Assign(op), [place, value]) => {
            let can_be_copied = place.ty.is_fixed() && place.ty.sizes().len() <= 1;
            is_writable(program, place)
                && place.ty.accepts(value.ty)
                && op.map_or(can_be_copied, |op| op.assigns() && takes(op, place))
        }
        (Kind::Step(..), [place]) => is_writable(program, place) && is_int(place),
        (&Kind::Call(id), _) => {
            let function = &program[id];
            let (named, others) = operands.split_at(function.parameters.len());
            let mut pairs = function.parameters.iter().zip(named);
            // spcomp needs the whole of a function in order to know the aggregate that it returns.
            (!ty.is_aggregate() || !function.body.is_empty())
                && operands.len() <= MAX_ARGUMENTS
                && (others.is_empty() || function.is_variadic && others.iter().all(is_scalar))
                && pairs.all(|(&id, argument)| is_argument_for(program, &program[id], argument))
        }
        (&Kind::Execute(id), _) => {
            program[id].parameters.is_empty() && !program[id].result.is_aggregate()
        }
        (Kind::Print(_), _) => are_printable(program, operands),
        _ => false,
    }
}

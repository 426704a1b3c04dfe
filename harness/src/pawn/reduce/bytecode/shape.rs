//! What a plugin is made of. Operators have the names that they have in typed source, so that a bug
//! which both generators reach is one finding.

use super::tidy::tidy;
use crate::minimize::{Shape, Size};
use crate::pawn::case::Binary;
use std::collections::BTreeSet;
use tierdiff_languages::pawn::{Class, Function, Instr, Native, Op, Plugin};

/// Makes `main` start only the public that is named as this step is, as in a generated case.
pub fn keep_kernel(plugin: &mut Plugin, step: &str) {
    if plugin.publics.iter().any(|public| public.name == step) {
        plugin.publics.retain(|public| public.name == step);
        plugin.publish("main", plugin.functions.len() as u32);
        let (execute, main) = (
            plugin.native("execute"),
            plugin.functions.push_mut(Function::default()),
        );
        // Once, and the function value of the first row: a label comes before `main`.
        main.emit(Op::Push2C, &[1, 1]);
        main.emit(Op::SysreqN, &[execute, 2]);
        main.emit(Op::ZeroPri, &[]);
        main.emit(Op::Retn, &[]);
    }
}

/// Whether it only delivers a constant or returns.
fn is_scaffolding(op: Op) -> bool {
    use Op::{ConstAlt, ConstPri, Jump, PushAlt, PushPri, Retn, Stack, ZeroAlt, ZeroPri};
    matches!(
        op,
        ConstPri | ConstAlt | ZeroPri | ZeroAlt | PushPri | PushAlt | Retn | Stack | Jump
    ) || Op::PUSH_CONSTANTS.contains(&op)
        || op.class() == Class::Marker
}

fn instructions(plugin: &Plugin) -> impl Iterator<Item = &Instr> {
    plugin.functions.iter().flat_map(|function| &function.body)
}

/// The name of what an instruction does, and whether that tells bugs apart.
fn feature(plugin: &Plugin, instr: &Instr) -> Option<(&'static str, bool)> {
    let op = instr.op;
    Some(match op {
        _ if is_scaffolding(op) => return None,
        Op::SysreqN => {
            let native = Native::named(&plugin.natives[instr.cells[0] as usize])?;
            let is_feature = native.is_float() || native == Native::Execute;
            (is_feature.then(|| native.names()[0])?, native.is_float())
        }
        Op::SubAlt => (Op::Sub.name(), true),
        Op::SdivAlt => (Op::Sdiv.name(), true),
        Op::GenarrayZ => (Op::Genarray.name(), true),
        Op::LodbI | Op::StrbI => (op.name(), true),
        Op::Heap | Op::HeapSave => (op.name(), false),
        Op::Call => ("call", false),
        _ => (
            op.name(),
            !matches!(
                op.class(),
                Class::Load | Class::Store | Class::Move | Class::Push | Class::Stack
            ),
        ),
    })
}

pub fn shape(plugin: &Plugin) -> Shape {
    let mut shape = Shape::default();
    for instr in instructions(plugin) {
        shape.exact += instr.op.name();
        match feature(plugin, instr) {
            Some((name, true)) => shape.needs.insert(name),
            Some((name, false)) => shape.context.insert(name),
            None => false,
        };
    }
    // A jump is told by something that it skips.
    if instructions(plugin).any(|instr| instr.op == Op::Label) {
        shape.context.insert("branch");
        shape.needs.remove(Op::Invert.name());
    }
    // Where a release is needed, any allocation before it will do.
    if shape.needs.contains(Op::HeapRestore.name()) {
        shape.needs.remove(Op::Genarray.name());
    }
    shape.exact += &plugin.natives.concat();
    shape.operators = shape.needs.iter().map(ToString::to_string).collect();
    if shape.needs.is_empty() {
        shape.needs = shape.context.clone();
    }
    shape
}

pub fn suspects(binary: &Binary, step: &str) -> BTreeSet<&'static str> {
    let Ok(mut plugin) = binary.plugin.as_deref().cloned() else {
        return BTreeSet::new();
    };
    keep_kernel(&mut plugin, step);
    tidy(&mut plugin);
    let features = instructions(&plugin).filter_map(|instr| feature(&plugin, instr));
    features.map(|(name, _)| name).collect()
}

pub fn size(binary: &Binary) -> Size {
    let Ok(plugin) = &binary.plugin else {
        return [0, 0, binary.file.len()];
    };
    let tables = plugin
        .functions
        .iter()
        .flat_map(|function| &function.tables);
    let cases: usize = tables.map(|table| table.cases.len()).sum();
    let code =
        || instructions(plugin).filter(|instr| ![Op::Label, Op::Casetbl].contains(&instr.op));
    let operands = code()
        .flat_map(Instr::operands)
        .filter(|&&cell| cell != 0)
        .count();
    let unknowns = code().filter(|it| !is_scaffolding(it.op) || it.op.class() == Class::Stack);
    [
        code().count() + plugin.functions.len() + cases,
        unknowns.count(),
        operands + plugin.data.len(),
    ]
}

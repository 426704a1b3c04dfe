//! What is left of a minimal module without its constants, and the modules that differ from it in
//! one operator.

use super::script;
use crate::minimize::Shape;
use std::collections::BTreeSet;
use tierdiff_languages::wasm::{
    Binary, Case, Function, Instr, Module, NumOp, VectorAccess, VectorOp,
};

/// The name of an instruction that computes something.
fn operator_name(instr: &Instr) -> Option<&'static str> {
    Some(match instr {
        Instr::Num(op) => op.name(),
        Instr::Load(op, _) => op.name(),
        Instr::Vector(op, _) => op.name(),
        Instr::Shuffle(_) => "i8x16.shuffle",
        Instr::VectorAccess(op, ..) if *op != VectorAccess::V128Store => op.name(),
        Instr::Select(_) => "select",
        Instr::MemorySize | Instr::MemoryGrow => "memory.grow",
        Instr::MemoryFill => "memory.fill",
        Instr::MemoryCopy => "memory.copy",
        Instr::MemoryInit(_) | Instr::DataDrop(_) => "memory.init",
        Instr::RefIsNull => "ref.is_null",
        Instr::TableGet(_) => "table.get",
        Instr::TableSet(_) => "table.set",
        Instr::TableSize(_) | Instr::TableGrow(_) => "table.grow",
        Instr::TableFill(_) => "table.fill",
        Instr::TableCopy { .. } => "table.copy",
        Instr::TableInit(..) | Instr::ElemDrop(_) => "table.init",
        _ => return None,
    })
}

/// The name of an instruction that takes values or control from one place to another.
fn context_name(instr: &Instr) -> Option<&'static str> {
    Some(match instr {
        Instr::Store(..) | Instr::VectorAccess(..) => "store",
        Instr::ReturnCall(_) | Instr::ReturnCallIndirect(..) => "return_call",
        Instr::LocalSet(_) | Instr::LocalTee(_) => "local.set",
        Instr::GlobalSet(_) => "global.set",
        Instr::Loop(_) => "loop",
        Instr::If(_) | Instr::BrIf(_) => "branch",
        Instr::BrTable(_) => "br_table",
        Instr::Call(_) | Instr::CallIndirect(..) => "call",
        _ => return None,
    })
}

/// The name of an instruction that a bug could be in. The others only bring it its operands.
pub fn name(instr: &Instr) -> Option<&'static str> {
    operator_name(instr).or_else(|| context_name(instr))
}

/// Compilers mostly share their code between widths.
fn without_widths(name: &str) -> String {
    let shapes = ["8x16", "16x8", "32x4", "64x2"];
    let name = shapes
        .iter()
        .fold(name.to_owned(), |name, it| name.replace(it, "x"));
    let name = name.replace("32", "").replace("64", "");
    name.strip_prefix("i.").map_or(name.clone(), Into::into)
}

/// Whether a function only passes literals to another.
fn is_caller(function: &Function) -> bool {
    match &function.body[..] {
        [args @ .., Instr::Call(_), Instr::End] => {
            args.iter().all(|arg| arg.as_literal().is_some())
        }
        _ => false,
    }
}

pub fn of(case: &Case) -> Shape {
    if script::parts(case).any(|binary| binary.module().is_err()) {
        let operators = BTreeSet::from(["beyond the oracle".into()]);
        return Shape {
            operators,
            ..Shape::default()
        };
    }
    let modules = script::parts(case).filter_map(|binary| binary.module().ok());
    let functions = modules
        .flat_map(|module| &module.functions)
        .filter(|function| !is_caller(function));
    let code: Vec<_> = functions.flat_map(|function| &function.body).collect();
    let names =
        |name: fn(&Instr) -> _| BTreeSet::from_iter(code.iter().filter_map(|instr| name(instr)));
    let (operators, context) = (names(operator_name), names(context_name));
    let token = |instr: &&Instr| match instr {
        Instr::Const(..) | Instr::VectorConst(_) => Some("c"),
        Instr::LocalGet(_) | Instr::GlobalGet(_) => Some("x"),
        other => name(other),
    };
    let is_variable = |instr: &&Instr| {
        matches!(
            instr,
            Instr::LocalGet(_) | Instr::GlobalGet(_) | Instr::Load(..) | Instr::VectorAccess(..)
        )
    };
    Shape {
        operators: operators.iter().copied().map(without_widths).collect(),
        is_constant: !operators.is_empty() && !code.iter().any(is_variable),
        exact: Vec::from_iter(code.iter().filter_map(token)).join(" "),
        needs: if operators.is_empty() {
            context.clone()
        } else {
            operators
        },
        context,
    }
}

/// The operators that have the signature of this one, itself included.
fn kin(instr: &Instr) -> Option<Vec<Instr>> {
    Some(match *instr {
        Instr::Num(op) => {
            let alike = |it: &&NumOp| (it.params(), it.result()) == (op.params(), op.result());
            NumOp::ALL
                .iter()
                .filter(alike)
                .map(|&it| Instr::Num(it))
                .collect()
        }
        Instr::Vector(op, lane) => {
            let form = |it: VectorOp| (it.params(), it.result(), it.operand_lanes(), it.has_lane());
            let alike = VectorOp::ALL.iter().filter(|&&it| form(it) == form(op));
            alike.map(|&it| Instr::Vector(it, lane)).collect()
        }
        _ => return None,
    })
}

/// For each numeric or vector operator, the case with each of its kin in its place.
pub fn variants(case: &Case, position: usize) -> Option<Vec<Case>> {
    let module = case.lone_module.as_ref()?.module().ok()?;
    let mut sites = module
        .functions
        .iter()
        .enumerate()
        .flat_map(|(function, code)| {
            let instrs = code.body.iter().enumerate();
            instrs.filter_map(move |(index, instr)| Some((function, index, kin(instr)?)))
        });
    let (function, index, kin) = sites.nth(position)?;
    let variant = |other| {
        let mut module = Module::clone(module);
        module.functions[function].body[index] = other;
        Case::of_module(Binary::from_module(module)).ok()
    };
    kin.into_iter().map(variant).collect()
}

//! Compiling a program to bytecode.
//!
//! Most functions get the plain sequences of spcomp 1.12, which are what real JITs are tuned for.
//! One marked `stock` gets the fused instructions of older compilers, and calls the float natives
//! directly. Either way the code follows from the text alone, so a `.sp` file reproduces a finding.

mod call;
mod expression;
mod layout;
mod place;
mod statement;

use super::{Expr, FunctionId, Op, Program, Stmt, Storage, Usage, VariableId};
use crate::pawn::{FIRST_ARGUMENT, Format, Function, Label, Op as Code, Plugin};
use rustc_hash::FxHashMap;

const CELL: i32 = 4;

/// Compiles a program that [`read`](super::read) would accept.
pub fn lower(program: &Program) -> Plugin {
    let usage = Usage::of(program, &program.main);
    let mut lowering = Lowering {
        program,
        plugin: Plugin::new(Format::LATEST),
        numbers: usage.functions.iter().copied().zip(1..).collect(),
        wrappers: FxHashMap::default(),
        addresses: vec![0; program.variables.len()],
        code: Function::default(),
        frame: Frame::default(),
    };
    let functions = &mut lowering.plugin.functions;
    functions.resize_with(usage.functions.len() + 1, Function::default);
    lowering.plugin.publish("main", 0);
    for id in &usage.callbacks {
        let (name, number) = (&program[*id].name, lowering.numbers[id]);
        lowering.plugin.publish(name, number);
    }
    let variables = usage.variables.iter().copied();
    for id in variables.filter(|&id| program[id].storage == Storage::Global) {
        lowering.global(id);
    }
    lowering.finish(0, &program.main);
    for &id in &usage.functions {
        lowering.function(id);
    }
    lowering.plugin
}

struct Lowering<'a> {
    program: &'a Program,
    plugin: Plugin,
    numbers: FxHashMap<FunctionId, u32>,
    /// The functions that stand for float operators.
    wrappers: FxHashMap<Op, u32>,
    /// Of each variable: in the data, or else from the frame pointer.
    addresses: Vec<i32>,
    code: Function,
    frame: Frame,
}

#[derive(Default)]
struct Frame {
    fuses: bool,
    held: Held,
    loops: Vec<Loop>,
}

/// What the blocks that are open have taken.
#[derive(Clone, Copy, Default)]
struct Held {
    cells: i32,
    heap_scopes: usize,
}

#[derive(Clone, Copy)]
struct Loop {
    held: Held,
    next: Label,
    end: Label,
}

impl Lowering<'_> {
    fn emit(&mut self, code: Code, operands: &[i32]) {
        self.code.emit(code, operands);
    }

    /// Instructions without operands.
    fn run(&mut self, codes: &[Code]) {
        codes.iter().for_each(|&code| self.emit(code, &[]));
    }

    /// This compiler folds nothing, so `main` starts by working out the constant expressions.
    fn global(&mut self, id: VariableId) {
        let variable = &self.program[id];
        let address = self.add_image(variable.ty, variable.initial.as_ref());
        self.addresses[id.0] = address;
        let is_computed = |value: &&Expr| !value.ty.is_aggregate() && value.bits().is_none();
        if let Some(value) = variable.initial.as_ref().filter(is_computed) {
            self.value(value);
            self.emit(Code::StorPri, &[address]);
        }
    }

    fn function(&mut self, id: FunctionId) {
        let function = &self.program[id];
        self.frame = Frame {
            fuses: function.is_stock,
            ..Frame::default()
        };
        // The address for a result goes first, so that further arguments do not move it.
        let first = FIRST_ARGUMENT + CELL * i32::from(function.result.is_aggregate());
        for (parameter, position) in function.parameters.iter().zip(0..) {
            self.addresses[parameter.0] = first + CELL * position;
        }
        self.finish(self.numbers[&id], &function.body);
    }

    fn finish(&mut self, number: u32, body: &[Stmt]) {
        if self.block(body) {
            self.run(&[Code::ZeroPri, Code::Retn]);
        }
        self.plugin.functions[number as usize] = std::mem::take(&mut self.code);
    }
}

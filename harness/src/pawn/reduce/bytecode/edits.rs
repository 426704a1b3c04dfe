//! Edits of bytecode.

use super::Picker;
use std::ops::Range;
use tierdiff_languages::pawn::{
    Class, FIRST_ARGUMENT, FrameLayout, Function, Instr, Op, Operand, Plugin,
};

const CELL: i32 = 4;
/// The longest run of instructions that is tried by itself.
const LONGEST_RUN: usize = 10;

/// Visits each function with what the verifier knows of it.
fn each_function(plugin: &mut Plugin, mut visit: impl FnMut(&mut Function, &FrameLayout)) {
    if let Ok(verified) = plugin.clone().verify() {
        let functions = plugin.functions.iter_mut().zip(verified.layouts());
        functions.for_each(|(function, layout)| visit(function, layout));
    }
}

/// How many cells and heap scopes a function holds before an instruction that is reached.
fn held(layout: &FrameLayout, position: usize) -> Option<(u32, u32)> {
    Some(((*layout.depths.get(position)?)?, layout.scopes[position]))
}

/// Takes out instructions, but leaves their labels to whatever jumps there.
fn cut(function: &mut Function, spans: &[Range<usize>]) {
    let mut is_cut = vec![false; function.body.len()];
    spans
        .iter()
        .for_each(|span| is_cut[span.clone()].fill(true));
    let mut is_cut = is_cut.into_iter();
    function
        .body
        .retain(|instr| is_cut.next() == Some(false) || instr.op == Op::Label);
}

/// Replaces the call at this position by what drops its arguments.
fn skip_call(body: &mut [Instr], position: usize) {
    let push = body[position - 1];
    let cells = push.operands().len() as i32 + push.operands().last().copied().unwrap_or(0);
    body[position] = Instr::new(Op::Stack, &[cells.wrapping_mul(CELL)]);
    if cells == 1 && body[position - 1].op == Op::PushC {
        body[position - 1..=position].fill(Instr::new(Op::ZeroPri, &[]));
    }
}

pub fn remove_calls(plugin: &mut Plugin, picker: &mut Picker) {
    for function in &mut plugin.functions {
        for position in 1..function.body.len() {
            if function.body[position].op == Op::Call && picker.take() {
                skip_call(&mut function.body, position);
            }
        }
    }
}

/// Removes runs that end with the stack and the heap as they found them, and are as short as can be.
pub fn remove_statements(plugin: &mut Plugin, picker: &mut Picker) {
    each_function(plugin, |function, layout| {
        let (mut spans, mut open) = (Vec::new(), Vec::<((u32, u32), usize)>::new());
        for (position, now) in
            (0..function.body.len()).filter_map(|at| Some((at, held(layout, at)?)))
        {
            while open.pop_if(|(then, _)| *then > now).is_some() {}
            let start = open
                .pop_if(|(then, _)| *then == now)
                .map(|(_, start)| start);
            spans.extend(
                start
                    .filter(|start| position - start > 1 && picker.take())
                    .map(|start| start..position),
            );
            open.push((now, position));
        }
        cut(function, &spans);
    });
}

/// Removes instructions that leave the stack and the heap scopes alone.
pub fn remove_instructions(plugin: &mut Plugin, picker: &mut Picker) {
    each_function(plugin, |function, layout| {
        let is_idle = |at: &usize| {
            let op = function.body[*at].op;
            op != Op::Label && op.falls_through() && held(layout, *at) == held(layout, at + 1)
        };
        let chosen = (0..function.body.len())
            .filter(is_idle)
            .filter(|_| picker.take());
        let spans = Vec::from_iter(chosen.map(|at| at..at + 1));
        cut(function, &spans);
    });
}

pub fn remove_cases(plugin: &mut Plugin, picker: &mut Picker) {
    let tables = plugin
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.tables);
    tables.for_each(|table| table.cases.retain(|_| !picker.take()));
}

/// Makes another function `main`, or puts one in the place of its call.
pub fn promote(plugin: &mut Plugin, picker: &mut Picker) {
    for function in (0..plugin.functions.len() as u32).filter(|_| picker.take()) {
        let mains = plugin
            .publics
            .iter_mut()
            .filter(|public| public.name == "main");
        mains.for_each(|main| main.function = function);
    }
    let callees = plugin.functions.clone();
    each_function(plugin, |function, layout| {
        let is_call =
            |at: &usize| function.body[*at].op == Op::Call && function.body[at - 1].op == Op::PushC;
        if let Some(at) = picker.choose((1..function.body.len()).filter(is_call))
            && let Some((depth, _)) = held(layout, at - 1)
        {
            let callee = &callees[function.body[at].cells[0] as usize];
            inline(function, at, depth as i32, callee);
        }
    });
}

/// The callee's arguments are the last of the `depth` cells that its caller has pushed. It must
/// release its own cells before it returns.
fn inline(caller: &mut Function, call: usize, depth: i32, callee: &Function) {
    let (end, arguments) = (caller.label(), caller.body[call - 1].cells[0]);
    let (labels, tables) = (caller.labels, caller.tables.len() as i32);
    let mut body = callee.body.clone();
    for instr in &mut body {
        for (kind, cell) in instr.op.operands().iter().zip(&mut instr.cells) {
            *cell = cell.wrapping_add(match kind {
                Operand::Label => labels as i32,
                Operand::Table => tables,
                Operand::Frame if *cell < 0 => -CELL * depth,
                Operand::Frame => -CELL * depth - FIRST_ARGUMENT,
                _ => 0,
            });
        }
        if instr.op == Op::Retn {
            *instr = Instr::new(Op::Jump, &[end.0 as i32]);
        }
    }
    body.extend([
        Instr::new(Op::Label, &[end.0 as i32]),
        Instr::new(Op::Stack, &[arguments.wrapping_mul(CELL)]),
    ]);
    caller.body.splice(call - 1..=call, body);
    caller.labels += callee.labels;
    for mut table in callee.tables.clone() {
        let targets = table.cases.iter_mut().map(|case| &mut case.1);
        targets
            .chain([&mut table.default])
            .for_each(|label| label.0 += labels);
        caller.tables.push(table);
    }
}

/// Removes a few instructions in a row, or all that follow one.
pub fn remove_runs(plugin: &mut Plugin, picker: &mut Picker) {
    each_function(plugin, |function, layout| {
        let length = function.body.len();
        let runs = (2..=LONGEST_RUN).flat_map(|run| (run..length).map(move |end| end - run..end));
        let balanced = runs.filter(|run| held(layout, run.start) == held(layout, run.end));
        let tails = (0..length).rev().map(|start| start..length - 1);
        let spans = Vec::from_iter(balanced.chain(tails).filter(|_| picker.take()));
        cut(function, &spans);
    });
}

/// Prints PRI and returns, in the place of all that follows an instruction.
pub fn print_instead(plugin: &mut Plugin, picker: &mut Picker) {
    let print = Instr::new(Op::SysreqN, &[plugin.native("printnum"), 1]);
    for function in &mut plugin.functions {
        if let Some(at) = picker.choose((0..function.body.len()).rev()) {
            let ending = [
                Instr::new(Op::PushPri, &[]),
                print,
                Instr::new(Op::Retn, &[]),
            ];
            function.body.splice(at..at, ending);
        }
    }
}

/// Removes a push or a heap scope, and whatever gives it back.
pub fn remove_cells(plugin: &mut Plugin, picker: &mut Picker) {
    each_function(plugin, |function, layout| {
        let takes =
            |at: &usize| held(layout, *at).is_some_and(|now| Some(now) < held(layout, at + 1));
        let Some(start) = picker.choose((0..function.body.len()).filter(takes)) else {
            return;
        };
        let (before, after) = (
            held(layout, start).unwrap_or_default(),
            held(layout, start + 1).unwrap_or_default(),
        );
        let (floor, bytes) = (-CELL * after.0 as i32, CELL * (after.0 - before.0) as i32);
        let mut spans = Vec::from_iter(std::iter::once(start..start + 1));
        for at in start + 1..function.body.len() {
            let instr = &mut function.body[at];
            let cells = instr.op.operands().iter().zip(&mut instr.cells);
            cells
                .filter(|(kind, cell)| **kind == Operand::Frame && **cell < floor)
                .for_each(|(_, cell)| *cell += bytes);
            if held(layout, at + 1).is_some_and(|next| next.0 < after.0 || next.1 < after.1) {
                match instr.op {
                    Op::Stack if instr.cells[0] > bytes => instr.cells[0] -= bytes,
                    _ => spans.push(at..at + 1),
                }
                break;
            }
        }
        cut(function, &spans);
    });
}

/// Jumps for branches, zeros for operands, and less data.
pub fn plainer(plugin: &mut Plugin, picker: &mut Picker) {
    for function in &mut plugin.functions {
        for instr in &mut function.body {
            if instr.op.class() == Class::Branch && picker.take() {
                instr.op = Op::Jump;
            } else if instr.op == Op::Switch && picker.take() {
                *instr = Instr::new(
                    Op::Jump,
                    &[function.tables[instr.cells[0] as usize].default.0 as i32],
                );
            }
            for (kind, cell) in instr.op.operands().iter().zip(&mut instr.cells) {
                if matches!(kind, Operand::Value | Operand::Data) && *cell != 0 && picker.take() {
                    *cell = 0;
                }
            }
        }
    }
    let cells = plugin.data.len() / CELL as usize;
    for kept in [cells.saturating_sub(1), cells * 3 / 4, cells / 2, 1, 0] {
        if picker.take() {
            plugin.data.truncate(kept * CELL as usize);
        }
    }
}

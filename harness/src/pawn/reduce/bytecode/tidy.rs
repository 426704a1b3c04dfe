//! Dropping what a plugin no longer needs.

use std::collections::BTreeSet;
use tierdiff_languages::pawn::{Function, Native, Op, Operand, Plugin};

/// The natives that take a function value, which is a row of the publics.
const CALLING_BACK: [Native; 4] = [
    Native::Invoke,
    Native::Execute,
    Native::CallWithString,
    Native::Copy2dArrayToCallback,
];

/// These functions and all that they call.
fn reached(plugin: &Plugin, roots: impl IntoIterator<Item = u32>) -> BTreeSet<i32> {
    let (mut reached, mut waiting) = (
        BTreeSet::new(),
        Vec::from_iter(roots.into_iter().map(|it| it as i32)),
    );
    while let Some(function) = waiting.pop() {
        if reached.insert(function) {
            waiting.extend(operands(
                &plugin.functions[function as usize],
                Operand::Function,
            ));
        }
    }
    reached
}

fn operands(function: &Function, kind: Operand) -> impl Iterator<Item = i32> {
    function
        .body
        .iter()
        .flat_map(move |instr| instr.operands_of(kind))
}

/// Keeps the items whose positions are `used`, and gives the new position for each old one.
fn renumber<T>(items: &mut Vec<T>, used: &BTreeSet<i32>) -> impl Fn(i32) -> i32 + use<T> {
    let mut positions = 0..;
    items.retain(|_| positions.next().is_some_and(|at| used.contains(&at)));
    let used = Vec::from_iter(used.iter().copied());
    move |old| used.partition_point(|&at| at < old) as i32
}

fn rewrite(function: &mut Function, kind: Operand, new: &impl Fn(i32) -> i32) {
    for instr in &mut function.body {
        let cells = instr.op.operands().iter().zip(&mut instr.cells);
        cells
            .filter(|(found, _)| **found == kind)
            .for_each(|(_, cell)| *cell = new(*cell));
    }
}

/// Drops code that nothing reaches, jumps to the next instruction, and idle labels and tables.
fn tidy_function(function: &mut Function) {
    loop {
        let targets = function
            .body
            .iter()
            .flat_map(|instr| function.targets(instr));
        let (targets, before) = (BTreeSet::from_iter(targets), function.body.len());
        let mut is_reached = true;
        function.body.retain(|instr| {
            let is_target = instr.op == Op::Label && targets.contains(&instr.label());
            let stays = is_target || (is_reached && ![Op::Label, Op::Casetbl].contains(&instr.op));
            is_reached = is_target || (is_reached && instr.op.falls_through());
            stays
        });
        function.body.dedup_by(|label, jump| {
            let is_idle = (jump.op, label.op, jump.cells) == (Op::Jump, Op::Label, label.cells);
            if is_idle {
                *jump = *label;
            }
            is_idle
        });
        if function.body.len() == before {
            break;
        }
    }
    let tables = operands(function, Operand::Table).collect();
    let new = renumber(&mut function.tables, &tables);
    rewrite(function, Operand::Table, &new);
}

pub fn tidy(plugin: &mut Plugin) {
    plugin.functions.iter_mut().for_each(tidy_function);
    let natives_of = |plugin: &Plugin, functions: &BTreeSet<i32>| {
        let functions = functions.iter().map(|&at| &plugin.functions[at as usize]);
        BTreeSet::from_iter(functions.flat_map(|function| operands(function, Operand::Native)))
    };
    let bindings = plugin.bindings();
    let calls_back =
        |native: &i32| bindings[*native as usize].is_some_and(|it| CALLING_BACK.contains(&it));
    if !natives_of(plugin, &reached(plugin, plugin.main()))
        .iter()
        .any(calls_back)
    {
        plugin.publics.retain(|public| public.name == "main");
    }
    let functions = reached(plugin, plugin.publics.iter().map(|public| public.function));
    let natives = natives_of(plugin, &functions);
    let new_function = renumber(&mut plugin.functions, &functions);
    let new_native = renumber(&mut plugin.natives, &natives);
    for function in &mut plugin.functions {
        rewrite(function, Operand::Function, &new_function);
        rewrite(function, Operand::Native, &new_native);
    }
    for public in &mut plugin.publics {
        public.function = new_function(public.function as i32) as u32;
    }
}

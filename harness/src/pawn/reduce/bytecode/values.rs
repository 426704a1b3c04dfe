//! Asking the oracle what a register or a cell holds at some point, by running a copy of the plugin
//! that prints nothing else.

use tierdiff_languages::pawn::{Class, Instr, Native, Op, Plugin, Verified};

const PRINTING: [Native; 8] = [
    Native::Print,
    Native::PrintNum,
    Native::WriteNum,
    Native::PrintFloat,
    Native::WriteFloat,
    Native::PrintNums,
    Native::Printf,
    Native::PrintTestStruct,
];
/// Each question takes a run, so they wait until the plugin is this small and this quick.
const MAX_INSTRUCTIONS: usize = 1500;
const MAX_STEPS: u64 = 100_000;

#[derive(Clone, Copy)]
pub enum Holder {
    Pri,
    Alt,
    /// The cell at this offset from the frame pointer.
    Frame(i32),
}

/// The function, position and instruction of all that is worth asking about.
pub fn instructions(plugin: &Plugin, steps: u64) -> Vec<(usize, usize, Instr)> {
    let functions = plugin.functions.iter().enumerate();
    let all = functions.flat_map(|(number, function)| {
        let body = function.body.iter().enumerate();
        body.map(move |(position, &instr)| (number, position, instr))
    });
    let all = Vec::from_iter(all);
    if all.len() <= MAX_INSTRUCTIONS && steps <= MAX_STEPS {
        all
    } else {
        Vec::new()
    }
}

/// The values before an instruction, up to the first that is not a dependable number.
pub fn before(plugin: &Plugin, function: usize, position: usize, holder: Holder) -> Vec<i32> {
    let mut plugin = plugin.clone();
    for name in &mut plugin.natives {
        if Native::named(name).is_some_and(|native| PRINTING.contains(&native)) {
            *name = "donothing".into();
        }
    }
    let push = match holder {
        Holder::Pri => Instr::new(Op::PushPri, &[]),
        Holder::Alt => Instr::new(Op::PushAlt, &[]),
        Holder::Frame(offset) => Instr::new(Op::PushS, &[offset]),
    };
    let print = Instr::new(Op::SysreqN, &[plugin.native("printnum"), 1]);
    let question = [
        Instr::new(Op::PushPri, &[]),
        push,
        print,
        Instr::new(Op::PopPri, &[]),
    ];
    plugin.functions[function]
        .body
        .splice(position..position, question);
    let output = plugin
        .verify()
        .map(|it| tierdiff_oracles::pawn::run(&it, 5 * MAX_STEPS).run.output);
    let output = output.unwrap_or_default();
    String::from_utf8_lossy(&output)
        .lines()
        .filter_map(|line| line.parse().ok())
        .collect()
}

/// Where the top cells of the stack are before an instruction, the topmost first.
pub fn stack(plugin: &Verified, function: usize, position: usize) -> impl Iterator<Item = Holder> {
    let depth = plugin.layouts()[function].depths[position].unwrap_or(0) as i32;
    (1..=depth).rev().map(|cell| Holder::Frame(-4 * cell))
}

/// For each instruction that computes a register or pushes a cell, one that does so with the last
/// value that it gave.
pub fn constants(plugin: &Verified, steps: u64) -> Vec<(usize, usize, Instr)> {
    let constant = |(function, position, instr): (usize, usize, Instr)| {
        let (op, holder) = match (instr.op, instr.op.class()) {
            (Op::ConstPri | Op::ConstAlt | Op::ZeroPri | Op::ZeroAlt | Op::Xchg, _) => return None,
            (Op::Push | Op::PushS | Op::PushPri | Op::PushAlt, _) => {
                (Op::PushC, stack(plugin, function, position + 1).next()?)
            }
            (Op::EqCAlt, _) | (_, Class::Binary | Class::Compare | Class::Divide) => {
                (Op::ConstPri, Holder::Pri)
            }
            (op, Class::Load | Class::Move | Class::Unary) if op.name().ends_with(".alt") => {
                (Op::ConstAlt, Holder::Alt)
            }
            (_, Class::Load | Class::Move | Class::Unary) => (Op::ConstPri, Holder::Pri),
            _ => return None,
        };
        let value = before(plugin, function, position + 1, holder).pop()?;
        Some((function, position, Instr::new(op, &[value])))
    };
    let all = instructions(plugin, steps).into_iter();
    let is_reached = |&(function, position, _): &(usize, usize, Instr)| {
        plugin.layouts()[function].depths[position].is_some()
    };
    all.filter(is_reached).filter_map(constant).collect()
}

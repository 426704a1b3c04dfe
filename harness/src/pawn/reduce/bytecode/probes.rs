//! Running each instruction that computes by itself, on the values that it had. One test tries them
//! all, and most wrong results need no more than one of them.

use super::super::picker::{Picker, Prepared, edits};
use super::values::{self, Holder};
use super::{finish, plugin};
use crate::minimize::Subject;
use crate::pawn::Pawn;
use tierdiff_languages::pawn::{Class, Format, Function, Instr, Native, Op, Plugin, Verified};
use tierdiff_oracles::pawn::divide;

const MAX_VALUES: usize = 12;
/// What a cell holds before a part of it is stored to.
const OLD_BYTES: i32 = 0x1122_3344;

/// An instruction with its inputs, which prints one line.
#[derive(Clone)]
struct Probe {
    instr: Instr,
    /// What sets its inputs.
    inputs: Vec<Instr>,
    /// What pushes the result.
    result: Instr,
    native: String,
    cases: Vec<i32>,
}

fn probes_of(plugin: &Verified, function: usize, position: usize, instr: Instr) -> Vec<Probe> {
    let native = (instr.op == Op::SysreqN).then(|| &plugin.natives[instr.cells[0] as usize]);
    let arity = native
        .and_then(|name| Native::named(name))
        .filter(|it| it.is_float())
        .map(Native::arity);
    let mut sources = match (arity, instr.op.class()) {
        (Some(arity), _) => values::stack(plugin, function, position)
            .take(arity as usize)
            .map(|it| (it, Op::PushC))
            .collect(),
        (_, Class::Binary | Class::Compare | Class::Divide | Class::Unary | Class::Branch) => {
            vec![(Holder::Alt, Op::ConstAlt), (Holder::Pri, Op::ConstPri)]
        }
        _ if [Op::Switch, Op::StrbI].contains(&instr.op) => vec![(Holder::Pri, Op::ConstPri)],
        _ => return Vec::new(),
    };
    sources.reverse();
    let seen = Vec::from_iter(
        sources
            .iter()
            .map(|&(holder, _)| values::before(plugin, function, position, holder)),
    );
    let table = (instr.op == Op::Switch)
        .then(|| &plugin.functions[function].tables[instr.cells[0] as usize]);
    let mut probes = Vec::new();
    for time in 0..seen.iter().map(Vec::len).max().unwrap_or(0).min(MAX_VALUES) {
        // A register that holds no number is one that the instruction does not depend on.
        let numbers = Vec::from_iter(
            seen.iter()
                .map(|values| values.get(time).copied().unwrap_or(1)),
        );
        let fails = |[x, y]: [usize; 2]| divide(numbers[x], numbers[y]).is_err();
        if instr.op.class() == Class::Divide
            && fails(if instr.op == Op::Sdiv { [0, 1] } else { [1, 0] })
        {
            continue;
        }
        let inputs = sources.iter().zip(numbers);
        let mut inputs = Vec::from_iter(inputs.map(|(&(_, op), number)| Instr::new(op, &[number])));
        let mut results = vec![Instr::new(Op::PushPri, &[])];
        if instr.op == Op::StrbI {
            inputs.extend([
                Instr::new(Op::Const, &[0, OLD_BYTES]),
                Instr::new(Op::ZeroAlt, &[]),
            ]);
            results = vec![Instr::new(Op::Push, &[0])];
        } else if matches!(instr.op.class(), Class::Divide | Class::Unary) {
            results.push(Instr::new(Op::PushAlt, &[]));
        }
        let cases = table.iter().flat_map(|table| &table.cases);
        probes.extend(results.into_iter().map(|result| Probe {
            instr,
            inputs: inputs.clone(),
            result,
            native: native.cloned().unwrap_or_default(),
            cases: cases.clone().map(|case| case.0).collect(),
        }));
    }
    probes
}

/// A jump that is not taken, or a case that is, inverts PRI.
fn assemble(probes: &[Probe]) -> Plugin {
    let (mut plugin, mut main) = (Plugin::new(Format::LATEST), Function::default());
    for Probe {
        instr,
        inputs,
        result,
        native,
        cases,
    } in probes
    {
        let (inverts, end) = (main.label(), main.label());
        main.body.extend(inputs);
        match instr.op {
            Op::SysreqN => main.emit(Op::SysreqN, &[plugin.native(native), inputs.len() as i32]),
            Op::Switch => {
                main.switch(cases.iter().map(|&value| (value, inverts)).collect(), end);
            }
            op if op.class() == Class::Branch => main.jump(op, end),
            _ => main.body.push(*instr),
        }
        if instr.op == Op::Switch || instr.op.class() == Class::Branch {
            main.bind(inverts);
            main.emit(Op::Invert, &[]);
            main.bind(end);
        }
        main.body.push(*result);
        main.emit(Op::SysreqN, &[plugin.native("printnum"), 1]);
    }
    main.emit(Op::ZeroPri, &[]);
    main.emit(Op::Retn, &[]);
    plugin.add_cells(&[0]);
    plugin.functions.push(main);
    plugin.publish("main", 0);
    plugin
}

pub fn probes<'a>(subject: &'a Subject<'a, Pawn>, part: usize) -> Prepared<'a> {
    let Some(plugin) = plugin(subject).filter(|_| part == 0) else {
        return Ok(None);
    };
    let instructions = values::instructions(plugin, subject.specimen.trial.steps).into_iter();
    let all = Vec::from_iter(
        instructions.flat_map(|(function, at, instr)| probes_of(plugin, function, at, instr)),
    );
    let clues = finish(assemble(&all)).map(subject.experiment).transpose()?;
    let steps = clues
        .flatten()
        .into_iter()
        .flatten()
        .filter_map(|clue| clue.difference);
    let failing = Vec::from_iter(steps.filter_map(|difference| all.get(difference.step).cloned()));
    let alone = move |plugin: &mut Plugin, picker: &mut Picker| {
        for probe in failing.iter().rev().filter(|_| picker.take()) {
            *plugin = assemble(std::slice::from_ref(probe));
        }
    };
    Ok(Some(edits(&**plugin, alone, finish)))
}

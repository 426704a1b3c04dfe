//! LIR as text, with the place of each operand and the moves that the allocator added.

use std::fmt::{self, Formatter};

use regalloc2::{Allocation, Block, Edit, Function, Inst, InstOrEdit, OperandKind, Output};
use tierdiff_masm::Reg;

use super::{Form, Input, Lir, Test, machine_register};
use crate::mir::{self, Graph};

pub fn print(f: &mut Formatter, graph: &Graph, lir: &Lir, output: &Output) -> fmt::Result {
    for block in (0..lir.blocks.len()).map(Block::new) {
        write!(f, "L{}", block.index())?;
        lir.block_params(block)
            .iter()
            .try_for_each(|parameter| write!(f, " %{}", parameter.vreg()))?;
        writeln!(f)?;
        for item in output.block_insts_and_edits(lir, block) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    write!(f, "    {} <- {}", place(to), place(from))?
                }
                InstOrEdit::Inst(inst) => {
                    write!(f, "  {}", instruction(graph, lir, output, inst))?;
                    if lir.is_branch(inst) {
                        f.write_str(" ->")?;
                        lir.block_succs(block)
                            .iter()
                            .try_for_each(|next| write!(f, " L{}", next.index()))?;
                        let arguments = lir.arguments(block);
                        arguments
                            .iter()
                            .try_for_each(|argument| write!(f, " %{}", argument.vreg()))?;
                    }
                }
            }
            writeln!(f)?;
        }
    }
    Ok(())
}

fn place(allocation: Allocation) -> String {
    match allocation.as_reg().map(machine_register) {
        Some(Reg::Gpr(gpr)) => format!("{gpr:?}").to_lowercase(),
        Some(Reg::Fpr(fpr)) => format!("{fpr:?}").to_lowercase(),
        None => format!("slot{}", allocation.index()),
    }
}

fn instruction(graph: &Graph, lir: &Lir, output: &Output, inst: Inst) -> String {
    let (instruction, operands) = (lir.instructions[inst.index()], lir.inst_operands(inst));
    let mut placed = (operands.iter().zip(output.inst_allocs(inst)))
        .map(|(operand, &allocation)| format!("%{}:{}", operand.vreg().vreg(), place(allocation)));
    let definitions = operands
        .iter()
        .filter(|operand| operand.kind() == OperandKind::Def)
        .count();
    let results: Vec<_> = placed.by_ref().take(definitions).collect();

    let mut words = if results.is_empty() {
        Vec::new()
    } else {
        vec![results.join(", "), "=".into()]
    };
    words.push(match instruction.form {
        Form::Plain
            if instruction.test.is_some() && graph[instruction.node].op.negated().is_some() =>
        {
            "set".into()
        }
        Form::Plain => mir::name(graph, instruction.node).to_string(),
        Form::Entry => "entry".into(),
        Form::Move => "move".into(),
        Form::Address => "lea".into(),
        Form::Update(op) => format!("{}_in_memory", op.name()),
    });
    words.extend(instruction.test.map(|test| match test {
        Test::Compare(_, condition) => condition.name().into(),
        Test::Fit(_, fit) => fit.name().into(),
        Test::Bits(_, condition) => format!("test_{}", condition.name()),
        Test::Float(_, condition) => format!("float_{}", condition.name()),
    }));
    let mut next = || placed.next().expect("each virtual input has an operand");
    let inputs: Vec<_> = (lir.inputs[instruction.inputs.range()].iter())
        .map(|&input| match input {
            Input::Virtual => next(),
            Input::Watched(register) => format!("%{}", register.vreg()),
            Input::Constant(bits) => format!("{bits:#x}"),
            Input::Pinned(gpr) => format!("{gpr:?}").to_lowercase(),
            Input::Memory {
                pinned,
                scale,
                offset,
            } => {
                let base = pinned.map_or_else(&mut next, |gpr| format!("{gpr:?}").to_lowercase());
                let index = scale.map_or(String::new(), |scale| {
                    format!("+{}*{}", next(), 1 << scale as u32)
                });
                format!("[{base}{index}{offset:+}]")
            }
        })
        .collect();
    let roots: Vec<_> = placed.collect();
    words.extend((!inputs.is_empty()).then(|| inputs.join(", ")));
    words.extend((!roots.is_empty()).then(|| format!("roots {}", roots.join(", "))));
    words.join(" ")
}

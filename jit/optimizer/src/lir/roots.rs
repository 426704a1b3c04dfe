//! Finds the tagged values that outlive each call that may collect.
//!
//! Each becomes an operand of the call that is read after it. No register survives a call, so the
//! allocator answers with the one stack slot that the value is in, and reloads it from there.

use std::collections::BTreeSet;

use regalloc2::{Block, Function, Inst, Operand, OperandConstraint, OperandKind, OperandPos, VReg};

use super::Lir;
use crate::arena::Span;
use crate::mir::{Graph, Op, Type};

pub fn add_roots(graph: &Graph, lir: &mut Lir) {
    if !graph.calls.iter().any(|call| call.collects) {
        return;
    }
    for (block, live_out) in (0..).map(Block::new).zip(live_at_ends(lir)) {
        let mut live: BTreeSet<_> = live_out.into_iter().collect();
        live.extend(carried(lir, block));
        for inst in lir.block_insns(block).iter().rev() {
            let instruction = lir.instructions[inst.index()];
            let operands: Vec<_> = tagged_operands(lir, inst).collect();
            for operand in &operands {
                match (operand.kind(), operand.pos()) {
                    (OperandKind::Def, _) => _ = live.remove(&operand.vreg()),
                    (OperandKind::Use, OperandPos::Late) => _ = live.insert(operand.vreg()),
                    (OperandKind::Use, OperandPos::Early) => {}
                }
            }
            if instruction.is_call
                && let Op::Call(call) | Op::Invoke(call) = graph[instruction.node].op
                && graph.calls[call].collects
            {
                let start = lir.operands.len();
                lir.operands
                    .extend_from_within(instruction.operands.range());
                lir.operands
                    .extend(live.iter().map(|&root| surviving(root)));
                lir.instructions[inst.index()].operands = Span::since(start, &lir.operands);
            }
            live.extend(
                operands
                    .iter()
                    .filter(|operand| operand.kind() == OperandKind::Use)
                    .map(|operand| operand.vreg()),
            );
        }
    }
}

/// A use that comes after the instruction has overwritten its registers.
pub fn surviving(register: VReg) -> Operand {
    Operand::new(
        register,
        OperandConstraint::Any,
        OperandKind::Use,
        OperandPos::Late,
    )
}

fn is_tagged(lir: &Lir, register: VReg) -> bool {
    lir.types[register.vreg()] == Type::Tagged
}

fn tagged_operands(lir: &Lir, inst: Inst) -> impl Iterator<Item = Operand> {
    lir.inst_operands(inst)
        .iter()
        .copied()
        .filter(|operand| is_tagged(lir, operand.vreg()))
}

fn carried(lir: &Lir, block: Block) -> impl Iterator<Item = VReg> {
    let arguments = &lir.carried[lir.blocks[block.index()].arguments.range()];
    arguments
        .iter()
        .copied()
        .filter(|&argument| is_tagged(lir, argument))
}

/// For each block, the tagged values that a later one needs. Each use searches back to its definition.
fn live_at_ends(lir: &Lir) -> Vec<Vec<VReg>> {
    let (mut defined_in, mut uses) = (vec![Block::invalid(); lir.types.len()], Vec::new());
    for block in (0..lir.blocks.len()).map(Block::new) {
        lir.block_params(block)
            .iter()
            .for_each(|parameter| defined_in[parameter.vreg()] = block);
        uses.extend(carried(lir, block).map(|argument| (argument, block)));
        for operand in lir
            .block_insns(block)
            .iter()
            .flat_map(|inst| tagged_operands(lir, inst))
        {
            match operand.kind() {
                OperandKind::Def => defined_in[operand.vreg().vreg()] = block,
                OperandKind::Use => uses.push((operand.vreg(), block)),
            }
        }
    }
    uses.sort_unstable();
    uses.dedup();

    let mut live = vec![Vec::new(); lir.blocks.len()];
    while let Some((register, block)) = uses.pop() {
        if defined_in[register.vreg()] == block {
            continue;
        }
        for &predecessor in lir.block_preds(block) {
            // One register is finished before the next, so it is the last in any list that has it.
            let at_end: &mut Vec<_> = &mut live[predecessor.index()];
            if at_end.last() != Some(&register) {
                at_end.push(register);
                uses.push((register, predecessor));
            }
        }
    }
    live
}

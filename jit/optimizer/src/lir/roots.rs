//! Finds the tagged values that outlive each call that may collect.
//!
//! Each becomes an operand of the call that is read after it. No register survives a call, so the
//! allocator answers with the one stack slot that the value is in, and reloads it from there.

use std::collections::BTreeSet;

use regalloc2::{Block, Function, Inst, Operand, OperandConstraint, OperandKind, OperandPos, VReg};

use super::Lir;
use super::liveness::live_at_ends;
use crate::arena::Span;
use crate::mir::{Graph, Op, Type};
use crate::optimizer::TooLarge;

pub fn add_roots(graph: &Graph, lir: &mut Lir) -> Result<(), TooLarge> {
    if !graph.calls.iter().any(|call| call.collects) {
        return Ok(());
    }
    let live_at_ends = live_at_ends(lir, |register| is_tagged(lir, register))?;
    for (block, live_out) in (0..).map(Block::new).zip(live_at_ends) {
        let mut live: BTreeSet<_> = live_out.into_iter().collect();
        live.extend(
            lir.arguments(block)
                .iter()
                .filter(|&&argument| is_tagged(lir, argument)),
        );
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
    Ok(())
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

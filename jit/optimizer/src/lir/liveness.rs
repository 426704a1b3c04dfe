//! Which virtual registers are live at the end of each block.

use regalloc2::{Block, Function, OperandKind, VReg};

use super::Lir;
use crate::optimizer::TooLarge;

/// The most pairs of a block and a value that is live in it. The allocator's time grows with this
/// number, which can be quadratic in the size of a function.
const MOST_PAIRS: usize = 1 << 24;

/// Refuses a function that the allocator would take too long over.
pub fn check_size(lir: &Lir) -> Result<(), TooLarge> {
    if lir.blocks.len() * lir.types.len() > MOST_PAIRS {
        live_at_ends(lir, |_| true)?;
    }
    Ok(())
}

/// For each block, those of the wanted registers that a later one needs. Each use searches back to
/// its definition.
pub fn live_at_ends(
    lir: &Lir,
    is_wanted: impl Fn(VReg) -> bool,
) -> Result<Vec<Vec<VReg>>, TooLarge> {
    let (mut defined_in, mut uses) = (vec![Block::invalid(); lir.types.len()], Vec::new());
    for block in (0..lir.blocks.len()).map(Block::new) {
        lir.block_params(block)
            .iter()
            .for_each(|parameter| defined_in[parameter.vreg()] = block);
        uses.extend(
            lir.arguments(block)
                .iter()
                .map(|&argument| (argument, block)),
        );
        for operand in lir
            .block_insns(block)
            .iter()
            .flat_map(|inst| lir.inst_operands(inst))
        {
            match operand.kind() {
                OperandKind::Def => defined_in[operand.vreg().vreg()] = block,
                OperandKind::Use => uses.push((operand.vreg(), block)),
            }
        }
    }
    uses.retain(|&(register, block)| is_wanted(register) && defined_in[register.vreg()] != block);
    uses.sort_unstable();
    uses.dedup();

    let (mut live, mut room) = (vec![Vec::new(); lir.blocks.len()], MOST_PAIRS);
    while let Some((register, block)) = uses.pop() {
        for &predecessor in lir.block_preds(block) {
            // One register is finished before the next, so it is the last in any list that has it.
            let at_end: &mut Vec<_> = &mut live[predecessor.index()];
            if at_end.last() != Some(&register) {
                room = room.checked_sub(1).ok_or(TooLarge)?;
                at_end.push(register);
                uses.extend(
                    (defined_in[register.vreg()] != predecessor).then_some((register, predecessor)),
                );
            }
        }
    }
    Ok(live)
}

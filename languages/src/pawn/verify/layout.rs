//! What the verifier learns about a function's frame.

use crate::pawn::{FIRST_ARGUMENT, Function, Label, Op, Operand};
use std::ops::Range;

/// What the verifier learned about a function.
#[derive(Clone, Debug, Default)]
pub struct FrameLayout {
    /// For each instruction that can be reached, how many cells the function has pushed before it.
    pub depths: Vec<Option<u32>>,
    /// For each of those, how many heap scopes the function has open before it.
    pub scopes: Vec<u32>,
    /// The most cells that it ever has, the count that `sysreq.n` pushes included.
    pub max_depth: u32,
    /// How many cells of arguments it reaches by their offsets.
    pub arguments: u32,
    /// The position in the body of each label.
    positions: Vec<u32>,
    /// Frame offsets, ascending and apart.
    exposed: Vec<Range<i32>>,
}

impl FrameLayout {
    pub(super) fn new(instructions: usize, positions: Vec<u32>) -> FrameLayout {
        FrameLayout {
            depths: vec![None; instructions],
            scopes: vec![0; instructions],
            positions,
            ..FrameLayout::default()
        }
    }

    /// The position in the body at which `label` is bound.
    pub fn position(&self, label: Label) -> usize {
        self.positions[label.0 as usize] as usize
    }

    /// Whether a pointer may reach the bytes at these frame offsets.
    ///
    /// Taking the address of a cell exposes it. Older compilers keep arrays in the frame, so it
    /// also exposes all that one `stack` reserved with it. An unaligned offset exposes both cells
    /// that it touches.
    pub fn exposes(&self, offsets: Range<i32>) -> bool {
        let next = self
            .exposed
            .partition_point(|range| range.end <= offsets.start);
        self.exposed
            .get(next)
            .is_some_and(|range| range.start <= offsets.start && offsets.end <= range.end)
    }

    /// The frame offsets that it [exposes](Self::exposes), ascending.
    pub fn exposed(&self) -> &[Range<i32>] {
        &self.exposed
    }

    /// Works out the rest from `depths`.
    pub(super) fn survey(&mut self, function: &Function) {
        let (mut taken, mut blocks) = (Vec::new(), Vec::new());
        for (instr, depth) in function.body.iter().zip(&self.depths) {
            let Some(depth) = *depth else { continue };
            self.max_depth = self
                .max_depth
                .max(depth + u32::from(instr.op == Op::SysreqN));
            let top = -4 * depth as i32;
            if instr.op == Op::Stack && instr.cells[0] < 0 {
                blocks.push(top + instr.cells[0]..top);
            }
            for offset in instr.operands_of(Operand::Frame) {
                if instr.op.takes_address() || offset % 4 != 0 {
                    taken.extend([offset & !3, (offset + 3) & !3]);
                }
                let bytes = (offset + 4 - FIRST_ARGUMENT).max(0) as u32;
                self.arguments = self.arguments.max(bytes.div_ceil(4));
            }
        }
        taken.sort_unstable();
        blocks.retain(|block| {
            let next = taken.partition_point(|&offset| offset < block.start);
            taken.get(next).is_some_and(|offset| block.contains(offset))
        });
        blocks.extend(taken.iter().map(|&offset| offset..offset + 4));
        blocks.sort_unstable_by_key(|block| block.start);
        for block in blocks {
            match self.exposed.last_mut() {
                Some(last) if block.start <= last.end => last.end = last.end.max(block.end),
                _ => self.exposed.push(block),
            }
        }
    }
}

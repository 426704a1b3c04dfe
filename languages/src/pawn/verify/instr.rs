//! The rules for one instruction. Each message continues a sentence that starts with it.

use super::heap::Heap;
use crate::pawn::error::require;
use crate::pawn::{Class, Format, Instr, LoadError, MAX_SIZE, Native, Op, Operand, Plugin};

/// What is known at one place in a function.
#[derive(Clone)]
pub struct State {
    /// The cells that the function has pushed.
    pub depth: u32,
    pub heap: Heap,
}

impl State {
    /// Checks another path to the same place.
    pub fn check_join(&self, other: &State) -> Result<(), LoadError> {
        require!(
            self.depth == other.depth,
            "paths meet with {} and {} cells on the stack",
            self.depth,
            other.depth
        );
        self.heap.check_join(&other.heap)
    }

    /// Checks `instr` and moves past it.
    pub fn step(
        &mut self,
        plugin: &Plugin,
        instr: &Instr,
        previous: Option<&Instr>,
    ) -> Result<(), LoadError> {
        self.check_operands(plugin, instr)?;
        let [a, b, ..] = instr.cells.map(i64::from);
        let (pops, pushes) = match instr.op {
            op if op.class() == Class::Push => (0, op.operands().len() as i64),
            Op::PushPri | Op::PushAlt => (0, 1),
            Op::PopPri | Op::PopAlt => (1, 0),
            Op::SwapPri | Op::SwapAlt => (1, 1),
            Op::Stack => (a.max(0) / 4, -a.min(0) / 4),
            Op::SysreqN => (b, 0),
            Op::Genarray | Op::GenarrayZ => (a, 1),
            Op::Call => {
                let push = previous.filter(|push| Op::PUSH_CONSTANTS.contains(&push.op));
                let count = push
                    .and_then(|push| push.operands().last())
                    .map_or(-1, |&c| c);
                require!(
                    count >= 0,
                    "does not follow the push of a count of arguments"
                );
                (i64::from(count) + 1, 0)
            }
            _ => (0, 0),
        };
        let depth = i64::from(self.depth) - pops;
        require!(depth >= 0, "pops more than its function has pushed");
        require!(
            depth + pushes <= i64::from(MAX_SIZE / 4),
            "makes a frame larger than any memory"
        );
        self.depth = (depth + pushes) as u32;
        if instr.op.class() == Class::Heap {
            self.heap
                .step(instr, plugin.format.has(Format::HEAP_SCOPES))?;
        }
        Ok(())
    }

    fn check_operands(&self, plugin: &Plugin, instr: &Instr) -> Result<(), LoadError> {
        let data = plugin.data.len() as i64;
        let memory = plugin.memory_bytes() as i64;
        for (kind, cell) in instr.op.operands().iter().zip(instr.cells.map(i64::from)) {
            match kind {
                Operand::Data => require!((0..data).contains(&cell), "is outside the data"),
                Operand::Frame => {
                    let frame = -4 * i64::from(self.depth)..memory - data;
                    require!(frame.contains(&cell), "is outside the frame");
                }
                _ => {}
            }
        }
        let [a, b, c, d, e] = instr.cells.map(i64::from);
        match instr.op {
            Op::LodbI | Op::StrbI => require!(matches!(a, 1 | 2 | 4), "has no width of 1, 2 or 4"),
            Op::Stack | Op::Heap | Op::TrkPushC => require!(a % 4 == 0, "is not of whole cells"),
            Op::Movs | Op::Fill => {
                require!((0..=memory).contains(&a), "has a size that no memory holds")
            }
            Op::Genarray | Op::GenarrayZ => require!(a >= 1, "has no dimension"),
            Op::SysreqN => {
                let most = Native::MAX_ARGUMENTS;
                require!(
                    (0..=most.into()).contains(&b),
                    "does not pass 0 to {most} arguments"
                );
            }
            Op::InitarrayPri | Op::InitarrayAlt => {
                require!(
                    plugin.format.has(Format::DIRECT_ARRAYS),
                    "needs direct arrays"
                );
                let counts = 0..i64::from(i32::MAX / 8);
                require!(
                    [b, c, d].iter().all(|n| counts.contains(n)),
                    "has a count out of range"
                );
                require!(d != 0 || e == 0, "has a value to fill nothing with");
                require!(
                    a % 4 == 0 && (b + c == 0 || (0 <= a && a + 4 * (b + c) <= data)),
                    "has a template that is not cells of the data"
                );
            }
            _ => {}
        }
        Ok(())
    }
}

//! The heap, and the instructions that write many cells.

use tierdiff_languages::pawn::{Format, Instr, Op, RunError};
use tierdiff_masm::AluOp::{Add, Sub};
use tierdiff_masm::Condition::{AboveOrEqual, Equal, Less};
use tierdiff_masm::Shift::Left;

use super::Operator::{Alu, Shift};
use super::Place::{Frame, Scope};
use super::Reg::{Alt, Heap, Pri, Temp};
use super::lower::Lowering;
use super::{Input, Request, Step};
use crate::host::heap_start;

impl Lowering<'_> {
    pub fn heap_or_block(&mut self, instr: &Instr) {
        let operand = instr.cells[0];
        match instr.op {
            Op::Heap => {
                self.set(Alt, Heap);
                match operand {
                    0.. => self.add(Step::Allocate(operand.into())),
                    _ => self.release(operand.saturating_neg(), RunError::HeapMin),
                }
            }
            Op::HeapSave => {
                self.set(Scope(self.scopes), Heap);
                self.add(Step::Allocate(4.into()));
            }
            Op::HeapRestore => self.set(Heap, Scope(self.scopes - 1)),
            Op::TrkPushC => self.push_tracker(operand.into()),
            Op::TrkPop => {
                self.compute(Alu(Sub), Temp, Heap, 4);
                self.load(Temp, Temp);
                self.fail_if(Less, Temp, 0, RunError::TrackerBounds);
                self.release(Temp, RunError::TrackerBounds);
                self.release(4, RunError::TrackerBounds);
            }
            Op::Genarray | Op::GenarrayZ => self.generate_array(operand, instr.op == Op::GenarrayZ),
            Op::Movs => self.copy([Alt.into(), Pri.into()], operand, false),
            Op::Fill => self.add(Step::Fill([Alt.into(), Pri.into(), (operand & !3).into()])),
            _ => self.initialise_array(instr),
        }
    }

    /// `bytes` is not negative.
    fn release(&mut self, bytes: impl Into<Input>, error: RunError) {
        self.update(Alu(Sub), Heap, bytes);
        self.fail_if(Less, Heap, heap_start(self.plugin), error);
    }

    fn push_tracker(&mut self, bytes: Input) {
        self.set(Temp, Heap);
        self.add(Step::Allocate(4.into()));
        self.store(Temp, bytes);
    }

    fn copy(&mut self, ends: [Input; 2], bytes: i32, relocates: bool) {
        if bytes > 0 {
            self.add(Step::Copy {
                ends,
                bytes,
                relocates,
            });
        }
    }

    /// The instruction leaves ALT undefined, so that holds the size in bytes.
    fn generate_array(&mut self, dimensions: i32, is_zeroed: bool) {
        let cell = Frame(self.top + 4 * (dimensions - 1));
        if dimensions == 1 {
            self.fail_if(Equal, cell, 0, RunError::InvalidArraySize);
            self.fail_if(AboveOrEqual, cell, 1 << 30, RunError::ArrayTooBig);
            self.compute(Shift(Left), Alt, cell, 2);
        } else {
            let request = Request::Array { is_zeroed };
            self.add(Step::Host {
                request,
                first: self.top,
                count: dimensions.into(),
                result: Alt,
            });
        }
        self.set(cell, Heap);
        self.add(Step::Allocate(Alt.into()));
        if dimensions == 1 && is_zeroed {
            self.add(Step::Fill([cell.into(), 0.into(), Alt.into()]));
        }
        if !self.plugin.format.has(Format::HEAP_SCOPES) {
            self.push_tracker(Alt.into());
        }
    }

    /// The instruction leaves PRI undefined, so that walks through the array.
    fn initialise_array(&mut self, instr: &Instr) {
        let [template, vectors, copied, filled, value] = instr.cells;
        if instr.op == Op::InitarrayAlt {
            self.set(Pri, Alt);
        }
        for (skipped, cells, relocates) in [(0, vectors, true), (vectors, copied, false)] {
            if cells > 0 {
                self.copy(
                    [Pri.into(), (template + 4 * skipped).into()],
                    4 * cells,
                    relocates,
                );
                self.update(Alu(Add), Pri, 4 * cells);
            }
        }
        if filled > 0 {
            self.add(Step::Fill([Pri.into(), value.into(), (4 * filled).into()]));
        }
    }
}

//! Jumps, calls and the stack.

use iced_x86::Code::{self, *};
use iced_x86::{OpKind, Register};

use super::arguments::{gpr, instruction};
use super::{Emitter, JumpTable};
use crate::layout::Label;
use crate::operands::Width::*;
use crate::operands::{Address, Operand, Scale, Sign, Size};
use crate::operations::AluOp;
use crate::registers::{Gpr, HELD, SCRATCH};

impl Emitter {
    /// A relative jump or call.
    #[track_caller]
    pub fn transfer(&mut self, code: Code, target: Label) {
        let mut transfer = instruction(code, []);
        transfer.set_op0_kind(OpKind::NearBranch64);
        self.emit(&transfer, Some(target));
    }

    #[track_caller]
    pub fn jump(&mut self, target: Label) {
        self.transfer(Jmp_rel32_64, target);
    }

    /// A jump or call to a computed address.
    pub fn transfer_to(&mut self, code: Code, target: Operand) {
        let target = self.rm(W64, target, SCRATCH);
        self.put(code, [target]);
    }

    pub fn label_address(&mut self, dst: Gpr, label: Label) {
        let mut lea = instruction(Lea_r64_m, [gpr(W64, dst)]);
        lea.set_op1_kind(OpKind::Memory);
        lea.set_memory_base(Register::RIP);
        self.emit(&lea, Some(label));
    }

    /// The table's entries are distances from its start, so the code can be installed anywhere.
    pub fn jump_table(&mut self, index: Operand, targets: impl IntoIterator<Item = Label>) {
        let label = self.label();
        self.mov(W32, HELD, index);
        self.label_address(SCRATCH, label);
        let entry = Address::indexed(SCRATCH, HELD, Scale::Four, 0);
        self.extend(Size::S32, Sign::Signed, W64, HELD, entry.into());
        self.alu(AluOp::Add, W64, HELD, HELD.into(), SCRATCH.into());
        self.transfer_to(Jmp_rm64, HELD.into());

        let first = self.table_targets.len();
        self.table_targets.extend(targets);
        let (targets, sites_before) = (
            first..self.table_targets.len(),
            self.origins.instruction_count(),
        );
        self.tables.push(JumpTable {
            label,
            targets,
            sites_before,
        });
    }

    pub fn push(&mut self, src: Gpr) {
        self.put(Push_r64, [gpr(W64, src)]);
    }

    pub fn pop(&mut self, dst: Gpr) {
        self.put(Pop_r64, [gpr(W64, dst)]);
    }

    /// An instruction without operands.
    pub fn bare(&mut self, code: Code) {
        self.put(code, []);
    }
}

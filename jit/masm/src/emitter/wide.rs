//! Operations whose intermediate value is wider than their operands.

use iced_x86::Code::{Imul_rm64, Mul_rm64, Xchg_rm64_r64};

use super::Emitter;
use super::arguments::gpr;
use crate::layout::Label;
use crate::operands::Width::W64;
use crate::operands::{Address, Operand, Sign, Size};
use crate::operations::AluOp;
use crate::predicate::{Condition, Predicate};
use crate::registers::Gpr::{Rax, Rdx};
use crate::registers::{Gpr, HELD, SCRATCH};

impl Emitter {
    pub fn multiply_high(&mut self, sign: Sign, dst: Gpr, lhs: Operand, rhs: Operand) {
        // The instruction overwrites rax and rdx. rax waits in a scratch register, and the other
        // holds first the right operand and then rdx.
        self.mov(W64, SCRATCH, rhs);
        self.mov(W64, HELD, Rax.into());
        self.mov(W64, Rax, lhs);
        let factor = if dst == Rdx {
            SCRATCH
        } else {
            self.put(Xchg_rm64_r64, [gpr(W64, SCRATCH), gpr(W64, Rdx)]);
            Rdx
        };
        self.put([Imul_rm64, Mul_rm64][sign as usize], [gpr(W64, factor)]);
        self.mov(W64, dst, Rdx.into());
        for (register, parking) in [(Rax, HELD), (Rdx, SCRATCH)] {
            if register != dst {
                self.mov(W64, register, parking.into());
            }
        }
    }

    pub fn branch_if_past(&mut self, index: Operand, reach: i64, length: Address, target: Label) {
        let (condition, end) = if reach == 1 {
            (Condition::AboveOrEqual, index)
        } else {
            self.alu(AluOp::Add, W64, HELD, index, reach.into());
            (Condition::Above, HELD.into())
        };
        self.branch(
            &Predicate::Compare(Size::S64, condition, end, length.into()),
            target,
        );
    }
}

//! The ways in which a value becomes an input of the instruction being selected.

use regalloc2::{Operand, VReg};
use tierdiff_masm::{AluOp, Condition, TestCondition};

use super::select::Lowering;
use super::{Input, Test, roots};
use crate::mir::{Op, Type, Value};
use crate::rewrite::Rewrite;

impl Lowering<'_> {
    /// The value whose register this one shares.
    #[inline]
    fn unextended(&self, value: Value) -> Value {
        match self.usage[value].is_free {
            true => self.graph.operand(value, 0),
            false => value,
        }
    }

    /// The virtual register of a value, which is thereby needed. A constant gets a new one each time.
    #[inline]
    pub fn register(&mut self, value: Value) -> VReg {
        let value = self.unextended(value);
        if let Some(register) = self.usage[value].register {
            return register;
        }
        let register = self.lir.add_register(self.graph[value].ty);
        match self.graph.bits(value) {
            Some(_) => self.constants.push((value, register)),
            None => self.usage[value].register = Some(register),
        }
        register
    }

    #[inline]
    pub fn has_one_use(&self, value: Value) -> bool {
        self.usage[value].uses == 1 && self.graph.bits(value).is_none()
    }

    /// Whether its only user may as well compute it. One from another block may have been hoisted.
    #[inline]
    pub fn is_absorbable(&self, value: Value) -> bool {
        self.has_one_use(value) && self.graph[value].block == self.graph[self.root].block
    }

    /// Whether it is a load of a whole value that may be done by the current instruction.
    #[inline]
    pub fn can_fold(&self, value: Value) -> bool {
        matches!(self.graph[value].op, Op::Load(access) if access.size == self.graph[value].ty.size())
            && self.has_one_use(value)
            && self.usage[value].epoch == self.usage[self.root].epoch
    }

    /// The current node's value is the instruction's result.
    #[inline]
    pub fn define(&mut self) {
        let register = self.register(self.root);
        self.lir.operands.push(Operand::reg_def(register));
    }

    /// Adds an operand, and leaves its input to the caller.
    #[inline]
    pub fn in_register(&mut self, value: Value) {
        let register = self.register(value);
        self.lir.operands.push(Operand::reg_use(register));
    }

    #[inline]
    fn input(&mut self, value: Value, operand: fn(VReg) -> Operand) {
        let input = match self.graph[value].op {
            Op::Constant(bits) => Input::Constant(bits),
            Op::Pinned(register) => Input::Pinned(register),
            _ => {
                let register = self.register(value);
                self.lir.operands.push(operand(register));
                Input::Virtual
            }
        };
        self.lir.inputs.push(input);
    }

    /// As a constant, in a register or in a stack slot.
    #[inline]
    pub fn anywhere(&mut self, value: Value) {
        self.input(value, Operand::any_use);
    }

    /// As [`Self::anywhere`], for the state of a guard. A value that a guard further on keeps is
    /// live here too. Listing it again would cost the allocator guards times values.
    #[inline]
    pub fn kept(&mut self, value: Value) {
        let block = self.graph[self.root].block;
        let later = self.usage[value].kept_in.replace(block);
        // A constant has no register of its own, even behind an extension.
        match self.usage[self.unextended(value)].register {
            Some(register) if later.is_some_and(|later| self.cfg.dominates(block, later)) => {
                self.lir.inputs.push(Input::Watched(register));
            }
            _ => self.anywhere(value),
        }
    }

    /// As [`Self::anywhere`], and still there after the call that is being selected.
    pub fn surviving(&mut self, value: Value) {
        self.input(value, roots::surviving);
    }

    /// As [`Self::anywhere`], or straight from the memory that it is loaded from.
    #[inline]
    pub fn source(&mut self, value: Value) {
        if !self.has_memory_operand && self.can_fold(value) && self.fuel.spend(Rewrite::FoldLoad) {
            self.address(value);
        } else {
            self.anywhere(value);
        }
    }

    /// The place that a load or store names.
    #[inline]
    pub fn address(&mut self, node: Value) {
        let (Op::Load(access) | Op::Store(access)) = self.graph[node].op else {
            unreachable!("only loads and stores have addresses")
        };
        let (base, index) = self.graph.address(node);
        let pinned = match self.graph[base].op {
            Op::Pinned(register) => Some(register),
            _ => {
                self.in_register(base);
                None
            }
        };
        index.into_iter().for_each(|index| self.in_register(index));
        self.lir.inputs.push(Input::Memory {
            pinned,
            scale: index.map(|_| access.scale),
            offset: access.offset,
        });
        self.has_memory_operand = true;
    }

    /// The test of whether a value is not zero.
    pub fn condition(&mut self, value: Value) {
        if self.graph[value].op.negated().is_some() && self.fuel.spend(Rewrite::FuseComparison) {
            // A comparison with other users is repeated, and its loads must not be.
            self.comparison(value, self.has_one_use(value));
        } else if !self.bit_test(value, TestCondition::NonZero, true) {
            self.test = Some(Test::Compare(Type::I32, Condition::NotEqual));
            self.source(value);
            self.lir.inputs.push(Input::Constant(0));
        }
    }

    /// The test that a comparison makes.
    pub fn comparison(&mut self, value: Value, may_fold: bool) {
        let (lhs, rhs) = self.graph.pair(value);
        let (ty, is_with_zero) = (self.graph[lhs].ty, self.graph.bits(rhs) == Some(0));
        self.test = Some(match self.graph[value].op {
            Op::Compare(Condition::Equal)
                if is_with_zero && self.bit_test(lhs, TestCondition::Zero, may_fold) =>
            {
                return;
            }
            Op::Compare(Condition::NotEqual)
                if is_with_zero && self.bit_test(lhs, TestCondition::NonZero, may_fold) =>
            {
                return;
            }
            Op::Compare(condition) => Test::Compare(ty, condition),
            Op::Fit(fit) => Test::Fit(ty, fit),
            Op::FloatCompare(condition) => Test::Float(ty, condition),
            op => unreachable!("{op:?} is no comparison"),
        });
        self.both_operands(value, may_fold);
    }

    fn bit_test(&mut self, value: Value, condition: TestCondition, may_fold: bool) -> bool {
        let is_test = self.graph[value].op == Op::Alu(AluOp::And)
            && self.is_absorbable(value)
            && self.fuel.spend(Rewrite::FuseTest);
        if is_test {
            self.test = Some(Test::Bits(self.graph[value].ty, condition));
            self.both_operands(value, may_fold);
        }
        is_test
    }

    fn both_operands(&mut self, value: Value, may_fold: bool) {
        for &operand in self.graph.operands(value) {
            if may_fold {
                self.source(operand)
            } else {
                self.anywhere(operand)
            }
        }
    }
}

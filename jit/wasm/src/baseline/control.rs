//! Blocks and branches.
//!
//! All paths reach a label in the same state: the locals in their slots, the operands beneath the
//! block as they were when it opened, and the values that the label takes in the slots above
//! those. If it takes just one, that is in a register.

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::{BlockType, BrTable, Depth, FuncType, ValType};
use tierdiff_masm::{Condition, Label, Operand, Predicate};

use super::Compiler;
use super::frame::Value;
use crate::abi::{bank, callee, first_register};
use crate::body::check_output;
use crate::lower::heat::{self, Point};
use crate::lower::{Machine, calls};
use crate::tier::Tier;

#[derive(Clone, Copy)]
pub struct Block<'a> {
    /// The height beneath its parameters.
    base: usize,
    params: &'a [ValType],
    /// What a branch to it carries.
    carried: &'a [ValType],
    /// Where a branch to it goes: made by the first, or at the start of a loop.
    label: Option<Label>,
    is_loop: bool,
    /// Where an `if` goes when its condition fails, until that is bound.
    otherwise: Option<Label>,
    /// The code that carries values to it for the current `br_table`.
    landing: Option<Label>,
}

impl<'a> Compiler<'a> {
    fn open(&mut self, params: &'a [ValType], carried: &'a [ValType]) -> &mut Block<'a> {
        let base = self.frame.height() - params.len();
        self.blocks.push_mut(Block {
            base,
            params,
            carried,
            label: None,
            is_loop: false,
            otherwise: None,
            landing: None,
        })
    }

    pub(super) fn open_body(&mut self, ty: &'a FuncType) {
        self.open(&[], &ty.results);
    }

    pub(super) fn open_block(&mut self, ty: BlockType) {
        let types = &self.shape.module.types;
        self.frame.settle(0);
        self.open(ty.params(types), ty.results(types));
    }

    pub(super) fn open_loop(&mut self, ty: BlockType) {
        let params = ty.params(&self.shape.module.types);
        self.frame.settle(0);
        self.open(params, params).is_loop = true;
        let label = self.label(Depth(0));
        self.fall_into(label);
        if self.frame.is_shared {
            self.count_iteration(params);
        }
    }

    /// At the start of a loop: the way out to the optimiser's code, and the way in from the interpreter.
    fn count_iteration(&mut self, params: &[ValType]) {
        let (operation, cool) = (self.cursor.position(), self.masm().label());
        let in_register = match *params {
            [ty] => Some((
                first_register(bank(ty)),
                self.frame.slot(self.frame.height() - 1),
            )),
            _ => None,
        };
        heat::count_iteration(self.masm(), cool);
        if let Some((register, slot)) = in_register {
            self.frame.store(slot, Value::Reg(register));
        }
        let point = Point {
            operation,
            slots: self.frame.slots() as u32,
        };
        heat::leave_loop(self.masm(), point.bits().into());

        let (entry, exhausted) = (self.masm().here(), self.exit(Doubt::StackExhausted));
        self.loops.push((operation, entry));
        calls::claim_frame(
            self.masm(),
            Tier::Baseline,
            callee::FRAME_BYTES.into(),
            exhausted,
        );
        if let Some((register, slot)) = in_register {
            self.frame.load(register, Value::Memory(slot));
        }
        self.masm().bind(cool);
    }

    pub(super) fn open_if(&mut self, ty: BlockType) {
        let types = &self.shape.module.types;
        let (condition, otherwise) = (self.pop_condition(), self.masm().label());
        self.frame.settle(ty.params(types).len());
        self.frame.write_back_locals();
        self.jump_if(condition.negated(), otherwise);
        self.open(ty.params(types), ty.results(types)).otherwise = Some(otherwise);
    }

    pub(super) fn start_else(&mut self) {
        if self.reachable {
            self.branch(Depth(0));
        }
        let block = self.block(Depth(0));
        let (otherwise, base, params) = (block.otherwise.take(), block.base, block.params);
        self.arrive(otherwise.expect("`else` follows `if`"), base);
        params.iter().for_each(|&ty| self.frame.push_slot(bank(ty)));
    }

    pub(super) fn end(&mut self) {
        let block = *self.block(Depth(0));
        match block.otherwise {
            Some(otherwise) if block.carried.is_empty() => self.fall_into(otherwise),
            Some(_) => self.start_else(),
            None => {}
        }
        // Without a branch to it, an end is no meeting of paths, and the state carries on.
        if let Block {
            label: Some(label),
            is_loop: false,
            ..
        } = *self.block(Depth(0))
        {
            self.fall_into(label);
        }
        self.blocks.pop();
    }

    pub(super) fn branch(&mut self, depth: Depth) {
        self.frame.write_back_locals();
        self.carry_and_jump(depth);
        self.reachable = false;
    }

    pub(super) fn branch_if(&mut self, depth: Depth) {
        let condition = self.pop_condition();
        self.frame.write_back_locals();
        if self.has_values_to_move(depth) {
            let stay = self.masm().label();
            self.jump_if(condition.negated(), stay);
            self.carry_and_jump(depth);
            self.masm().bind(stay);
        } else {
            let label = self.label(depth);
            self.jump_if(condition, label);
        }
    }

    pub(super) fn branch_table(&mut self, table: &BrTable) {
        let index = self.pop_integer();
        match index {
            Operand::Imm(index) => {
                return self.branch(*table.targets.get(index as usize).unwrap_or(&table.default));
            }
            _ if table.targets.is_empty() => return self.branch(table.default),
            _ => self.frame.write_back_locals(),
        }

        let mut landings = Vec::new();
        let default = self.table_entry(table.default, &mut landings);
        let entries: Vec<_> = table
            .targets
            .iter()
            .map(|&depth| self.table_entry(depth, &mut landings))
            .collect();
        self.masm().branch32(
            Condition::AboveOrEqual,
            index,
            entries.len() as u32,
            default,
        );
        self.masm().jump_table(index, entries);
        for (depth, landing) in landings {
            self.block(depth).landing = None;
            if check_output(self.masm().instruction_count()).is_err() {
                break;
            }
            self.masm().bind(landing);
            self.carry_and_jump(depth);
        }
        self.reachable = false;
    }

    /// Where a table should send control for a block. New landings are added to the list.
    fn table_entry(&mut self, depth: Depth, landings: &mut Vec<(Depth, Label)>) -> Label {
        if let Some(landing) = self.block(depth).landing {
            return landing;
        }
        if !self.has_values_to_move(depth) {
            return self.label(depth);
        }
        let landing = self.masm().label();
        self.block(depth).landing = Some(landing);
        landings.push((depth, landing));
        landing
    }

    fn block(&mut self, depth: Depth) -> &mut Block<'a> {
        let index = self.blocks.len() - 1 - depth.index();
        &mut self.blocks[index]
    }

    fn label(&mut self, depth: Depth) -> Label {
        let label = self
            .block(depth)
            .label
            .unwrap_or_else(|| self.masm().label());
        *self.block(depth).label.insert(label)
    }

    /// A branch that is decided now if its condition is a constant.
    #[track_caller]
    fn jump_if(&mut self, condition: Predicate, target: Label) {
        match condition {
            Predicate::Compare(
                _,
                relation @ (Condition::Equal | Condition::NotEqual),
                Operand::Imm(value),
                Operand::Imm(0),
            ) => {
                if (value == 0) == (relation == Condition::Equal) {
                    self.masm().jump(target);
                }
            }
            _ => self.masm().branch(condition, target),
        }
    }

    fn has_values_to_move(&mut self, depth: Depth) -> bool {
        match *self.block(depth).carried {
            [] => false,
            [ty] => {
                self.frame.value(self.frame.height() - 1) != Value::Reg(first_register(bank(ty)))
            }
            _ => true,
        }
    }

    /// Moves the top operands to where a block's label wants them. The frame's state stays as it
    /// was, for the path that does not branch.
    fn carry(&mut self, depth: Depth) {
        let Block { base, carried, .. } = *self.block(depth);
        let first = self.frame.height() - carried.len();
        if let [ty] = *carried {
            return self
                .frame
                .load(first_register(bank(ty)), self.frame.value(first));
        }
        // Values only move down, so going upwards overwrites none that is still needed.
        for value in 0..carried.len() {
            self.frame.store(
                self.frame.slot(base + value),
                self.frame.value(first + value),
            );
        }
    }

    fn carry_and_jump(&mut self, depth: Depth) {
        self.carry(depth);
        let label = self.label(depth);
        self.masm().jump(label);
    }

    /// Binds a label of the innermost block, and joins the current path to it.
    fn fall_into(&mut self, label: Label) {
        if self.reachable {
            self.frame.write_back_locals();
            self.carry(Depth(0));
        }
        let Block { base, carried, .. } = *self.block(Depth(0));
        self.arrive(label, base);
        match *carried {
            [ty] => self.frame.push_register(first_register(bank(ty))),
            _ => carried
                .iter()
                .for_each(|&ty| self.frame.push_slot(bank(ty))),
        }
    }

    fn arrive(&mut self, label: Label, base: usize) {
        self.masm().bind(label);
        self.frame.truncate(base);
        self.frame.forget_locals();
        self.reachable = true;
    }
}

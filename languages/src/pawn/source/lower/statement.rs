//! Statements. Each function here says whether control can reach the end of what it compiled.

use super::{CELL, Held, Loop, Lowering};
use crate::pawn::source::{Action, Block, Expr, Kind, Stmt, Storage, VariableId};
use crate::pawn::{FIRST_ARGUMENT, Label, Op as Code};

impl Lowering<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) -> bool {
        self.scoped(|it| it.statements(block))
    }

    fn statements(&mut self, block: &[Stmt]) -> bool {
        let outer_scopes = self.frame.held.heap_scopes;
        block.iter().all(|stmt| {
            if let Action::Declare(id) = stmt.action
                && self.program[id].storage == Storage::Local
                && self.program[id].ty.is_aggregate()
                && self.frame.held.heap_scopes == outer_scopes
            {
                self.run(&[Code::HeapSave]);
                self.frame.held.heap_scopes += 1;
            }
            self.statement(stmt)
        })
    }

    fn scoped(&mut self, compile: impl FnOnce(&mut Self) -> bool) -> bool {
        let held = self.frame.held;
        let ends = compile(self);
        if ends {
            self.release(held);
        }
        self.frame.held = held;
        ends
    }

    /// Gives back all that has been taken beyond `kept`.
    fn release(&mut self, kept: Held) {
        let held = self.frame.held;
        if held.cells > kept.cells {
            self.emit(Code::Stack, &[CELL * (held.cells - kept.cells)]);
        }
        (kept.heap_scopes..held.heap_scopes).for_each(|_| self.run(&[Code::HeapRestore]));
    }

    fn statement(&mut self, stmt: &Stmt) -> bool {
        let Stmt { exprs, blocks, .. } = stmt;
        if !self.frame.fuses {
            self.run(&[Code::Break]);
        }
        match &stmt.action {
            &Action::Declare(id) => self.declare(id, exprs.first()),
            Action::Evaluate => self.effect(&exprs[0]),
            Action::Block => return self.block(&blocks[0]),
            Action::If => {
                let (other, end) = (self.code.label(), self.code.label());
                self.branch(&exprs[0], false, other);
                let then_ends = self.block(&blocks[0]);
                if then_ends && !blocks[1].is_empty() {
                    self.code.jump(Code::Jump, end);
                }
                self.code.bind(other);
                let other_ends = self.block(&blocks[1]);
                self.code.bind(end);
                return then_ends || other_ends;
            }
            Action::While => self.repeat(&exprs[0], None, &blocks[0], true),
            Action::DoWhile => self.repeat(&exprs[0], None, &blocks[0], false),
            Action::For => {
                return self.scoped(|it| {
                    it.statements(&blocks[0]);
                    it.repeat(&exprs[0], exprs.get(1), &blocks[1], true);
                    true
                });
            }
            Action::Switch(values) => self.switch(&exprs[0], values, blocks),
            Action::Break | Action::Continue => {
                if let Some(&Loop { held, next, end }) = self.frame.loops.last() {
                    self.release(held);
                    let target = if stmt.action == Action::Break {
                        end
                    } else {
                        next
                    };
                    self.code.jump(Code::Jump, target);
                }
                return false;
            }
            Action::Return => {
                self.leave(exprs.first().unwrap_or(&Expr::int(0)));
                return false;
            }
        }
        true
    }

    fn effect(&mut self, expr: &Expr) {
        let is_plain_store = self.frame.fuses && expr.kind == Kind::Assign(None);
        let [place, value, ..] = &expr.operands[..] else {
            return self.value(expr);
        };
        if !is_plain_store || self.assign_at_once(place, value).is_none() {
            self.value(expr);
        }
    }

    fn declare(&mut self, id: VariableId, value: Option<&Expr>) {
        let variable = &self.program[id];
        match value {
            _ if variable.is_in_data() => return self.global(id),
            Some(new) if new.kind == Kind::New => self.push_new(new),
            _ if variable.ty.is_aggregate() => self.push_fresh(variable.ty, value),
            _ => self.push(value.unwrap_or(&Expr::int(0))),
        }
        self.frame.held.cells += 1;
        self.addresses[id.0] = -CELL * self.frame.held.cells;
    }

    fn leave(&mut self, value: &Expr) {
        self.value(value);
        if value.ty.is_aggregate() {
            self.emit(Code::LoadSAlt, &[FIRST_ARGUMENT]);
            self.emit(Code::Movs, &[CELL * self.cells(value.ty)]);
            self.run(&[Code::MovePri]);
        }
        if self.frame.held.cells > 0 {
            self.emit(Code::Stack, &[CELL * self.frame.held.cells]);
        }
        self.run(&[Code::Retn]);
    }

    fn repeat(&mut self, test: &Expr, step: Option<&Expr>, body: &[Stmt], tests_first: bool) {
        let [top, next, end] = [(); 3].map(|()| self.code.label());
        self.code.bind(top);
        if tests_first {
            self.branch(test, false, end);
        }
        let held = self.frame.held;
        self.frame.loops.push(Loop { held, next, end });
        self.block(body);
        self.frame.loops.pop();
        self.code.bind(next);
        if let Some(step) = step {
            self.effect(step);
        }
        match tests_first {
            true => self.code.jump(Code::Jump, top),
            false => self.branch(test, true, top),
        }
        self.code.bind(end);
    }

    fn switch(&mut self, subject: &Expr, values: &[Vec<i32>], blocks: &[Block]) {
        self.value(subject);
        let labels: Vec<Label> = blocks.iter().map(|_| self.code.label()).collect();
        let end = self.code.label();
        let arms = || values.iter().zip(labels.iter().copied());
        let cases = arms().flat_map(|(values, label)| values.iter().map(move |&it| (it, label)));
        let default = arms().find(|(values, _)| values.is_empty());
        let default = default.map_or(end, |(_, label)| label);
        let table = self.code.switch(cases.collect(), default);
        for (&label, block) in labels.iter().zip(blocks) {
            self.code.bind(label);
            if self.block(block) {
                self.code.jump(Code::Jump, end);
            }
        }
        self.emit(Code::Casetbl, &[table]);
        self.code.bind(end);
    }
}

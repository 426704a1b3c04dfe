//! Quantifiers.

use super::native::{Header, header};
use super::{AT, COUNT, Compiler, NEXT, TOP, cell, entry};
use crate::term::{Kind, Step, Term};
use std::mem::offset_of;
use tierdiff_languages::regex::Repeat;
use tierdiff_masm::Condition::{AboveOrEqual, Below, BelowOrEqual, Equal, NotEqual};
use tierdiff_masm::{AluOp, Fault, Label, Operand, Size};

impl Compiler<'_> {
    pub(super) fn repeat(&mut self, repeat: &Repeat, body: &Term, fail: Label) -> Label {
        let Kind::Step(step) = &body.kind else {
            return self.general_loop(repeat, body, fail);
        };
        match repeat.min {
            0 => {}
            1 => self.consume(step, fail),
            min => self.consume_up_to(Some(min), step, fail),
        }
        match repeat.max.map(|max| max - repeat.min) {
            Some(0) => fail,
            optional if repeat.greedy => self.greedy_steps(optional, step, fail),
            optional => self.lazy_steps(optional, step, fail),
        }
    }

    /// Consumes this many characters, at least one, and jumps at the first that is missing.
    fn consume_up_to(&mut self, most: Option<u32>, step: &Step, miss: Label) {
        most.inspect(|&most| self.masm.move32(COUNT, most));
        let each = self.masm.here();
        self.consume(step, miss);
        if most.is_some() {
            self.masm.sub32(COUNT, COUNT, 1);
            self.masm.branch32(NotEqual, COUNT, 0, each);
        } else {
            self.masm.jump(each);
        }
    }

    /// Two entries serve all iterations: where the loop began, and where it now ends.
    fn greedy_steps(&mut self, most: Option<u32>, step: &Step, fail: Label) -> Label {
        self.push(&[AT.into(), AT.into()]);
        let stop = self.masm.label();
        self.consume_up_to(most, step, stop);
        self.masm.bind(stop);
        self.masm.store32(entry(0), AT);

        let backward = step.backward;
        let decodes = self.decodes(&step.set) && !self.masm.has_fault(Fault::RegexPairStep);
        let exhausted = self.give_up(2, fail);
        self.defer(move |this| {
            this.masm.load32(AT, entry(0));
            this.masm.branch32(Equal, AT, entry(1), exhausted);
            this.spend_step();
            if decodes {
                this.peek(!backward, exhausted);
                this.decode(!backward);
                this.masm.move32(AT, NEXT);
            } else {
                this.masm.add32(AT, AT, if backward { 1 } else { -1 });
            }
            this.masm.jump(stop);
        })
    }

    /// Two entries serve all iterations: how many more may follow, and where the loop now ends.
    fn lazy_steps(&mut self, most: Option<u32>, step: &Step, fail: Label) -> Label {
        let surplus = u32::from(self.masm.has_fault(Fault::RegexLazyLimit));
        self.push(&[(most.unwrap_or(0) + surplus).into(), AT.into()]);
        let (go_on, exhausted, step) = (self.masm.here(), self.give_up(2, fail), step.clone());
        self.defer(move |this| {
            if most.is_some() {
                this.masm.branch32(Equal, entry(1), 0, exhausted);
                this.masm.alu_in_memory(AluOp::Sub, Size::S32, entry(1), 1);
            }
            this.spend_step();
            this.masm.load32(AT, entry(0));
            this.consume(&step, exhausted);
            this.masm.store32(entry(0), AT);
            this.masm.jump(go_on);
        })
    }

    fn give_up(&mut self, entries: i32, fail: Label) -> Label {
        self.defer(move |this| {
            this.drop_entries(entries);
            this.masm.jump(fail);
        })
    }

    /// The loop's cell counts the iterations begun and has the start of the last. Each iteration
    /// saves that cell and the groups inside, and so does the loop, for an earlier run of itself.
    fn general_loop(&mut self, repeat: &Repeat, body: &Term, fail: Label) -> Label {
        let Repeat {
            min, max, greedy, ..
        } = *repeat;
        let state = self.new_cell();
        let (count, start) = (state, state.offset(4));
        let saved = Vec::from_iter(repeat.groups.clone().map(cell).chain([state]));
        let [head, iterate, body_failed, retry, exit] = [(); 5].map(|()| self.masm.label());

        self.push(&[state.into()]);
        self.masm.store64(state, 0);
        self.masm.bind(head);
        match (greedy, max) {
            (true, None) => {}
            (true, Some(max)) => self.masm.branch32(AboveOrEqual, count, max, exit),
            (false, _) => self.masm.branch32(AboveOrEqual, count, min, exit),
        }
        self.masm.bind(iterate);
        self.spend_step();
        self.masm.branch_ptr(
            Below,
            TOP,
            header(offset_of!(Header, stack_limit)),
            self.stack_full,
        );
        self.push(&Vec::from_iter(saved.iter().copied().map(Operand::from)));
        if !self.masm.has_fault(Fault::RegexStaleCapture) {
            self.unset(repeat.groups.clone());
        }
        // One store, so that the next iteration's load of the whole cell is forwarded from it.
        self.masm.add32(COUNT, count, 1);
        self.masm.lshift64(NEXT, AT, 32);
        self.masm.or64(NEXT, NEXT, COUNT);
        self.masm.store64(state, NEXT);
        let body_retry = self.term(body, body_failed);
        if body.may_be_empty() {
            self.masm.branch32(NotEqual, AT, start, head);
            self.masm.branch32(BelowOrEqual, count, min, head);
            self.masm.jump(body_retry);
        } else {
            self.masm.jump(head);
        }
        self.masm.bind(exit);

        let keeps_position =
            max.is_some_and(|max| max > 1) && self.masm.has_fault(Fault::RegexIndexRestore);
        self.defer_at(body_failed, move |this| {
            if !keeps_position {
                this.masm.load32(AT, start);
            }
            for (depth, &cell) in (0..).zip(saved.iter().rev()) {
                this.masm.store64(cell, entry(depth));
            }
            this.drop_entries(saved.len() as i32);
            if greedy {
                this.masm.branch32(AboveOrEqual, count, min, exit);
            }
            this.masm.jump(retry);
        });
        self.defer_at(retry, move |this| {
            this.masm.branch32(NotEqual, count, 0, body_retry);
            this.masm.store64(state, entry(0));
            this.drop_entries(1);
            this.masm.jump(fail);
        });
        if greedy {
            return retry;
        }
        self.push(&[AT.into()]);
        self.defer(move |this| {
            this.masm.load32(AT, entry(0));
            this.drop_entries(1);
            max.inspect(|&max| this.masm.branch32(AboveOrEqual, count, max, retry));
            this.masm.jump(iterate);
        })
    }
}

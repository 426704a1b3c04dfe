//! Every term but loops.

use super::native::{Header, header};
use super::{
    AT, CHAR, COUNT, Compiler, LENGTH, NEXT, STEPS, SUBJECT, TABLES, TEMP, TOP, cell, entry,
};
use crate::machine::UNSET;
use crate::set::CharSet;
use crate::subject::Comparison;
use crate::term::{Kind, Step, Term};
use smallvec::SmallVec;
use std::mem::offset_of;
use std::ops::Range;
use tierdiff_masm::Condition::{Above, AboveOrEqual, Below, Equal, GreaterOrEqual, NotEqual};
use tierdiff_masm::{Address, Bank, Fault, Label, NativeArgument, Operand, Predicate};

impl Compiler<'_> {
    /// Emits a term that jumps to `fail` if it cannot match. Returns where it tries again.
    pub(super) fn term(&mut self, term: &Term, fail: Label) -> Label {
        let outer = self.node;
        self.set_node(term.node);
        let mut retry = fail;
        match &term.kind {
            Kind::Step(step) => self.consume(step, fail),
            Kind::Edge(step) => self.edge(step, fail),
            Kind::Boundary { word, negated } => self.boundary(word, *negated, fail),
            Kind::Reference { group, how } => self.reference(cell(*group), *how, fail),
            Kind::Capture {
                group,
                backward,
                body,
            } => {
                let [opening, closing] =
                    [*backward, !*backward].map(|end| cell(*group).offset(4 * i32::from(end)));
                let opened = self.mark(opening, fail);
                let matched = self.term(body, opened);
                retry = self.mark(closing, matched);
            }
            Kind::Look {
                negated,
                groups,
                body,
            } => retry = self.look(*negated, groups.clone(), body, fail),
            Kind::Repeat(repeat, body) => retry = self.repeat(repeat, body, fail),
            Kind::Sequence(terms) => retry = self.sequence(terms, fail),
            Kind::Alternatives(terms) => retry = self.alternatives(terms, fail),
        }
        self.set_node(outer);
        retry
    }

    fn sequence(&mut self, mut terms: &[Term], mut retry: Label) -> Label {
        while let [first, rest @ ..] = terms {
            let steps = terms.iter().map_while(|term| match &term.kind {
                Kind::Step(step) if !self.decodes(&step.set) => Some(step),
                _ => None,
            });
            let run: SmallVec<[&Step; 8]> = steps.collect();
            if run.len() > 1 {
                self.consume_run(&run, retry);
                terms = &terms[run.len()..];
            } else {
                retry = self.term(first, retry);
                terms = rest;
            }
        }
        retry
    }

    /// Leaves the position on the stack, and above all else where the alternative that matched
    /// tries again.
    fn alternatives(&mut self, terms: &[Term], fail: Label) -> Label {
        let done = self.masm.label();
        self.push(&[AT.into()]);
        for (index, term) in terms.iter().enumerate() {
            let next = self.masm.label();
            let retry = self.term(term, next);
            self.masm.label_address(TEMP, retry);
            self.push(&[TEMP.into()]);
            if index + 1 < terms.len() {
                self.masm.jump(done);
                self.masm.bind(next);
                self.masm.load32(AT, entry(0));
            } else {
                self.defer_at(next, move |this| {
                    this.drop_entries(1);
                    this.masm.jump(fail);
                });
            }
        }
        self.masm.bind(done);
        self.defer(|this| {
            this.spend_step();
            this.drop_entries(1);
            this.masm.jump_to(entry(-1));
        })
    }

    /// Stores the position in a slot that was unset, and unsets it on the way back.
    fn mark(&mut self, slot: Address, fail: Label) -> Label {
        self.masm.store32(slot, AT);
        self.defer(move |this| {
            this.masm.store32(slot, UNSET);
            this.masm.jump(fail);
        })
    }

    pub(super) fn unset(&mut self, groups: Range<u32>) {
        groups.for_each(|group| self.masm.store64(cell(group), -1));
    }

    /// Nothing comes back into a lookaround, so its cells need no saving, and its entries go.
    fn look(&mut self, negated: bool, groups: Range<u32>, body: &Term, fail: Label) -> Label {
        let (position, top) = (self.new_cell(), self.new_cell());
        self.masm.store32(position, AT);
        self.masm.store_ptr(top, TOP);
        let mismatch = if negated { self.masm.label() } else { fail };
        self.term(body, mismatch);
        self.masm.load_ptr(TOP, top);
        let undo = move |this: &mut Self| {
            if !this.masm.has_fault(Fault::RegexLookCapture) {
                this.unset(groups);
            }
            this.masm.jump(fail);
        };
        let retry = if negated {
            undo(self);
            self.masm.bind(mismatch);
            fail
        } else {
            self.defer(undo)
        };
        self.masm.load32(AT, position);
        retry
    }

    fn edge(&mut self, step: &Step, fail: Label) {
        let holds = self.masm.label();
        if step.set.spans().is_empty() {
            let edge: Operand = if step.backward {
                0.into()
            } else {
                LENGTH.into()
            };
            self.masm.branch32(NotEqual, AT, edge, fail);
        } else {
            self.peek(step.backward, holds);
            self.branch_unless_in(&step.set, fail);
        }
        self.masm.bind(holds);
    }

    fn boundary(&mut self, word: &CharSet, negated: bool, fail: Label) {
        self.masm.move32(COUNT, i32::from(negated));
        for backward in [true, false] {
            let other = self.masm.label();
            self.peek(backward, other);
            self.branch_unless_in(word, other);
            self.masm.xor32(COUNT, COUNT, 1);
            self.masm.bind(other);
        }
        self.masm.branch32(Equal, COUNT, 0, fail);
    }

    fn reference(&mut self, group: Address, how: Comparison, fail: Label) {
        let (start, end, done) = (group, group.offset(4), self.masm.label());
        self.masm.load32(NEXT, start);
        self.masm.branch32(Equal, NEXT, UNSET, done);
        // An unset end is negative.
        self.masm.branch32(GreaterOrEqual, NEXT, end, done);
        if how.ignore_case || self.pairs {
            self.compare_by_call(group, how, fail);
        } else {
            self.compare_units(end, how.backward, fail);
        }
        self.masm.bind(done);
    }

    /// Compares from [`NEXT`] up to `end`, which is later.
    fn compare_units(&mut self, end: Address, backward: bool, fail: Label) {
        self.masm.sub32(TEMP, end, NEXT);
        if backward {
            self.masm.branch32(Below, AT, TEMP, fail);
            self.masm.sub32(AT, AT, TEMP);
            self.masm.move32(COUNT, AT);
        } else {
            self.masm.add32(TEMP, TEMP, AT);
            let is_strict = self.masm.has_fault(Fault::RegexReferenceEnd);
            self.masm.branch32(
                if is_strict { AboveOrEqual } else { Above },
                TEMP,
                LENGTH,
                fail,
            );
            self.masm.move32(COUNT, AT);
            self.masm.move32(AT, TEMP);
        }
        let each = self.masm.here();
        self.load_unit(CHAR, self.unit(NEXT, 0));
        let differs = Predicate::Compare(
            self.unit_size(),
            NotEqual,
            CHAR.into(),
            self.unit(COUNT, 0).into(),
        );
        self.masm.branch(differs, fail);
        self.masm.add32(COUNT, COUNT, 1);
        self.masm.add32(NEXT, NEXT, 1);
        self.masm.branch32(Below, NEXT, end, each);
    }

    fn compare_by_call(&mut self, group: Address, how: Comparison, fail: Label) {
        let mode = super::native::mode_bits(how, self.wide);
        let arguments: [Operand; 5] = [
            SUBJECT.into(),
            LENGTH.into(),
            group.into(),
            AT.into(),
            mode.into(),
        ];
        let (steps, function) = (
            header(offset_of!(Header, steps)),
            header(offset_of!(Header, skip_copy)),
        );
        self.masm.store64(steps, STEPS);
        self.masm.call_native(
            self.convention,
            function,
            &arguments.map(NativeArgument::Integer),
            &[Bank::Gpr],
        );
        self.masm.load64(STEPS, steps);
        self.masm
            .load_ptr(TABLES, header(offset_of!(Header, tables)));
        self.masm.branch32(Equal, CHAR, UNSET, fail);
        self.masm.move32(AT, CHAR);
    }
}

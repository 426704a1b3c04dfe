//! The function around a pattern's code, which tries one start after another.

use super::characters::{LEADS, TRAILS};
use super::native::{Header, Status, header};
use super::prefix::{Skip, best_skip};
use super::{AT, CHAR, Compiler, LENGTH, Needs, STATE, STEPS, SUBJECT, TABLES, TEMP, TOP, cell};
use crate::set::CharSet;
use crate::term::{Kind, Lowered, Term};
use std::mem::offset_of;
use tierdiff_jit_common::Convention;
use tierdiff_masm::Condition::{AboveOrEqual, Below, Equal, GreaterOrEqual};
use tierdiff_masm::{Bank, Gpr, Label, MacroAssembler, NativeArgument};

/// The source of the code that belongs to no term.
const NO_NODE: u32 = u32::MAX;

/// Emits a function from a pointer to a [`Header`] to a [`Status`].
pub fn emit(
    masm: &mut MacroAssembler,
    pattern: &Lowered,
    wide: bool,
    convention: Convention,
) -> Needs {
    let mut compiler = Compiler {
        convention: convention.description(),
        wide,
        pairs: wide && pattern.unicode,
        needs: Needs {
            tables: Vec::new(),
            cells: pattern.groups,
            stack_bytes: 0,
        },
        node: NO_NODE,
        deferred: Vec::with_capacity(16),
        out_of_steps: masm.label(),
        stack_full: masm.label(),
        masm,
    };
    compiler.function(pattern);
    compiler.needs
}

/// Whether every match starts at the start of the subject.
fn is_anchored(term: &Term) -> bool {
    match &term.kind {
        Kind::Edge(step) => step.backward && step.set.spans().is_empty(),
        Kind::Capture { body, .. } => is_anchored(body),
        Kind::Sequence(terms) => terms.first().is_some_and(is_anchored),
        Kind::Alternatives(terms) => terms.iter().all(is_anchored),
        _ => false,
    }
}

impl Compiler<'_> {
    fn function(&mut self, pattern: &Lowered) {
        self.set_node(NO_NODE);
        let frame = self
            .masm
            .enter_native(self.convention, &[Bank::Gpr], &[Bank::Gpr]);
        let NativeArgument::Integer(state) = frame.arguments[0] else {
            unreachable!("the parameter is an integer");
        };
        self.masm.move_ptr(STATE, state);
        for (register, field) in [
            (SUBJECT, offset_of!(Header, subject)),
            (LENGTH, offset_of!(Header, length)),
            (AT, offset_of!(Header, start)),
            (TOP, offset_of!(Header, stack_top)),
            (TABLES, offset_of!(Header, tables)),
            (STEPS, offset_of!(Header, steps)),
        ] {
            self.masm.load64(register, header(field));
        }

        let no_match = self.masm.label();
        let fail = if pattern.sticky || is_anchored(&pattern.root) {
            no_match
        } else {
            self.each_start(&pattern.root, no_match)
        };
        self.masm.store32(cell(0), AT);
        self.term(&pattern.root, fail);
        self.masm.store32(cell(0).offset(4), AT);
        self.masm.move32(Gpr::Rax, Status::MATCH);
        let leave = self.masm.here();
        self.masm.return_native(&frame);

        for (label, status) in [
            (no_match, Status::NO_MATCH),
            (self.out_of_steps, Status::OUT_OF_STEPS),
            (self.stack_full, Status::STACK_FULL),
        ] {
            self.masm.bind(label);
            self.masm.move32(Gpr::Rax, status);
            self.masm.jump(leave);
        }
        self.emit_deferred();
    }

    /// Goes on at the first start that is worth trying. Returns where to look for the next.
    fn each_start(&mut self, root: &Term, no_match: Label) -> Label {
        let [next, advance, first] = [(); 3].map(|()| self.masm.label());
        self.masm.jump(first);
        self.masm.bind(next);
        self.masm.load32(AT, cell(0));
        self.masm.branch32(AboveOrEqual, AT, LENGTH, no_match);
        self.masm.bind(advance);
        self.masm.add32(AT, AT, 1);
        self.masm.bind(first);
        if let Some(skip) = best_skip(root, self.last_character()) {
            self.skip_ahead(&skip, no_match);
        }
        if self.pairs {
            let whole = self.masm.label();
            self.peek(false, whole);
            self.branch_unless_in(&CharSet::of(&[TRAILS]), whole);
            self.peek(true, whole);
            self.branch_if_in(CHAR, &[LEADS], advance);
            self.masm.bind(whole);
        }
        next
    }

    fn skip_ahead(&mut self, skip: &Skip, no_match: Label) {
        let (member, found) = (self.table(&skip.table), self.masm.label());
        self.masm.sub64(TEMP, LENGTH, skip.offset);
        self.masm.branch64(GreaterOrEqual, AT, TEMP, no_match);
        let each = self.masm.here();
        // The low byte of a unit comes first.
        self.masm.zero_extend8(CHAR, self.unit(AT, skip.offset));
        self.masm.branch8(Equal, member, 1, found);
        self.masm.add32(AT, AT, skip.stride);
        self.masm.branch32(Below, AT, TEMP, each);
        self.masm.jump(no_match);
        self.masm.bind(found);
    }
}

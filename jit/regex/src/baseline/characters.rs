//! Reading characters, and testing them against sets.

use super::{AT, CHAR, Compiler, LENGTH, NEXT, TEMP};
use crate::set::{CharSet, LAST_CODE_POINT, Span};
use crate::term::Step;
use smallvec::SmallVec;
use tierdiff_masm::Condition::{Above, AboveOrEqual, Below, BelowOrEqual, Equal, NotEqual};
use tierdiff_masm::{Address, Fault, Gpr, Label, Predicate, Sign, Size, Width};

pub const LEADS: Span = (0xd800, 0xdbff);
pub const TRAILS: Span = (0xdc00, 0xdfff);
/// Up to this many spans, comparing with each is as fast as a table.
const FEW_SPANS: usize = 2;

/// Holds if the register is in the span. It may first need [`TEMP`], for the distance from its start.
fn in_span(compiler: &mut Compiler<'_>, value: Gpr, (first, last): Span) -> Predicate {
    let compare = |condition, left: Gpr, right: u32| {
        Predicate::Compare(Size::S32, condition, left.into(), right.into())
    };
    match first {
        _ if first == last => compare(Equal, value, first),
        0 => compare(BelowOrEqual, value, last),
        _ => {
            compiler
                .masm
                .lea32(TEMP, Address::new(value, -(first as i32)));
            compare(BelowOrEqual, TEMP, last - first)
        }
    }
}

impl Compiler<'_> {
    pub(super) fn last_character(&self) -> u32 {
        match (self.pairs, self.wide) {
            (true, _) => LAST_CODE_POINT,
            (false, true) => 0xffff,
            (false, false) => 0xff,
        }
    }

    pub(super) fn decodes(&self, set: &CharSet) -> bool {
        self.pairs && set.needs_pairs()
    }

    #[track_caller]
    pub(super) fn load_unit(&mut self, into: Gpr, from: Address) {
        let size = self.unit_size();
        self.masm
            .extend(size, Sign::Unsigned, Width::W32, into, from);
    }

    #[track_caller]
    pub(super) fn branch_at_edge(&mut self, index: Gpr, backward: bool, target: Label) {
        if backward {
            self.masm.branch32(Equal, index, 0, target);
        } else {
            self.masm.branch32(AboveOrEqual, index, LENGTH, target);
        }
    }

    /// Loads [`CHAR`] with the code unit next to the position, or jumps if there is none.
    pub(super) fn peek(&mut self, backward: bool, at_edge: Label) {
        self.branch_at_edge(AT, backward, at_edge);
        self.load_unit(CHAR, self.unit(AT, -i32::from(backward)));
    }

    /// Makes the code unit in [`CHAR`] a code point, and [`NEXT`] the position beyond it.
    pub(super) fn decode(&mut self, backward: bool) {
        let (direction, near, far) = if backward {
            (-1, TRAILS, LEADS)
        } else {
            (1, LEADS, TRAILS)
        };
        let done = self.masm.label();
        let other_half = self.defer(move |this| {
            this.branch_at_edge(NEXT, backward, done);
            this.load_unit(TEMP, this.unit(NEXT, -i32::from(backward)));
            // The test leaves the ten bits of the other half in TEMP.
            let is_half = in_span(this, TEMP, far);
            this.masm.branch(is_half.negated(), done);
            this.masm.sub32(CHAR, CHAR, near.0);
            let high_bits = if backward { TEMP } else { CHAR };
            this.masm.lshift32(high_bits, high_bits, 10);
            this.masm.add32(CHAR, CHAR, TEMP);
            this.masm.add32(CHAR, CHAR, 0x10000);
            this.masm.add32(NEXT, NEXT, direction);
            this.masm.jump(done);
        });
        self.masm.add32(NEXT, AT, direction);
        let is_half = in_span(self, CHAR, near);
        self.masm.branch(is_half, other_half);
        self.masm.bind(done);
    }

    /// Moves past one character of the set, or jumps with the position as it was.
    pub(super) fn consume(&mut self, step: &Step, miss: Label) {
        self.peek(step.backward, miss);
        if self.decodes(&step.set) {
            self.decode(step.backward);
            self.branch_unless_in(&step.set, miss);
            self.masm.move32(AT, NEXT);
        } else {
            self.branch_unless_in(&step.set, miss);
            self.masm.add32(AT, AT, if step.backward { -1 } else { 1 });
        }
    }

    /// Matches steps of one code unit each, all in one direction, after one check of the length.
    pub(super) fn consume_run(&mut self, steps: &[&Step], miss: Label) {
        let (count, backward) = (steps.len() as i32, steps[0].backward);
        if backward {
            self.masm.branch32(Below, AT, count, miss);
        } else {
            self.masm.add32(TEMP, AT, count);
            self.masm.branch32(Above, TEMP, LENGTH, miss);
        }
        let clipped = steps
            .iter()
            .map(|step| step.set.within(0, self.last_character()));
        let mut sets: SmallVec<[CharSet; 4]> = clipped.collect();
        if backward {
            sets.reverse();
        }
        let first = if backward { -count } else { 0 };
        let mut done = 0;
        while done < sets.len() {
            let place = self.unit(AT, first + done as i32);
            done += self
                .compare_merged(&sets[done..], place, miss)
                .unwrap_or_else(|| {
                    self.load_unit(CHAR, place);
                    self.branch_unless_in(&sets[done], miss);
                    1
                });
        }
        self.masm
            .add32(AT, AT, if backward { -count } else { count });
    }

    /// Tests as many of the sets as one comparison of up to eight bytes can, and counts them.
    fn compare_merged(&mut self, sets: &[CharSet], place: Address, miss: Label) -> Option<usize> {
        let unit = self.unit_size();
        let fitting = sets.iter().take(8 / usize::from(unit.bytes()));
        let mut units: SmallVec<[_; 8]> = fitting.map_while(value_and_mask).collect();
        units.truncate(1 << units.len().checked_ilog2()?);
        if self.masm.has_fault(Fault::RegexCaseMask) && units.iter().any(|unit| unit.1 == 0x20) {
            units
                .iter_mut()
                .for_each(|unit| *unit = (unit.0 | 0x20, unit.1 | 0x20));
        }
        let join = |part: fn(&(u32, u32)) -> u32| {
            let parts = units.iter().rev().map(part);
            parts.fold(0, |all, part| all << unit.bits() | i64::from(part))
        };
        let (value, mask) = (join(|unit| unit.0), join(|unit| unit.1));
        let size = [Size::S8, Size::S16, Size::S32, Size::S64]
            [unit as usize + units.len().ilog2() as usize];
        if mask == 0 {
            self.masm.branch(
                Predicate::Compare(size, NotEqual, place.into(), value.into()),
                miss,
            );
        } else if size == Size::S64 {
            self.masm.or64(CHAR, place, mask);
            self.masm.branch64(NotEqual, CHAR, value, miss);
        } else {
            self.masm
                .extend(size, Sign::Unsigned, Width::W64, CHAR, place);
            self.masm.or32(CHAR, CHAR, mask);
            self.masm.branch32(NotEqual, CHAR, value, miss);
        }
        Some(units.len())
    }

    /// Jumps unless [`CHAR`] is in the set.
    pub(super) fn branch_unless_in(&mut self, set: &CharSet, miss: Label) {
        let last = self.last_character();
        let (inside, outside) = (set.within(0, last), set.complement().within(0, last));
        let latin1 = inside.within(0, 0xff);
        if outside.spans().len() <= inside.spans().len().min(FEW_SPANS) {
            return self.branch_if_in(CHAR, outside.spans(), miss);
        }
        let hit = self.masm.label();
        match inside.spans() {
            [] => self.masm.jump(miss),
            _ if latin1.spans().len() > FEW_SPANS => {
                if last > 0xff {
                    let beyond_table = self.defer(move |this| {
                        this.branch_if_in(CHAR, outside.within(0x100, last).spans(), miss);
                        this.masm.jump(hit);
                    });
                    self.masm.branch32(Above, CHAR, 0xff, beyond_table);
                }
                let mut members = [0; 256];
                for &(first, last) in latin1.spans() {
                    members[first as usize..=last as usize].fill(1);
                }
                let member = self.table(&members);
                self.masm.branch8(Equal, member, 0, miss);
            }
            [others @ .., last] => {
                self.branch_if_in(CHAR, others, hit);
                let is_member = in_span(self, CHAR, *last);
                self.masm.branch(is_member.negated(), miss);
            }
        }
        self.masm.bind(hit);
    }

    /// Jumps if the register is in one of the spans, which it searches by halves.
    pub(super) fn branch_if_in(&mut self, value: Gpr, spans: &[Span], target: Label) {
        if spans.len() <= 2 * FEW_SPANS {
            for &span in spans {
                let is_member = in_span(self, value, span);
                self.masm.branch(is_member, target);
            }
            return;
        }
        let (lower, upper) = spans.split_at(spans.len() / 2);
        let (in_upper, done) = (self.masm.label(), self.masm.label());
        self.masm
            .branch32(AboveOrEqual, value, upper[0].0, in_upper);
        self.branch_if_in(value, lower, target);
        self.masm.jump(done);
        self.masm.bind(in_upper);
        self.branch_if_in(value, upper, target);
        self.masm.bind(done);
    }
}

/// For one character, or two that differ in one bit: the set is all c with `c | mask == value`.
fn value_and_mask(set: &CharSet) -> Option<(u32, u32)> {
    let (a, b) = match *set.spans() {
        [(a, b)] if b - a <= 1 => (a, b),
        [(a, a_end), (b, b_end)] if a == a_end && b == b_end => (a, b),
        _ => return None,
    };
    ((a ^ b).count_ones() <= 1).then_some((a | b, a ^ b))
}

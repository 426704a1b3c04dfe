//! Tier `baseline`: machine code, in one pass over the terms.
//!
//! As in Yarr, where a failure goes is known while compiling. Each term is given the label to jump
//! to when it cannot match, and returns the label at which it tries its next way of matching; a
//! term with only one way returns the label that it was given. At either label the position is
//! lost, and the backtracking stack and the slots are as that term left them.

mod characters;
mod loops;
mod native;
mod prefix;
mod search;
mod terms;

pub use native::{Code, Native};
pub use search::emit;

use native::Header;
use tierdiff_masm::{
    Address, CallingConvention, Condition, Gpr, Label, MacroAssembler, Operand, Scale, Size, Source,
};

// These five are kept by the callee in both conventions.
const SUBJECT: Gpr = Gpr::Rbx;
/// An index of a code unit, never past [`LENGTH`].
const AT: Gpr = Gpr::R12;
const LENGTH: Gpr = Gpr::R13;
/// The newest entry of the backtracking stack, which grows down.
const TOP: Gpr = Gpr::R14;
/// The [`Header`], which the slots follow.
const STATE: Gpr = Gpr::R15;
// These two are in the header during a call.
const TABLES: Gpr = Gpr::R8;
const STEPS: Gpr = Gpr::R9;
// These hold nothing from one term to the next.
const CHAR: Gpr = Gpr::Rax;
const TEMP: Gpr = Gpr::Rcx;
const NEXT: Gpr = Gpr::Rdx;
const COUNT: Gpr = Gpr::Rsi;

/// The [`Source::unit`] of the code that follows the main path.
pub const OUT_OF_LINE: u32 = 1;
const ENTRY_BYTES: i32 = 8;

type Deferred<'a> = Box<dyn FnOnce(&mut Compiler<'a>) + 'a>;

struct Compiler<'a> {
    masm: &'a mut MacroAssembler,
    convention: &'static CallingConvention,
    /// Whether a code unit has two bytes.
    wide: bool,
    /// Whether a character may have two code units.
    pairs: bool,
    needs: Needs,
    /// The term being compiled.
    node: u32,
    deferred: Vec<(u32, Label, Deferred<'a>)>,
    out_of_steps: Label,
    stack_full: Label,
}

/// What code needs in order to run.
pub struct Needs {
    /// Tables of 256 bytes, end to end.
    tables: Vec<u8>,
    /// Pairs of 32-bit slots: one for each group, then those of loops and lookarounds.
    cells: u32,
    /// All that the code pushes. Only a loop can push more, and each iteration checks for this much.
    stack_bytes: usize,
}

/// The two slots of a cell are its halves.
fn cell(number: u32) -> Address {
    Address::new(STATE, (size_of::<Header>() as u32 + 8 * number) as i32)
}

fn entry(depth: i32) -> Address {
    Address::new(TOP, ENTRY_BYTES * depth)
}

impl<'a> Compiler<'a> {
    fn set_node(&mut self, node: u32) {
        self.node = node;
        self.masm.set_source(Source {
            unit: 0,
            operation: node,
        });
    }

    /// Emits code at `label`, after the main path. It must end in a jump.
    fn defer_at(&mut self, label: Label, emit: impl FnOnce(&mut Self) + 'a) {
        self.deferred.push((self.node, label, Box::new(emit)));
    }

    /// As [`Self::defer_at`], at a new label.
    fn defer(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> Label {
        let label = self.masm.label();
        self.defer_at(label, emit);
        label
    }

    fn emit_deferred(&mut self) {
        while let Some((node, label, emit)) = self.deferred.pop() {
            self.node = node;
            self.masm.set_source(Source {
                unit: OUT_OF_LINE,
                operation: node,
            });
            self.masm.bind(label);
            emit(self);
        }
    }

    fn new_cell(&mut self) -> Address {
        self.needs.cells += 1;
        cell(self.needs.cells - 1)
    }

    /// The address of the byte that [`CHAR`] picks in a table.
    fn table(&mut self, bytes: &[u8; 256]) -> Address {
        let tables = &mut self.needs.tables;
        let recent = tables.as_chunks().0.iter().enumerate().rev().take(8);
        let known = recent
            .filter(|table| table.1 == bytes)
            .map(|table| 256 * table.0)
            .next();
        let offset = known.unwrap_or_else(|| {
            tables.extend(bytes);
            tables.len() - 256
        });
        Address::indexed(TABLES, CHAR, Scale::One, offset as i32)
    }

    /// Pushes the values in order, so that the last is `entry(0)`.
    #[track_caller]
    fn push(&mut self, values: &[Operand]) {
        let bytes = ENTRY_BYTES * values.len() as i32;
        self.needs.stack_bytes += bytes as usize;
        self.masm.sub_ptr(TOP, TOP, bytes);
        for (depth, &value) in (0..).zip(values.iter().rev()) {
            self.masm.store64(entry(depth), value);
        }
    }

    #[track_caller]
    fn drop_entries(&mut self, count: i32) {
        self.masm.add_ptr(TOP, TOP, ENTRY_BYTES * count);
    }

    #[track_caller]
    fn spend_step(&mut self) {
        self.masm.sub64(STEPS, STEPS, 1);
        self.masm
            .branch64(Condition::Equal, STEPS, 0, self.out_of_steps);
    }

    fn unit_size(&self) -> Size {
        if self.wide { Size::S16 } else { Size::S8 }
    }

    /// The address of the code unit that is `offset` units from `index`.
    fn unit(&self, index: Gpr, offset: i32) -> Address {
        let scale = if self.wide { Scale::Two } else { Scale::One };
        Address::indexed(
            SUBJECT,
            index,
            scale,
            offset * i32::from(self.unit_size().bytes()),
        )
    }
}

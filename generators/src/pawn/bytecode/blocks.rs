//! The instructions that write many cells.

use super::arrays::Array;
use super::builder::{Builder, Reg};
use super::cells::Home;
use tierdiff_languages::pawn::{Format, Op};

impl Builder<'_, '_> {
    /// The address of new cells of the data, which all differ.
    pub fn template(&mut self, cells: i32) -> i32 {
        let (first, step) = (self.choices.cell(), self.choices.bits() as i32 | 1);
        self.plugin.add_cells(&Vec::from_iter(
            (0..cells).map(|cell| first.wrapping_add(step.wrapping_mul(cell))),
        ))
    }

    /// Writes all of an array.
    pub fn initialise(&mut self, array: Array) {
        match self.choices.below(4) {
            0 | 1 if self.plugin.format.has(Format::DIRECT_ARRAYS) => {
                let copied = self.choices.indices(array.cells)[0];
                let template = self.template(copied);
                self.initarray(array.home, [template, 0, copied, array.cells - copied]);
                self.observe_cells(array, [copied - 1, copied]);
            }
            0 | 2 => self.fill(array, 0, 4 * array.cells),
            _ => self.copy_into(array, 0, 4 * array.cells),
        }
    }

    /// Writes all of an array of two dimensions, with its index vector.
    pub fn initialise_rows(&mut self, home: Home, rows: i32, columns: i32) {
        let distances = Vec::from_iter((0..rows).map(|row| 4 * (rows + row * columns)));
        let (template, copied) = (
            self.plugin.add_cells(&distances),
            self.choices.indices(rows * columns)[0],
        );
        self.template(copied);
        self.initarray(home, [template, rows, copied, rows * columns - copied]);
    }

    fn initarray(&mut self, home: Home, [template, vectors, copied, filled]: [i32; 4]) {
        let (base, value) = (
            self.any_register(),
            if filled > 0 { self.choices.cell() } else { 0 },
        );
        if base == Reg::Pri {
            self.load_any(Reg::Alt);
        }
        self.load_address(base, home);
        self.emit_for(
            base,
            [Op::InitarrayPri, Op::InitarrayAlt],
            &[template, vectors, copied, filled, value],
        );
        self.glance(Reg::Alt);
    }

    fn fill(&mut self, array: Array, start: i32, bytes: i32) {
        self.address_in(Reg::Alt, array, start);
        self.load_any(Reg::Pri);
        self.emit(Op::Fill, &[bytes]);
        self.glance(Reg::Pri);
    }

    fn copy_into(&mut self, array: Array, start: i32, bytes: i32) {
        // Two arrays of one length may be the same row of a third.
        let is_apart = |other: Array| {
            other.home != array.home && other.cells != array.cells && 4 * other.cells >= bytes
        };
        let mut source = array;
        match self.choices.any_that(&self.routine.arrays, is_apart) {
            Some(other) => source = other,
            None => {
                source.cells = bytes / 4 + 2;
                source.home = Home::Global(self.template(source.cells));
            }
        }
        let from = self
            .choices
            .pick(&[0, 0, 0, 1, 4])
            .min(4 * source.cells - bytes.max(1));
        self.address_in(Reg::Alt, array, start);
        self.address_in(Reg::Pri, source, from);
        self.emit(Op::Movs, &[bytes]);
    }

    /// Writes part of an array, and looks at the cells on both sides of each end.
    pub fn block_statement(&mut self, array: Array) {
        let size = 4 * array.cells;
        let alignment = if self.choices.percent(65) { !3 } else { !0 };
        let start = self.choices.few(0, size as usize - 1) as i32 & alignment;
        let bytes = self.choices.indices(size - start)[0] & alignment;
        if self.choices.percent(50) {
            self.fill(array, start, bytes)
        } else {
            self.copy_into(array, start, bytes)
        }
        let (first, end) = (start / 4, (start + bytes) / 4);
        self.observe_cells(array, [first - 1, first, end - 1, end]);
    }
}

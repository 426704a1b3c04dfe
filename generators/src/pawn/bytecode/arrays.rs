//! Arrays: where they live, how they come and go, and access to their elements.

use super::builder::{Builder, LANES, Lanes, Reg};
use super::cells::{Home, Variable};
use tierdiff_languages::pawn::{Format, Op};

/// Cells that all hold numbers.
#[derive(Clone, Copy)]
pub struct Array {
    /// Its first cell.
    pub home: Home,
    pub cells: i32,
    /// What was last stored in it, which stands for whatever is read.
    pub estimate: Lanes,
}

/// What gives the heap back, if that is not done by scopes.
#[derive(Clone, Copy)]
pub enum Release {
    Nothing,
    Bytes(i32),
    Tracker,
}

impl Builder<'_, '_> {
    fn has_scopes(&self) -> bool {
        self.plugin.format.has(Format::HEAP_SCOPES)
    }

    /// Pushes HEA, and gives the cell.
    pub fn push_heap_end(&mut self) -> i32 {
        if self.has_scopes() {
            self.emit(Op::Heap, &[0]);
        } else {
            self.emit(Op::Heap, &[4]);
            self.emit(Op::Heap, &[-4]);
        }
        self.push_register(Reg::Alt)
    }

    /// Observes how far HEA is from what was pushed to `cell`, and pops that.
    pub fn observe_heap_since(&mut self, cell: i32) {
        let now = self.push_heap_end();
        self.observe_distance(now, cell);
        self.drop_to(cell + 4);
    }

    /// Makes an array for the statements that follow, and then releases it.
    pub fn array_scope(&mut self) {
        let heap = self.choices.percent(30).then(|| self.push_heap_end());
        let (top, older) = (self.routine.top, self.routine.arrays.len());
        let release = self.open_array();
        for _ in 0..self.choices.few(1, 3) {
            self.array_statement();
        }
        if self.budget > 0 && self.choices.percent(60) {
            if self.choices.percent(50) {
                self.budget -= 1;
                self.array_scope();
            } else {
                self.block();
            }
        }
        for array in self.routine.arrays.split_off(older) {
            let middle = self.choices.below(array.cells as usize) as i32;
            self.observe_cells(array, [0, middle, array.cells - 1]);
        }
        self.drop_to(top);
        let kept = self.choices.percent(30).then(|| self.load_any(Reg::Pri));
        match release {
            _ if self.has_scopes() => self.emit(Op::HeapRestore, &[]),
            Release::Nothing => {}
            Release::Bytes(bytes) => self.emit(Op::Heap, &[-bytes]),
            Release::Tracker => self.emit(Op::TrkPop, &[]),
        }
        if kept.is_some() {
            self.observe(Reg::Pri);
        }
        heap.into_iter()
            .for_each(|cell| self.observe_heap_since(cell));
    }

    /// Opens a heap scope, where there are such, and adds one or two arrays.
    pub fn open_array(&mut self) -> Release {
        if self.has_scopes() {
            self.emit(Op::HeapSave, &[]);
        }
        let (short, long) = (self.choices.between(1, 8), self.choices.between(15, 42));
        let cells = self.choices.pick(&[short, short, long]) as i32;
        let (home, release, is_set) = match self.choices.below(7) {
            // The cell to spare keeps a store that is too wide from spoiling another kernel.
            0 => (
                Home::Global(self.template(cells + 1)),
                Release::Nothing,
                true,
            ),
            1 => {
                self.emit(Op::Stack, &[-4 * cells]);
                (Home::Frame(self.routine.top), Release::Nothing, false)
            }
            2 | 3 => {
                let (cell, release) = self.allocate(cells);
                (Home::Reference(cell), release, false)
            }
            4 => {
                let is_zeroed = self.generate(&[cells]);
                (
                    Home::Reference(self.routine.top),
                    Release::Tracker,
                    is_zeroed,
                )
            }
            _ => return self.open_rows(),
        };
        self.add_array(home, cells, is_set);
        release
    }

    fn add_array(&mut self, home: Home, cells: i32, is_set: bool) {
        let array = Array {
            home,
            cells,
            estimate: self.choices.cells(),
        };
        if !is_set {
            self.initialise(array);
        }
        self.routine.arrays.push(array);
    }

    /// Pushes the address of new cells of the heap, and gives that cell.
    fn allocate(&mut self, cells: i32) -> (i32, Release) {
        self.emit(Op::Heap, &[4 * cells]);
        self.glance(Reg::Pri);
        let cell = self.push_register(Reg::Alt);
        if self.has_scopes() || self.choices.percent(50) {
            return (cell, Release::Bytes(4 * cells));
        }
        self.load_any(Reg::Alt);
        self.emit(Op::TrkPushC, &[4 * cells]);
        self.glance(Reg::Alt);
        (cell, Release::Tracker)
    }

    /// Pushes the address of an array with at least these sizes, and gives whether it is zeroed.
    fn generate(&mut self, sizes: &[i32]) -> bool {
        for &least in sizes {
            let lanes = self.choices.indices(2).map(|more| least + more);
            let size = self.fixed(lanes);
            self.push(size);
        }
        let (is_zeroed, kept) = (self.choices.percent(60), self.held(Reg::Pri));
        self.emit(
            if is_zeroed {
                Op::GenarrayZ
            } else {
                Op::Genarray
            },
            &[sizes.len() as i32],
        );
        if self.has_scopes() {
            self.holds(Reg::Pri, kept);
            self.glance(Reg::Pri);
        }
        is_zeroed
    }

    /// An array of several dimensions, of which two rows are used.
    fn open_rows(&mut self) -> Release {
        let is_direct = self.plugin.format.has(Format::DIRECT_ARRAYS);
        let mut sizes =
            Vec::from_iter((0..self.choices.few(2, 4)).map(|_| self.choices.between(1, 3) as i32));
        let (base, release, is_set) = if is_direct && self.choices.percent(35) {
            sizes = vec![self.choices.pick(&[1, 2, 3, 18]), sizes[1]];
            let (base, release) = self.allocate(sizes[0] * (1 + sizes[1]));
            self.initialise_rows(Home::Reference(base), sizes[0], sizes[1]);
            (base, release, true)
        } else {
            let is_zeroed = self.generate(&sizes);
            (self.routine.top, Release::Tracker, is_zeroed)
        };
        let (&cells, outer) = sizes.split_last().expect("there are at least two");
        for _ in 0..2 {
            self.emit(Op::LoadSPri, &[base]);
            for &size in outer {
                self.emit(Op::MoveAlt, &[]);
                self.index(size);
                self.emit(Op::Idxaddr, &[]);
                if !is_direct {
                    self.emit(Op::MoveAlt, &[]);
                }
                self.emit(Op::LoadI, &[]);
                if !is_direct {
                    self.emit(Op::Add, &[]);
                }
            }
            let row = self.push_register(Reg::Pri);
            self.observe_distance(row, base);
            self.add_array(Home::Reference(row), cells, is_set);
        }
        release
    }

    /// Puts an index below `size` in PRI, and leaves ALT alone.
    fn index(&mut self, size: i32) {
        if self.choices.percent(20) {
            // Any number will do under a mask, and its range is then known.
            let (operand, mask) = (self.seed(), (1 << size.ilog2()) - 1);
            self.push_register(Reg::Alt);
            self.load_both(
                operand,
                Variable {
                    home: Home::Literal(mask),
                    lanes: [mask; LANES],
                },
            );
            self.emit(Op::And, &[]);
            self.pop(Reg::Alt, None);
        } else {
            let lanes = self.choices.indices(size - 1);
            let index = self.fixed(lanes);
            self.load(Reg::Pri, index);
        }
        if self.choices.percent(60) {
            let last = self.choices.pick(&[size - 1, size - 1, size, i32::MAX, -1]);
            self.emit(Op::Bounds, &[last]);
        }
    }

    /// Puts the address of a byte of an array in a register, and leaves the other alone.
    pub fn address_in(&mut self, register: Reg, array: Array, byte: i32) {
        match array.home {
            Home::Global(address) => self.load_address(register, Home::Global(address + byte)),
            Home::Frame(offset) if byte % 4 == 0 => {
                self.load_address(register, Home::Frame(offset + byte))
            }
            home if byte == 0 => self.load_address(register, home),
            home => {
                let exchanges = if register == Reg::Alt {
                    &[Op::Xchg][..]
                } else {
                    &[]
                };
                exchanges.iter().for_each(|&op| self.emit(op, &[]));
                self.load_address(Reg::Pri, home);
                self.emit(Op::AddC, &[byte]);
                exchanges.iter().for_each(|&op| self.emit(op, &[]));
            }
        }
    }

    /// Observes those of these cells that the array has, each once.
    pub fn observe_cells<const N: usize>(&mut self, array: Array, cells: [i32; N]) {
        for (position, &cell) in cells.iter().enumerate() {
            if (0..array.cells).contains(&cell) && !cells[..position].contains(&cell) {
                self.address_in(Reg::Pri, array, 4 * cell);
                self.emit(Op::LoadI, &[]);
                self.holds(Reg::Pri, array.estimate);
                self.observe(Reg::Pri);
            }
        }
    }

    /// Uses an array, which it makes if there is none.
    pub fn array_statement(&mut self) {
        let Some(array) = self.choices.any(&self.routine.arrays) else {
            return self.array_scope();
        };
        let width = self
            .choices
            .pick(&[None, None, None, Some(1), Some(1), Some(2), Some(4)]);
        let action = self.choices.below(10);
        if action >= 7 {
            return self.block_statement(array);
        }
        self.address_in(Reg::Alt, array, 0);
        self.index(width.map_or(array.cells, |width| 4 * array.cells - width + 1));
        if action < 2 && width.is_none() && self.choices.percent(60) {
            self.emit(Op::Lidx, &[]);
            self.holds(Reg::Pri, array.estimate);
            return self.chain(None);
        }
        self.emit(
            if width.is_some() {
                Op::Add
            } else {
                Op::Idxaddr
            },
            &[],
        );
        let element = self.push_register(Reg::Pri);
        match (action, width) {
            (0..2, _) => {}
            (2, None) => {
                let op = self.choices.pick(&[Op::IncI, Op::DecI]);
                self.emit(op, &[]);
            }
            _ => {
                self.load_any(Reg::Pri);
                self.emit(Op::LoadSAlt, &[element]);
                match width {
                    Some(width) => self.emit(Op::StrbI, &[width]),
                    None => self.emit(Op::StorI, &[]),
                }
            }
        }
        self.pop(Reg::Pri, None);
        match width {
            Some(width) => self.emit(Op::LodbI, &[width]),
            None => self.emit(Op::LoadI, &[]),
        }
        self.holds(Reg::Pri, array.estimate);
        self.observe(Reg::Pri);
    }
}

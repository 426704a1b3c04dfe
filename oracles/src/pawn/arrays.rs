//! The heap, and the instructions that write many cells.

use super::machine::{Machine, Stop};
use super::value::{Region, Value};
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::{Format, Op, RunError};

impl Machine<'_> {
    /// Moves HEA up, and gives its old value.
    pub fn allocate(&mut self, bytes: i64) -> Result<Value, Stop> {
        if bytes >= self.plugin.memory_bytes() as i64 {
            return Err(RunError::HeapLow.into());
        }
        let deepest = self.plugin.layouts()[self.frame.function].max_depth;
        self.memory
            .need_room(bytes + 4 * i64::from(deepest), Doubt::OutOfMemory)?;
        self.spend(bytes as u64 / 4)?;
        let start = self.heap_pointer();
        self.memory
            .set_heap_end(self.memory.heap_end() + bytes as i32);
        Ok(start)
    }

    fn heap_pointer(&self) -> Value {
        Value::Address(self.memory.heap_end(), Region::heap(self.frame.call))
    }

    /// `heap`.
    pub fn move_heap(&mut self, bytes: i32) -> Result<Value, Stop> {
        if bytes >= 0 {
            return self.allocate(bytes.into());
        }
        let before = self.heap_pointer();
        self.release_to(self.memory.heap_end() + bytes)?;
        Ok(before)
    }

    fn release_to(&mut self, end: i32) -> Result<(), Stop> {
        if end < self.frame.heap_start {
            return Err(Stop::Undefined(
                "releases what its function did not allocate",
            ));
        }
        self.memory.set_heap_end(end);
        Ok(())
    }

    /// Opens a heap scope, or a tracker of the `bytes` that were allocated last.
    pub fn open_record(&mut self, bytes: i32) -> Result<(), Stop> {
        let cell = self.memory.heap_end();
        self.allocate(4)?;
        *self.memory.cell(cell) = Value::Reserved;
        self.records.push((cell, cell - bytes));
        Ok(())
    }

    /// Closes what [`Self::open_record`] opened. A tracker is found only if it is on top.
    pub fn close_record(&mut self, must_be_on_top: bool) -> Result<(), Stop> {
        let end = self.memory.heap_end();
        match self.records[self.frame.outer_records..].last() {
            Some(&(cell, below))
                if !must_be_on_top
                    || (cell + 4 == end && *self.memory.cell(cell) == Value::Reserved) =>
            {
                self.records.pop();
                self.release_to(below)
            }
            _ => Err(Stop::Undefined("finds no tracker on top of the heap")),
        }
    }

    /// `genarray` and `genarray.z`.
    pub fn generate_array(&mut self, count: i32, is_zeroed: bool) -> Result<(), Stop> {
        let sizes = (0..count).map(|_| self.memory.pop().number());
        let mut sizes = sizes.collect::<Result<Vec<_>, _>>()?;
        sizes.reverse();
        let start = self.memory.heap_end();
        let (array, rows) = self.build_array(&sizes)?;
        let end = self.memory.heap_end();
        if is_zeroed {
            self.memory.fill(rows, (end - rows) / 4, Value::Number(0))?;
        }
        self.memory.push(array);
        self.alt = Value::UNDEFINED;
        if !self.plugin.format.has(Format::HEAP_SCOPES) {
            // The real JIT calls out to push the tracker, and does not save PRI.
            self.pri = Value::UNDEFINED;
            self.open_record(end - start)?;
        }
        Ok(())
    }

    /// Allocates an array with these sizes, the outermost first, and fills in its index vectors.
    /// Gives its address and that of its first row.
    pub fn build_array(&mut self, sizes: &[i32]) -> Result<(Value, i32), Stop> {
        if sizes == [0] {
            return Err(RunError::InvalidArraySize.into());
        }
        let (mut level, mut cells) = (1, 0);
        for &size in sizes {
            level *= i64::from(size);
            cells += level;
            if size <= 0 || 4 * cells > u32::MAX.into() {
                return Err(RunError::ArrayTooBig.into());
            }
        }
        if sizes.len() > 1 && 4 * cells + self.plugin.memory_bytes() as i64 > u32::MAX.into() {
            // Which error that is depends on where the heap ends.
            return Err(Stop::Limit(Doubt::OutOfMemory));
        }
        let start = self.memory.heap_end();
        let array = self.allocate(4 * cells)?;
        let rows = start + 4 * (cells - level) as i32;

        // Depth first. Each pending entry is an index cell, and the level that it leads to.
        let (mut next_vector, mut next_row) = (start, rows);
        let mut pending = vec![(None, 0)];
        while let Some((cell, level)) = pending.pop() {
            let is_row = level + 1 == sizes.len();
            let next = if is_row {
                &mut next_row
            } else {
                &mut next_vector
            };
            let target = std::mem::replace(next, *next + 4 * sizes[level]);
            if let Some(cell) = cell {
                *self.memory.cell(cell) = match self.plugin.format.has(Format::DIRECT_ARRAYS) {
                    true => array.plus(target - start),
                    false => Value::Number(target - cell),
                };
            }
            if !is_row {
                pending.extend(
                    (0..sizes[level])
                        .rev()
                        .map(|i| (Some(target + 4 * i), level + 1)),
                );
            }
        }
        Ok((array, rows))
    }

    /// `initarray.pri` and `initarray.alt`.
    pub fn initialise_array(&mut self, base: Value, operands: [i32; 5]) -> Result<(), Stop> {
        let [template, vectors, copied, filled, value] = operands;
        let cells = i64::from(vectors + copied + filled);
        let to = self.reach(base, 4 * cells)?;
        self.spend(cells as u64)?;
        check_apart(to, template, 4 * (vectors + copied))?;
        for offset in (0..vectors).map(|cell| 4 * cell) {
            let distance = self.memory.read(template + offset, 4);
            let sub_array = Value::binary(Op::Add, distance, base);
            self.memory.write(to + offset, 4, sub_array)?;
        }
        self.memory.copy(
            to + 4 * vectors,
            template.wrapping_add(4 * vectors),
            4 * copied,
        )?;
        self.pri = Value::UNDEFINED;
        self.memory
            .fill(to + 4 * (vectors + copied), filled, Value::Number(value))
    }

    /// `movs`.
    pub fn copy(&mut self, bytes: i32) -> Result<(), Stop> {
        let (to, from) = (
            self.reach(self.alt, bytes.into())?,
            self.reach(self.pri, bytes.into())?,
        );
        self.spend(bytes as u64 / 4)?;
        if to == from {
            return Ok(());
        }
        check_apart(to, from, bytes)?;
        self.memory.copy(to, from, bytes)
    }

    /// `fill`.
    pub fn fill(&mut self, bytes: i32) -> Result<(), Stop> {
        let to = self.reach(self.alt, bytes.into())?;
        self.spend(bytes as u64 / 4)?;
        self.memory.fill(to, bytes / 4, self.pri)
    }
}

fn check_apart(to: i32, from: i32, bytes: i32) -> Result<(), Stop> {
    match to.abs_diff(from) >= bytes as u32 {
        true => Ok(()),
        false => Err(Stop::Undefined("copies between ranges that overlap")),
    }
}

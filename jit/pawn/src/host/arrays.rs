//! Arrays of several dimensions.

use tierdiff_languages::pawn::{Format, RunError};

use super::{MARGIN, Machine};

impl Machine<'_> {
    /// Builds an array at the end of the heap, which it leaves to the caller to move. The sizes are
    /// the `count` cells at an address, the innermost first. Gives its size in bytes.
    pub fn generate_array(
        &mut self,
        count: i32,
        address: i32,
        is_zeroed: bool,
    ) -> Result<i32, RunError> {
        let sizes = self.cells(address, count)?;
        let (vectors, bytes) = self.lay_out(&sizes)?;
        if is_zeroed {
            let start = self.context.heap as usize;
            self.memory[start..][vectors as usize..bytes as usize].fill(0);
        }
        Ok(bytes)
    }

    /// Writes the index vectors of an array whose sizes are given from the innermost out. Gives
    /// their bytes, and those of the whole.
    pub(super) fn lay_out(&mut self, sizes: &[i32]) -> Result<(i32, i32), RunError> {
        if sizes == [0] {
            return Err(RunError::InvalidArraySize);
        }
        // For each depth: the bytes of the vectors, and of the rows, of one array of that depth.
        let mut extents: Vec<(u32, u32)> = Vec::with_capacity(sizes.len());
        for &size in sizes {
            let size = u32::try_from(size).ok().filter(|&size| size > 0);
            let extent = size.and_then(|size| match extents.last() {
                None => Some((0, size.checked_mul(4)?)),
                Some(&(vectors, rows)) => {
                    Some((size.checked_mul(vectors + 4)?, size.checked_mul(rows)?))
                }
            });
            let fitting = extent.filter(|&(vectors, rows)| vectors.checked_add(rows).is_some());
            extents.push(fitting.ok_or(RunError::ArrayTooBig)?);
        }
        let (vectors, rows) = extents[sizes.len() - 1];
        let start = self.context.heap;
        if i64::from(vectors + rows) > i64::from(self.context.stack - MARGIN - start) {
            return Err(RunError::HeapLow);
        }

        // A level at a time. Each array of the level has its vectors, and its rows, together.
        let is_direct = self.plugin.format.has(Format::DIRECT_ARRAYS);
        let mut arrays = vec![(start, start + vectors as i32)];
        for depth in (1..sizes.len()).rev() {
            let (size, (inner_vectors, inner_rows)) = (sizes[depth], extents[depth - 1]);
            for (vector, rows) in std::mem::take(&mut arrays) {
                for index in 0..size {
                    let inner = (
                        vector + 4 * size + index * inner_vectors as i32,
                        rows + index * inner_rows as i32,
                    );
                    let (cell, target) = (
                        vector + 4 * index,
                        if depth == 1 { inner.1 } else { inner.0 },
                    );
                    self.set_cell(cell, if is_direct { target } else { target - cell })?;
                    arrays.extend((depth > 1).then_some(inner));
                }
            }
        }
        Ok((vectors as i32, (vectors + rows) as i32))
    }
}

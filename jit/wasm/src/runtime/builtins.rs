//! Growth and the bulk operations, for code and for instantiation alike.

use std::ops::Range;

use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::Stop;

use super::objects::Objects;
use crate::lower::builtin::{Builtin, Request};

/// What a failed growth gives.
const MINUS_ONE: u32 = u32::MAX;

/// `count` items from `start`, if they lie among the first `size`. Both came from an i32.
fn range(start: u64, count: u64, size: usize, otherwise: Trap) -> Result<Range<usize>, Trap> {
    let range = start as usize..(start + count) as usize;
    if range.end <= size {
        Ok(range)
    } else {
        Err(otherwise)
    }
}

fn fill<T: Copy>(
    items: &mut [T],
    start: u64,
    value: T,
    count: u64,
    trap: Trap,
) -> Result<(), Trap> {
    let range = range(start, count, items.len(), trap)?;
    items[range].fill(value);
    Ok(())
}

fn copy<T: Copy>(
    dst: &mut [T],
    src: &[T],
    [to, from, count]: [u64; 3],
    trap: Trap,
) -> Result<(), Trap> {
    let (to, from) = (
        range(to, count, dst.len(), trap)?,
        range(from, count, src.len(), trap)?,
    );
    dst[to].copy_from_slice(&src[from]);
    Ok(())
}

fn copy_within<T: Copy>(
    items: &mut [T],
    [to, from, count]: [u64; 3],
    trap: Trap,
) -> Result<(), Trap> {
    let (to, from) = (
        range(to, count, items.len(), trap)?,
        range(from, count, items.len(), trap)?,
    );
    items.copy_within(from, to.start);
    Ok(())
}

impl Objects {
    /// Carries out a request of an instance. The result is 0 for an operator that has none.
    pub fn run_builtin(
        &mut self,
        instance: usize,
        request: Request,
        operands: [u64; 3],
    ) -> Result<u32, Stop> {
        use Trap::{MemoryOutOfBounds as OUTSIDE_MEMORY, TableOutOfBounds as OUTSIDE_TABLE};
        let Self {
            instances,
            memories,
            tables,
            ..
        } = self;
        let instance = &mut instances[instance];
        let memory = || {
            instance
                .addresses
                .memory
                .expect("the module is valid")
                .index()
        };
        let table = || instance.addresses.tables[usize::from(request.table)].index();
        let (source, [first, second, third]) = (request.source as usize, operands);

        match request.builtin {
            Builtin::MemoryGrow => {
                return Ok(memories[memory()].grow(first as u32)?.unwrap_or(MINUS_ONE));
            }
            Builtin::TableGrow => {
                return Ok(tables[table()]
                    .grow(second as u32, first)?
                    .unwrap_or(MINUS_ONE));
            }
            Builtin::MemoryFill => fill(
                memories[memory()].bytes_mut(),
                first,
                second as u8,
                third,
                OUTSIDE_MEMORY,
            )?,
            Builtin::TableFill => fill(
                &mut tables[table()].elements,
                first,
                second,
                third,
                OUTSIDE_TABLE,
            )?,
            Builtin::MemoryCopy => {
                copy_within(memories[memory()].bytes_mut(), operands, OUTSIDE_MEMORY)?
            }
            Builtin::TableCopy => match tables
                .get_disjoint_mut([table(), instance.addresses.tables[source].index()])
            {
                Ok([dst, src]) => copy(&mut dst.elements, &src.elements, operands, OUTSIDE_TABLE)?,
                Err(_) => copy_within(&mut tables[table()].elements, operands, OUTSIDE_TABLE)?,
            },
            Builtin::MemoryInit => {
                let bytes = &instance.module.data[source].bytes[..];
                let bytes = if instance.data_dropped[source] {
                    &[]
                } else {
                    bytes
                };
                copy(
                    memories[memory()].bytes_mut(),
                    bytes,
                    operands,
                    OUTSIDE_MEMORY,
                )?;
            }
            Builtin::TableInit => copy(
                &mut tables[table()].elements,
                &instance.elements[source],
                operands,
                OUTSIDE_TABLE,
            )?,
            Builtin::DataDrop => instance.data_dropped[source] = true,
            Builtin::ElemDrop => instance.elements[source] = Vec::new(),
        }
        Ok(0)
    }
}

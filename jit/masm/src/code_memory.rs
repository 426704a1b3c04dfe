//! Executable memory that is mapped once and reused.

use std::io;

use crate::os::DualMapping;

const CHUNK_SIZE: usize = 1 << 20;
const ALIGNMENT: usize = 16;

/// Holds installed code, which never moves.
#[derive(Default)]
pub struct CodeMemory {
    chunks: Vec<DualMapping>,
    /// The bytes taken in the last chunk.
    used: usize,
}

impl CodeMemory {
    /// Copies code in, and returns where it can be run until [`Self::reset`] or drop.
    pub fn install(&mut self, code: &[u8]) -> io::Result<*const u8> {
        let mut start = self.used.next_multiple_of(ALIGNMENT);
        let chunk = match self.chunks.last_mut() {
            Some(chunk) if start + code.len() <= chunk.writable.len() => chunk,
            _ => {
                let chunk = DualMapping::new(code.len().max(1).next_multiple_of(CHUNK_SIZE))?;
                start = 0;
                self.chunks.push_mut(chunk)
            }
        };
        self.used = start + code.len();
        chunk.writable[start..self.used].copy_from_slice(code);
        Ok(chunk.executable.as_ptr().wrapping_add(start))
    }

    /// The eight bytes that run at this address, for a collector to rewrite.
    pub fn relocation(&mut self, address: usize) -> &mut [u8; 8] {
        let bytes = self.chunks.iter_mut().find_map(|chunk| {
            let offset = address.checked_sub(chunk.executable.as_ptr() as usize)?;
            chunk.writable.get_mut(offset..)?.first_chunk_mut()
        });
        bytes.expect("a relocation is in installed code")
    }

    /// Forgets all code. The newest mapping is kept for the next.
    pub fn reset(&mut self) {
        self.chunks.drain(..self.chunks.len().saturating_sub(1));
        self.used = 0;
    }
}

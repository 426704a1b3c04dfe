//! This crate's calls to the operating system.

use std::io;

use memmap2::{MmapMut, MmapOptions, RemapOptions, UncheckedAdvice};

const GUARD_BYTES: usize = 64 << 10;
/// Up to this size, writing zeros is faster than taking fresh pages.
const MOST_BYTES_TO_WIPE: usize = 2 << 20;

/// Private memory that starts as zeros.
pub struct Pages(MmapMut);

impl Pages {
    /// Maps this many bytes.
    pub fn new(bytes: usize) -> io::Result<Self> {
        MmapMut::map_anon(bytes).map(Self)
    }

    /// Address space, of which the system counts only the pages that are used.
    pub fn reserved(bytes: usize) -> io::Result<Self> {
        let mut options = MmapOptions::new();
        options.len(bytes).no_reserve_swap().map_anon().map(Self)
    }

    /// Pages for a stack: the lowest of them fault when touched, and must never be read.
    pub fn with_guard(usable_bytes: usize) -> io::Result<Self> {
        let mut pages = Self::new(GUARD_BYTES + usable_bytes)?;
        // SAFETY: the range is the start of a mapping that we own.
        if unsafe { libc::mprotect(pages.0.as_mut_ptr().cast(), GUARD_BYTES, libc::PROT_NONE) } != 0
        {
            return Err(io::Error::last_os_error());
        }
        Ok(pages)
    }

    /// Makes room for at least `bytes`. The pages may move.
    pub fn reserve(&mut self, bytes: usize) -> io::Result<()> {
        if bytes <= self.0.len() {
            return Ok(());
        }
        // SAFETY: the mapping is anonymous, so every added page is backed.
        unsafe {
            self.0.remap(
                bytes.next_power_of_two(),
                RemapOptions::new().may_move(true),
            )
        }
    }

    /// Turns the first `bytes` back into zeros.
    pub fn wipe(&mut self, bytes: usize) -> io::Result<()> {
        if bytes <= MOST_BYTES_TO_WIPE {
            self.0[..bytes].fill(0);
            return Ok(());
        }
        // SAFETY: we have the only borrow of the pages whose contents this discards.
        unsafe { self.0.unchecked_advise(UncheckedAdvice::DontNeed) }
    }
}

impl std::ops::Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl std::ops::DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

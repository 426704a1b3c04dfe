//! This crate's calls to the operating system.

use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;
use std::sync::atomic::AtomicU8;

use memmap2::{Mmap, MmapMut, MmapOptions};

/// The same pages at two addresses, so that neither is both writable and executable.
pub(crate) struct DualMapping {
    pub writable: MmapMut,
    pub executable: Mmap,
}

impl DualMapping {
    pub fn new(size: usize) -> io::Result<Self> {
        // SAFETY: the name is a C string, and the call has no other precondition.
        let descriptor =
            unsafe { libc::memfd_create(c"tierdiff-code".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is open, and nothing else owns it.
        let file = unsafe { File::from_raw_fd(descriptor) };
        file.set_len(size as u64)?;
        // SAFETY: the file has no name and is closed on return, so only `writable` can change it,
        // and Rust code never reads through `executable`.
        unsafe {
            Ok(Self {
                writable: MmapOptions::new().map_mut(&file)?,
                executable: MmapOptions::new().map_exec(&file)?,
            })
        }
    }
}

/// Zeroed bytes that live for ever, at addresses that fit an instruction's displacement.
pub(crate) fn low_bytes(size: usize) -> io::Result<&'static [AtomicU8]> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_32BIT;
    // SAFETY: an anonymous mapping at an address of the kernel's choice replaces nothing.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0) };
    if start == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the bytes are mapped and zeroed, and nothing unmaps them.
    Ok(unsafe { std::slice::from_raw_parts(start.cast(), size) })
}

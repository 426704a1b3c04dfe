//! Records that machine code points at, and that therefore stay where they are for a whole run.

use std::ops::Deref;
use std::ptr::NonNull;

/// A record of an [`Arena`]. None is kept once its arena has been cleared.
#[repr(transparent)]
pub struct Handle<T>(NonNull<T>);

impl<T> Handle<T> {
    /// The handle of a record that an arena holds, or that is part of one.
    pub fn of(record: &T) -> Self {
        Self(record.into())
    }

    /// # Safety
    /// `address` must come from [`Self::address`], and the record must still be there.
    pub unsafe fn at(address: u64) -> Self {
        Self(NonNull::new(address as *mut T).expect("a record has an address"))
    }

    pub fn address(self) -> u64 {
        self.0.as_ptr() as u64
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the record lives until its arena is cleared, and is only ever shared.
        unsafe { self.0.as_ref() }
    }
}

pub struct Arena<T>(Vec<Handle<T>>);

impl<T> Arena<T> {
    pub fn add(&mut self, record: T) -> Handle<T> {
        *self.0.push_mut(Handle(Box::leak(Box::new(record)).into()))
    }

    pub fn clear(&mut self) {
        for handle in self.0.drain(..) {
            // SAFETY: `add` leaked this box, and nothing else frees it.
            drop(unsafe { Box::from_raw(handle.0.as_ptr()) });
        }
    }
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Arena<T> {
    type Target = [Handle<T>];

    fn deref(&self) -> &[Handle<T>] {
        &self.0
    }
}

impl<T> Drop for Arena<T> {
    fn drop(&mut self) {
        self.clear();
    }
}

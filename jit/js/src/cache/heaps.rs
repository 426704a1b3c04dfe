//! The classes of memory that the optimiser tells apart.

use tierdiff_languages::js::scope::BindingId;
use tierdiff_optimizer::{Heap, Heaps};

/// What never changes once its cell is made.
pub const FIXED: Heap = Heap(0);
/// The stores that make a cell. Nothing can have read it before.
pub const FRESH: Heap = Heap(1);
pub const SHAPE: Heap = Heap(2);
/// An object's pointer to its slots.
pub const SLOTS: Heap = Heap(3);
/// An array's pointer to its elements.
pub const ELEMENTS: Heap = Heap(4);
pub const LENGTH: Heap = Heap(5);
pub const ELEMENT: Heap = Heap(6);
pub const TYPED_ELEMENT: Heap = Heap(7);
/// The runtime's own state, and the atoms of strings.
pub const RUNTIME: Heap = Heap(8);

/// What a function may write.
pub const MUTABLE: Heaps = Heaps::ALL.without(FIXED);

pub fn slot(slot: usize) -> Heap {
    Heap(9 + (slot % 8) as u8)
}

pub fn scoped(word: usize) -> Heap {
    Heap(17 + (word % 6) as u8)
}

pub fn global(variable: BindingId) -> Heap {
    Heap(23 + (variable.0 % 9) as u8)
}

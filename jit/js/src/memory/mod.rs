//! How values, objects and their shapes are kept.

mod arena;
pub mod cell;
mod heap;
mod keys;
mod shapes;
mod value;

pub use arena::{Arena, Handle};
pub use cell::{Kind, Ref};
pub use heap::{Heap, Tracer};
pub use keys::{Atoms, Key, key};
pub use shapes::{Flags, Property, ShapeId, Shapes};
pub use value::Value;

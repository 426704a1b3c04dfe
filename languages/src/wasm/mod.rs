//! WebAssembly 2.0 with tail calls.
//!
//! Every case, whether a lone module or a `.wast` file, becomes a [`Script`]: a list of steps that
//! each engine runs in the same way. A module that uses later features has a script too, so that
//! real engines can run it, but no [`Module`] tree.

mod binary;
pub mod boundary;
mod case;
mod decode;
mod encode;
mod features;
mod instr;
mod interface;
mod module;
mod ops;
mod plan;
pub(crate) mod script;
mod stand_in;
mod store;
mod types;
mod value;
mod vector;
mod wast;

pub use self::wast::{Assertion, Claim};
pub use binary::{Binary, ModuleError};
pub use case::{Case, MAX_FILE_BYTES, ReadError};
pub use features::{Feature, Features};
pub use instr::{BlockType, BrTable, Instr, MemArg};
pub use module::*;
pub use ops::{Class, LoadOp, NumOp, StoreOp};
pub use script::{Call, InstanceIdx, Link, Script, Step};
pub use store::*;
pub use types::*;
pub use value::{FloatFormat, HighHalf, Value};
pub use vector::{Action, LaneType, VectorAccess, VectorOp};

//! The optimising compiler that the core's languages share.
//!
//! A front end describes a function to a [`Builder`], which gives SSA MIR. The passes rewrite that,
//! instruction selection turns it into LIR, regalloc2 places its values, and the MacroAssembler
//! emits it. What differs between languages (prologues, calls, traps, exits) is left to a [`Target`].
//!
//! Every change that is not needed for correct code is a named [`Rewrite`], and spends one unit of
//! fuel. With fuel `n`, exactly the first `n` happen, so bisection finds the one that breaks a program.

mod analysis;
mod arena;
mod builder;
mod codegen;
mod lir;
mod mir;
mod optimizer;
mod options;
mod passes;
mod rewrite;
mod target;

pub use builder::{Builder, CallSite, Variable};
pub use mir::{Access, Block, Call, Hazards, Heap, Heaps, Op, Region, RegionId, TrapCode};
pub use mir::{Type, Value};
pub use optimizer::{Optimizer, TooLarge};
pub use options::{Options, Passes};
pub use passes::{Candidate, evaluate};
pub use rewrite::{Pass, Rewrite};
pub use target::{Abi, Compiled, Frame, Place, Safepoint, Target};

//! The x86_64 MacroAssembler that every tier of the core emits through.
//!
//! A compiler calls [`MacroAssembler`] operations, which pick the shortest instructions that the
//! enabled [`CpuFeatures`] allow, and iced-x86 encodes those. Each instruction remembers its
//! [`Site`]. [`MacroAssembler::link`] sizes the branches, and [`CodeMemory`] makes the result
//! executable.
//!
//! ```
//! use tierdiff_masm::{CodeMemory, Gpr, MacroAssembler, Settings};
//!
//! let mut masm = MacroAssembler::new(&Settings::default());
//! masm.add32(Gpr::Rax, Gpr::Rdi, 2);
//! masm.ret();
//! let mut memory = CodeMemory::default();
//! let code = memory.install(masm.link().bytes())?;
//! // SAFETY: the code above is a whole System V function of this type.
//! let add_two: extern "sysv64" fn(u32) -> u32 = unsafe { std::mem::transmute(code) };
//! assert_eq!(add_two(40), 42);
//! # Ok::<(), std::io::Error>(())
//! ```

mod code_memory;
mod convention;
mod emitter;
mod encoding;
mod fault;
mod layout;
mod linked;
mod macro_assembler;
mod mutation;
mod named;
mod native;
mod operands;
mod operations;
mod os;
mod predicate;
mod registers;
mod settings;
mod site;

pub use code_memory::CodeMemory;
pub use convention::{Assigner, CallingConvention, Location, Placement, RegisterCounting};
pub use fault::{Fault, UnknownFault};
pub use layout::Label;
pub use linked::{Linked, Passage};
pub use macro_assembler::MacroAssembler;
pub use mutation::{Change, Mutant, Reach, Trace};
pub use native::{NativeArgument, NativeFrame, native_results};
pub use operands::{Address, FloatOperand, Operand, Precision, Scale, Sign, Size, Width};
pub use operations::{AluOp, Division, FloatBinary, FloatUnary, OutOfRange, Shift, UnaryOp};
pub use predicate::{Condition, Fit, FloatCondition, Predicate, TestCondition};
pub use registers::{Bank, Fpr, Gpr, Reg, RegSet};
pub use settings::{CpuFeatures, Instruments, Settings};
pub use site::{CallName, Site, Source};

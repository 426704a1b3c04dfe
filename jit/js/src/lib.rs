//! The core's JavaScript engine: an interpreter, a baseline compiler with inline caches, and two
//! speculative compilers, over NaN-boxed values, shapes and a moving collector.
//!
//! ```
//! use tierdiff_jit_js::{Engine, Settings, Tier};
//! use tierdiff_languages::js::{read, scope::resolve};
//!
//! let script = resolve(read("let sum = 0; for (let i = 0; i < 100; i++) sum += i; print(sum)")?);
//! let run = Engine::new()?.run(&script, Tier::Optimizing, &Settings::default())?;
//! assert_eq!(run.lines, ["4950"]);
//! assert!(run.statistics.has_reached_tier);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtins;
mod bytecode;
mod cache;
mod disassemble;
mod engine;
mod lower;
mod memory;
mod optimizing;
mod runtime;
mod tier;

pub use cache::Guard;
pub use engine::{End, Engine, Run, Statistics};
pub use tier::Tier;
pub use tierdiff_jit_common::{Rewrite, Settings};
pub use tierdiff_masm::Fault;

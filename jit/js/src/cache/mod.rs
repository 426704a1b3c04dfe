//! Inline caches.
//!
//! A cache is a chain of stubs. Each is a short [program](Step) of guards and then actions, with
//! fields for the shapes and objects that it is about. A stub whose guard fails passes on to the
//! next, and the last asks the runtime. Stubs with one program share its machine code, and the
//! speculative tiers build their MIR from the same programs.

mod attach;
mod boxing;
mod calls;
mod elements;
mod emit;
pub mod heaps;
mod ir;
mod literals;
mod numbers;
mod properties;

use std::cell::Cell;

pub use self::boxing::Backend;
pub use self::ir::{Guard, Id, Rep, Step, Writer};
use crate::bytecode::Instruction;
use crate::memory::Handle;

const MOST_FIELDS: usize = 12;

pub struct Program {
    pub steps: Box<[Step]>,
    /// How it has its result before that is boxed.
    pub result: Rep,
    code: u64,
}

#[repr(C)]
pub struct Stub {
    pub code: u64,
    /// Only the last stub has neither of these.
    next: Option<Handle<Stub>>,
    program: Option<Handle<Program>>,
    field_count: usize,
    fields: [Cell<u64>; MOST_FIELDS],
}

impl Stub {
    pub fn last(code: u64) -> Self {
        Self {
            code,
            next: None,
            program: None,
            field_count: 0,
            fields: Default::default(),
        }
    }

    pub fn fields(&self) -> &[Cell<u64>] {
        &self.fields[..self.field_count]
    }
}

impl Instruction {
    /// The stubs of its cache but the last, newest first.
    pub fn stubs(&self) -> impl Iterator<Item = (Handle<Stub>, Handle<Program>)> + use<> {
        let chain = std::iter::successors(Some(self.stub.get()), |stub| stub.next);
        chain.filter_map(|stub| Some((stub, stub.program?)))
    }
}

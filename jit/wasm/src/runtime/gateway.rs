//! The ways between Rust and wasm code.
//!
//! Wasm runs on a stack of its own, so its depth does not depend on the calling thread. A trap
//! simply switches back to the host's stack. That skips no Rust frame, since the functions that
//! code calls never call back into it.

use std::io;
use std::rc::Rc;

use tierdiff_languages::wasm::{FuncAddr, Stop, ValType, Value};
use tierdiff_masm::{CodeMemory, MacroAssembler};

use super::host::{Activation, HostFunctions};
use super::objects::Objects;
use super::stubs::Stubs;
use crate::abi::{self, IMAGE_BYTES, STACK_BYTES};
use crate::context::{Context, Field};
use tierdiff_jit_common::Pages;
use tierdiff_jit_common::{Convention, Settings};

/// Stack beneath the limit of wasm frames, for builtins, the compilers and signal handlers.
const HOST_STACK_BYTES: usize = 1 << 20;

pub struct Gateway {
    stack: Pages,
    activation: Rc<Activation>,
    convention: Convention,
    pub stubs: Stubs,
    /// The stubs for all the settings that have been used.
    versions: Vec<((tierdiff_masm::Settings, Convention), Stubs)>,
    memory: CodeMemory,
    /// The context of every host function.
    pub host_context: Context,
}

impl Gateway {
    /// It has to be configured before it is used.
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            stack: Pages::with_guard(HOST_STACK_BYTES + STACK_BYTES)?,
            activation: Rc::default(),
            convention: Convention::default(),
            stubs: Stubs::default(),
            versions: Vec::new(),
            memory: CodeMemory::default(),
            host_context: Context::new(Field::HEADER_CELLS),
        })
    }

    /// `masm` has these settings, and is used only the first time that they are.
    pub fn configure(&mut self, settings: &Settings, masm: &mut MacroAssembler) -> io::Result<()> {
        let key = (settings.for_masm(), settings.convention);
        self.stubs = match self.versions.iter().find(|version| version.0 == key) {
            Some(version) => version.1,
            None => {
                self.versions
                    .push_mut((
                        key,
                        Stubs::assemble(masm, settings.convention, &mut self.memory)?,
                    ))
                    .1
            }
        };
        self.convention = settings.convention;
        self.fill_header(&self.host_context);
        Ok(())
    }

    /// A context whose code can use this gateway.
    pub fn new_context(&self, cells: usize) -> Context {
        let context = Context::new(cells);
        self.fill_header(&context);
        context
    }

    fn fill_header(&self, context: &Context) {
        context[Field::STACK_LIMIT].set(self.stack.as_ptr_range().end as u64 - STACK_BYTES as u64);
        context[Field::EXIT].set(self.stubs.exit as u64);
        context[Field::ACTIVATION].set(Rc::as_ptr(&self.activation) as u64);
        context[Field::BUILTINS].set(self.stubs.builtin as u64);
        context[Field::HOT_LOOP].set(self.stubs.hot_loop as u64);
    }

    pub fn call(
        &mut self,
        objects: &mut Objects,
        function: FuncAddr,
        args: &[Value],
    ) -> Result<Vec<Value>, Stop> {
        let function = objects.functions[function.index()].clone();
        let ty = objects.signatures.of(&function).clone();
        // Code would take any bits for the address of a function.
        let is_safe = |arg: &Value| arg.ty != ValType::FuncRef || arg.bits == 0;
        assert!(
            args.iter().map(|arg| &arg.ty).eq(&ty.params) && args.iter().all(is_safe),
            "wrong arguments"
        );

        let area_bytes = (IMAGE_BYTES + abi::outgoing_bytes(&ty)).next_multiple_of(16);
        let area = self.stack.len() - area_bytes as usize;
        let word = |location| abi::area_offset(location) as usize / 8;
        for (arg, location) in args.iter().zip(abi::locations(&ty.params)) {
            self.stack[area..].as_chunks_mut().0[word(location)] =
                (arg.bits & arg.ty.mask()).to_le_bytes();
        }
        self.activation.objects.set(objects);
        let area_address = self.stack.as_mut_ptr().wrapping_add(area);
        let enter = HostFunctions::of(self.convention).enter;
        // SAFETY: the function's code is installed and its arguments are in place. That code checks
        // every access, unless a tier has a bug, which is why campaigns run it in worker processes.
        abi::outcome(unsafe {
            enter(self.stubs.enter, &self.activation, &function, area_address)
        })?;

        let words = self.stack[area..].as_chunks().0;
        let results = ty.results.iter().zip(abi::locations(&ty.results));
        Ok(results
            .map(|(&ty, location)| Value::new(ty, u64::from_le_bytes(words[word(location)])))
            .collect())
    }
}

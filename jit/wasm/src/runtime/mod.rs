//! The store: instances and what they own, and the way into their code.

mod builtins;
mod gateway;
mod instantiate;
mod memory;
mod objects;
mod table;

use std::io;
use std::sync::Arc;

use tierdiff_languages::observation::{Doubt, HostCall};
use tierdiff_languages::wasm::{FuncAddr, FuncType, GlobalAddr, Instance, MemoryAddr, Module};
use tierdiff_languages::wasm::{Stop, Store, TableAddr, Value};
use tierdiff_masm::{CodeMemory, MacroAssembler, Settings};

use self::gateway::Gateway;
use self::objects::Objects;
use crate::abi::Code;
use crate::baseline;
use crate::context::Shape;
use crate::interp::Interpreter;
use crate::tier::Tier;

/// A store whose functions all run in one tier, on a stack of its own.
pub struct Runtime {
    tier: Tier,
    masm: MacroAssembler,
    /// The gateway and the interpreter, which outlast every instance.
    _lasting_code: CodeMemory,
    compiled_code: CodeMemory,
    interpreter: Interpreter,
    gateway: Gateway,
    objects: Objects,
}

impl Runtime {
    /// Maps a stack, and assembles the interpreter and the code between wasm and the host.
    pub fn new(tier: Tier, settings: Settings) -> io::Result<Runtime> {
        let mut masm = MacroAssembler::new(&settings);
        let mut lasting_code = CodeMemory::default();
        Ok(Runtime {
            tier,
            interpreter: Interpreter::new(&mut masm, &mut lasting_code)?,
            gateway: Gateway::new(&mut masm, &mut lasting_code)?,
            masm,
            _lasting_code: lasting_code,
            compiled_code: CodeMemory::default(),
            objects: Objects::default(),
        })
    }

    /// Forgets all instances. Mappings and buffers are kept for the next ones.
    pub fn reset(&mut self) {
        self.objects.clear();
        self.compiled_code.reset();
        self.interpreter.reset();
    }

    /// Whether, since the last reset, some function has run in this runtime's tier and none in
    /// another. The proof is a mark that each tier's own prologue leaves in the function's record.
    pub fn ran_in_tier(&self) -> bool {
        let marks = self
            .objects
            .functions
            .iter()
            .map(|function| function.tiers_run.get());
        marks.fold(0, |all, mark| all | mark) == self.tier.bit()
    }

    /// The code of each function that a module defines.
    fn compile(&mut self, shape: &Shape) -> Result<Vec<Code>, Doubt> {
        match self.tier {
            Tier::Interp => self.interpreter.load(shape),
            Tier::Baseline => {
                let (mut code, linked) = baseline::compile(shape, &mut self.masm)?;
                let installed = self.compiled_code.install(linked.bytes());
                let start = installed.or(Err(Doubt::OutOfMemory))? as usize;
                code.iter_mut().for_each(|code| code.entry += start);
                Ok(code)
            }
        }
    }
}

impl Store for Runtime {
    fn add_logger(&mut self, name: &str, ty: &FuncType) -> FuncAddr {
        let code = Code {
            entry: self.gateway.logger_entry,
            frame_bytes: 0,
            data: self.objects.logger_names.len(),
        };
        self.objects.logger_names.push(name.into());
        let signature = self.objects.signatures.intern(ty);
        self.objects
            .add_function(code, &self.gateway.host_context, signature)
    }

    fn instantiate(&mut self, module: &Arc<Module>, imports: Instance) -> Result<Instance, Stop> {
        let instance = self.allocate(module, imports)?;
        self.objects.apply_segments_of_newest()?;
        if let Some(start) = module.start {
            self.call(instance.funcs[start.index()], &[])?;
        }
        Ok(instance)
    }

    fn call(&mut self, func: FuncAddr, args: &[Value]) -> Result<Vec<Value>, Stop> {
        self.gateway.call(&mut self.objects, func, args)
    }

    fn take_host_calls(&mut self) -> Vec<HostCall> {
        std::mem::take(&mut self.objects.host_calls)
    }

    fn global(&self, global: GlobalAddr) -> Value {
        let global = &self.objects.globals[global.index()];
        Value::new(global.ty, global.cell().get())
    }

    fn memory(&self, memory: MemoryAddr) -> &[u8] {
        self.objects.memories[memory.index()].bytes()
    }

    fn table_size(&self, table: TableAddr) -> u32 {
        self.objects.tables[table.index()].elements.len() as u32
    }
}

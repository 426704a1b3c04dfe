//! The store: instances and what they own, and the way into their code.

mod builtins;
mod compilers;
mod gateway;
mod host;
mod instantiate;
mod memory;
mod objects;
mod stubs;
mod table;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tierdiff_languages::observation::HostCall;
use tierdiff_languages::wasm::{
    FuncAddr, FuncIdx, FuncType, GlobalAddr, Instance, MemoryAddr, Module,
};
use tierdiff_languages::wasm::{Stop, Store, TableAddr, Value};
use tierdiff_optimizer::Rewrite;

use self::gateway::Gateway;
use self::objects::Objects;
use crate::abi::Code;
use crate::tier::Tier;
use tierdiff_jit_common::Settings;

/// A store whose functions all run in one tier, on a stack of its own.
pub struct Runtime {
    tier: Tier,
    gateway: Gateway,
    objects: Objects,
}

impl Runtime {
    /// Maps a stack, and assembles the code between wasm and the host.
    pub fn new(tier: Tier, settings: Settings) -> io::Result<Runtime> {
        let mut runtime = Runtime {
            tier,
            gateway: Gateway::new()?,
            objects: Objects::new(),
        };
        runtime.configure(&settings)?;
        Ok(runtime)
    }

    /// Resets the runtime, and gives it other settings. What has to be assembled for some CPU
    /// features and convention is kept, so this costs next to nothing when they come again.
    pub fn configure(&mut self, settings: &Settings) -> io::Result<()> {
        self.objects.compilers.settings = settings.clone();
        self.reset();
        self.gateway
            .configure(settings, &mut self.objects.compilers.masm)
    }

    /// Forgets all instances, and refills the optimiser's fuel. Mappings and buffers are kept.
    pub fn reset(&mut self) {
        self.objects.clear();
    }

    /// Whether, since the last reset, some function has run in this runtime's tier and none in
    /// another; for [`Tier::Tiered`], whether some function has run in more than one. The proof is a
    /// mark that each tier's own code leaves in the function's record.
    pub fn ran_in_tier(&self) -> bool {
        let mut marks = self
            .objects
            .functions
            .iter()
            .map(|function| function.tiers_run.get());
        match self.tier {
            Tier::Tiered => marks.any(|mark| mark.count_ones() > 1),
            tier => marks.fold(0, |all, mark| all | mark) == tier.bit(),
        }
    }

    /// The tiers whose code a function has run in, other than inlined, lowest first.
    pub fn tiers_run(&self, function: FuncAddr) -> Vec<Tier> {
        let mark = self.objects.functions[function.index()].tiers_run.get();
        Tier::ALL
            .iter()
            .copied()
            .filter(|tier| mark & tier.bit() != 0)
            .collect()
    }

    /// The optimiser's rewrites since the last reset, in order. The same steps with fuel `n`
    /// perform exactly the first `n` of them.
    pub fn rewrites(&self) -> &[Rewrite] {
        self.objects.compilers.optimizer.rewrites()
    }

    /// The time that has passed in the optimiser's register allocator since the last reset.
    pub fn allocation_time(&self) -> Duration {
        self.objects.compilers.optimizer.allocation_time()
    }
}

impl Store for Runtime {
    fn refusal(&self, module: &Module) -> Option<&'static str> {
        (!module.is_scalar()).then_some(crate::NOT_SCALAR)
    }

    fn add_logger(&mut self, name: &str, ty: &FuncType) -> FuncAddr {
        let code = Code {
            entry: self.gateway.stubs.logger,
            frame_bytes: 0,
            data: self.objects.logger_names.len(),
        };
        self.objects.logger_names.push(name.into());
        let signature = self.objects.signatures.intern(ty);
        self.objects
            .add_function(code, &self.gateway.host_context, signature, FuncIdx(0))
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

//! Running a script on anything that keeps a store in this process: the oracle, or a core tier.
//!
//! Resolving imports and checking their types is done here, once. What a module does is the
//! store's affair.

use super::types::indices;
use super::{FuncType, GlobalType, ImportType, Item, Limits, Link, Module, ModuleError};
use super::{InstanceIdx, PAGE_SIZE, Script, Step, TableType, ValType, Value};
use crate::observation::{Doubt, Event, HostCall, MemoryImage, Observation, Outcome, Trap};
use std::collections::HashMap;
use std::sync::Arc;

indices! {
    /// A function in a store.
    FuncAddr,
    /// A table in a store.
    TableAddr,
    /// A memory in a store.
    MemoryAddr,
    /// A global in a store.
    GlobalAddr,
}

/// Where the index spaces of an instance lie in its store.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// By function index.
    pub funcs: Vec<FuncAddr>,
    /// By table index.
    pub tables: Vec<TableAddr>,
    /// Its memory.
    pub memory: Option<MemoryAddr>,
    /// By global index.
    pub globals: Vec<GlobalAddr>,
}

/// Why code did not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The specification says so.
    Trap(Trap),
    /// A resource ran out, or the specification allows more than one way on.
    Doubt(Doubt),
}

impl From<Trap> for Stop {
    fn from(trap: Trap) -> Self {
        Self::Trap(trap)
    }
}

impl From<Doubt> for Stop {
    fn from(doubt: Doubt) -> Self {
        Self::Doubt(doubt)
    }
}

impl From<Stop> for Outcome {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Trap(trap) => Outcome::Trap(Some(trap)),
            Stop::Doubt(doubt) => Outcome::Inconclusive(doubt),
        }
    }
}

/// The specification's store, with the operations that a script needs.
///
/// A function reference that comes out may have any non-zero bits; one that goes in is null.
pub trait Store {
    /// Why it cannot run a module, if it cannot.
    fn refusal(&self, _module: &Module) -> Option<&'static str> {
        None
    }

    /// Adds a host function that logs `name` and its arguments, and returns zeros.
    fn add_logger(&mut self, name: &str, ty: &FuncType) -> FuncAddr;

    /// Adds the module's own definitions after `imports`, whose types have been checked, applies
    /// its segments and runs its start function. What it did before a trap stays done.
    fn instantiate(&mut self, module: &Arc<Module>, imports: Instance) -> Result<Instance, Stop>;

    /// Calls a function with arguments of the right types.
    fn call(&mut self, func: FuncAddr, args: &[Value]) -> Result<Vec<Value>, Stop>;

    /// Empties the log of host calls. A store that fills it to
    /// [`MAX_HOST_CALLS`](crate::observation::MAX_HOST_CALLS) logs no more until then.
    fn take_host_calls(&mut self) -> Vec<HostCall>;

    /// The value of a global.
    fn global(&self, global: GlobalAddr) -> Value;

    /// The contents of a memory.
    fn memory(&self, memory: MemoryAddr) -> &[u8];

    /// Each byte of a memory that has open bits, as its address and those bits, by address.
    fn open_bits(&self, _memory: MemoryAddr) -> Vec<(u32, u8)> {
        Vec::new()
    }

    /// How many elements a table has.
    fn table_size(&self, table: TableAddr) -> u32;
}

/// Something that can be imported, with the type that its definition gave it.
#[derive(Clone, Debug)]
enum Extern {
    Func(FuncAddr, FuncType),
    Table(TableAddr, TableType),
    Memory(MemoryAddr, Limits),
    Global(GlobalAddr, GlobalType),
}

#[derive(Debug)]
struct Linked {
    instance: Instance,
    exports: HashMap<String, Extern>,
}

/// The instances that the steps so far have made in one store.
#[derive(Clone, Debug, Default)]
pub struct Linker {
    instances: Vec<Option<Arc<Linked>>>,
}

impl Script {
    /// Runs every step. It fails if a module has no tree.
    pub fn run(&self, store: &mut impl Store) -> Result<Observation, ModuleError> {
        let mut linker = Linker::default();
        let events = self.steps.iter().map(|step| linker.run(step, store));
        let events = events.collect::<Result<_, _>>()?;
        Ok(Observation { events })
    }
}

impl Linker {
    /// Runs one step. It fails if the step's module has no tree, or the store refuses it.
    pub fn run(&mut self, step: &Step, store: &mut impl Store) -> Result<Event, ModuleError> {
        let outcome = match step {
            Step::Instantiate { binary, imports } => {
                let module = binary.module()?;
                if let Some(why) = store.refusal(module) {
                    return Err(ModuleError::Unsupported(why.into()));
                }
                let (linked, outcome) = match self.instantiate(module, imports, store) {
                    Ok(linked) => (Some(Arc::new(linked)), Outcome::Values(Vec::new())),
                    Err(outcome) => (None, outcome),
                };
                self.instances.push(linked);
                outcome
            }
            Step::Call(call) => self.within(call.instance, |instance| {
                match store.call(instance.funcs[call.func.index()], &call.args) {
                    Ok(results) => Outcome::Values(results.into_iter().map(observed).collect()),
                    Err(stop) => stop.into(),
                }
            }),
            Step::ReadGlobal {
                instance, global, ..
            } => self.within(*instance, |instance| {
                let value = store.global(instance.globals[global.index()]);
                Outcome::Values(vec![observed(value)])
            }),
            Step::ReadMemory { instance, .. } => self.within(*instance, |instance| {
                instance.memory.map_or(Outcome::Unseen, |memory| {
                    let image = MemoryImage::new(store.memory(memory));
                    Outcome::Memory(image.with_open_bits(store.open_bits(memory)))
                })
            }),
        };
        let mut host_calls = store.take_host_calls();
        for arg in host_calls.iter_mut().flat_map(|call| &mut call.args) {
            *arg = observed(*arg);
        }
        Ok(Event {
            host_calls,
            outcome,
        })
    }

    fn within(&self, instance: InstanceIdx, act: impl FnOnce(&Instance) -> Outcome) -> Outcome {
        match &self.instances[instance.index()] {
            Some(linked) => act(&linked.instance),
            None => Outcome::Skipped,
        }
    }

    fn resolve(&self, link: &Link, store: &mut impl Store) -> Option<Extern> {
        match link {
            Link::Logger { name, ty } => Some(Extern::Func(store.add_logger(name, ty), ty.clone())),
            Link::Export { instance, name } => {
                let exporter = self.instances[instance.index()].as_ref()?;
                exporter.exports.get(name).cloned()
            }
        }
    }

    fn instantiate(
        &self,
        module: &Arc<Module>,
        links: &[Link],
        store: &mut impl Store,
    ) -> Result<Linked, Outcome> {
        let mut imports = Instance::default();
        // An import may understate the maximum of what it is given, and then export that again.
        let mut tables = Vec::new();
        let mut memory = module.memory;
        for (import, link) in module.imports.iter().zip(links) {
            let given = self.resolve(link, store).ok_or(Outcome::Unlinkable)?;
            let fits = match (given, import.ty) {
                (Extern::Func(func, ty), ImportType::Func(wanted)) => {
                    imports.funcs.push(func);
                    ty == module.types[wanted.index()]
                }
                (Extern::Global(global, ty), ImportType::Global(wanted)) => {
                    imports.globals.push(global);
                    ty == wanted
                }
                (Extern::Table(table, mut ty), ImportType::Table(wanted)) => {
                    imports.tables.push(table);
                    tables.push(ty);
                    ty.limits.min = store.table_size(table);
                    ty.element == wanted.element && ty.limits.satisfies(wanted.limits)
                }
                (Extern::Memory(addr, mut limits), ImportType::Memory(wanted)) => {
                    imports.memory = Some(addr);
                    memory = Some(limits);
                    limits.min = (store.memory(addr).len() / PAGE_SIZE) as u32;
                    limits.satisfies(wanted)
                }
                _ => false,
            };
            if !fits {
                return Err(Outcome::Unlinkable);
            }
        }
        tables.extend(&module.tables);
        let instance = store.instantiate(module, imports)?;

        let funcs: Vec<_> = module.function_types().collect();
        let globals: Vec<_> = module.global_types().collect();
        let exports = module.exports.iter().filter_map(|export| {
            let item = match export.item {
                Item::Func(func) => {
                    let ty = module.types[funcs[func.index()].index()].clone();
                    Extern::Func(instance.funcs[func.index()], ty)
                }
                Item::Table(t) => Extern::Table(instance.tables[t.index()], tables[t.index()]),
                Item::Global(g) => Extern::Global(instance.globals[g.index()], globals[g.index()]),
                Item::Memory => Extern::Memory(instance.memory?, memory?),
            };
            Some((export.name.clone(), item))
        });
        let exports = exports.collect();
        Ok(Linked { instance, exports })
    }
}

fn observed(value: Value) -> Value {
    match value.ty {
        ValType::FuncRef => Value::new(value.ty, (value.bits != 0).into()),
        _ => value,
    }
}

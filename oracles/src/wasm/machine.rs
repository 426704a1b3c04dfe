//! The oracle's store, and instantiation.

use super::memory::{Memory, span};
use super::{Tracer, Word};
use crate::Model;
use std::rc::Rc;
use std::sync::Arc;
use tierdiff_languages::observation::{Doubt, HostCall, Trap};
use tierdiff_languages::wasm::*;

/// The most elements in all tables together. The JavaScript API allows one table as many.
const ELEMENT_LIMIT: u64 = 10_000_000;

/// The oracle. A reference in it is 0 if null, else one more than an address or a host's number.
#[derive(Clone, Debug)]
pub struct Machine<T = ()> {
    pub(super) funcs: Vec<Rc<Func>>,
    pub(super) tables: Vec<Table>,
    pub(super) memories: Vec<Memory>,
    pub(super) globals: Vec<Value>,
    pub(super) elements: Vec<Rc<[u64]>>,
    pub(super) data: Vec<Rc<[u8]>>,
    pub(super) host_calls: Vec<HostCall>,
    table_elements: u64,
    /// How many instructions have run that may have changed a global, a memory or a table.
    pub(super) writes: u64,
    /// How many more steps it may take. An instruction is a step; so is each byte, element or
    /// local that an instruction has to fill or copy.
    pub fuel: u64,
    /// Whose account of the numeric operators it follows.
    pub model: Model,
    /// What watches it run.
    pub tracer: T,
}

#[derive(Debug)]
pub(super) enum Func {
    Logger { name: String, ty: FuncType },
    Wasm(Code),
}

#[derive(Debug)]
pub(super) struct Code {
    pub owner: Rc<Owner>,
    /// Its position among the functions that the module defines.
    pub position: usize,
    /// For each `block`, `loop`, `if` and `else`, where the `else` or `end` that closes it is.
    pub closers: Vec<u32>,
}

/// An instance, as its own code sees it.
#[derive(Debug)]
pub(super) struct Owner {
    pub module: Arc<Module>,
    pub instance: Instance,
    pub first_element: usize,
    pub first_data: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub elements: Vec<u64>,
    max: u32,
}

impl Func {
    pub fn ty(&self) -> &FuncType {
        match self {
            Func::Logger { ty, .. } => ty,
            Func::Wasm(code) => &code.owner.module.types[code.function().ty.index()],
        }
    }
}

impl Code {
    pub fn function(&self) -> &Function {
        &self.owner.module.functions[self.position]
    }
}

impl Table {
    pub fn slice(&mut self, start: u64, count: u64) -> Result<&mut [u64], Trap> {
        let span = span(start, count, self.elements.len(), Trap::TableOutOfBounds)?;
        Ok(&mut self.elements[span])
    }
}

pub(super) fn func_ref(func: FuncAddr) -> u64 {
    u64::from(func.0) + 1
}

fn closers(body: &[Instr]) -> Vec<u32> {
    let mut closers = vec![0; body.len()];
    let mut unclosed = Vec::new();
    for (position, instr) in body.iter().enumerate() {
        if matches!(instr, Instr::Else | Instr::End)
            && let Some(opener) = unclosed.pop()
        {
            closers[opener] = position as u32;
        }
        if matches!(
            instr,
            Instr::Block(_) | Instr::Loop(_) | Instr::If(_) | Instr::Else
        ) {
            unclosed.push(position);
        }
    }
    closers
}

impl Machine {
    /// An empty store that may take `fuel` steps.
    pub fn new(fuel: u64) -> Machine {
        Machine::traced(fuel, ())
    }
}

impl<T: Tracer> Machine<T> {
    /// An empty store that may take `fuel` steps, and shows each to `tracer`.
    pub fn traced(fuel: u64, tracer: T) -> Self {
        Machine {
            funcs: Vec::new(),
            tables: Vec::new(),
            memories: Vec::new(),
            globals: Vec::new(),
            elements: Vec::new(),
            data: Vec::new(),
            host_calls: Vec::new(),
            table_elements: 0,
            writes: 0,
            fuel,
            model: Model::Usual,
            tracer,
        }
    }

    /// The old size, or `None` if the new one would pass the maximum.
    pub(super) fn grow_table(
        &mut self,
        table: TableAddr,
        more: u32,
        element: u64,
    ) -> Result<Option<u32>, Doubt> {
        let table = &mut self.tables[table.index()];
        let old = table.elements.len() as u32;
        if more > table.max - old {
            return Ok(None);
        }
        if self.table_elements + u64::from(more) > ELEMENT_LIMIT {
            return Err(Doubt::OutOfMemory);
        }
        self.table_elements += u64::from(more);
        table.elements.resize((old + more) as usize, element);
        Ok(Some(old))
    }

    fn constant(&self, expr: ConstExpr, instance: &Instance) -> u64 {
        match expr {
            ConstExpr::Const(_, bits) => bits,
            ConstExpr::Vector(_) => unreachable!("only a global starts as a vector"),
            ConstExpr::GlobalGet(g) => self.globals[instance.globals[g.index()].index()].bits,
            ConstExpr::RefFunc(func) => func_ref(instance.funcs[func.index()]),
        }
    }

    fn allocate(
        &mut self,
        module: &Arc<Module>,
        mut instance: Instance,
    ) -> Result<Rc<Owner>, Doubt> {
        let addresses = (self.funcs.len() as u32..).take(module.functions.len());
        instance.funcs.extend(addresses.map(FuncAddr));
        for table in &module.tables {
            let address = TableAddr(self.tables.len() as u32);
            instance.tables.push(address);
            self.tables.push(Table {
                elements: Vec::new(),
                max: table.limits.max.unwrap_or(u32::MAX),
            });
            self.grow_table(address, table.limits.min, 0)?;
        }
        if let Some(limits) = module.memory {
            instance.memory = Some(MemoryAddr(self.memories.len() as u32));
            self.memories.push(Memory::new(limits)?);
        }
        for global in &module.globals {
            let value = match global.init {
                ConstExpr::Vector(bytes) => {
                    Value::of_bits(ValType::V128, u128::from_le_bytes(bytes))
                }
                ConstExpr::GlobalGet(other) => {
                    self.globals[instance.globals[other.index()].index()]
                }
                init => Value::new(global.ty.content, self.constant(init, &instance)),
            };
            instance.globals.push(GlobalAddr(self.globals.len() as u32));
            self.globals.push(value);
        }
        let owner = Rc::new(Owner {
            module: module.clone(),
            instance,
            first_element: self.elements.len(),
            first_data: self.data.len(),
        });
        for element in &module.elements {
            let items = element.items.iter();
            let references = items.map(|&item| self.constant(item, &owner.instance));
            self.elements.push(references.collect());
        }
        let segments = module.data.iter().map(|data| data.bytes[..].into());
        self.data.extend(segments);
        for (position, function) in module.functions.iter().enumerate() {
            self.funcs.push(Rc::new(Func::Wasm(Code {
                owner: owner.clone(),
                position,
                closers: closers(&function.body),
            })));
        }
        Ok(owner)
    }

    fn apply_segments(&mut self, owner: &Owner) -> Result<(), Trap> {
        let instance = &owner.instance;
        for (address, element) in (owner.first_element..).zip(&owner.module.elements) {
            if let ElementMode::Active(table, offset) = element.mode {
                let offset = self.constant(offset, instance);
                let references = &self.elements[address];
                self.tables[instance.tables[table.index()].index()]
                    .slice(offset, references.len() as u64)?
                    .copy_from_slice(references);
            }
            if element.mode != ElementMode::Passive {
                self.elements[address] = Rc::default();
            }
        }
        for (address, data) in (owner.first_data..).zip(&owner.module.data) {
            if let (Some(offset), Some(memory)) = (data.offset, instance.memory) {
                let offset = self.constant(offset, instance);
                self.memories[memory.index()].write(offset, &data.bytes)?;
                self.data[address] = Rc::default();
            }
        }
        Ok(())
    }
}

impl<T: Tracer> Store for Machine<T> {
    fn add_logger(&mut self, name: &str, ty: &FuncType) -> FuncAddr {
        let (name, ty) = (name.into(), ty.clone());
        self.funcs.push(Rc::new(Func::Logger { name, ty }));
        FuncAddr(self.funcs.len() as u32 - 1)
    }

    fn instantiate(&mut self, module: &Arc<Module>, imports: Instance) -> Result<Instance, Stop> {
        let owner = self.allocate(module, imports)?;
        self.apply_segments(&owner)?;
        if let Some(start) = module.start {
            self.call(owner.instance.funcs[start.index()], &[])?;
        }
        Ok(owner.instance.clone())
    }

    fn call(&mut self, func: FuncAddr, args: &[Value]) -> Result<Vec<Value>, Stop> {
        let results = self.execute(func, args.iter().map(|&arg| arg.into()).collect())?;
        let types = &self.funcs[func.index()].ty().results;
        let typed = |(word, &ty): (Word, _)| word.typed(ty);
        Ok(results.into_iter().zip(types).map(typed).collect())
    }

    fn take_host_calls(&mut self) -> Vec<HostCall> {
        std::mem::take(&mut self.host_calls)
    }

    fn global(&self, global: GlobalAddr) -> Value {
        self.globals[global.index()]
    }

    fn memory(&self, memory: MemoryAddr) -> &[u8] {
        &self.memories[memory.index()].bytes
    }

    fn open_bits(&self, memory: MemoryAddr) -> Vec<(u32, u8)> {
        let open = self.memories[memory.index()].open.iter();
        open.map(|(&address, &bits)| (address as u32, bits))
            .collect()
    }

    fn table_size(&self, table: TableAddr) -> u32 {
        self.tables[table.index()].elements.len() as u32
    }
}

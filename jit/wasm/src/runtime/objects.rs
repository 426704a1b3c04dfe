//! Everything in the store, which builtins reach while code is running.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use tierdiff_languages::observation::HostCall;
use tierdiff_languages::wasm::{FuncAddr, FuncIdx, FuncType, Instance, Module, ValType};

use super::compilers::{Compilers, Entries};
use super::memory::Memory;
use super::table::Table;
use crate::abi::{Code, Function};
use crate::context::{Context, Field, Spaces};
use tierdiff_jit_common::Pages;

/// How many linear memories' mappings are kept over a reset.
const MOST_SPARE_MAPPINGS: usize = 4;

pub struct Objects {
    pub compilers: Compilers,
    pub functions: Vec<Rc<Function>>,
    pub globals: Vec<Global>,
    pub tables: Vec<Table>,
    pub memories: Vec<Memory>,
    pub instances: Vec<InstanceState>,
    pub signatures: Signatures,
    pub logger_names: Vec<String>,
    pub host_calls: Vec<HostCall>,
    /// All zeros.
    pub spare_mappings: Vec<Pages>,
}

impl Objects {
    pub fn new() -> Self {
        Self {
            compilers: Compilers::new(),
            functions: Vec::new(),
            globals: Vec::new(),
            tables: Vec::new(),
            memories: Vec::new(),
            instances: Vec::new(),
            signatures: Signatures::default(),
            logger_names: Vec::new(),
            host_calls: Vec::new(),
            spare_mappings: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.compilers.reset();
        let room = MOST_SPARE_MAPPINGS - self.spare_mappings.len();
        let wiped = self
            .memories
            .drain(..)
            .take(room)
            .filter_map(Memory::into_wiped_pages);
        self.spare_mappings.extend(wiped);
        self.functions.clear();
        self.globals.clear();
        self.tables.clear();
        self.instances.clear();
        self.signatures.numbers.clear();
        self.signatures.types.clear();
        self.logger_names.clear();
        self.host_calls.clear();
    }

    /// The context must live as long as the function.
    pub fn add_function(
        &mut self,
        code: Code,
        context: &Context,
        signature: u32,
        index: FuncIdx,
    ) -> FuncAddr {
        self.functions.push(Rc::new(Function {
            code: Cell::new(code),
            context: context.address(),
            signature,
            tiers_run: Cell::new(0),
            runs_left: Cell::new(self.compilers.settings.thresholds.baseline.into()),
            counted_entry: Cell::new(code.entry),
            index,
        }));
        FuncAddr(self.functions.len() as u32 - 1)
    }
}

/// A global, which lives in the context of the instance that defines it.
pub struct Global {
    pub ty: ValType,
    pub context: Context,
    pub field: Field,
}

impl Global {
    pub fn cell(&self) -> &Cell<u64> {
        &self.context[self.field]
    }
}

/// What builtins and the compilers need of an instance.
pub struct InstanceState {
    pub module: Arc<Module>,
    pub addresses: Instance,
    /// Its functions point at this.
    pub context: Context,
    pub spaces: Rc<Spaces>,
    pub entries: Entries,
    /// The references of each element segment; none once it is dropped.
    pub elements: Vec<Vec<u64>>,
    pub data_dropped: Vec<bool>,
}

/// Numbers the distinct function types.
#[derive(Default)]
pub struct Signatures {
    numbers: HashMap<Rc<FuncType>, u32>,
    types: Vec<Rc<FuncType>>,
}

impl Signatures {
    pub fn intern(&mut self, ty: &FuncType) -> u32 {
        self.numbers.get(ty).copied().unwrap_or_else(|| {
            let number = self.types.len() as u32;
            self.numbers
                .insert(self.types.push_mut(Rc::new(ty.clone())).clone(), number);
            number
        })
    }

    pub fn of(&self, function: &Function) -> &Rc<FuncType> {
        &self.types[function.signature as usize]
    }
}

/// The copies that contexts keep of the extent of one memory or table.
#[derive(Default)]
pub struct Extents(Vec<(Context, Field)>);

impl Extents {
    /// Adds a copy of where `contents` are.
    pub fn add<T>(&mut self, context: &Context, field: Field, contents: &mut [T]) {
        Self::write(self.0.push_mut((context.clone(), field)), contents);
    }

    /// Tells every copy that the contents have grown or moved.
    pub fn update<T>(&self, contents: &mut [T]) {
        self.0.iter().for_each(|copy| Self::write(copy, contents));
    }

    fn write<T>((context, field): &(Context, Field), contents: &mut [T]) {
        context[*field].set(contents.as_mut_ptr() as u64);
        context[field.size()].set(contents.len() as u64);
    }
}

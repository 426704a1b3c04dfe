//! All that code needs of its instance, as one array of 64-bit cells.
//!
//! A fixed header comes first. Then each global has a cell (its value, or its address if it is
//! imported), each table an extent, each function the address of its record, and each type its
//! signature number. An *extent* is two cells: an address and a size.

use std::cell::Cell;
use std::rc::Rc;

use tierdiff_languages::wasm::{
    FuncIdx, FuncType, Function, GlobalIdx, ImportType, Module, PAGE_SIZE,
};
use tierdiff_languages::wasm::{TableIdx, TypeIdx, ValType};
use tierdiff_masm::Address;

use crate::abi::CONTEXT;

/// The index of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field(usize);

impl Field {
    /// The extent of the memory, with its size in bytes.
    pub const MEMORY: Self = Self(0);
    /// The lowest address that a frame may reach.
    pub const STACK_LIMIT: Self = Self(2);
    /// The code that leaves for the host.
    pub const EXIT: Self = Self(3);
    /// The runtime's `Activation`.
    pub const ACTIVATION: Self = Self(4);
    /// Which of the runtime's instances this is.
    pub const INSTANCE: Self = Self(5);
    /// The runtime's function for operators that have no code of their own.
    pub const BUILTINS: Self = Self(6);
    /// The code that moves a running loop to the next tier.
    pub const HOT_LOOP: Self = Self(7);
    /// A copy of the slots of the frame that optimised code is taking over.
    pub const LOOP_VALUES: Self = Self(8);
    /// The number of cells in the header.
    pub const HEADER_CELLS: usize = 9;

    /// The second cell of the extent that starts here.
    #[inline]
    pub const fn size(self) -> Self {
        Self(self.0 + 1)
    }

    /// Its distance from the start of the context, in bytes.
    #[inline]
    pub const fn offset(self) -> u32 {
        8 * self.0 as u32
    }

    /// Where it is for the running instance.
    #[inline]
    pub const fn address(self) -> Address {
        Address::new(CONTEXT, self.offset() as i32)
    }
}

/// The cells of one instance. They never move, and machine code changes them.
#[derive(Clone)]
pub struct Context(Rc<[Cell<u64>]>);

impl Context {
    pub fn new(cells: usize) -> Self {
        Self(std::iter::repeat_n(Cell::new(0), cells).collect())
    }

    /// Where it starts.
    pub fn address(&self) -> u64 {
        self.0.as_ptr() as u64
    }
}

impl std::ops::Index<Field> for Context {
    type Output = Cell<u64>;

    fn index(&self, field: Field) -> &Cell<u64> {
        &self.0[field.0]
    }
}

/// A module's index spaces, with its imports joined to what it defines.
pub struct Spaces {
    functions: Vec<TypeIdx>,
    globals: Vec<ValType>,
    /// The size that each table has at the least.
    tables: Vec<u32>,
    least_memory_bytes: u64,
}

/// A module, with its context laid out.
pub struct Shape<'a> {
    pub module: &'a Module,
    pub spaces: Rc<Spaces>,
}

impl<'a> Shape<'a> {
    pub fn of(module: &'a Module) -> Self {
        let imported_memory = module.imports.iter().find_map(|import| match import.ty {
            ImportType::Memory(limits) => Some(limits),
            _ => None,
        });
        let pages = module
            .memory
            .or(imported_memory)
            .map_or(0, |limits| limits.min);
        let spaces = Spaces {
            functions: module.function_types().collect(),
            globals: module.global_types().map(|global| global.content).collect(),
            tables: module.table_types().map(|table| table.limits.min).collect(),
            least_memory_bytes: u64::from(pages) * PAGE_SIZE as u64,
        };
        Self::with(module, Rc::new(spaces))
    }

    /// Takes no time, given the spaces of an earlier shape of the same module.
    pub fn with(module: &'a Module, spaces: Rc<Spaces>) -> Self {
        Self { module, spaces }
    }

    /// The size that the memory has at the least.
    #[inline]
    pub fn least_memory_bytes(&self) -> u64 {
        self.spaces.least_memory_bytes
    }

    pub fn least_elements(&self, table: TableIdx) -> u64 {
        self.spaces.tables[table.index()].into()
    }

    pub fn defined_functions(&self) -> impl Iterator<Item = FuncIdx> + use<> {
        (self.imported_functions() as u32..self.spaces.functions.len() as u32).map(FuncIdx)
    }

    /// The code of a function that is not imported.
    pub fn body(&self, function: FuncIdx) -> &'a Function {
        &self.module.functions[function.index() - self.imported_functions()]
    }

    pub fn imported_functions(&self) -> usize {
        self.spaces.functions.len() - self.module.functions.len()
    }

    pub fn is_imported(&self, global: GlobalIdx) -> bool {
        global.index() < self.spaces.globals.len() - self.module.globals.len()
    }

    pub fn function_type(&self, function: FuncIdx) -> &'a FuncType {
        &self.module.types[self.spaces.functions[function.index()].index()]
    }

    pub fn global_type(&self, global: GlobalIdx) -> ValType {
        self.spaces.globals[global.index()]
    }

    pub fn global(&self, global: GlobalIdx) -> Field {
        Field(Field::HEADER_CELLS + global.index())
    }

    /// A table's extent, with its size in elements.
    pub fn table(&self, table: TableIdx) -> Field {
        Field(Field::HEADER_CELLS + self.spaces.globals.len() + 2 * table.index())
    }

    pub fn function(&self, function: FuncIdx) -> Field {
        Field(self.table(TableIdx(self.spaces.tables.len() as u32)).0 + function.index())
    }

    pub fn signature(&self, ty: TypeIdx) -> Field {
        Field(self.function(FuncIdx(self.spaces.functions.len() as u32)).0 + ty.index())
    }

    pub fn cells(&self) -> usize {
        self.signature(TypeIdx(self.module.types.len() as u32)).0
    }
}

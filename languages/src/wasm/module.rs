//! The tree of a module.

use super::{BlockType, TableIdx, TableType, TypeIdx, ValType, Value};
use super::{FuncIdx, FuncType, GlobalIdx, GlobalType, Instr, Limits};

/// A module. Code that runs one may assume that it is valid: [`Binary`](super::Binary) yields no
/// other from bytes, and whoever builds one by hand answers for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// Its signatures.
    pub types: Vec<FuncType>,
    /// Its imports, which take the first indices of their kind.
    pub imports: Vec<Import>,
    /// The functions that it defines.
    pub functions: Vec<Function>,
    /// The tables that it defines.
    pub tables: Vec<TableType>,
    /// The memory that it defines.
    pub memory: Option<Limits>,
    /// The globals that it defines.
    pub globals: Vec<Global>,
    /// Its exports.
    pub exports: Vec<Export>,
    /// The function that instantiation calls.
    pub start: Option<FuncIdx>,
    /// Its element segments.
    pub elements: Vec<Element>,
    /// Its data segments.
    pub data: Vec<Data>,
}

impl Module {
    /// The signature of every function, imports first.
    pub fn function_types(&self) -> impl Iterator<Item = TypeIdx> {
        let imported = self.imports.iter().filter_map(|import| match import.ty {
            ImportType::Func(ty) => Some(ty),
            _ => None,
        });
        imported.chain(self.functions.iter().map(|function| function.ty))
    }

    /// The type of every global, imports first.
    pub fn global_types(&self) -> impl Iterator<Item = GlobalType> {
        let imported = self.imports.iter().filter_map(|import| match import.ty {
            ImportType::Global(ty) => Some(ty),
            _ => None,
        });
        imported.chain(self.globals.iter().map(|global| global.ty))
    }

    /// Whether it does without vectors and tail calls.
    pub fn is_scalar(&self) -> bool {
        use Instr::*;
        const VECTOR: BlockType = BlockType::Value(ValType::V128);
        let is_beyond = |instr: &Instr| match instr {
            VectorConst(_) | Vector(..) | Shuffle(_) | VectorAccess(..) => true,
            Block(VECTOR) | Loop(VECTOR) | If(VECTOR) => true,
            Const(ValType::V128, _) | Select(Some(ValType::V128)) => true,
            _ => instr.is_tail_call(),
        };
        let signatures = self.types.iter().flat_map(|ty| [&ty.params, &ty.results]);
        let mut lists = signatures.chain(self.functions.iter().map(|it| &it.locals));
        lists.all(|types| !types.contains(&ValType::V128))
            && self.global_types().all(|it| it.content != ValType::V128)
            && !self
                .functions
                .iter()
                .any(|it| it.body.iter().any(is_beyond))
    }

    /// The type of every table, imports first.
    pub fn table_types(&self) -> impl Iterator<Item = TableType> {
        let imported = self.imports.iter().filter_map(|import| match import.ty {
            ImportType::Table(ty) => Some(ty),
            _ => None,
        });
        imported.chain(self.tables.iter().copied())
    }
}

/// Something that a module needs from outside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// The first of its two names.
    pub module: String,
    /// The second.
    pub name: String,
    /// What it has to be.
    pub ty: ImportType,
}

/// What an import has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in the specification")]
pub enum ImportType {
    Func(TypeIdx),
    Table(TableType),
    Memory(Limits),
    Global(GlobalType),
}

/// A function that a module defines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its signature.
    pub ty: TypeIdx,
    /// Its locals after the parameters.
    pub locals: Vec<ValType>,
    /// Its code, with the final `end`.
    pub body: Vec<Instr>,
}

/// An expression that instantiation evaluates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstExpr {
    /// A number by its zero-extended bits, or `ref.null` with bits 0.
    Const(ValType, u64),
    /// A vector, lowest byte first.
    Vector([u8; 16]),
    /// The value of an imported global.
    GlobalGet(GlobalIdx),
    /// A reference to a function.
    RefFunc(FuncIdx),
}

impl ConstExpr {
    /// The expression that gives a number, a vector or a null reference.
    pub fn literal(value: Value) -> ConstExpr {
        match value.ty {
            ValType::V128 => ConstExpr::Vector(value.all_bits().0.to_le_bytes()),
            ty => ConstExpr::Const(ty, value.bits),
        }
    }
}

/// A global that a module defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global {
    /// Its type.
    pub ty: GlobalType,
    /// Its first value.
    pub init: ConstExpr,
}

/// Something that a module shows to the outside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// Its name.
    pub name: String,
    /// What it is.
    pub item: Item,
}

/// A part of a module that can be exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in the specification")]
pub enum Item {
    Func(FuncIdx),
    Table(TableIdx),
    Memory,
    Global(GlobalIdx),
}

/// An element segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    /// `funcref` or `externref`.
    pub ty: ValType,
    /// Its references.
    pub items: Vec<ConstExpr>,
    /// When it is used.
    pub mode: ElementMode,
}

/// When an element segment is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementMode {
    /// By `table.init`.
    Passive,
    /// At instantiation, in this table from this index; it is dropped afterwards.
    Active(TableIdx, ConstExpr),
    /// Never: it only permits `ref.func`, and is dropped at instantiation.
    Declared,
}

/// A data segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    /// Where instantiation puts it before dropping it; `None` if it is passive.
    pub offset: Option<ConstExpr>,
    /// Its contents.
    pub bytes: Vec<u8>,
}

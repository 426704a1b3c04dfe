//! Instructions. A body is a flat list of them, as in the binary format, so that no reader of one
//! has to recurse on a module's nesting.

use super::{DataIdx, Depth, ElemIdx, FuncIdx, GlobalIdx, LocalIdx, TableIdx, TypeIdx};
use super::{FuncType, LoadOp, NumOp, StoreOp, ValType, Value, VectorAccess, VectorOp};
use std::fmt;

/// What a block takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockType {
    /// Nothing.
    Empty,
    /// One result.
    Value(ValType),
    /// What this signature says.
    Func(TypeIdx),
}

impl BlockType {
    /// The types that the block takes, given the module's type section.
    #[inline]
    pub fn params(self, types: &[FuncType]) -> &[ValType] {
        match self {
            Self::Empty | Self::Value(_) => &[],
            Self::Func(ty) => &types[ty.index()].params,
        }
    }

    /// The types that the block gives, given the module's type section.
    #[inline]
    pub fn results(self, types: &[FuncType]) -> &[ValType] {
        match self {
            Self::Empty => &[],
            Self::Value(ty) => ty.as_slice(),
            Self::Func(ty) => &types[ty.index()].results,
        }
    }
}

/// The immediate of a load or a store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemArg {
    /// Added to the address, without wrapping.
    pub offset: u32,
    /// The logarithm of the promised alignment: a hint that may be untrue.
    pub align: u8,
}

/// The targets of a `br_table`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BrTable {
    /// The target for each index in range.
    pub targets: Vec<Depth>,
    /// The target for every other index.
    pub default: Depth,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as in the specification")]
pub enum Instr {
    Unreachable,
    Nop,
    Block(BlockType),
    Loop(BlockType),
    If(BlockType),
    Else,
    End,
    Br(Depth),
    BrIf(Depth),
    BrTable(Box<BrTable>),
    Return,
    Call(FuncIdx),
    CallIndirect(TableIdx, TypeIdx),
    ReturnCall(FuncIdx),
    ReturnCallIndirect(TableIdx, TypeIdx),
    Drop,
    /// `select`, with its type if it states one.
    Select(Option<ValType>),
    LocalGet(LocalIdx),
    LocalSet(LocalIdx),
    LocalTee(LocalIdx),
    GlobalGet(GlobalIdx),
    GlobalSet(GlobalIdx),
    /// A number by its zero-extended bits, or `ref.null` with bits 0.
    Const(ValType, u64),
    Num(NumOp),
    Load(LoadOp, MemArg),
    Store(StoreOp, MemArg),
    MemorySize,
    MemoryGrow,
    MemoryFill,
    MemoryCopy,
    MemoryInit(DataIdx),
    DataDrop(DataIdx),
    RefIsNull,
    RefFunc(FuncIdx),
    TableGet(TableIdx),
    TableSet(TableIdx),
    TableSize(TableIdx),
    TableGrow(TableIdx),
    TableFill(TableIdx),
    TableCopy {
        to: TableIdx,
        from: TableIdx,
    },
    TableInit(TableIdx, ElemIdx),
    ElemDrop(ElemIdx),
    VectorConst(Box<u128>),
    /// With its lane, or 0 if it names none.
    Vector(VectorOp, u8),
    Shuffle(Box<[u8; 16]>),
    /// With its lane, or 0 if it names none.
    VectorAccess(VectorAccess, MemArg, u8),
}

impl Instr {
    /// `i32.const`.
    #[inline]
    pub fn i32_const(bits: u32) -> Instr {
        Instr::Const(ValType::I32, bits.into())
    }

    /// The instruction that gives a number, a vector or a null reference.
    pub fn literal(value: Value) -> Instr {
        match value.ty {
            ValType::V128 => Instr::VectorConst(value.all_bits().0.into()),
            ty => Instr::Const(ty, value.bits),
        }
    }

    /// Undoes [`Self::literal`].
    pub fn as_literal(&self) -> Option<Value> {
        match *self {
            Self::Const(ty, bits) => Some(Value::new(ty, bits)),
            Self::VectorConst(ref bits) => Some(Value::of_bits(ValType::V128, **bits)),
            _ => None,
        }
    }

    /// Whether it is `return_call` or `return_call_indirect`.
    #[inline]
    pub fn is_tail_call(&self) -> bool {
        matches!(self, Self::ReturnCall(_) | Self::ReturnCallIndirect(..))
    }
}

impl fmt::Display for BlockType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Value(ty) => write!(f, " (result {ty})"),
            Self::Func(ty) => write!(f, " (type {ty})"),
        }
    }
}

impl fmt::Display for MemArg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            0 => Ok(()),
            offset => write!(f, " offset={offset}"),
        }
    }
}

/// The text format, without alignment hints.
impl fmt::Display for Instr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable => f.write_str("unreachable"),
            Self::Nop => f.write_str("nop"),
            Self::Block(ty) => write!(f, "block{ty}"),
            Self::Loop(ty) => write!(f, "loop{ty}"),
            Self::If(ty) => write!(f, "if{ty}"),
            Self::Else => f.write_str("else"),
            Self::End => f.write_str("end"),
            Self::Br(depth) => write!(f, "br {depth}"),
            Self::BrIf(depth) => write!(f, "br_if {depth}"),
            Self::BrTable(table) => {
                f.write_str("br_table")?;
                let mut depths = table.targets.iter().chain([&table.default]);
                depths.try_for_each(|depth| write!(f, " {depth}"))
            }
            Self::Return => f.write_str("return"),
            Self::Call(func) => write!(f, "call {func}"),
            Self::CallIndirect(table, ty) => write!(f, "call_indirect {table} (type {ty})"),
            Self::ReturnCall(func) => write!(f, "return_call {func}"),
            Self::ReturnCallIndirect(table, ty) => {
                write!(f, "return_call_indirect {table} (type {ty})")
            }
            Self::Drop => f.write_str("drop"),
            Self::Select(None) => f.write_str("select"),
            Self::Select(Some(ty)) => write!(f, "select (result {ty})"),
            Self::LocalGet(local) => write!(f, "local.get {local}"),
            Self::LocalSet(local) => write!(f, "local.set {local}"),
            Self::LocalTee(local) => write!(f, "local.tee {local}"),
            Self::GlobalGet(global) => write!(f, "global.get {global}"),
            Self::GlobalSet(global) => write!(f, "global.set {global}"),
            Self::Const(ty, bits) => Value::new(*ty, *bits).literal().fmt(f),
            Self::Num(op) => f.write_str(op.name()),
            Self::Load(op, arg) => write!(f, "{}{arg}", op.name()),
            Self::Store(op, arg) => write!(f, "{}{arg}", op.name()),
            Self::MemorySize => f.write_str("memory.size"),
            Self::MemoryGrow => f.write_str("memory.grow"),
            Self::MemoryFill => f.write_str("memory.fill"),
            Self::MemoryCopy => f.write_str("memory.copy"),
            Self::MemoryInit(data) => write!(f, "memory.init {data}"),
            Self::DataDrop(data) => write!(f, "data.drop {data}"),
            Self::RefIsNull => f.write_str("ref.is_null"),
            Self::RefFunc(func) => write!(f, "ref.func {func}"),
            Self::TableGet(table) => write!(f, "table.get {table}"),
            Self::TableSet(table) => write!(f, "table.set {table}"),
            Self::TableSize(table) => write!(f, "table.size {table}"),
            Self::TableGrow(table) => write!(f, "table.grow {table}"),
            Self::TableFill(table) => write!(f, "table.fill {table}"),
            Self::TableCopy { to, from } => write!(f, "table.copy {to} {from}"),
            Self::TableInit(table, elem) => write!(f, "table.init {table} {elem}"),
            Self::ElemDrop(elem) => write!(f, "elem.drop {elem}"),
            Self::VectorConst(bits) => Value::of_bits(ValType::V128, **bits).literal().fmt(f),
            Self::Vector(op, lane) if op.has_lane() => write!(f, "{} {lane}", op.name()),
            Self::Vector(op, _) => f.write_str(op.name()),
            Self::Shuffle(lanes) => {
                f.write_str("i8x16.shuffle")?;
                lanes.iter().try_for_each(|lane| write!(f, " {lane}"))
            }
            Self::VectorAccess(op, arg, lane) if op.has_lane() => {
                write!(f, "{}{arg} {lane}", op.name())
            }
            Self::VectorAccess(op, arg, _) => write!(f, "{}{arg}", op.name()),
        }
    }
}

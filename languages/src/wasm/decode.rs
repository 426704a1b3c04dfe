//! From bytes to a tree, on wasmparser.

use super::*;
use wasmparser as parser;
use wasmparser::{Operator, Payload, WasmFeatures};

/// A few bytes can declare 50,000 locals, so their total needs a limit of its own.
const MAX_LOCALS_IN_MODULE: usize = 16 << 20;

type Result<T> = std::result::Result<T, ModuleError>;

pub(super) fn validate(bytes: &[u8], features: WasmFeatures) -> parser::Result<()> {
    let mut validator = parser::Validator::new_with_features(features);
    validator.validate_all(bytes).map(drop)
}

pub(super) fn module(bytes: &[u8]) -> Result<Module> {
    if let Err(beyond) = validate(bytes, Features::ALL.to_wasmparser()) {
        validate(bytes, WasmFeatures::all())?;
        return Err(ModuleError::Unsupported(beyond.to_string()));
    }
    let mut module = Module::default();
    let mut bodies = 0;
    let mut locals_left = MAX_LOCALS_IN_MODULE;
    for payload in parser::Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::TypeSection(section) => {
                module.types = each(section.into_iter_err_on_gc_types(), |ty| func_type(&ty))?;
            }
            Payload::ImportSection(section) => {
                module.imports = each(section.into_imports(), import)?;
            }
            Payload::FunctionSection(section) => {
                module.functions = each(section, |ty| {
                    let (ty, locals, body) = (TypeIdx(ty), Vec::new(), Vec::new());
                    Ok(Function { ty, locals, body })
                })?;
            }
            Payload::TableSection(section) => {
                module.tables = each(section, |table| table_type(table.ty))?;
            }
            Payload::MemorySection(section) => {
                module.memory = each(section, |ty| Ok(limits(ty.initial, ty.maximum)))?.pop();
            }
            Payload::GlobalSection(section) => module.globals = each(section, global)?,
            Payload::ExportSection(section) => module.exports = each(section, export)?,
            Payload::StartSection { func, .. } => module.start = Some(FuncIdx(func)),
            Payload::ElementSection(section) => module.elements = each(section, element)?,
            Payload::DataSection(section) => module.data = each(section, data)?,
            Payload::CodeSectionEntry(body) => {
                fill_function(&mut module.functions[bodies], &body, &mut locals_left)?;
                bodies += 1;
            }
            _ => {}
        }
    }
    Ok(module)
}

fn each<T, U>(
    items: impl IntoIterator<Item = parser::Result<T>>,
    mut convert: impl FnMut(T) -> Result<U>,
) -> Result<Vec<U>> {
    items.into_iter().map(|item| convert(item?)).collect()
}

fn unsupported(what: impl std::fmt::Debug) -> ModuleError {
    ModuleError::Unsupported(format!(
        "{what:?} is not in WebAssembly 2.0 with tail calls"
    ))
}

pub(super) fn val_type(ty: parser::ValType) -> Result<ValType> {
    Ok(match ty {
        parser::ValType::I32 => ValType::I32,
        parser::ValType::I64 => ValType::I64,
        parser::ValType::F32 => ValType::F32,
        parser::ValType::F64 => ValType::F64,
        parser::ValType::V128 => ValType::V128,
        parser::ValType::FUNCREF => ValType::FuncRef,
        parser::ValType::EXTERNREF => ValType::ExternRef,
        _ => return Err(unsupported(ty)),
    })
}

pub(super) fn func_type(ty: &parser::FuncType) -> Result<FuncType> {
    let list = |types: &[_]| types.iter().copied().map(val_type).collect::<Result<_>>();
    Ok(FuncType {
        params: list(ty.params())?,
        results: list(ty.results())?,
    })
}

/// The validator has bounded both sizes.
fn limits(min: u64, max: Option<u64>) -> Limits {
    Limits {
        min: min as u32,
        max: max.map(|max| max as u32),
    }
}

fn table_type(ty: parser::TableType) -> Result<TableType> {
    Ok(TableType {
        element: val_type(ty.element_type.into())?,
        limits: limits(ty.initial, ty.maximum),
    })
}

fn global_type(ty: parser::GlobalType) -> Result<GlobalType> {
    Ok(GlobalType {
        content: val_type(ty.content_type)?,
        mutable: ty.mutable,
    })
}

fn import(import: parser::Import<'_>) -> Result<Import> {
    let ty = match import.ty {
        parser::TypeRef::Func(ty) => ImportType::Func(TypeIdx(ty)),
        parser::TypeRef::Table(ty) => ImportType::Table(table_type(ty)?),
        parser::TypeRef::Memory(ty) => ImportType::Memory(limits(ty.initial, ty.maximum)),
        parser::TypeRef::Global(ty) => ImportType::Global(global_type(ty)?),
        other => return Err(unsupported(other)),
    };
    let (module, name) = (import.module.into(), import.name.into());
    Ok(Import { module, name, ty })
}

fn export(export: parser::Export<'_>) -> Result<Export> {
    let item = match export.kind {
        parser::ExternalKind::Func => Item::Func(FuncIdx(export.index)),
        parser::ExternalKind::Table => Item::Table(TableIdx(export.index)),
        parser::ExternalKind::Memory => Item::Memory,
        parser::ExternalKind::Global => Item::Global(GlobalIdx(export.index)),
        other => return Err(unsupported(other)),
    };
    let name = export.name.into();
    Ok(Export { name, item })
}

fn global(global: parser::Global<'_>) -> Result<Global> {
    Ok(Global {
        ty: global_type(global.ty)?,
        init: const_expr(global.init_expr)?,
    })
}

fn const_expr(expr: parser::ConstExpr<'_>) -> Result<ConstExpr> {
    match instr(&expr.get_operators_reader().read()?)? {
        Instr::Const(ty, bits) => Ok(ConstExpr::Const(ty, bits)),
        Instr::VectorConst(bits) => Ok(ConstExpr::Vector(bits.to_le_bytes())),
        Instr::GlobalGet(global) => Ok(ConstExpr::GlobalGet(global)),
        Instr::RefFunc(func) => Ok(ConstExpr::RefFunc(func)),
        other => Err(unsupported(other)),
    }
}

fn element(element: parser::Element<'_>) -> Result<Element> {
    let (ty, items) = match element.items {
        parser::ElementItems::Functions(funcs) => {
            let items = each(funcs, |func| Ok(ConstExpr::RefFunc(FuncIdx(func))))?;
            (ValType::FuncRef, items)
        }
        parser::ElementItems::Expressions(ty, exprs) => {
            (val_type(ty.into())?, each(exprs, const_expr)?)
        }
    };
    let mode = match element.kind {
        parser::ElementKind::Passive => ElementMode::Passive,
        parser::ElementKind::Declared => ElementMode::Declared,
        parser::ElementKind::Active {
            table_index,
            offset_expr,
        } => ElementMode::Active(TableIdx(table_index.unwrap_or(0)), const_expr(offset_expr)?),
    };
    Ok(Element { ty, items, mode })
}

fn data(data: parser::Data<'_>) -> Result<Data> {
    let offset = match data.kind {
        parser::DataKind::Passive => None,
        parser::DataKind::Active { offset_expr, .. } => Some(const_expr(offset_expr)?),
    };
    let bytes = data.data.to_vec();
    Ok(Data { offset, bytes })
}

fn fill_function(
    function: &mut Function,
    body: &parser::FunctionBody<'_>,
    locals_left: &mut usize,
) -> Result<()> {
    for group in body.get_locals_reader()? {
        let (count, ty) = group?;
        *locals_left = locals_left.checked_sub(count as usize).ok_or_else(|| {
            ModuleError::Unsupported(format!("more than {MAX_LOCALS_IN_MODULE} locals in all"))
        })?;
        let group = std::iter::repeat_n(val_type(ty)?, count as usize);
        function.locals.extend(group);
    }
    let mut operators = body.get_operators_reader()?;
    function.body.reserve(body.as_bytes().len() / 2);
    while !operators.eof() {
        function.body.push(instr(&operators.read()?)?);
    }
    Ok(())
}

fn block_type(ty: parser::BlockType) -> Result<BlockType> {
    Ok(match ty {
        parser::BlockType::Empty => BlockType::Empty,
        parser::BlockType::Type(ty) => BlockType::Value(val_type(ty)?),
        parser::BlockType::FuncType(ty) => BlockType::Func(TypeIdx(ty)),
    })
}

fn mem_arg(arg: parser::MemArg) -> MemArg {
    MemArg {
        offset: arg.offset as u32,
        align: arg.align,
    }
}

#[inline(always)]
fn instr(operator: &Operator<'_>) -> Result<Instr> {
    Ok(match *operator {
        Operator::Unreachable => Instr::Unreachable,
        Operator::Nop => Instr::Nop,
        Operator::Block { blockty } => Instr::Block(block_type(blockty)?),
        Operator::Loop { blockty } => Instr::Loop(block_type(blockty)?),
        Operator::If { blockty } => Instr::If(block_type(blockty)?),
        Operator::Else => Instr::Else,
        Operator::End => Instr::End,
        Operator::Br { relative_depth } => Instr::Br(Depth(relative_depth)),
        Operator::BrIf { relative_depth } => Instr::BrIf(Depth(relative_depth)),
        Operator::BrTable { ref targets } => Instr::BrTable(Box::new(BrTable {
            targets: each(targets.targets(), |depth| Ok(Depth(depth)))?,
            default: Depth(targets.default()),
        })),
        Operator::Return => Instr::Return,
        Operator::Call { function_index } => Instr::Call(FuncIdx(function_index)),
        Operator::CallIndirect {
            type_index,
            table_index,
        } => Instr::CallIndirect(TableIdx(table_index), TypeIdx(type_index)),
        Operator::ReturnCall { function_index } => Instr::ReturnCall(FuncIdx(function_index)),
        Operator::ReturnCallIndirect {
            type_index,
            table_index,
        } => Instr::ReturnCallIndirect(TableIdx(table_index), TypeIdx(type_index)),
        Operator::V128Const { value } => Instr::VectorConst(u128::from(value).into()),
        Operator::I8x16Shuffle { lanes } => Instr::Shuffle(lanes.into()),
        Operator::Drop => Instr::Drop,
        Operator::Select => Instr::Select(None),
        Operator::TypedSelect { ty } => Instr::Select(Some(val_type(ty)?)),
        Operator::LocalGet { local_index } => Instr::LocalGet(LocalIdx(local_index)),
        Operator::LocalSet { local_index } => Instr::LocalSet(LocalIdx(local_index)),
        Operator::LocalTee { local_index } => Instr::LocalTee(LocalIdx(local_index)),
        Operator::GlobalGet { global_index } => Instr::GlobalGet(GlobalIdx(global_index)),
        Operator::GlobalSet { global_index } => Instr::GlobalSet(GlobalIdx(global_index)),
        Operator::I32Const { value } => Instr::i32_const(value as u32),
        Operator::I64Const { value } => Instr::Const(ValType::I64, value as u64),
        Operator::F32Const { value } => Instr::Const(ValType::F32, value.bits().into()),
        Operator::F64Const { value } => Instr::Const(ValType::F64, value.bits()),
        Operator::RefNull { hty } => match hty {
            parser::HeapType::FUNC => Instr::Const(ValType::FuncRef, 0),
            parser::HeapType::EXTERN => Instr::Const(ValType::ExternRef, 0),
            _ => return Err(unsupported(hty)),
        },
        Operator::MemorySize { .. } => Instr::MemorySize,
        Operator::MemoryGrow { .. } => Instr::MemoryGrow,
        Operator::MemoryFill { .. } => Instr::MemoryFill,
        Operator::MemoryCopy { .. } => Instr::MemoryCopy,
        Operator::MemoryInit { data_index, .. } => Instr::MemoryInit(DataIdx(data_index)),
        Operator::DataDrop { data_index } => Instr::DataDrop(DataIdx(data_index)),
        Operator::RefIsNull => Instr::RefIsNull,
        Operator::RefFunc { function_index } => Instr::RefFunc(FuncIdx(function_index)),
        Operator::TableGet { table } => Instr::TableGet(TableIdx(table)),
        Operator::TableSet { table } => Instr::TableSet(TableIdx(table)),
        Operator::TableSize { table } => Instr::TableSize(TableIdx(table)),
        Operator::TableGrow { table } => Instr::TableGrow(TableIdx(table)),
        Operator::TableFill { table } => Instr::TableFill(TableIdx(table)),
        Operator::TableCopy {
            dst_table,
            src_table,
        } => Instr::TableCopy {
            to: TableIdx(dst_table),
            from: TableIdx(src_table),
        },
        Operator::TableInit { elem_index, table } => {
            Instr::TableInit(TableIdx(table), ElemIdx(elem_index))
        }
        Operator::ElemDrop { elem_index } => Instr::ElemDrop(ElemIdx(elem_index)),
        _ => {
            if let Some(op) = NumOp::from_wasmparser(operator) {
                Instr::Num(op)
            } else if let Some((op, arg)) = LoadOp::from_wasmparser(operator) {
                Instr::Load(op, mem_arg(arg))
            } else if let Some((op, arg)) = StoreOp::from_wasmparser(operator) {
                Instr::Store(op, mem_arg(arg))
            } else if let Some((op, lane)) = VectorOp::from_wasmparser(operator) {
                Instr::Vector(op, lane)
            } else if let Some((op, arg, lane)) = VectorAccess::from_wasmparser(operator) {
                Instr::VectorAccess(op, mem_arg(arg), lane)
            } else {
                return Err(unsupported(operator));
            }
        }
    })
}

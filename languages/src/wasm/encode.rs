//! From a tree to bytes, on wasm-encoder. Where the format has an old and a new way to say
//! something, the old one is used, so that old engines accept the module.

use super::*;
use wasm_encoder as encoder;
use wasm_encoder::Instruction;

pub(super) fn module(module: &Module) -> Vec<u8> {
    let mut out = encoder::Module::new();
    section(&mut out, &module.types, signature);
    section(&mut out, &module.imports, import);
    section(&mut out, &module.functions, declaration);
    section(&mut out, &module.tables, table);
    section(&mut out, module.memory.as_slice(), memory);
    section(&mut out, &module.globals, global);
    section(&mut out, &module.exports, export);
    if let Some(FuncIdx(function_index)) = module.start {
        out.section(&encoder::StartSection { function_index });
    }
    section(&mut out, &module.elements, element);
    let mut code = encoder::CodeSection::new();
    let mut needs_data_count = false;
    for function in &module.functions {
        let locals = function.locals.iter().map(|&ty| val_type(ty));
        let mut body = encoder::Function::new_with_locals_types(locals);
        for instr in &function.body {
            needs_data_count |= matches!(instr, Instr::MemoryInit(_) | Instr::DataDrop(_));
            body.instruction(&instruction(instr));
        }
        code.function(&body);
    }
    if needs_data_count {
        let count = module.data.len() as u32;
        out.section(&encoder::DataCountSection { count });
    }
    if !code.is_empty() {
        out.section(&code);
    }
    section(&mut out, &module.data, data);
    out.finish()
}

fn section<S: encoder::Section + Default, T>(
    out: &mut encoder::Module,
    items: &[T],
    add: fn(&mut S, &T),
) {
    if !items.is_empty() {
        let mut section = S::default();
        items.iter().for_each(|item| add(&mut section, item));
        out.section(&section);
    }
}

fn signature(section: &mut encoder::TypeSection, ty: &FuncType) {
    let params = ty.params.iter().map(|&ty| val_type(ty));
    let results = ty.results.iter().map(|&ty| val_type(ty));
    section.ty().function(params, results);
}

fn import(section: &mut encoder::ImportSection, import: &Import) {
    let ty = match import.ty {
        ImportType::Func(ty) => encoder::EntityType::Function(ty.0),
        ImportType::Table(ty) => table_type(ty).into(),
        ImportType::Memory(limits) => memory_type(limits).into(),
        ImportType::Global(ty) => global_type(ty).into(),
    };
    section.import(&import.module, &import.name, ty);
}

fn declaration(section: &mut encoder::FunctionSection, function: &Function) {
    section.function(function.ty.0);
}

fn table(section: &mut encoder::TableSection, &ty: &TableType) {
    section.table(table_type(ty));
}

fn memory(section: &mut encoder::MemorySection, &limits: &Limits) {
    section.memory(memory_type(limits));
}

fn global(section: &mut encoder::GlobalSection, global: &Global) {
    section.global(global_type(global.ty), &const_expr(global.init));
}

fn export(section: &mut encoder::ExportSection, export: &Export) {
    let (kind, index) = match export.item {
        Item::Func(func) => (encoder::ExportKind::Func, func.0),
        Item::Table(table) => (encoder::ExportKind::Table, table.0),
        Item::Memory => (encoder::ExportKind::Memory, 0),
        Item::Global(global) => (encoder::ExportKind::Global, global.0),
    };
    section.export(&export.name, kind, index);
}

fn element(section: &mut encoder::ElementSection, element: &Element) {
    let as_function = |item: &ConstExpr| match item {
        ConstExpr::RefFunc(func) => Some(func.0),
        _ => None,
    };
    let functions: Option<Vec<u32>> = element.items.iter().map(as_function).collect();
    let items = match functions {
        Some(functions) if element.ty == ValType::FuncRef => {
            encoder::Elements::Functions(functions.into())
        }
        _ => {
            let exprs = element.items.iter().map(|&item| const_expr(item));
            encoder::Elements::Expressions(ref_type(element.ty), exprs.collect())
        }
    };
    match element.mode {
        ElementMode::Passive => section.passive(items),
        ElementMode::Declared => section.declared(items),
        ElementMode::Active(TableIdx(table), offset) => {
            section.active((table != 0).then_some(table), &const_expr(offset), items)
        }
    };
}

fn data(section: &mut encoder::DataSection, data: &Data) {
    let bytes = data.bytes.iter().copied();
    match data.offset {
        Some(offset) => section.active(0, &const_expr(offset), bytes),
        None => section.passive(bytes),
    };
}

fn val_type(ty: ValType) -> encoder::ValType {
    match ty {
        ValType::I32 => encoder::ValType::I32,
        ValType::I64 => encoder::ValType::I64,
        ValType::F32 => encoder::ValType::F32,
        ValType::F64 => encoder::ValType::F64,
        ValType::V128 => encoder::ValType::V128,
        ValType::FuncRef | ValType::ExternRef => encoder::ValType::Ref(ref_type(ty)),
    }
}

fn ref_type(ty: ValType) -> encoder::RefType {
    match ty {
        ValType::ExternRef => encoder::RefType::EXTERNREF,
        _ => encoder::RefType::FUNCREF,
    }
}

fn table_type(ty: TableType) -> encoder::TableType {
    encoder::TableType {
        element_type: ref_type(ty.element),
        minimum: ty.limits.min.into(),
        maximum: ty.limits.max.map(u64::from),
        table64: false,
        shared: false,
    }
}

fn memory_type(limits: Limits) -> encoder::MemoryType {
    encoder::MemoryType {
        minimum: limits.min.into(),
        maximum: limits.max.map(u64::from),
        memory64: false,
        shared: false,
        page_size_log2: None,
    }
}

fn global_type(ty: GlobalType) -> encoder::GlobalType {
    encoder::GlobalType {
        val_type: val_type(ty.content),
        mutable: ty.mutable,
        shared: false,
    }
}

fn const_expr(expr: ConstExpr) -> encoder::ConstExpr {
    encoder::ConstExpr::extended([match expr {
        ConstExpr::Const(ty, bits) => constant(ty, bits),
        ConstExpr::Vector(bytes) => Instruction::V128Const(i128::from_le_bytes(bytes)),
        ConstExpr::GlobalGet(global) => Instruction::GlobalGet(global.0),
        ConstExpr::RefFunc(func) => Instruction::RefFunc(func.0),
    }])
}

pub(super) fn constant(ty: ValType, bits: u64) -> Instruction<'static> {
    match ty {
        ValType::I32 => Instruction::I32Const(bits as i32),
        ValType::I64 => Instruction::I64Const(bits as i64),
        ValType::V128 => Instruction::V128Const(bits.into()),
        ValType::F32 => Instruction::F32Const(encoder::Ieee32::new(bits as u32)),
        ValType::F64 => Instruction::F64Const(encoder::Ieee64::new(bits)),
        ValType::FuncRef | ValType::ExternRef => Instruction::RefNull(ref_type(ty).heap_type),
    }
}

fn block_type(ty: BlockType) -> encoder::BlockType {
    match ty {
        BlockType::Empty => encoder::BlockType::Empty,
        BlockType::Value(ty) => encoder::BlockType::Result(val_type(ty)),
        BlockType::Func(ty) => encoder::BlockType::FunctionType(ty.0),
    }
}

fn mem_arg(arg: MemArg) -> encoder::MemArg {
    encoder::MemArg {
        offset: arg.offset.into(),
        align: arg.align.into(),
        target: Default::default(),
        ordering: None,
    }
}

#[inline]
fn instruction(instr: &Instr) -> Instruction<'static> {
    match *instr {
        Instr::Unreachable => Instruction::Unreachable,
        Instr::Nop => Instruction::Nop,
        Instr::Block(ty) => Instruction::Block(block_type(ty)),
        Instr::Loop(ty) => Instruction::Loop(block_type(ty)),
        Instr::If(ty) => Instruction::If(block_type(ty)),
        Instr::Else => Instruction::Else,
        Instr::End => Instruction::End,
        Instr::Br(depth) => Instruction::Br(depth.0),
        Instr::BrIf(depth) => Instruction::BrIf(depth.0),
        Instr::BrTable(ref table) => {
            let targets = table.targets.iter().map(|depth| depth.0);
            Instruction::BrTable(targets.collect(), table.default.0)
        }
        Instr::Return => Instruction::Return,
        Instr::Call(func) => Instruction::Call(func.0),
        Instr::CallIndirect(table, ty) => Instruction::CallIndirect {
            type_index: ty.0,
            table_index: table.0,
        },
        Instr::ReturnCall(func) => Instruction::ReturnCall(func.0),
        Instr::ReturnCallIndirect(table, ty) => Instruction::ReturnCallIndirect {
            type_index: ty.0,
            table_index: table.0,
        },
        Instr::Drop => Instruction::Drop,
        Instr::Select(None) => Instruction::Select,
        Instr::Select(Some(ty)) => Instruction::TypedSelect(val_type(ty)),
        Instr::LocalGet(local) => Instruction::LocalGet(local.0),
        Instr::LocalSet(local) => Instruction::LocalSet(local.0),
        Instr::LocalTee(local) => Instruction::LocalTee(local.0),
        Instr::GlobalGet(global) => Instruction::GlobalGet(global.0),
        Instr::GlobalSet(global) => Instruction::GlobalSet(global.0),
        Instr::Const(ty, bits) => constant(ty, bits),
        Instr::Num(op) => op.to_encoder(),
        Instr::Load(op, arg) => op.to_encoder(mem_arg(arg)),
        Instr::Store(op, arg) => op.to_encoder(mem_arg(arg)),
        Instr::MemorySize => Instruction::MemorySize(0),
        Instr::MemoryGrow => Instruction::MemoryGrow(0),
        Instr::MemoryFill => Instruction::MemoryFill(0),
        Instr::MemoryCopy => Instruction::MemoryCopy {
            src_mem: 0,
            dst_mem: 0,
        },
        Instr::MemoryInit(data) => Instruction::MemoryInit {
            mem: 0,
            data_index: data.0,
        },
        Instr::DataDrop(data) => Instruction::DataDrop(data.0),
        Instr::RefIsNull => Instruction::RefIsNull,
        Instr::RefFunc(func) => Instruction::RefFunc(func.0),
        Instr::TableGet(table) => Instruction::TableGet(table.0),
        Instr::TableSet(table) => Instruction::TableSet(table.0),
        Instr::TableSize(table) => Instruction::TableSize(table.0),
        Instr::TableGrow(table) => Instruction::TableGrow(table.0),
        Instr::TableFill(table) => Instruction::TableFill(table.0),
        Instr::TableCopy { to, from } => Instruction::TableCopy {
            src_table: from.0,
            dst_table: to.0,
        },
        Instr::TableInit(table, elem) => Instruction::TableInit {
            elem_index: elem.0,
            table: table.0,
        },
        Instr::ElemDrop(elem) => Instruction::ElemDrop(elem.0),
        Instr::VectorConst(ref bits) => Instruction::V128Const(**bits as i128),
        Instr::Vector(op, lane) => op.to_encoder(lane),
        Instr::Shuffle(ref lanes) => Instruction::I8x16Shuffle(**lanes),
        Instr::VectorAccess(op, arg, lane) => op.to_encoder(mem_arg(arg), lane),
    }
}

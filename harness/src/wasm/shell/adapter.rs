//! Small modules that carry values across the JavaScript boundary without loss.
//!
//! JavaScript would change the bits of a NaN, and old engines pass no `i64` at all. So numbers
//! travel in a memory of the driver's, the n-th of a list in its n-th sixteen bytes, and only
//! references are passed as such. Each adapter imports that memory and one more thing, and exports
//! one function.

use base64::prelude::{BASE64_STANDARD, Engine};
use std::collections::HashMap;
use std::sync::Arc;
use tierdiff_languages::wasm::VectorAccess::{V128Load, V128Store};
use tierdiff_languages::wasm::{Binary, Export, FuncIdx, FuncType, Function, GlobalIdx};
use tierdiff_languages::wasm::{GlobalType, Import, ImportType, Instr, Item, Limits, LoadOp};
use tierdiff_languages::wasm::{LocalIdx, MemArg, Module, StoreOp, TypeIdx, ValType};

const MAX_KEPT: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Adapter {
    /// Calls an imported function of this type.
    Call(FuncType),
    /// Has this type, hands its arguments to an imported function, and returns zeros.
    Logger(FuncType),
    /// Reads an imported global.
    Global(GlobalType),
}

/// Adapters in base 64, each made once.
#[derive(Default)]
pub struct Adapters(HashMap<Adapter, Arc<str>>);

impl Adapters {
    pub fn get(&mut self, adapter: Adapter) -> Arc<str> {
        if self.0.len() == MAX_KEPT {
            self.0.clear();
        }
        let encode = |adapter: &Adapter| {
            let binary = Binary::from_module(adapter.module());
            BASE64_STANDARD.encode(binary.bytes()).into()
        };
        self.0.entry(adapter).or_insert_with_key(encode).clone()
    }
}

impl Adapter {
    fn module(&self) -> Module {
        let inner = ImportType::Func(TypeIdx(1));
        let call = Instr::Call(FuncIdx(0));
        match self {
            Self::Call(ty) => {
                let params = references(&ty.params);
                let mut body = load(&ty.params);
                body.push(call);
                returning(params, &ty.results, body, inner, ty.clone())
            }
            Self::Global(ty) => {
                let (body, import) = (
                    vec![Instr::GlobalGet(GlobalIdx(0))],
                    ImportType::Global(*ty),
                );
                returning(Vec::new(), &[ty.content], body, import, FuncType::default())
            }
            Self::Logger(ty) => {
                let mut body = store(&ty.params, 0);
                body.push(call);
                body.extend(ty.results.iter().map(|&ty| Instr::Const(ty, 0)));
                let (params, results) = (references(&ty.params), Vec::new());
                module(
                    [ty.clone(), FuncType { params, results }],
                    inner,
                    Vec::new(),
                    body,
                )
            }
        }
    }
}

fn references(types: &[ValType]) -> Vec<ValType> {
    types.iter().copied().filter(|ty| ty.is_ref()).collect()
}

/// An adapter whose `body` leaves `values` on the stack, for the driver to have.
fn returning(
    params: Vec<ValType>,
    values: &[ValType],
    mut body: Vec<Instr>,
    import: ImportType,
    imported_type: FuncType,
) -> Module {
    let locals = (params.len()..params.len() + values.len()).rev();
    body.extend(locals.map(|local| Instr::LocalSet(LocalIdx(local as u32))));
    body.extend(store(values, params.len()));
    let results = references(values);
    let types = [FuncType { params, results }, imported_type];
    module(types, import, values.into(), body)
}

fn slot(position: usize) -> Instr {
    Instr::i32_const(16 * position as u32)
}

/// The load and the store of a type that has them.
fn accesses(ty: ValType) -> Option<[Instr; 2]> {
    let arg = MemArg::default();
    match ty {
        ValType::FuncRef | ValType::ExternRef => None,
        ValType::V128 => Some([V128Load, V128Store].map(|op| Instr::VectorAccess(op, arg, 0))),
        _ => Some([
            Instr::Load(LoadOp::whole(ty), arg),
            Instr::Store(StoreOp::whole(ty), arg),
        ]),
    }
}

/// Pushes values: numbers from memory, and references from the parameters.
fn load(types: &[ValType]) -> Vec<Instr> {
    let mut parameters = (0..).map(|local| Instr::LocalGet(LocalIdx(local)));
    let mut code = Vec::new();
    for (position, &ty) in types.iter().enumerate() {
        match accesses(ty) {
            Some([load, _]) => code.extend([slot(position), load]),
            None => code.extend(parameters.next()),
        }
    }
    code
}

/// Of the locals from `first` on, stores the numbers and pushes the references.
fn store(types: &[ValType], first: usize) -> Vec<Instr> {
    let mut code = Vec::new();
    for (position, &ty) in types.iter().enumerate() {
        let get = Instr::LocalGet(LocalIdx((first + position) as u32));
        match accesses(ty) {
            Some([_, store]) => code.extend([slot(position), get, store]),
            None => code.push(get),
        }
    }
    code
}

/// The first of `types` is that of the exported function.
fn module(
    types: [FuncType; 2],
    inner: ImportType,
    locals: Vec<ValType>,
    mut body: Vec<Instr>,
) -> Module {
    let import = |name: &str, ty| Import {
        module: "driver".into(),
        name: name.into(),
        ty,
    };
    let memory = ImportType::Memory(Limits { min: 1, max: None });
    let imported_functions = matches!(inner, ImportType::Func(_)).into();
    body.push(Instr::End);
    let ty = TypeIdx(0);
    Module {
        types: types.into(),
        imports: vec![import("memory", memory), import("inner", inner)],
        functions: vec![Function { ty, locals, body }],
        exports: vec![Export {
            name: "adapted".into(),
            item: Item::Func(FuncIdx(imported_functions)),
        }],
        ..Module::default()
    }
}

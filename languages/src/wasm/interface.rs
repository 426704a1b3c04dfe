//! What a module imports and exports, read from its bytes whichever features it needs.

use super::{Binary, FuncIdx, FuncType, GlobalIdx, ModuleError, ValType, decode};
use wasmparser::types::{EntityType, Types};
use wasmparser::{Export, ExternalKind, Import, Parser, Payload, ValidPayload};
use wasmparser::{Validator, WasmFeatures};

pub(super) struct Interface<'a> {
    pub imports: Vec<Import<'a>>,
    pub exports: Vec<Export<'a>>,
    pub types: Types,
    /// The contents of the type section.
    pub type_section: &'a [u8],
}

impl<'a> Interface<'a> {
    /// Function bodies are skipped, so this is cheap and does not prove the module valid.
    pub fn read(binary: &'a Binary) -> Result<Self, ModuleError> {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        let (mut imports, mut exports) = (Vec::new(), Vec::new());
        let mut type_section = &[][..];
        for payload in Parser::new(0).parse_all(binary.bytes()) {
            let payload = payload?;
            if let ValidPayload::End(types) = validator.payload(&payload)? {
                return Ok(Interface {
                    imports,
                    exports,
                    types,
                    type_section,
                });
            }
            match payload {
                Payload::TypeSection(section) => {
                    let range = section.range();
                    type_section = &binary.bytes()[range.start as usize..range.end as usize];
                }
                Payload::ImportSection(section) => {
                    imports = section.into_imports().collect::<Result<_, _>>()?;
                }
                Payload::ExportSection(section) => {
                    exports = section.into_iter().collect::<Result<_, _>>()?;
                }
                _ => {}
            }
        }
        Err(ModuleError::Invalid("unexpected end of file".into()))
    }

    pub fn import_type(&self, import: &Import<'_>) -> Option<EntityType> {
        self.types.as_ref().entity_type_from_import(import)
    }

    /// The signature of a function, unless it has a type that a script cannot pass.
    pub fn signature(&self, ty: EntityType) -> Option<FuncType> {
        match ty {
            EntityType::Func(id) | EntityType::FuncExact(id) => {
                decode::func_type(self.types[id].unwrap_func()).ok()
            }
            _ => None,
        }
    }

    /// The exported functions that a script can call.
    pub fn functions(&self) -> impl Iterator<Item = (&'a str, FuncIdx, FuncType)> {
        self.exports.iter().filter_map(|export| {
            let ty = self.signature(self.types.as_ref().entity_type_from_export(export)?)?;
            Some((export.name, FuncIdx(export.index), ty))
        })
    }

    /// The globals that a script can read, each with its type and whether it can change.
    pub fn globals(&self) -> impl Iterator<Item = (GlobalIdx, ValType, bool)> {
        let types = self.types.as_ref();
        (0..types.global_count()).filter_map(move |index| {
            let global = types.global_at(index);
            let ty = decode::val_type(global.content_type).ok()?;
            Some((GlobalIdx(index), ty, global.mutable))
        })
    }

    /// The exports of one kind, each as its index and name.
    pub fn exports_of(&self, kind: ExternalKind) -> impl Iterator<Item = (u32, &'a str)> {
        let exports = self.exports.iter().filter(move |e| e.kind == kind);
        exports.map(|export| (export.index, export.name))
    }
}

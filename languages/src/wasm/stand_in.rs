//! What a lone module is given for its imports.

use super::interface::Interface;
use super::{Binary, InstanceIdx, Link, ModuleError, Step};
use std::collections::HashMap;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{self as encoder, ExportKind, Instruction};
use wasmparser::types::EntityType;
use wasmparser::{TypeRef, ValType};

/// A link for each import, and the step that instantiates a module with all that no logger can be.
pub(super) fn for_imports(
    interface: &Interface<'_>,
) -> Result<(Option<Step>, Vec<Link>), ModuleError> {
    let mut stand_in = StandIn::default();
    let mut links = Vec::new();
    // A host gives one thing for one pair of names, however often a module asks.
    let mut given = HashMap::new();
    for import in &interface.imports {
        let name = format!("{}.{}", import.module, import.name);
        let key = (import.module, import.name, format!("{:?}", import.ty));
        let entity = interface.import_type(import);
        let link = if let Some(link) = given.get(&key) {
            Link::clone(link)
        } else if let Some(ty) = entity.and_then(|entity| interface.signature(entity)) {
            Link::Logger { name, ty }
        } else {
            let results = match entity {
                Some(EntityType::Func(id)) => interface.types[id].unwrap_func().results(),
                _ => &[],
            };
            stand_in.define(import.ty, results).ok_or_else(|| {
                let name = name.escape_debug();
                ModuleError::Unsupported(format!("there is no stand-in for the import {name}"))
            })?
        };
        given.insert(key, link.clone());
        links.push(link);
    }
    Ok((stand_in.finish(interface), links))
}

#[derive(Default)]
struct StandIn {
    functions: encoder::FunctionSection,
    tables: encoder::TableSection,
    memories: encoder::MemorySection,
    tags: encoder::TagSection,
    globals: encoder::GlobalSection,
    exports: encoder::ExportSection,
    code: encoder::CodeSection,
}

/// Zero or null, unless the type has neither, or is one of the module's own.
fn zero(ty: ValType) -> Option<Instruction<'static>> {
    match ty {
        ValType::Ref(ty) if ty.is_nullable() && !ty.is_concrete_type_ref() => RoundtripReencoder
            .heap_type(ty.heap_type())
            .ok()
            .map(Instruction::RefNull),
        number => Some(super::encode::constant(
            super::decode::val_type(number).ok()?,
            0,
        )),
    }
}

impl StandIn {
    /// `results` are those of a function. It returns zeros, and traps if it cannot.
    fn define(&mut self, ty: TypeRef, results: &[ValType]) -> Option<Link> {
        let (kind, count) = match ty {
            TypeRef::Func(ty) | TypeRef::FuncExact(ty) => {
                let zeros: Option<Vec<_>> = results.iter().copied().map(zero).collect();
                let mut body = encoder::Function::new([]);
                for instruction in zeros.unwrap_or_else(|| vec![Instruction::Unreachable]) {
                    body.instruction(&instruction);
                }
                self.code.function(body.instruction(&Instruction::End));
                (ExportKind::Func, self.functions.function(ty).len())
            }
            TypeRef::Memory(ty) => (ExportKind::Memory, self.memories.memory(ty.into()).len()),
            TypeRef::Tag(ty) => (
                ExportKind::Tag,
                self.tags.tag(RoundtripReencoder.tag_type(ty).ok()?).len(),
            ),
            TypeRef::Table(ty) => {
                zero(ty.element_type.into())?;
                (
                    ExportKind::Table,
                    self.tables.table(ty.try_into().ok()?).len(),
                )
            }
            TypeRef::Global(ty) => {
                let init = encoder::ConstExpr::extended([zero(ty.content_type)?]);
                (
                    ExportKind::Global,
                    self.globals.global(ty.try_into().ok()?, &init).len(),
                )
            }
        };
        let name = self.exports.len().to_string();
        self.exports.export(&name, kind, count - 1);
        let instance = InstanceIdx(0);
        Some(Link::Export { instance, name })
    }

    fn finish(self, interface: &Interface<'_>) -> Option<Step> {
        if self.exports.is_empty() {
            return None;
        }
        let mut module = encoder::Module::new();
        // With the importer's own type section, its type indices mean the same here.
        if !self.functions.is_empty() || !self.tags.is_empty() {
            let id = encoder::SectionId::Type.into();
            module.section(&encoder::RawSection {
                id,
                data: interface.type_section,
            });
        }
        module
            .section(&self.functions)
            .section(&self.tables)
            .section(&self.memories);
        if !self.tags.is_empty() {
            module.section(&self.tags);
        }
        module
            .section(&self.globals)
            .section(&self.exports)
            .section(&self.code);
        Some(Step::Instantiate {
            binary: Binary::new(module.finish()),
            imports: Vec::new(),
        })
    }
}

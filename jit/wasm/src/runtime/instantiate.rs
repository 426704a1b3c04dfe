//! Making an instance of a module.

use std::rc::Rc;
use std::sync::Arc;

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::*;

use super::Runtime;
use super::compilers::Entries;
use super::memory::Memory;
use super::objects::{Global, InstanceState, Objects};
use super::table::Table;
use crate::abi::Code;
use crate::context::{Field, Shape};
use crate::lower::builtin::Request;
use crate::tier::Tier;

impl Runtime {
    /// Adds all that the module defines after its imports, and fills in its context.
    pub(super) fn allocate(
        &mut self,
        module: &Arc<Module>,
        mut instance: Instance,
    ) -> Result<Instance, Doubt> {
        let shape = Shape::of(module);
        let context = self.gateway.new_context(shape.cells());
        let code = self.objects.compilers.load(&shape, self.tier)?;
        let objects = &mut self.objects;
        context[Field::INSTANCE].set(objects.instances.len() as u64);

        if let Some(limits) = module.memory {
            instance.memory = Some(MemoryAddr(objects.memories.len() as u32));
            objects
                .memories
                .push(Memory::new(limits, objects.spare_mappings.pop())?);
        }
        for table in &module.tables {
            instance.tables.push(TableAddr(objects.tables.len() as u32));
            objects.tables.push(Table::new(table.limits)?);
        }
        if let Some(memory) = instance.memory {
            objects.memories[memory.index()].attach(&context);
        }
        for (index, table) in (0..).map(TableIdx).zip(&instance.tables) {
            objects.tables[table.index()].attach(&context, shape.table(index));
        }

        for (index, ty) in (0..).map(TypeIdx).zip(&module.types) {
            context[shape.signature(index)].set(objects.signatures.intern(ty).into());
        }
        for (index, code) in shape.defined_functions().zip(code) {
            let signature = context[shape.signature(shape.body(index).ty)].get() as u32;
            let function = objects.add_function(code, &context, signature, index);
            if self.tier == Tier::Tiered {
                let entry = self.gateway.stubs.counted_entry;
                objects.functions[function.index()]
                    .code
                    .set(Code { entry, ..code });
            }
            instance.funcs.push(function);
        }
        for (index, &function) in (0..).map(FuncIdx).zip(&instance.funcs) {
            context[shape.function(index)].set(objects.reference_to(function));
        }

        for (index, global) in (0..).map(GlobalIdx).zip(&instance.globals) {
            context[shape.global(index)]
                .set(objects.globals[global.index()].cell().as_ptr() as u64);
        }
        for global in &module.globals {
            let field = shape.global(GlobalIdx(instance.globals.len() as u32));
            context[field].set(objects.evaluate(global.init, &instance));
            instance
                .globals
                .push(GlobalAddr(objects.globals.len() as u32));
            objects.globals.push(Global {
                ty: global.ty.content,
                context: context.clone(),
                field,
            });
        }

        let references = |segment: &Element| {
            segment
                .items
                .iter()
                .map(|&item| objects.evaluate(item, &instance))
                .collect()
        };
        let elements = module.elements.iter().map(references).collect();
        objects.instances.push(InstanceState {
            module: module.clone(),
            addresses: instance.clone(),
            context,
            spaces: shape.spaces,
            entries: Entries::default(),
            elements,
            data_dropped: vec![false; module.data.len()],
        });
        Ok(instance)
    }
}

impl Objects {
    fn reference_to(&self, function: FuncAddr) -> u64 {
        Rc::as_ptr(&self.functions[function.index()]) as u64
    }

    fn evaluate(&self, expression: ConstExpr, instance: &Instance) -> u64 {
        match expression {
            ConstExpr::Const(_, bits) => bits,
            ConstExpr::Vector(_) => unreachable!("a module with vectors is refused"),
            ConstExpr::GlobalGet(global) => self.globals[instance.globals[global.index()].index()]
                .cell()
                .get(),
            ConstExpr::RefFunc(function) => self.reference_to(instance.funcs[function.index()]),
        }
    }

    /// Applies and drops the segments of the newest instance, by the instructions that the
    /// specification gives for that.
    pub(super) fn apply_segments_of_newest(&mut self) -> Result<(), Stop> {
        let newest = self.instances.len() - 1;
        let module = self.instances[newest].module.clone();
        let mut run = |instr: Instr, target: Option<(ConstExpr, usize)>| {
            let operands = target.map_or([0; 3], |(offset, count)| {
                [
                    self.evaluate(offset, &self.instances[newest].addresses),
                    0,
                    count as u64,
                ]
            });
            self.run_builtin(newest, Request::of(&instr), operands)
        };
        for (index, segment) in (0..).map(ElemIdx).zip(&module.elements) {
            if let ElementMode::Active(table, offset) = segment.mode {
                run(
                    Instr::TableInit(table, index),
                    Some((offset, segment.items.len())),
                )?;
            }
            if segment.mode != ElementMode::Passive {
                run(Instr::ElemDrop(index), None)?;
            }
        }
        for (index, segment) in (0..).map(DataIdx).zip(&module.data) {
            if let Some(offset) = segment.offset {
                run(
                    Instr::MemoryInit(index),
                    Some((offset, segment.bytes.len())),
                )?;
                run(Instr::DataDrop(index), None)?;
            }
        }
        Ok(())
    }
}

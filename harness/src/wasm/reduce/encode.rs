//! From a draft to bytes, leaving out all that nothing refers to.
//!
//! wasm-encoder's re-encoder knows where every index of every instruction is. So each item is
//! encoded twice: once to learn which others it needs, and once with their new indices.

use super::draft::{
    Anchor, Draft, GlobalDefinition, SPACES, Space, TypeGroup, local_of, with_local,
};
use std::collections::BTreeSet;
use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::*;
use wasmparser::{DataKind, ElementKind, Operator};

type Result<T> = std::result::Result<T, reencode::Error>;

/// The new index of each item that is needed, by space.
struct Numbering {
    new: [Vec<Option<u32>>; SPACES.len()],
    /// The items that have been found to be needed, and have yet to be looked into.
    pending: Vec<(Space, u32)>,
}

impl Numbering {
    fn index(&mut self, space: Space, old: u32) -> u32 {
        *self.new[space as usize][old as usize].get_or_insert_with(|| {
            self.pending.push((space, old));
            0
        })
    }

    fn has(&self, space: Space, old: u32) -> bool {
        self.new[space as usize][old as usize].is_some()
    }
}

macro_rules! renumber {
    ($($method:ident $space:ident)*) => {$(
        fn $method(&mut self, old: u32) -> Result<u32> {
            Ok(self.index(Space::$space, old))
        }
    )*};
}

impl Reencode for Numbering {
    type Error = std::convert::Infallible;

    renumber! {
        type_index Type function_index Function table_index Table memory_index Memory
        tag_index Tag global_index Global element_index Element data_index Data
    }
}

#[derive(Default)]
struct Sections {
    types: TypeSection,
    imports: ImportSection,
    functions: FunctionSection,
    tables: TableSection,
    memories: MemorySection,
    tags: TagSection,
    globals: GlobalSection,
    exports: ExportSection,
    start: Option<u32>,
    elements: ElementSection,
    code: CodeSection,
    data: DataSection,
    /// The functions that code takes references to, by their new indices.
    referenced: BTreeSet<u32>,
    /// Whether code names a data segment.
    needs_data_count: bool,
}

impl Draft<'_> {
    /// What the module holds without needing it.
    pub(super) fn find_unused(&self) -> Result<Vec<Anchor>> {
        let needed = self.needed()?;
        let items = SPACES
            .into_iter()
            .flat_map(|space| (0..self.len(space)).map(move |index| (space, index)));
        let unneeded = items.filter(|&(space, index)| {
            !needed.has(space, index) && !self.only_declares(space, index)
        });
        let mut unused: Vec<_> = unneeded
            .map(|(space, index)| Anchor::Unused(space, index))
            .collect();
        let has_unused_locals = |&function: &usize| self.used_locals(function).contains(&false);
        unused.extend(
            (0..self.functions.len())
                .filter(has_unused_locals)
                .map(Anchor::UnusedLocals),
        );
        Ok(unused)
    }

    /// Such a segment is made afresh for the code that remains.
    fn only_declares(&self, space: Space, index: u32) -> bool {
        space == Space::Element
            && matches!(self.elements[index as usize].kind, ElementKind::Declared)
    }

    /// For each local of a function, whether it is a parameter or in use.
    fn used_locals(&self, function: usize) -> Vec<bool> {
        let params = self.signature(function).params().len();
        let function = &self.functions[function];
        let mut used = vec![true; params];
        used.resize(params + function.locals.len(), false);
        function
            .body
            .iter()
            .filter_map(local_of)
            .for_each(|local| used[local as usize] = true);
        used
    }

    fn holds(&self, anchor: Anchor) -> bool {
        !self.lifted.contains(&anchor)
    }

    /// Each active segment, with the table or memory that it fills.
    pub fn active_segments(&self) -> impl Iterator<Item = ((Space, u32), (Space, u32))> {
        let elements =
            (0..)
                .zip(&self.elements)
                .filter_map(|(index, element)| match element.kind {
                    ElementKind::Active { table_index, .. } => Some((
                        (Space::Element, index),
                        (Space::Table, table_index.unwrap_or(0)),
                    )),
                    _ => None,
                });
        let data = (0..)
            .zip(&self.data)
            .filter_map(|(index, data)| match data.kind {
                DataKind::Active { memory_index, .. } => {
                    Some(((Space::Data, index), (Space::Memory, memory_index)))
                }
                DataKind::Passive => None,
            });
        elements.chain(data)
    }

    fn needed(&self) -> Result<Numbering> {
        let mut numbering = Numbering {
            new: SPACES.map(|space| vec![None; self.len(space) as usize]),
            pending: Vec::new(),
        };
        let scratch = &mut Sections::default();
        self.add_entry_points(&mut numbering, scratch)?;
        for &anchor in self.unused.iter().filter(|&&anchor| self.holds(anchor)) {
            if let Anchor::Unused(space, index) = anchor {
                numbering.index(space, index);
            }
        }
        while !numbering.pending.is_empty() {
            while let Some((space, index)) = numbering.pending.pop() {
                self.add_item(space, index, &mut numbering, scratch)?;
            }
            for ((space, index), (target_space, target)) in self.active_segments() {
                if numbering.has(target_space, target) && self.holds(Anchor::Active(space, index)) {
                    numbering.index(space, index);
                }
            }
        }
        Ok(numbering)
    }

    /// The module's bytes, which need not be valid.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut numbering = self.needed()?;
        for space in &mut numbering.new {
            (0..)
                .zip(space.iter_mut().flatten())
                .for_each(|(new, index)| *index = new);
        }
        let mut sections = Sections::default();
        self.add_entry_points(&mut numbering, &mut sections)?;
        for space in SPACES {
            for index in 0..self.len(space) {
                if numbering.has(space, index) {
                    self.add_item(space, index, &mut numbering, &mut sections)?;
                }
            }
        }
        let mut module = sections.finish();
        for (position, section) in self.custom_sections.iter().enumerate() {
            if self.holds(Anchor::CustomSection(position)) {
                module.section(&numbering.custom_section(section.clone())?);
            }
        }
        Ok(module.finish())
    }

    fn add_entry_points(&self, numbering: &mut Numbering, out: &mut Sections) -> Result<()> {
        for (position, &export) in self.exports.iter().enumerate() {
            if self.holds(Anchor::Export(position)) {
                numbering.parse_export(&mut out.exports, export)?;
            }
        }
        let start = self.start.filter(|_| self.holds(Anchor::Start));
        out.start = start.map(|func| numbering.index(Space::Function, func));
        Ok(())
    }

    fn add_item(
        &self,
        space: Space,
        index: u32,
        numbering: &mut Numbering,
        out: &mut Sections,
    ) -> Result<()> {
        let Some(position) = index.checked_sub(self.imported(space)) else {
            return numbering.parse_import(
                &mut out.imports,
                self.imports[space as usize][index as usize],
            );
        };
        let position = position as usize;
        match space {
            Space::Type => self.add_type_group(position, numbering, out)?,
            Space::Function => self.add_code(position, numbering, out)?,
            Space::Table => {
                numbering.parse_table(&mut out.tables, self.tables[position].clone())?
            }
            Space::Memory => drop(
                out.memories
                    .memory(numbering.memory_type(self.memories[position])?),
            ),
            Space::Tag => drop(out.tags.tag(numbering.tag_type(self.tags[position])?)),
            Space::Element => {
                numbering.parse_element(&mut out.elements, self.elements[position].clone())?
            }
            Space::Data => numbering.parse_data(&mut out.data, self.data[position].clone())?,
            Space::Global => match self.globals[position].clone() {
                GlobalDefinition::Parsed(global) => {
                    numbering.parse_global(&mut out.globals, global)?
                }
                GlobalDefinition::Added(ty, literal) => {
                    let ty = GlobalType {
                        val_type: numbering.val_type(ty)?,
                        mutable: true,
                        shared: false,
                    };
                    out.globals
                        .global(ty, &ConstExpr::extended([numbering.instruction(literal)?]));
                }
            },
        }
        Ok(())
    }

    /// The types of a recursive group stay or go together, and the first stands for them all.
    fn add_type_group(
        &self,
        ty: usize,
        numbering: &mut Numbering,
        out: &mut Sections,
    ) -> Result<()> {
        let group = self.types[ty].0;
        let first = self.types.partition_point(|&(other, _)| other < group);
        if ty != first {
            numbering.index(Space::Type, first as u32);
            return Ok(());
        }
        for member in first..self.types.partition_point(|&(other, _)| other <= group) {
            numbering.index(Space::Type, member as u32);
        }
        match self.type_groups[group].clone() {
            TypeGroup::Parsed(group) => numbering.parse_recursive_type_group(out.types.ty(), group),
            TypeGroup::Added(signature) => {
                out.types.ty().func_type(&numbering.func_type(signature)?);
                Ok(())
            }
        }
    }

    fn add_code(
        &self,
        position: usize,
        numbering: &mut Numbering,
        out: &mut Sections,
    ) -> Result<()> {
        let function = &self.functions[position];
        out.functions
            .function(numbering.index(Space::Type, function.ty));
        let mut kept = self.used_locals(position);
        let anchor = Anchor::UnusedLocals(position);
        if kept.contains(&false) && self.holds(anchor) && self.unused.contains(&anchor) {
            kept.fill(true);
        }
        let params = kept.len() - function.locals.len();
        let locals = function
            .locals
            .iter()
            .zip(&kept[params..])
            .filter(|(_, kept)| **kept);
        let locals = numbering.val_types(locals.map(|(&ty, _)| ty).collect())?;
        let count_kept = |count: &mut u32, &kept: &bool| {
            Some(std::mem::replace(count, *count + u32::from(kept)))
        };
        let renumbered: Vec<_> = kept.iter().scan(0, count_kept).collect();

        let mut body = Function::new_with_locals_types(locals);
        for operator in function.body.iter() {
            match *operator {
                Operator::RefFunc { function_index } => {
                    out.referenced
                        .insert(numbering.index(Space::Function, function_index));
                }
                Operator::MemoryInit { .. }
                | Operator::DataDrop { .. }
                | Operator::ArrayNewData { .. }
                | Operator::ArrayInitData { .. } => {
                    out.needs_data_count = true;
                }
                _ => {}
            }
            body.instruction(
                &numbering.instruction(with_local(operator, |local| renumbered[local as usize]))?,
            );
        }
        out.code.function(&body);
        Ok(())
    }
}

impl Sections {
    fn finish(mut self) -> Module {
        if !self.referenced.is_empty() {
            self.elements
                .declared(Elements::Functions(self.referenced.into_iter().collect()));
        }
        let mut module = Module::new();
        macro_rules! add {
            ($($section:ident)*) => {$(
                if !self.$section.is_empty() {
                    module.section(&self.$section);
                }
            )*};
        }
        add!(types imports functions tables memories tags globals exports);
        if let Some(function_index) = self.start {
            module.section(&StartSection { function_index });
        }
        add!(elements);
        if self.needs_data_count {
            module.section(&DataCountSection {
                count: self.data.len(),
            });
        }
        add!(code data);
        module
    }
}

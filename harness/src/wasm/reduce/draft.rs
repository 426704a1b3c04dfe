//! A module of any version of WebAssembly, in a form that is cheap to copy and to edit.

use std::collections::HashSet;
use std::sync::Arc;
use wasmparser::*;

/// An index space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Type,
    Function,
    Table,
    Memory,
    Tag,
    Global,
    Element,
    Data,
}

pub const SPACES: [Space; 8] = {
    use Space::*;
    [Type, Function, Table, Memory, Tag, Global, Element, Data]
};

/// Something that keeps a part of the module in it. All that nothing keeps is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    Export(usize),
    Start,
    /// A segment that instantiation applies to a table or memory which is in use.
    Active(Space, u32),
    /// An item that was unused to begin with. It may still be what upsets an engine.
    Unused(Space, u32),
    /// Likewise the unused locals of the function at this position.
    UnusedLocals(usize),
    CustomSection(usize),
}

#[derive(Clone)]
pub enum TypeGroup {
    Parsed(RecGroup),
    Added(FuncType),
}

#[derive(Clone)]
pub struct Function<'a> {
    pub ty: u32,
    /// Its locals after the parameters.
    pub locals: Vec<ValType>,
    pub body: Arc<Vec<Operator<'a>>>,
}

#[derive(Clone)]
pub enum GlobalDefinition<'a> {
    Parsed(Global<'a>),
    /// A mutable global that starts as this literal: a value that no compiler can fold.
    Added(ValType, Operator<'a>),
}

#[derive(Clone, Default)]
pub struct Draft<'a> {
    pub type_groups: Vec<TypeGroup>,
    /// For each type, its group, and its signature if it is one.
    pub types: Vec<(usize, Option<FuncType>)>,
    /// By space.
    pub imports: [Vec<Import<'a>>; SPACES.len()],
    pub functions: Vec<Function<'a>>,
    pub tables: Vec<Table<'a>>,
    pub memories: Vec<MemoryType>,
    pub tags: Vec<TagType>,
    pub globals: Vec<GlobalDefinition<'a>>,
    pub exports: Vec<Export<'a>>,
    pub start: Option<u32>,
    pub elements: Vec<Element<'a>>,
    pub data: Vec<Data<'a>>,
    pub custom_sections: Vec<CustomSectionReader<'a>>,
    /// The [`Anchor::Unused`] and [`Anchor::UnusedLocals`] that there are.
    pub unused: Vec<Anchor>,
    /// The anchors that have been lifted.
    pub lifted: HashSet<Anchor>,
}

fn all<'a, T: FromReader<'a>>(section: SectionLimited<'a, T>) -> Result<Vec<T>> {
    section.into_iter().collect()
}

impl<'a> Draft<'a> {
    /// Reads a valid module.
    pub fn parse(bytes: &'a [u8]) -> anyhow::Result<Draft<'a>> {
        let mut draft = Draft::default();
        let mut declared = Vec::new().into_iter();
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::TypeSection(section) => {
                    for group in all(section)? {
                        for ty in group.types() {
                            let signature = match &ty.composite_type.inner {
                                CompositeInnerType::Func(signature) => Some(signature.clone()),
                                _ => None,
                            };
                            draft.types.push((draft.type_groups.len(), signature));
                        }
                        draft.type_groups.push(TypeGroup::Parsed(group));
                    }
                }
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        let space = match import.ty {
                            TypeRef::Func(_) | TypeRef::FuncExact(_) => Space::Function,
                            TypeRef::Table(_) => Space::Table,
                            TypeRef::Memory(_) => Space::Memory,
                            TypeRef::Global(_) => Space::Global,
                            TypeRef::Tag(_) => Space::Tag,
                        };
                        draft.imports[space as usize].push(import);
                    }
                }
                Payload::FunctionSection(section) => declared = all(section)?.into_iter(),
                Payload::TableSection(section) => draft.tables = all(section)?,
                Payload::MemorySection(section) => draft.memories = all(section)?,
                Payload::TagSection(section) => draft.tags = all(section)?,
                Payload::GlobalSection(section) => {
                    draft
                        .globals
                        .extend(all(section)?.into_iter().map(GlobalDefinition::Parsed));
                }
                Payload::ExportSection(section) => draft.exports = all(section)?,
                Payload::StartSection { func, .. } => draft.start = Some(func),
                Payload::ElementSection(section) => draft.elements = all(section)?,
                Payload::DataSection(section) => draft.data = all(section)?,
                Payload::CustomSection(section) => draft.custom_sections.push(section),
                Payload::CodeSectionEntry(body) => {
                    let mut locals = Vec::new();
                    for group in body.get_locals_reader()? {
                        let (count, ty) = group?;
                        locals.extend(std::iter::repeat_n(ty, count as usize));
                    }
                    let code = body
                        .get_operators_reader()?
                        .into_iter()
                        .collect::<Result<_>>()?;
                    let (ty, body) = (declared.next().unwrap_or_default(), Arc::new(code));
                    draft.functions.push(Function { ty, locals, body });
                }
                _ => {}
            }
        }
        draft.unused = draft.find_unused()?;
        Ok(draft)
    }

    pub fn imported(&self, space: Space) -> u32 {
        self.imports[space as usize].len() as u32
    }

    /// How many items a space has.
    pub fn len(&self, space: Space) -> u32 {
        let defined = match space {
            Space::Type => self.types.len(),
            Space::Function => self.functions.len(),
            Space::Table => self.tables.len(),
            Space::Memory => self.memories.len(),
            Space::Tag => self.tags.len(),
            Space::Global => self.globals.len(),
            Space::Element => self.elements.len(),
            Space::Data => self.data.len(),
        };
        self.imported(space) + defined as u32
    }

    /// The signature of the function at this position.
    pub fn signature(&self, function: usize) -> &FuncType {
        let (_, signature) = &self.types[self.functions[function].ty as usize];
        signature
            .as_ref()
            .expect("a valid function has a signature")
    }

    /// The index of the function at this position.
    pub fn function_index(&self, function: usize) -> u32 {
        self.imported(Space::Function) + function as u32
    }

    pub fn add_type(&mut self, params: &[ValType], results: &[ValType]) -> u32 {
        let signature = FuncType::new(params.iter().copied(), results.iter().copied());
        let known = self
            .types
            .iter()
            .position(|(_, other)| other.as_ref() == Some(&signature));
        known.unwrap_or_else(|| {
            self.types
                .push((self.type_groups.len(), Some(signature.clone())));
            self.type_groups.push(TypeGroup::Added(signature));
            self.types.len() - 1
        }) as u32
    }

    /// Adds a function, whose `body` has its final `end`, and returns its index.
    pub fn add_function(
        &mut self,
        params: &[ValType],
        results: &[ValType],
        locals: Vec<ValType>,
        body: Vec<Operator<'a>>,
    ) -> u32 {
        let (ty, body) = (self.add_type(params, results), Arc::new(body));
        self.functions.push(Function { ty, locals, body });
        self.len(Space::Function) - 1
    }

    /// Adds a mutable global that starts as `literal`, and returns the instruction that reads it.
    pub fn add_global(&mut self, ty: ValType, literal: Operator<'a>) -> Operator<'a> {
        self.globals.push(GlobalDefinition::Added(ty, literal));
        let global_index = self.len(Space::Global) - 1;
        Operator::GlobalGet { global_index }
    }
}

/// The local that an instruction reads or writes.
pub fn local_of(operator: &Operator<'_>) -> Option<u32> {
    match *operator {
        Operator::LocalGet { local_index }
        | Operator::LocalSet { local_index }
        | Operator::LocalTee { local_index } => Some(local_index),
        _ => None,
    }
}

/// The instruction, with a new index for its local if it has one.
pub fn with_local<'a>(operator: &Operator<'a>, renumber: impl FnOnce(u32) -> u32) -> Operator<'a> {
    let mut operator = operator.clone();
    if let Operator::LocalGet { local_index }
    | Operator::LocalSet { local_index }
    | Operator::LocalTee { local_index } = &mut operator
    {
        *local_index = renumber(*local_index);
    }
    operator
}

//! The verifier: what the real one refuses at a function's first call, this one refuses at load.

mod flow;
mod heap;
mod instr;
mod layout;

pub use layout::FrameLayout;

use super::error::require;
use super::{Class, Format, Function, Label, LoadError, MAX_SIZE, Op, Operand, Plugin};
use heap::Heap;
use instr::State;
use std::collections::BTreeSet;

/// A plugin that has passed the verifier.
#[derive(Clone, Debug)]
pub struct Verified {
    plugin: Plugin,
    layouts: Vec<FrameLayout>,
}

impl std::ops::Deref for Verified {
    type Target = Plugin;

    fn deref(&self) -> &Plugin {
        &self.plugin
    }
}

impl Verified {
    /// The plugin in a `.smx` file.
    pub fn load(file: &[u8]) -> Result<Verified, LoadError> {
        Plugin::decode(file)?.verify()
    }

    /// One for each function.
    pub fn layouts(&self) -> &[FrameLayout] {
        &self.layouts
    }

    /// The plugin, to be changed.
    pub fn into_plugin(self) -> Plugin {
        self.plugin
    }
}

impl Plugin {
    /// Checks all that can be checked without running it.
    pub fn verify(self) -> Result<Verified, LoadError> {
        let Format { version, features } = self.format;
        let latest = Format::LATEST;
        require!(
            (Format::OLDEST_VERSION..=latest.version).contains(&version),
            "its code is of version {version}, and not of 9 to 13"
        );
        let known = if version == latest.version {
            latest.features
        } else {
            0
        };
        require!(
            features & !known == 0,
            "its code has the unknown features {:#x}",
            features & !known
        );
        require!(
            self.memory_bytes() <= MAX_SIZE.into(),
            "it asks for {} bytes of memory, and the limit is {MAX_SIZE}",
            self.memory_bytes()
        );
        require!(
            self.publics.is_sorted_by_key(|p| &p.name),
            "its publics are not sorted by name"
        );
        for public in &self.publics {
            let exists = (public.function as usize) < self.functions.len();
            require!(exists, "public `{}` names no function", public.name);
        }
        let layouts = self.functions.iter().enumerate().map(|(number, function)| {
            layout(&self, function).map_err(|cause| {
                LoadError::Invalid(format!(
                    "in function {}: {cause}",
                    self.function_names()[number]
                ))
            })
        });
        let layouts = layouts.collect::<Result<_, _>>()?;
        Ok(Verified {
            plugin: self,
            layouts,
        })
    }
}

/// The position of each label, given that every operand names something.
fn positions(plugin: &Plugin, function: &Function) -> Result<Vec<u32>, LoadError> {
    let mut positions = vec![u32::MAX; function.labels as usize];
    for (position, instr) in function.body.iter().enumerate() {
        for (kind, cell) in instr.op.operands().iter().zip(instr.cells) {
            let count = match kind {
                Operand::Label => positions.len(),
                Operand::Table => function.tables.len(),
                Operand::Function => plugin.functions.len(),
                Operand::Native => plugin.natives.len(),
                Operand::Value | Operand::Data | Operand::Frame => continue,
            };
            require!(
                (cell as usize) < count,
                "`{instr}` names what does not exist"
            );
        }
        require!(
            !matches!(instr.op, Op::Proc | Op::Endproc),
            "`{instr}` is within its body"
        );
        if instr.op == Op::Label {
            let bound = &mut positions[instr.label().0 as usize];
            require!(*bound == u32::MAX, "{} is bound twice", instr.label());
            *bound = position as u32;
        }
    }
    let jumps = function
        .body
        .iter()
        .filter(|i| i.op != Op::Label && i.op != Op::Switch);
    let cases = function.tables.iter().flat_map(|table| table.targets());
    let last = function
        .body
        .iter()
        .rposition(|instr| instr.op != Op::Label);
    for label in jumps.flat_map(|instr| function.targets(instr)).chain(cases) {
        let position = positions
            .get(label.0 as usize)
            .map(|&position| position as usize);
        require!(
            position.is_some() && position < last,
            "{label} is at no instruction"
        );
    }
    Ok(positions)
}

fn layout(plugin: &Plugin, function: &Function) -> Result<FrameLayout, LoadError> {
    let mut layout = FrameLayout::new(function.body.len(), positions(plugin, function)?);
    // The nodes of the flow graph are the entry, the labels, and the tables, so that many
    // switches on one table cost no more than one.
    let first_table = 1 + function.labels;
    let nodes = first_table as usize + function.tables.len();
    let mut successors = vec![Vec::new(); nodes];
    let mut states: Vec<Option<State>> = vec![None; nodes];
    states[0] = Some(State {
        depth: 0,
        heap: Heap::default(),
    });
    // Taking nodes in the order of the code lets most joins see all their forward edges.
    let mut pending = BTreeSet::from([(0, 0u32)]);
    while let Some((start, node)) = pending.pop_first() {
        let mut state = states[node as usize].clone().expect("it was reached");
        let mut edges = Vec::new();
        if let Some(table) = node.checked_sub(first_table) {
            let targets = function.tables[table as usize].targets();
            edges.extend(targets.map(|label| (1 + label.0, state.clone())));
        } else {
            for position in start.. {
                require!(
                    position < function.body.len(),
                    "control can run off its end"
                );
                let instr = &function.body[position];
                let label = 1 + instr.label().0.min(function.labels);
                if instr.op == Op::Label && label != node {
                    edges.push((label, state));
                    break;
                }
                layout.depths[position] = Some(state.depth);
                layout.scopes[position] = state.heap.scopes;
                let previous = position.checked_sub(1).map(|before| &function.body[before]);
                let checked = state.step(plugin, instr, previous);
                checked.map_err(|cause| LoadError::Invalid(format!("`{instr}` {cause}")))?;
                if instr.op == Op::Switch {
                    edges.push((first_table + instr.cells[0] as u32, state.clone()));
                } else if instr.op == Op::Jump || instr.op.class() == Class::Branch {
                    edges.push((label, state.clone()));
                }
                if !instr.op.falls_through() {
                    break;
                }
            }
        }
        for (next, state) in edges {
            successors[node as usize].push(next);
            match &mut states[next as usize] {
                Some(known) => known.check_join(&state)?,
                unseen => {
                    *unseen = Some(state);
                    let label = (next < first_table).then(|| Label(next - 1));
                    pending.insert((label.map_or(0, |label| layout.position(label)), next));
                }
            }
        }
    }
    require!(
        flow::is_reducible(&successors),
        "a loop has more than one entry"
    );
    layout.survey(function);
    Ok(layout)
}

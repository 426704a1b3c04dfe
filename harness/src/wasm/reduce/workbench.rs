//! What the passes on a draft share: the module, what is known of it, and the means to patch it.

use super::draft::Draft;
use super::outline::{self, Node, literal};
use super::script;
use super::trace::{Slice, Trace};
use crate::minimize::{Edits, Specimen, Subject};
use crate::wasm::Wasm;
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use tierdiff_languages::wasm::{Binary, Case};
use wasmparser::{Operator, ValType};

/// One edit. It gives `None` if it cannot be made, and then leaves the patch as it was.
pub type Edit = Box<dyn for<'a> Fn(&Workbench<'a>, &mut Patch<'a>) -> Option<()> + Sync>;

pub fn edit(
    change: impl for<'a> Fn(&Workbench<'a>, &mut Patch<'a>) -> Option<()> + Sync + 'static,
) -> Edit {
    Box::new(change)
}

/// A node of a function: their positions in the module and in the function's outline.
#[derive(Clone, Copy)]
pub struct Site {
    pub function: usize,
    pub node: usize,
}

pub struct Workbench<'a> {
    pub specimen: &'a Specimen<Wasm>,
    pub draft: Draft<'a>,
    pub outlines: Vec<Vec<Node>>,
    binary: &'a Binary,
    evidence: OnceLock<Option<Evidence<'a>>>,
}

/// What the oracle can tell.
pub struct Evidence<'a> {
    pub trace: Trace<'a>,
    /// The code that the failure came from, if it can be pinned down.
    pub slice: Option<Slice>,
    /// By function and position: a value that was on top of the stack on getting there.
    values: HashMap<(u32, u32), u128>,
}

impl<'a> Workbench<'a> {
    pub fn evidence(&self) -> Option<&Evidence<'a>> {
        let gather = || {
            let trace = Trace::record(&self.specimen.trial, self.binary)?;
            let slice = self
                .specimen
                .clue
                .as_ref()
                .and_then(|clue| trace.slice(trace.culprit(clue)?));
            // Of an instruction's runs, one that led to the failure counts, or else the first.
            let in_slice = slice.iter().flat_map(|slice| slice.events(&trace));
            let events = trace.events.iter().rev().chain(in_slice);
            let values = events
                .map(|event| ((event.function, event.position), event.top[0]))
                .collect();
            Some(Evidence {
                trace,
                slice,
                values,
            })
        };
        self.evidence.get_or_init(gather).as_ref()
    }

    pub fn node(&self, site: Site) -> &Node {
        &self.outlines[site.function][site.node]
    }

    /// The first instruction of a node's own.
    pub fn operator(&self, site: Site) -> &Operator<'a> {
        &self.draft.functions[site.function].body[self.node(site).code.start]
    }

    /// Every node; within a function from the end, so that each comes before those inside it.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        let outlines = self.outlines.iter().enumerate();
        outlines.flat_map(|(function, nodes)| {
            (0..nodes.len())
                .rev()
                .map(move |node| Site { function, node })
        })
    }

    /// Literals of these types. The last has the value that was on top of the stack at `position`.
    pub fn literals(
        &self,
        function: usize,
        position: usize,
        types: &[ValType],
    ) -> Option<Vec<Operator<'a>>> {
        let key = (function as u32, position as u32);
        let top = self
            .evidence()
            .and_then(|evidence| evidence.values.get(&key));
        let bits = |index| {
            top.filter(|_| index + 1 == types.len())
                .copied()
                .unwrap_or(0)
        };
        types
            .iter()
            .enumerate()
            .map(|(index, &ty)| literal(ty, bits(index)))
            .collect()
    }
}

/// Changes to a draft. Code is replaced by its old positions, so edits do not disturb each other.
pub struct Patch<'a> {
    pub draft: Draft<'a>,
    /// By function and first position: the end of some code, and what takes its place.
    replacements: BTreeMap<(usize, usize), (usize, Vec<Operator<'a>>)>,
    /// Whether the case becomes a lone module, even if it was a script.
    pub stands_alone: bool,
}

impl<'a> Patch<'a> {
    /// Fails if an earlier edit has changed any of this code.
    pub fn claim(&self, function: usize, code: &Range<usize>) -> Option<()> {
        let last = self
            .replacements
            .range((function, 0)..(function, code.end))
            .next_back();
        last.is_none_or(|(_, &(end, _))| end <= code.start)
            .then_some(())
    }

    pub fn replace(
        &mut self,
        function: usize,
        code: Range<usize>,
        with: Vec<Operator<'a>>,
    ) -> Option<()> {
        self.claim(function, &code)?;
        self.replacements
            .insert((function, code.start), (code.end, with));
        Some(())
    }

    /// Removes the code of some operands, and returns a `drop` for each that has to stay. Any
    /// statements that lie amid that code stay too.
    pub fn discard(
        &mut self,
        bench: &Workbench<'a>,
        function: usize,
        operands: &[Option<usize>],
    ) -> Vec<Operator<'a>> {
        let nodes = &bench.outlines[function];
        let mut pending = Vec::new();
        let drops = |patch: &Self, operands: &[Option<usize>], pending: &mut Vec<usize>| {
            let before = pending.len();
            let is_free = |&node: &usize| patch.claim(function, &nodes[node].code).is_some();
            pending.extend(operands.iter().flatten().copied().filter(is_free));
            vec![Operator::Drop; operands.len() - (pending.len() - before)]
        };
        let outermost = drops(self, operands, &mut pending);
        while let Some(node) = pending.pop() {
            let with = drops(self, &nodes[node].operands, &mut pending);
            self.replace(function, nodes[node].code.clone(), with);
        }
        outermost
    }

    /// Puts `with` in the place of a node and its operands.
    pub fn substitute(
        &mut self,
        bench: &Workbench<'a>,
        site: Site,
        with: Vec<Operator<'a>>,
    ) -> Option<()> {
        let node = bench.node(site);
        self.claim(site.function, &node.code)?;
        let drops = self.discard(bench, site.function, &node.operands);
        self.replace(site.function, node.code.clone(), [drops, with].concat())
    }

    /// The code of a function in `range`, with the replacements so far made.
    pub fn code(&self, function: usize, range: Range<usize>) -> Vec<Operator<'a>> {
        let old = &self.draft.functions[function].body;
        let (mut code, mut copied) = (Vec::new(), range.start);
        for (&(_, start), (end, with)) in self
            .replacements
            .range((function, range.start)..(function, range.end))
        {
            code.extend_from_slice(&old[copied..start]);
            code.extend_from_slice(with);
            copied = *end;
        }
        code.extend_from_slice(&old[copied..range.end]);
        code
    }

    /// Takes back the replacements in a function.
    pub fn restore(&mut self, function: usize) {
        self.replacements.retain(|&(other, _), _| other != function);
    }

    fn finish(mut self) -> Draft<'a> {
        let mut functions: Vec<_> = self
            .replacements
            .keys()
            .map(|&(function, _)| function)
            .collect();
        functions.dedup();
        for function in functions {
            let code = self.code(function, 0..self.draft.functions[function].body.len());
            self.draft.functions[function].body = Arc::new(code);
        }
        self.draft
    }
}

struct Prepared<'a> {
    bench: Workbench<'a>,
    part: usize,
    edits: Vec<Edit>,
}

impl Edits<Wasm> for Prepared<'_> {
    fn count(&self) -> usize {
        self.edits.len()
    }

    fn apply(&self, edits: Range<usize>) -> Option<Case> {
        let mut patch = Patch {
            draft: self.bench.draft.clone(),
            replacements: BTreeMap::new(),
            stands_alone: false,
        };
        let made = self.edits[edits]
            .iter()
            .filter_map(|edit| edit(&self.bench, &mut patch));
        if made.count() == 0 {
            return None;
        }
        let stands_alone = patch.stands_alone;
        let bytes = patch.finish().encode().ok()?;
        match stands_alone {
            true => script::lone(bytes),
            false => script::with_part(&self.bench.specimen.case, self.part, bytes),
        }
    }
}

/// Prepares the pass whose edits `find` lists.
pub fn edits<'a>(
    subject: &'a Subject<'a, Wasm>,
    part: usize,
    find: fn(&Workbench<'a>) -> Vec<Edit>,
) -> Result<Option<Box<dyn Edits<Wasm> + 'a>>> {
    let Some(binary) = script::parts(&subject.specimen.case).nth(part) else {
        return Ok(None);
    };
    let bench = Workbench {
        specimen: subject.specimen,
        draft: Draft::parse(binary.bytes())?,
        outlines: outline::of_module(binary.bytes())?,
        binary,
        evidence: OnceLock::new(),
    };
    let edits = find(&bench);
    Ok(Some(Box::new(Prepared { bench, part, edits })))
}

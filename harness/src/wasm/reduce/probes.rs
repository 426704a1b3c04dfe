//! The pass that finds a wrong operator in a test or two.
//!
//! The oracle knows the operands of every operator that led to the failure. So each of those, and
//! each small tree of them, becomes a *probe*: a function of its own that computes just that. One
//! experiment runs many probes, and any that fails is a minimal program, or nearly.

use super::script;
use super::trace::{Event, Trace};
use crate::minimize::{Edits, Reducer, Subject, Symptom};
use crate::wasm::Wasm;
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use tierdiff_languages::wasm::*;

/// The experiments, in order: how deep the trees go, and whether their operands come as they did,
/// in parameters and from memory, and not from globals.
const STAGES: [(Range<usize>, bool); 4] =
    [(1..2, false), (2..4, false), (1..4, true), (4..9, false)];
/// A load this near the end of a page stays there, as one that is too wide would trap.
const EDGE_BYTES: u64 = 32;
const MAX_PROBES: usize = 600;
const MAX_PROBE_INSTRUCTIONS: usize = 40;
/// How many of the last events are looked at when it is not known which of them matter.
const MAX_EVENTS: usize = 50_000;
/// How many values one instruction is tried on then.
const RUNS_PER_INSTRUCTION: usize = 8;

/// An operator as it once ran.
struct Tree {
    instr: Instr,
    operands: Vec<Operand>,
    depth: usize,
    /// Whether it is all literals, so that a compiler may have folded it.
    is_constant: bool,
}

struct Operand {
    value: Value,
    tree: Option<Rc<Tree>>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Probe {
    /// Inputs are read as `local.get` of their positions.
    code: Vec<Instr>,
    inputs: Vec<Value>,
    result: Option<ValType>,
    /// Whether the inputs are passed as parameters, and loads are kept.
    is_faithful: bool,
}

/// Follows values through the stack and the locals, for as long as the code is straight.
fn trees<'t>(
    trace: &Trace<'_>,
    events: impl Iterator<Item = &'t Event>,
    runs: usize,
) -> Vec<Rc<Tree>> {
    let mut stack: Vec<Option<Rc<Tree>>> = Vec::new();
    let mut locals = HashMap::new();
    let mut visits = HashMap::new();
    let mut roots = Vec::new();
    for event in events {
        let instr = trace.instr(event);
        stack.resize(event.height as usize, None);
        let select_type = || {
            let arm = stack.iter().rev().skip(1).take(2).flatten().next();
            arm.and_then(|tree| result_type(tree)).unwrap_or(
                match (event.top[1] | event.top[2]).leading_zeros() {
                    96.. => ValType::I32,
                    64.. => ValType::I64,
                    _ => ValType::V128,
                },
            )
        };
        let types = match *instr {
            Instr::Const(ty, _) if !ty.is_ref() => Vec::new(),
            Instr::VectorConst(_) => Vec::new(),
            Instr::Num(op) => op.params().into(),
            Instr::Vector(op, _) => op.params().into(),
            Instr::Shuffle(_) => vec![ValType::V128; 2],
            Instr::Load(..) => vec![ValType::I32],
            Instr::Select(None) => vec![select_type(), select_type(), ValType::I32],
            Instr::LocalGet(local) => {
                stack.push(locals.get(&local).cloned().flatten());
                continue;
            }
            Instr::LocalSet(local) | Instr::LocalTee(local) => {
                locals.insert(local, stack.last().cloned().flatten());
                continue;
            }
            Instr::VectorAccess(op, ..) => {
                stack.truncate(stack.len() - 1 - usize::from(op.takes_vector()));
                continue;
            }
            Instr::GlobalGet(_)
            | Instr::GlobalSet(_)
            | Instr::Store(..)
            | Instr::Drop
            | Instr::Nop => continue,
            _ => {
                stack.clear();
                if matches!(
                    instr,
                    Instr::Call(_) | Instr::CallIndirect(..) | Instr::Return | Instr::End
                ) || instr.is_tail_call()
                {
                    locals.clear();
                }
                continue;
            }
        };
        let trees = stack.split_off(stack.len() - types.len());
        let operand = |(position, (&ty, tree)): (usize, (_, Option<Rc<Tree>>))| Operand {
            value: Value::of_bits(ty, event.top[types.len() - 1 - position]),
            // A chain that grew without end would be dropped by recursion.
            tree: tree.filter(|tree| {
                tree.depth < MAX_PROBE_INSTRUCTIONS && result_type(tree) == Some(ty)
            }),
        };
        let operands: Vec<_> = types.iter().zip(trees).enumerate().map(operand).collect();
        let subtrees = || operands.iter().map(|operand| operand.tree.as_deref());
        let is_operator = matches!(
            instr,
            Instr::Num(_) | Instr::Select(_) | Instr::Vector(..) | Instr::Shuffle(_)
        );
        let tree = Rc::new(Tree {
            instr: instr.clone(),
            depth: usize::from(is_operator)
                * (1 + subtrees()
                    .flatten()
                    .map(|tree| tree.depth)
                    .max()
                    .unwrap_or(0)),
            is_constant: !matches!(instr, Instr::Load(..))
                && subtrees().all(|tree| tree.is_some_and(|tree| tree.is_constant)),
            operands,
        });
        let count = visits.entry((event.function, event.position)).or_insert(0);
        *count += 1;
        roots.extend((is_operator && *count <= runs).then(|| tree.clone()));
        stack.push(Some(tree));
    }
    roots
}

fn result_type(tree: &Tree) -> Option<ValType> {
    match tree.instr {
        Instr::Const(ty, _) => Some(ty),
        Instr::Num(op) => Some(op.result()),
        Instr::Load(op, _) => Some(op.ty()),
        Instr::VectorConst(_) => Some(ValType::V128),
        Instr::Vector(op, _) => Some(op.result()),
        _ => tree.operands.first().map(|operand| operand.value.ty),
    }
}

impl Probe {
    fn new(tree: &Tree, depth: usize, is_faithful: bool) -> Probe {
        let mut probe = Probe {
            result: result_type(tree),
            is_faithful,
            ..Probe::default()
        };
        probe.add(tree, depth);
        probe
    }

    fn add(&mut self, tree: &Tree, depth: usize) {
        for Operand { value, tree } in &tree.operands {
            match tree.as_deref() {
                Some(tree)
                    if depth > 1 && tree.depth > 0 && self.code.len() < MAX_PROBE_INSTRUCTIONS =>
                {
                    self.add(tree, depth - 1)
                }
                Some(tree) if tree.is_constant => self.code.push(Instr::literal(*value)),
                Some(Tree {
                    instr: Instr::Load(op, arg),
                    operands,
                    ..
                }) if self.is_faithful => {
                    // The address is filled in when the module is made, unless it is near an edge.
                    let in_page =
                        (operands[0].value.bits + u64::from(arg.offset)) % PAGE_SIZE as u64;
                    let offset = if in_page >= PAGE_SIZE as u64 - EDGE_BYTES {
                        in_page as u32
                    } else {
                        0
                    };
                    let load = Instr::Load(*op, MemArg { offset, align: 0 });
                    self.code.extend([Instr::Const(value.ty, value.bits), load]);
                }
                _ => {
                    let known = self.inputs.iter().position(|input| input == value);
                    self.code.push(Instr::LocalGet(LocalIdx(
                        known.unwrap_or(self.inputs.len()) as u32,
                    )));
                    self.inputs.extend(known.is_none().then_some(*value));
                }
            }
        }
        self.code.push(tree.instr.clone());
    }

    fn add_to(&self, module: &mut Module, memory: &mut Vec<u8>, name: String) {
        let mut body = Vec::new();
        let first_global = module.globals.len() as u32;
        for instr in &self.code {
            if let (Instr::Load(_, arg), Some(Instr::Const(ty, bits))) = (instr, body.last_mut()) {
                let address = if arg.offset == 0 {
                    memory.len() as u64
                } else {
                    0
                };
                memory.extend(bits.to_le_bytes());
                (*ty, *bits) = (ValType::I32, address);
            }
            body.push(match *instr {
                Instr::LocalGet(input) if !self.is_faithful => {
                    Instr::GlobalGet(GlobalIdx(first_global + input.0))
                }
                _ => instr.clone(),
            });
        }
        if !self.is_faithful {
            module
                .globals
                .extend(self.inputs.iter().map(|input| Global {
                    ty: GlobalType {
                        content: input.ty,
                        mutable: true,
                    },
                    init: ConstExpr::literal(*input),
                }));
        } else if !self.inputs.is_empty() {
            let callee = self.add_function(
                module,
                self.inputs.iter().map(|input| input.ty).collect(),
                body,
            );
            let args = self.inputs.iter().map(|&input| Instr::literal(input));
            body = args.chain([Instr::Call(callee)]).collect();
        }
        let item = Item::Func(self.add_function(module, Vec::new(), body));
        module.exports.push(Export { name, item });
    }

    fn add_function(
        &self,
        module: &mut Module,
        params: Vec<ValType>,
        mut body: Vec<Instr>,
    ) -> FuncIdx {
        let signature = FuncType {
            params,
            results: Vec::from_iter(self.result),
        };
        let known = module.types.iter().position(|ty| *ty == signature);
        let ty = TypeIdx(known.unwrap_or(module.types.len()) as u32);
        module.types.extend(known.is_none().then_some(signature));
        body.push(Instr::End);
        module.functions.push(Function {
            ty,
            locals: Vec::new(),
            body,
        });
        FuncIdx(module.functions.len() as u32 - 1)
    }
}

fn export_name(position: usize, count: usize) -> String {
    if count == 1 {
        "f".into()
    } else {
        format!("f{position}")
    }
}

fn case_of(probes: &[Probe]) -> Result<Case> {
    let (mut module, mut memory) = (Module::default(), Vec::new());
    for (position, probe) in probes.iter().enumerate() {
        probe.add_to(
            &mut module,
            &mut memory,
            export_name(position, probes.len()),
        );
    }
    if !memory.is_empty() {
        let min = memory.len().div_ceil(PAGE_SIZE) as u32;
        module.memory = Some(Limits { min, max: None });
        let offset = Some(ConstExpr::Const(ValType::I32, 0));
        module.data.push(Data {
            offset,
            bytes: memory,
        });
    }
    Ok(Case::of_module(Binary::from_module(module))?)
}

/// Those of `probes` that fail in the specimen's way, or the first one if the check cannot tell.
fn failing(subject: &Subject<'_, Wasm>, mut probes: &[Probe]) -> Result<Vec<Probe>> {
    let Some(clues) = (subject.experiment)(case_of(probes)?)? else {
        return Ok(Vec::new());
    };
    if clues.iter().any(|clue| clue.difference.is_some()) {
        let steps: HashSet<_> = clues
            .iter()
            .filter(|clue| {
                subject
                    .symptom
                    .is_none_or(|symptom| *symptom == clue.symptom)
            })
            .map(|clue| &clue.step)
            .collect();
        let fails = |position: &usize| {
            steps.contains(&format!("{}()", export_name(*position, probes.len())))
        };
        return Ok((0..probes.len())
            .filter(fails)
            .map(|position| probes[position].clone())
            .collect());
    }
    while probes.len() > 1 {
        let (first, second) = probes.split_at(probes.len() / 2);
        probes = if (subject.experiment)(case_of(first)?)?.is_some() {
            first
        } else {
            second
        };
    }
    Ok(probes.into())
}

impl Edits<Wasm> for Vec<Probe> {
    fn count(&self) -> usize {
        self.len()
    }

    fn apply(&self, edits: Range<usize>) -> Option<Case> {
        case_of(&self[edits]).ok()
    }
}

pub fn prepare<'a>(
    subject: &'a Subject<'a, Wasm>,
    part: usize,
) -> Result<Option<Box<dyn Edits<Wasm> + 'a>>> {
    let specimen = subject.specimen;
    let Some(binary) = script::parts(&specimen.case).nth(part) else {
        return Ok(None);
    };
    let clue = specimen.clue.as_ref();
    let roots = Trace::record(&specimen.trial, binary).map_or_else(Vec::new, |trace| {
        if let Some(slice) = clue.and_then(|clue| trace.slice(trace.culprit(clue)?)) {
            let skipped = slice.events(&trace).count().saturating_sub(MAX_EVENTS);
            return trees(&trace, slice.events(&trace).skip(skipped), 4 * RUNS_PER_INSTRUCTION);
        }
        let step = clue.and_then(|clue| clue.difference.as_ref()).map(|difference| trace.span(difference.step));
        let events = &trace.events[step.unwrap_or(0..trace.events.len())];
        let step_is_long = events.len() > MAX_PROBES;
        let events = events[events.len().saturating_sub(MAX_EVENTS)..].iter();
        let mut roots = trees(&trace, events, RUNS_PER_INSTRUCTION);
        if subject.symptom == Some(&Symptom::FalseTrap) && step_is_long {
            roots.retain(|tree| matches!(tree.instr, Instr::Num(op) if matches!(op.class(), Class::Division | Class::Conversion)));
        }
        roots
    });

    let size = super::WasmReducer::size(&specimen.case)[0];
    for (depths, is_faithful) in STAGES {
        let mut seen = HashSet::new();
        let mut probes = Vec::new();
        // What ran last is likeliest to matter, if not all of them fit.
        for tree in roots.iter().rev() {
            let depths = depths.clone().take_while(|&depth| depth <= tree.depth);
            let smaller = depths
                .map(|depth| Probe::new(tree, depth, is_faithful))
                .filter(|probe| probe.code.len() < size);
            probes.extend(
                smaller.filter(|probe| seen.len() < MAX_PROBES && seen.insert(probe.clone())),
            );
        }
        probes.reverse();
        probes.sort_by_key(|probe| probe.code.len());
        if !probes.is_empty() {
            let failing = failing(subject, &probes)?;
            if !failing.is_empty() {
                return Ok(Some(Box::new(failing)));
            }
        }
    }
    Ok(Some(Box::new(Vec::new())))
}

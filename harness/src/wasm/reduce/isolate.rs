//! The passes that make one function the module's only entry, with the arguments that it had.

use super::draft::{Anchor, Space, local_of, with_local};
use super::outline::{self, literal};
use super::workbench::{Edit, Patch, Site, Workbench, edit};
use std::collections::HashSet;
use std::ops::Range;
use tierdiff_languages::wasm::Step;
use wasmparser::{Export, ExternalKind, Operator};

/// How many of a function's calls are tried, when it is not known which one went wrong.
const CALLS: usize = 8;

/// In a function with no more nodes than this, inner expressions are tried as results too.
const FEW_NODES: usize = 24;

/// How the arguments get in.
#[derive(Clone, Copy)]
enum Carrier {
    /// In mutable globals. That takes no second function, which an engine might inline.
    Globals,
    /// As parameters, from a function that passes literals.
    Caller,
}

#[derive(Clone)]
struct Isolation {
    function: usize,
    args: Vec<u128>,
    /// The code whose statements stay; all of them if `None`.
    statements: Option<Vec<Range<usize>>>,
    /// The node whose value the function is to return at once.
    result: Option<usize>,
}

impl Isolation {
    fn edits(self) -> [Edit; 2] {
        [Carrier::Globals, Carrier::Caller].map(|carrier| {
            let isolation = self.clone();
            edit(move |bench, patch| isolation.make(bench, patch, carrier))
        })
    }

    /// The function's new code, and its results.
    fn body<'a>(
        &self,
        bench: &Workbench<'a>,
        patch: &mut Patch<'a>,
    ) -> (Vec<Operator<'a>>, Vec<wasmparser::ValType>) {
        let (function, nodes) = (self.function, &bench.outlines[self.function]);
        let whole = bench.draft.functions[function].body.len() - 1;
        // Statements between the value and its user stay, as they may be what spoils it.
        let user = self.result.and_then(|node| nodes[node].consumer);
        let end = user.map_or(whole, |user| nodes[user].code.start);
        let mut needs_return = false;
        for (id, node) in nodes
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, node)| node.nesting == 0 && node.code.end <= end)
        {
            let is_used_later = node
                .consumer
                .is_none_or(|consumer| nodes[consumer].code.end > end);
            let is_wanted = |kept: &Vec<Range<usize>>| {
                let next = kept.get(kept.partition_point(|range| range.end <= node.code.start));
                next.is_some_and(|range| range.start < node.code.end)
            };
            if node.is_statement() && !self.statements.as_ref().is_none_or(is_wanted) {
                patch.substitute(bench, Site { function, node: id }, Vec::new());
            } else if !node.results.is_empty()
                && is_used_later
                && self.result.is_some_and(|result| result != id)
            {
                needs_return |= node.results.len() > 1
                    || !patch.discard(bench, function, &[Some(id)]).is_empty();
            }
        }
        let mut code = patch.code(function, 0..end);
        patch.restore(function);
        code.extend(needs_return.then_some(Operator::Return));
        code.push(Operator::End);
        let results = self
            .result
            .map_or(bench.draft.signature(function).results(), |node| {
                &nodes[node].results
            });
        (code, results.into())
    }

    fn make<'a>(
        &self,
        bench: &Workbench<'a>,
        patch: &mut Patch<'a>,
        carrier: Carrier,
    ) -> Option<()> {
        let (mut code, results) = self.body(bench, patch);
        let draft = &mut patch.draft;
        let params = bench.draft.signature(self.function).params();
        let used: HashSet<_> = code.iter().filter_map(local_of).collect();
        let used: Vec<_> = (0..params.len())
            .filter(|&param| used.contains(&(param as u32)))
            .collect();
        let args: Vec<_> = used
            .iter()
            .map(|&param| literal(params[param], self.args[param]))
            .collect::<Option<_>>()?;
        // The old parameters live on as locals, behind any new ones.
        let locals = [params, &bench.draft.functions[self.function].locals].concat();
        let index = match carrier {
            Carrier::Globals => {
                for (&param, arg) in used.iter().zip(args) {
                    let (local_index, read) = (param as u32, draft.add_global(params[param], arg));
                    let get = Operator::LocalGet { local_index };
                    if code
                        .iter()
                        .any(|op| local_of(op) == Some(local_index) && *op != get)
                    {
                        code.splice(0..0, [read, Operator::LocalSet { local_index }]);
                    } else {
                        code.iter_mut()
                            .filter(|op| **op == get)
                            .for_each(|op| *op = read.clone());
                    }
                }
                draft.add_function(&[], &results, locals, code)
            }
            Carrier::Caller => {
                let renumber = |local: u32| {
                    used.binary_search(&(local as usize))
                        .unwrap_or(used.len() + local as usize) as u32
                };
                let code = code
                    .iter()
                    .map(|operator| with_local(operator, renumber))
                    .collect();
                let params: Vec<_> = used.iter().map(|&param| params[param]).collect();
                let function_index = draft.add_function(&params, &results, locals, code);
                let call = [args, vec![Operator::Call { function_index }, Operator::End]].concat();
                draft.add_function(&[], &results, Vec::new(), call)
            }
        };
        // With a value to return, the state that the function leaves is beside the point.
        let stays = |export: &Export<'_>| {
            self.result.is_none()
                && matches!(export.kind, ExternalKind::Memory | ExternalKind::Global)
                && export.name != "f"
        };
        draft.exports.retain(stays);
        draft.exports.insert(
            0,
            Export {
                name: "f",
                kind: ExternalKind::Func,
                index,
            },
        );
        draft
            .lifted
            .extend(bench.draft.unused.iter().chain(&[Anchor::Start]));
        draft.custom_sections.clear();
        patch.stands_alone = true;
        Some(())
    }
}

/// Straight to the statements and arguments that the wrong value came from.
pub fn culprit(bench: &Workbench<'_>) -> Vec<Edit> {
    let Some(slice) = bench
        .evidence()
        .and_then(|evidence| evidence.slice.as_ref())
    else {
        return Vec::new();
    };
    let isolation = |statements| Isolation {
        function: slice.function,
        args: slice.args.clone(),
        statements,
        result: None,
    };
    [Some(slice.statements.clone()), None]
        .into_iter()
        .flat_map(|statements| isolation(statements).edits())
        .collect()
}

/// Each function by itself, and each outermost expression in it as its result.
pub fn expressions(bench: &Workbench<'_>) -> Vec<Edit> {
    let mut isolations = Vec::new();
    for (function, calls) in calls(bench).into_iter().enumerate() {
        let nodes = &bench.outlines[function];
        let is_root =
            |node: usize| nodes[node].consumer.is_none() || nodes[node].results.is_empty();
        let is_literal = |node| outline::is_literal(bench.operator(Site { function, node }));
        let is_candidate = |&node: &usize| {
            nodes[node].nesting == 0
                && !nodes[node].results.is_empty()
                && !is_literal(node)
                && (nodes.len() <= FEW_NODES || nodes[node].consumer.is_none_or(is_root))
        };
        let results = (0..nodes.len())
            .filter(is_candidate)
            .map(Some)
            .chain([None]);
        for result in results {
            let isolation = |args: &Vec<u128>| Isolation {
                function,
                args: args.clone(),
                statements: None,
                result,
            };
            isolations.extend(calls.iter().map(isolation));
        }
    }
    isolations.into_iter().flat_map(Isolation::edits).collect()
}

/// For each function, some arguments that it was called with: those that failed, if that is known.
fn calls(bench: &Workbench<'_>) -> Vec<Vec<Vec<u128>>> {
    let mut calls = vec![Vec::new(); bench.draft.functions.len()];
    let mut add = |function: usize, args: Vec<u128>| {
        if calls[function].len() < CALLS && !calls[function].contains(&args) {
            calls[function].push(args);
        }
    };
    let specimen = bench.specimen;
    let failing_step = specimen
        .clue
        .as_ref()
        .and_then(|clue| clue.difference.as_ref())
        .map(|d| d.step);
    if let Some(evidence) = bench.evidence() {
        let step = evidence
            .slice
            .as_ref()
            .map(|slice| slice.step)
            .or(failing_step);
        evidence
            .slice
            .iter()
            .for_each(|slice| add(slice.function, slice.args.clone()));
        evidence
            .trace
            .calls(step)
            .for_each(|(function, args)| add(function, args.into()));
    } else if super::script::parts(&specimen.case).count() == 1 {
        let steps = &specimen.trial.program.steps;
        let failing = failing_step
            .and_then(|step| steps.get(step))
            .filter(|step| matches!(step, Step::Call(_)));
        for step in failing.map_or(&steps[..], std::slice::from_ref) {
            if let Step::Call(call) = step
                && let Some(function) = call
                    .func
                    .0
                    .checked_sub(bench.draft.imported(Space::Function))
            {
                add(
                    function as usize,
                    call.args.iter().map(|arg| arg.all_bits().0).collect(),
                );
            }
        }
    }
    if bench.evidence().is_none() {
        for (function, calls) in calls
            .iter_mut()
            .enumerate()
            .filter(|(_, calls)| calls.is_empty())
        {
            calls.push(vec![0; bench.draft.signature(function).params().len()]);
        }
    }
    calls
}

//! Edits to the steps of a `.wast` case, and putting an edited module back into its case.

use crate::minimize::{Edits, Subject};
use crate::wasm::Wasm;
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use tierdiff_languages::observation::Outcome;
use tierdiff_languages::wasm::{
    Binary, Case, Claim, FuncIdx, GlobalIdx, InstanceIdx, Link, Script, Step,
};
use wasmparser::{Parser, Payload};

/// The modules that passes edit: all but the stand-in for a lone module's imports.
pub fn parts(case: &Case) -> impl Iterator<Item = &Binary> {
    let stand_ins = case
        .lone_module
        .as_ref()
        .map_or(0, |_| case.script.binaries().count() - 1);
    case.script.binaries().skip(stand_ins)
}

fn of_steps(steps: Vec<Step>) -> Case {
    Case {
        script: Script { steps },
        lone_module: None,
        assertions: Vec::new(),
    }
}

pub fn plain(case: &Case) -> Result<Case> {
    if let Some(module) = &case.lone_module {
        return Ok(Case::of_module(module.clone())?);
    }
    // Without its assertion, a call that exhausts the stack would end the comparison.
    let exhausting = case
        .assertions
        .iter()
        .filter_map(|assertion| match assertion.claim {
            Claim::Outcome(step, Outcome::Inconclusive(_)) => Some(step),
            _ => None,
        });
    let exhausting: HashSet<_> = exhausting.collect();
    Ok(without(&case.script, |step| exhausting.contains(&step)))
}

/// The case of a lone module, if these bytes are a valid one.
pub fn lone(bytes: Vec<u8>) -> Option<Case> {
    let binary = Binary::new(bytes);
    binary.validate().ok()?;
    Case::of_module(binary).ok()
}

/// The case with new bytes for one of its [`parts`], if they are valid and have what the steps need.
pub fn with_part(case: &Case, part: usize, bytes: Vec<u8>) -> Option<Case> {
    if case.lone_module.is_some() {
        return lone(bytes);
    }
    let new = Binary::new(bytes);
    new.validate().ok()?;
    let (new_imports, exports) = names(&new)?;
    let edited = InstanceIdx(part as u32);
    let mut steps = case.script.steps.clone();
    let mut instances = 0;
    for step in &mut steps {
        match step {
            Step::Instantiate { binary, imports } => {
                if instances == part {
                    let links: HashMap<_, _> =
                        names(binary)?.0.into_iter().zip(&*imports).collect();
                    let kept = new_imports
                        .iter()
                        .map(|name| Some(Link::clone(links.get(name)?)));
                    *imports = kept.collect::<Option<_>>()?;
                    *binary = new.clone();
                }
                instances += 1;
                for link in imports {
                    if let Link::Export { instance, name } = link
                        && *instance == edited
                    {
                        exports.get(name.as_str())?;
                    }
                }
            }
            Step::Call(call) if call.instance == edited => {
                call.func = FuncIdx(*exports.get(call.export.as_str())?)
            }
            Step::ReadGlobal {
                instance,
                global,
                export,
                ..
            } if *instance == edited => {
                *global = GlobalIdx(*exports.get(export.as_deref()?)?);
            }
            _ => {}
        }
    }
    Some(of_steps(steps))
}

type Names<'a> = (Vec<(&'a str, &'a str)>, HashMap<&'a str, u32>);

/// The names of a module's imports, and the index behind each of its exports.
fn names(binary: &Binary) -> Option<Names<'_>> {
    let mut names = Names::default();
    for payload in Parser::new(0).parse_all(binary.bytes()) {
        match payload.ok()? {
            Payload::ImportSection(section) => {
                names
                    .0
                    .extend(section.into_imports().flatten().map(|i| (i.module, i.name)));
            }
            Payload::ExportSection(section) => {
                names
                    .1
                    .extend(section.into_iter().flatten().map(|e| (e.name, e.index)));
            }
            _ => {}
        }
    }
    Some(names)
}

/// The script less some steps, and less those that need an instance which has gone.
fn without(script: &Script, is_removed: impl Fn(usize) -> bool) -> Case {
    let mut renumbered: Vec<Option<InstanceIdx>> = Vec::new();
    let mut instances = 0;
    let mut steps = Vec::new();
    for (position, step) in script.steps.iter().enumerate() {
        let mut step = step.clone();
        let renumber = |instance: &mut InstanceIdx| {
            renumbered[instance.index()]
                .map(|new| *instance = new)
                .is_some()
        };
        let is_kept = !is_removed(position)
            && match &mut step {
                Step::Instantiate { imports, .. } => imports.iter_mut().all(|link| match link {
                    Link::Export { instance, .. } => renumber(instance),
                    Link::Logger { .. } => true,
                }),
                Step::Call(call) => renumber(&mut call.instance),
                Step::ReadGlobal { instance, .. } | Step::ReadMemory { instance, .. } => {
                    renumber(instance)
                }
            };
        if matches!(step, Step::Instantiate { .. }) {
            renumbered.push(is_kept.then_some(InstanceIdx(instances)));
            instances += u32::from(is_kept);
        }
        steps.extend(is_kept.then_some(step));
    }
    of_steps(steps)
}

struct Steps<'a>(&'a Script);

impl Edits<Wasm> for Steps<'_> {
    fn count(&self) -> usize {
        self.0.steps.len()
    }

    fn apply(&self, edits: Range<usize>) -> Option<Case> {
        // From the end, as a step can only need those before it.
        let case = without(self.0, |step| edits.contains(&(self.count() - 1 - step)));
        (!case.script.steps.is_empty()).then_some(case)
    }
}

/// The pass that removes steps.
pub fn steps<'a>(
    subject: &'a Subject<'a, Wasm>,
    part: usize,
) -> Result<Option<Box<dyn Edits<Wasm> + 'a>>> {
    let case = &subject.specimen.case;
    Ok((part == 0 && case.lone_module.is_none()).then(|| Box::new(Steps(&case.script)) as _))
}

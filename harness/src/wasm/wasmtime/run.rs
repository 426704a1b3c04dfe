//! A script on one wasmtime engine.

use super::library::{Engine, Failure, Instance, Store};
use crate::Ending;
use tierdiff_languages::observation::{Doubt, Event, MemoryImage, Observation, Outcome};
use tierdiff_languages::wasm::{Binary, InstanceIdx, Link, Script, Step};

/// What errors of instantiation say, across releases, and what each means.
const MEANINGS: [(&str, Outcome); 7] = [
    ("incompatible import type", Outcome::Unlinkable),
    ("out of bounds", Outcome::Trap(None)),
    ("mmap failed", Outcome::Inconclusive(Doubt::OutOfMemory)),
    ("allocat", Outcome::Inconclusive(Doubt::OutOfMemory)),
    ("out of memory", Outcome::Inconclusive(Doubt::OutOfMemory)),
    ("exceeds", Outcome::Inconclusive(Doubt::OutOfMemory)),
    ("thrown Wasm exception", Outcome::Trap(None)),
];

pub fn script(engine: &Engine, script: &Script) -> Ending {
    let mut run = Run {
        store: Store::new(engine),
        instances: Vec::new(),
    };
    match script.steps.iter().map(|step| run.event(step)).collect() {
        Ok(events) => Ending::Finished {
            observation: Observation { events },
            proven: Some(true),
        },
        Err(why) => Ending::Unsupported(why),
    }
}

struct Run<'a> {
    store: Store<'a>,
    instances: Vec<Option<Instance>>,
}

impl Run<'_> {
    /// It fails, with the engine's words, if the engine refuses the step.
    fn event(&mut self, step: &Step) -> Result<Event, String> {
        let outcome = match self.outcome(step) {
            Ok(outcome) => outcome,
            Err(Failure::Trap) => Outcome::Trap(None),
            Err(Failure::StackExhausted) => Outcome::Inconclusive(Doubt::StackExhausted),
            Err(Failure::Refused(why)) => return Err(why),
            Err(Failure::Error(message)) => {
                let mut meanings = MEANINGS.into_iter();
                let meaning = meanings.find(|(words, _)| message.contains(words));
                meaning.ok_or(message)?.1
            }
        };
        Ok(Event {
            host_calls: self.store.take_host_calls(),
            outcome,
        })
    }

    fn outcome(&mut self, step: &Step) -> Result<Outcome, Failure> {
        let (instance, export) = match step {
            Step::Instantiate { binary, imports } => return self.instantiate(binary, imports),
            Step::Call(call) => (call.instance, Some(&call.export)),
            Step::ReadGlobal {
                instance, export, ..
            }
            | Step::ReadMemory { instance, export } => (*instance, export.as_ref()),
        };
        let Some(instance) = self.instance(instance) else {
            return Ok(Outcome::Skipped);
        };
        let Some(item) = export.and_then(|name| self.store.export(instance, name)) else {
            return Ok(Outcome::Unseen);
        };
        Ok(match step {
            Step::Call(call) => {
                Outcome::Values(self.store.call(item, &call.args, &call.results)?)
            }
            Step::ReadGlobal { ty, .. } => {
                let value = self.store.global(item, *ty);
                value.map_or(Outcome::Unseen, |value| Outcome::Values(vec![value]))
            }
            _ => {
                let image = self.store.memory(item).map(MemoryImage::new);
                image.map_or(Outcome::Unseen, Outcome::Memory)
            }
        })
    }

    fn instance(&self, instance: InstanceIdx) -> Option<Instance> {
        self.instances[instance.index()]
    }

    fn instantiate(&mut self, binary: &Binary, links: &[Link]) -> Result<Outcome, Failure> {
        let position = self.instances.len();
        self.instances.push(None);
        let resolve = |link: &Link| match link {
            Link::Logger { name, ty } => Some(self.store.logger(name, ty)),
            Link::Export { instance, name } => self.store.export(self.instance(*instance)?, name),
        };
        let Some(imports) = links.iter().map(resolve).collect::<Option<Vec<_>>>() else {
            return Ok(Outcome::Unlinkable);
        };
        self.instances[position] = Some(self.store.instantiate(binary.bytes(), &imports)?);
        Ok(Outcome::Values(Vec::new()))
    }
}

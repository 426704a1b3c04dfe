//! A script and its observation, as the JSON that `js/wasm.js` reads and writes.

use super::adapter::{Adapter, Adapters};
use crate::Ending;
use crate::engine::profile::TierProfile;
use crate::wasm::imports::imports;
use crate::wasm::probe;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use tierdiff_languages::observation::{Doubt, Event, HostCall, MAX_HOST_CALLS, MemoryImage};
use tierdiff_languages::observation::{Observation, Outcome};
use tierdiff_languages::wasm::{Binary, Call, FuncType, GlobalType, Link, Script, Step};
use tierdiff_languages::wasm::{LaneType, ValType, Value};
use wasmparser::{Import, TypeRef};

/// A value's bits, the lowest 32 first.
type Quarters = [u32; 4];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Question<'a> {
    probe: Option<&'a str>,
    import_probe: Option<&'a str>,
    import_probe_returns: bool,
    max_host_calls: usize,
    steps: Vec<WireStep<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum WireStep<'a> {
    Instantiate {
        bytes: String,
        links: Vec<WireLink<'a>>,
    },
    Call {
        instance: u32,
        name: &'a str,
        /// `None` if JavaScript can make the call itself.
        adapter: Option<Arc<str>>,
        params: String,
        args: Vec<Quarters>,
        results: String,
        /// Whether the tier that runs the call is to be checked.
        checked: bool,
    },
    Global {
        instance: u32,
        name: Option<&'a str>,
        /// For a constant and for a variable, as a script does not say which it is.
        adapters: [Arc<str>; 2],
        results: String,
    },
    Memory {
        instance: u32,
        name: Option<&'a str>,
    },
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum WireLink<'a> {
    Probe,
    Logger {
        id: usize,
        adapter: Arc<str>,
        params: String,
    },
    Export {
        instance: u32,
        name: &'a str,
    },
}

/// A letter for each type: `r` for a reference, and `n` for a number or a vector.
fn letters(types: &[ValType]) -> String {
    let letter = |ty: &ValType| if ty.is_ref() { 'r' } else { 'n' };
    types.iter().map(letter).collect()
}

fn imported_functions(binary: &Binary) -> usize {
    let is_function = |import: &Import<'_>| matches!(import.ty, TypeRef::Func(_));
    imports(binary).into_iter().filter(is_function).count()
}

impl<'a> Question<'a> {
    pub fn new(
        script: &'a Script,
        warm_up: &[bool],
        tier: &'a TierProfile,
        adapters: &mut Adapters,
    ) -> Self {
        let imported: Vec<_> = script.binaries().map(imported_functions).collect();
        let mut links = 0;
        let convert = |(step, &warms_up): (&'a Step, &bool)| match step {
            Step::Instantiate { binary, imports } => {
                let ids = links..;
                links += imports.len();
                let links = imports.iter().zip(ids).map(|(l, id)| link(l, id, adapters));
                WireStep::Instantiate {
                    bytes: BASE64_STANDARD.encode(binary.bytes()),
                    links: links.collect(),
                }
            }
            Step::Call(call) => {
                // Some probes abort when asked about a function that the module only passes on.
                let own = call.func.index() >= imported[call.instance.index()];
                self::call(call, own && !warms_up, adapters)
            }
            Step::ReadGlobal {
                instance,
                ty,
                export,
                ..
            } => WireStep::Global {
                instance: instance.0,
                name: export.as_deref(),
                adapters: [false, true].map(|mutable| {
                    let content = *ty;
                    adapters.get(Adapter::Global(GlobalType { content, mutable }))
                }),
                results: letters(&[*ty]),
            },
            Step::ReadMemory { instance, export } => WireStep::Memory {
                instance: instance.0,
                name: export.as_deref(),
            },
        };
        Question {
            probe: tier.probe.as_deref(),
            import_probe: tier.import_probe.as_deref(),
            import_probe_returns: tier.import_probe_returns.unwrap_or(true),
            max_host_calls: MAX_HOST_CALLS,
            steps: script.steps.iter().zip(warm_up).map(convert).collect(),
        }
    }
}

/// `id` is the link's position among all those of the script.
fn link<'a>(link: &'a Link, id: usize, adapters: &mut Adapters) -> WireLink<'a> {
    match link {
        Link::Logger { name, .. } if probe::is_hidden(name) => WireLink::Probe,
        Link::Logger { ty, .. } => WireLink::Logger {
            id,
            adapter: adapters.get(Adapter::Logger(ty.clone())),
            params: letters(&ty.params),
        },
        Link::Export { instance, name } => WireLink::Export {
            instance: instance.0,
            name,
        },
    }
}

fn call<'a>(call: &'a Call, checked: bool, adapters: &mut Adapters) -> WireStep<'a> {
    let params: Vec<_> = call.args.iter().map(|argument| argument.ty).collect();
    let direct = params
        .iter()
        .chain(&call.results)
        .all(|&ty| ty == ValType::I32);
    let quarters = |value: &Value| [0, 32, 64, 96].map(|at| (value.all_bits().0 >> at) as u32);
    WireStep::Call {
        instance: call.instance.0,
        name: &call.export,
        params: letters(&params),
        args: call.args.iter().map(quarters).collect(),
        results: letters(&call.results),
        checked,
        adapter: (!direct).then(|| {
            let results = call.results.clone();
            adapters.get(Adapter::Call(FuncType { params, results }))
        }),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    Finished {
        events: Vec<WireEvent>,
        proven: Option<bool>,
    },
    Unsupported(String),
}

#[derive(Deserialize)]
pub struct WireEvent {
    /// Each host call, as its link's id and its arguments.
    log: Vec<(usize, Vec<Quarters>)>,
    outcome: WireOutcome,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum WireOutcome {
    Values(Vec<Quarters>),
    /// The size, and each run that is not zero as its address and its bytes in base 64.
    Memory(u64, Vec<(u64, String)>),
    Trap,
    Unlinkable,
    Skipped,
    Unseen,
    StackExhausted,
    OutOfMemory,
}

impl Answer {
    pub fn ending(self, script: &Script, warm_up: &[bool]) -> Ending {
        let (events, proven) = match self {
            Self::Finished { events, proven } => (events, proven),
            Self::Unsupported(why) => return Ending::Unsupported(why),
        };
        let links = script.steps.iter().flat_map(|step| match step {
            Step::Instantiate { imports, .. } => imports.as_slice(),
            _ => &[],
        });
        let links: Vec<_> = links.collect();
        let steps = script.steps.iter().zip(warm_up);
        let events = events
            .into_iter()
            .zip(steps)
            .map(|(wire, (step, &warms_up))| {
                let event = wire.event(step, &links)?;
                let hidden = warms_up && !matches!(event.outcome, Outcome::Inconclusive(_));
                Some(if hidden {
                    Outcome::Unseen.into()
                } else {
                    event
                })
            });
        match events.collect() {
            Some(events) => Ending::Finished {
                observation: Observation { events },
                proven,
            },
            None => Ending::Crashed("its answer is garbled".into()),
        }
    }
}

fn values(types: &[ValType], quarters: &[Quarters]) -> Vec<Value> {
    let value = |(&ty, quarters): (_, &Quarters)| {
        Value::of_bits(ty, LaneType::I32.pack(quarters.map(u64::from)))
    };
    types.iter().zip(quarters).map(value).collect()
}

impl WireEvent {
    fn event(self, step: &Step, links: &[&Link]) -> Option<Event> {
        let host_call = |(id, arguments): &(usize, Vec<Quarters>)| match links.get(*id)? {
            Link::Logger { name, ty } => Some(HostCall {
                name: name.clone(),
                args: values(&ty.params, arguments),
            }),
            Link::Export { .. } => None,
        };
        let types = match step {
            Step::Call(call) => call.results.as_slice(),
            Step::ReadGlobal { ty, .. } => ty.as_slice(),
            _ => &[],
        };
        let outcome = match self.outcome {
            WireOutcome::Values(quarters) => Outcome::Values(values(types, &quarters)),
            WireOutcome::Memory(size, runs) => {
                let decode = |(at, text)| Some((at, BASE64_STANDARD.decode(text).ok()?));
                let runs: Vec<(u64, _)> = runs.into_iter().map(decode).collect::<Option<_>>()?;
                let runs = runs.iter().map(|(at, bytes)| (*at, bytes.as_slice()));
                Outcome::Memory(MemoryImage::from_runs(size, runs))
            }
            WireOutcome::Trap => Outcome::Trap(None),
            WireOutcome::Unlinkable => Outcome::Unlinkable,
            WireOutcome::Skipped => Outcome::Skipped,
            WireOutcome::Unseen => Outcome::Unseen,
            WireOutcome::StackExhausted => Outcome::Inconclusive(Doubt::StackExhausted),
            WireOutcome::OutOfMemory => Outcome::Inconclusive(Doubt::OutOfMemory),
        };
        Some(Event {
            host_calls: self.log.iter().map(host_call).collect::<Option<_>>()?,
            outcome,
        })
    }
}

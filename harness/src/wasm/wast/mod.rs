//! A script and what it must show, as a `.wast` file that any runner of those can check.
//!
//! The format can assert results and exported globals. For host calls and memories, small modules
//! are added that turn them into those.

mod host;
mod memory;

use anyhow::Result;
use host::Hosts;
use std::fmt::Write;
use tierdiff_languages::observation::{Doubt, Event, Observation, Outcome};
use tierdiff_languages::wasm::{
    Binary, FloatFormat, InstanceIdx, LaneType, Script, Step, ValType, Value,
};

/// A script as a readable `.wast` file that asserts an observation of it.
///
/// State that is not exported goes unchecked, as does a result with open bits that is not a NaN.
pub fn to_wast(script: &Script, observation: &Observation) -> Result<String> {
    with_words(script, observation, &[])
}

/// The same, where the first few of these words of memory get an assertion each.
pub(super) fn with_words(script: &Script, expected: &Observation, words: &[u64]) -> Result<String> {
    let reads_memory = |step: &Step| {
        matches!(
            step,
            Step::ReadMemory {
                export: Some(_),
                ..
            }
        )
    };
    let first_reader = script.steps.iter().position(reads_memory);
    let mut writer = Writer {
        text: String::new(),
        // Without a name, a command goes to the latest module.
        named: script.binaries().count() > 1
            || first_reader.is_some_and(|step| step + 1 < script.steps.len()),
        instances: 0,
        hosts: Hosts::default(),
        words,
    };
    let unseen = Event::from(Outcome::Unseen);
    for (position, step) in script.steps.iter().enumerate() {
        let event = expected.events.get(position).unwrap_or(&unseen);
        writer.step(step, &event.outcome)?;
        if matches!(step, Step::Instantiate { .. } | Step::Call(_)) {
            writer.hosts.note(event, &mut writer.text)?;
        }
    }
    writer.hosts.finish(&mut writer.text)?;
    // The format has no empty files.
    Ok(if writer.text.is_empty() {
        "(module)\n".into()
    } else {
        writer.text
    })
}

struct Writer<'a> {
    text: String,
    named: bool,
    instances: u32,
    hosts: Hosts,
    words: &'a [u64],
}

impl Writer<'_> {
    /// With a space before it, or empty.
    fn name(&self, instance: InstanceIdx) -> String {
        match self.named {
            true => format!(" {}", instance_name(instance)),
            false => String::new(),
        }
    }

    fn step(&mut self, step: &Step, outcome: &Outcome) -> Result<()> {
        let action = match step {
            _ if *outcome == Outcome::Skipped => return Ok(()),
            Step::Instantiate { binary, imports } => {
                let name = self.name(InstanceIdx(self.instances));
                self.instances += 1;
                self.hosts.provide(binary, imports, &mut self.text)?;
                let comes_about = matches!(outcome, Outcome::Values(_) | Outcome::Unseen);
                let module = module_text(binary, if comes_about { &name } else { "" })?;
                if comes_about {
                    return Ok(writeln!(self.text, "{module}")?);
                }
                module
            }
            Step::Call(call) => {
                let arguments = call
                    .args
                    .iter()
                    .map(|value| format!(" ({})", value.literal()));
                let (name, export) = (self.name(call.instance), quote(&call.export));
                format!("(invoke{name} {export}{})", arguments.collect::<String>())
            }
            Step::ReadGlobal {
                instance,
                export: Some(export),
                ..
            } => {
                format!("(get{} {})", self.name(*instance), quote(export))
            }
            Step::ReadMemory {
                instance,
                export: Some(export),
            } => {
                if let Outcome::Memory(image) = outcome {
                    writeln!(
                        self.text,
                        "(register {}{})",
                        quote(memory::OWNER),
                        self.name(*instance)
                    )?;
                    memory::check(export, image, self.words, &mut self.text)?;
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        match assertion(outcome) {
            Some((kind, expected)) => writeln!(self.text, "(assert_{kind} {action}{expected})")?,
            None if matches!(step, Step::Call(_)) => writeln!(self.text, "{action}")?,
            None => {}
        }
        Ok(())
    }
}

fn instance_name(instance: InstanceIdx) -> String {
    format!("$m{instance}")
}

/// A module's text, with `name` in the place of any that it has.
fn module_text(binary: &Binary, name: &str) -> Result<String> {
    let text = binary.to_text()?;
    Ok(match text.trim_end().split_once('\n') {
        Some((_, fields)) => format!("(module{name}\n{fields}"),
        None => format!("(module{name})"),
    })
}

/// The kind of assertion, and what follows its action.
fn assertion(outcome: &Outcome) -> Option<(&'static str, String)> {
    let message = |text: &str| format!(" {}", quote(text));
    Some(match outcome {
        Outcome::Values(values) => {
            let patterns = values.iter().map(|&v| Some(format!(" ({})", pattern(v)?)));
            ("return", patterns.collect::<Option<_>>()?)
        }
        Outcome::Trap(trap) => ("trap", message(trap.map_or("", |trap| trap.message()))),
        Outcome::Unlinkable => ("unlinkable", message("incompatible import type")),
        Outcome::Inconclusive(doubt @ Doubt::StackExhausted) => {
            ("exhaustion", message(&doubt.to_string()))
        }
        _ => return None,
    })
}

/// The narrowest pattern that lets through every value of a set.
fn pattern(value: Value) -> Option<String> {
    let (bits, open) = value.all_bits();
    if open == 0 {
        return Some(value.literal().to_string());
    }
    if value.ty == ValType::V128 {
        return [LaneType::F32, LaneType::F64].into_iter().find_map(|ty| {
            let lanes = (0..ty.count()).map(|at| {
                let lane = pattern(Value::with_open(
                    ty.scalar(),
                    ty.lane(bits, at),
                    ty.lane(open, at),
                ))?;
                Some(lane.split_once(' ')?.1.to_owned())
            });
            let lanes = lanes.collect::<Option<Vec<_>>>()?.join(" ");
            Some(format!("v128.const {}x{} {lanes}", ty.scalar(), ty.count()))
        });
    }
    let ty @ (ValType::F32 | ValType::F64) = value.ty else {
        return None;
    };
    let format = FloatFormat::of(ty);
    let nans = [
        ("canonical", format.sign),
        ("arithmetic", format.sign | (format.quiet - 1)),
    ];
    let permits = |open| Value::with_open(ty, format.canonical_nan(), open).permits(value);
    let (kind, _) = nans.iter().find(|&&(_, open)| permits(open))?;
    Some(format!("{ty}.const nan:{kind}"))
}

/// A string literal, in ASCII.
fn quote(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02x}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// An odd number with no pattern in its bits, for checksums to multiply by.
const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
const ROTATION: u32 = 29;

/// Scrambles a word, and leaves zero as it is.
fn mix(word: u64) -> u64 {
    word.wrapping_mul(MIXER).rotate_left(ROTATION)
}

/// [`mix`] of an expression.
fn mix_text(word: &str) -> String {
    format!("(i64.rotl (i64.mul {word} (i64.const {MIXER:#x})) (i64.const {ROTATION}))")
}

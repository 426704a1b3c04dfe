//! Providing a module's imports, and asserting host calls by a checksum that their functions keep.

use super::{instance_name, mix, mix_text, quote};
use crate::wasm::{imports, probe};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use tierdiff_languages::observation::{Event, MAX_HOST_CALLS, Outcome};
use tierdiff_languages::wasm::{Binary, FuncType, ImportType, Limits, Link, Module};
use tierdiff_languages::wasm::{ValType, Value};

const CHECKSUM: &str = "checksum of host calls";

/// The modules that stand for the host.
#[derive(Default)]
pub struct Hosts {
    count: usize,
    /// By a logger's name: its host, and its number there.
    loggers: HashMap<String, (usize, u64)>,
    /// What the checksum of each host that has loggers now is. It is gone once that is uncertain.
    checksums: BTreeMap<usize, u64>,
    /// Whether something has run since all of them were asserted.
    stale: bool,
}

impl Hosts {
    /// Registers something under each name that a module imports from.
    pub fn provide(&mut self, binary: &Binary, links: &[Link], text: &mut String) -> Result<()> {
        for (namespace, names) in imports::by_name(binary) {
            let namespace = quote(namespace);
            let exporters = names.iter().map(|(&imported, &at)| match &links[at] {
                Link::Export { instance, name } if name == imported => Some(*instance),
                _ => None,
            });
            if let [Some(exporter)] = Vec::from_iter(BTreeSet::from_iter(exporters))[..] {
                writeln!(text, "(register {namespace} {})", instance_name(exporter))?;
                continue;
            }
            let host = self.count;
            self.count += 1;
            let (mut passed_on, mut defined) = (String::new(), String::new());
            for (imported, position) in names {
                let export = format!("(export {})", quote(imported));
                match &links[position] {
                    Link::Export { instance, name } => {
                        let exporter = instance_name(*instance);
                        writeln!(text, "(register {} {exporter})", quote(&exporter))?;
                        let module = binary.module()?;
                        let (kind, ty) = import_type(module, module.imports[position].ty);
                        let import = format!("(import {} {})", quote(&exporter), quote(name));
                        write!(passed_on, "\n  ({kind} {export} {import}{ty})")?;
                    }
                    Link::Logger { name, ty } => {
                        let body = self.logger(host, name, ty);
                        write!(defined, "\n  (func {export}{}{body})", signature(ty))?;
                    }
                }
            }
            if self.checksums.contains_key(&host) {
                write!(
                    defined,
                    "\n  (global $sum (export \"{CHECKSUM}\") (mut i64) (i64.const 0))"
                )?;
                let mixed = mix_text("(i64.add (global.get $sum) (local.get 0))");
                write!(
                    defined,
                    "\n  (func $add (param i64) (global.set $sum\n    {mixed}))"
                )?;
            }
            writeln!(
                text,
                "(module $host{host}{passed_on}{defined})\n(register {namespace})"
            )?;
        }
        Ok(())
    }

    /// The body of a function that adds its number and its arguments to the checksum.
    fn logger(&mut self, host: usize, name: &str, ty: &FuncType) -> String {
        let mut lines = Vec::new();
        if !probe::is_hidden(name) {
            let number = self.loggers.len() as u64 + 1;
            self.loggers.insert(name.into(), (host, number));
            self.checksums.insert(host, 0);
            let arguments = ty
                .params
                .iter()
                .enumerate()
                .map(|(at, &ty)| word_text(ty, at));
            let words = std::iter::once(format!("(i64.const {number})")).chain(arguments);
            lines.extend(words.map(|word| format!("(call $add {word})")));
        }
        lines.extend(
            ty.results
                .iter()
                .map(|&ty| format!("({})", Value::zero(ty).literal())),
        );
        lines.iter().map(|line| format!("\n    {line}")).collect()
    }

    /// Asserts the checksums that a step's host calls have changed.
    pub fn note(&mut self, event: &Event, text: &mut String) -> Result<()> {
        let unknown = matches!(event.outcome, Outcome::Unseen | Outcome::Inconclusive(_));
        if unknown || event.host_calls.len() == MAX_HOST_CALLS {
            self.checksums.clear();
        }
        let mut changed = BTreeSet::new();
        for call in &event.host_calls {
            let Some(&(host, number)) = self.loggers.get(&call.name) else {
                continue;
            };
            let mut words = std::iter::once(Some(number)).chain(call.args.iter().map(word));
            let add = |sum: u64, word: Option<u64>| Some(mix(sum.wrapping_add(word?)));
            let sum = self
                .checksums
                .remove(&host)
                .and_then(|sum| words.try_fold(sum, add));
            self.checksums.extend(sum.map(|sum| (host, sum)));
            changed.insert(host);
        }
        self.stale = changed.len() < self.checksums.len();
        self.assert(|host| changed.contains(&host), text)
    }

    /// Asserts that there were no more host calls.
    pub fn finish(&self, text: &mut String) -> Result<()> {
        self.assert(|_| self.stale, text)
    }

    fn assert(&self, wanted: impl Fn(usize) -> bool, text: &mut String) -> Result<()> {
        for (host, sum) in self.checksums.iter().filter(|&(&host, _)| wanted(host)) {
            let action = format!("(get $host{host} \"{CHECKSUM}\")");
            writeln!(text, "(assert_return {action} (i64.const {sum:#x}))")?;
        }
        Ok(())
    }
}

/// What an argument adds to a checksum, if that is certain.
fn word(value: &Value) -> Option<u64> {
    let bits = if value.ty.is_ref() {
        (value.bits == 0).into()
    } else {
        value.bits.wrapping_sub(value.high.bits)
    };
    (value.all_bits().1 == 0).then_some(bits)
}

/// [`word`] of a parameter.
fn word_text(ty: ValType, parameter: usize) -> String {
    let get = format!("(local.get {parameter})");
    match ty {
        ValType::I32 => format!("(i64.extend_i32_u {get})"),
        ValType::I64 => get,
        ValType::V128 => {
            format!("(i64.sub (i64x2.extract_lane 0 {get}) (i64x2.extract_lane 1 {get}))")
        }
        ValType::F32 => format!("(i64.extend_i32_u (i32.reinterpret_f32 {get}))"),
        ValType::F64 => format!("(i64.reinterpret_f64 {get})"),
        ValType::FuncRef | ValType::ExternRef => format!("(i64.extend_i32_u (ref.is_null {get}))"),
    }
}

fn signature(ty: &FuncType) -> String {
    let params = ty.params.iter().map(|ty| format!(" (param {ty})"));
    params
        .chain(ty.results.iter().map(|ty| format!(" (result {ty})")))
        .collect()
}

/// The keyword for an import, and its type.
fn import_type(module: &Module, ty: ImportType) -> (&'static str, String) {
    let sizes = |Limits { min, max }| [min].into_iter().chain(max).map(|n| format!(" {n}"));
    match ty {
        ImportType::Func(ty) => ("func", signature(&module.types[ty.index()])),
        ImportType::Memory(limits) => ("memory", sizes(limits).collect()),
        ImportType::Table(ty) => (
            "table",
            sizes(ty.limits)
                .chain([format!(" {}", ty.element)])
                .collect(),
        ),
        ImportType::Global(ty) if ty.mutable => ("global", format!(" (mut {})", ty.content)),
        ImportType::Global(ty) => ("global", format!(" {}", ty.content)),
    }
}

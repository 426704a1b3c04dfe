//! wasmtime as an engine: any release's C library, loaded in a worker.

#[expect(unsafe_code, reason = "it calls a foreign library")]
mod library;
mod locate;
mod run;
mod standalone;

use super::Wasm;
use crate::engine::profile::Profile;
use crate::hosted::{self, Hosted};
use crate::{Ending, EngineSpec, Failure, Host, Language, Standalone, TierId, Worker};
use anyhow::{Context, Result, ensure};
use library::{Engine, Library};
use std::collections::BTreeMap;
use std::path::PathBuf;
use tierdiff_languages::wasm::Script;
use tierdiff_reports::EngineRecord;

/// wasmtime compiles a module once, with one compiler. But some releases take a setting and
/// ignore it, which shows in what they make of a module.
const PROOF: &str = "its settings, as the compiled module shows them";
/// Cranelift's own flags have this before their names, among a tier's settings.
const FLAG_PREFIX: &str = "cranelift.";

type Settings = BTreeMap<String, String>;

pub struct Wasmtime {
    library: &'static Library,
    /// Each tier's settings, and its engine from its first use on.
    tiers: Vec<(Settings, Option<Engine>)>,
}

pub fn engine(spec: &EngineSpec, profile: &Profile, host: &Host) -> Result<WasmtimeEngine> {
    let path = locate::library(spec.path.as_deref(), host)?;
    let mut installed = profile.install(spec, Wasm::NAME, &path, locate::version(&path))?;
    for (tier, profile) in installed.record.tiers.iter_mut().zip(&installed.tiers) {
        tier.command.clear();
        tier.proof = Some(PROOF.into());
        for flag in &profile.flags {
            let (name, value) = flag.split_once('=').unwrap_or((flag, "true"));
            tier.settings
                .insert(format!("{FLAG_PREFIX}{name}"), value.into());
        }
    }
    let record = installed.record;
    let settings = record.tiers.iter().map(|tier| tier.settings.clone());
    let config = (path, settings.collect());
    Ok(WasmtimeEngine(Hosted { record, config }))
}

pub struct WasmtimeEngine(Hosted<Wasmtime>);

impl crate::Engine<Wasm> for WasmtimeEngine {
    fn record(&self) -> &EngineRecord {
        &self.0.record
    }

    fn start(&self, host: &Host, tier: TierId) -> Result<Box<dyn Worker<Wasm>>> {
        self.0.start(host, tier)
    }

    fn shares_workers(&self) -> bool {
        self.0.shares_workers()
    }

    fn standalone(&self, failure: &Failure<'_, Wasm>) -> Result<Option<Standalone>> {
        standalone::of(failure, &self.0)
    }
}

impl hosted::Runtime for Wasmtime {
    const NAME: &str = "wasmtime";
    type Language = Wasm;
    type Config = (PathBuf, Vec<Settings>);

    fn start((path, tiers): Self::Config) -> Result<Wasmtime> {
        let library = Library::load(&path);
        Ok(Wasmtime {
            library: library
                .with_context(|| format!("{} is not wasmtime's C library", path.display()))?,
            tiers: tiers.into_iter().map(|settings| (settings, None)).collect(),
        })
    }

    fn run(&mut self, script: &Script, TierId(tier): TierId) -> Result<Ending> {
        let engine = match &mut self.tiers[tier] {
            (_, Some(engine)) => engine,
            (settings, none) => match proven_engine(self.library, settings) {
                Ok(engine) => none.insert(engine),
                Err(error) => return Ok(Ending::Unsupported(format!("{error:#}"))),
            },
        };
        Ok(run::script(engine, script))
    }
}

/// An engine for which each kind of setting makes a difference to the compiled module.
fn proven_engine(library: &'static Library, settings: &Settings) -> Result<Engine> {
    let engine = Engine::new(library, settings)?;
    let artifact = engine.artifact()?;
    let defaults = [("strategy", "cranelift"), ("opt_level", "speed")];
    for kind in ["strategy", "opt_level", "target", FLAG_PREFIX] {
        let mut others = settings.clone();
        others.retain(|name, _| !name.starts_with(kind));
        if others.len() < settings.len() {
            let default = defaults.iter().filter(|(name, _)| *name == kind);
            others.extend(default.map(|&(name, value)| (name.into(), value.into())));
        }
        if others != *settings {
            let without = Engine::new(library, &others).and_then(|engine| engine.artifact());
            let differs = without.ok().is_none_or(|without| without != artifact);
            let kind = kind.replace(FLAG_PREFIX, "flags");
            ensure!(differs, "setting its {kind} changes nothing here");
        }
    }
    Ok(engine)
}

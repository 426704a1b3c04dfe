//! WebAssembly in a JavaScript shell.

mod adapter;
mod javascript;
mod standalone;
mod wire;

use super::{Wasm, probe, warm_up};
use crate::engine::profile::{Installed, TierProfile};
use crate::engine::shell::{DriverFile, Shell};
use crate::{Engine, Failure, Host, Request, Run, Standalone, TierId, Worker};
use anyhow::Result;
use tierdiff_languages::wasm::Case;
use tierdiff_reports::EngineRecord;

pub struct ShellEngine {
    installed: Installed,
    driver: DriverFile,
}

impl ShellEngine {
    pub fn new(installed: Installed) -> Result<ShellEngine> {
        let driver = DriverFile::new(include_str!("../../../js/wasm.js"))?;
        Ok(ShellEngine { installed, driver })
    }

    fn imports_probes(&self) -> bool {
        let mut tiers = self.installed.tiers.iter();
        tiers.any(|tier| tier.import_probe.is_some())
    }
}

impl Engine<Wasm> for ShellEngine {
    fn record(&self) -> &EngineRecord {
        &self.installed.record
    }

    fn start(&self, host: &Host, TierId(tier): TierId) -> Result<Box<dyn Worker<Wasm>>> {
        Ok(Box::new(ShellWorker {
            shell: self.driver.start(host, &self.record().tiers[tier])?,
            tier: self.installed.tiers[tier].clone(),
            adapters: adapter::Adapters::default(),
        }))
    }

    fn add_probes(&self, case: &Case) -> Result<Option<Case>> {
        match self.imports_probes() {
            true => probe::add(case),
            false => Ok(None),
        }
    }

    /// It is the same whichever tiers were asked for, so that a case is too.
    fn add_warm_up(&self, case: &Case) -> Option<Case> {
        let rounds = self.installed.tiers.iter().map(|t| t.warm_up).max()?;
        (rounds > 0 || self.imports_probes()).then(|| {
            let mut case = case.clone();
            if case.lone_module.is_some() {
                probe::hide(&mut case.script);
            }
            warm_up::add(&mut case, rounds.into());
            case
        })
    }

    fn standalone(&self, failure: &Failure<'_, Wasm>) -> Result<Option<Standalone>> {
        standalone::of(failure, &self.installed)
    }
}

struct ShellWorker {
    shell: Shell,
    tier: TierProfile,
    adapters: adapter::Adapters,
}

impl Worker<Wasm> for ShellWorker {
    fn run(&mut self, request: &Request<'_, Wasm>, runs: &mut Vec<Run>) -> Result<()> {
        let script = request.program;
        let warm_up = warm_up::steps(script, self.tier.warm_up.into());
        let question = wire::Question::new(script, &warm_up, &self.tier, &mut self.adapters);
        let answer = self.shell.ask::<wire::Answer>(&question, request.limit)?;
        let ending = match answer {
            Ok(answer) => answer.ending(script, &warm_up),
            Err(ending) => ending,
        };
        let cpu = self.shell.0.take_cpu_time();
        runs.push(Run::new(ending, cpu));
        Ok(())
    }

    fn resident_bytes(&self) -> u64 {
        self.shell.0.resident_bytes()
    }
}

//! The real SourcePawn: spshell's interpreter and JIT, on our bytecode and on that of spcomp.
//!
//! A JIT that does not take a file leaves it to the interpreter, and says nothing. But spshell can
//! make its interpreter trace each instruction, so a run with that switched on and no trace in its
//! output was compiled throughout.

mod spcomp;
mod worker;

pub use spcomp::Spcomp;

use super::{Pawn, reduce};
use crate::engine::profile::{Driver, Profile};
use crate::{Ending, Engine, EngineSpec, Failure, Host, Language, Standalone, TierId, Worker};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tierdiff_languages::observation::Comparison;
use tierdiff_reports::{EngineRecord, TierRecord};
use worker::{Shell, Tracing};

/// What the names of the tiers that use spcomp start with.
const COMPILING: &str = "spcomp-";
const INTERPRET: &str = "-i";
const PROBE_LIMIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct SourcePawn {
    record: Arc<EngineRecord>,
    /// The compiler, or why there is none.
    spcomp: Result<Arc<Spcomp>, String>,
}

fn interprets(tier: &TierRecord) -> bool {
    tier.command.iter().any(|word| word == INTERPRET)
}

/// A user gives the folder of the tools, or else spshell itself.
fn with_program(spec: &EngineSpec) -> EngineSpec {
    let within = |path: &PathBuf| {
        if path.is_dir() {
            path.join("spshell")
        } else {
            path.clone()
        }
    };
    let path = spec.path.as_ref().map(within);
    EngineSpec {
        path,
        ..spec.clone()
    }
}

/// An engine's spshell, if it is SourcePawn.
fn spshell(spec: &EngineSpec) -> Result<Option<PathBuf>> {
    let profile = (spec.name != EngineSpec::CORE)
        .then(|| Profile::load(spec))
        .transpose()?;
    let profile = profile.filter(|profile| profile.has(Pawn::NAME));
    profile
        .map(|it| it.find_program(&with_program(spec)))
        .transpose()
}

impl SourcePawn {
    pub fn open(spec: &EngineSpec, profile: &Profile, host: &Host) -> Result<SourcePawn> {
        let is_sourcepawn = profile.driver == Some(Driver::Sourcepawn);
        ensure!(
            is_sourcepawn,
            "{}: only the driver `sourcepawn` runs pawn",
            spec.name
        );
        let mut record = profile
            .locate(&with_program(spec), Pawn::NAME, host)?
            .record;
        let shell = PathBuf::from(record.path.as_deref().unwrap_or_default());
        let spcomp = Spcomp::within(shell.parent().unwrap_or(Path::new("")), host);
        let spcomp = spcomp.map(Arc::new).map_err(|error| error.to_string());

        // The lack of a trace proves nothing unless this build can make one.
        let smoke_test = Pawn::expect(Pawn::smoke_test()?)?.program;
        let mut probe = Shell::new(
            SourcePawn {
                record: record.clone().into(),
                spcomp: spcomp.clone(),
            },
            host,
        )?;
        let can_trace = match record.tiers.iter().find(|tier| interprets(tier)) {
            Some(tier) => {
                probe
                    .run_file(tier, &smoke_test.smx, Tracing::On, PROBE_LIMIT)?
                    .1
            }
            None => false,
        };
        for tier in record.tiers.iter_mut().filter(|tier| !interprets(tier)) {
            tier.proof = can_trace.then(|| "the lack of an interpreter's trace".into());
        }
        Ok(SourcePawn {
            record: record.into(),
            spcomp,
        })
    }
}

impl Engine<Pawn> for SourcePawn {
    fn record(&self) -> &EngineRecord {
        &self.record
    }

    fn start(&self, host: &Host, _: TierId) -> Result<Box<dyn Worker<Pawn>>> {
        Ok(Box::new(Shell::new(self.clone(), host)?))
    }

    /// One run of spcomp then serves both of its tiers.
    fn shares_workers(&self) -> bool {
        true
    }

    /// The source, if the failure shows in what spcomp makes of that, or else the bytecode.
    fn standalone(&self, failure: &Failure<'_, Pawn>) -> Result<Option<Standalone>> {
        let (trial, tier) = (failure.trial, &self.record.tiers[failure.judgement.tier.0]);
        let name = format!("{COMPILING}{}", tier.name.trim_start_matches(COMPILING));
        let compiling = self.record.tiers.iter().find(|tier| tier.name == name);
        if let (Some(compiling), Ok(spcomp), Some(_)) =
            (compiling, &self.spcomp, trial.case.source())
        {
            let run = Shell::new(self.clone(), failure.host)?.run_tier(
                &trial.program,
                compiling,
                failure.limit,
            )?;
            failure.cpu.update(|cpu| cpu + run.cpu);
            let is_alike = match (
                run.ending.observation(),
                failure.judgement.ending.observation(),
            ) {
                (Some(this), Some(that)) => this.compare(that) == Comparison::Same,
                (None, None) => !matches!(run.ending, Ending::Unsupported(_)),
                _ => false,
            };
            if is_alike {
                let run = Standalone::new(tier, "bug.smx", Vec::new()).command;
                let compile = shlex::try_join([&*spcomp.program.to_string_lossy(), "bug.sp"])?;
                let run = shlex::try_join(run.iter().map(String::as_str))?;
                return Ok(Some(Standalone {
                    files: vec![("bug.sp".into(), reduce::print(trial, "sp")?)],
                    command: vec!["sh".into(), "-c".into(), format!("{compile} && {run}")],
                }));
            }
        }
        Ok(Some(Standalone::new(
            tier,
            "bug.smx",
            trial.program.smx.clone(),
        )))
    }
}

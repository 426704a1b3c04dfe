//! WebAssembly as a [`Language`], with its engines.

mod command;
#[cfg(feature = "core")]
pub(crate) mod core;
mod execute;
mod imports;
mod latitude;
mod narrow;
mod probe;
mod reduce;
mod shell;
mod warm_up;
mod wasmtime;
mod wast;

pub use self::wast::to_wast;

use crate::corpus::Files;
use crate::engine::profile::{Driver, Profile};
use crate::{Engine, EngineSpec, Language, Reference, Setup, Tester, TierId, Trial, hosted};
use anyhow::{Context, Result};
use std::io::Write;
use std::path::Path;
use tierdiff_generators::wasm::{Options, generate};
use tierdiff_languages::observation::{Difference, Doubt, Observation, Outcome};
use tierdiff_languages::wasm::{Binary, Case, Claim, Features, ModuleError, Script};
use tierdiff_oracles::Model;
use tierdiff_oracles::wasm::{Machine, Patience, expect_with};

/// WebAssembly.
#[derive(Clone, Copy, Debug)]
pub struct Wasm;

pub(crate) fn serve() {
    #[cfg(feature = "core")]
    hosted::serve::<crate::core::Core<core::WasmTiers>>();
    hosted::serve::<wasmtime::Wasmtime>();
}

impl Language for Wasm {
    const NAME: &str = "wasm";
    const EXTENSIONS: &[&str] = &["wasm", "wat", "wast"];
    const UNIT: &str = "instructions";

    type Case = Case;
    type Program = Script;
    type Options = Options;
    type Reducer = reduce::WasmReducer;

    fn read(path: &Path) -> Result<Case> {
        Ok(Case::read(path)?)
    }

    fn write(case: &Case) -> Result<(&'static str, Vec<u8>)> {
        let module = case.lone_module.as_ref();
        let module = module.context("only a lone module can be written")?;
        Ok(("wasm", module.bytes().into()))
    }

    fn publish(trial: &Trial<Wasm>, expected: &Observation) -> Result<Files> {
        Ok(Files::text("wast", to_wast(&trial.program, expected)?))
    }

    fn generate(choices: &[u8], options: &Options) -> Result<Case> {
        let module = generate(&mut arbitrary::Unstructured::new(choices), options);
        Ok(Case::of_module(Binary::from_module(module))?)
    }

    fn validate(case: &Case) -> Result<()> {
        for binary in case.script.binaries() {
            let features = Features::ALL.to_wasmparser();
            wasmparser::Validator::new_with_features(features).validate_all(binary.bytes())?;
        }
        Ok(())
    }

    fn expect_within(case: Case, model: Model, steps: Option<u64>) -> Result<Trial<Wasm>> {
        let exhaustion = Outcome::Inconclusive(Doubt::StackExhausted);
        let claims = case.assertions.iter().map(|assertion| &assertion.claim);
        let exhausting_steps = claims.filter_map(|claim| match claim {
            Claim::Outcome(step, outcome) if *outcome == exhaustion => Some(*step),
            _ => None,
        });
        let mut trial = Trial::<Wasm> {
            program: Script::default(),
            reference: Reference::Missing(String::new()),
            cut_short: None,
            exhausting_steps: exhausting_steps.collect(),
            steps: 0,
            bytes: case.script.binaries().map(|b| b.bytes().len()).sum(),
            notes: Vec::new(),
            case,
        };
        let mut machine = Machine::new(0);
        machine.model = model;
        let patience =
            steps.map_or_else(Patience::default, |steps| Patience::of(&trial.case, steps));
        match expect_with(&trial.case, patience, &mut machine) {
            Ok(mut expectation) => {
                probe::erase_from(&mut expectation.observation);
                trial.notes = execute::omissions(&trial.case, &expectation);
                trial.program = expectation.script;
                trial.reference = Reference::Oracle(expectation.observation);
                trial.cut_short = expectation.stopped;
                trial.steps = expectation.steps;
            }
            Err(ModuleError::Unsupported(why)) => {
                trial.notes.extend(execute::uncalled(&trial.case));
                trial.program = trial.case.script.clone();
                trial.reference = Reference::Missing(why);
                trial.steps = steps.unwrap_or(0);
            }
            Err(invalid) => return Err(invalid.into()),
        }
        Ok(trial)
    }

    fn describe_step(trial: &Trial<Wasm>, step: usize) -> String {
        let step = trial.program.steps.get(step);
        step.map_or_else(|| "after the last step".into(), ToString::to_string)
    }

    fn may_differ(case: &Case, runs: [&Observation; 2], difference: &Difference) -> bool {
        latitude::allows(&case.script, runs, difference)
    }

    fn broken_assertions(case: &Case, observation: &Observation) -> Option<Vec<String>> {
        let settled = case
            .assertions
            .iter()
            .filter(|a| execute::settles(observation, a));
        let broken = settled.filter_map(|assertion| assertion.failure(observation));
        (!case.assertions.is_empty()).then(|| broken.collect())
    }

    fn unchecked_assertions(case: &Case, observation: &Observation) -> usize {
        let is_unchecked =
            |a: &&_| !execute::settles(observation, a) && a.failure(observation).is_some();
        case.assertions.iter().filter(is_unchecked).count()
    }

    fn engine(spec: &EngineSpec, setup: &Setup) -> Result<Option<Box<dyn Engine<Wasm>>>> {
        if spec.name == EngineSpec::CORE {
            #[cfg(feature = "core")]
            return Ok(Some(Box::new(crate::core::engine::<core::WasmTiers>(
                spec, setup,
            )?)));
            #[cfg(not(feature = "core"))]
            return Err(crate::engine::no_core());
        }
        let profile = Profile::load(spec)?;
        if !profile.has(Self::NAME) {
            return Ok(None);
        }
        let host = &setup.host;
        let install = || {
            let program = profile.find_program(spec)?;
            profile.install(spec, Self::NAME, &program, profile.version(&program, host))
        };
        Ok(Some(match profile.driver {
            Some(Driver::Wasmtime) => Box::new(wasmtime::engine(spec, &profile, host)?),
            Some(Driver::Shell) => Box::new(shell::ShellEngine::new(install()?)?),
            _ => {
                let pattern = command::pattern(&profile).with_context(|| spec.name.clone())?;
                let record = install()?.record;
                Box::new(command::CommandEngine { record, pattern })
            }
        }))
    }

    fn core_options() -> Self::Options {
        Self::Options::SCALAR
    }

    fn smoke_test() -> Result<Case> {
        narrow::smoke_test()
    }

    fn narrow(options: &mut Options, tester: &Tester<Wasm>, tier: TierId) -> Result<Vec<String>> {
        narrow::to_tier(options, tester, tier)
    }

    fn unite(left: &Options, right: &Options) -> Options {
        Options {
            features: left.features.iter().chain(right.features.iter()).collect(),
            host_calls: left.host_calls || right.host_calls,
        }
    }

    fn intersect(left: &Options, right: &Options) -> Options {
        Options {
            features: left.features.intersection(right.features),
            host_calls: left.host_calls && right.host_calls,
        }
    }

    fn execute(
        case: Case,
        tier: Option<(&Tester<Wasm>, TierId)>,
        output: &mut dyn Write,
    ) -> Result<u8> {
        execute::plainly(&case, tier, output)
    }

    #[cfg(feature = "core")]
    fn disassemble(case: &Case, tier: &str, setup: &Setup) -> Result<String> {
        core::disassemble(case, tier, setup)
    }

    #[cfg(not(feature = "core"))]
    fn disassemble(_: &Case, _: &str, _: &Setup) -> Result<String> {
        Err(crate::engine::no_core())
    }
}

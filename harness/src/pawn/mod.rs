//! SourcePawn as a [`Language`], with its engines.

mod case;
#[cfg(feature = "core")]
pub(crate) mod core;
mod expect;
mod reduce;
mod sourcepawn;

pub use case::{Case, Program};

use crate::corpus::Files;
use crate::engine::profile::Profile;
use crate::{Engine, EngineSpec, Host, Language, Model, Setup, Tester, TierId, Trial};
use anyhow::{Context, Result};
use arbitrary::Unstructured;
use case::Form;
use serde::Serialize;
use std::io::Write;
use std::path::Path;
use tierdiff_generators::pawn::{bytecode, source};
use tierdiff_languages::observation::{Difference, Observation};

/// SourcePawn.
#[derive(Clone, Copy, Debug)]
pub struct Pawn;

/// What the generators may use. Every machine takes all that they make.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Options {}

pub(crate) fn serve() {
    #[cfg(feature = "core")]
    crate::hosted::serve::<crate::core::Core<core::PawnTiers>>();
}

const SMOKE_TEST: &str = r#"
native void printf(const char[] format, any ...);
int twice(int n) { return n + n; }
public void main() { printf("k %d\n", twice(21)); }"#;

impl Language for Pawn {
    const NAME: &str = "pawn";
    const EXTENSIONS: &[&str] = &["sp", "smx"];
    const UNIT: &str = "operations";
    /// A bug of spcomp shows in the JIT too, and must not pass for one of the JIT's own.
    const TIERS_SHARE_BUGS: bool = false;

    type Case = Case;
    type Program = Program;
    type Options = Options;
    type Reducer = reduce::PawnReducer;

    fn read(path: &Path) -> Result<Case> {
        Case::read(path, None).with_context(|| path.display().to_string())
    }

    fn read_for(path: &Path, engines: &[EngineSpec], host: &Host) -> Result<Case> {
        Case::read(path, Some((engines, host))).with_context(|| path.display().to_string())
    }

    fn write(case: &Case) -> Result<(&'static str, Vec<u8>)> {
        Ok(match &case.form {
            Form::Bytecode(binary) => ("smx", binary.file.clone()),
            _ => ("sp", case.source().unwrap_or_default()),
        })
    }

    fn listing(case: &Case) -> Option<String> {
        match &case.form {
            Form::Bytecode(binary) => Some(binary.plugin.as_ref().ok()?.to_string()),
            _ => None,
        }
    }

    fn publish(trial: &Trial<Pawn>, expected: &Observation) -> Result<Files> {
        let lines = expect::lines(expected);
        anyhow::ensure!(
            !lines.is_empty(),
            "it prints nothing, and so has no result to state"
        );
        let (extension, output) = match trial.case.form {
            Form::Typed(_) => ("sp", None),
            _ => ("smx", Some((lines.join("\n") + "\n").into())),
        };
        Ok(Files {
            extension,
            case: reduce::print(trial, extension)?,
            output,
        })
    }

    fn generate(choices: &[u8], _: &Options) -> Result<Case> {
        let mut choices = Unstructured::new(choices);
        Ok(match choices.arbitrary()? {
            false => source::generate(&mut choices).into(),
            true => bytecode::generate(&mut choices).try_into()?,
        })
    }

    fn validate(case: &Case) -> Result<()> {
        expect::validate(case)
    }

    fn expect_within(case: Case, _: Model, steps: Option<u64>) -> Result<Trial<Pawn>> {
        expect::trial(case, steps)
    }

    fn describe_step(trial: &Trial<Pawn>, step: usize) -> String {
        expect::describe(trial, step)
    }

    /// Without the oracle nothing is known of what the program leaves undefined.
    fn may_differ(_: &Case, runs: [&Observation; 2], _: &Difference) -> bool {
        runs.into_iter().any(expect::strays)
    }

    fn broken_assertions(case: &Case, observation: &Observation) -> Option<Vec<String>> {
        expect::broken_claims(case, observation)
    }

    fn unchecked_assertions(case: &Case, observation: &Observation) -> usize {
        expect::unchecked_claims(case, observation)
    }

    fn engine(spec: &EngineSpec, setup: &Setup) -> Result<Option<Box<dyn Engine<Pawn>>>> {
        if spec.name == EngineSpec::CORE {
            #[cfg(feature = "core")]
            return Ok(Some(Box::new(crate::core::engine::<core::PawnTiers>(
                spec, setup,
            )?)));
            #[cfg(not(feature = "core"))]
            return Err(crate::engine::no_core());
        }
        let profile = Profile::load(spec)?;
        if !profile.has(Self::NAME) {
            return Ok(None);
        }
        let engine = sourcepawn::SourcePawn::open(spec, &profile, &setup.host)?;
        Ok(Some(Box::new(engine)))
    }

    fn smoke_test() -> Result<Case> {
        Ok(case::typed(SMOKE_TEST, case::TYPED_STEPS)?.into())
    }

    fn narrow(_: &mut Options, _: &Tester<Pawn>, _: TierId) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn unite(_: &Options, _: &Options) -> Options {
        Options {}
    }

    fn intersect(_: &Options, _: &Options) -> Options {
        Options {}
    }

    fn execute(
        case: Case,
        tier: Option<(&Tester<Pawn>, TierId)>,
        output: &mut dyn Write,
    ) -> Result<u8> {
        expect::execute(&case, tier, output)
    }

    #[cfg(feature = "core")]
    fn disassemble(case: &Case, tier: &str, setup: &Setup) -> Result<String> {
        let binary = expect::runnable(case)?;
        core::disassemble(binary.plugin.as_ref().map_err(Clone::clone)?, tier, setup)
    }

    #[cfg(not(feature = "core"))]
    fn disassemble(_: &Case, _: &str, _: &Setup) -> Result<String> {
        Err(crate::engine::no_core())
    }
}

//! JavaScript as a [`Language`], with its engines.
//!
//! A case is text. The oracle reads it if it is inside the subset; all else works on the spans of
//! its syntax, and so takes any script.

mod case;
#[cfg(feature = "core")]
pub(crate) mod core;
mod kernels;
mod latitude;
mod names;
mod probe;
mod published;
mod reduce;
mod reproducer;
mod syntax;
mod warm_up;

pub use case::{Case, Program};

use crate::corpus::Files;
use crate::engine::script::{self, Script, Scripted};
use crate::{Engine, EngineSpec, Failure, Language, Model, Reference, Setup, Tester};
use crate::{TierId, Trial, Verdict};
use anyhow::{Context, Result, anyhow, bail};
use case::Form;
use std::borrow::Cow;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::Ordering;
use tierdiff_generators::js::{ABRIDGEMENT, Options, abridge, generate};
use tierdiff_languages::js;
use tierdiff_languages::observation::{Difference, Doubt, Observation, Outcome};
use tierdiff_oracles::js::{End, Run, USUAL_STEPS};

const SMOKE_TEST: &str = "function twice(a) { return a + a; }
var sum = 0;
for (var i = 0; i < 400; i++) sum += twice(i) + twice(1);
print(sum);
";
/// What [`Options::modern`] adds.
const MODERN: &str = "var a = null; a ??= [1]; print(a?.at(0) ?? 2);";

/// JavaScript.
#[derive(Clone, Copy, Debug)]
pub struct Js;

pub(crate) fn serve() {
    #[cfg(feature = "core")]
    crate::hosted::serve::<crate::core::Core<core::JsTiers>>();
}

/// Runs a text on the oracle, or says how it leaves the subset.
fn oracle(text: &str, steps: u64) -> Result<Run, String> {
    let script = js::read(text).map_err(|error| error.to_string())?;
    run_tree(&script, steps)
}

fn run_tree(script: &js::Script, steps: u64) -> Result<Run, String> {
    let run = tierdiff_oracles::js::run(script, steps);
    match &run.end {
        End::Outside(what) => Err(format!("{what} is outside the subset")),
        _ => Ok(run),
    }
}

impl Case {
    fn on_oracle(&self, text: &str, steps: u64) -> Result<Run, String> {
        match self.form {
            Form::Script if self.is_generated => {
                let mut script = js::read(text).map_err(|error| error.to_string())?;
                abridge(&mut script);
                let mut run = run_tree(&script, steps)?;
                // The tiers get the whole script, and need the time for it.
                run.steps *= ABRIDGEMENT;
                Ok(run)
            }
            Form::Script => oracle(text, steps),
            Form::CommonJs => Err("it needs more of its host than a way to print".into()),
            Form::Module => Err("it is a module".into()),
        }
    }
}

impl Language for Js {
    const NAME: &str = "js";
    const EXTENSIONS: &[&str] = &["js", "mjs", "cjs"];
    const UNIT: &str = "tokens";

    type Case = Case;
    type Program = Program;
    type Options = Options;
    type Reducer = reduce::JsReducer;

    fn read(path: &Path) -> Result<Case> {
        Case::read(path).with_context(|| path.display().to_string())
    }

    fn write(case: &Case) -> Result<(&'static str, Vec<u8>)> {
        Ok((case.saved_extension(), case.program().script.source.into()))
    }

    fn publish(trial: &Trial<Js>, expected: &Observation) -> Result<Files> {
        Ok(Files::text("js", published::script(&trial.case, expected)?))
    }

    fn generate(choices: &[u8], options: &Options) -> Result<Case> {
        let script = generate(&mut arbitrary::Unstructured::new(choices), options);
        Ok(Case {
            is_tidy: true,
            is_generated: true,
            ..Case::new(&js::print(&script))
        })
    }

    fn validate(case: &Case) -> Result<()> {
        Ok(js::read(&case.text).map(drop)?)
    }

    fn expect_within(case: Case, _: Model, steps: Option<u64>) -> Result<Trial<Js>> {
        let mut program = case.program();
        let run = case.on_oracle(program.text(), steps.unwrap_or(USUAL_STEPS));
        // An engine may well get further than the oracle. But an edit of a script that the oracle
        // has finished has most likely made it endless.
        let is_beyond = &case.is_beyond_oracle;
        let goes_to_tiers = steps.is_none() || is_beyond.load(Ordering::Relaxed);
        let is_first = steps.is_none();
        let (reference, steps) = match run {
            Ok(Run {
                end: End::Inconclusive(doubt @ (Doubt::StepLimit | Doubt::StackExhausted)),
                ..
            }) if goes_to_tiers => (Reference::Missing(doubt.to_string()), steps.unwrap_or(0)),
            Ok(run) => (Reference::Oracle(run.observation()), run.steps),
            Err(why) => (Reference::Missing(why), steps.unwrap_or(0)),
        };
        if reference.observation().is_none() {
            is_beyond.fetch_or(is_first, Ordering::Relaxed);
            program = case.watched_program();
        }
        let end = reference.observation().and_then(|it| it.events.last());
        let cut_short = end.and_then(|end| match end.outcome {
            Outcome::Inconclusive(doubt) => Some(doubt),
            _ => None,
        });
        let rounds = warm_up::ROUNDS;
        let note =
            || format!("it is too short to get hot, so it runs {rounds} more times as a function");
        Ok(Trial {
            bytes: program.script.source.len(),
            notes: Vec::from_iter(case.is_warmed.then(note)),
            exhausting_steps: Vec::new(),
            program,
            reference,
            cut_short,
            steps,
            case,
        })
    }

    fn describe_step(trial: &Trial<Js>, step: usize) -> String {
        let expected = trial.reference.observation();
        match expected
            .and_then(|it| it.events.get(step))
            .map(|it| &it.outcome)
        {
            Some(Outcome::Line(line)) => kernels::label(line)
                .map_or_else(|| format!("line {} of the output", step + 1), String::from),
            _ => "the end".into(),
        }
    }

    fn may_differ(case: &Case, _: [&Observation; 2], difference: &Difference) -> bool {
        case.syntax()
            .is_none_or(|syntax| latitude::allows(&syntax, difference))
    }

    fn broken_assertions(case: &Case, observation: &Observation) -> Option<Vec<String>> {
        published::broken_claim(case, observation)
    }

    fn unchecked_assertions(_: &Case, _: &Observation) -> usize {
        0
    }

    fn engine(spec: &EngineSpec, setup: &Setup) -> Result<Option<Box<dyn Engine<Js>>>> {
        if spec.name != EngineSpec::CORE {
            return script::engine(spec, setup);
        }
        #[cfg(feature = "core")]
        return Ok(Some(Box::new(crate::core::engine::<core::JsTiers>(
            spec, setup,
        )?)));
        #[cfg(not(feature = "core"))]
        Err(crate::engine::no_core())
    }

    fn smoke_test() -> Result<Case> {
        Ok(Case::new(SMOKE_TEST))
    }

    fn narrow(options: &mut Options, tester: &Tester<Js>, tier: TierId) -> Result<Vec<String>> {
        let judgements = tester.test(&tester.trial(Case::new(MODERN))?, &[tier])?;
        let is_old = judgements[0].verdict != Verdict::Agree;
        options.modern &= !is_old;
        Ok(Vec::from_iter(
            is_old.then(|| "some of ECMAScript 2022".into()),
        ))
    }

    fn unite(left: &Options, right: &Options) -> Options {
        Options {
            modern: left.modern || right.modern,
        }
    }

    fn intersect(left: &Options, right: &Options) -> Options {
        Options {
            modern: left.modern && right.modern,
        }
    }

    fn execute(
        case: Case,
        tier: Option<(&Tester<Js>, TierId)>,
        output: &mut dyn Write,
    ) -> Result<u8> {
        let observation = match tier {
            None => case
                .on_oracle(&case.text, u64::MAX)
                .map_err(|why| anyhow!(why))?
                .observation(),
            Some((tester, tier)) => match tester.observe(&case.program(), tier, output)? {
                Some(observation) => observation,
                None => return Ok(1),
            },
        };
        let mut events = observation.events.into_iter().peekable();
        while let Some(event) = events.next() {
            match event.outcome {
                // The script has caught the overflow.
                Outcome::Inconclusive(Doubt::StackExhausted) if events.peek().is_some() => {}
                Outcome::Line(line) => writeln!(output, "{line}")?,
                Outcome::Values(_) => break,
                Outcome::Inconclusive(doubt) if doubt != Doubt::StackExhausted => bail!("{doubt}"),
                end => {
                    output.flush()?;
                    match end {
                        Outcome::Thrown(kind) => eprintln!("uncaught {kind}"),
                        _ => eprintln!("uncaught RangeError: {}", Doubt::StackExhausted),
                    }
                    return Ok(1);
                }
            }
        }
        Ok(0)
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

impl Scripted for Js {
    fn script(program: &Program) -> Cow<'_, Script> {
        Cow::Borrowed(&program.script)
    }

    fn add_probes(case: &Case) -> Result<Option<Case>> {
        Ok((case.form == Form::Script).then(|| Case {
            is_probed: true,
            ..case.clone()
        }))
    }

    fn add_warm_up(case: &Case) -> Option<Case> {
        case.with_warm_up()
    }

    fn reproducers(failure: &Failure<'_, Js>) -> Vec<String> {
        reproducer::all(failure)
    }
}

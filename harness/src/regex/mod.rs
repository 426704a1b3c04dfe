//! Regular expressions as a [`Language`], with their engines.

#[cfg(feature = "core")]
pub(crate) mod core;
mod expect;
mod reduce;
mod shell;

use crate::corpus::Files;
use crate::engine::script;
use crate::{Ending, Engine, EngineSpec, Language, Model, Reference, Setup, Tester, TierId, Trial};
use anyhow::{Context, Result, bail, ensure};
use std::io::Write;
use std::path::Path;
use tierdiff_generators::regex::{Options, generate};
use tierdiff_languages::observation::{Difference, Observation, Outcome};
use tierdiff_languages::regex::script::{long_form, read, short_form};
use tierdiff_languages::regex::{Case, Kernel, Search};

/// A larger file is not looked into.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// ECMAScript's regular expressions.
#[derive(Clone, Copy, Debug)]
pub struct Regex;

pub(crate) fn serve() {
    #[cfg(feature = "core")]
    crate::hosted::serve::<crate::core::Core<core::RegexTiers>>();
}

impl Language for Regex {
    const NAME: &str = "regex";
    const EXTENSIONS: &[&str] = &["js"];
    const UNIT: &str = "terms";
    /// A case takes some ten milliseconds, and some engines hang on one in twenty.
    const PATIENCE: f64 = 0.15;
    /// JavaScriptCore interprets what it cannot compile, so a bug of its interpreter shows in both.
    const TIERS_SHARE_BUGS: bool = false;

    type Case = Case;
    type Program = Case;
    type Options = Options;
    type Reducer = reduce::RegexReducer;

    fn recognises(path: &Path) -> bool {
        let is_small = path
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES);
        is_small && Self::read(path).is_ok()
    }

    fn read(path: &Path) -> Result<Case> {
        let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
        read(&text)
            .with_context(|| format!("{}: it is in neither form of a regex case", path.display()))
    }

    fn write(case: &Case) -> Result<(&'static str, Vec<u8>)> {
        Ok(("js", long_form(case).0.into()))
    }

    fn publish(trial: &Trial<Regex>, expected: &Observation) -> Result<Files> {
        let searches = trial.program.searches().zip(expect::results(expected));
        let lines = searches.map(|((kernel, search), result)| {
            kernel.regex().with_context(|| kernel.expression())?;
            Ok(short_form(kernel, search, result) + "\n")
        });
        let text: String = lines.collect::<Result<_>>()?;
        ensure!(!text.is_empty(), "it has no search");
        Ok(Files::text("js", text))
    }

    fn generate(choices: &[u8], options: &Options) -> Result<Case> {
        Ok(generate(
            &mut arbitrary::Unstructured::new(choices),
            options,
        ))
    }

    fn validate(case: &Case) -> Result<()> {
        for kernel in &case.kernels {
            kernel.regex().with_context(|| kernel.expression())?;
        }
        Ok(())
    }

    fn expect_within(case: Case, _: Model, steps: Option<u64>) -> Result<Trial<Regex>> {
        Ok(expect::trial(case, steps))
    }

    fn describe_step(trial: &Trial<Regex>, step: usize) -> String {
        let search = trial.program.searches().nth(step);
        search.map_or_else(
            || "the end".into(),
            |(kernel, search)| kernel.describe(search),
        )
    }

    /// Only the limits of an engine leave anything open, and nothing shows where those are met.
    fn may_differ(_: &Case, _: [&Observation; 2], _: &Difference) -> bool {
        false
    }

    fn broken_assertions(case: &Case, observation: &Observation) -> Option<Vec<String>> {
        let results = case.searches().zip(expect::results(observation));
        let broken = results.filter_map(|((kernel, search), result)| {
            let claim = search.claim.as_ref().filter(|&claim| claim != result)?;
            Some(format!(
                "{}: expected {claim}, got {result}",
                kernel.describe(search)
            ))
        });
        case.searches()
            .any(|(_, search)| search.claim.is_some())
            .then(|| broken.collect())
    }

    fn unchecked_assertions(case: &Case, observation: &Observation) -> usize {
        let unreached = case.searches().skip(expect::results(observation).count());
        unreached
            .filter(|(_, search)| search.claim.is_some())
            .count()
    }

    fn engine(spec: &EngineSpec, setup: &Setup) -> Result<Option<Box<dyn Engine<Regex>>>> {
        if spec.name != EngineSpec::CORE {
            return script::engine(spec, setup);
        }
        #[cfg(feature = "core")]
        return Ok(Some(Box::new(crate::core::engine::<core::RegexTiers>(
            spec, setup,
        )?)));
        #[cfg(not(feature = "core"))]
        Err(crate::engine::no_core())
    }

    fn smoke_test() -> Result<Case> {
        sample("(a+)b", "")
    }

    fn narrow(options: &mut Options, tester: &Tester<Regex>, tier: TierId) -> Result<Vec<String>> {
        let mut lacks = Vec::new();
        for feature in options.features.clone() {
            let [name, source, flags] = feature.name_and_sample();
            let judgements = tester.test(&tester.trial(sample(source, flags)?)?, &[tier])?;
            if matches!(judgements[0].ending, Ending::Unsupported(_)) {
                options.features.remove(&feature);
                lacks.push(name.to_owned());
            }
        }
        Ok(lacks)
    }

    fn unite(left: &Options, right: &Options) -> Options {
        Options {
            features: &left.features | &right.features,
        }
    }

    fn intersect(left: &Options, right: &Options) -> Options {
        Options {
            features: &left.features & &right.features,
        }
    }

    /// As in a shell, the long form prints its lines, and the short form only complains.
    fn execute(
        case: Case,
        tier: Option<(&Tester<Regex>, TierId)>,
        output: &mut dyn Write,
    ) -> Result<u8> {
        let observation = match tier {
            None => match expect::trial(case.clone(), Some(u64::MAX)) {
                Trial {
                    cut_short: Some(doubt),
                    ..
                } => bail!("{doubt}"),
                Trial {
                    reference: Reference::Missing(why),
                    ..
                } => bail!("{why}"),
                Trial {
                    reference: Reference::Oracle(seen) | Reference::Tier(_, seen),
                    ..
                } => seen,
            },
            Some((tester, tier)) => match tester.observe(&case, tier, output)? {
                Some(observation) => observation,
                None => return Ok(1),
            },
        };
        if let Some(broken) = Self::broken_assertions(&case, &observation) {
            broken
                .iter()
                .try_for_each(|failure| writeln!(output, "{failure}"))?;
            return Ok((!broken.is_empty()).into());
        }
        for event in &observation.events {
            if let Outcome::Line(line) = &event.outcome {
                writeln!(output, "{line}")?;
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

/// A case of one search.
fn sample(source: &str, flags: &str) -> Result<Case> {
    Ok(Case::from(Kernel {
        source: source.encode_utf16().collect(),
        flags: flags.parse()?,
        searches: vec![Search::exec("caab".encode_utf16().collect())],
    }))
}

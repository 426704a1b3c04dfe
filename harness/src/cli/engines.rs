//! `tierdiff engines`.

use super::{FAILED, NOTHING_FOUND, frontend, selection};
use crate::{EngineSpec, Host, Language, Setup, Tester};
use anyhow::Result;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use std::io::Write;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Try this engine, and not all that are built in; may be repeated
    #[arg(long = "engine", value_name = "E")]
    engines: Vec<EngineSpec>,
}

/// How an engine fares with a language.
#[derive(Default)]
pub(super) struct Survey {
    text: String,
    /// How many of its tiers work.
    working: usize,
    /// Whether a tier that was asked for by name does not.
    lacks_named_tier: bool,
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    let asked = !arguments.engines.is_empty();
    let specs = match asked {
        true => arguments.engines,
        false => EngineSpec::built_in().collect(),
    };
    let setup = Setup::new(host);
    let survey_all = |spec: &EngineSpec| {
        let surveys = frontend::LANGUAGES.iter().map(|l| l.survey(spec, &setup));
        surveys.collect::<Result<_>>().unwrap_or_else(|error| {
            let text = format!("{}: not available\n    {error:#}\n", spec.name);
            vec![Survey {
                text,
                ..Survey::default()
            }]
        })
    };
    let mut status = NOTHING_FOUND;
    for surveys in specs.par_iter().map(survey_all).collect::<Vec<Vec<_>>>() {
        for survey in &surveys {
            output.write_all(survey.text.as_bytes())?;
        }
        let would_be_refused = surveys.iter().all(|survey| survey.working == 0)
            || surveys.iter().any(|survey| survey.lacks_named_tier);
        if asked && would_be_refused {
            status = FAILED;
        }
    }
    Ok(status)
}

pub(super) fn survey<L: Language>(spec: &EngineSpec, setup: &Setup) -> Result<Survey> {
    let Some((engine, tiers)) = selection::choose::<L>(spec, setup)? else {
        return Ok(Survey::default());
    };
    let tester = Tester::try_tiers(engine, &tiers, &setup.host)?;
    let engine = tester.record();
    let place = engine.path.as_deref().unwrap_or("built in");
    let mut text = format!(
        "{} {} ({place}), {}\n",
        engine.name,
        engine.version,
        L::NAME
    );
    let tiers = || tester.survey().iter().map(|t| (t, tester.tier(t.tier)));
    let width = tiers().map(|(_, tier)| tier.name.len()).max().unwrap_or(0);
    for (tried, tier) in tiers() {
        let state = match (&tried.lacks, &tier.proof) {
            (Err(why), _) => format!("does not work: {}", why.replace('\n', "\n        ")),
            (Ok(_), Some(proof)) => format!("works, proven by {proof}"),
            (Ok(_), None) => "works, with no probe to prove the tier".into(),
        };
        text += &format!("    {:width$}  {state}", tier.name);
        if let Some(lacks) = tried.lacks.as_ref().ok().filter(|l| !l.is_empty()) {
            text += &format!("; lacks {}", lacks.join(", "));
        }
        text.push('\n');
    }
    let working = engine.tiers.len();
    let lacks_named_tier = !spec.tiers.is_empty() && working < tester.survey().len();
    Ok(Survey {
        text,
        working,
        lacks_named_tier,
    })
}

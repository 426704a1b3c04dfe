//! A `.wast` file and the `wasmtime wast` command that show a failure.
//!
//! The command need not be installed, so the file and its settings are tried through the library.

use super::{FLAG_PREFIX, Settings, Wasmtime};
use crate::hosted::Hosted;
use crate::wasm::{Wasm, wast};
use crate::{Ending, Engine, Failure, Language, Reference, Request, Standalone, TierId, Verdict};
use anyhow::Result;
use tierdiff_languages::observation::{Observation, Outcome, Place};
use tierdiff_languages::wasm::Case;

const FILE: &str = "bug.wast";
/// The release in which the command's options were regrouped under `-O`, `-C` and `-W`.
const GROUPED_OPTIONS_SINCE: u32 = 14;

pub fn of(failure: &Failure<'_, Wasm>, engine: &Hosted<Wasmtime>) -> Result<Option<Standalone>> {
    let differences = failure.judgement.differences.iter();
    let words = differences.filter_map(|difference| match difference.place {
        Place::Word(address) => Some(address),
        _ => None,
    });
    let words: Vec<_> = words.collect();
    let Ok(text) = wast::with_words(&failure.trial.program, &certain(failure), &words) else {
        return Ok(None);
    };
    let Ok(case) = Case::from_text(&text) else {
        return Ok(None);
    };
    let shows = |settings: &Settings| shows(failure, engine, &case, settings);
    let mut settings = engine.config.1[failure.judgement.tier.0].clone();
    if !shows(&settings)? {
        return Ok(None);
    }
    // All of Cranelift's flags at once, and then each setting by itself.
    let names: Vec<_> = settings.keys().cloned().collect();
    for dropped in std::iter::once(FLAG_PREFIX.to_owned()).chain(names) {
        let mut fewer = settings.clone();
        fewer.retain(|name, _| *name != dropped && !(dropped == FLAG_PREFIX && is_flag(name)));
        if fewer.len() < settings.len() && shows(&fewer)? {
            settings = fewer;
        }
    }
    let major = engine
        .record
        .version
        .split('.')
        .next()
        .map(str::parse::<u32>);
    let grouped = !matches!(major, Some(Ok(..GROUPED_OPTIONS_SINCE)));
    let mut command = vec!["wasmtime".to_owned(), "wast".into()];
    command.extend(
        settings
            .iter()
            .flat_map(|(name, value)| option(name, value, grouped)),
    );
    command.push(FILE.into());
    let files = vec![(FILE.into(), text.into())];
    Ok(Some(Standalone { files, command }))
}

fn is_flag(setting: &str) -> bool {
    setting.starts_with(FLAG_PREFIX)
}

/// What may be asserted. Of another tier's results, that is only those which certainly differ.
fn certain(failure: &Failure<'_, Wasm>) -> Observation {
    let mut expected = failure
        .trial
        .reference
        .observation()
        .cloned()
        .unwrap_or_default();
    if let Reference::Tier(..) = failure.trial.reference {
        for (step, event) in expected.events.iter_mut().enumerate() {
            let differs = failure.judgement.differences.iter().any(|d| d.step == step);
            if !differs && matches!(event.outcome, Outcome::Values(_) | Outcome::Memory(_)) {
                event.outcome = Outcome::Unseen;
            }
        }
    }
    expected
}

fn shows(
    failure: &Failure<'_, Wasm>,
    engine: &Hosted<Wasmtime>,
    case: &Case,
    settings: &Settings,
) -> Result<bool> {
    let engine = Hosted::<Wasmtime> {
        record: engine.record.clone(),
        config: (engine.config.0.clone(), vec![settings.clone()]),
    };
    let request = Request {
        program: &case.script,
        tiers: &[TierId(0)],
        limit: failure.limit,
        settings: None,
    };
    let mut runs = Vec::new();
    engine
        .start(failure.host, TierId(0))?
        .run(&request, &mut runs)?;
    failure.cpu.update(|cpu| cpu + runs[0].cpu);
    Ok(match (failure.judgement.verdict, &runs[0].ending) {
        (Verdict::Wrong, Ending::Finished { observation, .. }) => {
            Wasm::broken_assertions(case, observation).is_some_and(|broken| !broken.is_empty())
        }
        (Verdict::Crash, Ending::Crashed(_)) | (Verdict::Timeout, Ending::TimedOut) => true,
        _ => false,
    })
}

/// A setting as the command spells it.
fn option(name: &str, value: &str, grouped: bool) -> [String; 2] {
    let level = match value {
        "none" => "0",
        "speed_and_size" => "s",
        _ => "2",
    };
    let dashed = name.trim_start_matches("wasm_").replace('_', "-");
    let (group, option) = match (name, name.strip_prefix(FLAG_PREFIX)) {
        ("opt_level", _) if grouped => ("-O", format!("opt-level={level}")),
        ("opt_level", _) => ("--opt-level", level.into()),
        (_, Some(flag)) if grouped => ("-C", format!("cranelift-{flag}={value}")),
        (_, Some(flag)) => ("--cranelift-set", format!("{flag}={value}")),
        ("target", _) => ("--target", value.into()),
        ("strategy", _) => ("-C", format!("compiler={value}")),
        ("cranelift_debug_verifier", _) => ("-C", format!("{dashed}={value}")),
        ("signals_based_traps", _) => ("-O", format!("{dashed}={value}")),
        _ => (
            "-W",
            format!("{}={value}", dashed.trim_start_matches("cranelift-")),
        ),
    };
    [group.into(), option]
}

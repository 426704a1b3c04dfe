//! `tierdiff corpus replay`.

use crate::cli::selection::{EngineArguments, Selection};
use crate::cli::summary::printable;
use crate::cli::{FAILED, FOUND, NOTHING_FOUND, frontend};
use crate::{Host, Language, Tester};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::io::Write;
use std::path::PathBuf;
use tierdiff_reports::{Check, CheckOutcome, Corpus, Exhibit, junit};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The corpus, as a folder or as an exported archive
    #[arg(value_name = "PATH")]
    corpus: PathBuf,
    #[command(flatten)]
    engines: EngineArguments,
    /// Only the cases of these suites [default: all]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    suite: Vec<String>,
    /// A file for the results as JUnit XML; one from an earlier replay is replaced
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    if let Some(path) = &arguments.junit
        && let Ok(old) = std::fs::read(path)
    {
        let is_ours = old.is_empty()
            || old.starts_with(junit(&[]).split("</").next().unwrap_or_default().as_bytes());
        ensure!(
            is_ours,
            "{}: it is not from an earlier replay, and is not overwritten",
            path.display()
        );
    }
    let selection = arguments.engines.select(host)?;
    let unpacked = tempfile::tempdir()?;
    let corpus = match arguments.corpus.is_file() {
        true => Corpus::unpack(&arguments.corpus, unpacked.path())?,
        false => Corpus::open(&arguments.corpus)?,
    };
    let name = arguments.corpus.display();
    for suite in &arguments.suite {
        ensure!(
            corpus.exhibits().iter().any(|it| it.suite == *suite),
            "{name}: it has no suite `{suite}`"
        );
    }
    let is_wanted =
        |it: &&Exhibit| arguments.suite.is_empty() || arguments.suite.contains(&it.suite);
    let exhibits = Vec::from_iter(corpus.exhibits().iter().filter(is_wanted));
    for exhibit in &exhibits {
        frontend::named(&exhibit.language).with_context(|| format!("{name}: {}", exhibit.file))?;
    }
    let mut checks = Vec::new();
    for language in frontend::LANGUAGES {
        let own = Vec::from_iter(
            exhibits
                .iter()
                .copied()
                .filter(|it| it.language == language.name()),
        );
        if !own.is_empty() {
            checks.extend(language.replay(&corpus, &own, &selection)?);
        }
    }
    if let Some(path) = &arguments.junit {
        std::fs::write(path, junit(&checks)).with_context(|| path.display().to_string())?;
    }
    let [passed, failed, _, broken] = tell(&checks, output)?;
    ensure!(
        passed + failed + broken > 0,
        "{name}: the engines decide none of its cases"
    );
    Ok(match (broken, failed) {
        (0, 0) => NOTHING_FOUND,
        (0, _) => FOUND,
        _ => FAILED,
    })
}

/// Gives how many passed, failed, were skipped and are broken.
fn tell(checks: &[Check], output: &mut dyn Write) -> Result<[usize; 4]> {
    let mut counts = [0; 4];
    for check in checks {
        let (kind, word, account) = match &check.outcome {
            CheckOutcome::Passed => (0, "", ""),
            CheckOutcome::Failed(account) => (1, "fails on", account.as_str()),
            CheckOutcome::Skipped(account) => (2, "is skipped on", account.as_str()),
            CheckOutcome::Broken(account) => (3, "cannot be replayed on", account.as_str()),
        };
        counts[kind] += 1;
        if kind > 0 {
            writeln!(output, "{} {word} {}", printable(&check.file), check.engine)?;
            account
                .lines()
                .try_for_each(|line| writeln!(output, "  {}", printable(line)))?;
        }
    }
    let [passed, failed, skipped, broken] = counts;
    writeln!(
        output,
        "passed: {passed}, failed: {failed}, skipped: {skipped}, broken: {broken}"
    )?;
    Ok(counts)
}

pub(in crate::cli) fn language<L: Language>(
    corpus: &Corpus,
    exhibits: &[&Exhibit],
    selection: &Selection,
) -> Result<Vec<Check>> {
    let testers = selection.open::<L>()?.testers;
    let pairs = testers
        .iter()
        .flat_map(|tester| exhibits.iter().map(move |&exhibit| (tester, exhibit)));
    let check = |(tester, exhibit): (&Tester<L>, &Exhibit)| {
        let read = || {
            anyhow::Ok((
                corpus.files_of(exhibit)?,
                selection.read::<L>(&corpus.folder().join(&exhibit.file))?,
            ))
        };
        let (outcome, cpu) = match read() {
            Ok((files, case)) => {
                // The core also runs it under the settings that the mutants met it with.
                let varied = tester.varied_by(&files[0].1);
                let recorded = (varied.is_some() && !exhibit.settings.is_empty())
                    .then(|| tester.with_settings(&exhibit.settings));
                let testers = Vec::from_iter([tester].into_iter().chain(&varied).chain(&recorded));
                crate::corpus::replay(&testers, case).with_context(|| exhibit.file.clone())?
            }
            Err(error) => (
                CheckOutcome::Broken(format!("{error:#}")),
                Default::default(),
            ),
        };
        Ok(Check {
            engine: format!("{} {}", tester.name(), tester.record().version),
            language: L::NAME.into(),
            file: exhibit.file.clone(),
            seconds: cpu.as_secs_f64(),
            outcome,
        })
    };
    Vec::from_iter(pairs).into_par_iter().map(check).collect()
}

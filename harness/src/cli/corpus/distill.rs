//! `tierdiff corpus distill`.
//!
//! A first hunt keeps each case that was the first to kill some mutant. Those that came late kill
//! the rare mutants and most of the common ones too, so a hunt through the kept cases backwards
//! leaves many of the early ones with nothing to kill.

use crate::cli::frontend;
use crate::cli::mutants::{Hunting, Source, cheapest_first};
use crate::cli::selection::Selection;
use crate::cli::{NOTHING_FOUND, notify};
use crate::corpus::Files;
use crate::mutants::{Hunt, Score};
use crate::{Host, Setup};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tierdiff_reports::{Corpus, Exhibit, OUTPUT_EXTENSION};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Files or folders of cases
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The corpus, which is made if it does not exist
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// The name of the suite, and of its folder in each language's
    #[arg(long, value_name = "NAME", default_value = "distilled")]
    suite: String,
    /// Where the cases came from [default: the name of each one's file]
    #[arg(long, value_name = "TEXT")]
    origin: Option<String>,
    /// Leave out the cases that kill the fewest for their size, until the rest have no more bytes than this
    #[arg(long, value_name = "BYTES")]
    max_size: Option<u64>,
    #[command(flatten)]
    hunting: Hunting,
}

/// Paths of published cases, by language.
type Cases = BTreeMap<&'static str, Vec<PathBuf>>;

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    let Arguments { to, suite, .. } = &arguments;
    let originals = frontend::files_by_language(&arguments.paths)?;
    let mut corpus = Corpus::open_for_adding(to)?;
    ensure!(
        corpus.exhibits().iter().all(|it| it.suite != *suite),
        "{}: it has a suite `{suite}` already",
        to.display()
    );
    let (hunt, selection) = (
        arguments.hunting.begin()?,
        Selection {
            specs: Vec::new(),
            setup: Setup::new(host),
        },
    );
    let folder = tempfile::tempdir()?;
    let (mut cases, sources) = publish(&originals, folder.path(), &selection)?;
    let given = sources.len();

    let mut score = run(hunt, &mut cases, &selection.setup)?;
    let killed = Vec::from_iter(score.kills().map(|(name, _)| name.to_owned()));
    cases.values_mut().for_each(|files| files.reverse());
    score = run(
        Hunt::among(killed.iter().map(String::as_str), Duration::MAX)?,
        &mut cases,
        &selection.setup,
    )?;

    let mut kills: HashMap<&Path, u64> = HashMap::new();
    for (_, kill) in score.kills() {
        *kills.entry(Path::new(&kill.case)).or_default() += 1;
    }
    if let Some(max_size) = arguments.max_size {
        trim(&mut kills, max_size);
    }
    cases
        .values_mut()
        .for_each(|files| files.retain(|file| kills.contains_key(file.as_path())));

    for (&language, files) in &cases {
        for (number, path) in files.iter().enumerate() {
            let kills = kills[path.as_path()];
            let source = sources[path].file_name().unwrap_or_default().display();
            let exhibit = Exhibit {
                file: format!(
                    "{language}/{suite}/{number:03}.{}",
                    path.extension().unwrap_or_default().display()
                ),
                language: language.into(),
                suite: suite.clone(),
                title: format!("mutants that it is the first to kill: {kills}"),
                origin: arguments
                    .origin
                    .clone()
                    .unwrap_or_else(|| source.to_string()),
                ..Exhibit::default()
            };
            let stated = std::fs::read(path.with_added_extension(OUTPUT_EXTENSION)).ok();
            corpus.add(exhibit, &std::fs::read(path)?, stated.as_deref())?;
        }
    }
    corpus.save()?;
    let (kept, kills) = (kills.len(), kills.values().sum::<u64>());
    writeln!(
        output,
        "{kept} of {given} cases kill at least {kills} of the {} mutants that all of them kill",
        killed.len()
    )?;
    Ok(NOTHING_FOUND)
}

/// Keeps the cases with the most kills for their size that fit.
fn trim(kills: &mut HashMap<&Path, u64>, mut room: u64) {
    let size = |path: &Path| -> u64 {
        let files = [path.into(), path.with_added_extension(OUTPUT_EXTENSION)];
        files
            .iter()
            .flat_map(std::fs::metadata)
            .map(|it| it.len())
            .sum()
    };
    let mut ranked = Vec::from_iter(
        kills
            .iter()
            .map(|(&path, kills)| (size(path) / kills, path)),
    );
    ranked.sort();
    for (_, path) in ranked {
        match room.checked_sub(size(path)) {
            Some(left) => room = left,
            None => _ = kills.remove(path),
        }
    }
}

/// Writes each case as it would be in the corpus, since that is the form that has to kill. Also
/// gives the file that each came from.
fn publish<'a>(
    originals: &'a Cases,
    folder: &Path,
    selection: &Selection,
) -> Result<(Cases, HashMap<PathBuf, &'a Path>)> {
    let (mut cases, mut sources) = (Cases::new(), HashMap::new());
    for (&name, files) in originals {
        let language = frontend::named(name)?;
        let write = |(number, file): (usize, &'a PathBuf)| {
            let Files {
                extension,
                case,
                output,
            } = match language.publish(file, selection) {
                Ok(files) => files,
                Err(error) => {
                    notify(format_args!("note: left out: {error:#}"));
                    return Ok(None);
                }
            };
            let path = folder.join(format!("{name}-{number}.{extension}"));
            std::fs::write(&path, case)?;
            output
                .map(|it| std::fs::write(path.with_added_extension(OUTPUT_EXTENSION), it))
                .transpose()?;
            anyhow::Ok(Some((path, file.as_path())))
        };
        let written: Vec<_> = files
            .par_iter()
            .enumerate()
            .map(write)
            .collect::<Result<_>>()?;
        for (path, source) in written.into_iter().flatten() {
            cases.entry(name).or_default().push(path.clone());
            sources.insert(path, source);
        }
    }
    ensure!(
        !sources.is_empty(),
        "none of the cases has a result to state"
    );
    Ok((cases, sources))
}

/// Hunts with the cases, and keeps those that kill.
fn run(mut hunt: Hunt, cases: &mut Cases, setup: &Setup) -> Result<Score> {
    for language in cheapest_first() {
        if let Some(files) = cases.get(language.name()) {
            language.hunt(&mut hunt, &Source::Files(files), setup)?;
        }
    }
    let score = hunt.score();
    let killers: HashSet<_> = score
        .kills()
        .map(|(_, kill)| Path::new(&kill.case))
        .collect();
    cases
        .values_mut()
        .for_each(|files| files.retain(|file| killers.contains(file.as_path())));
    Ok(score)
}

//! `tierdiff mutants`.

use super::frontend::{self, Frontend};
use super::fuzz::{fresh_seed, parse_time};
use super::{NOTHING_FOUND, notify};
use crate::mutants::{Hunt, Subject};
use crate::{EngineSpec, Host, Language, Setup, Tester};
use anyhow::{Context, Result, ensure};
use clap::value_parser;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tierdiff_reports::{Sheet, write_new};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files or folders of cases to score [default: generated cases]
    #[arg(value_name = "PATH", conflicts_with_all = ["time", "cases", "seed"])]
    paths: Vec<PathBuf>,
    /// The languages [default: all]
    #[arg(long, value_name = "L,...", value_delimiter = ',', value_parser = frontend::named)]
    lang: Vec<&'static dyn Frontend>,
    /// The CPU time of each language's campaign, not counting the runs of mutants
    #[arg(long, conflicts_with = "cases", value_parser = parse_time, default_value = "10s")]
    time: Duration,
    /// How many cases to generate in each language
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Fixes the cases [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Hunt only the mutants whose names have this in them, as in jit/regex
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    only: String,
    #[command(flatten)]
    pub hunting: Hunting,
    /// A new file for a row about each mutant
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
}

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Hunting {
    /// The CPU time after which a mutant is taken to survive a language
    #[arg(long, value_name = "TIME", value_parser = parse_time, default_value = "250ms")]
    patience: Duration,
    /// Hunt only the mutants that this table, from `mutants --csv`, has as killed
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// How many runs to make at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
}

impl Hunting {
    /// Also sets the number of rayon's threads.
    pub fn begin(&self) -> Result<Hunt> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from));
        threads.build_global().context("cannot start the jobs")?;
        let Some(path) = &self.against else {
            return Ok(Hunt::new(self.patience));
        };
        let sheet = Sheet::read(path, "killed")?;
        let killed = sheet
            .rows()
            .filter(|row| row.cell("killed").eq_ignore_ascii_case("true"));
        Hunt::among(killed.map(|row| row.cell("mutant")), self.patience)
            .with_context(|| path.display().to_string())
    }
}

/// Where a hunt's cases come from.
pub(super) enum Source<'a> {
    Generator {
        seed: u64,
        cases: Option<u64>,
        time: Duration,
    },
    Files(&'a [PathBuf]),
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    let Arguments {
        paths,
        lang,
        time,
        cases,
        csv,
        ..
    } = &arguments;
    if let Some(csv) = csv {
        ensure!(
            !csv.exists(),
            "{}: it exists, and is not overwritten",
            csv.display()
        );
        let folder = std::path::absolute(csv)?.with_file_name("");
        ensure!(
            folder.is_dir(),
            "{}: its folder does not exist",
            csv.display()
        );
    }
    let mut files = frontend::files_by_language(paths)?;
    let seed = arguments.seed.unwrap_or_else(fresh_seed);
    let (mut hunt, setup) = (arguments.hunting.begin()?, Setup::new(host));
    hunt.only.clone_from(&arguments.only);
    if paths.is_empty() {
        notify(format_args!("seed {seed}"));
    }
    for language in cheapest_first() {
        let files = files.remove(language.name()).unwrap_or_default();
        let source = match paths.is_empty() {
            true => Source::Generator {
                seed,
                cases: *cases,
                time: *time,
            },
            false if files.is_empty() => continue,
            false => Source::Files(&files),
        };
        if lang.is_empty() || lang.iter().any(|it| it.name() == language.name()) {
            language.hunt(&mut hunt, &source, &setup)?;
        }
    }
    let score = hunt.score();
    ensure!(
        score.records().next().is_some(),
        "there is no mutant to hunt in the code that these cases make"
    );
    if let Some(csv) = csv {
        write_new(csv, &score.to_csv()?).with_context(|| csv.display().to_string())?;
    }
    write!(output, "{score}")?;
    Ok(NOTHING_FOUND)
}

/// The languages share the optimiser, whose mutants are dearest to kill in JavaScript.
pub(super) fn cheapest_first() -> Vec<&'static dyn Frontend> {
    let mut languages = frontend::LANGUAGES.to_vec();
    languages.sort_by_key(|language| language.name() == crate::js::Js::NAME);
    languages
}

pub(super) fn hunt<L: Language>(hunt: &mut Hunt, source: &Source<'_>, setup: &Setup) -> Result<()> {
    let core = Tester::<L>::open(&EngineSpec::named(EngineSpec::CORE), setup)?;
    let of_file = |path: &Path| {
        let (case, name) = (
            L::read_for(path, &[], &setup.host)?,
            path.display().to_string(),
        );
        let contents = std::fs::read(path).context(name.clone())?;
        Subject::of_file(&core, name.clone(), case, &contents).context(name)
    };
    let subject = |position: u64| match *source {
        Source::Generator { seed, cases, .. } => cases
            .is_none_or(|cases| position < cases)
            .then(|| Subject::generated(&core, seed, position)),
        Source::Files(files) => files.get(position as usize).map(|path| of_file(path)),
    };
    let (mut told, mut progress) = (Instant::now(), String::new());
    hunt.run(&core, subject, |count, cpu| {
        progress = format!(
            "{}: {count} cases, of {:.1} CPU s without mutants",
            L::NAME,
            cpu.as_secs_f64()
        );
        if told.elapsed() >= PROGRESS_INTERVAL {
            told = Instant::now();
            notify(&progress);
        }
        !matches!(*source, Source::Generator { cases: None, time, .. } if cpu >= time)
    })?;
    notify(progress);
    Ok(())
}

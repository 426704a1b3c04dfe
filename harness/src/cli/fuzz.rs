//! `tierdiff fuzz`.

use super::frontend::{self, Frontend};
use super::progress::Display;
use super::selection::{EngineArguments, Openings, Selection, none_runs};
use super::{cluster, notify, summary};
use crate::{Campaign, Host, Lane, Verdict};
use anyhow::{Context, Result, ensure};
use clap::{Parser, value_parser};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tierdiff_reports::{Fate, Folder, KnownBug, Manifest, Shard};

const DEFAULT_TIME: Duration = Duration::from_secs(30);
const MAX_INPUT_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// How long to run, as in 90s, 10m or 8h [default: 30s]
    #[arg(long, conflicts_with = "cases", value_parser = parse_time)]
    time: Option<Duration>,
    /// How many cases to run in each language, over all shards
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// Fixes the cases [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many cases to run at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// A new or empty folder for the results [default: the next free tierdiff-out/N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run only every Nth case, from case I on [default: as a Slurm array or an indexed Kubernetes job has it]
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Go on with the campaign in the --out folder, if there is one
    #[arg(long, requires = "out")]
    resume: bool,
}

// What is tested. A campaign records these arguments, so that `--resume` can do without them.
#[derive(Parser)]
#[command(no_binary_name = true)]
#[group(skip)]
struct Subject {
    /// The languages [default: all that the engines have]
    #[arg(long, value_name = "L,...", value_delimiter = ',', value_parser = frontend::named)]
    lang: Vec<&'static dyn Frontend>,
    #[command(flatten)]
    engines: EngineArguments,
    /// A findings.csv whose bugs are no news; may be repeated
    #[arg(long, value_name = "FILE")]
    known: Vec<PathBuf>,
    /// Make the cases of these files, which a libFuzzer target of the language has saved
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "lang")]
    input: Vec<PathBuf>,
    /// Keep failing cases as they are; findings then go by tiers and symptom alone
    #[arg(long)]
    no_minimize: bool,
}

impl Subject {
    fn words(&self) -> Vec<String> {
        let mut words = Vec::from_iter(self.lang.iter().map(|it| format!("--lang={}", it.name())));
        words.extend(self.engines.words());
        words.extend(
            self.known
                .iter()
                .map(|it| format!("--known={}", it.display())),
        );
        words.extend(
            self.input
                .iter()
                .map(|it| format!("--input={}", it.display())),
        );
        words.extend(self.no_minimize.then(|| "--no-minimize".into()));
        words
    }

    /// With each option that is not given as an earlier run had it.
    fn or_as_in(self, earlier: &Manifest) -> Result<Subject> {
        let mut words = self.words();
        let option = |word: &str| word.split('=').next().map(String::from);
        let given = Vec::from_iter(words.iter().map(|word| option(word)));
        words.extend(
            earlier
                .arguments
                .iter()
                .filter(|word| !given.contains(&option(word)))
                .cloned(),
        );
        Subject::try_parse_from(words)
            .ok()
            .context("the arguments in its campaign.toml are not those of `fuzz`")
    }
}

pub(super) fn fresh_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

/// A bare number is seconds.
pub(super) fn parse_time(text: &str) -> Result<Duration> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    };
    ensure!(!time.is_zero(), "it must be more than zero");
    Ok(time)
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    let resumed = arguments
        .out
        .as_ref()
        .filter(|out| arguments.resume && Folder::holds_campaign(out));
    let earlier = resumed.map(|out| Folder::manifest_of(out)).transpose()?;
    let mut campaign = plan(&arguments, earlier.as_ref())?;
    let subject = match resumed.zip(earlier) {
        Some((out, earlier)) => arguments
            .subject
            .or_as_in(&earlier)
            .with_context(|| out.display().to_string())?,
        None => arguments.subject,
    };
    campaign.arguments = subject.words();
    campaign.minimizes = !subject.no_minimize;
    for file in &subject.known {
        campaign.known.extend(KnownBug::read_all(file)?);
    }
    for file in &subject.input {
        campaign
            .inputs
            .push(read_input(file).with_context(|| file.display().to_string())?);
        (campaign.cases, campaign.time) = (Some(campaign.inputs.len() as u64), None);
    }
    let lanes = open_lanes(&subject.lang, &subject.engines.select(host.clone())?)?;

    host.interrupt_on_signals()?;
    let lanes: Vec<_> = lanes.iter().map(Box::as_ref).collect();
    let mut display = Display::new(&campaign);
    let summary = campaign.run(&host, &lanes, &mut |progress| display.show(progress));
    drop(display);
    let summary = summary?;
    if host.is_interrupted() {
        notify(
            "interrupted; the folder has every case that finished, and --resume goes on from there",
        );
    }
    for (tier, example) in &summary.wasted {
        notify(format_args!("note: on {tier}, {example}"));
    }
    let unchecked = summary
        .totals
        .replays
        .values()
        .filter(|fate| matches!(fate, Fate::Unchecked(_)));
    if let count @ 1.. = unchecked.count() {
        notify(format_args!(
            "note: known bugs that could not be replayed: {count}; index.html says why"
        ));
    }
    let status = summary::write(&summary.totals, &summary.folder, output)?;

    let judged = || {
        Verdict::ALL
            .into_iter()
            .filter(|verdict| verdict.is_judged())
    };
    let mut tiers = summary.totals.finished.tiers.iter();
    let has_tested = tiers.any(|tier| judged().any(|verdict| tier.verdicts.of(verdict) > 0));
    let has_no_share = campaign
        .cases
        .is_some_and(|all| campaign.shard.share_of(all) == 0);
    ensure!(
        has_tested || has_no_share || host.is_interrupted(),
        "no case got a verdict that proves anything"
    );
    Ok(status)
}

fn read_input(file: &Path) -> Result<Vec<u8>> {
    let (mut choices, mut start) = (Vec::new(), File::open(file)?.take(MAX_INPUT_BYTES));
    start.read_to_end(&mut choices)?;
    ensure!(
        start.limit() > 0,
        "an input must be under {} MiB",
        MAX_INPUT_BYTES >> 20
    );
    Ok(choices)
}

/// Which cases are to run, and for how long.
fn plan(arguments: &Arguments, earlier: Option<&Manifest>) -> Result<Campaign> {
    let shard = match arguments.shard.or(earlier.map(|it| it.shard)) {
        Some(shard) => shard,
        None => cluster::shard()?.unwrap_or_default(),
    };
    let seed = match arguments.seed.or(earlier.map(|it| it.seed)) {
        Some(seed) => seed,
        None if shard == Shard::default() => fresh_seed(),
        None => cluster::shared_seed().with_context(|| {
            format!("shard {shard} needs --seed, with the same number for all the shards")
        })?,
    };
    let mut campaign = Campaign::new(seed);
    campaign.shard = shard;
    (campaign.cases, campaign.time) = match (arguments.cases, arguments.time, earlier) {
        (None, None, Some(Manifest { cases, seconds, .. })) => (
            *cases,
            seconds.map(Duration::try_from_secs_f64).transpose()?,
        ),
        (None, None, None) => (None, Some(DEFAULT_TIME)),
        (cases, time, _) => (cases, time),
    };
    // The machine may be a smaller one than before.
    let usual_jobs = earlier.map_or(campaign.jobs, |it| it.jobs.clamp(1, campaign.jobs));
    campaign.jobs = arguments.jobs.map_or(usual_jobs, usize::from);
    campaign.out.clone_from(&arguments.out);
    campaign.resumes = arguments.resume;
    Ok(campaign)
}

fn open_lanes(asked: &[&dyn Frontend], selection: &Selection) -> Result<Vec<Box<dyn Lane>>> {
    let (mut lanes, mut openings) = (Vec::new(), Openings::default());
    for language in frontend::LANGUAGES {
        let name = language.name();
        if asked.is_empty() {
            lanes.extend(language.lane(selection, &mut openings)?);
        } else if asked.iter().any(|other| other.name() == name) {
            let mut alone = Openings::default();
            let lane = language.lane(selection, &mut alone)?;
            alone.settle()?;
            lanes.push(lane.with_context(|| none_runs(name))?);
        }
    }
    openings.settle()?;
    ensure!(!lanes.is_empty(), "the engines have no language to test");
    Ok(lanes)
}

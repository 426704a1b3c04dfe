//! `tierdiff minimize`.

use super::selection::{EngineArguments, Selection};
use super::{NOTHING_FOUND, frontend, notify};
use crate::minimize::{
    Check, Clue, CommandCheck, Minimizer, Reducer, Signature, Specimen, TierCheck,
};
use crate::{Host, Language, Recurrence, Tester, Trial};
use anyhow::{Context, Result, bail, ensure};
use clap::value_parser;
use std::fs;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How many times running a file has to fail before it is worth reducing.
const RUNS_TO_TRUST: usize = 3;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The failing program, or a finding's folder
    file: PathBuf,
    /// Where the result goes; its extension picks the format
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    #[command(flatten)]
    engines: EngineArguments,
    /// Keep whatever makes this command exit with 0; it gets the candidate's path as its last argument
    #[arg(long, value_name = "CMD", conflicts_with_all = ["engines", "fault", "settings"])]
    check: Option<String>,
    /// How many candidates to test at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
}

/// What is to be reduced, by what test, and where to.
pub(super) struct Job {
    input: PathBuf,
    out: PathBuf,
    check: Option<String>,
    selection: Selection,
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    let Arguments {
        file, out, check, ..
    } = arguments;
    let input = if file.is_dir() {
        let is_inside = fs::canonicalize(&out)
            .is_ok_and(|out| fs::canonicalize(&file).is_ok_and(|it| out.starts_with(it)));
        ensure!(
            !is_inside,
            "{}: that is a file of the finding, which is never changed",
            out.display()
        );
        case_of_finding(&file)?
    } else {
        file
    };
    let language = frontend::of_file(&input)?;
    ensure!(
        frontend::has_extension(language, &out),
        "{}: a {} case is written as .{}",
        out.display(),
        language.name(),
        language.extensions().join(", .")
    );
    let is_input = fs::canonicalize(&out)
        .is_ok_and(|out| fs::canonicalize(&input).is_ok_and(|input| input == out));
    ensure!(
        !is_input,
        "{}: that is the input, which is never changed",
        out.display()
    );

    host.interrupt_on_signals()?;
    let jobs = arguments.jobs.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new()
        .num_threads(jobs)
        .build_global()?;
    let selection = arguments.engines.select(host)?;
    language.minimize(
        &Job {
            input,
            out,
            check,
            selection,
        },
        output,
    )?;
    Ok(NOTHING_FOUND)
}

fn case_of_finding(folder: &Path) -> Result<PathBuf> {
    let extensions = || {
        frontend::LANGUAGES
            .iter()
            .flat_map(|language| language.extensions())
    };
    let names = ["minimal", "case"]
        .into_iter()
        .flat_map(|stem| extensions().map(move |extension| format!("{stem}.{extension}")));
    let file = names
        .map(|name| folder.join(name))
        .find(|file| file.is_file());
    file.with_context(|| {
        format!(
            "{}: it is a folder, and not that of a finding",
            folder.display()
        )
    })
}

pub(super) fn file<L: Language>(job: &Job, output: &mut dyn Write) -> Result<()> {
    let name = job.input.display();
    let host = &job.selection.setup.host;
    if let Some(command) = &job.check {
        // No engine has a say, not even in compiling the source.
        let case = L::Reducer::plain(&L::read(&job.input)?)?;
        let mut check = CommandCheck::new(host, command, &job.input)?;
        let contents = fs::read(&job.input).with_context(|| name.to_string())?;
        let trial = Arc::new(L::expect(case.clone())?);
        let mut accepted = times_accepted(&mut check, &contents)?;
        if accepted == 0 {
            // The input may need its includes, which a candidate has written in.
            let printed = check.contents_of(&trial)?;
            accepted = times_accepted(&mut check, &printed)?;
        }
        match accepted {
            0 => {
                bail!("{name}: the command does not exit with 0 on it, so there is nothing to keep")
            }
            RUNS_TO_TRUST => {}
            _ => bail!("{name}: the command accepts it only sometimes"),
        }
        ensure!(
            check.test(&trial)?.is_some(),
            "{name}: the command does not accept it once tierdiff has written it out, as it does every candidate; \
             it must not depend on comments, layout or a script's own assertions"
        );
        return reduce(
            job,
            &check,
            Specimen {
                case,
                trial,
                clue: None,
            },
            output,
        )
        .map(drop);
    }

    let case = L::Reducer::plain(&job.selection.read::<L>(&job.input)?)?;
    let testers = job.selection.testers::<L>()?;
    for tester in &testers {
        let Some((check, specimen)) = failure(tester, &case).with_context(|| name.to_string())?
        else {
            continue;
        };
        let trial = reduce(job, &check, specimen, output)?;
        if !host.is_interrupted() {
            let saved = tester.test(
                &tester.trial(job.selection.read::<L>(&job.out)?)?,
                &check.failing[..1],
            )?;
            ensure!(
                saved[0].verdict.is_bad(),
                "{}: this format cannot show the failure, which may be in state that is not exported",
                job.out.display()
            );
            let judgements = tester.test(&trial, tester.tiers())?;
            if let Some(lowest) = judgements.iter().find(|j| j.verdict.is_bad())
                && tester.oracle_is_at_fault(&trial, lowest)?
            {
                writeln!(
                    output,
                    "the oracle is at fault: its bit-by-bit model sides with the tiers"
                )?;
            }
            let tier = check.failing[0];
            if let Some(mut signature) = Signature::of(tester, &trial, &judgements, tier) {
                let plainest = tester.plainest(&trial, tier)?;
                signature.blame(plainest.culprit(&trial, tier)?.as_ref());
                writeln!(output, "signature: {signature}")?;
                if tester.settings().is_some() {
                    let needed = plainest.settings().unwrap_or("none");
                    writeln!(output, "settings that it needs: {needed}")?;
                }
            }
            tester
                .groups(&trial, &judgements)
                .iter()
                .try_for_each(|group| write!(output, "{group}"))?;
        }
        return Ok(());
    }
    bail!(
        "{name}: it does not fail, so there is nothing to keep; a finding's report.md has the options that it needs"
    )
}

fn times_accepted(check: &mut CommandCheck, contents: &[u8]) -> Result<usize> {
    (0..RUNS_TO_TRUST)
        .map(|_| check.accepts_input(contents).map(usize::from))
        .sum()
}

/// The first failure of a case on an engine, and the check that holds a reduction to it.
fn failure<'a, L: Language>(
    tester: &'a Tester<L>,
    case: &L::Case,
) -> Result<Option<(TierCheck<'a, L>, Specimen<L>)>> {
    let mut trial = tester.trial(case.clone())?;
    let mut judgements = tester.test(&trial, tester.tiers())?;
    for judgement in &mut judgements {
        if let Some(Recurrence::Never | Recurrence::After(_)) = tester.confirm(&trial, judgement)? {
            bail!(
                "it fails only sometimes on {}",
                tester.tier(judgement.tier).name
            );
        }
    }
    if trial.steps == 0 {
        let longest = judgements.iter().map(|judgement| judgement.cpu).max();
        trial = tester.trial_within(case.clone(), longest.map(Tester::<L>::steps_in))?;
    }
    let clues: Vec<_> = judgements.iter().map(|j| Clue::all_in(&trial, j)).collect();
    let Some(clue) = L::Reducer::leads(&trial, &clues.concat())
        .into_iter()
        .next()
        .map(|lead| lead.clue)
    else {
        return Ok(None);
    };
    let tiers = |test: &dyn Fn(&[Clue]) -> bool| {
        let chosen = judgements
            .iter()
            .zip(&clues)
            .filter(|(_, clues)| test(clues));
        chosen.map(|(judgement, _)| judgement.tier).collect()
    };
    let shows_it = |clues: &[Clue]| clues.iter().any(|other| other.coincides_with(&clue));
    let mut check = TierCheck {
        tester,
        failing: tiers(&shows_it),
        passing: tiers(&<[Clue]>::is_empty),
    };
    // Whether `tiered` fails is a matter of how often the code runs, and says nothing of the bug.
    check
        .passing
        .retain(|&tier| tester.tier(tier).name != "tiered");
    let again = check.test(&trial)?;
    ensure!(
        again.is_some_and(|clues| shows_it(&clues)),
        "it fails only sometimes, or not always in the same place"
    );
    let (case, clue) = (case.clone(), Some(clue));
    Ok(Some((check, Specimen { case, trial, clue })))
}

/// Reduces, with the best case so far always on disk. Returns the last one.
fn reduce<L: Language>(
    job: &Job,
    check: &dyn Check<L>,
    specimen: Specimen<L>,
    output: &mut dyn Write,
) -> Result<Arc<Trial<L>>> {
    let (out, host) = (job.out.display(), &job.selection.setup.host);
    let unit = L::UNIT;
    let save = |best: &Specimen<L>| save(&best.trial, &job.out).with_context(|| out.to_string());
    let size = |specimen: &Specimen<L>| L::Reducer::size(&specimen.case)[0];
    let (started, before) = (Instant::now(), size(&specimen));
    save(&specimen)?;

    let mut minimizer = Minimizer::new(check, specimen);
    minimizer.jobs = rayon::current_num_threads();
    let mut told = started;
    let finished = minimizer.run(&mut |best| {
        // Runs that an interruption has cut short prove nothing.
        if host.is_interrupted() {
            return Ok(ControlFlow::Break(()));
        }
        if let Some(best) = best {
            save(best)?;
            if told.elapsed() >= PROGRESS_INTERVAL {
                notify(format_args!(
                    "{} s, {} {unit} left",
                    started.elapsed().as_secs(),
                    size(best)
                ));
                told = Instant::now();
            }
        }
        Ok(ControlFlow::Continue(()))
    });
    if host.is_interrupted() {
        notify(format_args!(
            "interrupted; {out} has the best result so far"
        ));
    } else {
        finished?;
        let (after, tests) = (size(minimizer.best()), minimizer.tests());
        let seconds = started.elapsed().as_secs_f64();
        writeln!(
            output,
            "{out}: {after} {unit}, from {before}, after {tests} tests in {seconds:.2} s"
        )?;
    }
    Ok(minimizer.best().trial.clone())
}

/// Replaces the file in one step, so that it is whole whenever the process ends.
fn save<L: Language>(trial: &Trial<L>, path: &Path) -> Result<()> {
    let extension = path
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let contents = L::Reducer::print(trial, &extension)?;
    let folder = std::path::absolute(path)?.with_file_name("");
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
    let mut file = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(folder)
        // The error names the temporary file, which means nothing to the user.
        .map_err(|error| std::io::Error::from(error.kind()))?;
    file.write_all(&contents)?;
    Ok(file.persist(path).map(drop)?)
}

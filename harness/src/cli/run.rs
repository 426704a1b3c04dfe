//! `tierdiff run`.

use super::selection::{EngineArguments, Selection};
use super::{FAILED, FOUND, NOTHING_FOUND, frontend, notify};
use crate::{
    Host, Judgement, Language, Recurrence, Reference, SecondOpinion, Tester, Trial, Verdict,
};
use anyhow::{Context, Result};
use std::io::Write;
use std::path::{Path, PathBuf};
use tierdiff_languages::observation::Outcome;
use tierdiff_reports::{FunctionCounts, Group};

/// The most broken assertions that are listed for one tier.
const LISTED_ASSERTIONS: usize = 10;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The programs, which run in this order in the same workers
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    engines: EngineArguments,
}

pub(super) fn main(arguments: Arguments, host: Host, output: &mut dyn Write) -> Result<u8> {
    let selection = arguments.engines.select(host)?;
    let mut status = NOTHING_FOUND;
    let mut known = Vec::new();
    for file in &arguments.files {
        match frontend::of_file(file) {
            Ok(language) => known.push((language.name(), file.as_path())),
            Err(error) => status = skip(&error),
        }
    }
    for language in frontend::LANGUAGES {
        let files = known.iter().filter(|(name, _)| *name == language.name());
        let files: Vec<_> = files.map(|&(_, file)| file).collect();
        if !files.is_empty() {
            status = status.max(language.run(&files, &selection, output)?);
        }
    }
    Ok(status)
}

/// One bad file does not keep the others from running.
fn skip(error: &anyhow::Error) -> u8 {
    notify(format_args!("error: {error:#}"));
    FAILED
}

pub(super) fn files<L: Language>(
    files: &[&Path],
    selection: &Selection,
    output: &mut dyn Write,
) -> Result<u8> {
    let testers = selection.testers::<L>()?;
    let mut status = NOTHING_FOUND;
    for file in files {
        let case = match selection.read::<L>(file) {
            Ok(case) => case,
            Err(error) => {
                status = skip(&error);
                continue;
            }
        };
        for tester in &testers {
            let account = examine(tester, &case).with_context(|| file.display().to_string())?;
            let (name, version) = (tester.name(), tester.record().version);
            writeln!(output, "{} on {name} ({version})", file.display())?;
            for line in account.text.lines() {
                writeln!(output, "  {line}")?;
            }
            output.flush()?;
            status = status.max(if account.found { FOUND } else { NOTHING_FOUND });
        }
    }
    Ok(status)
}

#[derive(Default)]
struct Account {
    text: String,
    found: bool,
}

impl Account {
    fn note(&mut self, note: impl std::fmt::Display) {
        self.text += &format!("note: {note}\n");
    }

    fn blame_oracle<L: Language>(&mut self, second: &SecondOpinion<L>) {
        let difference = &second.difference;
        let step = L::describe_step(&second.trial, difference.step);
        self.found = true;
        self.text += &format!(
            "the oracle is at fault: its two models differ at {step}{}\n    \
             bit by bit {}\n         usual {}\n",
            difference.place, difference.expected, difference.actual
        );
        self.note("below, the oracle follows its bit-by-bit model");
    }

    fn add(&mut self, group: &Group) {
        self.found |= group.verdict.is_bad();
        self.text += &group.to_string();
    }
}

fn examine<L: Language>(tester: &Tester<L>, case: &L::Case) -> Result<Account> {
    let mut trial = tester.trial(case.clone())?;
    let mut judgements = tester.test(&trial, tester.tiers())?;
    let mut account = Account::default();
    if judgements.iter().any(|j| j.verdict == Verdict::Wrong)
        && let Some(second) = Tester::second_opinion(&trial)?
    {
        account.blame_oracle(&second);
        trial = second.trial;
        judgements = tester.test(&trial, tester.tiers())?;
    }
    trial.notes.iter().for_each(|note| account.note(note));
    let last_event = trial
        .reference
        .observation()
        .and_then(|it| it.events.last());
    if let Some(Outcome::Thrown(error)) = last_event.map(|event| &event.outcome) {
        account.note(format_args!("it ends with an error: {error}"));
    }
    if let Reference::Tier(tier, _) = trial.reference {
        let lowest = &tester.tier(tier).name;
        account.note(format_args!(
            "the tiers are compared with {lowest}, which may itself be the one that is wrong"
        ));
    }
    for judgement in &mut judgements {
        let tier = &tester.tier(judgement.tier).name;
        match tester.confirm(&trial, judgement)? {
            Some(Recurrence::Never) => account.note(format_args!(
                "{tier} is flaky: it does not fail in a fresh process"
            )),
            Some(Recurrence::After(_)) => account.note(format_args!(
                "{tier} fails only after the files before this one"
            )),
            Some(Recurrence::Alone) | None => {}
        }
    }
    for group in tester.groups(&trial, &judgements) {
        account.add(&group);
    }
    if let Some(lowest) = judgements.iter().find(|j| j.verdict.is_bad())
        && let Some(culprit) = tester.culprit(&trial, lowest.tier)?
    {
        account.text += &format!("blame: {}\n", culprit.to_string().replace('\n', "\n    "));
    }
    check_assertions(tester, &trial, &judgements, &mut account);

    // The verdicts are of the file as it is; a copy with probes only tells which tiers it reaches.
    if let Some(probed) = tester.add_probes(case)? {
        judgements = tester.test(&tester.trial(probed)?, tester.tiers())?;
    }
    let ran = judgements
        .iter()
        .filter(|j| j.ending.observation().is_some());
    let unproven = ran.filter(|j| tester.tier(j.tier).proof.is_some() && j.proven() != Some(true));
    let describe = |judgement: &Judgement<L>| {
        let tier = &tester.tier(judgement.tier).name;
        match judgement.functions {
            FunctionCounts { ran: 0, .. } => tier.clone(),
            FunctionCounts { ran, proven, .. } => {
                format!("{tier} ({proven} of {ran} functions are)")
            }
        }
    };
    let unproven = Vec::from_iter(unproven.map(describe)).join(", ");
    if !unproven.is_empty() {
        account.note(format_args!(
            "not all of the code is proven to run in {unproven}"
        ));
    }
    Ok(account)
}

/// Holds the oracle and each tier to what the file says of its own results.
fn check_assertions<L: Language>(
    tester: &Tester<L>,
    trial: &Trial<L>,
    judgements: &[Judgement<L>],
    account: &mut Account,
) {
    let oracle = match &trial.reference {
        Reference::Oracle(observation) => Some(("oracle", observation)),
        _ => None,
    };
    let tiers = judgements.iter().filter_map(|judgement| {
        let name = tester.tier(judgement.tier).name.as_str();
        Some((name, judgement.ending.observation()?))
    });
    let mut groups: Vec<(_, Vec<&str>)> = Vec::new();
    for (name, observation) in oracle.into_iter().chain(tiers) {
        if let Some(broken) = L::broken_assertions(&trial.case, observation) {
            let broken = (broken, L::unchecked_assertions(&trial.case, observation));
            match groups.iter_mut().find(|(others, _)| *others == broken) {
                Some((_, names)) => names.push(name),
                None => groups.push((broken, vec![name])),
            }
        }
    }
    for ((broken, unchecked), names) in groups {
        let (count, names) = (broken.len(), names.join(", "));
        account.found |= count > 0;
        account.text += &match count {
            0 if unchecked > 0 => {
                format!("no assertion fails, but {unchecked} went unchecked: {names}\n")
            }
            0 => format!("assertions hold: {names}\n"),
            1 => format!("1 assertion fails: {names}\n"),
            _ => format!("{count} assertions fail: {names}\n"),
        };
        for failure in broken.iter().take(LISTED_ASSERTIONS) {
            account.text += &format!("    {failure}\n");
        }
    }
}

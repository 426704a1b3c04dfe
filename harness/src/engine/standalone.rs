//! Showing a failure without tierdiff.

use super::profile;
use crate::{Ending, Host, Judgement, Language, Process, Trial, Verdict};
use anyhow::Result;
use std::cell::Cell;
use std::path::Path;
use std::time::Duration;
use tempfile::TempDir;
use tierdiff_reports::TierRecord;

/// A flag can go only if the failure shows this many times running without it, since some flags
/// are there to keep a compiler from racing with the program.
const RUNS_TO_DROP_A_FLAG: usize = 3;
/// And then the shortened command must show it this many times more, or take a flag back.
const RUNS_TO_TRUST: usize = 5;

/// What shows a failure without tierdiff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standalone {
    /// The files, by name.
    pub files: Vec<(String, Vec<u8>)>,
    /// The command to run in their folder.
    pub command: Vec<String>,
}

impl Standalone {
    /// A tier's command on one file.
    pub(crate) fn new(tier: &TierRecord, name: &str, contents: Vec<u8>) -> Standalone {
        let variables = tier
            .environment
            .iter()
            .map(|(name, value)| format!("{name}={value}"));
        let env = (variables.len() > 0).then(|| "env".to_owned());
        let words = tier
            .command
            .iter()
            .map(|word| word.replace(profile::FILE, name));
        Standalone {
            files: vec![(name.into(), contents)],
            command: env.into_iter().chain(variables).chain(words).collect(),
        }
    }
}

/// A tier's failure at a trial, for which an engine is asked to make a [`Standalone`].
pub struct Failure<'a, L: Language> {
    /// What starts processes.
    pub host: &'a Host,
    /// The trial.
    pub trial: &'a Trial<L>,
    /// How the tier fails.
    pub judgement: Judgement<L>,
    /// The CPU time that a run may take.
    pub limit: Duration,
    /// The CPU time of the processes that the engine starts for this; it adds to it.
    pub cpu: Cell<Duration>,
}

impl<L: Language> Failure<'_, L> {
    /// The tier's command on a file, with as few flags and variables as still show the failure, or
    /// `None` if even all of them do not. A wrong result shows by `complaint` in the output.
    ///
    /// The variables in `offline` are set in every run, and are in the command for a crash.
    pub(crate) fn shortest_command(
        &self,
        tier: &TierRecord,
        offline: &[String],
        (name, contents): (&str, String),
        complaint: &str,
    ) -> Result<Option<Standalone>> {
        let folder = TempDir::new()?;
        let file = folder.path().join(name);
        std::fs::write(&file, &contents)?;
        let shows = |tier: &TierRecord, runs| {
            for _ in 0..runs {
                if !self.shows_in(tier, &file, complaint)? {
                    return anyhow::Ok(false);
                }
            }
            Ok(true)
        };
        if !shows(tier, 1)? {
            return Ok(None);
        }
        let mut shortest = tier.clone();
        let (mut longer, mut needed) = (Vec::new(), 0);
        while let Some(shorter) = shortenings(&shortest, offline).into_iter().nth(needed) {
            match shows(&shorter, RUNS_TO_DROP_A_FLAG)? {
                true => longer.push(std::mem::replace(&mut shortest, shorter)),
                false => needed += 1,
            }
        }
        while let Some(previous) = longer.pop()
            && !shows(&shortest, RUNS_TO_TRUST)?
        {
            shortest = previous;
        }
        if self.judgement.verdict != Verdict::Crash {
            shortest
                .environment
                .retain(|name, _| !offline.contains(name));
        }
        Ok(Some(Standalone::new(&shortest, name, contents.into())))
    }

    fn shows_in(&self, tier: &TierRecord, file: &Path, complaint: &str) -> Result<bool> {
        let mut process = Process::start(self.host, &mut profile::command(tier, file))?;
        let ended = process.finish(self.limit);
        self.cpu.update(|cpu| cpu + process.take_cpu_time());
        Ok(match (self.judgement.verdict, ended) {
            (Verdict::Wrong, Ok((_, output))) => {
                String::from_utf8_lossy(&output).contains(complaint)
            }
            (Verdict::Crash, Ok((status, _))) => crate::process::is_crash(status),
            (Verdict::Timeout, Err(Ending::TimedOut)) => true,
            _ => false,
        })
    }
}

/// The tier without each variable, without each flag, and without each item of a flag's list.
fn shortenings(tier: &TierRecord, offline: &[String]) -> Vec<TierRecord> {
    let mut all = Vec::new();
    let mut add = |change: &dyn Fn(&mut TierRecord)| {
        let mut shorter = tier.clone();
        change(&mut shorter);
        all.push(shorter);
    };
    for name in tier
        .environment
        .keys()
        .filter(|name| !offline.contains(name))
    {
        add(&|tier| drop(tier.environment.remove(name)));
    }
    let flags = tier.command.iter().enumerate().skip(1);
    for (at, flag) in flags.filter(|(_, w)| w.starts_with('-') && !w.contains(profile::FILE)) {
        add(&|tier| drop(tier.command.remove(at)));
        if let Some((name, list)) = flag.split_once('=').filter(|(_, list)| list.contains(',')) {
            for item in list.split(',') {
                let others: Vec<_> = list.split(',').filter(|other| *other != item).collect();
                add(&|tier| tier.command[at] = format!("{name}={}", others.join(",")));
            }
        }
    }
    all
}

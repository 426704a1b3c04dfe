//! A check by a command of the user's, with the conventions of C-Reduce.

use super::driver::allowance;
use super::{Check, Clue, Reducer};
use crate::{Host, Language, Model, Process, Reference, Trial};
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long the command may take on the input itself.
const FIRST_LIMIT: Duration = Duration::from_secs(600);
/// On a candidate it may take this long, plus `SLOWDOWN` times what it took on the input.
const BASE_LIMIT: Duration = Duration::from_secs(1);
const SLOWDOWN: u32 = 5;

/// Accepts a case if a command exits with status 0.
///
/// The command runs in a folder of its own, in which the candidate has the input's file name. The
/// candidate's path is its last argument.
pub struct CommandCheck {
    host: Host,
    words: Vec<OsString>,
    file_name: OsString,
    limit: Duration,
}

impl CommandCheck {
    /// `command` is split into words as a shell would do it, but no shell runs it.
    pub fn new(host: &Host, command: &str, input: &Path) -> Result<CommandCheck> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words.context("--check: the command is empty, or has an unclosed quote")?;
        let file_name = input.file_name().context("the input has no file name")?;
        // The user's scripts and programs stay behind in the current folder.
        let resolve = |word: String| {
            let path = Path::new(&word);
            match path.is_file() && path.file_name() != Some(file_name) {
                true => Ok(std::path::absolute(path)?.into()),
                false => Ok(word.into()),
            }
        };
        Ok(CommandCheck {
            host: host.clone(),
            words: words.into_iter().map(resolve).collect::<Result<_>>()?,
            file_name: file_name.into(),
            limit: FIRST_LIMIT,
        })
    }

    /// Runs the command on the input's own bytes, and sets the time limit by how long that takes.
    pub fn accepts_input(&mut self, contents: &[u8]) -> Result<bool> {
        let started = Instant::now();
        let accepted = self.accepts(contents)?;
        self.limit = BASE_LIMIT + SLOWDOWN * started.elapsed();
        Ok(accepted)
    }

    /// A candidate as the command gets it.
    pub fn contents_of<L: Language>(&self, trial: &Trial<L>) -> Result<Vec<u8>> {
        let extension = Path::new(&self.file_name).extension().unwrap_or_default();
        L::Reducer::print(trial, &extension.to_string_lossy().to_lowercase())
    }

    fn accepts(&self, contents: &[u8]) -> Result<bool> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let candidate = folder.path().join(&self.file_name);
        std::fs::write(&candidate, contents).with_context(|| candidate.display().to_string())?;
        let mut command = Command::new(&self.words[0]);
        command
            .args(&self.words[1..])
            .arg(&candidate)
            .current_dir(&folder);
        let ending = Process::start(&self.host, &mut command)?.finish(self.limit);
        ensure!(!self.host.is_interrupted(), "interrupted");
        Ok(ending.is_ok_and(|(status, _)| status.success()))
    }
}

impl<L: Language> Check<L> for CommandCheck {
    fn admit(&self, case: L::Case, best: &Trial<L>) -> Result<Option<Arc<Trial<L>>>> {
        let trial = L::expect_within(case, Model::Usual, allowance(best))?;
        // The command is the judge, so a candidate may leave what the oracle covers.
        let was_settled =
            matches!(best.reference, Reference::Oracle(_)) && best.cut_short.is_none();
        Ok((trial.cut_short.is_none() || !was_settled).then(|| Arc::new(trial)))
    }

    fn test(&self, trial: &Arc<Trial<L>>) -> Result<Option<Vec<Clue>>> {
        Ok(self.accepts(&self.contents_of(trial)?)?.then(Vec::new))
    }
}

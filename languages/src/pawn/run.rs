//! What a run of a plugin shows, in one form for every machine.

use super::RunError;
use crate::observation::{Doubt, Event, Observation, Outcome};
use crate::wasm::{ValType, Value};

/// A run that prints more bytes than this is given up.
pub const MAX_OUTPUT: usize = 64 << 20;

/// What spshell prints before the message of an error.
const THROWN: &str = "Exception thrown: ";

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// `main` returned this.
    Returned(i32),
    /// `main` returned what has no one meaning, as a `void` one may.
    ReturnedAnything,
    /// An error with this message abandoned `main`.
    Failed(String),
    /// The rest proves nothing.
    Inconclusive(Doubt),
}

impl From<RunError> for End {
    fn from(error: RunError) -> End {
        End::Failed(error.to_string())
    }
}

/// A run of `main`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// What it printed, up to the report of the error that ended it. Stack traces are left out.
    pub output: Vec<u8>,
    /// How it ended.
    pub end: End,
}

impl Run {
    /// The line by which spshell reports an error with this message.
    pub fn report(message: impl std::fmt::Display) -> String {
        format!("{THROWN}{message}\n")
    }

    /// What spshell would print, but for stack traces.
    pub fn stdout(&self) -> Vec<u8> {
        match &self.end {
            End::Failed(message) => [&self.output, Run::report(message).as_bytes()].concat(),
            _ => self.output.clone(),
        }
    }

    /// What spshell would exit with, if that is known.
    pub fn exit_code(&self) -> Option<u8> {
        match self.end {
            End::Returned(result) => Some(result as u8),
            End::Failed(_) => Some(1),
            End::ReturnedAnything | End::Inconclusive(_) => None,
        }
    }

    /// Its output and then `exit N`, as a recording of spshell has them once it is
    /// [`without_traces`].
    pub fn transcript(&self) -> String {
        let code = self
            .exit_code()
            .map_or("unknown".into(), |code| code.to_string());
        format!("{}exit {code}\n", String::from_utf8_lossy(&self.stdout()))
    }

    /// What can be compared with any other run. Of a result, that is the byte that spshell shows.
    /// When memory runs out is each machine's own affair, so nothing counts from there on.
    pub fn observation(&self) -> Observation {
        let mut end = match &self.end {
            End::Returned(result) => {
                Outcome::Values(vec![Value::new(ValType::I32, u64::from(*result as u8))])
            }
            End::ReturnedAnything => Outcome::Values(vec![Value {
                open: 0xff,
                ..Value::zero(ValType::I32)
            }]),
            End::Failed(message) => failure(message),
            End::Inconclusive(doubt) => Outcome::Inconclusive(*doubt),
        };
        let mut events = Vec::new();
        // A program can print what looks like a trace, and there is no telling that from spshell's own.
        for line in without_traces(&String::from_utf8_lossy(&self.output)).split_inclusive('\n') {
            let line = match line.strip_suffix('\n') {
                Some(line) => line,
                // Another machine may have gone on to finish this line.
                None if matches!(end, Outcome::Inconclusive(_)) => break,
                None => line,
            };
            let caught = line.split_once(THROWN);
            let line = match caught.map(|(before, message)| (before, failure(message))) {
                Some((before, Outcome::Thrown(kind))) => format!("{before}{THROWN}{kind}"),
                Some((_, doubt)) => {
                    end = doubt;
                    break;
                }
                None => line.into(),
            };
            events.push(Event::from(Outcome::Line(line)));
        }
        events.push(end.into());
        Observation { events }
    }
}

/// What spshell printed, less the lines of its stack traces.
pub fn without_traces(stdout: &str) -> String {
    let is_trace = |line: &str| {
        let depth = line
            .strip_prefix("  [")
            .and_then(|rest| rest.split_once("] "));
        depth.is_some_and(|(depth, _)| depth.parse::<u32>().is_ok())
    };
    stdout
        .split_inclusive('\n')
        .filter(|line| !is_trace(line))
        // This trace alone can start in mid-line.
        .map(|line| {
            line.strip_suffix("  [0] dump_stack_trace()\n")
                .unwrap_or(line)
        })
        .collect()
}

/// What an error counts as, whichever real tier worded it.
fn failure(message: &str) -> Outcome {
    match message.trim_end() {
        "Not enough space on the heap" => Outcome::Inconclusive(Doubt::OutOfMemory),
        "Not enough space on the stack" => Outcome::Inconclusive(Doubt::StackExhausted),
        "Invalid plugin address" => Outcome::Thrown(RunError::BadAddress.to_string()),
        message => Outcome::Thrown(message.into()),
    }
}

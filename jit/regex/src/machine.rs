//! What a host holds: compiled patterns, and the memory that searches share.

use crate::baseline::{Code, Native};
use crate::interp::{Bytecode, Interpreter};
use crate::subject::Subject;
use crate::term::{Lowered, lower};
use std::num::NonZeroU64;
use std::{fmt, io};
use tierdiff_jit_common::Settings;
use tierdiff_languages::regex::{Captures, Regex};

/// The size of either tier's backtracking stack.
pub const STACK_BYTES: usize = 128 << 20;
/// In place of a position, for an end of a group that has not been reached.
pub const UNSET: u32 = u32::MAX;

/// The ways in which the core runs a regular expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    /// A backtracking bytecode machine.
    Interp,
    /// Machine code, compiled for each width of subject when it is first met.
    Baseline,
}

impl Tier {
    /// Every tier, lowest first.
    pub const ALL: &[Self] = &[Self::Interp, Self::Baseline];

    /// What the command line calls it.
    pub const fn name(self) -> &'static str {
        ["interp", "baseline"][self as usize]
    }
}

/// Why a search has no answer.
#[derive(Debug)]
pub enum Error {
    /// It backtracked too often, or the subject has 2^31 code units or more.
    OutOfSteps,
    /// It had too much to come back to.
    StackFull,
    /// There was no memory for its code.
    Io(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfSteps => f.write_str("the search took too many steps"),
            Self::StackFull => f.write_str("the backtracking stack is full"),
            Self::Io(error) => write!(f, "no memory for code: {error}"),
        }
    }
}

impl std::error::Error for Error {}

/// A pattern in the [`Machine`] that compiled it, until that is reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern(usize);

enum Compiled {
    Interp(Bytecode),
    /// For 8-bit and for 16-bit subjects.
    Baseline([Option<Code>; 2]),
}

/// Compiles patterns and searches with them.
pub struct Machine {
    patterns: Vec<(Lowered, Compiled)>,
    interpreter: Interpreter,
    native: Native,
    /// How often one search may start an iteration or go back to a choice; at first 2^27.
    pub step_limit: NonZeroU64,
}

impl Machine {
    /// One without patterns.
    pub fn new(settings: &Settings) -> io::Result<Self> {
        Ok(Self {
            patterns: Vec::new(),
            interpreter: Interpreter::default(),
            native: Native::new(settings)?,
            step_limit: const { NonZeroU64::new(1 << 27).unwrap() },
        })
    }

    /// Forgets all patterns, and takes these settings for the next.
    pub fn reset(&mut self, settings: &Settings) {
        self.patterns.clear();
        self.native.reset(settings);
    }

    /// Prepares a pattern for a tier.
    pub fn compile(&mut self, regex: &Regex, tier: Tier) -> Pattern {
        let lowered = lower(regex);
        let compiled = match tier {
            Tier::Interp => Compiled::Interp(Bytecode::new(&lowered)),
            Tier::Baseline => Compiled::Baseline([None, None]),
        };
        self.patterns.push((lowered, compiled));
        Pattern(self.patterns.len() - 1)
    }

    /// The first match at or after `start`, or under flag `y` the match at `start`.
    ///
    /// Under flag `u`, a start inside a surrogate pair counts as the start of that pair.
    pub fn find(
        &mut self,
        pattern: Pattern,
        subject: Subject<'_>,
        start: usize,
    ) -> Result<Option<Captures>, Error> {
        if subject.len() > i32::MAX as usize {
            return Err(Error::OutOfSteps);
        }
        if start > subject.len() {
            return Ok(None);
        }
        let (lowered, compiled) = &mut self.patterns[pattern.0];
        let start = start - usize::from(lowered.unicode && subject.splits_pair(start));
        match compiled {
            Compiled::Interp(code) => {
                self.interpreter
                    .find(lowered, code, subject, start, self.step_limit)
            }
            Compiled::Baseline(codes) => {
                let wide = matches!(subject, Subject::Utf16(_));
                let code = match &mut codes[usize::from(wide)] {
                    Some(code) => code,
                    none => none.insert(self.native.compile(lowered, wide).map_err(Error::Io)?),
                };
                // SAFETY: `native` made the code for this width since its last reset, which also
                // empties `patterns`, and the checks above bound `start` and the length.
                unsafe { self.native.find(code, subject, start, self.step_limit) }
            }
        }
    }
}

/// The captures in slots that hold the start and the end of each group.
pub fn captures(slots: &[u32], groups: u32) -> Captures {
    let range = |&[start, end]: &[u32; 2]| {
        (start != UNSET && end != UNSET).then_some(start as usize..end as usize)
    };
    slots.as_chunks().0[..groups as usize]
        .iter()
        .map(range)
        .collect()
}

//! What the harness needs of a language.

use crate::corpus::Files;
use crate::minimize::Reducer;
use crate::{Engine, EngineSpec, Host, Model, Setup, Tester, TierId};
use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::Write;
use std::path::Path;
use tierdiff_languages::observation::{Difference, Doubt, Observation};

/// A language: its cases, its generator, its oracle and its engines.
pub trait Language: Sized + Send + Sync + 'static {
    /// What `--lang` calls it.
    const NAME: &str;
    /// The extensions of its files, in lower case.
    const EXTENSIONS: &[&str];
    /// What the first number of a case's [size](crate::minimize::Size) counts, in the plural.
    const UNIT: &str;
    /// Scales the time limit. Where all runs are short, less makes a hang cheaper to find.
    const PATIENCE: f64 = 1.0;
    /// Whether one bug can have different lowest failing tiers, from one program to the next.
    const TIERS_SHARE_BUGS: bool = true;

    /// What a file holds.
    type Case: Clone + Send + Sync;
    /// What a tier is given to run.
    type Program: Serialize + DeserializeOwned + Send + Sync;
    /// What the generator may use. The default is everything.
    type Options: Default + Serialize + Send + Sync;
    /// What makes its cases smaller.
    type Reducer: Reducer<Self>;

    /// Whether a file with one of its extensions is its own. A language that shares an extension
    /// with a broader one has to look inside.
    fn recognises(_path: &Path) -> bool {
        true
    }

    /// Reads a user's file. An error names it.
    fn read(path: &Path) -> Result<Self::Case>;

    /// The same, for a language whose source one of these engines may have to compile.
    fn read_for(path: &Path, _engines: &[EngineSpec], _host: &Host) -> Result<Self::Case> {
        Self::read(path)
    }

    /// The extension and the contents of a case's file.
    fn write(case: &Self::Case) -> Result<(&'static str, Vec<u8>)>;

    /// A case as people read it, if its file is not text.
    fn listing(_case: &Self::Case) -> Option<String> {
        None
    }

    /// A trial as files that state what it must show, and that run without tierdiff.
    fn publish(trial: &Trial<Self>, expected: &Observation) -> Result<Files>;

    /// The case that a string of choices stands for.
    fn generate(choices: &[u8], options: &Self::Options) -> Result<Self::Case>;

    /// Fails unless a generated case is well formed. It is asked before an engine is blamed.
    fn validate(case: &Self::Case) -> Result<()>;

    /// Asks the oracle what a case must show.
    fn expect(case: Self::Case) -> Result<Trial<Self>> {
        Self::expect_under(case, Model::Usual)
    }

    /// The same, with the oracle following any of its models.
    fn expect_under(case: Self::Case, model: Model) -> Result<Trial<Self>> {
        Self::expect_within(case, model, None)
    }

    /// The same, where the oracle gives up after about this many `steps` and not its usual limit.
    fn expect_within(case: Self::Case, model: Model, steps: Option<u64>) -> Result<Trial<Self>>;

    /// Names a step of a program, such as a call with its arguments.
    fn describe_step(trial: &Trial<Self>, step: usize) -> String;

    /// For a case that the oracle does not cover: whether two correct runs could differ so.
    fn may_differ(case: &Self::Case, runs: [&Observation; 2], difference: &Difference) -> bool;

    /// How a run breaks what the case says of its own results; `None` if it says nothing.
    fn broken_assertions(case: &Self::Case, observation: &Observation) -> Option<Vec<String>>;

    /// How many of those claims a run did not get far enough, or see enough, to decide.
    fn unchecked_assertions(case: &Self::Case, observation: &Observation) -> usize;

    /// The engine that a user named, or `None` if it does not have this language.
    fn engine(spec: &EngineSpec, setup: &Setup) -> Result<Option<Box<dyn Engine<Self>>>>;

    /// A small case that any working tier gets right.
    fn smoke_test() -> Result<Self::Case>;

    /// What the generator may use if its cases are to run on the core.
    fn core_options() -> Self::Options {
        Self::Options::default()
    }

    /// Takes out of `options` whatever a working tier turns out to lack, and names each such thing.
    fn narrow(
        options: &mut Self::Options,
        tester: &Tester<Self>,
        tier: TierId,
    ) -> Result<Vec<String>>;

    /// What either set of options allows.
    fn unite(left: &Self::Options, right: &Self::Options) -> Self::Options;

    /// What both sets of options allow.
    fn intersect(left: &Self::Options, right: &Self::Options) -> Self::Options;

    /// Runs a case as a plain runtime would, on a tier or else on the oracle. Returns its exit code.
    fn execute(
        case: Self::Case,
        tier: Option<(&Tester<Self>, TierId)>,
        output: &mut dyn Write,
    ) -> Result<u8>;

    /// The machine code that a tier of the core makes of a case.
    fn disassemble(case: &Self::Case, tier: &str, setup: &Setup) -> Result<String>;
}

/// A case that is ready to run: its program, and what that must show.
pub struct Trial<L: Language> {
    /// The case, with any warm-up and probes.
    pub case: L::Case,
    /// What every tier runs.
    pub program: L::Program,
    /// What they are compared with.
    pub reference: Reference,
    /// Why the program stops short of the case's end. No tier can then do better than inconclusive.
    pub cut_short: Option<Doubt>,
    /// The steps, in order, at which the case itself says that the stack runs out.
    pub exhausting_steps: Vec<usize>,
    /// How many steps the oracle took, or was allowed if it does not cover the case. With `bytes`,
    /// this scales the time limit.
    pub steps: u64,
    /// The size of the program.
    pub bytes: usize,
    /// What the user should know, such as that some calls were left out.
    pub notes: Vec<String>,
}

/// What tiers are compared with.
#[derive(Clone, Debug)]
pub enum Reference {
    /// What the oracle showed.
    Oracle(Observation),
    /// What the lowest tier showed twice, as the oracle does not cover the case.
    Tier(TierId, Observation),
    /// Nothing, for this reason.
    Missing(String),
}

impl Reference {
    /// What is expected, if anything.
    pub fn observation(&self) -> Option<&Observation> {
        match self {
            Self::Oracle(observation) | Self::Tier(_, observation) => Some(observation),
            Self::Missing(_) => None,
        }
    }
}

//! Mutation testing of the core's compilers: a measure of what some cases would notice.
//!
//! Cases come in batches. Each first runs unchanged, with a trace of the instructions that it
//! executes. Every live mutant then meets the runs that reach it: alone at first, since most die at
//! once, and later in a pack. A pack that passes costs one run for all its members, and one that
//! fails is halved. A mutant dies only by itself, so a pack can hide a kill but never invent one.

mod bench;
mod equivalence;
mod score;

pub use score::Score;

use crate::process::os;
use crate::tester::tuning::deciding;
use crate::{Language, Tester, TierId, Trial, Verdict, lock};
use anyhow::{Context, Result, ensure};
use bench::Bench;
use rayon::prelude::*;
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tierdiff_jit_sites::{SITES, Site};
use tierdiff_masm::Mutant;

/// How many cases are surveyed before the mutants meet them.
const BATCH: usize = 64;
/// How many runs a mutant has to survive alone.
const RUNS_ALONE: u64 = 2;
const PACK: usize = 16;

/// A case under some settings.
pub struct Subject<L: Language> {
    /// What the table calls it.
    pub name: String,
    trial: Arc<Trial<L>>,
    settings: Vec<String>,
}

impl<L: Language> Subject<L> {
    /// A case as a campaign would run it.
    pub fn generated(core: &Tester<L>, seed: u64, number: u64) -> Result<Self> {
        let choices = tierdiff_generators::choices(seed, number);
        let varied = core.varied_by(deciding(&choices));
        Ok(Subject {
            name: number.to_string(),
            trial: core.trial(L::generate(&choices, core.options())?)?,
            settings: vec![settings_of(varied.as_ref().unwrap_or(core))],
        })
    }

    /// The case of a file with these contents, under the settings that a replay gives it.
    pub fn of_file(core: &Tester<L>, name: String, case: L::Case, contents: &[u8]) -> Result<Self> {
        let varied = core.varied_by(contents);
        let mut settings = Vec::from_iter([core].into_iter().chain(&varied).map(settings_of));
        settings.dedup();
        let trial = core.trial(case)?;
        Ok(Subject {
            name,
            trial,
            settings,
        })
    }
}

fn settings_of<L: Language>(core: &Tester<L>) -> String {
    core.settings().unwrap_or_default().into()
}

/// One tier's right answer to a subject.
struct Passage<'a, L: Language> {
    subject: &'a Subject<L>,
    /// The subject's position among all that the hunt has seen.
    serial: u64,
    settings: &'a str,
    tier: TierId,
    cpu: Duration,
    /// For each mutant by its number, whether its instruction ran. The rest did not.
    reached: Vec<bool>,
}

impl<L: Language> Passage<'_, L> {
    fn reaches(&self, number: usize) -> bool {
        self.reached.get(number) == Some(&true)
    }
}

/// What has become of a mutant.
#[derive(Clone, Debug)]
pub struct Record {
    /// The mutant.
    pub mutant: Mutant,
    /// The call that emits its instruction.
    pub site: &'static Site,
    /// Whether its instruction has run.
    pub is_reached: bool,
    /// How it died, if it has.
    pub kill: Option<Kill>,
    /// How many cases it has met.
    pub cases: u64,
    /// Its share of the CPU time of their runs.
    pub cpu: Duration,
    number: usize,
    name: String,
    runs: u64,
    last_case: Option<u64>,
    /// The CPU time that it may still take in the present language.
    patience: Duration,
}

/// The run that noticed a mutant.
#[derive(Clone, Debug)]
pub struct Kill {
    /// `Wrong`, `Crash` or `Timeout`.
    pub verdict: Verdict,
    /// The case's language.
    pub language: &'static str,
    /// The tier.
    pub tier: String,
    /// The case's name.
    pub case: String,
}

/// The mutants whose instructions have been emitted so far.
#[derive(Default)]
struct Register {
    records: Vec<Record>,
    numbers: HashMap<String, usize>,
}

impl Register {
    fn number(&mut self, name: &str, patience: Duration) -> Result<usize> {
        if let Some(&number) = self.numbers.get(name) {
            return Ok(number);
        }
        let mutant: Mutant = name
            .parse()
            .ok()
            .with_context(|| format!("{name:?} is no mutant"))?;
        let place = (&*mutant.file, mutant.line, mutant.column);
        let site = SITES
            .iter()
            .find(|it| (it.file, it.line, it.column) == place);
        let number = self.records.len();
        self.records.push(Record {
            site: site.with_context(|| format!("this build has no emit site for {name}"))?,
            mutant,
            is_reached: false,
            kill: None,
            cases: 0,
            cpu: Duration::ZERO,
            number,
            name: name.into(),
            runs: 0,
            last_case: None,
            patience,
        });
        self.numbers.insert(name.into(), number);
        Ok(number)
    }
}

/// A run of mutation testing, over any number of languages. A mutant that one kills stays dead.
pub struct Hunt {
    register: Mutex<Register>,
    /// The CPU time that a mutant may take in each language before it is left alone.
    patience: Duration,
    /// How many mutants are hunted, if only the first are.
    quarry: Option<usize>,
    /// Only mutants whose names have this in them are hunted.
    pub only: String,
    cases: u64,
    languages: Vec<&'static str>,
}

impl Hunt {
    /// A hunt for every mutant that turns up, each with this much CPU time in each language.
    pub fn new(patience: Duration) -> Hunt {
        Hunt {
            register: Mutex::default(),
            patience,
            quarry: None,
            only: String::new(),
            cases: 0,
            languages: Vec::new(),
        }
    }

    /// A hunt for just the mutants with these names.
    pub fn among<'a>(names: impl IntoIterator<Item = &'a str>, patience: Duration) -> Result<Hunt> {
        let mut register = Register::default();
        for name in names {
            register.number(name, patience)?;
        }
        let quarry = Some(register.records.len());
        Ok(Hunt {
            register: register.into(),
            quarry,
            ..Hunt::new(patience)
        })
    }

    /// Sets cases of one language on the mutants, until there are no more or `goes_on` says to stop.
    /// That is told how many have run, and the CPU time that they took without mutants.
    ///
    /// It uses rayon's current pool. `subject` makes the case at a position, if there is one.
    pub fn run<L: Language>(
        &mut self,
        core: &Tester<L>,
        subject: impl Fn(u64) -> Option<Result<Subject<L>>> + Sync,
        mut goes_on: impl FnMut(u64, Duration) -> bool,
    ) -> Result<()> {
        for record in &mut lock(&self.register).records {
            (record.patience, record.runs) = (self.patience, 0);
        }
        self.languages.push(L::NAME);
        let bench = Bench::new(core);
        let (mut count, mut plain_cpu) = (0, Duration::ZERO);
        while goes_on(count, plain_cpu) {
            let started = os::own_cpu_time();
            let positions = (count..count + BATCH as u64).into_par_iter();
            let subjects: Vec<_> = positions.filter_map(&subject).collect::<Result<_>>()?;
            if subjects.is_empty() {
                break;
            }
            let surveyed = subjects.par_iter().enumerate().map(|(position, subject)| {
                let survey = self.survey(&bench, subject, self.cases + position as u64);
                survey.with_context(|| format!("{} case {}", L::NAME, subject.name))
            });
            let passages: Vec<Vec<_>> = surveyed.collect::<Result<_>>()?;
            let passages = Vec::from_iter(passages.into_iter().flatten());
            plain_cpu += os::own_cpu_time() - started + passages.iter().map(|it| it.cpu).sum();
            self.attack(&bench, &passages)?;
            count += subjects.len() as u64;
            self.cases += subjects.len() as u64;
        }
        Ok(())
    }

    /// What has become of each mutant, by file and line.
    pub fn score(self) -> Score {
        let mut records = std::mem::take(&mut lock(&self.register).records);
        records.retain(|record| self.is_hunted(record));
        let mut compilers = Vec::from_iter(self.languages.iter().map(|it| format!("jit/{it}/")));
        let optimizes = self
            .languages
            .iter()
            .any(|&it| it != crate::regex::Regex::NAME);
        compilers.extend(optimizes.then(|| "jit/optimizer/".into()));
        let counts = |site: &Site| {
            site.file.contains(&self.only) && compilers.iter().any(|it| site.file.starts_with(it))
        };
        Score::new(records, counts)
    }

    fn is_hunted(&self, record: &Record) -> bool {
        self.quarry.is_none_or(|count| record.number < count) && record.name.contains(&self.only)
    }

    fn survey<'a, L: Language>(
        &self,
        bench: &Bench<'_, L>,
        subject: &'a Subject<L>,
        serial: u64,
    ) -> Result<Vec<Passage<'a, L>>> {
        let number = |name: &str| lock(&self.register).number(name, self.patience);
        let mut passages = Vec::new();
        for settings in &subject.settings {
            for &tier in bench.core.tiers() {
                let (judgement, reached) = bench.trace(&subject.trial, tier, settings, &number)?;
                let (name, verdict) = (&bench.core.tier(tier).name, judgement.verdict);
                ensure!(
                    !verdict.is_bad(),
                    "its verdict on {name} is `{verdict}` with no mutant at all"
                );
                let cpu = judgement.cpu;
                let passage = Passage {
                    subject,
                    serial,
                    settings,
                    tier,
                    cpu,
                    reached,
                };
                passages.extend((verdict == Verdict::Agree).then_some(passage));
            }
        }
        Ok(passages)
    }

    fn attack<L: Language>(&self, bench: &Bench<'_, L>, passages: &[Passage<'_, L>]) -> Result<()> {
        let records = &mut lock(&self.register).records;
        let mut live = Vec::new();
        for record in records
            .iter_mut()
            .filter(|it| it.kill.is_none() && self.is_hunted(it))
        {
            if passages
                .iter()
                .any(|passage| passage.reaches(record.number))
            {
                record.is_reached = true;
                live.push(record);
            }
        }
        let alone = live.into_par_iter().map(|record| {
            let mut met = 0;
            while record.runs < RUNS_ALONE
                && record.is_live()
                && let Some(passage) = passages.get(met)
            {
                meet(bench, passage, &mut [record])?;
                met += 1;
            }
            Ok((met < passages.len() && record.is_live()).then_some(record))
        });
        let mut survivors: Vec<_> = alone.filter_map(Result::transpose).collect::<Result<_>>()?;
        // A mutant may keep another's code from running, so no two stay together for long.
        let order = fnv::FnvBuildHasher::default();
        survivors.sort_by_cached_key(|record| order.hash_one((self.cases, &record.name)));
        packs(survivors).into_par_iter().try_for_each(|mut pack| {
            passages
                .iter()
                .try_for_each(|passage| meet(bench, passage, &mut pack))
        })
    }
}

impl Record {
    fn is_live(&self) -> bool {
        self.kill.is_none() && !self.patience.is_zero()
    }
}

/// No pack has two mutants of one operation, of which one would hide the other.
fn packs(records: Vec<&mut Record>) -> Vec<Vec<&mut Record>> {
    let mut packs: Vec<Vec<&mut Record>> = Vec::new();
    for record in records {
        let is_apart = |other: &&mut Record| {
            (other.site, &other.mutant.operation) != (record.site, &record.mutant.operation)
        };
        match packs
            .iter_mut()
            .find(|pack| pack.len() < PACK && pack.iter().all(is_apart))
        {
            Some(pack) => pack.push(record),
            None => packs.push(vec![record]),
        }
    }
    packs
}

/// Runs a passage with those of a pack that it reaches.
fn meet<L: Language>(
    bench: &Bench<'_, L>,
    passage: &Passage<'_, L>,
    pack: &mut [&mut Record],
) -> Result<()> {
    let present = pack
        .iter_mut()
        .filter(|it| it.is_live() && passage.reaches(it.number));
    let mut present = Vec::from_iter(present.map(|it| &mut **it));
    if present.is_empty() {
        return Ok(());
    }
    let names = Vec::from_iter(present.iter().map(|it| it.name.as_str()));
    let (verdict, cpu) = bench.mutate(passage, &names)?;
    let (share, half) = (cpu / present.len() as u32, present.len() / 2);
    for record in &mut present {
        record.cpu += share;
        record.cases += u64::from(record.last_case.replace(passage.serial) != Some(passage.serial));
    }
    match &mut present[..] {
        [record] if verdict.is_bad() => {
            record.kill = Some(Kill {
                verdict,
                language: L::NAME,
                tier: bench.core.tier(passage.tier).name.clone(),
                case: passage.subject.name.clone(),
            });
        }
        several @ [_, _, ..] if verdict != Verdict::Agree => {
            let (first, second) = several.split_at_mut(half);
            meet(bench, passage, first)?;
            meet(bench, passage, second)?;
        }
        _ => {}
    }
    for record in present {
        record.runs += 1;
        record.patience = record.patience.saturating_sub(share);
    }
    Ok(())
}

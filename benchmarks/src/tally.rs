//! What the benchmarks of every language count.
//!
//! The *swap test* exchanges one operator for another of its type, and sees whether the oracle's
//! observation changes. An operator for which it does is *live*: a wrong compilation of it would
//! probably be noticed.

use anyhow::Result;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;
use tierdiff::{Campaign, Language, Lineup, Setup, Tester};
use tierdiff_languages::observation::{Comparison, Doubt, Observation};

/// How many of something there were, and for how many of them something held.
#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    /// Those for which it held.
    pub hits: u64,
    /// All.
    pub total: u64,
}

impl Share {
    /// Adds one.
    pub fn count(&mut self, hit: bool) {
        self.hits += u64::from(hit);
        self.total += 1;
    }

    /// From 0 to 1.
    pub fn ratio(self) -> f64 {
        self.hits as f64 / self.total.max(1) as f64
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}%", 100.0 * self.ratio())
    }
}

/// What the swap test found of one generator, by a language's kinds of operator and forms of operand.
#[derive(Clone, Debug)]
pub struct Power<Kind, Form> {
    /// How many cases were looked at.
    pub cases: u64,
    /// Their operators that can be swapped and are not scaffolding.
    pub operators: u64,
    /// Their code, and the part that ran.
    pub executed: Share,
    /// The swaps, and those that were seen.
    pub seen: Share,
    /// The same by kind.
    pub by_kind: BTreeMap<Kind, Share>,
    /// The same for the operators that have an operand of each form.
    pub by_form: BTreeMap<Form, Share>,
}

impl<Kind, Form> Default for Power<Kind, Form> {
    fn default() -> Self {
        Power {
            cases: 0,
            operators: 0,
            executed: Share::default(),
            seen: Share::default(),
            by_kind: BTreeMap::new(),
            by_form: BTreeMap::new(),
        }
    }
}

impl<Kind: Ord, Form: Ord> Power<Kind, Form> {
    /// Adds one swap.
    pub fn count(&mut self, kind: Kind, forms: impl IntoIterator<Item = Form>, seen: bool) {
        self.seen.count(seen);
        self.by_kind.entry(kind).or_default().count(seen);
        for form in forms {
            self.by_form.entry(form).or_default().count(seen);
        }
    }

    /// Live operators in an average case.
    pub fn live_per_case(&self) -> f64 {
        self.seen.ratio() * self.operators as f64 / self.cases.max(1) as f64
    }
}

impl<Kind: fmt::Debug, Form: fmt::Debug> Power<Kind, Form> {
    /// Prints the swaps by kind and by form.
    pub fn print_breakdown(&self) {
        fn table(heading: &str, rows: &BTreeMap<impl fmt::Debug, Share>) {
            println!("\n| {heading} | swaps | seen |\n|---|--:|--:|");
            for (key, share) in rows {
                println!("| {key:?} | {} | {share} |", share.total);
            }
        }
        table("class of operator", &self.by_kind);
        table("form of operand", &self.by_form);
    }
}

/// Whether a swap shows. A run that no longer ends would be noticed; one that has lost its one
/// meaning might not be.
pub fn is_seen(before: &Observation, after: &Observation) -> bool {
    match before.compare(after) {
        Comparison::Same => false,
        Comparison::Differs(_) => true,
        Comparison::Inconclusive(doubt) => doubt == Doubt::StepLimit,
    }
}

/// How fast cases are checked.
pub struct Rate {
    /// Cases per CPU-second of all processes.
    pub cases: f64,
    /// The share of that time which the tiers took.
    pub engine_share: f64,
}

impl Rate {
    /// That of a real campaign with one job, folder and all.
    pub fn of_campaign<L: Language>(
        engine: &str,
        seed: u64,
        time: Duration,
        setup: &Setup,
    ) -> Result<Rate> {
        let lineup = Lineup::new(vec![Tester::<L>::open(&engine.parse()?, setup)?]);
        let scratch = tempfile::tempdir()?;
        let mut campaign = Campaign::new(seed);
        campaign.time = Some(time);
        campaign.jobs = 1;
        campaign.out = Some(scratch.path().into());
        let summary = campaign.run(&setup.host, &[&lineup], &mut |_| {})?;
        let done = summary.totals.finished;
        let in_tiers: f64 = done.tiers.iter().map(|tier| tier.cpu_seconds).sum();
        Ok(Rate {
            cases: done.case_count() as f64 / done.cpu_seconds,
            engine_share: in_tiers / done.cpu_seconds,
        })
    }
}

/// The middle one of some values.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// The geometric mean of some values.
pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

//! Many small patterns, each with subjects that are derived from it.
//!
//! The oracle runs while a case is made. It keeps the share of matches near a half, and throws out
//! the searches that backtrack so much that an engine might give up on them.

mod alphabet;
mod pattern;
mod subject;
mod swarm;

use crate::choices::Choices;
use alphabet::Alphabet;
use arbitrary::Unstructured;
use serde::Serialize;
use std::collections::BTreeSet;
use swarm::Swarm;
use tierdiff_languages::regex::{Case, Feature, Flags, Kernel, Method, Regex, Search, splits_pair};
use tierdiff_oracles::regex::find;

const SWARMS: usize = 12;
const PATTERNS_PER_SWARM: usize = 8;
const SEARCHES_PER_PATTERN: usize = 8;
/// Far below the million steps at which JavaScriptCore answers "no match".
const MOST_STEPS: u64 = 5_000;

/// What the generator may use.
#[derive(Clone, Debug, Serialize)]
pub struct Options {
    /// The additions to ES2015.
    pub features: BTreeSet<Feature>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            features: Feature::ALL.into(),
        }
    }
}

/// The case that these choices stand for.
pub fn generate(bytes: &mut Unstructured<'_>, options: &Options) -> Case {
    let choices = &mut Choices(bytes);
    let (mut kernels, mut surplus) = (Vec::new(), 0);
    for _ in 0..SWARMS {
        let swarm = Swarm::draw(choices, options);
        for _ in 0..PATTERNS_PER_SWARM {
            if kernels.is_empty() || !choices.are_spent() {
                kernels.push(kernel(choices, &swarm, &mut surplus));
            }
        }
    }
    Case { kernels }
}

/// `surplus` is how many more of the case's searches match than do not.
fn kernel(choices: &mut Choices, swarm: &Swarm, surplus: &mut i32) -> Kernel {
    let flags = swarm.flags(choices);
    let alphabet = Alphabet::draw(choices, swarm.theme, flags);
    let regex = pattern::build(choices, swarm, &alphabet, flags);
    let odd_spelling = choices.percent(5);
    let source = regex.spelled(&mut || {
        if odd_spelling {
            choices.below(5) as u32
        } else {
            0
        }
    });

    let mut searches: Vec<Search> = Vec::with_capacity(SEARCHES_PER_PATTERN);
    let mut spare_tries = SEARCHES_PER_PATTERN / 2;
    while searches.len() < SEARCHES_PER_PATTERN {
        // A match shows more than a miss does, so there may be a few more of those.
        let wants_match = *surplus < (searches.len() % 2 * 64) as i32;
        let search = subject::search(choices, &regex, &alphabet, wants_match);
        let matches = outcome(&regex, &search).filter(|_| !searches.contains(&search));
        match matches {
            Some(matches) if spare_tries == 0 || matches == wants_match => {
                *surplus += if matches { 1 } else { -1 };
                searches.push(search);
            }
            _ if spare_tries == 0 => break,
            _ => spare_tries -= 1,
        }
    }
    for search in searches
        .iter_mut()
        .filter(|_| choices.percent(swarm.test_chance))
    {
        search.method = Method::Test;
    }
    Kernel {
        source: source.encode_utf16().collect(),
        flags,
        searches,
    }
}

/// Whether a search matches, if every engine must agree on that.
fn outcome(regex: &Regex, search: &Search) -> Option<bool> {
    let start = search.start(regex.flags());
    if regex.flags().has(Flags::UNICODE) && splits_pair(&search.subject, start) {
        return None;
    }
    let found = find(regex, &search.subject, start, &mut { MOST_STEPS });
    found.ok().map(|found| found.is_some())
}

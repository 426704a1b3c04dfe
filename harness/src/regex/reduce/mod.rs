//! Reduction to one search, with the least pattern, flags and subject.
//!
//! Searches do not affect each other, so one test tries every edit at once, each as a kernel of its
//! own, and the smallest that still fails is the next to be edited.

mod edits;
mod shape;
mod size;
mod subjects;

use super::{Regex, expect};
use crate::Trial;
use crate::minimize::{Clue, Edits, Keeps, Lead, Pass, Reducer, Shape, Size, Subject};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use tierdiff_languages::regex::script::{long_form, short_form};
use tierdiff_languages::regex::{Case, Kernel, Search};

/// The most searches in one experiment.
const MOST_SEARCHES: usize = 4000;
/// The most code units of patterns and subjects in one.
const MOST_UNITS: usize = 1 << 19;
/// How often an experiment that does not finish is halved.
const MOST_SPLITS: u32 = 3;

pub struct RegexReducer;

type Prepared<'a> = Result<Option<Box<dyn Edits<Regex> + 'a>>>;

impl Reducer<Regex> for RegexReducer {
    const PASSES: &[Pass<Regex>] = &[
        Pass {
            combines: false,
            keeps: Keeps::Symptom,
            prepare: all_at_once,
        },
        Pass {
            combines: true,
            keeps: Keeps::Symptom,
            prepare: removal,
        },
        Pass {
            combines: false,
            keeps: Keeps::Symptom,
            prepare: one_by_one,
        },
    ];

    fn plain(case: &Case) -> Result<Case> {
        let mut case = case.clone();
        for search in case
            .kernels
            .iter_mut()
            .flat_map(|kernel| &mut kernel.searches)
        {
            search.claim = None;
        }
        Ok(case)
    }

    fn size(case: &Case) -> Size {
        let sizes = case
            .kernels
            .iter()
            .map(|kernel| size::with_searches(size::of_pattern(kernel), &kernel.searches));
        sizes.fold([0; 3], |sum, size| {
            std::array::from_fn(|part| sum[part] + size[part])
        })
    }

    fn fingerprint(case: &Case) -> u64 {
        let mut hasher = fnv::FnvHasher::default();
        case.hash(&mut hasher);
        hasher.finish()
    }

    fn shape(case: &Case) -> Shape {
        shape::of(case)
    }

    /// A shape has only the foremost construct among its operators.
    fn operators(case: &Case) -> BTreeSet<String> {
        shape::of(case)
            .needs
            .into_iter()
            .map(String::from)
            .collect()
    }

    /// The edits already turn each construct into the plainest that still fails.
    fn variants(_: &Case, _: usize) -> Option<Vec<Case>> {
        None
    }

    /// One for each pattern that goes wrong.
    fn leads(trial: &Trial<Regex>, clues: &[Clue]) -> Vec<Lead> {
        let mut seen = HashSet::new();
        let lead = |clue: &Clue| {
            let place = place_of(&trial.program, clue);
            let instructions = match place {
                Some((kernel, search)) => shape::traits(kernel, search),
                None => shape::of(&trial.program).needs,
            };
            let is_first = seen.insert((place.map(|place| &place.0.source), clue.symptom.clone()));
            is_first.then(|| Lead {
                clue: clue.clone(),
                instructions,
            })
        };
        clues.iter().filter_map(lead).collect()
    }

    fn print(trial: &Trial<Regex>, extension: &str) -> Result<Vec<u8>> {
        ensure!(extension == "js", "a regex case is written as .js");
        Ok(one_line(trial)
            .unwrap_or_else(|| long_form(&trial.case).0)
            .into())
    }

    fn text_extension(_: &Case) -> &'static str {
        "js"
    }
}

/// The short form, for a case of one search that has a result to state.
pub fn one_line(trial: &Trial<Regex>) -> Option<String> {
    let (kernel, search) = only_search(&trial.case).filter(|(kernel, _)| kernel.regex().is_ok())?;
    let result = expect::results(trial.reference.observation()?).next()?;
    Some(short_form(kernel, search, result) + "\n")
}

fn only_search(case: &Case) -> Option<(&Kernel, &Search)> {
    match &case.kernels[..] {
        [kernel] if kernel.searches.len() == 1 => Some((kernel, &kernel.searches[0])),
        _ => None,
    }
}

fn place_of<'a>(case: &'a Case, clue: &Clue) -> Option<(&'a Kernel, &'a Search)> {
    case.searches().nth(clue.difference.as_ref()?.step)
}

fn alone(kernel: &Kernel, search: &Search) -> Kernel {
    Kernel {
        source: kernel.source.clone(),
        flags: kernel.flags,
        searches: vec![search.clone()],
    }
}

/// Whole cases, best first.
struct Candidates(Vec<Case>);

impl Edits<Regex> for Candidates {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn apply(&self, edits: Range<usize>) -> Option<Case> {
        self.0.get(edits.start).cloned()
    }
}

/// Shrinks the wrong search as far as experiments lead. It needs a check that says which searches
/// are wrong.
fn all_at_once<'a>(subject: &'a Subject<'a, Regex>, part: usize) -> Prepared<'a> {
    let specimen = subject.specimen;
    let place = specimen
        .clue
        .as_ref()
        .and_then(|clue| place_of(&specimen.case, clue));
    let (0, Some((kernel, search))) = (part, place) else {
        return Ok(None);
    };
    // Other subjects can lead to another bug, so they wait until the pattern needs all that it has.
    let reaches = &subjects::REACHES[..if subject.symptom.is_some() { 2 } else { 3 }];
    let mut trail = vec![
        Case::from(kernel.clone()),
        Case::from(alone(kernel, search)),
    ];
    'shrinking: loop {
        let best = trail.last().expect("it starts with two");
        for &reach in reaches {
            if let Some(smaller) = smallest_failing(subject, &best.kernels[0], reach)? {
                trail.push(smaller.into());
                continue 'shrinking;
            }
        }
        trail.reverse();
        return Ok(Some(Box::new(Candidates(trail))));
    }
}

/// Tries each edit of a kernel that has one search, with each subject that `reach` gives.
fn smallest_failing(
    subject: &Subject<'_, Regex>,
    best: &Kernel,
    reach: subjects::Reach,
) -> Result<Option<Kernel>> {
    let bound = size::with_searches(size::of_pattern(best), &best.searches);
    let allowance = 2 * subject.specimen.trial.steps.min(100_000) + 10_000;
    let (mut experiment, mut count, mut units) = (Vec::new(), 0, 0);
    for mut kernel in edits::of(best) {
        let (regex, pattern_size) = (kernel.regex(), size::of_pattern(&kernel));
        let mut searches = reach(&kernel);
        searches.retain(|search| {
            let size = size::with_searches(pattern_size, std::slice::from_ref(search));
            let is_settled = |regex| expect::settle(regex, search, &mut { allowance }).is_ok();
            let has_room = count < MOST_SEARCHES && units < MOST_UNITS;
            let is_kept = has_room && size < bound && regex.as_ref().map_or(true, is_settled);
            if is_kept {
                count += 1;
                units += kernel.source.len() + search.subject.len();
            }
            is_kept
        });
        kernel.searches = searches;
        experiment.extend(Some(kernel).filter(|kernel| !kernel.searches.is_empty()));
    }
    let wrong = wrong_searches(subject, &experiment, MOST_SPLITS)?;
    Ok(wrong
        .into_iter()
        .min_by_key(|kernel| size::with_searches(size::of_pattern(kernel), &kernel.searches)))
}

/// Some of the searches that go wrong, each alone. A crash or a timeout hides them all, so the
/// kernels are then tried in halves.
fn wrong_searches(
    subject: &Subject<'_, Regex>,
    kernels: &[Kernel],
    splits: u32,
) -> Result<Vec<Kernel>> {
    if kernels.is_empty() {
        return Ok(Vec::new());
    }
    let case = Case {
        kernels: kernels.to_vec(),
    };
    let clues = (subject.experiment)(case.clone())?.unwrap_or_default();
    if splits > 0 && clues.iter().any(|clue| clue.symptom.is_fatal()) {
        let (first, second) = kernels.split_at(kernels.len() / 2);
        let wrong = wrong_searches(subject, first, splits - 1)?;
        return if wrong.is_empty() {
            wrong_searches(subject, second, splits - 1)
        } else {
            Ok(wrong)
        };
    }
    let places = clues.iter().filter_map(|clue| place_of(&case, clue));
    Ok(places
        .map(|(kernel, search)| alone(kernel, search))
        .collect())
}

/// Drops searches, for a failure that has no place or needs several of them.
struct Removal<'a>(&'a Case);

fn removal<'a>(subject: &'a Subject<'a, Regex>, part: usize) -> Prepared<'a> {
    Ok((part == 0).then(|| Box::new(Removal(&subject.specimen.case)) as _))
}

impl Edits<Regex> for Removal<'_> {
    fn count(&self) -> usize {
        self.0.searches().count()
    }

    fn apply(&self, edits: Range<usize>) -> Option<Case> {
        let (mut case, mut positions) = (self.0.clone(), 0..);
        for kernel in &mut case.kernels {
            kernel.searches.retain(|_| {
                positions
                    .next()
                    .is_some_and(|position| !edits.contains(&position))
            });
        }
        case.kernels.retain(|kernel| !kernel.searches.is_empty());
        (!case.kernels.is_empty()).then_some(case)
    }
}

/// The same edits with a test for each: for crashes, timeouts and a check of the user's own.
fn one_by_one<'a>(subject: &'a Subject<'a, Regex>, part: usize) -> Prepared<'a> {
    const FEW_SEARCHES: usize = 4;
    let case = &subject.specimen.case;
    let has_place = subject
        .specimen
        .clue
        .as_ref()
        .is_some_and(|clue| place_of(case, clue).is_some());
    let is_done = has_place && only_search(case).is_some();
    let Some(kernel) = case
        .kernels
        .get(part)
        .filter(|_| !is_done && case.searches().count() <= FEW_SEARCHES)
    else {
        return Ok(None);
    };
    let with = |kernel| {
        let mut case = case.clone();
        case.kernels[part] = kernel;
        case
    };
    let mut candidates = Vec::from_iter(edits::of(kernel).map(with));
    candidates.sort_by_cached_key(RegexReducer::size);
    Ok(Some(Box::new(Candidates(candidates))))
}

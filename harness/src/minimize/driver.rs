//! The reduction loop.
//!
//! Passes take turns. One whose edits combine tries them all at once, then by halves, and so on.
//! In the first rounds each pass stops after a few tests, so that none works through a large case
//! edit by edit when another could have halved it.

use super::{Clue, Edits, Keeps, Pass, Reducer, Size, Subject};
use crate::{Language, Reference, Trial, lock};
use anyhow::Result;
use rayon::prelude::*;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex};

/// Into how many pieces a pass may cut its edits in the first round.
const FIRST_GRAIN: usize = 8;

/// A refused edit gets another try once the case is down to this share of its size at the time.
const SHARE_TO_RETRY: f64 = 0.6;

/// If this many operators all fail in one place, the bug is in none of them. Two may well have a
/// bug each.
const ALIKE_TO_BE_INCIDENTAL: usize = 3;
const MAX_SIZE_TO_VARY: usize = 40;

/// What a candidate has to do in order to be kept.
pub trait Check<L: Language>: Sync {
    /// Makes a candidate ready to run, unless it is less well defined than `best`, or takes much
    /// longer to end.
    fn admit(&self, case: L::Case, best: &Trial<L>) -> Result<Option<Arc<Trial<L>>>>;

    /// The differences, if it fails. There are none if the check cannot tell where they are.
    fn test(&self, trial: &Arc<Trial<L>>) -> Result<Option<Vec<Clue>>>;
}

/// How many of the oracle's steps a candidate may take. An edit can make a loop endless.
pub(super) fn allowance<L: Language>(best: &Trial<L>) -> Option<u64> {
    Some(match best.reference {
        Reference::Oracle(_) => 2 * best.steps + 100_000,
        _ => best.steps.max(100_000),
    })
}

/// A failing case.
pub struct Specimen<L: Language> {
    /// The case, as [`Reducer::plain`] gives it.
    pub case: L::Case,
    /// The same, as it ran.
    pub trial: Arc<Trial<L>>,
    /// The failure that is being followed, if the check can point to one.
    pub clue: Option<Clue>,
}

impl<L: Language> Clone for Specimen<L> {
    fn clone(&self) -> Self {
        Specimen {
            case: self.case.clone(),
            trial: self.trial.clone(),
            clue: self.clue.clone(),
        }
    }
}

/// A reduction under way.
pub struct Minimizer<'a, L: Language> {
    check: &'a dyn Check<L>,
    best: Arc<Specimen<L>>,
    size: Size,
    /// What each tested case showed, by its fingerprint.
    tested: Mutex<HashMap<u64, Option<Vec<Clue>>>>,
    /// The size of the case at which each edit was refused, by its key.
    refused: Mutex<HashMap<u64, usize>>,
    /// How many candidates are tested at a time, on rayon's current pool if more than one. The
    /// result does not depend on it.
    pub jobs: usize,
    /// Whether one symptom may give way to another.
    seeks_cause: bool,
}

type Failure<L> = (Arc<Trial<L>>, Vec<Clue>);

/// Told of each step: the new best case, or `None` if some candidates have been refused.
type Observer<'a, L> = dyn FnMut(Option<&Specimen<L>>) -> Result<ControlFlow<()>> + 'a;

impl<'a, L: Language> Minimizer<'a, L> {
    /// Starts from a case that is known to fail.
    pub fn new(check: &'a dyn Check<L>, specimen: Specimen<L>) -> Self {
        Minimizer {
            check,
            size: L::Reducer::size(&specimen.case),
            best: Arc::new(specimen),
            tested: Mutex::default(),
            refused: Mutex::default(),
            jobs: 1,
            seeks_cause: false,
        }
    }

    /// The smallest failing case so far.
    pub fn best(&self) -> &Arc<Specimen<L>> {
        &self.best
    }

    /// How many cases have been tested, experiments included.
    pub fn tests(&self) -> usize {
        lock(&self.tested).len()
    }

    /// Runs the language's first pass alone, and says whether it got anywhere.
    pub fn first_pass(&mut self) -> Result<bool> {
        let before = self.size;
        let go_on = &mut |_: Option<&Specimen<L>>| Ok(ControlFlow::Continue(()));
        let _ = self.pass(&L::Reducer::PASSES[0], FIRST_GRAIN, go_on)?;
        Ok(self.size < before)
    }

    /// Goes on until no edit of any pass is accepted, or until `observer` says to stop.
    pub fn run(&mut self, observer: &mut Observer<'_, L>) -> Result<()> {
        let (mut grain, mut is_finishing) = (FIRST_GRAIN, false);
        loop {
            let before = self.size;
            let mut exhaustive = true;
            let last = if is_finishing {
                L::Reducer::LAST_PASSES
            } else {
                &[]
            };
            for pass in last.iter().chain(L::Reducer::PASSES) {
                match self.pass(pass, grain, observer)? {
                    ControlFlow::Continue(tried_all) => exhaustive &= tried_all,
                    ControlFlow::Break(()) => return Ok(()),
                }
            }
            if exhaustive && self.size == before {
                if is_finishing || L::Reducer::LAST_PASSES.is_empty() {
                    return Ok(());
                }
                is_finishing = true;
            }
            // While the case shrinks fast, coarse edits still pay.
            if self.size[0] * 4 > before[0] * 3 {
                grain = grain.saturating_mul(4);
            }
        }
    }

    /// Goes on from a minimal case to the one that stands for its bug, which may fail in another
    /// way: a false trap gives way to the wrong divisor behind it, and an operator that might as
    /// well be any other to the first of those.
    pub fn seek_cause(&mut self, observer: &mut Observer<'_, L>) -> Result<()> {
        self.seeks_cause = true;
        lock(&self.refused).clear();
        self.run(observer)?;
        let mut position = 0;
        while let Some(variants) = L::Reducer::variants(&self.best.case, position)
            && self.size[0] <= MAX_SIZE_TO_VARY
            && observer(None)?.is_continue()
        {
            let keeps = Keeps::Place;
            let accepted = variants
                .into_iter()
                .filter_map(|case| self.accept(case, keeps).transpose());
            let mut accepted = accepted
                .take(ALIKE_TO_BE_INCIDENTAL)
                .collect::<Result<Vec<_>>>()?;
            if accepted.len() == ALIKE_TO_BE_INCIDENTAL {
                self.best = Arc::new(accepted.swap_remove(0));
            }
            position += 1;
        }
        self.run(observer)
    }

    /// Says whether it got down to trying every edit by itself.
    fn pass(
        &mut self,
        pass: &Pass<L>,
        grain: usize,
        observer: &mut Observer<'_, L>,
    ) -> Result<ControlFlow<(), bool>> {
        let mut tried_all = true;
        let mut cursor = Cursor::new(0);
        loop {
            let best = self.best.clone();
            let experiment = |case| Ok(self.test(case)?.map(|(_, clues)| clues));
            let subject = Subject {
                specimen: &best,
                experiment: &experiment,
                symptom: best
                    .clue
                    .as_ref()
                    .map(|clue| &clue.symptom)
                    .filter(|_| !self.seeks_cause),
            };
            let Some(edits) = (pass.prepare)(&subject, cursor.part)? else {
                return Ok(ControlFlow::Continue(tried_all));
            };
            let found = loop {
                let Some(ranges) = cursor.next(edits.count(), pass.combines, grain, self.jobs)
                else {
                    break None;
                };
                if let Some((range, smaller)) = self.first_accepted(&*edits, ranges, pass.keeps)? {
                    // The edits that were made are gone, so the next ones have taken their numbers.
                    cursor.index = range.start;
                    break Some(smaller);
                }
                if observer(None)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            };
            drop(edits);
            match found {
                Some(smaller) => {
                    self.size = L::Reducer::size(&smaller.case);
                    self.best = Arc::new(smaller);
                    if observer(Some(&self.best))?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                None => {
                    tried_all &= cursor.tried_all;
                    cursor = Cursor::new(cursor.part + 1);
                }
            }
        }
    }

    fn first_accepted(
        &self,
        edits: &dyn Edits<L>,
        ranges: Vec<Range<usize>>,
        keeps: Keeps,
    ) -> Result<Option<(Range<usize>, Specimen<L>)>> {
        let key = |range: &Range<usize>| edits.key(range.start).filter(|_| range.len() == 1);
        let is_due = |range: &Range<usize>| {
            let size = key(range).and_then(|key| lock(&self.refused).get(&key).copied());
            size.is_none_or(|size| self.size[0] as f64 <= size as f64 * SHARE_TO_RETRY)
        };
        let mut seen = Vec::new();
        let candidates = ranges.into_iter().filter(is_due).filter_map(|range| {
            let case = edits
                .apply(range.clone())
                .filter(|case| L::Reducer::size(case) < self.size)?;
            let fingerprint = L::Reducer::fingerprint(&case);
            let is_new = !seen.contains(&fingerprint);
            seen.push(fingerprint);
            is_new.then_some((range, case))
        });
        let candidates: Vec<_> = candidates.collect();
        let tried: Vec<_> = candidates.iter().map(|(range, _)| range.clone()).collect();
        let accept = |(range, case): (Range<usize>, L::Case)| {
            let accepted = self.accept(case, keeps).transpose()?;
            Some(accepted.map(|specimen| (range, specimen)))
        };
        let found = match self.jobs {
            1 => candidates.into_iter().find_map(accept),
            _ => candidates.into_par_iter().find_map_first(accept),
        }
        .transpose()?;
        let accepted = found.as_ref().map(|(range, _)| range);
        let refused = tried.iter().take_while(|&range| Some(range) != accepted);
        lock(&self.refused).extend(refused.filter_map(key).map(|key| (key, self.size[0])));
        Ok(found)
    }

    fn accept(&self, case: L::Case, keeps: Keeps) -> Result<Option<Specimen<L>>> {
        let Some((trial, clues)) = self.test(case.clone())? else {
            return Ok(None);
        };
        let keeps = if self.seeks_cause && keeps == Keeps::Symptom {
            Keeps::Nothing
        } else {
            keeps
        };
        let clue = match &self.best.clue {
            Some(clue) => match clue.successor(&clues, keeps) {
                Some(successor) => Some(successor.clone()),
                None => return Ok(None),
            },
            None => None,
        };
        Ok(Some(Specimen { case, trial, clue }))
    }

    fn test(&self, case: L::Case) -> Result<Option<Failure<L>>> {
        let fingerprint = L::Reducer::fingerprint(&case);
        let known = lock(&self.tested).get(&fingerprint).cloned();
        if matches!(known, Some(None)) {
            return Ok(None);
        }
        let Some(trial) = self.check.admit(case, &self.best.trial)? else {
            return Ok(None);
        };
        let clues = match known {
            Some(clues) => clues,
            None => self.check.test(&trial)?,
        };
        lock(&self.tested).insert(fingerprint, clues.clone());
        Ok(clues.map(|clues| (trial, clues)))
    }
}

/// How far a pass has got in one part of a case.
struct Cursor {
    part: usize,
    /// How many edits are tried at once; 0 before the first.
    chunk: usize,
    index: usize,
    tried_all: bool,
}

impl Cursor {
    fn new(part: usize) -> Cursor {
        Cursor {
            part,
            chunk: 0,
            index: 0,
            tried_all: true,
        }
    }

    /// The next few ranges of edits to try, out of `count`.
    fn next(
        &mut self,
        count: usize,
        combines: bool,
        grain: usize,
        jobs: usize,
    ) -> Option<Vec<Range<usize>>> {
        if self.chunk == 0 {
            self.chunk = if combines { count.max(1) } else { 1 };
        }
        let end = if combines { count } else { count.min(grain) };
        if self.index >= end {
            let finer = self.chunk.min(count).div_ceil(2);
            if self.chunk == 1 || count <= 1 || count > finer.saturating_mul(grain) {
                self.tried_all = count <= 1 || (self.chunk == 1 && end == count);
                return None;
            }
            (self.chunk, self.index) = (finer, 0);
        }
        let starts = (self.index..end).step_by(self.chunk).take(jobs);
        let ranges: Vec<_> = starts
            .map(|start| start..end.min(start + self.chunk))
            .collect();
        self.index = ranges.last()?.end;
        Some(ranges)
    }
}

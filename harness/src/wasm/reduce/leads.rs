//! Telling apart the wrong results of one case, with no further run of the engine.

use super::shape;
use super::trace::{Event, Trace};
use crate::Trial;
use crate::minimize::{Clue, Lead, Symptom};
use crate::wasm::Wasm;
use std::collections::{BTreeSet, HashSet};
use tierdiff_languages::observation::Place;
use tierdiff_languages::wasm::Step;

pub fn in_trial(trial: &Trial<Wasm>, clues: &[Clue]) -> Vec<Lead> {
    let modules = || {
        trial
            .program
            .binaries()
            .filter_map(|binary| binary.module().ok())
    };
    let functions = || modules().flat_map(|module| &module.functions);
    let anywhere = |clue: &Clue| Lead {
        clue: clue.clone(),
        instructions: functions()
            .flat_map(|function| &function.body)
            .filter_map(shape::name)
            .collect(),
    };
    let (placed, unplaced): (Vec<_>, Vec<_>) =
        clues.iter().partition(|clue| clue.difference.is_some());
    let mut leads: Vec<_> = unplaced.into_iter().map(anywhere).collect();
    if let Some(first) = placed.first() {
        let trace = trial
            .program
            .binaries()
            .next_back()
            .and_then(|binary| Trace::record(trial, binary));
        let traced = trace
            .map(|trace| causes(&trace, trial, &placed))
            .unwrap_or_default();
        leads.extend(traced.is_empty().then(|| anywhere(first)));
        leads.extend(traced);
    }
    leads
}

fn step_of(clue: &Clue) -> usize {
    clue.difference
        .as_ref()
        .map_or(0, |difference| difference.step)
}

fn word_of(clue: &Clue) -> Option<u64> {
    match clue.place()? {
        Place::Word(word) => Some(word),
        _ => None,
    }
}

fn causes(trace: &Trace<'_>, trial: &Trial<Wasm>, clues: &[&Clue]) -> Vec<Lead> {
    let words = BTreeSet::from_iter(clues.iter().filter_map(|clue| word_of(clue)));
    let words = Vec::from_iter(words);
    let writers = trace.writers(&words);
    let step_name = |event: usize| trial.program.steps[trace.step_of(event)].to_string();
    let derailed: HashSet<_> = clues
        .iter()
        .filter(|clue| clue.symptom.derails())
        .map(|clue| &clue.step)
        .collect();
    let reads_wrong_word = |event: &Event| {
        let [read, _] = trace.accesses(event);
        let first = words.partition_point(|&word| word + 8 <= read.start);
        !read.is_empty() && words.get(first).is_some_and(|&word| word < read.end)
    };

    let mut found = Vec::new();
    for &clue in clues {
        let mut clue = clue.clone();
        let (step, span) = (step_of(&clue), trace.span(step_of(&clue)));
        let culprit = match word_of(&clue) {
            // A word that the oracle never wrote has no code to go back to.
            Some(word) => match writers.get(&word) {
                Some(&writer) if !derailed.contains(&step_name(writer)) => Some(writer),
                _ => continue,
            },
            // The first store that a false trap prevented is the nearest thing to it.
            None if clue.symptom.derails() => {
                let prevented = writers
                    .iter()
                    .filter(|&(_, &writer)| step_name(writer) == clue.step);
                let first = prevented.min_by_key(|&(&word, &writer)| (writer, word));
                clue.aftermath = first
                    .filter(|_| clue.symptom == Symptom::FalseTrap)
                    .map(|(&word, _)| Place::Word(word));
                trace.culprit(&clue)
            }
            None if derailed.contains(&clue.step)
                || trace.events[span.clone()].iter().any(reads_wrong_word) =>
            {
                continue;
            }
            // So is the final value of a global, as a rule, when other things are wrong.
            None if matches!(trial.program.steps.get(step), Some(Step::ReadGlobal { .. }))
                && !words.is_empty() =>
            {
                continue;
            }
            None => trace.culprit(&clue),
        };
        found.push((culprit, clue, span));
    }

    // One instruction that is wrong on several lanes, or in several rounds, is one lead.
    found.sort_by_key(|&(culprit, ..)| culprit);
    let mut sites = HashSet::new();
    found.retain(|(culprit, clue, _)| {
        let site =
            culprit.map(|event| (trace.events[event].function, trace.events[event].position));
        sites.insert((site, site.is_none().then(|| clue.step.clone())))
    });
    let lead = |(culprit, clue, span): (Option<usize>, Clue, _)| {
        let name = |event| shape::name(trace.instr(event));
        let instructions = match culprit.and_then(|event| trace.slice(event)) {
            Some(slice) => slice.events(trace).filter_map(name).collect(),
            None => <[Event]>::iter(&trace.events[span])
                .filter_map(name)
                .collect(),
        };
        Lead { clue, instructions }
    };
    found.into_iter().map(lead).collect()
}

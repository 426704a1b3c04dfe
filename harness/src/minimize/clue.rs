//! How a case fails, in terms that still apply after it has been edited.

use crate::{Judgement, Language, Trial, Verdict};
use std::fmt;
use tierdiff_languages::observation::{Difference, Observation, Outcome, Place};

/// The kind of a failure. A reduction never goes from one to another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symptom {
    /// A result, a global, a word of memory or a host call is wrong.
    WrongValue,
    /// The tier trapped and should not have.
    FalseTrap,
    /// The tier should have trapped.
    MissingTrap,
    /// A step ended in some other wrong way, such as by the wrong trap.
    WrongOutcome,
    /// The tier died with these words, less their numbers.
    Crash(String),
    /// The tier did not finish.
    Timeout,
}

impl Symptom {
    /// Whether a step ends so wrongly that the values after it are bound to be wrong too.
    pub fn derails(&self) -> bool {
        *self != Symptom::WrongValue
    }

    /// Whether the tier gave no answer at all.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::Crash(_) | Self::Timeout)
    }

    /// The one that displays so. A crash comes without its words.
    pub(super) fn named(name: &str) -> Option<Symptom> {
        use Symptom::*;
        let all = [
            WrongValue,
            FalseTrap,
            MissingTrap,
            WrongOutcome,
            Crash(String::new()),
            Timeout,
        ];
        all.into_iter().find(|symptom| symptom.to_string() == name)
    }

    fn of(difference: &Difference, runs: [&Observation; 2]) -> Symptom {
        let traps = runs.map(|run| {
            let outcome = run.events.get(difference.step).map(|event| &event.outcome);
            matches!(outcome, Some(Outcome::Trap(_) | Outcome::Thrown(_)))
        });
        match (difference.place, traps) {
            (Place::Outcome, [false, true]) => Symptom::FalseTrap,
            (Place::Outcome, [true, false]) => Symptom::MissingTrap,
            (Place::Outcome, _) => Symptom::WrongOutcome,
            _ => Symptom::WrongValue,
        }
    }

    /// Addresses, indices and ids change from case to case, and long messages quote the case.
    fn crash(last_words: &str) -> Symptom {
        let words = last_words.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words = words.filter(|word| !word.is_empty() && !word.contains(char::is_numeric));
        Symptom::Crash(words.take(16).collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WrongValue => "wrong",
            Self::FalseTrap => "false-trap",
            Self::MissingTrap => "missing-trap",
            Self::WrongOutcome => "wrong-outcome",
            Self::Crash(_) => "crash",
            Self::Timeout => "timeout",
        })
    }
}

/// One sign of a failure.
#[derive(Clone, Debug)]
pub struct Clue {
    /// Its kind.
    pub symptom: Symptom,
    /// The name of its step, which unlike the step's position survives edits. A crash has none.
    pub step: String,
    /// Where it is, and what was expected and seen; `None` for a crash or a timeout.
    pub difference: Option<Difference>,
    /// For a step that ended early: the first thing that it left undone, if that is known.
    pub aftermath: Option<Place>,
}

/// How closely a candidate must keep to the failure, so that it does not slip into another bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeps {
    /// The same wrong value for the same right one. This is for edits that change no value but
    /// could hand the code to another part of the compiler.
    Value,
    /// That, or a difference in the same place.
    Place,
    /// Either, or else the same symptom anywhere.
    Symptom,
    /// Any failure. This is for a case that is minimal already, and so has only one bug.
    Nothing,
}

impl Clue {
    /// The clues in a judgement, which has none unless its verdict is bad.
    pub fn all_in<L: Language>(trial: &Trial<L>, judgement: &Judgement<L>) -> Vec<Clue> {
        let nowhere = |symptom| {
            let (step, difference) = (String::new(), None);
            vec![Clue {
                symptom,
                step,
                difference,
                aftermath: None,
            }]
        };
        let runs = trial
            .reference
            .observation()
            .zip(judgement.ending.observation());
        match (judgement.verdict, runs) {
            (Verdict::Crash, _) => nowhere(Symptom::crash(&judgement.ending.to_string())),
            (Verdict::Timeout, _) => nowhere(Symptom::Timeout),
            (Verdict::Wrong, Some(runs)) => {
                let clue = |difference: &Difference| Clue {
                    symptom: Symptom::of(difference, runs.into()),
                    step: L::describe_step(trial, difference.step),
                    difference: Some(difference.clone()),
                    aftermath: None,
                };
                judgement.differences.iter().map(clue).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The part of its step's event that differs.
    pub fn place(&self) -> Option<Place> {
        self.difference.as_ref().map(|difference| difference.place)
    }

    /// Whether both are the same kind of failure in the same place.
    pub fn coincides_with(&self, other: &Clue) -> bool {
        (&self.symptom, &self.step, self.place()) == (&other.symptom, &other.step, other.place())
    }

    fn values(&self) -> Option<(&str, &str)> {
        let difference = self.difference.as_ref()?;
        Some((&difference.expected, &difference.actual))
    }

    /// The one among a candidate's clues that carries this failure on, if any does.
    pub(super) fn successor<'a>(&self, clues: &'a [Clue], keeps: Keeps) -> Option<&'a Clue> {
        let alike = || clues.iter().filter(|clue| clue.symptom == self.symptom);
        let same_values = |clue: &&Clue| clue.values() == self.values();
        let in_place = || alike().filter(|clue| clue.coincides_with(self));
        let closest = in_place()
            .find(same_values)
            .or_else(|| alike().find(same_values));
        if closest.is_some() || keeps == Keeps::Value {
            return closest;
        }
        if keeps == Keeps::Nothing {
            return clues.first();
        }
        let follows_from_another =
            !self.symptom.derails() && clues.iter().any(|c| c.symptom.derails());
        let anywhere = keeps == Keeps::Symptom && !follows_from_another;
        in_place().next().or_else(|| alike().find(|_| anywhere))
    }
}

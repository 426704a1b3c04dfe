//! Expressions whose values are known, and how they grow.

use super::exits::Exits;
use super::function::{Builder, WARM_LANES};
use super::idiom::{Hole, Idiom, Sort};
use super::values::{BOOLEAN, NUMBER, STRING, kind, literal};
use std::rc::Rc;
use tierdiff_oracles::js::Value;

/// How often a step is drawn before a poor one is put up with.
const TRIES: usize = 6;

/// An expression without effects.
#[derive(Clone)]
pub(super) struct Term {
    /// It needs no parentheses as an operand.
    pub text: Rc<str>,
    /// Its value on each lane. A shorter list repeats, so a constant has just one.
    pub values: Rc<[Value]>,
    /// The lanes past the warm ones in which an operator gives a kind of value that it had not.
    pub surprises: u32,
    pub exits: Exits,
}

impl Term {
    pub fn new(text: &str, values: impl IntoIterator<Item = Value>) -> Self {
        Term {
            text: text.into(),
            values: values.into_iter().collect(),
            surprises: 0,
            exits: Exits::default(),
        }
    }

    pub fn constant(value: impl Into<Value>) -> Self {
        let value = value.into();
        Term::new(&literal(&value), [value])
    }

    /// The result of an operator, unless it has none on some lane.
    pub fn apply(
        text: &str,
        operands: &[&Term],
        mut on_lane: impl FnMut(usize) -> Option<Value>,
    ) -> Option<Self> {
        let lanes = operands.iter().map(|term| term.values.len()).max()?;
        let mut complete = true;
        let values = (0..lanes).map(|lane| {
            on_lane(lane).unwrap_or_else(|| {
                complete = false;
                Value::Undefined
            })
        });
        let mut term = Term::new(text, values);
        let seen = term.kinds();
        for (lane, value) in term.values.iter().enumerate().skip(WARM_LANES) {
            term.surprises |= u32::from(kind(value) & seen == 0) << lane;
        }
        term.surprises = operands
            .iter()
            .fold(term.surprises, |all, term| all | term.surprises);
        term.exits.certain = operands.iter().map(|term| term.exits.total()).sum();
        complete.then_some(term)
    }

    pub fn on(&self, lane: usize) -> &Value {
        &self.values[lane % self.values.len()]
    }

    pub fn warm(&self) -> &[Value] {
        &self.values[..self.values.len().min(WARM_LANES)]
    }

    /// The kinds of value that it has while warming up.
    pub fn kinds(&self) -> u16 {
        self.warm()
            .iter()
            .fold(0, |kinds, value| kinds | kind(value))
    }

    /// The hole that suits it.
    fn hole(&self) -> Hole {
        match self.kinds() {
            BOOLEAN => Hole::Test,
            STRING => Hole::String,
            kinds if kinds & !NUMBER == 0 => Hole::Number,
            _ => Hole::Any,
        }
    }

    /// How many different values it has.
    fn variety(&self) -> usize {
        let values = self.warm();
        let is_new = |&lane: &usize| {
            !values[..lane]
                .iter()
                .any(|earlier| earlier.same_value(&values[lane]))
        };
        (0..values.len()).filter(is_new).count()
    }

    /// Whether a wrong value of this operand would be likely to change it.
    fn shows(&self, operand: &Term) -> bool {
        let wanted = if self.kinds() == BOOLEAN { 2 } else { 4 };
        let is_copy = (0..WARM_LANES).all(|lane| self.on(lane).same_value(operand.on(lane)));
        self.variety() >= operand.variety().clamp(2, wanted) && !is_copy
    }
}

impl Builder<'_, '_> {
    /// Wraps one more idiom around a term. `second` is another operand that it must use.
    fn step(
        &mut self,
        term: Term,
        second: Option<&Term>,
        fits: impl Fn(&Idiom) -> bool,
    ) -> (Term, usize) {
        // Compilers treat degenerate code specially, so some is let through.
        let tries = if self.choices.percent(6) { 1 } else { TRIES };
        let mut best: Option<(Term, usize)> = None;
        for _ in 0..tries {
            // Any value can be taken for a number, or for a condition.
            let hole = match term.hole() {
                _ if second.is_some() => Hole::Number,
                Hole::Number if self.choices.percent(6) => Hole::Any,
                _ if self.choices.percent(15) => Hole::Number,
                hole => hole,
            };
            let Some(idiom) = self.swarm.pick(&mut self.choices, hole, &fits) else {
                continue;
            };
            let Some(grown) = self.instantiate(idiom, hole, &term, second) else {
                continue;
            };
            if grown.exits.certain > self.exits_left.max(term.exits.certain) {
                continue;
            }
            if grown.shows(&term) {
                return (grown, idiom.operators);
            }
            if best
                .as_ref()
                .is_none_or(|best| best.0.variety() < grown.variety())
            {
                best = Some((grown, idiom.operators));
            }
        }
        best.unwrap_or((term, 1))
    }

    /// Grows a term by about so many operators, and leaves it of a sort if one is given.
    pub(super) fn grow(
        &mut self,
        mut term: Term,
        mut operators: usize,
        sort: Option<Sort>,
    ) -> Term {
        let once = self.uses_operands_once;
        while operators > usize::from(sort.is_some()) {
            // A test says little about its operands, so it mostly comes last.
            let may_test = operators <= 2 || self.choices.percent(25);
            let fits = |idiom: &Idiom| {
                idiom.operators <= operators + 1
                    && (may_test || idiom.sort != Sort::Test)
                    && (idiom.is_linear || !once)
            };
            let (grown, used) = self.step(term, None, fits);
            (term, operators) = (grown, operators.saturating_sub(used));
        }
        match sort {
            Some(sort) if operators > 0 || !sort.holds(term.kinds()) => {
                self.step(term, None, |idiom| {
                    idiom.sort.is(sort) && (idiom.is_linear || !once)
                })
                .0
            }
            _ => term,
        }
    }

    /// The text of a finished term, whose exits are taken from the function's allowance.
    pub(super) fn finish(&mut self, term: &Term) -> String {
        let must_truncate = term.exits.unless_truncated > 0 && term.exits.total() > self.exits_left;
        let exits = if must_truncate {
            term.exits.certain
        } else {
            term.exits.total()
        };
        self.exits_left = self.exits_left.saturating_sub(exits);
        if must_truncate {
            format!("({} | 0)", term.text)
        } else {
            term.text.to_string()
        }
    }

    /// A number made from these, each written once, so that no loop can make a string explode.
    pub(super) fn combine(&mut self, operands: &[Term], sort: Sort) -> Term {
        self.uses_operands_once = true;
        let mut term = operands[0].clone();
        // Every operand has to be used, whatever that costs.
        let exits_left = std::mem::replace(&mut self.exits_left, usize::MAX);
        for operand in &operands[1..] {
            let fits = |idiom: &Idiom| {
                idiom.is_linear && idiom.numbers >= 2 && idiom.sort.is(Sort::Number)
            };
            term = self.step(term, Some(operand), fits).0;
        }
        self.exits_left = exits_left;
        let operators = self.choices.few(usize::from(operands.len() == 1), 3);
        let term = self.grow(term, operators, Some(sort));
        self.uses_operands_once = false;
        term
    }
}

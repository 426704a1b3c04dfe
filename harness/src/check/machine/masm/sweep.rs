//! The three passes over an operation. Crossing every form with every value would take days, so
//! each form gets a few values, each pair of values gets a few forms, and proptest mixes the two.

use super::form::{self, Form, Place, Shape};
use super::operation::{Input, MOST_INPUTS, Values, mask};
use super::runner::{Runner, Stop};
use crate::check::Blame;
use crate::check::values;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestError;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::cell::RefCell;
use std::collections::BTreeMap;
use tierdiff_languages::wasm::boundary::COMMON;
use tierdiff_masm::CpuFeatures;

const VALUES_PER_FORM: usize = 3;
const RANDOM_CASES: u32 = 256;
/// How many forms are assembled to see which features an operation cares about.
const SAMPLED_FORMS: usize = 48;
const ALL_FEATURES: u32 = (1 << CpuFeatures::COUNT) - 1;
/// The ways in which the bits above an input's width are filled: see [`dress`].
const DRESSES: usize = 3;

pub struct Sweep<'a> {
    runner: Runner<'a>,
    /// For each input.
    values: Vec<Vec<u64>>,
}

impl<'a> Sweep<'a> {
    pub fn new(runner: Runner<'a>) -> Self {
        let (operation, exits) = (runner.operation, runner.rig.exits());
        let values = |input: &Input| input.values(operation.is_exhaustive(), exits);
        let values = operation.inputs.iter().map(values).collect();
        Sweep { runner, values }
    }

    pub fn run(mut self, seed: u64) -> std::io::Result<crate::check::Outcome> {
        let forms = form::all_of(self.runner.operation, &mut self.runner.random);
        let feature_sets = self.feature_sets(&forms);
        let mut passes = || {
            for &features in &feature_sets {
                self.each_form(&forms, features)?;
                self.each_pair(&forms, features)?;
            }
            self.at_random(seed)
        };
        match passes() {
            Ok(()) | Err(Stop::Done) => Ok(self.runner.outcome),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    /// Every combination of the features that change the operation's code.
    fn feature_sets(&mut self, forms: &[Form]) -> Vec<u32> {
        let mut relevant = 0;
        for _ in 0..SAMPLED_FORMS {
            let form = forms[self.below(forms.len())];
            let words = self.some_words(form);
            let Some(stage) = self.runner.stage(form, 0) else {
                continue;
            };
            for base in [0, ALL_FEATURES] {
                let code = self.runner.assemble(&stage, base, &words).bytes().to_vec();
                for feature in (0..CpuFeatures::COUNT).map(|bit| 1 << bit) {
                    if self.runner.assemble(&stage, base ^ feature, &words).bytes() != code {
                        relevant |= feature;
                    }
                }
            }
        }
        let sets = (0..=ALL_FEATURES).rev();
        sets.filter(|set| set | relevant == ALL_FEATURES).collect()
    }

    fn each_form(&mut self, forms: &[Form], features: u32) -> Result<(), Stop> {
        for &form in forms {
            let Some(mut stage) = self.runner.stage(form, features) else {
                continue;
            };
            self.runner.outcome.forms += 1;
            for _ in 0..VALUES_PER_FORM {
                let words = self.some_words(form);
                self.runner.run(&mut stage, &words)?;
            }
        }
        Ok(())
    }

    /// Crosses the values of the first two inputs, for each mix of register, constant and memory.
    fn each_pair(&mut self, forms: &[Form], features: u32) -> Result<(), Stop> {
        let operation = self.runner.operation;
        let mut by_kinds: BTreeMap<_, Vec<Form>> = BTreeMap::new();
        for &form in forms.iter().filter(|&&form| self.keeps_values_apart(form)) {
            let kinds = [0, 1].map(|at| form.inputs[at].kind());
            by_kinds.entry(kinds).or_default().push(form);
        }
        for (kinds, forms) in by_kinds {
            // A new constant needs new code, so the outer loop is over the constant.
            let is_constant = [0, 1].map(|at| forms[0].inputs[at] == Place::Constant);
            let (outer, inner) = if is_constant[1] { (1, 0) } else { (0, 1) };
            // Two constants, or two loads, come down to one of the other mixes.
            let is_derived = kinds[0] == kinds[1] && kinds[0] != 0 && self.values.len() > 1;
            let count = |at: usize| match self.values.get(at).map_or(1, Vec::len) {
                all if operation.is_brief || is_derived => all.min(COMMON),
                all => all,
            };
            let (rows, columns) = (count(outer), count(inner));
            for row in 0..rows {
                let (form, mut stage) = loop {
                    let form = forms[self.below(forms.len())];
                    if let Some(stage) = self.runner.stage(form, features) {
                        break (form, stage);
                    }
                };
                let (mut words, dirt) = (self.some_words(form), self.runner.random.next_u64());
                for column in 0..columns {
                    let way = (row + column * DRESSES / columns) % DRESSES;
                    for (at, position) in [(outer, row), (inner, column)] {
                        if let Some(values) = self.values.get(at) {
                            let (input, place) = (&operation.inputs[at], form.inputs[at]);
                            words[at] = dress(input, place, values[position], way, dirt);
                        }
                    }
                    self.runner.run(&mut stage, &words)?;
                }
            }
        }
        Ok(())
    }

    /// Whether the first two inputs get the values that they are given.
    fn keeps_values_apart(&self, form: Form) -> bool {
        let inputs = &self.runner.operation.inputs;
        let is_float = |at: usize| inputs[at].ty.is_float();
        let clashes = |at: usize, other: usize| match (form.inputs[at], form.inputs[other]) {
            (Place::Register(own), Place::Register(its)) => {
                at != other && own == its && is_float(at) == is_float(other)
            }
            (Place::Register(own), Place::Memory { base, index, .. }) if !is_float(at) => {
                base as usize == own || index.is_some_and(|(index, _)| index as usize == own)
            }
            _ => false,
        };
        !(0..inputs.len().min(2)).any(|at| (0..inputs.len()).any(|other| clashes(at, other)))
    }

    /// Any registers, any features and any values.
    fn at_random(&mut self, seed: u64) -> Result<(), Stop> {
        let operation = self.runner.operation;
        let input = |input: &Input| {
            let role = proptest::sample::select(form::roles(operation, input));
            let value = (values::random(input.ty), any::<Index>(), 0..DRESSES);
            (role, 0..4usize, value)
        };
        let inputs = Vec::from_iter(operation.inputs.iter().map(input));
        let cases = (inputs, 0..4usize, 0..=ALL_FEATURES, any::<u64>());
        let (this, failure) = (RefCell::new(self), RefCell::new(None));
        let result =
            values::runner(seed, RANDOM_CASES).run(&cases, |(inputs, dst, features, dirt)| {
                let this = &mut **this.borrow_mut();
                let roles = inputs.iter().map(|&(role, number, _)| (role, number));
                let shape = Shape {
                    dst,
                    inputs: roles.collect(),
                };
                let form = shape.realise(operation, 0, &mut SplitMix64::seed_from_u64(dirt));
                let mut words = [0; MOST_INPUTS];
                for (at, (.., (any, listed, way))) in inputs.into_iter().enumerate() {
                    let input = &operation.inputs[at];
                    let value = if input.is_open() {
                        any
                    } else {
                        *listed.get(&this.values[at])
                    };
                    words[at] = dress(input, form.inputs[at], value & mask(input.bits), way, dirt);
                }
                let Some(mut stage) = this.runner.stage(form, features) else {
                    return Ok(());
                };
                // Each failure is smaller than the last, and takes its place.
                let blamed = this
                    .runner
                    .outcome
                    .blame
                    .take_if(|blame| *blame == Blame::Jit);
                let ran = this.runner.run(&mut stage, &words);
                this.runner.outcome.blame = blamed.or(this.runner.outcome.blame);
                ran.map_err(|stop| {
                    *failure.borrow_mut() = Some(stop);
                    TestCaseError::fail("the outcome tells")
                })
            });
        match (result, failure.into_inner()) {
            (Ok(()), _) => Ok(()),
            (_, Some(stop)) => Err(stop),
            (Err(TestError::Abort(why) | TestError::Fail(why, _)), None) => panic!("{why}"),
        }
    }

    fn below(&mut self, end: usize) -> usize {
        self.runner.random.next_u32() as usize % end
    }

    fn some_words(&mut self, form: Form) -> Values {
        let (mut words, operation) = ([0; MOST_INPUTS], self.runner.operation);
        for (at, input) in operation.inputs.iter().enumerate() {
            // Half are among the commonest, so that two inputs are often equal.
            let count = self.values[at].len();
            let count = [count, count.min(COMMON / 2)][self.below(2)];
            let (position, way) = (self.below(count), self.below(DRESSES));
            let (value, dirt) = (self.values[at][position], self.runner.random.next_u64());
            words[at] = dress(input, form.inputs[at], value, way, dirt);
        }
        words
    }
}

/// Fills the bits above an input's width, which an operation must ignore. An integer constant is
/// zero-extended, sign-extended or dirty, as each may get other code. Anything else is dirty.
#[inline]
fn dress(input: &Input, place: Place, value: u64, way: usize, dirt: u64) -> u64 {
    let high = match (place, way) {
        (Place::Constant, _) if input.ty.is_float() => 0,
        (Place::Constant, 0) => 0,
        (Place::Constant, 1) => (value >> (input.bits - 1)).wrapping_neg(),
        _ => dirt.rotate_left(value as u32),
    };
    value | high & !mask(input.bits)
}

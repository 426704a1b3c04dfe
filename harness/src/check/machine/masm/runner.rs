//! Assembles one form of an operation, runs it, and judges what it did.

use super::form::{Form, Place};
use super::operation::*;
use super::scene::{Scene, differences};
use crate::Model;
use crate::check::{Blame, Outcome};
use rand_xoshiro::SplitMix64;
use std::collections::BTreeMap;
use std::io;
use tierdiff_jit_checks::{Rig, State};
use tierdiff_masm::{CpuFeatures, Linked, MacroAssembler, Settings, Source};

/// Marks the instructions of the operation, among those that lead to the exits.
const UNDER_TEST: Source = Source {
    unit: 1,
    operation: 0,
};

/// An assembler for each set of CPU features, by [`CpuFeatures::from_mask`], made when needed.
pub struct Assemblers {
    settings: Settings,
    made: BTreeMap<u32, MacroAssembler>,
}

impl Assemblers {
    pub fn new(settings: Settings) -> Self {
        let made = BTreeMap::new();
        Self { settings, made }
    }

    /// One that is empty.
    pub fn with(&mut self, features: u32) -> &mut MacroAssembler {
        let masm = self.made.entry(features).or_insert_with(|| {
            self.settings.features = CpuFeatures::from_mask(features);
            MacroAssembler::new(&self.settings)
        });
        masm.clear();
        masm
    }
}

/// Why a sweep ends early.
pub enum Stop {
    /// The outcome says why.
    Done,
    Failed(io::Error),
}

pub struct Runner<'a> {
    pub operation: &'a Operation,
    pub rig: &'a mut Rig,
    pub assemblers: &'a mut Assemblers,
    pub model: Model,
    pub random: SplitMix64,
    /// The run that is to be described and not made.
    pub stop_at: Option<u64>,
    pub outcome: Outcome,
}

/// A form under one set of features, ready to take values.
pub struct Stage {
    scene: Scene,
    features: u32,
    /// The constants in the code that the rig holds.
    loaded: Option<Values>,
}

impl Runner<'_> {
    pub fn stage(&mut self, form: Form, features: u32) -> Option<Stage> {
        Some(Stage {
            scene: Scene::new(form, self.rig, &mut self.random)?,
            features,
            loaded: None,
        })
    }

    /// The code that a stage has under some features.
    pub fn assemble(&mut self, stage: &Stage, features: u32, words: &Values) -> Linked<'_> {
        let ends = self.rig.exits().ends;
        assemble(
            self.assemblers.with(features),
            self.operation,
            &stage.scene,
            words,
            ends,
        )
    }

    /// Runs with these words in the inputs' places. No other stage may have run since this was made.
    pub fn run(&mut self, stage: &mut Stage, words: &Values) -> Result<(), Stop> {
        let operation = self.operation;
        let values = stage.scene.fill(&operation.inputs, words);
        let Some(effect) = (operation.reference)(self.model, values) else {
            return Ok(());
        };
        if self.stop_at == Some(self.outcome.runs) {
            // Proptest goes on to smaller cases, which are not that run.
            if self.outcome.details.is_empty() {
                self.outcome.details = self.describe(stage, words, &values);
            }
            return Err(Stop::Done);
        }
        let is_constant = |at: usize| stage.scene.form.inputs[at] == Place::Constant;
        let constants = std::array::from_fn(|at| if is_constant(at) { words[at] } else { 0 });
        if stage.loaded.replace(constants) != Some(constants) {
            let masm = self.assemblers.with(stage.features);
            let code = assemble(masm, operation, &stage.scene, words, self.rig.exits().ends);
            self.rig.load(code.bytes()).map_err(Stop::Failed)?;
        }
        self.outcome.runs += 1;
        let after = self.rig.run(&stage.scene.state);
        let Some(mistake) = mistake(operation, &stage.scene, effect, after) else {
            return Ok(());
        };

        let second = (operation.reference)(Model::BitByBit, values);
        let after = self.rig.run(&stage.scene.state);
        let blame = match second.map(|it| self::mistake(operation, &stage.scene, it, after)) {
            Some(None) => Blame::Oracle,
            _ => Blame::Jit,
        };
        let mut outcome = std::mem::take(&mut self.outcome);
        outcome.wrong(blame, || {
            self.describe(stage, words, &values) + "\n" + &mistake
        });
        self.outcome = outcome;
        match blame {
            Blame::Oracle => Ok(()),
            Blame::Jit => Err(Stop::Done),
        }
    }

    fn describe(&mut self, stage: &Stage, words: &Values, values: &Values) -> String {
        let inputs = (0..self.operation.inputs.len()).map(|at| {
            let place = ["in a register", "as a constant", "in memory"];
            let (value, place) = (values[at], place[stage.scene.form.inputs[at].kind()]);
            let bits = mask(self.operation.inputs[at].bits);
            match words[at] != value && words[at] & bits == value {
                true => format!("{value:#x} {place} (of {:#x})", words[at]),
                false => format!("{value:#x} {place}"),
            }
        });
        let inputs = Vec::from_iter(inputs).join(", ");
        let features = CpuFeatures::from_mask(stage.features).on_host();
        let listing = self.assemble(stage, stage.features, words).listing();
        let passages = listing.iter().filter(|it| it.source == UNDER_TEST);
        // An instruction's line is indented further than that of the call, and starts with its offset.
        let lines = passages.flat_map(|passage| passage.text.lines());
        let code = lines.filter_map(|line| Some(line.strip_prefix("      ")?.split_once("  ")?.1));
        let code = Vec::from_iter(code).join("; ");
        format!("{inputs}\nfeatures {features}: {code}")
    }
}

fn assemble<'a>(
    masm: &'a mut MacroAssembler,
    operation: &Operation,
    scene: &Scene,
    words: &Values,
    ends: [i64; 3],
) -> Linked<'a> {
    let operands = Operands {
        dst: scene.form.dst,
        inputs: scene.arguments(words),
        labels: [masm.label(), masm.label()],
    };
    masm.set_source(UNDER_TEST);
    (operation.emit)(masm, &operands);
    masm.set_source(Source::default());
    masm.jump_to(ends[0]);
    for (label, &end) in operands.labels.into_iter().zip(&ends[1..]) {
        masm.bind(label);
        masm.jump_to(end);
    }
    masm.link()
}

/// How a run departs from an effect, if it does. It leaves `after` in no useful state.
#[inline]
fn mistake(
    operation: &Operation,
    scene: &Scene,
    effect: Effect,
    after: &mut State,
) -> Option<String> {
    let exit = std::mem::take(&mut after.exit);
    if exit != effect.exit {
        let way = |exit| match exit {
            0 => "to fall through".into(),
            _ => format!("to target {exit}"),
        };
        return Some(format!(
            "expected {}\n     got {}",
            way(effect.exit),
            way(exit)
        ));
    }
    if let Some(result) = effect.result {
        let (actual, bits) = scene.destination(operation, after);
        if (actual ^ result.bits) & bits & !result.open != 0 {
            let (expected, actual) = (result.bits & bits, actual & bits);
            return Some(format!("expected {expected:#x}\n     got {actual:#x}"));
        }
        scene.undo_result(operation, after);
    }
    if operation.uses_stack {
        after.stack = scene.state.stack;
    }
    (*after != scene.state).then(|| format!("it clobbers {}", differences(after, &scene.state)))
}

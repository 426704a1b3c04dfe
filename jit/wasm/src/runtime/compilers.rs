//! The tiers' buffers and code, and the way of a function from one tier to the next.
//!
//! In tier `tiered`, calls and loop iterations count down one number in the function's record. A
//! call that finds it spent compiles the function for the next tier. A loop that does goes on in the
//! next tier at once: baseline code takes over the interpreter's frame, and the optimiser compiles a
//! version of the function that starts at that loop, and replaces the frame with its own.

use std::collections::HashMap;

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::FuncIdx;
use tierdiff_masm::{CodeMemory, Label, MacroAssembler};
use tierdiff_optimizer::Optimizer;

use super::objects::Objects;
use crate::abi::{Code, Function};
use crate::context::{Field, Shape};
use crate::interp::Interpreter;
use crate::lower::heat::Point;
use crate::tier::Tier;
use crate::{baseline, optimizing};
use tierdiff_jit_common::Settings;

pub struct Compilers {
    pub settings: Settings,
    pub masm: MacroAssembler,
    pub optimizer: Optimizer,
    interpreter: Interpreter,
    code: CodeMemory,
    /// The slots of the frame that optimised code is taking over.
    loop_values: Vec<u64>,
}

/// Where the code for each function and operation is entered, by tier. A call is operation 0.
#[derive(Default)]
pub struct Entries(HashMap<(Tier, FuncIdx, u32), usize>);

impl Compilers {
    pub fn new() -> Self {
        let settings = Settings::default();
        Self {
            masm: MacroAssembler::new(&settings.for_masm()),
            settings,
            optimizer: Optimizer::new(optimizing::ABI),
            interpreter: Interpreter::default(),
            code: CodeMemory::default(),
            loop_values: Vec::new(),
        }
    }

    /// Forgets all code, and follows the current settings from here on.
    pub fn reset(&mut self) {
        self.code.reset();
        self.interpreter.reset();
        self.masm.configure(&self.settings.for_masm());
        self.optimizer
            .restart(self.settings.optimizer, self.settings.fault);
    }

    /// The first code of each function that a module defines.
    pub fn load(&mut self, shape: &Shape, tier: Tier) -> Result<Vec<Code>, Doubt> {
        let bodies: Vec<_> = match tier {
            Tier::Interp | Tier::Tiered => {
                return self.interpreter.load(
                    shape,
                    &mut self.masm,
                    self.settings.for_masm(),
                    tier == Tier::Tiered,
                );
            }
            Tier::Baseline => {
                let bodies =
                    baseline::compile(shape, shape.defined_functions(), false, &mut self.masm)?;
                bodies
                    .iter()
                    .map(|body| (body.entry, body.frame_bytes))
                    .collect()
            }
            Tier::Optimizing => {
                let entries = optimizing::compile(
                    shape,
                    shape.defined_functions(),
                    None,
                    &mut self.optimizer,
                    &mut self.masm,
                    |_| {},
                )?;
                entries.into_iter().map(|entry| (entry, 0)).collect()
            }
        };
        let address = self.install()?;
        Ok(bodies
            .iter()
            .map(|&(entry, frame_bytes)| Code {
                entry: address(entry),
                frame_bytes,
                data: 0,
            })
            .collect())
    }

    /// Makes the assembler's code executable, and gives the address of any label in it.
    fn install(&mut self) -> Result<impl Fn(Label) -> usize, Doubt> {
        let linked = self.masm.link();
        let start = self
            .code
            .install(linked.bytes())
            .or(Err(Doubt::OutOfMemory))? as usize;
        Ok(move |label| start + linked.offset_of(label))
    }

    fn compile_baseline(
        &mut self,
        shape: &Shape,
        function: &Function,
        entries: &mut Entries,
    ) -> Result<(), Doubt> {
        let body = baseline::compile(shape, [function.index], true, &mut self.masm)?.remove(0);
        function
            .runs_left
            .set(i64::from(self.settings.thresholds.optimizing) - 1);
        let address = self.install()?;
        for (operation, label) in body.loops.into_iter().chain([(0, body.entry)]) {
            entries
                .0
                .insert((Tier::Baseline, function.index, operation), address(label));
        }
        function.counted_entry.set(address(body.entry));
        function.code.update(|code| Code {
            frame_bytes: body.frame_bytes,
            ..code
        });
        Ok(())
    }

    fn optimize(
        &mut self,
        shape: &Shape,
        function: &Function,
        operation: u32,
    ) -> Result<usize, Doubt> {
        let hot_loop = (operation != 0).then_some(operation);
        let labels = optimizing::compile(
            shape,
            [function.index],
            hot_loop,
            &mut self.optimizer,
            &mut self.masm,
            |_| {},
        )?;
        let entry = self.install()?(labels[0]);
        if hot_loop.is_none() {
            function.counted_entry.set(entry);
            function.code.update(|code| Code { entry, ..code });
        }
        Ok(entry)
    }
}

impl Objects {
    /// Gives the code that goes on from a point at which a function has run out of runs.
    pub fn climb(
        &mut self,
        instance: usize,
        function: &Function,
        point: Point,
        slot: impl Fn(usize) -> u64,
    ) -> Result<usize, Doubt> {
        let (instance, compilers) = (&mut self.instances[instance], &mut self.compilers);
        let (shape, entries) = (
            Shape::with(&instance.module, instance.spaces.clone()),
            &mut instance.entries,
        );
        let key = |tier| (tier, function.index, point.operation);

        let has_baseline = entries.0.contains_key(&key(Tier::Baseline));
        if !has_baseline {
            compilers.compile_baseline(&shape, function, entries)?;
        }
        if !has_baseline || point.slots == Point::INTERPRETED {
            return Ok(entries.0[&key(Tier::Baseline)]);
        }

        compilers.loop_values.clear();
        compilers
            .loop_values
            .extend((0..point.slots as usize).map(slot));
        instance.context[Field::LOOP_VALUES].set(compilers.loop_values.as_ptr() as u64);
        if let Some(&entry) = entries.0.get(&key(Tier::Optimizing)) {
            return Ok(entry);
        }
        let entry = compilers.optimize(&shape, function, point.operation)?;
        entries.0.insert(key(Tier::Optimizing), entry);
        Ok(entry)
    }
}

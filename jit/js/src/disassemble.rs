//! Listings. What a tier compiles depends on what has run, so they are made as a script runs.

use std::fmt::Write;

use tierdiff_masm::CodeMemory;
use tierdiff_optimizer::{Access, Op};

use crate::Tier;
use crate::bytecode::Unit;
use crate::cache::Step;
use crate::lower::{Handler, Machine};
use crate::memory::Handle;
use crate::runtime::Vm;

fn title(unit: &Unit, vm: &Vm) -> String {
    match vm.is_script(unit) {
        true => "script".into(),
        false => format!("function {} {}", unit.number, unit.name)
            .trim_end()
            .into(),
    }
}

fn describe(step: Step) -> String {
    let access = |name, it: Access| {
        format!(
            "{name}{}{:+} {:?}",
            it.size.bits(),
            it.offset,
            step.operands()
        )
    };
    match step {
        Step::Compute(Op::Load(place), ty, ..) => format!("{}: {ty:?}", access("Load", place)),
        Step::Compute(Op::Store(place), ..) => access("Store", place),
        Step::Compute(op, ty, ..) => format!("{op:?} {:?}: {ty:?}", step.operands()),
        Step::Guard(guard, condition) => format!("Guard({}, {condition:?})", guard.name()),
        _ => format!("{step:?}"),
    }
}

impl Vm {
    /// Adds the code that has just been compiled, if there is a listing.
    pub fn list(&mut self, unit: Handle<Unit>, tier: Tier, from_loop: Option<usize>) {
        let Some(mut text) = self.listing.take() else {
            return;
        };
        let start = from_loop.map_or(String::new(), |position| {
            format!(", from the loop at {position}")
        });
        _ = writeln!(text, "{} in {}{start}", title(&unit, self), tier.name());
        if let Some(optimizer) = self.optimizer.as_ref().filter(|_| tier != Tier::Baseline) {
            _ = write!(
                text,
                "MIR\n{}LIR\n{}code\n",
                optimizer.mir(),
                optimizer.lir()
            );
        }
        self.masm.link().listing().into_iter().for_each(|passage| {
            let owner = self.units[passage.source.unit as usize];
            let inlined = if owner == unit {
                String::new()
            } else {
                format!("{}, ", title(&owner, self))
            };
            let position = (passage.source.operation as usize).checked_sub(1);
            let what =
                position.map_or("prologue".into(), |position| owner.describe(position, self));
            _ = write!(text, "  {inlined}{what}\n{}", passage.text);
        });
        text.push('\n');
        self.listing = Some(text);
    }

    /// Every unit's bytecode, with the stubs that its caches have by now.
    pub fn list_bytecode(&self) -> String {
        let mut text = String::new();
        for unit in self.units.iter() {
            _ = writeln!(text, "{}", title(unit, self));
            for (position, instruction) in unit.code.iter().enumerate() {
                _ = writeln!(text, "  {}", unit.describe(position, self));
                for (_, program) in instruction.stubs() {
                    text += "    stub\n";
                    for (id, &step) in program.steps.iter().enumerate() {
                        _ = writeln!(text, "      ${id} {}", describe(step));
                    }
                }
            }
            text.push('\n');
        }
        text
    }

    pub fn list_handlers(&mut self) -> std::io::Result<String> {
        Machine::assemble(
            &mut self.masm,
            self.machine.settings.clone(),
            &mut CodeMemory::default(),
        )?;
        let passages = self
            .masm
            .link()
            .listing()
            .into_iter()
            .filter(|it| it.source.unit == Handler::SOURCE_UNIT);
        Ok(passages
            .map(|it| {
                format!(
                    "handler {:?}\n{}",
                    Handler::ALL[it.source.operation as usize],
                    it.text
                )
            })
            .collect())
    }
}

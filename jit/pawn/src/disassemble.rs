//! A plugin's instructions, each with the machine code that a tier runs for it.

use std::fmt::Write;

use tierdiff_jit_common::Settings;
use tierdiff_languages::pawn::Verified;
use tierdiff_masm::{MacroAssembler, Passage};
use tierdiff_optimizer::Optimizer;

use crate::gateway::SHARED;
use crate::{Error, Tier, baseline, optimizing};

/// Lists every function in the order of its code. Under each instruction come the MacroAssembler
/// calls that it led to, and under each of those its machine instructions. Instructions that left
/// no code of their own stand above the next that did. The optimiser's code follows the function's
/// MIR and LIR. The interpreter has no code but the bytecode.
pub fn disassemble(plugin: &Verified, tier: Tier, settings: &Settings) -> Result<String, Error> {
    let masm = &mut MacroAssembler::new(&settings.for_masm());
    let mut stages = Vec::new();
    match tier {
        Tier::Interp => return Ok(plugin.to_string()),
        Tier::Baseline => baseline::compile(plugin, settings, masm),
        Tier::Optimizing => {
            let mut optimizer = Optimizer::new(optimizing::ABI);
            optimizer.restart(settings.optimizer, settings.fault);
            let inspect = |done: &Optimizer| {
                stages.push(format!("mir\n{}\nlir\n{}\ncode\n", done.mir(), done.lir()))
            };
            optimizing::compile(plugin, settings, &mut optimizer, masm, inspect)
                .map_err(Error::TooLarge)?
        }
    };

    let (mut text, names) = (String::new(), plugin.function_names());
    let (mut current, mut listed) = (0, 0);
    for Passage { source, text: code } in masm.link().listing() {
        let (unit, operation) = (source.unit as usize, source.operation as usize);
        if source == SHARED {
            text.push_str("\nshared by all functions\n");
        } else if operation == 0 {
            (current, listed) = (unit, 0);
            let gap = if text.is_empty() { "" } else { "\n" };
            let stages = stages.get(unit).map_or("", String::as_str);
            _ = writeln!(
                text,
                "{gap}function F{unit} {:?}\n{stages}  proc",
                names[unit]
            );
        } else {
            let first = if tier == Tier::Baseline {
                listed.min(operation - 1)
            } else {
                operation - 1
            };
            let origin = if unit == current {
                String::new()
            } else {
                format!("  (inlined from F{unit})")
            };
            for instr in &plugin.functions[unit].body[first..operation] {
                _ = writeln!(text, "  {}{origin}", plugin.describe(unit, instr));
            }
            listed = listed.max(operation);
        }
        text.push_str(&code);
    }
    Ok(text)
}

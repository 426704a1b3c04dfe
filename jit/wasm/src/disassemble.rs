//! A module's instructions, each with the machine code that a tier runs for it.

use std::collections::BTreeMap;
use std::fmt::Write;

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::{Item, Module, Stop};
use tierdiff_masm::{Linked, MacroAssembler, Settings, Source};

use crate::context::Shape;
use crate::interp::{self, ENTRY_SOURCE, Handler, Handlers};
use crate::lower::EXITS_UNIT;
use crate::tier::Tier;
use crate::{abi, baseline};

/// The listing under each source operation.
type Code = BTreeMap<Source, String>;

/// Lists every function that the module defines. Under each instruction come the MacroAssembler
/// calls that it led to, and under each of those its machine instructions. For the interpreter,
/// that is the code of the handlers that run the instruction's bytecode.
pub fn disassemble(module: &Module, tier: Tier, settings: &Settings) -> String {
    let shape = Shape::of(module);
    let mut masm = MacroAssembler::new(settings);
    let code = match tier {
        Tier::Interp => interpreted(&shape, &mut masm),
        Tier::Baseline => {
            baseline::compile(&shape, &mut masm).map(|(_, linked)| by_source(&linked))
        }
    };
    let Ok(code) = code else {
        return format!(
            "the module needs more code than tier {} allows\n",
            tier.name()
        );
    };
    let mut exports: BTreeMap<u32, String> = BTreeMap::new();
    for export in &module.exports {
        if let Item::Func(function) = export.item {
            _ = write!(exports.entry(function.0).or_default(), " {:?}", export.name);
        }
    }

    let mut text = String::new();
    for (unit, function) in (shape.imported_functions() as u32..).zip(&module.functions) {
        let under = |operation| {
            code.get(&Source { unit, operation })
                .map_or("", String::as_str)
        };
        let names = exports.get(&unit).map_or("", String::as_str);
        _ = write!(text, "function {unit}{names}\n  (entry)\n{}", under(0));
        for (operation, instr) in (1..).zip(&function.body) {
            _ = write!(text, "  {instr}\n{}", under(operation));
        }
        text.push('\n');
    }
    text.push_str("exits\n");
    for (source, code) in code.range(
        Source {
            unit: EXITS_UNIT,
            operation: 0,
        }..,
    ) {
        _ = match abi::outcome(source.operation) {
            Err(Stop::Trap(trap)) => write!(text, "  {}\n{code}", trap.message()),
            Err(Stop::Doubt(doubt)) => write!(text, "  {doubt}\n{code}"),
            Ok(()) => unreachable!("an exit has a reason"),
        };
    }
    text
}

fn by_source(linked: &Linked) -> Code {
    linked
        .listing()
        .into_iter()
        .map(|passage| (passage.source, passage.text))
        .collect()
}

fn interpreted(shape: &Shape, masm: &mut MacroAssembler) -> Result<Code, Doubt> {
    let (handlers, linked) = Handlers::assemble(masm);
    let mut handler_code = by_source(&linked);
    let mut code = handler_code.split_off(&Source {
        unit: EXITS_UNIT,
        operation: 0,
    });
    let names: Vec<_> = Handler::all().collect();

    let (mut program, mut starts) = (Vec::new(), Vec::new());
    interp::translate(shape, &handlers, &mut program, |source, start| {
        starts.push((source, start))
    })?;
    let ends = starts
        .iter()
        .skip(1)
        .map(|&(_, start)| start)
        .chain([program.len()]);
    for (&(source, start), end) in starts.iter().zip(ends) {
        let text = code.entry(source).or_default();
        if source.operation == 0 {
            text.push_str(&handler_code[&ENTRY_SOURCE]);
        }
        for op in &program[start..end] {
            let index = handlers.index_for(op);
            _ = writeln!(
                text,
                "   handler {}: slot {}, operand {}",
                names[index], op.slot, op.operand
            );
            text.push_str(
                &handler_code[&Source {
                    operation: index as u32,
                    ..ENTRY_SOURCE
                }],
            );
        }
    }
    Ok(code)
}

//! A module's instructions, each with the machine code that a tier runs for it.

use std::collections::BTreeMap;
use std::fmt::Write;

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::{FuncIdx, Item, Module, Stop};
use tierdiff_masm::{Linked, MacroAssembler, Passage, Source};
use tierdiff_optimizer::Optimizer;

use crate::context::Shape;
use crate::interp::{self, ENTRY_SOURCE, Handler, Handlers};
use crate::lower::EXITS_UNIT;
use crate::tier::Tier;
use crate::{abi, baseline, optimizing};
use tierdiff_jit_common::Settings;

/// The listing under each source operation.
type Code = BTreeMap<Source, String>;

const FIRST_EXIT: Source = Source {
    unit: EXITS_UNIT,
    operation: 0,
};

/// Lists every function that the module defines. Under each instruction come the MacroAssembler
/// calls that it led to, and under each of those its machine instructions. For the interpreter,
/// that is the code of the handlers that run the instruction's bytecode. The optimiser's code comes
/// in its own order, after the function's MIR and LIR. Tier `tiered` lists all three, with counters.
pub fn disassemble(module: &Module, tier: Tier, settings: &Settings) -> String {
    let mut headings: BTreeMap<FuncIdx, String> = BTreeMap::new();
    for export in &module.exports {
        if let Item::Func(function) = export.item {
            _ = write!(headings.entry(function).or_default(), " {:?}", export.name);
        }
    }
    let mut lister = Lister {
        shape: Shape::of(module),
        settings,
        masm: MacroAssembler::new(&settings.for_masm()),
        headings,
    };
    match tier {
        Tier::Tiered => {
            let section =
                |tier: Tier| format!("tier {}\n\n{}", tier.name(), lister.list(tier, true));
            [Tier::Interp, Tier::Baseline, Tier::Optimizing]
                .map(section)
                .join("\n")
        }
        _ => lister.list(tier, false),
    }
}

struct Lister<'a> {
    shape: Shape<'a>,
    settings: &'a Settings,
    masm: MacroAssembler,
    /// The names that each function is exported under.
    headings: BTreeMap<FuncIdx, String>,
}

impl Lister<'_> {
    fn list(&mut self, tier: Tier, counts_runs: bool) -> String {
        let Self { shape, masm, .. } = self;
        let listing = match tier {
            Tier::Interp => {
                interpreted(shape, masm, counts_runs).map(|code| self.in_source_order(&code))
            }
            Tier::Baseline => {
                let code = baseline::compile(shape, shape.defined_functions(), counts_runs, masm)
                    .map(|_| by_source(&masm.link()));
                code.map(|code| self.in_source_order(&code))
            }
            _ => self.optimized(),
        };
        listing.unwrap_or_else(|_| {
            format!(
                "the module needs more code than tier {} allows\n",
                tier.name()
            )
        })
    }

    fn heading(&self, function: FuncIdx) -> String {
        format!(
            "function {function}{}\n",
            self.headings.get(&function).map_or("", String::as_str)
        )
    }

    fn in_source_order(&self, code: &Code) -> String {
        let mut text = String::new();
        for function in self.shape.defined_functions() {
            let under = |operation| {
                code.get(&Source {
                    unit: function.0,
                    operation,
                })
                .map_or("", String::as_str)
            };
            _ = write!(text, "{}  (entry)\n{}", self.heading(function), under(0));
            for (operation, instr) in (1..).zip(&self.shape.body(function).body) {
                _ = write!(text, "  {instr}\n{}", under(operation));
            }
            text.push('\n');
        }
        text + &exits(code)
    }

    fn optimized(&mut self) -> Result<String, Doubt> {
        let mut optimizer = Optimizer::new(optimizing::ABI);
        optimizer.restart(self.settings.optimizer, self.settings.fault);
        let (shape, mut stages) = (&self.shape, Vec::new());
        let inspect = |optimizer: &Optimizer| {
            stages.push(format!(
                "mir\n{}\nlir\n{}\ncode\n",
                optimizer.mir(),
                optimizer.lir()
            ))
        };
        optimizing::compile(
            shape,
            shape.defined_functions(),
            None,
            &mut optimizer,
            &mut self.masm,
            inspect,
        )?;

        let (mut text, mut rest) = (String::new(), Code::new());
        let mut functions = shape.defined_functions().zip(stages).peekable();
        let mut current = FuncIdx(0);
        for Passage { source, text: code } in self.masm.link().listing() {
            let unit = FuncIdx(source.unit);
            if source.unit == EXITS_UNIT {
                rest.insert(source, code);
            } else if let Some((function, stages)) =
                functions.next_if(|(next, _)| *next == unit && source.operation == 0)
            {
                _ = write!(
                    text,
                    "{}{}{stages}  (entry)\n{code}",
                    if text.is_empty() { "" } else { "\n" },
                    self.heading(function)
                );
                current = function;
            } else {
                let instr = source
                    .operation
                    .checked_sub(1)
                    .map(|index| &shape.body(unit).body[index as usize]);
                let origin = if unit == current {
                    String::new()
                } else {
                    format!("  (inlined from function {unit})")
                };
                _ = write!(
                    text,
                    "  {}{origin}\n{code}",
                    instr.map_or("(entry)".into(), ToString::to_string)
                );
            }
        }
        Ok(text + "\n" + &exits(&rest))
    }
}

fn exits(code: &Code) -> String {
    let mut text = String::from("exits\n");
    for (source, code) in code.range(FIRST_EXIT..) {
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

fn interpreted(shape: &Shape, masm: &mut MacroAssembler, counts_runs: bool) -> Result<Code, Doubt> {
    let (handlers, linked) = Handlers::assemble(masm);
    let mut handler_code = by_source(&linked);
    let mut code = handler_code.split_off(&FIRST_EXIT);
    let names: Vec<_> = Handler::all().collect();

    let (mut program, mut starts) = (Vec::new(), Vec::new());
    interp::translate(
        shape,
        &handlers,
        counts_runs,
        &mut program,
        |source, start| starts.push((source, start)),
    )?;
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

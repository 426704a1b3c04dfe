//! Kernels on references and tables. As with bulk memory, the evaluator does not model these.

use super::bulk::{lengths, start_of_run};
use crate::wasm::builder::Builder;
use crate::wasm::lanes::*;
use tierdiff_languages::wasm::Instr::*;
use tierdiff_languages::wasm::ValType::{ExternRef, FuncRef, I32};
use tierdiff_languages::wasm::*;

/// The table of indirect calls, which never changes.
pub const DISPATCH: TableIdx = TableIdx(0);
/// Two tables of functions and one of host references, for kernels to change.
pub const WORK: TableIdx = TableIdx(1);
const SPARE: TableIdx = TableIdx(2);
const HOST: TableIdx = TableIdx(3);
/// The size of those three, and of the passive segments.
pub const TABLE_SIZE: u32 = 6;
/// The passive segment that is never dropped, and the one that a trap kernel may drop.
pub const KEPT_ELEMENTS: ElemIdx = ElemIdx(0);
pub const DROPPED_ELEMENTS: ElemIdx = ElemIdx(1);
/// How many functions the tables hold between them; each returns a number of its own.
const FUNCTIONS: u32 = 2;

/// Sees to it that the module has the tables and their functions, and gives the first of those.
pub fn require_tables(b: &mut Builder) -> Draw<FuncIdx> {
    require(b.has(Feature::BulkMemory) && b.has(Feature::ReferenceTypes))?;
    let first = b.table_functions.unwrap_or_else(|| {
        let ty = b.signature(&[], &[I32]);
        let first = b.program.func_idx(b.program.module.functions.len());
        for number in 1..=FUNCTIONS {
            b.add_fixed_function(ty, Vec::new(), vec![Instr::i32_const(11 * number), End]);
        }
        first
    });
    Ok(*b.table_functions.insert(first))
}

pub fn references(b: &mut Builder) -> Draw {
    require_tables(b)?;
    for table in [WORK, SPARE] {
        b.emit_all([0, 0, TABLE_SIZE].map(Instr::i32_const))?;
        b.scaffold(|b| b.emit_unevaluated(TableInit(table, KEPT_ELEMENTS), 3, None));
    }
    // Read before the tables change, and used after.
    reference(b, 2)?;
    (0..b.choices.between(1, 3)).try_for_each(|_| change_table(b))?;
    let pending = b.put_aside()?;
    b.observe(|b| {
        b.emit(LocalGet(pending))?;
        is_null(b)
    })?;
    (0..2).try_for_each(|_| b.observe(call_unless_null))?;
    b.observe(|b| {
        let table = if b.uses_host_references { HOST } else { WORK };
        let ty = if table == HOST { ExternRef } else { FuncRef };
        match b.choices.below(3) {
            0 => b.emit_unevaluated(TableSize(table), 0, Some(I32)),
            1 => {
                b.emit(Const(ty, 0))?;
                let more = lengths(b, &[0, 1, u32::MAX]);
                b.supply(&more)?;
                b.emit_unevaluated(TableGrow(table), 2, Some(I32));
            }
            _ => {
                index(b)?;
                b.emit_unevaluated(TableGet(table), 1, Some(ty));
                is_null(b)?;
            }
        }
        Ok(())
    })
}

fn is_null(b: &mut Builder) -> Draw {
    b.emit_unevaluated(RefIsNull, 1, Some(I32));
    Ok(())
}

fn index(b: &mut Builder) -> Draw {
    start_of_run(b, 0, TABLE_SIZE, &Lanes::splat(I32, 1))
}

fn reference(b: &mut Builder, depth: usize) -> Draw {
    match b.choices.below(if depth == 0 { 5 } else { 7 }) {
        0 => b.emit(Const(FuncRef, 0))?,
        1..3 => {
            let func = require_tables(b)?.0 + b.choices.below(FUNCTIONS as usize) as u32;
            b.emit_unevaluated(RefFunc(FuncIdx(func)), 0, Some(FuncRef));
        }
        3..5 => {
            index(b)?;
            let table = b.choices.pick(&[WORK, SPARE]);
            b.emit_unevaluated(TableGet(table), 1, Some(FuncRef));
        }
        _ => {
            reference(b, depth - 1)?;
            reference(b, depth - 1)?;
            b.condition(1)?;
            b.emit(Select(Some(FuncRef)))?;
        }
    }
    Ok(())
}

fn change_table(b: &mut Builder) -> Draw {
    if b.choices.percent(30) {
        index(b)?;
        reference(b, 1)?;
        b.emit_unevaluated(TableSet(WORK), 2, None);
        return Ok(());
    }
    let lengths = lengths(b, &[0, 1, 2, 3, 4, 5]);
    start_of_run(b, 0, TABLE_SIZE, &lengths)?;
    let from = b.choices.pick(&[WORK, SPARE]);
    let instr = match b.choices.below(4) {
        0 => TableFill(WORK),
        1 => TableInit(WORK, KEPT_ELEMENTS),
        _ => TableCopy { to: WORK, from },
    };
    match instr {
        TableFill(_) => reference(b, 1)?,
        _ => start_of_run(b, 0, TABLE_SIZE, &lengths)?,
    }
    b.supply(&lengths)?;
    b.emit_unevaluated(instr, 3, None);
    Ok(())
}

fn call_unless_null(b: &mut Builder) -> Draw {
    let first = b.choices.below(TABLE_SIZE as usize);
    b.supply(&Lanes::from_fn(I32, |lane| {
        ((first + lane) % TABLE_SIZE as usize) as u64
    }))?;
    let index = b.remember()?;
    b.emit_unevaluated(TableGet(WORK), 1, Some(FuncRef));
    is_null(b)?;
    b.emit_all([If(BlockType::Value(I32)), Instr::i32_const(1), Else, index])?;
    let ty = b.signature(&[], &[I32]);
    b.emit_unevaluated(CallIndirect(WORK, ty), 1, Some(I32));
    b.emit(End)
}

impl Builder<'_, '_> {
    /// Adds the tables and element segments that the code turned out to need.
    pub fn add_tables(&mut self) {
        let (module, dispatch) = (&mut self.program.module, &self.program.dispatch);
        let table = |element, min, max| TableType {
            element,
            limits: Limits { min, max },
        };
        if self.table_functions.is_some() || !dispatch.is_empty() {
            module
                .tables
                .push(table(FuncRef, dispatch.len() as u32 + 1, None));
        }
        if let Some(FuncIdx(first)) = self.table_functions {
            let fixed =
                [FuncRef, FuncRef, ExternRef].map(|ty| table(ty, TABLE_SIZE, Some(TABLE_SIZE)));
            module
                .tables
                .extend(&fixed[..2 + usize::from(self.uses_host_references)]);
            let item = |position: u32| match position % (FUNCTIONS + 1) {
                FUNCTIONS => ConstExpr::Const(FuncRef, 0),
                number => ConstExpr::RefFunc(FuncIdx(first + number)),
            };
            let items = (0..TABLE_SIZE).map(item).collect();
            let passive = Element {
                ty: FuncRef,
                items,
                mode: ElementMode::Passive,
            };
            module.elements.extend([passive.clone(), passive]);
        }
        if !dispatch.is_empty() {
            module.elements.push(Element {
                ty: FuncRef,
                items: dispatch
                    .iter()
                    .map(|&func| ConstExpr::RefFunc(func))
                    .collect(),
                mode: ElementMode::Active(DISPATCH, ConstExpr::Const(I32, 1)),
            });
        }
    }
}

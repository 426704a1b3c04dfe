//! Kernels on memory as a whole. The evaluator does not model these instructions, so their
//! operands are drawn in range and their results go straight to slots.

use crate::wasm::builder::Builder;
use crate::wasm::lanes::*;
use crate::wasm::layout::{INPUTS, PAGE, SCRATCH_BYTES};
use tierdiff_languages::wasm::Instr::*;
use tierdiff_languages::wasm::ValType::{I32, I64};
use tierdiff_languages::wasm::*;

/// The passive data segment that is never dropped. It is as long as the scratch area.
pub const KEPT_DATA: DataIdx = DataIdx(0);
/// The one that a trap kernel may drop.
pub const DROPPED_DATA: DataIdx = DataIdx(1);

/// Lengths around those at which compilers change from one way of copying to another.
const LENGTHS: &[u32] = &[
    0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 100,
];

/// A length for each lane; one for all about half the time, as compilers expand those inline.
pub fn lengths(b: &mut Builder, choices: &[u32]) -> Lanes {
    let (usual, varies) = (b.choices.pick(choices), b.choices.percent(50));
    Lanes::from_fn(I32, |_| {
        if varies {
            b.choices.pick(choices)
        } else {
            usual
        }
        .into()
    })
}

/// Emits where a run of `lengths` starts, within `size` places from `first`.
pub fn start_of_run(b: &mut Builder, first: u32, size: u32, lengths: &Lanes) -> Draw {
    let varies = b.choices.percent(65);
    let longest = lengths.bits.into_iter().max().unwrap_or(0);
    let mut draw = |length: u64| {
        let last = size as usize - length as usize;
        let anywhere = b.choices.between(0, last);
        u64::from(first) + b.choices.pick(&[anywhere, anywhere, anywhere, 0, last]) as u64
    };
    let starts = match varies {
        true => Lanes::from_fn(I32, |lane| draw(lengths.bits[lane])),
        false => Lanes::splat(I32, draw(longest)),
    };
    b.supply(&starts)
}

pub fn memory(b: &mut Builder) -> Draw {
    let scratch = b.shared.scratch_start;
    b.emit_all([scratch, 0, SCRATCH_BYTES].map(Instr::i32_const))?;
    b.scaffold(|b| b.emit_unevaluated(MemoryInit(KEPT_DATA), 3, None));
    // One place is read before and after, so that a compiler must not reuse the first load.
    let watched = scratch + b.choices.between(0, SCRATCH_BYTES as usize - 8) as u32;
    let watch = |b: &mut Builder| {
        b.emit_i32(watched)?;
        b.emit_unevaluated(Load(LoadOp::I64Load, MemArg::default()), 1, Some(I64));
        Ok(())
    };
    b.observe(|b| {
        watch(b)?;
        (0..b.choices.between(1, 3)).try_for_each(|_| change_scratch(b))?;
        watch(b)?;
        b.emit(Num(NumOp::I64Sub))
    })?;
    b.observe(|b| {
        b.emit_all([scratch, scratch + SCRATCH_BYTES].map(Instr::i32_const))?;
        b.scaffold(|b| b.emit_unevaluated(Call(b.hash_function()), 2, Some(I64)));
        Ok(())
    })?;
    if !b.grows && b.choices.percent(30) {
        b.observe(size_without_growing)?;
    }
    Ok(())
}

fn change_scratch(b: &mut Builder) -> Draw {
    let (scratch, lengths) = (b.shared.scratch_start, lengths(b, LENGTHS));
    start_of_run(b, scratch, SCRATCH_BYTES, &lengths)?;
    let has_inputs = b.program.layout.inputs.len() >= SCRATCH_BYTES as usize;
    let (instr, source) = match b.choices.below(5) {
        0 => (MemoryInit(KEPT_DATA), Some(0)),
        1 if has_inputs => (MemoryCopy, Some(INPUTS)),
        1..3 => (MemoryCopy, Some(scratch)),
        _ => (MemoryFill, None),
    };
    match source {
        Some(first) => start_of_run(b, first, SCRATCH_BYTES, &lengths)?,
        None => {
            let byte = b.choose_operand(I32, None);
            b.emit_operand(&byte)?;
        }
    }
    b.supply(&lengths)?;
    b.emit_unevaluated(instr, 3, None);
    Ok(())
}

fn size_without_growing(b: &mut Builder) -> Draw {
    if b.choices.percent(50) {
        b.emit_unevaluated(MemorySize, 0, Some(I32));
    } else {
        let pages = lengths(b, &[0, MAX_PAGES, 1 << 31, u32::MAX]);
        b.supply(&pages)?;
        b.emit_unevaluated(MemoryGrow, 1, Some(I32));
    }
    Ok(())
}

/// Grows the memory to its maximum of two pages between accesses, so that a base or a bound kept
/// from before is stale. Only the first call grows it, and nothing shows which one that was.
pub fn grow(b: &mut Builder) -> Draw {
    let grow = |b: &mut Builder| {
        b.supply(&Lanes::splat(I32, 1))?;
        b.emit_unevaluated(MemoryGrow, 1, Some(I32));
        b.emit(Drop)
    };
    if b.choices.percent(50) {
        grow(b)?
    } else {
        b.call(0, &[], |b, _| grow(b))?
    }
    let ty = b.any_type();
    let address = Lanes::splat(I32, (2 * PAGE - ty.bits() / 8).into());
    let offset = b.address(&address)?;
    b.expression(ty, 1)?;
    b.close_nan()?;
    b.emit_unevaluated(
        Store(StoreOp::whole(ty), MemArg { offset, align: 0 }),
        2,
        None,
    );
    b.observe(|b| {
        let offset = b.address(&address)?;
        b.emit_unevaluated(
            Load(LoadOp::whole(ty), MemArg { offset, align: 0 }),
            1,
            Some(ty),
        );
        Ok(())
    })?;
    b.observe(|b| {
        b.emit_unevaluated(MemorySize, 0, Some(I32));
        Ok(())
    })
}

impl Builder<'_, '_> {
    /// Adds the passive data segments, if code uses them. They come before the inputs.
    pub fn add_passive_data(&mut self) {
        let mut code = self.program.module.functions.iter().flat_map(|f| &f.body);
        if code.any(|instr| matches!(instr, MemoryInit(_))) {
            for words in [SCRATCH_BYTES / 8, 1] {
                let bytes = (0..words)
                    .flat_map(|_| self.choices.bits().to_le_bytes())
                    .collect();
                self.program.module.data.push(Data {
                    offset: None,
                    bytes,
                });
            }
        }
    }
}

//! Traps on purpose. The last lane traps, after the others have gone through the same code with
//! operands that are only just valid. The kernels before the trap must show, and none after it.

use super::bulk::{DROPPED_DATA, KEPT_DATA};
use super::table::{DISPATCH, DROPPED_ELEMENTS, KEPT_ELEMENTS, TABLE_SIZE, WORK, require_tables};
use crate::wasm::builder::Builder;
use crate::wasm::lanes::*;
use crate::wasm::layout::{INPUTS, PAGE, SCRATCH_BYTES};
use crate::wasm::values::Role;
use tierdiff_languages::wasm::Instr::*;
use tierdiff_languages::wasm::ValType::{FuncRef, I32, I64};
use tierdiff_languages::wasm::*;
use tierdiff_oracles::wasm::numeric;

const FATAL_LANE: usize = LANES - 1;

/// An instruction with operands on which the last lane traps.
struct Hazard {
    instr: Instr,
    operands: Vec<Lanes>,
    result: Option<ValType>,
    /// Whether every lane would trap, so that only the last may come near it.
    needs_guard: bool,
}

impl Hazard {
    fn new(instr: Instr, operands: &[Lanes], result: Option<ValType>) -> Hazard {
        let operands = operands.into();
        Hazard {
            instr,
            operands,
            result,
            needs_guard: false,
        }
    }

    fn guarded(self) -> Hazard {
        Hazard {
            needs_guard: true,
            ..self
        }
    }
}

const HAZARDS: &[fn(&mut Builder) -> Draw<Hazard>] = &[
    division,
    division,
    truncation,
    truncation,
    access,
    access,
    access,
    bulk_memory,
    indirect_call,
    table_access,
    |_| Ok(Hazard::new(Unreachable, &[], None).guarded()),
];

pub fn trap(b: &mut Builder) -> Draw {
    let hazard = b.choices.pick(HAZARDS)(b)?;
    // Behind a guard its operands are mostly literals, and the compiler can see the trap coming.
    let is_guarded = hazard.needs_guard || b.choices.percent(30);
    if is_guarded {
        b.truth(1 << FATAL_LANE)?;
        b.emit(If(BlockType::Empty))?;
    }
    let run = |b: &mut Builder| {
        for operand in &hazard.operands {
            if operand.ty.is_ref() {
                b.emit(Const(operand.ty, 0))?
            } else {
                b.supply(operand)?
            }
        }
        b.emit_unevaluated(hazard.instr.clone(), hazard.operands.len(), hazard.result);
        Ok(())
    };
    match hazard.result {
        None => run(b)?,
        // A trap is an effect even if nothing needs the result.
        Some(ty) if ty.is_ref() || b.choices.percent(40) => run(b).and_then(|()| b.emit(Drop))?,
        Some(_) => b.observe(run)?,
    }
    if is_guarded { b.emit(End) } else { Ok(()) }
}

/// An `i32` that is `valid` but on the last lane.
fn until(valid: u32, fatal: u32) -> Lanes {
    Lanes::from_fn(I32, |lane| {
        if lane == FATAL_LANE { fatal } else { valid }.into()
    })
}

fn division(b: &mut Builder) -> Draw<Hazard> {
    let op = match b.choices.percent(35) {
        // Only these have two ways to trap.
        true => b.choices.pick(&[NumOp::I32DivS, NumOp::I64DivS]),
        false => b
            .choices
            .any_that(NumOp::ALL, |op| op.class() == Class::Division)
            .ok_or(Reject)?,
    };
    let ty = op.result();
    let (least, minus_one) = (1 << (ty.bits() - 1), ty.mask());
    let mut dividend = Lanes::from_fn(ty, |_| b.choices.value(ty));
    let mut divisor = Lanes::from_fn(ty, |_| {
        b.choices.value_for(
            Role {
                op,
                is_second: true,
            },
            None,
        )
    });
    (dividend.bits[0], divisor.bits[0]) = (least, minus_one);
    for lane in 0..FATAL_LANE {
        if numeric::evaluate(op, dividend.bits[lane], divisor.bits[lane]).is_err() {
            divisor.bits[lane] = 1;
        }
    }
    divisor.bits[FATAL_LANE] = 0;
    if numeric::evaluate(op, least, minus_one).is_err() && b.choices.percent(50) {
        (dividend.bits[FATAL_LANE], divisor.bits[FATAL_LANE]) = (least, minus_one);
    } else if b.choices.percent(30) {
        // `0 / x` and `x / x` look as if they could be folded.
        dividend = b.choices.pick(&[Lanes::splat(ty, 0), divisor]);
    }
    Ok(Hazard::new(Num(op), &[dividend, divisor], Some(ty)))
}

fn truncation(b: &mut Builder) -> Draw<Hazard> {
    let traps = |op, bits| numeric::evaluate(op, bits, 0).is_err();
    let is_truncation = |op: NumOp| {
        op.class() == Class::Conversion && traps(op, FloatFormat::of(op.params()[0]).exponent)
    };
    let op = b
        .choices
        .any_that(NumOp::ALL, is_truncation)
        .ok_or(Reject)?;
    let ty = op.params()[0];
    let operand = Lanes::from_fn(ty, |lane| {
        let is_fatal = lane == FATAL_LANE;
        // The edge is where the next float, one way or the other, fares differently.
        let wants_edge = b.choices.percent(50);
        let at_edge = |bits: u64| {
            traps(op, bits.saturating_sub(1)) != traps(op, bits.wrapping_add(1) & ty.mask())
        };
        let suits = |bits| traps(op, bits) == is_fatal && (!wants_edge || at_edge(bits));
        let bits = b.choices.any_that(boundary::values(ty), suits);
        bits.unwrap_or(if is_fatal {
            FloatFormat::of(ty).exponent
        } else {
            0
        })
    });
    Ok(Hazard::new(Num(op), &[operand], Some(op.result())))
}

/// The lowest address that is out of bounds in every call.
fn end_of_memory(b: &Builder) -> u32 {
    if b.grows { 2 * PAGE } else { PAGE }
}

fn access(b: &mut Builder) -> Draw<Hazard> {
    b.emit_i32(PAGE - 8)?;
    b.operand(I64)?;
    b.emit_unevaluated(Store(StoreOp::I64Store, MemArg::default()), 2, None);
    let ty = b.choices.pick(&ValType::NUMBERS);
    let (load, store, is_load) = (b.any_load(ty), b.any_store(ty), b.choices.percent(60));
    let bytes = if is_load { load.bytes() } else { store.bytes() };
    let (last, end) = (PAGE - bytes, end_of_memory(b));
    let is_far = b.choices.percent(20);
    let (offset, base) = if is_far {
        // Sums that are valid if they wrap, or if the offset is taken as signed.
        let offset = b.choices.pick(&[u32::MAX, 1 << 31, i32::MAX as u32, end]);
        let base = b.choices.pick(&[0, 1, offset.wrapping_neg()]);
        (offset, until(base, base))
    } else {
        let offset = b.choices.pick(&[0, 0, 1, 128, last]);
        let first_invalid = end - bytes + 1 - offset;
        let fatal = b.choices.pick(&[
            first_invalid,
            first_invalid,
            end - offset,
            1 << 31,
            u32::MAX,
        ]);
        (offset, until(last - offset, fatal))
    };
    let arg = b.mem_arg(offset, bytes);
    let hazard = match is_load {
        true => Hazard::new(Load(load, arg), &[base], Some(ty)),
        false => Hazard::new(
            Store(store, arg),
            &[base, Lanes::from_fn(ty, |_| b.choices.value(ty))],
            None,
        ),
    };
    Ok(if is_far { hazard.guarded() } else { hazard })
}

/// A run that passes an end must trap before it writes anything, even if it is empty.
fn bulk_memory(b: &mut Builder) -> Draw<Hazard> {
    require(b.has(Feature::BulkMemory))?;
    let length = b.choices.pick(&[0, 1, 8, 17]);
    let (last, end) = (PAGE - length, end_of_memory(b));
    let overrun = until(last, b.choices.pick(&[end - length + 1, u32::MAX]));
    let (fits, count) = (until(last, last), until(length, length));
    let (instr, operands) = match b.choices.below(6) {
        0 => (MemoryFill, [overrun, until(0x5a, 0xa5), count]),
        1 => (
            MemoryFill,
            [fits, until(0x5a, 0xa5), until(length, u32::MAX)],
        ),
        2 => (MemoryCopy, [overrun, until(INPUTS, INPUTS), count]),
        3 => (MemoryCopy, [fits, overrun, count]),
        4 => (
            MemoryInit(KEPT_DATA),
            [
                fits,
                until(SCRATCH_BYTES - length, SCRATCH_BYTES - length + 1),
                count,
            ],
        ),
        _ => {
            b.emit_unevaluated(DataDrop(DROPPED_DATA), 0, None);
            (
                MemoryInit(DROPPED_DATA),
                [until(0, 0), until(0, 0), until(0, 1)],
            )
        }
    };
    Ok(Hazard::new(instr, &operands, None))
}

fn indirect_call(b: &mut Builder) -> Draw<Hazard> {
    let mut entry = |ty: ValType| {
        let signature = b.signature(&[], &[ty]);
        let func = b.add_fixed_function(signature, Vec::new(), vec![Const(ty, 7), End]);
        b.program.dispatch.push(func);
        (b.program.dispatch.len() as u32, signature)
    };
    let ((right, signature), (wrong, _)) = (entry(I32), entry(I64));
    let fatal = b.choices.pick(&[wrong, wrong, 0, 0, 1 << 29, u32::MAX]);
    Ok(Hazard::new(
        CallIndirect(DISPATCH, signature),
        &[until(right, fatal)],
        Some(I32),
    ))
}

fn table_access(b: &mut Builder) -> Draw<Hazard> {
    require_tables(b)?;
    let index = until(
        TABLE_SIZE - 1,
        b.choices.pick(&[TABLE_SIZE, TABLE_SIZE, 1 << 29, u32::MAX]),
    );
    let (null, zero, one) = (Lanes::splat(FuncRef, 0), until(0, 0), until(1, 1));
    Ok(match b.choices.below(6) {
        0 => Hazard::new(TableGet(WORK), &[index], Some(FuncRef)),
        1 => Hazard::new(TableSet(WORK), &[index, null], None),
        2 => Hazard::new(TableFill(WORK), &[index, null, one], None),
        3 => Hazard::new(
            TableCopy {
                to: WORK,
                from: WORK,
            },
            &[zero, index, one],
            None,
        ),
        4 => Hazard::new(TableInit(WORK, KEPT_ELEMENTS), &[zero, index, one], None),
        _ => {
            b.emit_unevaluated(ElemDrop(DROPPED_ELEMENTS), 0, None);
            Hazard::new(
                TableInit(WORK, DROPPED_ELEMENTS),
                &[zero, zero, until(0, 1)],
                None,
            )
        }
    })
}

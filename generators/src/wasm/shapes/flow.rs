//! Kernels of statements: loops, branches and calls over variables, globals and a window of memory
//! in which accesses overlap. An assignment builds on the old value, so every one shows in the end.

use crate::wasm::builder::Builder;
use crate::wasm::lanes::*;
use crate::wasm::layout::{SCRATCH_BYTES, SLOT};
use tierdiff_languages::wasm::Instr::*;
use tierdiff_languages::wasm::ValType::{I32, I64};
use tierdiff_languages::wasm::*;

/// Emits a statement, with others nested in it to at most this depth, which is not zero.
pub type Statement = fn(&mut Builder, usize) -> Draw;

pub const STATEMENTS: &[(Statement, usize)] = &[
    (|b, _| assign(b), 8),
    (|b, _| permute(b), 3),
    (counted_loop, 7),
    (if_else, 5),
    (guarded, 3),
    (switch, 2),
    (pending, 5),
    (leave, 2),
    (never, 1),
    (call, 1),
];

pub fn over_locals(b: &mut Builder) -> Draw {
    let count = if b.choices.percent(15) {
        b.choices.between(8, 20)
    } else {
        b.choices.between(2, 4)
    };
    if b.choices.percent(25) {
        declare_global(b)?;
    }
    run(b, count)
}

pub fn over_memory(b: &mut Builder) -> Draw {
    let bytes = 2 * SLOT;
    let start = match b.shared.scratch_start {
        0 => 0,
        high => high + SCRATCH_BYTES - bytes,
    };
    let words = || {
        (start..start + bytes)
            .step_by(SLOT as usize)
            .map(Instr::i32_const)
    };
    for address in words() {
        b.emit(address)?;
        b.operand(I64)?;
        b.scaffold(|b| b.emit(Store(StoreOp::I64Store, MemArg::default())))?;
    }
    b.kernel.window = start..start + bytes;
    let count = b.choices.between(1, 2);
    run(b, count)?;
    words().try_for_each(|address| {
        b.observe(|b| {
            b.scaffold(|b| b.emit_all([address, Load(LoadOp::I64Load, MemArg::default())]))
        })
    })
}

fn run(b: &mut Builder, variables: usize) -> Draw {
    let main_type = b.any_type();
    for _ in 0..variables {
        let ty = if b.choices.percent(30) {
            b.any_type()
        } else {
            main_type
        };
        let local = if b.frame.has_room_for_param() && b.choices.percent(40) {
            let value = Lanes::from_fn(ty, |_| b.choices.value(ty));
            b.frame.add_param(value)
        } else if b.choices.percent(20) {
            // It has to be zero again on every call, also where the function is inlined in a loop.
            b.frame.add_local(Lanes::splat(ty, 0))
        } else {
            b.operand(ty)?;
            b.put_aside()?
        };
        b.frame.variables.push(local);
    }
    b.frame.readable.extend(&b.frame.variables);
    if variables > 4 {
        counted_loop(b, 2)?;
    } else {
        for _ in 0..b.choices.between(2, 3) {
            let depth = b.choices.between(1, 3);
            statement(b, depth)?;
        }
    }
    b.observe_locals(&b.frame.variables.clone())?;
    let globals = b.kernel.globals.clone();
    globals
        .into_iter()
        .try_for_each(|global| b.observe(|b| b.emit(GlobalGet(global))))
}

fn declare_global(b: &mut Builder) -> Draw {
    let ty = b.any_type();
    let wanted = GlobalType {
        content: ty,
        mutable: true,
    };
    let existing = b
        .program
        .module
        .globals
        .iter()
        .position(|global| global.ty == wanted);
    let global = existing.map_or_else(
        || b.add_global(Value::new(ty, 0), true),
        |index| GlobalIdx(index as u32),
    );
    b.operand(ty)?;
    b.kernel.globals.push(global);
    b.emit(GlobalSet(global))
}

fn statement(b: &mut Builder, depth: usize) -> Draw {
    if depth == 0 || !b.can_branch() {
        return assign(b);
    }
    b.swarm.statements.pick(&mut b.choices)(b, depth)
}

fn body(b: &mut Builder, depth: usize) -> Draw {
    (0..b.choices.few(1, 2)).try_for_each(|_| statement(b, depth - 1))
}

/// Opens a block that statements within may leave, runs `inside`, and closes it.
fn block(b: &mut Builder, opener: Instr, inside: impl FnOnce(&mut Builder) -> Draw) -> Draw {
    b.emit(opener)?;
    b.frame.exits.push(b.frame.evaluator.nesting());
    inside(b)?;
    b.frame.exits.pop();
    b.emit(End)
}

fn assign(b: &mut Builder) -> Draw {
    let size = b.choices.few(1, 3);
    if !b.kernel.window.is_empty() && (b.frame.variables.is_empty() || b.choices.percent(55)) {
        return store(b, size - 1);
    }
    let global = b.choices.any(&b.kernel.globals);
    let (get, set) = match (global, b.choices.any(&b.frame.variables)) {
        (Some(global), local) if local.is_none() || b.choices.percent(40) => {
            (GlobalGet(global), GlobalSet(global))
        }
        (_, Some(local)) => (LocalGet(local), LocalSet(local)),
        _ => return Err(Reject),
    };
    b.emit(get)?;
    if b.kernel.window.is_empty() {
        b.combine(size)?;
    } else {
        b.load_from_window(b.top().ty)?;
        b.combine_two()?;
    }
    if matches!(set, GlobalSet(_)) {
        b.close_nan()?;
    }
    b.emit(set)
}

fn store(b: &mut Builder, size: usize) -> Draw {
    let ty = b.any_type();
    let op = b.any_store(ty);
    let arg = b.window_address(op.bytes())?;
    if b.choices.percent(35) {
        // A read, a change and a write of one place, which x86 can do in one instruction.
        let address = b.remember()?;
        let load = b.choices.any_that(LoadOp::ALL, |load| {
            (load.ty(), load.bytes()) == (ty, op.bytes())
        });
        b.emit_all([address, Load(load.ok_or(Reject)?, arg)])?;
        b.combine(1)?;
    } else {
        b.expression(ty, size)?;
    }
    b.close_nan()?;
    b.emit(Store(op, arg))
}

/// Moves variables of one type round in cycles, which in a loop becomes a parallel move.
fn permute(b: &mut Builder) -> Draw {
    let mut sources = b.frame.variables.clone();
    b.choices.shuffle(&mut sources);
    sources.sort_by_key(|&local| b.frame.value(local).ty);
    let mut targets = sources.clone();
    for group in targets.chunk_by_mut(|&x, &y| b.frame.value(x).ty == b.frame.value(y).ty) {
        let cycle = b.choices.between(group.len().min(2), group.len());
        group
            .chunks_mut(cycle)
            .for_each(|cycle| cycle.rotate_left(1));
    }
    if sources == targets {
        return assign(b);
    }
    b.emit_all(sources.into_iter().map(LocalGet))?;
    b.emit_all(targets.into_iter().rev().map(LocalSet))
}

/// A local that steps towards a limit, often across a boundary of its type.
struct Counter {
    local: LocalIdx,
    step: u64,
    limit: Lanes,
    /// Holds between the stepped counter and the limit for as long as the loop should go on.
    goes_on: NumOp,
}

impl Counter {
    fn start(b: &mut Builder) -> Draw<Counter> {
        let ty = b.choices.pick(&[I32, I32, I64]);
        let step = b.choices.pick(&[1, 1, 1, -1, -1, 2, 4, -3, 1 << 30]) as i64 as u64;
        let (usual, varies) = (b.choices.between(2, 4), b.choices.percent(50));
        let trips = Lanes::from_fn(ty, |_| if varies { b.choices.between(1, 4) } else { usual } as u64);
        let edge = if b.choices.percent(50) {
            0
        } else {
            b.choices.value(ty)
        };
        let after = |turns: u64| edge.wrapping_add(step.wrapping_mul(turns));
        let (first, limit) = match b.choices.percent(50) {
            true => (
                Lanes::splat(ty, edge),
                Lanes::from_fn(ty, |lane| after(trips.bits[lane])),
            ),
            false => (
                Lanes::from_fn(ty, |lane| after(trips.bits[lane].wrapping_neg())),
                Lanes::splat(ty, edge),
            ),
        };
        let counts_right = |op: NumOp| {
            op.params() == [ty, ty]
                && op.class() == Class::Comparison
                && (1..=4u64).all(|turn| {
                    let counter = Lanes::from_fn(ty, |lane| {
                        first.bits[lane].wrapping_add(step.wrapping_mul(turn))
                    });
                    let due = mask_of(|lane| turn < trips.bits[lane]);
                    let reached = mask_of(|lane| turn <= trips.bits[lane]);
                    Lanes::apply(op, &counter, &limit, 0)
                        .is_ok_and(|test| test.nonzero() & reached == due)
                })
        };
        let tests: Vec<_> = NumOp::ALL
            .iter()
            .copied()
            .filter(|&op| counts_right(op))
            .collect();
        let goes_on = b.choices.any(&tests).ok_or(Reject)?;
        b.supply(&first)?;
        let local = b.put_aside()?;
        b.frame.readable.push(local);
        let step = step & ty.mask();
        Ok(Counter {
            local,
            step,
            limit,
            goes_on,
        })
    }

    /// Steps, and leaves on the stack whether to go on.
    fn advance(&self, b: &mut Builder) -> Draw {
        let ty = self.limit.ty;
        let add = if ty == I32 {
            NumOp::I32Add
        } else {
            NumOp::I64Add
        };
        b.emit_all([
            LocalGet(self.local),
            Const(ty, self.step),
            Num(add),
            LocalTee(self.local),
        ])?;
        b.supply(&self.limit)?;
        b.emit(Num(self.goes_on))
    }
}

fn counted_loop(b: &mut Builder, depth: usize) -> Draw {
    let counter = Counter::start(b)?;
    let work = |b: &mut Builder| {
        assign(b)?;
        if b.frame.variables.len() > 4 || b.choices.percent(40) {
            permute(b)?;
        }
        if b.choices.percent(70) {
            body(b, depth)
        } else {
            Ok(())
        }
    };
    block(b, Block(BlockType::Empty), |b| {
        b.emit(Loop(BlockType::Empty))?;
        if b.choices.percent(65) {
            work(b)?;
            counter.advance(b)?;
            b.emit(BrIf(Depth(0)))?;
        } else {
            counter.advance(b)?;
            b.emit_all([Num(NumOp::I32Eqz), BrIf(Depth(1))])?;
            work(b)?;
            b.emit(Br(Depth(0)))?;
        }
        b.emit(End)
    })
}

/// A loop whose variables are its block's parameters.
pub fn loop_on_the_stack(b: &mut Builder) -> Draw {
    let counter = Counter::start(b)?;
    let types: Vec<_> = (0..b.choices.few(1, 6)).map(|_| b.any_type()).collect();
    types.iter().try_for_each(|&ty| b.operand(ty))?;
    let signature = b.signature(&types, &types);
    b.emit(Loop(BlockType::Func(signature)))?;
    let mut locals = types
        .iter()
        .map(|_| b.put_aside())
        .collect::<Draw<Vec<_>>>()?;
    b.frame.readable.extend(&locals);
    b.choices.shuffle(&mut locals);
    for &ty in &types {
        let next = locals
            .iter()
            .position(|&local| b.frame.value(local).ty == ty);
        b.emit(LocalGet(locals.swap_remove(next.ok_or(Reject)?)))?;
        b.combine(1)?;
    }
    counter.advance(b)?;
    b.emit_all([BrIf(Depth(0)), End])?;
    b.observe_stack(types.len())
}

fn any_condition(b: &mut Builder) -> Draw {
    let size = b.choices.few(1, 3);
    b.condition(size)
}

fn if_else(b: &mut Builder, depth: usize) -> Draw {
    any_condition(b)?;
    block(b, If(BlockType::Empty), |b| {
        // An empty arm makes a jump to a jump.
        let (has_first, has_second) =
            b.choices
                .pick(&[(true, false), (true, true), (true, true), (false, true)]);
        if has_first {
            body(b, depth)?;
        }
        if has_second {
            b.emit(Else)?;
            body(b, depth)?;
        }
        Ok(())
    })
}

fn guarded(b: &mut Builder, depth: usize) -> Draw {
    block(b, Block(BlockType::Empty), |b| {
        if b.choices.percent(40) {
            body(b, depth)?;
        }
        leave(b, depth)
    })
}

/// Takes some lanes out of an enclosing block, past a statement.
fn leave(b: &mut Builder, depth: usize) -> Draw {
    let Some(exit) = b.choices.any(&b.frame.exits).filter(|_| b.can_branch()) else {
        return assign(b);
    };
    any_condition(b)?;
    if b.choices.percent(70) {
        b.emit(BrIf(b.frame.depth_of(exit)))?;
    } else {
        b.emit(If(BlockType::Empty))?;
        if b.choices.percent(50) {
            assign(b)?;
        }
        b.emit(Br(b.frame.depth_of(exit)))?;
        if b.choices.percent(15) {
            // Unreachable code has a stack that yields whatever is asked of it.
            let op = b.choices.pick(&b.swarm.ops);
            b.emit_all(
                op.params()
                    .iter()
                    .map(|&ty| Const(ty, 0))
                    .chain([Num(op), Drop]),
            )?;
        }
        b.emit(End)?;
    }
    statement(b, depth - 1)
}

fn switch(b: &mut Builder, depth: usize) -> Draw {
    let arms = b.choices.between(2, 3);
    block(b, Block(BlockType::Empty), |b| {
        let exit = b.frame.evaluator.nesting();
        b.emit_all((0..arms).map(|_| Block(BlockType::Empty)))?;
        let skips_all = b.choices.percent(40);
        b.table_branch(arms + usize::from(skips_all))?;
        for arm in 1..=arms {
            b.emit(End)?;
            statement(b, depth - 1)?;
            if arm < arms && b.choices.percent(65) {
                b.emit(Br(b.frame.depth_of(exit)))?;
            }
        }
        Ok(())
    })
}

/// Reads a place, leaves the value on the stack while statements may change that place, and only
/// then uses it.
fn pending(b: &mut Builder, depth: usize) -> Draw {
    let Some(target) = b.choices.any(&b.frame.variables) else {
        return assign(b);
    };
    let ty = b.frame.value(target).ty;
    match b.choices.below(4) {
        0 => b.expression(ty, 1)?,
        1.. if !b.kernel.window.is_empty() => b.load_from_window(ty)?,
        1 => b.operand(ty)?,
        _ => b.emit(LocalGet(target))?,
    }
    body(b, depth)?;
    b.emit(LocalGet(target))?;
    b.combine_two()?;
    b.emit(LocalSet(target))
}

/// A branch that is never taken, to code whose effects and traps must not be moved out of it.
fn never(b: &mut Builder, _depth: usize) -> Draw {
    b.truth(!b.active())?;
    b.emit(If(BlockType::Empty))?;
    match b.choices.below(4) {
        0 => b.emit(Unreachable)?,
        1 => b.emit_all([
            Instr::i32_const(1),
            Instr::i32_const(0),
            Num(NumOp::I32DivU),
            Drop,
        ])?,
        2 => b.emit_all([
            Instr::i32_const(u32::MAX),
            Load(LoadOp::I32Load, MemArg::default()),
            Drop,
        ])?,
        _ => assign(b)?,
    }
    b.emit_all([End, Nop])?;
    assign(b)
}

/// A call that changes the globals or memory behind its caller's back.
fn call(b: &mut Builder, depth: usize) -> Draw {
    if !b.can_call() || (b.kernel.globals.is_empty() && b.kernel.window.is_empty()) {
        return assign(b);
    }
    b.call(0, &[], |b, _| body(b, depth))
}

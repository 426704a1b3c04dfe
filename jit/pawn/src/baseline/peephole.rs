//! Shortens the runs of steps that spcomp's two-register code is made of.
//!
//! Each step is matched against those just before it, as it is added:
//! - a push and its pop become one move, if nothing between them needs the register;
//! - a move to a register joins the step after it, if that is the register's last use;
//! - a comparison joins the branch that tests it.

use tierdiff_languages::pawn::FrameLayout;
use tierdiff_masm::Condition;

use crate::steps::{Body, Input, Operator, Place, Reg, Step};

/// How many steps may lie between a push and its pop.
const WINDOW: usize = 6;
const REGISTERS: [Reg; 3] = [Reg::Pri, Reg::Alt, Reg::Temp];

/// A bit for each register that may be read later.
type Live = u8;

const fn bit(register: Reg) -> Live {
    1 << register as u8
}

/// What is live after each step. Each sweep starts from a safe guess for the jumps back.
fn liveness(body: &Body) -> Vec<Live> {
    let mut at_label = vec![Live::MAX; body.labels as usize];
    let mut after = vec![0; body.steps.len()];
    for _ in 0..2 {
        let mut live = 0;
        for (&(_, step), after) in body.steps.iter().zip(&mut after).rev() {
            live = match step {
                Step::Jump(to) => at_label[to.0 as usize],
                Step::Branch(.., to) => live | at_label[to.0 as usize],
                Step::Table(_, table) => body.tables[table]
                    .iter()
                    .fold(0, |live, to| live | at_label[to.0 as usize]),
                Step::Return(_) => 0,
                _ => live,
            };
            *after = live | bit(Reg::Heap);
            for register in REGISTERS {
                live &= if step.writes(register) {
                    !bit(register)
                } else {
                    Live::MAX
                };
                live |= if step.reads(register) {
                    bit(register)
                } else {
                    0
                };
            }
            if let Step::Bind(label) = step {
                at_label[label.0 as usize] = live;
            }
        }
    }
    after
}

pub fn shorten(body: &mut Body, layout: &FrameLayout) {
    let liveness = liveness(body);
    let mut done = Vec::with_capacity(body.steps.len());
    for (&(position, mut step), live) in body.steps.iter().zip(liveness) {
        if let Step::Pop(register, cell) = step
            && !layout.exposes(cell..cell + 4)
            && forward_push(&mut done, register, cell, live)
        {
            continue;
        }
        while let Some(joined) = done
            .last()
            .and_then(|&(_, before)| join(before, step, live))
        {
            done.pop();
            step = joined;
        }
        match step {
            Step::Move(Place::Reg(register), _) if live & bit(register) == 0 => {}
            _ => done.push((position, step)),
        }
    }
    body.steps = done;
}

/// Does the work of a pop at its push, if it can.
fn forward_push(done: &mut Vec<(u32, Step)>, register: Reg, cell: i32, live: Live) -> bool {
    let cell = Place::Frame(cell);
    let is_needed = live & bit(register) != 0;
    for index in (done.len().saturating_sub(WINDOW + 1)..done.len()).rev() {
        match done[index].1 {
            Step::Move(to, from) if to == cell => {
                match is_needed && from != register.into() {
                    true => done[index].1 = Step::Move(register.into(), from),
                    false => _ = done.remove(index),
                }
                return true;
            }
            step @ (Step::Move(..) | Step::Compute(..) | Step::Load(..) | Step::Bounds(..))
                if !(step.reads(cell) || step.writes(cell))
                    && !(is_needed && (step.reads(register) || step.writes(register))) => {}
            _ => return false,
        }
    }
    false
}

/// One step that does what two do, given what is `live` after them.
fn join(first: Step, mut second: Step, live: Live) -> Option<Step> {
    let (Step::Move(Place::Reg(register), _) | Step::Compute(_, Place::Reg(register), _)) = first
    else {
        return None;
    };
    if register == Reg::Heap || live & bit(register) != 0 && !second.writes(register) {
        return None;
    }
    let held = Input::from(register);
    match (first, second) {
        (_, Step::Bind(_)) => None,
        (Step::Move(_, from), _) => {
            second
                .inputs_mut()
                .iter_mut()
                .filter(|input| **input == held)
                .for_each(|input| *input = from);
            Some(second)
        }
        (
            Step::Compute(Operator::Compare(holds), _, operands),
            Step::Branch(test, tested, target),
        ) if tested == [held, 0.into()]
            && matches!(test, Condition::Equal | Condition::NotEqual) =>
        {
            let condition = Condition::ALL[holds as usize ^ usize::from(test == Condition::Equal)];
            Some(Step::Branch(condition, operands, target))
        }
        (Step::Compute(operator, _, operands), Step::Move(to, from)) if from == held => {
            Some(Step::Compute(operator, to, operands))
        }
        _ => None,
    }
}

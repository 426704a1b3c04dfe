//! The parallel move, which alone has many destinations.

use super::runner::Assemblers;
use super::scene::{differences, noisy_state};
use crate::check::{Blame, Coverage, Outcome, Subject};
use anyhow::Result;
use rand_xoshiro::SplitMix64;
use tierdiff_jit_checks::Rig;
use tierdiff_masm::{Fpr, Gpr, Reg};

/// Enough for two cycles at once, within a bank and across the two.
const REGISTERS: [Reg; 5] = [
    Reg::Gpr(Gpr::Rax),
    Reg::Fpr(Fpr::Xmm0),
    Reg::Gpr(Gpr::R12),
    Reg::Fpr(Fpr::Xmm9),
    Reg::Gpr(Gpr::Rsi),
];

pub fn subject() -> Subject {
    Subject {
        operation: "shuffle".into(),
        width: Some(64),
        signed: None,
        coverage: Coverage::Random,
    }
}

/// Gives each register each source or none, with all CPU features and with none.
pub fn sweep(
    rig: &mut Rig,
    assemblers: &mut Assemblers,
    random: &mut SplitMix64,
) -> Result<Outcome> {
    let choices = REGISTERS.len() + 1;
    let mut outcome = Outcome::default();
    for number in 0..2 * choices.pow(REGISTERS.len() as u32) {
        let source = |at: u32| {
            REGISTERS
                .get(number / 2 / choices.pow(at) % choices)
                .copied()
        };
        let moves = (0..)
            .zip(REGISTERS)
            .filter_map(|(at, dst)| Some((dst, source(at)?)));
        let moves = Vec::from_iter(moves);
        let masm = assemblers.with([0, u32::MAX][number % 2]);
        masm.shuffle(&mut moves.clone());
        masm.jump_to(rig.exits().ends[0]);
        rig.load(masm.link().bytes())?;

        let before = noisy_state(rig, random);
        let (mut expected, after) = (before.clone(), rig.run(&before));
        for &(dst, src) in &moves {
            let value = match src {
                Reg::Gpr(src) => before.gprs[src as usize],
                Reg::Fpr(src) => before.fprs[src as usize][0],
            };
            match dst {
                Reg::Gpr(dst) => expected.gprs[dst as usize] = value,
                Reg::Fpr(dst) => expected.fprs[dst as usize] = [value, after.fprs[dst as usize][1]],
            }
        }
        outcome.forms += 1;
        outcome.runs += 1;
        if expected != *after {
            let wrong = differences(&expected, after);
            outcome.wrong(Blame::Jit, || format!("{moves:?}\nwrong in {wrong}"));
        }
    }
    Ok(outcome)
}

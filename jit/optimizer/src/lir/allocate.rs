//! Register allocation, by regalloc2's backtracking allocator.

use std::time::{Duration, Instant};

use regalloc2::checker::Checker;
use regalloc2::{Ctx, MachineEnv, Output, PRegSet, RegAllocError, RegallocOptions};
use tierdiff_masm::{Bank, RegSet};

use super::{Lir, liveness, physical};
use crate::optimizer::TooLarge;
use crate::options::Options;

#[derive(Default)]
pub struct Allocator {
    context: Ctx,
    pub time: Duration,
}

impl Allocator {
    pub fn allocate(
        &mut self,
        lir: &mut Lir,
        registers: RegSet,
        options: &Options,
    ) -> Result<(), TooLarge> {
        liveness::check_size(lir)?;
        // A parameter or result may stay where it arrived, even if that register is not handed out.
        lir.usable = registers.iter().map(physical).collect();
        let most = options
            .registers
            .unwrap_or(u8::MAX)
            .max(Options::FEWEST_REGISTERS);
        let of_bank = |bank| {
            registers
                .in_bank(bank)
                .iter()
                .take(most.into())
                .map(physical)
                .collect()
        };
        let machine = MachineEnv {
            preferred_regs_by_class: [of_bank(Bank::Gpr), of_bank(Bank::Fpr), PRegSet::empty()],
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let settings = RegallocOptions {
            validate_ssa: options.verify,
            ..RegallocOptions::default()
        };

        let start = Instant::now();
        let outcome = regalloc2::run_with_ctx(lir, &machine, &settings, &mut self.context);
        self.time += start.elapsed();
        let output = match outcome {
            Ok(output) => output,
            Err(RegAllocError::TooManyOperands) => return Err(TooLarge),
            Err(error) => panic!("regalloc2 refuses the LIR: {error}"),
        };
        if options.verify {
            let mut checker = Checker::new(lir, &machine);
            checker.prepare(output);
            checker.run().expect("the allocation keeps every value");
        }
        Ok(())
    }

    pub fn output(&self) -> &Output {
        &self.context.output
    }
}

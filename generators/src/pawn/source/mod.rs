//! The generator of typed source.
//!
//! A case is some dozens of independent *kernels*. Each is a function, with its own helpers and
//! globals, that `main` calls once for each of six argument vectors, or *lanes*, and whose results
//! are printed after its name.
//!
//! While a kernel is drawn, each expression carries its value on every lane, so that operands can
//! be chosen to suit each other. Inside loops and after aliasing stores that is only an estimate.
//! The finished kernel is therefore run, and drawn again if it fails by accident, has no one
//! meaning, or hides too many of its operators.

mod aggregate;
mod builder;
mod call;
mod expression;
mod fault;
mod flow;
mod idiom;
mod kernel;
mod operand;
mod statement;
mod swarm;
mod values;

use crate::choices::Choices;
use arbitrary::Unstructured;
use builder::Builder;
use tierdiff_languages::pawn::source::{Block, FunctionId, Op, Program, each_expr};
use tierdiff_languages::pawn::{End, Run};
use tierdiff_oracles::pawn::source::Evaluator;

/// The one function whose operators are not under test: it gives all NaNs the same bits.
pub const SCAFFOLDING: FunctionId = FunctionId(0);

const MAX_KERNELS: usize = 64;
/// Fewer choices than these would leave a kernel half drawn.
const CHOICES_FOR_A_KERNEL: usize = 2048;
const MAX_PARAMETERS: usize = 64;
const STEPS_PER_KERNEL: u64 = 8000;
const ATTEMPTS: usize = 3;
/// How many swaps are tried on a kernel, and how many of them may go unseen.
const SWAPS: usize = 5;
const UNSEEN_SWAPS: usize = 1;

/// Makes a program. Fewer choices give a smaller one.
pub fn generate(choices: &mut Unstructured<'_>) -> Program {
    let mut builder = Builder::new(Choices(choices));
    for number in 0..MAX_KERNELS {
        let is_last = number + 1 == MAX_KERNELS || builder.choices.0.len() < CHOICES_FOR_A_KERNEL;
        builder.add_kernel(number, is_last);
        if is_last {
            break;
        }
    }
    builder.program
}

impl Builder<'_, '_> {
    fn add_kernel(&mut self, number: usize, is_last: bool) {
        let ends_in_error = is_last && self.choices.percent(25);
        let shape = self.swarm.shapes.pick(&mut self.choices);
        let (functions, variables) = (self.program.functions.len(), self.program.variables.len());
        for attempt in 1..=ATTEMPTS {
            self.begin(number);
            let calls = if ends_in_error {
                self.faulting_calls()
            } else {
                shape(self)
            };
            let mut evaluator = Evaluator::new(&self.program, STEPS_PER_KERNEL);
            let mut bodies = self.program.functions[functions..].iter();
            let mut initials = self.program.variables[variables..]
                .iter()
                .flat_map(|it| &it.initial);
            let compiles = bodies.all(|it| {
                it.parameters.len() <= MAX_PARAMETERS && evaluator.accepts_constants(&it.body)
            }) && initials.all(|initial| evaluator.accepts_initial(initial));
            let run = evaluator.run(&calls);
            let is_sound = match run.end {
                End::Returned(_) => true,
                End::Failed(_) => ends_in_error,
                _ => false,
            };
            if compiles
                && is_sound
                && (attempt == ATTEMPTS || self.shows_swaps(FunctionId(functions), &calls, &run))
            {
                return self.program.main.extend(calls);
            }
            self.program.functions.truncate(functions);
            self.program.variables.truncate(variables);
        }
    }

    /// Whether the output depends on most operators of the functions from `first` on.
    fn shows_swaps(&mut self, first: FunctionId, calls: &Block, run: &Run) -> bool {
        let mut count = 0;
        for function in &self.program.functions[first.0..] {
            each_expr(&function.body, &mut |expr| count += expr.kind.ops().len());
        }
        let mut unseen = 0;
        for _ in 0..SWAPS.min(count) {
            let (number, choices) = (self.choices.below(count), &mut self.choices);
            let old = self.program.swap_op(first, number, |expr, op| {
                let mut others = expr.kind.substitutes(op).filter(|&other| other != op);
                others
                    .nth(choices.below(others.clone().count()))
                    .unwrap_or(op)
            });
            let Some(old) = old.filter(|&op| op != Op::Identity) else {
                continue;
            };
            let swapped = Evaluator::new(&self.program, STEPS_PER_KERNEL).run(calls);
            self.program.swap_op(first, number, |_, _| old);
            unseen += usize::from(swapped == *run);
            if unseen > UNSEEN_SWAPS.min(count / 3) {
                return false;
            }
        }
        true
    }
}

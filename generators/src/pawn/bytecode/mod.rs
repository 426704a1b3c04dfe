//! The generator of verified bytecode, which reaches the opcodes and forms that no compiler emits.
//!
//! A case is some dozens of independent *kernels*, and prints one line for each. A kernel is a
//! function that is called once for each of five argument vectors, or *lanes*, and prints what it
//! has stored in its slots. `main` starts each through the native `execute`, so that an error in
//! one, planned or not, ends only its line.
//!
//! While a kernel is drawn, each register and variable carries its value on every lane, so that
//! operands can be chosen to suit each other. In loops and arrays that is only an estimate. What a
//! register holds is known to be defined or not, though, and the oracle has the last word: a kernel
//! that has no one meaning is left out.

mod arithmetic;
mod arrays;
mod blocks;
mod builder;
mod calls;
mod cells;
mod faults;
mod flow;
mod swarm;

use crate::choices::Choices;
use arbitrary::Unstructured;
use builder::{Argument, Builder, LANES, Routine};
use tierdiff_languages::pawn::{End, Function, Op, Plugin};

const MAX_KERNELS: usize = 80;
/// Fewer choices than these would leave a kernel half drawn.
const CHOICES_FOR_A_KERNEL: usize = 1024;
/// Far more than a case takes.
const MAX_STEPS: u64 = 10_000_000;

/// Makes a plugin that passes the verifier. Fewer choices give a smaller one.
pub fn generate(choices: &mut Unstructured<'_>) -> Plugin {
    let mut builder = Builder::new(Choices(choices));
    let mut kernels = Vec::new();
    while kernels.is_empty()
        || kernels.len() < MAX_KERNELS && builder.choices.0.len() > CHOICES_FOR_A_KERNEL
    {
        // The names sort in this order, and before `main`.
        let name = format!("k{:02}", kernels.len());
        let driver = builder.kernel(&name);
        builder.plugin.publish(&name, driver);
        kernels.push(2 * kernels.len() as i32 + 1);
    }
    let mut plugin = builder.plugin;
    let execute = plugin.native("execute");
    plugin.publish("main", plugin.functions.len() as u32);
    loop {
        let main = plugin.functions.push_mut(Function::default());
        for &kernel in &kernels {
            main.emit(Op::Push2C, &[1, kernel]);
            main.emit(Op::SysreqN, &[execute, 2]);
        }
        main.emit(Op::ZeroPri, &[]);
        main.emit(Op::Retn, &[]);

        let verified = plugin
            .verify()
            .expect("the generator keeps the verifier's rules");
        let run = tierdiff_oracles::pawn::run(&verified, MAX_STEPS).run;
        plugin = verified.into_plugin();
        if run.end == End::Returned(0) {
            return plugin;
        }
        kernels.remove(run.output.iter().filter(|&&byte| byte == b'\n').count());
        plugin.functions.pop();
    }
}

impl Builder<'_, '_> {
    /// Adds a kernel, and gives the function that prints its line.
    fn kernel(&mut self, name: &str) -> u32 {
        self.slots.clear();
        self.budget = self.choices.few(1, 9);
        while self.budget > 0 {
            self.statement();
        }
        self.observe_variables(0);
        self.print_slots();
        if self.choices.percent(self.swarm.faults) {
            self.fault();
        }
        let (kernel, arguments) = self.finish_routine(Routine::default());

        self.print(&format!("{name}:"));
        for lane in 0..if arguments.is_empty() { 1 } else { LANES } {
            let cells = arguments.iter().rev().map(|argument| match argument {
                Argument::Number(lanes) => lanes[lane],
                Argument::Address(_) => unreachable!("a kernel has no caller to point into"),
            });
            self.push_constants(&Vec::from_iter(cells.chain([arguments.len() as i32])));
            self.call(kernel, arguments.len());
        }
        self.print("\n");
        self.finish_routine(Routine::default()).0
    }

    fn print(&mut self, text: &str) {
        let text = self.string(text);
        self.push_constants(&[text]);
        self.native("print", 1);
    }

    fn print_slots(&mut self) {
        let format = self.string(&(" %d".repeat(self.slots.len()) + ";"));
        let arguments = Vec::from_iter(self.slots.iter().rev().copied().chain([format]));
        self.push_constants(&arguments);
        self.native("printf", arguments.len());
    }
}

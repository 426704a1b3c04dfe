//! Calls of functions and of natives.

use super::builder::{Argument, Builder, LANES, Lanes, Reg, Routine};
use super::cells::{Home, Variable};
use tierdiff_languages::pawn::{FIRST_ARGUMENT, Native, Op};

impl Builder<'_, '_> {
    /// Calls a native whose arguments have been pushed, in either of the two ways.
    pub fn call_native(&mut self, name: &str, arguments: usize, result: Lanes) {
        if Native::is_only_inlined(name) || self.choices.percent(70) {
            self.native(name, arguments);
        } else {
            let (native, top) = (self.plugin.native(name), self.routine.top);
            self.push_constants(&[arguments as i32]);
            self.emit(Op::SysreqC, &[native]);
            self.drop_to(top + 4 * arguments as i32);
        }
        self.holds(Reg::Pri, result);
        if self.choices.percent(25) {
            self.observe(Reg::Alt);
        }
    }

    /// A native that prints nothing, with ALT live across it.
    pub fn plain_native(&mut self) {
        self.load_any(Reg::Alt);
        if self.choices.percent(70) {
            let argument = self.seed();
            self.push(argument);
            self.call_native("dynamic_native", 1, argument.lanes);
        } else {
            self.call_native("donothing", 0, [1; LANES]);
        }
        self.observe(Reg::Alt);
        self.chain(None);
    }

    /// Draws a function and calls it, with a value waiting on the stack.
    pub fn call_helper(&mut self) {
        let mut callee = Routine::default();
        for offset in (FIRST_ARGUMENT..).step_by(4).take(self.choices.few(0, 3)) {
            if let Some(variable) = self.choices.any(&self.routine.variables) {
                callee.arguments.push(Argument::Address(variable.home));
                callee.variables.push(Variable {
                    home: Home::Reference(offset),
                    ..variable
                });
            }
        }
        let caller = std::mem::replace(&mut self.routine, callee);
        self.helper_body();
        let result = self.held(Reg::Pri);
        let (function, arguments) = self.finish_routine(caller);

        let heap = self.choices.percent(20).then(|| self.push_heap_end());
        let waiting = self.load_any(Reg::Pri);
        self.push_register(Reg::Pri);
        for &argument in arguments.iter().rev() {
            match argument {
                Argument::Address(home) => self.push_address(home),
                Argument::Number(lanes) => {
                    let forwarded = if lanes == [lanes[0]; LANES] {
                        self.fixed(lanes)
                    } else {
                        self.argument(lanes)
                    };
                    self.push(forwarded);
                }
            }
        }
        self.push_constants(&[arguments.len() as i32]);
        self.call(function, arguments.len());
        self.holds(Reg::Pri, result);
        self.pop(Reg::Alt, waiting);
        self.observe(Reg::Alt);
        self.observe(Reg::Pri);
        heap.into_iter()
            .for_each(|cell| self.observe_heap_since(cell));
    }

    /// Leaves a result in PRI. That may take in the count of arguments, or the cell above them,
    /// which is where a caller leaves the address for an array result.
    fn helper_body(&mut self) {
        if self.choices.percent(25) {
            self.declare();
        }
        match self.choices.below(5) {
            0 => {}
            // Nothing but the return releases this.
            1 => _ = self.open_array(),
            _ => self.block(),
        }
        let (first, op) = (self.seed(), self.choices.pick(&self.swarm.operators));
        self.apply(op, Some(first));
        let offset = match self.choices.below(8) {
            0 => FIRST_ARGUMENT - 4,
            1 => FIRST_ARGUMENT + 4 * self.routine.arguments.len() as i32,
            2 | 3 => return self.recurse(),
            _ => return,
        };
        let result = self.held(Reg::Pri);
        self.emit(Op::LoadSAlt, &[offset]);
        self.emit(Op::Xor, &[]);
        self.holds(Reg::Pri, result);
    }

    /// Adds to PRI what the function gives for a counter that is one less, down to zero.
    fn recurse(&mut self) {
        let (depths, result) = (self.choices.indices(3), self.held(Reg::Pri));
        let counter = self.argument(depths);
        let (count, done) = (self.routine.arguments.len(), self.routine.code.label());
        self.push_register(Reg::Pri);
        self.load(Reg::Pri, counter);
        self.routine.code.jump(Op::Jzer, done);
        self.emit(Op::DecPri, &[]);
        self.push_register(Reg::Pri);
        for index in (0..count as i32 - 1).rev() {
            self.emit(Op::PushS, &[FIRST_ARGUMENT + 4 * index]);
        }
        self.push_constants(&[count as i32]);
        self.call(self.plugin.functions.len() as u32, count);
        self.emit(Op::SmulC, &[3]);
        self.routine.code.bind(done);
        self.pop(Reg::Alt, None);
        self.emit(Op::Add, &[]);
        self.holds(Reg::Pri, result);
    }
}

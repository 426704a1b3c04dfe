//! Branches, loops and switches.

use super::builder::{Builder, LANES, Lanes, Reg};
use super::cells::{Home, Variable};
use tierdiff_languages::pawn::{Class, Label, Op};
use tierdiff_oracles::pawn::branches;

impl Builder<'_, '_> {
    fn label(&mut self) -> Label {
        self.routine.code.label()
    }

    fn jump(&mut self, op: Op, target: Label) {
        self.routine.code.jump(op, target);
    }

    /// Binds a label, at which the registers hold this.
    fn bind(&mut self, label: Label, registers: [Option<Lanes>; 2]) {
        self.routine.code.bind(label);
        self.routine.registers = registers;
    }

    /// Leaves a number in PRI that tells this way from the others.
    fn arm(&mut self, may_nest: bool) {
        if self.choices.percent(20) {
            let register = self.any_register();
            self.observe(register);
        }
        if may_nest && self.budget > 0 && self.choices.percent(60) {
            self.block();
        }
        let mark = self.routine.code.body.len() as i32;
        self.emit(Op::ConstPri, &[mark]);
    }

    /// Jumps on some lanes.
    fn branch(&mut self, target: Label) {
        let (op, first) = (self.choices.pick(&self.swarm.branches), self.seed());
        match op {
            // As compilers test a comparison.
            Op::Jzer | Op::Jnz if self.choices.percent(50) => {
                let comparison = self
                    .choices
                    .any_that(Op::ALL, |op| op.class() == Class::Compare);
                self.apply(comparison.unwrap_or(Op::Eq), Some(first));
            }
            Op::Jzer | Op::Jnz => {
                self.load_any(Reg::Alt);
                self.load(Reg::Pri, first);
            }
            _ => self.prepare(op, Some(first)),
        }
        self.jump(op, target);
    }

    pub fn conditional(&mut self) {
        let (otherwise, end) = (self.label(), self.label());
        self.branch(otherwise);
        let mut registers = self.routine.registers;
        if self.choices.percent(20) {
            self.branch(otherwise);
            registers = [None; 2];
        }
        self.arm(true);
        self.jump(Op::Jump, end);
        self.bind(otherwise, registers);
        self.arm(true);
        self.bind(end, [self.held(Reg::Pri), None]);
        self.observe(Reg::Pri);
    }

    /// A loop of up to five rounds, tested at its top or at its bottom, that moves its variables
    /// around and may be left early.
    pub fn counted_loop(&mut self) {
        let (top, variables) = (self.routine.top, self.routine.variables.len());
        for _ in 0..self.choices.pick(&[1, 1, 2, 3, 4, 14]) {
            self.declare();
        }
        let (start, is_rising) = (
            self.choices
                .pick(&[0, 0, 1, -3, i32::MAX - 6, i32::MIN + 6]),
            self.choices.percent(60),
        );
        let direction = if is_rising { 1 } else { -1 };
        let rounds = self
            .choices
            .indices(4)
            .map(|rounds| rounds + i32::from(self.choices.percent(80)));
        let bound = self.fixed(rounds.map(|rounds| start + direction * rounds));
        self.push_constants(&[start]);
        let cell = self.routine.top;
        let counter = Variable {
            home: Home::Frame(cell),
            lanes: [start; LANES],
        };
        let goes_on =
            |op| branches(op, start, start + direction) && !branches(op, start + direction, start);
        let stops =
            |op| branches(op, start + direction, start) && !branches(op, start, start + direction);

        let (body, test, end) = (self.label(), self.label(), self.label());
        let is_tested_first = self.choices.percent(50);
        let ops = Op::ALL
            .iter()
            .copied()
            .filter(|op| (Op::Jsless..=Op::Jsgeq).contains(op));
        let ops = Vec::from_iter(ops.filter(|&op| {
            if is_tested_first {
                stops(op)
            } else {
                goes_on(op)
            }
        }));
        let op = self.choices.pick(&ops);
        if is_tested_first {
            self.bind(test, [None; 2]);
            self.load_both(counter, bound);
            self.jump(op, end);
        } else {
            self.jump(Op::Jump, test);
            self.bind(body, [None; 2]);
        }
        self.round(counter, variables, end);
        self.emit(if is_rising { Op::IncS } else { Op::DecS }, &[cell]);
        if is_tested_first {
            self.jump(Op::Jump, test);
        } else {
            self.bind(test, [None; 2]);
            self.load_both(counter, bound);
            self.jump(op, body);
        }
        self.bind(end, [None; 2]);
        self.load(Reg::Pri, counter);
        self.observe(Reg::Pri);
        self.observe_variables(variables);
        self.drop_to(top);
    }

    /// The body of a loop, whose own variables are those from `first` on.
    fn round(&mut self, counter: Variable, first: usize, end: Label) {
        let own = self.routine.variables[first..].to_vec();
        // Each takes the place of the next, and the first takes in the last and the counter.
        self.load_both(own[own.len() - 1], counter);
        let combine = self
            .choices
            .pick(&[Op::Add, Op::Sub, Op::SubAlt, Op::Xor, Op::Idxaddr]);
        self.emit(combine, &[]);
        if self.choices.percent(60) {
            let op = self.choices.pick(&self.swarm.operators);
            self.apply(op, None);
        }
        for pair in own.windows(2).rev() {
            self.load(Reg::Alt, pair[0]);
            self.store(Reg::Alt, pair[1].home);
        }
        self.store(Reg::Pri, own[0].home);
        if self.choices.percent(20) {
            self.branch(end);
        }
        if self.budget > 0 {
            self.block();
        }
    }

    /// Values that are consecutive, nearly so, or far apart, starting anywhere.
    fn case_values(&mut self) -> Vec<i32> {
        let count = self.choices.pick(&[0, 1, 2, 3, 3, 4, 5, 6, 9, 17]);
        let (anywhere, near) = (self.choices.cell(), self.choices.below(20) as i32 - 10);
        let mut next = self.choices.pick(&[
            0,
            1,
            near,
            near,
            anywhere,
            i32::MIN,
            i32::MAX - (count - 1).max(0),
        ]);
        let spread = self.choices.below(5);
        let mut values = Vec::new();
        for _ in 0..count {
            values.push(if spread == 4 {
                self.choices.cell()
            } else {
                next
            });
            next = next.wrapping_add(if spread == 3 {
                self.choices.few(1, 6) as i32
            } else {
                1
            });
        }
        values.sort_unstable();
        values.dedup();
        values
    }

    pub fn switch(&mut self) {
        let values = self.case_values();
        let (lowest, highest) = (
            values.first().copied().unwrap_or(0),
            values.last().copied().unwrap_or(0),
        );
        let lanes = std::array::from_fn(|_| match self.choices.below(10) {
            0 => lowest.wrapping_sub(1),
            1 => highest.wrapping_add(1),
            2 => self.choices.cell(),
            3 => lowest,
            4 => highest,
            _ => self.choices.any(&values).unwrap_or(0),
        });
        let selector = if self.choices.percent(85) {
            self.argument(lanes)
        } else {
            self.fixed(lanes)
        };
        self.load_any(Reg::Alt);
        self.load(Reg::Pri, selector);

        let (end, registers) = (self.label(), self.routine.registers);
        let mut arms = vec![self.label()];
        let mut cases = Vec::new();
        for value in values {
            let is_shared = self.choices.percent(15);
            let arm = if is_shared {
                self.choices.pick(&arms)
            } else {
                *arms.push_mut(self.label())
            };
            cases.push((value, arm));
        }
        let table = self.routine.code.switch(cases, arms[0]);
        self.choices.shuffle(&mut arms);
        for (index, &arm) in arms.iter().enumerate() {
            if index > 0 {
                self.jump(Op::Jump, end);
            }
            self.bind(arm, registers);
            self.arm(index < 2);
        }
        if self.choices.percent(50) {
            // The last arm runs into it.
            self.emit(Op::Casetbl, &[table]);
        }
        self.bind(end, [self.held(Reg::Pri), None]);
        self.observe(Reg::Pri);
    }
}

//! Chains of operators, with operands that tell each from its siblings.

use super::builder::{Builder, LANES, Lanes, Reg};
use super::cells::Variable;
use super::swarm::Form;
use crate::choices::Choices;
use crate::wasm::values::Role;
use tierdiff_languages::pawn::{Class, Native, Op};
use tierdiff_languages::wasm::{NumOp, ValType};
use tierdiff_oracles::pawn::{binary, divide, float};

/// How often an operand is drawn in search of one that shows its operator.
const ATTEMPTS: usize = 4;

/// PRI and ALT after an opcode that reads both, unless it fails.
fn outcome(op: Op, pri: i32, alt: i32) -> Option<(i32, i32)> {
    match op {
        Op::Sdiv => divide(pri, alt).ok(),
        Op::SdivAlt => divide(alt, pri).ok(),
        _ => Some((binary(op, pri, alt), alt)),
    }
}

fn each<T>(of: impl Fn(usize) -> T) -> [T; LANES] {
    std::array::from_fn(of)
}

fn is_uniform(lanes: Lanes) -> bool {
    lanes == [lanes[0]; LANES]
}

impl Choices<'_, '_> {
    /// Operands for a wasm operator with the same boundaries, which suit `other`.
    fn suiting(&mut self, op: NumOp, is_second: bool, other: Lanes) -> Lanes {
        let role = Role { op, is_second };
        let mut lanes = other.map(|cell| self.value_for(role, Some((cell as u32).into())) as i32);
        if matches!(op, NumOp::I32LtS | NumOp::F32Lt) && self.percent(85) {
            // Only equal operands tell `<` from `<=`, and only both orders tell it from `!=`.
            let start = self.below(LANES);
            for (lane, step) in (start..).zip([0, 1, -1]) {
                lanes[lane % LANES] = other[lane % LANES].wrapping_add(step);
            }
        }
        lanes
    }

    fn floats(&mut self) -> Lanes {
        std::array::from_fn(|_| self.value(ValType::F32) as i32)
    }
}

impl Builder<'_, '_> {
    /// An operand from `draw` or among the variables, with as few `flaws` as can soon be found. One
    /// with `None` will not do at all, and `safe` always does.
    fn best_operand(
        &mut self,
        mut draw: impl FnMut(&mut Choices) -> Lanes,
        flaws: impl Fn(Lanes) -> Option<usize>,
        safe: i32,
    ) -> Variable {
        let mut best = (usize::MAX, Form::Literal, [safe; LANES], None);
        let mut form = self.form();
        for _ in 0..ATTEMPTS {
            let variable =
                (form == Form::Variable).then(|| self.choices.pick(&self.routine.variables));
            let mut lanes =
                variable.map_or_else(|| draw(&mut self.choices), |variable| variable.lanes);
            if matches!(form, Form::Literal | Form::Global) {
                lanes = [self.choices.pick(&lanes); LANES];
            }
            match flaws(lanes) {
                Some(count) if count < best.0 => best = (count, form, lanes, variable),
                None => form = Form::Argument,
                Some(_) => {}
            }
            if best.0 == 0 {
                break;
            }
        }
        let (_, form, lanes, variable) = best;
        variable.unwrap_or_else(|| self.fixed_in(form, lanes))
    }

    /// Fills both registers for an opcode that reads them. One gets what PRI holds, or `first`.
    pub fn prepare(&mut self, op: Op, first: Option<Variable>) {
        let known = first
            .map(|first| first.lanes)
            .or(self.held(Reg::Pri))
            .expect("PRI holds a number");
        let (counterpart, side) = match (op, op.class()) {
            (Op::Sdiv, _) => (NumOp::I32DivS, Reg::Pri),
            (Op::SdivAlt, _) => (NumOp::I32DivS, Reg::Alt),
            (Op::Shl | Op::Shr | Op::Sshr, _) => (
                NumOp::I32Shl,
                self.choices.pick(&[Reg::Pri, Reg::Pri, Reg::Alt]),
            ),
            (Op::And | Op::Or | Op::Xor, _) => (NumOp::I32And, self.any_register()),
            (_, Class::Binary) => (NumOp::I32Add, self.any_register()),
            _ => (NumOp::I32LtS, self.any_register()),
        };
        let results = |op, other: Lanes| {
            each(|lane| {
                outcome(
                    op,
                    side.of([known, other])[lane],
                    side.of([other, known])[lane],
                )
            })
        };
        let flaws = |other| {
            let own = results(op, other);
            let alike = || {
                op.siblings()
                    .filter(|&sibling| results(sibling, other) == own)
                    .count()
            };
            (!own.contains(&None)).then(alike)
        };
        let is_second = side == Reg::Pri || op == Op::SdivAlt;
        let other = self.best_operand(
            |choices| choices.suiting(counterpart, is_second, known),
            flaws,
            3,
        );

        match (first, side, self.choices.below(3)) {
            (Some(first), ..) => self.load_both(side.of([first, other]), side.of([other, first])),
            (None, Reg::Pri, 0 | 1) => self.load(Reg::Alt, other),
            (None, Reg::Alt, 0) => {
                self.emit(Op::MoveAlt, &[]);
                self.load(Reg::Pri, other);
            }
            // As spcomp does it.
            (None, ..) => {
                self.push_register(Reg::Pri);
                self.load(Reg::Pri, other);
                self.pop(Reg::Alt, known);
                if side == Reg::Pri {
                    self.emit(Op::Xchg, &[]);
                }
            }
        }
    }

    /// Applies an operator to PRI, or to `first`, and leaves the result in PRI.
    pub fn apply(&mut self, op: Op, first: Option<Variable>) {
        if op.class() == Class::Unary {
            return self.apply_unary(op, first);
        }
        self.prepare(op, first);
        let [pri, alt] = self.routine.registers.map(Option::unwrap_or_default);
        self.emit(op, &[]);
        if op.class() == Class::Divide {
            let results = each(|lane| outcome(op, pri[lane], alt[lane]).unwrap_or_default());
            self.routine.registers = [Some(results.map(|it| it.0)), Some(results.map(|it| it.1))];
            self.glance(Reg::Alt);
            if self.choices.percent(40) {
                self.glance(Reg::Pri);
                self.emit(Op::MovePri, &[]);
            }
        } else if self.choices.percent(15) {
            self.observe(Reg::Alt);
        }
    }

    fn apply_unary(&mut self, op: Op, first: Option<Variable>) {
        let register = if matches!(op, Op::ShlCAlt | Op::IncAlt | Op::DecAlt | Op::EqCAlt) {
            Reg::Alt
        } else {
            Reg::Pri
        };
        match first {
            Some(first) => self.load(register, first),
            None if register == Reg::Alt => {
                let to_alt = self.choices.pick(&[Op::Xchg, Op::MoveAlt]);
                self.emit(to_alt, &[]);
            }
            None => {}
        }
        let lanes = self.held(register).expect("it holds a number");
        let operand = match op {
            Op::EqCPri | Op::EqCAlt => self.choices.pick(&lanes),
            Op::ShlCPri | Op::ShlCAlt => self.choices.suiting(NumOp::I32Shl, true, lanes)[0],
            _ => self.choices.suiting(NumOp::I32Add, true, lanes)[0],
        };
        self.emit(op, &[operand][..op.operands().len()]);
        if op != Op::EqCAlt {
            self.glance(register.other());
            if register == Reg::Alt {
                self.emit(Op::MovePri, &[]);
            }
        }
    }

    /// Applies a few operators to PRI, or to `first`, and puts the result to use.
    pub fn chain(&mut self, mut first: Option<Variable>) {
        for _ in 0..self.choices.few(1, 5) {
            let op = self.choices.pick(&self.swarm.operators);
            if first.is_none() {
                // These throw most of their operand away.
                let hides =
                    op.class() == Class::Compare || matches!(op, Op::Not | Op::EqCPri | Op::EqCAlt);
                if hides && self.choices.percent(80) {
                    self.observe(Reg::Pri)
                } else {
                    self.glance(Reg::Pri)
                }
            }
            self.apply(op, first.take());
        }
        self.conclude();
    }

    fn conclude(&mut self) {
        match self.choices.below(8) {
            0 | 1 => self.assign(Reg::Pri),
            2 => {
                self.emit(Op::MoveAlt, &[]);
                self.assign(Reg::Alt);
            }
            _ => self.observe(Reg::Pri),
        }
    }

    /// The operand that a chain starts from. It mostly differs between lanes, and is zero on one.
    pub fn seed(&mut self) -> Variable {
        let draw = |choices: &mut Choices| {
            let mut lanes = choices.cells();
            lanes[1 + choices.below(LANES - 1)] = 0;
            lanes
        };
        match self.operand(draw) {
            operand if is_uniform(operand.lanes) && self.choices.percent(65) => {
                let lanes = draw(&mut self.choices);
                self.argument(lanes)
            }
            operand => operand,
        }
    }

    pub fn expression(&mut self) {
        let first = self.seed();
        self.chain(Some(first));
    }

    pub fn float_expression(&mut self) {
        let lanes = self.choices.floats();
        let first = if self.choices.percent(75) {
            self.argument(lanes)
        } else {
            self.fixed(lanes)
        };
        self.load(Reg::Pri, first);
        for is_first in (0..self.choices.few(1, 4)).map(|count| count == 0) {
            let native = self.choices.pick(&self.swarm.floats);
            if !native.gives_float() && !is_first {
                self.observe(Reg::Pri);
            }
            if !self.apply_float(native) || !native.gives_float() {
                break;
            }
            self.glance(Reg::Pri);
        }
        if self.choices.percent(20) {
            self.chain(None)
        } else {
            self.conclude()
        }
    }

    /// Calls a float native on PRI, unless its result would be a NaN without dependable bits.
    fn apply_float(&mut self, native: Native) -> bool {
        let known = self.held(Reg::Pri).expect("PRI holds a number");
        let is_first = native.arity() == 1 || self.choices.percent(50);
        let results = |native, other: Lanes| {
            let [x, y] = if is_first {
                [known, other]
            } else {
                [other, known]
            };
            each(|lane| float(native, x[lane], y[lane]))
        };
        let other = (native.arity() == 2).then(|| {
            let counterpart = if native.gives_float() {
                NumOp::F32Mul
            } else {
                NumOp::F32Lt
            };
            let flaws = |other| {
                let own = results(native, other);
                let alike = || {
                    native
                        .siblings()
                        .filter(|&sibling| results(sibling, other) == own)
                        .count()
                };
                (!own.contains(&None)).then(alike)
            };
            self.best_operand(
                |choices| choices.suiting(counterpart, is_first, known),
                flaws,
                1.5f32.to_bits() as i32,
            )
        });
        let results = results(native, other.map_or(known, |other| other.lanes));
        if results.contains(&None) {
            return false;
        }
        match other {
            Some(other) if is_first => {
                self.load(Reg::Alt, other);
                self.push_register(Reg::Alt);
                self.push_register(Reg::Pri);
            }
            _ => {
                self.push_register(Reg::Pri);
                other.into_iter().for_each(|other| self.push(other));
            }
        }
        let name = self.choices.pick(native.names());
        self.call_native(
            name,
            native.arity() as usize,
            results.map(Option::unwrap_or_default),
        );
        true
    }

    /// `lhs - rhs` of two addresses in cells of the frame, observed.
    pub fn observe_distance(&mut self, lhs: i32, rhs: i32) {
        self.emit(Op::LoadSBoth, &[lhs, rhs]);
        self.emit(Op::Sub, &[]);
        self.holds(Reg::Pri, [0; LANES]);
        self.observe(Reg::Pri);
    }
}

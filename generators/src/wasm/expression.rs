//! Expressions. Operands come first, so each operator is chosen knowing their values: it must not
//! trap, and should let a wrong operand show in its result.

use super::builder::Builder;
use super::lanes::*;
use super::operand::Operand;
use super::swarm::is_comparison;
use super::values::{Role, number};
use tierdiff_languages::wasm::{Class, FloatFormat, Instr, NumOp, ValType};

/// Emits an expression of this type with about this many operators, at least one.
pub type Node = fn(&mut Builder, ValType, usize) -> Draw;

pub const NODES: &[(Node, usize)] = &[
    (|b, ty, size| b.any_operation(ty, size), 100),
    (|b, ty, size| b.idiom(ty, size), 16),
    (|b, ty, size| b.remembered(ty, size), 8),
    (|b, ty, size| b.select(ty, size), 6),
    (|b, ty, size| b.if_else(ty, size), 2),
    (|b, ty, size| b.early_exit(ty, size), 1),
    (|b, ty, size| b.table_of_exits(ty, size), 1),
    (|b, ty, size| b.inner_call(ty, size), 1),
];

/// How many operators or operands are tried for one place.
const TRIES: usize = 4;

/// How well an operator suits its operands, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// A wrong operand would often go unnoticed.
    HidesOperand,
    /// Another operator would give the same results.
    Interchangeable,
    Good,
}

/// An operand on the stack, and whether operators that could be wrong went into it.
#[derive(Clone, Copy)]
struct Side {
    value: Lanes,
    is_computed: bool,
}

impl Builder<'_, '_> {
    /// Emits an expression with about `size` operators.
    pub fn expression(&mut self, ty: ValType, size: usize) -> Draw {
        if size == 0 {
            return self.operand(ty);
        }
        self.swarm.nodes.pick(&mut self.choices)(self, ty, size)
    }

    pub fn any_operation(&mut self, ty: ValType, size: usize) -> Draw {
        match self.choices.any(self.swarm.giving(ty)) {
            Some(op) => self.operation(op, size),
            None => self.operand(ty),
        }
    }

    /// An expression that is also kept in a local, so that it has several uses.
    fn remembered(&mut self, ty: ValType, size: usize) -> Draw {
        self.any_operation(ty, size)?;
        self.remember().map(drop)
    }

    pub fn remember(&mut self) -> Draw<Instr> {
        let local = self.frame.temporary(self.top().ty);
        self.frame.readable.push(local);
        self.emit(Instr::LocalTee(local))
            .map(|()| Instr::LocalGet(local))
    }

    /// Emits `op`, or one like it that suits the operands better, over `size - 1` other operators.
    pub fn operation(&mut self, op: NumOp, size: usize) -> Draw {
        let (ty, inner) = (op.params()[0], size.saturating_sub(1));
        if op.params().len() == 1 {
            if inner == 0 && self.kernel.window.is_empty() {
                return self.unary_on_operand(op);
            }
            self.expression(ty, inner)?;
            let operand = self.side(0, inner > 0);
            return self.apply_best(op, operand, operand);
        }
        let second = if self.choices.percent(35) {
            self.choices.below(inner)
        } else {
            0
        };
        let start = self.frame.code.len();
        self.expression(ty, inner - second)?;
        self.complete(op, Some(start), inner > 0, second)
    }

    /// Combines the value on top of the stack with an expression of `size - 1` operators.
    pub fn combine(&mut self, size: usize) -> Draw {
        let op = self.choices.pick(self.swarm.combining(self.top().ty));
        self.complete(op, None, true, size.saturating_sub(1))
    }

    /// Combines the two values on top of the stack, which have one type.
    pub fn combine_two(&mut self) -> Draw {
        let op = self.choices.pick(self.swarm.combining(self.top().ty));
        self.apply_to_stack(op)
    }

    /// Emits `op`, or one like it that better suits the operands that are on the stack.
    pub fn apply_to_stack(&mut self, op: NumOp) -> Draw {
        self.apply_best(
            op,
            self.side(op.params().len() - 1, true),
            self.side(0, true),
        )
    }

    fn side(&self, depth: usize, is_computed: bool) -> Side {
        let value = *self.frame.evaluator.peek(depth);
        Side { value, is_computed }
    }

    fn unary_on_operand(&mut self, op: NumOp) -> Draw {
        let role = Role {
            op,
            is_second: false,
        };
        for _ in 0..TRIES {
            let operand = self.choose_operand(op.params()[0], Some((role, None)));
            if let Ok(result) = Lanes::apply(op, &operand.value, &operand.value, self.active()) {
                self.emit_operand(&operand)?;
                self.emit_known(Instr::Num(op), 1, &[result]);
                return Ok(());
            }
        }
        Err(Reject)
    }

    /// Gives the binary `op` its other operand, of `size` operators, and emits it. The first is on
    /// the stack; if its code begins at `start`, it may become the second.
    fn complete(
        &mut self,
        op: NumOp,
        start: Option<usize>,
        is_computed: bool,
        size: usize,
    ) -> Draw {
        let first = self.side(0, is_computed);
        let is_twin =
            is_computed && size == 0 && self.choices.percent(6) && self.twin(start).is_ok();
        if size > 0 {
            self.expression(first.value.ty, size)?;
        } else if !is_twin {
            return self.with_operand(op, start, first);
        }
        self.apply_best(op, first, self.side(0, true))
    }

    /// Emits the code from `start` once more, perhaps with another last operator: food for value
    /// numbering, and for rules such as `(a & b) | (a ^ b)`.
    fn twin(&mut self, start: Option<usize>) -> Draw {
        let mut code = self.frame.code[start.ok_or(Reject)?..].to_vec();
        require(code.len() <= 8)?;
        if let Some(Instr::Num(op)) = code.last_mut()
            && self.choices.percent(80)
        {
            *op = self.swarm.sibling(&mut self.choices, *op);
        }
        self.attempt(|this| this.emit_all(code))
    }

    /// Finds an operand that suits `op` and the value on the stack.
    fn with_operand(&mut self, op: NumOp, start: Option<usize>, known: Side) -> Draw {
        let ty = known.value.ty;
        let lopsided = matches!(op.class(), Class::Shift | Class::Division);
        let mut best = None;
        for attempt in 0..=TRIES {
            let mut is_second = !self.choices.percent(if lopsided { 15 } else { 30 });
            is_second |= start.is_none() || attempt == TRIES;
            let operand = match attempt {
                TRIES if best.is_some() => break,
                TRIES => Operand::literal(ty, number(ty, 3.0)),
                _ => self.choose_operand(ty, Some((Role { op, is_second }, Some(&known.value)))),
            };
            is_second |= start.is_some_and(|start| !operand.can_go_first(self, start));
            let other = Side {
                value: operand.value,
                is_computed: false,
            };
            let (a, b) = if is_second {
                (&known, &other)
            } else {
                (&other, &known)
            };
            // With nothing to hide, `x * 0` and `x << 32` are as welcome as any.
            let anything_goes =
                operand.is_literal() && !known.is_computed && self.choices.percent(60);
            let Ok((fit, result)) = self.fit(op, a, b, anything_goes) else {
                continue;
            };
            if best.is_none_or(|(best, _, _, _)| fit > best) {
                best = Some((fit, result, operand, is_second));
            }
            if fit == Fit::Good {
                break;
            }
        }
        let (_, result, operand, is_second) = best.ok_or(Reject)?;
        let operand_start = self.frame.code.len();
        self.emit_operand(&operand)?;
        if let (Some(start), false) = (start, is_second) {
            self.exchange_operands(start, operand_start);
        }
        self.emit_known(Instr::Num(op), 2, &[result]);
        Ok(())
    }

    /// Emits `op` or a sibling on operands that are on the stack already.
    fn apply_best(&mut self, mut op: NumOp, a: Side, b: Side) -> Draw {
        let mut best = None;
        for _ in 0..TRIES {
            if let Ok((fit, result)) = self.fit(op, &a, &b, false) {
                if best.is_none_or(|(best, _, _)| fit > best) {
                    best = Some((fit, op, result));
                }
                // Chains such as `abs(abs(x))` are what rewrite rules are for.
                if fit == Fit::Good || (fit == Fit::Interchangeable && self.choices.percent(40)) {
                    break;
                }
            }
            op = self.swarm.sibling(&mut self.choices, op);
        }
        let (_, op, result) = best.ok_or(Reject)?;
        self.emit_known(Instr::Num(op), op.params().len(), &[result]);
        Ok(())
    }

    fn fit(&mut self, op: NumOp, a: &Side, b: &Side, anything_goes: bool) -> Draw<(Fit, Lanes)> {
        let active = self.active();
        let result = Lanes::apply(op, &a.value, &b.value, active)?;
        if anything_goes {
            return Ok((Fit::Good, result));
        }
        // A trap would be noticed too.
        let changes = |op, a: &Lanes, b: &Lanes| {
            Lanes::apply(op, a, b, active)
                .map_or(active, |other| other.differs_from(&result) & active)
        };
        let shows = |value: &Lanes, wrong: &Lanes, changed: Mask| {
            2 * changed.count_ones() > (value.differs_from(wrong) & active).count_ones()
        };
        let varies = |side: &Side| side.value.uniform(active).is_none();
        let hides = if is_comparison(op) {
            (varies(a) || varies(b)) && result.uniform(active).is_some()
        } else {
            let wrong_a = a.is_computed.then(|| mistaken(&a.value, active));
            let wrong_b =
                (b.is_computed && op.params().len() == 2).then(|| mistaken(&b.value, active));
            wrong_a.is_some_and(|wrong| !shows(&a.value, &wrong, changes(op, &wrong, &b.value)))
                || wrong_b
                    .is_some_and(|wrong| !shows(&b.value, &wrong, changes(op, &a.value, &wrong)))
        };
        if hides {
            return Ok((Fit::HidesOperand, result));
        }
        let sibling = self.swarm.sibling(&mut self.choices, op);
        let interchangeable = sibling != op && changes(sibling, &a.value, &b.value) == 0;
        Ok((
            if interchangeable {
                Fit::Interchangeable
            } else {
                Fit::Good
            },
            result,
        ))
    }
}

/// What a wrong computation might have given instead: each lane's neighbour, where those differ.
fn mistaken(value: &Lanes, active: Mask) -> Lanes {
    if value.uniform(active).is_none() {
        return Lanes::from_fn(value.ty, |lane| value.bits[(lane + 1) % LANES]);
    }
    let format = FloatFormat::of(value.ty);
    let slip = if value.ty.is_float() {
        format.sign | format.quiet
    } else {
        1
    };
    Lanes::from_fn(value.ty, |lane| value.bits[lane] ^ slip)
}

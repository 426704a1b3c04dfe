//! Expressions. The size of one is about how many operators it has.

use super::builder::Builder;
use super::values::{LANES, Lanes, Value, apply_to, has_nan, is_uniform};
use tierdiff_languages::pawn::source::{Base, Class, Expr, Kind, Op};

/// A condition may take an operator that its size does not allow for, and so may one inside it.
const MAX_OVERDRAFT: usize = 6;

/// Draws one kind of expression of a type and a size, unless it has none of that type.
pub type Node = for<'a, 'data> fn(&mut Builder<'a, 'data>, Base, usize) -> Option<Value>;

pub const NODES: &[(Node, usize)] = &[
    (|it, base, size| it.operator(base, size), 24),
    (|it, base, size| it.idiom(base, size), 4),
    (|it, base, size| it.cast(base, size), 3),
    (|it, base, size| it.conditional(base, size), 2),
    (|it, base, size| it.chain(base, size), 4),
    (|it, base, size| it.interference(base, size), 2),
    (|it, base, size| it.comma(base, size), 1),
    (|it, base, size| it.lookup(base, size), 1),
    (|it, base, size| it.call(base, size), 3),
    (|it, base, size| it.call_with_table(base, size), 1),
    (|it, base, size| it.part_of_result(base, size), 1),
];

impl Builder<'_, '_> {
    pub fn expression(&mut self, base: Base, size: usize) -> Value {
        let node = self.swarm.nodes.pick(&mut self.choices);
        let inner =
            (size > 0).then(|| node(self, base, size).or_else(|| self.operator(base, size)));
        inner.flatten().unwrap_or_else(|| {
            let lanes = self.lanes(base);
            self.leaf(base, lanes)
        })
    }

    /// A truth value or an integer, which holds on some lanes and not on others.
    pub fn condition(&mut self, size: usize) -> Value {
        if size > 0 {
            return self.expression(Base::Bool, size);
        }
        if self.choices.percent(60) && self.overdraft < MAX_OVERDRAFT {
            self.overdraft += 1;
            let value = self.expression(Base::Bool, 1);
            self.overdraft -= 1;
            return value;
        }
        let base = self.choices.pick(&[Base::Int, Base::Bool]);
        let mut lanes = self
            .lanes(base)
            .map(|lane| if lane == 0 { 1 } else { lane });
        lanes[..LANES / 2].fill(0);
        self.choices.shuffle(&mut lanes);
        self.leaf(base, lanes)
    }

    fn operator(&mut self, base: Base, size: usize) -> Option<Value> {
        let is_folding = self.is_folding;
        let op = self.op(|op| op.result() == base && !(is_folding && op.is_native()))?;
        Some(self.operation(op, size))
    }

    /// An operator, or one of its type, on new operands.
    pub fn operation(&mut self, op: Op, size: usize) -> Value {
        let rest = size.saturating_sub(1);
        // An operand that is drawn for the other tests more than one that merely happens.
        let small = if self.choices.percent(35) {
            self.choices.below(rest / 2 + 1)
        } else {
            0
        };
        if op.parameters().len() == 1 {
            let operand = self.operand(op, false, None, rest);
            let lanes = apply_to(op, &operand.lanes, &operand.lanes).unwrap_or_default();
            return Value {
                expr: Expr::op(op, [operand.expr]),
                lanes,
            };
        }
        let is_reversed =
            op.class() != Class::Division && op.class() != Class::Shift && self.choices.percent(35);
        let first = self.operand(op, is_reversed, None, rest - small);
        let second = self.operand(op, !is_reversed, Some(&first.lanes), small);
        match is_reversed {
            true => self.combine(op, second, first),
            false => self.combine(op, first, second),
        }
    }

    fn operand(&mut self, op: Op, is_second: bool, other: Option<&Lanes>, size: usize) -> Value {
        let base = op.parameters()[0];
        if op.class() == Class::Logical {
            return self.condition(size);
        } else if size > 0 {
            return self.expression(base, size);
        }
        let lanes = self.lanes_for(op, is_second, other);
        self.leaf(base, lanes)
    }

    /// `op`, or else one of its type that neither fails on these operands nor hides them.
    fn suitable(&mut self, op: Op, left: &Lanes, right: &Lanes) -> (Op, Lanes) {
        let is_alike =
            |other: Op| (other.parameters(), other.result()) == (op.parameters(), op.result());
        let is_constant = is_uniform(left) && is_uniform(right);
        let mut fallback = None;
        for attempt in 0..4 {
            let op = if attempt == 0 {
                op
            } else {
                self.op(is_alike).unwrap_or(op)
            };
            let Some(lanes) = apply_to(op, left, right) else {
                continue;
            };
            if is_constant || !is_uniform(&lanes) {
                return (op, lanes);
            }
            fallback.get_or_insert((op, lanes));
        }
        let safe = || {
            op.siblings()
                .find_map(|op| Some((op, apply_to(op, left, right)?)))
        };
        fallback.or_else(safe).unwrap_or((op, *left))
    }

    pub fn combine(&mut self, op: Op, left: Value, right: Value) -> Value {
        let (op, lanes) = self.suitable(op, &left.lanes, &right.lanes);
        let expr = Expr::op(op, [left.expr, right.expr]);
        Value { expr, lanes }
    }

    pub fn in_either_order(&mut self, op: Op, one: Value, other: Value) -> Value {
        match self.choices.percent(50) {
            true => self.combine(op, one, other),
            false => self.combine(op, other, one),
        }
    }

    /// Goes on from a left operand: the operator in the end, the right operand, and the result.
    pub fn second_operand(&mut self, op: Op, left: &Value, size: usize) -> (Op, Expr, Lanes) {
        let right = self.operand(op, true, Some(&left.lanes), size);
        let (op, lanes) = self.suitable(op, &left.lanes, &right.lanes);
        (op, right.expr, lanes)
    }

    fn cast(&mut self, base: Base, size: usize) -> Option<Value> {
        let from = match base {
            Base::Int if self.base() == Base::Float && self.choices.percent(40) => Base::Float,
            Base::Int => Base::Bool,
            Base::Float => Base::Int,
            _ => return None,
        };
        let value = self.operator(from, size)?;
        match from == Base::Float && has_nan(&value.lanes) {
            true => None,
            false => Some(value.map(|it| it.cast(base))),
        }
    }

    pub fn select(&self, test: Value, then: Value, otherwise: Value) -> Option<Value> {
        let [then, otherwise] = [then, otherwise].map(|arm| match arm.base() {
            _ if self.program.has_plain_type(&arm.expr) => Some(arm),
            Base::Int => Some(arm.map(|it| Expr::op(Op::Identity, [it]))),
            _ => None,
        });
        let (then, otherwise) = then.zip(otherwise)?;
        let lanes = std::array::from_fn(|at| if test.lanes[at] != 0 { &then } else { &otherwise }.lanes[at]);
        let base = then.base();
        let expr = Expr::new(
            Kind::Conditional,
            base,
            [test.expr, then.expr, otherwise.expr],
        );
        Some(Value { expr, lanes })
    }

    fn conditional(&mut self, base: Base, size: usize) -> Option<Value> {
        if self.is_folding {
            return None;
        }
        let share = self.choices.below(size);
        let test = self.condition(size - 1 - share);
        let arms = [share / 2, share - share / 2].map(|size| self.expression(base, size));
        let [then, otherwise] = arms;
        self.select(test, then, otherwise)
    }

    fn chain(&mut self, base: Base, size: usize) -> Option<Value> {
        let number = if self.is_folding {
            Base::Int
        } else {
            self.base()
        };
        if base != Base::Bool {
            return None;
        }
        let first = self.expression(number, size - 1);
        let (mut ops, mut operands, mut left, mut lanes) =
            (Vec::new(), vec![first.expr], first.lanes, [1; LANES]);
        for _ in 0..self.choices.few(2, 3) {
            let op = self.op(|op| op.chains() && op.parameters()[0] == number)?;
            // A link that seldom holds would hide the others.
            let holding =
                |right: &Lanes| apply_to(op, &left, right).map_or(0, |it| it.iter().sum());
            let drawn = [(); 3].map(|()| self.lanes_for(op, true, Some(&left)));
            let right = self.leaf(number, drawn.into_iter().max_by_key(holding)?);
            lanes = apply_to(Op::And, &lanes, &apply_to(op, &left, &right.lanes)?)?;
            left = right.lanes;
            ops.push(op);
            operands.push(right.expr);
        }
        let expr = Expr::new(Kind::Chain(ops), base, operands);
        Some(Value { expr, lanes })
    }

    /// An assignment or a step, with what it gives.
    pub fn update(&mut self, place: Value, size: usize) -> Value {
        let base = place.base();
        if base == Base::Int && size <= 1 && self.choices.percent(25) {
            let (op, is_postfix) = (
                self.choices.pick(&[Op::Add, Op::Sub]),
                self.choices.percent(50),
            );
            let new = apply_to(op, &place.lanes, &[1; LANES]).unwrap_or_default();
            self.note_write(&place.expr, new);
            let expr = Expr::new(Kind::Step(op, is_postfix), base, [place.expr]);
            return Value {
                expr,
                lanes: if is_postfix { place.lanes } else { new },
            };
        }
        let op = self.combining_op(base);
        let (op, operand, lanes) = self.second_operand(op, &place, size.saturating_sub(1));
        self.note_write(&place.expr, lanes);
        let expr = match self.choices.percent(30) {
            true => place
                .expr
                .clone()
                .assign(None, Expr::op(op, [place.expr, operand])),
            false => place.expr.assign(Some(op), operand),
        };
        Value { expr, lanes }
    }

    /// A number's place, which can be written in the midst of an expression.
    fn inner_target(&mut self, base: Base) -> Option<Value> {
        let place = (base != Base::Bool && !self.is_folding).then(|| self.target(base));
        place.filter(|place| place.expr.ty.base == base)
    }

    /// An operator of which one operand reads a place and the other writes it.
    fn interference(&mut self, base: Base, size: usize) -> Option<Value> {
        let place = self.inner_target(base)?;
        let (update, op) = (
            self.update(place.clone(), size - 1),
            self.combining_op(base),
        );
        Some(match self.choices.percent(60) {
            true => self.combine(op, place, update),
            false => {
                let lanes = update.lanes;
                self.combine(op, update, Value { lanes, ..place })
            }
        })
    }

    fn comma(&mut self, base: Base, size: usize) -> Option<Value> {
        let place = self.inner_target(base)?;
        let update = self.update(place.clone(), size);
        Some(update.map(|it| Expr::new(Kind::Comma, base, [it, place.expr])))
    }

    /// Any part of an aggregate, whatever it may hold, or its size.
    fn lookup(&mut self, base: Base, _: usize) -> Option<Value> {
        let container = (base != Base::Bool && !self.is_folding).then(|| self.container(base))?;
        let sizes = container.expr.ty.sizes().first();
        if let Some(&size @ 1..) = sizes.filter(|_| base == Base::Int && self.choices.percent(15)) {
            let size = Value::int(size.into());
            return Some(size.map(|_| Expr::new(Kind::SizeOf, base, [container.expr])));
        }
        let expr = self.path(&container, base, Self::index);
        Some(Value {
            expr,
            lanes: [0; LANES],
        })
    }
}

//! Drawing numbers. The boundary values of Pawn's cells are those of wasm's 32-bit types.

use super::builder::Builder;
use crate::wasm::values::Role;
use tierdiff_languages::pawn::source::{Base, Class, Expr, Op};
use tierdiff_languages::wasm::{NumOp, ValType};
use tierdiff_oracles::pawn::source::apply;

pub const LANES: usize = 6;
/// The lane whose value stands for all where an operand must be constant.
pub const LAST: usize = LANES - 1;

/// A cell on each lane.
pub type Lanes = [i32; LANES];

/// An expression, and what it is thought to be on each lane.
#[derive(Clone)]
pub struct Value {
    pub expr: Expr,
    pub lanes: Lanes,
}

impl Value {
    pub fn int(value: i32) -> Value {
        let (expr, lanes) = (Expr::int(value), [value; LANES]);
        Value { expr, lanes }
    }

    pub fn base(&self) -> Base {
        self.expr.ty.scalar().unwrap_or(Base::Void)
    }

    pub fn map(self, wrap: impl FnOnce(Expr) -> Expr) -> Value {
        let expr = wrap(self.expr);
        Value { expr, ..self }
    }
}

pub fn is_uniform(lanes: &Lanes) -> bool {
    lanes.iter().all(|&lane| lane == lanes[0])
}

pub fn has_nan(lanes: &Lanes) -> bool {
    lanes
        .iter()
        .any(|&bits| f32::from_bits(bits as u32).is_nan())
}

/// An operator's result on each lane, unless it fails on one.
pub fn apply_to(op: Op, left: &Lanes, right: &Lanes) -> Option<Lanes> {
    let mut lanes = [0; LANES];
    for (at, lane) in lanes.iter_mut().enumerate() {
        *lane = apply(op, left[at], right[at]).ok()?;
    }
    Some(lanes)
}

/// A wasm operator whose operands have the same boundaries.
fn counterpart(op: Op) -> NumOp {
    match op.class() {
        Class::Division => NumOp::I32DivS,
        Class::Shift => NumOp::I32Shl,
        Class::Bitwise => NumOp::I32And,
        Class::Comparison => NumOp::I32LtS,
        Class::FloatComparison => NumOp::F32Lt,
        _ if op.parameters()[0] == Base::Float => NumOp::F32Mul,
        _ => NumOp::I32Add,
    }
}

impl Builder<'_, '_> {
    pub fn number(&mut self, base: Base) -> i32 {
        match base {
            Base::Bool => self.choices.below(2) as i32,
            Base::Float => self.choices.value(ValType::F32) as i32,
            _ => self.choices.value(ValType::I32) as i32,
        }
    }

    pub fn lanes(&mut self, base: Base) -> Lanes {
        std::array::from_fn(|_| self.number(base))
    }

    /// Numbers from `low` to `high`, among which both are likely.
    pub fn lanes_between(&mut self, low: usize, high: usize) -> Lanes {
        std::array::from_fn(|_| match self.choices.below(6) {
            0 => high as i32,
            1 => low as i32,
            _ => self.choices.between(low, high) as i32,
        })
    }

    /// One operand of an operator, which suits the other and does not make it fail.
    pub fn lanes_for(&mut self, op: Op, is_second: bool, other: Option<&Lanes>) -> Lanes {
        let role = Role {
            op: counterpart(op),
            is_second,
        };
        let mut lanes: Lanes = std::array::from_fn(|at| {
            let other = other.map(|lanes| lanes[at]);
            let mut draw = || {
                self.choices
                    .value_for(role, other.map(|it| (it as u32).into())) as i32
            };
            let is_safe = |&own: &i32| match other {
                Some(other) if is_second => apply(op, other, own).is_ok(),
                _ => true,
            };
            (0..3).map(|_| draw()).find(is_safe).unwrap_or(3)
        });
        let compares = matches!(op.class(), Class::Comparison | Class::FloatComparison);
        if let Some(other) = other.filter(|_| compares && self.choices.percent(85)) {
            // Only equal operands tell `<` from `<=`, and only both orders tell it from `!=`.
            let at = self.choices.below(LAST - 1);
            lanes[at] = other[at].wrapping_add(1);
            lanes[at + 1] = other[at + 1].wrapping_sub(1);
            lanes[LAST] = other[LAST];
        }
        lanes
    }

    pub fn literal(&mut self, base: Base, bits: i32) -> Expr {
        let is_decimal = base == Base::Float && self.choices.percent(self.swarm.long_decimals);
        let decimal = is_decimal.then(|| Expr::decimal(bits)).flatten();
        decimal.unwrap_or_else(|| Expr::constant(base, bits))
    }
}

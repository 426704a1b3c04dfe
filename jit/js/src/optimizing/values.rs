//! How values are held, and the changes between those ways.

use tierdiff_masm::{AluOp, Fault, FloatBinary, Sign, Size};
use tierdiff_optimizer::{self as mir, Access, Op, Rewrite, Type, evaluate};

use super::Compiler;
use crate::cache::{Backend, Guard, Rep, heaps};
use crate::memory::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Held {
    Known(Value),
    /// A tagged value, or within a stub any node.
    Plain(mir::Value),
    /// Its origin is the tagged value that it came from, if it did.
    Unboxed {
        rep: Rep,
        value: mir::Value,
        origin: Option<mir::Value>,
    },
}

impl Held {
    pub fn new(rep: Rep, value: mir::Value) -> Self {
        match rep {
            Rep::Tagged => Self::Plain(value),
            _ => Self::Unboxed {
                rep,
                value,
                origin: None,
            },
        }
    }

    /// The narrowest way to carry it over an edge.
    pub fn rep(self) -> Rep {
        match self {
            Self::Known(value) if value.as_int32().is_some() => Rep::Int32,
            Self::Known(value) if value.is_number() => Rep::Double,
            Self::Known(Value::TRUE | Value::FALSE) => Rep::Boolean,
            Self::Unboxed { rep, .. } => rep,
            _ => Rep::Tagged,
        }
    }

    /// The same value, without what a guard has found out about it.
    pub fn unrefined(self) -> Self {
        match self {
            Self::Unboxed {
                origin: Some(origin),
                ..
            } => Self::Plain(origin),
            _ => self,
        }
    }
}

/// What is known of a double that is a whole number, and was computed without rounding.
#[derive(Clone, Copy)]
pub struct Whole {
    /// Its value modulo 2^32.
    low: mir::Value,
    /// Its size is at most 2 to this power.
    bits: u32,
}

impl Backend for Compiler<'_, '_> {
    type Value = mir::Value;

    fn constant(&mut self, ty: Type, bits: u64) -> mir::Value {
        self.mir.constant(ty, bits)
    }

    fn compute(&mut self, op: Op, ty: Type, operands: &[mir::Value]) -> mir::Value {
        match (op, operands) {
            // A guard that is decided here spares building what it would have led to.
            (Op::Compare(_), &[lhs, rhs])
                if let Some((a, b)) = self.mir.bits(lhs).zip(self.mir.bits(rhs))
                    && let Some(bits) = evaluate(op, self.mir.type_of(lhs), ty, a, b) =>
            {
                return self.constant(ty, bits);
            }
            (Op::TruncateWrapping, &[double])
                if let Some(whole) = self.whole(double)
                    && self.mir.spend(Rewrite::WrapArithmetic) =>
            {
                return whole.low;
            }
            _ => {}
        }
        let value = self.mir.add(op, ty, operands);
        if let Some(whole) = self.whole_result(op, operands) {
            self.wholes.insert(value, whole);
        }
        value
    }

    fn guard(&mut self, guard: Guard, condition: mir::Value) {
        self.leave_unless(guard, condition);
    }

    fn is_positive(&self, value: mir::Value) -> bool {
        self.mir.bits(value).is_some_and(|bits| bits as i32 > 0)
    }
}

impl Compiler<'_, '_> {
    fn whole(&mut self, double: mir::Value) -> Option<Whole> {
        let Some(number) = self.mir.bits(double).map(f64::from_bits) else {
            return self.wholes.get(&double).copied();
        };
        let bits = u64::BITS - (number.abs() as u64).leading_zeros();
        let is_whole = number.fract() == 0.0 || self.mir.has_fault(Fault::JsWrapFraction);
        (is_whole && bits <= f64::MANTISSA_DIGITS).then(|| Whole {
            low: self.int(number as i64 as i32),
            bits,
        })
    }

    fn whole_result(&mut self, op: Op, operands: &[mir::Value]) -> Option<Whole> {
        let op = match op {
            Op::ToFloat(sign) if self.mir.type_of(operands[0]) == Type::I32 => {
                let most = 31 + u32::from(sign == Sign::Unsigned);
                let known = self.mir.bits(operands[0]).filter(|&bits| bits as i32 >= 0);
                return Some(Whole {
                    low: operands[0],
                    bits: known.map_or(most, |bits| u64::BITS - bits.leading_zeros()),
                });
            }
            // Stubs only use it to give a zero its sign.
            Op::FloatBinary(FloatBinary::CopySign) => return self.whole(operands[0]),
            Op::FloatBinary(FloatBinary::Add) => AluOp::Add,
            Op::FloatBinary(FloatBinary::Sub) => AluOp::Sub,
            Op::FloatBinary(FloatBinary::Mul) => AluOp::Mul,
            _ => return None,
        };
        let (lhs, rhs) = (self.whole(operands[0])?, self.whole(operands[1])?);
        let bits = match op {
            AluOp::Mul if !self.mir.has_fault(Fault::JsWideProduct) => lhs.bits + rhs.bits,
            _ => lhs.bits.max(rhs.bits) + 1,
        };
        (bits <= f64::MANTISSA_DIGITS).then(|| Whole {
            low: self.mir.add(Op::Alu(op), Type::I32, &[lhs.low, rhs.low]),
            bits,
        })
    }

    pub(super) fn tagged(&mut self, held: Held) -> mir::Value {
        match held {
            Held::Known(value) if self.vm.heap.can_move(value) => {
                let address = self.constant(Type::I64, value.0);
                self.compute(Op::Relocatable, Type::Tagged, &[address])
            }
            Held::Known(value) => self.constant(Type::Tagged, value.0),
            Held::Plain(value)
            | Held::Unboxed {
                origin: Some(value),
                ..
            } => value,
            Held::Unboxed { rep, value, .. } => self.boxed(rep, value),
        }
    }

    /// A value in the way that is asked for, with a guard unless it is known to fit.
    pub(super) fn in_rep(&mut self, held: Held, wanted: Rep) -> mir::Value {
        match (held, wanted) {
            (_, Rep::Tagged) => self.tagged(held),
            (Held::Plain(value), _) => self.unbox(wanted, value),
            (Held::Known(value), Rep::Double) if let Some(number) = value.as_number() => {
                self.double(number)
            }
            (Held::Known(value), Rep::Boolean) if let Some(truth) = value.as_boolean() => {
                self.int(truth.into())
            }
            (Held::Known(value), Rep::Int32) if let Some(int) = value.as_int32() => self.int(int),
            (Held::Unboxed { rep, value, .. }, _) if rep == wanted => value,
            (
                Held::Unboxed {
                    rep: Rep::Int32,
                    value,
                    ..
                },
                Rep::Double,
            ) => self.widen(value),
            (
                Held::Unboxed {
                    rep: Rep::Double,
                    value,
                    ..
                },
                Rep::Int32,
            ) => self.narrow(value),
            _ => {
                self.fail(Guard::Type);
                self.constant(wanted.ty(), 0)
            }
        }
    }

    /// A value for a frame state, whose type tells how it is held.
    pub(super) fn kept(&mut self, held: Held) -> mir::Value {
        match held {
            Held::Unboxed {
                rep: Rep::Boolean,
                value,
                ..
            } => self.compute(Op::Extend(Size::S32, Sign::Unsigned), Type::I64, &[value]),
            Held::Unboxed { value, .. } => value,
            _ => self.tagged(held),
        }
    }

    /// A load without an index. What never changes is read at once from a cell that is known.
    pub(super) fn load(&mut self, ty: Type, access: Access, base: Held) -> Held {
        if let Held::Known(value) = base
            && let Some(cell) = value.as_cell().filter(|_| access.heap == heaps::FIXED)
        {
            let word = cell.word(access.offset as usize / 8) >> (8 * (access.offset % 8));
            return self.literal(ty, word & (u64::MAX >> (64 - access.size.bits())));
        }
        let base = self.tagged(base);
        Held::Plain(self.mir.load(ty, access, base, None))
    }

    pub(super) fn literal(&mut self, ty: Type, bits: u64) -> Held {
        match ty {
            Type::Tagged => Held::Known(Value(bits)),
            _ => Held::Plain(self.constant(ty, bits)),
        }
    }
}

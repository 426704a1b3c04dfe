//! Values with open bits.
//!
//! The specification lets an engine choose the sign, and often the payload, of a computed NaN. A
//! module can copy those bits anywhere, so every value carries a mask of them. The rules here may
//! call a bit open that is in fact fixed, but never the reverse: that is why no permitted answer
//! is called wrong. When an open bit would decide what happens next, the run is inconclusive.

use super::numeric::{chooses_nan, evaluate, reinterprets};
use crate::Model;
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::{Class, FloatFormat, HighHalf, NumOp, Stop, ValType, Value};

/// A value without its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// One of the permitted values, zero-extended.
    pub bits: u64,
    /// The bits that may be anything.
    pub open: u64,
    /// The rest of a vector.
    pub high: HighHalf,
}

impl From<u64> for Word {
    #[inline]
    fn from(bits: u64) -> Word {
        Word::with_open(bits, 0)
    }
}

impl From<Value> for Word {
    fn from(
        Value {
            bits, open, high, ..
        }: Value,
    ) -> Word {
        Word { bits, open, high }
    }
}

impl Word {
    /// The values that have these bits outside the open ones.
    #[inline]
    pub fn with_open(bits: u64, open: u64) -> Word {
        Word::wide(bits.into(), open.into())
    }

    /// The same with room for a vector.
    #[inline]
    pub fn wide(bits: u128, open: u128) -> Word {
        Value::wide(ValType::V128, bits, open).into()
    }

    /// Undoes [`Self::wide`].
    #[inline]
    pub fn all_bits(self) -> (u128, u128) {
        self.high.above(self.bits, self.open)
    }

    /// The same with a type.
    pub fn typed(self, ty: ValType) -> Value {
        let Word { bits, open, high } = self;
        Value {
            ty,
            bits,
            open,
            high,
        }
    }

    /// The bits, for a use that needs all of them.
    #[inline]
    pub(super) fn known(self) -> Result<u64, Doubt> {
        match self.open {
            0 => Ok(self.bits),
            _ => Err(Doubt::OpenBits),
        }
    }

    /// Whether it is non-zero.
    #[inline]
    pub(super) fn truth(self) -> Result<bool, Doubt> {
        Ok(self.least() != 0 || self.known()? != 0)
    }

    /// `select` with this as the condition.
    #[inline]
    pub(super) fn select(self, a: Word, b: Word) -> Word {
        match self.truth() {
            Ok(true) => a,
            Ok(false) => b,
            Err(_) => {
                let ((a, a_open), (b, b_open)) = (a.all_bits(), b.all_bits());
                Word::wide(a, a_open | b_open | (a ^ b))
            }
        }
    }

    /// Applies `op` to `a` and `b`; `b` is zero if it takes one operand.
    #[inline(always)]
    pub fn apply(model: Model, op: NumOp, a: Word, b: Word) -> Result<Word, Stop> {
        if a.open | b.open != 0 {
            return apply_to_open(model, op, a, b);
        }
        let bits = model.evaluate(op, a.bits, b.bits)?;
        if chooses_nan(op) && FloatFormat::of(op.result()).is_nan(bits) {
            return Ok(chosen_nan(op, a, b));
        }
        Ok(bits.into())
    }

    fn least(self) -> u64 {
        self.bits & !self.open
    }

    fn greatest(self) -> u64 {
        self.bits | self.open
    }
}

/// A computed NaN is canonical, of either sign, unless an operand is a NaN that is not. Then it is
/// any quiet NaN.
fn chosen_nan(op: NumOp, a: Word, b: Word) -> Word {
    let from = FloatFormat::of(op.params()[0]);
    let to = FloatFormat::of(op.result());
    let may_be_odd_nan = |x: Word| {
        let payload_is_quiet_bit =
            x.bits & from.fraction == from.quiet && x.open & from.fraction == 0;
        from.is_nan(x.greatest()) && !payload_is_quiet_bit
    };
    let payload = if may_be_odd_nan(a) || may_be_odd_nan(b) {
        to.quiet - 1
    } else {
        0
    };
    Word::with_open(to.canonical_nan(), to.sign | payload)
}

#[cold]
fn apply_to_open(model: Model, op: NumOp, a: Word, b: Word) -> Result<Word, Stop> {
    use NumOp::*;
    let operand = op.params()[0];
    let format = FloatFormat::of(operand);
    let has_nan = operand.is_float() && (format.is_nan(a.least()) || format.is_nan(b.least()));
    let count_is_known = b.open & u64::from(operand.bits() - 1) == 0;
    let open = match (op, op.class()) {
        (I32And | I64And, _) => (a.open & b.greatest()) | (b.open & a.greatest()),
        (I32Or | I64Or, _) => (a.open & !b.least()) | (b.open & !a.least()),
        (I32Xor | I64Xor | F32Neg | F64Neg, _) => a.open | b.open,
        // These only move bits about, so they move the mask in the same way.
        (_, Class::Extension | Class::FloatSign) => evaluate(op, a.open, b.open)?,
        (_, Class::Shift) if count_is_known => evaluate(op, a.open, b.bits)?,
        _ if reinterprets(op) => a.open,
        // For the other float operators, one NaN is as good as another.
        _ if has_nan && chooses_nan(op) => return Ok(chosen_nan(op, a, b)),
        _ if has_nan => 0,
        (_, Class::Comparison) => (!comparison_is_settled(op, a, b)).into(),
        (_, Class::FloatComparison) => 1,
        _ if may_trap(op, b) => return Err(Doubt::OpenBits.into()),
        _ => op.result().mask(),
    };
    let bits = model.evaluate(op, a.bits, b.bits)?;
    Ok(Word::with_open(bits, open))
}

/// Whether `op` traps on some first operands and not on others, or has an open divisor.
fn may_trap(op: NumOp, divisor: Word) -> bool {
    match op.class() {
        Class::Division => divisor.open != 0 || divisor.bits == op.result().mask(),
        _ => evaluate(op, FloatFormat::of(op.params()[0]).canonical_nan(), 0).is_err(),
    }
}

fn comparison_is_settled(op: NumOp, a: Word, b: Word) -> bool {
    use NumOp::*;
    let open = a.open | b.open;
    if matches!(op, I32Eqz | I64Eqz | I32Eq | I64Eq | I32Ne | I64Ne) {
        return (a.bits ^ b.bits) & !open != 0;
    }
    // With both signs known, setting a bit raises a value, whether it is read as signed or not.
    open >> (op.params()[0].bits() - 1) == 0
        && evaluate(op, a.least(), b.greatest()) == evaluate(op, a.greatest(), b.least())
}

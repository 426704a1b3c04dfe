//! The numeric operators under each [`Model`].

use super::{bitwise, numeric};
use crate::Model;
use tierdiff_languages::observation::Trap;
use tierdiff_languages::wasm::{LoadOp, NumOp};

impl Model {
    /// As [`numeric::evaluate`].
    #[inline]
    pub fn evaluate(self, op: NumOp, a: u64, b: u64) -> Result<u64, Trap> {
        if self != Self::Usual
            && let Some(result) = self.own_result(op, a, b)
        {
            return result;
        }
        numeric::evaluate(op, a, b)
    }

    /// As [`numeric::extend`].
    #[inline]
    pub fn extend(self, op: LoadOp, bits: u64) -> u64 {
        match self {
            Self::BitByBit => bitwise::extend(op, bits),
            Self::Usual | Self::ClzMask => numeric::extend(op, bits),
        }
    }

    #[cold]
    fn own_result(self, op: NumOp, a: u64, b: u64) -> Option<Result<u64, Trap>> {
        match (self, op) {
            (Self::BitByBit, _) => bitwise::evaluate(op, a, b),
            (Self::ClzMask, NumOp::I32Clz | NumOp::I64Clz) => {
                Some(Ok(leading_zeros_by_narrow_mask(a, op.result().bits())))
            }
            _ => None,
        }
    }
}

/// Shifts until the top bit is set, with that bit written as `1l << (width - 1)` where a `long` has
/// 32 bits. The count wraps and the sign spreads, so at 64 bits the mask is the top 33.
fn leading_zeros_by_narrow_mask(value: u64, width: u32) -> u64 {
    let mask = i64::from(1i32.wrapping_shl(width - 1)) as u64;
    (0..width).take_while(|by| value << by & mask == 0).count() as u64
}

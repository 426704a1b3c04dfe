//! A value on every argument vector at once.

use tierdiff_languages::wasm::{Class, FloatFormat, NumOp, ValType};
use tierdiff_oracles::wasm::numeric;

pub const LANES: usize = 8;

/// A set of lanes, one bit each.
pub type Mask = u8;

pub const EVERY_LANE: Mask = Mask::MAX;

/// The code just drawn is of no use, and has to be taken back.
#[derive(Clone, Copy, Debug)]
pub struct Reject;

pub type Draw<T = ()> = Result<T, Reject>;

pub fn require(condition: bool) -> Draw {
    if condition { Ok(()) } else { Err(Reject) }
}

#[inline]
pub fn mask_of(test: impl Fn(usize) -> bool) -> Mask {
    (0..LANES).fold(0, |mask, lane| mask | Mask::from(test(lane)) << lane)
}

#[inline]
pub fn lanes_in(mask: Mask) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 != 0)
}

#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    pub bits: [u64; LANES],
    pub ty: ValType,
    /// The lanes that hold a NaN whose bits the engine may choose.
    pub open: Mask,
}

impl Lanes {
    #[inline]
    pub fn from_fn(ty: ValType, mut bits: impl FnMut(usize) -> u64) -> Lanes {
        let bits = std::array::from_fn(|lane| bits(lane) & ty.mask());
        Lanes { bits, ty, open: 0 }
    }

    #[inline]
    pub fn splat(ty: ValType, bits: u64) -> Lanes {
        Lanes::from_fn(ty, |_| bits)
    }

    #[inline]
    pub fn nonzero(&self) -> Mask {
        mask_of(|lane| self.bits[lane] != 0)
    }

    #[inline]
    pub fn differs_from(&self, other: &Lanes) -> Mask {
        mask_of(|lane| self.bits[lane] != other.bits[lane])
    }

    /// The value that all of `among` have, if they have one.
    #[inline]
    pub fn uniform(&self, among: Mask) -> Option<u64> {
        let first = self.bits[among.trailing_zeros() as usize % LANES];
        (mask_of(|lane| self.bits[lane] != first) & among == 0).then_some(first)
    }

    /// Takes the lanes in `mask` from `other`.
    #[inline]
    pub fn blend(&mut self, other: &Lanes, mask: Mask) {
        for lane in 0..LANES {
            let chosen = 0u64.wrapping_sub(u64::from(mask >> lane & 1));
            self.bits[lane] ^= (self.bits[lane] ^ other.bits[lane]) & chosen;
        }
        self.open = (self.open & !mask) | (other.open & mask);
    }

    /// Applies `op`, unless on an `active` lane it traps or shows open bits. A unary operator
    /// ignores `b`.
    pub fn apply(op: NumOp, a: &Lanes, b: &Lanes, active: Mask) -> Draw<Lanes> {
        let mut result = Lanes::splat(op.result(), 0);
        let mut spoiled = 0;
        for lane in 0..LANES {
            match numeric::evaluate(op, a.bits[lane], b.bits[lane]) {
                Ok(bits) => result.bits[lane] = bits,
                Err(_) => spoiled |= 1 << lane,
            }
        }
        if numeric::chooses_nan(op) {
            let format = FloatFormat::of(result.ty);
            result.open = mask_of(|lane| format.is_nan(result.bits[lane]));
        } else if op.class() == Class::FloatSign {
            result.open = a.open;
            spoiled |= if op.params().len() == 2 { b.open } else { 0 };
        } else if numeric::reinterprets(op) {
            spoiled |= a.open;
        }
        require(spoiled & active == 0).map(|()| result)
    }
}

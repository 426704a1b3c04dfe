//! Integers as rows of bits.

use std::ops::Index;

/// Up to 64 bits, the least significant first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Row {
    bits: [bool; 64],
    pub width: usize,
}

impl Index<usize> for Row {
    type Output = bool;

    fn index(&self, at: usize) -> &bool {
        &self.bits[..self.width][at]
    }
}

impl Row {
    /// Asks for each bit in turn, from the lowest.
    pub fn from_fn(width: usize, mut bit: impl FnMut(usize) -> bool) -> Row {
        let mut bits = [false; 64];
        for (at, place) in bits[..width].iter_mut().enumerate() {
            *place = bit(at);
        }
        Row { bits, width }
    }

    /// The low bits of a number.
    pub fn new(width: usize, mut number: u64) -> Row {
        Row::from_fn(width, |_| {
            let is_odd = number % 2 == 1;
            number /= 2;
            is_odd
        })
    }

    pub fn bits(self) -> u64 {
        let from_the_top = (0..self.width).rev();
        from_the_top.fold(0, |number, at| 2 * number + u64::from(self[at]))
    }

    pub fn is_zero(self) -> bool {
        !self.bits.contains(&true)
    }

    pub fn is_negative(self, signed: bool) -> bool {
        signed && self[self.width - 1]
    }

    /// A bit of the endless row that has the same value.
    pub fn extended_bit(&self, at: usize, signed: bool) -> bool {
        match at < self.width {
            true => self[at],
            false => self.is_negative(signed),
        }
    }

    pub fn resized(self, width: usize, signed: bool) -> Row {
        Row::from_fn(width, |at| self.extended_bit(at, signed))
    }

    /// With zeros shifted in at the bottom.
    pub fn raised(self, by: usize) -> Row {
        Row::from_fn(self.width, |at| at >= by && self[at - by])
    }

    /// As a shift count.
    pub fn modulo_width(self) -> usize {
        self.resized(self.width.ilog2() as usize, false).bits() as usize
    }

    /// The highest bit that differs decides, and a sign bit weighs the other way.
    pub fn is_less(self, other: Row, signed: bool) -> bool {
        let highest = (0..self.width).rfind(|&at| self[at] != other[at]);
        highest.is_some_and(|at| other[at] != (signed && at == self.width - 1))
    }

    pub fn add(self, other: Row) -> Row {
        let mut carry = false;
        Row::from_fn(self.width, |at| {
            let (a, b) = (self[at], other[at]);
            let sum = a ^ b ^ carry;
            carry = a & b | carry & (a | b);
            sum
        })
    }

    /// Every bit above the lowest one is flipped.
    pub fn negated(self) -> Row {
        let mut flips = false;
        Row::from_fn(self.width, |at| {
            let bit = self[at] != flips;
            flips |= self[at];
            bit
        })
    }

    pub fn negated_if(self, negate: bool) -> Row {
        if negate { self.negated() } else { self }
    }

    /// The absolute value, as an unsigned number.
    pub fn magnitude(self, signed: bool) -> Row {
        self.negated_if(self.is_negative(signed))
    }

    /// The number with this magnitude, if the type has one.
    pub fn with_sign(self, negative: bool, signed: bool) -> Option<Row> {
        let number = self.negated_if(negative);
        (self.is_zero() || number.is_negative(signed) == negative).then_some(number)
    }

    pub fn multiply(self, other: Row) -> Row {
        let ones = (0..self.width).filter(|&at| other[at]);
        ones.fold(Row::new(self.width, 0), |sum, at| sum.add(self.raised(at)))
    }

    /// Long division of unsigned numbers: the quotient and the remainder.
    pub fn divide(self, divisor: Row) -> (Row, Row) {
        let mut quotient = Row::new(self.width, 0);
        let mut rest = quotient;
        let minus_divisor = divisor.negated();
        for at in (0..self.width).rev() {
            rest = rest.raised(1);
            rest.bits[0] = self[at];
            if !rest.is_less(divisor, false) {
                rest = rest.add(minus_divisor);
                quotient.bits[at] = true;
            }
        }
        (quotient, rest)
    }
}

//! Conversions, by way of a number's exact binary digits.

use super::row::Row;
use tierdiff_languages::observation::Trap;

/// The widths of the fields of an IEEE 754 number.
#[derive(Clone, Copy)]
pub struct Format {
    fraction: usize,
    exponent: usize,
}

impl Format {
    pub fn of_width(width: usize) -> Format {
        let exponent = if width == 32 { 8 } else { 11 };
        let fraction = width - 1 - exponent;
        Format { fraction, exponent }
    }

    /// The exponent field of infinities and NaNs.
    fn all_ones(self) -> isize {
        2isize.pow(self.exponent as u32) - 1
    }

    /// The power of two that the lowest bit of a subnormal stands for.
    fn least_power(self) -> isize {
        1 - self.all_ones() / 2 - self.fraction as isize
    }

    fn assemble(self, negative: bool, exponent: isize, fraction: impl Fn(usize) -> bool) -> Row {
        let exponent = Row::new(self.exponent, exponent as u64);
        Row::from_fn(self.fraction + self.exponent + 1, |at| {
            match at.checked_sub(self.fraction) {
                None => fraction(at),
                Some(at) if at < self.exponent => exponent[at],
                Some(_) => negative,
            }
        })
    }
}

/// A value of either float format, or of any integer type.
#[derive(Clone, Copy)]
pub struct Float {
    negative: bool,
    size: Size,
}

#[derive(Clone, Copy)]
enum Size {
    Finite(Digits),
    Infinite,
    NotANumber,
}

/// An unsigned number, the lowest of whose bits stands for two to the power `lowest`.
#[derive(Clone, Copy)]
struct Digits {
    row: Row,
    lowest: isize,
}

impl Digits {
    /// The digit that stands for two to this power.
    fn at(&self, power: isize) -> bool {
        usize::try_from(power - self.lowest).is_ok_and(|at| self.row.extended_bit(at, false))
    }

    /// The powers whose digits are ones, from the lowest.
    fn ones(&self) -> impl Iterator<Item = isize> {
        (self.lowest..self.lowest + self.row.width as isize).filter(|&power| self.at(power))
    }
}

impl Float {
    pub fn of_integer(integer: Row, signed: bool) -> Float {
        let row = integer.magnitude(signed);
        Float {
            negative: integer.is_negative(signed),
            size: Size::Finite(Digits { row, lowest: 0 }),
        }
    }

    pub fn unpack(bits: Row) -> Float {
        let format = Format::of_width(bits.width);
        let fraction = bits.resized(format.fraction, false);
        let exponent = Row::from_fn(format.exponent, |at| bits[format.fraction + at]);
        let exponent = exponent.bits() as isize;
        let size = if exponent != format.all_ones() {
            let digit = |at| match at == format.fraction {
                true => exponent != 0,
                false => fraction[at],
            };
            Size::Finite(Digits {
                row: Row::from_fn(format.fraction + 1, digit),
                lowest: format.least_power() + exponent.max(1) - 1,
            })
        } else if fraction.is_zero() {
            Size::Infinite
        } else {
            Size::NotANumber
        };
        let negative = bits.is_negative(true);
        Float { negative, size }
    }

    /// The nearest number of a format, and of two that are as near, the even one.
    pub fn pack(self, format: Format) -> Row {
        let infinity = format.assemble(self.negative, format.all_ones(), |_| false);
        let digits = match self.size {
            Size::Finite(digits) => digits,
            Size::Infinite => return infinity,
            Size::NotANumber => {
                return format.assemble(false, format.all_ones(), |at| at == format.fraction - 1);
            }
        };
        let least = format.least_power();
        let highest = digits.ones().last().unwrap_or(least);
        let last_kept = least.max(highest - format.fraction as isize);
        let is_normal = digits.at(last_kept + format.fraction as isize);
        let exponent = if is_normal { last_kept - least + 1 } else { 0 };
        if exponent >= format.all_ones() {
            return infinity;
        }
        let kept = |at| digits.at(last_kept + at as isize);
        let cut = format.assemble(self.negative, exponent, kept);
        let is_past_half = digits.ones().any(|power| power < last_kept - 1);
        let rounds_up = digits.at(last_kept - 1) && (is_past_half || kept(0));
        // A carry out of the fraction raises the exponent, up to infinity if it must.
        cut.add(Row::new(cut.width, rounds_up.into()))
    }

    pub fn whole_part(self, width: usize, signed: bool) -> Result<Row, Trap> {
        let fitting = match self.size {
            Size::NotANumber => return Err(Trap::InvalidConversion),
            Size::Finite(digits) if digits.ones().all(|power| power < width as isize) => {
                Row::from_fn(width, |at| digits.at(at as isize)).with_sign(self.negative, signed)
            }
            Size::Finite(_) | Size::Infinite => None,
        };
        fitting.ok_or(Trap::IntegerOverflow)
    }

    pub fn saturated(self, width: usize, signed: bool) -> Row {
        let is_sign = |at| signed && at == width - 1;
        match self.whole_part(width, signed) {
            Ok(whole) => whole,
            Err(Trap::InvalidConversion) => Row::new(width, 0),
            Err(_) => Row::from_fn(width, |at| is_sign(at) == self.negative),
        }
    }
}

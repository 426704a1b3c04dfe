//! Drawing numbers: boundary values, numbers related to others, and what suits an operator.

use crate::choices::Choices;
use tierdiff_languages::wasm::{Class, FloatFormat, NumOp, ValType, boundary};

/// The bits of `value` in a number type.
pub fn number(ty: ValType, value: f64) -> u64 {
    match ty {
        ValType::F32 => (value as f32).to_bits().into(),
        ValType::F64 => value.to_bits(),
        _ => value as i64 as u64 & ty.mask(),
    }
}

/// Which operand of which operator a value is for.
#[derive(Clone, Copy)]
pub struct Role {
    pub op: NumOp,
    pub is_second: bool,
}

impl Choices<'_, '_> {
    pub fn value(&mut self, ty: ValType) -> u64 {
        let boundaries = boundary::values(ty);
        let bits = match self.below(16) {
            0..4 => self.pick(&boundaries[..boundary::COMMON]),
            4..7 => self.pick(boundaries),
            _ if ty.is_float() => self.float(ty),
            7..9 => self.small(),
            9..11 => self.near_power(ty),
            11 => (self.bits() as i64 >> self.below(64)) as u64,
            _ => self.bits(),
        };
        bits & ty.mask()
    }

    /// Zero, one, an end of the range or a NaN, of either sign.
    pub fn extreme(&mut self, ty: ValType) -> u64 {
        self.pick(&boundary::values(ty)[..if ty.is_int() { 6 } else { 8 }])
    }

    fn small(&mut self) -> u64 {
        (self.below(256) as i64 - 100) as u64
    }

    fn count(&mut self, ty: ValType) -> u32 {
        self.below(ty.bits() as usize) as u32
    }

    fn signed(&mut self, bits: u64) -> u64 {
        if self.percent(30) {
            bits.wrapping_neg()
        } else {
            bits
        }
    }

    fn near_power(&mut self, ty: ValType) -> u64 {
        let power = 1u64 << self.count(ty);
        let near = power.wrapping_add_signed(self.pick(&[0, 0, -1, 1]));
        self.signed(near)
    }

    /// A run of ones, or of zeros.
    fn bit_field(&mut self, ty: ValType) -> u64 {
        let ones = ty.mask() >> self.count(ty);
        let field = if self.percent(50) {
            ones
        } else {
            ones << self.count(ty)
        };
        if self.percent(30) { !field } else { field }
    }

    fn float(&mut self, ty: ValType) -> u64 {
        match self.below(8) {
            0..3 => number(ty, self.small() as i64 as f64 / 4.0),
            3..7 => {
                let scale = self.pick(&[62, 60, 56, 50, 44, 33, 31, 10, 1, 0]);
                number(ty, self.bits() as i64 as f64 / (1u64 << scale) as f64)
            }
            _ => self.bits(),
        }
    }

    /// A number that a compiler, or a comparison, might relate to `bits`.
    pub fn related(&mut self, ty: ValType, bits: u64) -> u64 {
        let width = u64::from(ty.bits());
        let related = match self.below(if ty.is_float() { 7 } else { 12 }) {
            0..4 => bits,
            4 => bits.wrapping_add(1),
            5 => bits.wrapping_sub(1),
            6 => bits ^ FloatFormat::of(ty).sign,
            7 => bits.wrapping_neg(),
            8 => !bits,
            9 => width.wrapping_sub(bits),
            10 => (1 << (bits % width)) - self.pick(&[0, 1]),
            _ => self.pick(&[
                bits >> 1,
                bits << 1,
                bits.trailing_zeros().into(),
                bits as i32 as u64,
            ]),
        };
        related & ty.mask()
    }

    /// An operand for `role`, given the other operand if there is one.
    pub fn value_for(&mut self, role: Role, other: Option<u64>) -> u64 {
        let ty = role.op.params()[0];
        let width = u64::from(ty.bits());
        let choice = self.below(16);
        let bits = match (role.op.class(), other) {
            (Class::Shift, _) if role.is_second => match choice {
                0..7 => self.count(ty).into(),
                7..10 => self.pick(&[1, 2, 3, 8, 16, 24, width / 2, width - 8, width - 1]),
                10..13 => self.pick(&[0, 32, 64, width, width + 1, 256]),
                13 => u64::from(self.count(ty)).wrapping_sub(width),
                _ => self.value(ty),
            },
            (Class::Division, _) if role.is_second && choice < 11 => match choice {
                0..5 => self.near_power(ty),
                _ => {
                    let divisor = self.few(1, 31) as u64;
                    self.signed(divisor)
                }
            },
            (Class::Comparison | Class::FloatComparison, Some(other)) if choice < 8 => {
                self.related(ty, other)
            }
            (Class::Comparison, _) if choice < 11 => 0,
            (Class::Bitwise, _) if choice < 5 => self.bit_field(ty),
            (Class::Arithmetic, _) if choice < 4 => self.near_power(ty),
            (Class::FloatArithmetic, _) if choice < 3 => {
                let power = f64::from(1 << self.few(0, 12));
                number(ty, self.pick(&[power, -power, 1.0 / power]))
            }
            (_, Some(other)) if choice >= 14 => self.related(ty, other),
            _ => self.value(ty),
        };
        bits & ty.mask()
    }
}

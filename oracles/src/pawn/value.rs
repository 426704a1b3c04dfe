//! What a register or a cell holds, and what the operators make of it.

use super::machine::Stop;
use super::operators;
use tierdiff_languages::pawn::{Class, MAX_SIZE, Native, Op};

/// The heap or the frame of one call. Only within one is every machine's layout the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region(u32);

impl Region {
    /// The most calls that can be told apart.
    pub const MAX_CALLS: u32 = u32::MAX / 2;

    pub const fn heap(call: u32) -> Region {
        Region(2 * call)
    }

    pub const fn frame(call: u32) -> Region {
        Region(2 * call + 1)
    }

    pub const fn call(self) -> u32 {
        self.0 / 2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// The same on every machine. An address in the data is one.
    Number(i32),
    /// Where it points on this machine, and what it was derived from.
    Address(i32, Region),
    /// Bytes, of which some are not dependable.
    Torn([Option<u8>; 4]),
    /// A NaN whose other bits are not dependable.
    SomeNan,
    /// A cell in which a real machine keeps its own records.
    Reserved,
}

use Value::{Address, Number};

impl Value {
    pub const UNDEFINED: Value = Value::Torn([None; 4]);

    #[inline]
    pub fn number(self) -> Result<i32, Stop> {
        match self {
            Number(number) => Ok(number),
            Address(..) => Err(Stop::Undefined("depends on an address")),
            Value::SomeNan => Err(Stop::Undefined("depends on the bits of a NaN")),
            _ => Err(Stop::Undefined(
                "depends on a register or a cell that is undefined",
            )),
        }
    }

    pub fn bytes(self) -> [Option<u8>; 4] {
        match self {
            Number(number) => number.to_le_bytes().map(Some),
            Value::Torn(bytes) => bytes,
            _ => [None; 4],
        }
    }

    pub fn of_bytes(bytes: [Option<u8>; 4]) -> Value {
        match bytes {
            [Some(a), Some(b), Some(c), Some(d)] => Number(i32::from_le_bytes([a, b, c, d])),
            _ => Value::Torn(bytes),
        }
    }

    #[inline]
    pub fn plus(self, bytes: i32) -> Value {
        Value::binary(Op::Add, self, Number(bytes))
    }

    /// The new PRI after an opcode of class `Binary`, `Compare` or `Branch`.
    #[inline]
    pub fn binary(op: Op, pri: Value, alt: Value) -> Value {
        let of = |pri, alt| operators::binary(op, pri, alt);
        match (op, pri, alt) {
            (_, Number(pri), Number(alt)) => Number(of(pri, alt)),
            (Op::Add | Op::Sub, Address(pri, region), Number(alt))
            | (Op::Add | Op::SubAlt | Op::Idxaddr, Number(pri), Address(alt, region)) => {
                Address(of(pri, alt), region)
            }
            (_, Address(pri, region), Address(alt, other)) if region == other => {
                // Far from memory, an address may have wrapped on one machine and not on another.
                let is_near = |address: i32| address.unsigned_abs() <= 2 * MAX_SIZE;
                let compares = op.class() != Class::Binary && is_near(pri) && is_near(alt);
                match compares || matches!(op, Op::Sub | Op::SubAlt) {
                    true => Number(of(pri, alt)),
                    false => Value::UNDEFINED,
                }
            }
            _ => Value::UNDEFINED,
        }
    }

    #[inline]
    pub fn unary(self, op: Op, operand: i32) -> Value {
        match (op, self) {
            (_, Number(number)) => Number(operators::unary(op, number, operand)),
            (Op::AddC | Op::IncPri | Op::IncAlt | Op::DecPri | Op::DecAlt, Address(at, region)) => {
                Address(operators::unary(op, at, operand), region)
            }
            _ => Value::UNDEFINED,
        }
    }

    /// The result of a float native.
    pub fn float(native: Native, x: Value, y: Value) -> Value {
        let bits = |value| match value {
            Number(bits) => Some(bits),
            Value::SomeNan if native != Native::Float => Some(f32::NAN.to_bits() as i32),
            _ => None,
        };
        let (Some(first), Some(second)) = (bits(x), bits(y)) else {
            return Value::UNDEFINED;
        };
        match operators::float(native, first, second) {
            Some(result) if ![x, y].contains(&Value::SomeNan) || !native.gives_float() => {
                Number(result)
            }
            _ => Value::SomeNan,
        }
    }
}

//! spshell's natives.

use std::io::Write;

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::{Format, MAX_OUTPUT, Native, RunError};

use super::{Machine, Stop};

impl Machine<'_> {
    pub(super) fn native(&mut self, native: Native, arguments: &[i32]) -> Result<i32, Stop> {
        let first @ [a, b, c, d, _] =
            std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        let start = self.output.len();
        match native {
            Native::Print => self.print_string(a)?,
            Native::WriteNum => _ = write!(self.output, "{a}"),
            Native::PrintNum => _ = writeln!(self.output, "{a}"),
            Native::WriteFloat | Native::PrintFloat => {
                self.print_float(a);
                self.output
                    .extend((native == Native::PrintFloat).then_some(b'\n'));
            }
            Native::PrintNums => {
                for (index, &address) in arguments.iter().enumerate() {
                    let (separator, cell) = (
                        if index == 0 { "" } else { ", " },
                        self.pointed(address, 0)?,
                    );
                    _ = write!(self.output, "{separator}{cell}");
                }
                self.output.push(b'\n');
            }
            Native::Printf => self.printf(a, arguments.get(1..).unwrap_or_default())?,
            Native::PrintTestStruct => {
                let (x, y) = (self.pointed(a, 0)?, self.pointed(a, 1)?);
                _ = writeln!(self.output, "x: {x}\ny: {y}");
            }
            Native::AddTestStructs => {
                for field in 0..2 {
                    let sum = self
                        .pointed(b, field)?
                        .wrapping_add(self.pointed(c, field)?);
                    self.set_pointed(a, field, sum)?;
                }
                return Ok(a);
            }
            Native::Access2dArray if self.plugin.format.has(Format::DIRECT_ARRAYS) => {
                self.set_pointed(d, 0, self.pointed(self.pointed(a, b)?, c)?)?;
                return Ok(1);
            }
            Native::DoNothing => return Ok(1),
            Native::DynamicNative if arguments.len() == 1 => return Ok(a),
            Native::DynamicNative => return Err(RunError::WrongParamCount.into()),
            Native::AssertEq if a != b => return Err(RunError::NotEqual(a, b).into()),
            Native::ReportError => return Err(RunError::Reported.into()),
            Native::AssertEq | Native::Access2dArray | Native::DumpStackTrace => return Ok(0),
            _ if native.is_float() => return Ok(float(native, a, b)),
            _ => return self.call_back(native, first),
        }
        self.check_output()?;
        Ok(match native {
            Native::PrintNums | Native::Printf => 1,
            Native::PrintTestStruct => 0,
            _ => (self.output.len() - start) as i32,
        })
    }

    pub(super) fn check_output(&self) -> Result<(), Stop> {
        if self.output.len() <= MAX_OUTPUT {
            Ok(())
        } else {
            Err(Stop::Limit(Doubt::OutOfMemory))
        }
    }

    fn element(&self, array: i32, index: i32) -> Result<i32, RunError> {
        let address = array.wrapping_add(index.wrapping_mul(4));
        self.span(address, 1)
            .and(Ok(address))
            .or(Err(RunError::BadArgument))
    }

    fn pointed(&self, array: i32, index: i32) -> Result<i32, RunError> {
        self.cell(self.element(array, index)?)
    }

    fn set_pointed(&mut self, array: i32, index: i32, value: i32) -> Result<(), RunError> {
        self.set_cell(self.element(array, index)?, value)
    }

    /// The bytes up to a zero, or to the end of memory.
    pub(super) fn string(&self, address: i32) -> Result<Vec<u8>, RunError> {
        let rest = &self.memory[self.element(address, 0)? as usize..];
        Ok(rest.iter().copied().take_while(|&byte| byte != 0).collect())
    }

    fn print_string(&mut self, address: i32) -> Result<(), Stop> {
        self.output.extend(self.string(address)?);
        self.check_output()
    }

    fn print_float(&mut self, bits: i32) {
        let value = f32::from_bits(bits as u32);
        _ = match value.is_nan() {
            true => write!(
                self.output,
                "{}nan",
                if value.is_sign_negative() { "-" } else { "" }
            ),
            false => write!(self.output, "{:.6}", f64::from(value)),
        };
    }

    fn printf(&mut self, format: i32, arguments: &[i32]) -> Result<(), Stop> {
        let mut arguments = arguments.iter();
        let mut format = self.string(format)?.into_iter().peekable();
        while let Some(byte) = format.next() {
            let Some(kind) = format.next_if(|kind| byte == b'%' && b"sdf".contains(kind)) else {
                self.output.push(byte);
                continue;
            };
            let &address = arguments.next().ok_or(RunError::TooFewArguments)?;
            match (kind, self.pointed(address, 0)?) {
                (b's', _) => self.print_string(address)?,
                (b'd', cell) => _ = write!(self.output, "{cell}"),
                (_, cell) => self.print_float(cell),
            }
        }
        Ok(())
    }
}

pub fn float_remainder(x: i32, y: i32) -> i32 {
    (f32::from_bits(x as u32) % f32::from_bits(y as u32)).to_bits() as i32
}

/// A float native. One of one argument ignores `second`.
pub fn float(native: Native, first: i32, second: i32) -> i32 {
    let (x, y) = (f32::from_bits(first as u32), f32::from_bits(second as u32));
    let to_integer = |whole: f32| {
        i32::try_from(whole as i64)
            .ok()
            .filter(|_| !whole.is_nan())
            .unwrap_or(i32::MIN)
    };
    let result = match native {
        Native::Float => first as f32,
        Native::FloatAdd => x + y,
        Native::FloatSub => x - y,
        Native::FloatMul => x * y,
        Native::FloatDiv => x / y,
        Native::FloatAbs => x.abs(),
        Native::FloatMod => return float_remainder(first, second),
        Native::FloatGt => return (x > y).into(),
        Native::FloatGe => return (x >= y).into(),
        Native::FloatLt => return (x < y).into(),
        Native::FloatLe => return (x <= y).into(),
        Native::FloatEq => return (x == y).into(),
        Native::FloatNe => return (x != y).into(),
        Native::FloatNot => return x.partial_cmp(&0.0).is_none_or(|order| order.is_eq()).into(),
        Native::FloatCompare => return x.partial_cmp(&y).map_or(0, |order| order as i32),
        Native::RoundToNearest => return to_integer(x.round_ties_even()),
        Native::RoundToFloor => return to_integer(x.floor()),
        Native::RoundToCeil => return to_integer(x.ceil()),
        Native::RoundToZero => return to_integer(x),
        _ => unreachable!("{native:?} is no float native"),
    };
    result.to_bits() as i32
}

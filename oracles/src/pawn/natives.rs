//! spshell's natives.

use super::machine::{Machine, Stop};
use super::value::Value::{self, Number};
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::{Format, MAX_OUTPUT, Native, Op, RunError};

const MISCOUNTED: Stop = Stop::Undefined("does not pass the arguments that its native takes");

impl Machine<'_> {
    /// `sysreq.n`.
    pub fn call_native(&mut self, index: usize, count: i32) -> Result<(), Stop> {
        let native = self.bindings[index].ok_or(RunError::Unbound)?;
        if native.is_inlined() && count != native.arity() as i32 {
            return Err(MISCOUNTED);
        }
        let first = self.memory.stack_end();
        self.run_native(native, first, count)?;
        self.memory.set_stack_end(first + 4 * count);
        Ok(())
    }

    /// `sysreq.c`.
    pub fn call_native_in_place(&mut self, index: usize) -> Result<(), Stop> {
        let native = self.bindings[index].ok_or(RunError::Unbound)?;
        if Native::is_only_inlined(&self.plugin.natives[index]) {
            return Err(RunError::NotReplaced.into());
        }
        let count_at = self.memory.stack_end();
        let pushed = (self.frame.base - count_at) / 4;
        let count = if pushed > 0 {
            self.memory.read(count_at, 4).number()?
        } else {
            0
        };
        if !(0..pushed).contains(&count) || count > Native::MAX_ARGUMENTS {
            return Err(MISCOUNTED);
        }
        self.run_native(native, count_at + 4, count)
    }

    fn run_native(&mut self, native: Native, first: i32, count: i32) -> Result<(), Stop> {
        if native == Native::DynamicNative && count != 1 {
            return Err(RunError::WrongParamCount.into());
        }
        if count < native.arity() as i32 {
            return Err(MISCOUNTED);
        }
        if native.is_float() {
            let last = first + 4 * (native.arity() as i32 - 1);
            self.pri = Value::float(
                native,
                self.memory.read(first, 4),
                self.memory.read(last, 4),
            );
            return Ok(());
        }
        let arguments: Vec<_> = (0..count)
            .map(|i| self.memory.read(first + 4 * i, 4))
            .collect();
        let alt = self.alt;
        self.pri = self.native(native, &arguments)?;
        self.alt = alt;
        Ok(())
    }

    fn native(&mut self, native: Native, arguments: &[Value]) -> Result<Value, Stop> {
        let argument = |position: usize| arguments[position];
        let number = |position: usize| arguments[position].number();
        Ok(match native {
            Native::Print => self.string(argument(0)).and_then(|text| self.print(text))?,
            Native::PrintNum => self.print(format!("{}\n", number(0)?))?,
            Native::WriteNum => self.print(number(0)?.to_string())?,
            Native::PrintFloat => self.print(decimals(number(0)?) + "\n")?,
            Native::WriteFloat => self.print(decimals(number(0)?))?,
            Native::PrintNums => {
                let cells = arguments
                    .iter()
                    .map(|&at| Ok(self.load(at)?.number()?.to_string()));
                let line = cells.collect::<Result<Vec<_>, Stop>>()?.join(", ") + "\n";
                self.print(line).map(|_| Number(1))?
            }
            Native::Printf => self
                .printf(argument(0), &arguments[1..])
                .map(|()| Number(1))?,
            Native::PrintTestStruct => {
                let [x, y] = self.pair(argument(0))?;
                self.print(format!("x: {}\ny: {}\n", x.number()?, y.number()?))?;
                Number(0)
            }
            Native::AddTestStructs => {
                for offset in [0, 4] {
                    let first = self.load(argument(1).plus(offset))?;
                    let second = self.load(argument(2).plus(offset))?;
                    self.store(
                        argument(0).plus(offset),
                        Value::binary(Op::Add, first, second),
                    )?;
                }
                argument(0)
            }
            Native::Access2dArray if !self.plugin.format.has(Format::DIRECT_ARRAYS) => Number(0),
            Native::Access2dArray => {
                let row = self.load(Value::binary(Op::Idxaddr, argument(1), argument(0)))?;
                let element = self.load(Value::binary(Op::Idxaddr, argument(2), row))?;
                self.store(argument(3), element).map(|()| Number(1))?
            }
            Native::DoNothing => Number(1),
            Native::DynamicNative => argument(0),
            // Stack traces are no part of an observation.
            Native::DumpStackTrace => Number(0),
            Native::AssertEq => match (number(0)?, number(1)?) {
                (left, right) if left == right => Number(0),
                (left, right) => Err(RunError::NotEqual(left, right))?,
            },
            Native::ReportError => Err(RunError::Reported)?,
            _ => self.call_back(native, arguments)?,
        })
    }

    fn pair(&mut self, pointer: Value) -> Result<[Value; 2], Stop> {
        Ok([self.load(pointer)?, self.load(pointer.plus(4))?])
    }

    /// The bytes up to a zero.
    pub fn string(&mut self, pointer: Value) -> Result<Vec<u8>, Stop> {
        let mut text = Vec::new();
        loop {
            self.spend(1)?;
            let address = self.reach(pointer.plus(text.len() as i32), 1)?;
            match self.memory.read(address, 1).number()? {
                0 => return Ok(text),
                byte => text.push(byte as u8),
            }
        }
    }

    /// Gives the number of bytes.
    pub fn print(&mut self, text: impl AsRef<[u8]>) -> Result<Value, Stop> {
        let text = text.as_ref();
        if self.output.len() + text.len() > MAX_OUTPUT {
            return Err(Stop::Limit(Doubt::OutOfMemory));
        }
        self.output.extend(text);
        Ok(Number(text.len() as i32))
    }

    fn printf(&mut self, format: Value, arguments: &[Value]) -> Result<(), Stop> {
        let (format, mut arguments) = (self.string(format)?, arguments.iter());
        let mut rest = &format[..];
        loop {
            rest = match *rest {
                [] => return Ok(()),
                [b'%', kind @ (b's' | b'd' | b'f'), ref rest @ ..] => {
                    let argument = *arguments.next().ok_or(RunError::TooFewArguments)?;
                    let text = match kind {
                        b's' => self.string(argument)?,
                        b'd' => self.load(argument)?.number()?.to_string().into(),
                        _ => decimals(self.load(argument)?.number()?).into(),
                    };
                    self.print(text).map(|_| rest)?
                }
                [byte, ref rest @ ..] => self.print([byte]).map(|_| rest)?,
            };
        }
    }
}

/// C's `%f`.
fn decimals(bits: i32) -> String {
    match f32::from_bits(bits as u32) {
        value if !value.is_nan() => format!("{value:.6}"),
        _ if bits < 0 => "-nan".into(),
        _ => "nan".into(),
    }
}

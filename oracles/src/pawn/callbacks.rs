//! The natives that call back into the plugin.

use super::machine::{Machine, Stop};
use super::value::Value::{self, Number};
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::{Native, Run, RunError, StringFlags};

impl Machine<'_> {
    pub fn call_back(&mut self, native: Native, arguments: &[Value]) -> Result<Value, Stop> {
        if self.callbacks == Native::MAX_CALLBACK_DEPTH {
            return Err(Stop::Limit(Doubt::StackExhausted));
        }
        self.callbacks += 1;
        let heap_end = self.memory.heap_end();
        let outcome = match (native, arguments) {
            (Native::Invoke | Native::Execute, &[function, count, ..]) => self.repeat(
                function.number()?,
                count.number()?,
                native == Native::Execute,
            ),
            (Native::CallWithString, &[function, buffer, length, passing, copying, ..]) => {
                let flags = StringFlags::new(passing.number()?, copying.number()?);
                self.call_with_string(self.function(function)?, buffer, length.number()?, flags)
            }
            (Native::Copy2dArrayToCallback, &[flat, rows, columns, function, ..]) => self
                .call_with_rows(
                    self.function(function)?,
                    flat,
                    [rows.number()?, columns.number()?],
                ),
            _ => unreachable!("{native:?} does not call back"),
        };
        self.callbacks -= 1;
        self.memory.set_heap_end(heap_end);
        outcome
    }

    fn function(&self, value: Value) -> Result<u32, Stop> {
        let function = self.plugin.function_of_value(value.number()?);
        function.ok_or(Stop::Undefined("names no function"))
    }

    /// Calls a function, and reports an error without passing it on. Gives whether there was none.
    fn try_call(&mut self, function: u32, arguments: &[Value]) -> Result<bool, Stop> {
        match self.invoke(function, arguments) {
            Err(Stop::Error(error)) => self.print(Run::report(error)).map(|_| false),
            outcome => outcome.map(|_| true),
        }
    }

    /// `invoke`, and `execute` if it `goes_on` after an error.
    fn repeat(&mut self, value: i32, count: i32, goes_on: bool) -> Result<Value, Stop> {
        let mut successes = 0;
        for _ in 0..count as u32 {
            if value == self.plugin.format.null_function() {
                return Ok(Number(0));
            }
            let function = self
                .plugin
                .function_of_value(value)
                .ok_or(RunError::BadFunction(value))?;
            match goes_on {
                true => successes += i32::from(self.try_call(function, &[])?),
                false => _ = self.invoke(function, &[])?,
            }
        }
        Ok(Number(if goes_on { successes } else { 1 }))
    }

    fn call_with_string(
        &mut self,
        function: u32,
        buffer: Value,
        length: i32,
        flags: StringFlags,
    ) -> Result<Value, Stop> {
        if length <= 0 {
            return Err(Stop::Undefined("passes a buffer of no length"));
        }
        let copy = self.allocate(4 + (i64::from(length) + 3) / 4 * 4)?.plus(4);
        let to = self.reach(copy, length.into())?;
        if flags.is_binary {
            self.memory
                .copy(to, self.reach(buffer, length.into())?, length)?;
        } else if flags.copies_in {
            let text = self.string(buffer)?;
            for (&byte, address) in flags.cut(&text, length).iter().chain(&[0]).zip(to..) {
                self.memory.write(address, 1, Number(byte.into()))?;
            }
        } else if flags.is_utf8 {
            self.store(copy, Number(0))?;
        }
        let result = self.invoke(function, &[copy, Number(length)])?;
        if flags.copies_back {
            self.memory
                .copy(self.reach(buffer, length.into())?, to, length)?;
        }
        Ok(result)
    }

    fn call_with_rows(
        &mut self,
        function: u32,
        flat: Value,
        sizes: [i32; 2],
    ) -> Result<Value, Stop> {
        if sizes.iter().any(|&size| size <= 0) {
            return Err(Stop::Undefined("passes an array of no size"));
        }
        self.allocate(4)?;
        let (array, rows) = self.build_array(&sizes)?;
        let bytes = self.memory.heap_end() - rows;
        self.memory
            .copy(rows, self.reach(flat, bytes.into())?, bytes)?;
        self.try_call(function, &[array, Number(sizes[0]), Number(sizes[1])])?;
        Ok(Number(0))
    }
}

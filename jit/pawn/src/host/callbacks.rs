//! The natives that call back into the plugin.

use tierdiff_languages::pawn::{Native, Run, RunError, StringFlags};

use super::{MARGIN, Machine, Stop};

impl Machine<'_> {
    pub(super) fn call_back(
        &mut self,
        native: Native,
        [a, b, c, d, e]: [i32; 5],
    ) -> Result<i32, Stop> {
        if self.callbacks == Native::MAX_CALLBACK_DEPTH {
            return Err(RunError::StackLow.into());
        }
        self.callbacks += 1;
        let heap = self.context.heap;
        let result = match native {
            Native::Invoke | Native::Execute
                if b != 0 && a == self.plugin.format.null_function() =>
            {
                Ok(0)
            }
            Native::Invoke => (0..b as u32)
                .try_for_each(|_| self.call_value(a, &[]).map(drop))
                .and(Ok(1)),
            Native::Execute => (0..b as u32)
                .map(|_| self.try_call(a, &[]).map(i32::from))
                .sum(),
            Native::CallWithString => self.call_with_string(a, b, c, StringFlags::new(d, e)),
            _ => self.call_with_rows(d, a, [b, c]),
        };
        self.context.heap = heap;
        self.callbacks -= 1;
        result
    }

    fn function(&self, value: i32) -> Result<u32, RunError> {
        self.plugin
            .function_of_value(value)
            .ok_or(RunError::BadFunction(value))
    }

    fn call_value(&mut self, value: i32, arguments: &[i32]) -> Result<i32, Stop> {
        self.invoke(self.function(value)?, arguments)
    }

    /// Whether the function ran to its end. Its error is reported, and goes no further.
    fn try_call(&mut self, value: i32, arguments: &[i32]) -> Result<bool, Stop> {
        let result = self.invoke(self.function(value)?, arguments);
        let Err(Stop::Error(error)) = result else {
            return result.and(Ok(true));
        };
        self.output.extend(Run::report(error).bytes());
        self.check_output().and(Ok(false))
    }

    /// Takes whole cells from the heap, and gives their address.
    fn reserve(&mut self, bytes: i32) -> Result<i32, RunError> {
        let start = self.context.heap;
        if !(1..self.context.stack - MARGIN - start - 4).contains(&bytes) {
            return Err(RunError::HeapLow);
        }
        self.context.heap += (bytes + 3) & !3;
        Ok(start)
    }

    fn copy(&mut self, to: i32, from: i32, bytes: i32) -> Result<(), RunError> {
        let (to, from) = (self.span(to, bytes)?, self.span(from, bytes)?);
        self.memory.copy_within(from, to.start);
        Ok(())
    }

    fn call_with_string(
        &mut self,
        value: i32,
        buffer: i32,
        length: i32,
        flags: StringFlags,
    ) -> Result<i32, Stop> {
        self.reserve(4)?;
        let copy = self.reserve(length)?;
        if flags.is_binary {
            self.copy(copy, buffer, length)?;
        } else if flags.copies_in {
            let text = [flags.cut(&self.string(buffer)?, length), &[0]].concat();
            self.memory[copy as usize..][..text.len()].copy_from_slice(&text);
        } else if flags.is_utf8 {
            self.set_cell(copy, 0)?;
        }
        let result = self.call_value(value, &[copy, length])?;
        if flags.copies_back {
            self.copy(buffer, copy, length)?;
        }
        Ok(result)
    }

    fn call_with_rows(
        &mut self,
        value: i32,
        flat: i32,
        [rows, columns]: [i32; 2],
    ) -> Result<i32, Stop> {
        self.reserve(4)?;
        let (vectors, bytes) = self.lay_out(&[columns, rows])?;
        let array = self.reserve(bytes)?;
        self.copy(array + vectors, flat, bytes - vectors)?;
        self.try_call(value, &[array, rows, columns]).and(Ok(0))
    }
}

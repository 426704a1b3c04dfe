//! Which addresses mean the same on every machine.

use super::machine::{Frame, Machine, Stop};
use super::value::{Region, Value};
use std::ops::Range;
use tierdiff_languages::pawn::{FIRST_ARGUMENT, RunError};

const COUNT_OF_ARGUMENTS: i32 = FIRST_ARGUMENT - 4;
const STRAY: Stop = Stop::Undefined("uses an address outside what it was derived from");

fn is_within(bytes: &Range<i64>, start: i32, end: i32) -> bool {
    i64::from(start) <= bytes.start && bytes.end <= i64::from(end)
}

impl Machine<'_> {
    /// Where `pointer` points, if this many bytes there are its to use.
    #[inline]
    pub fn reach(&self, pointer: Value, bytes: i64) -> Result<i32, Stop> {
        let (address, region) = match pointer {
            Value::Address(address, region) => (address, Some(region)),
            _ => (pointer.number()?, None),
        };
        let bytes = i64::from(address)..i64::from(address) + bytes.max(1);
        let is_allowed = match region {
            Some(region) => self.holds(region, &bytes),
            None => is_within(&bytes, 0, self.plugin.data.len() as i32),
        };
        if is_allowed { Ok(address) } else { Err(STRAY) }
    }

    /// As [`Self::reach`], for the instructions whose address every real tier checks.
    #[inline]
    pub fn reach_checked(&self, pointer: Value, bytes: i32) -> Result<i32, Stop> {
        self.reach(pointer, bytes.into()).map_err(|stray| {
            let size = self.plugin.memory_bytes() as i32;
            let may_be_valid = match pointer {
                Value::Number(address) => (0..size).contains(&address),
                Value::Address(address, _) => (-size..2 * size).contains(&address),
                _ => true,
            };
            if may_be_valid {
                stray
            } else {
                RunError::BadAddress.into()
            }
        })
    }

    fn holds(&self, region: Region, bytes: &Range<i64>) -> bool {
        let (frame, heap_end, stack_end) = if region.call() == self.frame.call {
            (&self.frame, self.memory.heap_end(), self.memory.stack_end())
        } else {
            let Ok(depth) = self
                .callers
                .binary_search_by_key(&region.call(), |frame| frame.call)
            else {
                return false;
            };
            let callee = self.callers.get(depth + 1).unwrap_or(&self.frame);
            (&self.callers[depth], callee.heap_start, callee.end)
        };
        if region == Region::heap(frame.call) {
            return is_within(bytes, frame.heap_start, heap_end);
        }
        let offset = |address: i64| address as i32 - frame.base;
        frame.owns(bytes, stack_end)
            && self.plugin.layouts()[frame.function].exposes(offset(bytes.start)..offset(bytes.end))
    }

    #[inline]
    pub fn load(&mut self, pointer: Value) -> Result<Value, Stop> {
        let address = self.reach(pointer, 4)?;
        Ok(self.memory.read(address, 4))
    }

    #[inline]
    pub fn store(&mut self, pointer: Value, value: Value) -> Result<(), Stop> {
        let address = self.reach(pointer, 4)?;
        self.memory.write(address, 4, value)
    }

    #[inline]
    pub fn frame_address(&self, offset: i32) -> Value {
        Value::Address(self.frame.base + offset, Region::frame(self.frame.call))
    }

    #[inline]
    fn own_cell(&self, offset: i32) -> Option<i32> {
        let address = self.frame.base + offset;
        let bytes = i64::from(address)..i64::from(address) + 4;
        self.frame
            .owns(&bytes, self.memory.stack_end())
            .then_some(address)
    }

    #[inline]
    pub fn load_local(&mut self, offset: i32) -> Result<Value, Stop> {
        let address = self.frame.base + offset;
        if self.own_cell(offset).is_some() || offset == COUNT_OF_ARGUMENTS {
            return Ok(self.memory.read(address, 4));
        }
        match self.frame.hidden_argument {
            Some(passed) if address == self.frame.end && passed == self.memory.read(address, 4) => {
                Ok(passed)
            }
            _ if address + 4 <= self.frame.end => Ok(Value::UNDEFINED),
            _ => Err(Stop::Undefined("reads past its function's arguments")),
        }
    }

    #[inline]
    pub fn store_local(&mut self, offset: i32, value: Value) -> Result<(), Stop> {
        let outside = Stop::Undefined("writes to what is neither a local nor an argument");
        let address = self.own_cell(offset).ok_or(outside)?;
        self.memory.write(address, 4, value)
    }
}

impl Frame {
    /// Whether the bytes are among its arguments, or among its locals, which start at `stack_end`.
    #[inline]
    fn owns(&self, bytes: &Range<i64>, stack_end: i32) -> bool {
        is_within(bytes, stack_end, self.base)
            || is_within(bytes, self.base + FIRST_ARGUMENT, self.end)
    }
}

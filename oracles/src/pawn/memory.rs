//! The cells that exist. Every address given here has been checked.

use super::machine::Stop;
use super::value::Value;
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::Plugin;

pub struct Memory {
    /// The data, and then the heap.
    low: Vec<Value>,
    /// From the highest address down.
    stack: Vec<Value>,
    /// Where the stack starts.
    top: i32,
}

impl Memory {
    pub fn new(plugin: &Plugin) -> Memory {
        let cell = |bytes: &[u8]| Value::of_bytes(std::array::from_fn(|i| bytes.get(i).copied()));
        Memory {
            low: plugin.data.chunks(4).map(cell).collect(),
            stack: Vec::new(),
            top: (plugin.memory_bytes() as i32 - 4) & !3,
        }
    }

    /// HEA.
    #[inline]
    pub fn heap_end(&self) -> i32 {
        4 * self.low.len() as i32
    }

    /// STK.
    #[inline]
    pub fn stack_end(&self) -> i32 {
        self.top - 4 * self.stack.len() as i32
    }

    /// Gives up unless this many more bytes fit between the heap and the stack.
    #[inline]
    pub fn need_room(&self, bytes: i64, doubt: Doubt) -> Result<(), Stop> {
        let fits = bytes <= (self.stack_end() - self.heap_end()).into();
        if fits {
            Ok(())
        } else {
            Err(Stop::Limit(doubt))
        }
    }

    /// Moves HEA. What that adds is undefined.
    #[inline]
    pub fn set_heap_end(&mut self, address: i32) {
        self.low.resize(address as usize / 4, Value::UNDEFINED);
    }

    /// Moves STK. What that adds is undefined.
    #[inline]
    pub fn set_stack_end(&mut self, address: i32) {
        self.stack
            .resize((self.top - address) as usize / 4, Value::UNDEFINED);
    }

    #[inline]
    pub fn push(&mut self, value: Value) {
        self.stack.push(value);
    }

    #[inline]
    pub fn pop(&mut self) -> Value {
        self.stack.pop().expect("the verifier counts the stack")
    }

    /// The cell that holds the byte at this address, whatever is in it.
    #[inline]
    pub fn cell(&mut self, address: i32) -> &mut Value {
        match address < self.heap_end() {
            true => &mut self.low[address as usize / 4],
            false => &mut self.stack[(self.top - 1 - address) as usize / 4],
        }
    }

    /// One to four bytes, widened with zeros.
    #[inline]
    pub fn read(&mut self, address: i32, width: i32) -> Value {
        if width == 4 && address % 4 == 0 {
            return match *self.cell(address) {
                Value::Reserved => Value::UNDEFINED,
                value => value,
            };
        }
        let mut bytes = [Some(0); 4];
        for (byte, address) in bytes.iter_mut().zip(address..address + width) {
            *byte = self.cell(address).bytes()[address as usize % 4];
        }
        Value::of_bytes(bytes)
    }

    /// The low one to four bytes of `value`.
    #[inline]
    pub fn write(&mut self, address: i32, width: i32, value: Value) -> Result<(), Stop> {
        if width == 4 && address % 4 == 0 {
            *self.writable(address)? = value;
            return Ok(());
        }
        for (byte, address) in value.bytes().into_iter().zip(address..address + width) {
            let cell = self.writable(address)?;
            let mut bytes = cell.bytes();
            bytes[address as usize % 4] = byte;
            *cell = Value::of_bytes(bytes);
        }
        Ok(())
    }

    /// Between ranges that do not overlap.
    pub fn copy(&mut self, to: i32, from: i32, bytes: i32) -> Result<(), Stop> {
        for done in (0..bytes).step_by(4) {
            let width = (bytes - done).min(4);
            let value = self.read(from + done, width);
            self.write(to + done, width, value)?;
        }
        Ok(())
    }

    pub fn fill(&mut self, to: i32, cells: i32, value: Value) -> Result<(), Stop> {
        (0..cells).try_for_each(|cell| self.write(to + 4 * cell, 4, value))
    }

    #[inline]
    fn writable(&mut self, address: i32) -> Result<&mut Value, Stop> {
        match self.cell(address) {
            Value::Reserved => Err(Stop::Undefined(
                "overwrites a cell that belongs to the machine",
            )),
            cell => Ok(cell),
        }
    }
}

//! Walking a function's instructions, past those that cannot be reached.

use tierdiff_languages::observation::Doubt;
use tierdiff_languages::wasm::Instr;

/// The most machine instructions or bytecodes that a tier makes for one module. Two bytes of wasm
/// can move a thousand values, so a limit on the module's size would not bound this.
const MOST_OUTPUT: usize = 1 << 23;

/// Refuses a module that has given this much output, if that is too much.
#[inline]
pub fn check_output(count: usize) -> Result<(), Doubt> {
    if count <= MOST_OUTPUT {
        Ok(())
    } else {
        Err(Doubt::OutOfMemory)
    }
}

/// A place in a body.
pub struct Cursor<'a> {
    body: &'a [Instr],
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(body: &'a [Instr]) -> Self {
        Self { body, position: 0 }
    }

    /// How many instructions have been passed, which numbers them from 1.
    #[inline]
    pub fn position(&self) -> u32 {
        self.position as u32
    }

    #[inline]
    pub fn peek(&self) -> Option<&'a Instr> {
        self.body.get(self.position)
    }

    #[inline]
    pub fn advance(&mut self) -> Option<&'a Instr> {
        self.peek().inspect(|_| self.position += 1)
    }

    /// Moves on until the `else` or `end` of the current block is next.
    pub fn skip_unreachable(&mut self) {
        let mut depth = 0usize;
        while let Some(instr) = self.peek() {
            match instr {
                Instr::Else | Instr::End if depth == 0 => return,
                Instr::End => depth -= 1,
                Instr::Block(_) | Instr::Loop(_) | Instr::If(_) => depth += 1,
                _ => {}
            }
            self.position += 1;
        }
    }
}

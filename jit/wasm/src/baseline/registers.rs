//! Which value each register holds, and which one to give up next.

use tierdiff_languages::wasm::LocalIdx;
use tierdiff_masm::{Bank, Reg, RegSet};

use crate::abi::{CONTEXT, MEMORY, TEMP};

const ALLOCATABLE: RegSet = RegSet::ALLOCATABLE.minus(RegSet::of(&[CONTEXT, MEMORY, TEMP], &[]));

#[derive(Clone, Copy)]
pub enum Owner {
    /// The operand at this height.
    Operand(u32),
    Local(LocalIdx),
}

pub struct Registers {
    owners: [Owner; Reg::COUNT],
    last_use: [u32; Reg::COUNT],
    clock: u32,
    free: RegSet,
    /// Those that the current instruction reads, free or not.
    locked: RegSet,
    /// By bank, the register of the lowest operand that died in the current instruction.
    pub dying: [Option<Reg>; 2],
    /// Those that hold a local which is newer than its slot.
    pub dirty: RegSet,
}

impl Registers {
    pub fn new() -> Self {
        Self {
            owners: [Owner::Operand(0); Reg::COUNT],
            last_use: [0; Reg::COUNT],
            clock: 0,
            free: ALLOCATABLE,
            locked: RegSet::EMPTY,
            dying: [None; 2],
            dirty: RegSet::EMPTY,
        }
    }

    #[inline]
    pub fn occupied(&self) -> RegSet {
        ALLOCATABLE.minus(self.free)
    }

    /// Meaningful for an occupied register.
    #[inline]
    pub fn owner(&self, register: Reg) -> Owner {
        self.owners[register.index()]
    }

    #[inline]
    pub fn give(&mut self, register: Reg, owner: Owner) {
        self.free.remove(register);
        self.dirty.remove(register);
        self.owners[register.index()] = owner;
        self.touch(register);
    }

    #[inline]
    pub fn release(&mut self, register: Reg) {
        self.free.insert(register);
        self.dirty.remove(register);
    }

    /// Keeps a register's contents until the instruction's result is written.
    #[inline]
    pub fn lock(&mut self, register: Reg) {
        self.locked.insert(register);
        self.touch(register);
    }

    #[inline]
    pub fn unlock_all(&mut self) {
        self.locked = RegSet::EMPTY;
        self.dying = [None; 2];
    }

    #[inline]
    fn touch(&mut self, register: Reg) {
        self.clock = self.clock.wrapping_add(1);
        self.last_use[register.index()] = self.clock;
    }

    /// A register that may be written at once.
    #[inline]
    pub fn unused(&self, bank: Bank) -> Option<Reg> {
        self.free.minus(self.locked).in_bank(bank).first()
    }

    /// A register for the result that costs no spill. x86 likes it to be the left operand's.
    #[inline]
    pub fn for_result(&self, bank: Bank) -> Option<Reg> {
        self.dying[bank as usize].or_else(|| self.unused(bank))
    }

    /// The register that has gone longest without use.
    pub fn victim(&self, bank: Bank) -> Reg {
        let candidates = self.occupied().minus(self.locked).in_bank(bank).iter();
        candidates
            .min_by_key(|register| self.last_use[register.index()])
            .expect("an instruction locks only a few registers")
    }
}

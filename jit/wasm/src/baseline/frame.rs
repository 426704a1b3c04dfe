//! Where each local and each operand is, at the current point of the code.
//!
//! `local.get` only notes which local it reads. Those notes are chained for each local, so that a
//! `local.set` finds the readers that still need the old value without searching the stack.

use tierdiff_languages::wasm::LocalIdx;
use tierdiff_masm::{Address, Bank, Fault, FloatOperand, Gpr, MacroAssembler, Operand, Reg};

use super::registers::{Owner, Registers};
use crate::abi::slot_offset;

/// Where code can read a value from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Constant(u64),
    Reg(Reg),
    Memory(Address),
}

impl Value {
    #[inline]
    pub fn integer(self) -> Operand {
        match self {
            Self::Constant(bits) => Operand::Imm(bits as i64),
            Self::Reg(Reg::Gpr(gpr)) => gpr.into(),
            Self::Reg(Reg::Fpr(_)) => unreachable!("a float is used as an integer"),
            Self::Memory(address) => address.into(),
        }
    }

    #[inline]
    pub fn float(self) -> FloatOperand {
        match self {
            Self::Constant(bits) => FloatOperand::Imm(bits),
            Self::Reg(Reg::Fpr(fpr)) => fpr.into(),
            Self::Reg(Reg::Gpr(_)) => unreachable!("an integer is used as a float"),
            Self::Memory(address) => address.into(),
        }
    }
}

#[derive(Clone, Copy)]
enum Place {
    Constant(u64),
    Reg(Reg),
    /// In the slot of its height.
    Slot,
    /// Wherever this local is. The next lower operand that reads it too is at this height.
    Local(LocalIdx, Option<u32>),
}

#[derive(Clone, Copy)]
struct Entry {
    bank: Bank,
    place: Place,
}

#[derive(Clone, Copy)]
struct Local {
    bank: Bank,
    register: Option<Reg>,
    /// The height of the topmost operand that is a [`Place::Local`] of it.
    reader: Option<u32>,
}

pub struct Frame<'a> {
    pub masm: &'a mut MacroAssembler,
    /// Whether another tier may take the frame over at a loop, and so needs every value in its slot.
    pub is_shared: bool,
    registers: Registers,
    locals: Vec<Local>,
    stack: Vec<Entry>,
    /// Beneath this height there are only constants and slots.
    settled: usize,
    most_height: usize,
}

/// Moves and slots.
impl<'a> Frame<'a> {
    pub fn new(masm: &'a mut MacroAssembler, is_shared: bool) -> Self {
        Self {
            masm,
            is_shared,
            registers: Registers::new(),
            locals: Vec::new(),
            stack: Vec::new(),
            settled: 0,
            most_height: 0,
        }
    }

    /// Starts a function whose locals are in their slots.
    pub fn start(&mut self, locals: impl Iterator<Item = Bank>) {
        self.registers = Registers::new();
        self.locals.clear();
        self.locals.extend(locals.map(|bank| Local {
            bank,
            register: None,
            reader: None,
        }));
        self.stack.clear();
        (self.settled, self.most_height) = (0, 0);
    }

    /// How many slots are in use now.
    pub fn slots(&self) -> usize {
        self.locals.len() + self.height()
    }

    /// How many slots the function has needed so far.
    pub fn most_slots(&self) -> usize {
        self.locals.len() + self.most_height
    }

    #[inline]
    pub fn local_slot(&self, local: LocalIdx) -> Address {
        Address::new(Gpr::Rbp, slot_offset(local.index()))
    }

    #[inline]
    pub fn slot(&self, height: usize) -> Address {
        Address::new(Gpr::Rbp, slot_offset(self.locals.len() + height))
    }

    #[track_caller]
    pub fn load(&mut self, dst: Reg, src: Value) {
        match dst {
            Reg::Gpr(gpr) => self.masm.move64(gpr, src.integer()),
            Reg::Fpr(fpr) => self.masm.move_double(fpr, src.float()),
        }
    }

    #[track_caller]
    pub fn store(&mut self, dst: Address, src: Value) {
        match src {
            Value::Reg(Reg::Fpr(fpr)) => self.masm.store_double(dst, fpr),
            _ if src == Value::Memory(dst) => {}
            _ => self.masm.store64(dst, src.integer()),
        }
    }
}

/// The operand stack.
impl Frame<'_> {
    #[inline]
    pub fn height(&self) -> usize {
        self.stack.len()
    }

    pub fn top_bank(&self) -> Bank {
        self.stack[self.height() - 1].bank
    }

    /// The bits of the operand that has `above` others on it, if it is a constant.
    #[inline]
    pub fn constant(&self, above: usize) -> Option<u64> {
        match self.stack[self.height() - 1 - above].place {
            Place::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// Where the operand at a height is now.
    #[inline]
    pub fn value(&self, height: usize) -> Value {
        match self.stack[height].place {
            Place::Constant(bits) => Value::Constant(bits),
            Place::Reg(register) => Value::Reg(register),
            Place::Slot => Value::Memory(self.slot(height)),
            Place::Local(local, _) => match self.locals[local.index()].register {
                Some(register) => Value::Reg(register),
                None => Value::Memory(self.local_slot(local)),
            },
        }
    }

    #[inline]
    fn push(&mut self, bank: Bank, place: Place) {
        self.stack.push(Entry { bank, place });
        self.most_height = self.most_height.max(self.height());
    }

    #[inline]
    pub fn push_constant(&mut self, bank: Bank, bits: u64) {
        self.push(bank, Place::Constant(bits));
    }

    /// Pushes a value that is in its slot already.
    pub fn push_slot(&mut self, bank: Bank) {
        self.push(bank, Place::Slot);
    }

    /// Pushes the value in a register that nothing else owns.
    #[inline]
    pub fn push_register(&mut self, register: Reg) {
        self.registers
            .give(register, Owner::Operand(self.height() as u32));
        self.push(register.bank(), Place::Reg(register));
    }

    #[inline]
    pub fn push_local(&mut self, local: LocalIdx) {
        let height = self.height() as u32;
        let Local { bank, reader, .. } = &mut self.locals[local.index()];
        let (bank, lower_reader) = (*bank, reader.replace(height));
        self.push(bank, Place::Local(local, lower_reader));
    }

    /// Pushes a value that the caller will now put in the register returned.
    #[inline]
    pub fn push_result(&mut self, bank: Bank) -> Reg {
        let register = self
            .registers
            .for_result(bank)
            .unwrap_or_else(|| self.evict(bank));
        self.push_register(register);
        register
    }

    #[inline]
    fn pop(&mut self) -> Entry {
        let entry = self.stack.pop().expect("the module is valid");
        self.settled = self.settled.min(self.height());
        entry
    }

    #[inline]
    fn discard(&mut self) {
        match self.pop().place {
            Place::Reg(register) => self.registers.release(register),
            Place::Local(local, lower_reader) => self.locals[local.index()].reader = lower_reader,
            Place::Constant(_) | Place::Slot => {}
        }
    }

    pub fn truncate(&mut self, height: usize) {
        while self.height() > height {
            self.discard();
        }
    }

    /// Pops a value, which stays where it is until [`Self::release_operands`]. A local is first
    /// brought into a register if one is free, since it is likely to be used again.
    #[inline(always)]
    pub fn pop_operand(&mut self) -> Value {
        let Entry { bank, place } = self.pop();
        let register = match place {
            Place::Constant(bits) => return Value::Constant(bits),
            Place::Slot => return Value::Memory(self.slot(self.height())),
            Place::Reg(register) => {
                self.registers.release(register);
                self.registers.dying[bank as usize] = Some(register);
                register
            }
            Place::Local(local, lower_reader) => {
                self.locals[local.index()].reader = lower_reader;
                match self.locals[local.index()]
                    .register
                    .or_else(|| self.fetch(local, bank))
                {
                    Some(register) => register,
                    None => return Value::Memory(self.local_slot(local)),
                }
            }
        };
        self.registers.lock(register);
        Value::Reg(register)
    }

    /// Loads a local into a register, if one is free.
    fn fetch(&mut self, local: LocalIdx, bank: Bank) -> Option<Reg> {
        let register = self.registers.unused(bank)?;
        self.load(register, Value::Memory(self.local_slot(local)));
        self.cache(local, register);
        Some(register)
    }

    #[inline]
    pub fn release_operands(&mut self) {
        self.registers.unlock_all();
    }
}

/// Locals.
impl Frame<'_> {
    #[inline]
    fn cache(&mut self, local: LocalIdx, register: Reg) {
        self.registers.give(register, Owner::Local(local));
        self.locals[local.index()].register = Some(register);
    }

    /// Makes the value in a register that nothing else owns a local's new value.
    #[inline]
    pub fn assign(&mut self, local: LocalIdx, register: Reg) {
        self.cache(local, register);
        self.registers.dirty.insert(register);
    }

    /// `local.set`.
    pub fn pop_to_local(&mut self, local: LocalIdx) {
        let top = self.height() - 1;
        let Entry { bank, place } = self.stack[top];
        if matches!(place, Place::Local(source, _) if source == local) {
            return self.discard();
        }
        if !self.masm.has_fault(Fault::LazyLocal) {
            self.detach_readers(local);
        }
        if let Some(old) = self.locals[local.index()].register.take() {
            self.registers.release(old);
        }

        let value = self.value(top);
        self.discard();
        match (place, self.registers.unused(bank)) {
            (Place::Reg(register), _) => self.assign(local, register),
            (Place::Constant(_), _) | (_, None) => self.store(self.local_slot(local), value),
            (_, Some(register)) => {
                self.load(register, value);
                self.assign(local, register);
            }
        }
    }

    /// `local.tee`.
    pub fn copy_to_local(&mut self, local: LocalIdx) {
        let (bank, constant) = (self.top_bank(), self.constant(0));
        self.pop_to_local(local);
        match constant {
            Some(bits) => self.push_constant(bank, bits),
            None => self.push_local(local),
        }
    }

    /// Gives each operand that reads a local a copy of its own. The lowest inherits its register.
    fn detach_readers(&mut self, local: LocalIdx) {
        let mut next = self.locals[local.index()].reader.take();
        while let Some(height) = next {
            let Place::Local(_, lower) = self.stack[height as usize].place else {
                unreachable!("only readers are chained")
            };
            if lower.is_none()
                && let Some(register) = self.locals[local.index()].register.take()
            {
                self.registers.give(register, Owner::Operand(height));
                self.stack[height as usize].place = Place::Reg(register);
            } else {
                self.move_to_slot(height as usize);
            }
            next = lower;
        }
    }
}

/// Spilling. None of it takes a register, so popped operands stay valid.
impl Frame<'_> {
    /// The caller takes a reader out of its chain.
    fn move_to_slot(&mut self, height: usize) {
        self.store(self.slot(height), self.value(height));
        if let Place::Reg(register) = std::mem::replace(&mut self.stack[height].place, Place::Slot)
        {
            self.registers.release(register);
        }
    }

    fn write_back(&mut self, register: Reg) {
        if let Owner::Local(local) = self.registers.owner(register)
            && self.registers.dirty.contains(register)
        {
            self.store(self.local_slot(local), Value::Reg(register));
            self.registers.dirty.remove(register);
        }
    }

    fn forget(&mut self, register: Reg) {
        if let Owner::Local(local) = self.registers.owner(register) {
            self.locals[local.index()].register = None;
            self.registers.release(register);
        }
    }

    fn evict(&mut self, bank: Bank) -> Reg {
        let register = self.registers.victim(bank);
        match self.registers.owner(register) {
            Owner::Operand(height) => self.move_to_slot(height as usize),
            Owner::Local(_) => {
                self.write_back(register);
                self.forget(register);
            }
        }
        register
    }

    /// Brings the slot of every local up to date.
    pub fn write_back_locals(&mut self) {
        self.registers
            .dirty
            .iter()
            .for_each(|register| self.write_back(register));
    }

    /// From here on, locals are read from their slots.
    pub fn forget_locals(&mut self) {
        self.registers
            .occupied()
            .iter()
            .for_each(|register| self.forget(register));
    }

    /// Moves the operands beneath a height out of their registers.
    pub fn spill_beneath(&mut self, limit: usize) {
        for register in self.registers.occupied().iter() {
            if let Owner::Operand(height) = self.registers.owner(register)
                && (height as usize) < limit
            {
                self.move_to_slot(height as usize);
            }
        }
    }

    /// Leaves only constants and slots on the stack, which nothing in a nested block can move.
    /// Of the topmost `count` operands, the constants go to their slots too.
    pub fn settle(&mut self, count: usize) {
        let first_counted = self.height() - count;
        for height in self.settled.min(first_counted)..self.height() {
            match self.stack[height].place {
                Place::Constant(_) if height < first_counted && !self.is_shared => continue,
                Place::Local(local, _) => self.locals[local.index()].reader = None,
                _ => {}
            }
            self.move_to_slot(height);
        }
        self.settled = self.height();
    }
}

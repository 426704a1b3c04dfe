//! What each instruction does.

use super::machine::{Machine, Stop};
use super::operators;
use super::value::Value::{self, Number};
use tierdiff_languages::observation::Doubt;
use tierdiff_languages::pawn::{Class, Instr, Label, Op, Operand, RunError};

impl Machine<'_> {
    /// Runs until only `depth` callers are left.
    pub fn execute(&mut self, depth: usize) -> Result<(), Stop> {
        let functions = &self.plugin.functions;
        while self.callers.len() > depth {
            let instr = &functions[self.frame.function].body[self.frame.next];
            self.frame.next += 1;
            self.spend(1)?;
            self.executed[instr.op as usize] = true;
            self.step(instr)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self, instr: &Instr) -> Result<(), Stop> {
        let (op, [a, b, ..], pri, alt) = (instr.op, instr.cells, self.pri, self.alt);
        match op {
            Op::LoadPri => self.pri = self.load(Number(a))?,
            Op::LoadAlt => self.alt = self.load(Number(a))?,
            Op::LoadBoth => (self.pri, self.alt) = (self.load(Number(a))?, self.load(Number(b))?),
            Op::LoadSPri => self.pri = self.load_local(a)?,
            Op::LoadSAlt => self.alt = self.load_local(a)?,
            Op::LoadSBoth => (self.pri, self.alt) = (self.load_local(a)?, self.load_local(b)?),
            Op::LrefSPri => self.pri = self.load_local(a).and_then(|at| self.load(at))?,
            Op::LrefSAlt => self.alt = self.load_local(a).and_then(|at| self.load(at))?,
            Op::LoadI => self.load_checked(4)?,
            Op::LodbI => self.load_checked(a)?,
            Op::Lidx => self.pri = self.load(Value::binary(Op::Idxaddr, pri, alt))?,

            Op::StorPri => self.store(Number(a), pri)?,
            Op::StorAlt => self.store(Number(a), alt)?,
            Op::Const => self.store(Number(a), Number(b))?,
            Op::Zero => self.store(Number(a), Number(0))?,
            Op::StorSPri => self.store_local(a, pri)?,
            Op::StorSAlt => self.store_local(a, alt)?,
            Op::ConstS => self.store_local(a, Number(b))?,
            Op::ZeroS => self.store_local(a, Number(0))?,
            Op::SrefSPri => self.load_local(a).and_then(|at| self.store(at, pri))?,
            Op::SrefSAlt => self.load_local(a).and_then(|at| self.store(at, alt))?,
            Op::StorI => self.memory.write(self.reach_checked(alt, 4)?, 4, pri)?,
            Op::StrbI => self.memory.write(self.reach_checked(alt, a)?, a, pri)?,

            Op::Inc => self.add_to(Number(a), 1)?,
            Op::Dec => self.add_to(Number(a), -1)?,
            Op::IncI => self.add_to(pri, 1)?,
            Op::DecI => self.add_to(pri, -1)?,
            Op::IncS => self
                .load_local(a)
                .and_then(|old| self.store_local(a, old.plus(1)))?,
            Op::DecS => self
                .load_local(a)
                .and_then(|old| self.store_local(a, old.plus(-1)))?,

            Op::ConstPri | Op::ZeroPri => self.pri = Number(a),
            Op::ConstAlt | Op::ZeroAlt => self.alt = Number(a),
            Op::AddrPri => self.pri = self.frame_address(a),
            Op::AddrAlt => self.alt = self.frame_address(a),
            Op::MovePri => self.pri = alt,
            Op::MoveAlt => self.alt = pri,
            Op::Xchg => (self.pri, self.alt) = (alt, pri),

            Op::PushPri => self.memory.push(pri),
            Op::PushAlt => self.memory.push(alt),
            Op::PopPri => self.pri = self.memory.pop(),
            Op::PopAlt => self.alt = self.memory.pop(),
            Op::SwapPri => self.pri = self.swap_with_top(pri),
            Op::SwapAlt => self.alt = self.swap_with_top(alt),
            Op::Stack => self.move_stack(a)?,

            Op::Sdiv => self.divide(pri, alt)?,
            Op::SdivAlt => self.divide(alt, pri)?,
            Op::ShlCAlt | Op::IncAlt | Op::DecAlt => self.alt = alt.unary(op, a),
            Op::EqCAlt => self.pri = alt.unary(op, a),

            Op::Heap => self.alt = self.move_heap(a)?,
            Op::HeapSave => {
                (self.pri, self.alt) = (Value::UNDEFINED, Value::UNDEFINED);
                self.open_record(0)?;
            }
            Op::HeapRestore => {
                self.alt = Value::UNDEFINED;
                self.close_record(false)?;
            }
            Op::TrkPushC => self.open_record(a)?,
            Op::TrkPop => self.close_record(true)?,
            Op::Genarray | Op::GenarrayZ => self.generate_array(a, op == Op::GenarrayZ)?,
            Op::InitarrayPri => self.initialise_array(pri, instr.cells)?,
            Op::InitarrayAlt => self.initialise_array(alt, instr.cells)?,
            Op::Movs => self.copy(a)?,
            Op::Fill => self.fill(a)?,

            Op::Call => self.enter(a as usize)?,
            Op::Retn => self.leave(),
            Op::Jump => self.go_to(instr.label()),
            Op::Jzer | Op::Jnz => self.branch(instr, Number(0))?,
            Op::Switch => self.switch(a as usize)?,
            Op::Bounds => match pri.number()? {
                index if index as u32 > a as u32 => Err(RunError::Bounds { index, last: a })?,
                _ => {}
            },
            Op::SysreqC => self.call_native_in_place(a as usize)?,
            Op::SysreqN => self.call_native(a as usize, b)?,

            _ => match op.class() {
                Class::Binary | Class::Compare => self.pri = Value::binary(op, pri, alt),
                Class::Unary => self.pri = pri.unary(op, a),
                Class::Branch => self.branch(instr, alt)?,
                Class::Push => self.push_operands(instr)?,
                Class::Marker => {}
                _ => unreachable!("{op:?} has an arm of its own"),
            },
        }
        Ok(())
    }

    #[inline]
    fn load_checked(&mut self, width: i32) -> Result<(), Stop> {
        self.pri = self
            .memory
            .read(self.reach_checked(self.pri, width)?, width);
        Ok(())
    }

    fn add_to(&mut self, pointer: Value, amount: i32) -> Result<(), Stop> {
        let old = self.load(pointer)?;
        self.store(pointer, old.plus(amount))
    }

    fn swap_with_top(&mut self, value: Value) -> Value {
        std::mem::replace(self.memory.cell(self.memory.stack_end()), value)
    }

    fn move_stack(&mut self, bytes: i32) -> Result<(), Stop> {
        self.memory
            .need_room(-i64::from(bytes), Doubt::StackExhausted)?;
        self.spend(u64::from(bytes.min(0).unsigned_abs() / 4))?;
        self.memory.set_stack_end(self.memory.stack_end() + bytes);
        Ok(())
    }

    #[inline]
    fn push_operands(&mut self, instr: &Instr) -> Result<(), Stop> {
        for &operand in instr.operands() {
            let value = match instr.op.operands()[0] {
                Operand::Data => self.load(Number(operand))?,
                Operand::Frame if instr.op.takes_address() => self.frame_address(operand),
                Operand::Frame => self.load_local(operand)?,
                _ => Number(operand),
            };
            self.memory.push(value);
        }
        Ok(())
    }

    fn divide(&mut self, dividend: Value, divisor: Value) -> Result<(), Stop> {
        (self.pri, self.alt) = match (dividend.number(), divisor.number()?) {
            (Ok(dividend), divisor) => {
                let (quotient, remainder) = operators::divide(dividend, divisor)?;
                (Number(quotient), Number(remainder))
            }
            (Err(_), 0) => Err(RunError::DivideByZero)?,
            (Err(undefined), -1) => Err(undefined)?,
            (Err(_), _) => (Value::UNDEFINED, Value::UNDEFINED),
        };
        Ok(())
    }

    #[inline]
    fn go_to(&mut self, label: Label) {
        self.frame.next = self.plugin.layouts()[self.frame.function].position(label) + 1;
    }

    #[inline]
    fn branch(&mut self, instr: &Instr, other: Value) -> Result<(), Stop> {
        if Value::binary(instr.op, self.pri, other).number()? == 1 {
            self.go_to(instr.label());
        }
        Ok(())
    }

    fn switch(&mut self, table: usize) -> Result<(), Stop> {
        if !self.sorted_tables[self.frame.function][table] {
            return Err(Stop::Undefined("has cases that do not ascend"));
        }
        let table = &self.plugin.functions[self.frame.function].tables[table];
        let found = table
            .cases
            .binary_search_by_key(&self.pri.number()?, |case| case.0);
        self.go_to(found.map_or(table.default, |case| table.cases[case].1));
        Ok(())
    }
}

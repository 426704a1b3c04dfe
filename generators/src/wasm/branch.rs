//! Conditions, and expressions that choose between values.

use super::builder::Builder;
use super::lanes::*;
use tierdiff_languages::wasm::ValType::I32;
use tierdiff_languages::wasm::*;

impl Builder<'_, '_> {
    /// Whether enough lanes come this way for both sides of a branch to be run and checked.
    pub fn can_branch(&self) -> bool {
        self.active().count_ones() >= 4
    }

    /// Emits an `i32` that is true on some of the active lanes and false on others.
    pub fn condition(&mut self, size: usize) -> Draw {
        for _ in 0..2 {
            let drawn = self.attempt(|this| {
                let op = this.choices.pick(&this.swarm.comparisons);
                match this.choices.below(16) {
                    0..12 => this.operation(op, size.max(1))?,
                    12..14 => this.idiom(I32, size.max(1))?,
                    14 => this.operation(NumOp::I32And, size.max(1))?,
                    _ => return Err(Reject),
                }
                if this.choices.percent(12) {
                    this.emit(Instr::Num(NumOp::I32Eqz))?;
                }
                if this.choices.percent(10) {
                    this.remember()?;
                }
                let taken = this.top().nonzero() & this.active();
                require(this.kernel.only_literals || (taken != 0 && taken != this.active()))
            });
            if drawn.is_ok() {
                return Ok(());
            }
        }
        let first = lanes_in(self.active()).next().unwrap_or(0);
        let others = self.choices.below(256) as Mask & !(1 << first);
        self.truth(others | 0x80 >> self.active().leading_zeros().min(7))
    }

    /// Emits an `i32` that is true on just these lanes, though often not in its low byte.
    pub fn truth(&mut self, lanes: Mask) -> Draw {
        let value = Lanes::from_fn(I32, |lane| match lanes >> lane & 1 {
            0 => 0,
            _ => self
                .choices
                .pick(&[1, 1, 2, 0x100, 0x1_0000, 0x8000_0000, 0xffff_ffff]),
        });
        self.supply(&value)
    }

    /// Shares the operators that a choice has left among its condition and two arms.
    fn thirds(&mut self, size: usize) -> [usize; 3] {
        let mut sizes = [0; 3];
        for _ in 1..size {
            sizes[self.choices.below(3)] += 1;
        }
        sizes
    }

    /// One of the values that a choice is between; literals are common in real code.
    fn arm(&mut self, ty: ValType, size: usize) -> Draw {
        if size == 0 && self.choices.percent(25) {
            let bits = self.constant(ty, None);
            return self.emit(Instr::Const(ty, bits));
        }
        self.expression(ty, size)
    }

    pub fn select(&mut self, ty: ValType, size: usize) -> Draw {
        let [first, second, test] = self.thirds(size);
        self.arm(ty, first)?;
        self.arm(ty, second)?;
        self.condition(test)?;
        let typed = self.has(Feature::ReferenceTypes) && self.choices.percent(15);
        self.emit(Instr::Select(typed.then_some(ty)))
    }

    pub fn if_else(&mut self, ty: ValType, size: usize) -> Draw {
        if !self.can_branch() {
            return self.any_operation(ty, size);
        }
        let [first, second, test] = self.thirds(size);
        if self.has(Feature::MultiValue) && self.choices.percent(30) {
            self.expression(ty, first)?;
            self.condition(test)?;
            let signature = self.signature(&[ty], &[ty]);
            self.emit(Instr::If(BlockType::Func(signature)))?;
            self.combine(second)?;
            if self.choices.percent(50) {
                self.emit(Instr::Else)?;
                self.combine(1)?;
            }
        } else {
            self.condition(test)?;
            self.emit(Instr::If(BlockType::Value(ty)))?;
            self.arm(ty, first)?;
            self.emit(Instr::Else)?;
            self.arm(ty, second)?;
        }
        self.emit(Instr::End)
    }

    /// A block that some lanes leave early with a value, perhaps over another that they abandon.
    pub fn early_exit(&mut self, ty: ValType, size: usize) -> Draw {
        if !self.can_branch() {
            return self.any_operation(ty, size);
        }
        let [first, second, test] = self.thirds(size);
        self.emit(Instr::Block(BlockType::Value(ty)))?;
        let has_surplus = self.choices.percent(40);
        if has_surplus {
            self.expression(ty, second)?;
        }
        self.arm(ty, first)?;
        self.condition(test)?;
        self.emit(Instr::BrIf(Depth(0)))?;
        if has_surplus {
            self.combine_two()?
        } else {
            self.combine(second)?
        }
        self.emit(Instr::End)
    }

    /// Nested blocks, each of which works on the value that a `br_table` brings it.
    pub fn table_of_exits(&mut self, ty: ValType, size: usize) -> Draw {
        if !self.can_branch() {
            return self.any_operation(ty, size);
        }
        let blocks = self.choices.between(2, 3);
        self.emit_all((0..blocks).map(|_| Instr::Block(BlockType::Value(ty))))?;
        self.expression(ty, size.saturating_sub(blocks))?;
        self.table_branch(blocks)?;
        for _ in 1..blocks {
            self.emit(Instr::End)?;
            self.combine(1)?;
        }
        self.emit(Instr::End)
    }

    /// Emits an index and a `br_table` that shares the lanes among the innermost `blocks` blocks.
    pub fn table_branch(&mut self, blocks: usize) -> Draw {
        let entries = match self.choices.below(8) {
            0..4 => blocks - 1,
            4..7 => self.choices.between(blocks, 12),
            _ => self.choices.between(blocks, 70),
        };
        let mut targets: Vec<_> = (0..=entries)
            .map(|entry| Depth((entry % blocks) as u32))
            .collect();
        match self.choices.below(3) {
            0 => {}
            1 => targets.sort(),
            _ => self.choices.shuffle(&mut targets),
        }
        let computed = self.choices.percent(30)
            && self
                .attempt(|this| this.computed_index(&targets, blocks))
                .is_ok();
        if !computed {
            let mut turn = self.choices.below(blocks);
            let indices: Vec<_> = (0..=entries).collect();
            let active = self.active();
            let index = Lanes::from_fn(I32, |lane| {
                turn += usize::from(active >> lane & 1);
                let leads_there = |entry: usize| targets[entry].index() == turn % blocks;
                match self.choices.any_that(&indices, leads_there).unwrap_or(0) as u64 {
                    entry if entry < entries as u64 => entry,
                    past => self
                        .choices
                        .pick(&[past, past, past + 1, 0x100, 1 << 31, 0xffff_ffff]),
                }
            });
            self.supply(&index)?;
        }
        let default = targets.pop().ok_or(Reject)?;
        self.emit(Instr::BrTable(Box::new(BrTable { targets, default })))
    }

    /// An index whose range a compiler can work out, and which reaches every block.
    fn computed_index(&mut self, targets: &[Depth], blocks: usize) -> Draw {
        self.expression(I32, 1)?;
        let (count, power) = (
            targets.len() as u32,
            targets.len().next_power_of_two() as u32,
        );
        let (bound, op) = self.choices.pick(&[
            (power - 1, NumOp::I32And),
            (count, NumOp::I32RemU),
            (count, NumOp::I32RemS),
            (32 - power.ilog2(), NumOp::I32ShrU),
        ]);
        self.emit_all([Instr::i32_const(bound), Instr::Num(op)])?;
        let target = |lane: usize| targets[(self.top().bits[lane] as usize).min(targets.len() - 1)];
        let reached = lanes_in(self.active()).fold(0u32, |set, lane| set | 1 << target(lane).0);
        require(reached.count_ones() as usize == blocks)
    }
}

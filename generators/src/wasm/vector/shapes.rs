//! The kinds of vector kernel, and vectors that pass through branches, loops and calls.

use super::{Known, Writer};
use crate::wasm::builder::Builder;
use crate::wasm::lanes::*;
use std::cell::Cell;
use tierdiff_languages::wasm::ValType::{I32, V128};
use tierdiff_languages::wasm::{BlockType, Depth, Instr, LaneType, NumOp, VectorOp};

fn any_elements(b: &mut Builder) -> LaneType {
    b.choices.pick(&b.swarm.vectors.giving_vectors).lanes()
}

pub fn expression(b: &mut Builder) -> Draw {
    b.kernel.only_literals = b.choices.percent(8);
    let (ty, size) = (any_elements(b), b.choices.few(1, 8));
    Writer::new(b).observe(|writer| writer.vector(ty, size))
}

/// A scalar that is made of a vector, and what scalar code then does with it.
pub fn test(b: &mut Builder) -> Draw {
    let (op, size) = (
        b.choices.pick(&b.swarm.vectors.giving_scalars),
        b.choices.few(1, 5),
    );
    b.observe(|b| {
        Writer::new(b).operation(op, size)?;
        match b.choices.below(4) {
            0 => b.combine(1),
            1 if op.result() == I32 => {
                let [then, otherwise] =
                    [(); 2].map(|()| Instr::i32_const(b.choices.value(I32) as u32));
                b.emit_all([
                    Instr::If(BlockType::Value(I32)),
                    then,
                    Instr::Else,
                    otherwise,
                    Instr::End,
                ])
            }
            _ => Ok(()),
        }
    })
}

/// More live vectors than there are registers, across a call that has many too.
pub fn crowd(b: &mut Builder) -> Draw {
    let (ty, count) = (any_elements(b), b.choices.between(6, 20));
    let mut writer = Writer::new(b);
    let mut crowd = Vec::new();
    for _ in 0..count {
        let value = writer.closed(ty, 1)?;
        crowd.push((Instr::LocalGet(writer.b.put_aside()?), value));
    }
    writer.readable.extend_from_slice(&crowd);
    let arguments = writer.b.choices.between(1, 12);
    writer.observe(|writer| writer.call(ty, arguments, 2))?;
    writer.b.choices.shuffle(&mut crowd);
    writer.observe(|writer| writer.fold(&crowd))
}

impl Writer<'_, '_, '_> {
    /// A vector that each of these counts towards.
    fn fold(&mut self, vectors: &[(Instr, Known)]) -> Draw<Known> {
        use VectorOp::*;
        let mut all: Option<Known> = None;
        for (read, value) in vectors {
            let value = self.push(read.clone(), 0, *value);
            let op = self
                .b
                .choices
                .pick(&[I8x16Sub, I16x8Add, I32x4Sub, I64x2Sub, V128Xor]);
            all = Some(match all {
                Some(all) => self.push(Instr::Vector(op, 0), 2, Known::apply(op, 0, &[all, value])),
                None => value,
            });
        }
        all.ok_or(Reject)
    }

    /// One of two vectors, by a branch or by `select`.
    pub(super) fn choice(&mut self, ty: LaneType, size: usize) -> Draw<Known> {
        if self.b.choices.percent(50) {
            let (then, otherwise) = (self.closed(ty, size - 1)?, self.closed(ty, 0)?);
            self.b.condition(1)?;
            let taken = self.b.top().nonzero();
            return Ok(self.push(Instr::Select(None), 3, otherwise.blended(&then, taken)));
        }
        self.b.condition(1)?;
        let (taken, readable) = (self.b.top().nonzero(), self.readable.len());
        let mut arm = |opener, size| {
            self.b.emit(opener)?;
            let value = self.closed(ty, size);
            self.readable.truncate(readable);
            value
        };
        let then = arm(Instr::If(BlockType::Value(V128)), size - 1)?;
        let otherwise = arm(Instr::Else, 1)?;
        self.b
            .emit(Instr::End)
            .map(|()| otherwise.blended(&then, taken))
    }

    /// Passes so many vectors to a function that uses them all.
    pub(super) fn call(&mut self, ty: LaneType, count: usize, size: usize) -> Draw<Known> {
        let arguments = (0..count).map(|_| self.closed(ty, 0));
        let arguments: Vec<_> = arguments.collect::<Draw<_>>()?;
        let result = Cell::new(Known::default());
        self.b.call(count, &[V128], |b, params| {
            let mut writer = Writer::new(b);
            let reads = params.iter().map(|&param| Instr::LocalGet(param));
            let mut all: Vec<_> = reads.zip(arguments.iter().copied()).collect();
            writer.readable.clone_from(&all);
            let value = writer.closed(ty, size - 1)?;
            all.push((Instr::LocalGet(writer.b.put_aside()?), value));
            let value = writer.fold(&all)?;
            result.update(|others| others.blended(&value, b.active()));
            Ok(())
        })?;
        Ok(result.get())
    }

    /// A loop in which each vector comes from the two before it.
    pub(super) fn recurrence(&mut self, size: usize) -> Draw<Known> {
        use Instr::*;
        let fits = |op: VectorOp| op.params() == [V128; 2] && op.operand_lanes().scalar().is_int();
        let op = self
            .b
            .choices
            .any_that(&self.b.swarm.vectors.giving_vectors, fits);
        let op = op.unwrap_or(VectorOp::I32x4Add);
        let mut values = [
            self.closed(op.operand_lanes(), size - 1)?,
            self.closed(op.operand_lanes(), 0)?,
        ];
        let b = &mut *self.b;
        let (newer, older, rounds) = (b.put_aside()?, b.put_aside()?, b.choices.between(2, 4));
        b.supply(&Lanes::splat(I32, rounds as u64))?;
        let left = b.put_aside()?;
        let code = [
            Loop(BlockType::Empty),
            LocalGet(older),
            LocalGet(newer),
            LocalTee(older),
            Vector(op, 0),
            LocalSet(newer),
            LocalGet(left),
            Instr::i32_const(1),
            Num(NumOp::I32Sub),
            LocalTee(left),
            BrIf(Depth(0)),
            End,
        ];
        code.into_iter()
            .for_each(|instr| b.emit_unevaluated(instr, 0, None));
        for _ in 0..rounds {
            values = [values[1], Known::apply(op, 0, &values)];
        }
        Ok(self.push(LocalGet(newer), 0, values[1]))
    }
}

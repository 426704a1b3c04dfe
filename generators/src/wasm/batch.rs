//! A whole case. Each export runs one *batch*: a loop over the lanes that calls a few functions
//! of kernels. A false trap therefore costs one batch, and the others still run.

use super::Marked;
use super::builder::{Builder, Frame};
use super::lanes::*;
use super::layout::{self, COLUMN, INPUTS, RESULTS, SLOT};
use super::shapes;
use tierdiff_languages::wasm::Instr::*;
use tierdiff_languages::wasm::ValType::{I32, I64};
use tierdiff_languages::wasm::*;

/// The columns that a batch leaves free for its loop, and for the batches that end a case.
const RESERVED_COLUMNS: u32 = 100;

impl Builder<'_, '_> {
    pub fn case(mut self) -> Marked {
        if self.calls_host {
            self.import_host_functions();
        }
        self.add_hash_function();
        for number in 0..self.choices.between(4, 7) {
            if self.has_room() {
                self.batch(format!("batch{number}"), Self::ordinary_functions);
            }
        }
        for number in 0..self.choices.pick(&[0, 1, 2, 3]) {
            self.batch(format!("trap{number}"), |this| {
                this.kernels_around(shapes::trap)
            });
        }
        if self.grows {
            self.batch("grow".into(), |this| this.kernels_around(shapes::grow));
        }
        self.finish()
    }

    fn has_room(&self) -> bool {
        !self.choices.are_spent() && self.program.layout.has_room(RESERVED_COLUMNS)
    }

    /// Exports a loop over the lanes around the calls that `body` emits.
    fn batch(&mut self, name: String, body: impl FnOnce(&mut Self) -> Draw) {
        self.base = self.program.layout.results_end;
        let (first, end) = (self.base, self.base + COLUMN);
        let mut frame = Frame::new(&[], 0, EVERY_LANE);
        let pointer = frame.add_local(layout::slots(first));
        frame.pointer = Some(pointer);
        let unevaluated = |this: &mut Self, instrs: &[Instr]| {
            for instr in instrs {
                this.emit_unevaluated(instr.clone(), 0, None);
            }
        };
        let driver = self.attempt(|this| {
            this.function(frame, |this| {
                this.scaffold(|this| {
                    unevaluated(
                        this,
                        &[
                            Instr::i32_const(first),
                            LocalSet(pointer),
                            Loop(BlockType::Empty),
                        ],
                    );
                    body(this)?;
                    unevaluated(this, &advance(pointer, SLOT, Instr::i32_const(end)));
                    Ok(())
                })
            })
        });
        if let Ok(driver) = driver {
            self.export(name, Item::Func(driver.func));
        }
    }

    /// Compiling a function costs as much as several kernels, so most are packed. Some stand
    /// alone, since packing changes what the compiler sees.
    fn ordinary_functions(&mut self) -> Draw {
        let count = self.choices.between(24, 72);
        self.packed_function(|this| {
            this.draw_kernels(count);
            Ok(())
        })?;
        if self.choices.percent(50) {
            // One that is rejected is simply left out.
            self.kernel(Self::single_function).ok();
        }
        Ok(())
    }

    fn kernels_around(&mut self, shape: shapes::Kernel) -> Draw {
        self.packed_function(|this| {
            let (before, after) = (this.choices.between(1, 3), this.choices.between(1, 2));
            this.draw_kernels(before);
            this.kernel(shape)?;
            this.draw_kernels(after);
            Ok(())
        })
    }

    fn packed_function(&mut self, body: impl FnOnce(&mut Self) -> Draw) -> Draw {
        let frame = Frame::new(&[], self.choices.between(4, 16), EVERY_LANE);
        let callee = self.function(frame, body)?;
        self.finish_call(&callee, 0)
    }

    fn draw_kernels(&mut self, count: usize) {
        for _ in 0..count {
            if !self.has_room() {
                break;
            }
            let mut shape = self.swarm.shapes.pick(&mut self.choices);
            if self.calls_host && self.choices.percent(4) {
                shape = |this| this.host_call();
            }
            self.kernel(shape).ok();
        }
    }

    /// A function of one expression, which takes its operands as parameters and returns its value.
    fn single_function(&mut self) -> Draw {
        let op = self.choices.pick(&self.swarm.ops);
        let size = self.choices.few(1, 8);
        let callee = self.function(Frame::new(op.result().as_slice(), 8, EVERY_LANE), |this| {
            this.expression(op.result(), size)?;
            this.perhaps_return_early()
        })?;
        self.observe(|this| this.finish_call(&callee, 0))
    }

    /// The function that hashes the columns from one address up to another.
    pub fn hash_function(&self) -> FuncIdx {
        self.program.func_idx(0)
    }

    fn add_hash_function(&mut self) {
        let [at, end, hash] = [0, 1, 2].map(LocalIdx);
        let mut body = vec![Loop(BlockType::Empty), LocalGet(hash)];
        for offset in (0..COLUMN).step_by(SLOT as usize) {
            let word = Load(LoadOp::I64Load, MemArg { offset, align: 3 });
            body.extend([
                Const(I64, 7),
                Num(NumOp::I64Rotl),
                LocalGet(at),
                word,
                Num(NumOp::I64Add),
            ]);
        }
        // Without it, errors 64 words apart could cancel.
        body.extend([
            Const(I64, 0x9e37_79b9_7f4a_7c15),
            Num(NumOp::I64Mul),
            LocalSet(hash),
        ]);
        body.extend(advance(at, COLUMN, LocalGet(end)));
        body.extend([LocalGet(hash), End]);
        let ty = self.signature(&[I32, I32], &[I64]);
        self.add_fixed_function(ty, vec![I64], body);
    }

    fn export(&mut self, name: String, item: Item) {
        self.program.module.exports.push(Export { name, item });
    }

    fn finish(mut self) -> Marked {
        // For engines whose command line shows results but no memory.
        let end = self.program.layout.results_end.max(RESULTS + COLUMN);
        let body = vec![
            Instr::i32_const(RESULTS),
            Instr::i32_const(end),
            Call(self.hash_function()),
            End,
        ];
        let ty = self.signature(&[], &[I64]);
        let checksum = self.add_fixed_function(ty, Vec::new(), body);
        self.export("checksum".into(), Item::Func(checksum));
        self.export("memory".into(), Item::Memory);

        let max = if self.grows {
            Some(2)
        } else {
            self.choices.pick(&[None, Some(1), Some(5)])
        };
        self.program.module.memory = Some(Limits { min: 1, max });
        self.add_tables();
        self.add_passive_data();
        let mut module = self.program.module;
        module.data.push(Data {
            offset: Some(ConstExpr::Const(I32, INPUTS.into())),
            bytes: self.program.layout.inputs,
        });
        let scaffolding = self.scaffolding;
        Marked {
            module,
            scaffolding,
        }
    }
}

/// The end of a loop that moves `pointer` on by `step` until it is at `end`.
fn advance(pointer: LocalIdx, step: u32, end: Instr) -> [Instr; 8] {
    [
        LocalGet(pointer),
        Instr::i32_const(step),
        Num(NumOp::I32Add),
        LocalTee(pointer),
        end,
        Num(NumOp::I32Ne),
        BrIf(Depth(0)),
        End,
    ]
}

//! The function that applies one form of an operator to a list of values.

use super::Operator;
use super::form::{Addressing, Form, Source, Use};
use super::plan::{Batch, TABLE};
use tierdiff_languages::wasm::Instr::{self, *};
use tierdiff_languages::wasm::NumOp::*;
use tierdiff_languages::wasm::ValType::{self, *};
use tierdiff_languages::wasm::{BlockType, Depth, LoadOp, LocalIdx, MemArg, StoreOp};

/// The addresses of the fixed operand, of the next value, of the list's end and of the next result.
pub const PARAMETERS: [ValType; 4] = [I32; 4];
const FIXED: LocalIdx = LocalIdx(0);
const NEXT: LocalIdx = LocalIdx(1);
const END: LocalIdx = LocalIdx(2);
const OUT: LocalIdx = LocalIdx(3);
/// The sum of the operands in locals, as read after the operator. The kernel returns it.
const SUM: LocalIdx = LocalIdx(4);
const OPERANDS: [LocalIdx; 2] = [LocalIdx(5), LocalIdx(6)];
const NO_OFFSET: MemArg = MemArg {
    offset: 0,
    align: 0,
};

pub fn locals(operator: Operator) -> Vec<ValType> {
    [&[I64], operator.operands()].concat()
}

/// The body for a batch. It serves any other batch too, unless the form has constants.
pub fn body(operator: Operator, form: Form, batch: &Batch) -> Vec<Instr> {
    let mut kernel = Kernel {
        operator,
        form,
        batch,
        code: Vec::new(),
    };
    if form.is_unrolled() {
        (0..batch.values.len()).for_each(|position| kernel.turn(position));
    } else {
        kernel.add([Loop(BlockType::Empty)]);
        kernel.turn(0);
        kernel.add([
            LocalGet(NEXT),
            LocalGet(END),
            Num(I32Ne),
            BrIf(Depth(0)),
            End,
        ]);
    }
    kernel.add([LocalGet(SUM), End]);
    kernel.code
}

struct Kernel<'a> {
    operator: Operator,
    form: Form,
    batch: &'a Batch,
    code: Vec<Instr>,
}

impl Kernel<'_> {
    fn add<const N: usize>(&mut self, code: [Instr; N]) {
        self.code.extend(code);
    }

    /// Stores one result. The position matters only if the form is unrolled.
    fn turn(&mut self, position: usize) {
        let operands = match self.operator {
            Operator::Load(_) => &[],
            operator => operator.operands(),
        };
        let in_locals = (0..operands.len()).filter(|&at| self.form.sources[at] == Source::Local);
        let in_locals = Vec::from_iter(in_locals);
        for &at in &in_locals {
            self.load(at, operands[at]);
            self.add([LocalSet(OPERANDS[at])]);
        }

        let step = 8 * position as u32;
        match self.operator {
            Operator::Num(op) => {
                self.add([LocalGet(OUT)]);
                if self.form.consumer == Use::Select {
                    self.add([Instr::i32_const(1), Instr::i32_const(0)]);
                }
                (0..operands.len()).for_each(|at| self.operand(at, position));
                self.add([Num(op)]);
                self.consume();
            }
            Operator::Load(op) => {
                self.add([LocalGet(OUT)]);
                let argument = self.address(NEXT, self.batch.values_at + step);
                self.add([Load(op, argument)]);
                self.consume();
            }
            Operator::Store(op) => {
                let argument = self.address(OUT, self.batch.results_at + step);
                self.operand(0, position);
                self.add([Store(op, argument)]);
            }
        }

        for at in in_locals {
            self.add([LocalGet(OPERANDS[at])]);
            self.widen(operands[at]);
            self.add([LocalGet(SUM), Num(I64Add), LocalSet(SUM)]);
        }
        let has_constant_operands = self.form.sources[self.form.varying()] == Source::Constant;
        for pointer in [OUT, NEXT]
            .into_iter()
            .take(2 - usize::from(has_constant_operands))
        {
            self.add([
                LocalGet(pointer),
                Instr::i32_const(8),
                Num(I32Add),
                LocalSet(pointer),
            ]);
        }
    }

    fn load(&mut self, at: usize, ty: ValType) {
        let pointer = if at == self.form.varying() {
            NEXT
        } else {
            FIXED
        };
        self.add([LocalGet(pointer), Load(LoadOp::whole(ty), NO_OFFSET)]);
    }

    fn operand(&mut self, at: usize, position: usize) {
        let ty = self.operator.operands()[at];
        match self.form.sources[at] {
            Source::Local => self.add([LocalGet(OPERANDS[at])]),
            Source::Same => self.add([LocalGet(OPERANDS[0])]),
            Source::Memory => self.load(at, ty),
            Source::Wrapped => {
                self.load(at, I64);
                self.add([Num(I32WrapI64)]);
            }
            Source::Constant if at == self.form.varying() => {
                self.add([Const(ty, self.batch.values[position])]);
            }
            Source::Constant => self.add([Const(ty, self.batch.fixed)]),
        }
    }

    /// Pushes an address that comes to `pointer`, or to `constant`, with the offset that it returns.
    fn address(&mut self, pointer: LocalIdx, constant: u32) -> MemArg {
        let (pointer, number) = (LocalGet(pointer), Instr::i32_const);
        let mut offset = 0;
        match self.form.addressing {
            Addressing::Local => self.add([pointer]),
            Addressing::Constant => self.add([number(constant)]),
            Addressing::Unaligned => {
                self.add([pointer]);
                offset = 3;
            }
            Addressing::Offset => {
                self.add([pointer, number(TABLE), Num(I32Sub)]);
                offset = TABLE;
            }
            Addressing::Indexed => {
                self.add([pointer, LocalGet(END), Num(I32Sub), number(3), Num(I32ShrU)]);
                self.add([number(3), Num(I32Shl), LocalGet(END), Num(I32Add)]);
            }
            Addressing::Wrapped => {
                self.add([
                    pointer,
                    Num(I64ExtendI32U),
                    LocalGet(END),
                    Num(I64ExtendI32U),
                ]);
                self.add([Const(I64, 32), Num(I64Shl), Num(I64Or), Num(I32WrapI64)]);
            }
        }
        MemArg { offset, align: 0 }
    }

    /// Stores the result as a whole word, which shows an i32 whose high half was left dirty.
    fn consume(&mut self) {
        let number = Instr::i32_const;
        match self.form.consumer {
            Use::Value => {}
            Use::Select => self.add([Select(None)]),
            Use::Branch => self.add([If(BlockType::Value(I32)), number(1), Else, number(0), End]),
        }
        let stored = match self.operator.result() {
            I32 => {
                self.widen(I32);
                I64
            }
            other => other,
        };
        self.add([Store(StoreOp::whole(stored), NO_OFFSET)]);
    }

    /// Turns the top of the stack into an i64 with the same bits.
    fn widen(&mut self, ty: ValType) {
        match ty {
            I32 => self.add([Num(I64ExtendI32U)]),
            F32 => self.add([Num(I32ReinterpretF32), Num(I64ExtendI32U)]),
            F64 => self.add([Num(I64ReinterpretF64)]),
            _ => {}
        }
    }
}

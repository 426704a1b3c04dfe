//! The code of each instruction.

use tierdiff_masm::Condition::{AboveOrEqual, Equal, NotEqual};
use tierdiff_masm::{Division, Operand, OutOfRange, Predicate};

use super::inputs::Inputs;
use super::{Generator, Stub};
use crate::lir::{Form, Instruction};
use crate::mir::{Hazards, Op, Type, Value};
use crate::target::Target;

impl<T: Target> Generator<'_, T> {
    #[inline]
    pub(super) fn operation(&mut self, instruction: &Instruction, inputs: &mut Inputs) {
        let node = instruction.node;
        let (op, ty) = (self.graph[node].op, self.graph[node].ty);
        match instruction.form {
            Form::Move => self.load(inputs.result(), inputs.placed()),
            Form::Address => self
                .masm
                .lea(ty.width(), inputs.integer_result(), inputs.address()),
            Form::Update(op) => {
                let width = self.first_type(node).width();
                self.masm
                    .alu_in_memory(op, width, inputs.address(), inputs.integer());
            }
            _ if ty == Type::Void => self.effect(node, inputs),
            _ if ty.is_float() => self.float(node, op, ty, inputs),
            _ => self.integer(node, op, ty, inputs),
        }
    }

    #[inline]
    fn first_type(&self, node: Value) -> Type {
        self.graph[self.graph.operand(node, 0)].ty
    }

    #[inline]
    fn integer(&mut self, node: Value, op: Op, ty: Type, inputs: &mut Inputs) {
        let (dst, width, from) = (inputs.integer_result(), ty.width(), self.first_type(node));
        let masm = &mut *self.masm;
        match op {
            Op::Alu(op) => masm.alu(op, width, dst, inputs.integer(), inputs.integer()),
            Op::Shift(op) => masm.shift(op, width, dst, inputs.integer(), inputs.integer()),
            Op::Divide(op, hazards) => self.divide(op, hazards, ty, inputs),
            Op::MultiplyHigh(sign) => {
                masm.multiply_high(sign, dst, inputs.integer(), inputs.integer())
            }
            Op::Unary(op) => masm.unary(op, width, dst, inputs.integer()),
            Op::Extend(size, sign) => masm.extend(size, sign, width, dst, inputs.integer()),
            Op::Load(access) => masm.extend(access.size, access.sign, width, dst, inputs.address()),
            Op::Compare(_) | Op::FloatCompare(_) | Op::Fit(_) => masm.set(dst, inputs.predicate()),
            Op::TruncateWrapping => masm.truncate_wrapping(dst, inputs.float()),
            Op::Relocatable => {
                let address = self.graph.bits(self.graph.operand(node, 0));
                masm.move_relocatable(dst, address.expect("an address is a constant"));
            }
            Op::Select => masm.select(
                width,
                dst,
                inputs.predicate(),
                inputs.integer(),
                inputs.integer(),
            ),
            Op::Bitcast if from.is_float() => {
                masm.fp_to_bits(from.precision(), dst, inputs.float())
            }
            Op::Bitcast => masm.move64(dst, inputs.integer()),
            Op::Truncate(sign, traps) => {
                let out_of_range =
                    match traps.map(|traps| traps.map(|code| self.target.trap(masm, code))) {
                        Some([nan, overflow]) => OutOfRange::Branch { nan, overflow },
                        None => OutOfRange::Saturate,
                    };
                masm.truncate(
                    from.precision(),
                    (sign, width),
                    dst,
                    inputs.float(),
                    out_of_range,
                );
            }
            _ => unreachable!("{op:?} gives no integer"),
        }
    }

    #[inline]
    fn float(&mut self, node: Value, op: Op, ty: Type, inputs: &mut Inputs) {
        let (dst, precision, from) = (inputs.float_result(), ty.precision(), self.first_type(node));
        let masm = &mut *self.masm;
        match op {
            Op::FloatBinary(op) => {
                masm.fp_binary(op, precision, dst, inputs.float(), inputs.float())
            }
            Op::FloatUnary(op) => masm.fp_unary(op, precision, dst, inputs.float()),
            Op::ToFloat(sign) => {
                masm.int_to_fp((sign, from.width()), precision, dst, inputs.integer())
            }
            Op::ChangePrecision => masm.change_precision(from.precision(), dst, inputs.float()),
            Op::Bitcast => masm.bits_to_fp(precision, dst, inputs.integer()),
            Op::Load(_) => masm.move_fp(precision, dst, inputs.address()),
            Op::Select => masm.select_fp(
                precision,
                dst,
                inputs.predicate(),
                inputs.float(),
                inputs.float(),
            ),
            _ => unreachable!("{op:?} gives no float"),
        }
    }

    #[inline]
    fn effect(&mut self, node: Value, inputs: &mut Inputs) {
        match self.graph[node].op {
            Op::Store(access) => match self.first_type(node) {
                ty if ty.is_float() => {
                    self.masm
                        .store_fp(ty.precision(), inputs.address(), inputs.float())
                }
                _ => self
                    .masm
                    .store(access.size, inputs.address(), inputs.integer()),
            },
            Op::CheckBounds(region, reach) => {
                let region = self.graph.regions[region];
                let outside = self.target.trap(self.masm, region.trap);
                self.masm
                    .branch_if_past(inputs.integer(), reach as i64, region.length, outside);
            }
            Op::TrapIf(code) => {
                let trap = self.target.trap(self.masm, code);
                self.masm.branch(inputs.predicate(), trap);
            }
            Op::Guard => {
                let (holds, frames) = (inputs.predicate(), self.frames(node, inputs));
                let exit = self.add_stub(self.graph[node].source, Stub::Exit(frames));
                self.target.before_guard(self.masm, exit);
                self.masm.branch(holds.negated(), exit);
            }
            Op::Call(call) | Op::Invoke(call) => self.call(node, call, inputs),
            Op::Jump => self.go_to(self.successor(0)),
            Op::Branch => {
                let (holds, then, otherwise) =
                    (inputs.predicate(), self.successor(0), self.successor(1));
                if self.following == Some(then) {
                    self.masm.branch(holds.negated(), otherwise);
                } else {
                    self.masm.branch(holds, then);
                    self.go_to(otherwise);
                }
            }
            Op::Switch(table) => {
                let (&default, cases) = self.graph.tables[table]
                    .split_last()
                    .expect("a switch has a default");
                let (index, default) = (inputs.integer(), self.successor(default as usize));
                self.masm
                    .branch32(AboveOrEqual, index, cases.len() as u32, default);
                let labels = cases
                    .iter()
                    .map(|&case| self.labels[self.successors[case as usize].index()]);
                self.masm.jump_table(index, labels);
            }
            Op::Return => self.ret(node, inputs),
            Op::Trap(code) => {
                let trap = self.target.trap(self.masm, code);
                self.masm.jump(trap);
            }
            op => unreachable!("{op:?} has no code"),
        }
    }

    fn divide(&mut self, op: Division, hazards: Hazards, ty: Type, inputs: &mut Inputs) {
        let (dst, lhs, rhs) = (inputs.integer_result(), inputs.integer(), inputs.integer());
        let masm = &mut *self.masm;
        let compare = |condition, value, constant| {
            Predicate::Compare(ty.size(), condition, value, Operand::Imm(constant))
        };
        if let Some(code) = hazards.zero {
            let by_zero = self.target.trap(masm, code);
            masm.branch(compare(Equal, rhs, 0), by_zero);
        }
        let done = masm.label();
        if let Some(code) = hazards.overflow {
            let ordinary = masm.label();
            masm.branch(compare(NotEqual, rhs, -1), ordinary);
            if op.is_remainder() {
                masm.move32(dst, 0);
                masm.jump(done);
            } else {
                let overflow = self.target.trap(masm, code);
                masm.branch(compare(Equal, lhs, -1 << (ty.bits() - 1)), overflow);
            }
            masm.bind(ordinary);
        }
        masm.divide(op, ty.width(), dst, lhs, rhs);
        masm.bind(done);
    }
}

//! Expressions, each of which leaves its value in PRI.

use super::Lowering;
use super::place::Slot;
use crate::pawn::source::{Class, Expr, Kind, Op, Spelling};
use crate::pawn::{Label, Op as Code};

/// The jump if a comparison holds, and the jump if it does not.
fn jumps(op: Op) -> [Code; 2] {
    match op {
        Op::Less => [Code::Jsless, Code::Jsgeq],
        Op::LessEq => [Code::Jsleq, Code::Jsgrtr],
        Op::Greater => [Code::Jsgrtr, Code::Jsleq],
        Op::GreaterEq => [Code::Jsgeq, Code::Jsless],
        Op::Eq => [Code::Jeq, Code::Jneq],
        _ => [Code::Jneq, Code::Jeq],
    }
}

fn commutes(op: Op) -> bool {
    matches!(op, Op::Add | Op::Mul | Op::Eq | Op::NotEq) || op.class() == Class::Bitwise
}

impl Lowering<'_> {
    /// The value of an aggregate is its address.
    pub(super) fn value(&mut self, expr: &Expr) {
        if expr.ty.is_aggregate() {
            return self.address(expr);
        }
        let has_temporaries = self.allocates(expr);
        if has_temporaries {
            self.run(&[Code::HeapSave]);
        }
        self.scalar(expr);
        if has_temporaries {
            self.run(&[Code::HeapRestore]);
        }
    }

    fn scalar(&mut self, expr: &Expr) {
        match (&expr.kind, &expr.operands[..]) {
            (Kind::Literal(0), _) => self.run(&[Code::ZeroPri]),
            (&Kind::Literal(bits), _) => self.emit(Code::ConstPri, &[bits]),
            (Kind::SizeOf, [array]) => self.emit(Code::ConstPri, &[array.ty.sizes()[0].into()]),
            (Kind::Cast, [value]) => self.value(value),
            (&Kind::Op(op), [operand]) => self.unary(op, operand),
            (Kind::Op(Op::AndThen | Op::OrElse), _) => {
                self.choose(expr, &Expr::int(1), &Expr::int(0))
            }
            (&Kind::Op(op), [left, right]) => self.binary(op, left, right),
            (Kind::Chain(ops), operands) => self.chain(ops, operands),
            (Kind::Conditional, [test, then, otherwise]) => self.choose(test, then, otherwise),
            (Kind::Comma, operands) => operands.iter().for_each(|it| self.value(it)),
            (&Kind::Assign(op), [place, value]) => self.assign(op, place, value),
            (&Kind::Step(op, is_postfix), [place]) => self.step(op, is_postfix, place),
            (&Kind::Call(id), arguments) => self.call(id, arguments),
            (&Kind::Execute(id), _) => self.execute(id),
            (Kind::Print(label), values) => self.print(label, values),
            _ => self.load(expr),
        }
    }

    pub(super) fn push(&mut self, expr: &Expr) {
        let slot = self.slot(expr).filter(|_| self.frame.fuses);
        match (expr.bits(), slot, expr.ty.is_aggregate()) {
            (Some(bits), ..) | (_, Some(Slot::Data(bits)), true) => self.emit(Code::PushC, &[bits]),
            (_, Some(Slot::Data(address)), false) => self.emit(Code::Push, &[address]),
            (_, Some(Slot::Frame(offset)), _) | (_, Some(Slot::Through(offset)), true) => {
                self.emit(Code::PushS, &[offset]);
            }
            _ => {
                self.value(expr);
                self.run(&[Code::PushPri]);
            }
        }
    }

    fn unary(&mut self, op: Op, operand: &Expr) {
        if op.is_native() {
            self.push(operand);
            return self.native(op.name(), 1);
        }
        self.value(operand);
        match op {
            Op::FloatNeg => self.apply(Op::Xor, &Expr::int(i32::MIN)),
            _ => self.run(&[op.opcode()]),
        }
    }

    pub(super) fn binary(&mut self, op: Op, left: &Expr, right: &Expr) {
        if op.spelling() == Spelling::Call {
            self.push(right);
            self.push(left);
            self.native(op.name(), 2);
        } else if let Some(bits) = left.bits() {
            self.value(right);
            self.emit(Code::ConstAlt, &[bits]);
            self.combine(op, true);
        } else {
            self.value(left);
            self.apply(op, right);
        }
    }

    /// Applies an operator to PRI and a right operand.
    pub(super) fn apply(&mut self, op: Op, right: &Expr) {
        match (op, right.bits().filter(|_| self.frame.fuses)) {
            (Op::Add, Some(bits)) => self.emit(Code::AddC, &[bits]),
            (Op::Mul, Some(bits)) => self.emit(Code::SmulC, &[bits]),
            (Op::Shl, Some(bits)) => self.emit(Code::ShlCPri, &[bits]),
            (Op::Eq, Some(bits)) => self.emit(Code::EqCPri, &[bits]),
            _ => {
                let is_swapped = self.second_operand(op, right);
                self.combine(op, is_swapped);
            }
        }
    }

    /// Gets a right operand beside the left one in PRI. Returns whether that has moved to ALT.
    fn second_operand(&mut self, op: Op, right: &Expr) -> bool {
        let fuses = self.frame.fuses;
        if let Some(bits) = right.bits().filter(|_| fuses || commutes(op)) {
            self.emit(Code::ConstAlt, &[bits]);
        } else if let Some(slot) = self.slot(right).filter(|_| fuses) {
            self.on_slot(slot, [Code::LoadAlt, Code::LoadSAlt, Code::LrefSAlt]);
        } else {
            self.run(&[Code::PushPri]);
            self.value(right);
            self.run(&[Code::PopAlt]);
            return true;
        }
        false
    }

    /// Applies an operator to both registers. The left operand is in ALT if they are swapped.
    fn combine(&mut self, op: Op, is_swapped: bool) {
        match op {
            _ if op.is_native() => {
                let pushes = [Code::PushAlt, Code::PushPri, Code::PushAlt];
                self.run(&pushes[usize::from(is_swapped)..][..2]);
                self.float_operator(op);
            }
            Op::Sub if is_swapped => self.run(&[Code::SubAlt]),
            Op::Div | Op::Rem if is_swapped => self.run(&[Code::SdivAlt]),
            _ if is_swapped && !commutes(op) => self.run(&[Code::Xchg, op.opcode()]),
            _ => self.run(&[op.opcode()]),
        }
        if op == Op::Rem {
            self.run(&[Code::MovePri]);
        }
    }

    /// The stack holds the result so far, and above it the operand that two links share.
    fn chain(&mut self, ops: &[Op], operands: &[Expr]) {
        self.emit(Code::PushC, &[1]);
        self.push(&operands[0]);
        for (&op, operand) in ops.iter().zip(&operands[1..]) {
            self.value(operand);
            self.run(&[Code::PopAlt, Code::PushPri]);
            self.combine(op, true);
            self.run(&[
                Code::PopAlt,
                Code::SwapAlt,
                Code::And,
                Code::SwapPri,
                Code::PushPri,
            ]);
        }
        self.run(&[Code::PopAlt, Code::PopPri]);
    }

    fn choose(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) {
        let (other, end) = (self.code.label(), self.code.label());
        self.branch(test, false, other);
        self.value(then);
        self.code.jump(Code::Jump, end);
        self.code.bind(other);
        self.value(otherwise);
        self.code.bind(end);
    }

    /// Jumps if the truth of a condition is `when`.
    pub(super) fn branch(&mut self, test: &Expr, when: bool, target: Label) {
        match (&test.kind, &test.operands[..]) {
            (Kind::Op(Op::Not), [operand]) => self.branch(operand, !when, target),
            (&Kind::Op(op @ (Op::AndThen | Op::OrElse)), [left, right]) => {
                let (settles, past) = (op == Op::OrElse, self.code.label());
                self.branch(left, settles, if settles == when { target } else { past });
                self.branch(right, when, target);
                self.code.bind(past);
            }
            (&Kind::Op(op), [left, right])
                if op.class() == Class::Comparison && (self.frame.fuses || op.chains()) =>
            {
                self.value(left);
                if self.second_operand(op, right) {
                    self.run(&[Code::Xchg]);
                }
                self.code.jump(jumps(op)[usize::from(!when)], target);
            }
            _ => {
                self.value(test);
                self.code
                    .jump(if when { Code::Jnz } else { Code::Jzer }, target);
            }
        }
    }
}

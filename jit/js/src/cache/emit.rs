//! From a stub's program to machine code. It keeps the inputs for the next stub, and needs no frame.

use tierdiff_masm::Condition::Above;
use tierdiff_masm::Gpr::{self, *};
use tierdiff_masm::{
    Address, FloatOperand, Fpr, Label, MacroAssembler, Operand, OutOfRange, Predicate, Reg, RegSet,
};
use tierdiff_optimizer::{Access, Op, Type};

use super::{Backend, Id, Step, Stub, Writer};
use crate::lower::abi::{self, INPUTS, RESULT, STUB, VM, field};
use crate::lower::templates;

const TEMPORARIES: RegSet = RegSet::of(&[Rax, Rcx, Rbx, R8, R9, R14], Fpr::ALL.split_at(8).0);

/// `perform` is the address of the routine for [`Step::Perform`].
pub fn emit(masm: &mut MacroAssembler, program: &[Step], perform: u64) {
    let (steps, failure) = (expand(program), masm.label());
    let last_uses = last_uses(&steps);
    let mut emitter = Emitter {
        masm,
        steps: &steps,
        last_uses,
        places: Vec::new(),
        free: TEMPORARIES,
        failure,
        perform,
    };
    (0..steps.len()).for_each(|position| emitter.step(position));
    masm.bind(failure);
    masm.load_ptr(STUB, field!(STUB, Stub, next));
    masm.jump_to(field!(STUB, Stub, code));
}

/// The same program without the steps that know how values are boxed.
fn expand(program: &[Step]) -> Vec<Step> {
    let (mut plain, mut ids) = (Writer::default(), Vec::<Id>::new());
    for &step in program {
        let id = |old: Id| ids[usize::from(old.0)];
        let new = match step {
            Step::Guard(guard, condition) => plain.add(Step::Guard(guard, id(condition))),
            Step::GuardCell(value) | Step::GuardShape(value, _) => {
                plain.guard_cell(id(value));
                if let Step::GuardShape(_, shape) = step {
                    plain.guard_shape(id(value), id(shape));
                }
                id(value)
            }
            Step::Unbox(rep, value) => plain.unbox(rep, id(value)),
            Step::Box(rep, value) => plain.boxed(rep, id(value)),
            Step::Checked(fit, lhs, rhs) => plain.checked(fit, id(lhs), id(rhs)),
            Step::Compute(op, ty, operands, count) => {
                plain.add(Step::Compute(op, ty, operands.map(id), count))
            }
            Step::Return(value) => plain.add(Step::Return(id(value))),
            Step::Enter {
                parties, is_getter, ..
            } => plain.add(Step::Enter {
                parties: parties.map(id),
                unit: None,
                is_getter,
            }),
            _ => plain.add(step),
        };
        ids.push(new);
    }
    assert!(plain.steps.len() <= usize::from(u8::MAX), "a stub is short");
    plain.steps
}

fn type_of(step: Step) -> Type {
    match step {
        Step::Field(ty, _) | Step::Constant(ty, _) | Step::Compute(_, ty, ..) => ty,
        _ => Type::Tagged,
    }
}

/// Whether a step needs no code of its own: a comparison is made by each of its users, and a
/// register's bits are the same whatever they stand for.
fn is_absorbed(steps: &[Step], step: Step) -> bool {
    match step {
        Step::Compute(Op::Compare(_) | Op::FloatCompare(_) | Op::Fit(_), ..) => true,
        Step::Compute(Op::Bitcast, ty, [from, ..], _) => {
            ty.bank() == type_of(steps[usize::from(from.0)]).bank()
        }
        _ => false,
    }
}

/// For each step, the position of the last that needs its value, or 0.
fn last_uses(steps: &[Step]) -> Vec<usize> {
    let mut last = vec![0; steps.len()];
    for (position, &step) in steps.iter().enumerate().rev() {
        let until = match step {
            _ if is_absorbed(steps, step) => last[position],
            Step::Compute(_, ty, ..) if ty != Type::Void && last[position] == 0 => 0,
            _ => position,
        };
        for operand in step.operands().iter().map(|id| usize::from(id.0)) {
            last[operand] = last[operand].max(until);
        }
    }
    last
}

#[derive(Clone, Copy)]
enum Place {
    Integer(Operand),
    Float(FloatOperand),
    Flags(Predicate),
    Nowhere,
}

struct Emitter<'a> {
    masm: &'a mut MacroAssembler,
    steps: &'a [Step],
    last_uses: Vec<usize>,
    places: Vec<Place>,
    free: RegSet,
    failure: Label,
    perform: u64,
}

impl Emitter<'_> {
    /// Only a step's own register outlasts it, and that is free again after its last use.
    fn step(&mut self, position: usize) {
        let before = self.free;
        let place = self.place_of(self.steps[position], self.last_uses[position] != 0);
        self.places.push(place);
        self.free = before;
        for (earlier, &place) in self.places.iter().enumerate() {
            let register = match place {
                _ if is_absorbed(self.steps, self.steps[earlier]) => continue,
                Place::Integer(Operand::Reg(gpr)) if TEMPORARIES.contains(gpr.into()) => {
                    Reg::Gpr(gpr)
                }
                Place::Float(FloatOperand::Reg(fpr)) => Reg::Fpr(fpr),
                _ => continue,
            };
            if earlier == position {
                self.free.remove(register);
            } else if self.last_uses[earlier] == position {
                self.free.insert(register);
            }
        }
    }

    fn take(&mut self, ty: Type) -> Reg {
        let register = self
            .free
            .in_bank(ty.bank())
            .first()
            .expect("a stub needs few registers");
        self.free.remove(register);
        register
    }

    fn gpr(&mut self) -> Gpr {
        Gpr::ALL[self.take(Type::I64).index()]
    }

    fn integer(&mut self, id: Id) -> Operand {
        match self.places[usize::from(id.0)] {
            Place::Integer(operand) => operand,
            Place::Flags(predicate) => {
                let register = self.gpr();
                self.masm.set(register, predicate);
                register.into()
            }
            _ => unreachable!("{id:?} is no integer"),
        }
    }

    fn float(&self, id: Id) -> FloatOperand {
        let Place::Float(operand) = self.places[usize::from(id.0)] else {
            unreachable!("{id:?} is no float")
        };
        operand
    }

    fn predicate(&self, id: Id) -> Predicate {
        let Place::Flags(predicate) = self.places[usize::from(id.0)] else {
            unreachable!("{id:?} is no comparison")
        };
        predicate
    }

    fn in_register(&mut self, id: Id) -> Gpr {
        match self.integer(id) {
            Operand::Reg(register) => register,
            other => {
                let register = self.gpr();
                self.masm.move64(register, other);
                register
            }
        }
    }

    fn address(&mut self, access: Access, parts: &[Id]) -> Address {
        let base = self.in_register(parts[0]);
        match parts.get(1) {
            Some(&index) => {
                Address::indexed(base, self.in_register(index), access.scale, access.offset)
            }
            None => Address::new(base, access.offset),
        }
    }

    fn place_of(&mut self, step: Step, is_used: bool) -> Place {
        match step {
            Step::Input(index @ 0..3) => return Place::Integer(INPUTS[usize::from(index)].into()),
            Step::Input(index) => {
                return Place::Integer(Address::new(Rsp, 8 * (i32::from(index) - 2)).into());
            }
            Step::Field(_, index) => {
                return Place::Integer(
                    field!(STUB, Stub, fields)
                        .offset(8 * i32::from(index))
                        .into(),
                );
            }
            Step::Constant(Type::F64, bits) => return Place::Float(FloatOperand::Imm(bits)),
            Step::Constant(_, bits) => return Place::Integer(Operand::Imm(bits as i64)),
            Step::Compute(Op::Store(access), ..) => self.store(access, step.operands()),
            Step::Compute(..) if !is_used => {}
            Step::Compute(op, _, operands, _) if is_absorbed(self.steps, step) => {
                return self.absorbed(op, operands);
            }
            Step::Compute(op, Type::F32 | Type::F64, ..) => return self.float_result(op, step),
            Step::Compute(op, ..) => return self.integer_result(op, step),
            Step::Guard(_, condition) => self
                .masm
                .branch(self.predicate(condition).negated(), self.failure),
            Step::Allocate(words) => {
                let (start, end, top) = (self.gpr(), self.gpr(), Address::new(VM, abi::HEAP_TOP));
                self.masm.load_ptr(start, top);
                self.masm.add_ptr(end, start, 8 * i32::from(words));
                self.masm
                    .branch_ptr(Above, end, Address::new(VM, abi::HEAP_LIMIT), self.failure);
                self.masm.store_ptr(top, end);
                return Place::Integer(start.into());
            }
            Step::Return(value) => {
                let value = self.integer(value);
                self.masm.move64(RESULT, value);
                self.masm.ret();
            }
            Step::Perform => self.masm.jump_to(self.perform as i64),
            Step::Enter {
                parties, is_getter, ..
            } => {
                let [callee, this] = parties.map(|id| self.integer(id));
                self.masm.move64(INPUTS[1], this);
                self.masm.move64(INPUTS[0], callee);
                if is_getter {
                    self.masm.move32(INPUTS[2], 0);
                }
                let entry = templates::entry_of_callee(self.masm);
                self.masm.jump_to(entry);
            }
            _ => unreachable!("{step:?} has been expanded"),
        }
        Place::Nowhere
    }

    fn type_of(&self, id: Id) -> Type {
        type_of(self.steps[usize::from(id.0)])
    }

    fn store(&mut self, access: Access, operands: &[Id]) {
        let (value, address) = (operands[0], self.address(access, &operands[1..]));
        match self.type_of(value) {
            ty @ (Type::F32 | Type::F64) => {
                self.masm
                    .store_fp(ty.precision(), address, self.float(value))
            }
            _ => {
                let value = self.integer(value);
                self.masm.store(access.size, address, value);
            }
        }
    }

    /// No comparison has another as an operand, so this emits nothing.
    fn absorbed(&mut self, op: Op, [a, b, _]: [Id; 3]) -> Place {
        let from = self.type_of(a);
        Place::Flags(match op {
            Op::Compare(holds) => {
                Predicate::Compare(from.size(), holds, self.integer(a), self.integer(b))
            }
            Op::Fit(holds) => Predicate::Fit(from.width(), holds, self.integer(a), self.integer(b)),
            Op::FloatCompare(holds) => {
                Predicate::Float(from.precision(), holds, self.float(a), self.float(b))
            }
            _ => return self.places[usize::from(a.0)],
        })
    }

    fn integer_result(&mut self, op: Op, step: Step) -> Place {
        let (operands, width, dst) = (step.operands(), type_of(step).width(), self.gpr());
        let (a, from) = (operands[0], self.type_of(operands[0]).precision());
        match op {
            Op::Load(access) => {
                let address = self.address(access, operands);
                self.masm
                    .extend(access.size, access.sign, width, dst, address);
            }
            Op::Select => {
                let (then, otherwise) = (self.integer(operands[1]), self.integer(operands[2]));
                self.masm
                    .select(width, dst, self.predicate(a), then, otherwise);
            }
            Op::Bitcast => self.masm.fp_to_bits(from, dst, self.float(a)),
            Op::TruncateWrapping => self.masm.truncate_wrapping(dst, self.float(a)),
            Op::Truncate(sign, _) => self.masm.truncate(
                from,
                (sign, width),
                dst,
                self.float(a),
                OutOfRange::Saturate,
            ),
            _ => {
                let lhs = self.integer(a);
                let rhs = operands.get(1).map_or(lhs, |&rhs| self.integer(rhs));
                match op {
                    Op::Alu(op) => self.masm.alu(op, width, dst, lhs, rhs),
                    Op::Shift(op) => self.masm.shift(op, width, dst, lhs, rhs),
                    Op::Divide(op, _) => self.masm.divide(op, width, dst, lhs, rhs),
                    Op::Unary(op) => self.masm.unary(op, width, dst, lhs),
                    Op::Extend(size, sign) => self.masm.extend(size, sign, width, dst, lhs),
                    _ => unreachable!("no stub has {op:?}"),
                }
            }
        }
        Place::Integer(dst.into())
    }

    fn float_result(&mut self, op: Op, step: Step) -> Place {
        let (operands, precision) = (step.operands(), type_of(step).precision());
        let dst = Fpr::ALL[self.take(Type::F64).index() - Gpr::ALL.len()];
        let (a, from) = (operands[0], self.type_of(operands[0]));
        match op {
            Op::Load(access) => {
                let address = self.address(access, operands);
                self.masm.move_fp(precision, dst, address);
            }
            Op::Select => self.masm.select_fp(
                precision,
                dst,
                self.predicate(a),
                self.float(operands[1]),
                self.float(operands[2]),
            ),
            Op::FloatBinary(op) => {
                self.masm
                    .fp_binary(op, precision, dst, self.float(a), self.float(operands[1]))
            }
            Op::FloatUnary(op) => self.masm.fp_unary(op, precision, dst, self.float(a)),
            Op::ChangePrecision => self
                .masm
                .change_precision(from.precision(), dst, self.float(a)),
            _ => match (op, self.integer(a)) {
                (Op::ToFloat(sign), int) => {
                    self.masm
                        .int_to_fp((sign, from.width()), precision, dst, int)
                }
                (Op::Bitcast, bits) => self.masm.bits_to_fp(precision, dst, bits),
                _ => unreachable!("no stub has {op:?}"),
            },
        }
        Place::Float(dst.into())
    }
}

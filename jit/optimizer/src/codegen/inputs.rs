//! Where an instruction's inputs and result have ended up.

use std::slice::Iter;

use regalloc2::{Allocation, Function, Inst, OperandKind, Output, ProgPoint, VReg};
use tierdiff_masm::{Address, FloatOperand, Fpr, Gpr, Operand, Predicate, Reg};

use crate::lir::{Input, Lir, Test, machine_register};
use crate::target::Place;

#[derive(Clone, Copy)]
pub enum Placed {
    Constant(u64),
    Reg(Reg),
    Memory(Address),
}

impl Placed {
    #[inline]
    pub fn allocated(allocation: Allocation, header_bytes: u32) -> Self {
        match allocation.as_reg() {
            Some(register) => Self::Reg(machine_register(register)),
            None => Self::Memory(Address::new(
                Gpr::Rbp,
                slot_offset(allocation, header_bytes),
            )),
        }
    }

    #[inline]
    pub fn integer(self) -> Operand {
        match self {
            Self::Constant(bits) => Operand::Imm(bits as i64),
            Self::Reg(register) => gpr(register).into(),
            Self::Memory(address) => address.into(),
        }
    }

    #[inline]
    pub fn float(self) -> FloatOperand {
        match self {
            Self::Constant(bits) => FloatOperand::Imm(bits),
            Self::Reg(register) => fpr(register).into(),
            Self::Memory(address) => address.into(),
        }
    }
}

#[inline]
fn slot_offset(allocation: Allocation, header_bytes: u32) -> i32 {
    let slot = allocation.as_stack().expect("no register survives a call");
    -(header_bytes as i32) - 8 * (slot.index() as i32 + 1)
}

#[inline]
fn gpr(register: Reg) -> Gpr {
    let Reg::Gpr(gpr) = register else {
        unreachable!("a float is used as an integer")
    };
    gpr
}

#[inline]
fn fpr(register: Reg) -> Fpr {
    let Reg::Fpr(fpr) = register else {
        unreachable!("an integer is used as a float")
    };
    fpr
}

/// Hands out an instruction's inputs in order.
pub struct Inputs<'a> {
    inputs: Iter<'a, Input>,
    results: &'a [Allocation],
    uses: Iter<'a, Allocation>,
    output: &'a Output,
    inst: Inst,
    test: Option<Test>,
    header_bytes: u32,
}

impl<'a> Inputs<'a> {
    #[inline]
    pub fn new(lir: &'a Lir, inst: Inst, output: &'a Output, header_bytes: u32) -> Self {
        let definitions = lir
            .inst_operands(inst)
            .iter()
            .take_while(|operand| operand.kind() == OperandKind::Def);
        let (results, uses) = output.inst_allocs(inst).split_at(definitions.count());
        let instruction = &lir.instructions[inst.index()];
        let inputs = lir.inputs[instruction.inputs.range()].iter();
        Self {
            inputs,
            results,
            uses: uses.iter(),
            output,
            inst,
            test: instruction.test,
            header_bytes,
        }
    }

    #[inline]
    pub fn result(&self) -> Reg {
        machine_register(self.results[0].as_reg().expect("a result is in a register"))
    }

    #[inline]
    pub fn integer_result(&self) -> Gpr {
        gpr(self.result())
    }

    #[inline]
    pub fn float_result(&self) -> Fpr {
        fpr(self.result())
    }

    #[inline]
    fn allocation(&mut self) -> Allocation {
        *self.uses.next().expect("each virtual input has an operand")
    }

    /// Where a value is just before the instruction.
    #[inline]
    fn watched(&self, register: VReg) -> Allocation {
        let (label, here) = (register.vreg() as u32, ProgPoint::before(self.inst));
        let ranges = &self.output.debug_locations;
        let next = ranges.partition_point(|range| (range.0, range.1) <= (label, here));
        // A short stay in a register may lie within a longer one on the stack.
        let covering = ranges[..next].iter().rfind(|range| here < range.2);
        let own = covering.filter(|range| range.0 == label);
        own.expect("a watched value is live").3
    }

    #[inline]
    fn address_register(&mut self) -> Gpr {
        gpr(machine_register(
            self.allocation()
                .as_reg()
                .expect("the parts of an address are in registers"),
        ))
    }

    #[inline]
    pub fn placed(&mut self) -> Placed {
        match *self
            .inputs
            .next()
            .expect("the instruction has another input")
        {
            Input::Virtual => Placed::allocated(self.allocation(), self.header_bytes),
            Input::Watched(register) => {
                Placed::allocated(self.watched(register), self.header_bytes)
            }
            Input::Constant(bits) => Placed::Constant(bits),
            Input::Pinned(register) => Placed::Reg(register.into()),
            Input::Memory {
                pinned,
                scale,
                offset,
            } => {
                let base = pinned.unwrap_or_else(|| self.address_register());
                Placed::Memory(match scale {
                    Some(scale) => Address::indexed(base, self.address_register(), scale, offset),
                    None => Address::new(base, offset),
                })
            }
        }
    }

    #[inline]
    pub fn integer(&mut self) -> Operand {
        self.placed().integer()
    }

    #[inline]
    pub fn float(&mut self) -> FloatOperand {
        self.placed().float()
    }

    #[inline]
    pub fn address(&mut self) -> Address {
        let Placed::Memory(address) = self.placed() else {
            unreachable!("the input is an address")
        };
        address
    }

    /// The instruction's test, which takes two inputs.
    #[inline]
    pub fn predicate(&mut self) -> Predicate {
        match self.test.expect("the instruction has a test") {
            Test::Compare(ty, condition) => {
                Predicate::Compare(ty.size(), condition, self.integer(), self.integer())
            }
            Test::Bits(ty, condition) => {
                Predicate::Test(ty.size(), condition, self.integer(), self.integer())
            }
            Test::Fit(ty, fit) => Predicate::Fit(ty.width(), fit, self.integer(), self.integer()),
            Test::Float(ty, condition) => {
                Predicate::Float(ty.precision(), condition, self.float(), self.float())
            }
        }
    }

    /// The next input, which is part of a frame state.
    pub fn place(&mut self) -> Place {
        let allocation = match self.inputs.next() {
            Some(&Input::Constant(bits)) => return Place::Constant(bits),
            Some(&Input::Watched(register)) => self.watched(register),
            _ => self.allocation(),
        };
        match allocation.as_reg() {
            Some(register) => Place::Reg(machine_register(register)),
            None => Place::Slot(slot_offset(allocation, self.header_bytes)),
        }
    }

    /// The slots of the tagged values, which follow the last input.
    pub fn roots(&mut self) -> Vec<i32> {
        self.uses
            .by_ref()
            .map(|&root| slot_offset(root, self.header_bytes))
            .collect()
    }
}

//! The baseline compiler: each instruction's template, with its fields filled in. It keeps the
//! interpreter's frame and caches, so a frame can change between the two at any instruction.

use tierdiff_masm::Condition::BelowOrEqual;
use tierdiff_masm::Gpr::{self, Rax, Rsp};
use tierdiff_masm::{Address, Label, MacroAssembler, Operand, Source};

use super::abi::{self, INPUTS, SITE, slot};
use super::templates::{self, Fields};
use super::{Handler, Machine};
use crate::Tier;
use crate::bytecode::{Instruction, Register, Unit};
use crate::memory::{Handle, Heap, Value};
use crate::runtime::{Completion, Service, Vm};

pub struct BaselineCode {
    pub entry: u64,
    /// The offset of each instruction's code.
    starts: Vec<u32>,
    /// For each instruction that may run a function: its position, and where that returns to.
    returns: Vec<(usize, u32)>,
}

impl BaselineCode {
    pub fn start_of(&self, position: usize) -> u64 {
        self.entry + u64::from(self.starts[position])
    }

    pub fn return_of(&self, position: usize) -> u64 {
        let found = self.returns.binary_search_by_key(&position, |call| call.0);
        self.entry + u64::from(self.returns[found.expect("the instruction is a call")].1)
    }
}

struct Compiler<'a> {
    masm: &'a mut MacroAssembler,
    machine: &'a Machine,
    heap: &'a Heap,
    unit: &'a Unit,
    position: usize,
    starts: Vec<Label>,
    returns: Vec<(usize, Label)>,
}

impl Vm {
    pub fn baseline(&mut self, unit: Handle<Unit>) -> Completion<BaselineCode> {
        self.masm.clear();
        let mut compiler = Compiler {
            starts: unit.code.iter().map(|_| self.masm.label()).collect(),
            masm: &mut self.masm,
            machine: &self.machine,
            heap: &self.heap,
            unit: &unit,
            position: 0,
            returns: Vec::new(),
        };
        compiler.function();
        let Compiler {
            starts, returns, ..
        } = compiler;
        self.statistics.compilations[Tier::Baseline as usize] += 1;
        let code = self.install(|entry, linked| {
            let offset = |label| linked.offset_of(label) as u32;
            BaselineCode {
                entry,
                starts: starts.into_iter().map(offset).collect(),
                returns: returns
                    .into_iter()
                    .map(|(position, label)| (position, offset(label)))
                    .collect(),
            }
        });
        self.list(unit, Tier::Baseline, None);
        code
    }

    /// Links and installs what has been emitted, and lets `describe` look up its labels.
    pub fn install<T>(
        &mut self,
        describe: impl FnOnce(u64, &tierdiff_masm::Linked) -> T,
    ) -> Completion<T> {
        let linked = self.masm.link();
        let Ok(start) = self.code.install(linked.bytes()) else {
            return self.out_of_memory();
        };
        self.relocations
            .extend(linked.relocations().map(|offset| start as usize + offset));
        Ok(describe(start as u64, &linked))
    }
}

impl Compiler<'_> {
    fn function(&mut self) {
        let unit = self.unit;
        self.prologue();
        for (position, instruction) in unit.code.iter().enumerate() {
            self.position = position;
            self.masm.set_source(Source {
                unit: unit.number,
                operation: position as u32 + 1,
            });
            self.masm.bind(self.starts[position]);
            templates::instruction(self, Handler::of(instruction));
        }
    }

    fn prologue(&mut self) {
        let (masm, unit) = (&mut *self.masm, self.unit);
        let [hot, overflow] =
            [Service::HotEntry, Service::Overflow].map(|it| self.machine.service(it) as i64);
        masm.set_source(Source {
            unit: unit.number,
            operation: 0,
        });
        templates::count_call(masm, |masm| masm.jump_to(hot));
        templates::open_frame(masm, Tier::Baseline, unit.frame_bytes.into(), |masm| {
            masm.jump_to(overflow)
        });
        templates::fill_header(masm);
        let register = |number: u32| slot(Register::numbered(number as usize).offset());
        let (first, copied) = (Register::PARAMETERS as u32, masm.label());
        masm.move32(Rax, Value::UNDEFINED.0 as u32);
        (first..unit.registers).for_each(|number| masm.store64(register(number), Rax));
        for index in 0..unit.parameters {
            masm.branch32(BelowOrEqual, INPUTS[2], index, copied);
            masm.store64(
                register(first + index),
                slot(abi::ARGUMENTS + 8 * index as i32),
            );
        }
        masm.bind(copied);
    }

    fn instruction(&self) -> &Instruction {
        &self.unit.code[self.position]
    }
}

impl Fields for Compiler<'_> {
    fn masm(&mut self) -> &mut MacroAssembler {
        self.masm
    }

    fn input(&mut self, index: usize) -> Address {
        slot(self.instruction().inputs[index].offset())
    }

    fn result(&mut self) -> Address {
        slot(self.instruction().result.offset())
    }

    fn operand(&mut self) -> Operand {
        Operand::Imm(self.instruction().operand.get() as i64)
    }

    fn constant(&mut self) -> Operand {
        let bits = self.instruction().operand.get();
        if !self.heap.can_move(Value(bits)) {
            return self.operand();
        }
        self.masm.move_relocatable(Rax, bits);
        Rax.into()
    }

    fn displaced(&mut self, base: Gpr) -> Address {
        Address::new(base, self.instruction().operand.get() as i32)
    }

    fn locate(&mut self) {
        self.masm
            .move_ptr(SITE, Handle::of(self.instruction()).address() as i64);
    }

    fn pass_arguments(&mut self) {
        for (index, argument) in (0..).zip(self.instruction().arguments()) {
            self.masm
                .store64(Address::new(Rsp, 8 * index), slot(argument.offset()));
        }
    }

    fn returned(&mut self) {
        self.returns.push((self.position, self.masm.here()));
    }

    fn target(&mut self) -> Label {
        self.starts[self.instruction().target(self.position)]
    }

    fn service(&mut self, service: Service) -> Operand {
        Operand::Imm(self.machine.service(service) as i64)
    }
}

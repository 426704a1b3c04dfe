//! Tier `baseline`: the whole plugin at load, a step at a time, as SourceMod's JIT does it.
//!
//! Frames are in the plugin's memory, where the real machine has them. A caller moves FRM for its
//! callee and back, and the machine stack holds only return addresses and saved values of HEA.

mod arithmetic;
mod memory;
mod peephole;

use tierdiff_jit_common::Settings;
use tierdiff_languages::pawn::{FIRST_ARGUMENT, FrameLayout, RunError, Verified};
use tierdiff_masm::Condition::{self, Above, AboveOrEqual, Greater, Less};
use tierdiff_masm::Gpr::{R12, R13, Rax, Rbx, Rcx, Rdx, Rsp};
use tierdiff_masm::{Address, Fault, Gpr, Label, MacroAssembler, Operand, Source};

use self::memory::Check;
use crate::Tier;
use crate::blocks::{self, FROM, TO};
use crate::gateway::{
    Compiled, ENTRY_REGISTERS, Gateway, HEAP_OFFSET, MACHINE, MEMORY, STACK_OFFSET,
};
use crate::host::{self, MARGIN, Machine, PADDING};
use crate::steps::{self, Body, Input, Place, Reg, Step};

const PRI: Gpr = Rax;
const ALT: Gpr = Rdx;
const HEAP: Gpr = R13;
/// By [`Reg`].
const REGISTERS: [Gpr; 4] = [PRI, ALT, Rcx, HEAP];
/// FRM, as an address of the plugin's.
const FRAME: Gpr = Rbx;
/// Holds a register across a call of the host.
const KEPT: Gpr = R12;
const ENTRY_HEAP: Address = Address::new(Rsp, 0);
/// How far below the count of its arguments a callee's FRM is.
const LINKAGE: i32 = FIRST_ARGUMENT - 4;

/// FRM and HEA for a call from the host.
pub fn entry_registers(
    machine: &mut Machine,
    arguments: &[i32],
) -> Result<[i32; ENTRY_REGISTERS], RunError> {
    machine.push_arguments(arguments)?;
    Ok([
        machine.context.stack - LINKAGE,
        machine.context.heap,
        0,
        0,
        0,
        0,
    ])
}

pub fn compile(plugin: &Verified, settings: &Settings, masm: &mut MacroAssembler) -> Compiled {
    let mut gateway = Gateway::new(masm, settings.convention);
    let entries: Vec<_> = plugin.functions.iter().map(|_| masm.label()).collect();
    for (number, mut body) in steps::lower(plugin, settings.fault).into_iter().enumerate() {
        let layout = &plugin.layouts()[number];
        peephole::shorten(&mut body, layout);
        let compiler = Compiler {
            labels: (0..body.labels).map(|_| masm.label()).collect(),
            masm,
            gateway: &mut gateway,
            entries: &entries,
            body: &body,
            lowest: -4 * layout.max_depth as i32,
            stack_top: host::stack_top(plugin),
            changes_heap: body.any(|step| step.writes(Reg::Heap)),
            machine_frame: 0,
            source: Source {
                unit: number as u32,
                operation: 0,
            },
            slow_paths: Vec::new(),
        };
        compiler.function(layout);
    }
    gateway.finish(masm, (Tier::Baseline, &[FRAME, HEAP]), entries, None)
}

/// Code that is kept out of the way, after its function.
enum SlowPath {
    Bounds(Operand, i32),
    Stack(Check),
}

struct Compiler<'a> {
    masm: &'a mut MacroAssembler,
    gateway: &'a mut Gateway,
    entries: &'a [Label],
    body: &'a Body,
    labels: Vec<Label>,
    /// The offset of the lowest cell that the function ever pushes.
    lowest: i32,
    stack_top: i32,
    changes_heap: bool,
    /// The bytes that it takes of the machine stack.
    machine_frame: u32,
    source: Source,
    slow_paths: Vec<(Label, Source, SlowPath)>,
}

fn operand(input: impl Into<Input>) -> Operand {
    match input.into() {
        Input::Constant(constant) => constant.into(),
        Input::At(Place::Reg(register)) => REGISTERS[register as usize].into(),
        Input::At(Place::Global(address)) => Address::new(MEMORY, address).into(),
        Input::At(Place::Frame(offset)) => blocks::at(FRAME, offset).into(),
        Input::At(Place::Scope(depth)) => ENTRY_HEAP.offset(4 + 4 * depth as i32).into(),
    }
}

impl Compiler<'_> {
    fn function(mut self, layout: &FrameLayout) {
        self.masm.set_source(self.source);
        self.masm.bind(self.entries[self.source.unit as usize]);
        self.prologue(layout);
        for &(position, step) in &self.body.steps {
            self.source.operation = position;
            self.masm.set_source(self.source);
            self.step(step);
        }
        for (label, source, path) in std::mem::take(&mut self.slow_paths) {
            self.masm.set_source(source);
            self.masm.bind(label);
            match path {
                SlowPath::Bounds(index, last) => self.gateway.raise_bounds(self.masm, index, last),
                SlowPath::Stack(check) => self.check_in_stack(check),
            }
        }
    }

    fn prologue(&mut self, layout: &FrameLayout) {
        self.masm
            .lea32(TO, Address::new(FRAME, self.lowest - MARGIN));
        self.fail_if(Less, TO, HEAP, RunError::StackLow);
        let reach = FIRST_ARGUMENT + 4 * layout.arguments as i32;
        if reach > PADDING as i32 {
            self.fail_if(Greater, FRAME, self.stack_top - reach, RunError::BadAddress);
        }
        let calls = |step| matches!(step, Step::Call { .. } | Step::Leaf(..) | Step::Host { .. });
        if self.changes_heap || self.body.any(calls) {
            let scopes = layout.scopes.iter().copied().max().unwrap_or(0);
            // With the return address, that keeps rsp a multiple of 16.
            self.machine_frame = (4 + 4 * scopes + 8).next_multiple_of(16) - 8;
            self.masm.sub_ptr(Rsp, Rsp, self.machine_frame);
            self.gateway.check_machine_stack(self.masm);
        }
        if self.changes_heap {
            self.masm.store32(ENTRY_HEAP, HEAP);
        }
    }

    #[track_caller]
    fn fail_if(
        &mut self,
        condition: Condition,
        lhs: impl Into<Operand>,
        rhs: impl Into<Operand>,
        error: RunError,
    ) {
        let raise = self.gateway.error(self.masm, error);
        self.masm.branch32(condition, lhs, rhs, raise);
    }

    fn slow_path(&mut self, path: SlowPath) -> Label {
        self.slow_paths
            .push_mut((self.masm.label(), self.source, path))
            .0
    }

    /// The register that holds an input, which is `spare` if it had to be fetched.
    #[track_caller]
    fn in_register(&mut self, input: Input, spare: Gpr) -> Gpr {
        match operand(input) {
            Operand::Reg(register) => register,
            other => {
                self.masm.move32(spare, other);
                spare
            }
        }
    }

    #[track_caller]
    fn set(&mut self, place: Place, value: Operand) {
        match operand(place) {
            same if same == value => {}
            Operand::Reg(register) => self.masm.move32(register, value),
            Operand::Mem(address) => self.masm.store32(address, value),
            Operand::Imm(_) => unreachable!("a place is no constant"),
        }
    }

    /// The register in which to compute what goes to a place.
    fn destination(place: Place) -> Gpr {
        match operand(place) {
            Operand::Reg(register) => register,
            _ => blocks::SPARE,
        }
    }

    fn step(&mut self, step: Step) {
        let label = |label: tierdiff_languages::pawn::Label| self.labels[label.0 as usize];
        match step {
            Step::Move(to, Input::At(Place::Scope(depth @ 1..)))
                if self.masm.has_fault(Fault::PawnScopeRestore) =>
            {
                self.set(to, operand(Place::Scope(depth - 1)));
            }
            Step::Move(to, from) => self.set(to, operand(from)),
            Step::Pop(to, cell) => self.set(to.into(), operand(Place::Frame(cell))),
            Step::Address(to, offset) => {
                self.masm
                    .lea32(Self::destination(to), Address::new(FRAME, offset));
                self.set(to, Self::destination(to).into());
            }
            Step::Compute(operator, to, inputs) => self.compute(operator, to, inputs),
            Step::Divide(inputs) => self.divide(inputs),
            Step::Load(to, size, address) => self.load(REGISTERS[to as usize], size, address),
            Step::Store(size, inputs) => self.store(size, inputs),
            Step::Copy {
                ends,
                bytes,
                relocates,
            } => self.copy(ends, bytes, relocates),
            Step::Fill(inputs) => self.fill(inputs),
            Step::Allocate(bytes) => self.allocate(operand(bytes)),

            Step::Bind(bound) => self.masm.bind(label(bound)),
            Step::Jump(to) => self.masm.jump(label(to)),
            Step::Branch(condition, [lhs, rhs], to) => {
                self.masm
                    .branch32(condition, operand(lhs), operand(rhs), label(to))
            }
            Step::Table(index, table) => {
                let (&default, cases) = self.body.tables[table]
                    .split_last()
                    .expect("a table has a default");
                self.masm.branch32(
                    AboveOrEqual,
                    operand(index),
                    cases.len() as u32,
                    label(default),
                );
                self.masm
                    .jump_table(operand(index), cases.iter().copied().map(label));
            }
            Step::FailIf(condition, [lhs, rhs], error) => {
                self.fail_if(condition, operand(lhs), operand(rhs), error)
            }
            Step::Bounds(index, last) => {
                let outside = self.slow_path(SlowPath::Bounds(operand(index), last));
                self.masm.branch32(Above, operand(index), last, outside);
            }
            Step::Call { function, top } => {
                self.masm.add32(FRAME, FRAME, top - LINKAGE);
                self.masm.call(self.entries[function]);
                self.masm.sub32(FRAME, FRAME, top - LINKAGE);
            }
            Step::Leaf(leaf, arguments) => {
                // The host's side of a call reads 64 bits of an operand in memory.
                let arguments =
                    [(arguments[0], TO), (arguments[1], FROM)].map(|(input, spare)| match input {
                        Input::Constant(constant) => constant.into(),
                        _ => self.in_register(input, spare).into(),
                    });
                self.masm.move32(KEPT, ALT);
                self.gateway.call_leaf_with(self.masm, leaf, arguments);
                self.masm.move32(PRI, Rax);
                self.masm.move32(ALT, KEPT);
            }
            Step::Host {
                request,
                first,
                count,
                result,
            } => {
                let kept = if result == Reg::Pri { ALT } else { PRI };
                self.masm.move32(KEPT, kept);
                self.masm.store32(Address::new(MACHINE, HEAP_OFFSET), HEAP);
                self.masm.lea32(TO, Address::new(FRAME, first - 4));
                self.masm.store32(Address::new(MACHINE, STACK_OFFSET), TO);
                self.masm.add32(TO, TO, 4);
                self.masm.move32(FROM, operand(count));
                self.gateway
                    .call_host(self.masm, [request.number().into(), FROM.into(), TO.into()]);
                self.set(result.into(), Rax.into());
                self.masm.move32(kept, KEPT);
            }
            Step::Return(result) => {
                self.set(Reg::Pri.into(), operand(result));
                if self.changes_heap {
                    self.masm.load32(HEAP, ENTRY_HEAP);
                }
                if self.machine_frame > 0 {
                    self.masm.add_ptr(Rsp, Rsp, self.machine_frame);
                }
                self.masm.ret();
            }
        }
    }
}

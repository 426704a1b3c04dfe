//! The parts of optimised code that are JavaScript's own.

use tierdiff_masm::Gpr::{Rbp, Rsp};
use tierdiff_masm::{AluOp, Condition, Label, MacroAssembler, Size};
use tierdiff_optimizer::{Frame, Target, TrapCode};

use crate::Tier;
use crate::bytecode::Unit;
use crate::lower::abi::{SITE, VM, field};
use crate::lower::templates;
use crate::memory::Handle;
use crate::runtime::{Exit, Service, Vm};

/// What a call goes to.
#[derive(Clone, Copy)]
pub enum Callee {
    /// The function that is the first input.
    Function,
    Allocate,
    /// The cache of the instruction at this address.
    Cache(u64),
    /// The runtime, for that instruction.
    Perform(u64),
}

/// An instruction's address is aligned, which leaves its lowest bit free.
impl Callee {
    pub fn bits(self) -> u64 {
        match self {
            Self::Function => 0,
            Self::Allocate => 1,
            Self::Cache(site) => site,
            Self::Perform(site) => site | 1,
        }
    }

    fn from_bits(bits: u64) -> Self {
        match bits {
            0 => Self::Function,
            1 => Self::Allocate,
            _ if bits & 1 == 0 => Self::Cache(bits),
            _ => Self::Perform(bits & !1),
        }
    }
}

pub struct Emitter {
    unit: Handle<Unit>,
    tier: Tier,
    is_loop_entry: bool,
    is_counted: bool,
    forces_exits: bool,
    services: [i64; Service::ALL.len()],
    frame_bytes: u32,
    /// The number of this code's first exit, and the frames of each.
    first_exit: usize,
    exits: Vec<Vec<Frame>>,
    /// Where all exits go, and code that is never reached.
    leave: Label,
    unreachable: Label,
}

impl Emitter {
    pub fn new(
        vm: &mut Vm,
        unit: Handle<Unit>,
        tier: Tier,
        is_loop_entry: bool,
        is_counted: bool,
    ) -> Self {
        Self {
            unit,
            tier,
            is_loop_entry,
            is_counted,
            forces_exits: vm.settings.exit.is_some(),
            services: Service::ALL.map(|service| vm.machine.service(service) as i64),
            frame_bytes: 0,
            first_exit: vm.exits.len(),
            exits: Vec::new(),
            leave: vm.masm.label(),
            unreachable: vm.masm.label(),
        }
    }

    /// Adds the code that the exits share, which makes room for the frames that they rebuild.
    pub fn finish(self, vm: &mut Vm) {
        let bytes_of = |frame: &Frame| vm.units[frame.unit as usize].frame_bytes + 16;
        let rebuilt = self
            .exits
            .iter()
            .map(|frames| frames.iter().map(bytes_of).sum());
        let bytes = rebuilt.fold(self.frame_bytes, u32::max);
        vm.masm.bind(self.leave);
        vm.masm.sub_ptr(Rsp, Rbp, bytes);
        vm.masm.jump_to(vm.machine.exit as i64);
        vm.masm.bind(self.unreachable);
        vm.masm.breakpoint();
        let generation = self.unit.warmth.borrow().generation;
        vm.exits.extend(
            self.exits
                .into_iter()
                .map(|frames| Exit { frames, generation }),
        );
    }
}

impl Target for Emitter {
    fn prologue(&mut self, masm: &mut MacroAssembler, frame_bytes: u32) {
        let [hot, overflow] =
            [Service::HotEntry, Service::Overflow].map(|it| self.services[it as usize]);
        self.frame_bytes = frame_bytes;
        if self.is_loop_entry {
            // The function has begun, so it may use the reserve below the stack's limit.
            masm.enter_frame();
            masm.sub_ptr(Rsp, Rbp, frame_bytes);
            return templates::mark(masm, self.tier);
        }
        if self.is_counted {
            templates::count_call(masm, |masm| masm.jump_to(hot));
        }
        templates::open_frame(masm, self.tier, frame_bytes.into(), |masm| {
            masm.jump_to(overflow)
        });
    }

    fn call(&mut self, masm: &mut MacroAssembler, callee: u64) -> Label {
        match Callee::from_bits(callee) {
            Callee::Function => {
                let entry = templates::entry_of_callee(masm);
                masm.call_to(entry);
            }
            Callee::Allocate => masm.call_to(self.services[Service::Allocate as usize]),
            Callee::Cache(site) => {
                masm.move_ptr(SITE, site as i64);
                templates::call_cache(masm);
            }
            Callee::Perform(site) => {
                masm.move_ptr(SITE, site as i64);
                masm.call_to(self.services[Service::Perform as usize]);
            }
        }
        masm.here()
    }

    fn trap(&mut self, _: &mut MacroAssembler, _: TrapCode) -> Label {
        self.unreachable
    }

    fn before_guard(&mut self, masm: &mut MacroAssembler, exit: Label) {
        if self.forces_exits {
            let left = field!(VM, Vm, guards_left);
            masm.alu_in_memory(AluOp::Sub, Size::S32, left, 1);
            masm.branch32(Condition::Equal, left, 0, exit);
        }
    }

    fn exit(&mut self, masm: &mut MacroAssembler, frames: Vec<Frame>) {
        masm.store32(
            field!(VM, Vm, exit),
            (self.first_exit + self.exits.len()) as u32,
        );
        masm.jump(self.leave);
        self.exits.push(frames);
    }
}

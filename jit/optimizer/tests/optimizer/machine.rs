//! A small language runtime: System V functions of three integers, with traps, exits, exceptions
//! and a collector.

use std::cell::{Cell, RefCell};

use tierdiff_masm::Gpr::*;
use tierdiff_masm::{
    Address, CallingConvention, CodeMemory, Label, MacroAssembler, Reg, RegSet, Settings,
};
use tierdiff_optimizer::{
    Abi, Builder, Call, Frame, Heaps, Optimizer, Options, Pass, Place, Rewrite, Target, TrapCode,
    Type,
};

const HOST: &CallingConvention = &CallingConvention::SYSTEM_V;
const ABI: Abi = Abi {
    convention: HOST,
    registers: RegSet::ALLOCATABLE.minus(HOST.callee_saved),
    header_bytes: 0,
};

/// What a function returns if it traps, less the code.
pub const TRAPPED: u64 = 0xdead_0000_0000;
/// What a function returns if a guard fails.
pub const EXITED: u64 = 0xe817_0000_0000;

/// The functions of the runtime.
#[derive(Clone, Copy)]
pub enum Callee {
    /// Moves every object from the first half of [`Runtime::heap`] to the second.
    Collect,
    /// Throws unless its argument is zero, and otherwise returns 100.
    ThrowIf,
}

pub fn call_of(callee: Callee) -> Call {
    let collects = matches!(callee, Callee::Collect);
    Call {
        callee: callee as u64,
        convention: HOST,
        closure: None,
        writes: Heaps::ALL,
        collects,
    }
}

/// What code shares with the host.
#[derive(Default)]
pub struct Runtime {
    pub heap: [Cell<u64>; 8],
    /// The values that the last exit found, and which exit that was.
    recovered: [Cell<u64>; 24],
    last_exit: Cell<u64>,
    safepoints: RefCell<Vec<Safepoint>>,
}

/// A return address, with its tagged slots and its handler.
type Safepoint = (usize, Vec<i32>, Option<usize>);

extern "sysv64" fn collect(runtime: &Runtime, frame: *mut u64, return_address: usize) {
    let (from, to) = runtime.heap.split_at(runtime.heap.len() / 2);
    from.iter()
        .zip(to)
        .for_each(|(from, to)| to.set(from.replace(0xbad)));
    let safepoints = runtime.safepoints.borrow();
    let (_, slots, _) = safepoints
        .iter()
        .find(|safepoint| safepoint.0 == return_address)
        .unwrap();
    for &slot in slots {
        // SAFETY: the safepoint names a slot of the frame that called us.
        let root = unsafe { &mut *frame.byte_offset(slot as isize) };
        if from.as_ptr_range().contains(&(*root as *const _)) {
            *root += size_of_val(from) as u64;
        }
    }
}

extern "sysv64" fn find_handler(runtime: &Runtime, _: *mut u64, return_address: usize) -> usize {
    let safepoints = runtime.safepoints.borrow();
    safepoints
        .iter()
        .find(|safepoint| safepoint.0 == return_address)
        .and_then(|safepoint| safepoint.2)
        .unwrap()
}

struct Emitter<'a> {
    runtime: &'a Runtime,
    traps: Vec<(TrapCode, Label)>,
    exits: Vec<Vec<Frame>>,
}

fn leave_with(masm: &mut MacroAssembler, result: u64) {
    masm.move64(Rax, result as i64);
    masm.leave_frame();
    masm.ret();
}

impl Target for Emitter<'_> {
    fn prologue(&mut self, masm: &mut MacroAssembler, frame_bytes: u32) {
        masm.enter_frame();
        masm.sub_ptr(Rsp, Rsp, frame_bytes);
    }

    fn call(&mut self, masm: &mut MacroAssembler, callee: u64) -> Label {
        let (returned, throws) = (masm.label(), callee == Callee::ThrowIf as u64);
        if throws {
            masm.move32(Rax, 100);
            masm.branch64(tierdiff_masm::Condition::Equal, Rdi, 0, returned);
        }
        masm.move_ptr(Rdi, std::ptr::from_ref(self.runtime) as i64);
        masm.move_ptr(Rsi, Rbp);
        masm.label_address(Rdx, returned);
        masm.call_to(if throws {
            find_handler as *const ()
        } else {
            collect as *const ()
        } as i64);
        if throws {
            // An unwinder arrives with the stack pointer of some deeper frame.
            masm.sub_ptr(Rsp, Rsp, 0x108);
            masm.jump_to(Rax);
        }
        masm.bind(returned);
        returned
    }

    fn trap(&mut self, masm: &mut MacroAssembler, code: TrapCode) -> Label {
        self.traps.push_mut((code, masm.label())).1
    }

    fn exit(&mut self, masm: &mut MacroAssembler, frames: Vec<Frame>) {
        masm.push(Rbx);
        for (&(_, place), cell) in frames
            .iter()
            .flat_map(|frame| &frame.values)
            .zip(&self.runtime.recovered)
        {
            let to = Address::new(Rbx, 0);
            masm.move_ptr(Rbx, cell.as_ptr() as i64);
            match place {
                Place::Constant(bits) => masm.store64(to, bits as i64),
                Place::Reg(Reg::Gpr(gpr)) => masm.store64(to, gpr),
                Place::Reg(Reg::Fpr(fpr)) => masm.store_double(to, fpr),
                Place::Slot(offset) => masm.store64(to, Address::new(Rbp, offset)),
            }
        }
        masm.move_ptr(Rbx, self.runtime.last_exit.as_ptr() as i64);
        masm.store64(Address::new(Rbx, 0), self.exits.len() as i64);
        masm.pop(Rbx);
        leave_with(masm, EXITED);
        self.exits.push(frames);
    }
}

/// Compiles and runs one function at a time.
pub struct Machine {
    pub optimizer: Optimizer,
    pub runtime: Box<Runtime>,
    masm: MacroAssembler,
    memory: CodeMemory,
    entry: Option<extern "sysv64" fn(u64, u64, u64) -> u64>,
    exits: Vec<Vec<Frame>>,
}

/// Everything on, the fewest registers, each pass off in turn, and no fuel.
pub fn all_options() -> impl Iterator<Item = Options> {
    let default = Options::default();
    let one_off = Pass::ALL.iter().map(move |&pass| Options {
        off: [pass].into_iter().collect(),
        ..default
    });
    [
        default,
        Options {
            registers: Some(0),
            ..default
        },
        Options {
            fuel: Some(0),
            ..default
        },
    ]
    .into_iter()
    .chain(one_off)
}

impl Machine {
    pub fn new() -> Self {
        Self {
            optimizer: Optimizer::new(ABI),
            runtime: Box::default(),
            masm: MacroAssembler::new(&Settings::default()),
            memory: CodeMemory::default(),
            entry: None,
            exits: Vec::new(),
        }
    }

    /// The function is unit 0, and returns one integer. Verification is always on.
    pub fn compile(
        &mut self,
        options: Options,
        parameters: [Type; 3],
        build: impl FnOnce(&mut Builder),
    ) {
        self.optimizer.restart(
            Options {
                verify: true,
                ..options
            },
            None,
        );
        build(&mut self.optimizer.begin(0, parameters));
        let masm = &mut self.masm;
        masm.clear();
        let mut emitter = Emitter {
            runtime: &self.runtime,
            traps: Vec::new(),
            exits: Vec::new(),
        };
        let compiled = self.optimizer.compile(&mut emitter, masm).unwrap();
        for (code, label) in emitter.traps {
            masm.bind(label);
            leave_with(masm, TRAPPED + u64::from(code.0));
        }
        self.exits = emitter.exits;

        let linked = masm.link();
        self.memory.reset();
        let start = self.memory.install(linked.bytes()).unwrap() as usize;
        let address = |label| start + linked.offset_of(label);
        let safepoints = compiled.safepoints.into_iter();
        self.runtime.safepoints.replace(
            safepoints
                .map(|at| {
                    (
                        address(at.return_address),
                        at.tagged_slots,
                        at.handler.map(address),
                    )
                })
                .collect(),
        );
        // SAFETY: the code is a System V function that uses no callee-saved register.
        self.entry = Some(unsafe {
            std::mem::transmute::<usize, extern "sysv64" fn(u64, u64, u64) -> u64>(address(
                compiled.entry,
            ))
        });
    }

    pub fn run(&self, [first, second, third]: [u64; 3]) -> u64 {
        self.entry.unwrap()(first, second, third)
    }

    pub fn has_made(&self, rewrite: Rewrite) -> bool {
        self.optimizer.rewrites().contains(&rewrite)
    }

    /// The unit, the resume point and the values of each frame of the last exit.
    pub fn recovered_frames(&self) -> Vec<(u32, u32, Vec<u64>)> {
        let mut values = self.runtime.recovered.iter().map(Cell::get);
        let frames = self.exits[self.runtime.last_exit.get() as usize].iter();
        frames
            .map(|frame| {
                (
                    frame.unit,
                    frame.resume,
                    values.by_ref().take(frame.values.len()).collect(),
                )
            })
            .collect()
    }
}

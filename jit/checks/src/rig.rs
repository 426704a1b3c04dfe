//! Runs a few instructions from a chosen state of the whole machine.

use std::arch::naked_asm;
use std::cell::UnsafeCell;
use std::io;
use std::mem::offset_of;

use tierdiff_masm::{Address, AluOp, CodeMemory, Gpr, MacroAssembler, Settings, Width};

/// The size of [`State::memory`].
pub const MEMORY_BYTES: usize = 96;
/// Code is appended, since overwriting what has just run stalls the CPU.
const LOADS_BETWEEN_RESETS: usize = 2048;

/// All that the code is able to change, but for the flags.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct State {
    /// The words just below [`Rig::stack_pointer`].
    pub stack: [u64; 4],
    /// The bytes at [`Rig::memory_address`].
    pub memory: [u8; MEMORY_BYTES],
    /// By encoding.
    pub gprs: [u64; 16],
    /// By encoding, the low half first.
    pub fprs: [[u64; 2]; 16],
    /// What the [`Exits`] have added up.
    pub exit: u64,
}

#[repr(C)]
struct Bench {
    /// More stack, for code that goes astray.
    headroom: [u64; 4096],
    state: State,
    host_stack: usize,
    entry: usize,
    resume: usize,
}

/// Addresses by which code tells where it went. They change only scratch registers.
#[derive(Clone, Copy, Debug)]
pub struct Exits {
    /// Jumping to one of these ends the run, and adds its position to [`State::exit`].
    pub ends: [i64; 3],
    /// A function that adds 1 to [`State::exit`].
    pub landing: i64,
}

/// Loads every register, runs some code, and stores every register. Those two steps are written in
/// assembly, so they owe nothing to the MacroAssembler.
pub struct Rig {
    bench: Box<UnsafeCell<Bench>>,
    exits: Exits,
    _exit_code: CodeMemory,
    code: CodeMemory,
    loads: usize,
}

impl Rig {
    /// A rig whose code so far does nothing.
    pub fn new() -> io::Result<Self> {
        // SAFETY: a bench is all integers.
        let mut bench: Box<UnsafeCell<Bench>> = unsafe { Box::new_zeroed().assume_init() };
        let field = |offset: usize| Address::new(Gpr::R10, offset as i32);
        let mut masm = MacroAssembler::new(&Settings::default());
        let mut exit_code = CodeMemory::default();
        let mut exit = |number: i32, returns: bool| {
            masm.clear();
            masm.move_ptr(Gpr::R10, bench.get() as i64);
            let total = field(offset_of!(Bench, state.exit));
            masm.alu_in_memory(AluOp::Add, Width::W64, total, number);
            match returns {
                true => masm.ret(),
                false => masm.jump_to(field(offset_of!(Bench, resume))),
            }
            exit_code.install(masm.link().bytes()).map(|at| at as i64)
        };
        let exits = Exits {
            ends: [exit(0, false)?, exit(1, false)?, exit(2, false)?],
            landing: exit(1, true)?,
        };
        bench.get_mut().entry = exits.ends[0] as usize;
        Ok(Self {
            bench,
            exits,
            _exit_code: exit_code,
            code: CodeMemory::default(),
            loads: 0,
        })
    }

    /// Where code may go.
    pub fn exits(&self) -> Exits {
        self.exits
    }

    /// Where code finds [`State::memory`].
    pub fn memory_address(&self) -> u64 {
        (self.bench.get() as usize + offset_of!(Bench, state.memory)) as u64
    }

    /// The value to give rsp.
    pub fn stack_pointer(&self) -> u64 {
        self.memory_address()
    }

    /// Sets the code to run, which must leave by one of [`Exits::ends`].
    pub fn load(&mut self, code: &[u8]) -> io::Result<()> {
        self.loads += 1;
        if self.loads.is_multiple_of(LOADS_BETWEEN_RESETS) {
            self.code.reset();
        }
        self.bench.get_mut().entry = self.code.install(code)? as usize;
        Ok(())
    }

    /// Runs the code from a state, and gives the state that it left.
    #[inline]
    pub fn run(&mut self, before: &State) -> &mut State {
        let bench = self.bench.get();
        // SAFETY: the bench is ours, and `enter` restores what Rust relies on. Correct code touches
        // only the bench; whether it is correct is the question, so this runs in a worker process.
        unsafe {
            (*bench).state.clone_from(before);
            enter(bench);
            &mut (*bench).state
        }
    }
}

/// Keeps the bench in r10, which is scratch. The flags that the code starts with depend on r11.
#[unsafe(naked)]
unsafe extern "sysv64" fn enter(bench: *mut Bench) {
    naked_asm!(
        ".irp register, rbx, rbp, r12, r13, r14, r15",
        "push \\register",
        ".endr",
        "mov r10, rdi",
        "mov [r10 + {host_stack}], rsp",
        "lea rax, [rip + 2f]",
        "mov [r10 + {resume}], rax",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
        "movups xmm\\n, [r10 + {fprs} + 16 * \\n]",
        ".endr",
        ".irp n, 8, 9, 11, 12, 13, 14, 15",
        "mov r\\n, [r10 + {gprs} + 8 * \\n]",
        ".endr",
        "mov rax, [r10 + {gprs}]",
        "mov rcx, [r10 + {gprs} + 8]",
        "mov rdx, [r10 + {gprs} + 16]",
        "mov rbx, [r10 + {gprs} + 24]",
        "mov rsp, [r10 + {gprs} + 32]",
        "mov rbp, [r10 + {gprs} + 40]",
        "mov rsi, [r10 + {gprs} + 48]",
        "mov rdi, [r10 + {gprs} + 56]",
        "add r11, r11",
        "jmp [r10 + {entry}]",
        "2:",
        "mov [r10 + {gprs}], rax",
        "mov [r10 + {gprs} + 8], rcx",
        "mov [r10 + {gprs} + 16], rdx",
        "mov [r10 + {gprs} + 24], rbx",
        "mov [r10 + {gprs} + 32], rsp",
        "mov [r10 + {gprs} + 40], rbp",
        "mov [r10 + {gprs} + 48], rsi",
        "mov [r10 + {gprs} + 56], rdi",
        // The scratch registers are not stored, so they seem to keep their values.
        ".irp n, 8, 9, 12, 13, 14, 15",
        "mov [r10 + {gprs} + 8 * \\n], r\\n",
        ".endr",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13",
        "movups [r10 + {fprs} + 16 * \\n], xmm\\n",
        ".endr",
        "mov rsp, [r10 + {host_stack}]",
        ".irp register, r15, r14, r13, r12, rbp, rbx",
        "pop \\register",
        ".endr",
        "ret",
        gprs = const offset_of!(Bench, state.gprs),
        fprs = const offset_of!(Bench, state.fprs),
        host_stack = const offset_of!(Bench, host_stack),
        entry = const offset_of!(Bench, entry),
        resume = const offset_of!(Bench, resume),
    )
}

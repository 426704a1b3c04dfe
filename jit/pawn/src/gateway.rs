//! The way between compiled code and the host. Only this knows the host's calling convention.
//!
//! Both directions give 64 bits: a cell, or a negative number for a call that is abandoned.

use std::io;
use std::mem::offset_of;
use std::ops::Range;

use tierdiff_jit_common::Convention;
use tierdiff_languages::pawn::{Native, RunError};
use tierdiff_masm::Gpr::{R14, R15, Rax, Rbp, Rsp};
use tierdiff_masm::{Address, Bank, CodeMemory, Condition, Gpr, Label, MacroAssembler};
use tierdiff_masm::{NativeArgument, Operand, Source};

use crate::Tier;
use crate::host::{self, Machine, Stop};
use crate::optimizing::Signature;
use crate::steps::Request;

/// Points at the [`Machine`], and so at its [`Context`].
pub const MACHINE: Gpr = R14;
/// Points at the plugin's memory.
pub const MEMORY: Gpr = R15;
/// The unit of the code that belongs to no function.
pub const SHARED: Source = Source {
    unit: u32::MAX,
    operation: 0,
};
/// The most registers that the host fills for a function.
pub const ENTRY_REGISTERS: usize = 6;

/// The errors that code raises by their position.
const ERRORS: [RunError; 13] = [
    RunError::Bounds { index: 0, last: 0 },
    RunError::HeapLow,
    RunError::StackLow,
    RunError::BadAddress,
    RunError::HeapMin,
    RunError::TrackerBounds,
    RunError::DivideByZero,
    RunError::IntegerOverflow,
    RunError::ArrayTooBig,
    RunError::InvalidArraySize,
    RunError::Unbound,
    RunError::NotReplaced,
    RunError::WrongParamCount,
];
/// The reply for an error that is in [`Machine::stop`]. The others are the complements of positions.
const RECORDED: i64 = i64::MIN;

pub fn error_code(error: RunError) -> u8 {
    ERRORS
        .iter()
        .position(|&known| known == error)
        .expect("code raises only these") as u8
}

/// What compiled code and the host both read and write.
#[derive(Default)]
#[repr(C)]
pub struct Context {
    /// HEA and STK, while the host has control.
    pub heap: i32,
    pub stack: i32,
    /// One more than the tier that was entered last.
    pub tier: u32,
    /// The index and the operand of a `bounds` that has failed.
    pub bounds: [i32; 2],
    pub entry_registers: [i32; ENTRY_REGISTERS],
    pub memory: usize,
    /// rbp of the innermost call from the host, or 0.
    pub host_frame: usize,
    pub stack_limit: usize,
}

macro_rules! field {
    ($name:ident) => {
        Address::new(MACHINE, offset_of!(Context, $name) as i32)
    };
}

pub const HEAP_OFFSET: i32 = offset_of!(Context, heap) as i32;
pub const STACK_OFFSET: i32 = offset_of!(Context, stack) as i32;

/// A native that takes two cells in registers, and needs nothing else.
#[derive(Clone, Copy, Debug)]
pub enum Leaf {
    DoNothing,
    DynamicNative,
    FloatMod,
}

impl Leaf {
    pub fn of(native: Native) -> Option<Self> {
        match native {
            Native::DoNothing => Some(Self::DoNothing),
            Native::DynamicNative => Some(Self::DynamicNative),
            Native::FloatMod => Some(Self::FloatMod),
            _ => None,
        }
    }
}

impl Request {
    pub fn number(self) -> i32 {
        match self {
            Self::Native(native) => native as i32,
            Self::Array { is_zeroed } => -1 - i32::from(is_zeroed),
        }
    }
}

fn serve(machine: &mut Machine, request: i32, count: i32, address: i32) -> i64 {
    let result = match Native::ALL.get(request as usize) {
        Some(&native) => machine.call_native(native, count, address),
        None => machine
            .generate_array(count, address, request == -2)
            .map_err(Stop::from),
    };
    machine.stop = result.err();
    result.map_or(RECORDED, |cell| (cell as u32).into())
}

/// The host's side, in one convention.
#[derive(Clone, Copy)]
struct Functions {
    serve: i64,
    leaves: [i64; 3],
    /// Calls the stub at an address with a machine, a function and a stack.
    enter: unsafe fn(usize, &mut Machine, usize, usize) -> i64,
}

macro_rules! functions {
    ($abi:literal) => {{
        extern $abi fn request(machine: &mut Machine, request: i32, count: i32, address: i32) -> i64 {
            serve(machine, request, count, address)
        }
        extern $abi fn do_nothing(_: i32, _: i32) -> i32 {
            1
        }
        extern $abi fn dynamic_native(argument: i32, _: i32) -> i32 {
            argument
        }
        extern $abi fn float_mod(x: i32, y: i32) -> i32 {
            host::float_remainder(x, y)
        }
        unsafe fn enter(stub: usize, machine: &mut Machine, function: usize, stack: usize) -> i64 {
            type Stub = unsafe extern $abi fn(&mut Machine, usize, usize) -> i64;
            // SAFETY: the caller vouches for the stub.
            unsafe { std::mem::transmute::<usize, Stub>(stub)(machine, function, stack) }
        }
        Functions {
            serve: request as *const () as i64,
            leaves: [do_nothing, dynamic_native, float_mod].map(|leaf: extern $abi fn(i32, i32) -> i32| leaf as *const () as i64),
            enter,
        }
    }};
}

/// Emits what every function of a plugin shares, and the calls of the host.
pub struct Gateway {
    pub convention: Convention,
    functions: Functions,
    /// Returns rax to the host from any depth.
    unwind: Label,
    errors: [Option<Label>; ERRORS.len()],
}

/// A plugin whose code is in the MacroAssembler.
pub struct Compiled {
    stub: Label,
    functions: Functions,
    entries: Vec<Label>,
    /// Only the optimiser's functions take their arguments in registers.
    signatures: Option<Vec<Signature>>,
}

impl Gateway {
    /// Starts new code.
    pub fn new(masm: &mut MacroAssembler, convention: Convention) -> Self {
        masm.clear();
        let functions = match convention {
            Convention::SystemV => functions!("sysv64"),
            Convention::Microsoft => functions!("win64"),
        };
        Self {
            convention,
            functions,
            unwind: masm.label(),
            errors: Default::default(),
        }
    }

    /// The code that raises the error with this [`error_code`].
    pub fn error_numbered(&mut self, masm: &mut MacroAssembler, code: u8) -> Label {
        *self.errors[usize::from(code)].get_or_insert_with(|| masm.label())
    }

    pub fn error(&mut self, masm: &mut MacroAssembler, error: RunError) -> Label {
        self.error_numbered(masm, error_code(error))
    }

    pub fn raise_bounds(&mut self, masm: &mut MacroAssembler, index: Operand, last: i32) {
        masm.store32(field!(bounds), index);
        masm.store32(field!(bounds).offset(4), last);
        let raise = self.error_numbered(masm, 0);
        masm.jump(raise);
    }

    pub fn check_machine_stack(&mut self, masm: &mut MacroAssembler) {
        let exhausted = self.error(masm, RunError::StackLow);
        masm.branch_ptr(Condition::Below, Rsp, field!(stack_limit), exhausted);
    }

    /// Calls a leaf whose arguments are where the host's convention has them.
    pub fn call_leaf(&self, masm: &mut MacroAssembler, leaf: usize) {
        masm.call_to(self.functions.leaves[leaf]);
    }

    /// As [`Self::call_leaf`], from anywhere.
    pub fn call_leaf_with(&self, masm: &mut MacroAssembler, leaf: Leaf, arguments: [Operand; 2]) {
        let (target, arguments) = (
            self.functions.leaves[leaf as usize],
            arguments.map(NativeArgument::Integer),
        );
        masm.call_native(
            self.convention.description(),
            target,
            &arguments,
            &[Bank::Gpr],
        );
    }

    /// Has the host serve a request, given its number, a count and an address. The result is in eax.
    pub fn call_host(&self, masm: &mut MacroAssembler, [request, count, address]: [Operand; 3]) {
        let arguments = [MACHINE.into(), request, count, address].map(NativeArgument::Integer);
        masm.call_native(
            self.convention.description(),
            self.functions.serve,
            &arguments,
            &[Bank::Gpr],
        );
        masm.branch64(Condition::Less, Rax, 0, self.unwind);
        masm.move32(Rax, Rax);
    }

    /// Ends the code with the stub that the host calls, which fills these `registers`.
    pub fn finish(
        self,
        masm: &mut MacroAssembler,
        (tier, registers): (Tier, &[Gpr]),
        entries: Vec<Label>,
        signatures: Option<Vec<Signature>>,
    ) -> Compiled {
        masm.set_source(SHARED);
        let (stub, is_nested) = (masm.here(), masm.label());
        let frame = masm.enter_native(self.convention.description(), &[Bank::Gpr; 3], &[Bank::Gpr]);
        let [machine, function, stack] = [0, 1, 2].map(|index| match frame.arguments[index] {
            NativeArgument::Integer(operand) => operand,
            NativeArgument::Float(_) => unreachable!("the arguments are pointers"),
        });
        masm.move_ptr(MACHINE, machine);
        masm.move_ptr(Rax, function);
        masm.branch_ptr(Condition::NotEqual, field!(host_frame), 0, is_nested);
        masm.move_ptr(Rsp, stack);
        masm.bind(is_nested);
        masm.store_ptr(field!(host_frame), Rbp);
        masm.store32(field!(tier), 1 + tier as u32);
        masm.load_ptr(MEMORY, field!(memory));
        for (index, &register) in (0..).zip(registers) {
            masm.load32(register, field!(entry_registers).offset(4 * index));
        }
        masm.call_to(Rax);
        masm.move32(Rax, Rax);
        masm.bind(self.unwind);
        masm.load_ptr(Rbp, field!(host_frame));
        masm.return_native(&frame);

        for (code, label) in (0i64..).zip(self.errors) {
            if let Some(label) = label {
                masm.bind(label);
                masm.move64(Rax, !code);
                masm.jump(self.unwind);
            }
        }
        Compiled {
            stub,
            functions: self.functions,
            entries,
            signatures,
        }
    }
}

/// A plugin's code in executable memory.
pub struct Code {
    stub: usize,
    entries: Vec<usize>,
    compiled: Compiled,
    /// The part of the machine stack that it may use.
    stack: Range<usize>,
}

impl Code {
    /// The code is good until `memory` is reset, and while `stack` is mapped.
    pub fn install(
        compiled: Compiled,
        masm: &mut MacroAssembler,
        memory: &mut CodeMemory,
        stack: Range<usize>,
    ) -> io::Result<Self> {
        let linked = masm.link();
        let start = memory.install(linked.bytes())? as usize;
        let address = |label: &Label| start + linked.offset_of(*label);
        let (stub, entries) = (
            address(&compiled.stub),
            compiled.entries.iter().map(address).collect(),
        );
        Ok(Self {
            stub,
            entries,
            compiled,
            stack,
        })
    }

    pub fn call(
        &self,
        machine: &mut Machine,
        function: u32,
        arguments: &[i32],
    ) -> Result<i32, Stop> {
        machine.context.entry_registers = match &self.compiled.signatures {
            Some(signatures) => {
                signatures[function as usize].entry_registers(machine, arguments)?
            }
            None => crate::baseline::entry_registers(machine, arguments)?,
        };
        machine.context.memory = machine.memory.as_mut_ptr() as usize;
        machine.context.stack_limit = self.stack.start;
        let (outer, entry) = (machine.context.host_frame, self.entries[function as usize]);
        // SAFETY: the stub was assembled for this convention, and the runtime keeps the code and
        // the stack while the machine lives. The code was compiled for the machine's plugin, and
        // checks each address against that plugin's size, and rsp against the limit.
        let reply =
            unsafe { (self.compiled.functions.enter)(self.stub, machine, entry, self.stack.end) };
        machine.context.host_frame = outer;
        let [index, last] = machine.context.bounds;
        match reply {
            0.. => Ok(reply as i32),
            RECORDED => Err(machine.stop.take().expect("a native that fails says why")),
            -1 => Err(RunError::Bounds { index, last }.into()),
            _ => Err(ERRORS[!reply as usize].into()),
        }
    }
}
